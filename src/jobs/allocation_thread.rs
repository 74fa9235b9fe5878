//! Makes and frees, for the frame thread, what a driver may take milliseconds over.

use std::any::Any;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use super::{DeferredDrop, Job};
use crate::error::{Error, Result};

/// How soon a value is freed after its last user has let go of it.
const COLLECT_INTERVAL: Duration = Duration::from_millis(200);

type Task = Box<dyn FnOnce(&mut DeferredDrop) + Send>;

/// Fields drop in order: closing `tasks` ends the job.
pub struct AllocationThread {
    tasks: Sender<Task>,
    _job: Job<()>,
}

/// A value that is being made.
pub struct Allocation<T>(Receiver<Result<T>>);

impl<T> Allocation<T> {
    /// The value in `slot`, if it is there within `timeout`, in which case the slot is emptied.
    pub fn take(slot: &mut Option<Self>, timeout: Duration) -> Result<Option<T>> {
        let Some(Self(result)) = slot else {
            return Ok(None);
        };
        let outcome = match result.recv_timeout(timeout) {
            Ok(outcome) => outcome,
            Err(RecvTimeoutError::Timeout) => return Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(Error::machine(
                "the background job `allocation` crashed",
                "please report this, with the level",
            )),
        };
        *slot = None;
        outcome.map(Some)
    }
}

impl AllocationThread {
    pub fn start() -> Self {
        let (tasks, queue) = channel::<Task>();
        let job = Job::service("allocation", move |_| {
            let mut deferred = DeferredDrop::default();
            loop {
                match queue.recv_timeout(COLLECT_INTERVAL) {
                    Ok(task) => task(&mut deferred),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return Ok(()),
                }
                deferred.collect();
            }
        });
        Self { tasks, _job: job }
    }

    fn send(&self, task: impl FnOnce(&mut DeferredDrop) + Send + 'static) {
        // If the job has crashed, the next allocation says so.
        let _ = self.tasks.send(Box::new(task));
    }

    pub fn allocate<T: Send + 'static>(
        &self,
        make: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Allocation<T> {
        let (sender, result) = channel();
        // Nobody listens once the value is no longer wanted.
        self.send(move |_| drop(sender.send(make())));
        Allocation(result)
    }

    /// Frees a value, once the frames in flight have let go of it too.
    pub fn free<T: Any + Send + Sync>(&self, value: Arc<T>) {
        self.send(move |deferred| deferred.retain(&value));
    }
}

#[test]
fn a_value_is_made_and_freed_on_the_allocation_thread() {
    struct Tracer(Sender<Option<String>>);
    impl Tracer {
        fn note_thread(&self) {
            let name = std::thread::current().name().map(str::to_owned);
            self.0.send(name).unwrap();
        }
    }
    impl Drop for Tracer {
        fn drop(&mut self) {
            self.note_thread();
        }
    }
    let (sender, threads) = channel();
    let thread = AllocationThread::start();
    let mut slot = Some(thread.allocate(|| Ok(Tracer(sender)).inspect(Tracer::note_thread)));
    let value = Arc::new(Allocation::take(&mut slot, Duration::MAX).unwrap().unwrap());
    thread.free(value.clone());
    drop(value);
    assert_eq!(Vec::from_iter(threads.iter().flatten()), ["allocation"; 2]);
}
