//! A level, the simulation's output and one or two views to Vulkan commands. It knows neither OpenXR nor a window.

mod canvas;
mod cull;
mod detail;
pub(crate) mod font;
mod gpu;
mod level;
mod markers;
mod memory;
mod offscreen;
mod panels;
mod pass;
mod pipeline;
mod present;
mod renderer;
mod shadows;
mod target;
mod uniforms;
mod view;

pub(crate) use gpu::{DeviceSource, Gpu, SystemVulkan};
pub(crate) use level::GpuLevel;
pub(crate) use offscreen::Offscreen;
pub(crate) use panels::{Chrome, ControlNames, Timings};
pub(crate) use pass::Pass;
pub(crate) use present::{Pacing, Presenter};
pub(crate) use renderer::{Renderer, Scene};
pub(crate) use target::Target;
pub(crate) use view::View;
