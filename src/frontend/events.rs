//! Events as JSON Lines.

use glam::Vec3;
use serde::Serialize;

use super::terminal::json;
use crate::{Event, Phase, Stance, app::Game};

#[derive(Serialize)]
#[serde(untagged)]
enum Fields<'a> {
    Stance {
        feet: Vec3,
        head: Vec3,
        yaw: f32,
    },
    Frame {
        feet: Vec3,
        head: Vec3,
        yaw: f32,
        landing: Option<Vec3>,
        fade: f32,
        grounded: bool,
        refused: Option<&'a str>,
        facing: Option<f32>,
        vignette: f32,
    },
    Refused {
        reason: &'a str,
    },
    Contact {
        phase: &'a str,
        node: &'a str,
    },
    Menu {
        open: bool,
    },
    Setting {
        key: &'a str,
        value: Option<serde_json::Value>,
    },
    Nothing {},
}

impl From<Stance> for Fields<'_> {
    fn from(Stance { feet, head, yaw }: Stance) -> Self {
        Self::Stance { feet, head, yaw: yaw.to_degrees() }
    }
}

#[derive(Serialize)]
struct Line<'a> {
    t: f64,
    event: &'a str,
    #[serde(flatten)]
    fields: Fields<'a>,
}

/// Keeps the time, which is that at the end of an event's frame.
#[derive(Clone, Copy, Default)]
pub struct EventLog {
    t: f64,
}

impl EventLog {
    fn line(&self, event: &str, fields: Fields) -> String {
        json(&Line { t: (self.t * 1e9).round() / 1e9, event, fields })
    }

    /// The lines for the step that was just made.
    pub fn advance<'a>(&mut self, simulation: &'a Game, dt: f64) -> impl Iterator<Item = String> + use<'a> {
        self.t += dt;
        let log = *self;
        simulation.events().iter().map(move |event| match *event {
            crate::app::GameEvent::Player(Event::Spawn(stance)) => log.line("spawn", stance.into()),
            crate::app::GameEvent::Player(Event::Teleport(stance)) => log.line("teleport", stance.into()),
            crate::app::GameEvent::Player(Event::Turn(stance)) => log.line("turn", stance.into()),
            crate::app::GameEvent::Player(Event::Undo(stance)) => log.line("undo", stance.into()),
            crate::app::GameEvent::Player(Event::Rescue(stance)) => log.line("rescue", stance.into()),
            crate::app::GameEvent::Player(Event::Refused(refusal)) => {
                log.line("refused", Fields::Refused { reason: refusal.name() })
            }
            crate::app::GameEvent::Player(Event::Contact(phase, contact)) => {
                let phase = if phase == Phase::Exit { "exit" } else { "enter" };
                log.line(
                    "contact",
                    Fields::Contact { phase, node: simulation.player().judge().world().node_name(contact.node) },
                )
            }
            crate::app::GameEvent::Menu { open } => log.line("menu", Fields::Menu { open }),
            crate::app::GameEvent::Setting(key) => {
                log.line("setting", Fields::Setting { key, value: simulation.settings().value(key) })
            }
            crate::app::GameEvent::Quit => log.line("quit", Fields::Nothing {}),
            crate::app::GameEvent::Player(_) => unreachable!(),
        })
    }

    pub fn frame(&self, simulation: &Game) -> String {
        let output = simulation.output();
        let Stance { feet, head, yaw } = output.stance;
        let (landing, fade, grounded, vignette) = (output.landing(), output.fade, output.grounded, output.vignette);
        let refused = output.aim.and_then(|aim| aim.verdict.outcome.err()).map(|refusal| refusal.name());
        let facing = landing.and(output.aim).map(|aim| aim.facing.to_degrees());
        self.line(
            "frame",
            Fields::Frame { feet, head, yaw: yaw.to_degrees(), landing, fade, grounded, refused, facing, vignette },
        )
    }

    /// For what a front end reports about itself, with where the player is.
    pub fn mark(&self, event: &str, simulation: &Game) -> String {
        self.line(event, simulation.output().stance.into())
    }

    pub fn end(&self, simulation: &Game) -> String {
        self.mark("end", simulation)
    }
}
