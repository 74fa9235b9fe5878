//! Walking and flying with the stick.

use glam::Vec3;

use super::controls::Intent;
use super::input::Input;
use super::rig::{Rig, WalkRequest};
use super::stuck::StuckDetector;
use crate::body::{Body, VelocityFollower, footing, headroom};
use crate::math::{horizontal_part, yaw_pitch_rotation};
use crate::settings::{RelativeTo, WalkSettings};
use crate::world::AttachedPoint;

const FLIGHT_SPEED_FACTOR: f32 = 3.0;
/// Coasting slower than this, in metres a second, has ended. It would otherwise never quite stop.
const MIN_SPEED: f32 = 1e-3;
/// Good ground is recorded only at this spacing, since testing it takes time.
const GOOD_GROUND_SPACING: f32 = 0.3;

pub struct Locomotion {
    velocity: Vec3,
    pub flying: bool,
    pub stuck_detector: StuckDetector,
    /// Where a stuck or falling player is put back. It has headroom to stand upright.
    pub last_good_ground: AttachedPoint,
}

impl Locomotion {
    pub fn new(feet: AttachedPoint) -> Self {
        Self {
            velocity: Vec3::ZERO,
            flying: false,
            stuck_detector: StuckDetector::default(),
            last_good_ground: feet,
        }
    }

    pub fn stop(&mut self) {
        self.velocity = Vec3::ZERO;
        self.stuck_detector = StuckDetector::default();
    }

    fn target_velocity(
        &self,
        rig: &Rig,
        walk: &WalkSettings,
        input: &Input,
        intent: &Intent,
    ) -> Vec3 {
        let wish = Vec3::new(intent.walk.x, 0.0, -intent.walk.y) * walk.speed;
        if self.flying {
            return rig.head().rotation * wish * FLIGHT_SPEED_FACTOR;
        }
        let walking_hand = input.hand(intent.walking_hand);
        let yaw = match (walk.relative_to, walking_hand.aim) {
            (RelativeTo::World, _) => 0.0,
            (RelativeTo::Hand, Some(hand)) => rig.yaw + hand.yaw(),
            (RelativeTo::Hand, None) | (RelativeTo::Head, _) => rig.head().yaw(),
        };
        yaw_pitch_rotation(yaw, 0.0) * wish
    }

    /// Walks or flies for one frame, and returns the stage's displacement.
    pub fn advance(
        &mut self,
        rig: &mut Rig,
        body: &Body,
        walk: &WalkSettings,
        input: &Input,
        intent: &Intent,
        dt: f32,
    ) -> Vec3 {
        let target = self.target_velocity(rig, walk, input, intent);
        let (velocity, displacement) =
            VelocityFollower::new(walk.response).advance(self.velocity, target, dt);
        self.velocity = velocity;
        if target == Vec3::ZERO && velocity.length() < MIN_SPEED {
            self.velocity = Vec3::ZERO;
        }
        if self.flying {
            self.stuck_detector = StuckDetector::default();
            rig.float(displacement);
            return displacement;
        }

        let before = rig.world_from_stage().position;
        let walk = WalkRequest {
            target_velocity: target,
            displacement: horizontal_part(displacement),
        };
        rig.advance(body, walk, dt);
        self.stuck_detector.update(&rig.walker, dt);
        let feet = rig.walker.feet;
        if let Some(ground) = rig.walker.ground
            && feet.distance(body.world.attached_position(self.last_good_ground))
                > GOOD_GROUND_SPACING
            && !headroom::requires_ducking(body, feet)
            && footing::has_footing(body, feet, ground.normal)
        {
            self.last_good_ground = body.world.attach(feet, ground.node);
        }
        rig.world_from_stage().position - before
    }
}
