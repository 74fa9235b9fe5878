//! A slow reference for pathfinding: a Dijkstra search over a grid, whose edges are found by
//! walking a real player with the stick.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::f32::consts::TAU;
use std::sync::Arc;

use arcstep::glam::{IVec2, Vec2, Vec3, Vec3Swizzles, ivec2};
use arcstep::settings::Transition;
use arcstep::{Input, Judge, Place, Simulation, World};

use super::test_level::settings;

/// The grid's cell size: finer than that of the program's own grid, and not a divisor of it.
const CELL_SIZE: f32 = 0.15;
const SPEED: f32 = 2.0;
const STEP_LENGTH: f32 = 0.08;
const MAX_DROP: f32 = 0.605;
/// Positions in one cell are the same node if they differ in height by less than this.
const HEIGHT_TOLERANCE: f32 = 0.12;

/// The positions that a player can walk to from a start, with their path lengths.
pub struct WalkOracle {
    player: Simulation,
    /// Each position that was reached, by grid cell, with the length of the path to it.
    cells: HashMap<IVec2, Vec<(Vec3, f32)>>,
}

fn cell_of(feet: Vec3) -> IVec2 {
    (feet.xz() / CELL_SIZE).floor().as_ivec2()
}

impl WalkOracle {
    /// Walks to everywhere within a path length of `max_length` metres.
    pub fn explore(world: &Arc<World>, start: Vec3, max_length: f32) -> Self {
        let changes = format!(
            "level.doors=open body.duck=false walk.relative_to=world walk.response=1000000 walk.speed={SPEED}"
        );
        let judge = Judge::new(world.clone(), settings(&changes)).unwrap();
        let mut search = Self {
            player: Simulation::starting_at(judge, Place::new(start, 0.0)),
            cells: HashMap::new(),
        };
        search.player.step(&Input::default(), 0.01);
        search.cells.insert(cell_of(start), vec![(start, 0.0)]);
        let mut nodes = vec![start];
        let mut queue = BinaryHeap::from([Reverse((0f32.to_bits(), 0))]);
        while let Some(Reverse((length, index))) = queue.pop() {
            let from = nodes[index];
            for octant in [0, 2, 4, 6, 1, 3, 5, 7] {
                let next = cell_of(from)
                    + Vec2::from_angle(octant as f32 * TAU / 8.0)
                        .round()
                        .as_ivec2();
                let goal = (next.as_vec2() + 0.5) * CELL_SIZE;
                if search.is_visited(Vec3::new(goal.x, from.y, goal.y)) {
                    continue;
                }
                let Some(to) = search.walk(from, goal).filter(|&to| !search.is_visited(to)) else {
                    continue;
                };
                let length = f32::from_bits(length) + from.distance(to);
                search
                    .cells
                    .entry(cell_of(to))
                    .or_default()
                    .push((to, length));
                if length < max_length {
                    queue.push(Reverse((length.to_bits(), nodes.len())));
                    nodes.push(to);
                }
            }
        }
        search
    }

    fn is_visited(&self, feet: Vec3) -> bool {
        let mut nodes = self.cells.get(&cell_of(feet)).into_iter().flatten();
        nodes.any(|(visited, _)| (visited.y - feet.y).abs() < HEIGHT_TOLERANCE)
    }

    /// Walks straight towards `goal`, and returns where the player ends up. Returns `None` after a
    /// fall.
    fn walk(&mut self, from: Vec3, goal: Vec2) -> Option<Vec3> {
        let mut input = Input::default();
        self.player
            .go_to(Place::new(from, 0.0), Transition::Instant)
            .unwrap();
        let mut feet = self.player.step(&input, 1e-4).stance.feet;
        for _ in 0..=(goal.distance(from.xz()) / STEP_LENGTH) as usize + 2 {
            let (direction, distance) = (goal - feet.xz()).normalize_and_length();
            if distance < 0.005 {
                break;
            }
            let top = feet.y;
            input.left.stick = direction * Vec2::new(1.0, -1.0);
            let mut output = self.player.step(&input, distance.min(STEP_LENGTH) / SPEED);
            input.left.stick *= 0.5;
            for _ in 0..12 {
                if !output.raw_contact {
                    output = self.player.step(&input, 0.04);
                }
            }
            feet = output.stance.feet;
            if !output.raw_contact || top - feet.y > MAX_DROP || feet.distance(from) > 3.0 {
                return None;
            }
        }
        Some(feet)
    }

    /// The area that was reached, in square metres.
    pub fn area(&self) -> f32 {
        self.cells.values().map(Vec::len).sum::<usize>() as f32 * CELL_SIZE * CELL_SIZE
    }

    /// The length of a path to exactly this position, if there is one.
    pub fn path_length_to(&mut self, feet: Vec3) -> Option<f32> {
        let neighbours = (-4..=4).flat_map(|x| (-4..=4).map(move |z| cell_of(feet) + ivec2(x, z)));
        let mut near = Vec::from_iter(
            neighbours
                .filter_map(|cell| self.cells.get(&cell))
                .flatten()
                .copied(),
        );
        near.retain(|(node, _)| (node.y - feet.y).abs() < 1.0);
        near.sort_by(|a, b| a.0.distance(feet).total_cmp(&b.0.distance(feet)));
        near.into_iter().find_map(|(node, length)| {
            let end = self.walk(node, feet.xz())?;
            (end.xz().distance(feet.xz()) < 0.02 && (end.y - feet.y).abs() < 0.1)
                .then(|| length + node.distance(feet))
        })
    }
}
