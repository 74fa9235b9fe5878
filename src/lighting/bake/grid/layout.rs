//! The layout of an irradiance volume before it is lit: its regions, and the surfels in each.

use arrayvec::ArrayVec;
use glam::{IVec3, Vec3};
use rayon::prelude::*;

use super::bsp_builder::{
    BspBuilder, INSIDE_CONFIDENCE, MAX_SAMPLE_POINTS, SamplePoint, SplitCell,
};
use super::irradiance_volume::{BspChild, BspNode, CellBsp};
use super::probe_grid::ProbeGrid;
use super::{binning, probe_sharing};
use crate::error::Result;
use crate::lighting::bake::scene::{BakeScene, RayHit};
use crate::lighting::bake::stage::Stage;
use crate::lighting::sampling::{DiscreteDistribution, FACES, nearest_face};
use crate::progress::Progress;

/// All the surface in a region that looks along one face. Light bounces from surfel to surfel.
pub struct Surfel {
    pub cell: IVec3,
    pub region: u32,
    pub face: u8,
    /// The positions and normals of the sample points. Each stands for as much as the others.
    pub sample_points: ArrayVec<(Vec3, Vec3), MAX_SAMPLE_POINTS>,
    pub albedo: Vec3,
    /// The area, in sides of a cell.
    pub area: f32,
    /// How much the surfel counts in its probes.
    pub weight: f32,
}

impl Surfel {
    fn from_sample_points(
        sample_points: &[&SamplePoint],
        cell: IVec3,
        region: usize,
    ) -> Option<Self> {
        let face = nearest_face(sample_points.first()?.normal) as u8;
        let distribution = DiscreteDistribution::new(
            sample_points
                .iter()
                .map(|point| point.area * point.confidence),
        );
        let count = sample_points.len().min(MAX_SAMPLE_POINTS);
        let resampled = (0..count)
            .map(|i| sample_points[distribution.sample((i as f32 + 0.5) / count as f32).0]);
        let albedos = resampled
            .clone()
            .map(|picked| picked.albedo)
            .filter(|albedo| *albedo != Vec3::ZERO);
        Some(Self {
            cell,
            region: region as u32,
            face,
            sample_points: resampled
                .clone()
                .map(|picked| (picked.position, picked.normal))
                .collect(),
            albedo: albedos.clone().sum::<Vec3>() / albedos.count().max(1) as f32,
            area: sample_points.iter().map(|point| point.area).sum(),
            weight: distribution.total(),
        })
    }

    /// Whether all of the surfel seems to be inside a solid.
    pub fn is_inside(&self) -> bool {
        self.weight < 2.0 * INSIDE_CONFIDENCE * self.area
    }

    /// The mean of the sample points' positions, and of their normals.
    pub fn mean_point(&self) -> (Vec3, Vec3) {
        let position: Vec3 = self.sample_points.iter().map(|point| point.0).sum();
        let normal: Vec3 = self.sample_points.iter().map(|point| point.1).sum();
        (
            position / self.sample_points.len() as f32,
            normal.normalize(),
        )
    }
}

/// A cell's regions, counted from 0. Leaves that have the same probes are one region.
struct CellRegions {
    probes: Vec<[u32; 8]>,
    of_leaves: Vec<usize>,
    surfels: Vec<Surfel>,
}

impl CellRegions {
    fn new(cell: &SplitCell, leaf_probes: &[[u32; 8]]) -> Self {
        let mut probes = Vec::new();
        let region_of = |own: &[u32; 8]| {
            probes
                .iter()
                .position(|other| other == own)
                .unwrap_or_else(|| {
                    probes.push(*own);
                    probes.len() - 1
                })
        };
        let of_leaves = Vec::from_iter(leaf_probes.iter().map(region_of));
        let mut by_face = vec![<[Vec<&SamplePoint>; FACES.len()]>::default(); probes.len()];
        for (points, &region) in cell.leaves.iter().zip(&of_leaves) {
            points
                .iter()
                .for_each(|it| by_face[region][nearest_face(it.normal)].push(it));
        }
        let surfels = by_face.iter().enumerate().flat_map(|(region, faces)| {
            faces
                .iter()
                .filter_map(move |it| Surfel::from_sample_points(it, cell.cell, region))
        });
        Self {
            surfels: surfels.collect(),
            probes,
            of_leaves,
        }
    }
}

/// The geometry of an irradiance volume, which does not depend on the lights.
pub struct VolumeLayout {
    pub bsp: CellBsp,
    pub probe_count: usize,
    pub surfels: Vec<Surfel>,
    /// The index of the surfel for each region and face.
    surfel_indices: Vec<[Option<u32>; 6]>,
}

impl VolumeLayout {
    pub fn new(
        mut grid: ProbeGrid,
        scene: &BakeScene,
        lights_movers: bool,
        progress: &Progress,
    ) -> Result<Self> {
        let bins = binning::bin_triangles(&mut grid, scene, lights_movers, progress)?;
        let stage = Stage::new("BSP");
        let split = |(index, bin): (usize, binning::Bin)| {
            grid.index_of(ProbeGrid::cell_at(index))?;
            if bin.is_empty() || progress.checkpoint().is_err() {
                return None;
            }
            let builder = BspBuilder {
                scene,
                grid: &grid,
                cell_index: index,
            };
            stage.task(|| builder.build(&bin))
        };
        let cells: Vec<SplitCell> = bins.into_par_iter().enumerate().filter_map(split).collect();
        progress.checkpoint()?;
        let (probes, probe_count) = probe_sharing::assign_probes(&cells, scene, progress)?;
        let mut layout = Self {
            bsp: CellBsp {
                grid,
                roots: vec![BspChild::NONE; ProbeGrid::CELL_COUNT],
                nodes: Vec::new(),
                region_probes: Vec::new(),
            },
            probe_count,
            surfels: Vec::new(),
            surfel_indices: Vec::new(),
        };
        let stage = Stage::new("regions");
        let mut rest = &probes[..];
        let probes = Vec::from_iter(
            cells
                .iter()
                .filter_map(|it| rest.split_off(..it.leaves.len())),
        );
        let merge = |(cell, probes)| stage.task(|| CellRegions::new(cell, probes));
        let regions: Vec<_> = cells.par_iter().zip(probes).map(merge).collect();
        Stage::serial("layout", || {
            for (cell, regions) in cells.iter().zip(regions) {
                layout.add_cell(cell, regions);
            }
        });
        Ok(layout)
    }

    fn add_cell(&mut self, cell: &SplitCell, regions: CellRegions) {
        let first_region = self.bsp.region_probes.len();
        self.bsp.region_probes.extend(regions.probes);
        self.surfel_indices
            .resize(self.bsp.region_probes.len(), [None; FACES.len()]);
        for mut surfel in regions.surfels {
            surfel.region += first_region as u32;
            self.surfel_indices[surfel.region as usize][usize::from(surfel.face)] =
                Some(self.surfels.len() as u32);
            self.surfels.push(surfel);
        }
        let region_of_leaf = Vec::from_iter(regions.of_leaves.iter().map(|it| it + first_region));
        let root = self.copy_subtree(cell, cell.root, &region_of_leaf);
        if let Some(index) = self.bsp.grid.index_of(cell.cell) {
            self.bsp.roots[index] = root;
        }
    }

    /// Copies a cell's BSP, without the nodes whose two children have become the same.
    fn copy_subtree(
        &mut self,
        cell: &SplitCell,
        child: BspChild,
        region_of_leaf: &[usize],
    ) -> BspChild {
        let Some(node) = child.node() else {
            return child.leaf().map_or(BspChild::NONE, |leaf| {
                BspChild::from_leaf(region_of_leaf[leaf])
            });
        };
        let BspNode { plane, children } = cell.nodes[node];
        let children = children.map(|side| self.copy_subtree(cell, side, region_of_leaf));
        if children[0] == children[1] {
            return children[0];
        }
        self.bsp.nodes.push(BspNode { plane, children });
        BspChild::from_node(self.bsp.nodes.len() - 1)
    }

    /// The indices of a region's surfels.
    pub fn surfels_in(&self, region: usize) -> impl Iterator<Item = usize> {
        self.surfel_indices[region]
            .into_iter()
            .flatten()
            .map(|index| index as usize)
    }

    #[inline]
    pub fn surfel_at(&self, hit: &RayHit) -> Option<u32> {
        let (region, _) = self.bsp.locate(hit)?;
        self.surfel_indices[region][nearest_face(hit.normal)]
    }
}
