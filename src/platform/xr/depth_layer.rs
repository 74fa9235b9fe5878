//! The depth that goes with each frame (`XR_KHR_composition_layer_depth`). With it a runtime corrects
//! a late frame for the head's movement, and not only for its turn.

use std::sync::Arc;

use ash::vk;
use openxr as xr;

use super::images::Images;
use super::outcome::Outcome;
use super::session_log;
use crate::error::Result;
use crate::render::{DepthExport, NEAR, RenderTarget, Renderer};

/// The metres that a depth of 0 stands for. It is really infinite, but Virtual Desktop divides that
/// by itself. This is off by under a millimetre at 30 m.
const FAR: f32 = 1e6;

/// Fields drop in order: what refers to the runtime's images, then those.
pub struct DepthLayer {
    export: Arc<DepthExport>,
    pub images: Images,
    /// Whether a frame with depth has failed. The images stay, since frames in flight write to them.
    pub is_refused: bool,
}

impl DepthLayer {
    /// Returns `None` if the runtime fails to make the images.
    ///
    /// # Safety
    /// Whatever draws into the target must be dropped before this is.
    pub unsafe fn new(
        session: &xr::Session<xr::Vulkan>,
        target: &Arc<RenderTarget>,
        format: vk::Format,
    ) -> Result<Option<Self>> {
        let usage = xr::SwapchainUsageFlags::DEPTH_STENCIL_ATTACHMENT;
        let created = Images::new(session, format, target.size, usage);
        let Some((images, handles)) = created.or_go_without("the depth layer", "xrCreateSwapchain")
        else {
            return Ok(None);
        };
        session_log::note(format_args!("the depth layer is {format:?}"));
        // SAFETY: the images were made to fit, and outlive the export and the frames that hold it.
        let export = unsafe { DepthExport::new(target, format, &handles) }?;
        Ok(Some(Self {
            export,
            images,
            is_refused: false,
        }))
    }

    /// Acquires an image, and has the frame that has just been recorded fill it.
    pub fn record(&mut self, renderer: &mut Renderer) -> Result<()> {
        let image = self.images.acquire(&renderer.context.gpu)?;
        self.export.record(renderer, image);
        Ok(())
    }

    /// With reverse-Z, "near" names the least depth, which is the furthest.
    pub fn info(&self, eye: usize, size: [u32; 2]) -> xr::sys::CompositionLayerDepthInfoKHR {
        xr::sys::CompositionLayerDepthInfoKHR {
            ty: xr::sys::CompositionLayerDepthInfoKHR::TYPE,
            next: std::ptr::null(),
            sub_image: self.images.sub_image(eye, size).into_raw(),
            min_depth: 0.0,
            max_depth: 1.0,
            near_z: FAR,
            far_z: NEAR,
        }
    }
}
