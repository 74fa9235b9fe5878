//! Records and submits frames, two of which can be in flight.

use std::sync::Arc;

use arrayvec::ArrayVec;
use bytemuck::Zeroable;
use glam::Vec3;

use super::frustum::Viewer;
use super::light::{CASCADES, Lamps, ShadowPatch, Shadows};
use super::pass::Pass;
use super::recorder::{LevelDraws, Recorder};
use super::scene::{DrawList, GpuLevel, Poses, Staged};
use super::slot::{InUse, Slot};
use super::target::Target;
use super::uniforms::{FrameUniform, Hole};
use super::view::View;
use super::vulkan::{Binding, Handover, Sets};
use crate::canvas::Canvas;
use crate::error::Result;
use crate::math::Bounds;
use crate::settings::RenderSettings;

/// The CPU records one while the GPU draws the other. A third would only add delay.
const FRAMES_IN_FLIGHT: usize = 2;

/// All that a frame shows. While a level loads there is only the sky and the canvas.
pub struct Frame<'a> {
    pub level: Option<&'a Arc<GpuLevel>>,
    /// A second model, laid over the level and lit like it. It casts no shadow.
    pub glaze: Option<&'a Arc<GpuLevel>>,
    pub poses: &'a Poses,
    /// In world space.
    pub hole: Option<Hole>,
    pub canvas: &'a Canvas,
    pub fade: f32,
    pub vignette: f32,
    pub settings: &'a RenderSettings,
}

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
    shadows: Shadows,
    lamps: Lamps,
    /// The level that the shadows and lamps are of.
    level: Option<Arc<GpuLevel>>,
    /// And the poses.
    poses: Poses,
    list: DrawList,
    /// Where the head is. The GPU gets every position relative to it.
    origin: Vec3,
    uniform: FrameUniform,
    pub stats: Stats,
    pub pass: Arc<Pass>,
}

impl Renderer {
    pub fn new(pass: &Arc<Pass>) -> Result<Self> {
        let shadows = Shadows::new(pass)?;
        let mut slots = Vec::new();
        let mut contents = Vec::new();
        for _ in 0..FRAMES_IN_FLIGHT {
            let slot = Slot::new(&pass.gpu)?;
            contents.push(vec![
                Binding::Uniform {
                    buffer: slot.uniform.handle.raw,
                    offset: 0,
                    size: size_of::<FrameUniform>(),
                },
                Binding::Texture(shadows.image.view.raw),
                Binding::Sampler(pass.shadow_sampler.raw),
                Binding::Texture(pass.glyphs.view.raw),
                Binding::Sampler(pass.glyph_sampler.raw),
            ]);
            slots.push(slot);
        }
        Ok(Self {
            slots,
            current: 0,
            // SAFETY: the bindings are in the layout's order, and the renderer keeps all that they
            // name.
            sets: unsafe { pass.frame_layout.sets(&contents) }?,
            shadows,
            lamps: Lamps::default(),
            level: None,
            poses: Poses::default(),
            list: DrawList::default(),
            origin: Vec3::ZERO,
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

    /// The latest frame, to which more can be added between `record` and `submit`.
    pub(super) fn slot(&self) -> &Slot {
        &self.slots[self.current]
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

    fn follow_level(&mut self, level: Option<&Arc<GpuLevel>>, poses: &Poses) {
        if self.level.as_ref().map(Arc::as_ptr) != level.map(Arc::as_ptr) {
            self.level = level.cloned();
            self.lamps = level.map(|level| level.lamps.clone()).unwrap_or_default();
            self.shadows
                .forget(level.map_or(Bounds::EMPTY, |level| level.bounds));
            self.poses = Poses::default();
        }
        let Some(level) = level else { return };
        for &number in &level.restless {
            for place in poses.changes_of(&level.drawables[number as usize], &self.poses) {
                self.shadows.disturb(place);
            }
        }
        self.poses.copy_from(poses);
    }

    fn fill_uniform(&mut self, frame: &Frame, [width, height]: [u32; 2]) {
        let sun = frame.level.map(|level| level.sun).unwrap_or_default();
        let uniform = &mut self.uniform;
        uniform.towards_sun = sun.towards;
        uniform.sun_colour = sun.colour * frame.settings.sun;
        uniform.shadow_texel = 0.0;
        uniform.exposure = frame.settings.exposure;
        uniform.lamp_count = self.lamps.brightest(self.origin, &mut uniform.lamps);
        if let Some(hole) = frame.hole {
            uniform.hole = Hole {
                centre: hole.centre - self.origin,
                ..hole
            };
        }
        uniform.fade = frame.fade;
        uniform.vignette = frame.vignette;
        uniform.aspect = width as f32 / height as f32;
    }

    /// Returns the number, the patch and the draws of each shadow map that must be drawn again.
    fn gather_shadows<'a>(
        &mut self,
        staged: Staged<'a>,
        settings: &RenderSettings,
    ) -> ArrayVec<(usize, ShadowPatch, LevelDraws<'a>), CASCADES> {
        let level = staged.level;
        let mut stale = ArrayVec::new();
        if !settings.shadows || settings.sun <= 0.0 || level.bounds.is_empty() {
            return stale;
        }
        for (number, cascade, patch) in self.shadows.follow(self.origin, level.sun.towards) {
            let range = self
                .list
                .gather(staged, &cascade.viewer(patch, settings), self.origin);
            stale.push((number, patch, LevelDraws { staged, range }));
        }
        if let Some(placement) = self.shadows.placement(self.origin) {
            self.uniform.shadow_from_world = placement.finest_from_world;
            self.uniform.shadow_shifts = placement.shifts;
            self.uniform.shadow_texel = placement.finest_texel;
        }
        stale
    }

    fn count(&mut self, seen: &[LevelDraws]) {
        self.stats.triangles = 0;
        self.stats.draws = 0;
        for LevelDraws { staged, range } in seen {
            for draw in &self.list.draws[range.clone()] {
                let triangles = staged.lods.clusters[draw.cluster as usize].index_count / 3;
                self.stats.triangles += u64::from(triangles) * draw.instances.len() as u64;
                self.stats.draws += 1;
            }
        }
    }

    /// Records a frame into one of the target's images, which it leaves in
    /// `COLOR_ATTACHMENT_OPTIMAL`.
    pub fn record(
        &mut self,
        target: &Arc<Target>,
        image: usize,
        frame: &Frame,
        views: &[View],
    ) -> Result<()> {
        assert!(
            target.is_for(&self.pass),
            "the target was made for another pass"
        );
        self.wait_for_room()?;
        self.current = (self.current + 1) % FRAMES_IN_FLIGHT;
        self.origin = frame.canvas.eye;
        self.follow_level(frame.level, frame.poses);
        self.fill_uniform(frame, target.size);

        self.list.clear();
        let viewer = Viewer::of_views(views, target.size[1], frame.settings);
        let mut seen = ArrayVec::<LevelDraws, 2>::new();
        for level in [frame.level, frame.glaze].into_iter().flatten() {
            assert!(
                level.is_for(&self.pass),
                "the level was uploaded for another pass"
            );
            let staged = Staged::new(level, frame.poses, frame.settings);
            seen.push(LevelDraws {
                staged,
                range: self.list.gather(staged, &viewer, self.origin),
            });
        }
        self.count(&seen);
        let stale_shadows = match frame.level {
            Some(level) => self.gather_shadows(
                Staged::new(level, frame.poses, frame.settings),
                frame.settings,
            ),
            None => ArrayVec::new(),
        };

        let in_use = InUse {
            _levels: [frame.level.cloned(), frame.glaze.cloned()],
            target: target.clone(),
            image,
        };
        let [hidden_area, world, top] = frame.canvas.layers();
        let instances = bytemuck::cast_slice(&self.list.instances);
        let slot = &mut self.slots[self.current];
        slot.begin(in_use, &[instances, hidden_area, world, top])?;
        // SAFETY: the slot has just begun with these instances and this canvas, and holds the
        // levels and the target. All are of this pass, as checked above, and the renderer keeps the
        // rest.
        unsafe {
            let recorder =
                Recorder::start(&self.pass, slot, self.sets.raw[self.current], &self.list);
            for (cascade, patch, casters) in &stale_shadows {
                recorder.shadow_pass(&self.shadows, *cascade, *patch, casters);
            }
            let veiled = frame.fade > 0.0 || frame.vignette > 0.0;
            recorder.main_pass(
                target,
                image,
                &seen,
                frame.canvas,
                veiled,
                frame.hole.is_some(),
            );
        }
        Ok(())
    }

    /// Submits the recorded frame, as seen from `views`, which may be fresher than those it was
    /// recorded with.
    pub fn submit(&mut self, views: &[View], handover: Handover) -> Result<()> {
        self.uniform.set_views(views, self.origin);
        let slot = &mut self.slots[self.current];
        slot.uniform.write(0, bytemuck::bytes_of(&self.uniform));
        slot.commands.submit(handover)
    }
}
