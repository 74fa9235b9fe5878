//! The frame loops of the headset and of the window. They gather input and deliver frames and
//! haptics, and know none of the game's rules. The window code that both need is here, so that
//! neither imports the other.

pub mod desktop;
pub mod window;
mod window_renderer;
#[cfg(target_os = "linux")]
mod x11;
pub mod xr;
