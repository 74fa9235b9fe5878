//! The Vulkan half: what a real GPU has and a software driver lacks.

use std::ffi::c_char;
use std::sync::Mutex;

use ash::vk::{self, Handle};

use crate::runtime::made_up_gpu_seconds;
use crate::{export, lies, note_call, real, remember_real, text, thread_name};

/// The real driver has one family, and this one comes after it.
const TRANSFER_FAMILY: u32 = 1;
/// Up to this version of the loader's interface, a driver exports all of its entry points.
const MAX_INTERFACE_VERSION: u32 = 5;
/// The loader expects this at the start of a queue, and puts its dispatch table there.
const LOADER_MAGIC: usize = 0x01CD_C0DE;

/// The made-up queue, and the real one that does its work. The lock is held during each submission.
static QUEUES: Mutex<Option<[vk::Queue; 2]>> = Mutex::new(None);
static TIMESTAMP_POOLS: Mutex<Vec<vk::QueryPool>> = Mutex::new(Vec::new());

fn transfer_family() -> vk::QueueFamilyProperties {
    vk::QueueFamilyProperties::default()
        .queue_flags(vk::QueueFlags::TRANSFER)
        .queue_count(1)
        .min_image_transfer_granularity(vk::Extent3D::default().width(1).height(1).depth(1))
}

/// Counts the made-up family, and returns its place in a list that has `room` for it.
unsafe fn add_family<'a, T>(room: u32, count: &mut u32, list: *mut T) -> Option<&'a mut T> {
    if !lies().has_transfer_queue || !list.is_null() && room <= TRANSFER_FAMILY {
        return None;
    }
    assert_eq!(
        std::mem::replace(count, TRANSFER_FAMILY + 1),
        TRANSFER_FAMILY
    );
    (!list.is_null()).then(|| &mut *list.add(TRANSFER_FAMILY as usize))
}

unsafe extern "system" fn list_families(
    gpu: vk::PhysicalDevice,
    count: &mut u32,
    list: *mut vk::QueueFamilyProperties,
) {
    let room = *count;
    real::<vk::PFN_vkGetPhysicalDeviceQueueFamilyProperties>(
        "vkGetPhysicalDeviceQueueFamilyProperties",
    )(gpu, count, list);
    if let Some(added) = add_family(room, count, list) {
        *added = transfer_family();
    }
}

unsafe extern "system" fn list_families_2(
    gpu: vk::PhysicalDevice,
    count: &mut u32,
    list: *mut vk::QueueFamilyProperties2,
) {
    let room = *count;
    real::<vk::PFN_vkGetPhysicalDeviceQueueFamilyProperties2>(
        "vkGetPhysicalDeviceQueueFamilyProperties2",
    )(gpu, count, list);
    if let Some(added) = add_family(room, count, list) {
        added.queue_family_properties = transfer_family();
    }
}

unsafe extern "system" fn describe_memory(
    gpu: vk::PhysicalDevice,
    memory: &mut vk::PhysicalDeviceMemoryProperties2,
) {
    real::<vk::PFN_vkGetPhysicalDeviceMemoryProperties2>("vkGetPhysicalDeviceMemoryProperties2")(
        gpu, memory,
    );
    // Only this struct extends that one.
    let budgets = memory
        .p_next
        .cast::<vk::PhysicalDeviceMemoryBudgetPropertiesEXT>()
        .as_mut();
    if let Some((budgets, megabytes)) = budgets.zip(lies().memory_budget_mb) {
        budgets.heap_budget[0] = megabytes << 20;
    }
}

unsafe extern "system" fn create_device(
    gpu: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    device: *mut vk::Device,
) -> vk::Result {
    let mut queues = std::slice::from_raw_parts(
        info.p_queue_create_infos,
        info.queue_create_info_count as usize,
    )
    .to_vec();
    queues.retain(|queue| queue.queue_family_index != TRANSFER_FAMILY);
    real::<vk::PFN_vkCreateDevice>("vkCreateDevice")(
        gpu,
        &info.queue_create_infos(&queues),
        allocator,
        device,
    )
}

unsafe extern "system" fn get_queue(
    device: vk::Device,
    family: u32,
    index: u32,
    queue: &mut vk::Queue,
) {
    real::<vk::PFN_vkGetDeviceQueue>("vkGetDeviceQueue")(device, 0, index, queue);
    if family == TRANSFER_FAMILY {
        let made_up = vk::Queue::from_raw(Box::into_raw(Box::new(LOADER_MAGIC)) as u64);
        *QUEUES.lock().unwrap() = Some([made_up, std::mem::replace(queue, made_up)]);
    }
}

unsafe extern "system" fn submit(
    mut queue: vk::Queue,
    count: u32,
    submits: *const vk::SubmitInfo,
    fence: vk::Fence,
) -> vk::Result {
    let queues = QUEUES.lock().unwrap();
    if let Some([_, real_queue]) = queues.filter(|[made_up, _]| *made_up == queue) {
        note_call("vkQueueSubmit to the transfer queue");
        queue = real_queue;
    }
    real::<vk::PFN_vkQueueSubmit>("vkQueueSubmit")(queue, count, submits, fence)
}

unsafe extern "system" fn allocate_memory(
    device: vk::Device,
    info: *const vk::MemoryAllocateInfo,
    allocator: *const vk::AllocationCallbacks,
    memory: *mut vk::DeviceMemory,
) -> vk::Result {
    note_call(&format!("vkAllocateMemory on the thread {}", thread_name()));
    real::<vk::PFN_vkAllocateMemory>("vkAllocateMemory")(device, info, allocator, memory)
}

unsafe extern "system" fn create_query_pool(
    device: vk::Device,
    info: &vk::QueryPoolCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    pool: &mut vk::QueryPool,
) -> vk::Result {
    let code =
        real::<vk::PFN_vkCreateQueryPool>("vkCreateQueryPool")(device, info, allocator, pool);
    if info.query_type == vk::QueryType::TIMESTAMP {
        TIMESTAMP_POOLS.lock().unwrap().push(*pool);
    }
    code
}

unsafe extern "system" fn query_results(
    device: vk::Device,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    size: usize,
    data: *mut [u64; 2],
    stride: u64,
    flags: vk::QueryResultFlags,
) -> vk::Result {
    let code = real::<vk::PFN_vkGetQueryPoolResults>("vkGetQueryPoolResults")(
        device,
        pool,
        first,
        count,
        size,
        data.cast(),
        stride,
        flags,
    );
    if TIMESTAMP_POOLS.lock().unwrap().contains(&pool)
        && let Some(seconds) = made_up_gpu_seconds()
    {
        // The software driver's ticks are nanoseconds.
        *data = [0, (seconds * 1e9) as u64];
    }
    code
}

unsafe fn intercept(name: *const c_char, found: vk::PFN_vkVoidFunction) -> *const () {
    let Some(found) = found else {
        return std::ptr::null();
    };
    let name = text(name);
    remember_real(name, found as usize);
    match name {
        "vkGetDeviceProcAddr" => look_up_for_device as *const (),
        "vkGetPhysicalDeviceQueueFamilyProperties" => list_families as _,
        "vkGetPhysicalDeviceQueueFamilyProperties2" => list_families_2 as _,
        "vkGetPhysicalDeviceMemoryProperties2" => describe_memory as _,
        "vkCreateDevice" => create_device as _,
        "vkGetDeviceQueue" => get_queue as _,
        "vkQueueSubmit" => submit as _,
        "vkAllocateMemory" => allocate_memory as _,
        "vkCreateQueryPool" => create_query_pool as _,
        "vkGetQueryPoolResults" => query_results as _,
        _ => found as _,
    }
}

unsafe extern "system" fn look_up_for_device(device: vk::Device, name: *const c_char) -> *const () {
    intercept(
        name,
        real::<vk::PFN_vkGetDeviceProcAddr>("vkGetDeviceProcAddr")(device, name),
    )
}

#[unsafe(export_name = "vk_icdGetInstanceProcAddr")]
unsafe extern "system" fn look_up(instance: vk::Instance, name: *const c_char) -> *const () {
    if text(name).starts_with("vk_icd") {
        return std::ptr::null();
    }
    let look_up: vk::PFN_vkGetInstanceProcAddr =
        export(&lies().driver, "vk_icdGetInstanceProcAddr");
    intercept(name, look_up(instance, name))
}

#[unsafe(export_name = "vk_icdNegotiateLoaderICDInterfaceVersion")]
unsafe extern "system" fn negotiate(version: &mut u32) -> vk::Result {
    *version = MAX_INTERFACE_VERSION.min(*version);
    let negotiate: unsafe extern "system" fn(&mut u32) -> vk::Result =
        export(&lies().driver, "vk_icdNegotiateLoaderICDInterfaceVersion");
    negotiate(version)
}
