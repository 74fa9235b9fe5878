//! Estimates where most of a level is, from a sample of its triangles.

use glam::Vec3;

use crate::level::Instance;
use crate::math::{Bounds, flat};

/// The AABB of most of the points, with a margin, so that a few far outliers don't stretch it.
pub fn core_of(points: &[Vec3], full_bounds: Bounds) -> Bounds {
    /// One point in this many is left out at each end of each axis.
    const OUTLIERS: usize = 20;
    /// The margin is these metres plus this fraction of the size, which restores what was trimmed
    /// off a level that has no outliers.
    const MARGIN: f32 = 5.0;
    const MARGIN_SHARE: f32 = 0.15;

    if points.is_empty() {
        return full_bounds;
    }
    let mut trimmed = full_bounds;
    for axis in 0..3 {
        let mut values: Vec<f32> = points.iter().map(|point| point[axis]).collect();
        values.sort_by(f32::total_cmp);
        let outliers = values.len() / OUTLIERS;
        trimmed.min[axis] = values[outliers];
        trimmed.max[axis] = values[values.len() - 1 - outliers];
    }
    let trimmed = trimmed.grown(MARGIN + MARGIN_SHARE * trimmed.size().max_element());
    Bounds {
        min: trimmed.min.max(full_bounds.min),
        max: trimmed.max.min(full_bounds.max),
    }
}

/// The centroids of up to about a thousand of the triangles that are near horizontal.
pub fn level_spots(samples: &[[Vec3; 3]]) -> Vec<Vec3> {
    /// The cosine of 45 degrees.
    const LEVEL: f32 = 0.7;
    const MOST_SPOTS: usize = 1024;

    let is_horizontal =
        |[a, b, c]: &&[Vec3; 3]| (b - a).cross(c - a).normalize_or_zero().y.abs() > LEVEL;
    let chosen = samples
        .iter()
        .filter(is_horizontal)
        .step_by(1 + samples.len() / MOST_SPOTS);
    chosen.map(|[a, b, c]| (a + b + c) / 3.0).collect()
}

/// The AABB of all that stands on the ground. A mesh that is mostly ground counts with its walls
/// alone.
pub fn standing<'a>(
    instances: impl Iterator<Item = &'a Instance>,
    samples: &[[Vec3; 3]],
) -> Bounds {
    /// Ground is more than this many times as wide as it is high.
    const FLAT: f32 = 5.0;
    /// A wall's normal has a smaller y than this, and it is higher than these metres.
    const UPRIGHT: f32 = 0.3;
    const LOWEST_WALL: f32 = 1.5;

    let objects = instances
        .map(|instance| instance.bounds)
        .filter(|bounds| flat(bounds.size()).max_element() <= FLAT * bounds.size().y);
    let walls = samples
        .iter()
        .filter(|[a, b, c]| (b - a).cross(c - a).normalize_or_zero().y.abs() < UPRIGHT)
        .map(|&corners| Bounds::of(corners))
        .filter(|bounds| bounds.size().y > LOWEST_WALL);
    objects.chain(walls).fold(Bounds::EMPTY, Bounds::union)
}
