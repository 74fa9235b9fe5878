//! The thread that draws in the mirror window. It has a Vulkan device of its own, because a window
//! can block for any time, and would take with it whoever shares its queue.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use crate::error::Result;
use crate::overlay::Chrome;
use crate::platform::screen::Screen;
use crate::platform::window::Surface;
use crate::render::{Gpu, Pass, Presenter, Reprint, Snapshot, SystemVulkan};
use crate::session::{Scene, Task};

/// One is drawn while the other is shown.
const MOST_UNDER_WAY: usize = 2;
/// A window that is stuck for longer at the end of play is left as it is.
const EXIT_PATIENCE: Duration = Duration::from_secs(2);

pub enum Content {
    Picture(Snapshot),
    Notice(String),
}

/// Fields drop in order: what draws, then what is drawn to.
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

    fn show(&mut self, content: &mut Content, window: [u32; 2]) -> Result<()> {
        match content {
            Content::Picture(snapshot) => {
                let reprint = Reprint::of(&self.gpu, snapshot, self.reprint.take())?;
                self.reprint
                    .insert(reprint)
                    .show(&mut self.presenter, window)
            }
            Content::Notice(text) => {
                let screen = match self.notices.take() {
                    Some(screen) => screen,
                    None => Screen::new(&Pass::offscreen(&self.gpu, 1, 1)?)?,
                };
                let chrome = Chrome {
                    notice: Some(text),
                    interactive: true,
                    ..Chrome::default()
                };
                let settings = Default::default();
                let scene = Scene::empty(&settings, chrome);
                let screen = self.notices.insert(screen);
                screen.show(&scene, &mut self.presenter, window).map(drop)
            }
        }
    }
}

/// The other thread. It answers each order by giving it back, or with what went wrong.
fn work(
    surface: &Surface,
    orders: Receiver<(Content, [u32; 2])>,
    answers: &Sender<Result<Content>>,
) {
    let mut booth = Booth::open(surface);
    for (mut content, window) in orders {
        let shown = match &mut booth {
            Ok(booth) => booth.show(&mut content, window),
            Err(error) => Err(error.clone()),
        };
        // Nobody listens once play has ended.
        let _ = answers.send(shown.map(|()| content));
    }
}

pub struct Projector {
    /// `None` only while it is dropped.
    orders: Option<Sender<(Content, [u32; 2])>>,
    answers: Receiver<Result<Content>>,
    thread: Task<()>,
    under_way: usize,
    /// They have been shown, and can be used again.
    pub spare: Vec<Snapshot>,
    pub is_off: bool,
}

impl Projector {
    pub fn start(surface: Surface) -> Self {
        let (orders, queue) = channel();
        let (teller, answers) = channel();
        Self {
            orders: Some(orders),
            answers,
            thread: Task::detached(move |_| {
                work(&surface, queue, &teller);
                Ok(())
            }),
            under_way: 0,
            spare: Vec::new(),
            is_off: false,
        }
    }

    pub fn take_news(&mut self) -> Result<()> {
        while !self.is_off
            && let Ok(answer) = self.answers.try_recv()
        {
            self.under_way -= 1;
            match answer? {
                Content::Picture(snapshot) => self.spare.push(snapshot),
                // They hold on to the device of a headset that has gone.
                Content::Notice(_) => self.spare.clear(),
            }
        }
        Ok(())
    }

    pub fn has_room(&self) -> bool {
        !self.is_off && self.under_way < MOST_UNDER_WAY
    }

    pub fn show(&mut self, content: Content, window: [u32; 2]) {
        self.under_way += 1;
        if let Some(orders) = &self.orders {
            // It ends only when it is told to, or with a panic that has been printed.
            let _ = orders.send((content, window));
        }
    }
}

impl Drop for Projector {
    fn drop(&mut self) {
        self.orders = None;
        self.thread.wait(EXIT_PATIENCE);
    }
}
