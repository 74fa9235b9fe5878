//! The description of one frame that the renderer is given.

use std::sync::Arc;

use super::indirect::Environment;
use super::occlusion::Occluders;
use super::scene::{GpuLevel, LevelPoses};
use super::uniforms::Hole;
use crate::canvas::Canvas;
use crate::lighting::{Lights, Sun};
use crate::math::{Bounds, Miniature};
use crate::settings::RenderSettings;

/// The overview's miniature: a part of the level, drawn small.
#[derive(Clone, Copy)]
pub struct MiniatureView {
    /// Where the miniature stands in stage space.
    pub placement: Miniature,
    /// The box, in world space, outside which the level is clipped away.
    pub clip_box: Bounds,
}

/// All that a frame shows. While a level loads there is only the sky and the canvas.
pub struct Frame<'a> {
    pub level: Option<&'a Arc<GpuLevel>>,
    /// A second level for a debug view, drawn over the first and lit like it. It casts no shadow.
    pub debug_level: Option<&'a Arc<GpuLevel>>,
    /// The sky, indirect light and exposure. `None` for plain daylight, whatever the level and the
    /// settings say.
    pub environment: Option<&'a Environment>,
    pub poses: &'a LevelPoses,
    /// The hole through walls, in world space.
    pub hole: Option<Hole>,
    /// With a miniature, the views and the canvas are in stage space, where it stands.
    pub miniature: Option<MiniatureView>,
    pub canvas: &'a Canvas,
    pub fade: f32,
    pub vignette: f32,
    pub settings: &'a RenderSettings,
}

impl Frame<'_> {
    pub(super) fn lights(&self) -> Lights {
        let sky = match (self.environment, self.miniature) {
            (Some(environment), _) => environment.sky.as_ref().map(|sky| &sky.image),
            (None, Some(_)) => return Lights::daylight(Sun::NOON),
            (None, None) => return Lights::daylight(Sun::AFTERNOON),
        };
        let level_lights = self.level.map(|level| level.lights.clone());
        Lights::new(&level_lights.unwrap_or_default(), sky, self.settings)
    }

    pub(super) fn environment(&self) -> &Environment {
        static PLAIN: Environment = Environment::PLAIN;
        self.environment.unwrap_or(&PLAIN)
    }

    /// The occluders to cull with. `None` while walls may be seen through: by a peephole, or in a
    /// miniature that is cut open.
    pub(super) fn occluders(&self) -> Option<&Occluders> {
        let is_unclipped = self.hole.is_none() && self.miniature.is_none();
        let is_enabled = self.settings.culling && self.settings.occlusion;
        self.level?
            .occluders
            .get()
            .filter(|_| is_unclipped && is_enabled)
    }

    pub(super) fn clip_box(&self) -> Option<Bounds> {
        Some(self.miniature?.clip_box)
    }
}
