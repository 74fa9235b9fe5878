//! The headset's loop, on OpenXR.

mod actions;
mod connect;
mod eyes;
mod frames;
mod gestures;
mod hands;
mod mirror;
mod profiles;
mod rules;
mod sighting;

pub use connect::{Headset, Runtime, XrLoader};
pub use frames::play;

use crate::error::Error;

impl From<openxr::sys::Result> for Error {
    fn from(code: openxr::sys::Result) -> Self {
        use openxr::sys::Result as Code;
        let error = match code {
            Code::ERROR_INSTANCE_LOST | Code::ERROR_SESSION_LOST | Code::ERROR_RUNTIME_FAILURE => {
                Error::machine(
                    format!("the OpenXR runtime was lost ({code:?})"),
                    "start SteamVR or Monado again, then arcstep",
                )
            }
            _ => Error::machine(
                format!("the OpenXR runtime refused a call ({code:?})"),
                "restart or update it, or use --mode desktop",
            ),
        };
        error.caused_by(code)
    }
}
