//! Arrays of square shadow maps, which are drawn one dirty rectangle at a time.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ash::vk;
use glam::{Mat4, UVec2};

use crate::error::Result;
use crate::render::context::{DEPTH_FORMAT, RenderContext};
use crate::render::frustum::Viewer;
use crate::render::vulkan::{CommandBuffer, GpuImage, ImageSpec, Owned, create_framebuffer};

/// A rectangle of a shadow map's texels. `max` is exclusive.
#[derive(Clone, Copy)]
pub struct TexelRect {
    pub min: UVec2,
    pub max: UVec2,
}

impl TexelRect {
    pub fn square(min: UVec2, side: u32) -> Self {
        Self {
            min,
            max: min + side,
        }
    }

    /// Grows the `dirty` rectangle to hold this one too.
    pub fn add_to(self, dirty: &mut Option<Self>) {
        let other = dirty.unwrap_or(self);
        *dirty = Some(Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        });
    }
}

/// A dirty rectangle of a shadow map, with all that is needed to draw it again.
pub struct ShadowRedraw {
    pub maps: Arc<ShadowMaps>,
    pub layer: usize,
    /// The rectangle that clip space covers.
    pub viewport: TexelRect,
    pub dirty_rect: TexelRect,
    /// The light's projection, for positions that are relative to the frame's origin.
    pub clip_from_world: Mat4,
    pub viewer: Viewer,
}

/// A depth texture array, with a framebuffer for each layer.
pub struct ShadowMaps {
    pub framebuffers: Vec<Owned<vk::Framebuffer>>,
    _layer_views: Vec<Owned<vk::ImageView>>,
    pub image: GpuImage,
    pub side: u32,
    full_range: vk::ImageSubresourceRange,
    has_layout: AtomicBool,
}

impl ShadowMaps {
    pub fn new(
        context: &RenderContext,
        name: &str,
        side: u32,
        layer_count: usize,
    ) -> Result<Arc<Self>> {
        let gpu = &context.gpu;
        let usage = vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT | vk::ImageUsageFlags::SAMPLED;
        let spec = ImageSpec::new(DEPTH_FORMAT, [side; 2], layer_count as u32, usage);
        let image = GpuImage::new(gpu, name, spec)?;
        let mut layer_views = Vec::new();
        let mut framebuffers = Vec::new();
        for layer in 0..spec.layers {
            let name = format!("{name} {layer}");
            let range = spec.full_range().base_array_layer(layer).layer_count(1);
            // SAFETY: the image has this layer, and the fields are dropped from the framebuffers to
            // the image.
            unsafe {
                let view = spec.create_view(gpu, &name, image.handle.raw, range)?;
                framebuffers.push(create_framebuffer(
                    &context.shadow_pass,
                    &name,
                    &[view.raw],
                    spec.size,
                )?);
                layer_views.push(view);
            }
        }
        Ok(Arc::new(Self {
            framebuffers,
            _layer_views: layer_views,
            image,
            side,
            full_range: spec.full_range(),
            has_layout: AtomicBool::new(false),
        }))
    }

    /// Gives new maps their first layout. They are bound also while nothing is drawn into them, so
    /// each frame begins with this.
    ///
    /// # Safety
    ///
    /// No render pass may be open, and the maps must outlive the submission.
    pub unsafe fn ensure_layout(&self, commands: &CommandBuffer) {
        if !self.has_layout.swap(true, Ordering::Relaxed) {
            let (undefined, shader_read) = (
                vk::ImageLayout::UNDEFINED,
                vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL,
            );
            // SAFETY: passed on to the caller.
            unsafe {
                commands.transition_layout(
                    self.image.handle.raw,
                    self.full_range,
                    undefined,
                    shader_read,
                )
            };
        }
    }
}
