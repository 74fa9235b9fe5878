//! The resources that each frame in flight has to itself.

use std::sync::Arc;
use std::time::Duration;

use arrayvec::ArrayVec;
use ash::{Device, vk};
use gpu_allocator::MemoryLocation;

use super::frame::Picture;
use super::indirect::Environment;
use super::lamp_list::LampList;
use super::overdraw::{Overdraw, SampleCounter};
use super::scene::{GpuInstance, ItemSnapshot};
use super::shadows::ShadowMaps;
use super::target::RenderTarget;
use super::uniforms::FrameUniform;
use super::vulkan::{Binding, Buffer, CommandBuffer, Gpu, Owned};
use crate::error::Result;
use crate::jobs::{Allocation, AllocationThread};

/// Two timestamp queries are used. Mesa's software driver writes one for each view even after the
/// multiview pass has ended.
pub const TIMESTAMP_QUERIES: u32 = 4;
/// Enough for the largest cut that the overview draws. Only instances need more.
const INITIAL_STREAM_BYTES: usize = 4 << 20;
/// Room is made in advance for all of a level's instances, up to these bytes of them, since a teleport
/// can bring them into view at once.
const MAX_EXPECTED_BYTES: usize = 8 << 20;
const NANOSECONDS_PER_MILLISECOND: f32 = 1e6;

/// The resources that a frame's commands refer to, kept alive until the GPU has run them.
pub struct FrameResources {
    pub items: Vec<ItemSnapshot>,
    pub _picture: Option<Picture>,
    pub _environment: Environment,
    pub _shadow_maps: [Arc<ShadowMaps>; 2],
    /// What the copies that follow the frame write to: the mirror's image, and the exported depth.
    pub copy_targets: ArrayVec<Arc<dyn Send + Sync>, 2>,
    pub target: Arc<RenderTarget>,
    pub image: usize,
    /// The size of the region that is drawn.
    pub size: [u32; 2],
}

/// What a frame has cost the GPU, as far as the device can tell.
pub struct GpuCost {
    pub ms: Option<f32>,
    pub overdraw: Option<Overdraw>,
}

/// The command buffer, host-visible buffers and queries of one frame in flight.
pub struct FrameSlot {
    /// The commands come first, so that dropping waits for the GPU before the rest goes.
    pub commands: CommandBuffer,
    pub uniform: Buffer,
    pub lamps: Buffer,
    /// The bindings last written to the slot's descriptor set.
    pub bindings: Vec<Binding>,
    /// Data written anew each frame: instances, then the canvas's vertices, its flat shapes, and its
    /// new strips of text.
    pub transient_buffer: Buffer,
    larger_buffer: Option<Allocation<Buffer>>,
    pub timestamps: Owned<vk::QueryPool>,
    pub sample_counter: Option<SampleCounter>,
    pub resources: Option<FrameResources>,
}

fn create_stream_buffer(gpu: &Arc<Gpu>, size: usize) -> Result<Buffer> {
    let mut buffer = Buffer::new(
        gpu,
        "instances and overlay",
        size,
        vk::BufferUsageFlags::VERTEX_BUFFER | vk::BufferUsageFlags::TRANSFER_SRC,
        MemoryLocation::CpuToGpu,
    )?;
    // The first write to each page is a fault, which no frame should pay for.
    buffer.mapped_bytes().fill(0);
    Ok(buffer)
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
                usage,
                MemoryLocation::CpuToGpu,
            )?,
            bindings: Vec::new(),
            transient_buffer: create_stream_buffer(gpu, INITIAL_STREAM_BYTES)?,
            larger_buffer: None,
            // SAFETY: `commands` waits for the GPU before this is dropped.
            timestamps: unsafe {
                gpu.create_owned(
                    "frame",
                    Device::create_query_pool,
                    Device::destroy_query_pool,
                    &info,
                )
            }?,
            sample_counter: SampleCounter::new(gpu)?,
            resources: None,
        })
    }

    /// Waits for the slot's frame, and returns what it cost. `None` if there was no frame.
    pub fn wait(&mut self) -> Result<Option<GpuCost>> {
        let (true, Some(frame)) = (self.commands.wait()?, &self.resources) else {
            return Ok(None);
        };
        let context = &frame.target.context;
        let samples = frame.size[0] as f32 * frame.size[1] as f32 * context.samples.as_raw() as f32;
        // SAFETY: every frame counts both passes, and this one has finished.
        let read = |counter: &SampleCounter| unsafe { counter.read(context.view_count, samples) };
        Ok(Some(GpuCost {
            ms: self.elapsed_ms()?,
            overdraw: self.sample_counter.as_ref().map(read).transpose()?,
        }))
    }

    /// The time of the frame that has just finished.
    fn elapsed_ms(&self) -> Result<Option<f32>> {
        let gpu = &self.timestamps.gpu;
        if !gpu.caps.timestamps {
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

    /// Orders a larger stream buffer once this one may be half full, and waits for it only if the
    /// frame does not fit.
    fn reserve(&mut self, needed: usize, allocations: &AllocationThread) -> Result<()> {
        let items = self.resources.iter().flat_map(|resources| &resources.items);
        let instances: usize = items.map(|it| it.item.geometry.drawables.len()).sum();
        let expected = needed.max(MAX_EXPECTED_BYTES.min(instances * size_of::<GpuInstance>()));
        loop {
            let size = self.transient_buffer.size;
            if 2 * expected > size && self.larger_buffer.is_none() {
                let gpu = self.commands.gpu().clone();
                let make = move || create_stream_buffer(&gpu, 4 * expected);
                self.larger_buffer = Some(allocations.allocate(make));
            }
            let timeout = if needed > size {
                Duration::MAX
            } else {
                Duration::ZERO
            };
            let Some(larger) = Allocation::take(&mut self.larger_buffer, timeout)? else {
                return Ok(());
            };
            allocations.free(std::mem::replace(&mut self.transient_buffer, larger).into());
        }
    }

    /// Begins a frame whose stream buffer holds `parts`, one after the other.
    pub fn begin<'a>(
        &mut self,
        resources: FrameResources,
        parts: impl Iterator<Item = &'a [u8]> + Clone,
        allocations: &AllocationThread,
    ) -> Result<()> {
        // This waits for the last frame, so nothing below is still being read.
        self.commands.begin()?;
        self.resources = Some(resources);
        let needed = parts.clone().map(<[u8]>::len).sum::<usize>();
        self.reserve(needed, allocations)?;
        let mut offset = 0;
        for bytes in parts {
            self.transient_buffer.write(offset, bytes);
            offset += bytes.len();
        }
        Ok(())
    }
}
