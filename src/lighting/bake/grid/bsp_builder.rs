//! Builds one cell's BSP from the walls in it, and puts sample points on the surfaces in each leaf.
//! Within a cell, coordinates go from 0 to 1.

use glam::{IVec3, Vec3};

use super::binning::Bin;
use super::convex_polygon::{ConvexPolygon, Plane};
use super::irradiance_volume::{BspChild, BspNode};
use super::probe_grid::{NORMAL_BIAS, ProbeGrid};
use crate::lighting::bake::scene::{BakeScene, TriangleFlags};
use crate::lighting::sampling::{
    DiscreteDistribution, FACES, fibonacci_point, nearest_face, pattern_shift,
};

/// A pixel traverses at most this many BSP nodes.
const MAX_DEPTH: u32 = 14;
/// A polygon that is this near a plane lies in it. This is less than the normal bias, so a surface
/// is always clearly in front of its own plane.
const COPLANAR_DISTANCE: f32 = 0.6 * NORMAL_BIAS;
/// To lie in a plane, a polygon must also be parallel to it within this cosine.
const COPLANAR_COSINE: f32 = 0.9;
/// A wall is worth a split if it covers this share of a cell's side.
const MIN_SPLIT_AREA: f32 = 0.08;
/// A wall is also worth a split if it is this share of the walls that are left. Foliage and curved
/// things meet neither limit.
const MIN_SPLIT_SHARE: f32 = 0.05;
/// This many planes are tried for a split.
const CANDIDATE_PLANES: usize = 10;
/// Slivers with less of a cell's side than this are rounding errors.
const MIN_FRAGMENT_AREA: f32 = 1e-6;
pub const MAX_SAMPLE_POINTS: usize = 8;
/// The weight of a sample point inside a solid, which then counts only where there is no other. It
/// can't be left out, since a room whose faces are turned outward looks just the same.
pub const INSIDE_CONFIDENCE: f32 = 1e-3;

/// A point at which light is measured, for a share of the surface round it.
#[derive(Clone, Copy)]
pub struct SamplePoint {
    /// The position in the world, a little off the surface.
    pub position: Vec3,
    pub normal: Vec3,
    /// The surface's albedo, which is zero in mid-air.
    pub albedo: Vec3,
    /// The area that the point stands for, in sides of a cell.
    pub area: f32,
    /// 1 in the open, and [`INSIDE_CONFIDENCE`] inside a solid.
    pub confidence: f32,
}

impl SamplePoint {
    pub fn is_inside(&self) -> bool {
        self.confidence <= INSIDE_CONFIDENCE
    }
}

/// A clipped polygon of a wall, or of the air just in front of a surface.
#[derive(Clone)]
struct Fragment {
    polygon: ConvexPolygon,
    area: f32,
    normal: Vec3,
    albedo: Vec3,
}

impl Fragment {
    fn clipped(&self, clip: impl FnOnce(ConvexPolygon) -> Option<ConvexPolygon>) -> Option<Self> {
        let polygon = clip(self.polygon.clone())?;
        let area = polygon.area();
        (area > MIN_FRAGMENT_AREA).then_some(Self {
            polygon,
            area,
            ..*self
        })
    }

    fn is_coplanar(&self, plane: Plane) -> bool {
        let is_near = |&corner: &Vec3| plane.signed_distance(corner).abs() < COPLANAR_DISTANCE;
        self.normal.dot(plane.normal).abs() > COPLANAR_COSINE && self.polygon.0.iter().all(is_near)
    }
}

/// One cell's BSP, before its leaves are merged into regions.
pub struct SplitCell {
    pub cell: IVec3,
    pub root: BspChild,
    pub nodes: Vec<BspNode>,
    /// The sample points of each leaf.
    pub leaves: Vec<Vec<SamplePoint>>,
}

/// The candidate plane that holds the most wall area. `None` if none is worth a split.
fn best_plane(walls: &[Fragment]) -> Option<Plane> {
    let by_area = DiscreteDistribution::new(walls.iter().map(|wall| wall.area));
    let candidate = |attempt: usize| {
        let mut index = attempt;
        if walls.len() > CANDIDATE_PLANES {
            index = by_area
                .sample((attempt as f32 + 0.5) / CANDIDATE_PLANES as f32)
                .0;
        }
        let Fragment {
            polygon, normal, ..
        } = &walls[index];
        let plane = Plane {
            normal: *normal,
            offset: normal.dot(polygon.0[0]),
        };
        let coplanar = walls.iter().filter(|wall| wall.is_coplanar(plane));
        (plane, coplanar.map(|wall| wall.area).sum::<f32>())
    };
    let (plane, area) = (0..walls.len().min(CANDIDATE_PLANES))
        .map(candidate)
        .max_by(|a, b| a.1.total_cmp(&b.1))?;
    (area >= MIN_SPLIT_AREA.min(MIN_SPLIT_SHARE * by_area.total())).then_some(plane)
}

fn clip_fragments(plane: Plane, fragments: &[Fragment]) -> Vec<Fragment> {
    let clip = |fragment: &Fragment| fragment.clipped(|polygon| polygon.clip_to_plane(plane));
    fragments.iter().filter_map(clip).collect()
}

/// A square through the middle of the cell, on which the light for movers is measured.
fn air_fragment(normal: Vec3) -> Fragment {
    let (tangent, bitangent) = normal.any_orthonormal_pair();
    let corners = [
        tangent + bitangent,
        tangent - bitangent,
        -tangent - bitangent,
        -tangent + bitangent,
    ];
    Fragment {
        polygon: ConvexPolygon::new(corners.map(|corner| 0.5 + corner / 2.0)),
        area: 1.0,
        normal,
        albedo: Vec3::ZERO,
    }
}

/// Builds the BSP of the cell with this index.
pub struct BspBuilder<'a> {
    pub scene: &'a BakeScene,
    pub grid: &'a ProbeGrid,
    pub cell_index: usize,
}

impl BspBuilder<'_> {
    /// Returns the cell's BSP, or `None` if nothing in the cell is lit.
    pub fn build(&self, bin: &Bin) -> Option<SplitCell> {
        let cell = ProbeGrid::cell_at(self.cell_index);
        let mut walls = Vec::new();
        let mut surfaces = Vec::new();
        for &triangle_index in &bin.triangles {
            let triangle = &self.scene.triangles[triangle_index as usize];
            let corners = triangle
                .corners
                .map(|corner| self.grid.to_grid(corner) - cell.as_vec3());
            let fragment = |normal: Vec3, bias: f32| {
                let whole = Fragment {
                    polygon: ConvexPolygon::new(corners.map(|corner| corner + normal * bias)),
                    area: 0.0,
                    normal,
                    albedo: triangle.albedo,
                };
                whole.clipped(|polygon| polygon.clip_to_box(Vec3::ZERO, Vec3::ONE))
            };
            let front = triangle.scaled_normal().normalize();
            if triangle.is_wall() {
                walls.extend(fragment(front, 0.0));
            }
            if !triangle.has(TriangleFlags::PRELIT) {
                surfaces.extend(fragment(front, NORMAL_BIAS));
                if triangle.has(TriangleFlags::TWO_SIDED) {
                    surfaces.extend(fragment(-front, NORMAL_BIAS));
                }
            }
        }
        if bin.is_swept {
            surfaces.extend(FACES.map(air_fragment));
        }
        let mut split = SplitCell {
            cell,
            root: BspChild::NONE,
            nodes: Vec::new(),
            leaves: Vec::new(),
        };
        split.root = self.build_subtree(walls, surfaces, 0, &mut split)?;
        Some(split)
    }

    /// Builds a subtree. A side that has no surface needs no node, since no pixel will look it up.
    fn build_subtree(
        &self,
        mut walls: Vec<Fragment>,
        surfaces: Vec<Fragment>,
        depth: u32,
        split: &mut SplitCell,
    ) -> Option<BspChild> {
        if surfaces.is_empty() {
            return None;
        }
        let plane = if depth < MAX_DEPTH {
            best_plane(&walls)
        } else {
            None
        };
        let Some(plane) = plane else {
            split.leaves.push(self.place_sample_points(&surfaces));
            return Some(BspChild::from_leaf(split.leaves.len() - 1));
        };
        walls.retain(|wall| !wall.is_coplanar(plane));
        let sides = [plane.flipped(), plane].map(|side| {
            let walls = clip_fragments(side, &walls);
            self.build_subtree(walls, clip_fragments(side, &surfaces), depth + 1, split)
        });
        let [Some(behind), Some(in_front)] = sides else {
            return sides[0].or(sides[1]);
        };
        split.nodes.push(BspNode {
            plane,
            children: [behind, in_front],
        });
        Some(BspChild::from_node(split.nodes.len() - 1))
    }

    /// Whether a point is inside a solid, which is so if its rays hit only back faces. The rays are
    /// low, to get out from under a table top that has no underside.
    fn is_inside(&self, position: Vec3, normal: Vec3) -> bool {
        let (tangent, bitangent) = normal.any_orthonormal_pair();
        [(0.8, 0.33), (-0.686, 0.528), (-0.114, -0.858)]
            .into_iter()
            .all(|(x, y)| {
                let direction = (tangent * x + bitangent * y + normal * 0.5).normalize();
                let hit = self.scene.cast_ray(position, direction, f32::INFINITY);
                hit.is_some_and(|hit| hit.is_back_face)
            })
    }

    /// Spreads sample points by area over the surfaces that look along each face.
    fn place_sample_points(&self, surfaces: &[Fragment]) -> Vec<SamplePoint> {
        const POINTS_PER_CELL_SIDE: f32 = 12.0;

        let corner = ProbeGrid::cell_at(self.cell_index).as_vec3();
        let mut sample_points = Vec::new();
        for face in 0..FACES.len() {
            let facing = || surfaces.iter().filter(|p| nearest_face(p.normal) == face);
            let total_area: f32 = facing().map(|fragment| fragment.area).sum();
            let count = ((total_area * POINTS_PER_CELL_SIDE).ceil() as usize)
                .clamp(2, MAX_SAMPLE_POINTS) as u32;
            let shift = pattern_shift((self.cell_index * FACES.len() + face) as u32).with_x(0.5);
            let mut next = 0;
            let mut area_before = 0.0;
            for fragment in facing() {
                while next < count {
                    let point = fibonacci_point(next, count, shift);
                    let area = point.x * total_area - area_before;
                    if area > fragment.area {
                        break;
                    }
                    let in_cell = fragment.polygon.sample_point(area, point.y);
                    let position = self.grid.to_world(corner + in_cell);
                    let is_inside = self.is_inside(position, fragment.normal);
                    sample_points.push(SamplePoint {
                        position,
                        normal: fragment.normal,
                        albedo: fragment.albedo,
                        area: total_area / count as f32,
                        confidence: if is_inside { INSIDE_CONFIDENCE } else { 1.0 },
                    });
                    next += 1;
                }
                area_before += fragment.area;
            }
        }
        sample_points
    }
}
