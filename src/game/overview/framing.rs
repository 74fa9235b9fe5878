//! Frames the miniature: which part of the level it shows, where it is cut open, and where it is
//! placed.

use std::ops::RangeInclusive;

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::body::Body;
use crate::math::{Bounds, Miniature, Pose, forward, from_xz, horizontal_part};
use crate::plan::{Storey, StoreyScan};
use crate::player::Simulation;
use crate::world::{Filter, World};

/// The longer horizontal side of a new miniature, in metres of stage space.
const INITIAL_WIDTH: f32 = 1.1;
/// The greatest height of a new, uncut miniature, in metres of stage space.
pub const MAX_INITIAL_HEIGHT: f32 = 0.8;
/// The miniature's base, the *table*, is this far below the eyes, and its near edge this far ahead of
/// them. A low, near table is the easier to look into, but a level head would miss it. So these are
/// for a head that looks down by `LOW_TABLE_PITCH`, and for a level one.
const TABLE_BELOW_EYES: [f32; 2] = [0.85, 0.55];
const NEAR_EDGE_DISTANCE: [f32; 2] = [0.25, 0.45];
const LOW_TABLE_PITCH: f32 = -0.35;
/// The cut is at least this far below the eyes.
const MIN_CUT_BELOW_EYES: f32 = 0.35;
/// The least height of the table. For somebody who sits, a lower one would be at their knees.
const MIN_TABLE_HEIGHT: f32 = 0.55;

/// The widest level that is shown whole, in metres of the level. On a miniature of a wider one a
/// person is under 5 mm high.
const MAX_WHOLE_LEVEL_WIDTH: f32 = 400.0;
/// The side of the square round the player that is shown of a wider level, in metres of the level.
const LOCAL_REGION_WIDTH: f32 = 120.0;
/// A player who is outside the main part gets this much ground round them.
const PLAYER_MARGIN: f32 = 3.0;
/// Ground is shown past the buildings by this fraction of their width.
const GROUND_MARGIN_FRACTION: f32 = 0.05;
/// Ground is shown at least this many metres from the buildings' centre.
const MIN_GROUND_RADIUS: f32 = 16.0;
/// A level that is no more times as wide as its main part is shown whole.
const MAX_UNTRIMMED_RATIO: f32 = 1.5;
/// The cut is this far below a ceiling, which is enough to pass its mouldings.
const CUT_BELOW_CEILING: f32 = 0.15;
/// Cuts that are closer together than this are merged: the lower one opens both storeys.
const CUT_MERGE_DISTANCE: f32 = 0.3;
/// A cut that is this near to a storey's shows that storey.
const CUT_MATCH_TOLERANCE: f32 = 1.0;
/// Pads the shown bounds, so that faces at the very edge do not flicker in and out of them.
pub const EDGE_MARGIN: f32 = 0.01;

/// The filter for geometry that can hide a part of the miniature.
pub fn occluder_filter(body: &Body) -> Filter {
    Filter {
        backdrops: false,
        invisible: false,
        ..body.solid
    }
}

/// Whether nothing hides `point` from straight above, in a miniature that is cut at height `cut`.
pub fn is_open_up_to(body: &Body, point: Vec3, cut: f32) -> bool {
    body.world
        .cast_segment(point, point.with_y(cut), occluder_filter(body))
        .is_none()
}

/// Whether somebody who stands at `feet` can be seen from straight above, under a cut at `cut`.
pub fn is_uncovered(body: &Body, feet: Vec3, cut: f32) -> bool {
    let waist = body.capsule(feet).base;
    waist.y < cut && is_open_up_to(body, waist, cut)
}

fn width(bounds: Bounds) -> f32 {
    horizontal_part(bounds.size()).max_element()
}

/// The bounds of all of the level that a miniature ever shows.
pub fn level_bounds(world: &World, feet: Vec3) -> Bounds {
    let mut whole = world.bounds_without_sky.union(world.core_bounds);
    if !whole.grown(PLAYER_MARGIN).contains(feet) {
        whole = whole.union(Bounds::around(feet, Vec3::splat(PLAYER_MARGIN)));
    }
    whole.grown(EDGE_MARGIN)
}

/// The bounds of what a new miniature shows, as seen from above.
pub fn initial_bounds(world: &World, feet: Vec3) -> Bounds {
    let whole = level_bounds(world, feet);
    let around_player = |radius| Bounds::around(feet, Vec3::splat(radius)).intersection(whole);
    let mut part = world.core_bounds;
    let buildings = world.structure_bounds.intersection(world.core_bounds);
    if !buildings.is_empty() {
        let min_ground = Bounds::around(buildings.centre(), Vec3::splat(MIN_GROUND_RADIUS));
        part = buildings
            .grown(GROUND_MARGIN_FRACTION * width(buildings))
            .union(min_ground)
            .intersection(whole);
    }
    part = part.union(around_player(PLAYER_MARGIN));
    if width(whole) <= MAX_UNTRIMMED_RATIO * width(part) {
        part = whole;
    }
    if width(part) > MAX_WHOLE_LEVEL_WIDTH {
        part = around_player(LOCAL_REGION_WIDTH / 2.0);
    }
    part
}

/// A value between those for a head that looks down and for a level one.
fn by_pitch([looking_down, level]: [f32; 2], head: Pose) -> f32 {
    level + (looking_down - level) * (head.pitch() / LOW_TABLE_PITCH).clamp(0.0, 1.0)
}

/// The stage-space heights, from the table up, at which a cut is easy to look into.
pub fn comfortable_cut_heights(head: Pose, floor: f32) -> RangeInclusive<f32> {
    let highest = head.position.y - MIN_CUT_BELOW_EYES;
    let table = (head.position.y - by_pitch(TABLE_BELOW_EYES, head)).max(floor + MIN_TABLE_HEIGHT);
    table.min(highest)..=highest
}

/// A part of the level, with the heights at which it can be cut.
#[derive(Clone)]
pub struct ShownRegion {
    /// The region's bounds, up to the top of what is in it.
    pub bounds: Bounds,
    /// The cut heights, in ascending order. The last is above the whole level.
    pub cuts: Vec<f32>,
    storeys: Vec<Storey>,
}

fn storey_cut_height(storey: &Storey) -> Option<f32> {
    Some(storey.ceiling? - CUT_BELOW_CEILING)
}

impl ShownRegion {
    /// Probes the columns over `part` for storeys.
    pub fn scan(body: &Body, feet: Vec3, part: Bounds) -> Self {
        let whole = level_bounds(body.world, feet);
        let StoreyScan {
            storeys,
            bounds: hit_bounds,
        } = StoreyScan::run(body, part, feet);
        // The core bounds leave out such things as a plane far under the level.
        let core = body.world.core_bounds.union(Bounds::from_points([feet]));
        let bottom = hit_bounds.min.y.min(feet.y).max(core.min.y) - EDGE_MARGIN;
        let top = hit_bounds.max.y.min(core.max.y).max(feet.y + body.height);
        let mut cuts = Vec::from_iter(storeys.iter().filter_map(storey_cut_height));
        cuts.sort_by(f32::total_cmp);
        cuts.dedup_by(|upper, lower| *upper - *lower < CUT_MERGE_DISTANCE);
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
    pub fn uncut_height(&self) -> f32 {
        self.cuts[self.cuts.len() - 1]
    }

    /// The index of the cut that shows what a cut at `height` does. However thin a roof is, a cut
    /// under it never matches the one over it.
    pub fn cut_index(&self, height: f32) -> usize {
        let last = self.cuts.len() - 1;
        if height >= self.uncut_height() {
            return last;
        }
        let distance = |index: &usize| (self.cuts[*index] - height).abs();
        let nearest = (0..last).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        nearest.unwrap_or(last)
    }

    /// Adds a cut that no storey accounts for, so that its room can be found again.
    pub fn insert_cut(&mut self, cut: f32) {
        let index = self.cut_index(cut);
        let is_known =
            index + 1 < self.cuts.len() && (self.cuts[index] - cut).abs() <= CUT_MATCH_TOLERANCE;
        if !is_known && cut < self.uncut_height() {
            let lower = self.cuts.partition_point(|&other| other < cut);
            self.cuts.insert(lower, cut);
        }
    }

    /// The cut height for the player: just under the ceiling of their storey, or above the level if
    /// nothing is over them.
    pub fn cut_for_player(&self, body: &Body, feet: Vec3) -> f32 {
        let waist = body.capsule(feet).base;
        let uncut_height = self.uncut_height();

        // An invisible ceiling may be the collider for one that is only drawn.
        let ceilings = Filter {
            invisible: true,
            ..occluder_filter(body)
        };
        let overhead = body
            .world
            .cast_segment(waist, waist.with_y(uncut_height), ceilings);
        let own_storey = self
            .storeys
            .iter()
            .rfind(|storey| storey.bottom() <= feet.y);
        let storey_cut = own_storey
            .and_then(storey_cut_height)
            .filter(|&cut| cut > waist.y);
        match overhead {
            Some(hit) => (hit.point.y - CUT_BELOW_CEILING).min(storey_cut.unwrap_or(uncut_height)),
            None => uncut_height,
        }
    }

    /// Places the miniature in front of `head`, which is in stage space, with the same orientation
    /// as the level round the player. A tall miniature sinks into the table until the player's
    /// storey can be looked into.
    pub fn place_miniature(
        &self,
        player: &Simulation,
        cut: f32,
        head: Pose,
        floor: f32,
    ) -> Miniature {
        let output = player.output();
        let size = self.bounds.size();
        let full_scale = INITIAL_WIDTH / width(self.bounds);
        let (scale, focus_height) = if cut < self.uncut_height() {
            (full_scale, cut)
        } else {
            (
                full_scale.min(MAX_INITIAL_HEIGHT / size.y),
                output.stance.head.y,
            )
        };
        let mut miniature = Miniature {
            origin: Vec3::ZERO,
            scale,
            yaw: -output.world_from_stage.yaw(),
        };
        let ahead = forward(head.yaw());
        let depth = (miniature.rotation().inverse() * ahead)
            .abs()
            .dot(horizontal_part(size))
            * scale;
        let centre: Vec2 =
            (head.position + ahead * (by_pitch(NEAR_EDGE_DISTANCE, head) + depth / 2.0)).xz();
        let (table, highest) = comfortable_cut_heights(head, floor).into_inner();
        let base = table.min(highest - (focus_height - self.bounds.min.y) * scale);
        let base_centre = self.bounds.centre().with_y(self.bounds.min.y);
        miniature.origin = from_xz(centre, base) - miniature.point_to_stage(base_centre);
        miniature
    }
}
