//! The migration of scripts of version 1, which are then played by today's rules.
//!
//! Such a script may leave settings to their defaults, and it holds where the hand pointed, not what
//! a click did. So the defaults and the menu of release 0.1 are described here, and never change.

use glam::{Vec2, Vec3};

use crate::error::Result;
use crate::game::{Choice, Game, GameEvent};
use crate::math::Pose;
use crate::player::{Button, Input};
use crate::settings::{Changes, Settings, Side};

/// A row of the old menu.
#[derive(Clone, Copy)]
enum Row {
    /// A setting's key, and the values that it cycles through.
    Cycle(&'static str, &'static [&'static str]),
    /// A setting's key, and its step, minimum and maximum.
    Number(&'static str, [f32; 3]),
    /// A button, which also closes the menu.
    Button(&'static [Choice]),
}

const ON_OFF: &[&str] = &["false", "true"];

/// The rows, from the top down.
const ROWS: [Row; 12] = [
    Row::Cycle("teleport.transition", &["blink", "dash", "instant"]),
    Row::Cycle("turn.mode", &["snap", "smooth"]),
    Row::Cycle("controls.hand", &["right", "left"]),
    Row::Cycle("comfort.seated", ON_OFF),
    Row::Cycle("comfort.vignette", ON_OFF),
    Row::Number("arc.speed", [1.0, 4.0, 20.0]),
    Row::Number("walk.speed", [0.5, 0.5, 10.0]),
    Row::Cycle("arc.show", &["always", "aiming"]),
    Row::Button(&[Choice::Undo, Choice::Close]),
    Row::Button(&[Choice::Restart, Choice::Close]),
    Row::Button(&[Choice::Quit, Choice::Close]),
    Row::Button(&[Choice::Close]),
];

// The panel's geometry, in metres at its full distance, and from its centre.
const DISTANCE: f32 = 1.25;
const WIDTH: f32 = 0.86;
const ROW_HEIGHT: f32 = 0.076;
/// A click between these values of x stepped a setting back, and any other forward.
const BACK_ARROW: std::ops::RangeInclusive<f32> = -0.01..=0.13;
/// The half-size of the square that was kept in front of walls.
const CLEAR_SQUARE: f32 = 0.5;
/// The gap to a wall, and the nearest that the panel came, as fractions of its distance.
const WALL_GAP: f32 = 0.05;
const MIN_SCALE: f32 = 0.5;

impl Row {
    fn click(self, is_back: bool, settings: &Settings) -> Result<Vec<Choice>> {
        let step = if is_back { -1 } else { 1 };
        let current = |key| settings.get(key).unwrap_or_default();
        let (key, value) = match self {
            Self::Button(choices) => return Ok(choices.to_vec()),
            Self::Cycle(key, values) => {
                let index = values.iter().position(|value| *value == current(key));
                let next = (index.unwrap_or(0) as isize + step).rem_euclid(values.len() as isize);
                (key, values[next as usize].to_owned())
            }
            Self::Number(key, [size, min, max]) => {
                let steps = (current(key).parse().unwrap_or(min) / size).round() + step as f32;
                (key, (steps * size).clamp(min, max).to_string())
            }
        };
        let mut new = settings.clone();
        new.set(key, &value)?;
        let mut changes = Changes::default();
        changes.include(key, &new);
        let range = (new.arc.speed.powi(2) / new.arc.gravity).ceil();
        if key == "arc.speed" && !is_back && range > new.teleport.max_distance {
            new.teleport.max_distance = range;
            changes.include("teleport.max_distance", &new);
        }
        Ok(vec![Choice::Set(changes)])
    }
}

/// Where the old panel would be, in stage space.
struct Panel {
    pose: Pose,
    scale: f32,
}

impl Panel {
    fn before_the_head(game: &Game) -> Self {
        let head = game.output().head;
        let facing = Pose::looking(head.position, head.yaw(), head.pitch());
        let body = game.player().judge().body();
        let corners = [(0., 0.), (-1., -1.), (1., -1.), (-1., 1.), (1., 1.)];
        let walls = corners.into_iter().filter_map(|corner| {
            let point = (Vec2::from(corner) * CLEAR_SQUARE).extend(-DISTANCE);
            body.obstacle_between(head.position, facing.transform_point(point))
        });
        let scale = walls.map(|wall| wall.t - WALL_GAP).fold(1.0, f32::min);
        let scale = scale.max(MIN_SCALE);
        let centre = facing.transform_point(Vec3::NEG_Z * DISTANCE * scale);
        let stage = game.output().world_from_stage;
        let to_stage = stage.rotation.inverse();
        let pose = Pose::new(
            to_stage * (centre - stage.position),
            to_stage * facing.rotation,
        );
        Self { pose, scale }
    }

    /// The row that the hand points at, and whether it points at the back arrow.
    fn row_under(&self, hand: Pose) -> Option<(Row, bool)> {
        let to_panel = self.pose.rotation.inverse();
        let origin = to_panel * (hand.position - self.pose.position);
        let direction = to_panel * hand.forward();
        if origin.z <= 0.0 || direction.z >= 0.0 {
            return None;
        }
        let point = (origin - direction * (origin.z / direction.z)) / self.scale;
        let line = ROWS.len() as f32 / 2.0 - point.y / ROW_HEIGHT;
        if line < 0.0 || point.x.abs() > WIDTH / 2.0 {
            return None;
        }
        Some((*ROWS.get(line as usize)?, BACK_ARROW.contains(&point.x)))
    }
}

/// Turns the clicks of an old script into choices. The game opens and closes its own menu at the same
/// moments, and ignores the clicks on it.
#[derive(Default)]
pub struct OldMenu {
    panel: Option<Panel>,
    trigger: Button,
    aiming_hand: Option<Side>,
    last_input: Input,
}

impl OldMenu {
    /// The choices for the step that `game` is about to make with `input`.
    pub fn choices(&mut self, game: &Game, input: &Input) -> Result<Vec<Choice>> {
        let input = input.checked();
        let last = std::mem::replace(&mut self.last_input, input);
        let has_opened = game.events().contains(&GameEvent::Menu { open: true });
        if game.menu().is_none() {
            self.panel = None;
        } else if has_opened || last.recentre {
            self.panel = Some(Panel::before_the_head(game));
        }
        let side = game.output().aiming_hand;
        let has_changed_hands = self.aiming_hand.replace(side) != Some(side);
        if has_opened || has_changed_hands || !input.is_hand_active(side) {
            self.trigger = Button::Unknown;
        }
        let is_click =
            input.is_hand_active(side) && self.trigger.update(input.hand(side).trigger).pressed;
        let closes = |side| input.hand(side).menu && !last.hand(side).menu;
        if !is_click || closes(Side::Left) || closes(Side::Right) {
            return Ok(Vec::new());
        }
        // A click went to the row that was highlighted in the frame before.
        let pointed = self.panel.as_ref().zip(last.hand(side).aim);
        match pointed.and_then(|(panel, hand)| panel.row_under(hand)) {
            Some((row, is_back)) => row.click(is_back, game.settings()),
            None => Ok(Vec::new()),
        }
    }
}

/// The old defaults of the settings that bear on the events. The picture is free to get better.
const DEFAULTS: &[(&str, &str)] = &[
    ("arc.speed", "10"),
    ("arc.gravity", "9.81"),
    ("arc.max_flight", "5"),
    ("arc.smoothing", "true"),
    ("arc.show", "always"),
    ("arc.ignore_layers", "[]"),
    ("teleport.transition", "blink"),
    ("teleport.fade", "0.1"),
    ("teleport.max_distance", "15"),
    ("teleport.max_rise", "inf"),
    ("teleport.max_drop", "inf"),
    ("teleport.assist", "true"),
    ("teleport.reach", "anywhere"),
    ("teleport.max_walk", "40"),
    ("turn.mode", "snap"),
    ("turn.angle", "45"),
    ("turn.speed", "90"),
    ("walk.speed", "2.5"),
    ("walk.response", "10"),
    ("walk.relative_to", "head"),
    ("body.radius", "0.25"),
    ("body.height", "1.8"),
    ("body.step", "0.35"),
    ("body.max_slope", "45"),
    ("body.duck", "false"),
    ("contact.cutoff_hz", "5"),
    ("contact.upper", "0.6"),
    ("contact.lower", "0.1"),
    ("controls.hand", "right"),
    ("comfort.vignette", "true"),
    ("comfort.seated", "false"),
    ("comfort.eye_height", "0"),
    ("level.glass", "solid"),
    ("level.cutout", "solid"),
    ("level.ground", "none"),
    ("level.doors", "solid"),
    ("level.animations", "still"),
    ("level.physics", "off"),
    ("exhibit.turn", "0"),
];

pub fn settings() -> Settings {
    let mut settings = Settings::default();
    for (key, value) in DEFAULTS {
        settings
            .set(key, value)
            .expect("a released setting keeps its key and its range");
    }
    settings
}

/// Fails when a new setting has not been thought about: it needs a line in [`DEFAULTS`] that gives
/// the behaviour of release 0.1, unless it has no bearing on the events.
#[test]
fn every_setting_that_bears_on_play_is_pinned() {
    let no_bearing = [
        "render.",
        "hud.",
        "audio.",
        "exhibit.idle",
        "tour.",
        "audit.",
        "xr.",
    ];
    for key in Settings::KEYS {
        let is_pinned = DEFAULTS.iter().any(|(pinned, _)| pinned == key);
        assert_ne!(
            is_pinned,
            no_bearing.iter().any(|prefix| key.starts_with(prefix)),
            "{key}"
        );
    }
    settings().check().unwrap();
}
