//! A bot that explores by teleporting. It only produces input, so it is held to the same rules as
//! any player.

use std::f32::consts::TAU;

use glam::Vec3;

use super::synthetic_input;
use crate::math::{Pose, forward, horizontal_distance, wrap_angle, yaw_of, yaw_pitch_rotation};
use crate::pathfinding::{PathStatus, Pathfinder};
use crate::player::{Event, Hand, Input, Simulation};
use crate::settings::{ArcShow, Reach, Settings};
use crate::teleport::Thrower;
use crate::teleport::ballistics::launch_velocities;

/// Where the arc shows only while aiming, the trigger is held from this time in a hop until the
/// pull.
const HOLD_START_TIME: f32 = 0.3;
/// The hand's swing to its new aim ends at this time in a hop.
const SWING_SECONDS: f32 = 1.1;
/// The marker counts as settled for this long before the pull.
const SETTLED_SECONDS: f32 = 0.2;
/// The trigger is pulled at this time in a hop.
const PULL_TIME: f32 = 1.7;
/// The clock never advances by more in a step, and the pull lasts longer, so that a slow frame
/// can't skip the pull.
const MAX_TIME_STEP: f32 = 0.1;
const PULL_SECONDS: f32 = 1.5 * MAX_TIME_STEP;
/// A pull that has led nowhere after this long has failed.
const PULL_TIMEOUT: f32 = 1.0;
/// After more failures in a row the autopilot gives up, so that a tour always ends.
const MAX_FAILURES: u32 = 5;

/// A stop this far from every earlier one is new. The margin over 2 m covers what smoothing leaves
/// of a swing.
const MIN_NEW_STOP_DISTANCE: f32 = 2.1;
/// The autopilot plans once the pathfinder knows every path of this many metres, which takes in the
/// nearest stairs.
const MIN_SEARCHED_DISTANCE: f32 = 25.0;
/// A shorter hop does not count as a move.
const MIN_HOP_DISTANCE: f32 = 0.3;
/// The limit on remembered stops, which bounds the work of a plan in a demo that runs for days.
const MAX_STOPS: usize = 10_000;
/// The pitches in the fan of throws that a plan tries.
const PITCHES_DEGREES: [f32; 11] = [
    -50.0, -30.0, -16.0, -6.0, 3.0, 12.0, 22.0, 33.0, 45.0, 57.0, 68.0,
];
/// The number of yaws in a plan's fan.
const YAW_COUNT: usize = 48;
/// The number of yaws in the coarser fan that looks for an onward hop.
const ONWARD_YAW_COUNT: usize = 12;
/// Each stop shifts the fan by this fraction of a gap, the golden ratio, so that a throw that one
/// fan misses is found later.
const FAN_SHIFT: f32 = 0.618;
/// The gap between pitches, for the purpose of that shift of the fan.
const PITCH_SHIFT_DEGREES: f32 = 5.0;
/// Only this many of the best hops are tested for being robust.
const MAX_TESTED_HOPS: usize = 40;
/// The hand tremor that a robust hop must survive.
const TREMOR_ANGLE: f32 = 0.003;
/// A robust hop's landing moves by less than this many metres under the tremor.
const MAX_TREMOR_DRIFT: f32 = 0.08;

/// The hand's angles, in stage space.
#[derive(Clone, Copy, Default)]
struct AimAngles {
    yaw: f32,
    pitch: f32,
}

impl AimAngles {
    /// The poses of the head and the hand. The head looks lower than the hand points, so that the
    /// landing is in view.
    fn head_and_hand(self, settings: &Settings) -> (Pose, Pose) {
        const HEAD_PITCH_RATIO: f32 = 0.45;
        const HEAD_DOWNWARD_BIAS: f32 = 0.2;
        const MIN_HEAD_PITCH: f32 = -0.7;
        const MAX_HEAD_PITCH: f32 = 0.3;
        let head_pitch = (HEAD_PITCH_RATIO * self.pitch - HEAD_DOWNWARD_BIAS)
            .clamp(MIN_HEAD_PITCH, MAX_HEAD_PITCH);
        let head = synthetic_input::head(settings, self.yaw, head_pitch);
        (
            head,
            synthetic_input::hand(settings, head, self.yaw, self.pitch),
        )
    }

    /// The aims whose arcs pass through `target`, from where the player stands.
    fn through(player: &Simulation, target: Vec3) -> impl Iterator<Item = Self> {
        let output = player.output();
        let in_stage = output.world_from_stage.rotation.inverse() * (target - output.stance.feet);
        let level = Self {
            yaw: yaw_of(in_stage),
            pitch: 0.0,
        };
        let (_, hand) = level.head_and_hand(player.settings());
        launch_velocities(&player.settings().arc, in_stage - hand.position).map(|velocity| Self {
            yaw: yaw_of(velocity),
            pitch: velocity.y.atan2(velocity.with_y(0.0).length()),
        })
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
            .throw_with(thrower, hand.position, velocity, &mut |_| PathStatus::Found)
            .outcome
            .ok()?;
        let has_path =
            |finder: &Pathfinder| finder.has_known_path(&player.judge().body(), landing.feet);
        player
            .pathfinder()
            .is_none_or(has_path)
            .then_some(landing.feet)
    }
}

/// An eased movement of the hand from one aim to the next.
#[derive(Clone, Copy)]
struct Swing {
    from: AimAngles,
    to: AimAngles,
    /// Whether the swing ends in asking for the next viewpoint, and not in a pull of the trigger.
    ends_in_next_anchor: bool,
}

/// A candidate teleport.
#[derive(Clone, Copy)]
struct Hop {
    angles: AimAngles,
    feet: Vec3,
    is_new: bool,
    score: f32,
}

/// Plans teleports to new places, and produces the input that makes them.
#[derive(Default)]
pub struct Autopilot {
    stops: Vec<Vec3>,
    angles: AimAngles,
    swing: Option<Swing>,
    clock: f32,
    failures: u32,
    stuck: bool,
}

/// Scores how good a new stop is to watch, roughly in metres.
fn score_stop(player: &Simulation, angles: AimAngles, feet: Vec3, novelty: f32) -> f32 {
    /// This bonus puts every new stop before any old one, whose score is only its novelty.
    const NEW_STOP_BONUS: f32 = 1000.0;
    const MAX_NOVELTY: f32 = 7.0;
    const BONUS_PER_METRE_UP: f32 = 2.5;
    const MAX_REWARDED_RISE: f32 = 3.0;
    const PENALTY_PER_METRE_DOWN: f32 = 0.7;
    const PENALTY_PER_METRE_OFF_CENTRE: f32 = 0.05;
    /// A lob above this pitch leaves the view of whoever is watching.
    const HIGH_LOB_PITCH: f32 = 0.5;
    const PENALTY_PER_RADIAN_OF_LOB: f32 = 5.0;
    /// The top of a post is a landing, but no place to visit. So each side that has ground earns
    /// this bonus.
    const BONUS_PER_SIDE_WITH_GROUND: f32 = 2.0;
    /// Ground is probed for this far out on each side.
    const SIDE_PROBE_DISTANCE: f32 = 0.7;
    /// Ground on a side counts within this height of the landing.
    const SIDE_HEIGHT_TOLERANCE: f32 = 0.4;

    let output = player.output();
    let rise = feet.y - output.stance.feet.y;
    let climb = if rise > 0.0 {
        BONUS_PER_METRE_UP * rise.min(MAX_REWARDED_RISE)
    } else {
        PENALTY_PER_METRE_DOWN * rise
    };
    let body = player.judge().body();
    let has_ground = |side: &Vec3| {
        body.ground_at(
            feet + side * SIDE_PROBE_DISTANCE,
            SIDE_HEIGHT_TOLERANCE,
            SIDE_HEIGHT_TOLERANCE,
        )
        .is_some()
    };
    let sides = [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z]
        .into_iter()
        .filter(has_ground);
    let ground_bonus = BONUS_PER_SIDE_WITH_GROUND * sides.count() as f32;
    let direction =
        output.world_from_stage.rotation * yaw_pitch_rotation(angles.yaw, 0.0) * Vec3::NEG_Z;
    let onward = direction.dot(forward(output.stance.yaw));
    let core = player.judge().world().core_bounds;
    let distance_penalty = horizontal_distance(feet, feet.clamp(core.min, core.max))
        + PENALTY_PER_METRE_OFF_CENTRE * horizontal_distance(feet, core.centre());
    let lob_penalty = PENALTY_PER_RADIAN_OF_LOB * (angles.pitch - HIGH_LOB_PITCH).max(0.0);
    NEW_STOP_BONUS + novelty.min(MAX_NOVELTY) + climb + ground_bonus + onward
        - distance_penalty
        - lob_penalty
}

impl Autopilot {
    /// The settings for an autopilot. It is no visitor, so its turn never ends: a short one would
    /// send it back before every hop. And it keeps to floors, off the roof and the tops of walls,
    /// unless it must keep to anchors. It plans its throws from standing height.
    pub fn settings_for(settings: &Settings) -> Settings {
        let mut settings = settings.clone();
        settings.exhibit.turn = 0.0;
        settings.comfort.eye_height = 0.0;
        if settings.teleport.reach == Reach::Anywhere {
            settings.teleport.reach = Reach::Walkable;
        }
        settings
    }

    /// Whether no throw from here gets the autopilot anywhere else.
    pub fn is_stuck(&self) -> bool {
        self.stuck
    }

    /// Whether the marker has settled and the trigger is about to be pulled.
    pub fn is_about_to_pull(&self) -> bool {
        self.swing.is_some() && (PULL_TIME - SETTLED_SECONDS..PULL_TIME).contains(&self.clock)
    }

    /// Returns the input for the player's next step.
    pub fn next_input(&mut self, player: &Simulation, dt: f32) -> Input {
        self.observe(player);
        let has_searched = player
            .pathfinder()
            .is_none_or(|finder| finder.has_searched(MIN_SEARCHED_DISTANCE));
        if self.swing.is_none() && !self.stops.is_empty() && !self.stuck && has_searched {
            self.swing = self.plan(player);
            self.clock = 0.0;
            self.stuck = self.swing.is_none() || self.failures > MAX_FAILURES;
        }
        self.clock += dt.min(MAX_TIME_STEP);

        let settings = player.settings();
        let mut pulls = false;
        let mut next_anchor = false;
        if let Some(Swing {
            from,
            to,
            ends_in_next_anchor,
        }) = self.swing
        {
            let t = (self.clock / SWING_SECONDS).min(1.0);
            let eased = t * t * (3.0 - 2.0 * t);
            self.angles.yaw = wrap_angle(from.yaw + wrap_angle(to.yaw - from.yaw) * eased);
            self.angles.pitch = from.pitch + (to.pitch - from.pitch) * eased;
            let pull = match settings.arc.show {
                ArcShow::Aiming => HOLD_START_TIME..PULL_TIME,
                ArcShow::Always => PULL_TIME..PULL_TIME + PULL_SECONDS,
            };
            pulls = !ends_in_next_anchor && pull.contains(&self.clock);
            next_anchor = ends_in_next_anchor && self.clock >= PULL_TIME;
        }
        let (head, hand) = self.angles.head_and_hand(settings);
        let aiming = Hand {
            aim: Some(hand),
            trigger: pulls.into(),
            ..Hand::default()
        };
        Input {
            next_anchor,
            ..synthetic_input::input(settings, head, aiming, Hand::default())
        }
    }

    /// Ends the swing if the last step has arrived somewhere, or if the pull has led nowhere.
    fn observe(&mut self, player: &Simulation) {
        let output = player.output();
        for event in &output.events {
            let (Event::Spawn(stance) | Event::Teleport(stance) | Event::Rescue(stance)) = event
            else {
                continue;
            };
            if self.stops.len() == MAX_STOPS {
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
        if self.swing.is_some() && output.blink == 0.0 && self.clock > PULL_TIME + PULL_TIMEOUT {
            self.swing = None;
            self.failures += 1;
        }
    }

    /// A fan of aims: `yaws` directions, each at every pitch.
    fn fan(&self, yaws: usize) -> impl Iterator<Item = AimAngles> {
        let shift = (self.stops.len() as u32 + self.failures) as f32 * FAN_SHIFT % 1.0;
        (0..yaws).flat_map(move |index| {
            PITCHES_DEGREES.map(|pitch| AimAngles {
                yaw: wrap_angle((index as f32 + shift) / yaws as f32 * TAU),
                pitch: (pitch + PITCH_SHIFT_DEGREES * shift).to_radians(),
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
    fn is_robust(&self, player: &Simulation, hop: &Hop) -> bool {
        let here = player.output().stance.feet;
        let survives = |tremor: f32| {
            let nudged = AimAngles {
                yaw: hop.angles.yaw + tremor,
                pitch: hop.angles.pitch + tremor,
            };
            nudged
                .landing(player, here)
                .is_some_and(|near| near.distance(hop.feet) < MAX_TREMOR_DRIFT)
        };
        let mut onward = self
            .fan(ONWARD_YAW_COUNT)
            .filter_map(|angles| angles.landing(player, hop.feet));
        survives(-TREMOR_ANGLE)
            && survives(TREMOR_ANGLE)
            && onward.any(|next| {
                next.distance(hop.feet).min(self.novelty(next)) >= MIN_NEW_STOP_DISTANCE
            })
    }

    /// Plans the swing of the next hop.
    fn plan(&self, player: &Simulation) -> Option<Swing> {
        let swing = |to, ends_in_next_anchor| Swing {
            from: self.angles,
            to,
            ends_in_next_anchor,
        };
        if player.settings().teleport.reach != Reach::Anchors {
            return Some(swing(
                self.best_hop(player, self.fan(YAW_COUNT))?.angles,
                false,
            ));
        }
        let here = player.output().stance.feet;
        let mut elsewhere = (player.judge().viewpoints())
            .map(|viewpoint| viewpoint.place.feet)
            .filter(|feet| feet.distance(here) > MIN_HOP_DISTANCE);
        let aims = (elsewhere.clone()).flat_map(|feet| AimAngles::through(player, feet));
        let is_unvisited = |feet| self.novelty(feet) > MIN_HOP_DISTANCE;
        // What no throw reaches, a visitor gets to by the list of viewpoints.
        match self.best_hop(player, aims) {
            Some(hop) if is_unvisited(hop.feet) || !elsewhere.clone().any(is_unvisited) => {
                Some(swing(hop.angles, false))
            }
            _ => elsewhere.next().map(|_| {
                swing(
                    AimAngles {
                        pitch: 0.0,
                        ..self.angles
                    },
                    true,
                )
            }),
        }
    }

    /// The best of the hops that these aims make.
    fn best_hop(&self, player: &Simulation, aims: impl Iterator<Item = AimAngles>) -> Option<Hop> {
        let here = player.output().stance.feet;
        let mut hops = Vec::new();
        for angles in aims {
            let Some(feet) = angles.landing(player, here) else {
                continue;
            };
            if feet.distance(here) > MIN_HOP_DISTANCE {
                let novelty = self.novelty(feet);
                let is_new = novelty >= MIN_NEW_STOP_DISTANCE;
                let score = if is_new {
                    score_stop(player, angles, feet, novelty)
                } else {
                    novelty
                };
                hops.push(Hop {
                    angles,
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
            .take(MAX_TESTED_HOPS);
        Some(
            *candidates
                .find(|hop| self.is_robust(player, hop))
                .unwrap_or(best),
        )
    }
}
