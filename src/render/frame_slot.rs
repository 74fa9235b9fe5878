//! The resources that each frame in flight has to itself.

use std::sync::Arc;

use ash::{Device, vk};
use gpu_allocator::MemoryLocation;

use super::indirect::Environment;
use super::lamp_list::LampList;
use super::scene::ItemSnapshot;
use super::shadows::ShadowMaps;
use super::target::RenderTarget;
use super::uniforms::FrameUniform;
use super::vulkan::{Binding, Buffer, CommandBuffer, Gpu, GpuImage, Owned};
use crate::error::Result;

/// Two timestamp queries are used. Mesa's software driver writes one for each view even after the
/// multiview pass has ended.
pub const TIMESTAMP_QUERIES: u32 = 4;
/// Enough for the menu and some 30,000 instances, so that few levels ever make it grow.
const INITIAL_STREAM_BYTES: usize = 2 << 20;
const NANOSECONDS_PER_MILLISECOND: f32 = 1e6;

/// The resources that a frame's commands refer to, kept alive until the GPU has run them.
pub struct FrameResources {
    pub items: Vec<ItemSnapshot>,
    pub _environment: Environment,
    pub _lamp_shadow_maps: Arc<ShadowMaps>,
    pub _mirror_image: Option<Arc<GpuImage>>,
    pub target: Arc<RenderTarget>,
    pub image: usize,
    /// The size of the region that is drawn.
    pub size: [u32; 2],
}

/// The command buffer, host-visible buffers and queries of one frame in flight.
pub struct FrameSlot {
    /// The commands come first, so that dropping waits for the GPU before the rest goes.
    pub commands: CommandBuffer,
    pub uniform: Buffer,
    pub lamps: Buffer,
    /// The bindings last written to the slot's descriptor set.
    pub bindings: Vec<Binding>,
    /// Data written anew each frame: instances, then the canvas's vertices, then its new strips of
    /// text.
    pub transient_buffer: Buffer,
    pub timestamps: Owned<vk::QueryPool>,
    pub resources: Option<FrameResources>,
}

fn create_stream_buffer(gpu: &Arc<Gpu>, size: usize) -> Result<Buffer> {
    Buffer::new(
        gpu,
        "instances and overlay",
        size,
        vk::BufferUsageFlags::VERTEX_BUFFER | vk::BufferUsageFlags::TRANSFER_SRC,
        MemoryLocation::CpuToGpu,
    )
}

impl FrameSlot {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let usage = vk::BufferUsageFlags::UNIFORM_BUFFER;
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(TIMESTAMP_QUERIES);
        Ok(Self {
            commands: CommandBuffer::new(gpu, "frame")?,
            uniform: Buffer::new(
                gpu,
                "frame",
                size_of::<FrameUniform>(),
                usage,
                MemoryLocation::CpuToGpu,
            )?,
            lamps: Buffer::new(
                gpu,
                "lamps",
                size_of::<LampList>(),
                vk::BufferUsageFlags::STORAGE_BUFFER,
                MemoryLocation::CpuToGpu,
            )?,
            bindings: Vec::new(),
            transient_buffer: create_stream_buffer(gpu, INITIAL_STREAM_BYTES)?,
            // SAFETY: `commands` waits for the GPU before this is dropped.
            timestamps: unsafe {
                gpu.create_owned(
                    "frame",
                    Device::create_query_pool,
                    Device::destroy_query_pool,
                    &info,
                )
            }?,
            resources: None,
        })
    }

    /// Waits for the slot's frame. Returns how many milliseconds the GPU took, if there was a frame
    /// and the device can tell.
    pub fn wait(&mut self) -> Result<Option<f32>> {
        let gpu = &self.timestamps.gpu;
        if !self.commands.wait()? || !gpu.caps.timestamps {
            return Ok(None);
        }
        let mut ticks = [0u64; 2];
        // SAFETY: the frame that wrote both queries has finished.
        unsafe {
            gpu.device.get_query_pool_results(
                self.timestamps.raw,
                0,
                &mut ticks,
                vk::QueryResultFlags::TYPE_64,
            )
        }?;
        let nanoseconds =
            ticks[1].saturating_sub(ticks[0]) as f32 * gpu.caps.limits.timestamp_period;
        Ok(Some(nanoseconds / NANOSECONDS_PER_MILLISECOND))
    }

    /// Waits for the slot's frame, and returns its list of items, emptied for the next frame to fill.
    pub fn recycle_items(&mut self) -> Result<Vec<ItemSnapshot>> {
        self.commands.wait()?;
        let resources = self.resources.as_mut();
        let mut items = resources.map_or(Vec::new(), |held| std::mem::take(&mut held.items));
        items.clear();
        Ok(items)
    }

    /// Begins a frame whose stream buffer holds `parts`, one after the other.
    pub fn begin<'a>(
        &mut self,
        resources: FrameResources,
        parts: impl Iterator<Item = &'a [u8]> + Clone,
    ) -> Result<()> {
        // This waits for the last frame, so nothing below is still being read.
        self.commands.begin()?;
        self.resources = Some(resources);
        let needed = parts.clone().map(<[u8]>::len).sum::<usize>();
        if needed > self.transient_buffer.size {
            self.transient_buffer = create_stream_buffer(self.commands.gpu(), 2 * needed)?;
        }
        let mut offset = 0;
        for bytes in parts {
            self.transient_buffer.write(offset, bytes);
            offset += bytes.len();
        }
        Ok(())
    }
}
