//! Descriptor sets, which tell shaders where their buffers, textures and samplers are.

use std::sync::Arc;

use ash::{Device, vk};

use super::gpu::{Gpu, Owned};
use crate::error::Result;

/// # Safety
/// `info` must ask only for what the device has, and the sampler must outlive the frames that use
/// it.
pub unsafe fn create_sampler(
    gpu: &Arc<Gpu>,
    name: &str,
    info: vk::SamplerCreateInfo,
) -> Result<Owned<vk::Sampler>> {
    // SAFETY: passed on to the caller.
    unsafe { gpu.create_owned(name, Device::create_sampler, Device::destroy_sampler, &info) }
}

/// The resource that one descriptor points to.
#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    Buffer {
        buffer: vk::Buffer,
        offset: usize,
        size: usize,
    },
    Texture(vk::ImageView),
    Sampler(vk::Sampler),
}

impl Binding {
    /// # Safety
    /// `write` must name a binding of this kind, in a set that no frame uses.
    unsafe fn write(self, device: &Device, write: vk::WriteDescriptorSet) {
        let image = vk::DescriptorImageInfo::default()
            .image_layout(vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL);
        // SAFETY: passed on to the caller.
        let apply =
            |write: vk::WriteDescriptorSet| unsafe { device.update_descriptor_sets(&[write], &[]) };
        match self {
            Self::Buffer {
                buffer,
                offset,
                size,
            } => {
                let range = vk::DescriptorBufferInfo {
                    buffer,
                    offset: offset as u64,
                    range: size as u64,
                };
                apply(write.buffer_info(&[range]));
            }
            Self::Texture(view) => apply(write.image_info(&[image.image_view(view)])),
            Self::Sampler(sampler) => apply(write.image_info(&[image.sampler(sampler)])),
        }
    }
}

/// The layout of a descriptor set, whose bindings are numbered in order.
pub struct DescriptorSetLayout {
    pub handle: Owned<vk::DescriptorSetLayout>,
    name: &'static str,
    descriptor_types: Vec<vk::DescriptorType>,
}

/// Descriptor sets, with the pool that they are allocated from.
#[derive(Default)]
pub struct DescriptorSets {
    pub raw: Vec<vk::DescriptorSet>,
    _pool: Option<Owned<vk::DescriptorPool>>,
}

impl DescriptorSetLayout {
    pub fn new(gpu: &Arc<Gpu>, name: &'static str, kinds: Vec<vk::DescriptorType>) -> Result<Self> {
        let mut bindings = Vec::new();
        for (index, &kind) in (0..).zip(&kinds) {
            let binding = vk::DescriptorSetLayoutBinding::default()
                .binding(index)
                .descriptor_type(kind)
                .descriptor_count(1)
                .stage_flags(vk::ShaderStageFlags::VERTEX | vk::ShaderStageFlags::FRAGMENT);
            bindings.push(binding);
        }
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        // SAFETY: the bindings outlive the call.
        let handle = unsafe {
            gpu.create_owned(
                name,
                Device::create_descriptor_set_layout,
                Device::destroy_descriptor_set_layout,
                &info,
            )
        }?;
        Ok(Self {
            handle,
            name,
            descriptor_types: kinds,
        })
    }

    /// Allocates and writes one set for each list of bindings.
    ///
    /// # Safety
    /// Each list must match the layout, and what it binds must live for as long as frames use the
    /// sets.
    pub unsafe fn allocate_sets(&self, contents: &[Vec<Binding>]) -> Result<DescriptorSets> {
        // Vulkan has no empty pool.
        if contents.is_empty() {
            return Ok(DescriptorSets::default());
        }
        let gpu = &self.handle.gpu;
        let count = contents.len() as u32;
        let sizes: Vec<_> = self
            .descriptor_types
            .iter()
            .map(|&ty| vk::DescriptorPoolSize {
                ty,
                descriptor_count: count,
            })
            .collect();
        let info = vk::DescriptorPoolCreateInfo::default()
            .max_sets(count)
            .pool_sizes(&sizes);
        // SAFETY: the pool lives as long as its sets.
        let pool = unsafe {
            gpu.create_owned(
                self.name,
                Device::create_descriptor_pool,
                Device::destroy_descriptor_pool,
                &info,
            )
        }?;
        let layouts = vec![self.handle.raw; contents.len()];
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(pool.raw)
            .set_layouts(&layouts);
        // SAFETY: the pool is sized for these sets.
        let raw = unsafe { gpu.device.allocate_descriptor_sets(&info) }?;
        for (&set, bindings) in raw.iter().zip(contents) {
            // SAFETY: the set is new, and the caller promises the rest.
            unsafe { self.write(set, bindings) };
        }
        Ok(DescriptorSets {
            raw,
            _pool: Some(pool),
        })
    }

    /// Points a set's descriptors at these bindings.
    ///
    /// # Safety
    /// The set must be of this layout, and no frame may be using it. The bindings are as for
    /// [`allocate_sets`](Self::allocate_sets).
    pub unsafe fn write(&self, set: vk::DescriptorSet, bindings: &[Binding]) {
        for (index, (&kind, binding)) in (0..).zip(self.descriptor_types.iter().zip(bindings)) {
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .dst_binding(index)
                .descriptor_type(kind);
            // SAFETY: passed on to the caller.
            unsafe { binding.write(&self.handle.gpu.device, write) };
        }
    }
}
