//! Buffers, images and command buffers, and copying data into them.

use std::sync::Arc;

use ash::{Device, vk};
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};

use super::gpu::{Gpu, Owned};
use crate::error::Result;

struct Memory {
    gpu: Arc<Gpu>,
    allocation: Allocation,
}

impl Memory {
    fn new(
        gpu: &Arc<Gpu>,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<Self> {
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let allocation = gpu.allocator().allocate(&AllocationCreateDesc {
            name: "",
            requirements,
            location,
            linear,
            allocation_scheme,
        });
        Ok(Self { gpu: gpu.clone(), allocation: allocation.map_err(|_| vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)? })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // Freeing fails only for an allocation of another allocator.
        let _ = self.gpu.allocator().free(std::mem::take(&mut self.allocation));
    }
}

pub(super) struct Buffer {
    pub handle: Owned<vk::Buffer>,
    memory: Memory,
    pub size: usize,
}

impl Buffer {
    pub fn new(gpu: &Arc<Gpu>, size: usize, usage: vk::BufferUsageFlags, location: MemoryLocation) -> Result<Self> {
        let size = size.max(16);
        let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage);
        // SAFETY: the memory is allocated for this buffer's requirements, and outlives it.
        unsafe {
            let handle = gpu.make(Device::create_buffer, Device::destroy_buffer, &info)?;
            let memory = Memory::new(gpu, gpu.device.get_buffer_memory_requirements(handle.raw), location, true)?;
            gpu.device.bind_buffer_memory(handle.raw, memory.allocation.memory(), memory.allocation.offset())?;
            Ok(Self { handle, memory, size })
        }
    }

    /// Empty for a buffer that the CPU can't see.
    pub fn bytes(&mut self) -> &mut [u8] {
        self.memory.allocation.mapped_slice_mut().map_or(&mut [], |bytes| &mut bytes[..self.size])
    }

    pub fn write(&mut self, offset: usize, data: &[u8]) {
        self.bytes()[offset..offset + data.len()].copy_from_slice(data);
    }

    fn staging(gpu: &Arc<Gpu>, data: &[u8]) -> Result<Self> {
        let mut buffer = Self::new(gpu, data.len(), vk::BufferUsageFlags::TRANSFER_SRC, MemoryLocation::CpuToGpu)?;
        buffer.write(0, data);
        Ok(buffer)
    }
}

#[derive(Clone, Copy)]
pub(super) struct ImageSpec {
    pub format: vk::Format,
    pub size: [u32; 2],
    pub layers: u32,
    pub levels: u32,
    pub samples: vk::SampleCountFlags,
    pub usage: vk::ImageUsageFlags,
}

impl ImageSpec {
    pub fn new(format: vk::Format, size: [u32; 2], layers: u32, usage: vk::ImageUsageFlags) -> Self {
        Self { format, size, layers, levels: 1, samples: vk::SampleCountFlags::TYPE_1, usage }
    }

    pub fn whole(&self) -> vk::ImageSubresourceRange {
        let is_depth = self.usage.contains(vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT);
        let aspect_mask = if is_depth { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR };
        vk::ImageSubresourceRange {
            aspect_mask,
            level_count: self.levels,
            layer_count: self.layers,
            ..Default::default()
        }
    }

    pub fn view(
        &self,
        gpu: &Arc<Gpu>,
        image: vk::Image,
        range: vk::ImageSubresourceRange,
    ) -> Result<Owned<vk::ImageView>> {
        let kind = if range.layer_count > 1 { vk::ImageViewType::TYPE_2D_ARRAY } else { vk::ImageViewType::TYPE_2D };
        let info = vk::ImageViewCreateInfo::default()
            .image(image)
            .view_type(kind)
            .format(self.format)
            .subresource_range(range);
        // SAFETY: callers pass an image that was made to this spec, and drop the view first.
        unsafe { gpu.make(Device::create_image_view, Device::destroy_image_view, &info) }
    }
}

pub(super) struct Image {
    pub view: Owned<vk::ImageView>,
    pub handle: Owned<vk::Image>,
    _memory: Memory,
    pub spec: ImageSpec,
}

impl Image {
    pub fn new(gpu: &Arc<Gpu>, spec: ImageSpec) -> Result<Self> {
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(spec.format)
            .extent(extent(spec.size).into())
            .mip_levels(spec.levels)
            .array_layers(spec.layers)
            .samples(spec.samples)
            .usage(spec.usage);
        // SAFETY: the memory is allocated for this image's requirements, and outlives it.
        unsafe {
            let handle = gpu.make(Device::create_image, Device::destroy_image, &info)?;
            let memory =
                Memory::new(gpu, gpu.device.get_image_memory_requirements(handle.raw), MemoryLocation::GpuOnly, false)?;
            gpu.device.bind_image_memory(handle.raw, memory.allocation.memory(), memory.allocation.offset())?;
            Ok(Self { view: spec.view(gpu, handle.raw, spec.whole())?, handle, _memory: memory, spec })
        }
    }
}

pub(super) fn extent([width, height]: [u32; 2]) -> vk::Extent2D {
    vk::Extent2D { width, height }
}

pub(super) fn colour_layer(mip_level: u32, base_array_layer: u32) -> vk::ImageSubresourceLayers {
    vk::ImageSubresourceLayers { aspect_mask: vk::ImageAspectFlags::COLOR, mip_level, base_array_layer, layer_count: 1 }
}

pub(super) const ALL_COLOUR: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: vk::REMAINING_MIP_LEVELS,
    base_array_layer: 0,
    layer_count: vk::REMAINING_ARRAY_LAYERS,
};

pub(super) fn offset([x, y]: [u32; 2], z: i32) -> vk::Offset3D {
    vk::Offset3D { x: x as i32, y: y as i32, z }
}

/// The semaphores that a submission waits for and signals.
pub(crate) type Handover = Option<(vk::Semaphore, vk::Semaphore)>;

/// A command buffer, with the fence that says when it can be used again.
pub(crate) struct Commands {
    pub(super) raw: vk::CommandBuffer,
    pool: Owned<vk::CommandPool>,
    fence: Owned<vk::Fence>,
    in_flight: bool,
}

impl Commands {
    pub(super) fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        // SAFETY: dropping waits for the fence, and the pool takes its buffer with it.
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(gpu.family);
            let pool = gpu.make(Device::create_command_pool, Device::destroy_command_pool, &info)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool.raw).command_buffer_count(1);
            let fence = gpu.make(Device::create_fence, Device::destroy_fence, &Default::default())?;
            Ok(Self { raw: gpu.device.allocate_command_buffers(&info)?[0], pool, fence, in_flight: false })
        }
    }

    pub(super) fn device(&self) -> &Device {
        &self.pool.gpu.device
    }

    /// Returns whether there was a submission to wait for.
    pub(super) fn wait(&mut self) -> Result<bool> {
        let waited = std::mem::take(&mut self.in_flight);
        if waited {
            // SAFETY: the fence was submitted, and is ours alone.
            unsafe {
                self.device().wait_for_fences(&[self.fence.raw], true, u64::MAX)?;
                self.device().reset_fences(&[self.fence.raw])?;
            }
        }
        Ok(waited)
    }

    pub(super) fn begin(&mut self) -> Result<()> {
        self.wait()?;
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the last submission is done.
        unsafe {
            self.device().reset_command_pool(self.pool.raw, Default::default())?;
            Ok(self.device().begin_command_buffer(self.raw, &info)?)
        }
    }

    pub(super) fn submit(&mut self, handover: Handover) -> Result<()> {
        let (waits, signals) = handover.unzip();
        let (buffers, stages) = ([self.raw], handover.map(|_| vk::PipelineStageFlags::TRANSFER));
        let info = vk::SubmitInfo::default()
            .command_buffers(&buffers)
            .wait_semaphores(waits.as_slice())
            .wait_dst_stage_mask(stages.as_slice())
            .signal_semaphores(signals.as_slice());
        // SAFETY: the buffer is recording, the fence is unsignalled and the queue is locked.
        unsafe {
            self.device().end_command_buffer(self.raw)?;
            self.device().queue_submit(*self.pool.gpu.queue(), &[info], self.fence.raw)?;
        }
        self.in_flight = true;
        Ok(())
    }

    /// Changes an image's layout behind a full barrier. These are rare enough that finer ones would gain nothing.
    pub(super) fn transition(
        &self,
        image: vk::Image,
        range: vk::ImageSubresourceRange,
        from: vk::ImageLayout,
        to: vk::ImageLayout,
    ) {
        let barrier = vk::ImageMemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
            .old_layout(from)
            .new_layout(to)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(image)
            .subresource_range(range);
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        // SAFETY: the buffer is recording outside a render pass, and callers keep the image alive.
        unsafe { self.device().cmd_pipeline_barrier(self.raw, all, all, Default::default(), &[], &[], &[barrier]) }
    }

    /// Makes what transfers wrote visible to later commands, and to the CPU.
    pub(super) fn publish_transfers(&self) {
        let reads = vk::AccessFlags::MEMORY_READ | vk::AccessFlags::HOST_READ;
        let barrier =
            vk::MemoryBarrier::default().src_access_mask(vk::AccessFlags::TRANSFER_WRITE).dst_access_mask(reads);
        let (from, to) =
            (vk::PipelineStageFlags::TRANSFER, vk::PipelineStageFlags::ALL_COMMANDS | vk::PipelineStageFlags::HOST);
        // SAFETY: the buffer is recording outside a render pass.
        unsafe { self.device().cmd_pipeline_barrier(self.raw, from, to, Default::default(), &[barrier], &[], &[]) }
    }

    pub(super) fn blit(&self, from: vk::Image, to: vk::Image, region: vk::ImageBlit) {
        let (source, target) = (vk::ImageLayout::TRANSFER_SRC_OPTIMAL, vk::ImageLayout::TRANSFER_DST_OPTIMAL);
        // SAFETY: callers have put both images in these layouts, and keep them alive.
        unsafe { self.device().cmd_blit_image(self.raw, from, source, to, target, &[region], vk::Filter::LINEAR) }
    }

    /// Records, submits and waits. Never for the frame thread.
    pub(super) fn run(&mut self, record: impl FnOnce(&Self)) -> Result<()> {
        self.begin()?;
        record(self);
        self.publish_transfers();
        self.submit(None)?;
        self.wait().map(drop)
    }

    /// Copies `data` to a buffer in small submissions, between which a headset's frames get their turn on the queue.
    pub(super) fn fill(&mut self, buffer: &Buffer, offset: usize, data: &[u8]) -> Result<()> {
        const PIECE: usize = 8 << 20;
        data.chunks(PIECE).enumerate().try_for_each(|(index, piece)| {
            let staging = Buffer::staging(&self.pool.gpu, piece)?;
            let region =
                vk::BufferCopy { src_offset: 0, dst_offset: (offset + index * PIECE) as u64, size: piece.len() as u64 };
            // SAFETY: callers size the buffer for the data, and both buffers outlive the wait.
            self.run(|commands| unsafe {
                commands.device().cmd_copy_buffer(commands.raw, staging.handle.raw, buffer.handle.raw, &[region])
            })
        })
    }

    pub(super) fn upload_buffer(&mut self, usage: vk::BufferUsageFlags, data: &[u8]) -> Result<Buffer> {
        let buffer = Buffer::new(
            &self.pool.gpu,
            data.len(),
            usage | vk::BufferUsageFlags::TRANSFER_DST,
            MemoryLocation::GpuOnly,
        )?;
        self.fill(&buffer, 0, data).map(|()| buffer)
    }

    /// A texture with all of its mipmaps, ready to be sampled.
    pub(super) fn upload_texture(&mut self, format: vk::Format, size: [u32; 2], pixels: &[u8]) -> Result<Image> {
        use vk::{ImageLayout as Layout, ImageUsageFlags as Usage};
        let spec = ImageSpec::new(format, size, 1, Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        let image = Image::new(&self.pool.gpu, ImageSpec { levels: size[0].max(size[1]).ilog2() + 1, ..spec })?;
        let (staging, raw) = (Buffer::staging(&self.pool.gpu, pixels)?, image.handle.raw);
        self.run(|commands| {
            commands.transition(raw, ALL_COLOUR, Layout::UNDEFINED, Layout::TRANSFER_DST_OPTIMAL);
            let copy =
                vk::BufferImageCopy::default().image_subresource(colour_layer(0, 0)).image_extent(extent(size).into());
            // SAFETY: callers give as many pixels as the size says, and both objects outlive the wait.
            unsafe {
                commands.device().cmd_copy_buffer_to_image(
                    commands.raw,
                    staging.handle.raw,
                    raw,
                    Layout::TRANSFER_DST_OPTIMAL,
                    &[copy],
                )
            };
            let corners = |level: u32| [Default::default(), offset(size.map(|side| (side >> level).max(1)), 1)];
            for level in 0..image.spec.levels {
                if level > 0 {
                    let region = vk::ImageBlit::default()
                        .src_subresource(colour_layer(level - 1, 0))
                        .src_offsets(corners(level - 1));
                    commands.blit(raw, raw, region.dst_subresource(colour_layer(level, 0)).dst_offsets(corners(level)));
                }
                let range = vk::ImageSubresourceRange { base_mip_level: level, level_count: 1, ..ALL_COLOUR };
                commands.transition(raw, range, Layout::TRANSFER_DST_OPTIMAL, Layout::TRANSFER_SRC_OPTIMAL);
            }
            commands.transition(raw, ALL_COLOUR, Layout::TRANSFER_SRC_OPTIMAL, Layout::SHADER_READ_ONLY_OPTIMAL);
        })?;
        Ok(image)
    }
}

impl Drop for Commands {
    fn drop(&mut self) {
        // A lost device has nothing left to wait for.
        let _ = self.wait();
    }
}
