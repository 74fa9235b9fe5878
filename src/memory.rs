//! Checks that enough memory is available before large work begins. An allocation that fails ends
//! the program, and a level that is too large to reload must not end the game.

use std::alloc::{GlobalAlloc, Layout, System};

use crate::error::{Error, Result};

/// Smaller allocations are not worth checking.
const MIN_CHECKED_BYTES: u64 = 4 << 20;

/// Whether a trial allocation of this size succeeds. None of it is touched, so it takes no time.
fn can_allocate(bytes: u64) -> bool {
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

/// The free memory and swap, in bytes. Linux overcommits, and kills the program that then uses the
/// memory. `None` on other systems.
fn available_on_linux() -> Option<u64> {
    let meminfo = std::fs::read_to_string("/proc/meminfo").ok()?;
    let kilobytes = |name: &str| -> Option<u64> {
        let value = meminfo.lines().find_map(|line| line.strip_prefix(name))?;
        value.trim_end_matches("kB").trim().parse().ok()
    };
    Some(1024 * (kilobytes("MemAvailable:")? + kilobytes("SwapFree:")?))
}

/// Fails unless about this many more bytes can be allocated.
pub fn check_available(bytes: u64) -> Result<()> {
    if bytes < MIN_CHECKED_BYTES
        || can_allocate(bytes) && available_on_linux().is_none_or(|free| bytes <= free)
    {
        return Ok(());
    }
    Err(Error::machine(
        format!("out of memory: about {} MB more are needed", bytes >> 20),
        "close other programs, or split or simplify the level",
    ))
}

#[test]
fn a_small_allocation_passes_but_a_petabyte_fails() {
    assert_eq!(check_available(2 * MIN_CHECKED_BYTES), Ok(()));
    let error = check_available(1 << 50).unwrap_err();
    assert_eq!(error.kind(), crate::error::ErrorKind::Machine);
}
