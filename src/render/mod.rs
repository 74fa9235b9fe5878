//! The Vulkan forward renderer. It draws a [`Frame`], which is a list of geometry and a canvas of
//! triangles, from one or two views. It knows neither the game, nor OpenXR, nor a window.

mod blit;
mod bvh;
mod context;
mod depth_export;
mod frame;
mod frame_slot;
mod frustum;
mod indirect;
mod lamp_list;
mod mirror_transfer;
mod occlusion;
mod overdraw;
mod pipelines;
mod present;
mod readback;
mod recorder;
mod renderer;
mod scene;
mod shadows;
mod target;
mod textures;
mod transmission;
mod uniforms;
mod view;
mod vulkan;
mod wgsl_layout;

pub use context::RenderContext;
pub use depth_export::DepthExport;
pub use frame::{Frame, MiniatureView};
pub use indirect::{Crossfade, Environment, GpuIrradiance, GpuReflectionProbe, GpuSky};
pub use mirror_transfer::{MirrorReadback, MirrorUpload};
pub use present::{Pacing, Presenter};
pub use readback::read_back_frame;
pub use renderer::{Renderer, Stats};
pub use scene::{DrawItem, GpuLevel};
pub use target::{RenderTarget, TargetRegion};
pub use uniforms::Hole;
pub use view::{NEAR, View};
pub use vulkan::{DeviceSource, Gpu, SystemVulkan, Uploader};
