//! The description of one frame: the session composes it, and the renderer draws it.

use std::sync::Arc;

use arrayvec::ArrayVec;
use glam::Vec3;

use super::indirect::Environment;
use super::occlusion::Occluders;
use super::scene::{DrawItem, LevelPoses};
use super::uniforms::Hole;
use super::view::View;
use super::vulkan::GpuImage;
use crate::canvas::Canvas;
use crate::lighting::{LevelLights, Lights, Sun};
use crate::math::{Bounds, Miniature};
use crate::settings::RenderSettings;

/// An image of another frame, for a frame on the same device to show.
#[derive(Clone)]
pub struct Picture(pub(super) Arc<GpuImage>);

/// The overview's miniature: a part of the level, drawn small.
#[derive(Clone, Copy)]
pub struct MiniatureView {
    /// Where the miniature stands in stage space.
    pub placement: Miniature,
    /// The box, in world space, outside which the level is clipped away.
    pub clip_box: Bounds,
}

/// All that a frame shows. It borrows nothing, so it can go to another thread, and its lists keep
/// their capacity from frame to frame.
#[derive(Default)]
pub struct Frame {
    /// The eyes, or the window's camera: one for each view of the render pass.
    pub views: ArrayVec<View, 2>,
    /// The geometry to draw. The level goes first, since only the first item hides others by
    /// occlusion culling. Blended surfaces are sorted within each item, and drawn item by item.
    pub items: Vec<DrawItem>,
    pub poses: LevelPoses,
    pub level_lights: LevelLights,
    /// The sky, indirect light and exposure. `None` for plain daylight, whatever the level and the
    /// settings say.
    pub environment: Option<Environment>,
    /// The hole through walls, in world space.
    pub hole: Option<Hole>,
    /// With a miniature, the views and the canvas are in stage space, where it stands.
    pub miniature: Option<MiniatureView>,
    pub canvas: Canvas,
    /// The image that the canvas's picture layer shows. It takes the place of a sky's image.
    pub picture: Option<Picture>,
    /// How far the picture is faded to black, from 0 to 1.
    pub fade: f32,
    /// The strength of the comfort vignette, from 0 to 1.
    pub vignette: f32,
    pub settings: RenderSettings,
}

impl Frame {
    /// Begins a frame of `size` pixels for each view, which shows only a daylight sky.
    pub fn begin(&mut self, views: &[View], size: [u32; 2], settings: &RenderSettings) {
        self.views = views.iter().copied().collect();
        self.items.clear();
        self.poses.clear();
        self.level_lights = LevelLights::default();
        self.environment = None;
        self.hole = None;
        self.miniature = None;
        self.picture = None;
        self.canvas.begin(View::centre(views), size);
        self.fade = 0.0;
        self.vignette = 0.0;
        self.settings.clone_from(settings);
    }

    /// Shows the overview's dim room in place of the sky, for a frame that has no level. The views
    /// and the canvas stay as they are, since the miniature of nothing is at life size.
    pub fn show_empty_room(&mut self) {
        self.miniature = Some(MiniatureView {
            placement: Miniature::LIFE_SIZE,
            clip_box: Bounds::around(Vec3::ZERO, Vec3::ONE),
        });
    }

    pub(super) fn lights(&self) -> Lights {
        match (self.miniature, &self.environment) {
            // A miniature is there to be read, at night too.
            (Some(_), _) => Lights::daylight(Sun::NOON),
            (None, None) => Lights::daylight(Sun::AFTERNOON),
            (None, Some(environment)) => {
                let sky = environment.sky.as_ref().map(|sky| &sky.image);
                Lights::new(&self.level_lights, sky, &self.settings)
            }
        }
    }

    /// The environment that goes with [`Self::lights`].
    pub(super) fn environment(&self) -> &Environment {
        static PLAIN: Environment = Environment::PLAIN;
        match (self.miniature, &self.environment) {
            (None, Some(environment)) => environment,
            _ => &PLAIN,
        }
    }

    /// The occluders to cull with. `None` while walls may be seen through: by a peephole, in a
    /// miniature that is cut open, or where one has been taken out.
    pub(super) fn occluders(&self) -> Option<&Occluders> {
        let is_unclipped = self.hole.is_none() && self.miniature.is_none();
        let is_enabled = self.settings.culling && self.settings.occlusion;
        let level = self.items.first().filter(|item| item.is_in_place())?;
        let occluders = level.geometry.occluders.get()?;
        let is_whole = || !self.poses.taken.iter().any(|it| occluders.depend_on(it.0));
        (is_unclipped && is_enabled && is_whole()).then_some(occluders)
    }

    pub(super) fn clip_box(&self) -> Option<Bounds> {
        Some(self.miniature?.clip_box)
    }
}
