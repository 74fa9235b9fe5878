//! Tests many short segments against a level that has no BVH yet. The segments get one instead, so
//! each triangle is read at most once.

use std::cell::Cell;
use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use glam::Vec3;
use rayon::prelude::*;

use super::bvh::Bvh;
use crate::level::model::Level;
use crate::math::Bounds;

/// The cosine of 45 degrees, which is the steepest slope that counts as ground.
pub const MIN_GROUND_NORMAL_Y: f32 = 0.7;
/// A floor that is exactly at the end of a probe is not lost to rounding within these metres.
const AABB_MARGIN: f32 = 1e-3;
const MIN_TRIANGLES_PER_TASK: usize = 4096;

/// The two ends of a segment.
pub type Probe = [Vec3; 2];

/// The multiple of `direction` at which a line meets a triangle, from either side
/// (Möller-Trumbore).
pub fn intersect_line(origin: Vec3, direction: Vec3, [a, b, c]: [Vec3; 3]) -> Option<f32> {
    /// Triangles are widened by this fraction, which closes the seams between them.
    const SLACK: f32 = 1e-4;
    let p = direction.cross(c - a);
    let q = (origin - a).cross(b - a);
    let scale = (b - a).dot(p).recip();
    let (u, v) = ((origin - a).dot(p) * scale, direction.dot(q) * scale);
    (u >= -SLACK && v >= -SLACK && u + v <= 1.0 + SLACK).then(|| (c - a).dot(q) * scale)
}

/// For each probe, whether it meets a solid instance whose index `is_target` accepts. Triangles
/// count only if the absolute y of their normal is at least `min_normal_y`.
pub fn find_hits(
    level: &Level,
    probes: &[Probe],
    min_normal_y: f32,
    is_target: impl Fn(usize) -> bool,
) -> Vec<bool> {
    if probes.is_empty() {
        return Vec::new();
    }
    let boxes = Vec::from_iter(
        probes
            .iter()
            .map(|&ends| Bounds::from_points(ends).grown(AABB_MARGIN)),
    );
    let bvh = Bvh::new(&boxes);
    let hits = Vec::from_iter(probes.iter().map(|_| AtomicBool::new(false)));
    let is_open_in = |probe: usize, region: &Bounds| {
        !hits[probe].load(Relaxed) && boxes[probe].overlaps(*region)
    };
    let mut targets: Vec<_> = (level.instances.iter().enumerate())
        .filter_map(|(index, instance)| (instance.solid && is_target(index)).then_some(instance))
        .collect();
    // The terrain answers most probes, and what stands on it then need not be read.
    targets.sort_by_key(|it| Reverse((it.bounds.size().x * it.bounds.size().z) as u64));
    for instance in targets {
        let is_needed = Cell::new(false);
        bvh.search(
            instance.bounds.min,
            |node| !is_needed.get() && node.overlaps(instance.bounds),
            |probe| is_needed.set(is_needed.get() || is_open_in(probe, &instance.bounds)),
        );
        if !is_needed.get() {
            continue;
        }
        let geometry = &level.mesh_of(instance).geometry;
        let test_triangle = |triangle: usize| {
            let to_world = |corner| instance.world_from_mesh.transform_point3(corner);
            let corners @ [a, b, c] = geometry.corners(triangle).map(to_world);
            let normal = (b - a).cross(c - a);
            if normal.y.abs() < min_normal_y * normal.length() {
                return;
            }
            let region = Bounds::from_points(corners);
            let test_probe = |probe: usize| {
                let [from, to] = probes[probe];
                if is_open_in(probe, &region)
                    && intersect_line(from, to - from, corners)
                        .is_some_and(|t| (0.0..=1.0).contains(&t))
                {
                    hits[probe].store(true, Relaxed);
                }
            };
            bvh.search(a, |node| node.overlaps(region), test_probe);
        };
        (0..geometry.triangles.len())
            .into_par_iter()
            .with_min_len(MIN_TRIANGLES_PER_TASK)
            .for_each(test_triangle);
    }
    hits.into_iter().map(AtomicBool::into_inner).collect()
}
