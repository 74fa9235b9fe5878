//! The other ways to look at a level: what is solid, and what is reachable.

use std::sync::Arc;

use crate::app::Look;
use crate::audit::Survey;
use crate::error::Result;
use crate::level::{Level, Place, solids_of};
use crate::progress::Progress;
use crate::settings::{DoorMode, Settings};
use crate::teleport::{Judge, Rules};
use crate::terminal::with_progress;
use crate::world::World;

/// The level in play, as background work sees it.
#[derive(Clone)]
pub struct Subject {
    pub level: Arc<Level>,
    pub world: Arc<World>,
    pub start: Option<Place>,
}

impl Look {
    /// What the player is told while they wait for it.
    pub fn notice(self) -> &'static str {
        match self {
            Self::Solid => "Finding what is solid",
            Self::Reachable => "Finding what is reachable",
        }
    }

    /// What there is to draw for it.
    pub(super) fn model(
        self,
        subject: &Subject,
        settings: &Settings,
        progress: &Progress,
    ) -> Result<Level> {
        match self {
            Self::Solid => {
                let opens = settings.level.doors == DoorMode::Open;
                Ok(solids_of(&subject.level, |node| {
                    opens && subject.world.is_part_of_a_door(node)
                }))
            }
            Self::Reachable => {
                log::debug!("an audit begins");
                let judge = Judge::with_rules(subject.world.clone(), Rules::of(settings));
                let audit = || Survey::run(&judge, &settings.audit, subject.start, progress);
                Ok(with_progress("auditing", progress, audit)?.tiles())
            }
        }
    }
}
