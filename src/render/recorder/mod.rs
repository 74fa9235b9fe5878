//! Records one frame's command buffer: the dirty parts of the shadow maps, then the main pass.

mod canvas;

use std::ops::Range;

use ash::{Device, vk};

use super::context::RenderContext;
use super::frame::Frame;
use super::frame_slot::{FrameSlot, TIMESTAMP_QUERIES};
use super::scene::{Draw, DrawList, ItemSnapshot};
use super::shadows::{ShadowRedraw, TexelRect};
use super::target::TargetRegion;
use super::uniforms::ShadowConstants;
use super::vulkan::{Owned, extent};
use crate::canvas::Layer;
use crate::level::AlphaMode;

const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;
/// The numbers of the descriptor sets, as the shaders have them.
const FRAME_SET: u32 = 0;
const MATERIAL_SET: u32 = 1;
/// The vertex shader of the sky and the fade makes one triangle that covers the view.
const FULL_SCREEN_TRIANGLE: Range<u32> = 0..3;
/// The pixels that are cleared beyond the region that is drawn.
const CLEAR_BORDER: u32 = 4;

/// A triangle's corners snap to the grid of subpixels, which tilts its depth. Each depth layer is
/// nearer by the slope over this many subpixels.
const LAYER_BIAS_SUBPIXELS: f32 = 6.0;

/// An item, with its draws as a range of the frame's draw list.
pub type ItemDraws<'a> = (&'a ItemSnapshot, &'a Range<usize>);

#[derive(Clone, Copy, PartialEq)]
enum PassKind {
    DepthPrepass,
    Surfaces { has_hole: bool },
    ShadowCasters,
    TintedCasters,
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
            if let Some(counter) = &slot.sample_counter {
                counter.reset(recorder.commands);
            }
            recorder.write_timestamp(0);
        }
        recorder
    }

    /// Draws the casters into one dirty rectangle of a shadow map.
    ///
    /// # Safety
    /// The maps and the items must be of this context and outlive the frame, and each range of draws
    /// must have been gathered from its item.
    pub unsafe fn shadow_pass<'b>(
        &self,
        redraw: &ShadowRedraw,
        casters: impl Iterator<Item = ItemDraws<'b>> + Clone,
    ) {
        let rectangle = |TexelRect { min, max }| vk::Rect2D {
            offset: vk::Offset2D {
                x: min.x as i32,
                y: min.y as i32,
            },
            extent: extent((max - min).to_array()),
        };
        let depths = (
            &self.context.shadow_pass,
            &redraw.maps,
            PassKind::ShadowCasters,
        );
        let tints = (redraw.tints.as_ref())
            .map(|it| (&self.context.tint_pass, it, PassKind::TintedCasters));
        for (render_pass, maps, pass_kind) in std::iter::once(depths).chain(tints) {
            // SAFETY: the framebuffer was made for this pass and holds the rectangle, and the layout
            // has space for the matrix.
            unsafe {
                self.begin_pass(
                    render_pass,
                    &maps.framebuffers[redraw.layer],
                    rectangle(redraw.viewport),
                    rectangle(redraw.dirty_rect),
                    1.0,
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
                for caster in casters.clone() {
                    let (solid, tinted) = self.split_solid_and_blended(caster);
                    let draws = if pass_kind == PassKind::TintedCasters {
                        tinted
                    } else {
                        solid
                    };
                    self.draw_item(caster.0, draws, pass_kind);
                }
                self.device.cmd_end_render_pass(self.commands);
            }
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
        frame: &Frame,
        has_prepass: bool,
    ) {
        let (canvas, has_hole) = (&frame.canvas, frame.hole.is_some());
        let pass_kind = PassKind::Surfaces { has_hole };
        let pipelines = &self.context.pipelines;
        // A runtime's filter reads past the part that is drawn, and must not find an old frame
        // there.
        let clear_size = [0, 1].map(|axis| (size[axis] + CLEAR_BORDER).min(target.size[axis]));
        let first_frosted = |item: ItemDraws| {
            let mut blended = self.split_solid_and_blended(item).1.iter();
            blended
                .position(|draw| item.0.item.geometry.drawables[draw.drawable as usize].is_frosted)
        };
        let mut has_frosted_glass = items.clone().any(|item| first_frosted(item).is_some());
        let [first_half, second_half] = &self.context.split_main_pass;
        // SAFETY: passed on to the caller.
        unsafe {
            let begin = |render_pass| {
                self.begin_pass(
                    render_pass,
                    &target.framebuffers[image],
                    extent(size).into(),
                    extent(clear_size).into(),
                    0.0,
                )
            };
            begin(if has_frosted_glass {
                first_half
            } else {
                &self.context.main_pass
            });
            self.draw_triangles(
                &pipelines.overlay_depth_tested,
                canvas.vertex_range(Layer::HiddenArea),
            );
            // Mesa 22's software driver crashes on a query that begins before any pipeline is bound.
            self.device
                .cmd_bind_pipeline(self.commands, GRAPHICS, pipelines.sky.raw);
            // Any surface may have the hole in it, and the prepass would close that.
            let prepass = (has_prepass && !has_hole).then_some(PassKind::DepthPrepass);
            for (pass, kind) in [(0, prepass), (1, Some(pass_kind))] {
                let draw = || {
                    let Some(kind) = kind else { return };
                    for item in items.clone() {
                        self.draw_item(item.0, self.split_solid_and_blended(item).0, kind);
                    }
                };
                match &self.slot.sample_counter {
                    Some(counter) => counter.count(self.commands, pass, draw),
                    None => draw(),
                }
            }
            self.draw_triangles(&pipelines.sky, FULL_SCREEN_TRIANGLE);

            // The overlay goes before the glass, which then tints the arc behind it and not the arc
            // in front of it.
            self.draw_flat_shapes(canvas);
            self.draw_triangles(
                &pipelines.overlay_depth_tested,
                canvas.vertex_range(Layer::World),
            );
            for (snapshot, range) in items {
                let (_, mut blended) = self.split_solid_and_blended((snapshot, range));
                // Frosted glass shows all that is drawn before the farthest piece of it.
                if has_frosted_glass && let Some(first) = first_frosted((snapshot, range)) {
                    self.draw_item(snapshot, &blended[..first], pass_kind);
                    blended = &blended[first..];
                    self.device.cmd_end_render_pass(self.commands);
                    target
                        .transmission
                        .fill(&self.slot.commands, target.images[image], size);
                    begin(second_half);
                    has_frosted_glass = false;
                }
                self.draw_item(snapshot, blended, pass_kind);
            }
            if frame.fade > 0.0 || frame.vignette > 0.0 {
                self.draw_triangles(&pipelines.fade, FULL_SCREEN_TRIANGLE);
            }
            self.draw_triangles(&pipelines.picture, canvas.vertex_range(Layer::Picture));
            self.draw_triangles(&pipelines.overlay_on_top, canvas.vertex_range(Layer::Top));
            self.draw_triangles(
                &pipelines.overlay_depth_tested,
                canvas.vertex_range(Layer::Front),
            );
            if self.context.keeps_depth {
                self.finish_depth(frame, size);
            }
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
        clear_grey: f32,
    ) {
        let furthest_depth = vk::ClearValue::default();
        let colour = vk::ClearValue {
            color: vk::ClearColorValue {
                float32: [clear_grey, clear_grey, clear_grey, 1.0],
            },
        };
        let clears = [furthest_depth, colour];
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
        // SAFETY: these are the two streams that a level's pipelines read.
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
        }
        let mut bound_pipeline = None;
        let mut bound_material = None;
        let mut bound_layer = None;
        let mut bound_indices = None;
        let subpixels = 1 << self.context.gpu.caps.limits.sub_pixel_precision_bits;
        let fixed = &self.context.pipelines;
        for draw in draws {
            let drawable = &level.drawables[draw.drawable as usize];
            let mut tint_pipeline = None;
            let (pipeline, material) = match (pass_kind, drawable.alpha) {
                (PassKind::Surfaces { has_hole }, _) => {
                    let variant = usize::from(has_hole || draw.is_clipped);
                    let pipeline = |index: u8| &level.pipelines[usize::from(index)][variant];
                    tint_pipeline = drawable.tint_pipeline.map(pipeline);
                    (pipeline(drawable.pipeline), drawable.material)
                }
                (PassKind::DepthPrepass, _) if draw.is_clipped || !draw.is_in_prepass => continue,
                (PassKind::DepthPrepass, _) => (&fixed.depth_prepass[drawable.facing as usize], 0),
                (PassKind::TintedCasters, _) => (&fixed.tinted_caster, drawable.material),
                (PassKind::ShadowCasters, AlphaMode::Mask) => {
                    (&fixed.masked_caster, drawable.material)
                }
                // Any material will do for an opaque shadow.
                (PassKind::ShadowCasters, _) if draw.is_clipped => (&fixed.clipped_caster, 0),
                (PassKind::ShadowCasters, _) => (&fixed.opaque_caster, 0),
            };
            for pipeline in tint_pipeline.into_iter().chain([pipeline]) {
                // SAFETY: the ranges come from the level's own clusters, and the instances are in the
                // stream.
                unsafe {
                    if bound_pipeline.replace(pipeline.raw) != Some(pipeline.raw) {
                        device.cmd_bind_pipeline(commands, GRAPHICS, pipeline.raw);
                    }
                    if bound_material.replace(material) != Some(material) {
                        let (set, offset) = level.materials.descriptor_set(bindings, material);
                        self.bind_set(MATERIAL_SET, set, &[offset]);
                    }
                    let layer = drawable.depth_layer;
                    if matches!(
                        pass_kind,
                        PassKind::DepthPrepass | PassKind::Surfaces { .. }
                    ) && bound_layer.replace(layer) != Some(layer)
                    {
                        let slope = f32::from(layer) * LAYER_BIAS_SUBPIXELS / subpixels as f32;
                        device.cmd_set_depth_bias(commands, 0.0, 0.0, slope);
                    }
                    let clusters = if draw.is_of_whole_mesh {
                        &level.whole_meshes
                    } else {
                        lods
                    };
                    let indices = clusters.indices.handle.raw;
                    if bound_indices.replace(indices) != Some(indices) {
                        device.cmd_bind_index_buffer(commands, indices, 0, vk::IndexType::UINT32);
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
    }
}
