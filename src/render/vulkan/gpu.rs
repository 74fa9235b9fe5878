//! The Vulkan device, and RAII ownership of the objects that are created from it.

use std::ffi::CString;
use std::mem::ManuallyDrop;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ash::prelude::VkResult;
use ash::{ext, vk};
use gpu_allocator::AllocationSizes;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};

use super::adapter::{Adapter, Capabilities, VulkanInstance};
use super::device_source::{DRIVER_REMEDY, DeviceSource};
use crate::error::{Error, Result};

/// The pool takes memory from the driver in blocks. The allocator's default sizes are four times
/// these, which a small level would never fill.
const DEVICE_BLOCK_BYTES: u64 = 64 << 20;
const HOST_BLOCK_BYTES: u64 = 16 << 20;

pub(super) fn create_allocator(
    instance: &ash::Instance,
    device: &ash::Device,
    physical_device: vk::PhysicalDevice,
) -> Result<Allocator> {
    let allocator = Allocator::new(&AllocatorCreateDesc {
        instance: instance.clone(),
        device: device.clone(),
        physical_device,
        debug_settings: Default::default(),
        buffer_device_address: false,
        allocation_sizes: AllocationSizes::new(DEVICE_BLOCK_BYTES, HOST_BLOCK_BYTES),
    });
    allocator.map_err(|error| Error::machine(error, DRIVER_REMEDY))
}

#[derive(Clone, Copy)]
pub enum QueueKind {
    Graphics,
    /// The queue for uploads, which is the graphics queue on a device that has no other.
    Transfer,
}

/// The Vulkan device, with its queues and the memory pool of its uploads.
pub struct Gpu {
    pub device: ash::Device,
    pub physical: vk::PhysicalDevice,
    pub queue_family: u32,
    pub name: String,
    driver: String,
    /// The most bytes that one submission has uploaded.
    pub largest_upload: AtomicUsize,
    pub caps: Capabilities,
    /// Every level creates its own pipelines, and after a reload they are mostly the same ones. The
    /// cache is null if the driver refused it, which Vulkan takes as no cache.
    pub(super) pipeline_cache: vk::PipelineCache,
    debug_utils: Option<ext::debug_utils::Device>,
    queue: Mutex<vk::Queue>,
    /// The transfer queue and its family, if the device has one.
    transfer_queue: Option<(Mutex<vk::Queue>, u32)>,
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
        let allocator = create_allocator(&instance.raw, &device, adapter.physical)
            // SAFETY: nothing has been made from it.
            .inspect_err(|_| unsafe { device.destroy_device(None) })?;
        let mut debug_names = None;
        if instance.extensions.contains(&ext::debug_utils::NAME) {
            debug_names = Some(ext::debug_utils::Device::new(&instance.raw, &device));
        }
        // SAFETY: an empty cache needs no data, and `drop` destroys it.
        let pipeline_cache =
            unsafe { device.create_pipeline_cache(&Default::default(), None) }.unwrap_or_default();
        // SAFETY: the device was made with one queue of each of the adapter's families.
        let queue_of = |family| Mutex::new(unsafe { device.get_device_queue(family, 0) });
        Ok(Arc::new(Self {
            queue: queue_of(adapter.queue_family),
            transfer_queue: adapter
                .transfer_family
                .map(|family| (queue_of(family), family)),
            device,
            physical: adapter.physical,
            queue_family: adapter.queue_family,
            name: adapter.name,
            driver: adapter.driver,
            largest_upload: AtomicUsize::new(0),
            caps: adapter.caps,
            pipeline_cache,
            debug_utils: debug_names,
            allocator: ManuallyDrop::new(Mutex::new(allocator)),
            instance,
        }))
    }

    /// Locks the graphics queue. Other threads and the XR runtime use it too, so hold the lock while
    /// anything might.
    pub fn queue(&self) -> MutexGuard<'_, vk::Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn lock_all_queues(&self) -> impl Sized {
        (
            self.queue(),
            self.has_transfer_queue()
                .then(|| self.lock_queue(QueueKind::Transfer)),
        )
    }

    pub(super) fn lock_queue(&self, kind: QueueKind) -> MutexGuard<'_, vk::Queue> {
        match (kind, &self.transfer_queue) {
            (QueueKind::Transfer, Some((queue, _))) => {
                queue.lock().unwrap_or_else(PoisonError::into_inner)
            }
            _ => self.queue(),
        }
    }

    pub(super) fn family(&self, kind: QueueKind) -> u32 {
        match (kind, &self.transfer_queue) {
            (QueueKind::Transfer, Some((_, family))) => *family,
            _ => self.queue_family,
        }
    }

    /// The GPU and its driver, for a report.
    pub fn description(&self) -> String {
        let queue = if self.has_transfer_queue() { "a" } else { "no" };
        format!("{} ({}; {queue} transfer queue)", self.name, self.driver)
    }

    pub(super) fn has_transfer_queue(&self) -> bool {
        self.transfer_queue.is_some()
    }

    /// The bytes of the GPU's own memory that this program can have now.
    pub fn memory_budget(&self) -> u64 {
        let mut budgets = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
        let mut all = vk::PhysicalDeviceMemoryProperties2::default();
        if self.caps.memory_budget {
            all = all.push_next(&mut budgets);
        }
        let instance = &self.instance.raw;
        // SAFETY: a plain query, for an extension that is enabled.
        unsafe { instance.get_physical_device_memory_properties2(self.physical, &mut all) };
        let memory = all.memory_properties;
        let heaps = memory
            .memory_heaps_as_slice()
            .iter()
            .zip(budgets.heap_budget);
        heaps
            .filter(|(heap, _)| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL))
            .map(|(heap, budget)| if budget > 0 { budget } else { heap.size })
            .max()
            .unwrap_or(u64::MAX)
    }

    pub(super) fn allocator(&self) -> MutexGuard<'_, Allocator> {
        self.allocator
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until the graphics queue is idle. This stalls everything, so it is for teardown only.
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
