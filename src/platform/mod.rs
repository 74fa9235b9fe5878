//! The headset's loop and the window's. They gather input and deliver frames and haptics, and know
//! none of the rules. What both need of a window is here, so that neither imports the other.

pub mod desktop;
mod screen;
pub mod window;
#[cfg(target_os = "linux")]
mod x11;
pub mod xr;
