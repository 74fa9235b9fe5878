//! The layout of an irradiance volume before it is lit: its regions, and the surfels in each.

use arrayvec::ArrayVec;
use glam::{IVec3, Vec3};
use rayon::prelude::*;

use super::field::{Fork, Pockets, Route};
use super::lattice::Lattice;
use super::split::{INSIDE_TRUST, MOST_SENSORS, Sensor, SplitCell, Splitter};
use super::{bins, links};
use crate::error::Result;
use crate::light::sampling::{FACES, Lottery, nearest_face};
use crate::light::scenery::{Scenery, Strike};
use crate::progress::Progress;

/// All the surface in a region that looks along one face. Light bounces from surfel to surfel.
pub struct Surfel {
    pub cell: IVec3,
    pub pocket: u32,
    pub face: u8,
    /// The positions and normals of the sample points. Each stands for as much as the others.
    pub sensors: ArrayVec<(Vec3, Vec3), MOST_SENSORS>,
    pub albedo: Vec3,
    /// The area, in sides of a cell.
    pub area: f32,
    /// How much the surfel counts in its probes.
    pub weight: f32,
}

impl Surfel {
    fn of(sample_points: &[&Sensor], cell: IVec3, region: usize) -> Option<Self> {
        let face = nearest_face(sample_points.first()?.normal) as u8;
        let distribution = Lottery::of(sample_points.iter().map(|point| point.area * point.trust));
        let count = sample_points.len().min(MOST_SENSORS);
        let resampled =
            (0..count).map(|i| sample_points[distribution.draw((i as f32 + 0.5) / count as f32).0]);
        let albedos = resampled
            .clone()
            .map(|picked| picked.albedo)
            .filter(|albedo| *albedo != Vec3::ZERO);
        Some(Self {
            cell,
            pocket: region as u32,
            face,
            sensors: resampled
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
        self.weight < 2.0 * INSIDE_TRUST * self.area
    }

    /// The mean of the sample points' positions, and of their normals.
    pub fn middle(&self) -> (Vec3, Vec3) {
        let position: Vec3 = self.sensors.iter().map(|point| point.0).sum();
        let normal: Vec3 = self.sensors.iter().map(|point| point.1).sum();
        (position / self.sensors.len() as f32, normal.normalize())
    }
}

/// The geometry of an irradiance volume, which does not depend on the lights.
pub struct Blueprint {
    pub pockets: Pockets,
    pub probe_count: usize,
    pub surfels: Vec<Surfel>,
    /// The index of the surfel for each region and face.
    surfel_numbers: Vec<[Option<u32>; 6]>,
}

impl Blueprint {
    pub fn new(
        mut grid: Lattice,
        scene: &Scenery,
        lights_movers: bool,
        progress: &Progress,
    ) -> Result<Self> {
        let bins = bins::fill(&mut grid, scene, lights_movers, progress)?;
        let split = |(index, bin): (usize, bins::Bin)| {
            grid.index_of(Lattice::cell_at(index))?;
            if bin.is_empty() || progress.go_on().is_err() {
                return None;
            }
            let builder = Splitter {
                scenery: scene,
                lattice: &grid,
                index,
            };
            builder.split(&bin)
        };
        let cells: Vec<SplitCell> = bins.into_par_iter().enumerate().filter_map(split).collect();
        progress.go_on()?;
        let (probes, probe_count) = links::probes_of(&cells, scene, progress)?;
        let mut layout = Self {
            pockets: Pockets {
                lattice: grid,
                cells: vec![Route::NOWHERE; Lattice::COUNT],
                forks: Vec::new(),
                corners: Vec::new(),
            },
            probe_count,
            surfels: Vec::new(),
            surfel_numbers: Vec::new(),
        };
        let mut first_leaf = 0;
        for cell in cells {
            layout.add(&cell, &probes[first_leaf..][..cell.parts.len()]);
            first_leaf += cell.parts.len();
        }
        Ok(layout)
    }

    /// Adds a cell. Leaves that have the same probes become one region.
    fn add(&mut self, cell: &SplitCell, probes: &[[u32; 8]]) {
        let region_probes = &mut self.pockets.corners;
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
            let leaves = cell.parts.iter().zip(&region_of_leaf);
            let sample_points = leaves
                .filter(|(_, leaf_region)| **leaf_region == region)
                .flat_map(|leaf| leaf.0);
            let mut indices = [None; FACES.len()];
            for (face, surfel_index) in indices.iter_mut().enumerate() {
                let facing = sample_points
                    .clone()
                    .filter(|s| nearest_face(s.normal) == face);
                if let Some(surfel) = Surfel::of(&Vec::from_iter(facing), cell.cell, region) {
                    *surfel_index = Some(self.surfels.len() as u32);
                    self.surfels.push(surfel);
                }
            }
            self.surfel_numbers.push(indices);
        }
        let root = self.graft(cell, cell.root, &region_of_leaf);
        if let Some(index) = self.pockets.lattice.index_of(cell.cell) {
            self.pockets.cells[index] = root;
        }
    }

    /// Copies a cell's BSP, without the nodes whose two children have become the same.
    fn graft(&mut self, cell: &SplitCell, child: Route, region_of_leaf: &[usize]) -> Route {
        let Some(node) = child.fork() else {
            return child.pocket().map_or(Route::NOWHERE, |leaf| {
                Route::to_pocket(region_of_leaf[leaf])
            });
        };
        let Fork {
            plane,
            sides: children,
        } = cell.forks[node];
        let children = children.map(|side| self.graft(cell, side, region_of_leaf));
        if children[0] == children[1] {
            return children[0];
        }
        self.pockets.forks.push(Fork {
            plane,
            sides: children,
        });
        Route::to_fork(self.pockets.forks.len() - 1)
    }

    #[inline]
    pub fn surfel_at(&self, hit: &Strike) -> Option<u32> {
        let (region, _) = self.pockets.at(hit)?;
        self.surfel_numbers[region][nearest_face(hit.normal)]
    }
}
