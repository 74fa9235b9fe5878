//! Renders frames for a window, into an offscreen target of its size.

use std::sync::Arc;

use arrayvec::ArrayVec;

use crate::error::Result;
use crate::render::{Presenter, RenderContext, RenderTarget, View};
use crate::session::{Painter, Scene};

/// Draws the game from the head's pose, for the desktop window or the mirror.
pub struct WindowRenderer {
    pub painter: Painter,
    target: Option<Arc<RenderTarget>>,
}

impl WindowRenderer {
    pub fn new(pass: &Arc<RenderContext>) -> Result<Self> {
        Ok(Self {
            painter: Painter::new(pass)?,
            target: None,
        })
    }

    /// The offscreen target, which is recreated whenever the scaled size changes.
    fn target_for(&mut self, window_size: [u32; 2], scale: f32) -> Result<Arc<RenderTarget>> {
        let pass = &self.painter.renderer.context;
        let size = window_size
            .map(|side| ((side as f32 * scale) as u32).clamp(1, RenderTarget::max_side(&pass.gpu)));
        if let Some(target) = &self.target
            && target.size == size
        {
            return Ok(target.clone());
        }
        Ok(self
            .target
            .insert(RenderTarget::offscreen(pass, size)?)
            .clone())
    }

    /// Records a frame. Returns the views that it is to be submitted with.
    pub fn record(&mut self, scene: &Scene, window_size: [u32; 2]) -> Result<ArrayVec<View, 2>> {
        let target = self.target_for(window_size, scene.settings.scale)?;
        let head = scene.game.map(|game| game.head()).unwrap_or_default();
        let mut views = ArrayVec::from([View::window(head, target.size); 2]);
        // A headset's render pass has two views, also when it draws for the mirror.
        views.truncate(self.painter.renderer.context.view_count as usize);
        self.painter.record(target.full_region(), scene, &views)?;
        Ok(views)
    }

    /// Records, submits and presents a frame. Returns whether it was presented.
    pub fn draw_and_present(
        &mut self,
        scene: &Scene,
        presenter: &mut Presenter,
        window_size: [u32; 2],
    ) -> Result<bool> {
        if window_size.contains(&0) {
            return Ok(false);
        }
        let views = self.record(scene, window_size)?;
        let renderer = &mut self.painter.renderer;
        let handover = presenter.acquire_and_blit(&renderer.recorded_image(), window_size)?;
        renderer.submit(&views, handover)?;
        presenter.present()
    }
}
