use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;

/// The system's allocator. Where Rust would abort for want of memory, this ends the program with a
/// message and the status of a machine error.
struct ExitOnOutOfMemory;

const MACHINE_ERROR: i32 = 3;

fn or_exit(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        // There is nowhere left to report a failure to report.
        let _ = std::io::stderr().write_all(
            b"arcstep: error: out of memory; close other programs, or split or simplify the level\n",
        );
        // SAFETY: it only ends the process. `exit` would first run destructors, which may allocate.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::_exit(MACHINE_ERROR)
        }
        #[cfg(not(target_os = "linux"))]
        std::process::exit(MACHINE_ERROR)
    }
    block
}

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for ExitOnOutOfMemory {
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
static ALLOCATOR: ExitOnOutOfMemory = ExitOnOutOfMemory;

/// Takes the working folder out of the DLL search order. It is often the folder of a level that was
/// downloaded, and a library there would run as soon as we, a driver or a runtime asked for its name.
#[cfg(windows)]
fn load_no_library_from_the_working_folder() {
    use std::os::windows::ffi::OsStrExt;
    // Any folder that is named takes the working folder's place, and the program's own is searched
    // anyway. An empty name would do on Windows, but Wine ignores it.
    let mut folder = std::env::current_exe().unwrap_or_default();
    folder.pop();
    let name = Vec::from_iter(folder.as_os_str().encode_wide().chain([0]));
    // SAFETY: the name ends with a zero.
    unsafe { windows_sys::Win32::System::LibraryLoader::SetDllDirectoryW(name.as_ptr()) };
}

fn main() -> std::process::ExitCode {
    #[cfg(windows)]
    load_no_library_from_the_working_folder();
    // Unasked, the OpenXR loader prints a page where we print one line.
    if std::env::var_os("XR_LOADER_DEBUG").is_none() {
        // SAFETY: no other thread has started.
        unsafe { std::env::set_var("XR_LOADER_DEBUG", "none") };
    }
    arcstep::run_program()
}
