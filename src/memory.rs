//! Asks for room before large work begins. An allocation that fails ends the program, and a level
//! that is too large to reload must not end the game.

use std::alloc::{GlobalAlloc, Layout, System};

use crate::error::{Error, Result};

/// Less is not worth asking about.
const LARGE: u64 = 4 << 20;

/// Whether the system would give this much. None of it is touched, so that takes no time.
fn is_granted(bytes: u64) -> bool {
    let Some(Ok(layout)) = bytes.try_into().ok().map(Layout::array::<u8>) else {
        return false;
    };
    // SAFETY: the size is not 0, and the block is given back with the same layout.
    unsafe {
        let block = std::hint::black_box(System.alloc(layout));
        if !block.is_null() {
            System.dealloc(block, layout);
        }
        !block.is_null()
    }
}

/// Linux grants more than it has, and kills the program that then uses it. `None` elsewhere.
fn free_on_linux() -> Option<u64> {
    let figures = std::fs::read_to_string("/proc/meminfo").ok()?;
    let kilobytes = |name: &str| -> Option<u64> {
        let figure = figures.lines().find_map(|line| line.strip_prefix(name))?;
        figure.trim_end_matches("kB").trim().parse().ok()
    };
    Some(1024 * (kilobytes("MemAvailable:")? + kilobytes("SwapFree:")?))
}

/// Fails unless about this many more bytes can be had.
pub fn check_room(bytes: u64) -> Result<()> {
    if bytes < LARGE || is_granted(bytes) && free_on_linux().is_none_or(|free| bytes <= free) {
        return Ok(());
    }
    Err(Error::machine(
        format!("out of memory: about {} MB more are needed", bytes >> 20),
        "close other programs, or split or simplify the level",
    ))
}

#[test]
fn there_is_room_for_a_small_level_and_not_for_a_petabyte() {
    assert_eq!(check_room(2 * LARGE), Ok(()));
    let error = check_room(1 << 50).unwrap_err();
    assert_eq!(error.kind(), crate::error::ErrorKind::Machine);
}
