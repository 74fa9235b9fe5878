//! Triangle pre-splitting for slivers: long, thin triangles that lie diagonally, such as those of a
//! rotated plank floor. One AABB round such a triangle is nearly empty, and every query nearby
//! would enter it. So it gets a row of AABBs.

use glam::{FloatExt, Mat3A, Vec3, Vec3A};

use crate::math::{Bounds, map3, rounding_error};

/// An AABB that wastes fewer square metres than this is not worth splitting further.
const MIN_WASTED_AREA: f32 = 0.04;
/// An AABB that has less than this many times the area of what it holds is not split either.
const MIN_AREA_RATIO: f32 = 4.0;
/// Slices are shorter by this fraction at the sharp end, which is where those of a triangle fan
/// crowd.
const SLICE_GRADING: f32 = 0.5;
const MIN_SLICES: f32 = 4.0;
const MAX_SLICES: f32 = 256.0;

/// Half of an AABB's surface area, with which its chance of being entered grows, as in the surface
/// area heuristic (SAH).
pub fn half_surface_area(size: Vec3) -> f32 {
    size.x * size.y + size.y * size.z + size.z * size.x
}

/// How many AABBs a triangle should get, if its mesh is rotated and scaled by `world_from_mesh`.
#[inline(always)]
pub fn slice_count(corners: [Vec3; 3], world_from_mesh: &Mat3A) -> u32 {
    let [a, b, c] = map3(corners, Vec3A::from);
    let local_size = a.max(b).max(c) - a.min(b).min(c);
    let aabb_area = half_surface_area((world_from_mesh.abs() * local_size).into());
    if aabb_area < MIN_WASTED_AREA * MIN_SLICES * MIN_SLICES {
        return 1;
    }
    let cross_squared = (*world_from_mesh * (b - a))
        .cross(*world_from_mesh * (c - a))
        .length_squared();
    if aabb_area * aabb_area < (MIN_AREA_RATIO * MIN_SLICES).powi(2) * cross_squared {
        return 1;
    }
    let count = (aabb_area / MIN_WASTED_AREA).sqrt();
    let count = count.min(aabb_area / (MIN_AREA_RATIO * cross_squared.sqrt()));
    // The squares of a huge triangle overflow.
    (count.min(MAX_SLICES) as u32).max(1)
}

/// AABBs that together hold the triangle, in a row along its longest side.
pub fn slice_aabbs(corners: [Vec3; 3], count: u32) -> impl Iterator<Item = Bounds> {
    let whole = Bounds::from_points(corners);
    let sides = Vec3::from([0, 1, 2].map(|at| corners[at].distance(corners[(at + 1) % 3])));
    let [mut from, mut to, apex] = [0, 1, 2].map(|step| corners[(sides.max_position() + step) % 3]);
    if apex.distance_squared(from) < apex.distance_squared(to) {
        std::mem::swap(&mut from, &mut to);
    }
    let apex_at = ((apex - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0);
    let on_short_sides = move |at: f32| match at {
        _ if at < apex_at => from.lerp(apex, at / apex_at),
        _ if at > apex_at => to.lerp(apex, (1.0 - at) / (1.0 - apex_at)),
        _ => apex,
    };
    let rounding = 2.0 * rounding_error(whole.min.abs().max(whole.max.abs()), 0.0);
    (0..count).map(move |slice| {
        if count == 1 {
            return whole;
        }
        let [start, end] = [slice, slice + 1]
            .map(|cut| cut as f32 / count as f32)
            .map(|fraction| fraction.lerp(fraction * fraction, SLICE_GRADING));
        let short = [start, apex_at.clamp(start, end), end].map(on_short_sides);
        let long = [start, end].map(|at| from.lerp(to, at));
        Bounds::from_points(short.into_iter().chain(long))
            .grown(rounding)
            .intersection(whole)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_point_of_a_triangle_is_in_one_of_its_slices() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let mut point = || Vec3::new(random.f32(), random.f32(), random.f32()) * 20.0 - 10.0;
            let [a, b, aside] = [point(), point(), point()];
            let c = a.lerp(b, random.f32().round()) + aside * random.f32().powi(4);
            let row = Vec::from_iter(slice_aabbs([a, b, c], random.u32(1..40)));
            for _ in 0..50 {
                let [s, t] = [(); 2].map(|()| (1.4 * random.f32() - 0.2).clamp(0.0, 1.0));
                let inside = a.lerp(b, s).lerp(c, t);
                assert!(row.iter().any(|slice| slice.grown(2e-6).contains(inside)));
            }
        }
    }

    #[test]
    fn a_plank_is_split_only_when_it_lies_diagonally() {
        let plank = [Vec3::ZERO, Vec3::X * 0.1, Vec3::Z * 20.0];
        let rotation = Mat3A::from_rotation_y(0.5);
        assert_eq!(slice_count(plank, &Mat3A::IDENTITY), 1);
        assert!(slice_count(plank, &rotation) > 10);
        assert!(slice_count(plank.map(|at| rotation * at), &Mat3A::IDENTITY) > 10);
        let wide = [Vec3::ZERO, Vec3::X * 20.0, Vec3::Z * 20.0];
        assert_eq!(slice_count(wide, &rotation), 1);
        assert_eq!(slice_count(wide.map(|at| at * 4e10), &rotation), 1);
    }
}
