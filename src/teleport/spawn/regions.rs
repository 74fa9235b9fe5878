//! Estimates which places can be walked between. It uses rays and not the character controller, since
//! it runs at every load.

use std::collections::HashMap;

use glam::{IVec2, Vec3, Vec3Swizzles};

use crate::body::Body;
use crate::math::{DisjointSets, horizontal_distance};

/// The ground between two places is followed in steps of this length, or in this many longer ones.
const STEP_LENGTH: f32 = 0.28;
const MAX_STEPS: f32 = 12.0;
/// Places whose heights differ by less are on one floor.
const SAME_FLOOR: f32 = 0.05;
const CHEST_HEIGHT: f32 = 1.3;
/// The most places that one cell of the spatial hash lists, which bounds the work in a tower.
const MAX_PER_CELL: usize = 64;

/// Whether there is ground all along the straight line between two places, and nothing across it.
fn is_walkable_line(body: &Body, from: Vec3, to: Vec3) -> bool {
    let is_clear = |from, to| body.is_clear(body.capsule(from).base, body.capsule(to).base);
    let distance = horizontal_distance(from, to);
    if (to.y - from.y).abs() > distance + body.step {
        return false;
    }
    if (to.y - from.y).abs() < SAME_FLOOR {
        let has_ground = |share| {
            body.ground_at(from.lerp(to, share), body.step, body.step)
                .is_some()
        };
        return is_clear(from, to) && [0.5, 0.25, 0.75].into_iter().all(has_ground);
    }
    // One ray rules out most pairs, which have a wall or a floor between them.
    if !body.is_clear(from + Vec3::Y * CHEST_HEIGHT, to + Vec3::Y * CHEST_HEIGHT) {
        return false;
    }
    let steps = (distance / STEP_LENGTH).ceil().clamp(1.0, MAX_STEPS);
    let reach = body.step.max(distance / steps);
    let mut feet = from;
    for step in 1..=steps as usize {
        let next = from.lerp(to, step as f32 / steps).with_y(feet.y);
        match body.ground_at(next, reach, reach) {
            Some(ground) if is_clear(feet, ground.point) => feet = ground.point,
            _ => return false,
        }
    }
    (feet.y - to.y).abs() < SAME_FLOOR
}

/// Places, and the connected components that they have been joined into so far.
pub struct Regions<'a> {
    body: &'a Body<'a>,
    places: Vec<Vec3>,
    /// The farthest that two places may be apart to be joined directly.
    reach: f32,
    cells: HashMap<IVec2, Vec<usize>>,
    sets: DisjointSets,
}

impl<'a> Regions<'a> {
    pub fn new(body: &'a Body<'a>, places: Vec<Vec3>, reach: f32) -> Self {
        let mut cells = HashMap::<_, Vec<_>>::new();
        for (index, place) in places.iter().enumerate() {
            let cell = cells
                .entry((place.xz() / reach).floor().as_ivec2())
                .or_default();
            if cell.len() < MAX_PER_CELL {
                cell.push(index);
            }
        }
        Self {
            body,
            sets: DisjointSets::new(places.len()),
            places,
            reach,
            cells,
        }
    }

    pub fn join(&mut self, a: usize, b: usize) {
        self.sets.union(a, b);
    }

    /// The index of one place that stands for the region of this one.
    pub fn region_of(&mut self, place: usize) -> usize {
        self.sets.find(place)
    }

    /// The places within `distance` of one, seen from above.
    fn neighbours(&self, place: usize, distance: f32) -> impl Iterator<Item = usize> {
        let feet = self.places[place];
        let [low, high] = [-distance, distance]
            .map(|offset| ((feet.xz() + offset) / self.reach).floor().as_ivec2());
        (low.x..=high.x)
            .flat_map(move |x| (low.y..=high.y).map(move |z| IVec2::new(x, z)))
            .flat_map(|cell| self.cells.get(&cell).into_iter().flatten().copied())
            .filter(move |&other| horizontal_distance(feet, self.places[other]) <= distance)
    }

    /// The lines that can be walked from a place to those within `distance` that `is_goal` accepts.
    pub fn lines_from(
        &self,
        place: usize,
        distance: f32,
        is_goal: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = [Vec3; 2]> {
        let goals = self
            .neighbours(place, distance)
            .filter(move |&other| is_goal(other));
        let lines = goals.map(move |other| [self.places[place], self.places[other]]);
        lines.filter(|&[from, to]| is_walkable_line(self.body, from, to))
    }

    /// Joins a place to each within `distance` that `may_join` accepts, and that it can be walked to
    /// from.
    pub fn join_neighbours(
        &mut self,
        place: usize,
        distance: f32,
        may_join: impl Fn(usize) -> bool,
    ) {
        let others = self
            .neighbours(place, distance)
            .filter(|&other| may_join(other));
        for other in Vec::from_iter(others) {
            if self.sets.find(place) != self.sets.find(other)
                && is_walkable_line(self.body, self.places[place], self.places[other])
            {
                self.sets.union(place, other);
            }
        }
    }
}
