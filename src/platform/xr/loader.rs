//! Loads the active runtime: through the OpenXR loader, which also brings the API layers,
//! or directly where there is none.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use libloading::Library;
use openxr::{self as xr, sys};

use super::manifest::Manifest;
use super::remedies::OperatingSystem;
use crate::error::{Error, Result};

/// How the active runtime's entry points are reached.
pub enum RuntimeLoader {
    Loader { entry: xr::Entry, place: String },
    Direct,
}

/// Where to look for the loader, in order. Many machines have a runtime but no loader on the
/// library path.
fn loader_paths(
    system: OperatingSystem,
    program_folder: Option<&Path>,
    search_path: &OsStr,
    runtime_manifest: Option<&Path>,
) -> Vec<PathBuf> {
    let (names, runtime_subfolder): (&[&str], _) = match system {
        OperatingSystem::Linux => (
            &["libopenxr_loader.so.1", "libopenxr_loader.so"],
            "bin/linux64",
        ),
        OperatingSystem::Windows => (&["openxr_loader.dll"], "bin/win64"),
    };
    let mut folders = Vec::from_iter(program_folder.map(Path::to_owned));
    match system {
        // A bare name is looked for on the library path.
        OperatingSystem::Linux => folders.push(PathBuf::new()),
        // Here a bare name, or a relative entry of PATH, could find a file beside a downloaded level.
        OperatingSystem::Windows => {
            folders.extend(std::env::split_paths(search_path).filter(|folder| folder.has_root()));
        }
    }
    if let Some(runtime) = runtime_manifest.and_then(Path::parent) {
        folders.extend([runtime.join(runtime_subfolder), runtime.to_owned()]);
    }
    folders
        .into_iter()
        .flat_map(|folder| names.iter().map(move |name| folder.join(name)))
        .collect()
}

/// # Safety
/// Opening a library runs its initialisers.
#[cfg(not(windows))]
unsafe fn open(path: &Path) -> Result<Library, libloading::Error> {
    // SAFETY: passed on to the caller.
    unsafe { Library::new(path) }
}

/// # Safety
/// Opening a library runs its initialisers.
#[cfg(windows)]
unsafe fn open(path: &Path) -> Result<Library, libloading::Error> {
    use libloading::os::windows as os;
    // A runtime keeps the libraries that it needs beside its own. Windows looks there only when
    // asked, and given a whole path with no slashes or dots in it.
    let (path, flags) = match std::path::absolute(path) {
        Ok(whole) if path.components().count() > 1 => (whole, os::LOAD_WITH_ALTERED_SEARCH_PATH),
        _ => (path.to_owned(), 0),
    };
    // SAFETY: passed on to the caller.
    unsafe { os::Library::load_with_flags(&path, flags) }.map(Library::from)
}

/// Negotiates the loader-runtime interface, as the OpenXR loader would.
fn negotiate(manifest: &Manifest) -> Result<xr::Entry, Box<dyn std::error::Error>> {
    // SAFETY: the library that the active manifest names is trusted to be a runtime.
    let library = unsafe { open(&manifest.library) }?;
    // SAFETY: the specification gives the function this signature.
    let negotiate = *unsafe {
        library
            .get::<sys::pfn::NegotiateLoaderRuntimeInterface>(manifest.negotiate_function.as_str())
    }?;
    // Nothing says when a runtime's own threads have ended, so it is never unloaded.
    std::mem::forget(library);

    let interface = sys::CURRENT_LOADER_RUNTIME_VERSION as u32;
    let loader_info = sys::NegotiateLoaderInfo {
        struct_type: sys::NegotiateLoaderInfo::TYPE,
        struct_version: sys::NegotiateLoaderInfo::VERSION,
        struct_size: size_of::<sys::NegotiateLoaderInfo>(),
        min_interface_version: interface,
        max_interface_version: interface,
        // A runtime refuses unless its own version is in this range, whichever one we then use.
        min_api_version: xr::Version::new(1, 0, 0),
        max_api_version: xr::Version::new(1, 0x3ff, 0xfff),
    };
    let mut request = sys::NegotiateRuntimeRequest {
        struct_type: sys::NegotiateRuntimeRequest::TYPE,
        struct_version: sys::NegotiateRuntimeRequest::VERSION,
        struct_size: size_of::<sys::NegotiateRuntimeRequest>(),
        runtime_interface_version: 0,
        runtime_api_version: xr::Version::new(0, 0, 0),
        get_instance_proc_addr: None,
    };
    // SAFETY: both structs are filled in as the specification asks.
    let code = unsafe { negotiate(&loader_info, &mut request) };
    let (sys::Result::SUCCESS, Some(get_proc_addr)) = (code, request.get_instance_proc_addr) else {
        return Err(format!("it refused to negotiate: {code:?}").into());
    };
    // SAFETY: the runtime has just given it as its xrGetInstanceProcAddr.
    Ok(unsafe { xr::Entry::from_get_instance_proc_addr(get_proc_addr, &()) }?)
}

/// Loads the library that the active manifest names, without an OpenXR loader.
fn load_runtime_directly() -> Result<xr::Entry> {
    let system = OperatingSystem::CURRENT;
    let path = Manifest::active_path()
        .ok_or_else(|| Error::machine("no OpenXR runtime is active", system.no_runtime_remedy()))?;
    let manifest = Manifest::read(&path)?;
    negotiate(&manifest).map_err(|error| {
        Error::machine(
            format!(
                "no OpenXR runtime can be loaded from {}, which {} names ({})",
                manifest.library.display(),
                path.display(),
                error.source().unwrap_or(&*error)
            ),
            system.bad_manifest_remedy(),
        )
    })
}

impl RuntimeLoader {
    /// Finds an OpenXR loader, and falls back on loading the runtime directly.
    pub fn find() -> Self {
        #[cfg(feature = "static-loader")]
        if let Ok(entry) = xr::Entry::linked(&()) {
            let place = "linked in".into();
            return Self::Loader { entry, place };
        }
        let program = std::env::current_exe().ok();
        let paths = loader_paths(
            OperatingSystem::CURRENT,
            program.as_deref().and_then(Path::parent),
            &std::env::var_os("PATH").unwrap_or_default(),
            Manifest::active_path().as_deref(),
        );
        let load = |path: &PathBuf| {
            // SAFETY: a library of this name in one of these places is trusted to be the OpenXR
            // loader.
            let loaded = unsafe { xr::Entry::load_from(path, &()) };
            let entry = loaded
                .inspect_err(|error| log::debug!("{}: {error}", path.display()))
                .ok()?;
            let place = path.display().to_string();
            Some(Self::Loader { entry, place })
        };
        paths.iter().find_map(load).unwrap_or(Self::Direct)
    }

    /// Which loader or manifest is in use, for a diagnostic report.
    pub fn description(&self) -> String {
        let direct = "none found, and none needed: arcstep talks to the runtime directly";
        match (self, Manifest::active_path()) {
            (Self::Loader { place, .. }, _) => place.clone(),
            (Self::Direct, Some(manifest)) => format!("{direct} ({})", manifest.display()),
            (Self::Direct, None) => direct.into(),
        }
    }

    pub(super) fn into_entry(self) -> Result<xr::Entry> {
        match self {
            Self::Loader { entry, .. } => Ok(entry),
            Self::Direct => load_runtime_directly(),
        }
    }
}

#[test]
fn the_loader_search_order_is_program_folder_then_path_then_runtime() {
    let paths = |system, manifest: &str| {
        let path = std::env::join_paths([".", "/tools", "", "bin"]).unwrap();
        loader_paths(
            system,
            Some(Path::new("app")),
            &path,
            Some(Path::new(manifest)),
        )
    };
    let windows = [
        "app/openxr_loader.dll",
        "/tools/openxr_loader.dll",
        "C:/SteamVR/bin/win64/openxr_loader.dll",
        "C:/SteamVR/openxr_loader.dll",
    ];
    assert_eq!(
        paths(OperatingSystem::Windows, "C:/SteamVR/steamxr_win64.json"),
        windows.map(PathBuf::from)
    );
    let linux = paths(OperatingSystem::Linux, "/SteamVR/steamxr_linux64.json");
    assert_eq!(
        (&linux[2], &linux[5]),
        (
            &"libopenxr_loader.so.1".into(),
            &"/SteamVR/bin/linux64/libopenxr_loader.so".into()
        )
    );
    assert!(loader_paths(OperatingSystem::Windows, None, OsStr::new(""), None).is_empty());
}
