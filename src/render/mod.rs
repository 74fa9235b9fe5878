//! A level, the simulation's output and one or two views to Vulkan commands. It knows neither OpenXR nor a window.

mod cull;
mod detail;
mod gpu;
mod level;
mod memory;
mod pass;
mod picture;
mod pipeline;
mod present;
mod renderer;
mod shadows;
mod target;
mod uniforms;
mod view;

pub(crate) use gpu::{DeviceSource, Gpu, SystemVulkan};
pub(crate) use level::GpuLevel;
pub(crate) use pass::Pass;
pub(crate) use present::{Pacing, Presenter};
pub(crate) use renderer::{Frame, Renderer, Stats};
pub(crate) use target::Target;
pub(crate) use view::View;
