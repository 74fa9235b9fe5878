//! The Vulkan instance and device, and ownership of what is made from them.

use std::ffi::CStr;
use std::mem::ManuallyDrop;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ash::prelude::VkResult;
use ash::{khr, vk};
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};

use crate::error::{Error, Result};

const REMEDY: &str = "install or update the Vulkan driver of your graphics card (without one: mesa-vulkan-drivers)";
const SURFACE_EXTENSIONS: [&CStr; 5] = [
    khr::surface::NAME,
    khr::xlib_surface::NAME,
    khr::xcb_surface::NAME,
    khr::wayland_surface::NAME,
    khr::win32_surface::NAME,
];

impl From<vk::Result> for Error {
    fn from(code: vk::Result) -> Self {
        match code {
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY => {
                Error::machine("Vulkan ran out of memory", "lower render.scale or render.msaa, or use smaller textures")
            }
            _ => Error::machine(format!("Vulkan failed ({code:?})"), REMEDY),
        }
        .caused_by(code)
    }
}

/// Who makes the instance and the device, and picks the GPU: Vulkan's own loader, or an XR runtime.
pub(crate) trait DeviceSource {
    fn instance(&self, entry: &ash::Entry, info: &vk::InstanceCreateInfo) -> Result<vk::Instance>;
    fn physical_device(&self, instance: &ash::Instance) -> Result<vk::PhysicalDevice>;
    fn device(
        &self,
        entry: &ash::Entry,
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        info: &vk::DeviceCreateInfo,
    ) -> Result<vk::Device>;
}

pub(crate) struct SystemVulkan;

impl DeviceSource for SystemVulkan {
    fn instance(&self, entry: &ash::Entry, info: &vk::InstanceCreateInfo) -> Result<vk::Instance> {
        // SAFETY: `info` is complete, and the caller takes ownership of the handle.
        let instance = unsafe { entry.create_instance(info, None) };
        instance
            .map(|instance| instance.handle())
            .map_err(|code| Error::machine(format!("no Vulkan driver was found ({code:?})"), REMEDY))
    }

    fn physical_device(&self, instance: &ash::Instance) -> Result<vk::PhysicalDevice> {
        use vk::PhysicalDeviceType as Kind;
        // SAFETY: plain queries on a live instance.
        let all = unsafe {
            instance
                .enumerate_physical_devices()
                .unwrap_or_default()
                .into_iter()
                .map(|d| (d, instance.get_physical_device_properties(d)))
        };
        let rank = |kind| {
            [Kind::DISCRETE_GPU, Kind::INTEGRATED_GPU, Kind::VIRTUAL_GPU].iter().position(|k| *k == kind).unwrap_or(3)
        };
        let best = all
            .filter(|(_, about)| about.api_version >= vk::API_VERSION_1_1)
            .min_by_key(|(_, about)| rank(about.device_type));
        best.map(|(device, _)| device).ok_or_else(|| Error::machine("no GPU offers Vulkan 1.1", REMEDY))
    }

    fn device(
        &self,
        _: &ash::Entry,
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        info: &vk::DeviceCreateInfo,
    ) -> Result<vk::Device> {
        // SAFETY: `physical` is of this instance, and the caller takes ownership of the handle.
        Ok(unsafe { instance.create_device(physical, info, None) }?.handle())
    }
}

pub(crate) struct Instance {
    pub raw: ash::Instance,
    pub entry: ash::Entry,
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the device, which is the only child, is destroyed by `Gpu` before its fields are dropped.
        unsafe { self.raw.destroy_instance(None) }
    }
}

pub(crate) struct Gpu {
    pub device: ash::Device,
    pub physical: vk::PhysicalDevice,
    pub family: u32,
    pub name: String,
    pub(super) limits: vk::PhysicalDeviceLimits,
    pub(super) anisotropy: bool,
    pub(super) timestamps: bool,
    /// Older versions of Mesa's software driver put the clipped triangles of every view into the first.
    pub multiview_is_sound: bool,
    pub(super) can_present: bool,
    queue: Mutex<vk::Queue>,
    allocator: ManuallyDrop<Mutex<Allocator>>,
    pub instance: Instance,
}

impl Gpu {
    /// `windowed` also enables what a swapchain needs, where the driver has it.
    pub fn new(source: &impl DeviceSource, windowed: bool) -> Result<Arc<Self>> {
        // SAFETY: loading the system's Vulkan library runs its initialisers, which we have to trust.
        let entry =
            unsafe { ash::Entry::load() }.map_err(|_| Error::machine("the Vulkan loader was not found", REMEDY))?;
        let has = |offered: &[vk::ExtensionProperties], name| {
            offered.iter().any(|one| one.extension_name_as_c_str() == Ok(name))
        };
        // SAFETY: every create-info outlives its call, and every handle comes from the instance that it is used with.
        unsafe {
            let offered = entry.enumerate_instance_extension_properties(None)?;
            let wanted = SURFACE_EXTENSIONS.into_iter().filter(|name| windowed && has(&offered, name));
            let extensions: Vec<_> = wanted.map(CStr::as_ptr).collect();
            let application =
                vk::ApplicationInfo::default().application_name(c"arcstep").api_version(vk::API_VERSION_1_1);
            let info =
                vk::InstanceCreateInfo::default().application_info(&application).enabled_extension_names(&extensions);
            let instance =
                Instance { raw: ash::Instance::load(entry.static_fn(), source.instance(&entry, &info)?), entry };

            let physical = source.physical_device(&instance.raw)?;
            let properties = instance.raw.get_physical_device_properties(physical);
            let families = instance.raw.get_physical_device_queue_family_properties(physical);
            let family = families.iter().position(|family| family.queue_flags.contains(vk::QueueFlags::GRAPHICS));
            let family = family.ok_or_else(|| Error::machine("the GPU can't draw", REMEDY))?;
            // Mesa's software driver can take minutes over one anisotropic frame of a ground that reaches the horizon.
            let anisotropy = instance.raw.get_physical_device_features(physical).sampler_anisotropy == vk::TRUE
                && properties.device_type != vk::PhysicalDeviceType::CPU;
            let can_present = !extensions.is_empty()
                && has(&instance.raw.enumerate_device_extension_properties(physical)?, khr::swapchain::NAME);

            let queues =
                [vk::DeviceQueueCreateInfo::default().queue_family_index(family as u32).queue_priorities(&[1.0])];
            let extensions = Vec::from_iter(can_present.then_some(khr::swapchain::NAME.as_ptr()));
            let features = vk::PhysicalDeviceFeatures::default().sampler_anisotropy(anisotropy);
            // A single feature's struct, because a runtime may chain others that `Vulkan11Features` would forbid.
            let mut multiview = vk::PhysicalDeviceMultiviewFeatures::default().multiview(true);
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions)
                .enabled_features(&features)
                .push_next(&mut multiview);
            let device = ash::Device::load(
                instance.raw.fp_v1_0(),
                source.device(&instance.entry, &instance.raw, physical, &info)?,
            );
            let allocator = Allocator::new(&AllocatorCreateDesc {
                instance: instance.raw.clone(),
                device: device.clone(),
                physical_device: physical,
                debug_settings: Default::default(),
                buffer_device_address: false,
                allocation_sizes: gpu_allocator::AllocationSizes::new(64 << 20, 16 << 20),
            });
            let allocator = allocator
                .inspect_err(|_| device.destroy_device(None))
                .map_err(|error| Error::machine(format!("{error}"), REMEDY))?;
            Ok(Arc::new(Self {
                physical,
                family: family as u32,
                name: properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned(),
                limits: properties.limits,
                anisotropy,
                timestamps: families[family].timestamp_valid_bits > 0,
                multiview_is_sound: properties.vendor_id != vk::VendorId::MESA.as_raw() as u32
                    || vk::api_version_major(properties.driver_version) >= 24,
                can_present,
                queue: Mutex::new(device.get_device_queue(family as u32, 0)),
                allocator: ManuallyDrop::new(Mutex::new(allocator)),
                device,
                instance,
            }))
        }
    }

    /// The loader thread and the XR runtime use the one queue too, so hold this while anything might.
    pub fn queue(&self) -> MutexGuard<'_, vk::Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn allocator(&self) -> MutexGuard<'_, Allocator> {
        self.allocator.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For teardown only: it stalls everything.
    pub fn finish(&self) {
        // SAFETY: the queue is locked. A lost device has nothing left to wait for.
        let _ = unsafe { self.device.queue_wait_idle(*self.queue()) };
    }

    /// Makes an object with one of the device's `create_*` functions, to be destroyed with the matching `destroy_*`.
    ///
    /// # Safety
    /// `info` must be valid for `create`, and the GPU must be done with the object when it is dropped.
    pub(super) unsafe fn make<Info, T: Copy>(
        self: &Arc<Self>,
        create: unsafe fn(&ash::Device, &Info, Option<&vk::AllocationCallbacks>) -> VkResult<T>,
        destroy: Destroy<T>,
        info: &Info,
    ) -> Result<Owned<T>> {
        // SAFETY: passed on to the caller.
        Ok(Owned { raw: unsafe { create(&self.device, info, None) }?, gpu: self.clone(), destroy })
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        self.finish();
        // SAFETY: every child holds an `Arc` of this, so none is left, and the allocator is not used again.
        unsafe {
            ManuallyDrop::drop(&mut self.allocator);
            self.device.destroy_device(None);
        }
    }
}

type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>);

/// A Vulkan object that is destroyed on drop, and keeps the device alive until then.
pub(super) struct Owned<T: Copy> {
    pub raw: T,
    pub gpu: Arc<Gpu>,
    pub destroy: Destroy<T>,
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: whoever made it promised that the GPU is done with it.
        unsafe { (self.destroy)(&self.gpu.device, self.raw, None) }
    }
}
