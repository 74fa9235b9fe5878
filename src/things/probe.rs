//! Short ray casts at the level as it was loaded, which can skip any node.

use glam::Vec3;
use rapier3d::parry::query::{Ray, RayCast};
use rapier3d::parry::shape::Triangle;

use crate::math::Bounds;
use crate::world::{Filter, NavMeshes, NodeId, World, aabbs_overlap};

/// What stands still in the level as it was loaded, and is no foliage.
pub const STILL: Filter = Filter {
    as_loaded: true,
    moving: false,
    foliage: false,
    nav_meshes: NavMeshes::Ignored,
    ..Filter::ALL
};

#[derive(Clone, Copy)]
pub struct Crossing {
    pub point: Vec3,
    /// The triangle's unit normal, on the side that the segment came from.
    pub normal: Vec3,
    pub node: NodeId,
}

/// The first triangle of a `wanted` node between two points.
pub fn first_crossing(
    world: &World,
    filter: Filter,
    [from, to]: [Vec3; 2],
    wanted: impl Fn(NodeId) -> bool,
) -> Option<Crossing> {
    let (ray, region) = (Ray::new(from, to - from), Bounds::from_points([from, to]));
    let (mut first, mut limit) = (None, 1.0);
    world.visit_triangles(
        filter,
        |aabb| aabbs_overlap(region, aabb),
        |[a, b, c], collider| {
            let node = world.node_of(collider);
            if wanted(node)
                && let Some(hit) =
                    Triangle::new(a, b, c).cast_local_ray_and_get_normal(&ray, limit, true)
            {
                limit = hit.time_of_impact;
                first = Some(Crossing {
                    point: ray.point_at(limit),
                    normal: hit.normal,
                    node,
                });
            }
            true
        },
    );
    first
}
