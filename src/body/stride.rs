//! One stride, the character controller's substep: collide and slide along walls, autostep, and
//! snap to ground.
//!
//! The capsule floats a step's height over the feet, so it is swept only against walls, and the
//! ground is found by probing down.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::Body;
use super::footing;
use super::slab::{Slab, Spot};
use crate::math::{flat, rounding_near};
use crate::world::Capsule;

/// The gap kept from walls, so that rounding never turns resting into touching.
pub const SKIN: f32 = 0.002;
/// A sweep hits a wall once it is this much nearer than the skin width, and not while it rests
/// there.
const SKIN_GIVE: f32 = 0.1 * SKIN;
/// A stride is this fraction of the radius, so that the capsule can't tunnel through anything.
const STRIDE_PER_RADIUS: f32 = 0.4;
/// A stride is never longer than this, so that no stair tread is missed.
const LONGEST_STRIDE: f32 = 0.1;
/// A body that hits more walls than this in one stride is in a tight corner, and stays put.
const MOST_WALLS: usize = 5;
/// Pushing out of one wall may push into another. In a sharp corner the motion settles after these
/// iterations.
const PUSH_ROUNDS: usize = 8;
/// This lower limit keeps the sideways push finite for a wall that is nearly a ceiling.
const LEAST_LEVERAGE: f32 = 1e-3;
/// Walls may lengthen a move by this much. More means that they are squeezing the body out.
const MOST_SQUEEZE: f32 = 4.0 * SKIN;
/// How far under the feet the toe of a steep slope may begin.
const TOE_DEPTH: f32 = 0.02;
/// A step is tried again at a height that differs by at most this fraction of the radius, since a
/// sweep must be shorter than the radius.
const RETRY_RISE: f32 = 0.5;

/// The outcome of one stride.
pub enum Stride {
    Made { feet: Vec3, ground: Spot },
    OverEdge { feet: Vec3 },
    Blocked,
}

/// The directions in which walls may push the body.
#[derive(Clone, Copy, PartialEq)]
pub enum Push {
    Sideways,
    AnyWay,
}

/// The outcome of a collide-and-slide move.
pub struct Slide {
    pub feet: Vec3,
    /// The last surface that the capsule hit.
    pub met: Option<Spot>,
}

/// A contact plane that constrains the motion.
struct Wall {
    normal: Vec3,
    /// The smallest component that the motion must have along the normal.
    least: f32,
}

pub fn longest(body: &Body) -> f32 {
    (body.radius * STRIDE_PER_RADIUS).min(LONGEST_STRIDE)
}

/// Projects the motion onto each violated contact plane in turn, Gauss-Seidel style.
fn pushed_out(mut motion: Vec3, planes: &[Wall], mode: Push) -> Vec3 {
    for _ in 0..PUSH_ROUNDS {
        for plane in planes.iter().rev() {
            let direction = if mode == Push::Sideways {
                flat(plane.normal)
            } else {
                plane.normal
            };
            let violation = plane.least - plane.normal.dot(motion);
            if violation > 0.0 {
                motion += direction * (violation / direction.length_squared().max(LEAST_LEVERAGE));
            }
        }
    }
    motion
}

/// Collide and slide: moves the feet by at most a stride, along what the capsule hits. `None` if no
/// such move exists.
pub fn slide(body: &Body, feet: Vec3, motion: Vec3, mode: Push) -> Option<Slide> {
    let rest_distance = body.radius + SKIN;
    let rounding = rounding_near(feet, 0.0).min(SKIN / 2.0);
    let capsule = Capsule {
        radius: rest_distance - SKIN_GIVE - rounding,
        ..body.capsule(feet)
    };
    let mut planes = ArrayVec::<Wall, MOST_WALLS>::new();
    let mut allowed = motion;
    let mut contact = None;
    while let Some((travelled, hit)) = body.world.sweep(capsule, allowed, body.solid) {
        contact = Some(hit.into());
        let min_motion = rest_distance - hit.distance + hit.normal.dot(travelled);
        planes
            .try_push(Wall {
                normal: hit.normal,
                least: min_motion,
            })
            .ok()?;
        allowed = pushed_out(allowed, &planes, mode);
        if allowed.length() > motion.length() + MOST_SQUEEZE {
            return None;
        }
    }
    Some(Slide {
        feet: feet + allowed,
        met: contact,
    })
}

/// Stand-in ground at the foot of a steep slope, where the feet pass its toe before the capsule
/// touches it. They stay at the height of the ground that they left, rather than fall.
pub fn wading(body: &Body, feet: Vec3) -> Option<Spot> {
    body.obstacle_between(feet + Vec3::Y * body.step, feet - Vec3::Y * TOE_DEPTH)?;
    let slab = Slab::about(feet, Vec3::Y, body.step);
    let (ground, _) = slab.nearest_ground(body, body.radius + body.step)?;
    Some(Spot {
        point: feet,
        normal: Vec3::Y,
        ..ground
    })
}

/// Whether nothing is in between when the body steps up or down by `rise`. A short body could
/// tunnel through a thin sheet without touching it before or after.
fn can_rise(body: &Body, feet: Vec3, rise: f32) -> bool {
    let base = body.capsule(feet).base;
    rise.abs() < body.radius || body.is_clear(base, base + Vec3::Y * rise)
}

/// Takes one stride from feet that stand on the ground.
pub fn take(body: &Body, feet: Vec3, mut motion: Vec3) -> Stride {
    // When a step up or down leaves no clearance, the second attempt slides at that new height.
    for _ in 0..2 {
        let Some(Slide { feet: moved, .. }) = slide(body, feet, motion, Push::Sideways) else {
            break;
        };
        let at_same_height = moved.with_y(feet.y);
        let below = body.step + motion.y.abs();
        let found = footing::support(body, at_same_height, body.step, below)
            .or_else(|| wading(body, at_same_height));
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
        if rise.abs() < SKIN / 2.0 || body.fits(arrival) && can_rise(body, moved, rise) {
            return Stride::Made {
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
        let max_rise = RETRY_RISE * body.radius;
        motion.y = (arrival.y - feet.y).clamp(-max_rise, max_rise);
    }
    Stride::Blocked
}
