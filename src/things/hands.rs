//! Picking things up, carrying them and letting them go.

use glam::Vec3;

use super::blueprint::Blueprint;
use super::grabbable::is_small;
use super::hold::Hold;
use super::scenery::Source;
use super::state::{ThingEvent, Things};
use crate::level::physics::RigidBody;
use crate::math::Pose;
use crate::player::Simulation;
use crate::settings::Side;
use crate::world::NodeId;

/// How near a hand must be to a thing, and how near the eyes must be to one that they look at.
const HAND_REACH: f32 = 0.1;
const GAZE_REACH: f32 = 2.5;
/// A surface within these metres of a thing is what it stands on or against, and hides nothing.
const WALL_TOLERANCE: f32 = 0.005;
/// A loose thing that is not small can be lifted up to these kilograms.
const MAX_LIFTED_MASS: f32 = 100.0;
/// The gaze carries a thing this far from the eyes, and its own radius farther ahead.
const CARRY_OFFSET: Vec3 = Vec3::new(-0.15, -0.2, -0.55);

#[derive(Clone, Copy, PartialEq)]
pub enum Holder {
    Hand(Side),
    /// For a player at a desk, who has no hand that reaches.
    Gaze,
}

impl Holder {
    pub const ALL: [Self; 3] = [Self::Hand(Side::Left), Self::Hand(Side::Right), Self::Gaze];

    pub fn index(self) -> usize {
        match self {
            Self::Hand(side) => side.index(),
            Self::Gaze => 2,
        }
    }
}

fn to_rapier(pose: Pose) -> rapier3d::prelude::Pose {
    rapier3d::prelude::Pose::from_parts(pose.position, pose.rotation.normalize())
}

impl Things {
    /// Takes a holder's pose in stage space. One that is not tracked stays where it was.
    pub fn track(&mut self, holder: Holder, pose: Option<Pose>) {
        let known = &mut self.holders[holder.index()];
        *known = pose.unwrap_or(*known);
    }

    pub fn is_holding(&self, holder: Holder) -> bool {
        self.holds[holder.index()].is_some()
    }

    fn holder_pose(&self, player: &Simulation, holder: Holder) -> Pose {
        player.output().world_from_stage * self.holders[holder.index()]
    }

    /// The thing that a node is a part of, if the player can pick that up now.
    fn thing_to_take(&mut self, player: &Simulation, node: NodeId) -> Option<u32> {
        let ground = player.ground_node().map(|it| it.0);
        if let Some(&index) = self.thing_of.get(&node.0) {
            let blueprint = &self.loose()[index].blueprint;
            let is_light = is_small(blueprint.rest_bounds) || blueprint.mass <= MAX_LIFTED_MASS;
            return (is_light && ground.is_none_or(|it| !blueprint.members.contains(&it)))
                .then_some(blueprint.node);
        }
        if !is_small(self.tree.bounds(node.0)) {
            return None;
        }
        let source = Source {
            level: &self.level,
            tree: &self.tree,
            world: player.judge().world(),
        };
        let thing = (*self
            .grabbable
            .entry(node.0)
            .or_insert_with(|| source.thing_of(node.0)))?;
        ground
            .is_none_or(|it| !self.tree.subtree(thing).contains(&it))
            .then_some(thing)
    }

    /// The node of the thing that a holder would pick up.
    pub fn within_reach(&mut self, player: &Simulation, holder: Holder) -> Option<u32> {
        let (world, pose) = (player.judge().world(), self.holder_pose(player, holder));
        if holder == Holder::Gaze {
            let hit = world.cast_at_drawn(pose.position, pose.forward(), &player.output().doors)?;
            return (hit.point.distance(pose.position) <= GAZE_REACH)
                .then(|| self.thing_to_take(player, hit.node))?;
        }
        let nearest = world.nearest_node(pose.position, HAND_REACH, |it| {
            self.thing_to_take(player, it).is_some()
        })?;
        // What is within reach may still be behind a wall.
        let node = self.thing_to_take(player, nearest)?;
        let bounds = self
            .thing_of
            .get(&node)
            .map_or(self.tree.bounds(node), |&it| self.loose()[it].bounds);
        let near_side = pose
            .position
            .clamp(bounds.min, bounds.max)
            .move_towards(pose.position, WALL_TOLERANCE);
        let between = player
            .judge()
            .body()
            .obstacle_between(pose.position, near_side);
        between
            .is_none_or(|hit| is_small(self.tree.bounds(hit.node.0)))
            .then_some(node)
    }

    /// Makes a node loose, with all under it that is not loose already.
    pub(super) fn loosen(&mut self, player: &Simulation, node: u32) {
        let members = Vec::from_iter(
            self.tree
                .members(node)
                .into_iter()
                .filter(|it| !self.thing_of.contains_key(it)),
        );
        if members
            .iter()
            .all(|&it| self.tree.own_instances(&self.level, it).next().is_none())
        {
            return;
        }
        let own_shapes = self
            .level
            .physics
            .fixed
            .iter()
            .filter(|it| members.contains(&it.node));
        let body = RigidBody {
            node,
            colliders: own_shapes.cloned().collect(),
            members,
            ..RigidBody::default()
        };
        self.add(
            player.judge().world(),
            Blueprint::new(&self.level, &self.tree, &body).into(),
        );
    }

    /// Picks up the thing of [`Self::within_reach`], also out of the other hand. Returns whether there
    /// was one.
    pub fn grab(&mut self, player: &Simulation, holder: Holder) -> bool {
        let Some(node) = self
            .within_reach(player, holder)
            .filter(|_| !self.is_holding(holder))
        else {
            return false;
        };
        if !self.thing_of.contains_key(&node) {
            self.loosen(player, node);
        }
        let pose = self.holder_pose(player, holder);
        let (Some(&index), Some(solver)) = (self.thing_of.get(&node), &self.solver) else {
            return false;
        };
        let mut target = *solver.body(index).position();
        if holder == Holder::Gaze {
            target.translation = pose.transform_point(
                CARRY_OFFSET + Vec3::NEG_Z * solver.things[index].blueprint.radius(),
            );
        }
        for hold in &mut self.holds {
            hold.take_if(|hold| hold.thing == index);
        }
        self.holds[holder.index()] = Some(Hold::new(index, to_rapier(pose), target));
        self.events.push(ThingEvent::Grab(NodeId(node)));
        true
    }

    /// Lets go, with this velocity or else the holder's own.
    pub fn release(&mut self, holder: Holder, velocity: Option<Vec3>) {
        if let (Some(hold), Some(solver)) = (self.holds[holder.index()].take(), &mut self.solver) {
            self.events.push(ThingEvent::Release(NodeId(
                solver.things[hold.thing].blueprint.node,
            )));
            let velocities =
                velocity.map_or_else(|| hold.velocities(solver), |it| [it, Vec3::ZERO]);
            hold.release(solver, velocities);
        }
    }

    pub(super) fn follow_holders(&mut self, player: &Simulation, has_jumped: bool, dt: f32) {
        for holder in Holder::ALL {
            let pose = to_rapier(self.holder_pose(player, holder));
            let (Some(hold), Some(solver)) = (&mut self.holds[holder.index()], &mut self.solver)
            else {
                continue;
            };
            if has_jumped {
                let body = player.judge().body();
                let source = Source {
                    level: &self.level,
                    tree: &self.tree,
                    world: body.world,
                };
                hold.jump(
                    solver,
                    source,
                    pose,
                    player.output().head.position,
                    body.solid.layers,
                );
            }
            if !hold.follow(solver, pose, dt) {
                self.release(holder, None);
            }
        }
    }
}
