//! Windows opens a console for a program that is double-clicked, or has a file dropped on it, and
//! closes it with that program. An error would be gone before anybody could read it.

use std::io::{IsTerminal, stderr, stdin};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::terminal::print_message;

static PAUSE_ON_EXIT: AtomicBool = AtomicBool::new(false);

/// Keeps the console open at exit, because something was printed that the user must read.
pub fn pause_on_exit() {
    PAUSE_ON_EXIT.store(true, Ordering::Relaxed);
}

#[cfg(windows)]
fn closes_on_exit() -> bool {
    let mut process_ids = [0; 2];
    // SAFETY: it writes at most two process ids, which is the length of the array.
    unsafe {
        windows_sys::Win32::System::Console::GetConsoleProcessList(process_ids.as_mut_ptr(), 2) == 1
    }
}

#[cfg(not(windows))]
fn closes_on_exit() -> bool {
    false
}

/// When dropped, waits for Enter if the console would close on an unread message or a panic.
pub struct ConsoleGuard {
    pub is_attended: bool,
}

impl Drop for ConsoleGuard {
    fn drop(&mut self) {
        let has_message = PAUSE_ON_EXIT.load(Ordering::Relaxed) || std::thread::panicking();
        let is_interactive = stdin().is_terminal() && stderr().is_terminal();
        if self.is_attended && has_message && is_interactive && closes_on_exit() {
            print_message("press Enter to close this window");
            // The program exits next, so a failed read doesn't matter.
            let _ = stdin().read_line(&mut String::new());
        }
    }
}
