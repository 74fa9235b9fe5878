//! What the renderer is handed for one frame.

use std::sync::Arc;

use super::light::Ambience;
use super::occlusion::Occluders;
use super::scene::{GpuLevel, Poses};
use super::uniforms::Hole;
use crate::canvas::Canvas;
use crate::light::{Lights, Sun};
use crate::math::{Bounds, Miniature};
use crate::settings::RenderSettings;

/// A part of the level, drawn small.
#[derive(Clone, Copy)]
pub struct Model {
    pub place: Miniature,
    pub shown: Bounds,
}

/// All that a frame shows. While a level loads there is only the sky and the canvas.
pub struct Frame<'a> {
    pub level: Option<&'a Arc<GpuLevel>>,
    /// A second model, laid over the level and lit like it. It casts no shadow.
    pub glaze: Option<&'a Arc<GpuLevel>>,
    /// `None` for plain daylight, whatever the level and the settings say.
    pub ambience: Option<&'a Ambience>,
    pub poses: &'a Poses,
    /// In world space.
    pub hole: Option<Hole>,
    /// With this, the views and the canvas are in the room that the model stands in.
    pub model: Option<Model>,
    pub canvas: &'a Canvas,
    pub fade: f32,
    pub vignette: f32,
    pub settings: &'a RenderSettings,
}

impl Frame<'_> {
    pub(super) fn lights(&self) -> Lights {
        let sky = match (self.ambience, self.model) {
            (Some(ambience), _) => ambience.sky.as_ref().map(|sky| &sky.image),
            (None, Some(_)) => return Lights::by_day(Sun::NOON),
            (None, None) => return Lights::by_day(Sun::AFTERNOON),
        };
        let fixtures = self.level.map(|level| level.fixtures.clone());
        Lights::new(&fixtures.unwrap_or_default(), sky, self.settings)
    }

    pub(super) fn ambience(&self) -> &Ambience {
        static PLAIN: Ambience = Ambience::PLAIN;
        self.ambience.unwrap_or(&PLAIN)
    }

    /// `None` while walls may be seen through: by a peephole, or in a model that is cut open.
    pub(super) fn occluders(&self) -> Option<&Occluders> {
        let is_whole = self.hole.is_none() && self.model.is_none();
        let is_wanted = self.settings.culling && self.settings.occlusion;
        self.level?
            .occluders
            .get()
            .filter(|_| is_whole && is_wanted)
    }

    pub(super) fn shown(&self) -> Option<Bounds> {
        Some(self.model?.shown)
    }
}
