//! RAII wrappers for Vulkan's objects, each of which destroys its object when it is dropped.
//! Nothing here knows what is drawn.

mod commands;
mod descriptors;
mod gpu;
mod memory;
mod pipeline;
mod render_pass;
mod source;
mod upload;

pub use commands::{Commands, Handover, Semaphores};
pub use descriptors::{Binding, SetLayout, Sets, sampler};
pub use gpu::{Abilities, Gpu, Owned};
pub use memory::{
    ALL_COLOUR, Buffer, GpuImage, ImageForm, ImageSpec, colour_layer, extent, offset,
};
pub use pipeline::{Attribute, PipelineSpec, Stream};
pub use render_pass::{Attachment, framebuffer, render_pass};
pub use source::{DeviceSource, SystemVulkan};
pub use upload::Uploader;
