//! Reads the depth layer back, and works out from it what a compositor would.

use std::sync::Mutex;

use ash::vk::{self, Handle, ImageLayout as Layout};
use openxr::sys::{self, pfn};

use crate::protocol::{DEPTH_FILE, EyeDepth};
use crate::{path, real};

struct Device {
    raw: ash::Device,
    family: u32,
    host_memory_type: u32,
}

struct Watched {
    swapchain: sys::Swapchain,
    images: Vec<vk::Image>,
    size: [u32; 2],
    acquired: usize,
    /// Both layers of the image that was last released.
    depths: Vec<f32>,
}

static DEVICE: Mutex<Option<Device>> = Mutex::new(None);
static WATCHED: Mutex<Option<Watched>> = Mutex::new(None);

pub unsafe fn set_device(binding: &sys::GraphicsBindingVulkanKHR) {
    let entry = Box::leak(Box::new(ash::Entry::load().unwrap()));
    let instance =
        ash::Instance::load(entry.static_fn(), Handle::from_raw(binding.instance as u64));
    let memory = instance
        .get_physical_device_memory_properties(Handle::from_raw(binding.physical_device as u64));
    let is_host = |kind: &vk::MemoryType| {
        kind.property_flags
            .contains(vk::MemoryPropertyFlags::HOST_COHERENT)
    };
    *DEVICE.lock().unwrap() = Some(Device {
        raw: ash::Device::load(instance.fp_v1_0(), Handle::from_raw(binding.device as u64)),
        family: binding.queue_family_index,
        host_memory_type: memory.memory_types.iter().position(is_host).unwrap() as u32,
    });
}

pub unsafe fn watch(swapchain: sys::Swapchain, info: &sys::SwapchainCreateInfo) {
    assert_eq!(info.format, i64::from(vk::Format::D32_SFLOAT.as_raw()));
    let mut images = [sys::SwapchainImageVulkanKHR {
        ty: sys::SwapchainImageVulkanKHR::TYPE,
        next: std::ptr::null_mut(),
        image: 0,
    }; 8];
    let mut count = 0;
    real::<pfn::EnumerateSwapchainImages>("xrEnumerateSwapchainImages")(
        swapchain,
        images.len() as u32,
        &mut count,
        images.as_mut_ptr().cast(),
    );
    *WATCHED.lock().unwrap() = Some(Watched {
        swapchain,
        images: Vec::from_iter(
            images[..count as usize]
                .iter()
                .map(|it| vk::Image::from_raw(it.image)),
        ),
        size: [info.width, info.height],
        acquired: 0,
        depths: Vec::new(),
    });
}

pub fn note_acquired(swapchain: sys::Swapchain, index: u32) {
    if let Some(watched) = WATCHED
        .lock()
        .unwrap()
        .as_mut()
        .filter(|it| it.swapchain == swapchain)
    {
        watched.acquired = index as usize;
    }
}

unsafe fn record_copy(
    device: &ash::Device,
    commands: vk::CommandBuffer,
    watched: &Watched,
    buffer: vk::Buffer,
) {
    let (image, depth) = (
        watched.images[watched.acquired],
        vk::ImageAspectFlags::DEPTH,
    );
    let transition = |from, to| {
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(depth)
            .level_count(1)
            .layer_count(2);
        let barrier = vk::ImageMemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
            .old_layout(from)
            .new_layout(to)
            .image(image)
            .subresource_range(range);
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        device.cmd_pipeline_barrier(commands, all, all, Default::default(), &[], &[], &[barrier]);
    };
    // The validation layer checks this layout, which OpenXR asks of a released image.
    let (attachment, source) = (
        Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
        Layout::TRANSFER_SRC_OPTIMAL,
    );
    let [width, height] = watched.size;
    let region = vk::BufferImageCopy::default()
        .image_subresource(
            vk::ImageSubresourceLayers::default()
                .aspect_mask(depth)
                .layer_count(2),
        )
        .image_extent(vk::Extent2D { width, height }.into());
    device
        .begin_command_buffer(commands, &Default::default())
        .unwrap();
    transition(attachment, source);
    device.cmd_copy_image_to_buffer(commands, image, source, buffer, &[region]);
    transition(source, attachment);
    device.end_command_buffer(commands).unwrap();
}

/// Copies the image that is about to be released. The caller has the queue to itself.
pub unsafe fn read_back(swapchain: sys::Swapchain) {
    let mut watched = WATCHED.lock().unwrap();
    let Some(watched) = watched.as_mut().filter(|it| it.swapchain == swapchain) else {
        return;
    };
    let device = DEVICE.lock().unwrap();
    let Device {
        raw: device,
        family,
        host_memory_type,
    } = device.as_ref().unwrap();
    let count = 2 * (watched.size[0] * watched.size[1]) as usize;
    let info = vk::BufferCreateInfo::default()
        .size(4 * count as u64)
        .usage(vk::BufferUsageFlags::TRANSFER_DST);
    let buffer = device.create_buffer(&info, None).unwrap();
    let size = device.get_buffer_memory_requirements(buffer).size;
    let info = vk::MemoryAllocateInfo::default()
        .allocation_size(size)
        .memory_type_index(*host_memory_type);
    let memory = device.allocate_memory(&info, None).unwrap();
    device.bind_buffer_memory(buffer, memory, 0).unwrap();
    let info = vk::CommandPoolCreateInfo::default().queue_family_index(*family);
    let pool = device.create_command_pool(&info, None).unwrap();
    let info = vk::CommandBufferAllocateInfo::default()
        .command_pool(pool)
        .command_buffer_count(1);
    let commands = device.allocate_command_buffers(&info).unwrap();
    record_copy(device, commands[0], watched, buffer);
    let queue = device.get_device_queue(*family, 0);
    let submit = vk::SubmitInfo::default().command_buffers(&commands);
    device
        .queue_submit(queue, &[submit], vk::Fence::null())
        .unwrap();
    device.queue_wait_idle(queue).unwrap();
    let mapped = device
        .map_memory(memory, 0, size, Default::default())
        .unwrap();
    watched.depths = std::slice::from_raw_parts(mapped.cast(), count).to_vec();
    device.destroy_command_pool(pool, None);
    device.destroy_buffer(buffer, None);
    device.free_memory(memory, None);
}

unsafe fn eye_depth(watched: &Watched, view: &sys::CompositionLayerProjectionView) -> EyeDepth {
    let info = view
        .next
        .cast::<sys::CompositionLayerDepthInfoKHR>()
        .as_ref()
        .unwrap();
    assert!(
        info.ty == sys::CompositionLayerDepthInfoKHR::TYPE
            && info.sub_image.swapchain == watched.swapchain
    );
    // This is the projection as Virtual Desktop makes it, in which an infinity gives NaN.
    let slope = info.far_z / (info.near_z - info.far_z);
    let offset = info.far_z * info.near_z / (info.near_z - info.far_z);
    let metres = |depth: &f32| {
        offset / ((depth - info.min_depth) / (info.max_depth - info.min_depth) + slope)
    };
    let [width, height] = watched.size.map(|side| side as usize);
    let drawn = info.sub_image.image_rect.extent;
    let rows = watched
        .depths
        .chunks(width)
        .skip(height * info.sub_image.image_array_index as usize);
    let (p, q, fov) = (view.pose.position, view.pose.orientation, view.fov);
    EyeDepth {
        position: [p.x, p.y, p.z],
        rotation: [q.x, q.y, q.z, q.w],
        tangents: [
            fov.angle_left,
            fov.angle_right,
            fov.angle_down,
            fov.angle_up,
        ]
        .map(f32::tan),
        metres: Vec::from_iter(
            rows.take(drawn.height as usize)
                .map(|row| row[..drawn.width as usize].iter().map(metres).collect()),
        ),
    }
}

pub unsafe fn write(views: &[sys::CompositionLayerProjectionView]) {
    if let Some(watched) = &*WATCHED.lock().unwrap() {
        let eyes = Vec::from_iter(views.iter().map(|view| eye_depth(watched, view)));
        std::fs::write(path("depth.tmp"), serde_json::to_vec(&eyes).unwrap()).unwrap();
        std::fs::rename(path("depth.tmp"), path(DEPTH_FILE)).unwrap();
    }
}
