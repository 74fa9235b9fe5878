use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;

/// The system's allocator. Where Rust would abort for want of memory, it ends the program as any
/// other fault of the machine does.
struct LastResort;

const MACHINE_FAULT: i32 = 3;

fn or_exit(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        // There is nowhere left to report a failure to report.
        let _ = std::io::stderr().write_all(
            b"arcstep: error: out of memory; close other programs, or split or simplify the level\n",
        );
        // SAFETY: it only ends the process. `exit` would first run destructors, which may allocate.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::_exit(MACHINE_FAULT)
        }
        #[cfg(not(target_os = "linux"))]
        std::process::exit(MACHINE_FAULT)
    }
    block
}

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for LastResort {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        or_exit(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        or_exit(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        or_exit(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: LastResort = LastResort;

fn main() -> std::process::ExitCode {
    arcstep::run_program()
}
