//! Decides which BSP leaves share which probes: those that can see each other.
//!
//! A crowded cell has hundreds of leaves, and testing every pair would take most of a bake. So a leaf
//! is tested only against the largest and the nearest. A pair that is missed keeps two probes, and
//! never leaks.

use std::collections::HashMap;

use arrayvec::ArrayVec;
use glam::{IVec3, Vec3};
use rayon::prelude::*;

use super::bsp_builder::{SamplePoint, SplitCell};
use crate::error::Result;
use crate::lighting::bake::scene::BakeScene;
use crate::lighting::bake::stage::Stage;
use crate::math::DisjointSets;
use crate::progress::Progress;

/// This many rays are tried between two leaves, since a chair's leg may block one.
const VISIBILITY_RAYS: usize = 4;
/// Each leaf is tested against this many of a cell's largest leaves, and of those nearest to it.
const LARGEST_PARTNERS: usize = 2;
const NEAREST_PARTNERS: usize = 3;
/// The steps to the neighbours that a cell is joined to, each with its bit in a corner's index.
const STEPS: [(usize, IVec3); 3] = [(1, IVec3::X), (2, IVec3::Y), (4, IVec3::Z)];

/// A leaf, as its visibility is tested.
struct Leaf {
    /// The positions and normals to test from. A leaf that is both a room and the inside of its wall
    /// must not be joined to others through that wall, so it has only those in the room.
    points: Vec<(Vec3, Vec3)>,
    centre: Vec3,
    weight: f32,
    is_inside: bool,
    /// The first leaf of the same cell that this one is joined to.
    group: usize,
}

impl Leaf {
    fn new(index: usize, sample_points: &[SamplePoint]) -> Self {
        let is_inside = sample_points.iter().all(SamplePoint::is_inside);
        let open = sample_points
            .iter()
            .filter(|it| is_inside || !it.is_inside());
        let points = Vec::from_iter(open.clone().map(|it| (it.position, it.normal)));
        Self {
            centre: points.iter().map(|it| it.0).sum::<Vec3>() / points.len() as f32,
            weight: open.map(|it| it.area * it.confidence).sum(),
            points,
            is_inside,
            group: index,
        }
    }

    /// Whether a ray gets from this leaf to another. Points that face the same direction are tried
    /// first. They are likely on one surface, which would show a seam if its leaves were not joined.
    fn sees(&self, other: &Self, scene: &BakeScene) -> bool {
        let mut pairs = [Least::<VISIBILITY_RAYS, _>::new(), Least::new()];
        for &(from, normal) in &self.points {
            let mut nearest = [(f32::MAX, from); 2];
            for &(to, other_normal) in &other.points {
                let nearest = &mut nearest[usize::from(normal.dot(other_normal) <= 0.7)];
                let distance = from.distance_squared(to);
                if distance < nearest.0 {
                    *nearest = (distance, to);
                }
            }
            for (pairs, (distance, to)) in pairs.iter_mut().zip(nearest) {
                pairs.offer(distance, (from, to));
            }
        }
        let [same_facing, others] = pairs.map(Least::items);
        let mut rays = same_facing.chain(others.take(VISIBILITY_RAYS / 2));
        // The inside of a solid is dark, whichever probes it has.
        if self.is_inside && other.is_inside {
            return rays
                .take(VISIBILITY_RAYS / 2)
                .any(|(from, to)| !scene.has_wall_between(from, to));
        }
        rays.any(|(from, to)| !scene.has_wall_between(from, to))
    }
}

/// The `N` items with the least keys that have been offered.
struct Least<const N: usize, T>(ArrayVec<(f32, T), N>);

impl<const N: usize, T> Least<N, T> {
    fn new() -> Self {
        Self(ArrayVec::new())
    }

    /// A key of `f32::MAX` is never taken.
    #[inline]
    fn offer(&mut self, key: f32, item: T) {
        if key < self.0.get(N - 1).map_or(f32::MAX, |last| last.0) {
            self.0.truncate(N - 1);
            self.0
                .insert(self.0.partition_point(|it| it.0 <= key), (key, item));
        }
    }

    fn items(self) -> impl Iterator<Item = T> {
        self.0.into_iter().map(|it| it.1)
    }
}

/// The pairs of a leaf of `ours` and one of `theirs` that are worth a test.
fn partners(ours: &[Leaf], theirs: &[Leaf]) -> Vec<[usize; 2]> {
    let mut largest = Least::<LARGEST_PARTNERS, _>::new();
    theirs
        .iter()
        .enumerate()
        .for_each(|(index, it)| largest.offer(-it.weight, index));
    let largest = Vec::from_iter(largest.items());
    let mut pairs = Vec::new();
    for (index, leaf) in ours.iter().enumerate() {
        let mut nearest = Least::<NEAREST_PARTNERS, _>::new();
        for (other_index, other) in theirs.iter().enumerate() {
            if other.is_inside == leaf.is_inside && !std::ptr::eq(leaf, other) {
                nearest.offer(leaf.centre.distance_squared(other.centre), other_index);
            }
        }
        pairs.extend(
            largest
                .iter()
                .copied()
                .chain(nearest.items())
                .map(|other| [index, other]),
        );
    }
    pairs
}

/// A cell's leaves, with those that see each other in one group.
fn grouped_leaves(cell: &SplitCell, scene: &BakeScene) -> Vec<Leaf> {
    let leaves = cell.leaves.iter().enumerate();
    let mut leaves = Vec::from_iter(leaves.map(|(index, points)| Leaf::new(index, points)));
    let mut pairs = partners(&leaves, &leaves);
    pairs.iter_mut().for_each(|pair| pair.sort_unstable());
    pairs.sort_unstable();
    pairs.dedup();
    let mut groups = DisjointSets::new(leaves.len());
    for [a, b] in pairs {
        if groups.find(a) != groups.find(b) && leaves[a].sees(&leaves[b], scene) {
            groups.union(a, b);
        }
    }
    for (index, leaf) in leaves.iter_mut().enumerate() {
        leaf.group = groups.find(index);
    }
    leaves
}

/// The pairs of groups of two neighbouring cells that see each other.
fn links(ours: &[Leaf], theirs: &[Leaf], scene: &BakeScene) -> Vec<[usize; 2]> {
    let mut pairs = partners(ours, theirs);
    pairs.extend(partners(theirs, ours).into_iter().map(|[b, a]| [a, b]));
    pairs.sort_unstable();
    pairs.dedup();
    let mut joined = DisjointSets::new(ours.len() + theirs.len());
    let link = |[a, b]: [usize; 2]| {
        let (one, other) = (&ours[a], &theirs[b]);
        let is_new = joined.find(one.group) != joined.find(ours.len() + other.group);
        (is_new && one.sees(other, scene)).then(|| {
            joined.union(one.group, ours.len() + other.group);
            [one.group, other.group]
        })
    };
    pairs.into_iter().filter_map(link).collect()
}

/// Returns the indices of the eight probes of every leaf, cell by cell, and how many probes there
/// are.
pub fn assign_probes(
    cells: &[SplitCell],
    scene: &BakeScene,
    progress: &Progress,
) -> Result<(Vec<[u32; 8]>, usize)> {
    let stage = Stage::new("visibility");
    let group = |cell| {
        progress
            .checkpoint()
            .map(|()| stage.task(|| grouped_leaves(cell, scene)))
    };
    let leaves: Vec<_> = cells.par_iter().map(group).collect::<Result<_>>()?;
    let indices = HashMap::<_, _>::from_iter(cells.iter().map(|it| it.cell).zip(0usize..));
    let link = |index: usize| {
        progress.checkpoint()?;
        Ok(STEPS.map(|(bit, step)| {
            let &other = indices.get(&(cells[index].cell + step))?;
            Some((
                bit,
                other,
                stage.task(|| links(&leaves[index], &leaves[other], scene)),
            ))
        }))
    };
    let links: Vec<_> = (0..cells.len())
        .into_par_iter()
        .map(link)
        .collect::<Result<_>>()?;

    Ok(Stage::serial("probes", || {
        let mut firsts = vec![0];
        for cell in &leaves {
            firsts.push(firsts[firsts.len() - 1] + cell.len());
        }
        // Each group has eight corners. Each set of corners becomes one probe.
        let mut corners = DisjointSets::new(8 * firsts[cells.len()]);
        for (index, neighbours) in links.into_iter().enumerate() {
            for (bit, other, links) in neighbours.into_iter().flatten() {
                for [ours, theirs] in links {
                    let [ours, theirs] = [8 * (firsts[index] + ours), 8 * (firsts[other] + theirs)];
                    for corner in (0..8).filter(|corner| corner & bit == 0) {
                        corners.union(ours + corner + bit, theirs + corner);
                    }
                }
            }
        }
        let mut probes = vec![[0; 8]; firsts[cells.len()]];
        let mut count = 0;
        for (cell, &first) in leaves.iter().zip(&firsts) {
            for (index, leaf) in (first..).zip(cell) {
                // A group's first leaf comes before the rest of it, as a root does in its set.
                if first + leaf.group != index {
                    probes[index] = probes[first + leaf.group];
                    continue;
                }
                for corner in 8 * index..8 * index + 8 {
                    let (root, probes) = (corners.find(corner), probes.as_flattened_mut());
                    probes[corner] = if root == corner { count } else { probes[root] };
                    count += u32::from(root == corner);
                }
            }
        }
        (probes, count as usize)
    }))
}
