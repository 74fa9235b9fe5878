//! Gets the light round the player to the renderer: in the background during play, and at once for a
//! single picture.

mod bake_worker;
mod settled;
mod streamer;

pub use settled::SettledLight;
pub use streamer::LightStreamer;
