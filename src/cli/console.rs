//! Windows opens a console for a program that is double-clicked, or has a file dropped on it, and
//! closes it with that program. An error would be gone before anybody could read it.

use std::io::{IsTerminal, stderr, stdin};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::terminal::say;

static DESERVES_READING: AtomicBool = AtomicBool::new(false);

/// What has been said must not vanish with the program.
pub fn deserves_reading() {
    DESERVES_READING.store(true, Ordering::Relaxed);
}

#[cfg(windows)]
fn closes_with_the_program() -> bool {
    let mut users = [0; 2];
    // SAFETY: it writes no more than the two numbers that there is room for.
    unsafe {
        windows_sys::Win32::System::Console::GetConsoleProcessList(users.as_mut_ptr(), 2) == 1
    }
}

#[cfg(not(windows))]
fn closes_with_the_program() -> bool {
    false
}

/// Dropping it waits for the reader, also after a panic.
pub struct Console {
    pub is_watched: bool,
}

impl Drop for Console {
    fn drop(&mut self) {
        let is_due = DESERVES_READING.load(Ordering::Relaxed) || std::thread::panicking();
        let is_in_use = stdin().is_terminal() && stderr().is_terminal();
        if self.is_watched && is_due && is_in_use && closes_with_the_program() {
            say("press Enter to close this window");
            // However the wait ends, so does the program.
            let _ = stdin().read_line(&mut String::new());
        }
    }
}
