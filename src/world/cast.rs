//! Ray casts, and casts of parabolas, polylines and splines.

use std::cell::Cell;

use glam::Vec3;

use super::World;
use super::collider::{Colliders, NodeId, corners_of};
use super::curves::{Parabola, Spline};
use super::filter::{Filter, NavMeshes};
use super::layers::LayerMask;
use super::trace::{Crossing, Trace};

/// The AABB test divides by gravity. Under this much, a path bends by less than a millimetre in a
/// minute, and is cast as a ray.
pub const LEAST_GRAVITY: f32 = 1e-7;
/// The longest cast, in seconds. The square of a longer time would overflow.
const LONGEST_FLIGHT: f32 = 1e15;
/// The search goes this factor, and these seconds, past the end, so that rounding can't lose a hit
/// at the very end.
const OVERSHOOT_FACTOR: f32 = 1.000_001;
const OVERSHOOT: f32 = 1e-9;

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
    pub(crate) from_behind: bool,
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
        self.cast_arc(parabola, max_time, Filter::of(layers), 0.0)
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
            if let Some(hit) = self.cast_segment(from, to, Filter::of(layers)) {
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
        if parabola.gravity.abs() < LEAST_GRAVITY {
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
    pub(crate) fn nav_mesh_counts(&self, point: Vec3, normal: Vec3, filter: Filter) -> bool {
        let NavMeshes::Ground {
            step,
            least_normal_y: min_normal_y,
        } = filter.nav_meshes
        else {
            return false;
        };
        let other_ground = Filter {
            nav_meshes: NavMeshes::Unseen,
            least_normal_y: min_normal_y,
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
        let prepared = Trace::new(path, dilation);
        let max_time = max_time.min(LONGEST_FLIGHT);
        // Leaves are only tested while they can still win, so the last one to improve is the best.
        let best: Cell<Option<(Crossing, u32)>> = Cell::new(None);
        let search_collider = |set: &Colliders, index: u32, best_rank: f32| {
            let collider = &set.list[index as usize];
            let min_normal_y = filter.least_normal_y(collider);
            if !filter.admits(collider) || collider.flattest < min_normal_y {
                return None;
            }
            let shape = &self.bulk.shapes[collider.shape as usize];
            let try_triangle = |leaf: u32, best_rank: f32| {
                let corners = collider.world_triangle(shape, leaf);
                let hit = prepared.crosses(corners, best_rank.min(max_time), min_normal_y)?;
                let rank = hit.rank;
                if rank >= best_rank || hit.from_behind && !filter.meets_the_back_of(collider) {
                    return None;
                }
                if collider.nav_mesh
                    && !self.nav_mesh_counts(prepared.point_at(hit.t).as_vec3(), hit.normal, filter)
                {
                    return None;
                }
                best.set(Some((hit, set.first + index)));
                Some(rank)
            };
            // Two copies of the traversal keep the test for a transform out of the hot loop.
            if collider.placement.is_none() {
                shape.least_cost(
                    best_rank,
                    |node, best_time| prepared.enters::<CURVED>(corners_of(node), best_time),
                    try_triangle,
                )
            } else {
                let entry_time = |node: &_, best_time| {
                    prepared.enters::<CURVED>(collider.world_box(node), best_time)
                };
                shape.least_cost(best_rank, entry_time, try_triangle)
            }
        };
        let mut bound = max_time * OVERSHOOT_FACTOR + prepared.edge_delay + OVERSHOOT;
        for set in self.groups(filter) {
            let found = set.tree.find_best(
                bound,
                |node, best_time| prepared.enters::<CURVED>(corners_of(node), best_time),
                |index, best_rank| search_collider(set, index, best_rank),
            );
            bound = found.map_or(bound, |(_, rank)| rank);
        }
        let (
            Crossing {
                t,
                normal,
                from_behind: is_backface,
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
            from_behind: is_backface,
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
