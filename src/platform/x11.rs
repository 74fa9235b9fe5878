//! What happens when the X server goes away.
//!
//! Xlib then calls a handler that must not return, and its own one exits with 1 on the spot. Ours
//! first lets play end in good order, so that the `end` event and the recording are written.

use std::ffi::c_int;

use std::time::{Duration, Instant};

use x11_dl::xlib::{Display, Xlib};

use crate::error::Error;
use crate::terminal::{UnfinishedFiles, exit_at_once, interrupt};

/// A driver may itself be stuck on the lost connection, so the wait for the frames has an end.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(10);

extern "C" fn on_loss(_: *mut Display) -> c_int {
    let began = Instant::now();
    while UnfinishedFiles::hold_up_the_exit() && began.elapsed() < PATIENCE {
        interrupt();
        std::thread::sleep(POLL);
    }
    let error = Error::machine(
        "the display was lost",
        "start arcstep again once it is back",
    );
    exit_at_once(Some(&error))
}

/// Does nothing where Xlib is not installed, and so can't be in use.
pub fn catch_loss() {
    if let Ok(xlib) = Xlib::open() {
        // SAFETY: the handler has the signature that Xlib asks for, and never returns. The crate
        // keeps the library loaded for good.
        unsafe { (xlib.XSetIOErrorHandler)(Some(on_loss)) };
    }
}
