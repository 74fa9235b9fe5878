//! The Vulkan instance and device, and RAII ownership of the objects that are created from them.

use std::ffi::{CStr, CString};
use std::mem::ManuallyDrop;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ash::prelude::VkResult;
use ash::{ext, khr, vk};
use gpu_allocator::AllocationSizes;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};

use super::device_source::{DRIVER_REMEDY, DeviceSource};
use crate::error::{Error, Result};

const SURFACE_EXTENSIONS: [&CStr; 5] = [
    khr::surface::NAME,
    khr::xlib_surface::NAME,
    khr::xcb_surface::NAME,
    khr::wayland_surface::NAME,
    khr::win32_surface::NAME,
];
/// Memory is allocated from the driver in blocks. The allocator's default sizes are four times
/// these, which a small level would never fill.
const DEVICE_BLOCK_BYTES: u64 = 64 << 20;
const HOST_BLOCK_BYTES: u64 = 16 << 20;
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
    extensions: Vec<&'static CStr>,
}

impl VulkanInstance {
    fn new(source: &impl DeviceSource, windowed: bool) -> Result<Self> {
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
    /// The size of the largest device-local heap.
    pub heap_bytes: u64,
    pub anisotropy: bool,
    pub block_compression: bool,
    pub is_software: bool,
    pub timestamps: bool,
    pub reliable_multiview: bool,
    pub present: bool,
}

/// The chosen physical device, before a logical device is created on it.
struct Adapter {
    physical: vk::PhysicalDevice,
    queue_family: u32,
    name: String,
    caps: Capabilities,
}

impl Adapter {
    /// # Safety
    /// `physical` must be of `instance`.
    unsafe fn inspect(instance: &VulkanInstance, physical: vk::PhysicalDevice) -> Result<Self> {
        // SAFETY: plain queries, as are the next four.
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
        // SAFETY: as above.
        let memory = unsafe { instance.raw.get_physical_device_memory_properties(physical) };
        let heaps = memory.memory_heaps_as_slice().iter();
        let local_heaps =
            heaps.filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        let family = families
            .iter()
            .position(|family| family.queue_flags.contains(vk::QueueFlags::GRAPHICS))
            .ok_or_else(|| Error::machine("the GPU can't draw", DRIVER_REMEDY))?;
        let is_software = properties.device_type == vk::PhysicalDeviceType::CPU;
        let is_old_mesa = properties.vendor_id == vk::VendorId::MESA.as_raw() as u32
            && vk::api_version_major(properties.driver_version) < MIN_MESA_FOR_MULTIVIEW;
        let caps = Capabilities {
            limits: properties.limits,
            heap_bytes: local_heaps.map(|heap| heap.size).max().unwrap_or(u64::MAX),
            block_compression: features.texture_compression_bc == vk::TRUE,
            // A software driver can take minutes over one anisotropic frame of a ground that
            // reaches the horizon.
            anisotropy: features.sampler_anisotropy == vk::TRUE && !is_software,
            is_software,
            timestamps: families[family].timestamp_valid_bits > 0,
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
            name,
            caps,
        })
    }

    /// # Safety
    /// The instance and this adapter must have come from `source`.
    unsafe fn create_device(
        &self,
        source: &impl DeviceSource,
        instance: &VulkanInstance,
    ) -> Result<ash::Device> {
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(self.queue_family)
            .queue_priorities(&[1.0])];
        let mut extensions = Vec::new();
        if self.caps.present {
            extensions.push(khr::swapchain::NAME.as_ptr());
        }
        let features = vk::PhysicalDeviceFeatures::default()
            .sampler_anisotropy(self.caps.anisotropy)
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

/// The Vulkan device, with its one graphics queue and its memory allocator.
pub struct Gpu {
    pub device: ash::Device,
    pub physical: vk::PhysicalDevice,
    pub queue_family: u32,
    pub name: String,
    pub caps: Capabilities,
    /// Every level creates its own pipelines, and after a reload they are mostly the same ones. The
    /// cache is null if the driver refused it, which Vulkan takes as no cache.
    pub(super) pipeline_cache: vk::PipelineCache,
    debug_utils: Option<ext::debug_utils::Device>,
    queue: Mutex<vk::Queue>,
    allocator: ManuallyDrop<Mutex<Allocator>>,
    pub instance: VulkanInstance,
}

impl Gpu {
    /// Creates the instance and the device. `windowed` also enables what a swapchain needs, where
    /// the driver has it.
    pub fn new(source: &impl DeviceSource, windowed: bool) -> Result<Arc<Self>> {
        let instance = VulkanInstance::new(source, windowed)?;
        // SAFETY: the instance is the source's.
        let adapter =
            unsafe { Adapter::inspect(&instance, source.physical_device(&instance.raw)?) }?;
        log::info!("drawing on {}", adapter.name);
        // SAFETY: the instance and the adapter are the source's.
        let device = unsafe { adapter.create_device(source, &instance) }?;
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.raw.clone(),
            device: device.clone(),
            physical_device: adapter.physical,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: AllocationSizes::new(DEVICE_BLOCK_BYTES, HOST_BLOCK_BYTES),
        });
        let allocator = match allocator {
            Ok(allocator) => allocator,
            Err(error) => {
                // SAFETY: nothing has been made from it.
                unsafe { device.destroy_device(None) };
                return Err(Error::machine(error.to_string(), DRIVER_REMEDY));
            }
        };
        let mut debug_names = None;
        if instance.extensions.contains(&ext::debug_utils::NAME) {
            debug_names = Some(ext::debug_utils::Device::new(&instance.raw, &device));
        }
        // SAFETY: an empty cache needs no data, and `drop` destroys it.
        let pipeline_cache =
            unsafe { device.create_pipeline_cache(&Default::default(), None) }.unwrap_or_default();
        // SAFETY: the device was made with this one queue.
        let queue = unsafe { device.get_device_queue(adapter.queue_family, 0) };
        Ok(Arc::new(Self {
            device,
            physical: adapter.physical,
            queue_family: adapter.queue_family,
            name: adapter.name,
            caps: adapter.caps,
            pipeline_cache,
            debug_utils: debug_names,
            queue: Mutex::new(queue),
            allocator: ManuallyDrop::new(Mutex::new(allocator)),
            instance,
        }))
    }

    /// Locks the queue. The loader thread and the XR runtime use it too, so hold the lock while
    /// anything might.
    pub fn queue(&self) -> MutexGuard<'_, vk::Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn allocator(&self) -> MutexGuard<'_, Allocator> {
        self.allocator
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until the queue is idle. This stalls everything, so it is for teardown only.
    pub fn wait_idle(&self) {
        // SAFETY: the queue is locked. A lost device has nothing left to wait for.
        let _ = unsafe { self.device.queue_wait_idle(*self.queue()) };
    }

    /// Creates an object with one of the device's `create_*` functions, to be destroyed with the
    /// matching `destroy_*`.
    ///
    /// # Safety
    /// `info` must be valid for `create`, and the GPU must be done with the object when it is
    /// dropped.
    pub unsafe fn create_owned<Info, T: vk::Handle + Copy>(
        self: &Arc<Self>,
        name: &str,
        create: unsafe fn(&ash::Device, &Info, Option<&vk::AllocationCallbacks>) -> VkResult<T>,
        destroy: DestroyFn<T>,
        info: &Info,
    ) -> Result<Owned<T>> {
        // SAFETY: passed on to the caller.
        unsafe { Ok(self.adopt(name, create(&self.device, info, None)?, destroy)) }
    }

    /// Takes ownership of an object, and gives it the name that debuggers and validation layers
    /// show.
    ///
    /// # Safety
    /// `raw` must be a new object of this device, and the GPU must be done with it when it is
    /// dropped.
    pub(super) unsafe fn adopt<T: vk::Handle + Copy>(
        self: &Arc<Self>,
        name: &str,
        raw: T,
        destroy: DestroyFn<T>,
    ) -> Owned<T> {
        if let Some(debug) = &self.debug_utils {
            let name = CString::new(name).unwrap_or_default();
            let info = vk::DebugUtilsObjectNameInfoEXT::default()
                .object_handle(raw)
                .object_name(&name);
            // SAFETY: no other thread knows the object yet. One that gets no name works all the
            // same.
            let _ = unsafe { debug.set_debug_utils_object_name(&info) };
        }
        Owned {
            raw,
            gpu: self.clone(),
            destroy,
        }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        self.wait_idle();
        // SAFETY: every child holds an `Arc` of this, so none is left, and the allocator is not
        // used again.
        unsafe {
            ManuallyDrop::drop(&mut self.allocator);
            self.device
                .destroy_pipeline_cache(self.pipeline_cache, None);
            self.device.destroy_device(None);
        }
    }
}

type DestroyFn<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>);

/// A Vulkan object that is destroyed on drop, and keeps the device alive until then.
pub struct Owned<T: Copy> {
    pub raw: T,
    pub gpu: Arc<Gpu>,
    destroy: DestroyFn<T>,
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: whoever made it promised that the GPU is done with it.
        unsafe { (self.destroy)(&self.gpu.device, self.raw, None) }
    }
}
