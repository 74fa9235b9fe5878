//! The thread that draws in the mirror window. It has a Vulkan device of its own, because
//! presenting can block for any time, and would stall whoever shares its queue.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use crate::desk::{self, DeskView};
use crate::error::Result;
use crate::jobs::Job;
use crate::math::Pose;
use crate::overlay::UiState;
use crate::platform::window::WindowSurface;
use crate::platform::window_renderer::WindowRenderer;
use crate::render::{
    Gpu, MirrorReadback, MirrorUpload, Presenter, RenderContext, SystemVulkan, View,
};
use crate::session::compose;

/// One image is drawn while the other is shown.
const MAX_IN_FLIGHT: usize = 2;
/// The plan's thin walls need some anti-aliasing.
const MSAA_SAMPLES: u32 = 4;
/// A window that is stuck for longer at the end of play is left as it is.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);

/// What the mirror is to show.
pub enum Content {
    /// The desk, with a new picture, or else with the last one.
    Desk(Option<MirrorReadback>, Box<DeskView>),
    Notice(String),
}

/// The mirror thread's Vulkan objects. Fields drop in order: what draws, then what is drawn to.
struct MirrorRenderer {
    upload: Option<MirrorUpload>,
    renderer: WindowRenderer,
    presenter: Presenter,
    gpu: Arc<Gpu>,
}

impl MirrorRenderer {
    fn new(surface: &WindowSurface) -> Result<Self> {
        let gpu = Gpu::new(&SystemVulkan, true)?;
        Ok(Self {
            upload: None,
            renderer: WindowRenderer::new(&RenderContext::offscreen(&gpu, 1, MSAA_SAMPLES)?)?,
            presenter: surface.create_presenter(&gpu)?,
            gpu,
        })
    }

    fn show(&mut self, content: &mut Content, window_size: [u32; 2]) -> Result<()> {
        let Self {
            upload,
            renderer,
            presenter,
            gpu,
        } = self;
        let shown = match content {
            Content::Desk(snapshot, view) => {
                if let Some(snapshot) = snapshot {
                    *upload = Some(MirrorUpload::from_readback(gpu, snapshot, upload.take())?);
                }
                renderer.present_composed(view.camera(), presenter, window_size, |frame| {
                    frame.fade = 1.0;
                    frame.picture = upload.as_ref().map(MirrorUpload::picture);
                    desk::paint(&mut frame.canvas, view);
                })
            }
            Content::Notice(text) => {
                let ui = UiState {
                    notice: Some(text),
                    interactive: true,
                    ..UiState::default()
                };
                let camera = View::window(Pose::default(), window_size);
                renderer.present_composed(camera, presenter, window_size, |frame| {
                    compose::add_overlay(frame, None, &ui);
                })
            }
        };
        shown.map(drop)
    }
}

/// The thread's loop. It answers each request by returning its content, or an error.
fn serve_requests(
    surface: &WindowSurface,
    requests: Receiver<(Content, [u32; 2])>,
    results: &Sender<Result<Content>>,
) {
    let mut renderer = MirrorRenderer::new(surface);
    for (mut content, window_size) in requests {
        let shown = match &mut renderer {
            Ok(renderer) => renderer.show(&mut content, window_size),
            Err(error) => Err(error.clone()),
        };
        // The receiver is gone once play has ended.
        let _ = results.send(shown.map(|()| content));
    }
}

/// The frame thread's handle to the mirror thread.
pub struct MirrorThread {
    /// The channel for content and the window's size. `None` only during the drop.
    requests: Option<Sender<(Content, [u32; 2])>>,
    results: Receiver<Result<Content>>,
    thread: Job<()>,
    in_flight: usize,
    /// The snapshots that have been shown, and can be used again.
    pub spare_snapshots: Vec<MirrorReadback>,
    pub is_disabled: bool,
}

impl MirrorThread {
    pub fn start(surface: WindowSurface) -> Self {
        let (requests, queue) = channel();
        let (result_sender, results) = channel();
        Self {
            requests: Some(requests),
            results,
            thread: Job::service("mirror", move |_| {
                serve_requests(&surface, queue, &result_sender);
                Ok(())
            })
            .detached(),
            in_flight: 0,
            spare_snapshots: Vec::new(),
            is_disabled: false,
        }
    }

    /// Collects the finished requests, and recycles their snapshots.
    pub fn poll(&mut self) -> Result<()> {
        while !self.is_disabled
            && let Ok(result) = self.results.try_recv()
        {
            self.in_flight -= 1;
            match result? {
                Content::Desk(snapshot, _) => self.spare_snapshots.extend(snapshot),
                // Spare snapshots keep alive the device of a headset that has gone.
                Content::Notice(_) => self.spare_snapshots.clear(),
            }
        }
        self.thread.check()
    }

    pub fn is_idle(&self) -> bool {
        self.in_flight == 0
    }

    pub fn has_capacity(&self) -> bool {
        !self.is_disabled && self.in_flight < MAX_IN_FLIGHT
    }

    pub fn show(&mut self, content: Content, window_size: [u32; 2]) {
        self.in_flight += 1;
        if let Some(requests) = &self.requests {
            // If the thread has crashed, the next poll says so.
            let _ = requests.send((content, window_size));
        }
    }
}

impl Drop for MirrorThread {
    fn drop(&mut self) {
        self.requests = None;
        self.thread.wait(EXIT_TIMEOUT);
    }
}
