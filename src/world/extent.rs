//! Estimates where most of a level is, from a sample of its triangles.

use glam::Vec3;

use crate::level::Instance;
use crate::math::{Bounds, horizontal_part};

/// The AABB of most of the points, with a margin, so that a few far outliers don't stretch it.
pub fn trimmed_bounds(points: &[Vec3], full_bounds: Bounds) -> Bounds {
    /// One point in this many is left out at each end of each axis.
    const POINTS_PER_OUTLIER: usize = 20;
    /// The margin is these metres plus this fraction of the size, which restores what was trimmed
    /// off a level that has no outliers.
    const MARGIN: f32 = 5.0;
    const MARGIN_FRACTION: f32 = 0.15;

    if points.is_empty() {
        return full_bounds;
    }
    let mut trimmed = full_bounds;
    for axis in 0..3 {
        let mut values: Vec<f32> = points.iter().map(|point| point[axis]).collect();
        values.sort_by(f32::total_cmp);
        let outliers = values.len() / POINTS_PER_OUTLIER;
        trimmed.min[axis] = values[outliers];
        trimmed.max[axis] = values[values.len() - 1 - outliers];
    }
    let trimmed = trimmed.grown(MARGIN + MARGIN_FRACTION * trimmed.size().max_element());
    Bounds {
        min: trimmed.min.max(full_bounds.min),
        max: trimmed.max.min(full_bounds.max),
    }
}

/// The centroids of up to about a thousand of the triangles that are near horizontal.
pub fn floor_centroids(samples: &[[Vec3; 3]]) -> Vec<Vec3> {
    /// The cosine of 45 degrees.
    const MIN_NORMAL_Y: f32 = 0.7;
    const MAX_CENTROIDS: usize = 1024;

    let is_horizontal =
        |[a, b, c]: &&[Vec3; 3]| (b - a).cross(c - a).normalize_or_zero().y.abs() > MIN_NORMAL_Y;
    let chosen = samples
        .iter()
        .filter(is_horizontal)
        .step_by(1 + samples.len() / MAX_CENTROIDS);
    chosen.map(|[a, b, c]| (a + b + c) / 3.0).collect()
}

/// The AABB of all that stands on the ground. A mesh that is mostly ground counts with its walls
/// alone.
pub fn structure_bounds<'a>(
    instances: impl Iterator<Item = &'a Instance>,
    samples: &[[Vec3; 3]],
) -> Bounds {
    /// Ground is more than this many times as wide as it is high.
    const MIN_GROUND_ASPECT: f32 = 5.0;
    /// A wall's normal has a smaller y than this, and it is higher than these metres.
    const MAX_WALL_NORMAL_Y: f32 = 0.3;
    const MIN_WALL_HEIGHT: f32 = 1.5;

    let objects = instances.map(|instance| instance.bounds).filter(|bounds| {
        horizontal_part(bounds.size()).max_element() <= MIN_GROUND_ASPECT * bounds.size().y
    });
    let walls = samples
        .iter()
        .filter(|[a, b, c]| (b - a).cross(c - a).normalize_or_zero().y.abs() < MAX_WALL_NORMAL_Y)
        .map(|&corners| Bounds::from_points(corners))
        .filter(|bounds| bounds.size().y > MIN_WALL_HEIGHT);
    objects.chain(walls).fold(Bounds::EMPTY, Bounds::union)
}
