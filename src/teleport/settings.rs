//! The groups of settings that a judge reads. The tests of a landing are in `landing_rules`.

use crate::body::Body;
use crate::settings::{
    ArcSettings, BodySettings, LevelSettings, Reach, Settings, TeleportSettings,
};
use crate::world::World;

/// The settings by which throws are judged.
#[derive(Clone, Debug, PartialEq)]
pub struct JudgeSettings {
    pub arc: ArcSettings,
    pub teleport: TeleportSettings,
    pub body: BodySettings,
    pub level: LevelSettings,
}

impl JudgeSettings {
    pub fn from_settings(settings: &Settings) -> Self {
        Self {
            arc: settings.arc.clone(),
            teleport: settings.teleport.clone(),
            body: settings.body.clone(),
            level: settings.level.clone(),
        }
    }

    pub fn body_in<'a>(&self, world: &'a World) -> Body<'a> {
        Body::new(world, &self.body, &self.level)
    }

    pub fn is_anchors_only(&self) -> bool {
        self.teleport.reach == Reach::Anchors
    }

    /// Whether the same places can be stood on under both.
    pub fn has_same_body(&self, other: &Self) -> bool {
        self.body == other.body
            && self.level.cutout == other.level.cutout
            && self.level.doors == other.level.doors
    }
}
