//! Work on another thread that can be cancelled.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::progress::Progress;

fn no_thread(error: impl std::fmt::Display) -> Error {
    Error::machine(
        format!("a thread can't be started ({error})"),
        "close other programs",
    )
}

pub fn start_thread(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    let builder = std::thread::Builder::new().name(name.into());
    builder.spawn(work).map_err(no_thread)
}

/// On one core in this many, and at least on one.
fn on_some_cores<T: Send>(one_in: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let threads = (rayon::current_num_threads() / one_in).max(1);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(no_thread)?.install(work)
}

/// Leaves half of the cores to the frames.
pub fn on_spare_cores<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    on_some_cores(2, work)
}

/// Dropping it cancels the work.
pub struct Task<T> {
    progress: Arc<Progress>,
    outcome: Receiver<Result<T>>,
    /// Set where dropping must also wait for the work to stop.
    thread: Option<JoinHandle<()>>,
}

impl<T: Send + 'static> Task<T> {
    fn spawn(work: impl FnOnce(&Progress) -> Result<T> + Send + 'static) -> Self {
        let progress = Arc::new(Progress::default());
        let (done, outcome) = channel();
        let shared = progress.clone();
        let thread = std::thread::spawn(move || {
            // Nobody listens to a task that was cancelled.
            let _ = done.send(work(&shared));
        });
        Self {
            progress,
            outcome,
            thread: Some(thread),
        }
    }

    /// For work that may be slow to notice that it was cancelled, such as a read from a network
    /// share. Nothing ever waits for it to stop, so it must not use the GPU that play draws with.
    pub fn detached(work: impl FnOnce(&Progress) -> Result<T> + Send + 'static) -> Self {
        let mut task = Self::spawn(work);
        task.thread = None;
        task
    }

    /// For work during play, on the cores that are spare. Dropping waits for it to stop, since it
    /// must not be using the GPU when that is torn down.
    pub fn during_play(work: impl FnOnce(&Progress) -> Result<T> + Send + 'static) -> Self {
        Self::spawn(move |progress| on_spare_cores(|| work(progress)))
    }

    /// The same for work that may take minutes, and so runs beside the other, on a quarter of the
    /// cores.
    pub fn on_the_side(work: impl FnOnce(&Progress) -> Result<T> + Send + 'static) -> Self {
        Self::spawn(move |progress| on_some_cores(4, || work(progress)))
    }

    /// While it is paused, the work waits wherever it would notice that it was cancelled.
    pub fn pause(&self, is_paused: bool) {
        self.progress.pause(is_paused);
    }

    /// `None` if it is not done by then. The outcome is given once.
    pub fn wait(&self, patience: Duration) -> Option<Result<T>> {
        match self.outcome.recv_timeout(patience) {
            Ok(outcome) => Some(outcome),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => Some(Err(Error::machine(
                "work in the background stopped",
                "please report this, with the level",
            ))),
        }
    }

    /// The outcome of the task in `slot`, if it is done, which then empties the slot.
    pub fn take_finished(slot: &mut Option<Self>) -> Option<Result<T>> {
        let outcome = slot.as_ref()?.wait(Duration::ZERO)?;
        *slot = None;
        Some(outcome)
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.progress.cancel();
        if let Some(thread) = self.thread.take() {
            // A panic in it has been printed already.
            let _ = thread.join();
        }
    }
}
