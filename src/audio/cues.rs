//! Decides what is heard, from the game's events and state.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::mixer::{Cue, Emitter, Listener};
use super::patches::Sound;
use crate::game::{Choice, Game, GameEvent};
use crate::player::Event;
use crate::things::{Impact, ThingEvent};
use crate::world::{AttachedPoint, NodeId, World};

/// What the player does, and the menu, are heard in the middle of the head.
const CENTRE: Emitter = Emitter::Head(Vec3::ZERO);
/// The right foot in head space. It is nearer than a real one, so that steps are centred and clear.
const RIGHT_FOOT: Vec3 = Vec3::new(0.08, -0.6, 0.0);
/// A stride is these metres, plus the distance that is covered in these seconds.
const MIN_STRIDE: f32 = 0.55;
const STRIDE_SECONDS: f32 = 0.2;
/// The first step is heard after these metres, so that a nudge of the stick is silent.
const FIRST_STEP: f32 = 0.25;
/// A player who is slower than these metres a second has stopped.
const MIN_WALK_SPEED: f32 = 0.05;
/// Over this many steps in a row, they fade to this weight, as one stops hearing one's own.
const FADING_STEPS: f32 = 12.0;
const FADED_WEIGHT: f32 = 0.6;
/// A fall of fewer metres is a step down.
const MIN_FALL: f32 = 0.45;
/// No more impacts than these are heard from one frame: the hardest.
const MAX_IMPACTS: usize = 4;

pub fn listener(game: &Game) -> Listener {
    Listener {
        head: game.output().head,
        volume: game.settings().audio.volume,
    }
}

/// Follows the feet over the ground.
#[derive(Default)]
struct Gait {
    /// The feet when they were last on the ground. They are attached to it, so that a ride is no walk.
    footing: Option<AttachedPoint>,
    is_airborne: bool,
    /// The metres since the last step, and the steps since the player set off.
    walked: f32,
    steps: u32,
}

impl Gait {
    fn advance(&mut self, game: &Game, dt: f32) -> Option<Cue> {
        let (feet, speed) = (game.output().stance.feet, game.output().speed);
        let Some(ground) = game.player().ground_node() else {
            self.is_airborne = true;
            return None;
        };
        let footing = game.world().attach(feet, ground);
        let was_airborne = std::mem::take(&mut self.is_airborne);
        let before = self.footing.replace(footing)?;
        let drop = before.last_position.y - feet.y;
        if was_airborne && drop >= MIN_FALL {
            self.walked = 0.0;
            return Some(Cue {
                sound: Sound::Landing { drop },
                emitter: Emitter::Head(RIGHT_FOOT.with_x(0.0)),
            });
        }
        if before.mover != footing.mover || dt <= 0.0 {
            return None;
        }
        // Real steps make their own sound, and add nothing to `speed`.
        let over_ground = before.rest_position.distance(footing.rest_position);
        let speed = speed.min(over_ground / dt);
        if speed < MIN_WALK_SPEED {
            (self.walked, self.steps) = (0.0, 0);
            return None;
        }
        self.walked += speed * dt;
        let stride = match self.steps {
            0 => FIRST_STEP,
            _ => MIN_STRIDE + STRIDE_SECONDS * speed,
        };
        (self.walked >= stride).then(|| self.step())
    }

    fn step(&mut self) -> Cue {
        let faded = (self.steps as f32 / FADING_STEPS).min(1.0);
        let side = [1.0, -1.0][self.steps as usize % 2];
        (self.walked, self.steps) = (0.0, self.steps + 1);
        Cue {
            sound: Sound::Step {
                weight: 1.0 + (FADED_WEIGHT - 1.0) * faded,
            },
            emitter: Emitter::Head(RIGHT_FOOT.with_x(RIGHT_FOOT.x * side)),
        }
    }
}

fn door_cue(world: &World, node: NodeId, sound: Sound) -> Option<Cue> {
    let door = world.accepted_doors().find(|door| door.node == node.0)?;
    let world_from_rest = world.world_from_rest(door.carrier);
    let emitter = Emitter::World(world_from_rest.transform_point3(door.shape.centre));
    Some(Cue { sound, emitter })
}

fn thing_cue(game: &Game, node: NodeId, sound: Sound) -> Option<Cue> {
    let emitter = Emitter::World(game.things().centre_of(node)?);
    Some(Cue { sound, emitter })
}

/// Turns each step of a game into cues.
#[derive(Default)]
pub struct CueFinder {
    cues: Vec<Cue>,
    gait: Gait,
    /// Where the feet were before the jump that is under way.
    departure: Option<Vec3>,
    /// The doors that have begun to shut, and have yet to latch.
    shutting: Vec<NodeId>,
    had_menu: bool,
    had_overview: bool,
}

impl CueFinder {
    /// The cues of the step of `dt` seconds that the game has just made.
    pub fn advance(&mut self, game: &Game, dt: f32) -> &[Cue] {
        self.cues.clear();
        self.add_impacts(game);
        for &event in game.events() {
            let cue = self.cue_of(event, game);
            self.cues.extend(cue);
        }
        self.add_latches(game);
        self.add_interface(game);
        if !game.player().is_jumping() {
            self.departure = Some(game.output().stance.feet);
            self.cues.extend(self.gait.advance(game, dt));
        }
        &self.cues
    }

    /// Notes the end of a jump, and returns where that began.
    fn arrive(&mut self, feet: Vec3) -> Vec3 {
        self.gait = Gait::default();
        self.departure.replace(feet).unwrap_or(feet)
    }

    fn cue_of(&mut self, event: GameEvent, game: &Game) -> Option<Cue> {
        let sound = match event {
            GameEvent::Player(Event::Teleport(stance)) => {
                let from = self.arrive(stance.feet);
                Sound::Teleport {
                    distance: from.distance(stance.feet),
                    drop: from.y - stance.feet.y,
                }
            }
            GameEvent::Player(Event::Undo(stance) | Event::Rescue(stance)) => {
                self.arrive(stance.feet);
                Sound::Return
            }
            GameEvent::Player(Event::Spawn(stance)) => {
                self.arrive(stance.feet);
                self.shutting.clear();
                return None;
            }
            GameEvent::Player(Event::Refused(_)) => Sound::Refusal,
            GameEvent::Player(Event::Door(door)) => {
                self.shutting.retain(|&node| node != door.node);
                self.shutting.extend((!door.open).then_some(door.node));
                return door_cue(game.world(), door.node, Sound::Door { open: door.open });
            }
            GameEvent::Thing(ThingEvent::Grab(node)) => return thing_cue(game, node, Sound::Grab),
            GameEvent::Thing(ThingEvent::Release(node)) => {
                return thing_cue(game, node, Sound::Release);
            }
            GameEvent::Menu { open } => Sound::Menu { open },
            GameEvent::Measure(_) => Sound::Click,
            GameEvent::Cue => Sound::Warning,
            _ => return None,
        };
        Some(Cue {
            sound,
            emitter: CENTRE,
        })
    }

    fn add_impacts(&mut self, game: &Game) {
        let mut hardest = ArrayVec::<Impact, { MAX_IMPACTS + 1 }>::new();
        for event in game.events() {
            if let GameEvent::Thing(ThingEvent::Impact(impact)) = *event {
                let rank = hardest.partition_point(|other| other.speed >= impact.speed);
                hardest.insert(rank, impact);
                hardest.truncate(MAX_IMPACTS);
            }
        }
        let cue = |Impact { at, speed, size }| Cue {
            sound: Sound::Impact { speed, size },
            emitter: Emitter::World(at),
        };
        self.cues.extend(hardest.into_iter().map(cue));
    }

    fn add_latches(&mut self, game: &Game) {
        let doors = &game.output().doors;
        let is_shut = |node: &mut NodeId| {
            let door = doors.iter().find(|door| door.node == *node);
            door.is_none_or(|door| door.openness == 0.0)
        };
        let shut = self.shutting.extract_if(.., is_shut);
        self.cues
            .extend(shut.filter_map(|node| door_cue(game.world(), node, Sound::Latch)));
    }

    /// Adds the overview's opening and closing, and clicks in the menu.
    fn add_interface(&mut self, game: &Game) {
        let (has_menu, open) = (game.menu().is_some(), game.overview().is_some());
        let had_menu = std::mem::replace(&mut self.had_menu, has_menu);
        let had_overview = std::mem::replace(&mut self.had_overview, open);
        // The game makes the first of these itself, a drag makes the second in every frame, and the
        // rest are a guide's.
        let is_click = |choice: &Choice| {
            use Choice::{Cut, Forget, Model, Point, Save, Send};
            !matches!(
                choice,
                Cut | Model(_) | Send(_) | Point(_) | Save(_) | Forget(_)
            )
        };
        // A click that closes the menu, and a jump that closes the overview, have sounds already.
        let mut events = game.output().events.iter();
        let has_jumped = events.any(|event| matches!(event, Event::Teleport(_)));
        let sound = if open != had_overview && (open || !has_jumped) {
            Sound::Overview { open }
        } else if had_menu && has_menu && game.chosen().iter().any(is_click) {
            Sound::Click
        } else {
            return;
        };
        self.cues.push(Cue {
            sound,
            emitter: CENTRE,
        });
    }
}
