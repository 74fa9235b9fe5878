//! Finds storeys by casting rays down a grid of columns and clustering the floors' heights.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::body::{BOUNDS_MARGIN, Body, Surroundings};
use crate::error::excerpt;
use crate::math::{Bounds, from_xz};
use crate::world::{Filter, Hit, World};

/// The columns along each side of a grid. One grid covers the region, and one the square round the
/// place that matters most. Both together must fit into a frame.
const COLUMNS_PER_SIDE: usize = 31;
/// The side of the square round the place that matters most, in metres.
const DENSE_GRID_SIZE: f32 = 24.0;
/// This limit ends the search in a column that holds a stack of thousands of sheets.
const MAX_FACES_PER_COLUMN: usize = 200;
/// Faces that are closer together than this count as one.
const FACE_GAP: f32 = 0.01;
/// The cosine of 8 degrees. Anything steeper is a ramp or a roof.
const MIN_FLOOR_NORMAL_Y: f32 = 0.99;
/// Floors within this height of each other are one floor.
const SAME_FLOOR_TOLERANCE: f32 = 0.05;
/// Floors this near to a storey's main one belong to it, as a sunken lounge does.
const MAX_SPLIT_LEVEL_STEP: f32 = 0.6;
/// The least area of a floor, in square metres. Less is a stair's landing or the top of a cupboard.
const MIN_FLOOR_AREA: f32 = 4.0;
/// One ceiling in this many may be lower than a storey's, such as a stair, a lintel or a lamp.
const CEILING_QUANTILE_DIVISOR: usize = 10;
/// A storey's height in its file may be this many metres over the floor that is found.
const NAME_TOLERANCE: f32 = 0.75;
const MAX_NAME_CHARS: usize = 24;
/// Architects cut a plan this many metres over the floor: through doors and windows, and over
/// tables.
pub const PLAN_CUT_HEIGHT: f32 = 1.2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Storey {
    /// The height of the storey's main floor.
    pub floor: f32,
    /// The height of the ceiling, or `None` for a storey that is open to the sky.
    pub ceiling: Option<f32>,
    pub area: f32,
}

impl Storey {
    /// The height at which a floor plan cuts the storey.
    pub fn plan_cut(&self) -> f32 {
        self.floor + PLAN_CUT_HEIGHT
    }

    /// The file's name for the storey, or else its number. `index` counts from the lowest.
    pub fn title(&self, world: &World, index: usize) -> String {
        match world.storey_under(self.floor + NAME_TOLERANCE) {
            Some(name) => excerpt(name, MAX_NAME_CHARS),
            None => format!("Storey {}", index + 1),
        }
    }

    /// Ground from this height up to the next storey's bottom is on this storey.
    pub fn bottom(&self) -> f32 {
        self.floor - MAX_SPLIT_LEVEL_STEP
    }
}

/// A hit on level ground with headroom, which has something over it or a floor under it.
struct FloorSample {
    height: f32,
    ceiling: Option<f32>,
    ceiling_is_drawn: bool,
    /// The height of the next floor up in the same column.
    floor_above: Option<f32>,
    area: f32,
}

/// The storeys and the vertical extent of a region.
pub struct StoreyScan {
    /// The storeys, from the lowest up.
    pub storeys: Vec<Storey>,
    /// The bounds of all the rays' hits.
    pub bounds: Bounds,
}

/// Collects floor samples, one column at a time.
struct FloorSampler<'a> {
    body: Body<'a>,
    filter: Filter,
    inside_out: bool,
    samples: Vec<FloorSample>,
    hit_bounds: Bounds,
}

/// The position of each column of a grid, with the area that it stands for.
fn columns(min: Vec2, max: Vec2) -> impl Iterator<Item = (Vec2, f32)> {
    /// A column's position in its cell: off the centre, since walls stand on round numbers.
    const CELL_OFFSET: Vec2 = Vec2::new(0.47, 0.54);

    let cell = (max - min) / COLUMNS_PER_SIDE as f32;
    (0..COLUMNS_PER_SIDE * COLUMNS_PER_SIDE).map(move |index| {
        let coords = Vec2::new(
            (index % COLUMNS_PER_SIDE) as f32,
            (index / COLUMNS_PER_SIDE) as f32,
        );
        (min + (coords + CELL_OFFSET) * cell, cell.element_product())
    })
}

impl FloorSampler<'_> {
    fn is_back_face(&self, hit: &Hit) -> bool {
        hit.is_backface != self.inside_out
    }

    /// Whether a ray from between `floor` and `ceiling` hits a wall's back face, for each of +X and
    /// +Z.
    fn wall_back_faces(&self, floor: &Hit, ceiling: &Hit) -> [Option<bool>; 2] {
        let world = self.body.world;
        let middle = floor.point.midpoint(ceiling.point);
        let far = world.bounds.size().length();
        [Vec3::X, Vec3::Z].map(|direction| {
            let wall = world.cast_segment(middle, middle + direction * far, self.filter)?;
            Some(self.is_back_face(&wall))
        })
    }

    fn is_room(&self, floor: &Hit, ceiling: &Hit) -> bool {
        if ceiling.point.y - floor.point.y < self.body.height {
            false
        } else if self.is_back_face(floor) {
            // A floor with no thickness lies on the ceiling below, and a ray hits either.
            self.wall_back_faces(floor, ceiling) == [Some(false); 2]
        } else {
            // The ground goes on under a block, and is no floor there.
            self.is_back_face(ceiling) || self.wall_back_faces(floor, ceiling) != [Some(true); 2]
        }
    }

    /// Casts down a column through every face, and records the floors.
    fn sample_column(&mut self, column: Vec2, area: f32) {
        let world = self.body.world;
        let mut from = from_xz(column, world.bounds.max.y + BOUNDS_MARGIN);
        let bottom = from.with_y(world.bounds.min.y - BOUNDS_MARGIN);
        let mut ceiling: Option<Hit> = None;
        let mut uncovered = None;
        let mut floor_above = None;
        for _ in 0..MAX_FACES_PER_COLUMN {
            let Some(face) = world.cast_segment(from, bottom, self.filter) else {
                break;
            };
            self.hit_bounds = self.hit_bounds.union(Bounds::from_points([face.point]));
            let height = face.point.y;
            let is_floor = face.normal.y > MIN_FLOOR_NORMAL_Y
                && ceiling.map_or(!self.is_back_face(&face), |ceiling| {
                    self.is_room(&face, &ceiling)
                });
            if is_floor {
                let sample = FloorSample {
                    height,
                    ceiling: ceiling.map(|ceiling| ceiling.point.y),
                    ceiling_is_drawn: ceiling.is_some_and(|ceiling| world.collider(&ceiling).drawn),
                    floor_above: floor_above.replace(height),
                    area,
                };
                if ceiling.is_some() {
                    self.samples.push(sample);
                    self.samples.extend(uncovered.take());
                } else {
                    uncovered = Some(sample);
                }
            }
            ceiling = Some(face);
            from = face.point - Vec3::Y * FACE_GAP;
        }
    }
}

fn area_of<'a>(samples: impl IntoIterator<Item = &'a FloorSample>) -> f32 {
    samples.into_iter().map(|sample| sample.area).sum()
}

/// The ceiling height over these samples: a low quantile of theirs. `None` if too little of their
/// area is covered.
fn ceiling_over<'a>(samples: impl Iterator<Item = &'a FloorSample>) -> Option<f32> {
    let mut covered =
        Vec::from_iter(samples.filter_map(|sample| Some((sample.ceiling?, sample.area))));
    if covered.iter().map(|(_, area)| area).sum::<f32>() < MIN_FLOOR_AREA {
        return None;
    }
    covered.sort_by(|a, b| a.0.total_cmp(&b.0));
    Some(covered[covered.len() / CEILING_QUANTILE_DIVISOR].0)
}

/// The storey whose main floor is at height `floor`. The samples in `sorted` are in order of
/// height.
fn storey_at(floor: f32, next_floor: Option<f32>, sorted: &[FloorSample]) -> Storey {
    let first = sorted.partition_point(|sample| sample.height < floor - MAX_SPLIT_LEVEL_STEP);
    let last = sorted.partition_point(|sample| sample.height <= floor + MAX_SPLIT_LEVEL_STEP);
    let own = &sorted[first..last];
    // An invisible ceiling may be the collider for one that is only drawn, but beside drawn
    // ceilings it is only a barrier.
    let drawn = own.iter().filter(|sample| sample.ceiling_is_drawn);
    // A cut must take the next storey off, also where that is only a gallery in a high hall.
    let under_next_floor = drawn.clone().filter(|sample| {
        let floors = sample.floor_above.zip(next_floor);
        floors.is_some_and(|(above, next)| (above - next).abs() <= MAX_SPLIT_LEVEL_STEP)
    });
    Storey {
        floor,
        ceiling: ceiling_over(under_next_floor)
            .or_else(|| ceiling_over(drawn))
            .or_else(|| ceiling_over(own.iter())),
        area: area_of(own),
    }
}

/// Whether a smaller floor is part of a storey: it is near in height, and the cut that opens the
/// storey opens it too. A house beside a higher hall is not.
fn belongs_to(smaller: &Storey, storey: &Storey, min_separation: f32) -> bool {
    let step = (smaller.floor - storey.floor).abs();
    let [low, high] = [smaller, storey].map(|storey| storey.ceiling.unwrap_or(f32::MAX));
    step <= MAX_SPLIT_LEVEL_STEP || step < min_separation && low + SAME_FLOOR_TOLERANCE >= high
}

/// Clusters samples into storeys, the largest floors first. A floor less than `min_separation` from
/// a larger one mostly belongs to it.
fn cluster_storeys(mut samples: Vec<FloorSample>, min_separation: f32) -> Vec<Storey> {
    samples.sort_by(|a, b| a.height.total_cmp(&b.height));
    let mut floors =
        Vec::from_iter(samples.chunk_by(|a, b| b.height - a.height <= SAME_FLOOR_TOLERANCE));
    floors.retain(|floor| area_of(*floor) >= MIN_FLOOR_AREA);
    floors.sort_by(|a, b| area_of(*b).total_cmp(&area_of(*a)));
    let mut kept: Vec<Storey> = Vec::new();
    for floor in floors {
        let candidate = storey_at(floor[floor.len() / 2].height, None, &samples);
        if !kept
            .iter()
            .any(|larger| belongs_to(&candidate, larger, min_separation))
        {
            kept.push(candidate);
        }
    }
    let mut heights = Vec::from_iter(kept.iter().map(|storey| storey.floor));
    heights.sort_by(f32::total_cmp);
    let storey =
        |index: usize| storey_at(heights[index], heights.get(index + 1).copied(), &samples);
    (0..heights.len()).map(storey).collect()
}

impl StoreyScan {
    /// Probes the columns over `region`, most densely round `feet`, which are on the ground.
    pub fn run(body: &Body, region: Bounds, feet: Vec3) -> Self {
        let mut sampler = FloorSampler {
            body: *body,
            filter: Filter {
                moving: false,
                backdrops: false,
                ..body.solid
            },
            inside_out: Surroundings::is_inside_out(body, feet),
            samples: Vec::new(),
            hit_bounds: Bounds::EMPTY,
        };
        let [min, max] = [region.min.xz(), region.max.xz()];
        let near_min = (feet.xz() - DENSE_GRID_SIZE / 2.0)
            .min(max - DENSE_GRID_SIZE)
            .max(min);
        let near_max = (near_min + DENSE_GRID_SIZE).min(max);
        let is_near = |column: Vec2| column.cmpge(near_min).all() && column.cmple(near_max).all();
        let far = columns(min, max).filter(|(column, _)| !is_near(*column));
        for (column, area) in columns(near_min, near_max).chain(far) {
            sampler.sample_column(column, area);
        }
        Self {
            storeys: cluster_storeys(sampler.samples, body.height),
            bounds: sampler.hit_bounds,
        }
    }
}
