//! Events as JSON Lines.

use glam::{DQuat, DVec3, Vec3};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::body::Phase;
use crate::game::{Game, GameEvent, Measurement, Overview};
use crate::level::{FilePoint, Place, PropertyValue};
use crate::player::{Event, Stance};
use crate::terminal::to_json;
use crate::things::ThingEvent;

/// Times are rounded to nanoseconds, so that ninety ninetieths print as 1.
const TICKS_PER_SECOND: f64 = 1e9;

/// What the program reports about itself, with where the player is.
#[derive(Clone, Copy)]
pub enum Milestone {
    Reload,
    DemoStart,
    DemoEnd,
    End,
}

#[derive(Serialize)]
struct StanceJson {
    feet: FilePoint,
    head: FilePoint,
    yaw: f32,
}

impl StanceJson {
    fn of(Stance { feet, head, yaw }: Stance, game: &Game) -> Self {
        let world = game.world();
        Self {
            feet: world.file_point(feet),
            head: world.file_point(head),
            yaw: yaw.to_degrees(),
        }
    }
}

/// For the file's own coordinates. It is in f64, since they may be thousands of kilometres.
#[derive(Serialize)]
struct MiniatureJson {
    scale: f64,
    origin: DVec3,
    yaw: f64,
    cut: f64,
}

impl MiniatureJson {
    fn of(
        Overview {
            miniature: model,
            cutaway,
            ..
        }: &Overview,
        world_origin: DVec3,
    ) -> Self {
        let [scale, yaw] = [model.scale, model.yaw].map(f64::from);
        Self {
            scale,
            origin: model.origin.as_dvec3() - DQuat::from_rotation_y(yaw) * world_origin * scale,
            // Adding zero turns -0 into 0.
            yaw: yaw.to_degrees() + 0.0,
            cut: world_origin.y + f64::from(cutaway.height),
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum EventJson<'a> {
    Spawn(StanceJson),
    Teleport(StanceJson),
    Turn(StanceJson),
    Undo(StanceJson),
    Rescue(StanceJson),
    Reload(StanceJson),
    DemoStart(StanceJson),
    DemoEnd(StanceJson),
    End(StanceJson),
    Refused {
        reason: &'a str,
    },
    Contact {
        phase: &'a str,
        node: &'a str,
    },
    Door {
        node: &'a str,
        open: bool,
    },
    Menu {
        open: bool,
    },
    Setting {
        key: &'a str,
        value: Option<Value>,
    },
    Overview {
        open: bool,
        #[serde(flatten)]
        model: Option<MiniatureJson>,
    },
    Measure {
        from: FilePoint,
        to: Option<FilePoint>,
        length: Option<f32>,
        headroom: Option<f32>,
        width: Option<f32>,
    },
    Inspect {
        node: &'a str,
        material: Option<&'a str>,
        size: Vec3,
        properties: Map<String, Value>,
    },
    Grab {
        node: &'a str,
    },
    Release {
        node: &'a str,
    },
    Rest {
        node: &'a str,
        at: FilePoint,
    },
    Quit,
    Frame {
        #[serde(flatten)]
        stance: StanceJson,
        landing: Option<FilePoint>,
        fade: f32,
        grounded: bool,
        refused: Option<&'a str>,
        facing: Option<f32>,
        vignette: f32,
        #[serde(skip_serializing_if = "Option::is_none")]
        advice: Option<&'a str>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        pending: bool,
    },
}

impl<'a> EventJson<'a> {
    /// `None` for an event that is not printed.
    fn of(event: GameEvent, game: &'a Game) -> Option<Self> {
        let at = |stance| StanceJson::of(stance, game);
        Some(match event {
            GameEvent::Player(Event::Spawn(stance)) => Self::Spawn(at(stance)),
            GameEvent::Player(Event::Teleport(stance)) => Self::Teleport(at(stance)),
            GameEvent::Player(Event::Turn(stance)) => Self::Turn(at(stance)),
            GameEvent::Player(Event::Undo(stance)) => Self::Undo(at(stance)),
            GameEvent::Player(Event::Rescue(stance)) => Self::Rescue(at(stance)),
            GameEvent::Player(Event::Refused(refusal)) | GameEvent::SendRefused(refusal) => {
                Self::Refused {
                    reason: refusal.name(),
                }
            }
            GameEvent::Player(Event::Contact(phase, contact)) => Self::Contact {
                phase: if phase == Phase::Exit {
                    "exit"
                } else {
                    "enter"
                },
                node: game.world().node_name(contact.node),
            },
            GameEvent::Player(Event::Door(door)) => Self::Door {
                node: game.world().node_name(door.node),
                open: door.open,
            },
            GameEvent::Menu { open } => Self::Menu { open },
            GameEvent::Setting(key) => Self::Setting {
                key,
                value: game.settings().value(key),
            },
            GameEvent::Quit => Self::Quit,
            GameEvent::Thing(ThingEvent::Grab(node)) => Self::Grab {
                node: game.world().node_name(node),
            },
            GameEvent::Thing(ThingEvent::Release(node)) => Self::Release {
                node: game.world().node_name(node),
            },
            GameEvent::Thing(ThingEvent::Rest(node, at)) => Self::Rest {
                node: game.world().node_name(node),
                at: game.world().file_point(at),
            },
            GameEvent::Thing(ThingEvent::Impact(_)) | GameEvent::Cue => return None,
            GameEvent::Inspect(inspected) => {
                let level = game.things().level();
                let property = |(set, name, value): (Option<&str>, &str, &PropertyValue)| {
                    (
                        set.map_or(name.into(), |set| format!("{set}.{name}")),
                        json!(value),
                    )
                };
                Self::Inspect {
                    node: &level.nodes[inspected.node as usize].name,
                    material: inspected.material(level).map(|it| it.1),
                    size: inspected.size,
                    properties: level
                        .properties(inspected.node)
                        .into_iter()
                        .map(property)
                        .collect(),
                }
            }
            GameEvent::Overview => Self::Overview {
                open: game.overview().is_some(),
                model: game
                    .overview()
                    .map(|overview| MiniatureJson::of(overview, game.world().origin())),
            },
            GameEvent::Measure(Measurement {
                from,
                to,
                clearance,
            }) => {
                let length = |[from, to]: [Vec3; 2]| from.distance(to);
                Self::Measure {
                    from: game.world().file_point(from),
                    to: to.map(|to| game.world().file_point(to)),
                    length: to.map(|to| length([from, to])),
                    headroom: clearance.headroom.map(length),
                    width: clearance.width.map(length),
                }
            }
        })
    }
}

#[derive(Serialize)]
struct TimedEvent<'a> {
    t: f64,
    #[serde(flatten)]
    event: EventJson<'a>,
}

/// Keeps the time, which is that at the end of an event's frame.
#[derive(Default)]
pub struct EventLog {
    t: f64,
}

impl EventLog {
    pub fn seconds(&self) -> f64 {
        self.t
    }
    fn line(&self, event: EventJson) -> String {
        to_json(&TimedEvent {
            t: (self.t * TICKS_PER_SECOND).round() / TICKS_PER_SECOND,
            event,
        })
    }

    /// The lines for the step that was just made.
    pub fn advance(&mut self, game: &Game, dt: f64) -> Vec<String> {
        self.t += dt;
        game.events()
            .iter()
            .filter_map(|&event| Some(self.line(EventJson::of(event, game)?)))
            .collect()
    }

    pub fn frame(&self, game: &Game) -> String {
        let output = game.output();
        let mut arrival = output
            .landing()
            .zip(output.aim)
            .map(|(feet, aim)| Place::new(feet, aim.facing));
        let mut refusal = output.aim.and_then(|aim| aim.verdict.refusal());
        if let Some(pointer) = game.overview().and_then(|overview| overview.pointer) {
            arrival = pointer.outcome.ok();
            refusal = pointer.outcome.err();
        }
        self.line(EventJson::Frame {
            stance: StanceJson::of(output.stance, game),
            landing: arrival.map(|place| game.world().file_point(place.feet)),
            fade: game.fade(),
            grounded: output.grounded,
            refused: refusal.map(|refusal| refusal.name()),
            facing: arrival.map(|place| place.yaw.to_degrees()),
            vignette: game.vignette(),
            pending: output.aim.is_some_and(|aim| aim.verdict.pending.is_some()),
            advice: game
                .advice()
                .or(output.aim.and_then(|aim| aim.verdict.advice())),
        })
    }

    pub fn milestone(&self, milestone: Milestone, game: &Game) -> String {
        let event = match milestone {
            Milestone::Reload => EventJson::Reload,
            Milestone::DemoStart => EventJson::DemoStart,
            Milestone::DemoEnd => EventJson::DemoEnd,
            Milestone::End => EventJson::End,
        };
        self.line(event(StanceJson::of(game.output().stance, game)))
    }
}
