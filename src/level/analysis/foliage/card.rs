//! Cards: the nearly flat connected components of a mesh, and how two of them lie to each other.

use glam::{Affine3A, Vec3};

use crate::level::analysis::probes::MIN_GROUND_NORMAL_Y;
use crate::level::analysis::topology;
use crate::level::mesh::Mesh;

/// Vertices are welded within this fraction of the mesh's size: a millimetre in a kilometre.
const WELD_TOLERANCE: f32 = 1e-6;
/// A card's projected area is at least this fraction of its area. A box, a tube or a ball has less.
const MIN_FLATNESS: f32 = 0.75;
/// A face within 15 degrees of perpendicular to its piece is the rim of a board or a slab.
const MAX_RIM_COS: f32 = 0.25;
/// Cards that cross at a shared edge have no more triangles than this between them.
const MAX_STAR_TRIANGLES: usize = 32;
/// A plumb card leans by less than 6 degrees.
const MAX_PLUMB_NORMAL_Y: f32 = 0.1;
/// Cards cross if their centres are within this fraction of their shorter side, at over 25 degrees.
const MAX_CROSSING_OFFSET: f32 = 0.25;
const MAX_CROSSING_COS: f32 = 0.9;
/// A card that is wider than these metres, and than twice its height, is a run of fence.
const MAX_TUFT_WIDTH: f32 = 2.5;
/// The sine of 12 degrees, within which a point lies in a card's plane.
const MAX_IN_PLANE_SIN: f32 = 0.2;
/// The gap that a post leaves between two panels, as a fraction of their width.
const MAX_POST_GAP: f32 = 0.15;
/// The centres of panels that meet are at least this many widths apart. It allows a right angle.
const MIN_PANEL_SPACING: f32 = 0.65;

/// A connected component of a mesh.
pub struct Piece {
    pub triangles: Vec<u32>,
    /// The middle of an edge that four or more triangles share, in the mesh's space.
    hub: Option<Vec3>,
}

/// Splits a mesh into its connected components.
pub fn pieces(mesh: &Mesh) -> Vec<Piece> {
    let geometry = &mesh.geometry;
    let uses = topology::edge_uses(mesh, WELD_TOLERANCE);
    let mut piece_of = topology::component_roots(geometry.triangles.len(), &uses);
    let mut pieces: Vec<Piece> = Vec::new();
    for triangle in 0..piece_of.len() {
        let root = piece_of[triangle] as usize;
        piece_of[triangle] = if root == triangle {
            pieces.push(Piece {
                triangles: Vec::new(),
                hub: None,
            });
            pieces.len() as u32 - 1
        } else {
            piece_of[root]
        };
        pieces[piece_of[triangle] as usize]
            .triangles
            .push(triangle as u32);
    }
    for edge in topology::edges(&uses).filter(|edge| edge.len() >= 4) {
        let (ends, triangle) = edge[0];
        let [a, b] = ends.map(|vertex| geometry.positions[vertex as usize]);
        let hub = &mut pieces[piece_of[triangle as usize] as usize].hub;
        hub.get_or_insert(a.midpoint(b));
    }
    pieces
}

/// Whether two directions are more than 8 degrees from both parallel and perpendicular. What is
/// built is nearly always one or the other.
pub fn are_skew(a: Vec3, b: Vec3) -> bool {
    (0.14..0.99).contains(&a.dot(b).abs())
}

/// The rectangle that a piece fills, in world space.
#[derive(Clone, Copy)]
pub struct Card {
    pub centre: Vec3,
    pub normal: Vec3,
    /// The direction of the width. It is horizontal, unless the card is level.
    pub across: Vec3,
    pub width: f32,
    pub height: f32,
    /// Whether the piece is several upright cards that cross at a shared edge.
    pub is_star: bool,
}

impl Card {
    /// Fits a card to a piece. `None` if it is not flat, like a board, a crate or a trunk.
    pub fn fit(mesh: &Mesh, piece: &Piece, world_from_mesh: &Affine3A) -> Option<Self> {
        let triangles = piece.triangles.iter().map(|&triangle| {
            (mesh.geometry.corners(triangle as usize))
                .map(|it| world_from_mesh.transform_point3(it))
        });
        let [a, b, c] = triangles.clone().next()?;
        let (mut sum, mut area, mut level_area, mut moment) = (Vec3::ZERO, 0.0, 0.0, Vec3::ZERO);
        for [p, q, r] in triangles.clone() {
            let normal = (q - p).cross(r - p);
            // The back of a card may have triangles of its own.
            sum += normal * normal.dot(sum).signum();
            area += normal.length();
            level_area += normal.y.abs();
            moment += ((p - a) + (q - a) + (r - a)) * (normal.length() / 3.0);
        }
        let is_rim = |[p, q, r]: [Vec3; 3]| {
            let normal = (q - p).cross(r - p);
            normal.dot(sum).abs() < MAX_RIM_COS * normal.length() * sum.length()
        };
        let is_flat = sum.length() >= MIN_FLATNESS * area && !triangles.clone().any(is_rim);
        let normal = if is_flat { sum } else { (b - a).cross(c - a) }.try_normalize()?;
        let across = if normal.y.abs() < MIN_GROUND_NORMAL_Y {
            Vec3::Y.cross(normal)
        } else {
            // The shortest edge is a side of the quad, and not its diagonal.
            let edges = [b - a, c - b, a - c].into_iter();
            edges
                .min_by(|p, q| p.length().total_cmp(&q.length()))?
                .reject_from(normal)
        }
        .try_normalize()?;
        let extent = |axis: Vec3| {
            let along = triangles
                .clone()
                .flatten()
                .map(|corner| (corner - a).dot(axis));
            let (min, max) = along.fold((0f32, 0f32), |(min, max), it| (min.min(it), max.max(it)));
            max - min
        };
        let card = Self {
            centre: a + moment / area,
            normal,
            across,
            width: extent(across),
            height: extent(normal.cross(across)),
            is_star: !is_flat,
        };
        let is_central = |hub: Vec3| {
            (world_from_mesh.transform_point3(hub) - card.centre)
                .with_y(0.0)
                .length()
                < MAX_POST_GAP * card.breadth()
        };
        let is_star = piece.triangles.len() <= MAX_STAR_TRIANGLES
            && level_area < MAX_PLUMB_NORMAL_Y * area
            && piece.hub.is_some_and(is_central)
            && !card.is_level()
            && !card.is_long();
        (card.centre.is_finite() && (is_flat || is_star)).then_some(card)
    }

    /// The length of the longer side.
    pub fn size(&self) -> f32 {
        self.width.max(self.height)
    }

    /// The length of the shorter side.
    pub fn breadth(&self) -> f32 {
        self.width.min(self.height)
    }

    /// Whether the card could be stood on.
    pub fn is_level(&self) -> bool {
        self.normal.y.abs() >= MIN_GROUND_NORMAL_Y
    }

    pub fn is_plumb(&self) -> bool {
        self.normal.y.abs() < MAX_PLUMB_NORMAL_Y
    }

    /// Whether the card has the proportions of a run of fence.
    pub fn is_long(&self) -> bool {
        self.width > MAX_TUFT_WIDTH.max(2.0 * self.height)
    }

    /// Whether two cards pass through each other's middle, like those of a tuft.
    pub fn crosses(&self, other: &Self) -> bool {
        self.normal.dot(other.normal).abs() < MAX_CROSSING_COS
            && self.centre.distance(other.centre)
                < MAX_CROSSING_OFFSET * self.breadth().min(other.breadth())
            && !(self.is_long() || other.is_long())
    }

    /// Whether each card's centre is in the other's plane, like windows in a front or tiles in a floor.
    pub fn is_coplanar_with(&self, other: &Self) -> bool {
        let direction = (other.centre - self.centre).normalize_or_zero();
        [self.normal, other.normal]
            .iter()
            .all(|normal| normal.dot(direction).abs() < MAX_IN_PLANE_SIN)
    }

    /// Whether two plumb cards stand end to end, like the panels of a fence, at any corner up to a
    /// right angle.
    pub fn meets(&self, other: &Self) -> bool {
        let ends =
            |card: &Self| [-0.5, 0.5].map(|side| card.centre + card.across * card.width * side);
        let width = self.width.midpoint(other.width);
        let is_near = |end: &Vec3| {
            ends(other)
                .iter()
                .any(|it| it.distance(*end) < MAX_POST_GAP * width)
        };
        self.is_plumb()
            && other.is_plumb()
            && self.centre.distance(other.centre) > MIN_PANEL_SPACING * width
            && ends(self).iter().any(is_near)
    }
}
