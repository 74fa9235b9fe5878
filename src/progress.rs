//! Progress reporting, pausing and cancellation for background work.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::error::{Error, Result};

/// How often paused work checks whether it has been resumed or cancelled.
const PAUSE_POLL_INTERVAL: Duration = Duration::from_millis(5);

/// The stages of loading a level, in their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
#[cfg_attr(
    not(feature = "play"),
    expect(dead_code, reason = "only play has the later stages")
)]
pub enum LoadStage {
    #[default]
    Reading,
    Decoding,
    Analysing,
    Collision,
    Start,
}

impl LoadStage {
    /// The fractions of a typical load at which the stage begins and ends.
    fn span(self) -> [f32; 2] {
        match self {
            Self::Reading => [0.0, 0.3],
            Self::Decoding => [0.3, 0.6],
            Self::Analysing => [0.6, 0.7],
            Self::Collision => [0.7, 0.85],
            Self::Start => [0.85, 1.0],
        }
    }
}

/// How far a load has come.
#[derive(Debug, Default)]
struct LoadState {
    stage: LoadStage,
    /// The counters as the stage began.
    done_before: usize,
    total_before: usize,
    /// The fraction at which this pass over the level began.
    pass_start: f32,
    /// The highest fraction so far. A stage may find more to do than it first counted.
    fraction: f32,
}

/// A progress counter and cancellation token, shared by a worker and the thread that waits for it.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicUsize,
    total: AtomicUsize,
    cancelled: AtomicBool,
    paused: AtomicBool,
    load: Mutex<LoadState>,
}

/// The methods that the worker calls.
impl Progress {
    pub fn add_total(&self, steps: usize) {
        self.total.fetch_add(steps, Ordering::Relaxed);
    }

    pub fn advance(&self) {
        self.done.fetch_add(1, Ordering::Relaxed);
    }

    /// Begins a stage of a load. An earlier stage begins another pass, which gets the rest of the
    /// fraction.
    pub fn begin_stage(&self, stage: LoadStage) {
        let mut load = self.updated_load();
        if stage < load.stage {
            load.pass_start = load.fraction;
        }
        load.stage = stage;
        load.done_before = self.done.load(Ordering::Relaxed);
        load.total_before = self.total.load(Ordering::Relaxed);
    }

    fn updated_load(&self) -> MutexGuard<'_, LoadState> {
        let mut load = self.load.lock().unwrap_or_else(PoisonError::into_inner);
        let done = self.done.load(Ordering::Relaxed) - load.done_before;
        let total = self.total.load(Ordering::Relaxed) - load.total_before;
        let [begin, end] = load.stage.span();
        let of_pass = begin + (end - begin) * (done as f32 / total.max(1) as f32).min(1.0);
        let of_load = load.pass_start + (1.0 - load.pass_start) * of_pass;
        load.fraction = load.fraction.max(of_load);
        load
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// Blocks while the work is paused, and fails once it is cancelled, so that `?` ends it. Nobody
    /// waits for that error.
    pub fn checkpoint(&self) -> Result<()> {
        // A thread of the pool never waits, since the work that this one is paused for needs it.
        while self.paused.load(Ordering::Relaxed)
            && !self.is_cancelled()
            && rayon::current_thread_index().is_none()
        {
            std::thread::sleep(PAUSE_POLL_INTERVAL);
        }
        if self.is_cancelled() {
            return Err(Error::machine("the work was cancelled", "ask for it again"));
        }
        Ok(())
    }
}

/// The methods that the waiting thread calls.
#[cfg(feature = "play")]
impl Progress {
    pub fn done(&self) -> usize {
        self.done.load(Ordering::Relaxed)
    }

    pub fn total(&self) -> usize {
        self.total.load(Ordering::Relaxed)
    }

    /// A load's stage, and the fraction of it all that is done, which never goes back.
    pub fn of_load(&self) -> (LoadStage, f32) {
        let load = self.updated_load();
        (load.stage, load.fraction)
    }

    pub fn set_paused(&self, is_paused: bool) {
        self.paused.store(is_paused, Ordering::Relaxed);
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}

#[cfg(feature = "play")]
#[test]
fn a_load_never_goes_back_when_it_finds_more_work_or_begins_again() {
    let progress = Progress::default();
    let fraction = || progress.of_load().1;
    progress.begin_stage(LoadStage::Decoding);
    let began = fraction();
    progress.add_total(2);
    progress.advance();
    let half_way = fraction();
    assert!(0.0 < began && began < half_way);
    progress.add_total(100);
    assert_eq!(fraction(), half_way);

    progress.begin_stage(LoadStage::Collision);
    let first_pass = fraction();
    progress.begin_stage(LoadStage::Reading);
    assert_eq!(progress.of_load(), (LoadStage::Reading, first_pass));
    progress.begin_stage(LoadStage::Decoding);
    assert!(half_way < first_pass && first_pass < fraction() && fraction() < 1.0);
}
