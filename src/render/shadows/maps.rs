//! Arrays of square shadow maps, which are drawn one dirty rectangle at a time.

use std::sync::Arc;

use ash::vk::{self, ImageUsageFlags as Usage};
use glam::{Mat4, UVec2};

use crate::error::Result;
use crate::render::context::{DEPTH_FORMAT, RenderContext, TINT_FORMAT};
use crate::render::frustum::Viewer;
use crate::render::vulkan::{ImageSpec, Owned, SampledTarget, create_framebuffer};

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
    /// The tint maps, if tinted glass is to be drawn into the same rectangle of those.
    pub tints: Option<Arc<ShadowMaps>>,
    pub layer: usize,
    /// The rectangle that clip space covers.
    pub viewport: TexelRect,
    pub dirty_rect: TexelRect,
    /// The light's projection, for positions that are relative to the frame's origin.
    pub clip_from_world: Mat4,
    pub viewer: Viewer,
}

/// A texture array of depths or of tints, with a framebuffer for each layer.
pub struct ShadowMaps {
    pub framebuffers: Vec<Owned<vk::Framebuffer>>,
    layer_views: Vec<Owned<vk::ImageView>>,
    pub target: SampledTarget,
    pub side: u32,
    /// The depth maps that tint maps are drawn against.
    _depths: Option<Arc<Self>>,
}

impl ShadowMaps {
    /// Creates depth maps, or with `depths` tint maps for their first layers. A tint map has the
    /// colour of the glass that the light passes before it meets anything opaque.
    pub fn new(
        context: &RenderContext,
        name: &str,
        side: u32,
        layer_count: usize,
        depths: Option<&Arc<Self>>,
    ) -> Result<Arc<Self>> {
        let (format, usage, pass) = match depths {
            Some(_) => (TINT_FORMAT, Usage::COLOR_ATTACHMENT, &context.tint_pass),
            None => (
                DEPTH_FORMAT,
                Usage::DEPTH_STENCIL_ATTACHMENT,
                &context.shadow_pass,
            ),
        };
        let spec = ImageSpec::new(
            format,
            [side; 2],
            layer_count as u32,
            usage | Usage::SAMPLED,
        );
        let target = SampledTarget::new(&context.gpu, name, spec)?;
        // SAFETY: the fields are dropped from the framebuffers to the images.
        let layer_views = unsafe { spec.layer_views(&context.gpu, name, target.image.handle.raw) }?;
        let framebuffer = |(layer, view): (usize, &Owned<vk::ImageView>)| {
            let depth = depths.map(|depths| depths.layer_views[layer].raw);
            let views = Vec::from_iter(depth.into_iter().chain([view.raw]));
            // SAFETY: as above, and the views are in the pass's order.
            unsafe { create_framebuffer(pass, name, &views, spec.size) }
        };
        Ok(Arc::new(Self {
            framebuffers: layer_views
                .iter()
                .enumerate()
                .map(framebuffer)
                .collect::<Result<_>>()?,
            layer_views,
            target,
            side,
            _depths: depths.cloned(),
        }))
    }
}
