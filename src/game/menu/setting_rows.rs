//! The menu's rows that hold a setting, and what a click on each one changes.

use crate::settings::{
    ArcShow, Changes, KeywordEnum, MirrorPicture, Reach, Settings, Side, Transition, TurnMode,
    Units,
};

/// The arc's range is changed through its speed. Both speeds are in metres a second.
const ARC_SPEEDS: SteppedRange = SteppedRange {
    step: 1.0,
    min: 4.0,
    max: 20.0,
};
const WALK_SPEEDS: SteppedRange = SteppedRange {
    step: 0.5,
    min: 0.5,
    max: 10.0,
};
const VOLUMES: SteppedRange = SteppedRange {
    step: 0.1,
    min: 0.0,
    max: 1.0,
};
/// Eye heights run from a toddler's to a very tall person's, in metres.
const EYE_HEIGHTS: SteppedRange = SteppedRange {
    step: 0.1,
    min: 0.5,
    max: 2.2,
};
/// Exposure goes in steps of half a stop, from a sixteenth to sixteen times.
const EXPOSURE_STOPS: SteppedRange = SteppedRange {
    step: 0.5,
    min: -4.0,
    max: 4.0,
};

/// The sun's azimuth and elevation change in these steps, in degrees.
const SUN_AZIMUTHS: SteppedRange = SteppedRange {
    step: 30.0,
    min: -180.0,
    max: 210.0,
};
const SUN_ELEVATIONS: SteppedRange = SteppedRange {
    step: 10.0,
    min: -60.0,
    max: 60.0,
};

/// The direction in which a click moves a setting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arrow {
    Back,
    Forward,
}

/// What a row shows beside its label.
#[derive(Clone, Debug, PartialEq)]
pub enum RowValue {
    Nothing,
    Switch(bool),
    /// Text, shown between two arrows.
    Text(String),
}

/// The values that a number steps through.
#[derive(Clone, Copy, Debug, PartialEq)]
struct SteppedRange {
    step: f32,
    min: f32,
    max: f32,
}

impl SteppedRange {
    fn next(self, value: f32, arrow: Arrow) -> f32 {
        let sign = if arrow == Arrow::Forward { 1.0 } else { -1.0 };
        (((value / self.step).round() + sign) * self.step).clamp(self.min, self.max)
    }
}

/// A row that edits a setting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SettingRow {
    Transition,
    Turning,
    Hand,
    Seated,
    EyeHeight,
    Vignette,
    Range,
    WalkSpeed,
    ArcShow,
    Reach,
    PlayArea,
    Readout,
    Units,
    Volume,
    MirrorPicture,
    Night,
    SunTurn,
    SunHeight,
    Exposure,
    AutoExposure,
    Shadows,
    Indirect,
}

fn cycle<T: Copy + PartialEq>(value: &mut T, order: &[T], arrow: Arrow) {
    let index = order.iter().position(|choice| choice == value).unwrap_or(0);
    let step = if arrow == Arrow::Forward {
        1
    } else {
        order.len() - 1
    };
    *value = order[(index + step) % order.len()];
}

/// How far the arc can go on level ground.
fn arc_range(settings: &Settings) -> f32 {
    settings.arc.speed.powi(2) / settings.arc.gravity
}

/// The eye height after a click. The player's own, which is 0, takes the place of the step that is
/// nearest to standing height, so that the first click either way is a small one.
fn next_eye_height(settings: &Settings, arrow: Arrow) -> f32 {
    let in_steps = |height: f32| (height / EYE_HEIGHTS.step).round();
    let own = settings
        .body
        .eye_height()
        .clamp(EYE_HEIGHTS.min, EYE_HEIGHTS.max);
    let height = settings.comfort.chosen_eye_height().unwrap_or(own);
    let next = in_steps(EYE_HEIGHTS.next(height, arrow));
    if next == in_steps(own) {
        return 0.0;
    }
    // A product would leave 1.1 as 1.1000001 in the settings file.
    next / EYE_HEIGHTS.step.recip()
}

impl SettingRow {
    pub fn label(self) -> &'static str {
        match self {
            Self::Transition => "Teleport effect",
            Self::Turning => "Turning",
            Self::Hand => "Aiming hand",
            Self::Seated => "Seated",
            Self::Vignette => "Vignette",
            Self::Range => "Arc range",
            Self::WalkSpeed => "Walking speed",
            Self::ArcShow => "Show the arc",
            Self::Reach => "Teleport to",
            Self::EyeHeight => "Eye height",
            Self::PlayArea => "Show the play area",
            Self::Readout => "Show position and frame times",
            Self::Units => "Units",
            Self::Volume => "Sound",
            Self::MirrorPicture => "This picture",
            Self::Exposure => "Exposure",
            Self::Shadows => "Shadows",
            Self::Night => "Time of day",
            Self::SunTurn => "Sun direction",
            Self::SunHeight => "Sun height",
            Self::AutoExposure => "Eyes adapt",
            Self::Indirect => "Indirect light",
        }
    }

    pub(super) fn value(self, settings: &Settings) -> RowValue {
        let word = |word: &str| RowValue::Text(word.into());
        let angle = |degrees: f32| RowValue::Text(format!("{degrees:+.0}°"));
        let (unit, unit_metres) = settings.hud.units.base();
        match self {
            Self::Units => word(match settings.hud.units {
                Units::Metric => "metres",
                Units::Imperial => "feet, inches",
            }),
            Self::MirrorPicture => word(match settings.xr.mirror_picture {
                MirrorPicture::Steady => "steadied",
                MirrorPicture::Eye => "plain eye",
            }),
            Self::Volume if settings.audio.volume == 0.0 => word("off"),
            Self::Volume => RowValue::Text(format!("{:.0}%", 100.0 * settings.audio.volume)),
            Self::Transition => word(settings.teleport.transition.word()),
            Self::Turning => word(settings.turn.mode.word()),
            Self::Hand => word(settings.controls.hand.word()),
            Self::ArcShow => word(settings.arc.show.word()),
            Self::Range => {
                let metres = arc_range(settings).min(settings.teleport.max_distance);
                RowValue::Text(format!("{:.0} {unit}", metres / unit_metres))
            }
            Self::WalkSpeed => {
                RowValue::Text(format!("{:.1} {unit}/s", settings.walk.speed / unit_metres))
            }
            Self::Exposure => RowValue::Text(format!("{:.0}%", 100.0 * settings.render.exposure)),
            Self::Night => word(if settings.render.night {
                "night"
            } else {
                "day"
            }),
            Self::SunTurn => angle(settings.render.sun_turn_degrees),
            Self::SunHeight => angle(settings.render.sun_height_degrees),
            Self::AutoExposure => RowValue::Switch(settings.render.auto_exposure),
            Self::Indirect => RowValue::Switch(settings.render.indirect),
            Self::Seated => RowValue::Switch(settings.comfort.seated),
            Self::Vignette => RowValue::Switch(settings.comfort.vignette),
            Self::Reach => word(match settings.teleport.reach {
                Reach::Anywhere => "anywhere",
                Reach::Walkable => "floors only",
                Reach::Anchors => "anchors only",
            }),
            Self::EyeHeight => match settings.comfort.chosen_eye_height() {
                Some(metres) => RowValue::Text(settings.hud.units.length(metres)),
                None => word("your own"),
            },
            Self::PlayArea => RowValue::Switch(settings.hud.play_area),
            Self::Readout => RowValue::Switch(settings.hud.show),
            Self::Shadows => RowValue::Switch(settings.render.shadows),
        }
    }

    /// The changes of settings that a click on this row makes.
    pub(super) fn changes_on_click(self, arrow: Arrow, settings: &Settings) -> Changes {
        let mut new = settings.clone();
        let key = match self {
            Self::Transition => {
                let order = &[Transition::Blink, Transition::Dash, Transition::Instant];
                cycle(&mut new.teleport.transition, order, arrow);
                "teleport.transition"
            }
            Self::Turning => {
                cycle(
                    &mut new.turn.mode,
                    &[TurnMode::Snap, TurnMode::Smooth],
                    arrow,
                );
                "turn.mode"
            }
            Self::Hand => {
                cycle(&mut new.controls.hand, &[Side::Right, Side::Left], arrow);
                "controls.hand"
            }
            Self::Seated => {
                new.comfort.seated = !new.comfort.seated;
                "comfort.seated"
            }
            Self::Vignette => {
                new.comfort.vignette = !new.comfort.vignette;
                "comfort.vignette"
            }
            Self::Range => {
                new.arc.speed = ARC_SPEEDS.next(new.arc.speed, arrow);
                // A faster arc that the distance limit then refuses would be no more range.
                if arrow == Arrow::Forward {
                    new.teleport.max_distance =
                        new.teleport.max_distance.max(arc_range(&new).ceil());
                }
                "arc.speed"
            }
            Self::WalkSpeed => {
                new.walk.speed = WALK_SPEEDS.next(new.walk.speed, arrow);
                "walk.speed"
            }
            Self::ArcShow => {
                cycle(
                    &mut new.arc.show,
                    &[ArcShow::Always, ArcShow::Aiming],
                    arrow,
                );
                "arc.show"
            }
            Self::Reach => {
                cycle(&mut new.teleport.reach, Reach::ALL, arrow);
                "teleport.reach"
            }
            Self::Units => {
                cycle(&mut new.hud.units, Units::ALL, arrow);
                "hud.units"
            }
            Self::MirrorPicture => {
                cycle(&mut new.xr.mirror_picture, MirrorPicture::ALL, arrow);
                "xr.mirror_picture"
            }
            Self::Volume => {
                new.audio.volume = VOLUMES.next(new.audio.volume, arrow);
                "audio.volume"
            }
            Self::EyeHeight => {
                new.comfort.eye_height = next_eye_height(settings, arrow);
                "comfort.eye_height"
            }
            Self::PlayArea => {
                new.hud.play_area = !new.hud.play_area;
                "hud.play_area"
            }
            Self::Readout => {
                new.hud.show = !new.hud.show;
                "hud.show"
            }
            Self::Exposure => {
                new.render.exposure = EXPOSURE_STOPS
                    .next(new.render.exposure.log2(), arrow)
                    .exp2();
                "render.exposure"
            }
            Self::Night => {
                new.render.night = !new.render.night;
                "render.night"
            }
            Self::SunTurn => {
                let turn = SUN_AZIMUTHS.next(new.render.sun_turn_degrees, arrow);
                new.render.sun_turn_degrees = 180.0 - (180.0 - turn).rem_euclid(360.0);
                "render.sun_turn"
            }
            Self::SunHeight => {
                new.render.sun_height_degrees =
                    SUN_ELEVATIONS.next(new.render.sun_height_degrees, arrow);
                "render.sun_height"
            }
            Self::AutoExposure => {
                new.render.auto_exposure = !new.render.auto_exposure;
                "render.auto_exposure"
            }
            Self::Indirect => {
                new.render.indirect = !new.render.indirect;
                "render.indirect"
            }
            Self::Shadows => {
                new.render.shadows = !new.render.shadows;
                "render.shadows"
            }
        };
        let mut changes = Changes::default();
        changes.include(key, &new);
        if new.teleport.max_distance != settings.teleport.max_distance {
            changes.include("teleport.max_distance", &new);
        }
        changes
    }
}
