//! The thread that draws in the mirror window. It has a Vulkan device of its own, because
//! presenting can block for any time, and would stall whoever shares its queue.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use crate::error::Result;
use crate::jobs::Job;
use crate::overlay::Chrome;
use crate::platform::screen::Screen;
use crate::platform::window::Surface;
use crate::render::{Gpu, Pass, Presenter, Reprint, Snapshot, SystemVulkan};
use crate::session::Scene;

/// One image is drawn while the other is shown.
const MOST_UNDER_WAY: usize = 2;
/// A window that is stuck for longer at the end of play is left as it is.
const EXIT_PATIENCE: Duration = Duration::from_secs(2);

/// What the mirror is to show.
pub enum Content {
    Picture(Snapshot),
    Notice(String),
}

/// The mirror thread's Vulkan objects. Fields drop in order: what draws, then what is drawn to.
struct Booth {
    reprint: Option<Reprint>,
    notices: Option<Screen>,
    presenter: Presenter,
    gpu: Arc<Gpu>,
}

impl Booth {
    fn open(surface: &Surface) -> Result<Self> {
        let gpu = Gpu::new(&SystemVulkan, true)?;
        Ok(Self {
            reprint: None,
            notices: None,
            presenter: surface.presenter(&gpu)?,
            gpu,
        })
    }

    fn show(&mut self, content: &mut Content, window_size: [u32; 2]) -> Result<()> {
        match content {
            Content::Picture(snapshot) => {
                let blitter = Reprint::of(&self.gpu, snapshot, self.reprint.take())?;
                self.reprint
                    .insert(blitter)
                    .show(&mut self.presenter, window_size)
            }
            Content::Notice(text) => {
                let notice_renderer = match self.notices.take() {
                    Some(notice_renderer) => notice_renderer,
                    None => Screen::new(&Pass::offscreen(&self.gpu, 1, 1)?)?,
                };
                let ui = Chrome {
                    notice: Some(text),
                    interactive: true,
                    ..Chrome::default()
                };
                let settings = Default::default();
                let scene = Scene::empty(&settings, ui);
                let notice_renderer = self.notices.insert(notice_renderer);
                notice_renderer
                    .show(&scene, &mut self.presenter, window_size)
                    .map(drop)
            }
        }
    }
}

/// The thread's loop. It answers each request by returning its content, or an error.
fn work(
    surface: &Surface,
    requests: Receiver<(Content, [u32; 2])>,
    results: &Sender<Result<Content>>,
) {
    let mut renderer = Booth::open(surface);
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
pub struct Projector {
    /// The channel for content and the window's size. `None` only during the drop.
    orders: Option<Sender<(Content, [u32; 2])>>,
    answers: Receiver<Result<Content>>,
    thread: Job<()>,
    under_way: usize,
    /// The snapshots that have been shown, and can be used again.
    pub spare: Vec<Snapshot>,
    pub is_off: bool,
}

impl Projector {
    pub fn start(surface: Surface) -> Self {
        let (requests, queue) = channel();
        let (result_sender, results) = channel();
        Self {
            orders: Some(requests),
            answers: results,
            thread: Job::service("mirror", move |_| {
                work(&surface, queue, &result_sender);
                Ok(())
            })
            .detached(),
            under_way: 0,
            spare: Vec::new(),
            is_off: false,
        }
    }

    /// Collects the finished requests, and recycles their snapshots.
    pub fn take_news(&mut self) -> Result<()> {
        while !self.is_off
            && let Ok(result) = self.answers.try_recv()
        {
            self.under_way -= 1;
            match result? {
                Content::Picture(snapshot) => self.spare.push(snapshot),
                // Spare snapshots keep alive the device of a headset that has gone.
                Content::Notice(_) => self.spare.clear(),
            }
        }
        self.thread.check()
    }

    pub fn has_room(&self) -> bool {
        !self.is_off && self.under_way < MOST_UNDER_WAY
    }

    pub fn show(&mut self, content: Content, window_size: [u32; 2]) {
        self.under_way += 1;
        if let Some(requests) = &self.orders {
            // If the thread has crashed, the next poll says so.
            let _ = requests.send((content, window_size));
        }
    }
}

impl Drop for Projector {
    fn drop(&mut self) {
        self.orders = None;
        self.thread.wait(EXIT_PATIENCE);
    }
}
