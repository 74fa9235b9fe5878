//! A runtime that lies. It is both an OpenXR runtime and a Vulkan driver, each of which passes every
//! call on to the real one and alters single answers. So it lies under both validation layers.
//!
//! All of it is called from C, with the pointers that the specifications promise.

#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]

mod depth;
mod driver;
mod protocol;
mod runtime;

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;

use protocol::{CALLS_FILE, LIES_FILE, Lies};

/// The real function behind each of ours, by name.
static REAL: Mutex<BTreeMap<String, usize>> = Mutex::new(BTreeMap::new());

fn path(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("LIAR_FOLDER").unwrap()).join(name)
}

fn lies() -> Lies {
    serde_json::from_slice(&std::fs::read(path(LIES_FILE)).unwrap()).unwrap()
}

fn note_call(line: &str) {
    let file = std::fs::File::options()
        .create(true)
        .append(true)
        .open(path(CALLS_FILE));
    file.unwrap()
        .write_all(format!("{line}\n").as_bytes())
        .unwrap();
}

/// The program's name for this thread, which the liar's own standard library does not know.
fn thread_name() -> String {
    std::fs::read_to_string("/proc/thread-self/comm")
        .unwrap()
        .trim()
        .into()
}

unsafe fn text<'a>(name: *const c_char) -> &'a str {
    CStr::from_ptr(name).to_str().unwrap()
}

/// A function of a real library, which stays loaded.
unsafe fn export<F: Copy>(library: &str, name: &str) -> F {
    *Box::leak(Box::new(libloading::Library::new(library).unwrap()))
        .get(name)
        .unwrap()
}

fn remember_real(name: &str, address: usize) {
    REAL.lock().unwrap().insert(name.to_owned(), address);
}

unsafe fn real<F>(name: &str) -> F {
    std::mem::transmute_copy(&REAL.lock().unwrap()[name])
}
