//! The Vulkan forward renderer. It draws a level and a canvas of triangles from one or two views,
//! and knows neither the game, nor OpenXR, nor a window.

mod box_tree;
mod finished;
mod frame;
mod frustum;
mod light;
mod occlusion;
mod pass;
mod picture;
mod present;
mod recorder;
mod renderer;
mod scene;
mod slot;
mod snapshot;
mod target;
mod textures;
mod uniforms;
mod view;
mod vulkan;

pub use frame::{Frame, MiniatureView};
pub use light::{Crossfade, Environment, GpuIrradiance, GpuReflectionProbe, GpuSky};
pub use pass::RenderContext;
pub use picture::read_back_frame;
pub use present::{Pacing, Presenter};
pub use renderer::{Renderer, Stats};
pub use scene::{GpuLevel, LevelPoses};
pub use snapshot::{MirrorReadback, MirrorUpload};
pub use target::{RenderTarget, TargetRegion};
pub use uniforms::Hole;
pub use view::View;
pub use vulkan::{DeviceSource, Gpu, SystemVulkan};
