//! A stand-in for an OpenXR runtime, since Wine has none. It gets as far as a headset, so it shows
//! how a runtime is found and entered on Windows, and nothing of a session.
//!
//! `STAND_IN` says how it behaves: `warming` finds its headset only at the fifth asking, `unplugged`
//! never does, and `mixed-reality` has no Vulkan. Once loaded, it makes the file that `TRIPWIRE`
//! names.

use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicU32, Ordering};

use openxr::sys::{self, Handle, Result as Code, pfn};

const ASKINGS_TO_WARM_UP: u32 = 5;

#[cfg(windows)]
#[link(name = "ole32")]
unsafe extern "system" {
    fn CoInitializeEx(reserved: *const (), model: u32) -> i32;
}

#[unsafe(export_name = "DllMain")]
extern "system" fn on_load(_module: *const (), _reason: u32, _reserved: *const ()) -> i32 {
    if let Some(file) = std::env::var_os("TRIPWIRE") {
        std::fs::write(file, "loaded").unwrap();
    }
    1
}

fn behaves(way: &str) -> bool {
    std::env::var("STAND_IN").is_ok_and(|asked| asked == way)
}

fn write(place: &mut [c_char], text: &str) {
    for (to, byte) in place.iter_mut().zip(text.bytes().chain([0])) {
        *to = byte as c_char;
    }
}

extern "system" fn list_extensions(
    _layer: *const c_char,
    room: u32,
    count: &mut u32,
    first: Option<&mut sys::ExtensionProperties>,
) -> Code {
    *count = 1;
    if let Some(first) = first.filter(|_| room > 0) {
        let name = if behaves("mixed-reality") {
            "XR_KHR_D3D11_enable"
        } else {
            "XR_KHR_vulkan_enable2"
        };
        write(&mut first.extension_name, name);
    }
    Code::SUCCESS
}

extern "system" fn create_instance(_: *const (), instance: &mut sys::Instance) -> Code {
    // SAFETY: a plain call. Real runtimes also make their caller's thread one of multithreaded COM.
    #[cfg(windows)]
    unsafe {
        CoInitializeEx(std::ptr::null(), 0)
    };
    *instance = sys::Instance::from_raw(1);
    Code::SUCCESS
}

extern "system" fn describe_instance(
    _: sys::Instance,
    about: &mut sys::InstanceProperties,
) -> Code {
    let name = if behaves("mixed-reality") {
        "Windows Mixed Reality Runtime"
    } else {
        "Stand-in runtime"
    };
    write(&mut about.runtime_name, name);
    about.runtime_version = sys::Version::new(1, 0, 0);
    Code::SUCCESS
}

extern "system" fn find_system(_: sys::Instance, _: *const (), system: &mut sys::SystemId) -> Code {
    static ASKINGS: AtomicU32 = AtomicU32::new(1);
    let is_cold = ASKINGS.fetch_add(1, Ordering::Relaxed) < ASKINGS_TO_WARM_UP;
    if behaves("unplugged") || behaves("warming") && is_cold {
        return Code::ERROR_FORM_FACTOR_UNAVAILABLE;
    }
    *system = sys::SystemId::from_raw(1);
    Code::SUCCESS
}

extern "system" fn describe_system(
    _: sys::Instance,
    _: sys::SystemId,
    about: &mut sys::SystemProperties,
) -> Code {
    write(&mut about.system_name, "Stand-in headset");
    Code::SUCCESS
}

/// On 64-bit systems the caller clears up the arguments, so this can stand for any function.
extern "system" fn refuse() -> Code {
    Code::ERROR_FUNCTION_UNSUPPORTED
}

unsafe extern "system" fn look_up(
    _: sys::Instance,
    name: *const c_char,
    function: *mut Option<pfn::VoidFunction>,
) -> Code {
    // SAFETY: the caller gives a name.
    let found = match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"xrEnumerateInstanceExtensionProperties" => list_extensions as *const (),
        b"xrCreateInstance" => create_instance as _,
        b"xrGetInstanceProperties" => describe_instance as _,
        b"xrGetSystem" => find_system as _,
        b"xrGetSystemProperties" => describe_system as _,
        _ => refuse as _,
    };
    // SAFETY: the caller gives room for a function's address.
    unsafe { function.cast::<*const ()>().write(found) };
    Code::SUCCESS
}

#[unsafe(export_name = "xrNegotiateLoaderRuntimeInterface")]
extern "system" fn negotiate(
    offer: &sys::NegotiateLoaderInfo,
    answer: &mut sys::NegotiateRuntimeRequest,
) -> Code {
    let version = sys::Version::new(1, 1, 40);
    if offer.max_api_version < version {
        return Code::ERROR_INITIALIZATION_FAILED;
    }
    answer.runtime_interface_version = 1;
    answer.runtime_api_version = version;
    answer.get_instance_proc_addr = Some(look_up);
    Code::SUCCESS
}
