//! Static batching. Many small parts with the same material become a few large meshes, since a draw
//! for each would cost more than their triangles do.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec4};
use rayon::prelude::*;

use super::palette::MaterialPalette;
use crate::level::{AlphaMode, Geometry, Instance, Level, Mesh};
use crate::lighting::{Lamp, is_bulb};
use crate::math::{Centroid, median_split};

/// A mesh is merged only if it has at most this many triangles in all of its instances together.
const MAX_SMALL_MESH_TRIANGLES: usize = 512;
/// Fewer parts with one material are better off with AABBs and LODs of their own.
const MIN_MERGED_PARTS: usize = 64;
const MAX_MERGED_TRIANGLES: usize = 1 << 16;

/// An instance of one of the meshes that are drawn, after batching.
#[derive(Clone, Copy)]
pub struct RenderInstance {
    /// The instance, whose `mesh` indexes the batched meshes, and whose tint includes its
    /// material's colour.
    pub instance: Instance,
    /// The material's index in the palette.
    pub material: u32,
    pub may_cast_shadow: bool,
}

/// The meshes and instances that are drawn of a level, with the small ones merged.
#[derive(Default)]
pub struct BatchedLevel {
    pub meshes: Vec<Arc<Mesh>>,
    pub instances: Vec<RenderInstance>,
}

/// Appends a part's vertex attribute. Either list may lack the attribute, and is then filled with
/// `none`, the value that the shaders take for its absence.
fn append_attribute<T: Copy>(all: &mut Vec<T>, before: usize, more: &[T], after: usize, none: T) {
    if !(all.is_empty() && more.is_empty()) {
        all.resize(before, none);
        all.extend(more);
        all.resize(after, none);
    }
}

/// Merges parts into one mesh in world space, with their tints baked into the vertex colours.
fn merge_parts<'a>(level: &Level, parts: impl Iterator<Item = &'a RenderInstance>) -> Mesh {
    let mut merged = Mesh::uncleaned(Geometry::default());
    for RenderInstance { instance, .. } in parts {
        let mut part = level.mesh_of(instance).clone();
        part.apply_transform(instance.world_from_mesh);
        let geometry = Arc::make_mut(&mut merged.geometry);
        let before = geometry.positions.len();
        geometry.positions.extend(&part.geometry.positions);
        let after = geometry.positions.len();
        let renumbered = |corners: &[u32; 3]| corners.map(|index| index + before as u32);
        let triangles = part.geometry.triangles.iter().map(renumbered);
        geometry.triangles.extend(triangles);

        part.colours.resize(after - before, Vec4::ONE);
        let tinted =
            |colour: &Vec4| colour.clamp(Vec4::ZERO, Vec4::ONE) * instance.tint.extend(1.0);
        merged.colours.extend(part.colours.iter().map(tinted));
        append_attribute(
            &mut merged.normals,
            before,
            &part.normals,
            after,
            Vec3::ZERO,
        );
        append_attribute(
            &mut merged.tangents,
            before,
            &part.tangents,
            after,
            Vec4::ZERO,
        );
        for (set, uvs) in merged.uvs.iter_mut().enumerate() {
            let part_uvs = part.uvs[..=set].iter().rfind(|uvs| !uvs.is_empty());
            let part_uvs = part_uvs.map_or(&[][..], Vec::as_slice);
            append_attribute(uvs, before, part_uvs, after, Default::default());
        }
    }
    merged.clean();
    merged.is_merged = true;
    merged
}

/// Splits parts at the median until each batch is small enough to make one mesh.
fn split_into_batches<'a>(
    parts: &'a mut [Centroid],
    triangles_of: &impl Fn(&Centroid) -> usize,
    batches: &mut Vec<&'a [Centroid]>,
) {
    if parts.iter().map(triangles_of).sum::<usize>() <= MAX_MERGED_TRIANGLES {
        return batches.push(parts);
    }
    let (low, high) = median_split(parts);
    split_into_batches(low, triangles_of, batches);
    split_into_batches(high, triangles_of, batches);
}

impl BatchedLevel {
    pub fn new(level: &Level, palette: &MaterialPalette, lamps: &[Lamp]) -> Self {
        let drawn = level.instances.iter().filter(|instance| instance.drawn);
        let originals = Vec::from_iter(drawn.map(|instance| RenderInstance {
            instance: Instance {
                tint: instance.tint * level.material_of(instance).base_colour.truncate(),
                ..*instance
            },
            material: palette.index_of(level.mesh_of(instance).material),
            may_cast_shadow: !instance.backdrop && !is_bulb(level, instance, lamps),
        }));
        let mut groups = mergeable_groups(level, &originals);
        let triangles_of = |part: &Centroid| {
            let mesh = level.mesh_of(&originals[part.1 as usize].instance);
            mesh.geometry.triangles.len()
        };
        let mut batches = Vec::new();
        for group in &mut groups {
            split_into_batches(group, &triangles_of, &mut batches);
        }

        let part_count: usize = batches.iter().map(|batch| batch.len()).sum();
        log::debug!("{part_count} parts are batched");

        let mut batched = Self::default();
        let mut is_merged = vec![false; originals.len()];
        let merge = |batch: &&[Centroid]| {
            merge_parts(level, batch.iter().map(|it| &originals[it.1 as usize]))
        };
        let meshes: Vec<_> = batches.par_iter().map(merge).collect();
        for (batch, mesh) in batches.iter().zip(meshes) {
            for part in *batch {
                is_merged[part.1 as usize] = true;
            }
            let first = originals[batch[0].1 as usize];
            let instance = Instance {
                world_from_mesh: Affine3A::IDENTITY,
                bounds: mesh.bounds,
                mesh: batched.meshes.len() as u32,
                tint: Vec3::ONE,
                ..first.instance
            };
            batched.instances.push(RenderInstance { instance, ..first });
            batched.meshes.push(Arc::new(mesh));
        }
        let mut mesh_remap = vec![None; level.meshes.len()];
        for (mut original, _) in originals.into_iter().zip(is_merged).filter(|(_, is)| !is) {
            let mesh = original.instance.mesh as usize;
            original.instance.mesh = *mesh_remap[mesh].get_or_insert_with(|| {
                batched.meshes.push(level.meshes[mesh].clone());
                batched.meshes.len() as u32 - 1
            });
            batched.instances.push(original);
        }
        batched
    }
}

/// The groups of instances that are worth merging. What moves, fades or blends is drawn on its own.
fn mergeable_groups(level: &Level, instances: &[RenderInstance]) -> Vec<Vec<Centroid>> {
    let mut triangles = vec![0; level.meshes.len()];
    for RenderInstance { instance, .. } in instances {
        triangles[instance.mesh as usize] += level.mesh_of(instance).geometry.triangles.len();
    }
    let mut groups: BTreeMap<_, Vec<Centroid>> = BTreeMap::new();
    for (index, candidate) in (0..).zip(instances) {
        let instance = &candidate.instance;
        let node = &level.nodes[instance.node as usize];
        if triangles[instance.mesh as usize] <= MAX_SMALL_MESH_TRIANGLES
            && node.mover.or(node.door).is_none()
            && !instance.backdrop
            && level.material_of(instance).alpha_mode != AlphaMode::Blend
        {
            let group = groups.entry((candidate.material, candidate.may_cast_shadow));
            group.or_default().push((instance.bounds.centre(), index));
        }
    }
    let is_worth_merging = |group: &Vec<Centroid>| group.len() >= MIN_MERGED_PARTS;
    groups.into_values().filter(is_worth_merging).collect()
}
