//! The player's room in the world, and the body in it. Locomotion moves the room, never the head.

use glam::{Quat, Vec3};

use super::input::{Input, Pose, Space};
use super::output::Stance;
use crate::body::Body;
use crate::body::Walker;
use crate::math::{flat, wrapped};
use crate::settings::Settings;
use crate::world::Capsule;

/// The time constant with which the eyes catch up with a step.
const STEP_SMOOTHING: f32 = 0.09;
/// The view starts to fade when something solid is this near the head, and is black at the second distance.
const FADE_DISTANCES: (f32, f32) = (0.09, 0.04);

pub(super) struct Rig {
    pub walker: Walker,
    /// The stage's origin on the plan. Its height is never stored, so it can't drift.
    origin: Vec3,
    pub yaw: f32,
    /// The last tracked pose.
    head_in_stage: Pose,
    /// Raises a seated player, or one in LOCAL space, to standing height.
    lift: f32,
    lift_for: Option<(Space, bool)>,
    step_lag: f32,
    recentring: bool,
    /// The last place that the head reached without passing through anything.
    last_clear: Vec3,
    pub head_in_wall: bool,
    /// How near the head is to being in a wall, from 0 to 1.
    pub wall_fade: f32,
}

impl Rig {
    pub fn new(body: &Body, feet: Vec3) -> Self {
        Self {
            walker: Walker::at(body, feet),
            origin: flat(feet),
            yaw: 0.0,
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

    pub fn world_from_stage(&self) -> Pose {
        Pose::new(self.origin.with_y(self.walker.feet.y + self.lift + self.step_lag), Quat::from_rotation_y(self.yaw))
    }

    pub fn head(&self) -> Pose {
        self.world_from_stage() * self.head_in_stage
    }

    pub fn stance(&self) -> Stance {
        Stance { feet: self.walker.feet, head: self.head().position, yaw: wrapped(self.yaw + self.head_in_stage.yaw()) }
    }

    /// Takes the frame's head pose. Across a recentre, the player keeps their place and heading in the world.
    pub fn track(&mut self, input: &Input, settings: &Settings) {
        self.recentring |= input.recentre || self.lift_for.is_some_and(|(space, _)| space != input.space);
        let Some(head) = input.head else { return };
        let before = self.stance();
        self.head_in_stage = head;
        if self.recentring || self.lift_for != Some((input.space, settings.comfort.seated)) {
            let lifted = settings.comfort.seated || input.space == Space::Local;
            self.lift = if lifted { settings.body.eye_height() - head.position.y } else { 0.0 };
            self.lift_for = Some((input.space, settings.comfort.seated));
        }
        if std::mem::take(&mut self.recentring) {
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
        (self.walker, self.yaw, self.step_lag) = (Walker::at(body, feet), stage_yaw, 0.0);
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
        let (start, black) = (FADE_DISTANCES.0.min(0.5 * body.radius), FADE_DISTANCES.1.min(0.2 * body.radius));
        let nearest = body.world.deepest(Capsule { base: head, length: 0.0, radius: start }, body.solid);
        let distance = nearest.map_or(start, |nearest| nearest.distance);
        self.head_in_wall = distance < 0.25 * black || !body.is_clear(self.last_clear, head);
        self.wall_fade = if self.head_in_wall { 1.0 } else { ((start - distance) / (start - black)).clamp(0.0, 1.0) };
        if !self.head_in_wall {
            self.last_clear = head;
        }
    }

    /// Brings the body under the head after real steps, then walks both along `way`, then lets them fall.
    pub fn advance(&mut self, body: &Body, way: Vec3, dt: f32) {
        let was_in_wall = self.head_in_wall;
        self.check_head(body);
        let head = self.head().position;
        // The body goes up to where the head went in, and waits. If it went on, it would slide round a pillar that
        // the head went through, and so excuse it.
        if !(was_in_wall && self.head_in_wall) {
            let entry = self.head_in_wall.then(|| body.world.cast_segment(self.last_clear, head, body.solid)).flatten();
            self.walker.follow(body, entry.map_or(head, |hit| hit.point));
        }
        let before = self.walker.feet;
        self.walker.walk(body, way);
        self.walker.fall(body, dt);
        self.origin += flat(self.walker.feet - before);
        let lag = (self.step_lag - std::mem::take(&mut self.walker.stepped)).clamp(-2.0 * body.step, 2.0 * body.step);
        self.step_lag = if lag.abs() < 1e-5 { 0.0 } else { lag * (-dt / STEP_SMOOTHING).exp() };
        let head = self.head().position;
        if self.walker.feet != before || head != self.last_clear && !self.head_in_wall {
            // Wherever the body has walked is fair to be, even round a corner that the old head can't see past.
            if self.head_in_wall || !body.is_clear(self.last_clear, head) {
                self.last_clear = body.axis_point(self.walker.feet, head);
            }
            self.check_head(body);
        }
    }

    /// Moves body and head through anything.
    pub fn float(&mut self, by: Vec3) {
        let feet = (self.head().position.with_y(self.walker.feet.y) + by).clamp(Vec3::splat(-1e9), Vec3::splat(1e9));
        (self.walker.feet, self.walker.ground, self.walker.wedge) = (feet, None, None);
        self.put_head_over(feet);
        (self.last_clear, self.head_in_wall, self.wall_fade) = (self.head().position, false, 0.0);
    }
}
