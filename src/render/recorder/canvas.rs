//! Records what the canvas holds: its new text, its triangles and its flat shapes.

use std::ops::Range;

use ash::vk;

use super::{GRAPHICS, Recorder};
use crate::canvas::{Canvas, DirtyStrip, FontAtlas, Layer};
use crate::render::frame::Frame;
use crate::render::uniforms::FlatConstants;
use crate::render::vulkan::{FULL_COLOUR_RANGE, GpuImage, Owned, colour_layer, extent};

impl Recorder<'_> {
    /// Copies newly rasterised strips of text into the SDF atlas.
    ///
    /// # Safety
    /// `glyphs` must be an atlas that outlives the frame, and the strips lie in the slot's stream
    /// buffer from `offset` on. No render pass may be open.
    pub unsafe fn upload_text_strips(
        &self,
        glyphs: &GpuImage,
        strips: &[DirtyStrip],
        mut offset: usize,
    ) {
        let shader_read = vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL;
        let transfer_dst = vk::ImageLayout::TRANSFER_DST_OPTIMAL;
        let image = glyphs.handle.raw;
        for DirtyStrip {
            top,
            texels: distances,
        } in strips
        {
            let width = FontAtlas::SIZE[0];
            let copy = vk::BufferImageCopy::default()
                .buffer_offset(offset as u64)
                .image_subresource(colour_layer(0))
                .image_offset(vk::Offset3D::default().y(*top as i32))
                .image_extent(extent([width, distances.len() as u32 / width]).into());
            // SAFETY: a strip is within the atlas, and the barriers order the copy after earlier
            // frames.
            unsafe {
                self.slot.commands.transition_layout(
                    image,
                    FULL_COLOUR_RANGE,
                    shader_read,
                    transfer_dst,
                );
                self.device.cmd_copy_buffer_to_image(
                    self.commands,
                    self.slot.transient_buffer.handle.raw,
                    image,
                    transfer_dst,
                    &[copy],
                );
                self.slot.commands.transition_layout(
                    image,
                    FULL_COLOUR_RANGE,
                    transfer_dst,
                    shader_read,
                );
            }
            offset += distances.len();
        }
    }

    /// # Safety
    /// The main pass must be open, and the shapes follow the canvas's layers in the stream.
    pub(super) unsafe fn draw_flat_shapes(&self, canvas: &Canvas) {
        let shapes = &canvas.flat_shapes;
        let Some(style) = shapes.style else { return };
        let pipelines = &self.context.pipelines;
        let triangles_offset = size_of_val(&self.draw_list.instances[..])
            + canvas.layers().map(<[u8]>::len).iter().sum::<usize>();
        let lines_offset = triangles_offset + size_of_val(&shapes.triangles[..]);
        let Self {
            device, commands, ..
        } = *self;
        // SAFETY: passed on to the caller. The layout has space for the constants.
        unsafe {
            device.cmd_push_constants(
                commands,
                self.context.pipeline_layout.raw,
                vk::ShaderStageFlags::VERTEX,
                0,
                bytemuck::bytes_of(&FlatConstants::new(style, canvas.camera)),
            );
            for (pipeline, offset, vertices, instances) in [
                (
                    &pipelines.flat_triangles,
                    triangles_offset,
                    3 * shapes.triangles.len(),
                    1,
                ),
                (&pipelines.flat_lines, lines_offset, 6, shapes.lines.len()),
            ] {
                device.cmd_bind_pipeline(commands, GRAPHICS, pipeline.raw);
                let stream = self.slot.transient_buffer.handle.raw;
                device.cmd_bind_vertex_buffers(commands, 0, &[stream], &[offset as u64]);
                device.cmd_draw(commands, vertices as u32, instances as u32, 0, 0);
            }
        }
    }

    /// Makes the depth buffer agree with the picture, which has the fade and the panels over the
    /// level.
    ///
    /// # Safety
    /// As for [`Self::draw_triangles`]. The pass must be at least `size`.
    pub(super) unsafe fn finish_depth(&self, frame: &Frame, size: [u32; 2]) {
        let (canvas, pipelines) = (&frame.canvas, &self.context.pipelines);
        // SAFETY: passed on to the caller.
        unsafe {
            if frame.fade >= 1.0 {
                let furthest =
                    vk::ClearAttachment::default().aspect_mask(vk::ImageAspectFlags::DEPTH);
                let area = vk::ClearRect::default()
                    .rect(extent(size).into())
                    .layer_count(1);
                self.device
                    .cmd_clear_attachments(self.commands, &[furthest], &[area]);
            }
            self.draw_triangles(&pipelines.depth_on_top, canvas.vertex_range(Layer::Top));
            self.draw_triangles(&pipelines.depth_in_front, canvas.vertex_range(Layer::Front));
        }
    }

    /// # Safety
    /// The main pass must be open. If the pipeline reads vertices, they must follow the instances
    /// in the stream.
    pub(super) unsafe fn draw_triangles(
        &self,
        pipeline: &Owned<vk::Pipeline>,
        vertices: Range<u32>,
    ) {
        if vertices.is_empty() {
            return;
        }
        let vertex_offset = size_of_val(&self.draw_list.instances[..]) as u64;
        // SAFETY: passed on to the caller.
        unsafe {
            self.device
                .cmd_bind_pipeline(self.commands, GRAPHICS, pipeline.raw);
            self.device.cmd_bind_vertex_buffers(
                self.commands,
                0,
                &[self.slot.transient_buffer.handle.raw],
                &[vertex_offset],
            );
            self.device
                .cmd_draw(self.commands, vertices.len() as u32, 1, vertices.start, 0);
        }
    }
}
