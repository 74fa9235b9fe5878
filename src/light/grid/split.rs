//! Splits one cell along the walls in it, and puts sensors on the surfaces in each part. Within a
//! cell, points go from 0 to 1.

use glam::{IVec3, Vec3};

use super::bins::Bin;
use super::field::{Fork, Route};
use super::lattice::{LIFT, Lattice};
use super::scrap::{Plane, Scrap};
use crate::light::sampling::{FACES, Lottery, in_square, nearest_face, shift_for};
use crate::light::scenery::{Scenery, Traits};

/// A pixel follows at most so many forks.
const DEEPEST: u32 = 14;
/// What is this near a plane lies in it. It is less than the lift, so a surface is always clearly
/// in front of its own plane.
const FLATNESS: f32 = 0.6 * LIFT;
/// The cosine within which it must also face the same way.
const ALIGNED: f32 = 0.9;
/// A wall is worth a split if it covers this share of a cell's side,
const LARGE_WALL: f32 = 0.08;
/// or of the walls that are left. Leaves and curved things do neither.
const MAIN_WALL: f32 = 0.05;
/// So many planes are tried for a split.
const CANDIDATES: usize = 10;
/// Slivers with less of a cell's side than this are rounding.
const LEAST_AREA: f32 = 1e-6;
pub const MOST_SENSORS: usize = 8;
/// A sensor inside a solid counts only where there is no other. It can't be left out, since a room
/// whose faces are turned outward looks just the same.
pub const INSIDE_TRUST: f32 = 1e-3;

/// Where light is measured, for a share of the surface round it.
#[derive(Clone, Copy)]
pub struct Sensor {
    /// In the world, a little off the surface.
    pub position: Vec3,
    pub normal: Vec3,
    /// Zero in mid-air.
    pub albedo: Vec3,
    /// In sides of a cell.
    pub area: f32,
    pub trust: f32,
}

impl Sensor {
    pub fn is_inside(&self) -> bool {
        self.trust <= INSIDE_TRUST
    }
}

/// A piece of a wall, or of the air just in front of a surface.
#[derive(Clone)]
struct Piece {
    scrap: Scrap,
    area: f32,
    normal: Vec3,
    albedo: Vec3,
}

impl Piece {
    fn cut(&self, cut: impl FnOnce(Scrap) -> Option<Scrap>) -> Option<Self> {
        let scrap = cut(self.scrap.clone())?;
        let area = scrap.area();
        (area > LEAST_AREA).then_some(Self {
            scrap,
            area,
            ..*self
        })
    }

    fn lies_in(&self, plane: Plane) -> bool {
        let is_near = |&corner: &Vec3| plane.height_of(corner).abs() < FLATNESS;
        self.normal.dot(plane.normal).abs() > ALIGNED && self.scrap.0.iter().all(is_near)
    }
}

/// A cell as a tree, whose routes end at its parts.
pub struct SplitCell {
    pub cell: IVec3,
    pub root: Route,
    pub forks: Vec<Fork>,
    /// The sensors of each.
    pub parts: Vec<Vec<Sensor>>,
}

fn best_plane(walls: &[Piece]) -> Option<Plane> {
    let by_area = Lottery::of(walls.iter().map(|wall| wall.area));
    let candidate = |turn: usize| {
        let mut index = turn;
        if walls.len() > CANDIDATES {
            index = by_area.draw((turn as f32 + 0.5) / CANDIDATES as f32).0;
        }
        let Piece { scrap, normal, .. } = &walls[index];
        let plane = Plane {
            normal: *normal,
            offset: normal.dot(scrap.0[0]),
        };
        let in_it = walls.iter().filter(|wall| wall.lies_in(plane));
        (plane, in_it.map(|wall| wall.area).sum::<f32>())
    };
    let (plane, area) = (0..walls.len().min(CANDIDATES))
        .map(candidate)
        .max_by(|a, b| a.1.total_cmp(&b.1))?;
    (area >= LARGE_WALL.min(MAIN_WALL * by_area.total())).then_some(plane)
}

fn in_front_of(plane: Plane, pieces: &[Piece]) -> Vec<Piece> {
    let cut = |piece: &Piece| piece.cut(|scrap| scrap.in_front_of(plane));
    pieces.iter().filter_map(cut).collect()
}

/// A square through the middle of the cell, which measures the light for things that move.
fn air_facing(normal: Vec3) -> Piece {
    let (across, up) = normal.any_orthonormal_pair();
    let corners = [across + up, across - up, -across - up, -across + up];
    Piece {
        scrap: Scrap::of(corners.map(|corner| 0.5 + corner / 2.0)),
        area: 1.0,
        normal,
        albedo: Vec3::ZERO,
    }
}

pub struct Splitter<'a> {
    pub scenery: &'a Scenery,
    pub lattice: &'a Lattice,
    pub index: usize,
}

impl Splitter<'_> {
    /// `None` if nothing in the cell is lit.
    pub fn split(&self, bin: &Bin) -> Option<SplitCell> {
        let cell = Lattice::cell_at(self.index);
        let mut walls = Vec::new();
        let mut surfaces = Vec::new();
        for &number in &bin.facets {
            let facet = &self.scenery.facets[number as usize];
            let corners = facet
                .corners
                .map(|corner| self.lattice.in_cells(corner) - cell.as_vec3());
            let piece = |normal: Vec3, lift: f32| {
                let whole = Piece {
                    scrap: Scrap::of(corners.map(|corner| corner + normal * lift)),
                    area: 0.0,
                    normal,
                    albedo: facet.albedo,
                };
                whole.cut(|scrap| scrap.within(Vec3::ZERO, Vec3::ONE))
            };
            let front = facet.cross().normalize();
            if facet.is_a_wall() {
                walls.extend(piece(front, 0.0));
            }
            if !facet.is(Traits::PRELIT) {
                surfaces.extend(piece(front, LIFT));
                if facet.is(Traits::TWO_SIDED) {
                    surfaces.extend(piece(-front, LIFT));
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

    /// A side that has no surface needs no fork, since no pixel will ask for it.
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

    /// Whether all that it sees are the backs of triangles. The rays are low, to get out from under
    /// a table top that has no underside.
    fn is_inside(&self, position: Vec3, normal: Vec3) -> bool {
        let (across, up) = normal.any_orthonormal_pair();
        [(0.8, 0.33), (-0.686, 0.528), (-0.114, -0.858)]
            .into_iter()
            .all(|(x, y)| {
                let direction = (across * x + up * y + normal * 0.5).normalize();
                let strike = self.scenery.cast(position, direction, f32::INFINITY);
                strike.is_some_and(|strike| strike.is_from_behind)
            })
    }

    fn sensors_on(&self, surfaces: &[Piece]) -> Vec<Sensor> {
        const PER_SIDE: f32 = 12.0;

        let corner = Lattice::cell_at(self.index).as_vec3();
        let mut sensors = Vec::new();
        for face in 0..FACES.len() {
            let facing = || surfaces.iter().filter(|p| nearest_face(p.normal) == face);
            let whole: f32 = facing().map(|piece| piece.area).sum();
            let count = ((whole * PER_SIDE).ceil() as usize).clamp(2, MOST_SENSORS) as u32;
            let shift = shift_for((self.index * FACES.len() + face) as u32).with_x(0.5);
            let mut next = 0;
            let mut passed = 0.0;
            for piece in facing() {
                while next < count {
                    let point = in_square(next, count, shift);
                    let area = point.x * whole - passed;
                    if area > piece.area {
                        break;
                    }
                    let in_cell = piece.scrap.point(area, point.y);
                    let position = self.lattice.in_world(corner + in_cell);
                    let is_inside = self.is_inside(position, piece.normal);
                    sensors.push(Sensor {
                        position,
                        normal: piece.normal,
                        albedo: piece.albedo,
                        area: whole / count as f32,
                        trust: if is_inside { INSIDE_TRUST } else { 1.0 },
                    });
                    next += 1;
                }
                passed += piece.area;
            }
        }
        sensors
    }
}
