//! Decides which parts of cells share which probes: those that can see each other.

use std::collections::HashMap;

use glam::IVec3;

use super::split::{Sensor, SplitCell};
use crate::error::Result;
use crate::light::scenery::Scenery;
use crate::light::sets::DisjointSets;
use crate::progress::Progress;

/// So many rays are tried between two parts, since a chair's leg may be in the way of one.
const TRIES: usize = 4;

/// A part that is both a room and the inside of its wall must not be joined to others through that.
fn lookouts(sensors: &[Sensor]) -> impl Iterator<Item = &Sensor> + Clone {
    let is_all_inside = sensors.iter().all(Sensor::is_inside);
    sensors
        .iter()
        .filter(move |sensor| is_all_inside || !sensor.is_inside())
}

/// Sensors that face the same way are tried first. They are likely on one surface, which would show
/// a seam if its parts were not joined.
fn see_each_other(scenery: &Scenery, one: &[Sensor], other: &[Sensor]) -> bool {
    let others = lookouts(other);
    [true, false].into_iter().any(|alike| {
        let with_nearest = |from: &Sensor| {
            let candidates = others
                .clone()
                .filter(|to| (from.normal.dot(to.normal) > 0.7) == alike);
            let pairs = candidates.map(|to| {
                (
                    from.position.distance_squared(to.position),
                    from.position,
                    to.position,
                )
            });
            pairs.min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let mut pairs = Vec::from_iter(lookouts(one).filter_map(with_nearest));
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut nearest = pairs.iter().take(if alike { TRIES } else { TRIES / 2 });
        nearest.any(|&(_, from, to)| !scenery.has_a_wall_between(from, to))
    })
}

/// The numbers of the eight probes of every part, cell by cell, and how many probes there are.
pub fn probes_of(
    cells: &[SplitCell],
    scenery: &Scenery,
    progress: &Progress,
) -> Result<(Vec<[u32; 8]>, usize)> {
    let mut first_parts = HashMap::new();
    let mut parts = 0;
    for cell in cells {
        first_parts.insert(cell.cell, (parts, cell));
        parts += cell.parts.len();
    }
    // Eight to a part. Each set becomes one probe.
    let mut corners = DisjointSets::new(8 * parts);
    for cell in cells {
        progress.go_on()?;
        let (first, _) = first_parts[&cell.cell];
        for (bit, step) in [
            (0, IVec3::ZERO),
            (1, IVec3::X),
            (2, IVec3::Y),
            (4, IVec3::Z),
        ] {
            let Some(&(first_beside, beside)) = first_parts.get(&(cell.cell + step)) else {
                continue;
            };
            for (part, sensors) in (first..).zip(&cell.parts) {
                for (other, others) in (first_beside..).zip(&beside.parts) {
                    let mut shared = (0..8)
                        .filter(|corner| corner & bit == 0)
                        .map(|corner| (8 * part + corner + bit, 8 * other + corner));
                    let all = shared.clone();
                    if shared.any(|(a, b)| corners.leader_of(a) != corners.leader_of(b))
                        && see_each_other(scenery, sensors, others)
                    {
                        all.for_each(|(a, b)| corners.join(a, b));
                    }
                }
            }
        }
    }
    let mut probes = vec![[0; 8]; parts];
    let mut count = 0;
    for corner in 0..8 * parts {
        // A leader comes before all of its set.
        let leader = corners.leader_of(corner);
        let numbers = probes.as_flattened_mut();
        numbers[corner] = numbers[leader];
        if leader == corner {
            numbers[corner] = count as u32;
            count += 1;
        }
    }
    Ok((probes, count))
}
