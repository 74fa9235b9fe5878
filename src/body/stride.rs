//! One stride, the character controller's substep: collide and slide along walls, autostep, and
//! snap to ground.
//!
//! The capsule floats a step's height over the feet, so it is swept only against walls, and the
//! ground is found by probing down.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::slab::{Slab, SurfacePoint};
use super::stairs::FlightWaiver;
use super::{Body, SKIN_WIDTH, footing};
use crate::math::{horizontal_part, rounding_error};
use crate::world::Capsule;

/// A sweep hits a wall once it is this much nearer than the skin width, and not while it rests
/// there.
const SKIN_TOLERANCE: f32 = 0.1 * SKIN_WIDTH;
/// A stride is this fraction of the radius, so that the capsule can't tunnel through anything.
const STRIDE_PER_RADIUS: f32 = 0.4;
/// A stride is never longer than this, so that no stair tread is missed.
const MAX_STRIDE_LENGTH: f32 = 0.1;
/// A body that hits more walls than this in one stride is in a tight corner, and stays put.
const MAX_CONTACT_PLANES: usize = 5;
/// Pushing out of one wall may push into another. In a sharp corner the motion settles after these
/// iterations.
const SOLVER_ITERATIONS: usize = 8;
/// This lower limit keeps the sideways push finite for a wall that is nearly a ceiling.
const MIN_PUSH_LENGTH_SQUARED: f32 = 1e-3;
/// Walls may lengthen a move by this much. More means that they are squeezing the body out.
const MAX_ADDED_LENGTH: f32 = 4.0 * SKIN_WIDTH;
/// How far under the feet the toe of a steep slope may begin.
const TOE_DEPTH: f32 = 0.02;
/// A step is tried again at a height that differs by at most this fraction of the radius, since a
/// sweep must be shorter than the radius.
const MAX_RETRY_RISE_FRACTION: f32 = 0.5;

/// The outcome of one stride.
pub enum Stride {
    Grounded { feet: Vec3, ground: SurfacePoint },
    OverEdge { feet: Vec3 },
    Blocked,
}

/// The directions in which walls may push the body.
#[derive(Clone, Copy, PartialEq)]
pub enum PushMode {
    Horizontal,
    AnyDirection,
}

/// The outcome of a collide-and-slide move.
pub struct Slide {
    pub feet: Vec3,
    /// The last surface that the capsule hit.
    pub contact: Option<SurfacePoint>,
}

/// A contact plane that constrains the motion.
struct ContactPlane {
    normal: Vec3,
    /// The smallest component that the motion must have along the normal.
    min_motion: f32,
}

pub fn max_length(body: &Body) -> f32 {
    (body.radius * STRIDE_PER_RADIUS).min(MAX_STRIDE_LENGTH)
}

/// Projects the motion onto each violated contact plane in turn, Gauss-Seidel style.
fn solve_contact_planes(mut motion: Vec3, planes: &[ContactPlane], mode: PushMode) -> Vec3 {
    for _ in 0..SOLVER_ITERATIONS {
        for plane in planes.iter().rev() {
            let direction = if mode == PushMode::Horizontal {
                horizontal_part(plane.normal)
            } else {
                plane.normal
            };
            let violation = plane.min_motion - plane.normal.dot(motion);
            if violation > 0.0 {
                motion += direction
                    * (violation / direction.length_squared().max(MIN_PUSH_LENGTH_SQUARED));
            }
        }
    }
    motion
}

/// Collide and slide: moves the feet by at most a stride, along what the capsule hits. `None` if no
/// such move exists.
pub fn collide_and_slide(body: &Body, feet: Vec3, motion: Vec3, mode: PushMode) -> Option<Slide> {
    let rest_distance = body.radius + SKIN_WIDTH;
    let rounding = rounding_error(feet, 0.0).min(SKIN_WIDTH / 2.0);
    let capsule = Capsule {
        radius: rest_distance - SKIN_TOLERANCE - rounding,
        ..body.capsule(feet)
    };
    let mut planes = ArrayVec::<ContactPlane, MAX_CONTACT_PLANES>::new();
    let mut allowed = motion;
    let mut contact = None;
    let sweep = |motion: Vec3| {
        let waiver = match mode {
            PushMode::Horizontal => FlightWaiver::after_stride(body, feet + motion),
            PushMode::AnyDirection => FlightWaiver::at(body, feet + motion),
        };
        body.world
            .sweep_capsule(capsule, motion, body.solid, |corners| {
                waiver.waives(corners)
            })
    };
    while let Some((travelled, hit)) = sweep(allowed) {
        contact = Some(hit.into());
        let min_motion = rest_distance - hit.distance + hit.normal.dot(travelled);
        planes
            .try_push(ContactPlane {
                normal: hit.normal,
                min_motion,
            })
            .ok()?;
        allowed = solve_contact_planes(allowed, &planes, mode);
        if allowed.length() > motion.length() + MAX_ADDED_LENGTH {
            return None;
        }
    }
    Some(Slide {
        feet: feet + allowed,
        contact,
    })
}

/// Stand-in ground at the foot of a steep slope, where the feet pass its toe before the capsule
/// touches it. They stay at the height of the ground that they left, rather than fall.
pub fn slope_toe_ground(body: &Body, feet: Vec3) -> Option<SurfacePoint> {
    body.obstacle_between(feet + Vec3::Y * body.step, feet - Vec3::Y * TOE_DEPTH)?;
    let slab = Slab::around(feet, Vec3::Y, body.step);
    let (ground, _) = slab.nearest_ground(body, body.radius + body.step)?;
    Some(SurfacePoint {
        point: feet,
        normal: Vec3::Y,
        ..ground
    })
}

/// Whether nothing is in between when the body steps up or down by `rise`. A short body could
/// tunnel through a thin sheet without touching it before or after.
fn is_rise_clear(body: &Body, feet: Vec3, rise: f32) -> bool {
    let base = body.capsule(feet).base;
    rise.abs() < body.radius || body.is_clear(base, base + Vec3::Y * rise)
}

/// Takes one stride from feet that stand on the ground.
pub fn take(body: &Body, feet: Vec3, mut motion: Vec3) -> Stride {
    // When a step up or down leaves no clearance, the second attempt slides at that new height.
    for _ in 0..2 {
        let Some(Slide { feet: moved, .. }) =
            collide_and_slide(body, feet, motion, PushMode::Horizontal)
        else {
            break;
        };
        let at_same_height = moved.with_y(feet.y);
        let below = body.step + motion.y.abs();
        let found = footing::find_support(body, at_same_height, body.step, below)
            .or_else(|| slope_toe_ground(body, at_same_height));
        let Some(ground) = found else {
            return if body.fits(at_same_height) {
                Stride::OverEdge {
                    feet: at_same_height,
                }
            } else {
                Stride::Blocked
            };
        };
        let arrival = moved.with_y(ground.point.y);
        let rise = arrival.y - moved.y;
        if rise.abs() < SKIN_WIDTH / 2.0 || body.fits(arrival) && is_rise_clear(body, moved, rise) {
            return Stride::Grounded {
                feet: arrival,
                ground,
            };
        }
        if arrival.y < feet.y && body.fits(at_same_height) {
            // The capsule rests on something beside the lower ground, and gravity will slide it
            // off.
            return Stride::OverEdge {
                feet: at_same_height,
            };
        }
        let max_rise = MAX_RETRY_RISE_FRACTION * body.radius;
        motion.y = (arrival.y - feet.y).clamp(-max_rise, max_rise);
    }
    Stride::Blocked
}
