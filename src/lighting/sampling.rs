//! Low-discrepancy sampling of points and directions. None of it is random, so a bake gives the
//! same light twice.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

/// The golden ratio less one, whose multiples stay as far from each other as any can.
const GOLDEN_RATIO_CONJUGATE: f32 = 0.618_034;
/// The step of Roberts's R2 sequence, which does for a square what the golden ratio does for a
/// line.
const R2_STEP: Vec2 = Vec2::new(0.754_877_7, 0.569_840_3);

/// The faces of an ambient cube: the six directions for which light is stored, in their order.
pub const FACES: [Vec3; 6] = [
    Vec3::X,
    Vec3::NEG_X,
    Vec3::Y,
    Vec3::NEG_Y,
    Vec3::Z,
    Vec3::NEG_Z,
];

/// The index of the one of the two [`FACES`] on this axis that a direction leans to.
#[inline]
pub fn face_on_axis(axis: usize, direction: Vec3) -> usize {
    2 * axis + usize::from(direction[axis] < 0.0)
}

#[inline]
pub fn nearest_face(direction: Vec3) -> usize {
    face_on_axis(direction.abs().max_position(), direction)
}

/// The luminance of a linear Rec. 709 colour.
#[inline]
pub fn luminance(colour: Vec3) -> f32 {
    colour.dot(Vec3::new(0.2126, 0.7152, 0.0722))
}

/// Hashes a seed to a number from 0 up to 1, which is uncorrelated with those of other seeds.
#[inline]
pub fn hash_to_unit(seed: u32) -> f32 {
    let bits = xxhash_rust::xxh32::xxh32(&seed.to_le_bytes(), 0);
    (bits >> 8) as f32 / (1 << 24) as f32
}

/// A Cranley-Patterson shift, which decorrelates the users of a sample pattern so that their errors
/// don't add up.
pub fn pattern_shift(seed: u32) -> Vec2 {
    Vec2::new(hash_to_unit(seed), hash_to_unit(!seed))
}

#[inline]
fn fraction(positive: f32) -> f32 {
    positive - positive as u32 as f32
}

/// One of the `count` points of a Fibonacci lattice on the unit square.
#[inline]
pub fn fibonacci_point(index: u32, count: u32, shift: Vec2) -> Vec2 {
    Vec2::new(
        (index as f32 + shift.x) / count as f32,
        fraction(index as f32 * GOLDEN_RATIO_CONJUGATE + shift.y),
    )
}

/// The barycentric coordinates of one point of an R2 sequence, which covers a triangle with any
/// number of points.
pub fn r2_barycentric(index: u32, shift: Vec2) -> Vec3 {
    let Vec2 { x, y } = (R2_STEP * index as f32 + shift).map(fraction);
    if x + y > 1.0 {
        return Vec3::new(x + y - 1.0, 1.0 - x, 1.0 - y);
    }
    Vec3::new(1.0 - x - y, x, y)
}

/// Maps a point of the unit square to a cosine-weighted direction in the hemisphere round +Z.
#[inline]
pub fn cosine_hemisphere(point: Vec2) -> Vec3 {
    let radial = Vec2::from_angle(TAU * point.y) * point.x.sqrt();
    radial.extend((1.0 - point.x).max(0.0).sqrt())
}

/// One of `count` directions that cover the sphere evenly.
pub fn fibonacci_sphere(index: u32, count: u32) -> Vec3 {
    let point = fibonacci_point(index, count, Vec2::splat(0.5));
    let y = 1.0 - 2.0 * point.x;
    let radial = Vec2::from_angle(TAU * point.y) * (1.0 - y * y).sqrt();
    Vec3::new(radial.x, y, radial.y)
}

/// Picks indices in proportion to their weights, by a binary search of the cumulative distribution.
#[derive(Default)]
pub struct DiscreteDistribution {
    cumulative: Vec<f32>,
}

impl DiscreteDistribution {
    pub fn new(weights: impl IntoIterator<Item = f32>) -> Self {
        let mut total = 0.0;
        let add = |weight| {
            total += weight;
            total
        };
        Self {
            cumulative: weights.into_iter().map(add).collect(),
        }
    }

    pub fn total(&self) -> f32 {
        self.cumulative.last().copied().unwrap_or(0.0)
    }

    /// The index that `u`, from 0 to 1, picks, and its probability. The total must be over 0.
    pub fn sample(&self, u: f32) -> (usize, f32) {
        let totals = &self.cumulative;
        let target = (u * self.total()).min(self.total().next_down());
        let index = totals.partition_point(|&total| total <= target);
        let before = index.checked_sub(1).map_or(0.0, |before| totals[before]);
        (index, (totals[index] - before) / self.total())
    }
}
