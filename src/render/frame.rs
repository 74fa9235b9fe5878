//! The description of one frame that the renderer is given.

use std::sync::Arc;

use super::light::Ambience;
use super::occlusion::Occluders;
use super::scene::{GpuLevel, Poses};
use super::uniforms::Hole;
use crate::canvas::Canvas;
use crate::light::{Lights, Sun};
use crate::math::{Bounds, Miniature};
use crate::settings::RenderSettings;

/// The overview's miniature: a part of the level, drawn small.
#[derive(Clone, Copy)]
pub struct Model {
    /// Where the miniature stands in stage space.
    pub place: Miniature,
    /// The box, in world space, outside which the level is clipped away.
    pub shown: Bounds,
}

/// All that a frame shows. While a level loads there is only the sky and the canvas.
pub struct Frame<'a> {
    pub level: Option<&'a Arc<GpuLevel>>,
    /// A second level for a debug view, drawn over the first and lit like it. It casts no shadow.
    pub glaze: Option<&'a Arc<GpuLevel>>,
    /// The sky, indirect light and exposure. `None` for plain daylight, whatever the level and the
    /// settings say.
    pub ambience: Option<&'a Ambience>,
    pub poses: &'a Poses,
    /// The hole through walls, in world space.
    pub hole: Option<Hole>,
    /// With a miniature, the views and the canvas are in stage space, where it stands.
    pub model: Option<Model>,
    pub canvas: &'a Canvas,
    pub fade: f32,
    pub vignette: f32,
    pub settings: &'a RenderSettings,
}

impl Frame<'_> {
    pub(super) fn lights(&self) -> Lights {
        let sky = match (self.ambience, self.model) {
            (Some(environment), _) => environment.sky.as_ref().map(|sky| &sky.image),
            (None, Some(_)) => return Lights::by_day(Sun::NOON),
            (None, None) => return Lights::by_day(Sun::AFTERNOON),
        };
        let level_lights = self.level.map(|level| level.fixtures.clone());
        Lights::new(&level_lights.unwrap_or_default(), sky, self.settings)
    }

    pub(super) fn ambience(&self) -> &Ambience {
        static PLAIN: Ambience = Ambience::PLAIN;
        self.ambience.unwrap_or(&PLAIN)
    }

    /// The occluders to cull with. `None` while walls may be seen through: by a peephole, or in a
    /// miniature that is cut open.
    pub(super) fn occluders(&self) -> Option<&Occluders> {
        let is_unclipped = self.hole.is_none() && self.model.is_none();
        let is_enabled = self.settings.culling && self.settings.occlusion;
        self.level?
            .occluders
            .get()
            .filter(|_| is_unclipped && is_enabled)
    }

    pub(super) fn shown(&self) -> Option<Bounds> {
        Some(self.model?.shown)
    }
}
