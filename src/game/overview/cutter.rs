//! Makes the overview's cuts one after another: at once, or in the background while play goes on.

use std::collections::VecDeque;
use std::time::Duration;

use glam::Vec3;

use super::Overview;
use super::cutaway::{Cut, Cutaway, Snapshot};
use crate::error::Result;
use crate::game::BackgroundTiming;
use crate::jobs::Job;
use crate::math::Pose;
use crate::player::Simulation;

/// A reason to cut the level anew.
#[derive(Clone, Copy, PartialEq)]
pub enum Recut {
    /// Opens the overview, or puts an open one in front of the head again.
    Open,
    /// Moves the cut up by this many storeys.
    Storeys(i32),
    /// Shows more or less of the level round this point, if the miniature has been scaled too far.
    Refit(Vec3),
}

struct Started {
    reason: Recut,
    job: Job<Cutaway>,
    outcome: Option<Result<Cutaway>>,
}

#[derive(Default)]
pub struct Cutter {
    queue: VecDeque<Recut>,
    started: Option<Started>,
}

impl Cutter {
    pub fn push(&mut self, reason: Recut) {
        // A zoom asks in every frame, and only its last word counts.
        if let (Recut::Refit(_), Some(Recut::Refit(_))) = (reason, self.queue.back()) {
            self.queue.pop_back();
        }
        self.queue.push_back(reason);
    }

    pub fn is_opening(&self) -> bool {
        self.started
            .as_ref()
            .is_some_and(|started| started.reason == Recut::Open)
    }

    /// Whether [`Self::finish`] has a cut to show, and would not wait for it.
    pub fn is_ready(&mut self) -> bool {
        let Some(Started { job, outcome, .. }) = &mut self.started else {
            return false;
        };
        *outcome = outcome.take().or_else(|| job.wait(Duration::ZERO));
        outcome.is_some()
    }

    /// Waits for the cut that has been started, and shows it. `head` is in stage space.
    pub fn finish(
        &mut self,
        overview: &mut Option<Overview>,
        player: &Simulation,
        head: Pose,
    ) -> Result<()> {
        if let Some(Started {
            reason,
            job,
            outcome,
        }) = self.started.take()
            && let Some(cutaway) = outcome.or_else(|| job.wait(Duration::MAX))
        {
            show(cutaway?, reason, overview, player, head);
        }
        Ok(())
    }

    /// Makes the cuts that are queued, or starts the first of them.
    pub fn advance(
        &mut self,
        overview: &mut Option<Overview>,
        player: &Simulation,
        head: Pose,
        timing: BackgroundTiming,
    ) {
        while self.started.is_none()
            && let Some(reason) = self.queue.pop_front()
        {
            let cut = match (reason, &overview) {
                (Recut::Open, _) => Some(Cut::RoundPlayer),
                (Recut::Storeys(up), Some(overview)) => overview.cut_for_storey(up),
                (Recut::Refit(pivot), Some(overview)) => overview.cut_to_fit(player, pivot),
                (_, None) => None,
            };
            let Some(cut) = cut else { continue };
            let snapshot = Snapshot::of(player);
            if timing == BackgroundTiming::AtOnce {
                show(snapshot.cut(cut), reason, overview, player, head);
            } else {
                let job = Job::service("cut", move |_| Ok(snapshot.cut(cut))).detached();
                self.started = Some(Started {
                    reason,
                    job,
                    outcome: None,
                });
            }
        }
    }
}

fn show(
    cutaway: Cutaway,
    reason: Recut,
    overview: &mut Option<Overview>,
    player: &Simulation,
    head: Pose,
) {
    match (reason, overview.as_mut()) {
        (Recut::Storeys(_), Some(overview)) => overview.move_cut(cutaway),
        (Recut::Refit(_), Some(overview)) => overview.cutaway = cutaway,
        _ => *overview = Some(Overview::open(player, head, cutaway)),
    }
}
