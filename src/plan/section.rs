//! A horizontal cross-section of the level: lines where the plane crosses faces, and filled caps
//! where it is inside a solid.

use std::collections::HashSet;

use glam::{Vec2, Vec3, Vec3Swizzles};
use lyon_tessellation::math::point;
use lyon_tessellation::path::Path;
use lyon_tessellation::{BuffersBuilder, FillOptions, FillTessellator, FillVertex, VertexBuffers};

use super::outlines::{self, Outline, edges};
use crate::math::{Bounds, triangle_contains};
use crate::world::{Filter, World, aabbs_overlap};

/// Faces are gathered past the region by this fraction of its size, so that an outline which leaves
/// the region still closes.
const GATHER_MARGIN: f32 = 0.25;
/// More segments would cost frames, to find and to draw. A cut through a forest has that many.
const MAX_SEGMENTS: usize = 30_000;
/// A point this far to the left of an outline is in its solid.
const INSIDE_OFFSET: f32 = 0.003;
/// The width of the narrowest room, in metres. A thinner solid is a wall, which has no space for a
/// room in it.
const MIN_ROOM_WIDTH: f32 = 1.0;
/// The perimeter of the smallest room, in metres.
const MIN_ROOM_PERIMETER: f32 = 6.0;
/// At most this many loose segments are sampled, since each is tested against every edge of a
/// solid.
const MAX_SAMPLES: usize = 512;

/// Where and what to cut.
pub struct SectionQuery<'a> {
    /// The region to cut. The cutting plane is its top face.
    pub region: Bounds,
    pub filter: Filter,
    /// Whether the level's winding order is reversed.
    pub inside_out: bool,
    /// Points of the cut that are known to be in open space. A room may be one box with its faces
    /// outward, which nothing else distinguishes from a solid block.
    pub open_points: &'a [Vec2],
}

/// A cross-section, in xz coordinates.
#[derive(Default)]
pub struct Section {
    pub lines: Vec<[Vec2; 2]>,
    /// The triangles that fill the solid areas.
    pub solid: Vec<[Vec2; 3]>,
}

/// The segment in which a triangle crosses a height, directed so that the triangle's back is on the
/// left.
fn slice_triangle(corners: [Vec3; 3], height: f32) -> Option<[Vec2; 2]> {
    // Always interpolate from the lower end, so that both triangles of an edge get the very same
    // point.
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

/// Clips a polygon to a rectangle, by the Sutherland-Hodgman algorithm.
fn clip_polygon(mut corners: Vec<Vec2>, min: Vec2, max: Vec2) -> Vec<Vec2> {
    for (inward, on_boundary) in [
        (Vec2::X, min),
        (Vec2::Y, min),
        (-Vec2::X, max),
        (-Vec2::Y, max),
    ] {
        let depth = |point: Vec2| (point - on_boundary).dot(inward);
        if corners.iter().all(|&corner| depth(corner) >= 0.0) {
            continue;
        }
        let mut kept = Vec::new();
        for [from, to] in edges(&corners) {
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

/// Whether a solid, given as its outline and then those of its holes, contains a room that no hole
/// shows. Somebody may stand there, or the room's walls may have a gap and so be loose segments.
fn hides_room(solid: &[&Outline], open_points: &[Vec2], loose: &[[Vec2; 2]]) -> bool {
    let is_inside = |point: Vec2| {
        solid[0].contains(point) && !solid[1..].iter().any(|hole| hole.contains(point))
    };
    if open_points.iter().copied().any(is_inside) {
        return true;
    }
    let length = |[from, to]: [Vec2; 2]| from.distance(to);
    let area: f32 = solid.iter().map(|outline| outline.area).sum();
    let boundary = solid.iter().flat_map(|outline| edges(&outline.corners));
    let thickness = 2.0 * area / boundary.map(length).sum::<f32>();
    if thickness < MIN_ROOM_WIDTH {
        return false;
    }
    let stride = 1 + loose.len() / MAX_SAMPLES;
    let samples = loose.iter().copied().step_by(stride);
    let enclosed = samples.filter(|&[from, to]| is_inside(from.midpoint(to)));
    enclosed.map(length).sum::<f32>() * stride as f32 > MIN_ROOM_PERIMETER
}

/// Groups outlines into solids: each is an outer outline and then those of its holes. A hole that
/// is in no solid, as in a level that has only the insides of its rooms, is left out.
fn group_solids(outlines: &[Outline]) -> Vec<Vec<&Outline>> {
    let outer = outlines.iter().filter(|outline| outline.area > 0.0);
    let mut solids = Vec::from_iter(outer.map(|outline| vec![outline]));
    solids.sort_by(|a, b| a[0].area.total_cmp(&b[0].area));
    for hole in outlines.iter().filter(|outline| outline.area < 0.0) {
        let [from, to] = [hole.corners[0], hole.corners[1]];
        let beside = from.midpoint(to) + (to - from).normalize_or_zero().perp() * INSIDE_OFFSET;
        let large_enough = solids.partition_point(|solid| solid[0].area < -hole.area);
        if let Some(solid) = solids[large_enough..]
            .iter_mut()
            .find(|solid| solid[0].contains(beside))
        {
            solid.push(hole);
        }
    }
    solids
}

impl Section {
    pub fn compute(world: &World, query: &SectionQuery) -> Self {
        let Bounds { min, max } = query.region;
        let margin = (max - min).with_y(0.0) * GATHER_MARGIN;
        let plane = Bounds {
            min: min.with_y(max.y) - margin,
            max: max + margin,
        };
        let mut segments = Vec::new();
        let mut seen = HashSet::new();
        let is_cut = |corners| aabbs_overlap(plane, corners);
        world.visit_triangles(query.filter, is_cut, |mut corners, collider| {
            if !seen.insert((
                bytemuck::cast::<_, [u32; 9]>(corners),
                world.node_of(collider),
            )) {
                return true;
            }
            if query.inside_out {
                corners.reverse();
            }
            segments.extend(slice_triangle(corners, max.y));
            segments.len() < MAX_SEGMENTS
        });
        let (outlines, loose) = outlines::chain_segments(&segments);

        let [min, max] = [min.xz(), max.xz()];
        let mut section = Self::default();
        let mut tessellator = FillTessellator::new();
        let mut solids = group_solids(&outlines);
        solids.retain(|solid| !hides_room(solid, query.open_points, &loose));
        for solid in solids {
            let clipped_outlines = solid
                .iter()
                .map(|outline| clip_polygon(outline.corners.clone(), min, max));
            section.fill(&mut tessellator, clipped_outlines);
        }
        let outline_edges = outlines.iter().flat_map(|outline| edges(&outline.corners));
        for line in outline_edges.chain(loose) {
            // Clipped as a polygon, a segment goes there and back, so the longest edge is the
            // result.
            let there_and_back = clip_polygon(line.to_vec(), min, max);
            let length = |[from, to]: &[Vec2; 2]| from.distance_squared(*to);
            section
                .lines
                .extend(edges(&there_and_back).max_by(|a, b| length(a).total_cmp(&length(b))));
        }
        section
    }

    /// Triangulates one solid, given as its outlines, and appends the triangles.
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
        let options = FillOptions::non_zero().with_tolerance(INSIDE_OFFSET);
        let filled = tessellator.tessellate_path(
            &path.build(),
            &options,
            &mut BuffersBuilder::new(&mut mesh, position),
        );
        // A shape that is too tangled to triangulate still has its lines.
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
        self.solid
            .iter()
            .any(|&corners| triangle_contains(corners, point))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The four sides of a box that is 2 high, with their faces outward, or inward if `min` and
    /// `max` are swapped along one axis.
    fn walls(min: [f32; 2], max: [f32; 2]) -> Vec<Vec3> {
        let corners = [min, [min[0], max[1]], max, [max[0], min[1]]].map(Vec2::from);
        let triangles = edges(&corners).flat_map(|[from, to]| {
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
            .map(|(corner, y)| crate::math::from_xz(corner, y))
            .collect()
    }

    fn solid_area(boxes: &[Vec<Vec3>], open_points: &[Vec2]) -> f32 {
        let positions = boxes.concat();
        let triangles = Vec::from_iter(
            (0..positions.len() as u32)
                .step_by(3)
                .map(|i| [i, i + 1, i + 2]),
        );
        let query = SectionQuery {
            region: Bounds {
                min: Vec3::splat(-10.0),
                max: Vec3::new(10.0, 1.3, 10.0),
            },
            filter: Filter::ALL,
            inside_out: false,
            open_points,
        };
        let section = Section::compute(
            &World::from_triangles(&positions, &triangles).unwrap(),
            &query,
        );
        // The area is sampled on a grid, since overlapping solids have overlapping triangles.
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
