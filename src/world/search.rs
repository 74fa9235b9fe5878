//! Descents of the trees that show a caller the triangles it asks for. One that has several boxes
//! may be shown several times.

use std::cell::RefCell;

use glam::{Vec3, Vec3A};

use super::World;
use super::collider::{Colliders, corners_of};
use super::filter::Filter;
use crate::math::Bounds;

/// The least and the greatest corner of a box in world space.
pub type Corners = (Vec3A, Vec3A);

#[inline(always)]
pub fn touches(region: Bounds, (min, max): Corners) -> bool {
    (min.cmple(region.max.into()) & max.cmpge(region.min.into())).all()
}

impl World {
    /// Shows `visit` the triangles in the boxes that are `wanted`, each with its collider, until it
    /// returns false. Returns whether it never did.
    #[inline]
    pub(crate) fn all_where(
        &self,
        filter: Filter,
        wanted: impl Fn(Corners) -> bool,
        mut visit: impl FnMut([Vec3; 3], u32) -> bool,
    ) -> bool {
        self.groups(filter).all(|group| {
            let mut colliders = group.tree.leaves(|node| wanted(corners_of(node)));
            colliders.all(|index| {
                let collider = &group.list[index as usize];
                if !filter.admits(collider) {
                    return true;
                }
                let shape = &self.bulk.shapes[collider.shape as usize];
                shape.all_leaves(
                    |node| wanted(collider.world_box(node)),
                    |leaf| visit(collider.world_triangle(shape, leaf), group.first + index),
                )
            })
        })
    }

    /// Seeks the triangle that costs least, and less than `to_beat`, in the cheapest boxes first.
    /// Nothing in a box may cost less than the box. `try_triangle` is given the corners, the
    /// collider and the cost to beat, and returns the cost if it does.
    #[inline]
    pub(crate) fn seek_least(
        &self,
        filter: Filter,
        mut to_beat: f32,
        cost_of_box: impl Fn(Corners) -> f32,
        try_triangle: impl FnMut([Vec3; 3], u32, f32) -> Option<f32>,
    ) {
        let try_triangle = RefCell::new(try_triangle);
        let search_collider = |group: &Colliders, index: u32, to_beat: f32| {
            let collider = &group.list[index as usize];
            if !filter.admits(collider) {
                return None;
            }
            let shape = &self.bulk.shapes[collider.shape as usize];
            shape.least_cost(
                to_beat,
                |node, _| cost_of_box(collider.world_box(node)),
                |leaf, to_beat| {
                    let corners = collider.world_triangle(shape, leaf);
                    try_triangle.borrow_mut()(corners, group.first + index, to_beat)
                },
            )
        };
        for group in self.groups(filter) {
            let found = group.tree.find_best(
                to_beat,
                |node, _| cost_of_box(corners_of(node)),
                |index, to_beat| search_collider(group, index, to_beat),
            );
            to_beat = found.map_or(to_beat, |(_, cost)| cost);
        }
    }
}
