//! The kinematic character controller. It moves the body in short substeps, called strides: where
//! the stick sends it, after the head, and down through the air.

use glam::{Vec3, Vec3Swizzles};

use super::contact::Contact;
use super::footing::{self, GROUND_PROBE_RANGE};
use super::motion::along_slope;
use super::slab::{Slab, SurfacePoint};
use super::stride::{self, PushMode, Slide, Stride};
use super::{Body, SKIN_WIDTH};
use crate::math::{from_xz, horizontal_distance, horizontal_part, rounding_error};
use crate::world::Capsule;

const GRAVITY: f32 = 9.81;
const TERMINAL_SPEED: f32 = 40.0;
/// This limit bounds the work of one call, whatever the frame's length or the jump in a pose.
const MAX_STRIDES: usize = 2000;
/// How far the head may be past an edge before the body follows it over.
const MAX_LEAN_OVER_EDGE: f32 = 0.5;
/// Feet that are this near to being under the head have arrived.
const ARRIVAL_DISTANCE: f32 = 1e-4;
/// Ground that comes up from under the feet lifts them by at most this much in its first frame.
const MAX_SMOOTH_RISE: f32 = 0.03;
/// A horizontal stride grows on a slope, to at most this many strides: enough for 45 degrees.
const MAX_SLOPE_STRETCH: f32 = 1.5;
/// Feet that wait at an edge keep this far inside it, so that the ground probe still finds ground.
const EDGE_INSET: f32 = 5e-4;
/// A move along an edge must bring the feet this much nearer to the head, or they would wander.
const MIN_PROGRESS_ALONG_EDGE: f32 = 1e-3;
/// A fall down a steep slope is followed in this many hops of these metres, to see where it ends.
const MAX_SLOPE_HOPS: usize = 32;
const SLOPE_HOP: f32 = 0.5;
/// A move that covers less than this fraction of its length has been blocked.
const MIN_PROGRESS_FRACTION: f32 = 0.05;
/// A blocked move that gained less than this is undone, or the body would creep or jitter.
const MIN_BLOCKED_PROGRESS: f32 = 1e-5;
/// How far a body that rests on a rounded edge is pushed in one frame, to start it sliding off.
const NUDGE_DISTANCE: f32 = 0.02;
/// A contact whose normal has a larger y than this is too flat for gravity alone to start the
/// slide.
const CREST_NORMAL_Y: f32 = 0.99;
/// A body that is held up gathers no more speed than this, so it doesn't shoot off once it is free.
const MAX_WEDGED_FALL_SPEED: f32 = 1.0;

/// The state of the character controller: where the feet are, and what supports them.
#[derive(Clone, Copy, Debug)]
pub struct Walker {
    pub feet: Vec3,
    /// The ground under the feet, or `None` in the air.
    pub ground: Option<SurfacePoint>,
    /// The contact that holds the capsule up when it is wedged above any ground.
    pub wedge: Option<SurfacePoint>,
    fall_speed: f32,
    /// The height gained in sudden steps since this was last reset, which the eyes should catch up
    /// with slowly.
    pub step_offset: f32,
}

/// Adds to a horizontal move the rise that keeps it on the ground's plane.
fn on_slope(horizontal: Vec3, ground: &SurfacePoint) -> Vec3 {
    horizontal.with_y(-ground.normal.dot(horizontal) / ground.normal.y)
}

/// Whether a fall from `feet` would end on nothing, or on ground that is marked `noteleport`.
fn is_over_void(body: &Body, mut feet: Vec3) -> bool {
    let mut any_surface = body.ground;
    any_surface.min_normal_y = 0.0;
    for _ in 0..MAX_SLOPE_HOPS {
        let bottom = feet - Vec3::Y * body.depth_to_bottom(feet);
        let below = body
            .world
            .cast_segment(feet + Vec3::Y * body.step, bottom, any_surface);
        match below {
            None => return true,
            Some(hit) if body.is_no_teleport(&hit) || body.is_sky_surface(&hit) => return true,
            Some(hit) if body.is_ground(hit.normal) => {
                // A ledge that is too narrow for the body does not stop its fall.
                let wall = body
                    .world
                    .deepest_penetration(body.capsule(hit.point), body.solid);
                let push = wall.and_then(|wall| {
                    let away = horizontal_part(wall.normal).try_normalize()?;
                    Some(away * (body.radius + 2.0 * SKIN_WIDTH - wall.distance))
                });
                match push {
                    Some(push) => feet = hit.point + push,
                    None => return false,
                }
            }
            Some(hit) => {
                let next = hit.point + horizontal_part(hit.normal).normalize_or_zero() * SLOPE_HOP;
                // A slope that runs into another makes a crevice, for which there is a rescue.
                if !body.is_clear(body.capsule(hit.point).base, body.capsule(next).base) {
                    return false;
                }
                feet = next;
            }
        }
    }
    false
}

impl Walker {
    /// A walker that stands at `feet`, or falls from there.
    pub fn at(body: &Body, feet: Vec3) -> Self {
        let ground = footing::find_support(body, feet, GROUND_PROBE_RANGE, GROUND_PROBE_RANGE);
        Self {
            feet,
            ground,
            wedge: None,
            fall_speed: 0.0,
            step_offset: 0.0,
        }
    }

    /// What the body stands on or is wedged in, in this frame alone.
    pub fn raw_contact(&self, body: &Body) -> Option<Contact> {
        let SurfacePoint {
            point,
            normal,
            node,
        } = self.ground.or(self.wedge)?;
        Some(Contact::new(point, normal, node, body.world.layer_of(node)))
    }

    /// Snaps to the ground again after it, or the feet, have been moved by something else. A change
    /// in height of up to `smooth_rise` only undoes some of that move, and is no step.
    pub fn snap_to_ground(&mut self, body: &Body, smooth_rise: f32) {
        if self.ground.is_none() {
            return;
        }
        self.ground = footing::find_support(body, self.feet, body.step, body.step)
            .or_else(|| stride::slope_toe_ground(body, self.feet));
        let Some(ground) = self.ground else { return };
        let rise = ground.point.y - self.feet.y;
        let arrival = self.feet.with_y(ground.point.y);
        if rise.abs() <= ARRIVAL_DISTANCE + rounding_error(self.feet, 0.0) {
            return;
        }
        if rise < 0.0 && !body.fits(arrival) {
            self.ground = None;
            return;
        }
        if rise.abs() > smooth_rise + MAX_SMOOTH_RISE {
            self.step_offset += rise;
        }
        self.feet = arrival;
    }

    /// Puts the feet anywhere, through anything, with no ground under them.
    pub fn float_to(&mut self, feet: Vec3) {
        self.feet = feet;
        self.ground = None;
        self.wedge = None;
    }

    fn apply_stride(&mut self, stride: Stride, from: &SurfacePoint) {
        match stride {
            Stride::Grounded { feet, ground } => {
                // What the slope explains of a change in height is no step.
                self.step_offset += feet.y - self.feet.y;
                self.step_offset += from.normal.xz().dot((feet - self.feet).xz()) / from.normal.y;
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
    fn move_in_air(&mut self, body: &Body, motion: Vec3) {
        if let Some(slide) =
            stride::collide_and_slide(body, self.feet, motion, PushMode::Horizontal)
        {
            self.feet = slide.feet;
        }
    }

    /// Walks the length of the horizontal `displacement` along the surface. It keeps to an edge with
    /// nothing to land on below.
    pub fn walk(&mut self, body: &Body, displacement: Vec3) {
        let max_stride = stride::max_length(body);
        let strides = ((displacement.length() / max_stride).ceil() as usize).min(MAX_STRIDES);
        let substep = (displacement / strides.max(1) as f32).clamp_length_max(max_stride);
        for _ in 0..strides {
            match self.ground {
                Some(ground) => {
                    let motion = along_slope(substep, ground.normal);
                    let mut stride = stride::take(body, self.feet, motion);
                    if let Stride::OverEdge { feet: beyond } = stride
                        && is_over_void(body, beyond)
                    {
                        let edge = self.edge_beside(body, &ground, beyond, motion.y);
                        stride = self.stride_along_edge(body, &ground, edge);
                    }
                    self.apply_stride(stride, &ground);
                }
                // A drop onto a ledge must not be steered past it.
                None if is_over_void(body, self.feet + substep)
                    && !is_over_void(body, self.feet) => {}
                None => self.move_in_air(body, substep),
            }
        }
    }

    /// Keeps the feet under `head` as far as the body could walk there. They stop at an edge until
    /// the head is well past it.
    pub fn follow_head(&mut self, body: &Body, head: Vec3) {
        for _ in 0..MAX_STRIDES {
            let before = self.feet;
            let offset = horizontal_part(head - before);
            if offset.length() < ARRIVAL_DISTANCE + rounding_error(head, 0.0) {
                return;
            }
            let substep = offset.clamp_length_max(stride::max_length(body));
            match self.ground {
                Some(ground) => {
                    self.apply_stride(self.stride_towards(body, &ground, substep, head), &ground)
                }
                None => self.move_in_air(body, substep),
            }
            let gained = offset.length() - horizontal_distance(self.feet, head);
            if gained < MIN_PROGRESS_FRACTION * substep.length() {
                if gained < MIN_BLOCKED_PROGRESS && self.ground.is_some() && self.feet.y == before.y
                {
                    self.feet = before;
                }
                return;
            }
        }
    }

    /// One stride towards the head, which keeps to the edge of a drop while the head only leans
    /// over it.
    fn stride_towards(
        &self,
        body: &Body,
        ground: &SurfacePoint,
        substep: Vec3,
        head: Vec3,
    ) -> Stride {
        let max_stride = stride::max_length(body);
        let sloped = on_slope(substep, ground);
        let stride = stride::take(
            body,
            self.feet,
            sloped.clamp_length_max(MAX_SLOPE_STRETCH * max_stride),
        );
        let Stride::OverEdge { feet: beyond } = stride else {
            return stride;
        };

        let edge = self.edge_beside(body, ground, beyond, sloped.y);
        let lean = horizontal_part(head - self.feet).length();
        if horizontal_distance(edge, head) < lean - MIN_PROGRESS_ALONG_EDGE {
            return self.stride_along_edge(body, ground, edge);
        }
        if lean <= MAX_LEAN_OVER_EDGE {
            Stride::Blocked
        } else {
            stride
        }
    }

    /// The point just inside the ground's edge that is nearest to `beyond`, where a stride that would
    /// have risen by `rise` has ended in the air.
    fn edge_beside(&self, body: &Body, ground: &SurfacePoint, beyond: Vec3, rise: f32) -> Vec3 {
        let slab = Slab::around(beyond + Vec3::Y * rise, ground.normal, body.step);
        match slab.nearest_ground(body, 2.0 * stride::max_length(body)) {
            Some((_, to_ground)) => {
                beyond + from_xz(to_ground + to_ground.normalize_or_zero() * EDGE_INSET, 0.0)
            }
            None => self.feet,
        }
    }

    fn stride_along_edge(&self, body: &Body, ground: &SurfacePoint, edge: Vec3) -> Stride {
        let motion = on_slope(horizontal_part(edge - self.feet), ground);
        match stride::take(body, self.feet, motion) {
            along_edge @ Stride::Grounded { .. } => along_edge,
            _ => Stride::Blocked,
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
        for _ in 0..MAX_STRIDES {
            let drop = remaining.min(stride::max_length(body));
            let ground = footing::find_support(body, self.feet, body.step, drop);
            if ground.is_some_and(|ground| self.try_land(body, ground)) {
                return;
            }
            let slide = stride::collide_and_slide(
                body,
                self.feet,
                Vec3::NEG_Y * drop,
                PushMode::AnyDirection,
            );
            let slide = slide.unwrap_or_else(|| Slide {
                feet: self.feet,
                contact: self.nearest_contact(body),
            });
            if let Some(contact) = slide.contact
                && slide.feet.distance(self.feet) < MIN_PROGRESS_FRACTION * drop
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
                    self.try_land(body, passed.into());
                }
                return;
            }
        }
    }

    /// Lands on the ground if the body fits there, and returns whether it did.
    fn try_land(&mut self, body: &Body, ground: SurfacePoint) -> bool {
        if !body.fits(self.feet.with_y(ground.point.y)) {
            return false;
        }
        self.step_offset += (ground.point.y - self.feet.y).max(0.0);
        self.feet.y = ground.point.y;
        self.ground = Some(ground);
        self.fall_speed = 0.0;
        true
    }

    /// Handles a fall that a contact has stopped. Sliding off a rounded edge starts slowly, so only
    /// a body that can't be nudged loose is wedged.
    fn rest_on(&mut self, body: &Body, contact: SurfacePoint, drop: f32) {
        let nudge =
            horizontal_part(contact.normal).normalize_or(Vec3::X) * drop.min(NUDGE_DISTANCE);
        match stride::collide_and_slide(body, self.feet, nudge, PushMode::Horizontal) {
            Some(Slide {
                feet,
                contact: None,
            }) if contact.normal.y > CREST_NORMAL_Y => self.feet = feet,
            _ => self.wedge = Some(contact),
        }
        self.fall_speed = self.fall_speed.min(MAX_WEDGED_FALL_SPEED);
    }

    /// The nearest solid surface within a stride of the capsule.
    fn nearest_contact(&self, body: &Body) -> Option<SurfacePoint> {
        let wider = Capsule {
            radius: body.radius + stride::max_length(body),
            ..body.capsule(self.feet)
        };
        body.world
            .deepest_penetration(wider, body.solid)
            .map(SurfacePoint::from)
    }
}
