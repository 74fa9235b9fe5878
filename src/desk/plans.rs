//! Decides which plan the desk shows, and has it made in the background.

use std::sync::Arc;

use glam::Vec2;

use super::layout::Rect;
use super::storey_plan::{Snapshot, StoreyPlan};
use crate::game::Game;
use crate::jobs::Job;
use crate::level::SavedView;
use crate::terminal::warn;

#[derive(Default)]
pub struct Plans {
    pub shown: Option<Arc<StoreyPlan>>,
    job: Option<Job<StoreyPlan>>,
    /// The number of the load, and the saved views, that the latest plan was asked for with.
    source: (u32, Vec<SavedView>),
    /// The plan that the visitor was last on, and the one that the guide has chosen instead.
    visitors_index: usize,
    chosen_index: Option<usize>,
    /// A job that has crashed is not started again for every frame.
    has_failed: bool,
}

impl Plans {
    /// Shows the plan this many storeys higher, until the visitor changes storey.
    pub fn change_storey(&mut self, up: isize) {
        if let Some(plan) = &self.shown {
            let index = self
                .chosen_index
                .unwrap_or(plan.index)
                .saturating_add_signed(up);
            self.chosen_index = Some(index.min(plan.region.plan_count() - 1));
        }
    }

    /// `loads` counts the levels that have arrived.
    pub fn update(&mut self, game: &Game, loads: u32, pane: Rect, margin: f32) {
        match Job::take_finished(&mut self.job) {
            Some(Ok(plan)) => {
                // Tests find their places on the plan by this.
                let mapping = plan.fitted_to(pane, margin);
                let pixels = serde_json::json!([mapping.to_pixel(Vec2::ZERO), mapping.scale]);
                log::debug!(
                    "the plan of {} has its origin and scale at {pixels}",
                    plan.title
                );
                self.shown = Some(plan.into());
            }
            Some(Err(crash)) => {
                warn(crash);
                self.has_failed = true;
            }
            None => {}
        }
        if self.source.0 != loads {
            *self = Self {
                source: (loads, Vec::new()),
                ..Self::default()
            };
        }
        if self.job.is_some() || self.has_failed {
            return;
        }
        let feet = game.output().stance.feet;
        let mut wanted = None;
        if let Some(plan) = self
            .shown
            .as_ref()
            .filter(|plan| plan.region.surrounds(feet))
        {
            let visitors_index = plan.region.index_at(feet.y);
            if std::mem::replace(&mut self.visitors_index, visitors_index) != visitors_index {
                self.chosen_index = None;
            }
            let index = self.chosen_index.unwrap_or(visitors_index);
            if index == plan.index && self.source.1 == game.views() {
                return;
            }
            wanted = Some((plan.region.clone(), index));
        } else {
            self.chosen_index = None;
        }
        self.source.1 = game.views().to_vec();
        let snapshot = Snapshot::of(game);
        self.job = Some(Job::service("plan", move |_| Ok(snapshot.plan(wanted))).detached());
    }
}
