//! Guesses from a level's shape: wrong units, a wrong up axis, and which mesh is the sky.

use glam::Vec3;

use super::{Instance, Level, LoadOptions, Up};
use crate::math::Bounds;

const SAMPLES: usize = 4096;

impl Level {
    /// A few thousand triangles in world space, spread evenly over all that `wanted` accepts.
    pub(crate) fn sample_triangles(&self, wanted: impl Fn(&Instance) -> bool) -> Vec<[Vec3; 3]> {
        let count = |instance: &Instance| self.meshes[instance.mesh as usize].geometry.triangles.len();
        let instances = self.instances.iter().filter(|instance| wanted(instance));
        // An odd stride does not fall into step with quads and boxes.
        let stride = (instances.clone().map(count).sum::<usize>() / SAMPLES) | 1;
        let (mut samples, mut skip) = (Vec::new(), 0);
        for instance in instances {
            while skip < count(instance) {
                let corners = self.meshes[instance.mesh as usize].geometry.corners(skip);
                samples.push(corners.map(|corner| instance.world_from_mesh.transform_point3(corner)));
                skip += stride;
            }
            skip -= count(instance);
        }
        samples
    }
}

pub fn units_and_axes(level: &Level, options: &LoadOptions) -> Vec<String> {
    let samples = level.sample_triangles(|instance| !instance.backdrop);
    let mut edges: Vec<f32> =
        samples.iter().map(|[a, b, c]| a.distance(*b).min(b.distance(*c)).min(c.distance(*a))).collect();
    edges.sort_by(f32::total_cmp);
    let size = Bounds::of(samples.as_flattened().iter().copied()).size();
    let facing: Vec3 = samples.iter().map(|&[a, b, c]| (b - a).cross(c - a).abs()).sum();
    let mut hints = Vec::new();
    let typical_edge = edges.get(edges.len() / 2).copied().unwrap_or(0.0);
    if typical_edge > 5.0 && size.min_element() > 150.0
        || typical_edge > 15.0 && size.max_element() > 500.0 && size.min_element() > 5.0
    {
        let (across, scale) = (size.max_element(), options.scale / 100.0);
        hints.push(format!("the level is {across:.0} m across and may be in centimetres; if so, use --scale {scale}"));
    }
    if size.y > 5.0 && size.z < 0.6 * size.y.min(size.x) && facing.z > 1.5 * facing.y {
        let other = if options.up == Up::Y { "z" } else { "y" };
        hints.push(format!(
            "the level's floors seem to stand on edge; if {} is up, use --up {other}",
            other.to_uppercase()
        ));
    }
    hints
}

/// A backdrop is a tall hollow shell that has most of the other meshes inside it.
pub fn mark_backdrops(level: &mut Level) {
    let top = level.bounds().max.y;
    let is_backdrop = |instance: &Instance| {
        let (bounds, size) = (instance.bounds, instance.bounds.size());
        let others = level.instances.iter().filter(|other| other.node != instance.node);
        let holds_the_rest = || {
            2 * others.clone().filter(|other| bounds.grown(1.5).contains(other.bounds.centre())).count()
                > others.clone().count()
        };
        let positions = &level.meshes[instance.mesh as usize].geometry.positions;
        let hollow = |centre: Vec3| {
            let radii = bounds.max - centre;
            let inner =
                |&&at: &&Vec3| ((instance.world_from_mesh.transform_point3(at) - centre) / radii).length() < 0.85;
            positions.iter().filter(inner).count() <= positions.len() / 50
        };
        size.min_element() >= 12.0
            && size.y >= 0.15 * size.max_element()
            && bounds.max.y >= top - 0.1 * size.y
            && (hollow(bounds.centre()) || hollow(bounds.centre().with_y(bounds.min.y)))
            && holds_the_rest()
    };
    let mut largest: Vec<usize> = (0..level.instances.len()).collect();
    largest.sort_by_key(|&index| std::cmp::Reverse(level.instances[index].bounds.size().min_element() as u64));
    let backdrops: Vec<usize> = largest.into_iter().take(8).filter(|&i| is_backdrop(&level.instances[i])).collect();
    backdrops.into_iter().for_each(|index| level.instances[index].backdrop = true);
}
