//! Work on another thread that can be cancelled.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::progress::Progress;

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
    /// share. Nothing ever waits for it to stop, so it must not use the GPU.
    pub fn detached(work: impl FnOnce(&Progress) -> Result<T> + Send + 'static) -> Self {
        let mut task = Self::spawn(work);
        task.thread = None;
        task
    }

    /// For work during play, which leaves half of the cores to the frames. Dropping waits for it to
    /// stop, since it must not be using the GPU when that is torn down.
    pub fn during_play(work: impl FnOnce(&Progress) -> Result<T> + Send + 'static) -> Self {
        Self::spawn(move |progress| {
            let threads = (rayon::current_num_threads() / 2).max(1);
            match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
                Ok(pool) => pool.install(|| work(progress)),
                Err(error) => Err(Error::machine(
                    format!("a thread can't be started ({error})"),
                    "close other programs",
                )),
            }
        })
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
