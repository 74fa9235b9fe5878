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

/// The CPU records one while the GPU draws the other. A third would only add delay.
const FRAMES_IN_FLIGHT: usize = 2;

const HAZE_PER_METRE: f32 = 0.0007;
const EVERYWHERE: Bounds = Bounds {
    min: Vec3::MIN,
    max: Vec3::MAX,
};

#[derive(Clone, Copy, Default)]
pub struct Stats {
    /// Of the level, in the views; shadows are not counted.
    pub triangles: u64,
    pub draws: u32,
    /// Of the latest frame that has finished, where the device has timestamps.
    pub gpu_ms: Option<f32>,
}

pub struct Renderer {
    slots: Vec<Slot>,
    current: usize,
    /// One for each slot.
    sets: Sets,
    glyphs: GpuImage,
    shadows: Shadows,
    lamp_shadows: LampShadows,
    lamps: Box<LampList>,
    /// The patches of shadow maps that this frame draws, and where their draws are in the list.
    redraws: Vec<Redraw>,
    casters: Vec<Range<usize>>,
    blanks: Blanks,
    /// The level that the shadows and lamps are of.
    level: Option<Arc<GpuLevel>>,
    /// And the poses.
    poses: Poses,
    /// And how many of its masks were sharp.
    sharp_masks: usize,
    occlusion: Occlusion,
    list: DrawList,
    /// Where the head is. The GPU gets every position relative to it.
    origin: Vec3,
    /// Where the level stands in the scene.
    model: Miniature,
    uniform: FrameUniform,
    /// For single pictures: a frame draws every shadow that is due, however long that takes.
    pub is_patient: bool,
    pub stats: Stats,
    pub pass: Arc<Pass>,
}

impl Renderer {
    pub fn new(pass: &Arc<Pass>) -> Result<Self> {
        let shadows = Shadows::new(pass)?;
        let glyphs = Uploader::new(&pass.gpu, &Progress::default())?.texture(
            "glyphs",
            vk::Format::R8_UNORM,
            Font::SIZE,
            &Font::get().distances,
        )?;
        let slots = (0..FRAMES_IN_FLIGHT).map(|_| Slot::new(&pass.gpu));
        Ok(Self {
            slots: slots.collect::<Result<_>>()?,
            current: 0,
            // SAFETY: they bind nothing yet, and each frame fills its own.
            sets: unsafe { pass.frame_layout.sets(&vec![Vec::new(); FRAMES_IN_FLIGHT]) }?,
            glyphs,
            shadows,
            lamp_shadows: LampShadows::new(pass, &[], Vec3::ZERO)?,
            lamps: Box::new(LampList::zeroed()),
            redraws: Vec::new(),
            casters: Vec::new(),
            blanks: Blanks::new(&pass.gpu)?,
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
            pass: pass.clone(),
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

    /// The latest frame's picture, between `record` and `submit`.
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

    /// Keeps an image that the latest frame is copied to, until that frame is done.
    pub(super) fn hold(&mut self, copy: Arc<GpuImage>) {
        if let Some(in_use) = &mut self.slots[self.current].in_use {
            in_use._copy = Some(copy);
        }
    }

    /// What one of the latest frames drew into `target`, once it has been submitted.
    pub(super) fn submitted_to(&self, target: &Target) -> Option<&InUse> {
        let submitted = self
            .slots
            .iter()
            .filter(|slot| !slot.commands.is_recording());
        submitted
            .flat_map(|slot| &slot.in_use)
            .find(|in_use| std::ptr::eq(&*in_use.target, target))
    }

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
        for &number in &level.restless {
            for place in poses.changes_of(&level.drawables[number as usize], &self.poses) {
                self.shadows.disturb(place);
                self.lamp_shadows.disturb(place);
            }
        }
        self.poses.copy_from(poses);
        Ok(())
    }

    fn follow_masks(
        &mut self,
        Staged {
            level, dressing, ..
        }: Staged,
    ) {
        if std::mem::replace(&mut self.sharp_masks, dressing.sharp_masks) != dressing.sharp_masks {
            self.shadows.disturb(CentredBox::of(level.bounds));
            self.lamp_shadows.disturb(CentredBox::of(level.bounds));
        }
    }

    /// Fills the current slot's descriptor set. That slot's last frame must have finished.
    fn bind(&mut self, ambience: &Ambience) {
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
        let bindings = own.into_iter().chain(ambience.bindings(&self.blanks));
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
        let shown = frame.shown().unwrap_or(EVERYWHERE);
        uniform.shown_min = shown.min - self.origin;
        uniform.shown_max = shown.max - self.origin;
        uniform.is_a_model = frame.model.is_some().into();
        uniform.haze_per_metre = HAZE_PER_METRE * self.model.scale;
        uniform.fade = frame.fade;
        uniform.vignette = frame.vignette;
        uniform.aspect = width as f32 / height as f32;
    }

    /// Finds the patches of the shadow maps that must be drawn again, and their draws.
    fn gather_shadows(&mut self, staged: Option<Staged>, frame: &Frame, lights: &Lights) {
        self.redraws.clear();
        self.casters.clear();
        self.uniform.shadow_texel = 0.0;
        let Some(staged) = staged else { return };
        self.follow_masks(staged);
        let (origin, settings) = (self.origin, frame.settings);
        if settings.shadows && lights.sun.shines() && !staged.level.bounds.is_empty() {
            self.shadows.follow(
                origin,
                lights.sun.towards,
                frame.shown(),
                settings,
                &mut self.redraws,
            );
            if let Some(placement) = self.shadows.placement(origin) {
                self.uniform.shadow_from_world = placement.first_from_world;
                self.uniform.shadow_shifts = placement.shifts;
                self.uniform.shadow_texel = placement.first_texel;
            }
        }
        if lights.lamp_strength > 0.0 {
            self.lamp_shadows
                .follow(origin, settings, self.is_patient, &mut self.redraws);
        }
        for redraw in &self.redraws {
            self.casters
                .push(self.list.gather(staged, &redraw.viewer, None, origin));
        }
    }

    fn count(&mut self, seen: &[LevelDraws]) {
        self.stats.triangles = 0;
        self.stats.draws = 0;
        for LevelDraws { range, .. } in seen {
            for draw in &self.list.draws[range.clone()] {
                let triangles = draw.indices.len() / 3;
                self.stats.triangles += triangles as u64 * draw.instances.len() as u64;
                self.stats.draws += 1;
            }
        }
    }

    /// Records a frame, and leaves its image in `COLOR_ATTACHMENT_OPTIMAL`.
    pub fn record(&mut self, easel: Easel, frame: &Frame, views: &[View]) -> Result<()> {
        let Easel {
            target,
            image,
            size,
        } = easel;
        assert!(
            target.is_for(&self.pass) && size[0] <= target.size[0] && size[1] <= target.size[1],
            "the target was made for another pass, or for smaller frames"
        );
        self.wait_for_room()?;
        self.current = (self.current + 1) % FRAMES_IN_FLIGHT;
        self.model = frame
            .model
            .map_or(Miniature::LIFE_SIZE, |model| model.place);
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
        let dressed = |level: &Arc<GpuLevel>| (level.materials.dressing(), level.clone());
        let levels = [frame.level, frame.glaze].map(|level| level.map(dressed));
        let mut seen = ArrayVec::<LevelDraws, 2>::new();
        for (dressing, level) in levels.iter().flatten() {
            assert!(
                level.is_for(&self.pass),
                "the level was uploaded for another pass"
            );
            let staged = Staged::new(level, dressing, frame.poses, frame.settings);
            seen.push(LevelDraws {
                staged,
                range: self.list.gather(staged, &viewer, occlusion, self.origin),
            });
        }
        self.count(&seen);
        let casting = frame.level.map(|_| seen[0].staged);
        let lights = frame.lights();
        self.gather_shadows(casting, frame, &lights);
        self.fill_uniform(frame, &lights, size);
        self.bind(frame.ambience());

        let in_use = InUse {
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
        let after_the_vertices = vertices.clone().map(<[u8]>::len).sum();
        let strips = &frame.canvas.lettering.fresh;
        let slot = &mut self.slots[self.current];
        slot.begin(
            in_use,
            vertices.chain(strips.iter().map(|strip| &strip.distances[..])),
        )?;
        // SAFETY: the slot has just begun with these instances and this canvas, and holds the
        // levels and the target. All are of this pass, as checked above, and the renderer keeps the
        // rest.
        unsafe {
            let recorder =
                Recorder::start(&self.pass, slot, self.sets.raw[self.current], &self.list);
            self.shadows.maps.prepare(&slot.commands);
            self.lamp_shadows.maps.prepare(&slot.commands);
            recorder.letter(&self.glyphs, strips, after_the_vertices);
            if let Some(staged) = casting {
                for (redraw, range) in self.redraws.iter().zip(self.casters.iter().cloned()) {
                    recorder.shadow_pass(redraw, &LevelDraws { staged, range });
                }
            }
            let veiled = frame.fade > 0.0 || frame.vignette > 0.0;
            recorder.main_pass(easel, &seen, frame.canvas, veiled, frame.hole.is_some());
        }
        Ok(())
    }

    /// Submits the recorded frame, as seen from `views`, which may be fresher than those it was
    /// recorded with.
    pub fn submit(&mut self, views: &[View], handover: Handover) -> Result<()> {
        self.uniform.set_views(views, &self.model, self.origin);
        let slot = &mut self.slots[self.current];
        slot.uniform.write(0, bytemuck::bytes_of(&self.uniform));
        slot.lamps.write(0, self.lamps.bytes());
        slot.commands.submit(handover)
    }
}
