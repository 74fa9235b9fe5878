//! Where the Vulkan instance and device come from, and what to tell the user when Vulkan fails.

use ash::vk;

use crate::error::{Error, Result};

pub const DRIVER_REMEDY: &str = if cfg!(windows) {
    "install or update the driver of your graphics card"
} else if cfg!(target_os = "macos") {
    "use Linux or Windows, since macOS is not supported"
} else {
    "install or update the Vulkan driver of your graphics card (without one: mesa-vulkan-drivers)"
};

impl From<vk::Result> for Error {
    fn from(code: vk::Result) -> Self {
        let error = match code {
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY => {
                Error::machine(
                    "Vulkan ran out of memory",
                    "lower render.texture_mb, render.scale or render.msaa",
                )
            }
            vk::Result::ERROR_SURFACE_LOST_KHR => {
                Error::machine("the window or its display was lost", "start arcstep again")
            }
            _ => Error::machine(format!("Vulkan failed ({code:?})"), DRIVER_REMEDY),
        };
        error.caused_by(code)
    }
}

/// Creates the instance and the device, and picks the GPU. It is Vulkan's own loader, or an XR
/// runtime. The caller owns the handles that it gets.
pub trait DeviceSource {
    /// # Safety
    /// `info` must be valid for `vkCreateInstance`.
    unsafe fn create_instance(
        &self,
        entry: &ash::Entry,
        info: &vk::InstanceCreateInfo,
    ) -> Result<vk::Instance>;

    /// # Safety
    /// `instance` must be alive, and made by this source.
    unsafe fn physical_device(&self, instance: &ash::Instance) -> Result<vk::PhysicalDevice>;

    /// # Safety
    /// `physical` must be this source's choice for `instance`, and `info` valid for it.
    unsafe fn create_device(
        &self,
        entry: &ash::Entry,
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        info: &vk::DeviceCreateInfo,
    ) -> Result<vk::Device>;
}

/// The system's Vulkan loader, with no XR runtime.
pub struct SystemVulkan;

/// Ranks a type of GPU. A lower rank is faster, as a rule.
fn device_type_rank(kind: vk::PhysicalDeviceType) -> u32 {
    match kind {
        vk::PhysicalDeviceType::DISCRETE_GPU => 0,
        vk::PhysicalDeviceType::INTEGRATED_GPU => 1,
        vk::PhysicalDeviceType::VIRTUAL_GPU => 2,
        _ => 3,
    }
}

impl DeviceSource for SystemVulkan {
    unsafe fn create_instance(
        &self,
        entry: &ash::Entry,
        info: &vk::InstanceCreateInfo,
    ) -> Result<vk::Instance> {
        // SAFETY: passed on to the caller.
        match unsafe { entry.create_instance(info, None) } {
            Ok(instance) => Ok(instance.handle()),
            Err(code) => Err(Error::machine(
                format!("no Vulkan driver was found ({code:?})"),
                DRIVER_REMEDY,
            )),
        }
    }

    unsafe fn physical_device(&self, instance: &ash::Instance) -> Result<vk::PhysicalDevice> {
        // SAFETY: the instance is alive.
        let devices = unsafe { instance.enumerate_physical_devices() }.unwrap_or_default();
        // SAFETY: the devices are those of the instance.
        let properties_of = |device: &vk::PhysicalDevice| unsafe {
            instance.get_physical_device_properties(*device)
        };
        devices
            .into_iter()
            .filter(|device| properties_of(device).api_version >= vk::API_VERSION_1_1)
            .min_by_key(|device| device_type_rank(properties_of(device).device_type))
            .ok_or_else(|| Error::machine("no GPU offers Vulkan 1.1", DRIVER_REMEDY))
    }

    unsafe fn create_device(
        &self,
        _: &ash::Entry,
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        info: &vk::DeviceCreateInfo,
    ) -> Result<vk::Device> {
        // SAFETY: passed on to the caller.
        Ok(unsafe { instance.create_device(physical, info, None) }?.handle())
    }
}
