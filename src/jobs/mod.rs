//! All background work.
//!
//! A [`Job`] runs its sequential part on a thread of its own, and its parallel sections on the one
//! pool, which is rayon's global one. Both are below the frame thread's priority. A whole job is
//! never put on the pool, since a worker that stole a long one would hold up the job beneath it on
//! its stack, and whoever waits for that one to stop.

mod allocation_thread;
mod deferred_drop;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, Once, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::error::{Error, Result, excerpt};
use crate::progress::Progress;
pub use allocation_thread::{Allocation, AllocationThread};
pub use deferred_drop::DeferredDrop;

const MAX_PANIC_MESSAGE_CHARS: usize = 200;

/// A job that computes pauses between its parallel sections while a more urgent one runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// Light and textures, without which a level only looks worse.
    Appearance,
    /// Levels of detail, without which frames may be late, and debug views that were asked for.
    Geometry,
    Load,
}

/// The jobs that have a priority, and have neither ended nor been cancelled.
static RUNNING: Mutex<Vec<(Priority, Arc<Progress>)>> = Mutex::new(Vec::new());

/// Adds a job to [`RUNNING`], or with `None` takes it out, and pauses all but the most urgent.
fn reschedule(job: &Arc<Progress>, priority: Option<Priority>) {
    let mut running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    running.retain(|(_, other)| !Arc::ptr_eq(other, job));
    running.extend(priority.map(|priority| (priority, job.clone())));
    let most_urgent = running.iter().map(|(priority, _)| *priority).max();
    for (priority, progress) in running.iter() {
        progress.set_paused(Some(*priority) < most_urgent);
    }
}

/// Lets the frame thread and the runtime's compositor go before this thread. It is not made an idle
/// thread, since a software driver leaves no idle time, and nothing would ever load.
fn lower_thread_priority() {
    // SAFETY: the one pointer is to a whole struct. On Linux, the process 0 is the calling thread alone.
    #[cfg(target_os = "linux")]
    unsafe {
        const NICENESS: libc::c_int = 5;
        // The main thread's niceness is the user's choice. This thread's may be inherited from a job.
        let main = libc::getpriority(libc::PRIO_PROCESS, std::process::id());
        libc::setpriority(libc::PRIO_PROCESS, 0, main + NICENESS);
        // However nice, an ordinary thread that wakes may take the frame thread's core for a whole
        // time slice. A batch thread waits its turn.
        libc::sched_setscheduler(0, libc::SCHED_BATCH, &std::mem::zeroed());
    }
    // SAFETY: the handle of the current thread is always valid.
    #[cfg(windows)]
    unsafe {
        use windows_sys::Win32::System::Threading as os;
        os::SetThreadPriority(os::GetCurrentThread(), os::THREAD_PRIORITY_BELOW_NORMAL);
    }
}

fn error_from_panic(name: &str, panic: &(dyn Any + Send)) -> Error {
    let message = match panic.downcast_ref::<String>() {
        Some(message) => message,
        None => panic.downcast_ref::<&str>().copied().unwrap_or_default(),
    };
    let message = excerpt(message, MAX_PANIC_MESSAGE_CHARS);
    Error::machine(
        format!("the background job `{name}` crashed ({message})"),
        "please report this, with the level",
    )
}

/// A handle to background work. A panic in the work is an error in its result.
///
/// Dropping the handle cancels the work and waits for it to stop, so that it is not using the GPU
/// when that is torn down.
pub struct Job<T> {
    progress: Arc<Progress>,
    result: Receiver<Result<T>>,
    /// `None` if the job is detached.
    thread: Option<JoinHandle<()>>,
}

impl<T: Send + 'static> Job<T> {
    /// Starts a job that computes.
    pub fn compute(
        name: &'static str,
        priority: Priority,
        work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
    ) -> Self {
        Self::spawn(name, Some(priority), work)
    }

    /// Starts a job that mostly waits, for requests, a file or a window. It is never paused.
    pub fn service(
        name: &'static str,
        work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
    ) -> Self {
        Self::spawn(name, None, work)
    }

    fn spawn(
        name: &'static str,
        priority: Option<Priority>,
        work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
    ) -> Self {
        static LOWER_THE_POOL: Once = Once::new();
        let progress = Arc::new(Progress::default());
        let (sender, result) = channel();
        reschedule(&progress, priority);
        let run = {
            let (progress, sender) = (progress.clone(), sender.clone());
            move || {
                // Commands that draw no frames have no use for a lower priority.
                if priority.is_some() {
                    LOWER_THE_POOL
                        .call_once(|| rayon::spawn_broadcast(|_| lower_thread_priority()));
                }
                lower_thread_priority();
                let outcome = catch_unwind(AssertUnwindSafe(|| work(&progress)))
                    .unwrap_or_else(|panic| Err(error_from_panic(name, &*panic)));
                reschedule(&progress, None);
                // Nobody listens to a job that was cancelled.
                let _ = sender.send(outcome);
            }
        };
        let thread = std::thread::Builder::new().name(name.into()).spawn(run);
        if let Err(source) = &thread {
            let what = format!("a thread can't be started ({source})");
            let _ = sender.send(Err(Error::machine(what, "close other programs")));
        }
        Self {
            progress,
            result,
            thread: thread.ok(),
        }
    }

    /// Makes dropping the handle cancel the work without waiting, for work that may be slow to
    /// notice, such as a read from a network share. It must not use the GPU that play draws with.
    pub fn detached(mut self) -> Self {
        self.thread = None;
        self
    }

    /// The job's result, or `None` if it has none within `timeout`. The result is given only once.
    pub fn wait(&self, timeout: Duration) -> Option<Result<T>> {
        self.result.recv_timeout(timeout).ok()
    }

    /// Fails if the job has, and never waits. It is for a job that should run until it is dropped.
    pub fn check(&self) -> Result<()> {
        self.wait(Duration::ZERO).transpose().map(drop)
    }

    /// The result of the job in `slot` if it has one, in which case the slot is emptied.
    pub fn take_finished(slot: &mut Option<Self>) -> Option<Result<T>> {
        let outcome = slot.as_ref()?.wait(Duration::ZERO)?;
        *slot = None;
        Some(outcome)
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.progress.cancel();
        reschedule(&self.progress, None);
        if let Some(thread) = self.thread.take() {
            // The thread catches its own panics.
            let _ = thread.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use rayon::prelude::*;

    use super::*;

    const FOREVER: Duration = Duration::MAX;

    #[test]
    fn a_panic_on_the_pool_is_an_error_that_names_the_job() {
        let job = Job::compute("sums", Priority::Load, |_| {
            (0..100).into_par_iter().for_each(|n| assert_ne!(n, 77));
            Ok(())
        });
        let message = job.wait(FOREVER).unwrap().unwrap_err().to_string();
        assert!(
            message.contains("`sums`") && message.contains("77"),
            "{message}"
        );
    }

    #[test]
    fn dropping_a_job_cancels_it_and_waits() {
        let held = Arc::new(());
        let share = held.clone();
        drop(Job::<()>::service("endless", move |progress| {
            let _share = share;
            loop {
                progress.checkpoint()?;
            }
        }));
        assert_eq!(Arc::strong_count(&held), 1);
    }

    #[test]
    fn a_job_waits_for_a_more_urgent_one_without_holding_the_pool() {
        let (release, released) = channel();
        let (log, order) = channel();
        let urgent_log = log.clone();
        let urgent = Job::compute("urgent", Priority::Load, move |_| {
            released.recv().unwrap();
            rayon::broadcast(|_| ());
            urgent_log.send("urgent").unwrap();
            Ok(())
        });
        let idle = Job::compute("idle", Priority::Appearance, move |progress| {
            (0..100)
                .into_par_iter()
                .try_for_each(|_| progress.checkpoint())?;
            release.send(()).unwrap();
            progress.checkpoint()?;
            log.send("idle").unwrap();
            Ok(())
        });
        for job in [urgent, idle] {
            job.wait(FOREVER).unwrap().unwrap();
        }
        assert_eq!(Vec::from_iter(order), ["urgent", "idle"]);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn jobs_and_the_pool_are_below_the_priority_of_the_main_thread() {
        // SAFETY: it takes no pointer.
        let niceness = |thread| unsafe { libc::getpriority(libc::PRIO_PROCESS, thread) };
        let job = Job::compute("nice", Priority::Load, move |_| {
            Ok([rayon::broadcast(|_| niceness(0)), vec![niceness(0)]].concat())
        });
        let expected = (niceness(std::process::id()) + 5).min(19);
        for found in job.wait(FOREVER).unwrap().unwrap() {
            assert_eq!(found, expected);
        }
    }
}
