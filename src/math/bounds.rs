//! Axis-aligned bounding boxes (AABBs), and the median split that builds a BVH.

use glam::{Affine3A, Vec3};

/// An axis-aligned bounding box (AABB).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    pub const EMPTY: Self = Self {
        min: Vec3::INFINITY,
        max: Vec3::NEG_INFINITY,
    };

    pub fn from_points(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |all, point| {
            all.union(Self {
                min: point,
                max: point,
            })
        })
    }

    pub fn around(centre: Vec3, half_extents: Vec3) -> Self {
        Self {
            min: centre - half_extents,
            max: centre + half_extents,
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    pub fn intersection(self, other: Self) -> Self {
        Self {
            min: self.min.max(other.min),
            max: self.max.min(other.max),
        }
    }

    pub fn grown(self, margin: f32) -> Self {
        Self {
            min: self.min - margin,
            max: self.max + margin,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.min.x > self.max.x
    }

    pub fn centre(&self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    pub fn contains(&self, point: Vec3) -> bool {
        point.cmpge(self.min).all() && point.cmple(self.max).all()
    }

    /// Whether the two boxes share a point.
    #[inline]
    pub(crate) fn overlaps(self, other: Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }

    /// Whether all of `other` is in this box.
    #[cfg(feature = "play")]
    pub(crate) fn encloses(self, other: Self) -> bool {
        self.union(other) == self
    }

    /// The AABB of this box after a transform (Arvo's method).
    pub fn transformed(&self, transform: &Affine3A) -> Self {
        Self::around(
            transform.transform_point3(self.centre()),
            transform.matrix3.abs() * (self.size() * 0.5),
        )
    }
}

/// A triangle's centroid, and its index.
pub type Centroid = (Vec3, u32);

/// Splits triangles at the median of their centroids, along the longest axis.
pub fn median_split(items: &mut [Centroid]) -> (&mut [Centroid], &mut [Centroid]) {
    /// This many centroids are enough to find the longest axis, and far cheaper than measuring a
    /// million.
    const SAMPLES: usize = 512;
    let samples = items.iter().step_by(1 + items.len() / SAMPLES);
    let axis = Bounds::from_points(samples.map(|item| item.0))
        .size()
        .max_position();
    let middle = items.len() / 2;
    items.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    items.split_at_mut(middle)
}
