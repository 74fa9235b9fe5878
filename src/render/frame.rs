//! What the renderer is handed for one frame.

use std::sync::Arc;

use super::light::Sun;
use super::scene::{GpuLevel, Poses};
use super::uniforms::Hole;
use crate::canvas::Canvas;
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
    pub(super) fn sun(&self) -> Sun {
        match (self.model, self.level) {
            (Some(_), _) => Sun::over_a_model(),
            (None, Some(level)) => Sun {
                colour: level.sun.colour * self.settings.sun,
                ..level.sun
            },
            (None, None) => Sun::default(),
        }
    }

    pub(super) fn shown(&self) -> Option<Bounds> {
        Some(self.model?.shown)
    }
}
