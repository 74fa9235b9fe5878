//! Collects the triangles round the player, and simplifies them by vertex clustering until they are
//! few enough.

use std::collections::HashMap;

use glam::{IVec3, Vec3};
use rayon::prelude::*;

use super::clutter;
use super::material_sampler::MaterialSampler;
use super::triangle::{BakeTriangle, TriangleFlags};
use crate::error::Result;
use crate::level::{Instance, Level, MoverDriver};
use crate::lighting::bake::stage::Stage;
use crate::lighting::sources::{Lamp, is_bulb};
use crate::math::Bounds;
use crate::progress::Progress;

/// The limit on triangles, which bounds the time and the memory of a bake, whatever the level.
const MAX_TRIANGLES: usize = 400_000;
/// Vertices that are within this many metres may be welded, wherever the player can be.
const MIN_WELD_DISTANCE: f32 = 0.02;
/// The weld distance grows by this many metres for each metre further away.
const WELD_PER_METRE: f32 = 0.01;
/// Each attempt doubles the weld distance. A scene that is too large even then loses its smallest
/// triangles.
const MAX_ATTEMPTS: u32 = 5;
/// A mesh with no more triangles than this is not searched for clutter.
const SMALL_MESH_TRIANGLES: usize = 8;

const BATCH_INSTANCES: usize = 16;

/// Chooses and simplifies the triangles of a bake scene.
pub struct SceneCollector<'a> {
    pub level: &'a Level,
    pub lamps: &'a [Lamp],
    pub bounds: Bounds,
    /// Where the player can be before the triangles are collected again.
    pub player_bounds: Bounds,
    pub progress: &'a Progress,
}

fn box_distance(a: Bounds, b: Bounds) -> f32 {
    (a.min - b.max).max(b.min - a.max).max(Vec3::ZERO).length()
}

impl SceneCollector<'_> {
    /// The weld distance at a distance from the player. It is a power of two, so that the vertices
    /// of one area share a grid.
    fn weld_distance(&self, distance: f32, coarseness: f32) -> f32 {
        let wanted = coarseness * (MIN_WELD_DISTANCE + WELD_PER_METRE * distance);
        wanted.log2().floor().exp2()
    }

    /// Whether an instance is part of the bake. A shut door keeps light out, but the shadow of any
    /// other mover, or of a loose thing, would stay behind.
    fn is_baked(&self, instance: &Instance) -> bool {
        let movers = &self.level.movers;
        let node = &self.level.nodes[instance.node as usize];
        !node.is_loose
            && std::iter::successors(node.mover, |&mover| movers[mover as usize].parent)
                .all(|mover| matches!(movers[mover as usize].driver, MoverDriver::Door { .. }))
    }

    /// Whether an instance's triangles are, on the whole, smaller than the weld distance.
    fn is_dense(&self, instance: &Instance, weld: f32) -> bool {
        const SAMPLES: usize = 64;

        let geometry = &self.level.mesh_of(instance).geometry;
        let count = geometry.triangles.len();
        let is_small = |&triangle: &usize| {
            let [a, b, c] = geometry.corners(triangle);
            let size = |edge: Vec3| instance.world_from_mesh.transform_vector3(edge).length();
            size(b - a).min(size(c - a)) < weld
        };
        let samples = (0..count).step_by((count / SAMPLES) | 1);
        count > SAMPLES && 2 * samples.clone().filter(is_small).count() > samples.count()
    }

    fn add_instance(
        &self,
        instance: &Instance,
        coarseness: f32,
        triangles: &mut Vec<BakeTriangle>,
    ) {
        let geometry = &self.level.mesh_of(instance).geometry;
        let casts_shadow = !instance.backdrop && !is_bulb(self.level, instance, self.lamps);
        let sampler = MaterialSampler::new(self.level, instance, casts_shadow);
        let max_distance =
            box_distance(instance.bounds, self.player_bounds) + instance.bounds.size().length();
        let is_dense = self.is_dense(instance, self.weld_distance(max_distance, coarseness));
        // The first vertex in each cube stands for the others, so it is on the true surface.
        let mut representatives = HashMap::<(u32, IVec3), Vec3>::new();
        let mut welded = |corner: Vec3| {
            let weld = self.weld_distance(
                box_distance(Bounds::from_points([corner]), self.player_bounds),
                coarseness,
            );
            let cube = (weld.to_bits(), (corner / weld).floor().as_ivec3());
            *representatives.entry(cube).or_insert(corner)
        };
        let world_corners = |index: usize| {
            let corners = geometry.corners(index);
            corners.map(|corner| instance.world_from_mesh.transform_point3(corner))
        };
        let count = geometry.triangles.len();
        // A small mesh may be one tile of a wall, and one with few vertices is all connected.
        let mut is_clutter = Vec::new();
        if count > SMALL_MESH_TRIANGLES && geometry.positions.len() > count {
            is_clutter = clutter::classify((0..count).map(world_corners));
        }
        for (index, &(mut vertices)) in geometry.triangles.iter().enumerate() {
            let mut corners = world_corners(index);
            if box_distance(Bounds::from_points(corners), self.bounds) > 0.0 {
                continue;
            }
            if is_dense {
                corners = corners.map(&mut welded);
            }
            if instance.is_mirrored() {
                corners.swap(1, 2);
                vertices.swap(1, 2);
            }
            let [a, b, c] = corners;
            if (b - a).cross(c - a).try_normalize().is_some() {
                let first = triangles.len();
                sampler.add_triangles(vertices, corners, triangles);
                for triangle in &mut triangles[first..] {
                    triangle
                        .flags
                        .set(TriangleFlags::CLUTTER, is_clutter.get(index) == Some(&true));
                }
            }
            if triangles.len() >= MAX_TRIANGLES {
                return;
            }
        }
    }

    pub fn triangles(&self) -> Result<Vec<BakeTriangle>> {
        let mut near: Vec<&Instance> = self
            .level
            .instances
            .iter()
            .filter(|instance| instance.drawn && box_distance(instance.bounds, self.bounds) == 0.0)
            .filter(|instance| self.is_baked(instance))
            .collect();
        // The instances with the largest triangles, as seen from here, come first. So walls are
        // always kept.
        let apparent_size = |instance: &Instance| {
            let triangles = self.level.mesh_of(instance).geometry.triangles.len() as f32;
            instance.bounds.size().length()
                / (triangles.sqrt() * (10.0 + box_distance(instance.bounds, self.player_bounds)))
        };
        near.sort_by(|a, b| apparent_size(b).total_cmp(&apparent_size(a)));
        let stage = Stage::new("triangles");
        let mut collected = Vec::new();
        for doublings in 0..MAX_ATTEMPTS {
            collected.clear();
            let triangles_of = |instance: &&Instance| {
                stage.task(|| {
                    let mut triangles = Vec::new();
                    self.add_instance(instance, (1 << doublings) as f32, &mut triangles);
                    triangles
                })
            };
            // A batch is small enough that what it has past the limit fits in memory.
            for batch in near.chunks(BATCH_INSTANCES) {
                self.progress.checkpoint()?;
                if collected.len() < MAX_TRIANGLES {
                    collected.par_extend(batch.par_iter().flat_map_iter(triangles_of));
                    collected.truncate(MAX_TRIANGLES);
                }
            }
            if collected.len() < MAX_TRIANGLES {
                break;
            }
        }
        collected.shrink_to_fit();
        Ok(collected)
    }

    /// The AABBs round all that the movers pass through.
    pub fn swept_bounds(&self) -> Vec<Bounds> {
        const TIME_STEPS: u32 = 24;

        let movers = &self.level.movers;
        let mut rest_bounds = vec![Bounds::EMPTY; movers.len()];
        for instance in self.level.instances.iter().filter(|one| one.drawn) {
            if let Some(mover) = self.level.nodes[instance.node as usize].mover {
                rest_bounds[mover as usize] = rest_bounds[mover as usize].union(instance.bounds);
            }
        }
        let mut swept = Vec::new();
        for (first, bounds) in (0..)
            .zip(rest_bounds)
            .filter(|(_, bounds)| !bounds.is_empty())
        {
            let at = |step: u32| {
                let ancestors =
                    std::iter::successors(Some(first), |&at| movers[at as usize].parent);
                ancestors.fold(bounds, |bounds, mover| {
                    let mover = &movers[mover as usize];
                    let (start, end) = mover.clip.as_ref().map_or((0.0, 0.0), |c| (c.start, c.end));
                    let time = start + (end - start) * step as f32 / TIME_STEPS as f32;
                    bounds.transformed(&mover.moved_from_rest(time))
                })
            };
            swept.push(bounds);
            swept.extend((0..TIME_STEPS).map(|step| at(step).union(at(step + 1))));
        }
        swept.retain(|bounds| {
            bounds.size().is_finite() && box_distance(*bounds, self.bounds) == 0.0
        });
        swept
    }
}
