//! Static batching. Many small parts with the same material become a few large meshes, since a draw
//! for each would cost more than their triangles do.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec4};
use rayon::prelude::*;

use super::palette::MaterialPalette;
use super::parts::{Parts, RenderInstance, RenderMesh, Texturing};
use super::pieces::Member;
use crate::level::{AlphaMode, Geometry, Instance, Level, Mesh};
use crate::math::{Centroid, median_split};
use crate::render::frustum::CentredBox;

/// A mesh is merged only if it has at most this many triangles in all of its instances together.
const MAX_SMALL_MESH_TRIANGLES: usize = 512;
/// Fewer parts with one material are better off with AABBs and LODs of their own.
const MIN_MERGED_PARTS: usize = 64;
const MAX_MERGED_TRIANGLES: usize = 1 << 16;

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
fn merge_parts(parts: &Parts, batch: &[Centroid]) -> (RenderMesh, Vec<Member>) {
    let mut members = Vec::new();
    let mut merged = Mesh::uncleaned(Geometry::default());
    let mut pinned = Vec::new();
    let mut texturing = Texturing::None;
    for &(_, index) in batch {
        let instance = &parts.instances[index as usize].instance;
        let mesh = &parts.meshes[instance.mesh as usize];
        let mut part = Mesh::clone(&mesh.mesh);
        part.apply_transform(instance.world_from_mesh);
        let geometry = Arc::make_mut(&mut merged.geometry);
        let before = geometry.positions.len();
        geometry.positions.extend(&part.geometry.positions);
        let after = geometry.positions.len();
        let renumbered = |corners: &[u32; 3]| corners.map(|index| index + before as u32);
        let triangles = part.geometry.triangles.iter().map(renumbered);
        let first_index = 3 * geometry.triangles.len() as u32;
        geometry.triangles.extend(triangles);
        members.push(Member {
            node: instance.node,
            indices: first_index..3 * geometry.triangles.len() as u32,
            bounds: CentredBox::from_bounds(instance.bounds),
        });
        pinned.extend(mesh.pinned.iter().map(|index| index + before as u32));
        texturing = mesh.texturing;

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
    (
        RenderMesh {
            pinned,
            ..RenderMesh::new(merged, texturing)
        },
        members,
    )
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

/// Merges the small parts, and drops the meshes that are not drawn. The batches are the first meshes,
/// and their members are returned too.
pub fn batch(parts: Parts, level: &Level, palette: &MaterialPalette) -> (Parts, Vec<Vec<Member>>) {
    let mut groups = mergeable_groups(&parts, level, palette);
    let triangles_of = |part: &Centroid| {
        let mesh = &parts.mesh_of(&parts.instances[part.1 as usize]).mesh;
        mesh.geometry.triangles.len()
    };
    let mut batches = Vec::new();
    for group in &mut groups {
        split_into_batches(group, &triangles_of, &mut batches);
    }
    let part_count: usize = batches.iter().map(|batch| batch.len()).sum();
    log::debug!("{part_count} parts are batched");

    let mut batched = Parts::default();
    let mut is_merged = vec![false; parts.instances.len()];
    let (meshes, members): (Vec<_>, Vec<_>) = batches
        .par_iter()
        .map(|batch| merge_parts(&parts, batch))
        .collect();
    for (batch, mesh) in batches.iter().zip(meshes) {
        for part in *batch {
            is_merged[part.1 as usize] = true;
        }
        let first = parts.instances[batch[0].1 as usize];
        let instance = Instance {
            world_from_mesh: Affine3A::IDENTITY,
            bounds: mesh.mesh.bounds,
            mesh: batched.add_mesh(mesh),
            tint: Vec3::ONE,
            ..first.instance
        };
        batched.instances.push(RenderInstance { instance, ..first });
    }
    let mut mesh_remap = vec![None; parts.meshes.len()];
    for (mut part, _) in parts
        .instances
        .into_iter()
        .zip(is_merged)
        .filter(|(_, is)| !is)
    {
        let mesh = part.instance.mesh as usize;
        part.instance.mesh =
            *mesh_remap[mesh].get_or_insert_with(|| batched.add_mesh(parts.meshes[mesh].clone()));
        batched.instances.push(part);
    }
    (batched, members)
}

/// The groups of instances that are worth merging. What moves, fades or blends is drawn on its own.
fn mergeable_groups(parts: &Parts, level: &Level, palette: &MaterialPalette) -> Vec<Vec<Centroid>> {
    let mut triangles = vec![0; parts.meshes.len()];
    for part in &parts.instances {
        triangles[part.instance.mesh as usize] += parts.mesh_of(part).mesh.geometry.triangles.len();
    }
    let mut groups: BTreeMap<_, Vec<Centroid>> = BTreeMap::new();
    for (index, part) in (0..).zip(&parts.instances) {
        let instance = &part.instance;
        let node = &level.nodes[instance.node as usize];
        if triangles[instance.mesh as usize] <= MAX_SMALL_MESH_TRIANGLES
            && node.mover.or(node.door).is_none()
            && !node.is_loose
            && !instance.backdrop
            && palette.materials[part.material as usize].alpha_mode != AlphaMode::Blend
        {
            let group = groups.entry((
                part.material,
                part.may_cast_shadow,
                part.is_solid,
                part.depth_layer,
            ));
            group.or_default().push((instance.bounds.centre(), index));
        }
    }
    let is_worth_merging = |group: &Vec<Centroid>| {
        // The winners of flush faces have no LODs to lose.
        let is_lifted = parts.instances[group[0].1 as usize].depth_layer > 0;
        group.len() >= if is_lifted { 2 } else { MIN_MERGED_PARTS }
    };
    groups.into_values().filter(is_worth_merging).collect()
}
