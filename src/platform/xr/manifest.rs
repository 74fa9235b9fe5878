//! Finds and reads the active OpenXR runtime's manifest, which says where its library is.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::remedies::OperatingSystem;
use crate::error::{Error, Result};

const NEGOTIATE_FUNCTION: &str = "xrNegotiateLoaderRuntimeInterface";

#[derive(Debug, PartialEq)]
pub struct Manifest {
    /// The runtime's library. A bare name is looked for on the library path.
    pub library: PathBuf,
    /// The library's name for `xrNegotiateLoaderRuntimeInterface`, which hands out all other
    /// functions.
    pub negotiate_function: String,
}

#[derive(Deserialize)]
struct ManifestFile {
    runtime: RuntimeEntry,
}

#[derive(Deserialize)]
struct RuntimeEntry {
    library_path: PathBuf,
    #[serde(default)]
    functions: HashMap<String, String>,
}

/// The files that may name the active runtime on Linux, in order of precedence.
#[cfg(any(not(windows), test))]
fn xdg_candidates(config_home: Option<PathBuf>, config_dirs: Option<OsString>) -> Vec<PathBuf> {
    let config_dirs = config_dirs.unwrap_or_else(|| "/etc/xdg".into());
    let names = [
        format!("active_runtime.{}.json", std::env::consts::ARCH),
        "active_runtime.json".to_owned(),
    ];
    config_home
        .into_iter()
        .chain(std::env::split_paths(&config_dirs))
        .chain(["/etc".into()])
        .flat_map(|folder| names.clone().map(|name| folder.join("openxr/1").join(name)))
        .collect()
}

fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

#[cfg(not(windows))]
fn registered() -> Option<PathBuf> {
    xdg_candidates(dirs::config_dir(), variable("XDG_CONFIG_DIRS"))
        .into_iter()
        .find(|path| path.exists())
}

#[cfg(windows)]
fn registered() -> Option<PathBuf> {
    let key = windows_registry::LOCAL_MACHINE
        .open(r"SOFTWARE\Khronos\OpenXR\1")
        .ok()?;
    let path = key.get_string("ActiveRuntime").ok()?;
    // The value may be of the kind that holds variables, such as %ProgramFiles%.
    let expand = |(index, piece): (usize, &str)| match index % 2 {
        0 => Some(piece.into()),
        _ => variable(piece),
    };
    let expanded: Option<OsString> = path.split('%').enumerate().map(expand).collect();
    Some(expanded.unwrap_or_else(|| path.into()).into())
}

impl Manifest {
    pub fn active_path() -> Option<PathBuf> {
        let path = variable("XR_RUNTIME_JSON")
            .map(PathBuf::from)
            .or_else(registered)?;
        // On Linux the manifest is usually a link into the runtime's own folder.
        if path.is_symlink() {
            return Some(path.canonicalize().unwrap_or(path));
        }
        Some(path)
    }

    pub fn read(path: &Path) -> Result<Self> {
        let parsed = match std::fs::read(path) {
            Ok(bytes) => Self::parse(&bytes, path).map_err(|error| error.to_string()),
            Err(error) => Err(error.to_string()),
        };
        parsed.map_err(|reason| {
            Error::machine(
                format!(
                    "no OpenXR runtime can be read from {} ({reason})",
                    path.display()
                ),
                OperatingSystem::CURRENT.bad_manifest_remedy(),
            )
        })
    }

    fn parse(bytes: &[u8], path: &Path) -> serde_json::Result<Self> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let RuntimeEntry {
            mut library_path,
            mut functions,
        } = serde_json::from_str::<ManifestFile>(&text)?.runtime;
        if library_path.as_os_str().is_empty() {
            return Err(serde::de::Error::custom("`library_path` is empty"));
        }
        if library_path.components().count() > 1 {
            library_path = path.with_file_name(library_path);
        }
        Ok(Self {
            library: library_path,
            negotiate_function: functions
                .remove(NEGOTIATE_FUNCTION)
                .unwrap_or_else(|| NEGOTIATE_FUNCTION.to_owned()),
        })
    }
}

#[test]
fn a_library_path_is_absolute_or_relative_to_the_manifest_or_a_bare_name() {
    let library = |written: &str| {
        let text = format!("\u{feff}{{\"runtime\": {{\"library_path\": \"{written}\"}}}}");
        let manifest = Manifest::parse(text.as_bytes(), "/opt/vr/it.json".as_ref()).unwrap();
        assert_eq!(manifest.negotiate_function, NEGOTIATE_FUNCTION);
        manifest.library
    };
    assert_eq!(
        ["/lib/it.so", "bin/it.so", "./it.so", "it.so"].map(library),
        ["/lib/it.so", "/opt/vr/bin/it.so", "/opt/vr/it.so", "it.so"].map(PathBuf::from)
    );
    let renamed = format!(
        r#"{{"runtime": {{"library_path": "it.so", "functions": {{"{NEGOTIATE_FUNCTION}": "begin"}}}}}}"#
    );
    let manifest = Manifest::parse(renamed.as_bytes(), "it.json".as_ref()).unwrap();
    assert_eq!(manifest.negotiate_function, "begin");
}

#[test]
fn the_users_own_folder_comes_before_the_shared_ones() {
    let folders = |shared| {
        let all = xdg_candidates(Some("/home".into()), shared);
        assert!(all[1].ends_with("openxr/1/active_runtime.json"));
        let folder = |path: &PathBuf| path.ancestors().nth(3).unwrap().display().to_string();
        Vec::from_iter(all.iter().step_by(2).map(folder))
    };
    assert_eq!(folders(None), ["/home", "/etc/xdg", "/etc"]);
    let two = std::env::join_paths(["/a", "/b"]).ok();
    assert_eq!(folders(two), ["/home", "/a", "/b", "/etc"]);
}
