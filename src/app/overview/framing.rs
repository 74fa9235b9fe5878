//! Which part of the level the model shows, where it is cut open, and where it is put.

use std::ops::RangeInclusive;

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::body::Body;
use crate::math::{Bounds, Miniature, Pose, flat, forward, raised};
use crate::plan::{Elevation, Storey};
use crate::player::Simulation;
use crate::world::{Filter, World};

/// In metres of the room: the longer side of a new model, and the most that an uncut one is high.
const SIDE: f32 = 1.1;
pub const HEIGHT: f32 = 0.8;
/// Its base is this far under the eyes, and its cut at least the second. Its near edge is this far
/// ahead of them.
const TABLE_UNDER_THE_EYES: f32 = 0.85;
const CUT_UNDER_THE_EYES: f32 = 0.35;
const NEAR_EDGE: f32 = 0.25;
/// For somebody who sits, a lower table would be at their knees.
const LOWEST_TABLE: f32 = 0.55;

/// In metres of the level. On a model of a wider one a person is under 5 mm high, so it opens on
/// the square of the second size round them.
const WIDEST_WHOLE: f32 = 400.0;
const SURROUNDINGS: f32 = 120.0;
/// A player who is outside the main part gets this much ground round them.
const ROUND_THE_PLAYER: f32 = 3.0;
/// Ground is shown this share of their width past the buildings, and at least these metres from
/// their middle.
const GARDEN: f32 = 0.05;
const LEAST_GARDEN: f32 = 16.0;
/// A level that is no more times as wide as its main part is shown whole.
const WORTH_TRIMMING: f32 = 1.5;
/// Far enough under a ceiling to pass its mouldings.
const UNDER_THE_CEILING: f32 = 0.15;
/// Of storeys whose cuts are closer together, the lower cut opens both.
const SAME_CUT: f32 = 0.3;
/// A cut that is this near to a storey's shows that storey.
const SAME_STOREY: f32 = 1.0;
/// Faces at the very edge of what is shown must not flicker in and out of it.
pub const EDGE_MARGIN: f32 = 0.01;

/// What can hide a part of the model.
pub fn drawn(body: &Body) -> Filter {
    Filter {
        backdrops: false,
        invisible: false,
        ..body.solid
    }
}

/// Whether nothing hides `point` from straight above, in a model that is cut at that height.
pub fn is_open_up_to(body: &Body, point: Vec3, cut: f32) -> bool {
    body.world
        .cast_segment(point, point.with_y(cut), drawn(body))
        .is_none()
}

fn width(bounds: Bounds) -> f32 {
    flat(bounds.size()).max_element()
}

/// Of the level, as far as a model ever shows it.
pub fn whole(world: &World, feet: Vec3) -> Bounds {
    let mut whole = world.built.union(world.core);
    if !whole.grown(ROUND_THE_PLAYER).contains(feet) {
        whole = whole.union(Bounds::around(feet, Vec3::splat(ROUND_THE_PLAYER)));
    }
    whole.grown(EDGE_MARGIN)
}

/// What a new model shows, as seen from above.
pub fn main_part(world: &World, feet: Vec3) -> Bounds {
    let whole = whole(world, feet);
    let round_the_player = |reach| Bounds::around(feet, Vec3::splat(reach)).intersection(whole);
    let mut part = world.core;
    let buildings = world.standing.intersection(world.core);
    if !buildings.is_empty() {
        let garden = Bounds::around(buildings.centre(), Vec3::splat(LEAST_GARDEN));
        part = buildings
            .grown(GARDEN * width(buildings))
            .union(garden)
            .intersection(whole);
    }
    part = part.union(round_the_player(ROUND_THE_PLAYER));
    if width(whole) <= WORTH_TRIMMING * width(part) {
        part = whole;
    }
    if width(part) > WIDEST_WHOLE {
        part = round_the_player(SURROUNDINGS / 2.0);
    }
    part
}

/// In stage space, from the table up: where a cut can be looked into.
pub fn easy_heights(head: Pose, floor: f32) -> RangeInclusive<f32> {
    let highest = head.position.y - CUT_UNDER_THE_EYES;
    let table = (head.position.y - TABLE_UNDER_THE_EYES).max(floor + LOWEST_TABLE);
    table.min(highest)..=highest
}

/// A part of the level, with the heights at which it can be cut.
pub struct Block {
    /// Up to the top of what is in it.
    pub bounds: Bounds,
    /// From the lowest up. The last is over the whole level.
    pub cuts: Vec<f32>,
    storeys: Vec<Storey>,
}

fn cut_of(storey: &Storey) -> Option<f32> {
    Some(storey.ceiling? - UNDER_THE_CEILING)
}

impl Block {
    /// Of the columns over `part`.
    pub fn over(player: &Simulation, part: Bounds) -> Self {
        let body = player.judge().body();
        let feet = player.output().stance.feet;
        let whole = whole(body.world, feet);
        let Elevation {
            storeys,
            bounds: met,
        } = Elevation::of(&body, part, feet);
        // The core leaves out such things as a plane far under the level.
        let sensible = body.world.core.union(Bounds::of([feet]));
        let bottom = met.min.y.min(feet.y).max(sensible.min.y) - EDGE_MARGIN;
        let top = met.max.y.min(sensible.max.y).max(feet.y + body.height);
        let mut cuts = Vec::from_iter(storeys.iter().filter_map(cut_of));
        cuts.sort_by(f32::total_cmp);
        cuts.dedup_by(|upper, lower| *upper - *lower < SAME_CUT);
        cuts.retain(|&cut| cut < whole.max.y);
        cuts.push(whole.max.y);
        Self {
            bounds: Bounds {
                min: part.min.with_y(bottom),
                max: part.max.with_y(top),
            },
            cuts,
            storeys,
        }
    }

    /// The height at which nothing is cut off.
    pub fn over_all(&self) -> f32 {
        self.cuts[self.cuts.len() - 1]
    }

    /// Of the cut that shows what one at `height` does. However thin a roof is, a cut under it is
    /// not the one over it.
    pub fn index_of(&self, height: f32) -> usize {
        let last = self.cuts.len() - 1;
        if height >= self.over_all() {
            return last;
        }
        let distance = |index: &usize| (self.cuts[*index] - height).abs();
        let nearest = (0..last).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        nearest.unwrap_or(last)
    }

    /// Adds a cut that no storey accounts for, so that its room can be found again.
    pub fn keep(&mut self, cut: f32) {
        let index = self.index_of(cut);
        let is_known = index + 1 < self.cuts.len() && (self.cuts[index] - cut).abs() <= SAME_STOREY;
        if !is_known && cut < self.over_all() {
            let lower = self.cuts.partition_point(|&other| other < cut);
            self.cuts.insert(lower, cut);
        }
    }

    /// Just under the ceiling of the player's storey, or over the level if nothing is over them.
    pub fn cut_for(&self, player: &Simulation) -> f32 {
        let body = player.judge().body();
        let feet = player.output().stance.feet;
        let waist = body.capsule(feet).base;
        let over_all = self.over_all();

        // An invisible ceiling may stand in for one that is only drawn.
        let ceilings = Filter {
            invisible: true,
            ..drawn(&body)
        };
        let overhead = body
            .world
            .cast_segment(waist, waist.with_y(over_all), ceilings);
        let own = self
            .storeys
            .iter()
            .rfind(|storey| storey.bottom() <= feet.y);
        let of_the_storey = own.and_then(cut_of).filter(|&cut| cut > waist.y);
        match overhead {
            Some(hit) => (hit.point.y - UNDER_THE_CEILING).min(of_the_storey.unwrap_or(over_all)),
            None => over_all,
        }
    }

    /// In front of `head`, which is in stage space, and turned the way that the level is round it.
    /// A tall model sinks into the table until the player's storey can be looked into.
    pub fn put_before(&self, player: &Simulation, cut: f32, head: Pose, floor: f32) -> Miniature {
        let output = player.output();
        let size = self.bounds.size();
        let full_scale = SIDE / width(self.bounds);
        let (scale, looked_into) = if cut < self.over_all() {
            (full_scale, cut)
        } else {
            (full_scale.min(HEIGHT / size.y), output.stance.head.y)
        };
        let mut model = Miniature {
            origin: Vec3::ZERO,
            scale,
            yaw: -output.world_from_stage.yaw(),
        };
        let ahead = forward(head.yaw());
        let depth = (model.rotation().inverse() * ahead).abs().dot(flat(size)) * scale;
        let middle: Vec2 = (head.position + ahead * (NEAR_EDGE + depth / 2.0)).xz();
        let (table, highest) = easy_heights(head, floor).into_inner();
        let base = table.min(highest - (looked_into - self.bounds.min.y) * scale);
        let middle_of_the_base = self.bounds.centre().with_y(self.bounds.min.y);
        model.origin = raised(middle, base) - model.in_stage(middle_of_the_base);
        model
    }
}
