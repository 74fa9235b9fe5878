//! The rows that a menu can have, and what a click on each one chooses.

use serde::{Deserialize, Serialize};

use crate::settings::{ArcShow, Changes, Settings, Side, Transition, TurnMode, Worded};

/// What a click does. Recordings hold these, so that the menu itself is free to change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MenuChoice {
    Set(Changes),
    Undo,
    Restart,
    Quit,
    Close,
}

/// Which way a click moves a setting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arrow {
    Back,
    Forward,
}

/// The values that a number steps through.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Notches {
    pub size: f32,
    pub least: f32,
    pub most: f32,
}

impl Notches {
    fn next(self, value: f32, arrow: Arrow) -> f32 {
        let step = if arrow == Arrow::Forward { 1.0 } else { -1.0 };
        (((value / self.size).round() + step) * self.size).clamp(self.least, self.most)
    }
}

/// A row that holds a setting has the values that it goes through.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Row {
    Transition(&'static [Transition]),
    Turning(&'static [TurnMode]),
    Hand(&'static [Side]),
    Seated,
    Vignette,
    /// The arc's speed.
    Range(Notches),
    WalkSpeed(Notches),
    ArcShow(&'static [ArcShow]),
    Undo,
    Restart,
    Quit,
    Close,
}

fn cycle<T: Copy + PartialEq>(value: &mut T, order: &[T], arrow: Arrow) {
    let at = order.iter().position(|choice| choice == value).unwrap_or(0);
    let step = if arrow == Arrow::Forward {
        1
    } else {
        order.len() - 1
    };
    *value = order[(at + step) % order.len()];
}

/// How far the arc can go on level ground.
fn arc_range(settings: &Settings) -> f32 {
    settings.arc.speed.powi(2) / settings.arc.gravity
}

impl Row {
    pub fn label(self) -> &'static str {
        match self {
            Self::Transition(_) => "Transition",
            Self::Turning(_) => "Turning",
            Self::Hand(_) => "Aiming hand",
            Self::Seated => "Seated",
            Self::Vignette => "Vignette",
            Self::Range(_) => "Arc range",
            Self::WalkSpeed(_) => "Walking speed",
            Self::ArcShow(_) => "Show the arc",
            Self::Undo => "Undo teleport",
            Self::Restart => "Back to start",
            Self::Quit => "Quit",
            Self::Close => "Close menu",
        }
    }

    /// `None` for a row that is a button.
    pub fn value(self, settings: &Settings) -> Option<String> {
        let switch = |on: bool| if on { "on" } else { "off" };
        let value = match self {
            Self::Transition(_) => settings.teleport.transition.word().into(),
            Self::Turning(_) => settings.turn.mode.word().into(),
            Self::Hand(_) => settings.controls.hand.word().into(),
            Self::Seated => switch(settings.comfort.seated).into(),
            Self::Vignette => switch(settings.comfort.vignette).into(),
            Self::Range(_) => format!(
                "{:.0} m",
                arc_range(settings).min(settings.teleport.max_distance)
            ),
            Self::WalkSpeed(_) => format!("{:.1} m/s", settings.walk.speed),
            Self::ArcShow(_) => settings.arc.show.word().into(),
            Self::Undo | Self::Restart | Self::Quit | Self::Close => return None,
        };
        Some(value)
    }

    pub(super) fn clicked(self, arrow: Arrow, settings: &Settings) -> Vec<MenuChoice> {
        let mut new = settings.clone();
        let key = match self {
            Self::Undo => return vec![MenuChoice::Undo, MenuChoice::Close],
            Self::Restart => return vec![MenuChoice::Restart, MenuChoice::Close],
            Self::Quit => return vec![MenuChoice::Quit, MenuChoice::Close],
            Self::Close => return vec![MenuChoice::Close],
            Self::Transition(order) => {
                cycle(&mut new.teleport.transition, order, arrow);
                "teleport.transition"
            }
            Self::Turning(order) => {
                cycle(&mut new.turn.mode, order, arrow);
                "turn.mode"
            }
            Self::Hand(order) => {
                cycle(&mut new.controls.hand, order, arrow);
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
            Self::Range(notches) => {
                new.arc.speed = notches.next(new.arc.speed, arrow);
                // A faster arc that the distance limit then refuses would be no more range.
                if arrow == Arrow::Forward {
                    new.teleport.max_distance =
                        new.teleport.max_distance.max(arc_range(&new).ceil());
                }
                "arc.speed"
            }
            Self::WalkSpeed(notches) => {
                new.walk.speed = notches.next(new.walk.speed, arrow);
                "walk.speed"
            }
            Self::ArcShow(order) => {
                cycle(&mut new.arc.show, order, arrow);
                "arc.show"
            }
        };
        let mut changes = Changes::default();
        changes.include(key, &new);
        if new.teleport.max_distance != settings.teleport.max_distance {
            changes.include("teleport.max_distance", &new);
        }
        vec![MenuChoice::Set(changes)]
    }
}
