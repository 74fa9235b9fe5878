//! Copies data to buffers and textures on the GPU, in pieces, through one staging buffer. It blocks,
//! so it is never for the frame thread.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use ash::vk;
use ash::vk::{ImageLayout as Layout, ImageUsageFlags as Usage};
use gpu_allocator::MemoryLocation;

use super::command_buffer::CommandBuffer;
use super::gpu::{Gpu, QueueKind};
use super::memory::{Buffer, FULL_COLOUR_RANGE, GpuImage, ImageKind, ImageSpec, colour_layer};
use crate::error::Result;
use crate::progress::Progress;

/// No submission holds more. On a GPU with one queue, a frame waits for at most one of them, and a
/// slow bus moves this much in under a millisecond.
const STAGING_BYTES: usize = 4 << 20;
/// A copy's source begins at a multiple of its format's block, and none has a larger one.
const COPY_ALIGNMENT: usize = 16;

/// The side in texels of a format's blocks, and their bytes.
fn block_of(format: vk::Format) -> (u32, usize) {
    match format {
        vk::Format::R8_UNORM => (1, 1),
        vk::Format::R8G8B8A8_UNORM | vk::Format::R8G8B8A8_SRGB => (1, 4),
        vk::Format::R16G16B16A16_SFLOAT => (1, 8),
        vk::Format::R32G32B32A32_UINT => (1, 16),
        vk::Format::BC7_UNORM_BLOCK | vk::Format::BC7_SRGB_BLOCK => (4, 16),
        _ => unreachable!("no texture is uploaded as {format:?}"),
    }
}

/// Cuts one mip level into copies of whole rows that each fit the staging buffer, and gives each
/// with its texels.
fn image_pieces<'a>(
    spec: &ImageSpec,
    level: u32,
    texels: &'a [u8],
) -> impl Iterator<Item = (vk::BufferImageCopy, &'a [u8])> {
    let (block_side, block_bytes) = block_of(spec.format);
    let extent = spec.mip_extent(level);
    let row_bytes = block_bytes * extent.width.div_ceil(block_side) as usize;
    let slice_bytes = row_bytes * extent.height.div_ceil(block_side) as usize;
    assert_eq!(
        texels.len(),
        slice_bytes * (extent.depth * spec.layers) as usize
    );
    let rows_per_piece = STAGING_BYTES / row_bytes;
    let piece_height = rows_per_piece as u32 * block_side;
    (0..)
        .zip(texels.chunks(slice_bytes))
        .flat_map(move |(slice, texels): (u32, _)| {
            let tops = (0..extent.height).step_by(piece_height as usize);
            tops.zip(texels.chunks(rows_per_piece * row_bytes))
                .map(move |(top, texels)| {
                    let (layer, z) = (slice / extent.depth, slice % extent.depth);
                    let copy = vk::BufferImageCopy::default()
                        .image_subresource(colour_layer(level).base_array_layer(layer))
                        .image_offset(vk::Offset3D::default().y(top as i32).z(z as i32))
                        .image_extent(
                            extent
                                .height(piece_height.min(extent.height - top))
                                .depth(1),
                        );
                    (copy, texels)
                })
        })
}

/// Each upload is complete when its call returns, so any queue may use it from then on.
pub struct Uploader<'a> {
    commands: CommandBuffer,
    staging: Buffer,
    /// How much of the staging buffer the recorded commands read.
    staged_bytes: usize,
    pub progress: &'a Progress,
}

impl<'a> Uploader<'a> {
    /// Creates an uploader. Every upload fails once `progress` is cancelled.
    pub fn new(gpu: &Arc<Gpu>, progress: &'a Progress) -> Result<Self> {
        let usage = vk::BufferUsageFlags::TRANSFER_SRC;
        Ok(Self {
            commands: CommandBuffer::for_queue(gpu, "uploads", QueueKind::Transfer)?,
            staging: Buffer::new(
                gpu,
                "staging",
                STAGING_BYTES,
                usage,
                MemoryLocation::CpuToGpu,
            )?,
            staged_bytes: 0,
            progress,
        })
    }

    fn begin(&mut self) -> Result<()> {
        self.progress.checkpoint()?;
        self.staged_bytes = 0;
        self.commands.begin()
    }

    fn submit_and_wait(&mut self) -> Result<()> {
        let largest = &self.commands.gpu().largest_upload;
        largest.fetch_max(self.staged_bytes, Ordering::Relaxed);
        self.commands.submit_recorded_transfers()?;
        self.commands.wait().map(drop)
    }

    /// Puts a piece in the staging buffer, after emptying that if need be, and returns its offset.
    fn stage(&mut self, piece: &[u8]) -> Result<u64> {
        if self.staged_bytes + piece.len() > STAGING_BYTES {
            self.submit_and_wait()?;
            self.begin()?;
        }
        let offset = self.staged_bytes;
        self.staging.write(offset, piece);
        self.staged_bytes = (offset + piece.len()).next_multiple_of(COPY_ALIGNMENT);
        Ok(offset as u64)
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
        let buffer = Buffer::for_upload(self.commands.gpu(), name, size, usage)?;
        self.begin()?;
        let mut filled = 0;
        for chunk in chunks {
            for piece in bytemuck::cast_slice::<T, u8>(chunk.as_ref()).chunks(STAGING_BYTES) {
                assert!(
                    filled + piece.len() <= size,
                    "a piece of {name} does not fit"
                );
                let region = vk::BufferCopy {
                    src_offset: self.stage(piece)?,
                    dst_offset: filled as u64,
                    size: piece.len() as u64,
                };
                // SAFETY: the region lies within both buffers, which outlive the wait.
                unsafe {
                    self.commands.device().cmd_copy_buffer(
                        self.commands.recording_handle(),
                        self.staging.handle.raw,
                        buffer.handle.raw,
                        &[region],
                    );
                }
                filled += piece.len();
            }
        }
        self.submit_and_wait()?;
        Ok(buffer)
    }

    pub fn buffer(
        &mut self,
        name: &str,
        usage: vk::BufferUsageFlags,
        data: &[u8],
    ) -> Result<Buffer> {
        self.buffer_from_chunks(name, usage, data.len(), std::iter::once(data))
    }

    /// Uploads a texture with the mip levels that are given, ready to be sampled.
    pub fn texture(
        &mut self,
        name: &str,
        format: vk::Format,
        size: [u32; 2],
        kind: ImageKind,
        mips: &[&[u8]],
    ) -> Result<GpuImage> {
        let layers = if kind == ImageKind::Cube { 6 } else { 1 };
        let spec = ImageSpec {
            kind,
            mip_levels: mips.len() as u32,
            ..ImageSpec::new(format, size, layers, Usage::SAMPLED | Usage::TRANSFER_DST)
        };
        let image = GpuImage::for_upload(self.commands.gpu(), name, spec)?;
        let (raw, transfer_dst) = (image.handle.raw, Layout::TRANSFER_DST_OPTIMAL);
        self.begin()?;
        // SAFETY: each copy is within the image and has its texels staged, and both outlive the wait.
        unsafe {
            self.commands.transition_layout(
                raw,
                FULL_COLOUR_RANGE,
                Layout::UNDEFINED,
                transfer_dst,
            );
            for (level, texels) in (0..).zip(mips) {
                for (copy, piece) in image_pieces(&spec, level, texels) {
                    let copy = copy.buffer_offset(self.stage(piece)?);
                    self.commands.device().cmd_copy_buffer_to_image(
                        self.commands.recording_handle(),
                        self.staging.handle.raw,
                        raw,
                        transfer_dst,
                        &[copy],
                    );
                }
            }
            let shader_read = Layout::SHADER_READ_ONLY_OPTIMAL;
            self.commands
                .transition_layout(raw, FULL_COLOUR_RANGE, transfer_dst, shader_read);
        }
        self.submit_and_wait()?;
        Ok(image)
    }
}

#[test]
fn pieces_fit_the_staging_buffer_and_cover_each_row_once() {
    for (format, kind, layers, size) in [
        (
            vk::Format::R8G8B8A8_SRGB,
            ImageKind::Texture2d,
            1,
            [3001, 1999],
        ),
        (
            vk::Format::BC7_SRGB_BLOCK,
            ImageKind::Texture2d,
            1,
            [4098, 2502],
        ),
        (
            vk::Format::R16G16B16A16_SFLOAT,
            ImageKind::Cube,
            6,
            [800, 800],
        ),
        (
            vk::Format::R16G16B16A16_SFLOAT,
            ImageKind::Texture3d { depth: 3 },
            1,
            [900, 700],
        ),
    ] {
        let spec = ImageSpec {
            kind,
            ..ImageSpec::new(format, size, layers, Usage::SAMPLED)
        };
        let (side, block_bytes) = block_of(format);
        let bytes_of =
            |rows: u32| block_bytes * (size[0].div_ceil(side) * rows.div_ceil(side)) as usize;
        let slices = layers * spec.mip_extent(0).depth;
        let texels = vec![0; bytes_of(size[1]) * slices as usize];
        let mut next_row = 0;
        for (copy, piece) in image_pieces(&spec, 0, &texels) {
            let slice = copy.image_subresource.base_array_layer + copy.image_offset.z as u32;
            assert_eq!(slice * size[1] + copy.image_offset.y as u32, next_row);
            assert_eq!(piece.len(), bytes_of(copy.image_extent.height));
            assert!(piece.len() <= STAGING_BYTES);
            next_row += copy.image_extent.height;
        }
        assert_eq!(next_row, slices * size[1]);
    }
}
