//! Draws scenes for a window, at its size.

use std::sync::Arc;

use arrayvec::ArrayVec;

use crate::error::Result;
use crate::render::{Pass, Presenter, Target, View};
use crate::session::{Painter, Scene};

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

    fn target_for(&mut self, window: [u32; 2], scale: f32) -> Result<Arc<Target>> {
        let pass = &self.painter.renderer.pass;
        let size =
            window.map(|side| ((side as f32 * scale) as u32).clamp(1, Target::largest(&pass.gpu)));
        if let Some(target) = &self.target
            && target.size == size
        {
            return Ok(target.clone());
        }
        Ok(self.target.insert(Target::offscreen(pass, size)?).clone())
    }

    /// Returns the views that the frame is to be submitted with.
    pub fn record(&mut self, scene: &Scene, window: [u32; 2]) -> Result<ArrayVec<View, 2>> {
        let target = self.target_for(window, scene.settings.scale)?;
        let head = scene.game.map(|game| game.head()).unwrap_or_default();
        let mut views = ArrayVec::from([View::window(head, target.size); 2]);
        // A headset's pass has two views, also when it draws for the mirror.
        views.truncate(self.painter.renderer.pass.views as usize);
        self.painter.record(target.easel(), scene, &views)?;
        Ok(views)
    }

    /// Returns whether the window took the frame.
    pub fn show(
        &mut self,
        scene: &Scene,
        presenter: &mut Presenter,
        window: [u32; 2],
    ) -> Result<bool> {
        if window.contains(&0) {
            return Ok(false);
        }
        let views = self.record(scene, window)?;
        let renderer = &mut self.painter.renderer;
        let handover = presenter.copy(&renderer.recorded(), window)?;
        renderer.submit(&views, handover)?;
        presenter.present()
    }
}
