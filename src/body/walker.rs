//! Moves the body stride by stride: where the stick sends it, after the head, and down through the
//! air.

use glam::{Vec3, Vec3Swizzles};

use super::Body;
use super::contact::Contact;
use super::footing::{self, UNDERFOOT};
use super::motion::along_slope;
use super::slab::{Slab, Spot};
use super::stride::{self, Push, Slide, Stride};
use crate::math::{flat, plan_distance, raised, rounding_near};
use crate::world::Capsule;

const GRAVITY: f32 = 9.81;
const TERMINAL_SPEED: f32 = 40.0;
/// Bounds the work of one call, whatever the frame's length or the jump in a pose.
const MOST_STRIDES: usize = 2000;
/// How far the head may be past an edge before the body follows it over.
const LEAN: f32 = 0.5;
/// Feet that are this near to being under the head have arrived.
const ARRIVED: f32 = 1e-4;
/// Ground that comes up from under the feet lifts them by at most this much in its first frame.
const SMOOTH_RISE: f32 = 0.03;
/// A level stride grows on a slope, to at most this many strides: enough for 45 degrees.
const SLOPE_STRETCH: f32 = 1.5;
/// Feet that wait at an edge keep this far inside it, so that the probe still finds ground.
const INSIDE_THE_BRINK: f32 = 5e-4;
/// A move along an edge must bring the feet this much nearer to the head, or they would wander.
const LEAST_GAIN_ALONG_EDGE: f32 = 1e-3;
/// A move that gets less than this share of its way has been stopped.
const STOPPED: f32 = 0.05;
/// A stopped move that gained less than this is taken back, or the body would creep or tremble.
const CREEP: f32 = 1e-5;
/// How far a body that rests on a rounded edge is pushed in one frame, to start it sliding off.
const NUDGE: f32 = 0.02;
/// What is this near to level is too flat for gravity alone to start the slide.
const CREST: f32 = 0.99;
/// A body that is held up gathers no more speed than this, so it doesn't shoot off once it is free.
const HELD_SPEED: f32 = 1.0;

#[derive(Clone, Copy, Debug)]
pub struct Walker {
    pub feet: Vec3,
    /// `None` in the air.
    pub ground: Option<Spot>,
    /// What holds the capsule up when it is wedged above any ground.
    pub wedge: Option<Spot>,
    fall_speed: f32,
    /// The height gained in sudden steps since this was last taken, which the eyes should catch up
    /// with slowly.
    pub stepped: f32,
}

/// A level move, with the rise that keeps it on the ground's plane.
fn on_slope(level: Vec3, ground: &Spot) -> Vec3 {
    level.with_y(-ground.normal.dot(level) / ground.normal.y)
}

impl Walker {
    /// Standing at `feet`, or falling from there.
    pub fn at(body: &Body, feet: Vec3) -> Self {
        let ground = footing::support(body, feet, UNDERFOOT, UNDERFOOT);
        Self {
            feet,
            ground,
            wedge: None,
            fall_speed: 0.0,
            stepped: 0.0,
        }
    }

    /// What the body stands on or is wedged in, in this frame alone.
    pub fn raw_contact(&self, body: &Body) -> Option<Contact> {
        let Spot {
            point,
            normal,
            node,
        } = self.ground.or(self.wedge)?;
        Some(Contact::new(point, normal, node, body.world.layer_of(node)))
    }

    /// Finds the ground again after it, or the feet, have been moved by something else. A change in
    /// height of up to `smooth` only takes back some of that move, and is no step.
    pub fn find_ground(&mut self, body: &Body, smooth: f32) {
        if self.ground.is_none() {
            return;
        }
        self.ground = footing::support(body, self.feet, body.step, body.step)
            .or_else(|| stride::wading(body, self.feet));
        let Some(ground) = self.ground else { return };
        let rise = ground.point.y - self.feet.y;
        let arrival = self.feet.with_y(ground.point.y);
        if rise.abs() <= ARRIVED + rounding_near(self.feet, 0.0) {
            return;
        }
        if rise < 0.0 && !body.fits(arrival) {
            self.ground = None;
            return;
        }
        if rise.abs() > smooth + SMOOTH_RISE {
            self.stepped += rise;
        }
        self.feet = arrival;
    }

    /// Puts the feet anywhere, through anything, with no ground under them.
    pub fn float_to(&mut self, feet: Vec3) {
        self.feet = feet;
        self.ground = None;
        self.wedge = None;
    }

    fn complete(&mut self, stride: Stride, from: &Spot) {
        match stride {
            Stride::Made { feet, ground } => {
                // What the slope explains of a change in height is no step.
                self.stepped += feet.y - self.feet.y;
                self.stepped += from.normal.xz().dot((feet - self.feet).xz()) / from.normal.y;
                self.feet = feet;
                self.ground = Some(ground);
            }
            Stride::OverEdge { feet } => {
                self.feet = feet;
                self.ground = None;
            }
            Stride::Blocked => {}
        }
    }

    /// Moves sideways while in the air.
    fn drift(&mut self, body: &Body, motion: Vec3) {
        if let Some(slide) = stride::slide(body, self.feet, motion, Push::Sideways) {
            self.feet = slide.feet;
        }
    }

    /// Walks the length of the level `way` along the surface.
    pub fn walk(&mut self, body: &Body, way: Vec3) {
        let longest = stride::longest(body);
        let strides = ((way.length() / longest).ceil() as usize).min(MOST_STRIDES);
        let part = (way / strides.max(1) as f32).clamp_length_max(longest);
        for _ in 0..strides {
            match self.ground {
                Some(ground) => {
                    let stride = stride::take(body, self.feet, along_slope(part, ground.normal));
                    self.complete(stride, &ground);
                }
                None => self.drift(body, part),
            }
        }
    }

    /// Keeps under `head` as far as the body could walk there. It stops at an edge until the head
    /// is well past it.
    pub fn follow(&mut self, body: &Body, head: Vec3) {
        for _ in 0..MOST_STRIDES {
            let before = self.feet;
            let way = flat(head - before);
            if way.length() < ARRIVED + rounding_near(head, 0.0) {
                return;
            }
            let part = way.clamp_length_max(stride::longest(body));
            match self.ground {
                Some(ground) => {
                    self.complete(self.stride_towards(body, &ground, part, head), &ground)
                }
                None => self.drift(body, part),
            }
            let gained = way.length() - plan_distance(self.feet, head);
            if gained < STOPPED * part.length() {
                if gained < CREEP && self.ground.is_some() && self.feet.y == before.y {
                    self.feet = before;
                }
                return;
            }
        }
    }

    /// One stride of following, which keeps to the edge of a drop while the head only leans over
    /// it.
    fn stride_towards(&self, body: &Body, ground: &Spot, part: Vec3, head: Vec3) -> Stride {
        let longest = stride::longest(body);
        let sloped = on_slope(part, ground);
        let stride = stride::take(
            body,
            self.feet,
            sloped.clamp_length_max(SLOPE_STRETCH * longest),
        );
        let Stride::OverEdge { feet: beyond } = stride else {
            return stride;
        };

        let slab = Slab::about(beyond + Vec3::Y * sloped.y, ground.normal, body.step);
        let brink = match slab.nearest_ground(body, 2.0 * longest) {
            Some((_, back)) => {
                beyond + raised(back + back.normalize_or_zero() * INSIDE_THE_BRINK, 0.0)
            }
            None => self.feet,
        };
        let lean = flat(head - self.feet).length();
        if plan_distance(brink, head) < lean - LEAST_GAIN_ALONG_EDGE {
            return match stride::take(body, self.feet, on_slope(flat(brink - self.feet), ground)) {
                along_edge @ Stride::Made { .. } => along_edge,
                _ => Stride::Blocked,
            };
        }
        if lean <= LEAN {
            Stride::Blocked
        } else {
            stride
        }
    }

    /// Lets gravity act for `dt` seconds.
    pub fn fall(&mut self, body: &Body, dt: f32) {
        self.wedge = None;
        if self.ground.is_some() {
            self.fall_speed = 0.0;
            return;
        }
        let speed = (self.fall_speed + GRAVITY * dt).min(TERMINAL_SPEED);
        let mut left = 0.5 * (self.fall_speed + speed) * dt;
        self.fall_speed = speed;
        for _ in 0..MOST_STRIDES {
            let drop = left.min(stride::longest(body));
            let ground = footing::support(body, self.feet, body.step, drop);
            if ground.is_some_and(|ground| self.lands_on(body, ground)) {
                return;
            }
            let slide = stride::slide(body, self.feet, Vec3::NEG_Y * drop, Push::AnyWay);
            let slide = slide.unwrap_or_else(|| Slide {
                feet: self.feet,
                met: self.nearest_touch(body),
            });
            if let Some(met) = slide.met
                && slide.feet.distance(self.feet) < STOPPED * drop
            {
                self.rest_on(body, met, drop);
                return;
            }
            self.feet = slide.feet;
            left -= drop;
            if left <= 0.0 {
                // Sliding off what kept it from the ground, it may have gone through that.
                if let Some(passed) = ground.and_then(|_| body.ground_at(self.feet, drop, 0.0)) {
                    self.lands_on(body, passed.into());
                }
                return;
            }
        }
    }

    /// Returns whether there is room to.
    fn lands_on(&mut self, body: &Body, ground: Spot) -> bool {
        if !body.fits(self.feet.with_y(ground.point.y)) {
            return false;
        }
        self.stepped += (ground.point.y - self.feet.y).max(0.0);
        self.feet.y = ground.point.y;
        self.ground = Some(ground);
        self.fall_speed = 0.0;
        true
    }

    /// Sliding off a rounded edge starts slowly, so only a body that can't be nudged loose is
    /// wedged.
    fn rest_on(&mut self, body: &Body, met: Spot, drop: f32) {
        let nudge = flat(met.normal).normalize_or(Vec3::X) * drop.min(NUDGE);
        match stride::slide(body, self.feet, nudge, Push::Sideways) {
            Some(Slide { feet, met: None }) if met.normal.y > CREST => self.feet = feet,
            _ => self.wedge = Some(met),
        }
        self.fall_speed = self.fall_speed.min(HELD_SPEED);
    }

    fn nearest_touch(&self, body: &Body) -> Option<Spot> {
        let wider = Capsule {
            radius: body.radius + stride::longest(body),
            ..body.capsule(self.feet)
        };
        body.world.deepest(wider, body.solid).map(Spot::from)
    }
}
