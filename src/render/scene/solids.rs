//! Finds the double-sided meshes whose back faces can never be seen: closed solids that are too
//! small or too thin to stand in. Blender and IfcOpenShell mark every material as double-sided, and
//! culling those faces halves what is rasterised.

use glam::Vec3;
use rayon::prelude::*;

use super::palette::MaterialPalette;
use super::parts::Parts;
use crate::level::{AlphaMode, Geometry};
use crate::math::{DisjointSets, area_vector, map3, max_axis_scale, weld_key};

/// A larger mesh is rarely all solids, and takes long to search.
const MAX_TRIANGLES: usize = 20_000;
/// No head is inside a solid that is thinner than this many metres.
const MAX_THICKNESS: f32 = 0.7;

/// A connected part of a mesh.
#[derive(Clone, Copy, Default)]
struct Shell {
    volume: f32,
    /// The area vector of the largest triangle, along which the thickness is measured.
    largest: Vec3,
    heights: Option<(f32, f32)>,
}

/// The thickness of a mesh's thickest shell. `None` unless all are closed and face outward.
fn thickness(geometry: &Geometry) -> Option<f32> {
    let key = |at: &Vec3| weld_key(*at);
    let mut positions = geometry.positions.clone();
    positions.sort_unstable_by_key(key);
    positions.dedup();
    let weld = |index: u32| {
        positions.partition_point(|it| key(it) < key(&geometry.positions[index as usize]))
    };
    let triangles = Vec::from_iter(geometry.triangles.iter().map(|&it| map3(it, weld)));

    // Each edge must be run through once each way. Where more triangles meet, a part that is inside
    // out could hide in its neighbour's shell.
    let with_edges = |(index, &[a, b, c]): (usize, &[usize; 3])| {
        [((a, b), index), ((b, c), index), ((c, a), index)]
    };
    let mut edges = Vec::from_iter(triangles.iter().enumerate().flat_map(with_edges));
    edges.sort_unstable();
    if edges.array_windows().any(|[one, next]| one.0 == next.0) {
        return None;
    }
    let mut sets = DisjointSets::new(triangles.len());
    for &((from, to), triangle) in &edges {
        let twin = edges.binary_search_by_key(&(to, from), |it| it.0).ok()?;
        sets.union(triangle, edges[twin].1);
    }

    let corners = |index: usize| map3(triangles[index], |vertex| positions[vertex]);
    let mut shells = vec![Shell::default(); triangles.len()];
    for index in 0..triangles.len() {
        let root = sets.find(index);
        let (shell, area) = (&mut shells[root], area_vector(corners(index)));
        shell.volume += area.dot(corners(index)[0] - corners(root)[0]) / 3.0;
        if area.length_squared() > shell.largest.length_squared() {
            shell.largest = area;
        }
    }
    for index in 0..triangles.len() {
        let shell = &mut shells[sets.find(index)];
        for corner in corners(index) {
            let height = shell.largest.normalize_or_zero().dot(corner);
            let (low, high) = shell.heights.unwrap_or((height, height));
            shell.heights = Some((low.min(height), high.max(height)));
        }
    }
    shells
        .iter()
        .try_fold(0f32, |thickest, shell| match shell.heights {
            Some((low, high)) => {
                (shell.volume > 0.0).then(|| thickest.max((high - low).min(shell.volume.cbrt())))
            }
            None => Some(thickest),
        })
}

/// Sets `is_solid` on the parts that are such solids.
pub fn mark(parts: &mut Parts, palette: &MaterialPalette) {
    let thicknesses: Vec<_> = (parts.meshes.par_iter())
        .map(|it| {
            let material = &palette.materials[palette.index_of(it.mesh.material) as usize];
            let is_candidate = material.double_sided
                && material.alpha_mode == AlphaMode::Opaque
                && it.mesh.geometry.triangles.len() <= MAX_TRIANGLES;
            is_candidate.then(|| thickness(&it.mesh.geometry))?
        })
        .collect();
    for part in &mut parts.instances {
        let scale = max_axis_scale(&part.instance.world_from_mesh);
        let thickness = thicknesses[part.instance.mesh as usize];
        part.is_solid = thickness.is_some_and(|it| it * scale < MAX_THICKNESS);
    }
}

#[test]
fn only_shells_that_are_all_closed_and_face_outward_are_solids() {
    let tetrahedron = [[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]];
    let positions = vec![
        Vec3::ZERO,
        Vec3::X,
        Vec3::Y,
        Vec3::Z,
        -0.3 * Vec3::X,
        -0.3 * Vec3::Y,
        -0.3 * Vec3::Z,
    ];
    let is_solid = |triangles: &[[u32; 3]]| {
        thickness(&Geometry {
            positions: positions.clone(),
            triangles: triangles.to_vec(),
        })
        .is_some()
    };
    // The point reflection of the first shares a corner with it, and is inside out.
    let reflected = tetrahedron.map(|it| it.map(|vertex| if vertex == 0 { 0 } else { vertex + 3 }));
    assert!(is_solid(&tetrahedron) && !is_solid(&tetrahedron[1..]));
    assert!(!is_solid(&[tetrahedron, reflected].concat()));
    assert!(is_solid(
        &[tetrahedron, reflected.map(|[a, b, c]| [a, c, b])].concat()
    ));
}
