//! What a failed OpenXR call means. Each call names itself, since some runtimes answer
//! `XR_ERROR_RUNTIME_FAILURE` to every fault, and the call is then the only clue.

use std::error::Error as _;
use std::fmt;

use crate::error::Error;

pub type Code = openxr::sys::Result;

/// The source of every error from the runtime.
#[derive(Clone, Copy, Debug)]
pub struct FailedCall {
    pub call: &'static str,
    pub code: Code,
}

impl fmt::Display for FailedCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {:?}", self.call, self.code)
    }
}

impl std::error::Error for FailedCall {}

impl FailedCall {
    pub fn behind(error: &Error) -> Option<Self> {
        error.source()?.downcast_ref().copied()
    }

    /// Whether only a new instance can go on.
    pub fn is_loss(self) -> bool {
        matches!(
            self.code,
            Code::ERROR_INSTANCE_LOST | Code::ERROR_SESSION_LOST
        )
    }

    fn remedy(self) -> &'static str {
        match self.call {
            "xrCreateSwapchain" | "xrEnumerateSwapchainImages" => {
                "the eyes' images may be too large, so lower render.scale, or the resolution in \
                 the runtime's own settings"
            }
            "xrCreateVulkanInstanceKHR"
            | "xrGetVulkanGraphicsDevice2KHR"
            | "xrCreateVulkanDeviceKHR" => {
                "update the graphics driver, and plug the headset into the card that the runtime uses"
            }
            "xrCreateSession" => "close other VR programs, and restart the runtime",
            _ => "restart or update the runtime; `arcstep doctor --report FILE` writes a report",
        }
    }
}

impl From<FailedCall> for Error {
    fn from(failed: FailedCall) -> Self {
        let error = if failed.is_loss() {
            Error::machine(
                format!("the OpenXR runtime was lost ({failed})"),
                "start it again, then arcstep, which waits for it with --set xr.reconnect=true",
            )
        } else {
            Error::machine(
                format!("the OpenXR runtime refused a call ({failed})"),
                failed.remedy(),
            )
        };
        error.caused_by(failed)
    }
}

pub fn is_runtime_loss(error: &Error) -> bool {
    FailedCall::behind(error).is_some_and(FailedCall::is_loss)
}

pub fn has_code(error: &Error, code: Code) -> bool {
    FailedCall::behind(error).is_some_and(|failed| failed.code == code)
}
