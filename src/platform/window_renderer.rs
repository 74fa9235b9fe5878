//! Renders frames for a window, into an offscreen target of its size.

use std::sync::Arc;

use arrayvec::ArrayVec;

use crate::error::Result;
use crate::overlay::UiState;
use crate::render::{Frame, Presenter, RenderContext, RenderTarget, View};
use crate::session::{FrameRecorder, Session};
use crate::settings::RenderSettings;

/// Draws the game from the head's pose, for the desktop window or the mirror.
pub struct WindowRenderer {
    pub recorder: FrameRecorder,
    target: Option<Arc<RenderTarget>>,
}

impl WindowRenderer {
    pub fn new(context: &Arc<RenderContext>) -> Result<Self> {
        Ok(Self {
            recorder: FrameRecorder::new(context)?,
            target: None,
        })
    }

    /// The offscreen target, which is recreated whenever the scaled size changes.
    fn target_for(&mut self, window_size: [u32; 2], scale: f32) -> Result<Arc<RenderTarget>> {
        let context = &self.recorder.renderer.context;
        let size = window_size.map(|side| {
            ((side as f32 * scale) as u32).clamp(1, RenderTarget::max_side(&context.gpu))
        });
        if let Some(target) = &self.target
            && target.size == size
        {
            return Ok(target.clone());
        }
        Ok(self
            .target
            .insert(RenderTarget::offscreen(context, size)?)
            .clone())
    }

    /// Records a frame of the session. Returns the views that it is to be submitted with.
    pub fn record(
        &mut self,
        session: &Session,
        ui: UiState,
        window_size: [u32; 2],
    ) -> Result<ArrayVec<View, 2>> {
        let settings = &session.settings().render;
        let target = self.target_for(window_size, settings.scale)?;
        let head = session.window_camera();
        let mut views = ArrayVec::from([View::window(head, target.size); 2]);
        // A headset's render pass has two views, also when it draws for the mirror.
        views.truncate(self.recorder.renderer.context.view_count as usize);
        self.recorder
            .record(target.full_region(), &views, settings, |frame| {
                session.compose_for_window(frame, ui)
            })?;
        Ok(views)
    }

    /// Records, submits and presents a frame. Returns whether it was presented.
    pub fn draw_and_present(
        &mut self,
        session: &Session,
        ui: UiState,
        presenter: &mut Presenter,
        window_size: [u32; 2],
    ) -> Result<bool> {
        if window_size.contains(&0) {
            return Ok(false);
        }
        let views = self.record(session, ui, window_size)?;
        self.present(&views, presenter, window_size)
    }

    /// As [`Self::draw_and_present`], for a frame that `compose` fills.
    pub fn present_composed(
        &mut self,
        camera: View,
        presenter: &mut Presenter,
        window_size: [u32; 2],
        compose: impl FnOnce(&mut Frame),
    ) -> Result<bool> {
        if window_size.contains(&0) {
            return Ok(false);
        }
        let target = self.target_for(window_size, 1.0)?;
        self.recorder.record(
            target.full_region(),
            &[camera],
            &RenderSettings::default(),
            compose,
        )?;
        self.present(&[camera], presenter, window_size)
    }

    fn present(
        &mut self,
        views: &[View],
        presenter: &mut Presenter,
        window_size: [u32; 2],
    ) -> Result<bool> {
        let renderer = &mut self.recorder.renderer;
        let handover = presenter.acquire_and_blit(&renderer.recorded_image(), window_size)?;
        renderer.submit(views, handover)?;
        presenter.present()
    }
}
