//! The thread that draws in the mirror window. It has a Vulkan device of its own, because
//! presenting can block for any time, and would stall whoever shares its queue.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use crate::error::Result;
use crate::jobs::Job;
use crate::overlay::UiState;
use crate::platform::window::WindowSurface;
use crate::platform::window_renderer::WindowRenderer;
use crate::render::{Gpu, MirrorReadback, MirrorUpload, Presenter, RenderContext, SystemVulkan};

/// One image is drawn while the other is shown.
const MAX_IN_FLIGHT: usize = 2;
/// A window that is stuck for longer at the end of play is left as it is.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);

/// What the mirror is to show.
pub enum Content {
    Snapshot(MirrorReadback),
    Notice(String),
}

/// The mirror thread's Vulkan objects. Fields drop in order: what draws, then what is drawn to.
struct MirrorRenderer {
    blitter: Option<MirrorUpload>,
    notice_renderer: Option<WindowRenderer>,
    presenter: Presenter,
    gpu: Arc<Gpu>,
}

impl MirrorRenderer {
    fn new(surface: &WindowSurface) -> Result<Self> {
        let gpu = Gpu::new(&SystemVulkan, true)?;
        Ok(Self {
            blitter: None,
            notice_renderer: None,
            presenter: surface.create_presenter(&gpu)?,
            gpu,
        })
    }

    fn show(&mut self, content: &mut Content, window_size: [u32; 2]) -> Result<()> {
        match content {
            Content::Snapshot(snapshot) => {
                let blitter =
                    MirrorUpload::from_readback(&self.gpu, snapshot, self.blitter.take())?;
                self.blitter
                    .insert(blitter)
                    .present(&mut self.presenter, window_size)
            }
            Content::Notice(text) => {
                let notice_renderer = match self.notice_renderer.take() {
                    Some(notice_renderer) => notice_renderer,
                    None => WindowRenderer::new(&RenderContext::offscreen(&self.gpu, 1, 1)?)?,
                };
                let ui = UiState {
                    notice: Some(text),
                    interactive: true,
                    ..UiState::default()
                };
                let notice_renderer = self.notice_renderer.insert(notice_renderer);
                notice_renderer
                    .draw_and_present(None, ui, &mut self.presenter, window_size)
                    .map(drop)
            }
        }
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
                Content::Snapshot(snapshot) => self.spare_snapshots.push(snapshot),
                // Spare snapshots keep alive the device of a headset that has gone.
                Content::Notice(_) => self.spare_snapshots.clear(),
            }
        }
        self.thread.check()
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
