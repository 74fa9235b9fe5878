//! The types of the [`Settings`] and of their fields.

#[cfg(feature = "play")]
mod changes;
mod choices;
#[cfg(feature = "play")]
pub(crate) mod file;
mod kinds;
mod table;
#[cfg(feature = "play")]
mod units;

use crate::error::{Error, Result};
pub use choices::{
    AnimationMode, ArcShow, DoorMode, GroundMode, Passage, PhysicsMode, Reach, RelativeTo, Side,
    Transition, TurnMode,
};
use table::bad_value;
pub use table::{
    ArcSettings, BodySettings, ComfortSettings, ContactSettings, ControlSettings, LevelSettings,
    Settings, TeleportSettings, TurnSettings, WalkSettings,
};
#[cfg(feature = "play")]
pub(crate) use {
    changes::Changes,
    choices::{Controllers, KeywordEnum, MirrorPicture, SkyChoice, Units},
    table::{AuditSettings, RenderSettings},
};

/// The height from the eyes to the top of the head.
pub(crate) const FOREHEAD_HEIGHT: f32 = 0.1;
/// Eyes that are any nearer to the ground fade the view, at least on a slope.
pub(crate) const MIN_EYE_HEIGHT: f32 = 0.15;
/// A step height that is written as exactly the maximum must not fail by rounding.
const STEP_TOLERANCE: f32 = 1e-6;

/// Settings that contradict each other.
pub(crate) struct Conflict {
    #[cfg(feature = "play")]
    pub keys: &'static [&'static str],
    pub error: Error,
}

impl Settings {
    /// The program's defaults. It can draw doors and animations, which a host must ask for.
    #[cfg(feature = "play")]
    pub(crate) fn program_defaults() -> Self {
        let mut settings = Self::default();
        settings.level.cutout = Passage::Auto;
        settings.level.doors = DoorMode::Open;
        settings.level.animations = AnimationMode::Play;
        settings.level.physics = PhysicsMode::On;
        settings
    }

    /// Whether two sets of settings differ only in what a [`Simulation`](crate::Simulation) ignores.
    #[cfg(feature = "play")]
    pub(crate) fn has_same_locomotion(&self, other: &Self) -> bool {
        let with_our_program_settings = Self {
            render: self.render.clone(),
            xr: self.xr.clone(),
            hud: self.hud.clone(),
            audio: self.audio.clone(),
            exhibit: self.exhibit.clone(),
            tour: self.tour.clone(),
            audit: self.audit.clone(),
            ..other.clone()
        };
        *self == with_our_program_settings
    }

    /// Changes one setting. `value` is written as in the settings file; words need no quotes.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), Error> {
        let value = value.trim();
        let typed = match value.parse() {
            Ok(toml) => kinds::from_toml(&toml),
            Err(_) => value.into(),
        };
        self.set_value(key.trim(), &typed)
    }

    /// A setting's value in the form that [`set`](Self::set) reads, or `None` for an unknown key.
    pub fn get(&self, key: &str) -> Option<String> {
        match self.value(key)? {
            serde_json::Value::String(word) => Some(word),
            other => Some(other.to_string()),
        }
    }

    /// Checks that each setting is in its range, and that none contradicts another.
    pub fn check(&self) -> Result<(), Error> {
        self.check_ranges()?;
        match self.conflict() {
            Some(conflict) => Err(conflict.error),
            None => Ok(()),
        }
    }

    /// The first conflict between settings. These rules can only be checked once all of them are
    /// set.
    pub(crate) fn conflict(&self) -> Option<Conflict> {
        let ContactSettings { lower, upper, .. } = self.contact;
        if lower >= upper {
            let allowed = format!("a number above 0 and below contact.upper ({upper})");
            return Some(Conflict {
                #[cfg(feature = "play")]
                keys: &["contact.lower", "contact.upper"],
                error: bad_value("contact.lower", lower, &allowed),
            });
        }
        let BodySettings {
            step,
            height,
            radius,
            ..
        } = self.body;
        if step > height - 2.0 * radius + STEP_TOLERANCE {
            let max_step = format!("body.height ({height}) less twice body.radius ({radius})");
            return Some(Conflict {
                #[cfg(feature = "play")]
                keys: &["body.step", "body.height", "body.radius"],
                error: bad_value(
                    "body.step",
                    step,
                    &format!("a number from 0.01 to {max_step}"),
                ),
            });
        }
        None
    }
}

impl ComfortSettings {
    /// The height that the eyes are put at, unless it is the player's own.
    pub(crate) fn chosen_eye_height(&self) -> Option<f32> {
        (self.eye_height > 0.0).then_some(self.eye_height.max(MIN_EYE_HEIGHT))
    }
}

impl BodySettings {
    /// The eye height of a standing player.
    pub(crate) fn eye_height(&self) -> f32 {
        self.height - FOREHEAD_HEIGHT
    }

    /// The height of a fully ducked body, whose capsule is a sphere.
    pub(crate) fn min_height(&self) -> f32 {
        (self.step + 2.0 * self.radius).min(self.height)
    }
}
