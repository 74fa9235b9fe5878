//! A player who explores by teleporting. It only produces input, so it is held to the same rules as
//! anyone.

use std::f32::consts::TAU;

use glam::Vec3;

use super::figure;
use crate::math::{Pose, forward, plan_distance, turned, wrapped};
use crate::player::{Event, Hand, Input, Simulation};
use crate::settings::{ArcShow, Reach, Settings};
use crate::teleport::Thrower;
use crate::teleport::ways::{Way, Wayfinder};

/// The times of one hop, in seconds: the swing ends, the marker has settled, and the trigger is
/// pulled. Where the arc shows only while aiming, the trigger is held from the first to the last.
const HOLD_FROM: f32 = 0.3;
const SWING_SECONDS: f32 = 1.1;
const POISED_SECONDS: f32 = 0.2;
const PULL_AT: f32 = 1.7;
/// The clock never advances by more, and the pull lasts longer, so that a slow frame can't skip it.
const LONGEST_TICK: f32 = 0.1;
const PULL_SECONDS: f32 = 1.5 * LONGEST_TICK;
/// A pull that has led nowhere after this long has failed.
const PATIENCE: f32 = 1.0;
/// After more failures in a row it gives up, so that a tour always ends.
const MOST_FAILURES: u32 = 5;

/// A stop this far from every earlier one is new. The margin over 2 m covers what smoothing leaves
/// of a swing.
const NEW_STOP: f32 = 2.1;
/// It plans once it knows every way on foot of these metres, which take in the nearest stairs.
const LOOK_ROUND: f32 = 25.0;
/// A shorter hop is none.
const SHORTEST_HOP: f32 = 0.3;
/// Bounds the work of a plan in a demo that runs for days.
const REMEMBERED_STOPS: usize = 10_000;
/// The fan of throws that a plan tries, and the coarser one that looks for a way on.
const PITCHES_DEGREES: [f32; 11] = [
    -50.0, -30.0, -16.0, -6.0, 3.0, 12.0, 22.0, 33.0, 45.0, 57.0, 68.0,
];
const YAWS: usize = 48;
const ONWARD_YAWS: usize = 12;
/// Each stop shifts the fan by the golden ratio of a gap, so that a way that one misses is found
/// later. The gap between pitches counts as these degrees.
const SKEW: f32 = 0.618;
const PITCH_SKEW_DEGREES: f32 = 5.0;
/// Only this many of the best hops are tested for being sound.
const MOST_TESTED: usize = 40;
/// A sound hop moves by less than these metres under a tremor of these radians.
const TREMOR: f32 = 0.003;
const TREMOR_DRIFT: f32 = 0.08;

/// The hand's angles, in stage space.
#[derive(Clone, Copy, Default)]
struct Posture {
    yaw: f32,
    pitch: f32,
}

impl Posture {
    /// The head looks lower than the hand points, so that the landing is in view.
    fn head_and_hand(self, settings: &Settings) -> (Pose, Pose) {
        const FOLLOWS_THE_HAND: f32 = 0.45;
        const LOOKS_DOWN: f32 = 0.2;
        const LOWEST: f32 = -0.7;
        const HIGHEST: f32 = 0.3;
        let look = (FOLLOWS_THE_HAND * self.pitch - LOOKS_DOWN).clamp(LOWEST, HIGHEST);
        let head = figure::head(settings, self.yaw, look);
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
        let has_a_way =
            |finder: &Wayfinder| finder.knows_a_way(&player.judge().body(), landing.feet);
        player
            .wayfinder()
            .is_none_or(has_a_way)
            .then_some(landing.feet)
    }
}

#[derive(Clone, Copy)]
struct Swing {
    from: Posture,
    to: Posture,
}

struct Hop {
    posture: Posture,
    feet: Vec3,
    is_new: bool,
    score: f32,
}

#[derive(Default)]
pub struct Autopilot {
    stops: Vec<Vec3>,
    posture: Posture,
    swing: Option<Swing>,
    clock: f32,
    failures: u32,
    stuck: bool,
}

/// How good a new stop is to watch, roughly in metres.
fn appeal(player: &Simulation, posture: Posture, feet: Vec3, novelty: f32) -> f32 {
    /// Puts every new stop before any old one, whose score is only its novelty.
    const NEW: f32 = 1000.0;
    const AMPLE_NOVELTY: f32 = 7.0;
    const PER_METRE_UP: f32 = 2.5;
    const AMPLE_RISE: f32 = 3.0;
    const PER_METRE_DOWN: f32 = 0.7;
    const PER_METRE_OFF_CENTRE: f32 = 0.05;
    /// A lob above this pitch leaves the picture of whoever is watching.
    const HIGH_LOB: f32 = 0.5;
    const PER_RADIAN_OF_LOB: f32 = 5.0;
    /// The top of a post is a landing, but no place to visit. So ground counts on each side, this
    /// far out and within this height.
    const PER_SIDE_WITH_GROUND: f32 = 2.0;
    const BESIDE: f32 = 0.7;
    const SAME_LEVEL: f32 = 0.4;

    let output = player.output();
    let rise = feet.y - output.stance.feet.y;
    let climb = if rise > 0.0 {
        PER_METRE_UP * rise.min(AMPLE_RISE)
    } else {
        PER_METRE_DOWN * rise
    };
    let body = player.judge().body();
    let has_ground = |way: &Vec3| {
        body.ground_at(feet + way * BESIDE, SAME_LEVEL, SAME_LEVEL)
            .is_some()
    };
    let sides = [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z]
        .into_iter()
        .filter(has_ground);
    let room = PER_SIDE_WITH_GROUND * sides.count() as f32;
    let direction = output.world_from_stage.rotation * turned(posture.yaw, 0.0) * Vec3::NEG_Z;
    let onward = direction.dot(forward(output.stance.yaw));
    let core = player.judge().world().core;
    let astray = plan_distance(feet, feet.clamp(core.min, core.max))
        + PER_METRE_OFF_CENTRE * plan_distance(feet, core.centre());
    let lob = PER_RADIAN_OF_LOB * (posture.pitch - HIGH_LOB).max(0.0);
    NEW + novelty.min(AMPLE_NOVELTY) + climb + room + onward - astray - lob
}

impl Autopilot {
    /// It is no visitor, so its turn never ends: a short one would send it back before every hop.
    /// And it keeps to floors, off the roof and the tops of walls.
    pub fn settings_for(settings: &Settings) -> Settings {
        let mut settings = settings.clone();
        settings.exhibit.turn = 0.0;
        settings.teleport.reach = Reach::Walkable;
        settings
    }

    /// No throw from here gets it anywhere else.
    pub fn is_stuck(&self) -> bool {
        self.stuck
    }

    /// The marker is on show and the trigger is about to be pulled.
    pub fn is_poised(&self) -> bool {
        self.swing.is_some() && (PULL_AT - POISED_SECONDS..PULL_AT).contains(&self.clock)
    }

    /// The input for the step after the player's last.
    pub fn steer(&mut self, player: &Simulation, dt: f32) -> Input {
        self.take_stock(player);
        let has_looked_round = player
            .wayfinder()
            .is_none_or(|finder| finder.has_searched(LOOK_ROUND));
        if self.swing.is_none() && !self.stops.is_empty() && !self.stuck && has_looked_round {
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
            let part = (self.clock / SWING_SECONDS).min(1.0);
            let eased = part * part * (3.0 - 2.0 * part);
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
                // Whatever put it somewhere before it could hop may well do so again, for ever.
                self.failures += 1;
            }
            self.swing = None;
        }
        if self.swing.is_some() && output.blink == 0.0 && self.clock > PULL_AT + PATIENCE {
            self.swing = None;
            self.failures += 1;
        }
    }

    fn fan(&self, yaws: usize) -> impl Iterator<Item = Posture> {
        let skew = (self.stops.len() as u32 + self.failures) as f32 * SKEW % 1.0;
        (0..yaws).flat_map(move |index| {
            PITCHES_DEGREES.map(|pitch| Posture {
                yaw: wrapped((index as f32 + skew) / yaws as f32 * TAU),
                pitch: (pitch + PITCH_SKEW_DEGREES * skew).to_radians(),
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

    /// Whether it survives a slight tremor, and leads to a place from which the tour can go on.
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
            .filter_map(|posture| posture.landing(player, hop.feet));
        survives(-TREMOR)
            && survives(TREMOR)
            && onward.any(|next| next.distance(hop.feet).min(self.novelty(next)) >= NEW_STOP)
    }

    fn plan(&self, player: &Simulation) -> Option<Posture> {
        let here = player.output().stance.feet;
        let mut hops = Vec::new();
        for posture in self.fan(YAWS) {
            let Some(feet) = posture.landing(player, here) else {
                continue;
            };
            if feet.distance(here) > SHORTEST_HOP {
                let novelty = self.novelty(feet);
                let is_new = novelty >= NEW_STOP;
                let score = if is_new {
                    appeal(player, posture, feet, novelty)
                } else {
                    novelty
                };
                hops.push(Hop {
                    posture,
                    feet,
                    is_new,
                    score,
                });
            }
        }
        hops.sort_by(|a, b| b.score.total_cmp(&a.score));
        let best = hops.first()?;
        let mut rivals = hops
            .iter()
            .take_while(|hop| hop.is_new == best.is_new)
            .take(MOST_TESTED);
        Some(
            rivals
                .find(|hop| self.is_sound(player, hop))
                .unwrap_or(best)
                .posture,
        )
    }
}
