//! Kinematic nodes: animating them, refitting their BVH, and points that are attached to them.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use parry3d::bounding_volume::Aabb;

use super::World;
use super::collider::{AABB_MARGIN, ColliderTransform, NodeId, Shape};
use crate::error::{Error, Result};
use crate::level::{Instance, Mover, MoverDriver};
use crate::math::Bounds;

/// Nothing moves farther out than this, so that every sum stays finite.
const MAX_COORDINATE: f32 = 1e9;

/// Where a node that can move is now.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Motion {
    /// The node. All under it goes with it, unless that has a motion of its own.
    pub node: NodeId,
    /// Takes the node's points from where they were when the world was made to where they are.
    pub world_from_rest: Affine3A,
}

impl Motion {
    pub(super) fn at_rest(mover: &Mover) -> Self {
        Self {
            node: NodeId(mover.node),
            world_from_rest: Affine3A::IDENTITY,
        }
    }
}

/// A moving collider's pose when the world was made.
pub struct RestPose {
    mover: u32,
    rest_from_mesh: Affine3A,
    mesh_bounds: Bounds,
}

impl RestPose {
    pub fn new(mover: u32, instance: &Instance, shape: &Shape) -> Self {
        Self {
            mover,
            rest_from_mesh: instance.world_from_mesh,
            mesh_bounds: shape.bounds(),
        }
    }
}

/// A point that is attached to a mover and goes with it, or is static if it has none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AttachedPoint {
    pub mover: Option<u32>,
    /// The point in world space when its mover is in the rest pose.
    pub rest_position: Vec3,
    /// The point's position in world space at the last `Body::update_attachment`.
    pub last_position: Vec3,
}

impl AttachedPoint {
    pub fn fixed(point: Vec3) -> Self {
        Self {
            mover: None,
            rest_position: point,
            last_position: point,
        }
    }
}

fn is_in_range(transform: &Affine3A) -> bool {
    let axes = transform.matrix3.abs();
    let sum = axes.x_axis + axes.y_axis + axes.z_axis + transform.translation.abs();
    sum.element_sum() < MAX_COORDINATE
}

impl World {
    /// One motion for each node that is animated or [movable](crate::NodeOptions::movable).
    pub fn motions(&self) -> &[Motion] {
        &self.motions
    }

    /// Gives [movable](crate::NodeOptions::movable) nodes new transforms, in the place of those
    /// that they were added with. It allocates nothing. It fails at the first node that is not
    /// movable or whose transform is not finite, and those before that one have moved.
    pub fn move_nodes(
        &mut self,
        moves: impl IntoIterator<Item = (NodeId, Affine3A)>,
    ) -> Result<(), Error> {
        let outcome = moves
            .into_iter()
            .try_for_each(|(node, transform)| self.move_node(node, transform));
        self.refit();
        outcome
    }

    fn move_node(&mut self, node: NodeId, world_from_mesh: Affine3A) -> Result<()> {
        let fail = |what, remedy| {
            Err(Error::input(what, remedy).at(format!("node `{}`", self.node_name(node))))
        };
        let Some(index) = self
            .mover_of(node)
            .filter(|&index| self.movers[index as usize].driver == MoverDriver::Host)
        else {
            return fail("it is not movable", "add it with NodeOptions::movable");
        };
        let world_from_rest = world_from_mesh * self.movers[index as usize].node_from_rest;
        if !is_in_range(&world_from_rest) {
            return fail(
                "its transform is not finite, or huge",
                "use numbers below 1e9",
            );
        }
        self.motions[index as usize].world_from_rest = world_from_rest;
        Ok(())
    }

    pub(crate) fn movers(&self) -> &[Mover] {
        &self.movers
    }

    /// Puts all that is animated back in its rest pose, as it was loaded.
    pub(crate) fn reset_to_rest(&mut self) {
        self.animate(None, |_| 0.0);
    }

    /// This world with every mover in its rest pose, which is the pose that markers are placed in.
    pub(crate) fn at_rest(self: &Arc<Self>) -> Arc<Self> {
        let mut world = self.clone();
        if self
            .motions
            .iter()
            .any(|it| it.world_from_rest != Affine3A::IDENTITY)
        {
            let copy = Arc::make_mut(&mut world);
            copy.motions = self.movers.iter().map(Motion::at_rest).collect();
            copy.refit();
        }
        world
    }

    /// Poses the looping animations at `clock` seconds, or at rest for `None`, and opens each door
    /// as far as `openness` says for its index among the doors.
    pub(crate) fn animate(&mut self, clock: Option<f64>, openness: impl Fn(usize) -> f32) {
        for (index, mover) in self.movers.iter().enumerate() {
            let time = match (mover.driver, &mover.clip) {
                (MoverDriver::Loop, Some(clip)) => clock.map(|clock| clip.looped_time(clock)),
                (
                    MoverDriver::Door {
                        candidate: claim,
                        shut,
                        open,
                    },
                    _,
                ) => {
                    let openness = self.door_of_candidate(claim).map_or(0.0, &openness);
                    (openness > 0.0).then_some(shut + (open - shut) * openness)
                }
                _ => continue,
            };
            let mut world_from_rest =
                time.map_or(Affine3A::IDENTITY, |time| mover.moved_from_rest(time));
            if let Some(parent) = mover.parent {
                world_from_rest = self.motions[parent as usize].world_from_rest * world_from_rest;
            }
            if is_in_range(&world_from_rest) {
                self.motions[index].world_from_rest = world_from_rest;
            }
        }
        self.refit();
    }

    /// Updates the moving colliders' transforms from the motions, and refits their BVH.
    fn refit(&mut self) {
        let colliders = self.moving.list.iter_mut().zip(self.rest_poses.iter());
        for (index, (collider, rest_pose)) in (0..).zip(colliders) {
            let world_from_mesh =
                self.motions[rest_pose.mover as usize].world_from_rest * rest_pose.rest_from_mesh;
            let Bounds { min, max } = rest_pose
                .mesh_bounds
                .transformed(&world_from_mesh)
                .grown(AABB_MARGIN);
            collider.transform = Some(ColliderTransform::new(world_from_mesh));
            self.moving
                .bvh
                .insert_or_update_partially(Aabb::new(min, max), index, 0.0);
            self.bounds = self.bounds.union(Bounds { min, max });
        }
        self.moving.bvh.refit_without_opt();
    }

    /// Whether the AABB of any moving collider overlaps this region.
    pub(crate) fn has_mover_in(&self, Bounds { min, max }: Bounds) -> bool {
        self.moving
            .bvh
            .intersect_aabb(&Aabb::new(min, max))
            .next()
            .is_some()
    }

    /// The area of a mover's AABB at rest, in square metres, as seen from above.
    pub(crate) fn footprint_area(&self, mover: u32) -> f32 {
        let parts = self.rest_poses.iter().filter(|part| part.mover == mover);
        let boxes = parts.map(|part| part.mesh_bounds.transformed(&part.rest_from_mesh));
        boxes
            .reduce(Bounds::union)
            .map_or(0.0, |all| all.size().x * all.size().z)
    }

    pub(crate) fn mover_of(&self, node: NodeId) -> Option<u32> {
        self.shared.nodes.get(node.0 as usize)?.mover
    }

    pub(crate) fn world_from_rest(&self, mover: Option<u32>) -> Affine3A {
        mover.map_or(Affine3A::IDENTITY, |mover| {
            self.motions[mover as usize].world_from_rest
        })
    }

    /// Attaches a point, given where it is now, to this node.
    pub(crate) fn attach(&self, point: Vec3, node: NodeId) -> AttachedPoint {
        let mover = self.mover_of(node);
        let rest_position = self
            .world_from_rest(mover)
            .inverse()
            .transform_point3(point);
        if mover.is_some() && rest_position.is_finite() {
            AttachedPoint {
                mover,
                rest_position,
                last_position: point,
            }
        } else {
            AttachedPoint::fixed(point)
        }
    }

    /// Where an attached point is now.
    pub(crate) fn attached_position(&self, attached: AttachedPoint) -> Vec3 {
        match attached.mover {
            Some(_) => self
                .world_from_rest(attached.mover)
                .transform_point3(attached.rest_position),
            None => attached.rest_position,
        }
    }

    /// The yaw by which the point's mover has turned from rest, however that has tilted.
    pub(crate) fn attached_yaw(&self, attached: AttachedPoint) -> f32 {
        let axes = self.world_from_rest(attached.mover).matrix3;
        (axes.z_axis.x - axes.x_axis.z).atan2(axes.x_axis.x + axes.z_axis.z)
    }
}
