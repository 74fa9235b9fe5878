//! Connects to the OpenXR runtime and the headset, each with an error message of its own, and lets
//! the runtime create the Vulkan device.

use ash::vk::{self, Handle};
use openxr as xr;

use super::failed_call::FailedCall;
use super::loader::RuntimeLoader;
use super::outcome::Outcome;
use super::remedies::OperatingSystem;
use super::{rules, session_log};
use crate::error::{Error, Result};
use crate::render::DeviceSource;
use crate::terminal::print_message;

/// An OpenXR instance.
#[derive(Clone)]
pub struct Runtime {
    pub(super) instance: xr::Instance,
    /// The extensions that are enabled.
    pub(super) extensions: xr::ExtensionSet,
    /// The names of all that the runtime lists.
    pub offered_extensions: Vec<String>,
    pub description: String,
}

/// An OpenXR system that is a head-mounted display.
pub struct Headset {
    pub(super) runtime: Runtime,
    pub(super) system: xr::SystemId,
    pub description: String,
}

fn extension_names(extensions: &xr::ExtensionSet) -> Vec<String> {
    let name = |bytes| {
        String::from_utf8_lossy(bytes)
            .trim_end_matches('\0')
            .to_owned()
    };
    extensions.names().into_iter().map(name).collect()
}

impl Runtime {
    pub fn start(loader: RuntimeLoader) -> Result<Self> {
        let no_runtime = |call| {
            move |code| {
                let failed = FailedCall { call, code };
                let remedy = OperatingSystem::CURRENT.no_runtime_remedy();
                Error::machine("no OpenXR runtime answers", format!("{remedy} ({failed})"))
                    .caused_by(failed)
            }
        };
        let entry = loader.into_entry()?;
        let offered = entry
            .enumerate_extensions()
            .map_err(no_runtime("xrEnumerateInstanceExtensionProperties"))?;
        let extensions = rules::extensions_to_enable(&offered);
        // Version 1.0 is requested, because SteamVR has refused 1.1.
        let application = xr::ApplicationInfo {
            application_name: "arcstep",
            api_version: xr::Version::new(1, 0, 0),
            ..Default::default()
        };
        let instance = entry
            .create_instance(&application, &extensions, &[], &())
            .map_err(no_runtime("xrCreateInstance"))?;
        let properties = instance.properties().of("xrGetInstanceProperties")?;
        // In a report, the slash of "SteamVR/OpenXR" would be taken for a path.
        let name = properties.runtime_name.replace('/', " ");
        let runtime = Self {
            instance,
            extensions,
            offered_extensions: extension_names(&offered),
            description: format!("{} {}", name, properties.runtime_version),
        };
        if !runtime.extensions.khr_vulkan_enable2 {
            return Err(runtime.unsupported_error("can't draw with Vulkan (XR_KHR_vulkan_enable2)"));
        }
        Ok(runtime)
    }

    /// The error for a runtime that lacks something which the renderer needs.
    pub(super) fn unsupported_error(&self, reason: &str) -> Error {
        Error::machine(
            format!("{} {reason}", self.description),
            OperatingSystem::CURRENT.unsupported_runtime_remedy(&self.description),
        )
    }

    pub fn find_headset(&self) -> Result<Headset> {
        let no_headset = |code| {
            let remedy = format!(
                "plug it in and switch it on ({}: {code:?})",
                self.description
            );
            let failed = FailedCall {
                call: "xrGetSystem",
                code,
            };
            Error::machine("no headset is connected", remedy).caused_by(failed)
        };
        let system = self
            .instance
            .system(xr::FormFactor::HEAD_MOUNTED_DISPLAY)
            .map_err(no_headset)?;
        Ok(Headset {
            runtime: self.clone(),
            system,
            description: self
                .instance
                .system_properties(system)
                .of("xrGetSystemProperties")?
                .system_name,
        })
    }
}

impl Headset {
    pub(super) fn note_in_log(&self) {
        let Self {
            runtime,
            description,
            ..
        } = self;
        let description = session_log::without_user(description);
        let (version, system) = (env!("CARGO_PKG_VERSION"), std::env::consts::OS);
        session_log::note(format_args!(
            "arcstep {version} on {system}, with {description} on {}",
            runtime.description
        ));
        session_log::note(format_args!(
            "enabled {}",
            extension_names(&runtime.extensions).join(" ")
        ));
    }

    pub(super) fn announce(&self) {
        print_message(format_args!(
            "playing in the headset: found {}",
            self.description
        ));
    }
}

fn instance_proc_addr(entry: &ash::Entry) -> xr::sys::platform::VkGetInstanceProcAddr {
    // SAFETY: the two crates declare the same C function, with handle types of the same size.
    unsafe {
        std::mem::transmute::<vk::PFN_vkGetInstanceProcAddr, _>(
            entry.static_fn().get_instance_proc_addr,
        )
    }
}

impl DeviceSource for Headset {
    unsafe fn create_instance(
        &self,
        entry: &ash::Entry,
        info: &vk::InstanceCreateInfo,
    ) -> Result<vk::Instance> {
        let min_version = self
            .runtime
            .instance
            .graphics_requirements::<xr::Vulkan>(self.system)
            .of("xrGetVulkanGraphicsRequirements2KHR")?
            .min_api_version_supported;
        if !rules::accepts_vulkan(min_version) {
            let reason = format!("needs Vulkan {min_version}, and arcstep uses 1.1");
            return Err(self.runtime.unsupported_error(&reason));
        }
        // SAFETY: `info` is a complete VkInstanceCreateInfo.
        let created = unsafe {
            self.runtime.instance.create_vulkan_instance(
                self.system,
                instance_proc_addr(entry),
                std::ptr::from_ref(info).cast(),
            )
        }
        .of("xrCreateVulkanInstanceKHR")?;
        Ok(vk::Instance::from_raw(
            created.map_err(vk::Result::from_raw)? as u64,
        ))
    }

    unsafe fn physical_device(&self, instance: &ash::Instance) -> Result<vk::PhysicalDevice> {
        // SAFETY: the runtime made this instance.
        Ok(vk::PhysicalDevice::from_raw(
            unsafe {
                self.runtime
                    .instance
                    .vulkan_graphics_device(self.system, instance.handle().as_raw() as _)
            }
            .of("xrGetVulkanGraphicsDevice2KHR")? as u64,
        ))
    }

    unsafe fn create_device(
        &self,
        entry: &ash::Entry,
        _: &ash::Instance,
        physical: vk::PhysicalDevice,
        info: &vk::DeviceCreateInfo,
    ) -> Result<vk::Device> {
        // SAFETY: the runtime chose this GPU, and `info` is a complete VkDeviceCreateInfo.
        let created = unsafe {
            self.runtime.instance.create_vulkan_device(
                self.system,
                instance_proc_addr(entry),
                physical.as_raw() as _,
                std::ptr::from_ref(info).cast(),
            )
        }
        .of("xrCreateVulkanDeviceKHR")?;
        Ok(vk::Device::from_raw(
            created.map_err(vk::Result::from_raw)? as u64
        ))
    }
}
