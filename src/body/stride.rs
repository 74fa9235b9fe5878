//! One short move of the body: along walls, and up or down a step.
//!
//! The capsule floats a step's height over the feet, so it is cast only against walls, and the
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
/// A sweep meets a wall once it is this much nearer than the skin, and not while it rests there.
const SKIN_GIVE: f32 = 0.1 * SKIN;
/// A stride is this share of the radius, so that the capsule can't pass through anything.
const STRIDE_PER_RADIUS: f32 = 0.4;
/// And it is never longer than this, so that no stair tread is missed.
const LONGEST_STRIDE: f32 = 0.1;
/// A body that meets more walls than this in one stride is in a tight corner, and stays put.
const MOST_WALLS: usize = 5;
/// Pushing out of one wall may push into another. In a sharp corner it settles after these rounds.
const PUSH_ROUNDS: usize = 8;
/// Keeps the sideways push finite for a wall that is nearly a ceiling.
const LEAST_LEVERAGE: f32 = 1e-3;
/// Walls may lengthen a move by this much. More means that they are squeezing the body out.
const MOST_SQUEEZE: f32 = 4.0 * SKIN;
/// How far under the feet the toe of a steep slope may begin.
const TOE_DEPTH: f32 = 0.02;
/// A step is tried again at a height that differs by at most this share of the radius, since a
/// sweep must be shorter than the radius.
const RETRY_RISE: f32 = 0.5;

pub enum Stride {
    Made { feet: Vec3, ground: Spot },
    OverEdge { feet: Vec3 },
    Blocked,
}

/// Where walls may push the body.
#[derive(Clone, Copy, PartialEq)]
pub enum Push {
    Sideways,
    AnyWay,
}

pub struct Slide {
    pub feet: Vec3,
    /// The last thing that the capsule met.
    pub met: Option<Spot>,
}

struct Wall {
    normal: Vec3,
    /// The least that the motion must go along the normal.
    least: f32,
}

pub fn longest(body: &Body) -> f32 {
    (body.radius * STRIDE_PER_RADIUS).min(LONGEST_STRIDE)
}

fn pushed_out(mut motion: Vec3, walls: &[Wall], push: Push) -> Vec3 {
    for _ in 0..PUSH_ROUNDS {
        for wall in walls.iter().rev() {
            let way = if push == Push::Sideways {
                flat(wall.normal)
            } else {
                wall.normal
            };
            let short = wall.least - wall.normal.dot(motion);
            if short > 0.0 {
                motion += way * (short / way.length_squared().max(LEAST_LEVERAGE));
            }
        }
    }
    motion
}

/// Moves the feet by at most a stride, sliding along what the capsule meets. `None` if there is no
/// way to.
pub fn slide(body: &Body, feet: Vec3, motion: Vec3, push: Push) -> Option<Slide> {
    let rest = body.radius + SKIN;
    let rounding = rounding_near(feet, 0.0).min(SKIN / 2.0);
    let capsule = Capsule {
        radius: rest - SKIN_GIVE - rounding,
        ..body.capsule(feet)
    };
    let mut walls = ArrayVec::<Wall, MOST_WALLS>::new();
    let mut allowed = motion;
    let mut met = None;
    while let Some((travelled, wall)) = body.world.sweep(capsule, allowed, body.solid) {
        met = Some(wall.into());
        let least = rest - wall.distance + wall.normal.dot(travelled);
        walls
            .try_push(Wall {
                normal: wall.normal,
                least,
            })
            .ok()?;
        allowed = pushed_out(allowed, &walls, push);
        if allowed.length() > motion.length() + MOST_SQUEEZE {
            return None;
        }
    }
    Some(Slide {
        feet: feet + allowed,
        met,
    })
}

/// At the foot of a steep slope the feet pass its toe before the capsule touches it. They stay on
/// the level of the ground that they left, rather than fall.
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

/// A short body could step through a thin sheet without touching it before or after.
fn can_rise(body: &Body, feet: Vec3, rise: f32) -> bool {
    let base = body.capsule(feet).base;
    rise.abs() < body.radius || body.is_clear(base, base + Vec3::Y * rise)
}

/// Takes one stride from feet that stand on the ground.
pub fn take(body: &Body, feet: Vec3, mut motion: Vec3) -> Stride {
    // When a step up or down leaves no room, the second round slides at that new height.
    for _ in 0..2 {
        let Some(Slide { feet: moved, .. }) = slide(body, feet, motion, Push::Sideways) else {
            break;
        };
        let level = moved.with_y(feet.y);
        let below = body.step + motion.y.abs();
        let found = footing::support(body, level, body.step, below).or_else(|| wading(body, level));
        let Some(ground) = found else {
            return if body.fits(level) {
                Stride::OverEdge { feet: level }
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
        if arrival.y < feet.y && body.fits(level) {
            // The capsule rests on something beside the lower ground, and gravity will slide it
            // off.
            return Stride::OverEdge { feet: level };
        }
        let most = RETRY_RISE * body.radius;
        motion.y = (arrival.y - feet.y).clamp(-most, most);
    }
    Stride::Blocked
}
