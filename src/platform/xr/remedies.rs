//! The advice in the errors about a headset that can't be reached. Each remedy names only what
//! exists on the user's system, and can draw with Vulkan.

#[derive(Clone, Copy, PartialEq)]
pub enum OperatingSystem {
    Linux,
    Windows,
}

impl OperatingSystem {
    pub const CURRENT: Self = if cfg!(windows) {
        Self::Windows
    } else {
        Self::Linux
    };

    fn runtimes(self) -> &'static str {
        match self {
            Self::Linux => "SteamVR (also for ALVR), Monado or WiVRn",
            Self::Windows => "SteamVR (also for ALVR), Quest Link or Virtual Desktop",
        }
    }

    pub fn no_runtime_remedy(self) -> String {
        format!(
            "start {}, and make it the active OpenXR runtime",
            self.runtimes()
        )
    }

    pub fn silent_runtime_remedy(self) -> &'static str {
        match self {
            Self::Linux => "connect the headset if it is WiVRn, or let SteamVR finish starting",
            Self::Windows => "connect the headset, or let SteamVR finish starting",
        }
    }

    pub fn bad_manifest_remedy(self) -> String {
        if std::env::var_os("XR_RUNTIME_JSON").is_some_and(|path| !path.is_empty()) {
            return "point XR_RUNTIME_JSON at a runtime's manifest, or unset it".into();
        }
        format!(
            "install {} again, and make it the active OpenXR runtime",
            self.runtimes()
        )
    }

    /// The remedy for a runtime, given by its own name, that lacks something that the renderer
    /// needs.
    pub fn unsupported_runtime_remedy(self, runtime: &str) -> String {
        // No version of this runtime has Vulkan, but SteamVR can drive its headsets.
        if runtime.contains("Windows Mixed Reality") {
            return "install SteamVR with a driver for this headset, \
                    and make it the active OpenXR runtime"
                .into();
        }
        let other = match self {
            Self::Linux if runtime.contains("Steam") => "Monado",
            _ if runtime.contains("Steam") => return "update it".into(),
            _ => "SteamVR",
        };
        format!("update it, or make {other} the active OpenXR runtime")
    }
}

#[test]
fn a_remedy_names_only_what_can_help() {
    use OperatingSystem::{Linux, Windows};
    let mixed_reality = Windows.unsupported_runtime_remedy("Windows Mixed Reality Runtime 113.2");
    assert!(mixed_reality.contains("SteamVR") && !mixed_reality.contains("update"));
    assert_eq!(
        Windows.unsupported_runtime_remedy("SteamVR/OpenXR 2.0"),
        "update it"
    );
    assert!(
        Linux
            .unsupported_runtime_remedy("SteamVR/OpenXR")
            .contains("Monado")
    );
    assert!(!Windows.no_runtime_remedy().contains("Monado"));
    assert!(!Linux.no_runtime_remedy().contains("Quest"));
}
