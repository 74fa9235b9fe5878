//! What a level cut meets: lines where it crosses faces, and areas where it is inside a solid.

use std::collections::HashSet;

use glam::{Vec2, Vec3, Vec3Swizzles};
use lyon_tessellation::math::point;
use lyon_tessellation::path::Path;
use lyon_tessellation::{BuffersBuilder, FillOptions, FillTessellator, FillVertex, VertexBuffers};

use super::outlines::{self, Outline, sides};
use crate::math::{Bounds, covers};
use crate::world::{Filter, World, touches};

/// Faces are gathered this share of the region's size past it, so that an outline which leaves it
/// still closes.
const OVERREACH: f32 = 0.25;
/// More would cost frames, to find and to draw. A cut through a forest has them.
const MOST_PIECES: usize = 30_000;
/// A point this far to the left of an outline is in its solid.
const JUST_INSIDE: f32 = 0.003;
/// In metres. A thinner solid is a wall, which has no space for a room in it.
const NARROWEST_ROOM: f32 = 1.0;
/// In metres: the way round the smallest room.
const LEAST_WALLS: f32 = 6.0;
/// So many loose lines stand for all of them, since each is tried against every side of a solid.
const MOST_SAMPLES: usize = 512;

/// Where and what to cut.
pub struct Knife<'a> {
    /// The cut is along its top.
    pub region: Bounds,
    pub filter: Filter,
    /// The level's faces are wound the wrong way.
    pub inside_out: bool,
    /// Points of the cut that are known to be in the open. A room may be one box with its faces
    /// outward, which nothing else tells from a block.
    pub open: &'a [Vec2],
}

#[derive(Default)]
pub struct Section {
    pub lines: Vec<[Vec2; 2]>,
    pub solid: Vec<[Vec2; 3]>,
}

/// Where a triangle crosses a height, with its back on the left.
fn crossing(corners: [Vec3; 3], height: f32) -> Option<[Vec2; 2]> {
    // Always from the lower end, so that both triangles of an edge get the very same point.
    let on_edge = |low: Vec3, high: Vec3| low.lerp(high, (height - low.y) / (high.y - low.y)).xz();
    let mut rising = None;
    let mut falling = None;
    let [a, b, c] = corners;
    for (from, to) in [(a, b), (b, c), (c, a)] {
        match (from.y > height, to.y > height) {
            (false, true) => rising = Some(on_edge(from, to)),
            (true, false) => falling = Some(on_edge(to, from)),
            _ => {}
        }
    }
    Some([rising?, falling?])
}

/// The part of a closed line that is within a rectangle.
fn clipped(mut corners: Vec<Vec2>, min: Vec2, max: Vec2) -> Vec<Vec2> {
    for (inward, through) in [
        (Vec2::X, min),
        (Vec2::Y, min),
        (-Vec2::X, max),
        (-Vec2::Y, max),
    ] {
        let depth = |point: Vec2| (point - through).dot(inward);
        if corners.iter().all(|&corner| depth(corner) >= 0.0) {
            continue;
        }
        let mut kept = Vec::new();
        for [from, to] in sides(&corners) {
            if depth(from) >= 0.0 {
                kept.push(from);
            }
            if (depth(from) >= 0.0) != (depth(to) >= 0.0) {
                kept.push(from.lerp(to, depth(from) / (depth(from) - depth(to))));
            }
        }
        corners = kept;
    }
    corners
}

/// Whether a solid, given as its outline and then those of its hollows, has a room in it that no
/// hollow shows. Somebody may stand there, or its walls may have a gap and so be loose lines.
fn hides_a_room(solid: &[&Outline], open: &[Vec2], loose: &[[Vec2; 2]]) -> bool {
    let is_in_it =
        |point: Vec2| solid[0].holds(point) && !solid[1..].iter().any(|hollow| hollow.holds(point));
    if open.iter().copied().any(is_in_it) {
        return true;
    }
    let length = |[from, to]: [Vec2; 2]| from.distance(to);
    let area: f32 = solid.iter().map(|outline| outline.area).sum();
    let faces = solid.iter().flat_map(|outline| sides(&outline.corners));
    let thickness = 2.0 * area / faces.map(length).sum::<f32>();
    if thickness < NARROWEST_ROOM {
        return false;
    }
    let stride = 1 + loose.len() / MOST_SAMPLES;
    let samples = loose.iter().copied().step_by(stride);
    let buried = samples.filter(|&[from, to]| is_in_it(from.midpoint(to)));
    buried.map(length).sum::<f32>() * stride as f32 > LEAST_WALLS
}

/// For each solid, its outline and then those of the hollows in it. A hollow that is in none, as
/// in a level that has only the insides of its rooms, is left out.
fn solids(outlines: &[Outline]) -> Vec<Vec<&Outline>> {
    let round_solids = outlines.iter().filter(|outline| outline.area > 0.0);
    let mut solids = Vec::from_iter(round_solids.map(|outline| vec![outline]));
    solids.sort_by(|a, b| a[0].area.total_cmp(&b[0].area));
    for hollow in outlines.iter().filter(|outline| outline.area < 0.0) {
        let [from, to] = [hollow.corners[0], hollow.corners[1]];
        let beside = from.midpoint(to) + (to - from).normalize_or_zero().perp() * JUST_INSIDE;
        let large_enough = solids.partition_point(|solid| solid[0].area < -hollow.area);
        if let Some(solid) = solids[large_enough..]
            .iter_mut()
            .find(|solid| solid[0].holds(beside))
        {
            solid.push(hollow);
        }
    }
    solids
}

impl Section {
    pub fn of(world: &World, knife: &Knife) -> Self {
        let Bounds { min, max } = knife.region;
        let margin = (max - min).with_y(0.0) * OVERREACH;
        let plane = Bounds {
            min: min.with_y(max.y) - margin,
            max: max + margin,
        };
        let mut pieces = Vec::new();
        let mut known = HashSet::new();
        let is_cut = |corners| touches(plane, corners);
        world.all_where(knife.filter, is_cut, |mut corners, collider| {
            if !known.insert((
                bytemuck::cast::<_, [u32; 9]>(corners),
                world.node_of(collider),
            )) {
                return true;
            }
            if knife.inside_out {
                corners.reverse();
            }
            pieces.extend(crossing(corners, max.y));
            pieces.len() < MOST_PIECES
        });
        let (outlines, loose) = outlines::join(&pieces);

        let [min, max] = [min.xz(), max.xz()];
        let mut section = Self::default();
        let mut tessellator = FillTessellator::new();
        let mut solids = solids(&outlines);
        solids.retain(|solid| !hides_a_room(solid, knife.open, &loose));
        for solid in solids {
            let within = solid
                .iter()
                .map(|outline| clipped(outline.corners.clone(), min, max));
            section.fill(&mut tessellator, within);
        }
        let of_outlines = outlines.iter().flat_map(|outline| sides(&outline.corners));
        for line in of_outlines.chain(loose) {
            // As a closed line it goes there and back, so its ends are the farthest apart.
            let there_and_back = clipped(line.to_vec(), min, max);
            let length = |[from, to]: &[Vec2; 2]| from.distance_squared(*to);
            section
                .lines
                .extend(sides(&there_and_back).max_by(|a, b| length(a).total_cmp(&length(b))));
        }
        section
    }

    fn fill(
        &mut self,
        tessellator: &mut FillTessellator,
        outlines: impl Iterator<Item = Vec<Vec2>>,
    ) {
        let mut path = Path::builder();
        for corners in outlines {
            let [first, others @ ..] = &corners[..] else {
                continue;
            };
            path.begin(point(first.x, first.y));
            for corner in others {
                path.line_to(point(corner.x, corner.y));
            }
            path.close();
        }
        let mut mesh = VertexBuffers::<Vec2, u32>::new();
        let position = |vertex: FillVertex| Vec2::from(vertex.position().to_array());
        let options = FillOptions::non_zero().with_tolerance(JUST_INSIDE);
        let filled = tessellator.tessellate_path(
            &path.build(),
            &options,
            &mut BuffersBuilder::new(&mut mesh, position),
        );
        // A shape that is too tangled to fill still has its lines.
        if filled.is_ok() {
            let (triangles, _) = mesh.indices.as_chunks();
            self.solid.extend(
                triangles
                    .iter()
                    .map(|corners| corners.map(|index| mesh.vertices[index as usize])),
            );
        }
    }

    pub fn is_solid_at(&self, point: Vec2) -> bool {
        self.solid.iter().any(|&corners| covers(corners, point))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The four sides of a box that is 2 high, with their faces outward, or inward if `min` and
    /// `max` are swapped along one axis.
    fn walls(min: [f32; 2], max: [f32; 2]) -> Vec<Vec3> {
        let corners = [min, [min[0], max[1]], max, [max[0], min[1]]].map(Vec2::from);
        let triangles = sides(&corners).flat_map(|[from, to]| {
            [
                (from, 0.0),
                (to, 0.0),
                (to, 2.0),
                (from, 0.0),
                (to, 2.0),
                (from, 2.0),
            ]
        });
        triangles
            .map(|(corner, y)| crate::math::raised(corner, y))
            .collect()
    }

    fn solid_area(boxes: &[Vec<Vec3>], open: &[Vec2]) -> f32 {
        let positions = boxes.concat();
        let triangles = Vec::from_iter(
            (0..positions.len() as u32)
                .step_by(3)
                .map(|i| [i, i + 1, i + 2]),
        );
        let knife = Knife {
            region: Bounds {
                min: Vec3::splat(-10.0),
                max: Vec3::new(10.0, 1.3, 10.0),
            },
            filter: Filter::ALL,
            inside_out: false,
            open,
        };
        let section = Section::of(
            &World::from_triangles(&positions, &triangles).unwrap(),
            &knife,
        );
        // Counted on a grid, since the triangles of solids that overlap do too.
        let points = (0..200 * 200)
            .map(|i| Vec2::new((i % 200) as f32 + 0.37, (i / 200) as f32 + 0.61) / 8.0 - 12.0);
        points.filter(|&point| section.is_solid_at(point)).count() as f32 / 64.0
    }

    #[test]
    fn a_cut_is_solid_in_walls_and_blocks_and_open_in_rooms() {
        let block = || walls([0.0, 0.0], [4.0, 4.0]);
        let room = || walls([3.5, 0.5], [0.5, 3.5]);
        let pillar = || walls([1.0, 1.0], [2.0, 2.0]);
        let overlapping_at_the_corners = [
            walls([0.0, 0.0], [4.0, 0.5]),
            walls([0.0, 3.5], [4.0, 4.0]),
            walls([0.0, 0.0], [0.5, 4.0]),
            walls([3.5, 0.0], [4.0, 4.0]),
        ];
        assert_eq!(solid_area(&[block()], &[]), 16.0);
        assert_eq!(solid_area(&[block(), room()], &[Vec2::splat(3.0)]), 7.0);
        assert_eq!(solid_area(&overlapping_at_the_corners, &[]), 7.0);
        assert_eq!(solid_area(&[block(), room(), pillar()], &[]), 8.0);
        assert_eq!(solid_area(&[room(), pillar()], &[]), 1.0);
        assert_eq!(
            solid_area(&[block(), pillar()], &[Vec2::splat(3.0)]),
            1.0,
            "somebody stands in it"
        );
        assert_eq!(
            solid_area(&[block()[6..].to_vec()], &[]),
            0.0,
            "a side is missing"
        );
        assert_eq!(
            solid_area(&[walls([8.0, 0.0], [11.0, 1.0])], &[]),
            2.0,
            "it leaves the region"
        );
    }

    #[test]
    fn a_room_with_a_gap_in_its_walls_is_not_filled_but_a_wall_with_a_sheet_in_it_is() {
        let block = || walls([0.0, 0.0], [4.0, 4.0]);
        let three_walls = walls([3.5, 0.5], [0.5, 3.5])[6..].to_vec();
        let sheet = |length| walls([0.25, 0.0], [1.0, length])[..6].to_vec();
        let wall = walls([0.0, 0.0], [0.5, 9.0]);
        assert_eq!(solid_area(&[block(), three_walls], &[]), 0.0);
        assert_eq!(solid_area(&[block(), sheet(3.0)], &[]), 16.0);
        assert_eq!(solid_area(&[wall, sheet(8.0)], &[]), 4.5);
    }
}
