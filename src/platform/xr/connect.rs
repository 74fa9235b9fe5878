//! Finding the loader, the runtime and the headset, each with a message of its own, and letting the
//! runtime make the Vulkan device.

use std::path::PathBuf;

use ash::vk::{self, Handle};
use openxr as xr;

use super::rules::{self, OperatingSystem};
use crate::error::{Error, Result};
use crate::render::DeviceSource;

const START_A_RUNTIME: &str = "start SteamVR or monado-service, and make it the active runtime";

pub struct XrLoader {
    entry: xr::Entry,
    pub description: String,
}

pub struct Runtime {
    instance: xr::Instance,
    pub description: String,
}

pub struct Headset {
    pub(super) instance: xr::Instance,
    pub(super) system: xr::SystemId,
    pub description: String,
}

#[cfg(windows)]
fn active_runtime() -> Option<PathBuf> {
    let key = windows_registry::LOCAL_MACHINE
        .open(r"SOFTWARE\Khronos\OpenXR\1")
        .ok()?;
    key.get_string("ActiveRuntime").ok().map(PathBuf::from)
}

#[cfg(not(windows))]
fn active_runtime() -> Option<PathBuf> {
    let folders = dirs::config_dir()
        .into_iter()
        .chain(["/etc/xdg", "/etc"].map(PathBuf::from));
    // It is usually a link into the runtime's own folder.
    folders.into_iter().find_map(|folder| {
        folder
            .join("openxr/1/active_runtime.json")
            .canonicalize()
            .ok()
    })
}

impl XrLoader {
    pub fn find() -> Result<Self> {
        #[cfg(feature = "static-loader")]
        if let Ok(entry) = xr::Entry::linked(&()) {
            return Ok(Self {
                entry,
                description: "linked in".into(),
            });
        }
        let program = std::env::current_exe().ok();
        let manifest = std::env::var_os("XR_RUNTIME_JSON")
            .map(PathBuf::from)
            .or_else(active_runtime);
        let system = if cfg!(windows) {
            OperatingSystem::Windows
        } else {
            OperatingSystem::Linux
        };
        let paths = rules::loader_paths(
            system,
            program.as_deref().and_then(|program| program.parent()),
            manifest.as_deref(),
        );
        let load = |path: &PathBuf| {
            // SAFETY: a library of this name in one of these places is trusted to be the OpenXR
            // loader.
            let loaded = unsafe { xr::Entry::load_from(path, &()) };
            let entry = loaded
                .inspect_err(|error| log::debug!("{}: {error}", path.display()))
                .ok()?;
            Some(Self {
                entry,
                description: path.display().to_string(),
            })
        };
        paths.iter().find_map(load).ok_or_else(|| {
            Error::machine(
                "no OpenXR loader was found",
                "install SteamVR, or your system's loader \
                 (Debian and Ubuntu: libopenxr-loader1)",
            )
        })
    }
}

impl Runtime {
    pub fn start(XrLoader { entry, .. }: XrLoader) -> Result<Self> {
        let none = |code: xr::sys::Result| {
            Error::machine(
                "no OpenXR runtime answers",
                format!("{START_A_RUNTIME} ({code:?})"),
            )
        };
        let extensions = rules::extensions(&entry.enumerate_extensions().map_err(none)?);
        if !extensions.khr_vulkan_enable2 {
            return Err(Error::machine(
                "the OpenXR runtime lacks XR_KHR_vulkan_enable2",
                "update it, or use SteamVR or Monado",
            ));
        }
        // 1.0, because SteamVR has refused 1.1.
        let application = xr::ApplicationInfo {
            application_name: "arcstep",
            api_version: xr::Version::new(1, 0, 0),
            ..Default::default()
        };
        let instance = entry
            .create_instance(&application, &extensions, &[], &())
            .map_err(none)?;
        let about = instance.properties()?;
        Ok(Self {
            instance,
            description: format!("{} {}", about.runtime_name, about.runtime_version),
        })
    }

    pub fn headset(self) -> Result<Headset> {
        let system = self
            .instance
            .system(xr::FormFactor::HEAD_MOUNTED_DISPLAY)
            .map_err(|code| {
                Error::machine(
                    "no headset is connected",
                    format!(
                        "plug it in and switch it on ({}: {code:?})",
                        self.description
                    ),
                )
            })?;
        let description = self.instance.system_properties(system)?.system_name;
        Ok(Headset {
            instance: self.instance,
            system,
            description,
        })
    }
}

impl Headset {
    pub fn connect() -> Result<Self> {
        Runtime::start(XrLoader::find()?)?.headset()
    }
}

fn lookup(entry: &ash::Entry) -> xr::sys::platform::VkGetInstanceProcAddr {
    // SAFETY: the two crates declare the same C function, with handle types of the same size.
    unsafe {
        std::mem::transmute::<vk::PFN_vkGetInstanceProcAddr, _>(
            entry.static_fn().get_instance_proc_addr,
        )
    }
}

impl DeviceSource for Headset {
    unsafe fn instance(
        &self,
        entry: &ash::Entry,
        info: &vk::InstanceCreateInfo,
    ) -> Result<vk::Instance> {
        let least = self
            .instance
            .graphics_requirements::<xr::Vulkan>(self.system)?
            .min_api_version_supported;
        if !rules::accepts_vulkan(least) {
            return Err(Error::machine(
                format!("the OpenXR runtime needs Vulkan {least}, and arcstep uses 1.1"),
                "use SteamVR or Monado",
            ));
        }
        // SAFETY: `info` is a complete VkInstanceCreateInfo.
        let made = unsafe {
            self.instance.create_vulkan_instance(
                self.system,
                lookup(entry),
                std::ptr::from_ref(info).cast(),
            )
        }?;
        Ok(vk::Instance::from_raw(
            made.map_err(vk::Result::from_raw)? as u64
        ))
    }

    unsafe fn physical_device(&self, instance: &ash::Instance) -> Result<vk::PhysicalDevice> {
        // SAFETY: the runtime made this instance.
        Ok(vk::PhysicalDevice::from_raw(unsafe {
            self.instance
                .vulkan_graphics_device(self.system, instance.handle().as_raw() as _)
        }? as u64))
    }

    unsafe fn device(
        &self,
        entry: &ash::Entry,
        _: &ash::Instance,
        physical: vk::PhysicalDevice,
        info: &vk::DeviceCreateInfo,
    ) -> Result<vk::Device> {
        // SAFETY: the runtime chose this GPU, and `info` is a complete VkDeviceCreateInfo.
        let made = unsafe {
            self.instance.create_vulkan_device(
                self.system,
                lookup(entry),
                physical.as_raw() as _,
                std::ptr::from_ref(info).cast(),
            )
        }?;
        Ok(vk::Device::from_raw(
            made.map_err(vk::Result::from_raw)? as u64
        ))
    }
}
