//! Kinematic nodes: animating them, refitting their BVH, and points that are attached to them.

use glam::{Affine3A, Vec3};
use parry3d::bounding_volume::Aabb;

use super::World;
use super::collider::{BOX_MARGIN, NodeId, Placement, Shape};
use crate::error::{Error, Result};
use crate::level::{Drive, Instance, Mover};
use crate::math::Bounds;

/// Nothing moves farther out than this, so that every sum stays finite.
const FARTHEST: f32 = 1e9;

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
pub struct AtRest {
    mover: u32,
    rest_from_mesh: Affine3A,
    in_mesh: Bounds,
}

impl AtRest {
    pub fn of(mover: u32, instance: &Instance, shape: &Shape) -> Self {
        Self {
            mover,
            rest_from_mesh: instance.world_from_mesh,
            in_mesh: shape.bounds(),
        }
    }
}

/// A point that is attached to a mover and goes with it, or is static if it has none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Perch {
    pub mover: Option<u32>,
    /// The point in world space when its mover is in the rest pose.
    pub at_rest: Vec3,
    /// The point's position in world space at the last `Body::update_attachment`.
    pub last_seen: Vec3,
}

impl Perch {
    pub fn still(point: Vec3) -> Self {
        Self {
            mover: None,
            at_rest: point,
            last_seen: point,
        }
    }
}

fn is_sound(transform: &Affine3A) -> bool {
    let axes = transform.matrix3.abs();
    let sum = axes.x_axis + axes.y_axis + axes.z_axis + transform.translation.abs();
    sum.element_sum() < FARTHEST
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
            .filter(|&index| self.movers[index as usize].drive == Drive::Host)
        else {
            return fail("it is not movable", "add it with NodeOptions::movable");
        };
        let world_from_rest = world_from_mesh * self.movers[index as usize].node_from_rest;
        if !is_sound(&world_from_rest) {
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
    pub(crate) fn rest(&mut self) {
        self.animate(None, |_| 0.0);
    }

    /// Poses the looping animations at `clock` seconds, or at rest for `None`, and opens each door
    /// as far as `openness` says for its index among the doors.
    pub(crate) fn animate(&mut self, clock: Option<f64>, openness: impl Fn(usize) -> f32) {
        for (index, mover) in self.movers.iter().enumerate() {
            let time = match (mover.drive, &mover.clip) {
                (Drive::Loop, Some(clip)) => clock.map(|clock| clip.time_in_loop(clock)),
                (Drive::Door { claim, shut, open }, _) => {
                    let openness = self.door_of_claim(claim).map_or(0.0, &openness);
                    (openness > 0.0).then_some(shut + (open - shut) * openness)
                }
                _ => continue,
            };
            let mut world_from_rest =
                time.map_or(Affine3A::IDENTITY, |time| mover.moved_from_rest(time));
            if let Some(parent) = mover.parent {
                world_from_rest = self.motions[parent as usize].world_from_rest * world_from_rest;
            }
            if is_sound(&world_from_rest) {
                self.motions[index].world_from_rest = world_from_rest;
            }
        }
        self.refit();
    }

    /// Updates the moving colliders' transforms from the motions, and refits their BVH.
    fn refit(&mut self) {
        let colliders = self.moving.list.iter_mut().zip(self.at_rest.iter());
        for (index, (collider, rest_pose)) in (0..).zip(colliders) {
            let world_from_mesh =
                self.motions[rest_pose.mover as usize].world_from_rest * rest_pose.rest_from_mesh;
            let Bounds { min, max } = rest_pose
                .in_mesh
                .transformed(&world_from_mesh)
                .grown(BOX_MARGIN);
            collider.placement = Some(Placement::of(world_from_mesh));
            self.moving
                .tree
                .insert_or_update_partially(Aabb::new(min, max), index, 0.0);
            self.bounds = self.bounds.union(Bounds { min, max });
        }
        self.moving.tree.refit_without_opt();
    }

    /// Whether the AABB of any moving collider overlaps this region.
    pub(crate) fn moves_within(&self, Bounds { min, max }: Bounds) -> bool {
        self.moving
            .tree
            .intersect_aabb(&Aabb::new(min, max))
            .next()
            .is_some()
    }

    /// The area of a mover's AABB at rest, in square metres, as seen from above.
    pub(crate) fn footprint_of(&self, mover: u32) -> f32 {
        let parts = self.at_rest.iter().filter(|part| part.mover == mover);
        let boxes = parts.map(|part| part.in_mesh.transformed(&part.rest_from_mesh));
        boxes
            .reduce(Bounds::union)
            .map_or(0.0, |all| all.size().x * all.size().z)
    }

    pub(crate) fn mover_of(&self, node: NodeId) -> Option<u32> {
        self.bulk.nodes.get(node.0 as usize)?.mover
    }

    pub(crate) fn world_from_rest(&self, mover: Option<u32>) -> Affine3A {
        mover.map_or(Affine3A::IDENTITY, |mover| {
            self.motions[mover as usize].world_from_rest
        })
    }

    /// Attaches a point, given where it is now, to this node.
    pub(crate) fn perch(&self, point: Vec3, node: NodeId) -> Perch {
        let mover = self.mover_of(node);
        let rest_position = self
            .world_from_rest(mover)
            .inverse()
            .transform_point3(point);
        if mover.is_some() && rest_position.is_finite() {
            Perch {
                mover,
                at_rest: rest_position,
                last_seen: point,
            }
        } else {
            Perch::still(point)
        }
    }

    /// Where an attached point is now.
    pub(crate) fn locate(&self, attached: Perch) -> Vec3 {
        match attached.mover {
            Some(_) => self
                .world_from_rest(attached.mover)
                .transform_point3(attached.at_rest),
            None => attached.at_rest,
        }
    }

    /// The yaw by which the point's mover has turned from rest, however that has tilted.
    pub(crate) fn turn_of(&self, attached: Perch) -> f32 {
        let axes = self.world_from_rest(attached.mover).matrix3;
        (axes.z_axis.x - axes.x_axis.z).atan2(axes.x_axis.x + axes.z_axis.z)
    }
}
