//! A slow reference for ways on foot: a player who is sent everywhere with the stick.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::f32::consts::TAU;
use std::sync::Arc;

use arcstep::glam::{IVec2, Vec2, Vec3, Vec3Swizzles, ivec2};
use arcstep::settings::Transition;
use arcstep::{Input, Judge, Place, Simulation, World};

use super::scene::settings;

/// Finer than the program's own grid, and no divisor of it.
const SQUARE: f32 = 0.15;
const SPEED: f32 = 2.0;
const STRIDE: f32 = 0.08;
const DEEPEST_DROP: f32 = 0.605;
/// Places in one square are one if they differ in height by less than this.
const SAME_HEIGHT: f32 = 0.12;

pub struct Pacer {
    player: Simulation,
    /// Each place that was reached, with the length of the way there.
    squares: HashMap<IVec2, Vec<(Vec3, f32)>>,
}

fn square_of(feet: Vec3) -> IVec2 {
    (feet.xz() / SQUARE).floor().as_ivec2()
}

impl Pacer {
    /// Walks everywhere within `reach` metres on foot.
    pub fn flood(world: &Arc<World>, start: Vec3, reach: f32) -> Self {
        let changes = format!(
            "level.doors=open body.duck=false walk.relative_to=world walk.response=1000000 walk.speed={SPEED}"
        );
        let judge = Judge::new(world.clone(), settings(&changes)).unwrap();
        let mut pacer = Self {
            player: Simulation::starting_at(judge, Place::new(start, 0.0)),
            squares: HashMap::new(),
        };
        pacer.player.step(&Input::default(), 0.01);
        pacer.squares.insert(square_of(start), vec![(start, 0.0)]);
        let mut places = vec![start];
        let mut queue = BinaryHeap::from([Reverse((0f32.to_bits(), 0))]);
        while let Some(Reverse((length, index))) = queue.pop() {
            let from = places[index];
            for eighth in [0, 2, 4, 6, 1, 3, 5, 7] {
                let next = square_of(from)
                    + Vec2::from_angle(eighth as f32 * TAU / 8.0)
                        .round()
                        .as_ivec2();
                let goal = (next.as_vec2() + 0.5) * SQUARE;
                if pacer.knows(Vec3::new(goal.x, from.y, goal.y)) {
                    continue;
                }
                let Some(to) = pacer.walk(from, goal).filter(|&to| !pacer.knows(to)) else {
                    continue;
                };
                let length = f32::from_bits(length) + from.distance(to);
                pacer
                    .squares
                    .entry(square_of(to))
                    .or_default()
                    .push((to, length));
                if length < reach {
                    queue.push(Reverse((length.to_bits(), places.len())));
                    places.push(to);
                }
            }
        }
        pacer
    }

    fn knows(&self, feet: Vec3) -> bool {
        let mut places = self.squares.get(&square_of(feet)).into_iter().flatten();
        places.any(|(known, _)| (known.y - feet.y).abs() < SAME_HEIGHT)
    }

    /// Where the player ends up. `None` after a fall.
    fn walk(&mut self, from: Vec3, goal: Vec2) -> Option<Vec3> {
        let mut input = Input::default();
        self.player
            .go_to(Place::new(from, 0.0), Transition::Instant)
            .unwrap();
        let mut feet = self.player.step(&input, 1e-4).stance.feet;
        for _ in 0..=(goal.distance(from.xz()) / STRIDE) as usize + 2 {
            let (direction, distance) = (goal - feet.xz()).normalize_and_length();
            if distance < 0.005 {
                break;
            }
            let top = feet.y;
            input.left.stick = direction * Vec2::new(1.0, -1.0);
            let mut output = self.player.step(&input, distance.min(STRIDE) / SPEED);
            input.left.stick *= 0.5;
            for _ in 0..12 {
                if !output.raw_contact {
                    output = self.player.step(&input, 0.04);
                }
            }
            feet = output.stance.feet;
            if !output.raw_contact || top - feet.y > DEEPEST_DROP || feet.distance(from) > 3.0 {
                return None;
            }
        }
        Some(feet)
    }

    /// In square metres.
    pub fn area(&self) -> f32 {
        self.squares.values().map(Vec::len).sum::<usize>() as f32 * SQUARE * SQUARE
    }

    /// The length of a way to these very feet, if there is one.
    pub fn way_to(&mut self, feet: Vec3) -> Option<f32> {
        let around = (-4..=4).flat_map(|x| (-4..=4).map(move |z| square_of(feet) + ivec2(x, z)));
        let mut near = Vec::from_iter(
            around
                .filter_map(|square| self.squares.get(&square))
                .flatten()
                .copied(),
        );
        near.retain(|(place, _)| (place.y - feet.y).abs() < 1.0);
        near.sort_by(|a, b| a.0.distance(feet).total_cmp(&b.0.distance(feet)));
        near.into_iter().find_map(|(place, length)| {
            let end = self.walk(place, feet.xz())?;
            (end.xz().distance(feet.xz()) < 0.02 && (end.y - feet.y).abs() < 0.1)
                .then(|| length + place.distance(feet))
        })
    }
}
