//! Ray casts, and casts of parabolas, polylines and splines.

use std::cell::Cell;

use glam::Vec3;

use super::World;
use super::collider::{ColliderSet, NodeId, node_aabb};
use super::curves::{Parabola, Spline};
use super::filter::{Filter, NavMeshes};
use super::intersection::{Intersection, PreparedCast};
use super::layers::LayerMask;

/// The AABB test divides by gravity. Under this much, a path bends by less than a millimetre in a
/// minute, and is cast as a ray.
pub const MIN_GRAVITY: f32 = 1e-7;
/// The longest cast, in seconds. The square of a longer time would overflow.
const MAX_CAST_TIME: f32 = 1e15;
/// The search goes this factor, and these seconds, past the end, so that rounding can't lose a hit
/// at the very end.
const OVERSHOOT_FACTOR: f32 = 1.000_001;
const OVERSHOOT_TIME: f32 = 1e-9;

/// The first contact of a cast.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The point of contact, in world space.
    pub point: Vec3,
    /// The triangle's unit normal, on the side that the cast came from.
    pub normal: Vec3,
    /// For a parabola, the time in seconds. For a polyline or spline, the fraction of the segment,
    /// from 0 to 1.
    pub t: f32,
    /// For a polyline or spline, the index of the first segment that hit. For a parabola, 0.
    pub segment: usize,
    /// The node that the triangle belongs to.
    pub node: NodeId,
    pub(crate) collider: u32,
    /// Whether the cast hit the back of the triangle, as it does inside a closed mesh.
    pub(crate) is_backface: bool,
}

impl World {
    /// The exact first contact of a parabola within `max_time` seconds, found in one traversal of
    /// the BVH.
    pub fn cast_parabola(
        &self,
        parabola: &Parabola,
        max_time: f32,
        layers: LayerMask,
    ) -> Option<Hit> {
        self.cast_arc(parabola, max_time, Filter::from_layers(layers), 0.0)
    }

    /// The first contact along the segments between `points`. Fewer than two points hit nothing.
    pub fn cast_polyline(&self, points: &[Vec3], layers: LayerMask) -> Option<Hit> {
        self.cast_points(points.iter().copied(), layers)
    }

    /// The first contact along a spline, [flattened](Spline::flatten) to within `tolerance` metres.
    /// [`Hit::segment`] counts the segments of that polyline.
    pub fn cast_spline(&self, spline: &Spline, tolerance: f32, layers: LayerMask) -> Option<Hit> {
        self.cast_points(spline.flatten(tolerance), layers)
    }

    fn cast_points(
        &self,
        mut points: impl Iterator<Item = Vec3>,
        layers: LayerMask,
    ) -> Option<Hit> {
        let mut from = points.next()?;
        for (segment, to) in points.enumerate() {
            if let Some(hit) = self.cast_segment(from, to, Filter::from_layers(layers)) {
                return Some(Hit { segment, ..hit });
            }
            from = to;
        }
        None
    }

    /// A ray cast from one point to another.
    pub(crate) fn cast_segment(&self, from: Vec3, to: Vec3, filter: Filter) -> Option<Hit> {
        self.cast::<false>(&Parabola::new(from, to - from, 0.0), 1.0, filter, 0.0)
    }

    /// Casts a parabola with a filter. `dilation` widens every triangle in its own plane.
    pub(crate) fn cast_arc(
        &self,
        parabola: &Parabola,
        max_time: f32,
        filter: Filter,
        dilation: f32,
    ) -> Option<Hit> {
        if parabola.gravity.abs() < MIN_GRAVITY {
            return self.cast::<false>(
                &Parabola {
                    gravity: 0.0,
                    ..*parabola
                },
                max_time,
                filter,
                dilation,
            );
        }
        self.cast::<true>(parabola, max_time, filter, dilation)
    }

    /// Whether a nav mesh that is hit at `point`, on its side with this normal, is ground there.
    #[cold]
    pub(crate) fn is_nav_mesh_ground(&self, point: Vec3, normal: Vec3, filter: Filter) -> bool {
        let NavMeshes::Ground { step, min_normal_y } = filter.nav_meshes else {
            return false;
        };
        let other_ground = Filter {
            nav_meshes: NavMeshes::Ignored,
            min_normal_y,
            foliage: filter.foliage,
            ..Filter::ALL
        };
        let half_ray = Vec3::Y * step;
        normal.y >= min_normal_y
            && self
                .cast_segment(point + half_ray, point - half_ray, other_ground)
                .is_none()
    }

    fn cast<const CURVED: bool>(
        &self,
        path: &Parabola,
        max_time: f32,
        filter: Filter,
        dilation: f32,
    ) -> Option<Hit> {
        if !(path.origin.is_finite()
            && path.velocity.is_finite()
            && path.gravity.is_finite()
            && max_time >= 0.0)
        {
            return None;
        }
        let prepared = PreparedCast::new(path, dilation);
        let max_time = max_time.min(MAX_CAST_TIME);
        // Leaves are only tested while they can still win, so the last one to improve is the best.
        let best: Cell<Option<(Intersection, u32)>> = Cell::new(None);
        let search_collider = |set: &ColliderSet, index: u32, best_rank: f32| {
            let collider = &set.list[index as usize];
            let min_normal_y = filter.min_normal_y(collider);
            if !self.accepts(filter, collider) || collider.max_normal_y < min_normal_y {
                return None;
            }
            let shape = &self.shared.shapes[collider.shape as usize];
            let try_triangle = |leaf: u32, best_rank: f32| {
                let corners = collider.world_triangle(shape, leaf);
                let hit =
                    prepared.intersect_triangle(corners, best_rank.min(max_time), min_normal_y)?;
                let rank = hit.rank;
                if rank >= best_rank || hit.is_backface && !filter.hits_backfaces_of(collider) {
                    return None;
                }
                if collider.nav_mesh
                    && !self.is_nav_mesh_ground(
                        prepared.point_at(hit.t).as_vec3(),
                        hit.normal,
                        filter,
                    )
                {
                    return None;
                }
                best.set(Some((hit, set.first_id + index)));
                Some(rank)
            };
            // Two copies of the traversal keep the test for a transform out of the hot loop.
            if collider.transform.is_none() {
                shape.find_min_cost(
                    best_rank,
                    |node, best_time| {
                        prepared.aabb_entry_time::<CURVED>(node_aabb(node), best_time)
                    },
                    try_triangle,
                )
            } else {
                let entry_time = |node: &_, best_time| {
                    prepared.aabb_entry_time::<CURVED>(collider.world_aabb(node), best_time)
                };
                shape.find_min_cost(best_rank, entry_time, try_triangle)
            }
        };
        let mut bound = max_time * OVERSHOOT_FACTOR + prepared.edge_delay + OVERSHOOT_TIME;
        for set in self.collider_sets(filter) {
            let found = set.bvh.find_best(
                bound,
                |node, best_time| prepared.aabb_entry_time::<CURVED>(node_aabb(node), best_time),
                |index, best_rank| search_collider(set, index, best_rank),
            );
            bound = found.map_or(bound, |(_, rank)| rank);
        }
        let (
            Intersection {
                t,
                normal,
                is_backface,
                ..
            },
            collider,
        ) = best.take()?;
        let point = prepared.point_at(t).as_vec3();
        Some(Hit {
            point,
            normal,
            t: t as f32,
            segment: 0,
            node: self.node_of(collider),
            collider,
            is_backface,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HAND: Vec3 = Vec3::new(0.0, 1.2, 0.0);

    /// One horizontal quad, from z = -5 to 5.
    fn sheet(height: f32, [left, right]: [f32; 2]) -> World {
        let corners = [(left, -5.0), (left, 5.0), (right, 5.0), (right, -5.0)];
        let positions = corners.map(|(x, z)| Vec3::new(x, height, z));
        World::from_triangles(&positions, &[[0, 1, 2], [0, 2, 3]]).unwrap()
    }

    fn floor() -> World {
        sheet(0.0, [-20.0, 20.0])
    }

    fn throw(world: &World, velocity: Vec3) -> Option<Hit> {
        world.cast_parabola(&Parabola::new(HAND, velocity, 9.81), 5.0, LayerMask::ALL)
    }

    #[test]
    fn a_throw_at_45_degrees_has_the_analytic_range_within_max_time() {
        let arc = Parabola::new(
            Vec3::Y * 1e-4,
            Vec3::new(1.0, 1.0, 0.0).normalize() * 10.0,
            9.81,
        );
        let hit = floor().cast_parabola(&arc, 5.0, LayerMask::ALL).unwrap();
        assert!(hit.point.abs_diff_eq(Vec3::X * 100.0 / 9.81, 1e-3));
        let apex = arc.velocity.y / 9.81;
        assert_eq!(floor().cast_parabola(&arc, apex, LayerMask::ALL), None);
    }

    #[test]
    fn throws_straight_up_and_down_land_under_the_hand() {
        for (speed, seconds) in [(8.0, 1.7693), (-8.0, 0.1383), (0.0, 0.4946)] {
            let hit = throw(&floor(), Vec3::Y * speed).unwrap();
            assert!(hit.point.length() < 1e-5);
            assert_eq!(hit.normal, Vec3::Y);
            assert!((hit.t - seconds).abs() < 1e-3);
        }
    }

    #[test]
    fn a_grazing_apex_hits_and_a_millimetre_less_does_not() {
        let rises_two_metres = Vec3::new(3.0, (4.0f32 * 9.81).sqrt(), 0.0);
        let grazed = throw(&sheet(3.1995, [1.0, 3.0]), rises_two_metres);
        assert_eq!(grazed.unwrap().normal, Vec3::NEG_Y);
        assert_eq!(throw(&sheet(3.2005, [1.0, 3.0]), rises_two_metres), None);
    }

    #[test]
    fn nan_velocity_or_an_empty_world_gives_no_hit() {
        assert_eq!(throw(&floor(), Vec3::NAN), None);
        assert_eq!(
            throw(&World::from_triangles(&[], &[]).unwrap(), Vec3::X * 8.0),
            None
        );
        assert!(World::from_triangles(&[Vec3::ZERO], &[[0, 0, 1]]).is_err());
    }
}
