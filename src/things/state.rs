//! The loose things of one level, and the order of their updates within a frame.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Affine3A, Vec3};
use rayon::prelude::*;

use super::blueprint::Blueprint;
use super::hold::Hold;
use super::impact::Impact;
use super::player_contact::PlayerShape;
use super::scenery::Source;
use super::solver::{Outcome, STEP, Solver, Thing};
use crate::level::{Level, NodeTree};
use crate::math::{Bounds, Pose};
use crate::player::{Event, Simulation};
use crate::world::{NodeEdit, NodeId, World};

/// A longer frame loses time, so that catching up never makes the next one longer still.
const MAX_FRAME_SECONDS: f32 = 0.25;
/// A frame that is a step long but for rounding makes that step.
const STEP_TOLERANCE: f32 = 1e-3;
/// A player who has moved these metres pushes things for these seconds.
const MIN_PLAYER_MOVE: f32 = 0.02;
const PUSH_SECONDS: f32 = 0.3;
/// A thing under these metres leaves too little shade behind to bake the light again for.
const MIN_SHADING_SIZE: f32 = 0.2;
/// The middle of a thing's bounds is found from about this many of its vertices.
const SAMPLED_VERTICES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ThingEvent {
    Grab(NodeId),
    Release(NodeId),
    /// A thing has come to rest, with the middle of its AABB at this point.
    Rest(NodeId, Vec3),
    /// A thing has hit something, or been hit. It is heard, and not printed.
    Impact(Impact),
}

pub struct Things {
    pub(super) level: Arc<Level>,
    pub(super) tree: NodeTree,
    /// The things that the level declares.
    declared: Vec<Arc<Blueprint>>,
    /// `None` until something is loose.
    pub(super) solver: Option<Box<Solver>>,
    /// The index among the solver's things of the one that each node goes with.
    pub(super) thing_of: HashMap<u32, usize>,
    /// For each node that a hand has come near, the thing that it is a part of, if any.
    pub(super) grabbable: HashMap<u32, Option<u32>>,
    pub(super) holds: [Option<Hold>; 3],
    /// The holders' poses in stage space, as they were last tracked.
    pub(super) holders: [Pose; 3],
    world_from_stage: Pose,
    /// Where the feet were when they last moved, and the seconds since.
    last_move: (Vec3, f32),
    /// The time that has passed, and has not been stepped.
    unspent: f32,
    was_idle: bool,
    pub(super) hidden: Vec<u32>,
    pub(super) marked: Vec<u32>,
    /// The nodes that are in the baked light, and have left their places.
    moved_nodes: Vec<u32>,
    pub(super) events: Vec<ThingEvent>,
}

impl Default for Things {
    fn default() -> Self {
        Self::with_tree(Level::empty().into(), NodeTree::default())
    }
}

fn bounds_centre(source: Source, thing: &Thing) -> Vec3 {
    let members = thing.blueprint.members.iter();
    let points = members
        .flat_map(|&it| source.tree.own_instances(source.level, it))
        .flat_map(|instance| {
            let transform = thing.world_from_rest * instance.world_from_mesh;
            let positions = &source.level.mesh_of(instance).geometry.positions;
            let sampled = positions
                .iter()
                .step_by((positions.len() / SAMPLED_VERTICES) | 1);
            sampled.map(move |&it| transform.transform_point3(it))
        });
    Bounds::from_points(points).centre()
}

impl Things {
    fn with_tree(level: Arc<Level>, tree: NodeTree) -> Self {
        let blueprint = |body| Arc::new(Blueprint::new(&level, &tree, body));
        Self {
            declared: level.physics.bodies.par_iter().map(blueprint).collect(),
            level,
            tree,
            solver: None,
            thing_of: HashMap::new(),
            grabbable: HashMap::new(),
            holds: [const { None }; 3],
            holders: [Pose::default(); 3],
            world_from_stage: Pose::default(),
            last_move: (Vec3::ZERO, 0.0),
            unspent: 0.0,
            was_idle: true,
            hidden: Vec::new(),
            marked: Vec::new(),
            moved_nodes: Vec::new(),
            events: Vec::new(),
        }
    }

    /// Makes the shapes of a level's bodies, which can take longer than a frame. `world` is the level's.
    pub fn new(level: Arc<Level>, world: &World) -> Self {
        let tree = NodeTree::new(&level);
        let mut things = Self::with_tree(level, tree);
        things.add_declared(world);
        things
    }

    pub fn level(&self) -> &Arc<Level> {
        &self.level
    }

    pub fn tree(&self) -> &NodeTree {
        &self.tree
    }

    pub fn moved_nodes(&self) -> &[u32] {
        &self.moved_nodes
    }

    pub fn has_loose(&self) -> bool {
        self.solver.is_some()
    }

    pub fn take_events(&mut self) -> impl Iterator<Item = ThingEvent> {
        self.events.drain(..)
    }

    pub(super) fn loose(&self) -> &[Thing] {
        self.solver.as_ref().map_or(&[], |solver| &solver.things)
    }

    /// The transform from where a node was loaded to where it is, if it is loose.
    pub fn world_from_rest(&self, node: u32) -> Option<Affine3A> {
        Some(self.loose()[*self.thing_of.get(&node)?].world_from_rest)
    }

    /// The middle of the thing that a node goes with, if it is loose.
    pub fn centre_of(&self, node: NodeId) -> Option<Vec3> {
        Some(self.loose()[*self.thing_of.get(&node.0)?].bounds.centre())
    }

    /// Lists in order the nodes that are loose, each with its transform, and those that are hidden.
    pub fn list_taken(&self, taken: &mut Vec<(u32, Option<Affine3A>)>) {
        taken.extend(self.hidden.iter().map(|&node| (node, None)));
        for thing in self.loose() {
            let shown = thing
                .blueprint
                .members
                .iter()
                .filter(|it| self.hidden.binary_search(it).is_err());
            taken.extend(shown.map(|&node| (node, Some(thing.world_from_rest))));
        }
        taken.sort_unstable_by_key(|it| it.0);
    }

    fn add_declared(&mut self, world: &World) {
        for blueprint in self.declared.clone() {
            self.add(world, blueprint);
        }
    }

    /// Adds a thing to the solver, and returns its index.
    pub(super) fn add(&mut self, world: &World, blueprint: Arc<Blueprint>) -> usize {
        let source = Source {
            level: &self.level,
            tree: &self.tree,
            world,
        };
        let index = self.loose().len();
        self.thing_of
            .extend(blueprint.members.iter().map(|&node| (node, index)));
        // The first thing to move asks for a bake whatever its size, since it needs light in mid-air.
        if !self.level.nodes[blueprint.node as usize].is_loose
            && (self.moved_nodes.is_empty()
                || blueprint.rest_bounds.size().max_element() >= MIN_SHADING_SIZE)
        {
            self.moved_nodes.extend(&blueprint.members);
        }
        let solver = self
            .solver
            .get_or_insert_with(|| Solver::new(source).into());
        solver.add(source, blueprint);
        index
    }

    /// Puts everything back, and leaves it still.
    pub fn freeze(&mut self, player: &mut Simulation) {
        let Some(solver) = self.solver.take() else {
            return;
        };
        let held = self.holds.iter_mut().filter_map(Option::take);
        self.events.extend(
            held.map(|it| ThingEvent::Release(NodeId(solver.things[it.thing].blueprint.node))),
        );
        self.thing_of.clear();
        self.moved_nodes.clear();
        let mut has_returned = false;
        for thing in &solver.things {
            if let Some(colliders) = &thing.colliders {
                let world = player.world_mut();
                world.set_edit(&thing.blueprint.members, NodeEdit::LOOSE, false);
                world.remove_loose(colliders);
                has_returned = true;
            }
        }
        if has_returned {
            player.solids_have_returned();
        }
    }

    /// Puts everything back. What the level declares loose falls again.
    pub fn tidy(&mut self, player: &mut Simulation) {
        self.freeze(player);
        self.add_declared(player.judge().world());
    }

    /// Takes over the poses and the holds of `old`, whose level was this one with other marks.
    pub fn take_over(&mut self, mut old: Self, player: &mut Simulation) {
        let is_same_file = self.level.origin == old.level.origin
            && self.level.catalogue.scene_node_count == old.level.catalogue.scene_node_count;
        let Some(old_solver) = old.solver.take().filter(|_| is_same_file) else {
            return;
        };
        (self.holders, self.world_from_stage, self.last_move) =
            (old.holders, old.world_from_stage, old.last_move);
        for (old_index, thing) in old_solver.things.iter().enumerate() {
            let node = thing.blueprint.node;
            let was_grabbed = !old.level.nodes[node as usize].is_loose;
            if was_grabbed
                && !self.thing_of.contains_key(&node)
                && !self.tree.bounds(node).is_empty()
            {
                self.loosen(player, node);
            }
            let (Some(&index), Some(solver)) = (self.thing_of.get(&node), &mut self.solver) else {
                let is_held = old.holds.iter().flatten().any(|it| it.thing == old_index);
                self.events
                    .extend(is_held.then_some(ThingEvent::Release(NodeId(node))));
                continue;
            };
            if thing.is_dormant {
                continue;
            }
            let body = old_solver.body(old_index);
            let shift =
                thing.blueprint.rest_pose().inverse() * solver.things[index].blueprint.rest_pose();
            solver.warp(index, *body.position() * shift);
            solver.wake(index).set_vels(*body.vels(), true);
            solver.things[index].rested_at = thing.rested_at;
            for (hold, old_hold) in self.holds.iter_mut().zip(&mut old.holds) {
                if let Some(mut taken) = old_hold.take_if(|it| it.thing == old_index) {
                    taken.thing = index;
                    *hold = Some(taken);
                }
            }
        }
    }

    /// Tells the player's world where the things are, and which are ghosts.
    pub fn update_world(&mut self, player: &mut Simulation) {
        let Some(solver) = &mut self.solver else {
            return;
        };
        let shape = PlayerShape::new(player, false);
        let (mut has_placed, mut has_solid_moved, mut has_solid_settled) = (false, false, false);
        for index in 0..solver.things.len() {
            let thing = &solver.things[index];
            if !thing.has_moved
                && !shape.is_near(thing.bounds)
                && (!thing.is_ghost || !thing.blueprint.is_large())
            {
                continue;
            }
            let is_held = self.holds.iter().flatten().any(|hold| hold.thing == index);
            let is_ghost = is_held || shape.passes_through(solver, index);
            let thing = &mut solver.things[index];
            let has_changed = std::mem::replace(&mut thing.is_ghost, is_ghost) != is_ghost;
            if !std::mem::take(&mut thing.has_moved) && !has_changed {
                continue;
            }
            let (world, blueprint) = (player.world_mut(), &thing.blueprint);
            let colliders = thing.colliders.get_or_insert_with(|| {
                world.set_edit(&blueprint.members, NodeEdit::LOOSE, true);
                world.add_loose(&blueprint.members, blueprint.rest_bounds)
            });
            world.place_loose(colliders, thing.world_from_rest, is_ghost);
            has_placed = true;
            has_solid_moved |= has_changed || !is_ghost;
            has_solid_settled |= has_changed || !is_ghost && !thing.is_awake;
        }
        if has_placed {
            player.world_mut().refit_loose();
        }
        if has_solid_moved {
            player.solids_have_moved(has_solid_settled);
        }
    }

    /// Advances by a frame, after the player has.
    pub fn step(&mut self, player: &mut Simulation, dt: f32) {
        let dt = dt.min(MAX_FRAME_SECONDS);
        let output = player.output();
        let stage_has_moved =
            std::mem::replace(&mut self.world_from_stage, output.world_from_stage)
                != output.world_from_stage;
        if self.solver.is_none() {
            return;
        }
        let is_jump = |event: &Event| {
            !matches!(
                event,
                Event::Refused(_) | Event::Contact(..) | Event::Door(_)
            )
        };
        let has_jumped =
            stage_has_moved && (player.is_jumping() || output.events.iter().any(is_jump));
        self.follow_holders(player, has_jumped, dt);
        self.last_move.1 += dt;
        if self.last_move.0.distance(output.stance.feet) > MIN_PLAYER_MOVE {
            self.last_move = (output.stance.feet, 0.0);
        }
        self.advance_solver(player, dt);
        self.update_world(player);
    }

    fn advance_solver(&mut self, player: &Simulation, dt: f32) {
        let Some(solver) = &mut self.solver else {
            return;
        };
        let source = Source {
            level: &self.level,
            tree: &self.tree,
            world: player.judge().world(),
        };
        let shape = PlayerShape::new(player, self.last_move.1 < PUSH_SECONDS);
        self.unspent += dt;
        let steps = (self.unspent / STEP + STEP_TOLERANCE) as u32;
        self.unspent = (self.unspent - steps as f32 * STEP).max(0.0);
        solver.follow_movers(source);
        for step in 1..=steps {
            shape.push(solver, STEP);
            if solver.is_idle() {
                self.was_idle = true;
                break;
            }
            // Each step ends at its own moment of the frame, so that what is steered moves evenly.
            let share = (1.0
                - (self.unspent + (steps - step) as f32 * STEP) / dt.max(f32::EPSILON))
            .max(0.0);
            for hold in self.holds.iter_mut().flatten() {
                hold.steer(solver, share);
            }
            let was_idle = std::mem::take(&mut self.was_idle);
            solver.scenery.prepare_step(
                &mut solver.physics,
                &player.output().doors,
                share,
                was_idle,
            );
            solver.step(source, |thing, outcome| {
                self.events.push(match outcome {
                    Outcome::Impact(impact) => ThingEvent::Impact(impact),
                    Outcome::Rest => {
                        ThingEvent::Rest(NodeId(thing.blueprint.node), bounds_centre(source, thing))
                    }
                });
            });
        }
        for thing in solver.things.iter_mut().filter(|thing| thing.is_awake) {
            let now = solver.physics.bodies[thing.body].position();
            thing.show_at(&thing.previous.lerp(now, self.unspent / STEP));
        }
        for hold in self.holds.iter().flatten() {
            let pose = hold.drawn_pose(solver);
            solver.things[hold.thing].show_at(&pose);
        }
    }
}
