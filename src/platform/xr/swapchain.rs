//! The OpenXR swapchain, the eyes' views and their hidden area meshes.

use std::sync::Arc;

use ash::vk::{self, Handle};
use glam::{Vec2, Vec4};
use openxr as xr;

use super::connect::Headset;
use super::dynamic_resolution::DynamicResolution;
use super::rules;
use crate::error::Result;
use crate::math::Pose;
use crate::render::{Gpu, RenderContext, RenderTarget, TargetRegion, View};
use crate::settings::RenderSettings;

pub const STEREO: xr::ViewConfigurationType = xr::ViewConfigurationType::PRIMARY_STEREO;

/// One swapchain for both eyes, with an array layer for each. Fields drop in order: our render
/// target over the runtime's images, then the swapchain.
pub struct StereoSwapchain {
    target: Arc<RenderTarget>,
    pub handle: xr::Swapchain<xr::Vulkan>,
    pub pass: Arc<RenderContext>,
    resolution: DynamicResolution,
}

fn eye_size(headset: &Headset, gpu: &Gpu, scale: f32) -> Result<[u32; 2]> {
    let views = headset
        .runtime
        .instance
        .enumerate_view_configuration_views(headset.system, STEREO)?;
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
        settings: &RenderSettings,
    ) -> Result<Self> {
        let formats = session.enumerate_swapchain_formats()?;
        let format = rules::swapchain_format(&formats).ok_or_else(|| {
            headset
                .runtime
                .unsupported_error("offers no 8-bit sRGB images")
        })?;
        let size = eye_size(headset, gpu, settings.scale)?;
        log::debug!("each eye has {size:?} pixels of {format:?}");
        let swapchain = session.create_swapchain(&xr::SwapchainCreateInfo {
            create_flags: xr::SwapchainCreateFlags::EMPTY,
            usage_flags: xr::SwapchainUsageFlags::COLOR_ATTACHMENT
                | xr::SwapchainUsageFlags::TRANSFER_SRC,
            format: format.as_raw() as u32,
            sample_count: 1,
            width: size[0],
            height: size[1],
            face_count: 1,
            array_size: 2,
            mip_count: 1,
        })?;
        let pass = RenderContext::new(gpu, format, 2, settings.msaa)?;
        let images = swapchain
            .enumerate_images()?
            .into_iter()
            .map(vk::Image::from_raw)
            .collect();
        // SAFETY: the images were made to this format and size, and the swapchain outlives the
        // target.
        let target = unsafe { RenderTarget::from_images(&pass, size, images) }?;
        Ok(Self {
            target: Arc::new(target),
            handle: swapchain,
            pass,
            resolution: DynamicResolution::default(),
        })
    }

    /// Updates the dynamic resolution from a frame's GPU time, before the next is drawn. With
    /// `None`, the full resolution is drawn.
    pub fn update_resolution(&mut self, gpu_ms: Option<f32>, period: f32) {
        let before = self.drawn_size();
        self.resolution = match gpu_ms {
            Some(ms) => self.resolution.after_frame(ms / 1e3, period),
            None => DynamicResolution::default(),
        };
        if self.drawn_size() != before {
            log::debug!("each eye is drawn at {:?}", self.drawn_size());
        }
    }

    fn drawn_size(&self) -> [u32; 2] {
        self.resolution.scaled_size(self.target.size)
    }

    /// The part of a swapchain image that is drawn at the current resolution.
    pub fn target_region(&self, image: usize) -> TargetRegion<'_> {
        TargetRegion {
            target: &self.target,
            image,
            size: self.drawn_size(),
        }
    }

    /// The views of the projection layer. The poses go back to the runtime as it gave them.
    pub fn projection_views(
        &self,
        located: [xr::View; 2],
    ) -> [xr::CompositionLayerProjectionView<'_, xr::Vulkan>; 2] {
        let [width, height] = self.drawn_size().map(|side| side as i32);
        let area = xr::Rect2Di {
            offset: Default::default(),
            extent: xr::Extent2Di { width, height },
        };
        [0, 1].map(|eye| {
            let image = xr::SwapchainSubImage::new()
                .swapchain(&self.handle)
                .image_array_index(eye as u32)
                .image_rect(area);
            xr::CompositionLayerProjectionView::new()
                .pose(located[eye].pose)
                .fov(located[eye].fov)
                .sub_image(image)
        })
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
