//! Creates the OpenXR session and the Vulkan device that it draws with.

use std::sync::Arc;

use ash::vk::Handle;
use openxr as xr;

use super::connect::Headset;
use super::outcome::Outcome;
use super::session_log;
use crate::error::Result;
use crate::render::Gpu;

/// A session, the two halves of its frame timing, and its device.
pub type Parts = (
    xr::Session<xr::Vulkan>,
    xr::FrameWaiter,
    xr::FrameStream<xr::Vulkan>,
    Arc<Gpu>,
);

pub fn create(headset: &Headset) -> Result<Parts> {
    let Headset {
        runtime, system, ..
    } = headset;
    let instance = &runtime.instance;
    let gpu = Gpu::new(headset, false)?;
    session_log::note(format_args!("drawing on {}", gpu.description()));
    let binding = xr::vulkan::SessionCreateInfo {
        instance: gpu.instance.raw.handle().as_raw() as _,
        physical_device: gpu.physical.as_raw() as _,
        device: gpu.device.handle().as_raw() as _,
        queue_family_index: gpu.queue_family,
        queue_index: 0,
    };
    // SAFETY: the runtime made these handles, and the guard keeps the device alive for as long
    // as the session.
    let (xr, waiter, stream) = unsafe {
        instance.create_session_with_guard::<xr::Vulkan>(*system, &binding, Box::new(gpu.clone()))
    }
    .of("xrCreateSession")?;
    if runtime.extensions.fb_color_space {
        // Unasked, Quest Link takes the colours for those of the Rift CV1, whose gamut is wider.
        xr.set_color_space(xr::sys::ColorSpaceFB::REC709)
            .or_go_without("exact colours", "xrSetColorSpaceFB");
    }
    Ok((xr, waiter, stream, gpu))
}
