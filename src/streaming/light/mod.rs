//! Gets the light round the player to the renderer: in the background during play, and at once for a
//! single picture.

mod bake_worker;
mod blocking;
mod streamer;

pub use blocking::BlockingLightBaker;
pub use streamer::LightStreamer;
