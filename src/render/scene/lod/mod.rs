//! Builds a cluster LOD hierarchy: cuts meshes into clusters that can be culled, and simplifies
//! them with meshoptimizer.
//!
//! Each mesh becomes a binary tree. Its leaves hold the mesh's own triangles, and every other
//! cluster holds a simplified copy of its children. The borders between clusters are locked, so any
//! cut through the tree is free of cracks. Only the coarsest LODs of a whole mesh may move its own
//! open edges.

#[cfg(feature = "decoders")]
mod error;
#[cfg(feature = "decoders")]
mod simplifier;

use glam::Vec3;
use rayon::prelude::*;

use super::parts::RenderMesh;
use crate::error::Result;
use crate::math::{Bounds, median_split};
use crate::progress::Progress;

/// Smaller clusters cull more closely, and cost more draws.
const MAX_LEAF_TRIANGLES: usize = 2048;
/// A mesh of this few triangles costs less to draw than to choose a LOD for.
const MIN_LOD_TRIANGLES: usize = 12;

/// A node of a mesh's LOD hierarchy: an AABB in mesh space, and a range of the index buffer.
#[derive(Clone, Copy)]
pub struct Cluster {
    pub centre: Vec3,
    pub half_extents: Vec3,
    pub first_index: u32,
    pub index_count: u32,
    /// How far the cluster is from the true surface, in the mesh's units.
    pub error: f32,
    pub children: [Option<u32>; 2],
}

/// The LOD hierarchies of all of a level's meshes, with the indices that they share.
#[derive(Default)]
pub struct Clusters {
    pub all: Vec<Cluster>,
    /// The root cluster of each mesh.
    pub roots: Vec<u32>,
    pub indices: Vec<u32>,
}

/// A cluster while its hierarchy is being built, which owns its indices and its children.
struct BuildNode {
    indices: Vec<u32>,
    bounds: Bounds,
    error: f32,
    children: Vec<BuildNode>,
}

/// A cluster's indices, before they have their place in the index buffer.
struct IndexList {
    cluster: u32,
    /// The cluster's height above the leaves.
    height: u32,
    indices: Vec<u32>,
}

impl Clusters {
    /// One cluster for each mesh, which is what is drawn until the hierarchies are ready.
    pub fn whole_meshes(meshes: &[RenderMesh]) -> Self {
        let leaf = |RenderMesh { mesh, .. }: &RenderMesh| BuildNode {
            indices: mesh.geometry.triangles.as_flattened().to_vec(),
            bounds: mesh.bounds,
            error: 0.0,
            children: Vec::new(),
        };
        Self::from_trees(meshes.iter().map(leaf))
    }

    /// Builds every mesh's hierarchy. Fails only if it is cancelled.
    pub fn build(meshes: &[RenderMesh], progress: &Progress) -> Result<Self> {
        let trees: Vec<BuildNode> = meshes
            .par_iter()
            .map(|mesh| TreeBuilder::new(mesh, progress).build_tree())
            .collect();
        progress.checkpoint()?;
        let simplified = trees.iter().filter(|tree| !tree.children.is_empty());
        log::debug!("{} meshes have LODs", simplified.count());
        Ok(Self::from_trees(trees))
    }

    fn from_trees(trees: impl IntoIterator<Item = BuildNode>) -> Self {
        let mut clusters = Self::default();
        for tree in trees {
            let mut lists = Vec::new();
            let (root, _) = clusters.flatten_subtree(tree, &mut lists);
            clusters.roots.push(root);
            // Neighbours of the same LOD follow one another, so that one draw can take many.
            lists.sort_by_key(|list| list.height);
            for list in lists {
                clusters.all[list.cluster as usize].first_index = clusters.indices.len() as u32;
                clusters.indices.extend(list.indices);
            }
        }
        clusters
    }

    /// Flattens a subtree. Returns its root cluster's index and height, and leaves its indices in
    /// `lists`.
    fn flatten_subtree(&mut self, node: BuildNode, lists: &mut Vec<IndexList>) -> (u32, u32) {
        let mut height = 0;
        let mut children = node.children.into_iter();
        let children = std::array::from_fn(|_| {
            let (child, child_height) = self.flatten_subtree(children.next()?, lists);
            height = height.max(child_height + 1);
            Some(child)
        });
        let cluster = self.all.len() as u32;
        self.all.push(Cluster {
            centre: node.bounds.centre(),
            half_extents: node.bounds.size() / 2.0,
            first_index: 0,
            index_count: node.indices.len() as u32,
            error: node.error,
            children,
        });
        lists.push(IndexList {
            cluster,
            height,
            indices: node.indices,
        });
        (cluster, height)
    }
}

/// Whether simplification may move the vertices on open edges.
#[derive(Clone, Copy)]
enum Border {
    Locked,
    Free,
}

struct TreeBuilder<'a> {
    mesh: &'a RenderMesh,
    #[cfg(feature = "decoders")]
    simplifier: simplifier::Simplifier<'a>,
    progress: &'a Progress,
}

impl<'a> TreeBuilder<'a> {
    fn new(mesh: &'a RenderMesh, progress: &'a Progress) -> Self {
        Self {
            mesh,
            #[cfg(feature = "decoders")]
            simplifier: simplifier::Simplifier::new(mesh),
            progress,
        }
    }

    fn build_tree(&self) -> BuildNode {
        let mut root = self.build_subtree(&mut self.mesh.mesh.geometry.centroids());
        while root.indices.len() > 3 * MIN_LOD_TRIANGLES {
            let Some((indices, error)) = self.simplify(&root.indices, Border::Free) else {
                break;
            };
            root = BuildNode {
                indices,
                bounds: root.bounds,
                error: root.error.hypot(error),
                children: vec![root],
            };
        }
        root
    }

    fn build_subtree(&self, triangles: &mut [(Vec3, u32)]) -> BuildNode {
        let geometry = &self.mesh.mesh.geometry;
        if triangles.len() <= MAX_LEAF_TRIANGLES {
            // The file's order is kept: it is often tuned for the vertex cache, and decides between
            // coplanar faces.
            triangles.sort_unstable_by_key(|triangle| triangle.1);
            let indices: Vec<u32> = triangles
                .iter()
                .flat_map(|triangle| geometry.triangles[triangle.1 as usize])
                .collect();
            let bounds = Bounds::from_points(
                indices
                    .iter()
                    .map(|&index| geometry.positions[index as usize]),
            );
            return BuildNode {
                indices,
                bounds,
                error: 0.0,
                children: Vec::new(),
            };
        }
        let (low, high) = median_split(triangles);
        let (low, high) = rayon::join(|| self.build_subtree(low), || self.build_subtree(high));
        let bounds = low.bounds.union(high.bounds);
        let child_error = low.error.max(high.error);
        let mut simplified = None;
        if child_error.is_finite() {
            simplified = self.simplify(&[&low.indices[..], &high.indices].concat(), Border::Locked);
        }
        // A cluster that can't be simplified only groups its children, and is never drawn itself.
        let (indices, error) = simplified.unwrap_or((Vec::new(), f32::INFINITY));
        BuildNode {
            indices,
            bounds,
            error: child_error.hypot(error),
            children: vec![low, high],
        }
    }

    /// Simplifies to about half of the triangles, and returns them with their error. `None` if too
    /// few can be removed.
    #[cfg_attr(
        not(feature = "decoders"),
        expect(unused_variables, reason = "there is no simplifier")
    )]
    fn simplify(&self, indices: &[u32], border: Border) -> Option<(Vec<u32>, f32)> {
        self.progress.checkpoint().ok()?;
        #[cfg(feature = "decoders")]
        return self.simplifier.simplify(indices, border);
        #[cfg(not(feature = "decoders"))]
        None
    }
}

#[cfg(all(test, feature = "decoders"))]
mod tests {
    use std::collections::HashMap;

    use std::sync::Arc;

    use super::*;
    use crate::level::Mesh;
    use crate::render::scene::parts::Texturing;

    /// The edges that only one triangle has.
    fn open_edges(indices: &[u32]) -> Vec<(u32, u32)> {
        let mut uses = HashMap::new();
        for &[a, b, c] in indices.as_chunks().0 {
            for (from, to) in [(a, b), (b, c), (c, a)] {
                *uses.entry((from.min(to), from.max(to))).or_insert(0) +=
                    if from < to { 1 } else { -1 };
            }
        }
        let mut open: Vec<_> = uses
            .into_iter()
            .filter(|(_, balance)| *balance != 0)
            .map(|(edge, _)| edge)
            .collect();
        open.sort_unstable();
        open
    }

    #[test]
    fn any_cut_through_the_tree_has_no_cracks() {
        let side = 100;
        let point = |i: u32| {
            Vec3::new(
                (i % side) as f32,
                ((i % side) as f32 * 0.3).sin() + ((i / side) as f32 * 0.2).cos(),
                (i / side) as f32,
            )
        };
        let corners = (0..side * (side - 1)).filter(|i| i % side != side - 1);
        let triangles = corners
            .flat_map(|i| [[i, i + side, i + 1], [i + 1, i + side, i + side + 1]])
            .collect();
        let mesh = Arc::new(Mesh::from_triangles(
            (0..side * side).map(point).collect(),
            triangles,
        ));
        let clusters = Clusters::build(
            &[RenderMesh::new(mesh.clone(), Texturing::None)],
            &Default::default(),
        )
        .unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        let mut fewest = usize::MAX;
        for _ in 0..20 {
            // Above the first split are LODs of the whole mesh, which have no neighbours within it.
            let first_children = std::iter::successors(Some(clusters.roots[0]), |&at| {
                clusters.all[at as usize].children[0]
            });
            let first_split = first_children
                .into_iter()
                .find(|&at| clusters.all[at as usize].children[1].is_some());
            let mut open = Vec::from_iter(first_split);
            let mut cut = Vec::new();
            while let Some(cluster) = open.pop().map(|index| clusters.all[index as usize]) {
                if cluster.children[0].is_some()
                    && (cluster.error.is_infinite() || random.f32() < 0.8)
                {
                    open.extend(cluster.children.iter().flatten());
                } else {
                    cut.extend(
                        &clusters.indices[cluster.first_index as usize..]
                            [..cluster.index_count as usize],
                    );
                }
            }
            assert_eq!(
                open_edges(&cut),
                open_edges(mesh.geometry.triangles.as_flattened())
            );
            fewest = fewest.min(cut.len() / 3);
        }
        assert!(fewest < mesh.geometry.triangles.len() / 4);
    }
}
