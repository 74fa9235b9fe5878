//! Decides which BSP leaves share which probes: those that can see each other.

use std::collections::HashMap;

use glam::IVec3;

use super::bsp_builder::{SamplePoint, SplitCell};
use crate::error::Result;
use crate::lighting::bake::scene::BakeScene;
use crate::math::DisjointSets;
use crate::progress::Progress;

/// This many rays are tried between two leaves, since a chair's leg may block one.
const VISIBILITY_RAYS: usize = 4;

/// The sample points from which a leaf's visibility is tested. A leaf that is both a room and the
/// inside of its wall must not be joined to others through that wall.
fn visibility_points(sample_points: &[SamplePoint]) -> impl Iterator<Item = &SamplePoint> + Clone {
    let is_all_inside = sample_points.iter().all(SamplePoint::is_inside);
    sample_points
        .iter()
        .filter(move |sensor| is_all_inside || !sensor.is_inside())
}

/// Whether a ray gets from one leaf to another. Sample points that face the same direction are
/// tried first. They are likely on one surface, which would show a seam if its leaves were not
/// joined.
fn are_mutually_visible(scene: &BakeScene, one: &[SamplePoint], other: &[SamplePoint]) -> bool {
    let others = visibility_points(other);
    [true, false].into_iter().any(|same_facing| {
        let with_nearest = |from: &SamplePoint| {
            let candidates = others
                .clone()
                .filter(|to| (from.normal.dot(to.normal) > 0.7) == same_facing);
            let pairs = candidates.map(|to| {
                (
                    from.position.distance_squared(to.position),
                    from.position,
                    to.position,
                )
            });
            pairs.min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let mut pairs = Vec::from_iter(visibility_points(one).filter_map(with_nearest));
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut nearest = pairs.iter().take(if same_facing {
            VISIBILITY_RAYS
        } else {
            VISIBILITY_RAYS / 2
        });
        nearest.any(|&(_, from, to)| !scene.has_wall_between(from, to))
    })
}

/// Returns the indices of the eight probes of every leaf, cell by cell, and how many probes there
/// are.
pub fn assign_probes(
    cells: &[SplitCell],
    scene: &BakeScene,
    progress: &Progress,
) -> Result<(Vec<[u32; 8]>, usize)> {
    let mut first_leaves = HashMap::new();
    let mut leaf_count = 0;
    for cell in cells {
        first_leaves.insert(cell.cell, (leaf_count, cell));
        leaf_count += cell.leaves.len();
    }
    // Each leaf has eight corners. Each set of corners becomes one probe.
    let mut corners = DisjointSets::new(8 * leaf_count);
    for cell in cells {
        progress.checkpoint()?;
        let (first, _) = first_leaves[&cell.cell];
        for (bit, step) in [
            (0, IVec3::ZERO),
            (1, IVec3::X),
            (2, IVec3::Y),
            (4, IVec3::Z),
        ] {
            let Some(&(neighbour_first, neighbour)) = first_leaves.get(&(cell.cell + step)) else {
                continue;
            };
            for (leaf, sample_points) in (first..).zip(&cell.leaves) {
                for (other_leaf, other_points) in (neighbour_first..).zip(&neighbour.leaves) {
                    let mut shared = (0..8)
                        .filter(|corner| corner & bit == 0)
                        .map(|corner| (8 * leaf + corner + bit, 8 * other_leaf + corner));
                    let all = shared.clone();
                    if shared.any(|(a, b)| corners.find(a) != corners.find(b))
                        && are_mutually_visible(scene, sample_points, other_points)
                    {
                        all.for_each(|(a, b)| corners.union(a, b));
                    }
                }
            }
        }
    }
    let mut probes = vec![[0; 8]; leaf_count];
    let mut count = 0;
    for corner in 0..8 * leaf_count {
        // A root comes before the rest of its set.
        let root = corners.find(corner);
        let indices = probes.as_flattened_mut();
        indices[corner] = indices[root];
        if root == corner {
            indices[corner] = count as u32;
            count += 1;
        }
    }
    Ok((probes, count))
}
