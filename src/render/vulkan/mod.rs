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

pub use commands::{CommandBuffer, PresentSemaphores, PresentSync};
pub use descriptors::{Binding, DescriptorSetLayout, DescriptorSets, create_sampler};
pub use gpu::{Capabilities, Gpu, Owned};
pub use memory::{
    Buffer, FULL_COLOUR_RANGE, GpuImage, ImageKind, ImageSpec, colour_layer, extent, offset,
};
pub use pipeline::{PipelineSpec, VertexAttribute, VertexStream};
pub use render_pass::{Attachment, create_framebuffer, create_render_pass};
pub use source::{DeviceSource, SystemVulkan};
pub use upload::Uploader;
