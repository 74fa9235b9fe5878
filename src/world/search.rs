//! BVH traversals that pass triangles to a callback. A triangle that has several AABBs may be
//! visited several times.

use std::cell::RefCell;

use glam::{Vec3, Vec3A};

use super::World;
use super::collider::{Colliders, corners_of};
use super::filter::Filter;
use crate::math::Bounds;

/// The minimum and maximum corners of an AABB in world space.
pub type Corners = (Vec3A, Vec3A);

#[inline(always)]
pub fn touches(region: Bounds, (min, max): Corners) -> bool {
    (min.cmple(region.max.into()) & max.cmpge(region.min.into())).all()
}

impl World {
    /// Calls `visit` on the triangles whose AABBs pass `aabb_test`, each with its collider's id,
    /// until it returns false. Returns whether it never did.
    #[inline]
    pub(crate) fn all_where(
        &self,
        filter: Filter,
        aabb_test: impl Fn(Corners) -> bool,
        mut visit: impl FnMut([Vec3; 3], u32) -> bool,
    ) -> bool {
        self.groups(filter).all(|set| {
            let mut colliders = set.tree.leaves(|node| aabb_test(corners_of(node)));
            colliders.all(|index| {
                let collider = &set.list[index as usize];
                if !filter.admits(collider) {
                    return true;
                }
                let shape = &self.bulk.shapes[collider.shape as usize];
                shape.all_leaves(
                    |node| aabb_test(collider.world_box(node)),
                    |leaf| visit(collider.world_triangle(shape, leaf), set.first + index),
                )
            })
        })
    }

    /// A branch-and-bound search for the triangle with the lowest cost under `max_cost`, in the
    /// cheapest AABBs first. Nothing in an AABB may cost less than the AABB. `try_triangle` is
    /// given the corners, the collider's id and the cost to beat, and returns the triangle's cost
    /// if that is lower.
    #[inline]
    pub(crate) fn seek_least(
        &self,
        filter: Filter,
        mut max_cost: f32,
        aabb_cost: impl Fn(Corners) -> f32,
        try_triangle: impl FnMut([Vec3; 3], u32, f32) -> Option<f32>,
    ) {
        let try_triangle = RefCell::new(try_triangle);
        let search_collider = |set: &Colliders, index: u32, max_cost: f32| {
            let collider = &set.list[index as usize];
            if !filter.admits(collider) {
                return None;
            }
            let shape = &self.bulk.shapes[collider.shape as usize];
            shape.least_cost(
                max_cost,
                |node, _| aabb_cost(collider.world_box(node)),
                |leaf, max_cost| {
                    let corners = collider.world_triangle(shape, leaf);
                    try_triangle.borrow_mut()(corners, set.first + index, max_cost)
                },
            )
        };
        for set in self.groups(filter) {
            let found = set.tree.find_best(
                max_cost,
                |node, _| aabb_cost(corners_of(node)),
                |index, max_cost| search_collider(set, index, max_cost),
            );
            max_cost = found.map_or(max_cost, |(_, cost)| cost);
        }
    }
}
