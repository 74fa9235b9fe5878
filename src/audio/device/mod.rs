//! The system's default output. Each system has two functions, which may block:
//!
//! - `name()` says what the device is called.
//! - `play(fill)` plays what `fill` renders until that returns false, or the device is lost.

#[cfg(target_os = "linux")]
mod pulse;
#[cfg(windows)]
mod wasapi;

#[cfg(target_os = "linux")]
pub use pulse::{name, play};
#[cfg(windows)]
pub use wasapi::{name, play};

#[cfg(not(any(target_os = "linux", windows)))]
pub fn name() -> crate::error::Result<String> {
    Err(crate::error::Error::machine(
        "there is no sound on this system",
        "use Linux or Windows",
    ))
}

#[cfg(not(any(target_os = "linux", windows)))]
pub fn play(_: impl FnMut(&mut [crate::audio::Stereo]) -> bool) -> crate::error::Result<()> {
    name().map(drop)
}
