//! Handles the loss of the connection to the X server.
//!
//! Xlib then calls an I/O error handler that must not return, and its default one exits with 1 on
//! the spot. Ours first shuts play down cleanly, so that the `end` event and the recording are
//! written.

use std::ffi::c_int;

use std::time::{Duration, Instant};

use x11_dl::xlib::{Display, Xlib};

use crate::error::Error;
use crate::terminal::{UnfinishedFiles, exit_at_once, interrupt};

/// A driver may itself be stuck on the lost connection, so the wait for the frame thread is
/// limited.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(10);

extern "C" fn on_loss(_: *mut Display) -> c_int {
    let start = Instant::now();
    while UnfinishedFiles::hold_up_the_exit() && start.elapsed() < PATIENCE {
        interrupt();
        std::thread::sleep(POLL);
    }
    let error = Error::machine(
        "the display was lost",
        "start arcstep again once it is back",
    );
    exit_at_once(Some(&error))
}

/// Installs the handler. Does nothing where Xlib is not installed, and so can't be in use.
pub fn catch_loss() {
    if let Ok(xlib) = Xlib::open() {
        // SAFETY: the handler has the signature that Xlib asks for, and never returns. The crate
        // keeps the library loaded for good.
        unsafe { (xlib.XSetIOErrorHandler)(Some(on_loss)) };
    }
}
