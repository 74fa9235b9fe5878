//! Decides what can be picked up in a level that marks nothing. It looks only at the level as it was
//! loaded, so the answer does not depend on when it is asked.

use glam::Vec3;

use super::probe::{Crossing, STILL, first_crossing};
use super::scenery::Source;
use crate::level::{Instance, split_words};
use crate::math::{Bounds, area_vector, horizontal_part};
use crate::world::NodeId;

/// A thing is under these metres every way.
const MAX_SIZE: f32 = 1.2;
/// Surfaces within these metres touch, whether there is a gap or an overlap.
const TOUCH: f32 = 0.02;
/// About this many triangles of a thing are looked at, and this many points on each of its sides.
const SAMPLED_TRIANGLES: usize = 200;
const POINTS_PER_SIDE: usize = 8;
/// A tile is flatter than the first of these metres, and wider than the second.
const MAX_TILE_HEIGHT: f32 = 0.06;
const MIN_TILE_WIDTH: f32 = 0.2;
const MIN_TREAD_WIDTH: f32 = 0.5;
const RISERS: std::ops::Range<f32> = 0.08..0.3;
/// The next tread is looked for this far beside one.
const TREAD_OFFSET: f32 = 0.1;
const STAIR_WORDS: [&str; 6] = ["stair", "stairs", "staircase", "tread", "step", "steps"];
/// Of a building's elements, only those with one of these in their class are not built in.
const MOVABLE_CLASSES: [&str; 3] = ["Furni", "Proxy", "Appliance"];

/// A node with all that is under it.
struct Candidate<'a> {
    source: Source<'a>,
    node: u32,
    members: Vec<u32>,
    triangles: Vec<[Vec3; 3]>,
}

pub fn is_small(bounds: Bounds) -> bool {
    !bounds.is_empty() && bounds.size().max_element() < MAX_SIZE
}

impl Source<'_> {
    fn instances(&self, node: u32) -> impl Iterator<Item = &Instance> + Clone {
        self.tree.subtree_instances(self.level, node)
    }

    /// Whether a child is a part of its parent, and not one of a group of things that stand apart.
    fn touches_rest_of(&self, child: u32, parent: u32) -> bool {
        let (own, near) = (
            self.tree.subtree(child),
            self.tree.bounds(child).grown(TOUCH),
        );
        let mut others = self
            .instances(parent)
            .filter(|it| !own.contains(&it.node))
            .peekable();
        others.peek().is_none() || others.any(|it| near.overlaps(it.bounds))
    }

    /// The thing that a node is, or is a part of. The whole is tried first, so that a hand on a leg
    /// takes the chair.
    pub fn thing_of(&self, node: u32) -> Option<u32> {
        let mut wholes = vec![node];
        for parent in self.level.ancestry(node).skip(1) {
            let part = wholes[wholes.len() - 1];
            if !is_small(self.tree.bounds(parent)) || !self.touches_rest_of(part, parent) {
                break;
            }
            wholes.push(parent);
        }
        wholes.into_iter().rfind(|&whole| self.is_grabbable(whole))
    }

    fn is_built_in(&self, node: u32) -> bool {
        let is_fixed_part = |part: u32| {
            let own = &self.level.nodes[part as usize];
            let class = self.level.ifc_class(part);
            own.mover.is_some()
                || own.source.is_none()
                || self.world.is_door_candidate(NodeId(part))
                || class.is_some_and(|it| !MOVABLE_CLASSES.iter().any(|word| it.contains(word)))
        };
        let words = split_words(&self.level.nodes[node as usize].name);
        self.instances(node)
            .any(|it| it.ladder || is_fixed_part(it.node))
            || words
                .iter()
                .any(|word| STAIR_WORDS.contains(&word.as_str()))
    }

    fn is_grabbable(&self, node: u32) -> bool {
        if !is_small(self.tree.bounds(node))
            || self.is_built_in(node)
            || !self.instances(node).any(|it| it.drawn)
        {
            return false;
        }
        let count: usize = self
            .instances(node)
            .map(|it| self.level.triangles_of(it).len())
            .sum();
        let stride = (count / SAMPLED_TRIANGLES) | 1;
        let sampled = self
            .instances(node)
            .flat_map(|it| self.level.triangles_of(it).step_by(stride));
        let candidate = Candidate {
            source: *self,
            node,
            members: self.tree.members(node),
            triangles: sampled.collect(),
        };
        let axes = candidate.horizontal_axes();
        candidate.rests()
            && !candidate.is_fitted(axes)
            && !candidate.is_tread(axes)
            && !candidate.is_sunk()
    }
}

impl Candidate<'_> {
    fn bounds(&self) -> Bounds {
        self.source.tree.bounds(self.node)
    }

    fn is_large(&self, node: NodeId) -> bool {
        !is_small(self.source.tree.bounds(node.0))
    }

    fn crossing(&self, segment: [Vec3; 2]) -> Option<Crossing> {
        first_crossing(self.source.world, STILL, segment, |node| {
            self.members.binary_search(&node.0).is_err()
        })
    }

    /// The directions across and along the largest upright face.
    fn horizontal_axes(&self) -> [Vec3; 2] {
        let areas = self
            .triangles
            .iter()
            .map(|&it| horizontal_part(area_vector(it)));
        let largest = areas.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
        let across = largest.and_then(Vec3::try_normalize).unwrap_or(Vec3::X);
        [across, across.cross(Vec3::Y)]
    }

    /// How far the thing reaches in a direction, from the middle of its AABB.
    fn reach(&self, direction: Vec3) -> f32 {
        let centre = self.bounds().centre();
        // The AABB is exact, where the sampled triangles may lack the feet.
        if direction.y != 0.0 {
            return direction.abs().dot(self.bounds().size()) / 2.0;
        }
        self.triangles
            .as_flattened()
            .iter()
            .map(|it| direction.dot(it - centre))
            .fold(0.0, f32::max)
    }

    /// What touches the side that faces in a direction.
    fn neighbours(&self, direction: Vec3) -> Vec<Crossing> {
        let (centre, reach) = (self.bounds().centre(), self.reach(direction));
        let depth = |point: &Vec3| reach - direction.dot(point - centre);
        let outermost = Vec::from_iter(
            self.triangles
                .as_flattened()
                .iter()
                .filter(|it| depth(it) < TOUCH),
        );
        let sampled = outermost
            .iter()
            .step_by(outermost.len() / POINTS_PER_SIDE + 1);
        // A corner is moved in a little, or it would graze what is flush with the next side.
        let points = sampled.map(|it| it.lerp(centre, 0.05)).chain([centre]);
        let on_side = points.map(|point| point + direction * depth(&point));
        on_side
            .filter_map(|it| self.crossing([it - direction * TOUCH, it + direction * TOUCH]))
            .collect()
    }

    fn rests(&self) -> bool {
        self.neighbours(Vec3::NEG_Y)
            .iter()
            .any(|it| it.normal.y > 0.5)
    }

    /// Whether it holds something large up, as a table's leg does, or fills a gap, as a pane or a tile
    /// does. A book between books does neither.
    fn is_fitted(&self, axes: [Vec3; 2]) -> bool {
        let size = self.bounds().size();
        let is_tile = size.y < MAX_TILE_HEIGHT && size.x.min(size.z) > MIN_TILE_WIDTH;
        let is_held = |direction: Vec3| {
            let neighbours = self.neighbours(direction);
            neighbours
                .iter()
                .any(|it| self.is_large(it.node) || is_tile && direction.y == 0.0)
        };
        is_held(Vec3::Y) || axes.into_iter().any(|axis| is_held(axis) && is_held(-axis))
    }

    /// Whether there is a step down on one side, and level ground or a step up on the other.
    fn is_tread(&self, [across, along]: [Vec3; 2]) -> bool {
        let top = self.bounds().centre().with_y(self.bounds().max.y);
        let rise_towards = |direction: Vec3| {
            let beside = top + direction * (self.reach(direction) + TREAD_OFFSET);
            let ends = [RISERS.end, -RISERS.end].map(|rise| beside + Vec3::Y * rise);
            Some(self.crossing(ends)?.point.y - top.y)
        };
        let climbs = |(direction, sideways): (Vec3, Vec3)| {
            self.reach(sideways) + self.reach(-sideways) >= MIN_TREAD_WIDTH
                && rise_towards(-direction).is_some_and(|rise| RISERS.contains(&-rise))
                && rise_towards(direction).is_some_and(|rise| rise > -TOUCH)
        };
        [
            (across, along),
            (-across, along),
            (along, across),
            (-along, across),
        ]
        .into_iter()
        .any(climbs)
    }

    /// Whether a surface of something large passes through it.
    fn is_sunk(&self) -> bool {
        let edges = self
            .triangles
            .iter()
            .flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let crossings = edges.filter_map(|edge| self.crossing(edge));
        crossings
            .filter(|it| self.is_large(it.node))
            .any(|Crossing { point, normal, .. }| {
                let heights = self
                    .triangles
                    .as_flattened()
                    .iter()
                    .map(|it| normal.dot(it - point));
                heights.clone().any(|it| it > TOUCH) && heights.into_iter().any(|it| it < -TOUCH)
            })
    }
}
