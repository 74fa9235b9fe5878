//! Records one frame's command buffer: the dirty parts of the shadow maps, then the main pass.

use std::ops::Range;

use ash::{Device, vk};

use super::context::RenderContext;
use super::frame_slot::{FrameSlot, TIMESTAMP_QUERIES};
use super::scene::{Draw, DrawList, ItemSnapshot};
use super::shadows::{ShadowRedraw, TexelRect};
use super::target::TargetRegion;
use super::uniforms::ShadowConstants;
use super::vulkan::{FULL_COLOUR_RANGE, GpuImage, Owned, colour_layer, extent};
use crate::canvas::{Canvas, DirtyStrip, FontAtlas, Layer};
use crate::level::AlphaMode;

const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;
/// The numbers of the descriptor sets, as the shaders have them.
const FRAME_SET: u32 = 0;
const MATERIAL_SET: u32 = 1;
/// The vertex shader of the sky and the fade makes one triangle that covers the view.
const FULL_SCREEN_TRIANGLE: Range<u32> = 0..3;
/// The pixels that are cleared beyond the region that is drawn.
const CLEAR_BORDER: u32 = 4;

/// An item, with its draws as a range of the frame's draw list.
pub type ItemDraws<'a> = (&'a ItemSnapshot, &'a Range<usize>);

#[derive(Clone, Copy, PartialEq)]
enum PassKind {
    Surfaces { has_hole: bool },
    ShadowCasters,
}

/// Records the passes of one frame into its slot's command buffer.
pub struct Recorder<'a> {
    device: &'a Device,
    commands: vk::CommandBuffer,
    context: &'a RenderContext,
    slot: &'a FrameSlot,
    frame_set: vk::DescriptorSet,
    draw_list: &'a DrawList,
}

impl<'a> Recorder<'a> {
    /// # Safety
    /// The slot must have just begun, with the list's instances at the start of its stream buffer.
    /// `frame_set` must be the slot's own. It and the context must outlive the frame.
    pub unsafe fn start(
        context: &'a RenderContext,
        slot: &'a FrameSlot,
        frame_set: vk::DescriptorSet,
        list: &'a DrawList,
    ) -> Self {
        let recorder = Self {
            device: slot.commands.device(),
            commands: slot.commands.recording_handle(),
            context,
            slot,
            frame_set,
            draw_list: list,
        };
        // SAFETY: the slot's last frame has finished, and no pass is open yet.
        unsafe {
            recorder.device.cmd_reset_query_pool(
                recorder.commands,
                slot.timestamps.raw,
                0,
                TIMESTAMP_QUERIES,
            );
            recorder.write_timestamp(0);
        }
        recorder
    }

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

    /// Draws the casters into one dirty rectangle of a shadow map.
    ///
    /// # Safety
    /// The maps and the items must be of this context and outlive the frame, and each range of draws
    /// must have been gathered from its item.
    pub unsafe fn shadow_pass<'b>(
        &self,
        redraw: &ShadowRedraw,
        casters: impl Iterator<Item = ItemDraws<'b>>,
    ) {
        let rectangle = |TexelRect { min, max }| vk::Rect2D {
            offset: vk::Offset2D {
                x: min.x as i32,
                y: min.y as i32,
            },
            extent: extent((max - min).to_array()),
        };
        // SAFETY: the framebuffer was made for this pass and holds the rectangle, and the layout
        // has space for the matrix.
        unsafe {
            self.begin_pass(
                &self.context.shadow_pass,
                &redraw.maps.framebuffers[redraw.layer],
                rectangle(redraw.viewport),
                rectangle(redraw.dirty_rect),
            );
            self.device.cmd_push_constants(
                self.commands,
                self.context.pipeline_layout.raw,
                vk::ShaderStageFlags::VERTEX,
                0,
                bytemuck::bytes_of(&ShadowConstants {
                    clip_from_world: redraw.clip_from_world,
                }),
            );
            for (snapshot, range) in casters {
                let draws = &self.draw_list.draws[range.clone()];
                self.draw_item(snapshot, draws, PassKind::ShadowCasters);
            }
            self.device.cmd_end_render_pass(self.commands);
        }
    }

    /// Draws the views, which ends the frame.
    ///
    /// # Safety
    /// The target and the items must be of this context and outlive the frame, and each range of
    /// draws must have been gathered from its item. The canvas's layers must follow the instances in
    /// the slot's stream buffer.
    pub unsafe fn main_pass<'b>(
        self,
        TargetRegion {
            target,
            image,
            size,
        }: TargetRegion,
        items: impl Iterator<Item = ItemDraws<'b>> + Clone,
        canvas: &Canvas,
        has_fade: bool,
        has_hole: bool,
    ) {
        let pass_kind = PassKind::Surfaces { has_hole };
        let pipelines = &self.context.pipelines;
        // A runtime's filter reads past the part that is drawn, and must not find an old frame
        // there.
        let clear_size = [0, 1].map(|axis| (size[axis] + CLEAR_BORDER).min(target.size[axis]));
        // SAFETY: passed on to the caller.
        unsafe {
            self.begin_pass(
                &self.context.main_pass,
                &target.framebuffers[image],
                extent(size).into(),
                extent(clear_size).into(),
            );
            self.draw_triangles(
                &pipelines.overlay_depth_tested,
                canvas.vertex_range(Layer::HiddenArea),
            );
            for (snapshot, range) in items.clone() {
                let (solid, _) = self.split_solid_and_blended((snapshot, range));
                self.draw_item(snapshot, solid, pass_kind);
            }
            self.draw_triangles(&pipelines.sky, FULL_SCREEN_TRIANGLE);
            // The overlay goes before the glass, which then tints the arc behind it and not the arc
            // in front of it.
            self.draw_triangles(
                &pipelines.overlay_depth_tested,
                canvas.vertex_range(Layer::World),
            );
            for (snapshot, range) in items {
                let (_, blended) = self.split_solid_and_blended((snapshot, range));
                self.draw_item(snapshot, blended, pass_kind);
            }
            if has_fade {
                self.draw_triangles(&pipelines.fade, FULL_SCREEN_TRIANGLE);
            }
            self.draw_triangles(&pipelines.overlay_on_top, canvas.vertex_range(Layer::Top));
            self.draw_triangles(
                &pipelines.overlay_depth_tested,
                canvas.vertex_range(Layer::Front),
            );
            self.device.cmd_end_render_pass(self.commands);
            self.write_timestamp(1);
        }
    }

    fn split_solid_and_blended(&self, (snapshot, range): ItemDraws) -> (&[Draw], &[Draw]) {
        let draws = &self.draw_list.draws[range.clone()];
        let is_solid = |draw: &Draw| {
            snapshot.item.geometry.drawables[draw.drawable as usize].alpha != AlphaMode::Blend
        };
        draws.split_at(draws.partition_point(is_solid))
    }

    /// # Safety
    /// The query must be unwritten since its reset, and no multiview pass open.
    unsafe fn write_timestamp(&self, query: u32) {
        if self.context.gpu.caps.timestamps {
            let stage = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
            // SAFETY: passed on to the caller.
            unsafe {
                self.device.cmd_write_timestamp(
                    self.commands,
                    stage,
                    self.slot.timestamps.raw,
                    query,
                )
            };
        }
    }

    /// # Safety
    /// The framebuffer must have been made for this pass and hold the area, and the caller
    /// must end the pass.
    unsafe fn begin_pass(
        &self,
        render_pass: &Owned<vk::RenderPass>,
        framebuffer: &Owned<vk::Framebuffer>,
        viewport_rect: vk::Rect2D,
        area: vk::Rect2D,
    ) {
        let furthest_depth = vk::ClearValue::default();
        let black = vk::ClearValue {
            color: vk::ClearColorValue {
                float32: [0.0, 0.0, 0.0, 1.0],
            },
        };
        let clears = [furthest_depth, black];
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(render_pass.raw)
            .framebuffer(framebuffer.raw)
            .render_area(area)
            .clear_values(&clears);
        let viewport = vk::Viewport::default()
            .x(viewport_rect.offset.x as f32)
            .y(viewport_rect.offset.y as f32)
            .width(viewport_rect.extent.width as f32)
            .height(viewport_rect.extent.height as f32)
            .max_depth(1.0);
        // SAFETY: passed on to the caller.
        unsafe {
            self.device
                .cmd_begin_render_pass(self.commands, &info, vk::SubpassContents::INLINE);
            // A multiview pass forgets what was bound before it.
            self.bind_set(FRAME_SET, self.frame_set, &[]);
            self.device.cmd_set_viewport(self.commands, 0, &[viewport]);
            self.device.cmd_set_scissor(self.commands, 0, &[area]);
        }
    }

    /// # Safety
    /// The set must have the layout of its number, and outlive the frame. There must be an offset
    /// within each of its dynamic buffers.
    unsafe fn bind_set(&self, number: u32, set: vk::DescriptorSet, offsets: &[u32]) {
        // SAFETY: passed on to the caller.
        unsafe {
            self.device.cmd_bind_descriptor_sets(
                self.commands,
                GRAPHICS,
                self.context.pipeline_layout.raw,
                number,
                &[set],
                offsets,
            )
        }
    }

    /// # Safety
    /// The draws must have been gathered from this item, and the render pass that `pass_kind`
    /// names be open.
    unsafe fn draw_item(&self, snapshot: &ItemSnapshot, draws: &[Draw], pass_kind: PassKind) {
        let ItemSnapshot {
            item,
            lods,
            bindings,
        } = snapshot;
        let level = &*item.geometry;
        if draws.is_empty() {
            return;
        }
        let Self {
            device, commands, ..
        } = *self;
        // SAFETY: these are the two streams that a level's pipelines read, and its indices.
        unsafe {
            device.cmd_bind_vertex_buffers(
                commands,
                0,
                &[
                    level.vertices.handle.raw,
                    self.slot.transient_buffer.handle.raw,
                ],
                &[0, 0],
            );
            device.cmd_bind_index_buffer(
                commands,
                lods.indices.handle.raw,
                0,
                vk::IndexType::UINT32,
            );
        }
        let mut bound_pipeline = None;
        let mut bound_material = None;
        for draw in draws {
            let drawable = &level.drawables[draw.drawable as usize];
            let (pipeline, material) = match (pass_kind, drawable.alpha) {
                (PassKind::Surfaces { has_hole }, _) => (
                    &level.pipelines[drawable.pipeline as usize]
                        [usize::from(has_hole || draw.is_clipped)],
                    drawable.material,
                ),
                (PassKind::ShadowCasters, AlphaMode::Mask) => {
                    (&self.context.pipelines.masked_caster, drawable.material)
                }
                // Any material will do for an opaque shadow.
                (PassKind::ShadowCasters, _) if draw.is_clipped => {
                    (&self.context.pipelines.clipped_caster, 0)
                }
                (PassKind::ShadowCasters, _) => (&self.context.pipelines.opaque_caster, 0),
            };
            // SAFETY: the ranges come from the level's own clusters, and the instances are in the
            // stream.
            unsafe {
                if bound_pipeline != Some(pipeline.raw) {
                    device.cmd_bind_pipeline(commands, GRAPHICS, pipeline.raw);
                    bound_pipeline = Some(pipeline.raw);
                }
                if bound_material != Some(material) {
                    let (set, offset) = level.materials.descriptor_set(bindings, material);
                    self.bind_set(MATERIAL_SET, set, &[offset]);
                    bound_material = Some(material);
                }
                let Range { start, end } = draw.instances;
                device.cmd_draw_indexed(
                    commands,
                    draw.indices.len() as u32,
                    end - start,
                    draw.indices.start,
                    drawable.first_vertex,
                    start,
                );
            }
        }
    }

    /// # Safety
    /// The main pass must be open. If the pipeline reads vertices, they must follow the instances
    /// in the stream.
    unsafe fn draw_triangles(&self, pipeline: &Owned<vk::Pipeline>, vertices: Range<u32>) {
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
