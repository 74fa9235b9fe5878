//! All that a script of version 1 needs in order to do what it did in release 0.1.
//!
//! Such a script holds where the hand pointed, not what a click did, and it may leave settings to
//! their defaults. So the menu and the defaults of that release are kept here, and never change.
//! Whatever later gives play a new default, or a new way to start, is switched off here.

use crate::app::{Contents, Dial, MenuLayout, Notches, Row};
use crate::level::Level;
use crate::player::Care;
use crate::settings::{ArcShow, Settings, Side, Transition, TurnMode};

/// Takes out what that release did not read: a camera was neither a start nor a viewpoint, and a
/// nav mesh was no ground.
pub fn trim(level: &mut Level) {
    level.cameras.clear();
    level.instances.retain(|instance| !instance.nav_mesh);
}

/// Takes out of the built-in level what has been added to it since.
pub fn trim_built_in(level: &mut Level) {
    let is_new = |name: &str| name.starts_with("Lodge") || name == "Lift";
    level
        .instances
        .retain(|instance| !is_new(&level.nodes[instance.node as usize].name));
    level.doors.clear();
    level.movers.clear();
    for node in &mut level.nodes {
        node.door = None;
        node.mover = None;
    }
}

pub const CARE: Care = Care {
    waits_for_wearer: false,
    catches_up: false,
    lowers_eyes: false,
    longest_stumble: f32::INFINITY,
    // A fall that ended in reasonable time ends as it did. A longer one was a fault.
    longest_fall: 2.8,
};

pub const MENU: MenuLayout = MenuLayout {
    contents: Contents::List(&[
        Row::Dial(Dial::Transition(&[
            Transition::Blink,
            Transition::Dash,
            Transition::Instant,
        ])),
        Row::Dial(Dial::Turning(&[TurnMode::Snap, TurnMode::Smooth])),
        Row::Dial(Dial::Hand(&[Side::Right, Side::Left])),
        Row::Dial(Dial::Seated),
        Row::Dial(Dial::Vignette),
        Row::Dial(Dial::Range(Notches {
            size: 1.0,
            least: 4.0,
            most: 20.0,
        })),
        Row::Dial(Dial::WalkSpeed(Notches {
            size: 0.5,
            least: 0.5,
            most: 10.0,
        })),
        Row::Dial(Dial::ArcShow(&[ArcShow::Always, ArcShow::Aiming])),
        Row::Undo,
        Row::Restart,
        Row::Quit,
        Row::Close,
    ]),
    distance: 1.25,
    width: 0.86,
    row_height: 0.076,
    back_arrow: 0.06,
    arrow_reach: 0.07,
    clear_square: 0.5,
    wall_gap: 0.05,
    least_scale: 0.5,
};

/// Those that bear on the events. The picture is free to get better.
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
    ("level.glass", "solid"),
    ("level.cutout", "solid"),
    ("level.doors", "solid"),
    ("level.animations", "still"),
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
    let no_bearing = ["render.", "hud.", "exhibit.idle", "tour.", "audit.", "xr."];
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
