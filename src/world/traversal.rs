//! BVH traversals that pass triangles to a callback. A triangle that has several AABBs may be
//! visited several times.

use std::cell::RefCell;

use glam::{Vec3, Vec3A};

use super::World;
use super::collider::{ColliderSet, node_aabb};
use super::filter::Filter;
use crate::math::Bounds;

/// The minimum and maximum corners of an AABB in world space.
pub type AabbCorners = (Vec3A, Vec3A);

#[inline(always)]
pub fn aabbs_overlap(region: Bounds, (min, max): AabbCorners) -> bool {
    (min.cmple(region.max.into()) & max.cmpge(region.min.into())).all()
}

impl World {
    /// Calls `visit` on the triangles whose AABBs pass `aabb_test`, each with its collider's id,
    /// until it returns false. Returns whether it never did.
    #[inline]
    pub(crate) fn visit_triangles(
        &self,
        filter: Filter,
        aabb_test: impl Fn(AabbCorners) -> bool,
        mut visit: impl FnMut([Vec3; 3], u32) -> bool,
    ) -> bool {
        self.collider_sets(filter).all(|set| {
            let mut colliders = set.bvh.leaves(|node| aabb_test(node_aabb(node)));
            colliders.all(|index| {
                let collider = &set.list[index as usize];
                if !self.accepts(filter, collider) {
                    return true;
                }
                let shape = &self.shared.shapes[collider.shape as usize];
                shape.visit_leaves(
                    |node| aabb_test(collider.world_aabb(node)),
                    |leaf| visit(collider.world_triangle(shape, leaf), set.first_id + index),
                )
            })
        })
    }

    /// A branch-and-bound search for the triangle with the lowest cost under `max_cost`, in the
    /// cheapest AABBs first. Nothing in an AABB may cost less than the AABB. `try_triangle` is
    /// given the corners, the collider's id and the cost to beat, and returns the triangle's cost
    /// if that is lower.
    #[inline]
    pub(crate) fn find_min_cost(
        &self,
        filter: Filter,
        mut max_cost: f32,
        aabb_cost: impl Fn(AabbCorners) -> f32,
        try_triangle: impl FnMut([Vec3; 3], u32, f32) -> Option<f32>,
    ) {
        let try_triangle = RefCell::new(try_triangle);
        let search_collider = |set: &ColliderSet, index: u32, max_cost: f32| {
            let collider = &set.list[index as usize];
            if !self.accepts(filter, collider) {
                return None;
            }
            let shape = &self.shared.shapes[collider.shape as usize];
            shape.find_min_cost(
                max_cost,
                |node, _| aabb_cost(collider.world_aabb(node)),
                |leaf, max_cost| {
                    let corners = collider.world_triangle(shape, leaf);
                    try_triangle.borrow_mut()(corners, set.first_id + index, max_cost)
                },
            )
        };
        for set in self.collider_sets(filter) {
            let found = set.bvh.find_best(
                max_cost,
                |node, _| aabb_cost(node_aabb(node)),
                |index, max_cost| search_collider(set, index, max_cost),
            );
            max_cost = found.map_or(max_cost, |(_, cost)| cost);
        }
    }
}
