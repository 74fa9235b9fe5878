//! Command buffers: recording, submitting and waiting.

use std::sync::Arc;

use ash::vk::{AccessFlags as Access, ImageLayout, PipelineStageFlags as Stage};
use ash::{Device, vk};

use super::gpu::{Gpu, Owned, QueueKind};
use crate::error::Result;

/// The semaphores that a submission which copies to a window waits for and signals.
#[derive(Clone, Copy)]
pub struct PresentSemaphores {
    wait: vk::Semaphore,
    signal: vk::Semaphore,
}

impl PresentSemaphores {
    /// # Safety
    /// Both must live until the one submission that they are given to has finished. `wait` must
    /// have a signal pending, and `signal` none.
    pub unsafe fn new(wait: vk::Semaphore, signal: vk::Semaphore) -> Self {
        Self { wait, signal }
    }
}

/// The semaphores of a submission. `None` for a frame that goes to no window.
pub type PresentSync = Option<PresentSemaphores>;

#[derive(PartialEq)]
enum BufferState {
    Idle,
    Recording,
    InFlight,
}

/// A command buffer, with the fence that says when it can be used again.
pub struct CommandBuffer {
    raw: vk::CommandBuffer,
    pool: Owned<vk::CommandPool>,
    fence: Owned<vk::Fence>,
    state: BufferState,
    queue: QueueKind,
}

impl CommandBuffer {
    pub fn new(gpu: &Arc<Gpu>, name: &str) -> Result<Self> {
        Self::for_queue(gpu, name, QueueKind::Graphics)
    }

    pub(super) fn for_queue(gpu: &Arc<Gpu>, name: &str, queue: QueueKind) -> Result<Self> {
        // SAFETY: dropping waits for the fence, and the pool takes its buffer with it.
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(gpu.family(queue));
            let pool = gpu.create_owned(
                name,
                Device::create_command_pool,
                Device::destroy_command_pool,
                &info,
            )?;
            let fence = gpu.create_owned(
                name,
                Device::create_fence,
                Device::destroy_fence,
                &Default::default(),
            )?;
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(pool.raw)
                .command_buffer_count(1);
            let raw = gpu.device.allocate_command_buffers(&info)?[0];
            Ok(Self {
                raw,
                pool,
                fence,
                state: BufferState::Idle,
                queue,
            })
        }
    }

    pub fn gpu(&self) -> &Arc<Gpu> {
        &self.pool.gpu
    }

    pub fn device(&self) -> &Device {
        &self.pool.gpu.device
    }

    pub fn is_recording(&self) -> bool {
        self.state == BufferState::Recording
    }

    /// The handle to record into, between `begin` and `submit`.
    pub fn recording_handle(&self) -> vk::CommandBuffer {
        assert!(self.is_recording(), "`begin` comes first");
        self.raw
    }

    /// Waits for the submission in flight. Returns whether there was one.
    pub fn wait(&mut self) -> Result<bool> {
        if self.state != BufferState::InFlight {
            return Ok(false);
        }
        self.state = BufferState::Idle;
        // SAFETY: the fence was submitted, and is ours alone.
        unsafe {
            self.device()
                .wait_for_fences(&[self.fence.raw], true, u64::MAX)?;
            self.device().reset_fences(&[self.fence.raw])?;
        }
        Ok(true)
    }

    /// Waits for the last submission, and begins recording.
    pub fn begin(&mut self) -> Result<()> {
        self.wait()?;
        let info = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the last submission is done.
        unsafe {
            self.device()
                .reset_command_pool(self.pool.raw, Default::default())?;
            self.device().begin_command_buffer(self.raw, &info)?;
        }
        self.state = BufferState::Recording;
        Ok(())
    }

    pub fn submit(&mut self, present_sync: PresentSync) -> Result<()> {
        let buffers = [self.recording_handle()];
        let mut info = vk::SubmitInfo::default().command_buffers(&buffers);
        if let Some(semaphores) = &present_sync {
            info = info
                .wait_semaphores(std::slice::from_ref(&semaphores.wait))
                .wait_dst_stage_mask(&[Stage::TRANSFER])
                .signal_semaphores(std::slice::from_ref(&semaphores.signal));
        }
        self.state = BufferState::Idle;
        // SAFETY: the buffer is recording, the fence is unsignalled and the queue is locked.
        unsafe {
            self.device().end_command_buffer(self.raw)?;
            self.device().queue_submit(
                *self.gpu().lock_queue(self.queue),
                &[info],
                self.fence.raw,
            )?;
        }
        self.state = BufferState::InFlight;
        Ok(())
    }

    /// Changes an image's layout behind a full barrier. These are rare enough that finer ones would
    /// gain nothing.
    ///
    /// # Safety
    /// No render pass may be open. The image must be in the layout `from` by then, and outlive the
    /// submission.
    pub unsafe fn transition_layout(
        &self,
        image: vk::Image,
        range: vk::ImageSubresourceRange,
        from: ImageLayout,
        to: ImageLayout,
    ) {
        let barrier = vk::ImageMemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE)
            .old_layout(from)
            .new_layout(to)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(image)
            .subresource_range(range);
        let all = Stage::ALL_COMMANDS;
        // SAFETY: passed on to the caller.
        unsafe {
            self.device().cmd_pipeline_barrier(
                self.recording_handle(),
                all,
                all,
                Default::default(),
                &[],
                &[],
                &[barrier],
            )
        }
    }

    /// # Safety
    /// No render pass may be open. The images must be in the layouts for a transfer's source and
    /// destination, hold the region, and outlive the submission.
    pub unsafe fn blit(&self, from: vk::Image, to: vk::Image, region: vk::ImageBlit) {
        let source = ImageLayout::TRANSFER_SRC_OPTIMAL;
        let target = ImageLayout::TRANSFER_DST_OPTIMAL;
        // SAFETY: passed on to the caller.
        unsafe {
            self.device().cmd_blit_image(
                self.recording_handle(),
                from,
                source,
                to,
                target,
                &[region],
                vk::Filter::LINEAR,
            )
        }
    }

    /// Records transfers and submits them. Later commands see what they write, and so does the CPU
    /// after a wait.
    pub fn submit_transfers(&mut self, record: impl FnOnce(&Self)) -> Result<()> {
        self.begin()?;
        record(self);
        self.submit_recorded_transfers()
    }

    pub(super) fn submit_recorded_transfers(&mut self) -> Result<()> {
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(Access::TRANSFER_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::HOST_READ);
        let readers = Stage::ALL_COMMANDS | Stage::HOST;
        // SAFETY: the buffer is recording, and whoever opens a render pass promises to close it.
        unsafe {
            self.device().cmd_pipeline_barrier(
                self.recording_handle(),
                Stage::TRANSFER,
                readers,
                Default::default(),
                &[barrier],
                &[],
                &[],
            )
        };
        self.submit(None)
    }

    /// Does as [`submit_transfers`](Self::submit_transfers), and waits for the GPU to finish.
    pub fn run_transfers(&mut self, record: impl FnOnce(&Self)) -> Result<()> {
        self.submit_transfers(record)?;
        self.wait()?;
        Ok(())
    }
}

impl Drop for CommandBuffer {
    fn drop(&mut self) {
        // A lost device has nothing left to wait for.
        let _ = self.wait();
    }
}
