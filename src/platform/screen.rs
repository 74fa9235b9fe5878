//! Renders frames for a window, into an offscreen target of its size.

use std::sync::Arc;

use arrayvec::ArrayVec;

use crate::error::Result;
use crate::render::{Pass, Presenter, Target, View};
use crate::session::{Painter, Scene};

/// Draws the game from the head's pose, for the desktop window or the mirror.
pub struct Screen {
    pub painter: Painter,
    target: Option<Arc<Target>>,
}

impl Screen {
    pub fn new(pass: &Arc<Pass>) -> Result<Self> {
        Ok(Self {
            painter: Painter::new(pass)?,
            target: None,
        })
    }

    /// The offscreen target, which is recreated whenever the scaled size changes.
    fn target_for(&mut self, window_size: [u32; 2], scale: f32) -> Result<Arc<Target>> {
        let pass = &self.painter.renderer.pass;
        let size = window_size
            .map(|side| ((side as f32 * scale) as u32).clamp(1, Target::largest(&pass.gpu)));
        if let Some(target) = &self.target
            && target.size == size
        {
            return Ok(target.clone());
        }
        Ok(self.target.insert(Target::offscreen(pass, size)?).clone())
    }

    /// Records a frame. Returns the views that it is to be submitted with.
    pub fn record(&mut self, scene: &Scene, window_size: [u32; 2]) -> Result<ArrayVec<View, 2>> {
        let target = self.target_for(window_size, scene.settings.scale)?;
        let head = scene.game.map(|game| game.head()).unwrap_or_default();
        let mut views = ArrayVec::from([View::window(head, target.size); 2]);
        // A headset's render pass has two views, also when it draws for the mirror.
        views.truncate(self.painter.renderer.pass.views as usize);
        self.painter.record(target.easel(), scene, &views)?;
        Ok(views)
    }

    /// Records, submits and presents a frame. Returns whether it was presented.
    pub fn show(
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
        let handover = presenter.copy(&renderer.recorded(), window_size)?;
        renderer.submit(&views, handover)?;
        presenter.present()
    }
}
