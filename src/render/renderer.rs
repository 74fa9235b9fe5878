//! Records and submits frames, two of which can be in flight.

use std::ops::Range;
use std::sync::Arc;

use arrayvec::ArrayVec;
use ash::vk;
use bytemuck::Zeroable;
use glam::Vec3;

use super::finished::Finished;
use super::frame::Frame;
use super::frustum::{CentredBox, Viewer};
use super::light::{Ambience, Blanks, LampList, LampShadows, Redraw, Shadows};
use super::occlusion::Occlusion;
use super::pass::Pass;
use super::recorder::{LevelDraws, Recorder};
use super::scene::{DrawList, GpuLevel, Poses, Staged};
use super::slot::{InUse, Slot};
use super::target::{Easel, Target};
use super::uniforms::{FrameUniform, Hole};
use super::view::View;
use super::vulkan::{Binding, Buffer, GpuImage, Handover, Sets, Uploader};
use crate::canvas::Font;
use crate::error::Result;
use crate::light::Lights;
use crate::math::{Bounds, Miniature};
use crate::progress::Progress;

/// The CPU records one frame while the GPU draws the other. A third would only add latency.
const FRAMES_IN_FLIGHT: usize = 2;

const HAZE_PER_METRE: f32 = 0.0007;
const EVERYWHERE: Bounds = Bounds {
    min: Vec3::MIN,
    max: Vec3::MAX,
};

#[derive(Clone, Copy, Default)]
pub struct Stats {
    /// The level's triangles that the views draw. Shadow passes are not counted.
    pub triangles: u64,
    pub draws: u32,
    /// The GPU time of the latest frame that has finished, where the device has timestamps.
    pub gpu_ms: Option<f32>,
}

/// Culls, records and submits frames, and owns the shadow maps that are cached between them.
pub struct Renderer {
    slots: Vec<Slot>,
    current: usize,
    /// The frame's descriptor sets, one for each slot.
    sets: Sets,
    glyphs: GpuImage,
    shadows: Shadows,
    lamp_shadows: LampShadows,
    lamps: Box<LampList>,
    /// The rectangles of shadow maps that this frame draws.
    redraws: Vec<Redraw>,
    /// For each redraw, where its draws are in the list.
    casters: Vec<Range<usize>>,
    blanks: Blanks,
    /// The level that the shadow maps and lamps belong to.
    level: Option<Arc<GpuLevel>>,
    /// The poses that the shadow maps were last checked against.
    poses: Poses,
    /// How many of the level's alpha masks were fully loaded at that check.
    sharp_masks: usize,
    occlusion: Occlusion,
    list: DrawList,
    /// The head's position. The GPU gets every position relative to it (camera-relative rendering).
    origin: Vec3,
    /// Where the level stands in render space.
    model: Miniature,
    uniform: FrameUniform,
    /// Whether a frame draws every dirty shadow map, however long that takes, as single images
    /// need.
    pub is_patient: bool,
    pub stats: Stats,
    pub pass: Arc<Pass>,
}

impl Renderer {
    pub fn new(context: &Arc<Pass>) -> Result<Self> {
        let sun_shadows = Shadows::new(context)?;
        let glyphs = Uploader::new(&context.gpu, &Progress::default())?.texture(
            "glyphs",
            vk::Format::R8_UNORM,
            Font::SIZE,
            &Font::get().distances,
        )?;
        let slots = (0..FRAMES_IN_FLIGHT).map(|_| Slot::new(&context.gpu));
        Ok(Self {
            slots: slots.collect::<Result<_>>()?,
            current: 0,
            // SAFETY: they bind nothing yet, and each frame fills its own.
            sets: unsafe {
                context
                    .frame_layout
                    .sets(&vec![Vec::new(); FRAMES_IN_FLIGHT])
            }?,
            glyphs,
            shadows: sun_shadows,
            lamp_shadows: LampShadows::new(context, &[], Vec3::ZERO)?,
            lamps: Box::new(LampList::zeroed()),
            redraws: Vec::new(),
            casters: Vec::new(),
            blanks: Blanks::new(&context.gpu)?,
            is_patient: false,
            level: None,
            poses: Poses::default(),
            sharp_masks: 0,
            occlusion: Occlusion::new(),
            list: DrawList::default(),
            origin: Vec3::ZERO,
            model: Miniature::LIFE_SIZE,
            uniform: FrameUniform::zeroed(),
            stats: Stats::default(),
            pass: context.clone(),
        })
    }

    fn wait_for(&mut self, index: usize) -> Result<()> {
        if let Some(gpu_ms) = self.slots[index].wait()? {
            self.stats.gpu_ms = Some(gpu_ms);
        }
        Ok(())
    }

    /// Waits until the next frame can be recorded. Call it before reading poses, so that the wait
    /// doesn't age them.
    pub fn wait_for_room(&mut self) -> Result<()> {
        self.wait_for((self.current + 1) % FRAMES_IN_FLIGHT)
    }

    /// Waits for the frame that was submitted last.
    pub fn finish(&mut self) -> Result<()> {
        self.wait_for(self.current)
    }

    /// The latest frame's image, between `record` and `submit`.
    pub fn recorded(&self) -> Finished<'_> {
        let slot = &self.slots[self.current];
        let InUse {
            target,
            image,
            size,
            ..
        } = slot.in_use.as_ref().expect("a frame has been recorded");
        let layout = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
        // SAFETY: a recorded frame has ended its passes, and the slot holds its target.
        unsafe { Finished::new(&slot.commands, target.images[*image], *size, layout) }
    }

    /// Keeps alive an image that the latest frame is blitted to, until that frame is done.
    pub(super) fn hold(&mut self, mirror_image: Arc<GpuImage>) {
        if let Some(resources) = &mut self.slots[self.current].in_use {
            resources._copy = Some(mirror_image);
        }
    }

    /// The resources of one of the latest frames that drew into `target`, once it has been
    /// submitted.
    pub(super) fn submitted_to(&self, target: &Target) -> Option<&InUse> {
        let submitted = self
            .slots
            .iter()
            .filter(|slot| !slot.commands.is_recording());
        submitted
            .flat_map(|slot| &slot.in_use)
            .find(|resources| std::ptr::eq(&*resources.target, target))
    }

    /// Resets the shadow maps for a new level, and invalidates them where a caster has moved or
    /// faded.
    fn follow_level(&mut self, level: Option<&Arc<GpuLevel>>, poses: &Poses) -> Result<()> {
        if self.level.as_ref().map(Arc::as_ptr) != level.map(Arc::as_ptr) {
            let lamps = level.map_or(&[][..], |level| &level.fixtures.lamps);
            self.lamp_shadows = LampShadows::new(&self.pass, lamps, self.origin)?;
            self.level = level.cloned();
            self.shadows
                .forget(level.map_or(Bounds::EMPTY, |level| level.bounds));
            self.poses = Poses::default();
        }
        let Some(level) = level else { return Ok(()) };
        level.note_eye(self.origin);
        for &index in &level.restless {
            for bounds in poses.changes_of(&level.drawables[index as usize], &self.poses) {
                self.shadows.disturb(bounds);
                self.lamp_shadows.disturb(bounds);
            }
        }
        self.poses.copy_from(poses);
        Ok(())
    }

    /// Invalidates all shadow maps when an alpha mask has streamed in, since it changes their
    /// shapes.
    fn follow_masks(
        &mut self,
        Staged {
            level,
            dressing: bindings,
            ..
        }: Staged,
    ) {
        if std::mem::replace(&mut self.sharp_masks, bindings.sharp_masks) != bindings.sharp_masks {
            self.shadows.disturb(CentredBox::of(level.bounds));
            self.lamp_shadows.disturb(CentredBox::of(level.bounds));
        }
    }

    /// Fills the current slot's descriptor set. That slot's last frame must have finished.
    fn bind(&mut self, environment: &Ambience) {
        let slot = &mut self.slots[self.current];
        let whole = |buffer: &Buffer| Binding::Buffer {
            buffer: buffer.handle.raw,
            offset: 0,
            size: buffer.size,
        };
        let own = [
            whole(&slot.uniform),
            Binding::Texture(self.shadows.maps.image.view.raw),
            Binding::Sampler(self.pass.shadow_sampler.raw),
            Binding::Texture(self.glyphs.view.raw),
            Binding::Sampler(self.pass.smooth_sampler.raw),
            whole(&slot.lamps),
            Binding::Texture(self.lamp_shadows.maps.image.view.raw),
        ];
        let bindings = own.into_iter().chain(environment.bindings(&self.blanks));
        if bindings.clone().eq(slot.bound.iter().copied()) {
            return;
        }
        slot.bound.clear();
        slot.bound.extend(bindings);
        // SAFETY: the bindings are in the layout's order, and no frame uses the set. What the
        // renderer does not keep of them, the frame holds.
        unsafe {
            self.pass
                .frame_layout
                .write(self.sets.raw[self.current], &slot.bound)
        };
    }

    fn fill_uniform(&mut self, frame: &Frame, lights: &Lights, [width, height]: [u32; 2]) {
        let uniform = &mut self.uniform;
        uniform.towards_sun = lights.sun.towards;
        uniform.sun_colour = lights.sun.colour;
        uniform.exposure = frame.settings.exposure * frame.ambience().adaptation.gain;
        uniform.ambience = frame.ambience().uniform(lights, self.origin);
        self.lamps.fill(
            &self.lamp_shadows,
            self.origin,
            lights.lamp_strength,
            frame.settings.lamp_shadows,
            frame.ambience().grids.presence(),
        );
        uniform.lamp_words = self.lamps.words();
        uniform.hole = frame.hole.map_or(Hole::zeroed(), |hole| Hole {
            centre: hole.centre - self.origin,
            ..hole
        });
        let clip_box = frame.shown().unwrap_or(EVERYWHERE);
        uniform.shown_min = clip_box.min - self.origin;
        uniform.shown_max = clip_box.max - self.origin;
        uniform.is_a_model = frame.model.is_some().into();
        uniform.haze_per_metre = HAZE_PER_METRE * self.model.scale;
        uniform.fade = frame.fade;
        uniform.vignette = frame.vignette;
        uniform.aspect = width as f32 / height as f32;
    }

    /// Finds the dirty rectangles of the shadow maps, and gathers their draws.
    fn gather_shadows(&mut self, snapshot: Option<Staged>, frame: &Frame, lights: &Lights) {
        self.redraws.clear();
        self.casters.clear();
        self.uniform.shadow_texel = 0.0;
        let Some(snapshot) = snapshot else { return };
        self.follow_masks(snapshot);
        let (origin, settings) = (self.origin, frame.settings);
        if settings.shadows && lights.sun.shines() && !snapshot.level.bounds.is_empty() {
            self.shadows.follow(
                origin,
                lights.sun.towards,
                frame.shown(),
                settings,
                &mut self.redraws,
            );
            if let Some(placement) = self.shadows.placement(origin) {
                self.uniform.shadow_from_world = placement.first_from_world;
                let [middle, widest, close_up] = placement.shifts;
                self.uniform.shadow_shifts = [middle, widest];
                self.uniform.close_up_shift = close_up;
                self.uniform.shadow_texel = placement.first_texel;
            }
        }
        if lights.lamp_strength > 0.0 {
            self.lamp_shadows
                .follow(origin, settings, self.is_patient, &mut self.redraws);
        }
        for redraw in &self.redraws {
            self.casters
                .push(self.list.gather(snapshot, &redraw.viewer, None, origin));
        }
    }

    fn count(&mut self, level_draws: &[LevelDraws]) {
        self.stats.triangles = 0;
        self.stats.draws = 0;
        for LevelDraws { range, .. } in level_draws {
            for draw in &self.list.draws[range.clone()] {
                let triangles = draw.indices.len() / 3;
                self.stats.triangles += triangles as u64 * draw.instances.len() as u64;
                self.stats.draws += 1;
            }
        }
    }

    /// Records a frame, and leaves its image in `COLOR_ATTACHMENT_OPTIMAL`.
    pub fn record(&mut self, region: Easel, frame: &Frame, views: &[View]) -> Result<()> {
        let Easel {
            target,
            image,
            size,
        } = region;
        assert!(
            target.is_for(&self.pass) && size[0] <= target.size[0] && size[1] <= target.size[1],
            "the target was made for another pass, or for smaller frames"
        );
        self.wait_for_room()?;
        self.current = (self.current + 1) % FRAMES_IN_FLIGHT;
        self.model = frame
            .model
            .map_or(Miniature::LIFE_SIZE, |miniature| miniature.place);
        self.origin = self.model.in_world(frame.canvas.eye);
        self.follow_level(frame.level, frame.poses)?;

        self.list.clear();
        let views =
            ArrayVec::<View, 2>::from_iter(views.iter().map(|view| view.in_world(&self.model)));
        let viewer = Viewer {
            shown: frame.shown().map(CentredBox::of),
            ..Viewer::of_views(&views, size[1], frame.settings)
        };
        let occluders = frame.occluders();
        if let Some(occluders) = occluders {
            self.occlusion.look(occluders, &views);
        }
        let occlusion = occluders.map(|_| &self.occlusion);
        let with_bindings = |level: &Arc<GpuLevel>| (level.materials.dressing(), level.clone());
        let levels = [frame.level, frame.glaze].map(|level| level.map(with_bindings));
        let mut level_draws = ArrayVec::<LevelDraws, 2>::new();
        for (bindings, level) in levels.iter().flatten() {
            assert!(
                level.is_for(&self.pass),
                "the level was uploaded for another pass"
            );
            let snapshot = Staged::new(level, bindings, frame.poses, frame.settings);
            level_draws.push(LevelDraws {
                staged: snapshot,
                range: self.list.gather(snapshot, &viewer, occlusion, self.origin),
            });
        }
        self.count(&level_draws);
        let caster_level = frame.level.map(|_| level_draws[0].staged);
        let lights = frame.lights();
        self.gather_shadows(caster_level, frame, &lights);
        self.fill_uniform(frame, &lights, size);
        self.bind(frame.ambience());

        let resources = InUse {
            _levels: levels.clone(),
            _ambience: frame.ambience().clone(),
            _lamp_maps: self.lamp_shadows.maps.clone(),
            _copy: None,
            target: target.clone(),
            image,
            size,
        };
        let instances: &[u8] = bytemuck::cast_slice(&self.list.instances);
        let vertices = std::iter::once(instances).chain(frame.canvas.layers());
        let strips_offset = vertices.clone().map(<[u8]>::len).sum();
        let strips = &frame.canvas.lettering.fresh;
        let slot = &mut self.slots[self.current];
        slot.begin(
            resources,
            vertices.chain(strips.iter().map(|strip| &strip.distances[..])),
        )?;
        // SAFETY: the slot has just begun with these instances and this canvas, and holds the
        // levels and the target. All are of this context, as checked above, and the renderer keeps
        // the rest.
        unsafe {
            let recorder =
                Recorder::start(&self.pass, slot, self.sets.raw[self.current], &self.list);
            self.shadows.maps.prepare(&slot.commands);
            self.lamp_shadows.maps.prepare(&slot.commands);
            recorder.letter(&self.glyphs, strips, strips_offset);
            if let Some(snapshot) = caster_level {
                for (redraw, range) in self.redraws.iter().zip(self.casters.iter().cloned()) {
                    recorder.shadow_pass(
                        redraw,
                        &LevelDraws {
                            staged: snapshot,
                            range,
                        },
                    );
                }
            }
            let has_fade = frame.fade > 0.0 || frame.vignette > 0.0;
            recorder.main_pass(
                region,
                &level_draws,
                frame.canvas,
                has_fade,
                frame.hole.is_some(),
            );
        }
        Ok(())
    }

    /// Submits the recorded frame, as seen from `views`, which may be fresher than those it was
    /// recorded with (late latching).
    pub fn submit(&mut self, views: &[View], semaphores: Handover) -> Result<()> {
        self.uniform.set_views(views, &self.model, self.origin);
        let slot = &mut self.slots[self.current];
        slot.uniform.write(0, bytemuck::bytes_of(&self.uniform));
        slot.lamps.write(0, self.lamps.bytes());
        slot.commands.submit(semaphores)
    }
}
