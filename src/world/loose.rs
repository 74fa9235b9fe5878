//! Editing a world in play: taking nodes out, placing loose things, and finding what a hand is near.

use std::ops::Range;

use glam::{Affine3A, Vec3};
use parry3d::bounding_volume::Aabb;
use parry3d::query::PointQuery;
use parry3d::shape::Triangle;

use super::World;
use super::collider::{
    AABB_MARGIN, Collider, ColliderTransform, NodeId, UNBOUNDED_NORMAL_Y, node_aabb,
};
use super::edits::{Edits, NodeEdit};
use super::filter::Filter;
use super::traversal::AabbCorners;
use crate::math::Bounds;

/// The loose colliders of one thing.
pub struct LooseColliders(Range<u32>);

impl World {
    pub(crate) fn edit_of(&self, node: NodeId) -> NodeEdit {
        self.edits.of(node)
    }

    pub(crate) fn set_edit(&mut self, nodes: &[u32], edit: NodeEdit, is_set: bool) {
        self.edits
            .nodes
            .resize(self.shared.nodes.len(), NodeEdit::empty());
        for &node in nodes {
            self.edits.nodes[node as usize].set(edit, is_set);
        }
    }

    pub(crate) fn has_edits(&self) -> bool {
        !self.edits.nodes.is_empty()
    }

    pub(crate) fn clear_edits(&mut self) {
        self.edits = Edits::default();
    }

    /// Makes loose copies of the colliders of these sorted nodes, which lie within `bounds`. They are
    /// in use once they have been placed.
    pub(crate) fn add_loose(
        &mut self,
        nodes: &[u32],
        Bounds { min, max }: Bounds,
    ) -> LooseColliders {
        let Edits {
            loose,
            rest_from_mesh,
            ..
        } = &mut self.edits;
        let first = loose.list.len() as u32;
        let still = &self.shared.static_colliders;
        for index in still.bvh.intersect_aabb(&Aabb::new(min, max)) {
            let collider = &still.list[index as usize];
            if nodes.binary_search(&collider.node.0).is_ok() {
                let transform = collider.transform.as_ref();
                rest_from_mesh.push(transform.map_or(Affine3A::IDENTITY, |it| it.world_from_mesh));
                loose.list.push(Collider {
                    is_loose: true,
                    max_normal_y: UNBOUNDED_NORMAL_Y,
                    ..collider.clone()
                });
            }
        }
        LooseColliders(first..loose.list.len() as u32)
    }

    /// Puts a loose thing somewhere. A ghost stops neither the body nor the arc. Queries need a
    /// [`Self::refit_loose`] first.
    pub(crate) fn place_loose(
        &mut self,
        colliders: &LooseColliders,
        world_from_rest: Affine3A,
        is_ghost: bool,
    ) {
        let Edits {
            loose,
            rest_from_mesh,
            ..
        } = &mut self.edits;
        for index in colliders.0.clone() {
            let collider = &mut loose.list[index as usize];
            let world_from_mesh = world_from_rest * rest_from_mesh[index as usize];
            let bounds = self.shared.shapes[collider.shape as usize].bounds();
            let Bounds { min, max } = bounds.transformed(&world_from_mesh).grown(AABB_MARGIN);
            collider.transform = Some(ColliderTransform::new(world_from_mesh));
            collider.is_ghost = is_ghost;
            loose
                .bvh
                .insert_or_update_partially(Aabb::new(min, max), index, 0.0);
            if !is_ghost {
                self.bounds = self.bounds.union(Bounds { min, max });
            }
        }
    }

    pub(crate) fn remove_loose(&mut self, colliders: &LooseColliders) {
        for index in colliders.0.clone() {
            self.edits.loose.bvh.remove(index);
        }
    }

    pub(crate) fn refit_loose(&mut self) {
        self.edits.loose.bvh.refit_without_opt();
    }

    /// The node whose surface is nearest to `point`, within `reach`, of those that are `wanted`. A
    /// point that is deep inside a collider's AABB counts as just within reach.
    pub(crate) fn nearest_node(
        &self,
        point: Vec3,
        reach: f32,
        mut wanted: impl FnMut(NodeId) -> bool,
    ) -> Option<NodeId> {
        let filter = Filter {
            ghosts: true,
            moving: false,
            foliage: false,
            ..Filter::ALL
        };
        let distance_to =
            |(min, max): AabbCorners| point.clamp(min.into(), max.into()).distance(point);
        let mut nearest: Option<(f32, NodeId)> = None;
        for set in self.collider_sets(filter) {
            for index in set.bvh.leaves(|node| distance_to(node_aabb(node)) <= reach) {
                let collider = &set.list[index as usize];
                if !self.accepts(filter, collider) || !wanted(collider.node) {
                    continue;
                }
                let shape = &self.shared.shapes[collider.shape as usize];
                let distance = shape.find_min_cost(
                    reach,
                    |node, _| distance_to(collider.world_aabb(node)),
                    |leaf, _| {
                        let [a, b, c] = collider.world_triangle(shape, leaf);
                        Some(Triangle::new(a, b, c).distance_to_local_point(point, true))
                            .filter(|distance| distance.is_finite())
                    },
                );
                let is_inside = set
                    .bvh
                    .leaf_node(index)
                    .is_some_and(|leaf| distance_to(node_aabb(leaf)) == 0.0);
                if let Some(distance) = distance.or(is_inside.then_some(reach))
                    && nearest.is_none_or(|(least, _)| distance < least)
                {
                    nearest = Some((distance, collider.node));
                }
            }
        }
        nearest.map(|(_, node)| node)
    }
}
