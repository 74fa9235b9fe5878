//! The player's room in the world, and the body in it. Locomotion moves the room, never the head.

use glam::{Quat, Vec3};

use super::input::{Input, Space};
use super::output::Stance;
use crate::body::{Body, Walker};
use crate::math::{Pose, flat, wrapped};
use crate::settings::Settings;

/// The time constant with which the eyes catch up with a step.
const STEP_SMOOTHING: f32 = 0.09;
/// On stairs the eyes fall behind by at most this many steps.
const MOST_LAG_IN_STEPS: f32 = 2.0;
/// Eyes that lag by less than this have caught up.
const CAUGHT_UP: f32 = 1e-5;
/// The view starts to fade when something solid is this near the head, and is black at the second
/// distance, before the near plane cuts into it.
const FADE_BEGINS: f32 = 0.09;
const FADE_ENDS: f32 = 0.04;
/// For a thin body they are at most these shares of its radius, or it would fade beside any wall.
const FADE_BEGINS_IN_RADII: f32 = 0.5;
const FADE_ENDS_IN_RADII: f32 = 0.2;
/// At this share of the black distance the head is in the wall, though it has not crossed it.
const TOUCHING: f32 = 0.25;
/// Flight ends here, so that positions stay finite.
const FARTHEST_FLIGHT: f32 = 1e9;

/// What the height of the eyes was measured for.
#[derive(Clone, Copy, PartialEq)]
struct Seating {
    space: Space,
    seated: bool,
}

pub struct Rig {
    pub walker: Walker,
    /// The stage's origin on the plan. Its height is never stored, so it can't drift.
    origin: Vec3,
    pub yaw: f32,
    /// The last tracked pose.
    head_in_stage: Pose,
    /// Raises a seated player, or one in LOCAL space, to standing height.
    lift: f32,
    lift_for: Option<Seating>,
    step_lag: f32,
    recentring: bool,
    /// The last place that the head reached without passing through anything.
    last_clear: Vec3,
    pub head_in_wall: bool,
    /// How near the head is to being in a wall, from 0 to 1.
    pub wall_fade: f32,
}

impl Rig {
    pub fn new(body: &Body, feet: Vec3, yaw: f32) -> Self {
        Self {
            walker: Walker::at(body, feet),
            origin: flat(feet),
            yaw,
            head_in_stage: Input::default().head.unwrap_or_default(),
            lift: 0.0,
            lift_for: None,
            step_lag: 0.0,
            recentring: false,
            last_clear: feet,
            head_in_wall: false,
            wall_fade: 0.0,
        }
    }

    /// For a world whose origin is elsewhere.
    pub fn shift(&mut self, by: Vec3) {
        self.walker.feet += by;
        self.origin += flat(by);
        self.last_clear += by;
    }

    pub fn world_from_stage(&self) -> Pose {
        let height = self.walker.feet.y + self.lift + self.step_lag;
        Pose::new(self.origin.with_y(height), Quat::from_rotation_y(self.yaw))
    }

    pub fn head(&self) -> Pose {
        self.world_from_stage() * self.head_in_stage
    }

    pub fn stance(&self) -> Stance {
        Stance {
            feet: self.walker.feet,
            head: self.head().position,
            yaw: wrapped(self.yaw + self.head_in_stage.yaw()),
        }
    }

    /// The point under the head, at the height of the feet.
    pub fn under_head(&self) -> Vec3 {
        self.head().position.with_y(self.walker.feet.y)
    }

    /// Takes the frame's head pose. Across a recentre, the player keeps their place and heading in
    /// the world.
    pub fn track(&mut self, input: &Input, settings: &Settings) {
        let space_changed = self
            .lift_for
            .is_some_and(|before| before.space != input.space);
        self.recentring |= input.recentre || space_changed;
        let Some(head) = input.head else { return };
        let before = self.stance();
        self.head_in_stage = head;
        let seating = Seating {
            space: input.space,
            seated: settings.comfort.seated,
        };
        if self.recentring || self.lift_for != Some(seating) {
            let lifted = seating.seated || seating.space == Space::Local;
            self.lift = if lifted {
                settings.body.eye_height() - head.position.y
            } else {
                0.0
            };
            self.lift_for = Some(seating);
        }
        if self.recentring {
            self.recentring = false;
            self.yaw = self.yaw_for(before.yaw);
            self.put_head_over(before.head);
        }
    }

    /// The stage's yaw at which the head has this one.
    pub fn yaw_for(&self, facing: f32) -> f32 {
        wrapped(facing - self.head_in_stage.yaw())
    }

    fn put_head_over(&mut self, point: Vec3) {
        self.origin = flat(point - Quat::from_rotation_y(self.yaw) * self.head_in_stage.position);
    }

    /// Puts the body on `feet`, and the head straight above it.
    pub fn place(&mut self, body: &Body, feet: Vec3, stage_yaw: f32) {
        self.walker = Walker::at(body, feet);
        self.yaw = stage_yaw;
        self.step_lag = 0.0;
        self.put_head_over(feet);
        self.last_clear = body.axis_point(feet, self.head().position);
        self.check_head(body);
    }

    /// Turns about the head, which stays where it is.
    pub fn turn(&mut self, angle: f32) {
        let head = self.head().position;
        self.yaw = wrapped(self.yaw + angle);
        self.put_head_over(head);
    }

    fn check_head(&mut self, body: &Body) {
        let head = self.head().position;
        let begins = FADE_BEGINS.min(FADE_BEGINS_IN_RADII * body.radius);
        let ends = FADE_ENDS.min(FADE_ENDS_IN_RADII * body.radius);
        let distance = body.clearance(head, begins);
        self.head_in_wall = distance < TOUCHING * ends || !body.is_clear(self.last_clear, head);
        if self.head_in_wall {
            self.wall_fade = 1.0;
        } else {
            self.wall_fade = ((begins - distance) / (begins - ends)).clamp(0.0, 1.0);
            self.last_clear = head;
        }
    }

    /// Brings the body under the head after real steps.
    fn follow_head(&mut self, body: &Body) {
        let was_in_wall = self.head_in_wall;
        self.check_head(body);
        let head = self.head().position;
        if !self.head_in_wall {
            self.walker.follow(body, head);
        } else if !was_in_wall {
            // The body goes up to where the head went in, and waits. If it went on, it would slide
            // round a pillar that the head went through, and so excuse it.
            let entry = body.obstacle_between(self.last_clear, head);
            self.walker
                .follow(body, entry.map_or(head, |hit| hit.point));
        }
    }

    fn ease_steps(&mut self, body: &Body, dt: f32) {
        let most = MOST_LAG_IN_STEPS * body.step;
        let lag = (self.step_lag - self.walker.stepped).clamp(-most, most);
        self.walker.stepped = 0.0;
        self.step_lag = if lag.abs() < CAUGHT_UP {
            0.0
        } else {
            lag * (-dt / STEP_SMOOTHING).exp()
        };
    }

    /// Follows the head, then walks body and room along `way`, then lets them fall.
    pub fn advance(&mut self, body: &Body, way: Vec3, dt: f32) {
        self.follow_head(body);
        let before = self.walker.feet;
        self.walker.walk(body, way);
        self.walker.fall(body, dt);
        self.origin += flat(self.walker.feet - before);
        self.ease_steps(body, dt);

        let head = self.head().position;
        let eyes_moved = head != self.last_clear && !self.head_in_wall;
        if self.walker.feet == before && !eyes_moved {
            return;
        }
        // Wherever the body has walked is fair to be, even round a corner that the old head can't
        // see past.
        if self.head_in_wall || !body.is_clear(self.last_clear, head) {
            self.last_clear = body.axis_point(self.walker.feet, head);
        }
        self.check_head(body);
    }

    /// Moves body and head through anything.
    pub fn float(&mut self, by: Vec3) {
        let limit = Vec3::splat(FARTHEST_FLIGHT);
        let feet = (self.under_head() + by).clamp(-limit, limit);
        self.walker.float_to(feet);
        self.put_head_over(feet);
        self.last_clear = self.head().position;
        self.head_in_wall = false;
        self.wall_fade = 0.0;
    }
}
