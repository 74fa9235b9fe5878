//! What is drawn of a level. Many small parts that look alike become a few large meshes, since a
//! draw for each would cost more than their triangles do.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec4};
use rayon::prelude::*;

use super::palette::Palette;
use crate::level::{Alpha, Geometry, Instance, Level, Mesh};
use crate::light::{Fixtures, is_a_bulb};
use crate::math::{Centroid, split_in_half};

/// A mesh is small if it has at most this many triangles in all of its uses together.
const SMALL: usize = 512;
/// Fewer parts that look alike are better off with boxes and levels of detail of their own.
const FEWEST_PARTS: usize = 64;
const MOST_MERGED_TRIANGLES: usize = 1 << 16;

/// One use of one of the meshes that are drawn.
#[derive(Clone, Copy)]
pub struct Prop {
    /// Its `mesh` is among those, and its tint has its material's colour in it.
    pub instance: Instance,
    /// In the palette.
    pub material: u32,
    pub may_cast_a_shadow: bool,
}

#[derive(Default)]
pub struct Props {
    pub meshes: Vec<Arc<Mesh>>,
    pub all: Vec<Prop>,
}

/// Either list may lack what the other has, and is then filled with what the shaders take for none.
fn append<T: Copy>(all: &mut Vec<T>, before: usize, more: &[T], after: usize, none: T) {
    if !(all.is_empty() && more.is_empty()) {
        all.resize(before, none);
        all.extend(more);
        all.resize(after, none);
    }
}

/// In world space, with their tints in the colours of their vertices.
fn merged<'a>(level: &Level, parts: impl Iterator<Item = &'a Prop>) -> Mesh {
    let mut whole = Mesh::uncleaned(Geometry::default());
    for Prop { instance, .. } in parts {
        let mut part = level.mesh_of(instance).clone();
        part.bake(instance.world_from_mesh);
        let geometry = Arc::make_mut(&mut whole.geometry);
        let before = geometry.positions.len();
        geometry.positions.extend(&part.geometry.positions);
        let after = geometry.positions.len();
        let renumbered = |corners: &[u32; 3]| corners.map(|index| index + before as u32);
        let triangles = part.geometry.triangles.iter().map(renumbered);
        geometry.triangles.extend(triangles);

        part.colours.resize(after - before, Vec4::ONE);
        let tinted =
            |colour: &Vec4| colour.clamp(Vec4::ZERO, Vec4::ONE) * instance.tint.extend(1.0);
        whole.colours.extend(part.colours.iter().map(tinted));
        append(&mut whole.normals, before, &part.normals, after, Vec3::ZERO);
        append(
            &mut whole.tangents,
            before,
            &part.tangents,
            after,
            Vec4::ZERO,
        );
        for (set, uvs) in whole.uvs.iter_mut().enumerate() {
            let given = part.uvs[..=set].iter().rfind(|uvs| !uvs.is_empty());
            let given = given.map_or(&[][..], Vec::as_slice);
            append(uvs, before, given, after, Default::default());
        }
    }
    whole.clean();
    whole.is_merged = true;
    whole
}

/// Cuts parts into neighbourhoods that each make one mesh.
fn neighbourhoods<'a>(
    parts: &'a mut [Centroid],
    triangles_of: &impl Fn(&Centroid) -> usize,
    found: &mut Vec<&'a [Centroid]>,
) {
    if parts.iter().map(triangles_of).sum::<usize>() <= MOST_MERGED_TRIANGLES {
        return found.push(parts);
    }
    let (low, high) = split_in_half(parts);
    neighbourhoods(low, triangles_of, found);
    neighbourhoods(high, triangles_of, found);
}

impl Props {
    pub fn of(level: &Level, palette: &Palette, fixtures: &Fixtures) -> Self {
        let drawn = level.instances.iter().filter(|instance| instance.drawn);
        let given = Vec::from_iter(drawn.map(|instance| Prop {
            instance: Instance {
                tint: instance.tint * level.material_of(instance).colour.truncate(),
                ..*instance
            },
            material: palette.number_of(level.mesh_of(instance).material),
            may_cast_a_shadow: !instance.backdrop && !is_a_bulb(level, instance, &fixtures.lamps),
        }));
        let mut crowds = crowds_of(level, &given);
        let triangles_of = |part: &Centroid| {
            let mesh = level.mesh_of(&given[part.1 as usize].instance);
            mesh.geometry.triangles.len()
        };
        let mut groups = Vec::new();
        for crowd in &mut crowds {
            neighbourhoods(crowd, &triangles_of, &mut groups);
        }

        let mut props = Self::default();
        let mut is_merged = vec![false; given.len()];
        let merge =
            |group: &&[Centroid]| merged(level, group.iter().map(|it| &given[it.1 as usize]));
        let meshes: Vec<_> = groups.par_iter().map(merge).collect();
        for (group, mesh) in groups.iter().zip(meshes) {
            for part in *group {
                is_merged[part.1 as usize] = true;
            }
            let first = given[group[0].1 as usize];
            let instance = Instance {
                world_from_mesh: Affine3A::IDENTITY,
                bounds: mesh.bounds,
                mesh: props.meshes.len() as u32,
                tint: Vec3::ONE,
                ..first.instance
            };
            props.all.push(Prop { instance, ..first });
            props.meshes.push(Arc::new(mesh));
        }
        let mut numbers = vec![None; level.meshes.len()];
        for (mut prop, _) in given.into_iter().zip(is_merged).filter(|(_, is)| !is) {
            let mesh = prop.instance.mesh as usize;
            prop.instance.mesh = *numbers[mesh].get_or_insert_with(|| {
                props.meshes.push(level.meshes[mesh].clone());
                props.meshes.len() as u32 - 1
            });
            props.all.push(prop);
        }
        props
    }
}

/// The groups of props that are worth merging. What moves, fades or blends is drawn on its own.
fn crowds_of(level: &Level, props: &[Prop]) -> Vec<Vec<Centroid>> {
    let mut triangles = vec![0; level.meshes.len()];
    for Prop { instance, .. } in props {
        triangles[instance.mesh as usize] += level.mesh_of(instance).geometry.triangles.len();
    }
    let mut crowds: BTreeMap<_, Vec<Centroid>> = BTreeMap::new();
    for (index, prop) in (0..).zip(props) {
        let instance = &prop.instance;
        let node = &level.nodes[instance.node as usize];
        if triangles[instance.mesh as usize] <= SMALL
            && node.mover.or(node.door).is_none()
            && !instance.backdrop
            && level.material_of(instance).alpha != Alpha::Blend
        {
            let crowd = crowds.entry((prop.material, prop.may_cast_a_shadow));
            crowd.or_default().push((instance.bounds.centre(), index));
        }
    }
    let is_worth_it = |crowd: &Vec<Centroid>| crowd.len() >= FEWEST_PARTS;
    crowds.into_values().filter(is_worth_it).collect()
}
