//! The edges by which a thing is outlined, for the inspector and for a hand that is near it.

use std::collections::BTreeMap;

use glam::{Affine3A, BVec3, Vec3};

use crate::level::{Instance, Level};
use crate::math::{Bounds, area_vector, weld_key};

/// A thing with more triangles is outlined by its box.
const MAX_TRIANGLES: usize = 3000;
/// Faces meet in a crease if their normals are over 40 degrees apart.
const MAX_CREASE_COS: f32 = 0.77;
const MIN_COPLANAR_COS: f32 = 0.9999;

/// An edge, with the normals of its two faces. One with a single face has zero for the other.
pub struct Edge {
    ends: [Vec3; 2],
    normals: [Vec3; 2],
}

pub struct Outline {
    /// The node whose motion the outline follows.
    pub node: u32,
    edges: Vec<Edge>,
}

fn box_edges(Bounds { min, max }: Bounds) -> Vec<Edge> {
    let corner =
        |bits: usize| Vec3::select(BVec3::from([1, 2, 4].map(|bit| bits & bit != 0)), max, min);
    let pairs = (0..8).flat_map(|bits| [1, 2, 4].map(|bit| [bits, bits | bit]));
    let edges = pairs.filter(|[from, to]| from != to);
    edges
        .map(|ends| Edge {
            ends: ends.map(corner),
            normals: [Vec3::ZERO; 2],
        })
        .collect()
}

fn mesh_edges(triangles: impl Iterator<Item = [Vec3; 3]>) -> Vec<Edge> {
    let mut edges = BTreeMap::<_, Edge>::new();
    for corners @ [a, b, c] in triangles {
        let Some(normal) = area_vector(corners).try_normalize() else {
            continue;
        };
        for ends in [[a, b], [b, c], [c, a]] {
            let [from, to] = ends.map(weld_key);
            let entry = edges.entry((from.min(to), from.max(to)));
            entry
                .and_modify(|edge| edge.normals[1] = normal)
                .or_insert(Edge {
                    ends,
                    normals: [normal, Vec3::ZERO],
                });
        }
    }
    edges
        .into_values()
        .filter(|it| it.normals[0].dot(it.normals[1]) < MIN_COPLANAR_COS)
        .collect()
}

impl Outline {
    pub fn new<'a>(
        level: &Level,
        node: u32,
        instances: impl Iterator<Item = &'a Instance> + Clone,
    ) -> Self {
        let drawn = instances.filter(|instance| instance.drawn);
        let count: usize = drawn.clone().map(|it| level.triangles_of(it).len()).sum();
        let edges = if count <= MAX_TRIANGLES {
            mesh_edges(drawn.flat_map(|it| level.triangles_of(it)))
        } else {
            box_edges(drawn.fold(Bounds::EMPTY, |all, it| all.union(it.bounds)))
        };
        Self { node, edges }
    }

    /// The silhouette as it is seen from `camera`, and the creases that face it.
    pub fn lines(
        &self,
        world_from_rest: Affine3A,
        camera: Vec3,
    ) -> impl Iterator<Item = [Vec3; 2]> {
        let camera = world_from_rest.inverse().transform_point3(camera);
        let shown = self.edges.iter().filter(move |Edge { ends, normals }| {
            let [one, other] = normals.map(|normal| normal.dot(camera - ends[0]) >= 0.0);
            one != other || one && normals[0].dot(normals[1]) < MAX_CREASE_COS
        });
        shown.map(move |edge| edge.ends.map(|end| world_from_rest.transform_point3(end)))
    }
}
