//! A thing in a hand. It is steered there by its velocity, so walls stop it and it can push others.

use arrayvec::ArrayVec;
use glam::Vec3;
use rapier3d::prelude::Pose;

use super::probe::{STILL, first_crossing};
use super::scenery::Source;
use super::solver::{MAX_SPEED, STEP, Solver};
use crate::world::{Filter, LayerMask};

/// A thing that touches something is pulled no faster than these metres a second more than the hand
/// moves, or it would fling what it touches.
const MAX_PULL_IN_CONTACT: f32 = 1.5;
const MAX_SPIN: f32 = 50.0;
const MAX_SPIN_IN_CONTACT: f32 = 6.0;
/// A throw has the hand's mean velocity over these last seconds, which evens out the tracker's noise.
const THROW_SECONDS: f32 = 0.02;
/// A thing that is these metres from where the hand wants it is stuck. It is not thrown, and after
/// these seconds it is dropped.
const STUCK_DISTANCE: f32 = 0.6;
const MAX_STUCK_SECONDS: f32 = 1.0;

pub struct Hold {
    pub thing: usize,
    holder_from_body: Pose,
    /// The poses that the hand wanted the thing in, the latest last, each with its frame's seconds.
    targets: ArrayVec<(Pose, f32), 16>,
    /// The target of the last step.
    stepped_target: Pose,
    stuck_seconds: f32,
}

/// The rotation from one pose to another, as an axis that is as long as the angle.
fn turn_between(from: &Pose, to: &Pose) -> Vec3 {
    let turn = to.rotation * from.rotation.inverse();
    if turn.w < 0.0 { -turn } else { turn }.to_scaled_axis()
}

impl Hold {
    pub fn new(thing: usize, holder: Pose, target: Pose) -> Self {
        Self {
            thing,
            holder_from_body: holder.inverse() * target,
            targets: ArrayVec::from_iter([(target, 0.0)]),
            stepped_target: target,
            stuck_seconds: 0.0,
        }
    }

    /// The target of the frame that was this many before the last, or the earliest that is known.
    fn target(&self, frames_ago: usize) -> Pose {
        self.targets[self.targets.len().saturating_sub(1 + frames_ago)].0
    }

    fn lag(&self, solver: &Solver) -> f32 {
        solver
            .body(self.thing)
            .translation()
            .distance(self.stepped_target.translation)
    }

    /// Takes this frame's pose of the holder. Returns whether the thing is still held.
    pub fn follow(&mut self, solver: &mut Solver, holder: Pose, dt: f32) -> bool {
        if self.targets.is_full() {
            self.targets.remove(0);
        }
        self.targets.push((holder * self.holder_from_body, dt));
        solver.wake(self.thing).set_gravity_scale(0.0, true);
        solver.things[self.thing].is_leaving_hand = true;
        let is_stuck = self.lag(solver) > STUCK_DISTANCE;
        self.stuck_seconds = if is_stuck {
            self.stuck_seconds + dt
        } else {
            0.0
        };
        self.stuck_seconds < MAX_STUCK_SECONDS
    }

    /// Takes the thing along on a teleport or a snap turn. If the hand is now in a wall, the thing stays
    /// on the side that the `head` is on.
    pub fn jump(
        &mut self,
        solver: &mut Solver,
        source: Source,
        holder: Pose,
        head: Vec3,
        layers: LayerMask,
    ) {
        let mut pose = holder * self.holder_from_body;
        let jump = pose * self.target(0).inverse();
        for (target, _) in &mut self.targets {
            *target = jump * *target;
        }
        self.stepped_target = pose;
        let blueprint = &solver.things[self.thing].blueprint;
        let core = pose.transform_point(blueprint.core);
        let walls = Filter { layers, ..STILL };
        if let Some(wall) = first_crossing(source.world, walls, [head, core], |it| {
            source.is_in_place(it)
        }) {
            pose.translation += wall.point.move_towards(head, blueprint.radius()) - core;
        }
        solver.warp(self.thing, pose);
    }

    /// Sets the velocity for a step that ends this share of the way through the frame.
    pub fn steer(&mut self, solver: &mut Solver, share: f32) {
        let target = self.target(1).lerp(&self.target(0), share);
        let hand_speed = target.translation.distance(self.stepped_target.translation) / STEP;
        let (max_speed, max_spin) = if solver.is_touching(self.thing) {
            (hand_speed + MAX_PULL_IN_CONTACT, MAX_SPIN_IN_CONTACT)
        } else {
            (MAX_SPEED, MAX_SPIN)
        };
        self.stepped_target = target;
        let body = solver.wake(self.thing);
        let (pose, centre) = (*body.position(), body.local_center_of_mass());
        let offset = target.transform_point(centre) - pose.transform_point(centre);
        body.set_linvel((offset / STEP).clamp_length_max(max_speed), true);
        body.set_angvel(
            (turn_between(&pose, &target) / STEP).clamp_length_max(max_spin),
            true,
        );
    }

    /// Where to draw the thing: as far on from the last step as the hand is, so that it never lags.
    pub fn drawn_pose(&self, solver: &Solver) -> Pose {
        self.target(0) * self.stepped_target.inverse() * *solver.body(self.thing).position()
    }

    /// The linear and the angular velocity that the hand gives the thing.
    pub fn velocities(&self, solver: &Solver) -> [Vec3; 2] {
        let (mut frames, mut seconds) = (0, 0.0);
        for (_, dt) in self.targets[1..].iter().rev() {
            if seconds < THROW_SECONDS {
                (frames, seconds) = (frames + 1, seconds + dt);
            }
        }
        if seconds <= 0.0 || self.lag(solver) > STUCK_DISTANCE {
            return [Vec3::ZERO; 2];
        }
        let (from, to) = (self.target(frames), self.target(0));
        let centre = solver.body(self.thing).local_center_of_mass();
        [
            ((to.transform_point(centre) - from.transform_point(centre)) / seconds)
                .clamp_length_max(MAX_SPEED),
            (turn_between(&from, &to) / seconds).clamp_length_max(MAX_SPIN),
        ]
    }

    pub fn release(self, solver: &mut Solver, [velocity, spin]: [Vec3; 2]) {
        let gravity_scale = solver.things[self.thing].blueprint.body.gravity_scale;
        solver.things[self.thing].rested_at = None;
        let body = solver.wake(self.thing);
        body.set_gravity_scale(gravity_scale, true);
        body.set_linvel(velocity, true);
        body.set_angvel(spin, true);
    }
}
