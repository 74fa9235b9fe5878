//! Builds the geometry of the debug views: what is solid, and what is reachable.

use std::sync::Arc;

use crate::audit::Survey;
use crate::error::Result;
use crate::game::DebugView;
use crate::level::{Level, Place, collision_view};
use crate::lighting::LevelLights;
use crate::progress::Progress;
use crate::settings::{DoorMode, Passage, Settings};
use crate::teleport::{Judge, JudgeSettings};
use crate::terminal::with_progress;
use crate::world::World;

/// The level in play, as background jobs see it.
#[derive(Clone)]
pub struct CurrentLevel {
    pub level: Arc<Level>,
    pub lights: LevelLights,
    pub world: Arc<World>,
    pub start: Option<Place>,
}

impl CurrentLevel {
    /// Builds what is drawn for a debug view.
    pub fn build_view(
        &self,
        view: DebugView,
        settings: &Settings,
        progress: &Progress,
    ) -> Result<Level> {
        match view {
            DebugView::Solid => {
                let doors_open = settings.level.doors == DoorMode::Open;
                let foliage_is_solid = settings.level.cutout != Passage::Auto;
                Ok(collision_view(&self.level, foliage_is_solid, |node| {
                    doors_open && self.world.is_door_part(node)
                }))
            }
            DebugView::Reachable => {
                log::debug!("an audit begins");
                let judge =
                    Judge::with_rules(self.world.clone(), JudgeSettings::from_settings(settings));
                let audit = || Survey::run(&judge, &settings.audit, self.start, progress);
                Ok(with_progress("auditing", progress, audit)?.tiles())
            }
        }
    }
}
