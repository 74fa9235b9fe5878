//! Footing: whether there is ground under a whole foot. A narrow gap, as in a grating, counts as
//! ground.

use std::cell::Cell;
use std::f32::consts::TAU;
use std::sync::LazyLock;

use glam::{Vec2, Vec3, Vec4};

use super::slab::{HalfPlane, Slab, SurfacePoint};
use super::{Body, holes, stairs};

const FOOT_RADIUS: f32 = 0.1;
/// How far ground under the foot may be from the foot's plane.
pub const MAX_UNEVENNESS: f32 = 0.08;
/// The widest gap that counts as ground: 5 cm, and a little for rounding.
pub const MAX_GAP_WIDTH: f32 = 0.0503;
/// Bars of a grating that differ in height by less than this are at the same height.
pub const MAX_GRATING_UNEVENNESS: f32 = 0.03;
/// A ground probe goes this much past the height that it tests, so that it hits ground right there.
pub const PROBE_MARGIN: f32 = 1e-3;
/// A ground probe that goes this far up and down finds the ground that feet stand on, also on a
/// grating.
pub const GROUND_PROBE_RANGE: f32 = 0.031;
/// From the rim of the foot, the edge that it hangs over is within this distance.
const EDGE_SEARCH_RADIUS: f32 = 1.1 * FOOT_RADIUS;

/// Rings of sample points on the foot, as a fraction of its radius and a count. No hole wider than
/// a gap fits between them, and the rim is followed to 0.6 mm.
const SAMPLE_RINGS: [(f32, usize); 4] = [(1.0, 28), (0.68, 13), (0.35, 6), (0.0, 1)];
const SAMPLE_COUNT: usize = 48;

/// The x and the z of the sample points, in SIMD groups of four.
static SAMPLES: LazyLock<[[Vec4; 2]; SAMPLE_COUNT / 4]> = LazyLock::new(|| {
    let mut samples = [[Vec4::ZERO; 2]; SAMPLE_COUNT / 4];
    let points = SAMPLE_RINGS.into_iter().flat_map(|(radius, count)| {
        let angles = (0..count).map(move |index| index as f32 / count as f32 * TAU);
        angles.map(move |angle| Vec2::from_angle(angle) * (radius * FOOT_RADIUS))
    });
    for (index, point) in points.enumerate() {
        let [xs, zs] = &mut samples[index / 4];
        (xs[index % 4], zs[index % 4]) = point.into();
    }
    samples
});

/// The samples of the foot that are not directly over ground.
fn unsupported_samples(body: &Body, slab: &Slab) -> impl Iterator<Item = Vec2> + use<> {
    let samples = &*SAMPLES;
    // One bit for each sample.
    let unsupported = Cell::new((1u64 << SAMPLE_COUNT) - 1);
    let pending_groups = || {
        let groups = samples.iter().zip((0..).step_by(4));
        groups.filter(|(_, first_bit)| unsupported.get() >> first_bit & 0b1111 != 0)
    };
    // On a fine scan, most triangles under the foot are under none of its samples.
    let may_cover_one = |[min, max]: [Vec2; 2]| {
        let within = |at: Vec4, low, high| at.cmpge(Vec4::splat(low)) & at.cmple(Vec4::splat(high));
        (max - min).min_element() > FOOT_RADIUS
            || pending_groups().any(|(&[xs, zs], first_bit)| {
                let inside = within(xs, min.x, max.x) & within(zs, min.y, max.y);
                unsupported.get() >> first_bit & u64::from(inside.bitmask()) != 0
            })
    };
    slab.visit_patches(body, FOOT_RADIUS, may_cover_one, |patch| {
        for (&[xs, zs], first_bit) in pending_groups() {
            let depth = |side: &HalfPlane| side.inward.x * xs + side.inward.y * zs + side.offset;
            let depths = patch.sides.iter().map(depth).fold(Vec4::MAX, Vec4::min);
            let covered = depths.cmpge(Vec4::ZERO).bitmask();
            unsupported.set(unsupported.get() & !(u64::from(covered) << first_bit));
        }
        unsupported.get() != 0
    });
    let unsupported = unsupported.get();
    (0..SAMPLE_COUNT)
        .filter(move |index| unsupported >> index & 1 == 1)
        .map(|index| Vec2::from(samples[index / 4].map(|groups| groups[index % 4])))
}

/// The nearest ground, if the slab's centre is over it or over a narrow gap in it.
pub fn ground_across_gap(body: &Body, slab: &Slab) -> Option<SurfacePoint> {
    let (near_side, offset) = slab.nearest_ground(body, MAX_GAP_WIDTH / 2.0)?;
    let Some(direction) = (-offset).try_normalize() else {
        return Some(near_side);
    };
    let remaining = MAX_GAP_WIDTH - offset.length();
    let [low, high] = [Vec2::min, Vec2::max].map(|end| end(Vec2::ZERO, direction * remaining));
    let overlaps_segment = |[min, max]: [Vec2; 2]| (min.cmple(high) & max.cmpge(low)).all();
    let has_no_far_side = slab.visit_patches(body, remaining, overlaps_segment, |patch| {
        patch
            .clip(Vec2::ZERO, direction, None)
            .is_none_or(|(first, last)| first > remaining || last < 0.0)
    });
    if has_no_far_side {
        None
    } else {
        Some(near_side)
    }
}

/// Whether ground with this normal reaches under the whole foot. On a flight of stairs, the treads
/// above and below count too.
pub fn has_footing(body: &Body, point: Vec3, normal: Vec3) -> bool {
    let is_supported_within = |unevenness| {
        let slab = Slab::around(point, normal, unevenness);
        unsupported_samples(body, &slab)
            .all(|offset| ground_across_gap(body, &slab.translated(offset)).is_some())
    };
    is_supported_within(MAX_UNEVENNESS)
        || normal.y >= stairs::MIN_TREAD_NORMAL_Y
            && is_supported_within(body.step + PROBE_MARGIN)
            && stairs::is_on_flight(body, point)
}

/// A conservative early-out for `has_footing`, which ground with footing passes unless it is a narrow tread. The full
/// test can read many triangles, on a small, dense model.
pub fn may_have_footing(body: &Body, point: Vec3, normal: Vec3) -> bool {
    let slab = Slab::around(point, normal, MAX_UNEVENNESS);
    let is_unsupported = |direction: Vec2| {
        slab.translated(direction * FOOT_RADIUS).visit_patches(
            body,
            MAX_GAP_WIDTH / 2.0,
            |_| true,
            |_| false,
        )
    };
    ![Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y]
        .into_iter()
        .any(is_unsupported)
}

/// The horizontal direction away from the part of the foot that overhangs an edge.
pub fn away_from_edge(body: &Body, point: Vec3, normal: Vec3) -> Vec2 {
    let slab = Slab::around(point, normal, MAX_UNEVENNESS);
    let overhang: Vec2 = unsupported_samples(body, &slab).sum();
    // The samples give the direction only roughly. From the middle of the overhang, the edge gives
    // it exactly.
    let outside = slab.translated(overhang.normalize_or_zero() * FOOT_RADIUS);
    match outside.nearest_ground(body, EDGE_SEARCH_RADIUS) {
        Some((_, offset)) => offset.normalize_or(-overhang),
        None => -overhang,
    }
}

/// The ground under `feet`, from `above` over them to `below` under them. A narrow gap or a
/// small hole supports them too.
pub fn find_support(body: &Body, feet: Vec3, above: f32, below: f32) -> Option<SurfacePoint> {
    let direct = body
        .ground_at(feet, above + PROBE_MARGIN, below + PROBE_MARGIN)
        .map(SurfacePoint::from);
    // A grating only counts if it is clearly over the ground that was found.
    let depth = direct.map_or(below, |ground| {
        feet.y - ground.point.y - MAX_GRATING_UNEVENNESS
    });
    if direct.is_some() && depth < 0.0 {
        return direct;
    }
    let slab = Slab {
        above,
        below: depth,
        ..Slab::around(feet, Vec3::Y, 0.0)
    };
    match ground_across_gap(body, &slab) {
        Some(side) => Some(SurfacePoint {
            point: feet.with_y(side.point.y),
            ..side
        }),
        None => direct.or_else(|| holes::ground_over_hole(body, feet, above, below)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::{BodySettings, LevelSettings};
    use crate::world::World;

    /// Two floors with a gap of this width between them, along the Z axis.
    fn floors_apart(gap: f32) -> World {
        let mut positions = Vec::new();
        for side in [-1.0, 1.0] {
            let corners = [(gap / 2.0, -2.0), (gap / 2.0, 2.0), (2.0, 2.0), (2.0, -2.0)];
            positions.extend(corners.map(|(x, z)| Vec3::new(side * x, 0.0, z)));
        }
        World::from_triangles(&positions, &[[0, 1, 2], [0, 2, 3], [4, 5, 6], [4, 6, 7]]).unwrap()
    }

    #[test]
    fn gap_up_to_five_centimetres_counts_as_ground() {
        for (gap, is_ground) in [(0.01, true), (0.05, true), (0.052, false), (0.3, false)] {
            let world = floors_apart(gap);
            let body = Body::new(&world, &BodySettings::default(), &LevelSettings::default());
            assert_eq!(has_footing(&body, Vec3::ZERO, Vec3::Y), is_ground, "{gap}");
            assert_eq!(
                find_support(&body, Vec3::ZERO, 0.1, 0.1).is_some(),
                is_ground,
                "{gap}"
            );
        }
    }

    #[test]
    fn footing_ends_ten_centimetres_from_an_edge() {
        let world = floors_apart(1.0);
        let body = Body::new(&world, &BodySettings::default(), &LevelSettings::default());
        assert!(has_footing(&body, Vec3::X * 0.601, Vec3::Y));
        assert!(!has_footing(&body, Vec3::X * 0.598, Vec3::Y));
        assert!(away_from_edge(&body, Vec3::X * 0.55, Vec3::Y).abs_diff_eq(Vec2::X, 1e-5));
    }
}
