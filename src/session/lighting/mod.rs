//! Gets the light round the player to the renderer: in the background during play, and at once for
//! a picture.

mod lighter;
mod settled;
mod workshop;

pub use lighter::Lighter;
pub use settled::SettledLight;
