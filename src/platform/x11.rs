//! Handles the loss of the connection to the X server.
//!
//! Xlib then calls an I/O error handler that must not return, and its default one exits with 1 on
//! the spot. Ours first shuts play down cleanly, so that the `end` event and the recording are
//! written.

use std::ffi::c_int;

use std::time::{Duration, Instant};

use x11_dl::xlib::{Display, Xlib};

use crate::error::Error;
use crate::terminal::{UnfinishedFilesGuard, exit_immediately, request_shutdown};

/// A driver may itself be stuck on the lost connection, so the wait for the frame thread is
/// limited.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

extern "C" fn on_io_error(_: *mut Display) -> c_int {
    let start = Instant::now();
    while UnfinishedFilesGuard::should_delay_exit() && start.elapsed() < SHUTDOWN_TIMEOUT {
        request_shutdown();
        std::thread::sleep(POLL_INTERVAL);
    }
    let error = Error::machine(
        "the display was lost",
        "start arcstep again once it is back",
    );
    exit_immediately(Some(&error))
}

/// Installs the handler. Does nothing where Xlib is not installed, and so can't be in use.
pub fn install_io_error_handler() {
    if let Ok(xlib) = Xlib::open() {
        // SAFETY: the handler has the signature that Xlib asks for, and never returns. The crate
        // keeps the library loaded for good.
        unsafe { (xlib.XSetIOErrorHandler)(Some(on_io_error)) };
    }
}
