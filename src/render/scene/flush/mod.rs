//! Gives flush faces one winner. Where two faces lie in one plane, rounding decides which is seen,
//! differently for each pixel, eye and frame (z-fighting).
//!
//! So each triangle that lies on another gets a higher *depth layer*, and is drawn with a depth bias
//! for each layer. The smaller face wins, as a sign does over its wall.

mod contacts;
mod triangles;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use contacts::Contact;
use triangles::Triangle;

use super::palette::MaterialPalette;
use super::parts::{Parts, RenderInstance};
use crate::level::AlphaMode;
use crate::math::DisjointSets;

/// The bias of this many layers is still far under a pixel, so no face shows through a wall.
const MAX_DEPTH_LAYER: u8 = 7;

/// Each pair of a triangle that must be seen, and one that it covers.
fn winners_and_losers(triangles: &[Triangle], contacts: &[(Contact, [u32; 2])]) -> Vec<[u32; 2]> {
    /// Areas are compared in this many steps to a doubling, so that rounding makes no difference.
    const AREA_STEPS: f32 = 64.0;

    // A sheet is all that hangs together in a plane, and a face is a part of it with one look.
    let [mut sheets, mut faces] = [(); 2].map(|()| DisjointSets::new(triangles.len()));
    for &(contact, [a, b]) in contacts {
        sheets.union(a as usize, b as usize);
        if contact == Contact::Adjoins {
            faces.union(a as usize, b as usize);
        }
    }
    let mut look_areas = HashMap::<_, f32>::new();
    let mut face_areas = vec![0.0; triangles.len()];
    for (index, triangle) in triangles.iter().enumerate() {
        *look_areas
            .entry((sheets.find(index), triangle.look))
            .or_default() += triangle.area;
        face_areas[faces.find(index)] += triangle.area;
    }
    // All the area of a look counts first, so that a rug wins over the small tiles of a floor.
    let mut rank = |index: usize| {
        let (triangle, face) = (&triangles[index], faces.find(index));
        let areas = [
            look_areas[&(sheets.find(index), triangle.look)],
            face_areas[face],
        ];
        let steps = areas.map(|area| (area.log2() * AREA_STEPS).round() as i32);
        // A decal would be of no use under a face, however large it is.
        (!triangle.is_opaque, Reverse(steps), face, index)
    };
    let order = |&(contact, [a, b]): &(Contact, [u32; 2])| match contact {
        Contact::Adjoins | Contact::Touches | Contact::BackToBack => None,
        Contact::Ties if rank(a as usize) < rank(b as usize) => Some([b, a]),
        Contact::Ties | Contact::Covers => Some([a, b]),
    };
    contacts.iter().filter_map(order).collect()
}

/// Raises each item's depth layer over those of all the losers under it.
fn depth_layers(mut layers: Vec<u8>, pairs: impl Iterator<Item = [usize; 2]> + Clone) -> Vec<u8> {
    for _ in 0..MAX_DEPTH_LAYER {
        for [winner, loser] in pairs.clone().filter(|[winner, loser]| winner != loser) {
            layers[winner] = layers[winner].max(layers[loser] + 1).min(MAX_DEPTH_LAYER);
        }
    }
    layers
}

/// Finds the flush faces, and makes parts of their own of the triangles that must win.
pub fn separate(parts: &mut Parts, palette: &MaterialPalette) {
    let triangles = triangles::largest(parts, palette);
    let contacts = contacts::find(&triangles);
    let pairs = winners_and_losers(&triangles, &contacts);
    // Of two that are back to back, each wins with its front alone.
    let mut is_front_only = vec![false; triangles.len() + parts.instances.len()];
    for (_, pair) in contacts.iter().filter(|it| it.0 == Contact::BackToBack) {
        pair.iter()
            .for_each(|&index| is_front_only[index as usize] = true);
    }
    log::debug!("{} pairs of triangles are flush", pairs.len());

    // A LOD that moved either of a pair would bury the one in the other.
    for &index in pairs.as_flattened() {
        let Triangle { part, index, .. } = triangles[index as usize];
        let mesh = &mut parts.meshes[parts.instances[part as usize].instance.mesh as usize];
        mesh.pinned
            .extend(mesh.mesh.geometry.triangles[index as usize]);
    }
    for mesh in &mut parts.meshes {
        mesh.pinned.sort_unstable();
        mesh.pinned.dedup();
    }

    // Glass writes no depth, so a part of glass can have one layer for all of its triangles.
    let is_glass = Vec::from_iter(parts.instances.iter().map(|part| {
        let material = &palette.materials[part.material as usize];
        material.alpha_mode == AlphaMode::Blend && !material.has_opaque_texels
    }));
    let item = |index: u32| match triangles[index as usize].part as usize {
        part if is_glass[part] => triangles.len() + part,
        _ => index as usize,
    };
    let pairs = pairs.iter().map(|pair| pair.map(item));
    let layers = depth_layers(
        is_front_only.iter().map(|&it| u8::from(it)).collect(),
        pairs,
    );
    for (part, &layer) in parts.instances.iter_mut().zip(&layers[triangles.len()..]) {
        part.depth_layer = layer;
    }

    let mut lifted = BTreeMap::<u32, Vec<((u8, bool), u32)>>::new();
    for (triangle, style) in triangles.iter().zip(layers.into_iter().zip(is_front_only)) {
        if style.0 > 0 {
            lifted
                .entry(triangle.part)
                .or_default()
                .push((style, triangle.index));
        }
    }
    let mut remainders = HashMap::new();
    for (index, mut lifted) in lifted {
        lifted.sort_unstable();
        let part = parts.instances[index as usize];
        let is_opaque = palette.materials[part.material as usize].alpha_mode == AlphaMode::Opaque;
        for layer in lifted.chunk_by(|a, b| a.0 == b.0) {
            let mesh = parts.add_mesh(parts.mesh_of(&part).subset(layer.iter().map(|it| it.1)));
            let (depth_layer, is_front_only) = layer[0].0;
            parts.instances.push(RenderInstance {
                depth_layer,
                is_solid: part.is_solid || is_front_only,
                may_cast_shadow: part.may_cast_shadow && !is_opaque,
                ..parts.with_mesh(part, mesh)
            });
        }
        // An opaque triangle hides its own original, so that mesh stays whole, and shared.
        if !is_opaque {
            let mut gone = Vec::from_iter(lifted.iter().map(|it| it.1));
            gone.sort_unstable();
            let remainder = remainders.entry((part.instance.mesh, gone));
            let mesh = *remainder.or_insert_with_key(|(_, gone)| {
                let mesh = parts.mesh_of(&part);
                let all = 0..mesh.mesh.geometry.triangles.len() as u32;
                parts.add_mesh(mesh.subset(all.filter(|it| gone.binary_search(it).is_err())))
            });
            parts.instances[index as usize].instance.mesh = mesh;
        }
    }
    let Parts { meshes, instances } = parts;
    instances.retain(|part| !meshes[part.instance.mesh as usize].mesh.bounds.is_empty());
}
