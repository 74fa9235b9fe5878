//! The OpenXR swapchain, the eyes' views and their hidden area meshes.

use std::sync::Arc;

use glam::{Vec2, Vec4};
use openxr as xr;

use super::connect::Headset;
use super::depth_layer::DepthLayer;
use super::images::Images;
use super::outcome::Outcome;
use super::{rules, session_log};
use crate::error::Result;
use crate::math::Pose;
use crate::render::{Gpu, RenderContext, RenderTarget, TargetRegion, View};
use crate::settings::Settings;

pub const STEREO: xr::ViewConfigurationType = xr::ViewConfigurationType::PRIMARY_STEREO;

/// One swapchain for both eyes, with an array layer for each. Fields drop in order: our render
/// target over the runtime's images, then the swapchain.
pub struct StereoSwapchain {
    /// `None` if the runtime takes no depth.
    depth: Option<DepthLayer>,
    target: Arc<RenderTarget>,
    pub images: Images,
    pub pass: Arc<RenderContext>,
    /// The part of each image that is drawn, from its top left corner.
    drawn_size: [u32; 2],
}

fn eye_size(headset: &Headset, gpu: &Gpu, scale: f32) -> Result<[u32; 2]> {
    let views = headset
        .runtime
        .instance
        .enumerate_view_configuration_views(headset.system, STEREO)
        .of("xrEnumerateViewConfigurationViews")?;
    let eye = views
        .first()
        .ok_or_else(|| headset.runtime.unsupported_error("offers no stereo views"))?;
    let side = |recommended: u32, max: u32| {
        ((recommended as f32 * scale) as u32)
            .min(max)
            .clamp(1, RenderTarget::max_side(gpu))
    };
    Ok([
        side(eye.recommended_image_rect_width, eye.max_image_rect_width),
        side(eye.recommended_image_rect_height, eye.max_image_rect_height),
    ])
}

impl StereoSwapchain {
    /// # Safety
    /// Whatever draws into the target must be dropped before this is.
    pub unsafe fn new(
        headset: &Headset,
        session: &xr::Session<xr::Vulkan>,
        gpu: &Arc<Gpu>,
        settings: &Settings,
    ) -> Result<Self> {
        let formats = session
            .enumerate_swapchain_formats()
            .of("xrEnumerateSwapchainFormats")?;
        let format = rules::swapchain_format(&formats).ok_or_else(|| {
            headset
                .runtime
                .unsupported_error("offers no 8-bit sRGB images")
        })?;
        let size = eye_size(headset, gpu, settings.render.scale)?;
        session_log::note(format_args!("each eye has {size:?} pixels of {format:?}"));
        let usage =
            xr::SwapchainUsageFlags::COLOR_ATTACHMENT | xr::SwapchainUsageFlags::TRANSFER_SRC;
        let (images, handles) =
            Images::new(session, format, size, usage).of("xrCreateSwapchain")?;
        let takes_depth =
            settings.xr.depth && headset.runtime.extensions.khr_composition_layer_depth;
        let depth_format = rules::depth_format(&formats).filter(|_| takes_depth);
        let pass =
            RenderContext::new(gpu, format, 2, settings.render.msaa, depth_format.is_some())?;
        // SAFETY: the images were made to this format and size, and the swapchain outlives the
        // target.
        let target = Arc::new(unsafe { RenderTarget::from_images(&pass, size, handles) }?);
        let depth = match depth_format {
            // SAFETY: passed on to the caller.
            Some(format) => unsafe { DepthLayer::new(session, &target, format) }?,
            None => None,
        };
        Ok(Self {
            depth,
            target,
            images,
            pass,
            drawn_size: size,
        })
    }

    /// The depth layer, while the runtime takes it.
    pub fn depth_layer(&mut self) -> Option<&mut DepthLayer> {
        self.depth.as_mut().filter(|depth| !depth.is_refused)
    }

    /// Draws this share of each side from now on.
    pub fn set_scale(&mut self, scale: f32) {
        let scaled = |side: u32| ((side as f32 * scale).round() as u32).clamp(1, side);
        let size = self.target.size.map(scaled);
        if std::mem::replace(&mut self.drawn_size, size) != size {
            session_log::note(format_args!("each eye is drawn at {size:?}"));
        }
    }

    /// The part of a swapchain image that is drawn at the current resolution.
    pub fn target_region(&self, image: usize) -> TargetRegion<'_> {
        TargetRegion {
            target: &self.target,
            image,
            size: self.drawn_size,
        }
    }

    /// Calls `submit` with the views of the projection layer. The poses go back to the runtime as it
    /// gave them.
    pub fn with_projection_views<T>(
        &self,
        located: [xr::View; 2],
        submit: impl FnOnce(&[xr::CompositionLayerProjectionView<'_, xr::Vulkan>]) -> T,
    ) -> T {
        let depths = self
            .depth
            .as_ref()
            .filter(|depth| !depth.is_refused)
            .map(|depth| [0, 1].map(|eye| depth.info(eye, self.drawn_size)));
        submit(&[0, 1].map(|eye| {
            let mut view = xr::CompositionLayerProjectionView::new()
                .pose(located[eye].pose)
                .fov(located[eye].fov)
                .sub_image(self.images.sub_image(eye, self.drawn_size))
                .into_raw();
            if let Some(depths) = &depths {
                view.next = std::ptr::from_ref(&depths[eye]).cast();
            }
            // SAFETY: the swapchains and `depths` outlive the call.
            unsafe { xr::CompositionLayerProjectionView::from_raw(view) }
        }))
    }
}

/// The located eyes as views in render space. The stage's transform goes only into the view
/// matrices.
pub fn render_views(located: [xr::View; 2], render_from_stage: Pose) -> [View; 2] {
    located.map(|xr::View { pose, fov }| View {
        pose: render_from_stage * rules::pose(pose).unwrap_or_default(),
        tangents: Vec4::from(
            [
                fov.angle_left,
                fov.angle_right,
                fov.angle_down,
                fov.angle_up,
            ]
            .map(f32::tan),
        ),
    })
}

/// An eye's hidden area mesh: the triangles that its lens never shows. They only save work, so a
/// runtime that fails to give them is no error.
pub fn hidden_area_mesh(session: &xr::Session<xr::Vulkan>, eye: u32) -> Option<Vec<Vec2>> {
    session.instance().exts().khr_visibility_mask?;
    let kind = xr::VisibilityMaskTypeKHR::HIDDEN_TRIANGLE_MESH;
    let mask = session.get_visibility_mask_khr(STEREO, eye, kind).ok()?;
    if !mask.indices.len().is_multiple_of(3) {
        return None;
    }
    let corner = |&index: &u32| {
        mask.vertices
            .get(index as usize)
            .map(|at| Vec2::new(at.x, at.y))
    };
    mask.indices.iter().map(corner).collect()
}
