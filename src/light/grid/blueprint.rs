//! A grid before any light is on it: its pockets, and the surfaces in each.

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

/// All the surface in a pocket that looks along one face. Light bounces from one to another.
pub struct Surfel {
    pub cell: IVec3,
    pub pocket: u32,
    pub face: u8,
    /// Their positions and normals. Each stands for as much as the others.
    pub sensors: ArrayVec<(Vec3, Vec3), MOST_SENSORS>,
    pub albedo: Vec3,
    /// In sides of a cell.
    pub area: f32,
    /// How much it counts in its probes.
    pub weight: f32,
}

impl Surfel {
    fn of(sensors: &[&Sensor], cell: IVec3, pocket: usize) -> Option<Self> {
        let face = nearest_face(sensors.first()?.normal) as u8;
        let lottery = Lottery::of(sensors.iter().map(|sensor| sensor.area * sensor.trust));
        let count = sensors.len().min(MOST_SENSORS);
        let drawn =
            (0..count).map(|turn| sensors[lottery.draw((turn as f32 + 0.5) / count as f32).0]);
        let albedos = drawn
            .clone()
            .map(|one| one.albedo)
            .filter(|albedo| *albedo != Vec3::ZERO);
        Some(Self {
            cell,
            pocket: pocket as u32,
            face,
            sensors: drawn
                .clone()
                .map(|one| (one.position, one.normal))
                .collect(),
            albedo: albedos.clone().sum::<Vec3>() / albedos.count().max(1) as f32,
            area: sensors.iter().map(|sensor| sensor.area).sum(),
            weight: lottery.total(),
        })
    }

    /// Whether all of it seems to be inside a solid.
    pub fn is_inside(&self) -> bool {
        self.weight < 2.0 * INSIDE_TRUST * self.area
    }

    /// The mean of its sensors' positions, and of their normals.
    pub fn middle(&self) -> (Vec3, Vec3) {
        let position: Vec3 = self.sensors.iter().map(|sensor| sensor.0).sum();
        let normal: Vec3 = self.sensors.iter().map(|sensor| sensor.1).sum();
        (position / self.sensors.len() as f32, normal.normalize())
    }
}

pub struct Blueprint {
    pub pockets: Pockets,
    pub probe_count: usize,
    pub surfels: Vec<Surfel>,
    /// For each pocket and face.
    surfel_numbers: Vec<[Option<u32>; 6]>,
}

impl Blueprint {
    pub fn new(
        mut lattice: Lattice,
        scenery: &Scenery,
        lights_the_air: bool,
        progress: &Progress,
    ) -> Result<Self> {
        let bins = bins::fill(&mut lattice, scenery, lights_the_air, progress)?;
        let split = |(index, bin): (usize, bins::Bin)| {
            lattice.index_of(Lattice::cell_at(index))?;
            if bin.is_empty() || progress.go_on().is_err() {
                return None;
            }
            let splitter = Splitter {
                scenery,
                lattice: &lattice,
                index,
            };
            splitter.split(&bin)
        };
        let cells: Vec<SplitCell> = bins.into_par_iter().enumerate().filter_map(split).collect();
        progress.go_on()?;
        let (probes, probe_count) = links::probes_of(&cells, scenery, progress)?;
        let mut blueprint = Self {
            pockets: Pockets {
                lattice,
                cells: vec![Route::NOWHERE; Lattice::COUNT],
                forks: Vec::new(),
                corners: Vec::new(),
            },
            probe_count,
            surfels: Vec::new(),
            surfel_numbers: Vec::new(),
        };
        let mut first_part = 0;
        for cell in cells {
            blueprint.add(&cell, &probes[first_part..][..cell.parts.len()]);
            first_part += cell.parts.len();
        }
        Ok(blueprint)
    }

    /// Parts that have the same probes become one pocket.
    fn add(&mut self, cell: &SplitCell, probes: &[[u32; 8]]) {
        let corners = &mut self.pockets.corners;
        let first_pocket = corners.len();
        let mut pocket_of_part = Vec::new();
        for own in probes {
            let same = corners[first_pocket..]
                .iter()
                .position(|other| other == own);
            pocket_of_part.push(same.map_or(corners.len(), |same| first_pocket + same));
            if same.is_none() {
                corners.push(*own);
            }
        }
        for pocket in first_pocket..corners.len() {
            let parts = cell.parts.iter().zip(&pocket_of_part);
            let sensors = parts
                .filter(|(_, of)| **of == pocket)
                .flat_map(|part| part.0);
            let mut numbers = [None; FACES.len()];
            for (face, number) in numbers.iter_mut().enumerate() {
                let facing = sensors.clone().filter(|s| nearest_face(s.normal) == face);
                if let Some(surfel) = Surfel::of(&Vec::from_iter(facing), cell.cell, pocket) {
                    *number = Some(self.surfels.len() as u32);
                    self.surfels.push(surfel);
                }
            }
            self.surfel_numbers.push(numbers);
        }
        let root = self.graft(cell, cell.root, &pocket_of_part);
        if let Some(index) = self.pockets.lattice.index_of(cell.cell) {
            self.pockets.cells[index] = root;
        }
    }

    /// Copies a cell's tree, without the forks whose sides have become the same.
    fn graft(&mut self, cell: &SplitCell, route: Route, pocket_of_part: &[usize]) -> Route {
        let Some(fork) = route.fork() else {
            return route.pocket().map_or(Route::NOWHERE, |part| {
                Route::to_pocket(pocket_of_part[part])
            });
        };
        let Fork { plane, sides } = cell.forks[fork];
        let sides = sides.map(|side| self.graft(cell, side, pocket_of_part));
        if sides[0] == sides[1] {
            return sides[0];
        }
        self.pockets.forks.push(Fork { plane, sides });
        Route::to_fork(self.pockets.forks.len() - 1)
    }

    #[inline]
    pub fn surfel_at(&self, strike: &Strike) -> Option<u32> {
        let (pocket, _) = self.pockets.at(strike)?;
        self.surfel_numbers[pocket][nearest_face(strike.normal)]
    }
}
