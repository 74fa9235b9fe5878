//! The Vulkan instance, and what its chosen physical device can do.

use std::ffi::CStr;

use ash::{ext, khr, vk};

use super::device_source::{DRIVER_REMEDY, DeviceSource};
use crate::error::{Error, Result};

const SURFACE_EXTENSIONS: [&CStr; 5] = [
    khr::surface::NAME,
    khr::xlib_surface::NAME,
    khr::xcb_surface::NAME,
    khr::wayland_surface::NAME,
    khr::win32_surface::NAME,
];
/// Before this version, Mesa's software driver puts the clipped triangles of every view into the
/// first.
const MIN_MESA_FOR_MULTIVIEW: u32 = 24;

fn has_extension(available: &[vk::ExtensionProperties], name: &CStr) -> bool {
    available
        .iter()
        .any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

pub struct VulkanInstance {
    pub raw: ash::Instance,
    pub entry: ash::Entry,
    pub(super) extensions: Vec<&'static CStr>,
}

impl VulkanInstance {
    pub(super) fn new(source: &impl DeviceSource, windowed: bool) -> Result<Self> {
        // SAFETY: loading the system's Vulkan library runs its initialisers, which we have to
        // trust.
        let entry = unsafe { ash::Entry::load() }.map_err(|error| {
            Error::machine("the Vulkan loader was not found", DRIVER_REMEDY).caused_by(error)
        })?;
        let mut extensions = Vec::new();
        if windowed {
            extensions.extend(SURFACE_EXTENSIONS);
        }
        // Debug names cost a little for every object, and only a debugger or a validation layer
        // reads them.
        if cfg!(debug_assertions) || log::log_enabled!(log::Level::Debug) {
            extensions.push(ext::debug_utils::NAME);
        }
        // SAFETY: a plain query.
        let available = unsafe { entry.enumerate_instance_extension_properties(None) }?;
        extensions.retain(|name| has_extension(&available, name));
        log::debug!("instance extensions: {extensions:?}");

        let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let application = vk::ApplicationInfo::default()
            .application_name(c"arcstep")
            .api_version(vk::API_VERSION_1_1);
        let info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_extension_names(&names);
        // SAFETY: `info` asks only for what is offered, and the handle is of this entry.
        let raw = unsafe {
            ash::Instance::load(entry.static_fn(), source.create_instance(&entry, &info)?)
        };
        Ok(Self {
            raw,
            entry,
            extensions,
        })
    }
}

impl Drop for VulkanInstance {
    fn drop(&mut self) {
        // SAFETY: the device, which is the only child, is destroyed by `Gpu` before its fields are
        // dropped.
        unsafe { self.raw.destroy_instance(None) }
    }
}

/// A GPU's limits, and which of the renderer's optional features it has.
pub struct Capabilities {
    pub limits: vk::PhysicalDeviceLimits,
    /// Whether the driver says how much memory other programs leave (`VK_EXT_memory_budget`).
    pub memory_budget: bool,
    pub anisotropy: bool,
    pub block_compression: bool,
    pub is_software: bool,
    pub timestamps: bool,
    /// Whether an occlusion query gives the exact number of samples.
    pub precise_queries: bool,
    pub reliable_multiview: bool,
    pub present: bool,
}

/// The chosen physical device, before a logical device is created on it.
pub struct Adapter {
    pub physical: vk::PhysicalDevice,
    pub queue_family: u32,
    pub transfer_family: Option<u32>,
    pub name: String,
    pub driver: String,
    pub caps: Capabilities,
}

/// The family that uploads can use beside the frames: a copy engine, or else an asynchronous
/// compute queue. One that copies only aligned tiles is passed over, since pieces end at any row.
fn transfer_family(families: &[vk::QueueFamilyProperties]) -> Option<u32> {
    use vk::QueueFlags as Flags;
    let known = Flags::TRANSFER | Flags::COMPUTE | Flags::SPARSE_BINDING | Flags::PROTECTED;
    let single_texel = vk::Extent3D::default().width(1).height(1).depth(1);
    let candidates = (0..).zip(families).filter(|(_, family)| {
        known.contains(family.queue_flags)
            && family
                .queue_flags
                .intersects(Flags::TRANSFER | Flags::COMPUTE)
            && family.min_image_transfer_granularity == single_texel
    });
    let best = candidates.min_by_key(|(_, family)| family.queue_flags.contains(Flags::COMPUTE));
    Some(best?.0)
}

/// The driver's name and version, for a report.
///
/// # Safety
/// `physical` must be of `instance`, and have these extensions.
unsafe fn describe_driver(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    extensions: &[vk::ExtensionProperties],
) -> String {
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    let mut all = vk::PhysicalDeviceProperties2::default();
    if has_extension(extensions, khr::driver_properties::NAME) {
        all = all.push_next(&mut driver);
    }
    // SAFETY: passed on to the caller.
    unsafe { instance.get_physical_device_properties2(physical, &mut all) };
    let (api, number) = (all.properties.api_version, all.properties.driver_version);
    let [name, info] = [driver.driver_name_as_c_str(), driver.driver_info_as_c_str()]
        .map(|text| text.unwrap_or_default().to_string_lossy());
    let (major, minor) = (vk::api_version_major(api), vk::api_version_minor(api));
    format!("{name} {info}, build {number:#x}, Vulkan {major}.{minor}")
}

impl Adapter {
    /// # Safety
    /// `physical` must be of `instance`.
    pub unsafe fn inspect(instance: &VulkanInstance, physical: vk::PhysicalDevice) -> Result<Self> {
        // SAFETY: plain queries, as are the next three.
        let properties = unsafe { instance.raw.get_physical_device_properties(physical) };
        // SAFETY: as above.
        let features = unsafe { instance.raw.get_physical_device_features(physical) };
        // SAFETY: as above.
        let families = unsafe {
            instance
                .raw
                .get_physical_device_queue_family_properties(physical)
        };
        // SAFETY: as above.
        let extensions = unsafe { instance.raw.enumerate_device_extension_properties(physical) }?;
        let family = families
            .iter()
            .position(|family| family.queue_flags.contains(vk::QueueFlags::GRAPHICS))
            .ok_or_else(|| Error::machine("the GPU can't draw", DRIVER_REMEDY))?;
        let is_software = properties.device_type == vk::PhysicalDeviceType::CPU;
        let is_old_mesa = properties.vendor_id == vk::VendorId::MESA.as_raw() as u32
            && vk::api_version_major(properties.driver_version) < MIN_MESA_FOR_MULTIVIEW;
        let caps = Capabilities {
            limits: properties.limits,
            memory_budget: has_extension(&extensions, ext::memory_budget::NAME),
            block_compression: features.texture_compression_bc == vk::TRUE,
            // A software driver can take minutes over one anisotropic frame of a ground that
            // reaches the horizon.
            anisotropy: features.sampler_anisotropy == vk::TRUE && !is_software,
            is_software,
            timestamps: families[family].timestamp_valid_bits > 0,
            precise_queries: features.occlusion_query_precise == vk::TRUE,
            reliable_multiview: !is_old_mesa,
            present: instance.extensions.contains(&khr::surface::NAME)
                && has_extension(&extensions, khr::swapchain::NAME),
        };
        let name = properties
            .device_name_as_c_str()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        Ok(Self {
            physical,
            queue_family: family as u32,
            transfer_family: transfer_family(&families),
            name,
            // SAFETY: these are the device's own extensions.
            driver: unsafe { describe_driver(&instance.raw, physical, &extensions) },
            caps,
        })
    }

    /// # Safety
    /// The instance and this adapter must have come from `source`.
    pub unsafe fn create_device(
        &self,
        source: &impl DeviceSource,
        instance: &VulkanInstance,
    ) -> Result<ash::Device> {
        let families = std::iter::once(self.queue_family).chain(self.transfer_family);
        let queues = Vec::from_iter(families.map(|family| {
            vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&[1.0])
        }));
        let mut extensions = Vec::new();
        if self.caps.present {
            extensions.push(khr::swapchain::NAME.as_ptr());
        }
        if self.caps.memory_budget {
            extensions.push(ext::memory_budget::NAME.as_ptr());
        }
        let features = vk::PhysicalDeviceFeatures::default()
            .sampler_anisotropy(self.caps.anisotropy)
            .occlusion_query_precise(self.caps.precise_queries)
            .texture_compression_bc(self.caps.block_compression);
        // This is the one feature's own struct, because an XR runtime may chain others that
        // `Vulkan11Features` would forbid.
        let mut multiview = vk::PhysicalDeviceMultiviewFeatures::default().multiview(true);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&features)
            .push_next(&mut multiview);
        // SAFETY: `info` asks only for what the adapter has, and for multiview, which Vulkan 1.1
        // requires.
        unsafe {
            let handle =
                source.create_device(&instance.entry, &instance.raw, self.physical, &info)?;
            Ok(ash::Device::load(instance.raw.fp_v1_0(), handle))
        }
    }
}

#[test]
fn uploads_prefer_a_copy_engine_that_takes_any_row() {
    use vk::QueueFlags as Flags;
    let family = |queue_flags, side| vk::QueueFamilyProperties {
        queue_flags,
        min_image_transfer_granularity: vk::Extent3D::default()
            .width(side)
            .height(side)
            .depth(side),
        ..Default::default()
    };
    let graphics = family(Flags::GRAPHICS | Flags::COMPUTE | Flags::TRANSFER, 1);
    let compute = family(Flags::COMPUTE | Flags::TRANSFER, 1);
    let video = family(Flags::VIDEO_DECODE_KHR | Flags::TRANSFER, 1);
    let copy = |side| family(Flags::TRANSFER | Flags::SPARSE_BINDING, side);
    assert_eq!(transfer_family(&[graphics, compute, copy(1)]), Some(2));
    assert_eq!(transfer_family(&[graphics, copy(8), compute]), Some(2));
    assert_eq!(transfer_family(&[graphics, video]), None);
}
