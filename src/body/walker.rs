//! The kinematic character controller. It moves the body in short substeps, called strides: where
//! the stick sends it, after the head, and down through the air.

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
/// This limit bounds the work of one call, whatever the frame's length or the jump in a pose.
const MOST_STRIDES: usize = 2000;
/// How far the head may be past an edge before the body follows it over.
const LEAN: f32 = 0.5;
/// Feet that are this near to being under the head have arrived.
const ARRIVED: f32 = 1e-4;
/// Ground that comes up from under the feet lifts them by at most this much in its first frame.
const SMOOTH_RISE: f32 = 0.03;
/// A horizontal stride grows on a slope, to at most this many strides: enough for 45 degrees.
const SLOPE_STRETCH: f32 = 1.5;
/// Feet that wait at an edge keep this far inside it, so that the ground probe still finds ground.
const INSIDE_THE_BRINK: f32 = 5e-4;
/// A move along an edge must bring the feet this much nearer to the head, or they would wander.
const LEAST_GAIN_ALONG_EDGE: f32 = 1e-3;
/// A move that covers less than this fraction of its length has been blocked.
const STOPPED: f32 = 0.05;
/// A blocked move that gained less than this is undone, or the body would creep or jitter.
const CREEP: f32 = 1e-5;
/// How far a body that rests on a rounded edge is pushed in one frame, to start it sliding off.
const NUDGE: f32 = 0.02;
/// A contact whose normal has a larger y than this is too flat for gravity alone to start the
/// slide.
const CREST: f32 = 0.99;
/// A body that is held up gathers no more speed than this, so it doesn't shoot off once it is free.
const HELD_SPEED: f32 = 1.0;

/// The state of the character controller: where the feet are, and what supports them.
#[derive(Clone, Copy, Debug)]
pub struct Walker {
    pub feet: Vec3,
    /// The ground under the feet, or `None` in the air.
    pub ground: Option<Spot>,
    /// The contact that holds the capsule up when it is wedged above any ground.
    pub wedge: Option<Spot>,
    fall_speed: f32,
    /// The height gained in sudden steps since this was last reset, which the eyes should catch up
    /// with slowly.
    pub stepped: f32,
}

/// Adds to a horizontal move the rise that keeps it on the ground's plane.
fn on_slope(horizontal: Vec3, ground: &Spot) -> Vec3 {
    horizontal.with_y(-ground.normal.dot(horizontal) / ground.normal.y)
}

impl Walker {
    /// A walker that stands at `feet`, or falls from there.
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

    /// Snaps to the ground again after it, or the feet, have been moved by something else. A change
    /// in height of up to `smooth_rise` only undoes some of that move, and is no step.
    pub fn find_ground(&mut self, body: &Body, smooth_rise: f32) {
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
        if rise.abs() > smooth_rise + SMOOTH_RISE {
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

    /// Walks the length of the horizontal `displacement` along the surface.
    pub fn walk(&mut self, body: &Body, displacement: Vec3) {
        let max_stride = stride::longest(body);
        let strides = ((displacement.length() / max_stride).ceil() as usize).min(MOST_STRIDES);
        let substep = (displacement / strides.max(1) as f32).clamp_length_max(max_stride);
        for _ in 0..strides {
            match self.ground {
                Some(ground) => {
                    let stride = stride::take(body, self.feet, along_slope(substep, ground.normal));
                    self.complete(stride, &ground);
                }
                None => self.drift(body, substep),
            }
        }
    }

    /// Keeps the feet under `head` as far as the body could walk there. They stop at an edge until
    /// the head is well past it.
    pub fn follow(&mut self, body: &Body, head: Vec3) {
        for _ in 0..MOST_STRIDES {
            let before = self.feet;
            let offset = flat(head - before);
            if offset.length() < ARRIVED + rounding_near(head, 0.0) {
                return;
            }
            let substep = offset.clamp_length_max(stride::longest(body));
            match self.ground {
                Some(ground) => {
                    self.complete(self.stride_towards(body, &ground, substep, head), &ground)
                }
                None => self.drift(body, substep),
            }
            let gained = offset.length() - plan_distance(self.feet, head);
            if gained < STOPPED * substep.length() {
                if gained < CREEP && self.ground.is_some() && self.feet.y == before.y {
                    self.feet = before;
                }
                return;
            }
        }
    }

    /// One stride towards the head, which keeps to the edge of a drop while the head only leans
    /// over it.
    fn stride_towards(&self, body: &Body, ground: &Spot, substep: Vec3, head: Vec3) -> Stride {
        let max_stride = stride::longest(body);
        let sloped = on_slope(substep, ground);
        let stride = stride::take(
            body,
            self.feet,
            sloped.clamp_length_max(SLOPE_STRETCH * max_stride),
        );
        let Stride::OverEdge { feet: beyond } = stride else {
            return stride;
        };

        let slab = Slab::about(beyond + Vec3::Y * sloped.y, ground.normal, body.step);
        let edge = match slab.nearest_ground(body, 2.0 * max_stride) {
            Some((_, to_ground)) => {
                beyond
                    + raised(
                        to_ground + to_ground.normalize_or_zero() * INSIDE_THE_BRINK,
                        0.0,
                    )
            }
            None => self.feet,
        };
        let lean = flat(head - self.feet).length();
        if plan_distance(edge, head) < lean - LEAST_GAIN_ALONG_EDGE {
            return match stride::take(body, self.feet, on_slope(flat(edge - self.feet), ground)) {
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
        let mut remaining = 0.5 * (self.fall_speed + speed) * dt;
        self.fall_speed = speed;
        for _ in 0..MOST_STRIDES {
            let drop = remaining.min(stride::longest(body));
            let ground = footing::support(body, self.feet, body.step, drop);
            if ground.is_some_and(|ground| self.lands_on(body, ground)) {
                return;
            }
            let slide = stride::slide(body, self.feet, Vec3::NEG_Y * drop, Push::AnyWay);
            let slide = slide.unwrap_or_else(|| Slide {
                feet: self.feet,
                met: self.nearest_touch(body),
            });
            if let Some(contact) = slide.met
                && slide.feet.distance(self.feet) < STOPPED * drop
            {
                self.rest_on(body, contact, drop);
                return;
            }
            self.feet = slide.feet;
            remaining -= drop;
            if remaining <= 0.0 {
                // While sliding off what kept it from the ground, the body may have gone through
                // that ground.
                if let Some(passed) = ground.and_then(|_| body.ground_at(self.feet, drop, 0.0)) {
                    self.lands_on(body, passed.into());
                }
                return;
            }
        }
    }

    /// Lands on the ground if the body fits there, and returns whether it did.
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

    /// Handles a fall that a contact has stopped. Sliding off a rounded edge starts slowly, so only
    /// a body that can't be nudged loose is wedged.
    fn rest_on(&mut self, body: &Body, contact: Spot, drop: f32) {
        let nudge = flat(contact.normal).normalize_or(Vec3::X) * drop.min(NUDGE);
        match stride::slide(body, self.feet, nudge, Push::Sideways) {
            Some(Slide { feet, met: None }) if contact.normal.y > CREST => self.feet = feet,
            _ => self.wedge = Some(contact),
        }
        self.fall_speed = self.fall_speed.min(HELD_SPEED);
    }

    /// The nearest solid surface within a stride of the capsule.
    fn nearest_touch(&self, body: &Body) -> Option<Spot> {
        let wider = Capsule {
            radius: body.radius + stride::longest(body),
            ..body.capsule(self.feet)
        };
        body.world.deepest(wider, body.solid).map(Spot::from)
    }
}
