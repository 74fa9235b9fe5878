//! Builds one cell's BSP from the walls in it, and puts sample points on the surfaces in each leaf.
//! Within a cell, coordinates go from 0 to 1.

use glam::{IVec3, Vec3};

use super::bins::Bin;
use super::field::{Fork, Route};
use super::lattice::{LIFT, Lattice};
use super::scrap::{Plane, Scrap};
use crate::light::sampling::{FACES, Lottery, in_square, nearest_face, shift_for};
use crate::light::scenery::{Scenery, Traits};

/// A pixel traverses at most this many BSP nodes.
const DEEPEST: u32 = 14;
/// A polygon that is this near a plane lies in it. This is less than the normal bias, so a surface
/// is always clearly in front of its own plane.
const FLATNESS: f32 = 0.6 * LIFT;
/// To lie in a plane, a polygon must also be parallel to it within this cosine.
const ALIGNED: f32 = 0.9;
/// A wall is worth a split if it covers this share of a cell's side.
const LARGE_WALL: f32 = 0.08;
/// A wall is also worth a split if it is this share of the walls that are left. Foliage and curved
/// things meet neither limit.
const MAIN_WALL: f32 = 0.05;
/// This many planes are tried for a split.
const CANDIDATES: usize = 10;
/// Slivers with less of a cell's side than this are rounding errors.
const LEAST_AREA: f32 = 1e-6;
pub const MOST_SENSORS: usize = 8;
/// The weight of a sample point inside a solid, which then counts only where there is no other. It
/// can't be left out, since a room whose faces are turned outward looks just the same.
pub const INSIDE_TRUST: f32 = 1e-3;

/// A point at which light is measured, for a share of the surface round it.
#[derive(Clone, Copy)]
pub struct Sensor {
    /// The position in the world, a little off the surface.
    pub position: Vec3,
    pub normal: Vec3,
    /// The surface's albedo, which is zero in mid-air.
    pub albedo: Vec3,
    /// The area that the point stands for, in sides of a cell.
    pub area: f32,
    /// 1 in the open, and [`INSIDE_CONFIDENCE`] inside a solid.
    pub trust: f32,
}

impl Sensor {
    pub fn is_inside(&self) -> bool {
        self.trust <= INSIDE_TRUST
    }
}

/// A clipped polygon of a wall, or of the air just in front of a surface.
#[derive(Clone)]
struct Piece {
    scrap: Scrap,
    area: f32,
    normal: Vec3,
    albedo: Vec3,
}

impl Piece {
    fn cut(&self, clip: impl FnOnce(Scrap) -> Option<Scrap>) -> Option<Self> {
        let polygon = clip(self.scrap.clone())?;
        let area = polygon.area();
        (area > LEAST_AREA).then_some(Self {
            scrap: polygon,
            area,
            ..*self
        })
    }

    fn lies_in(&self, plane: Plane) -> bool {
        let is_near = |&corner: &Vec3| plane.height_of(corner).abs() < FLATNESS;
        self.normal.dot(plane.normal).abs() > ALIGNED && self.scrap.0.iter().all(is_near)
    }
}

/// One cell's BSP, before its leaves are merged into regions.
pub struct SplitCell {
    pub cell: IVec3,
    pub root: Route,
    pub forks: Vec<Fork>,
    /// The sample points of each leaf.
    pub parts: Vec<Vec<Sensor>>,
}

/// The candidate plane that holds the most wall area. `None` if none is worth a split.
fn best_plane(walls: &[Piece]) -> Option<Plane> {
    let by_area = Lottery::of(walls.iter().map(|wall| wall.area));
    let candidate = |attempt: usize| {
        let mut index = attempt;
        if walls.len() > CANDIDATES {
            index = by_area.draw((attempt as f32 + 0.5) / CANDIDATES as f32).0;
        }
        let Piece {
            scrap: polygon,
            normal,
            ..
        } = &walls[index];
        let plane = Plane {
            normal: *normal,
            offset: normal.dot(polygon.0[0]),
        };
        let coplanar = walls.iter().filter(|wall| wall.lies_in(plane));
        (plane, coplanar.map(|wall| wall.area).sum::<f32>())
    };
    let (plane, area) = (0..walls.len().min(CANDIDATES))
        .map(candidate)
        .max_by(|a, b| a.1.total_cmp(&b.1))?;
    (area >= LARGE_WALL.min(MAIN_WALL * by_area.total())).then_some(plane)
}

fn in_front_of(plane: Plane, fragments: &[Piece]) -> Vec<Piece> {
    let clip = |fragment: &Piece| fragment.cut(|polygon| polygon.in_front_of(plane));
    fragments.iter().filter_map(clip).collect()
}

/// A square through the middle of the cell, on which the light for movers is measured.
fn air_facing(normal: Vec3) -> Piece {
    let (tangent, bitangent) = normal.any_orthonormal_pair();
    let corners = [
        tangent + bitangent,
        tangent - bitangent,
        -tangent - bitangent,
        -tangent + bitangent,
    ];
    Piece {
        scrap: Scrap::of(corners.map(|corner| 0.5 + corner / 2.0)),
        area: 1.0,
        normal,
        albedo: Vec3::ZERO,
    }
}

/// Builds the BSP of the cell with this index.
pub struct Splitter<'a> {
    pub scenery: &'a Scenery,
    pub lattice: &'a Lattice,
    pub index: usize,
}

impl Splitter<'_> {
    /// Returns the cell's BSP, or `None` if nothing in the cell is lit.
    pub fn split(&self, bin: &Bin) -> Option<SplitCell> {
        let cell = Lattice::cell_at(self.index);
        let mut walls = Vec::new();
        let mut surfaces = Vec::new();
        for &triangle_index in &bin.facets {
            let triangle = &self.scenery.facets[triangle_index as usize];
            let corners = triangle
                .corners
                .map(|corner| self.lattice.in_cells(corner) - cell.as_vec3());
            let fragment = |normal: Vec3, bias: f32| {
                let whole = Piece {
                    scrap: Scrap::of(corners.map(|corner| corner + normal * bias)),
                    area: 0.0,
                    normal,
                    albedo: triangle.albedo,
                };
                whole.cut(|polygon| polygon.within(Vec3::ZERO, Vec3::ONE))
            };
            let front = triangle.cross().normalize();
            if triangle.is_a_wall() {
                walls.extend(fragment(front, 0.0));
            }
            if !triangle.is(Traits::PRELIT) {
                surfaces.extend(fragment(front, LIFT));
                if triangle.is(Traits::TWO_SIDED) {
                    surfaces.extend(fragment(-front, LIFT));
                }
            }
        }
        if bin.is_swept {
            surfaces.extend(FACES.map(air_facing));
        }
        let mut split = SplitCell {
            cell,
            root: Route::NOWHERE,
            forks: Vec::new(),
            parts: Vec::new(),
        };
        split.root = self.divide(walls, surfaces, 0, &mut split)?;
        Some(split)
    }

    /// Builds a subtree. A side that has no surface needs no node, since no pixel will look it up.
    fn divide(
        &self,
        mut walls: Vec<Piece>,
        surfaces: Vec<Piece>,
        depth: u32,
        split: &mut SplitCell,
    ) -> Option<Route> {
        if surfaces.is_empty() {
            return None;
        }
        let plane = if depth < DEEPEST {
            best_plane(&walls)
        } else {
            None
        };
        let Some(plane) = plane else {
            split.parts.push(self.sensors_on(&surfaces));
            return Some(Route::to_pocket(split.parts.len() - 1));
        };
        walls.retain(|wall| !wall.lies_in(plane));
        let sides = [plane.flipped(), plane].map(|side| {
            let walls = in_front_of(side, &walls);
            self.divide(walls, in_front_of(side, &surfaces), depth + 1, split)
        });
        let [Some(behind), Some(in_front)] = sides else {
            return sides[0].or(sides[1]);
        };
        split.forks.push(Fork {
            plane,
            sides: [behind, in_front],
        });
        Some(Route::to_fork(split.forks.len() - 1))
    }

    /// Whether a point is inside a solid, which is so if its rays hit only back faces. The rays are
    /// low, to get out from under a table top that has no underside.
    fn is_inside(&self, position: Vec3, normal: Vec3) -> bool {
        let (tangent, bitangent) = normal.any_orthonormal_pair();
        [(0.8, 0.33), (-0.686, 0.528), (-0.114, -0.858)]
            .into_iter()
            .all(|(x, y)| {
                let direction = (tangent * x + bitangent * y + normal * 0.5).normalize();
                let hit = self.scenery.cast(position, direction, f32::INFINITY);
                hit.is_some_and(|hit| hit.is_from_behind)
            })
    }

    /// Spreads sample points by area over the surfaces that look along each face.
    fn sensors_on(&self, surfaces: &[Piece]) -> Vec<Sensor> {
        const PER_SIDE: f32 = 12.0;

        let corner = Lattice::cell_at(self.index).as_vec3();
        let mut sample_points = Vec::new();
        for face in 0..FACES.len() {
            let facing = || surfaces.iter().filter(|p| nearest_face(p.normal) == face);
            let total_area: f32 = facing().map(|fragment| fragment.area).sum();
            let count = ((total_area * PER_SIDE).ceil() as usize).clamp(2, MOST_SENSORS) as u32;
            let shift = shift_for((self.index * FACES.len() + face) as u32).with_x(0.5);
            let mut next = 0;
            let mut area_before = 0.0;
            for fragment in facing() {
                while next < count {
                    let point = in_square(next, count, shift);
                    let area = point.x * total_area - area_before;
                    if area > fragment.area {
                        break;
                    }
                    let in_cell = fragment.scrap.point(area, point.y);
                    let position = self.lattice.in_world(corner + in_cell);
                    let is_inside = self.is_inside(position, fragment.normal);
                    sample_points.push(Sensor {
                        position,
                        normal: fragment.normal,
                        albedo: fragment.albedo,
                        area: total_area / count as f32,
                        trust: if is_inside { INSIDE_TRUST } else { 1.0 },
                    });
                    next += 1;
                }
                area_before += fragment.area;
            }
        }
        sample_points
    }
}
