//! Cuts blended meshes into *panes* that can be sorted. Exporters often join all the glass of a
//! building into one mesh, and no one order of its triangles is right from every side.

use std::collections::{BTreeMap, HashMap};

use glam::Vec3;

use super::palette::MaterialPalette;
use super::parts::{Parts, Plane, RenderInstance, RenderMesh};
use crate::level::{AlphaMode, Geometry};
use crate::math::{Bounds, Centroid, DisjointSets, area_vector, median_split, weld_key};

/// Each pane is a draw, so cutting adds at most this many to a level.
const MAX_ADDED_PANES: usize = 4096;
/// In a mesh of more components, those in one plane stay together, as the windows of a front do.
const MAX_SEPARATE_COMPONENTS: usize = 16;
/// Planes are the same if their normals and their distances in metres agree to this.
const PLANE_STEP: f32 = 0.004;
/// A larger mesh is hair or a hedge, and is sorted by its clusters.
const MAX_MESH_TRIANGLES: usize = 1 << 16;
/// A flat mesh is at most this fraction of its size thick.
const MAX_THICKNESS: f32 = 0.05;

/// The triangles of each connected component. Where the order within a component shows, it is also
/// cut by the axis that its triangles face, as a box is into its sides.
fn components(mesh: &RenderMesh) -> Vec<Vec<u32>> {
    let geometry = &mesh.mesh.geometry;
    let colours = &mesh.mesh.colours;
    let is_uniform = !mesh.is_textured() && colours.iter().all(|colour| *colour == colours[0]);
    let mut sets = DisjointSets::new(geometry.triangles.len());
    let mut first_at = HashMap::new();
    for triangle in 0..geometry.triangles.len() {
        let corners = geometry.corners(triangle);
        let normal = area_vector(corners);
        let axis = normal.abs().max_position();
        let side = (!is_uniform).then_some((axis, normal[axis] > 0.0));
        for corner in corners {
            let key = (weld_key(corner), side);
            sets.union(triangle, *first_at.entry(key).or_insert(triangle));
        }
    }
    let mut components = BTreeMap::<usize, Vec<u32>>::new();
    for triangle in 0..geometry.triangles.len() {
        components
            .entry(sets.find(triangle))
            .or_default()
            .push(triangle as u32);
    }
    if components.len() <= MAX_SEPARATE_COMPONENTS {
        return components.into_values().collect();
    }
    let mut by_plane = BTreeMap::<_, Vec<u32>>::new();
    for (first, triangles) in components {
        let key = plane_of(geometry, triangles.iter().copied()).map(|Plane { point, normal }| {
            let normal = normal * normal[normal.abs().max_position()].signum();
            let plane = normal.extend(normal.dot(point - mesh.mesh.bounds.centre()));
            (plane / PLANE_STEP).round().as_ivec4().to_array()
        });
        by_plane
            .entry(key.ok_or(first))
            .or_default()
            .extend(triangles);
    }
    by_plane.into_values().collect()
}

/// Puts neighbours together until there are at most `max_groups` groups.
fn group(items: &mut [Centroid], max_groups: usize, add: &mut impl FnMut(&[Centroid])) {
    if items.len() == 1 || max_groups == 1 {
        return add(items);
    }
    let (low, high) = median_split(items);
    group(low, max_groups / 2, add);
    group(high, max_groups - max_groups / 2, add);
}

fn plane_of(geometry: &Geometry, triangles: impl Iterator<Item = u32> + Clone) -> Option<Plane> {
    let corners = triangles.map(|it| geometry.corners(it as usize));
    let largest = corners
        .clone()
        .map(area_vector)
        .max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))?;
    let normal = largest.try_normalize()?;
    let bounds = Bounds::from_points(corners.clone().flatten());
    let heights = corners.flatten().map(|at| normal.dot(at - bounds.centre()));
    let (low, high) = heights.fold((f32::MAX, f32::MIN), |(low, high), it| {
        (low.min(it), high.max(it))
    });
    (high - low <= MAX_THICKNESS * bounds.size().length()).then(|| Plane {
        point: bounds.centre() + normal * low.midpoint(high),
        normal,
    })
}

fn cut(mesh: &RenderMesh, components: &[Vec<u32>], max_panes: usize) -> Vec<RenderMesh> {
    let geometry = &mesh.mesh.geometry;
    if components.is_empty() {
        return vec![mesh.clone()];
    }
    let centre = |triangles: &Vec<u32>| -> Vec3 {
        Bounds::from_points(
            triangles
                .iter()
                .flat_map(|&it| geometry.corners(it as usize)),
        )
        .centre()
    };
    let mut centres = Vec::from_iter(components.iter().map(centre).zip(0..));
    let mut panes = Vec::new();
    group(&mut centres, max_panes, &mut |members| {
        let triangles = members.iter().flat_map(|it| &components[it.1 as usize]);
        let mut triangles = Vec::from_iter(triangles.copied());
        triangles.sort_unstable();
        let mut pane = mesh.subset(triangles.iter().copied());
        pane.plane = plane_of(geometry, triangles.into_iter());
        panes.push(pane);
    });
    panes
}

/// Replaces each blended instance with one for each of its panes.
pub fn split(parts: &mut Parts, palette: &MaterialPalette) {
    let is_blended = |part: &mut RenderInstance| {
        palette.materials[part.material as usize].alpha_mode == AlphaMode::Blend
            && !part.instance.foliage
    };
    let blended = Vec::from_iter(parts.instances.extract_if(.., is_blended));
    let mut components_by_mesh = HashMap::new();
    let mut count_of = |part: &RenderInstance| {
        let mesh = parts.mesh_of(part);
        let is_small = mesh.mesh.geometry.triangles.len() <= MAX_MESH_TRIANGLES;
        let entry = components_by_mesh.entry(part.instance.mesh);
        entry
            .or_insert_with(|| {
                if is_small {
                    components(mesh)
                } else {
                    Vec::new()
                }
            })
            .len()
    };
    let counts = Vec::from_iter(blended.iter().map(&mut count_of));
    let added = |max: usize| {
        counts
            .iter()
            .map(|count| max.min(*count).saturating_sub(1))
            .sum::<usize>()
    };
    let mut max_panes = MAX_ADDED_PANES;
    while added(max_panes) > MAX_ADDED_PANES {
        max_panes /= 2;
    }
    let mut panes_by_mesh = HashMap::new();
    for part in blended {
        let panes = panes_by_mesh.entry(part.instance.mesh).or_insert_with(|| {
            let first = parts.meshes.len() as u32;
            let components = &components_by_mesh[&part.instance.mesh];
            parts
                .meshes
                .extend(cut(parts.mesh_of(&part), components, max_panes));
            first..parts.meshes.len() as u32
        });
        for pane in panes.clone() {
            parts.instances.push(parts.with_mesh(part, pane));
        }
    }
}
