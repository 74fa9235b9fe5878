//! Convex polygons, and their clipping against planes (Sutherland-Hodgman).

use arrayvec::ArrayVec;
use bytemuck::{Pod, Zeroable};
use glam::Vec3;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Plane {
    pub normal: Vec3,
    pub offset: f32,
}

impl Plane {
    /// The plane that has all that is past `at` on an axis in front of it.
    pub fn axis_aligned(axis: usize, at: f32) -> Self {
        Self {
            normal: Vec3::AXES[axis],
            offset: at,
        }
    }

    #[inline]
    pub fn signed_distance(&self, point: Vec3) -> f32 {
        self.normal.dot(point) - self.offset
    }

    pub fn flipped(self) -> Self {
        Self {
            normal: -self.normal,
            offset: -self.offset,
        }
    }
}

/// A clipped triangle. Each clip can add a corner: six for a cell's sides, and one for each BSP
/// split.
#[derive(Clone)]
pub struct ConvexPolygon(pub ArrayVec<Vec3, 23>);

impl ConvexPolygon {
    pub fn new(corners: impl IntoIterator<Item = Vec3>) -> Self {
        Self(corners.into_iter().collect())
    }

    /// Keeps the part that is in front of the plane. `None` if there is none.
    pub fn clip_to_plane(self, plane: Plane) -> Option<Self> {
        if self
            .0
            .iter()
            .all(|&corner| plane.signed_distance(corner) >= 0.0)
        {
            return Some(self);
        }
        let mut kept = ArrayVec::new();
        let mut from = *self.0.last()?;
        for &to in &self.0 {
            let start = plane.signed_distance(from);
            let end = plane.signed_distance(to);
            // Only rounding could make more corners than the capacity, and those add nothing.
            if (start < 0.0) != (end < 0.0) {
                let _ = kept.try_push(from + (to - from) * (start / (start - end)));
            }
            if end >= 0.0 {
                let _ = kept.try_push(to);
            }
            from = to;
        }
        (kept.len() >= 3).then_some(Self(kept))
    }

    /// Keeps the part that is inside an AABB.
    pub fn clip_to_box(mut self, min: Vec3, max: Vec3) -> Option<Self> {
        for axis in 0..3 {
            self = self
                .clip_to_plane(Plane::axis_aligned(axis, min[axis]))?
                .clip_to_plane(Plane::axis_aligned(axis, max[axis]).flipped())?;
        }
        Some(self)
    }

    /// The polygon's triangle fan, with each triangle's area.
    fn fan(&self) -> impl Iterator<Item = ([Vec3; 3], f32)> {
        let first = self.0[0];
        self.0[1..].windows(2).map(move |edge| {
            let area = (edge[0] - first).cross(edge[1] - first).length() / 2.0;
            ([first, edge[0], edge[1]], area)
        })
    }

    pub fn area(&self) -> f32 {
        self.fan().map(|(_, area)| area).sum()
    }

    /// Samples the polygon uniformly by area. The point is where a sweep round the first corner has
    /// covered `area`, and the share `outward`, from 0 to 1, of the area out from that corner. It
    /// is never on an edge, where rounding could put it past the next wall.
    pub fn sample_point(&self, mut area: f32, outward: f32) -> Vec3 {
        const INSET: f32 = 0.1;

        let mut point = self.0[0];
        for ([a, b, c], triangle_area) in self.fan().filter(|(_, area)| *area > 0.0) {
            point = a.lerp(
                b.lerp(c, (area / triangle_area).clamp(0.0, 1.0)),
                outward.sqrt(),
            );
            area -= triangle_area;
            if area <= 0.0 {
                break;
            }
        }
        point.lerp(self.0.iter().sum::<Vec3>() / self.0.len() as f32, INSET)
    }
}
