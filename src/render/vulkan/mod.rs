//! RAII wrappers for Vulkan's objects, each of which destroys its object when it is dropped.
//! Nothing here knows what is drawn.

mod adapter;
mod command_buffer;
mod descriptors;
mod device_source;
mod gpu;
mod memory;
mod pipeline;
mod render_pass;
mod sampled_target;
mod upload;

pub use command_buffer::{CommandBuffer, PresentSemaphores, PresentSync};
pub use descriptors::{Binding, DescriptorSetLayout, DescriptorSets, create_sampler};
pub use device_source::{DeviceSource, SystemVulkan};
pub use gpu::{Gpu, Owned};
pub use memory::{
    Buffer, FULL_COLOUR_RANGE, GpuImage, ImageKind, ImageSpec, colour_layer, extent, offset,
};
pub use pipeline::{Blend, PipelineSpec, VertexAttribute, VertexStream};
pub use render_pass::{Attachment, create_framebuffer, create_render_pass};
pub use sampled_target::SampledTarget;
pub use upload::Uploader;
