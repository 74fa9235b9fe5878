//! A player who explores by teleporting. It only produces input, so it is held to the same rules as anyone.

use glam::Vec3;

use super::input::{Hand, Input, Pose};
use super::output::{Event, Output};
use super::simulation::Simulation;
use crate::math::{forward, plan_distance, turned, wrapped};
use crate::settings::{Settings, Side};

/// A stop this far from every earlier one is new. The margin over 2 m covers what smoothing leaves of a swing.
const NEW_STOP: f32 = 2.1;
const SWING_SECONDS: f32 = 1.1;
const PULL_AT: f32 = 1.7;
const PULL_SECONDS: f32 = 0.1;
const REMEMBERED_STOPS: usize = 10_000;

/// A standing player who looks one way and points another, with the hand kept inside the body. The desktop's
/// simulated player is the same one.
pub(crate) fn figure(settings: &Settings, yaw: f32, look: f32, point: f32) -> (Input, Hand) {
    let head = Pose::looking(Vec3::Y * settings.body.eye_height(), yaw, look);
    let side = if settings.controls.hand == Side::Right { 1.0 } else { -1.0 };
    let reach = (head.rotation * Vec3::new(0.1 * side, -0.085, -0.185)) * (settings.body.radius / 0.25).min(1.0);
    let hand = Hand { aim: Some(Pose::looking(head.position + reach, yaw, point)), ..Hand::default() };
    (Input { head: Some(head), left: Hand::default(), right: Hand::default(), ..Input::default() }, hand)
}

pub(crate) fn with_hands(input: Input, settings: &Settings, aiming: Hand, other: Hand) -> Input {
    let (left, right) = if settings.controls.hand == Side::Right { (other, aiming) } else { (aiming, other) };
    Input { left, right, ..input }
}

/// Angles in stage space.
#[derive(Clone, Copy, Default)]
struct Posture {
    yaw: f32,
    pitch: f32,
}

impl Posture {
    fn figure(self, settings: &Settings) -> (Input, Hand) {
        figure(settings, self.yaw, (0.45 * self.pitch - 0.2).clamp(-0.7, 0.3), self.pitch)
    }
}

#[derive(Default)]
pub(crate) struct Autopilot {
    stops: Vec<Vec3>,
    posture: Posture,
    /// Where the swing began and where it ends.
    swing: Option<(Posture, Posture)>,
    clock: f32,
    failures: u32,
    /// No throw from here lands anywhere else.
    pub stuck: bool,
}

impl Autopilot {
    /// The marker is on show and the trigger is about to be pulled.
    pub fn is_poised(&self) -> bool {
        self.swing.is_some() && (PULL_AT - 0.2..PULL_AT).contains(&self.clock)
    }

    pub fn steer(&mut self, simulation: &Simulation, dt: f32) -> Input {
        let (output, settings) = (simulation.output(), simulation.settings());
        for event in &output.events {
            if let Event::Spawn(stance) | Event::Teleport(stance) | Event::Rescue(stance) = event {
                self.stops.drain(..(self.stops.len() + 1).saturating_sub(REMEMBERED_STOPS));
                self.stops.push(stance.feet);
                (self.swing, self.failures) = (None, 0);
            }
        }
        if self.swing.is_some() && output.blink == 0.0 && self.clock > PULL_AT + 1.0 {
            (self.swing, self.failures) = (None, self.failures + 1);
        }
        if self.swing.is_none() && !self.stops.is_empty() && !self.stuck {
            (self.swing, self.clock) = (self.plan(simulation).map(|to| (self.posture, to)), 0.0);
            self.stuck = self.swing.is_none() || self.failures > 5;
        }
        // Short steps, so that a slow frame can't skip the pull.
        self.clock += dt.min(PULL_SECONDS);
        if let Some((from, to)) = self.swing {
            let part = (self.clock / SWING_SECONDS).min(1.0);
            let eased = part * part * (3.0 - 2.0 * part);
            self.posture.yaw = wrapped(from.yaw + wrapped(to.yaw - from.yaw) * eased);
            self.posture.pitch = from.pitch + (to.pitch - from.pitch) * eased;
        }
        let hold_to_aim = settings.arc.show == crate::settings::ArcShow::Aiming;
        let pulls =
            (if hold_to_aim { 0.3..PULL_AT } else { PULL_AT..PULL_AT + 1.5 * PULL_SECONDS }).contains(&self.clock);
        let (input, hand) = self.posture.figure(settings);
        let trigger = f32::from(u8::from(pulls && self.swing.is_some()));
        with_hands(input, settings, Hand { trigger, ..hand }, Hand::default())
    }

    fn landing(simulation: &Simulation, feet: Vec3, posture: Posture) -> Option<Vec3> {
        let (input, hand) = posture.figure(simulation.settings());
        let world_from_stage = Pose { position: feet, ..simulation.output().world_from_stage };
        let (head, hand) = (world_from_stage.transform_point(input.head?.position), (world_from_stage * hand.aim?));
        let velocity = hand.forward() * simulation.settings().arc.speed;
        Some(simulation.judge().throw_standing(hand.position, velocity, head, feet.y).outcome.ok()?.feet)
    }

    fn fan(&self, yaws: usize) -> impl Iterator<Item = Posture> {
        // Another fan at every stop, so that a way that one misses is found later.
        let skew = (self.stops.len() as u32 + self.failures) as f32 * 0.618 % 1.0;
        (0..yaws).flat_map(move |i| {
            [-50.0, -30.0, -16.0, -6.0, 3.0, 12.0, 22.0, 33.0, 45.0, 57.0, 68.0f32].map(|pitch| Posture {
                yaw: wrapped((i as f32 + skew) / yaws as f32 * std::f32::consts::TAU),
                pitch: (pitch + 5.0 * skew).to_radians(),
            })
        })
    }

    fn novelty(&self, feet: Vec3) -> f32 {
        self.stops.iter().map(|stop| stop.distance(feet)).fold(f32::INFINITY, f32::min)
    }

    fn plan(&self, simulation: &Simulation) -> Option<Posture> {
        let Output { stance, world_from_stage, .. } = simulation.output();
        let (here, core, body) = (stance.feet, simulation.judge().world().core, simulation.judge().body());
        let options = self.fan(48).filter_map(|posture| Some((posture, Self::landing(simulation, here, posture)?)));
        let appeal = |(posture, feet): (Posture, Vec3)| {
            let (novelty, rise) = (self.novelty(feet), feet.y - here.y);
            let onward = (world_from_stage.rotation * turned(posture.yaw, 0.0) * Vec3::NEG_Z).dot(forward(stance.yaw));
            let astray =
                plan_distance(feet, feet.clamp(core.min, core.max)) + 0.05 * plan_distance(feet, core.centre());
            let climb = if rise > 0.0 { 2.5 * rise.min(3.0) } else { 0.7 * rise };
            // A high lob leaves the picture of whoever is watching.
            let lob = 5.0 * (posture.pitch - 0.5).max(0.0);
            // The top of a post is a landing, but no place to visit.
            let beside =
                [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z].map(|way| body.ground_at(feet + way * 0.7, 0.4, 0.4));
            let room = 2.0 * beside.iter().flatten().count() as f32;
            let score = if novelty >= NEW_STOP {
                1000.0 + novelty.min(7.0) + climb + room + onward - astray - lob
            } else {
                novelty
            };
            (score, posture, feet)
        };
        let mut ranked: Vec<_> = options.filter(|(_, feet)| feet.distance(here) > 0.3).map(appeal).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let all_new = ranked.first()?.0 > 100.0;
        // Prefer a throw that survives a slight tremor, to a place from which the tour can go on.
        let sound = |&&(_, posture, feet): &&(f32, Posture, Vec3)| {
            let nudged =
                |by: f32| Self::landing(simulation, here, Posture { yaw: posture.yaw + by, pitch: posture.pitch + by });
            let mut next = self.fan(12).filter_map(|posture| Self::landing(simulation, feet, posture));
            [-0.003, 0.003].into_iter().all(|by| nudged(by).is_some_and(|near| near.distance(feet) < 0.08))
                && next.any(|next| next.distance(feet).min(self.novelty(next)) >= NEW_STOP)
        };
        let best = ranked.iter().take_while(|option| !all_new || option.0 > 100.0).take(40).find(sound);
        Some(best.unwrap_or(&ranked[0]).1)
    }
}
