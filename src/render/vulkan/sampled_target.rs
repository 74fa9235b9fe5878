//! Images that frames both write and sample.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ash::vk::ImageLayout as Layout;

use super::command_buffer::CommandBuffer;
use super::gpu::Gpu;
use super::memory::{GpuImage, ImageSpec};
use crate::error::Result;

/// An image that is in the layout for sampling between its uses.
pub struct SampledTarget {
    pub image: GpuImage,
    pub spec: ImageSpec,
    has_layout: AtomicBool,
}

impl SampledTarget {
    pub fn new(gpu: &Arc<Gpu>, name: &str, spec: ImageSpec) -> Result<Self> {
        Ok(Self {
            image: GpuImage::new(gpu, name, spec)?,
            spec,
            has_layout: AtomicBool::new(false),
        })
    }

    /// Gives a new image its first layout. It is bound also while nothing is drawn into it, so each
    /// frame begins with this.
    ///
    /// # Safety
    /// No render pass may be open, and the image must outlive the submission.
    pub unsafe fn ensure_layout(&self, commands: &CommandBuffer) {
        if !self.has_layout.swap(true, Ordering::Relaxed) {
            let (image, range) = (self.image.handle.raw, self.spec.full_range());
            // SAFETY: passed on to the caller.
            unsafe {
                commands.transition_layout(
                    image,
                    range,
                    Layout::UNDEFINED,
                    Layout::SHADER_READ_ONLY_OPTIMAL,
                )
            };
        }
    }
}
