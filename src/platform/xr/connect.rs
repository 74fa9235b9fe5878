//! Connects to the OpenXR runtime and the headset, each with an error message of its own, and lets
//! the runtime create the Vulkan device.

use ash::vk::{self, Handle};
use openxr as xr;

use super::loader::RuntimeLoader;
use super::remedies::OperatingSystem;
use super::rules;
use crate::error::{Error, Result};
use crate::render::DeviceSource;
use crate::terminal::print_message;

/// An OpenXR instance.
#[derive(Clone)]
pub struct Runtime {
    pub(super) instance: xr::Instance,
    /// The extensions that are enabled.
    pub(super) extensions: xr::ExtensionSet,
    pub description: String,
}

/// An OpenXR system that is a head-mounted display.
pub struct Headset {
    pub(super) runtime: Runtime,
    pub(super) system: xr::SystemId,
    pub description: String,
}

/// Runs `connect` on a thread of its own. On Windows a runtime may set its thread up for
/// multithreaded COM, after which winit panics when it opens a window there.
pub fn on_separate_thread<T: Send>(connect: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| scope.spawn(connect).join())
        .unwrap_or_else(|payload| std::panic::resume_unwind(payload))
}

impl Runtime {
    pub fn start(loader: RuntimeLoader) -> Result<Self> {
        let no_runtime = |code: xr::sys::Result| {
            Error::machine(
                "no OpenXR runtime answers",
                format!(
                    "{} ({code:?})",
                    OperatingSystem::CURRENT.no_runtime_remedy()
                ),
            )
        };
        let entry = loader.into_entry()?;
        let extensions =
            rules::extensions_to_enable(&entry.enumerate_extensions().map_err(no_runtime)?);
        // Version 1.0 is requested, because SteamVR has refused 1.1.
        let application = xr::ApplicationInfo {
            application_name: "arcstep",
            api_version: xr::Version::new(1, 0, 0),
            ..Default::default()
        };
        let instance = entry
            .create_instance(&application, &extensions, &[], &())
            .map_err(no_runtime)?;
        let properties = instance.properties()?;
        let runtime = Self {
            instance,
            extensions,
            description: format!("{} {}", properties.runtime_name, properties.runtime_version),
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
            Error::machine("no headset is connected", remedy).caused_by(code)
        };
        let system = self
            .instance
            .system(xr::FormFactor::HEAD_MOUNTED_DISPLAY)
            .map_err(no_headset)?;
        Ok(Headset {
            runtime: self.clone(),
            system,
            description: self.instance.system_properties(system)?.system_name,
        })
    }
}

impl Headset {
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
            .graphics_requirements::<xr::Vulkan>(self.system)?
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
        }?;
        Ok(vk::Instance::from_raw(
            created.map_err(vk::Result::from_raw)? as u64,
        ))
    }

    unsafe fn physical_device(&self, instance: &ash::Instance) -> Result<vk::PhysicalDevice> {
        // SAFETY: the runtime made this instance.
        Ok(vk::PhysicalDevice::from_raw(unsafe {
            self.runtime
                .instance
                .vulkan_graphics_device(self.system, instance.handle().as_raw() as _)
        }? as u64))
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
        }?;
        Ok(vk::Device::from_raw(
            created.map_err(vk::Result::from_raw)? as u64
        ))
    }
}
