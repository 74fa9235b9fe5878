//! A bot that explores by teleporting. It only produces input, so it is held to the same rules as
//! any player.

use std::f32::consts::TAU;

use glam::Vec3;

use super::figure;
use crate::math::{Pose, forward, plan_distance, turned, wrapped};
use crate::player::{Event, Hand, Input, Simulation};
use crate::settings::{ArcShow, Reach, Settings};
use crate::teleport::Thrower;
use crate::teleport::ways::{Way, Wayfinder};

/// Where the arc shows only while aiming, the trigger is held from this time in a hop until the
/// pull.
const HOLD_FROM: f32 = 0.3;
/// The hand's swing to its new aim ends at this time in a hop.
const SWING_SECONDS: f32 = 1.1;
/// The marker counts as settled for this long before the pull.
const POISED_SECONDS: f32 = 0.2;
/// The trigger is pulled at this time in a hop.
const PULL_AT: f32 = 1.7;
/// The clock never advances by more in a step, and the pull lasts longer, so that a slow frame
/// can't skip the pull.
const LONGEST_TICK: f32 = 0.1;
const PULL_SECONDS: f32 = 1.5 * LONGEST_TICK;
/// A pull that has led nowhere after this long has failed.
const PATIENCE: f32 = 1.0;
/// After more failures in a row the autopilot gives up, so that a tour always ends.
const MOST_FAILURES: u32 = 5;

/// A stop this far from every earlier one is new. The margin over 2 m covers what smoothing leaves
/// of a swing.
const NEW_STOP: f32 = 2.1;
/// The autopilot plans once the pathfinder knows every path of this many metres, which takes in the
/// nearest stairs.
const LOOK_ROUND: f32 = 25.0;
/// A shorter hop does not count as a move.
const SHORTEST_HOP: f32 = 0.3;
/// The limit on remembered stops, which bounds the work of a plan in a demo that runs for days.
const REMEMBERED_STOPS: usize = 10_000;
/// The pitches in the fan of throws that a plan tries.
const PITCHES_DEGREES: [f32; 11] = [
    -50.0, -30.0, -16.0, -6.0, 3.0, 12.0, 22.0, 33.0, 45.0, 57.0, 68.0,
];
/// The number of yaws in a plan's fan.
const YAWS: usize = 48;
/// The number of yaws in the coarser fan that looks for an onward hop.
const ONWARD_YAWS: usize = 12;
/// Each stop shifts the fan by this fraction of a gap, the golden ratio, so that a throw that one
/// fan misses is found later.
const SKEW: f32 = 0.618;
/// The gap between pitches, for the purpose of that shift of the fan.
const PITCH_SKEW_DEGREES: f32 = 5.0;
/// Only this many of the best hops are tested for being robust.
const MOST_TESTED: usize = 40;
/// The hand tremor that a robust hop must survive.
const TREMOR: f32 = 0.003;
/// A robust hop's landing moves by less than this many metres under the tremor.
const TREMOR_DRIFT: f32 = 0.08;

/// The hand's angles, in stage space.
#[derive(Clone, Copy, Default)]
struct Posture {
    yaw: f32,
    pitch: f32,
}

impl Posture {
    /// The poses of the head and the hand. The head looks lower than the hand points, so that the
    /// landing is in view.
    fn head_and_hand(self, settings: &Settings) -> (Pose, Pose) {
        const FOLLOWS_THE_HAND: f32 = 0.45;
        const LOOKS_DOWN: f32 = 0.2;
        const LOWEST: f32 = -0.7;
        const HIGHEST: f32 = 0.3;
        let head_pitch = (FOLLOWS_THE_HAND * self.pitch - LOOKS_DOWN).clamp(LOWEST, HIGHEST);
        let head = figure::head(settings, self.yaw, head_pitch);
        (head, figure::hand(settings, head, self.yaw, self.pitch))
    }

    /// Where a throw from `feet` lands.
    fn landing(self, player: &Simulation, feet: Vec3) -> Option<Vec3> {
        let (_, hand) = self.head_and_hand(player.settings());
        let world_from_stage = Pose::new(feet, player.output().world_from_stage.rotation);

        let hand = world_from_stage * hand;
        let velocity = hand.forward() * player.settings().arc.speed;
        let thrower = Thrower::upright(&player.judge().body(), feet);
        let landing = player
            .judge()
            .throw_by(thrower, hand.position, velocity, &mut |_| Way::Found)
            .outcome
            .ok()?;
        let has_path =
            |finder: &Wayfinder| finder.knows_a_way(&player.judge().body(), landing.feet);
        player
            .wayfinder()
            .is_none_or(has_path)
            .then_some(landing.feet)
    }
}

/// An eased movement of the hand from one aim to the next.
#[derive(Clone, Copy)]
struct Swing {
    from: Posture,
    to: Posture,
}

/// A candidate teleport.
struct Hop {
    posture: Posture,
    feet: Vec3,
    is_new: bool,
    score: f32,
}

/// Plans teleports to new places, and produces the input that makes them.
#[derive(Default)]
pub struct Autopilot {
    stops: Vec<Vec3>,
    posture: Posture,
    swing: Option<Swing>,
    clock: f32,
    failures: u32,
    stuck: bool,
}

/// Scores how good a new stop is to watch, roughly in metres.
fn appeal(player: &Simulation, angles: Posture, feet: Vec3, novelty: f32) -> f32 {
    /// This bonus puts every new stop before any old one, whose score is only its novelty.
    const NEW: f32 = 1000.0;
    const AMPLE_NOVELTY: f32 = 7.0;
    const PER_METRE_UP: f32 = 2.5;
    const AMPLE_RISE: f32 = 3.0;
    const PER_METRE_DOWN: f32 = 0.7;
    const PER_METRE_OFF_CENTRE: f32 = 0.05;
    /// A lob above this pitch leaves the view of whoever is watching.
    const HIGH_LOB: f32 = 0.5;
    const PER_RADIAN_OF_LOB: f32 = 5.0;
    /// The top of a post is a landing, but no place to visit. So each side that has ground earns
    /// this bonus.
    const PER_SIDE_WITH_GROUND: f32 = 2.0;
    /// Ground is probed for this far out on each side.
    const BESIDE: f32 = 0.7;
    /// Ground on a side counts within this height of the landing.
    const SAME_LEVEL: f32 = 0.4;

    let output = player.output();
    let rise = feet.y - output.stance.feet.y;
    let climb = if rise > 0.0 {
        PER_METRE_UP * rise.min(AMPLE_RISE)
    } else {
        PER_METRE_DOWN * rise
    };
    let body = player.judge().body();
    let has_ground = |side: &Vec3| {
        body.ground_at(feet + side * BESIDE, SAME_LEVEL, SAME_LEVEL)
            .is_some()
    };
    let sides = [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z]
        .into_iter()
        .filter(has_ground);
    let ground_bonus = PER_SIDE_WITH_GROUND * sides.count() as f32;
    let direction = output.world_from_stage.rotation * turned(angles.yaw, 0.0) * Vec3::NEG_Z;
    let onward = direction.dot(forward(output.stance.yaw));
    let core = player.judge().world().core;
    let distance_penalty = plan_distance(feet, feet.clamp(core.min, core.max))
        + PER_METRE_OFF_CENTRE * plan_distance(feet, core.centre());
    let lob_penalty = PER_RADIAN_OF_LOB * (angles.pitch - HIGH_LOB).max(0.0);
    NEW + novelty.min(AMPLE_NOVELTY) + climb + ground_bonus + onward
        - distance_penalty
        - lob_penalty
}

impl Autopilot {
    /// The settings for an autopilot. It is no visitor, so its turn never ends: a short one would
    /// send it back before every hop. And it keeps to floors, off the roof and the tops of walls.
    pub fn settings_for(settings: &Settings) -> Settings {
        let mut settings = settings.clone();
        settings.exhibit.turn = 0.0;
        settings.teleport.reach = Reach::Walkable;
        settings
    }

    /// Whether no throw from here gets the autopilot anywhere else.
    pub fn is_stuck(&self) -> bool {
        self.stuck
    }

    /// Whether the marker has settled and the trigger is about to be pulled.
    pub fn is_poised(&self) -> bool {
        self.swing.is_some() && (PULL_AT - POISED_SECONDS..PULL_AT).contains(&self.clock)
    }

    /// Returns the input for the player's next step.
    pub fn steer(&mut self, player: &Simulation, dt: f32) -> Input {
        self.take_stock(player);
        let has_searched = player
            .wayfinder()
            .is_none_or(|finder| finder.has_searched(LOOK_ROUND));
        if self.swing.is_none() && !self.stops.is_empty() && !self.stuck && has_searched {
            self.swing = self.plan(player).map(|to| Swing {
                from: self.posture,
                to,
            });
            self.clock = 0.0;
            self.stuck = self.swing.is_none() || self.failures > MOST_FAILURES;
        }
        self.clock += dt.min(LONGEST_TICK);

        let settings = player.settings();
        let mut pulls = false;
        if let Some(Swing { from, to }) = self.swing {
            let t = (self.clock / SWING_SECONDS).min(1.0);
            let eased = t * t * (3.0 - 2.0 * t);
            self.posture.yaw = wrapped(from.yaw + wrapped(to.yaw - from.yaw) * eased);
            self.posture.pitch = from.pitch + (to.pitch - from.pitch) * eased;
            let pull = match settings.arc.show {
                ArcShow::Aiming => HOLD_FROM..PULL_AT,
                ArcShow::Always => PULL_AT..PULL_AT + PULL_SECONDS,
            };
            pulls = pull.contains(&self.clock);
        }
        let (head, hand) = self.posture.head_and_hand(settings);
        let aiming = Hand {
            aim: Some(hand),
            trigger: pulls.into(),
            ..Hand::default()
        };
        figure::input(settings, head, aiming, Hand::default())
    }

    /// Ends the swing if the last step has arrived somewhere, or if the pull has led nowhere.
    fn take_stock(&mut self, player: &Simulation) {
        let output = player.output();
        for event in &output.events {
            let (Event::Spawn(stance) | Event::Teleport(stance) | Event::Rescue(stance)) = event
            else {
                continue;
            };
            if self.stops.len() == REMEMBERED_STOPS {
                self.stops.remove(0);
            }
            self.stops.push(stance.feet);
            if matches!(event, Event::Teleport(_)) {
                self.failures = 0;
            } else if self.swing.is_some() {
                // Whatever moved the player before the hop may well do so again, for ever.
                self.failures += 1;
            }
            self.swing = None;
        }
        if self.swing.is_some() && output.blink == 0.0 && self.clock > PULL_AT + PATIENCE {
            self.swing = None;
            self.failures += 1;
        }
    }

    /// A fan of aims: `yaws` directions, each at every pitch.
    fn fan(&self, yaws: usize) -> impl Iterator<Item = Posture> {
        let shift = (self.stops.len() as u32 + self.failures) as f32 * SKEW % 1.0;
        (0..yaws).flat_map(move |index| {
            PITCHES_DEGREES.map(|pitch| Posture {
                yaw: wrapped((index as f32 + shift) / yaws as f32 * TAU),
                pitch: (pitch + PITCH_SKEW_DEGREES * shift).to_radians(),
            })
        })
    }

    /// The distance to the nearest earlier stop.
    fn novelty(&self, feet: Vec3) -> f32 {
        self.stops
            .iter()
            .map(|stop| stop.distance(feet))
            .fold(f32::INFINITY, f32::min)
    }

    /// Whether a hop survives a slight tremor, and leads to a place from which the tour can go on.
    fn is_sound(&self, player: &Simulation, hop: &Hop) -> bool {
        let here = player.output().stance.feet;
        let survives = |tremor: f32| {
            let nudged = Posture {
                yaw: hop.posture.yaw + tremor,
                pitch: hop.posture.pitch + tremor,
            };
            nudged
                .landing(player, here)
                .is_some_and(|near| near.distance(hop.feet) < TREMOR_DRIFT)
        };
        let mut onward = self
            .fan(ONWARD_YAWS)
            .filter_map(|angles| angles.landing(player, hop.feet));
        survives(-TREMOR)
            && survives(TREMOR)
            && onward.any(|next| next.distance(hop.feet).min(self.novelty(next)) >= NEW_STOP)
    }

    /// Chooses the aim of the next hop.
    fn plan(&self, player: &Simulation) -> Option<Posture> {
        let here = player.output().stance.feet;
        let mut hops = Vec::new();
        for angles in self.fan(YAWS) {
            let Some(feet) = angles.landing(player, here) else {
                continue;
            };
            if feet.distance(here) > SHORTEST_HOP {
                let novelty = self.novelty(feet);
                let is_new = novelty >= NEW_STOP;
                let score = if is_new {
                    appeal(player, angles, feet, novelty)
                } else {
                    novelty
                };
                hops.push(Hop {
                    posture: angles,
                    feet,
                    is_new,
                    score,
                });
            }
        }
        hops.sort_by(|a, b| b.score.total_cmp(&a.score));
        let best = hops.first()?;
        let mut candidates = hops
            .iter()
            .take_while(|hop| hop.is_new == best.is_new)
            .take(MOST_TESTED);
        Some(
            candidates
                .find(|hop| self.is_sound(player, hop))
                .unwrap_or(best)
                .posture,
        )
    }
}
