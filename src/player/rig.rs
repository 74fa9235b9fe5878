//! The VR rig: the player's stage in the world, and the body in it. Locomotion moves the stage,
//! never the head.

use glam::{Quat, Vec3, Vec3Swizzles};

use super::catch_up::CatchUp;
use super::eye_level::EyeLevel;
use super::head_collision::HeadCollision;
use super::input::Input;
use super::output::Stance;
use super::stature::Stature;
use crate::body::{Body, EYE_HEIGHT_TOLERANCE, Walker, headroom, stairs};
use crate::math::{Pose, horizontal_part, plane_height, wrap_angle};
use crate::settings::Settings;

/// Flight ends here, so that positions stay finite.
const MAX_FLIGHT_COORDINATE: f32 = 1e9;
/// The time constant over which the velocity of real steps is measured.
const HEAD_VELOCITY_TIME_CONSTANT: f32 = 0.1;
/// The limit of that speed, in metres a second. A head that seems faster has only been found again
/// by the tracking.
const MAX_HEAD_SPEED: f32 = 2.5;
/// A walk that makes less than this share of its displacement is blocked by something.
const BLOCKED_SHARE: f32 = 0.5;
/// A smaller sudden change of height is a bump, and no stair.
const MIN_NOTICED_STEP: f32 = 0.04;
/// Before play, the head moves freely within this share of the body's radius.
const TETHER_IN_RADII: f32 = 0.6;
/// A hand that a chosen eye height has taken under the ground throws from this far over it.
const MIN_HAND_HEIGHT: f32 = 0.1;

/// What the stick asks of one frame.
#[derive(Clone, Copy)]
pub struct WalkRequest {
    /// The target velocity.
    pub target_velocity: Vec3,
    /// The horizontal displacement.
    pub displacement: Vec3,
}

/// The stage's pose, the tracked head and the walking body. Its methods take the body at its full
/// height.
pub struct Rig {
    pub walker: Walker,

    /// The height of the body that walks. It comes down with the eyes, and goes up as far as there
    /// is headroom.
    body_height: f32,
    /// The stage's horizontal origin. Its height is never stored, so it can't drift.
    origin: Vec3,
    pub yaw: f32,
    /// How much of `yaw` only compensates for recentres.
    pub recentred_yaw: f32,
    /// The head's last tracked pose.
    head_in_stage: Pose,
    /// The horizontal velocity of real steps, in stage space.
    head_velocity: Vec3,
    /// The horizontal velocity that real steps and the stick are heading for.
    pub velocity: Vec3,
    pub eyes: EyeLevel,
    stature: Stature,
    recentring: bool,
    pub head_collision: HeadCollision,
    catch_up: CatchUp,
    /// Whether the feet are on a flight of stairs, where the eyes stoop under a low ceiling.
    is_on_flight: bool,
    /// Whether the player is blocked by something that they could duck under.
    pub must_duck: bool,
}

impl Rig {
    pub fn new(body: &Body, feet: Vec3, yaw: f32) -> Self {
        Self {
            walker: Walker::at(body, feet),

            body_height: body.height,
            origin: horizontal_part(feet),
            yaw,
            recentred_yaw: 0.0,
            head_in_stage: Input::default().head.unwrap_or_default(),
            head_velocity: Vec3::ZERO,
            velocity: Vec3::ZERO,
            eyes: EyeLevel::default(),
            stature: Stature::default(),
            recentring: false,
            head_collision: HeadCollision::clear_at(feet),
            catch_up: CatchUp::default(),
            is_on_flight: false,
            must_duck: false,
        }
    }

    /// Shifts the rig, for a world whose origin is elsewhere.
    pub fn shift(&mut self, by: Vec3) {
        self.walker.feet += by;
        self.origin += horizontal_part(by);
        self.head_collision.last_clear += by;
        self.catch_up = CatchUp::default();
    }

    pub fn world_from_stage(&self) -> Pose {
        let floor = self.eyes.floor_for(self.walker.feet.y);
        Pose::new(self.origin.with_y(floor), Quat::from_rotation_y(self.yaw))
    }

    pub fn head(&self) -> Pose {
        self.world_from_stage() * self.head_in_stage
    }

    pub fn stance(&self) -> Stance {
        Stance {
            feet: self.walker.feet,
            head: self.head().position,
            yaw: wrap_angle(self.yaw + self.head_in_stage.yaw()),
        }
    }

    /// How high the player holds their eyes over their feet, whatever the level does to them.
    pub fn eye_height(&self) -> f32 {
        self.head_in_stage.position.y + self.eyes.lift
    }

    /// The body, as far as the player has ducked it. Eyes that have been put higher than the body's
    /// own bring it down from the start of a crouch, since no crouch would get them down to it.
    pub fn ducked_body<'a>(&self, body: &Body<'a>) -> Body<'a> {
        body.for_eye_height(self.eye_height() - self.stature.excess)
    }

    /// Where a hand at this point of the world throws from.
    pub fn throw_origin(&self, hand: Vec3) -> Vec3 {
        if !self.stature.is_chosen() {
            return hand;
        }
        let feet = self.walker.feet;
        let ground_y = self.walker.ground.map_or(feet.y, |ground| {
            plane_height(feet, ground.normal, hand.xz())
        });
        hand.with_y(hand.y.max(ground_y + MIN_HAND_HEIGHT))
    }

    pub fn walking_body<'a>(&self, body: &Body<'a>) -> Body<'a> {
        body.with_height(
            self.body_height
                .clamp(body.fully_ducked().height, body.height),
        )
    }

    /// The point under the head, at the height of the feet.
    pub fn under_head(&self) -> Vec3 {
        self.head().position.with_y(self.walker.feet.y)
    }

    /// Treats the next tracked pose as a change of origin, not a move: the player keeps their place
    /// and heading in the world, and their real eye height is measured anew.
    pub fn recentre(&mut self) {
        self.recentring = true;
    }

    /// Takes the frame's head pose.
    pub fn track(&mut self, input: &Input, settings: &Settings, dt: f32) {
        self.recentring |= input.recentre || self.stature.is_for_other_space(input.space);
        let Some(head) = input.head else { return };
        let before = self.stance();
        if dt > 0.0 && !self.recentring {
            let head_velocity = horizontal_part(head.position - self.head_in_stage.position) / dt;
            let decay = (-dt / HEAD_VELOCITY_TIME_CONSTANT).exp();
            let head_velocity =
                head_velocity.normalize_or_zero() * head_velocity.length().min(MAX_HEAD_SPEED);
            self.head_velocity = head_velocity.lerp(self.head_velocity, decay);
        }
        self.head_in_stage = head;
        self.eyes.lift =
            self.stature
                .update(head.position.y, input.space, settings, self.recentring);
        if self.recentring {
            self.recentring = false;
            let yaw = self.yaw_for(before.yaw);
            self.recentred_yaw = wrap_angle(self.recentred_yaw + yaw - self.yaw);
            self.yaw = yaw;
            self.put_head_over(before.head);
        }
    }

    /// [`Self::track`], for a player who has left their body standing: real steps drag the stage
    /// along.
    pub fn track_in_place(&mut self, input: &Input, settings: &Settings, dt: f32) {
        let head = self.head().position;
        self.track(input, settings, dt);
        self.put_head_over(head);
        self.head_velocity = Vec3::ZERO;
    }

    /// The stage's yaw at which the head's yaw is `facing`.
    pub fn yaw_for(&self, facing: f32) -> f32 {
        wrap_angle(facing - self.head_in_stage.yaw())
    }

    fn put_head_over(&mut self, point: Vec3) {
        self.origin =
            horizontal_part(point - Quat::from_rotation_y(self.yaw) * self.head_in_stage.position);
    }

    /// Puts the body on `feet`, and the head straight above it.
    pub fn place(&mut self, body: &Body, feet: Vec3, stage_yaw: f32) {
        self.walker = Walker::at(body, feet);
        self.yaw = stage_yaw;
        self.eyes.reset_offsets();
        self.velocity = Vec3::ZERO;
        self.catch_up = CatchUp::default();
        self.put_head_over(feet);
        self.is_on_flight = stairs::is_on_flight(body, feet);
        self.body_height = 0.0;
        self.fit_height(body);
        let walking = self.walking_body(body);
        self.head_collision.last_clear = walking.axis_point(feet, self.head().position);
        self.head_collision.update(body, self.head().position);
    }

    /// Keeps the head near the feet by dragging the stage, while nobody plays yet.
    pub fn tether(&mut self, body: &Body) {
        let offset = horizontal_part(self.head().position - self.walker.feet);
        self.origin -= offset - offset.clamp_length_max(TETHER_IN_RADII * body.radius);
        self.head_collision = HeadCollision::clear_at(self.head().position);
    }

    /// Takes body and stage to `feet`, and turns them about that.
    pub fn carry(&mut self, feet: Vec3, turn: f32) {
        let turned = Quat::from_rotation_y(turn);
        self.origin =
            horizontal_part(feet) + turned * horizontal_part(self.origin - self.walker.feet);
        self.head_collision.last_clear =
            feet + turned * (self.head_collision.last_clear - self.walker.feet);
        self.yaw = wrap_angle(self.yaw + turn);
        self.walker.feet = feet;
    }

    /// Turns about the head, which stays where it is.
    pub fn turn(&mut self, angle: f32) {
        let head = self.head().position;
        self.yaw = wrap_angle(self.yaw + angle);
        self.put_head_over(head);
    }

    /// Fits the body to the height of the eyes, and the eyes to what is overhead.
    pub fn fit_height(&mut self, body: &Body) {
        let wanted = self.ducked_body(body);
        // The body never shrinks for want of headroom, or it would creep under a sloping ceiling.
        if wanted.height > self.body_height {
            let max_height = headroom::max_height_at(&wanted, self.walker.feet);
            self.body_height = self.body_height.max(max_height);
        }
        self.body_height = self.body_height.min(wanted.height);
        self.keep_eyes_clear(body);
    }

    /// The body that the eyes may be lowered into.
    fn body_for_eyes<'a>(&self, body: &Body<'a>) -> Body<'a> {
        let body = if self.stature.excess > 0.0 {
            self.ducked_body(body)
        } else {
            *body
        };
        if self.is_on_flight {
            stairs::stooped(&body)
        } else {
            body
        }
    }

    fn keep_eyes_clear(&mut self, body: &Body) {
        let (body, feet) = (&self.body_for_eyes(body), self.walker.feet);
        self.eyes
            .keep_clear(body, feet, self.under_head() - feet, self.eye_height());
    }

    /// Brings the body under the head after real steps.
    fn follow_head(&mut self, body: &Body) {
        let walking = self.walking_body(body);
        let head = self.head().position;
        let before = self.head_collision;
        self.head_collision.update(body, head);
        if !self.head_collision.in_wall {
            self.walker.follow_head(&walking, head);
            return;
        }
        if before.in_wall {
            return;
        }
        // A tall head can get under a ceiling before the eyes have been lowered for it, so its
        // motion is tested at the height of the body's own eyes.
        let highest = self.walker.feet.y + body.eye_height();
        let [from, to] = [before.last_clear, head].map(|point| point.with_y(point.y.min(highest)));
        // The body goes up to where the head went in, and waits. If it went on, it would slide
        // round a pillar that the head went through, and the head would count as clear.
        let entry = body.obstacle_between(from, to);
        self.walker
            .follow_head(&walking, entry.map_or(head, |hit| hit.point));
    }

    fn catch_up(&mut self, walking: &Body, wish: Vec3, dt: f32) {
        if self.head_collision.in_wall || self.walker.ground.is_none() {
            self.catch_up = CatchUp::default();
            return;
        }
        let Walker {
            feet,
            step_offset: stepped,
            ..
        } = self.walker;
        let head = self.head().position;
        // Eyes that have been put over a wall, or under a gate, don't take the body past it.
        let also_at = self.stature.is_chosen().then(|| walking.eye_height());
        if let Some(place) = self
            .catch_up
            .advance(walking, feet, head, also_at, wish, dt)
        {
            self.walker = Walker::at(walking, place);
            self.walker.step_offset = stepped + place.y - feet.y;
        }
    }

    /// Follows the head, then walks body and stage, then lets them fall.
    pub fn advance(&mut self, body: &Body, walk: WalkRequest, dt: f32) {
        let walking = self.walking_body(body);
        let was_in_wall = self.head_collision.in_wall;
        self.follow_head(body);
        self.catch_up(&walking, walk.target_velocity, dt);
        let before = self.walker.feet;
        self.walker.walk(&walking, walk.displacement);
        self.walker.fall(&walking, dt);
        let walked = horizontal_part(self.walker.feet - before);
        self.origin += walked;
        // Looking for a flight takes time, so it is done only after a sign of one.
        if self.is_on_flight || self.walker.step_offset.abs() > MIN_NOTICED_STEP {
            self.is_on_flight = stairs::is_on_flight(body, self.walker.feet);
        }
        self.eyes
            .smooth_steps(body, std::mem::take(&mut self.walker.step_offset), dt);
        self.velocity = Quat::from_rotation_y(self.yaw) * self.head_velocity
            + walked.normalize_or_zero() * walk.target_velocity.length();
        self.eyes.anticipate_ceiling(
            &self.body_for_eyes(body),
            self.walker.feet,
            self.velocity,
            self.eye_height(),
            dt,
        );
        self.keep_eyes_clear(body);

        let head = self.head().position;
        let has_moved = if self.head_collision.in_wall {
            self.eye_height() > body.eye_height() + EYE_HEIGHT_TOLERANCE && !was_in_wall
        } else {
            head != self.head_collision.last_clear
        };
        if has_moved || self.walker.feet != before {
            if !self.head_collision.in_wall {
                self.head_collision.update(body, head);
            }
            // Wherever the body has walked is a valid place for the head, even round a corner that
            // hides it from the last clear position.
            if self.head_collision.in_wall {
                self.head_collision.last_clear = walking.axis_point(self.walker.feet, head);
                self.head_collision.update(body, head);
            }
        }
        // At the head of a flight, its low ceiling comes before the first step.
        let is_near_head = self.head_collision.fade > 0.0 && !self.head_collision.in_wall;
        if is_near_head && !self.is_on_flight && stairs::is_on_flight(body, self.walker.feet) {
            self.is_on_flight = true;
            self.keep_eyes_clear(body);
            self.head_collision.update(body, self.head().position);
        }
        self.must_duck = self.is_blocked_overhead(body, walk, walked);
    }

    fn is_blocked_overhead(&self, body: &Body, walk: WalkRequest, walked: Vec3) -> bool {
        let feet = self.walker.feet;
        let onward = if self.head_collision.in_wall {
            horizontal_part(self.head().position - feet).clamp_length_max(body.radius)
        } else if walked.length() < BLOCKED_SHARE * walk.displacement.length() {
            walk.target_velocity.normalize_or_zero() * body.radius
        } else {
            return false;
        };
        headroom::requires_ducking(&self.ducked_body(body), feet + onward)
    }

    /// Moves body and head through anything.
    pub fn float(&mut self, by: Vec3) {
        let limit = Vec3::splat(MAX_FLIGHT_COORDINATE);
        let feet = (self.under_head() + by).clamp(-limit, limit);
        self.walker.float_to(feet);
        self.put_head_over(feet);
        self.head_collision = HeadCollision::clear_at(self.head().position);
        self.must_duck = false;
    }
}
