//! Records and submits frames, two of which can be in flight.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use arrayvec::ArrayVec;
use ash::vk;
use bytemuck::Zeroable;
use glam::{Vec2, Vec3};

use super::blit::RenderedImage;
use super::context::RenderContext;
use super::frame::Frame;
use super::frame_slot::{FrameResources, FrameSlot, GpuCost};
use super::frustum::{CentredBox, Viewer};
use super::indirect::FallbackTextures;
use super::lamp_list::LampList;
use super::occlusion::{EdgeBudget, OcclusionCuller};
use super::overdraw::Overdraw;
use super::recorder::Recorder;
use super::scene::{DrawList, ItemSnapshot};
use super::shadows::{
    CasterHistory, LampShadows, LevelMapSides, LevelMaps, ShadowRedraw, SunShadows, casters,
};
use super::target::{RenderTarget, TargetRegion};
use super::uniforms::{FrameUniform, Hole};
use super::view::View;
use super::vulkan::{
    Binding, Buffer, CommandBuffer, DescriptorSets, GpuImage, ImageKind, PresentSync, Uploader,
};
use crate::canvas::FontAtlas;
use crate::error::Result;
use crate::jobs::{Allocation, AllocationThread};
use crate::lighting::{Lamp, Lights};
use crate::math::{Bounds, Miniature};
use crate::progress::Progress;

/// The CPU records one frame while the GPU draws the other. A third would only add latency.
const FRAMES_IN_FLIGHT: usize = 2;

const HAZE_PER_METRE: f32 = 0.0007;
const UNBOUNDED: Bounds = Bounds {
    min: Vec3::MIN,
    max: Vec3::MAX,
};

#[derive(Clone, Copy, Default)]
pub struct Stats {
    /// The items' triangles that the views draw. Shadow passes are not counted.
    pub triangles: u64,
    pub draws: u32,
    /// The GPU time of the latest frame that has finished, where the device has timestamps.
    pub gpu_ms: Option<f32>,
    /// How often that frame's opaque surfaces shaded each sample, where the device can count them.
    pub overdraw: Option<f32>,
}

/// Culls, records and submits frames, and owns the shadow maps that are cached between them.
pub struct Renderer {
    slots: Vec<FrameSlot>,
    current: usize,
    /// The frame's descriptor sets, one for each slot.
    frame_sets: DescriptorSets,
    glyph_atlas: GpuImage,
    sun_shadows: SunShadows,
    lamp_shadows: LampShadows,
    /// The sides of the maps that the level needs, and such maps while they are being made.
    wanted_sides: LevelMapSides,
    pending_maps: Option<Allocation<LevelMaps>>,
    pub allocations: AllocationThread,
    lamps: Box<LampList>,
    /// The rectangles of shadow maps that this frame draws.
    redraws: Vec<ShadowRedraw>,
    /// For each of the frame's items, where its draws for the views are in the draw list.
    view_ranges: Vec<Range<usize>>,
    /// For each redraw, and within it each caster, where its draws are in the draw list.
    caster_ranges: Vec<Range<usize>>,
    fallbacks: FallbackTextures,
    /// The lamps that `lamp_shadows` was made for.
    level_lamps: Arc<[Lamp]>,
    caster_history: CasterHistory,
    occlusion: OcclusionCuller,
    occlusion_budget: EdgeBudget,
    draw_list: DrawList,
    has_prepass: bool,
    /// The head's position. The GPU gets every position relative to it (camera-relative rendering).
    origin: Vec3,
    /// Where the level stands in render space.
    miniature: Miniature,
    uniform: FrameUniform,
    /// Whether a frame draws every dirty shadow map, however long that takes, as single images
    /// need.
    pub draws_all_shadows: bool,
    pub stats: Stats,
    pub context: Arc<RenderContext>,
}

impl Renderer {
    pub fn new(context: &Arc<RenderContext>) -> Result<Self> {
        let sun_shadows = SunShadows::new(context)?;
        let sides = LevelMapSides::new(0, false);
        let LevelMaps { lamps, .. } = LevelMaps::new(context, sides, &sun_shadows.maps)?;
        let progress = Progress::default();
        let mut uploader = Uploader::new(&context.gpu, &progress)?;
        let glyphs = uploader.texture(
            "glyphs",
            vk::Format::R8_UNORM,
            FontAtlas::SIZE,
            ImageKind::Texture2d,
            &[&FontAtlas::get().texels],
        )?;
        let slots = (0..FRAMES_IN_FLIGHT).map(|_| FrameSlot::new(&context.gpu));
        Ok(Self {
            slots: slots.collect::<Result<_>>()?,
            current: 0,
            // SAFETY: they bind nothing yet, and each frame fills its own.
            frame_sets: unsafe {
                context
                    .frame_layout
                    .allocate_sets(&vec![Vec::new(); FRAMES_IN_FLIGHT])
            }?,
            glyph_atlas: glyphs,
            sun_shadows,
            lamp_shadows: LampShadows::new(lamps, &[], Vec3::ZERO),
            wanted_sides: sides,
            pending_maps: None,
            allocations: AllocationThread::start(),
            lamps: Box::new(LampList::zeroed()),
            redraws: Vec::new(),
            view_ranges: Vec::new(),
            caster_ranges: Vec::new(),
            fallbacks: FallbackTextures::new(&mut uploader)?,
            draws_all_shadows: false,
            level_lamps: Arc::default(),
            caster_history: CasterHistory::default(),
            occlusion: OcclusionCuller::new(),
            occlusion_budget: EdgeBudget::new(),
            draw_list: DrawList::default(),
            has_prepass: true,
            origin: Vec3::ZERO,
            miniature: Miniature::LIFE_SIZE,
            uniform: FrameUniform::zeroed(),
            stats: Stats::default(),
            context: context.clone(),
        })
    }

    fn wait_for_slot(&mut self, index: usize) -> Result<()> {
        if let Some(GpuCost { ms, overdraw }) = self.slots[index].wait()? {
            self.stats.gpu_ms = ms;
            self.stats.overdraw = overdraw.map(|it| it.opaque_colour);
            self.has_prepass = overdraw.is_none_or(Overdraw::needs_prepass);
        }
        Ok(())
    }

    /// Waits until the next frame can be recorded. Call it before reading poses, so that the wait
    /// doesn't age them.
    pub fn wait_for_free_slot(&mut self) -> Result<()> {
        self.wait_for_slot((self.current + 1) % FRAMES_IN_FLIGHT)
    }

    /// Waits for the frame that was submitted last.
    pub fn wait_for_last_frame(&mut self) -> Result<()> {
        self.wait_for_slot(self.current)
    }

    /// The latest frame's image, between `record` and `submit`.
    pub fn recorded_image(&self) -> RenderedImage<'_> {
        let slot = &self.slots[self.current];
        let FrameResources {
            target,
            image,
            size,
            ..
        } = slot.resources.as_ref().expect("a frame has been recorded");
        let layout = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
        // SAFETY: a recorded frame has ended its passes, and the slot holds its target.
        unsafe { RenderedImage::new(&slot.commands, target.images[*image], *size, layout) }
    }

    /// The latest frame's commands, between `record` and `submit`, and what it keeps alive.
    pub(super) fn recorded_frame(&mut self) -> (&CommandBuffer, &mut FrameResources) {
        let slot = &mut self.slots[self.current];
        (
            &slot.commands,
            slot.resources.as_mut().expect("a frame has been recorded"),
        )
    }

    /// The resources of one of the latest frames that drew into `target`, once it has been
    /// submitted.
    pub(super) fn submitted_frame(&self, target: &RenderTarget) -> Option<&FrameResources> {
        let submitted = self
            .slots
            .iter()
            .filter(|slot| !slot.commands.is_recording());
        submitted
            .flat_map(|slot| &slot.resources)
            .find(|resources| std::ptr::eq(&*resources.target, target))
    }

    /// Orders the shadow maps that the level needs, and takes them once they are made.
    fn update_level_maps(&mut self) -> Result<()> {
        let present = LevelMapSides {
            lamps: self.lamp_shadows.maps.side,
            tints: self.sun_shadows.tints.side,
        };
        if self.pending_maps.is_none() && present != self.wanted_sides {
            let (context, sun_maps) = (self.context.clone(), self.sun_shadows.maps.clone());
            let sides = self.wanted_sides;
            let make = move || LevelMaps::new(&context, sides, &sun_maps);
            self.pending_maps = Some(self.allocations.allocate(make));
        }
        let timeout = if self.draws_all_shadows {
            Duration::MAX
        } else {
            Duration::ZERO
        };
        if let Some(LevelMaps { lamps, tints }) = Allocation::take(&mut self.pending_maps, timeout)?
        {
            let lamp_shadows = LampShadows::new(lamps, &self.level_lamps, self.origin);
            let old = std::mem::replace(&mut self.lamp_shadows, lamp_shadows);
            self.allocations.free(old.maps);
            self.allocations.free(self.sun_shadows.replace_tints(tints));
        }
        Ok(())
    }

    /// Resets the shadow maps for a new level, and invalidates them where a caster has changed.
    fn invalidate_shadows(&mut self, items: &[ItemSnapshot], frame: &Frame) -> Result<()> {
        let lamps = &frame.level_lights.lamps;
        if self.caster_history.is_other_level(items) || !Arc::ptr_eq(&self.level_lamps, lamps) {
            self.lamp_shadows =
                LampShadows::new(self.lamp_shadows.maps.clone(), lamps, self.origin);
            self.level_lamps = lamps.clone();
            let is_tinted = casters(items).any(|it| it.item.geometry.has_tinted_glass);
            self.wanted_sides = LevelMapSides::new(lamps.len(), is_tinted);
            self.sun_shadows.reset(self.caster_history.reset(items));
        }
        self.update_level_maps()?;
        self.caster_history.update(items, &frame.poses, |bounds| {
            self.sun_shadows.invalidate(bounds);
            self.lamp_shadows.invalidate(bounds);
        });
        Ok(())
    }

    /// Fills the current slot's descriptor set. That slot's last frame must have finished.
    fn update_descriptor_set(&mut self, frame: &Frame, target: &RenderTarget) {
        let slot = &mut self.slots[self.current];
        let whole = |buffer: &Buffer| Binding::Buffer {
            buffer: buffer.handle.raw,
            offset: 0,
            size: buffer.size,
        };
        let own = [
            whole(&slot.uniform),
            Binding::Texture(self.sun_shadows.maps.target.image.view.raw),
            Binding::Sampler(self.context.shadow_sampler.raw),
            Binding::Texture(self.glyph_atlas.view.raw),
            Binding::Sampler(self.context.linear_sampler.raw),
            whole(&slot.lamps),
            Binding::Texture(self.lamp_shadows.maps.target.image.view.raw),
        ];
        let for_glass = [&self.sun_shadows.tints.target, &target.transmission.target];
        let picture = frame.picture.as_ref().map(|picture| &*picture.0);
        let bindings = own
            .into_iter()
            .chain(frame.environment().bindings(picture, &self.fallbacks))
            .chain(for_glass.map(|it| Binding::Texture(it.image.view.raw)));
        if bindings.clone().eq(slot.bindings.iter().copied()) {
            return;
        }
        slot.bindings.clear();
        slot.bindings.extend(bindings);
        // SAFETY: the bindings are in the layout's order, and no frame uses the set. What the
        // renderer does not keep of them, the frame holds.
        unsafe {
            self.context
                .frame_layout
                .write(self.frame_sets.raw[self.current], &slot.bindings)
        };
    }

    fn fill_uniform(&mut self, frame: &Frame, lights: &Lights, [width, height]: [u32; 2]) {
        let uniform = &mut self.uniform;
        uniform.towards_sun = lights.sun.towards;
        uniform.sun_colour = lights.sun.colour;
        uniform.exposure = frame.settings.exposure * frame.environment().exposure.gain;
        uniform.environment = frame.environment().uniform(lights, self.origin);
        self.lamps.fill(
            &self.lamp_shadows,
            self.origin,
            lights.lamp_strength,
            frame.settings.lamp_shadows,
            frame.environment().irradiance.total_weight(),
        );
        uniform.lamp_words = self.lamps.used_mask_words();
        uniform.hole = frame.hole.map_or(Hole::zeroed(), |hole| Hole {
            centre: hole.centre - self.origin,
            ..hole
        });
        let clip_box = frame.clip_box().unwrap_or(UNBOUNDED);
        uniform.clip_box_min = clip_box.min - self.origin;
        uniform.clip_box_max = clip_box.max - self.origin;
        uniform.is_miniature = frame.miniature.is_some().into();
        uniform.haze_per_metre = HAZE_PER_METRE * self.miniature.scale;
        uniform.fade = frame.fade;
        uniform.vignette = frame.vignette;
        uniform.aspect = width as f32 / height as f32;
        uniform.inverse_size = Vec2::new(width as f32, height as f32).recip();
        uniform.sample_count = self.context.samples.as_raw();
        uniform.pixel_tangent = frame.views[0].pixel_tangent(height);
        uniform.has_sun_tints = self.sun_shadows.has_tints().into();
    }

    /// Finds the dirty rectangles of the shadow maps, and gathers their draws.
    fn gather_shadows(&mut self, items: &[ItemSnapshot], frame: &Frame, lights: &Lights) {
        self.redraws.clear();
        self.caster_ranges.clear();
        self.uniform.shadow_texel_size = 0.0;
        let (origin, settings) = (self.origin, &frame.settings);
        let has_casters = casters(items).any(|caster| caster.item.caster_bounds().is_some());
        if settings.shadows && lights.sun.shines() && has_casters {
            self.sun_shadows.update(
                origin,
                lights.sun.towards,
                frame.clip_box(),
                settings,
                &mut self.redraws,
            );
            if let Some(placement) = self.sun_shadows.placement(origin) {
                self.uniform.shadow_from_world = placement.first_from_world;
                let [middle, widest, close_up] = placement.shifts;
                self.uniform.cascade_shifts = [middle, widest];
                self.uniform.close_up_shift = close_up;
                self.uniform.shadow_texel_size = placement.first_texel_size;
            }
        }
        if lights.lamp_strength > 0.0 {
            self.lamp_shadows
                .update(origin, settings, self.draws_all_shadows, &mut self.redraws);
        }
        for redraw in &self.redraws {
            self.caster_ranges.extend(casters(items).map(|caster| {
                self.draw_list
                    .gather(caster, &frame.poses, &redraw.viewer, None, origin)
            }));
        }
    }

    /// Begins the draw list with what the views see of each item, in an image `height` pixels high.
    fn gather_views(&mut self, items: &[ItemSnapshot], frame: &Frame, height: u32) {
        let in_world = frame
            .views
            .iter()
            .map(|view| view.in_world(&self.miniature));
        let views = ArrayVec::<View, 2>::from_iter(in_world);
        let viewer = Viewer {
            clip_box: frame.clip_box().map(CentredBox::from_bounds),
            ..Viewer::from_views(&views, height, &frame.settings)
        };
        let edges = frame.occluders().and_then(|occluders| {
            let max_edges = self.occlusion_budget.begin_frame(self.origin)?;
            Some(self.occlusion.rasterise(occluders, &views, max_edges))
        });
        let occlusion = edges.map(|_| &self.occlusion);
        self.draw_list.clear();
        self.view_ranges.clear();
        self.view_ranges.extend(items.iter().map(|item| {
            self.draw_list
                .gather(item, &frame.poses, &viewer, occlusion, self.origin)
        }));
        if let Some(edges) = edges {
            self.occlusion_budget
                .end_frame(edges, self.draw_list.occluded_triangles);
        }
        let draws = &self.draw_list.draws;
        let triangles = draws
            .iter()
            .map(|draw| (draw.indices.len() / 3) as u64 * draw.instances.len() as u64);
        self.stats.triangles = triangles.sum();
        self.stats.draws = draws.len() as u32;
    }

    /// Records a frame, and leaves its image in `COLOR_ATTACHMENT_OPTIMAL`.
    pub fn record(&mut self, region: TargetRegion, frame: &Frame) -> Result<()> {
        let TargetRegion {
            target,
            image,
            size,
        } = region;
        assert!(
            target.is_for(&self.context) && size[0] <= target.size[0] && size[1] <= target.size[1],
            "the target was made for another pass, or for smaller frames"
        );
        self.wait_for_free_slot()?;
        self.current = (self.current + 1) % FRAMES_IN_FLIGHT;
        self.miniature = frame
            .miniature
            .map_or(Miniature::LIFE_SIZE, |miniature| miniature.placement);
        self.origin = self.miniature.point_to_world(frame.canvas.camera);
        let mut items = self.slots[self.current].recycle_items()?;
        for item in &frame.items {
            assert!(
                item.geometry.is_for(&self.context),
                "the geometry was uploaded for another pass"
            );
            item.set_viewer_position(self.origin);
            items.push(ItemSnapshot::new(item, &frame.settings));
        }

        self.gather_views(&items, frame, size[1]);
        self.invalidate_shadows(&items, frame)?;
        let lights = frame.lights();
        self.gather_shadows(&items, frame, &lights);
        self.fill_uniform(frame, &lights, size);
        self.update_descriptor_set(frame, target);

        let resources = FrameResources {
            items,
            _picture: frame.picture.clone(),
            _environment: frame.environment().clone(),
            _shadow_maps: [
                self.lamp_shadows.maps.clone(),
                self.sun_shadows.tints.clone(),
            ],
            copy_targets: ArrayVec::new(),
            target: target.clone(),
            image,
            size,
        };
        let instances: &[u8] = bytemuck::cast_slice(&self.draw_list.instances);
        let vertices = std::iter::once(instances)
            .chain(frame.canvas.layers())
            .chain(frame.canvas.flat_shapes.bytes());
        let strips_offset = vertices.clone().map(<[u8]>::len).sum();
        let strips = &frame.canvas.line_cache.dirty_strips;
        let slot = &mut self.slots[self.current];
        slot.begin(
            resources,
            vertices.chain(strips.iter().map(|strip| &strip.texels[..])),
            &self.allocations,
        )?;
        let items = &slot.resources.as_ref().expect("the slot has begun").items;
        // SAFETY: the slot has just begun with these instances and this canvas, and holds the
        // items and the target. All are of this context, as checked above, and the renderer keeps
        // the rest. The ranges were gathered in the order in which they are taken here.
        unsafe {
            let recorder = Recorder::start(
                &self.context,
                slot,
                self.frame_sets.raw[self.current],
                &self.draw_list,
            );
            for sampled in [
                &self.sun_shadows.maps.target,
                &self.sun_shadows.tints.target,
                &self.lamp_shadows.maps.target,
                &target.transmission.target,
            ] {
                sampled.ensure_layout(&slot.commands);
            }
            recorder.upload_text_strips(&self.glyph_atlas, strips, strips_offset);
            let caster_ranges = self.caster_ranges.chunks(casters(items).count().max(1));
            // With no casters there are no ranges, and the maps must still be cleared.
            for (redraw, ranges) in self
                .redraws
                .iter()
                .zip(caster_ranges.chain(std::iter::repeat(&[][..])))
            {
                recorder.shadow_pass(redraw, casters(items).zip(ranges));
            }

            recorder.main_pass(
                region,
                items.iter().zip(&self.view_ranges),
                frame,
                self.has_prepass,
            );
        }
        Ok(())
    }

    /// Submits the recorded frame, as seen from `views`, which may be fresher than those it was
    /// recorded with (late latching).
    pub fn submit(&mut self, views: &[View], semaphores: PresentSync) -> Result<()> {
        self.uniform.set_views(views, &self.miniature, self.origin);
        let slot = &mut self.slots[self.current];
        slot.uniform.write(0, bytemuck::bytes_of(&self.uniform));
        slot.lamps.write(0, self.lamps.bytes());
        slot.commands.submit(semaphores)
    }
}
