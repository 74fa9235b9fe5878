//! Chooses the origin of a level at map coordinates.

use glam::DVec3;

use super::scene::SceneNode;
use crate::error::{Error, Result};
use crate::level::model::Level;
use crate::level::origin::rebase_offset;
use crate::math::Bounds;

/// Objects within these metres of one another are one site, all of which an f32 holds to a
/// millimetre.
const SITE_RADIUS: f64 = 5000.0;

/// Fails if the files of a level are too far apart for one origin. An f32 would lose the walls of one.
pub fn check_files_are_near(
    file_names: &[String],
    scene_nodes: &[SceneNode],
    level: &Level,
) -> Result<()> {
    if file_names.len() < 2 {
        return Ok(());
    }
    let roots =
        Vec::from_iter((0..scene_nodes.len()).filter(|&node| scene_nodes[node].parent.is_none()));
    let mut bounds = vec![Bounds::EMPTY; roots.len()];
    for instance in &level.instances {
        let file = roots.partition_point(|&root| root <= instance.node as usize) - 1;
        bounds[file] = bounds[file].union(instance.bounds);
    }
    let mut files = file_names
        .iter()
        .zip(bounds)
        .filter(|(_, bounds)| !bounds.is_empty());
    let Some((first, near)) = files.next() else {
        return Ok(());
    };
    for (other, far) in files {
        let gap = f64::from((far.min - near.max).max(near.min - far.max).max_element());
        if gap > 2.0 * SITE_RADIUS {
            return Err(Error::input(
                format!("`{other}` lies {:.0} km from `{first}`", gap / 1000.0),
                "export them with the same base point",
            ));
        }
    }
    Ok(())
}

/// The median of the objects' centres on each axis, weighted by their triangle counts.
fn weighted_median(objects: &mut [(DVec3, u64)]) -> DVec3 {
    let total: u64 = objects.iter().map(|(_, triangles)| triangles).sum();
    let mut middle = DVec3::ZERO;
    for axis in 0..3 {
        objects.sort_by(|(a, _), (b, _)| a[axis].total_cmp(&b[axis]));
        let mut below = 0;
        for (centre, triangles) in objects.iter() {
            middle[axis] = centre[axis];
            below += triangles;
            if 2 * below >= total {
                break;
            }
        }
    }
    middle
}

/// Chooses the origin for objects with these centres and triangle counts. It is the median of the
/// site where the player will `start`, or else of the one with most in it, so that stray objects
/// and a sky dome do not pull it away from the building.
pub fn choose_origin(mut objects: Vec<(DVec3, u64)>, start: Option<DVec3>) -> DVec3 {
    objects.retain(|(centre, _)| centre.is_finite());
    if objects
        .iter()
        .all(|(centre, _)| rebase_offset(*centre) == DVec3::ZERO)
    {
        return DVec3::ZERO;
    }
    let target = start.unwrap_or_else(|| weighted_median(&mut objects));
    let centres = objects.iter().map(|(centre, _)| *centre);
    let nearest = centres
        .min_by(|a, b| a.distance(target).total_cmp(&b.distance(target)))
        .unwrap_or_default();
    objects.retain(|(centre, _)| centre.distance(nearest) <= SITE_RADIUS);
    rebase_offset(weighted_median(&mut objects))
}
