//! How a mesh's triangles are connected. Exporters split vertices at every seam, so positions
//! decide, not indices.

use rayon::prelude::*;

use crate::level::mesh::Mesh;
use crate::math::DisjointSets;

/// An edge, as its two welded vertices in order, and a triangle that has it.
pub type EdgeUse = ([u32; 2], u32);

/// Every use of every edge, sorted so that the uses of one edge are together. Vertices are welded
/// on a grid whose cell is `tolerance` times the mesh's size.
pub fn edge_uses(mesh: &Mesh, tolerance: f32) -> Vec<EdgeUse> {
    let geometry = &mesh.geometry;
    let cell = tolerance * mesh.bounds.size().max_element();
    let cells = geometry.positions.iter().map(|&position| {
        let in_cells = (position - mesh.bounds.min) / cell;
        in_cells.round().as_uvec3().to_array()
    });
    let mut vertices = Vec::from_iter(cells.zip(0u32..));
    vertices.par_sort_unstable();
    let mut welded = vec![0; vertices.len()];
    for same in vertices.chunk_by(|a, b| a.0 == b.0) {
        for &(_, vertex) in same {
            welded[vertex as usize] = same[0].1;
        }
    }
    let mut uses = Vec::with_capacity(3 * geometry.triangles.len());
    for (corners, triangle) in geometry.triangles.iter().zip(0..) {
        let [a, b, c] = corners.map(|vertex| welded[vertex as usize]);
        if a != b && b != c && c != a {
            uses.extend([(a, b), (b, c), (c, a)].map(|(p, q)| ([p.min(q), p.max(q)], triangle)));
        }
    }
    uses.par_sort_unstable();
    uses
}

/// The uses of each edge in turn.
pub fn edges(uses: &[EdgeUse]) -> impl Iterator<Item = &[EdgeUse]> {
    uses.chunk_by(|a, b| a.0 == b.0)
}

/// Whether the mesh has no open edge.
pub fn is_closed(mesh: &Mesh) -> bool {
    /// The two sides of a sphere's seam differ by rounding.
    const TOLERANCE: f32 = 1e-3;
    edges(&edge_uses(mesh, TOLERANCE)).all(|edge| edge.len() % 2 == 0)
}

/// For each triangle, the lowest triangle of its connected component (union-find over the edges).
pub fn component_roots(triangle_count: usize, uses: &[EdgeUse]) -> Vec<u32> {
    let mut components = DisjointSets::new(triangle_count);
    for [one, other] in uses.array_windows().filter(|[a, b]| a.0 == b.0) {
        components.union(one.1 as usize, other.1 as usize);
    }
    (0..triangle_count)
        .map(|triangle| components.find(triangle) as u32)
        .collect()
}
