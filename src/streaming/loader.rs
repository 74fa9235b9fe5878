//! The job that gets levels ready for the frame thread, loads them again when their files change,
//! and frees them. It hands all long work to other jobs, so that a reload or the end of play never
//! waits for an audit.

mod level_jobs;
mod messages;
mod worker;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use super::pending_load::PendingLoad;
use super::setup::Setup;
use crate::error::Result;
use crate::jobs::Job;
use crate::render::RenderContext;
pub use messages::{LevelSource, LoadKind, LoadStatus, LoadedLevel, LoaderEvent, Request};
use worker::Worker;

/// The frame thread's handle to the loader. Fields drop in order: closing `requests` wakes the job.
pub struct Loader {
    requests: Sender<Request>,
    job: Job<()>,
    events: Receiver<LoaderEvent>,
}

impl Loader {
    pub fn start(setup: Setup, first: PendingLoad, context: Arc<RenderContext>) -> Self {
        let (event_sender, events) = channel();
        let (requests, queue) = channel();
        let job = Job::service("loader", move |progress| {
            Worker::new(setup, context, event_sender, progress).run(first, &queue)
        });
        Self {
            requests,
            job,
            events,
        }
    }

    pub fn request(&self, request: Request) {
        // If the job has ended, `next_event` gives the reason.
        let _ = self.requests.send(request);
    }

    /// Never waits. Fails if the first level can't be loaded, or if the loader has crashed.
    pub fn next_event(&self) -> Result<Option<LoaderEvent>> {
        self.job.check()?;
        Ok(self.events.try_recv().ok())
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::render::{Gpu, SystemVulkan};
    use crate::streaming::pending_load::FinishedLoad;
    use crate::streaming::setup::Prepared;
    use crate::streaming::watch::FileWatcher;

    // Makes cargo build the tests again when the variable changes.
    const _: Option<&str> = option_env!("ARCSTEP_VULKAN");

    /// The message with which play ends when the first level comes from `load`.
    fn fatal_message(load: fn(Setup) -> Result<Prepared>) -> String {
        let gpu = Gpu::new(&SystemVulkan, false).unwrap();
        let first = PendingLoad::spawn(move |_| FinishedLoad {
            outcome: load(Setup::default()),
            watcher: FileWatcher::default(),
        });
        let context = RenderContext::offscreen(&gpu, 1, 1).unwrap();
        let loader = Loader::start(Setup::default(), first, context);
        loop {
            match loader.next_event() {
                Ok(event) => assert!(matches!(event, None | Some(LoaderEvent::Opening(_)))),
                Err(error) => return error.to_string(),
            }
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    #[test_with::env(ARCSTEP_VULKAN)]
    #[test]
    fn a_panic_while_reading_a_level_ends_play_with_a_message() {
        let message = fatal_message(|_| panic!("a bug in a reader"));
        assert!(
            message.contains("`load` crashed (a bug in a reader)"),
            "{message}"
        );
    }

    #[test_with::env(ARCSTEP_VULKAN)]
    #[test]
    fn a_panic_in_the_loader_itself_ends_play_with_a_message() {
        let message = fatal_message(|setup| {
            let mut prepared = setup.load()?;
            // The upload indexes the meshes by the instances.
            Arc::make_mut(&mut prepared.level).meshes.clear();
            Ok(prepared)
        });
        assert!(message.contains("`loader` crashed"), "{message}");
    }
}
