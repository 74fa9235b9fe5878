//! The optional first line of a script.

use glam::DVec3;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::entry::{AnyCase, EXAMPLE, needs_version_2};
use super::level_id::LevelId;
use super::lines::Line;
use super::version_1;
use crate::error::{Error, Result};
use crate::game::{BackgroundTiming, ClickSource};
use crate::level::{FilePlace, LoadOptions, Place, SavedView, Up};
use crate::settings::{Changes, PhysicsMode, Settings};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "u32")]
pub(super) enum Version {
    One = 1,
    /// Version 2 also holds the start that was used, and what each click in the menu did.
    #[default]
    Two = 2,
}

impl From<Version> for u32 {
    fn from(version: Version) -> Self {
        version as u32
    }
}

impl TryFrom<f64> for Version {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        let mut all = [Self::One, Self::Two].into_iter();
        all.find(|&version| f64::from(u32::from(version)) == number)
            .ok_or("an unknown version")
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum UpAxis {
    Y,
    Z,
}

/// A script's first line. The default is what a script without one has.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Header {
    pub(super) version: Version,
    /// The level that a recording was made in.
    pub level: Option<LevelId>,
    settings: Changes,
    pub marks: Vec<(String, String)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub views: Vec<SavedView>,
    pub scale: Option<f32>,
    up: Option<AnyCase<UpAxis>>,
    pub spawn: Option<FilePlace>,
    /// Exactly where the player started.
    pub start: Option<FilePlace>,
    clicks: Option<ClickSource>,
    pub background: Option<BackgroundTiming>,
}

impl Header {
    /// A recording's header holds every setting and the start, so that a later change of a default, or
    /// of how a start is chosen, can't change what the recording does.
    pub fn for_recording(
        level: Option<LevelId>,
        settings: &Settings,
        options: &LoadOptions,
        spawn: Option<FilePlace>,
        start: Place,
        origin: DVec3,
    ) -> Self {
        Self {
            version: Version::Two,
            level,
            settings: Changes::all(settings),
            marks: options.marks.clone(),
            views: Vec::new(),
            scale: Some(options.scale),
            up: Some(AnyCase(if options.up == Up::Z {
                UpAxis::Z
            } else {
                UpAxis::Y
            })),
            spawn,
            start: Some(FilePlace::of(start, origin)),
            clicks: Some(ClickSource::Recorded),
            background: Some(BackgroundTiming::Recorded),
        }
    }

    /// Reads a header, or gives `None` if the line is none.
    pub(super) fn read(line: &Line) -> Result<Option<Self>> {
        let fields: Map<String, Value> = line.parse(EXAMPLE)?;
        let Some(version) = fields.get("version") else {
            return Ok(None);
        };
        // Asked first, since a later version may have fields that this one would stumble over.
        if Version::deserialize(version).is_err() {
            let remedy = "write the number 1 or 2, or update arcstep if a later one made the file";
            return Err(line.error(Error::input(
                format!("version {version} is unknown"),
                remedy,
            )));
        }
        let header: Self = line.parse(r#"{"version": 2}"#)?;
        header.check().map_err(|error| line.error(error))?;
        Ok(Some(header))
    }

    fn check(&self) -> Result<()> {
        if self.version == Version::One {
            for (field, is_used) in [
                ("level", self.level.is_some()),
                ("start", self.start.is_some()),
                ("views", !self.views.is_empty()),
                ("clicks", self.clicks.is_some()),
                ("background", self.background.is_some()),
            ] {
                if is_used {
                    return Err(needs_version_2(field));
                }
            }
        }
        if self.spawn.is_some_and(|spawn| !spawn.is_finite()) {
            return Err(Error::input(
                "spawn: a number is not finite",
                "use numbers below 1e38",
            ));
        }
        if let Some(start) = self.start {
            start
                .in_world(DVec3::ZERO)
                .check()
                .map_err(|error| error.at("start"))?;
        }
        if let Some(scale) = self.scale
            && !(scale > 0.0 && scale.is_finite())
        {
            return Err(Error::input(
                format!("scale can't be {scale}"),
                "use a finite number above 0",
            ));
        }
        self.settings()?;
        Ok(())
    }

    /// The header's own settings, over the defaults of its version.
    pub fn settings(&self) -> Result<Settings> {
        let mut settings = match self.version {
            Version::One => version_1::settings(),
            Version::Two => Settings::program_defaults(),
        };
        // A recording holds every setting, so one that lacks this was made in a frozen world.
        if self.level.is_some() {
            settings.level.physics = PhysicsMode::Off;
        }
        self.settings.apply(&mut settings)?;
        Ok(settings)
    }

    pub fn up(&self) -> Option<Up> {
        match self.up?.0 {
            UpAxis::Y => Some(Up::Y),
            UpAxis::Z => Some(Up::Z),
        }
    }

    pub fn clicks(&self) -> ClickSource {
        match self.version {
            // The migration turns them into choices.
            Version::One => ClickSource::Recorded,
            Version::Two => self.clicks.unwrap_or_default(),
        }
    }
}

#[test]
fn a_start_survives_its_recording_to_the_last_bit() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut number = |reach: f32| (random.f32() * 2.0 - 1.0) * reach;
    for _ in 0..500 {
        let start = Place::new(
            glam::Vec3::new(number(1e4), number(1.0), number(1e-3)),
            number(std::f32::consts::TAU),
        );
        let written = Header::for_recording(
            None,
            &Settings::default(),
            &LoadOptions::default(),
            None,
            start,
            DVec3::ZERO,
        );
        let read: Header = serde_json::from_str(&crate::terminal::to_json(&written)).unwrap();
        assert_eq!(read.start.unwrap().in_world(DVec3::ZERO), start);
    }
}
