//! Copies data to buffers and textures on the GPU, through staging buffers. It blocks, so it is
//! never for the frame thread.

use std::sync::Arc;

use ash::vk;
use ash::vk::{ImageLayout as Layout, ImageUsageFlags as Usage};
use gpu_allocator::MemoryLocation;

use super::command_buffer::CommandBuffer;
use super::gpu::Gpu;
use super::memory::{
    Buffer, FULL_COLOUR_RANGE, GpuImage, ImageKind, ImageSpec, colour_layer, extent, offset,
};
use crate::error::Result;
use crate::progress::Progress;

/// Buffers are uploaded in submissions of this size, between which a headset's frames get their
/// turn on the queue.
const CHUNK_BYTES: usize = 8 << 20;

pub struct Uploader<'a> {
    commands: CommandBuffer,
    pub progress: &'a Progress,
}

impl<'a> Uploader<'a> {
    /// Creates an uploader. Every upload fails once `progress` is cancelled.
    pub fn new(gpu: &Arc<Gpu>, progress: &'a Progress) -> Result<Self> {
        Ok(Self {
            commands: CommandBuffer::new(gpu, "uploads")?,
            progress,
        })
    }

    fn staging_buffer(&self, data: &[u8]) -> Result<Buffer> {
        self.progress.checkpoint()?;
        let usage = vk::BufferUsageFlags::TRANSFER_SRC;
        let mut buffer = Buffer::new(
            self.commands.gpu(),
            "staging",
            data.len(),
            usage,
            MemoryLocation::CpuToGpu,
        )?;
        buffer.write(0, data);
        Ok(buffer)
    }

    /// Creates a buffer and fills it chunk by chunk, so that all of its data need not be in memory
    /// at once.
    pub fn buffer_from_chunks<T: bytemuck::Pod>(
        &mut self,
        name: &str,
        usage: vk::BufferUsageFlags,
        size: usize,
        chunks: impl Iterator<Item = impl AsRef<[T]>>,
    ) -> Result<Buffer> {
        let usage = usage | vk::BufferUsageFlags::TRANSFER_DST;
        let buffer = Buffer::new(
            self.commands.gpu(),
            name,
            size,
            usage,
            MemoryLocation::GpuOnly,
        )?;
        let mut filled = 0;
        for chunk in chunks {
            let bytes: &[u8] = bytemuck::cast_slice(chunk.as_ref());
            assert!(
                !bytes.is_empty() && filled + bytes.len() <= size,
                "a piece of {name} does not fit"
            );
            let staging = self.staging_buffer(bytes)?;
            let region = vk::BufferCopy {
                src_offset: 0,
                dst_offset: filled as u64,
                size: bytes.len() as u64,
            };
            // SAFETY: the region lies within both buffers, which outlive the wait.
            self.commands.run_transfers(|commands| unsafe {
                commands.device().cmd_copy_buffer(
                    commands.recording_handle(),
                    staging.handle.raw,
                    buffer.handle.raw,
                    &[region],
                );
            })?;
            filled += bytes.len();
        }
        Ok(buffer)
    }

    pub fn buffer(
        &mut self,
        name: &str,
        usage: vk::BufferUsageFlags,
        data: &[u8],
    ) -> Result<Buffer> {
        self.buffer_from_chunks(name, usage, data.len(), data.chunks(CHUNK_BYTES))
    }

    /// Uploads a texture with the mip levels that are given, ready to be sampled.
    pub fn texture_from_mips(
        &mut self,
        name: &str,
        format: vk::Format,
        size: [u32; 2],
        kind: ImageKind,
        mips: &[&[u8]],
    ) -> Result<GpuImage> {
        let (block_side, block_bytes) = match format {
            vk::Format::R8G8B8A8_UNORM | vk::Format::R8G8B8A8_SRGB => (1, 4),
            vk::Format::R16G16B16A16_SFLOAT => (1, 8),
            vk::Format::R32G32B32A32_UINT => (1, 16),
            vk::Format::BC7_UNORM_BLOCK | vk::Format::BC7_SRGB_BLOCK => (4, 16),
            _ => unreachable!("no table is uploaded as {format:?}"),
        };
        let layers = if kind == ImageKind::Cube { 6 } else { 1 };
        let spec = ImageSpec {
            kind,
            mip_levels: mips.len() as u32,
            ..ImageSpec::new(format, size, layers, Usage::SAMPLED | Usage::TRANSFER_DST)
        };
        let image = GpuImage::new(self.commands.gpu(), name, spec)?;
        let mut copies = Vec::new();
        for (level, bytes) in (0..).zip(mips) {
            let extent = spec.mip_extent(level);
            let [columns, rows] =
                [extent.width, extent.height].map(|side| side.div_ceil(block_side));
            assert_eq!(
                bytes.len(),
                block_bytes * (columns * rows * extent.depth * layers) as usize,
                "the texels of {name}"
            );
            let copy = vk::BufferImageCopy::default()
                .image_subresource(colour_layer(level).layer_count(layers))
                .image_extent(extent);
            copies.push((self.staging_buffer(bytes)?, copy));
        }
        let raw = image.handle.raw;
        let transfer_dst = Layout::TRANSFER_DST_OPTIMAL;
        // SAFETY: each staging buffer has a whole level's texels, and all outlive the wait.
        self.commands.run_transfers(|commands| unsafe {
            commands.transition_layout(raw, FULL_COLOUR_RANGE, Layout::UNDEFINED, transfer_dst);
            for (staging, copy) in &copies {
                let (device, recording) = (commands.device(), commands.recording_handle());
                device.cmd_copy_buffer_to_image(
                    recording,
                    staging.handle.raw,
                    raw,
                    transfer_dst,
                    &[*copy],
                );
            }
            commands.transition_layout(
                raw,
                FULL_COLOUR_RANGE,
                transfer_dst,
                Layout::SHADER_READ_ONLY_OPTIMAL,
            );
        })?;
        Ok(image)
    }

    /// Uploads a texture and generates all of its mipmaps by blits, ready to be sampled. Its format
    /// is R8 or a kind of RGBA8.
    pub fn texture(
        &mut self,
        name: &str,
        format: vk::Format,
        size: [u32; 2],
        pixels: &[u8],
    ) -> Result<GpuImage> {
        let pixel_bytes = match format {
            vk::Format::R8_UNORM => 1,
            vk::Format::R8G8B8A8_UNORM | vk::Format::R8G8B8A8_SRGB => 4,
            _ => unreachable!("no texture is uploaded as {format:?}"),
        };
        assert_eq!(
            pixels.len(),
            pixel_bytes * size[0] as usize * size[1] as usize,
            "the pixels of {name}"
        );
        let staging = self.staging_buffer(pixels)?;
        let mut spec = ImageSpec::new(
            format,
            size,
            1,
            Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST,
        );
        spec.mip_levels = size[0].max(size[1]).ilog2() + 1;
        let image = GpuImage::new(self.commands.gpu(), name, spec)?;
        let raw = image.handle.raw;
        let copy = vk::BufferImageCopy::default()
            .image_subresource(colour_layer(0))
            .image_extent(extent(size).into());
        // SAFETY: the staging buffer has a whole image's pixels, and both outlive the wait. Each
        // level is written, and then becomes the source of the next.
        self.commands.run_transfers(|commands| unsafe {
            let transfer_dst = Layout::TRANSFER_DST_OPTIMAL;
            let transfer_src = Layout::TRANSFER_SRC_OPTIMAL;
            commands.transition_layout(raw, FULL_COLOUR_RANGE, Layout::UNDEFINED, transfer_dst);
            commands.device().cmd_copy_buffer_to_image(
                commands.recording_handle(),
                staging.handle.raw,
                raw,
                transfer_dst,
                &[copy],
            );
            for level in 0..spec.mip_levels {
                if level > 0 {
                    commands.blit(raw, raw, downsample_blit(size, level));
                }
                commands.transition_layout(
                    raw,
                    FULL_COLOUR_RANGE.base_mip_level(level).level_count(1),
                    transfer_dst,
                    transfer_src,
                );
            }
            commands.transition_layout(
                raw,
                FULL_COLOUR_RANGE,
                transfer_src,
                Layout::SHADER_READ_ONLY_OPTIMAL,
            );
        })?;
        Ok(image)
    }
}

/// The blit that makes a mip level from the one before it.
fn downsample_blit(size: [u32; 2], level: u32) -> vk::ImageBlit {
    let corners = |level: u32| {
        [
            Default::default(),
            offset(size.map(|side| (side >> level).max(1)), 1),
        ]
    };
    vk::ImageBlit::default()
        .src_subresource(colour_layer(level - 1))
        .src_offsets(corners(level - 1))
        .dst_subresource(colour_layer(level))
        .dst_offsets(corners(level))
}
