//! A renderer with the frame that it draws again and again.

use std::sync::Arc;

use glam::Vec2;

use crate::error::Result;
use crate::render::{Frame, RenderContext, Renderer, TargetRegion, View};
use crate::settings::RenderSettings;

/// A renderer and its [`Frame`]. They stay together, since the frame's canvas remembers which lines
/// of text are in the renderer's SDF atlas.
pub struct FrameRecorder {
    pub renderer: Renderer,
    frame: Frame,
    /// Each eye's hidden area mesh: the triangles that the lenses never show, as tangents.
    pub hidden_area: [Vec<Vec2>; 2],
}

impl FrameRecorder {
    pub fn new(context: &Arc<RenderContext>) -> Result<Self> {
        Ok(Self {
            renderer: Renderer::new(context)?,
            frame: Frame::default(),
            hidden_area: Default::default(),
        })
    }

    /// Makes each frame wait for all of its text and shadows, as a single picture needs.
    pub fn blocking(mut self) -> Self {
        self.renderer.draws_all_shadows = true;
        self.frame.canvas.line_cache.is_blocking = true;
        self
    }

    /// Begins a frame, lets `compose` fill it, and records it for the renderer to submit.
    pub fn record(
        &mut self,
        region: TargetRegion,
        views: &[View],
        settings: &RenderSettings,
        compose: impl FnOnce(&mut Frame),
    ) -> Result<()> {
        self.frame.begin(views, region.size, settings);
        self.frame.canvas.add_hidden_area(&self.hidden_area);
        compose(&mut self.frame);
        self.renderer.record(region, &self.frame)
    }
}
