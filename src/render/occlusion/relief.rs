//! Finds the faces of a mesh that are bumpy but still thin, such as a wall of rough stone.
//!
//! A ray from the front that passes within the rim of such a face must meet one of its triangles
//! from the front, before it leaves the slab that the face lies in.

use std::collections::HashMap;

use glam::Vec3;

use crate::math::Bounds;

/// A face grows over the neighbours whose normal has at least this cosine with its own.
const ALIKE: f32 = 0.5;
/// And in the end, none may be turned away.
const FACING: f32 = 0.05;
/// It is at most this share as thick as it is wide.
const THIN: f32 = 0.15;

/// As long as the triangle's area.
pub fn area_vector([a, b, c]: [Vec3; 3]) -> Vec3 {
    0.5 * (b - a).cross(c - a)
}

/// The least, and how far the most is over that.
fn range_of(heights: impl Iterator<Item = f32> + Clone) -> (f32, f32) {
    let least = heights.clone().fold(f32::MAX, f32::min);
    (least, heights.fold(f32::MIN, f32::max) - least)
}

pub struct Relief {
    pub triangles: Vec<u32>,
    pub normal: Vec3,
    pub area: f32,
    /// On the back of its slab.
    pub point: Vec3,
    pub thickness: f32,
    pub bounds: Bounds,
    /// The rim, flattened onto its own hindmost plane, and how far it reaches forward from that.
    pub outline: Vec<[Vec3; 2]>,
    pub rim_thickness: f32,
}

/// The side of a triangle, from one welded vertex to the next.
type Stretch = [u32; 2];

struct Patchwork<'a> {
    triangles: &'a [[Vec3; 3]],
    sides: Vec<[Stretch; 3]>,
    /// Sorted, each with its triangle.
    owners: Vec<(Stretch, u32)>,
    is_taken: Vec<bool>,
}

impl<'a> Patchwork<'a> {
    fn of(triangles: &'a [[Vec3; 3]]) -> Self {
        let mut known = HashMap::new();
        let mut weld = |corner: Vec3| {
            let next = known.len() as u32;
            let bits = (corner + Vec3::ZERO).to_array().map(f32::to_bits);
            *known.entry(bits).or_insert(next)
        };
        let welded = triangles.iter().map(|corners| corners.map(&mut weld));
        let sides = Vec::from_iter(welded.map(|[a, b, c]| [[a, b], [b, c], [c, a]]));
        let owned = |(sides, triangle): (&[Stretch; 3], u32)| sides.map(|side| (side, triangle));
        let mut owners = Vec::from_iter(sides.iter().zip(0..).flat_map(owned));
        owners.sort_unstable();
        Self {
            triangles,
            sides,
            owners,
            is_taken: vec![false; triangles.len()],
        }
    }

    fn area_vector(&self, triangle: u32) -> Vec3 {
        area_vector(self.triangles[triangle as usize])
    }

    /// Takes the seed, and all that can be reached from it over like triangles.
    fn grow(&mut self, seed: u32) -> Vec<u32> {
        let mut patch = vec![seed];
        let mut sum = self.area_vector(seed);
        self.is_taken[seed as usize] = true;
        let mut next = 0;
        while let Some(&triangle) = patch.get(next) {
            next += 1;
            for [from, to] in self.sides[triangle as usize] {
                let at = self.owners.partition_point(|(side, _)| *side < [to, from]);
                let Some(&(_, other)) = self.owners.get(at).filter(|it| it.0 == [to, from]) else {
                    continue;
                };
                let area = self.area_vector(other);
                let likeness = area.normalize_or_zero().dot(sum.normalize_or_zero());
                if likeness >= ALIKE && !std::mem::replace(&mut self.is_taken[other as usize], true)
                {
                    patch.push(other);
                    sum += area;
                }
            }
        }
        patch
    }

    /// The sides that no other of the triangles has the other way round.
    fn rim_of(&self, patch: &[u32]) -> Vec<[Vec3; 2]> {
        let mut sides = Vec::new();
        for &triangle in patch {
            let corners = self.triangles[triangle as usize];
            for (at, [from, to]) in self.sides[triangle as usize].into_iter().enumerate() {
                let ends = [corners[at], corners[(at + 1) % 3]];
                sides.push(([from.min(to), from.max(to)], from < to, ends));
            }
        }
        sides.sort_unstable_by_key(|side| side.0);
        let mut rim = Vec::new();
        for alike in sides.chunk_by(|a, b| a.0 == b.0) {
            let forwards = alike.iter().filter(|side| side.1).count();
            let unmatched = forwards.abs_diff(alike.len() - forwards);
            rim.extend(std::iter::repeat_n(alike[0].2, unmatched));
        }
        rim
    }

    fn relief_of(&self, mut patch: Vec<u32>, thinnest: f32, smallest: f32) -> Option<Relief> {
        let sum: Vec3 = patch.iter().map(|&it| self.area_vector(it)).sum();
        let (normal, area) = sum.normalize_and_length();
        if area < smallest {
            return None;
        }
        patch.retain(|&it| self.area_vector(it).normalize_or_zero().dot(normal) > FACING);
        let origin = self.triangles[*patch.first()? as usize][0];
        let height = |corner: Vec3| normal.dot(corner - origin);
        let corners = patch.iter().flat_map(|&it| self.triangles[it as usize]);
        let (back, thickness) = range_of(corners.clone().map(height));
        if !(thinnest..THIN * area.sqrt()).contains(&thickness) {
            return None;
        }
        let rim = self.rim_of(&patch);
        let (rim_back, rim_thickness) = range_of(rim.as_flattened().iter().copied().map(height));
        let flattened = |corner: Vec3| corner - normal * (height(corner) - rim_back);
        Some(Relief {
            bounds: Bounds::of(corners),
            outline: rim.iter().map(|ends| ends.map(flattened)).collect(),
            rim_thickness,
            triangles: patch,
            normal,
            area,
            point: origin + normal * back,
            thickness,
        })
    }
}

/// Those that are at least so many metres thick, and square metres large.
pub fn reliefs_of(triangles: &[[Vec3; 3]], thinnest: f32, smallest: f32) -> Vec<Relief> {
    let mut patchwork = Patchwork::of(triangles);
    let mut reliefs = Vec::new();
    for seed in 0..triangles.len() as u32 {
        if !patchwork.is_taken[seed as usize] {
            let patch = patchwork.grow(seed);
            reliefs.extend(patchwork.relief_of(patch, thinnest, smallest));
        }
    }
    reliefs
}
