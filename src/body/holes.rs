//! Small holes in the ground, as scans have them. They are walked over, and are no place to land.

use std::f32::consts::{FRAC_PI_4, SQRT_2};

use glam::{Vec2, Vec3};

use super::Body;
use super::slab::{Slab, SurfacePoint};

/// A wider hole is a hatch or a stairwell.
pub const MAX_HOLE_WIDTH: f32 = 0.45;
/// No chord of a hole is longer than the diagonal of a square one. A longer gap is an edge.
const MAX_CHORD: f32 = MAX_HOLE_WIDTH * SQRT_2;
/// The rim may be this far from the plane of its nearest point.
const MAX_RIM_UNEVENNESS: f32 = 0.12;

/// The signed distances from the slab's centre to the ground behind and ahead of it, along a line.
/// `None` if those are more than [`MAX_CHORD`] apart.
fn chord(body: &Body, slab: &Slab, direction: Vec2) -> Option<[f32; 2]> {
    let extent = direction.abs() * MAX_CHORD;
    let overlaps_line = |[min, max]: [Vec2; 2]| (min.cmple(extent) & max.cmpge(-extent)).all();
    let (mut behind, mut ahead) = (f32::NEG_INFINITY, f32::INFINITY);
    slab.visit_patches(body, MAX_CHORD, overlaps_line, |patch| {
        if let Some((first, last)) = patch.clip(Vec2::ZERO, direction, None) {
            if last >= 0.0 {
                ahead = ahead.min(first.max(0.0));
            }
            if first <= 0.0 {
                behind = behind.max(last.min(0.0));
            }
        }
        true
    });
    (ahead - behind <= MAX_CHORD).then_some([behind, ahead])
}

/// Stand-in ground for feet that are over a small hole with no ground within a step below it. The rim
/// must be between `above` over the feet and `below` under them.
pub fn ground_over_hole(body: &Body, feet: Vec3, above: f32, below: f32) -> Option<SurfacePoint> {
    let around_feet = Slab {
        above,
        below,
        ..Slab::around(feet, Vec3::Y, 0.0)
    };
    let (rim, to_rim) = around_feet.nearest_ground(body, MAX_HOLE_WIDTH / 2.0)?;
    let across = to_rim.try_normalize()?;
    let rim_plane = Slab::around(rim.point, rim.normal, MAX_RIM_UNEVENNESS);
    let mut slab = rim_plane.translated(-to_rim);
    let point = slab.centre;
    // Near the rim of a large hole some chords are short, so the width is measured in its middle.
    for direction in [across, across.perp()] {
        let [behind, ahead] = chord(body, &slab, direction)?;
        slab = slab.translated(direction * behind.midpoint(ahead));
    }
    let mut width = f32::INFINITY;
    for turn in 0..4 {
        let direction = Vec2::from_angle(turn as f32 * FRAC_PI_4).rotate(across);
        let [behind, ahead] = chord(body, &slab, direction)?;
        width = width.min(ahead - behind);
    }
    let is_hole = width < MAX_HOLE_WIDTH && body.ground_at(point, body.step, body.step).is_none();
    is_hole.then_some(SurfacePoint { point, ..rim })
}
