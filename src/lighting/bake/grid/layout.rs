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
            builder.build(&bin)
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
        let mut first_leaf = 0;
        for cell in cells {
            layout.add_cell(&cell, &probes[first_leaf..][..cell.leaves.len()]);
            first_leaf += cell.leaves.len();
        }
        Ok(layout)
    }

    /// Adds a cell. Leaves that have the same probes become one region.
    fn add_cell(&mut self, cell: &SplitCell, probes: &[[u32; 8]]) {
        let region_probes = &mut self.bsp.region_probes;
        let first_region = region_probes.len();
        let mut region_of_leaf = Vec::new();
        for leaf_probes in probes {
            let same = region_probes[first_region..]
                .iter()
                .position(|other| other == leaf_probes);
            region_of_leaf.push(same.map_or(region_probes.len(), |same| first_region + same));
            if same.is_none() {
                region_probes.push(*leaf_probes);
            }
        }
        for region in first_region..region_probes.len() {
            let leaves = cell.leaves.iter().zip(&region_of_leaf);
            let sample_points = leaves
                .filter(|(_, leaf_region)| **leaf_region == region)
                .flat_map(|leaf| leaf.0);
            let mut indices = [None; FACES.len()];
            for (face, surfel_index) in indices.iter_mut().enumerate() {
                let facing = sample_points
                    .clone()
                    .filter(|s| nearest_face(s.normal) == face);
                if let Some(surfel) =
                    Surfel::from_sample_points(&Vec::from_iter(facing), cell.cell, region)
                {
                    *surfel_index = Some(self.surfels.len() as u32);
                    self.surfels.push(surfel);
                }
            }
            self.surfel_indices.push(indices);
        }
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

    #[inline]
    pub fn surfel_at(&self, hit: &RayHit) -> Option<u32> {
        let (region, _) = self.bsp.locate(hit)?;
        self.surfel_indices[region][nearest_face(hit.normal)]
    }
}
