//! The menu: a panel of rows in the world. It is part of the simulation, so a recording replays its clicks.

use glam::{Vec2, Vec3};

use super::input::Pose;
use crate::body::Body;
use crate::settings::Worded;
use crate::settings::{ArcShow as Show, Settings, Side, Transition as Way, TurnMode};

/// Sizes are in panel units, which are metres at the full distance.
pub(crate) const WIDTH: f32 = 0.86;
pub(crate) const ROW_HEIGHT: f32 = 0.076;
/// The middles of a row's two arrows.
pub(crate) const ARROWS: [f32; 2] = [0.06, 0.38];
const DISTANCE: f32 = 1.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Row {
    Transition,
    Turning,
    Hand,
    Seated,
    Vignette,
    Range,
    WalkSpeed,
    ArcShow,
    Undo,
    Restart,
    Quit,
    Close,
}

use Row::*;

impl Row {
    pub const ALL: [Self; 12] =
        [Transition, Turning, Hand, Seated, Vignette, Range, WalkSpeed, ArcShow, Undo, Restart, Quit, Close];

    /// The height of the row's middle on the panel.
    pub fn y(self) -> f32 {
        (Self::ALL.len() as f32 / 2.0 - 0.5 - self as usize as f32) * ROW_HEIGHT
    }

    pub fn label(self) -> &'static str {
        match self {
            Transition => "Transition",
            Turning => "Turning",
            Hand => "Aiming hand",
            Seated => "Seated",
            Vignette => "Vignette",
            Range => "Arc range",
            WalkSpeed => "Walking speed",
            ArcShow => "Show the arc",
            Undo => "Undo teleport",
            Restart => "Back to start",
            Quit => "Quit",
            Close => "Close menu",
        }
    }

    /// `None` for a row that is a button.
    pub fn value(self, settings: &Settings) -> Option<String> {
        let switch = |on: bool| if on { "on" } else { "off" }.to_owned();
        Some(match self {
            Transition => settings.teleport.transition.word().into(),
            Turning => settings.turn.mode.word().into(),
            Hand => settings.controls.hand.word().into(),
            Seated => switch(settings.comfort.seated),
            Vignette => switch(settings.comfort.vignette),
            Range => format!(
                "{:.0} m",
                (settings.arc.speed.powi(2) / settings.arc.gravity).min(settings.teleport.max_distance)
            ),
            WalkSpeed => format!("{:.1} m/s", settings.walk.speed),
            ArcShow => settings.arc.show.word().into(),
            Undo | Restart | Quit | Close => return None,
        })
    }

    /// Moves the row's setting one notch, and returns the keys that changed.
    pub(super) fn change(self, settings: &mut Settings, forward: bool) -> &'static [&'static str] {
        fn next<T: Copy + PartialEq, const N: usize>(value: &mut T, order: [T; N], forward: bool) {
            let at = order.iter().position(|choice| choice == value).unwrap_or(0);
            *value = order[(at + if forward { 1 } else { N - 1 }) % N];
        }
        let notch = |value: f32, size: f32| ((value / size).round() + if forward { 1.0 } else { -1.0 }) * size;
        match self {
            Transition => next(&mut settings.teleport.transition, [Way::Blink, Way::Dash, Way::Instant], forward),
            Turning => next(&mut settings.turn.mode, [TurnMode::Snap, TurnMode::Smooth], forward),
            Hand => next(&mut settings.controls.hand, [Side::Right, Side::Left], forward),
            Seated => settings.comfort.seated ^= true,
            Vignette => settings.comfort.vignette ^= true,
            WalkSpeed => settings.walk.speed = notch(settings.walk.speed, 0.5).clamp(0.5, 10.0),
            ArcShow => next(&mut settings.arc.show, [Show::Always, Show::Aiming], forward),
            Range => {
                settings.arc.speed = notch(settings.arc.speed, 1.0).clamp(4.0, 20.0);
                let reach = (settings.arc.speed.powi(2) / settings.arc.gravity).ceil();
                // A faster arc that the distance limit then refuses would be no more range.
                if forward && reach > settings.teleport.max_distance {
                    settings.teleport.max_distance = reach;
                    return &["arc.speed", "teleport.max_distance"];
                }
            }
            Undo | Restart | Quit | Close => {}
        }
        match self {
            Transition => &["teleport.transition"],
            Turning => &["turn.mode"],
            Hand => &["controls.hand"],
            Seated => &["comfort.seated"],
            Vignette => &["comfort.vignette"],
            Range => &["arc.speed"],
            WalkSpeed => &["walk.speed"],
            ArcShow => &["arc.show"],
            Undo | Restart | Quit | Close => &[],
        }
    }
}

/// The panel, and where the hand points on it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MenuView {
    pub panel: Pose,
    /// Metres for each panel unit.
    pub scale: f32,
    pub hand: Option<Pose>,
    pub pointer: Option<Vec2>,
}

impl MenuView {
    /// In front of `head`, both in world space. Before a wall it comes nearer and shrinks, so that it looks the same.
    pub(super) fn before(head: Pose, body: &Body) -> Self {
        let pitch = head.forward().y.clamp(-1.0, 1.0).asin();
        let facing = Pose::looking(head.position, head.yaw(), pitch);
        let corners = [(0.0, 0.0), (-0.5, -0.5), (0.5, -0.5), (-0.5, 0.5), (0.5, 0.5)];
        let free = |(x, y)| {
            body.world.cast_segment(head.position, facing.transform_point(Vec3::new(x, y, -DISTANCE)), body.solid)
        };
        let scale = corners.into_iter().filter_map(free).map(|hit| hit.t - 0.05).fold(1.0, f32::min).max(0.5);
        Self {
            panel: Pose { position: facing.transform_point(Vec3::NEG_Z * DISTANCE * scale), ..facing },
            scale,
            hand: None,
            pointer: None,
        }
    }

    pub(super) fn pointed_at(self, hand: Option<Pose>) -> Self {
        let pointer = hand.and_then(|hand| {
            let to_panel = self.panel.rotation.inverse();
            let (from, along) = (to_panel * (hand.position - self.panel.position), to_panel * hand.forward());
            let at = (from - along * (from.z / along.z)).truncate() / self.scale;
            let half = Vec2::new(WIDTH, ROW_HEIGHT * Row::ALL.len() as f32) / 2.0;
            (from.z > 0.0 && along.z < 0.0 && at.abs().cmple(half).all()).then_some(at)
        });
        Self { hand, pointer, ..self }
    }

    /// The row under the pointer, and whether a click steps it forward.
    pub fn hovered(&self) -> Option<(Row, bool)> {
        let pointer = self.pointer?;
        let row = Row::ALL.into_iter().find(|row| (row.y() - pointer.y).abs() <= ROW_HEIGHT / 2.0)?;
        Some((row, (pointer.x - ARROWS[0]).abs() > 0.07))
    }
}
