//! Buffers and images, each with its memory.

use std::sync::Arc;

use ash::{Device, vk};
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme, Allocator};

use super::gpu::{Gpu, Owned, QueueKind, create_allocator};
use crate::error::Result;

/// Vulkan has no empty buffer.
const MIN_BUFFER_BYTES: usize = 16;

/// What a resource is for, which decides where its memory comes from.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The transfer queue fills it, and the graphics queue reads it. There are thousands of these,
    /// so they share a pool, whose lock is held while the driver makes a block. The frame thread
    /// never makes or frees one.
    Upload,
    /// One queue uses it. It has a dedicated allocation, which takes no lock.
    Dedicated,
}

impl Role {
    /// Concurrent sharing spares uploads a transfer of ownership, half of which a frame would have
    /// to record.
    fn sharing(self, gpu: &Gpu) -> (vk::SharingMode, [u32; 2]) {
        let mode = if self == Self::Upload && gpu.has_transfer_queue() {
            vk::SharingMode::CONCURRENT
        } else {
            vk::SharingMode::EXCLUSIVE
        };
        (
            mode,
            [QueueKind::Graphics, QueueKind::Transfer].map(|kind| gpu.family(kind)),
        )
    }
}

/// An allocation that is freed on drop.
struct Memory {
    allocation: Allocation,
    /// The allocator that has only this allocation, or `None` if it is from the pool.
    own_allocator: Option<Box<Allocator>>,
    gpu: Arc<Gpu>,
}

impl Memory {
    /// `request` is for a dedicated allocation, which only that role gets.
    fn new(gpu: &Arc<Gpu>, role: Role, mut request: AllocationCreateDesc) -> Result<Self> {
        let mut own_allocator = None;
        let allocation = match role {
            Role::Upload => {
                request.allocation_scheme = AllocationScheme::GpuAllocatorManaged;
                gpu.allocator().allocate(&request)
            }
            Role::Dedicated => {
                let allocator = create_allocator(&gpu.instance.raw, &gpu.device, gpu.physical)?;
                own_allocator.insert(Box::new(allocator)).allocate(&request)
            }
        };
        Ok(Self {
            allocation: allocation.map_err(|error| {
                log::debug!("no memory for {}: {error}", request.name);
                vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
            })?,
            own_allocator,
            gpu: gpu.clone(),
        })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let allocation = std::mem::take(&mut self.allocation);
        // Freeing fails only for an allocation of another allocator.
        let _ = match &mut self.own_allocator {
            Some(allocator) => allocator.free(allocation),
            None => self.gpu.allocator().free(allocation),
        };
    }
}

pub struct Buffer {
    pub handle: Owned<vk::Buffer>,
    memory: Memory,
    pub size: usize,
}

impl Buffer {
    /// A buffer that the host writes or reads.
    pub fn new(
        gpu: &Arc<Gpu>,
        name: &str,
        size: usize,
        usage: vk::BufferUsageFlags,
        location: MemoryLocation,
    ) -> Result<Self> {
        Self::create(gpu, name, size, usage, location, Role::Dedicated)
    }

    pub(super) fn for_upload(
        gpu: &Arc<Gpu>,
        name: &str,
        size: usize,
        usage: vk::BufferUsageFlags,
    ) -> Result<Self> {
        Self::create(
            gpu,
            name,
            size,
            usage,
            MemoryLocation::GpuOnly,
            Role::Upload,
        )
    }

    fn create(
        gpu: &Arc<Gpu>,
        name: &str,
        size: usize,
        usage: vk::BufferUsageFlags,
        location: MemoryLocation,
        role: Role,
    ) -> Result<Self> {
        let size = size.max(MIN_BUFFER_BYTES);
        let (sharing, families) = role.sharing(gpu);
        let info = vk::BufferCreateInfo::default()
            .sharing_mode(sharing)
            .queue_family_indices(&families)
            .size(size as u64)
            .usage(usage);
        // SAFETY: the memory is allocated for this buffer's requirements, and outlives it.
        unsafe {
            let handle =
                gpu.create_owned(name, Device::create_buffer, Device::destroy_buffer, &info)?;
            let request = AllocationCreateDesc {
                name,
                requirements: gpu.device.get_buffer_memory_requirements(handle.raw),
                location,
                linear: true,
                allocation_scheme: AllocationScheme::DedicatedBuffer(handle.raw),
            };
            let memory = Memory::new(gpu, role, request)?;
            gpu.device.bind_buffer_memory(
                handle.raw,
                memory.allocation.memory(),
                memory.allocation.offset(),
            )?;
            Ok(Self {
                handle,
                memory,
                size,
            })
        }
    }

    /// The buffer's mapped memory. It is empty for a buffer that is not host-visible.
    pub fn mapped_bytes(&mut self) -> &mut [u8] {
        self.memory
            .allocation
            .mapped_slice_mut()
            .map_or(&mut [], |bytes| &mut bytes[..self.size])
    }

    pub fn write(&mut self, offset: usize, data: &[u8]) {
        self.mapped_bytes()[offset..offset + data.len()].copy_from_slice(data);
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum ImageKind {
    Texture2d,
    /// A cube map, which has six layers.
    Cube,
    Texture3d {
        depth: u32,
    },
}

/// The description from which an image and its views are created.
#[derive(Clone, Copy)]
pub struct ImageSpec {
    pub kind: ImageKind,
    pub format: vk::Format,
    pub size: [u32; 2],
    pub layers: u32,
    pub mip_levels: u32,
    pub samples: vk::SampleCountFlags,
    pub usage: vk::ImageUsageFlags,
}

impl ImageSpec {
    pub fn new(
        format: vk::Format,
        size: [u32; 2],
        layers: u32,
        usage: vk::ImageUsageFlags,
    ) -> Self {
        Self {
            kind: ImageKind::Texture2d,
            format,
            size,
            layers,
            mip_levels: 1,
            samples: vk::SampleCountFlags::TYPE_1,
            usage,
        }
    }

    /// The extent of one mip level.
    pub fn mip_extent(&self, level: u32) -> vk::Extent3D {
        let depth = match self.kind {
            ImageKind::Texture3d { depth } => depth,
            ImageKind::Texture2d | ImageKind::Cube => 1,
        };
        let [width, height, depth] =
            [self.size[0], self.size[1], depth].map(|side| (side >> level).max(1));
        vk::Extent3D {
            width,
            height,
            depth,
        }
    }

    /// The subresource range of all mip levels and layers.
    pub fn full_range(&self) -> vk::ImageSubresourceRange {
        let is_depth = self
            .usage
            .contains(vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT);
        let aspect_mask = if is_depth {
            vk::ImageAspectFlags::DEPTH
        } else {
            vk::ImageAspectFlags::COLOR
        };
        vk::ImageSubresourceRange {
            aspect_mask,
            level_count: self.mip_levels,
            layer_count: self.layers,
            ..Default::default()
        }
    }

    /// Creates a view of each layer.
    ///
    /// # Safety
    /// The image must have been made to this spec, and outlive the views.
    pub unsafe fn layer_views(
        &self,
        gpu: &Arc<Gpu>,
        name: &str,
        image: vk::Image,
    ) -> Result<Vec<Owned<vk::ImageView>>> {
        let view = |layer| {
            let range = self.full_range().base_array_layer(layer).layer_count(1);
            // SAFETY: the image has this layer, and the caller promises the rest.
            unsafe { self.create_view(gpu, &format!("{name} {layer}"), image, range) }
        };
        (0..self.layers).map(view).collect()
    }

    /// # Safety
    /// The image must have been made to this spec, hold the range, and outlive the view.
    pub unsafe fn create_view(
        &self,
        gpu: &Arc<Gpu>,
        name: &str,
        image: vk::Image,
        range: vk::ImageSubresourceRange,
    ) -> Result<Owned<vk::ImageView>> {
        let kind = match self.kind {
            ImageKind::Cube => vk::ImageViewType::CUBE,
            ImageKind::Texture3d { .. } => vk::ImageViewType::TYPE_3D,
            ImageKind::Texture2d if range.layer_count > 1 => vk::ImageViewType::TYPE_2D_ARRAY,
            ImageKind::Texture2d => vk::ImageViewType::TYPE_2D,
        };
        let info = vk::ImageViewCreateInfo::default()
            .image(image)
            .view_type(kind)
            .format(self.format)
            .subresource_range(range);
        // SAFETY: passed on to the caller.
        unsafe {
            gpu.create_owned(
                name,
                Device::create_image_view,
                Device::destroy_image_view,
                &info,
            )
        }
    }
}

/// An image with its memory, and a view of all of it.
pub struct GpuImage {
    pub view: Owned<vk::ImageView>,
    pub handle: Owned<vk::Image>,
    _memory: Memory,
}

impl GpuImage {
    /// An image that frames draw into.
    pub fn new(gpu: &Arc<Gpu>, name: &str, spec: ImageSpec) -> Result<Self> {
        Self::create(gpu, name, spec, Role::Dedicated)
    }

    pub(super) fn for_upload(gpu: &Arc<Gpu>, name: &str, spec: ImageSpec) -> Result<Self> {
        Self::create(gpu, name, spec, Role::Upload)
    }

    fn create(gpu: &Arc<Gpu>, name: &str, spec: ImageSpec, role: Role) -> Result<Self> {
        let (sharing, families) = role.sharing(gpu);
        let (kind, flags) = match spec.kind {
            ImageKind::Texture2d => (vk::ImageType::TYPE_2D, vk::ImageCreateFlags::empty()),
            ImageKind::Cube => (
                vk::ImageType::TYPE_2D,
                vk::ImageCreateFlags::CUBE_COMPATIBLE,
            ),
            ImageKind::Texture3d { .. } => (vk::ImageType::TYPE_3D, vk::ImageCreateFlags::empty()),
        };
        let info = vk::ImageCreateInfo::default()
            .sharing_mode(sharing)
            .queue_family_indices(&families)
            .image_type(kind)
            .flags(flags)
            .format(spec.format)
            .extent(spec.mip_extent(0))
            .mip_levels(spec.mip_levels)
            .array_layers(spec.layers)
            .samples(spec.samples)
            .usage(spec.usage);
        // SAFETY: the memory is allocated for this image's requirements, and outlives it.
        unsafe {
            let handle =
                gpu.create_owned(name, Device::create_image, Device::destroy_image, &info)?;
            let request = AllocationCreateDesc {
                name,
                requirements: gpu.device.get_image_memory_requirements(handle.raw),
                location: MemoryLocation::GpuOnly,
                linear: false,
                allocation_scheme: AllocationScheme::DedicatedImage(handle.raw),
            };
            let memory = Memory::new(gpu, role, request)?;
            gpu.device.bind_image_memory(
                handle.raw,
                memory.allocation.memory(),
                memory.allocation.offset(),
            )?;
            let view = spec.create_view(gpu, name, handle.raw, spec.full_range())?;
            Ok(Self {
                view,
                handle,
                _memory: memory,
            })
        }
    }
}

pub fn extent([width, height]: [u32; 2]) -> vk::Extent2D {
    vk::Extent2D { width, height }
}

/// The first colour layer of one mip level.
pub fn colour_layer(mip_level: u32) -> vk::ImageSubresourceLayers {
    vk::ImageSubresourceLayers {
        aspect_mask: vk::ImageAspectFlags::COLOR,
        mip_level,
        base_array_layer: 0,
        layer_count: 1,
    }
}

pub const FULL_COLOUR_RANGE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: vk::REMAINING_MIP_LEVELS,
    base_array_layer: 0,
    layer_count: vk::REMAINING_ARRAY_LAYERS,
};

pub fn offset([x, y]: [u32; 2], z: i32) -> vk::Offset3D {
    vk::Offset3D {
        x: x as i32,
        y: y as i32,
        z,
    }
}
