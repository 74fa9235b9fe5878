//! Finds storeys by casting rays down a grid of columns and clustering the floors' heights.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::body::{Body, PAST_THE_BOUNDS, Surroundings};
use crate::math::{Bounds, raised};
use crate::world::{Filter, Hit};

/// The columns along each side of a grid. One grid covers the region, and one the square round the
/// place that matters most. Both together must fit into a frame.
const COLUMNS: usize = 31;
/// The side of the square round the place that matters most, in metres.
const NEARBY: f32 = 24.0;
/// This limit ends the search in a column that holds a stack of thousands of sheets.
const MOST_FACES: usize = 200;
/// Faces that are closer together than this count as one.
const FACE_GAP: f32 = 0.01;
/// The cosine of 8 degrees. Anything steeper is a ramp or a roof.
const LEVEL: f32 = 0.99;
/// Floors within this height of each other are one floor.
const SAME_FLOOR: f32 = 0.05;
/// Floors this near to a storey's main one belong to it, as a sunken lounge does.
const SPLIT_LEVEL: f32 = 0.6;
/// The least area of a floor, in square metres. Less is a stair's landing or the top of a cupboard.
const LEAST_AREA: f32 = 4.0;
/// One ceiling in this many may be lower than a storey's, such as a stair, a lintel or a lamp.
const LOW_CEILINGS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Storey {
    /// The height of the storey's main floor.
    pub floor: f32,
    /// The height of the ceiling, or `None` for a storey that is open to the sky.
    pub ceiling: Option<f32>,
    pub area: f32,
}

impl Storey {
    /// Ground from this height up to the next storey's bottom is on this storey.
    pub fn bottom(&self) -> f32 {
        self.floor - SPLIT_LEVEL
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
pub struct Elevation {
    /// The storeys, from the lowest up.
    pub storeys: Vec<Storey>,
    /// The bounds of all the rays' hits.
    pub bounds: Bounds,
}

/// Collects floor samples, one column at a time.
struct Prober<'a> {
    body: Body<'a>,
    filter: Filter,
    inside_out: bool,
    samples: Vec<FloorSample>,
    met: Bounds,
}

/// The position of each column of a grid, with the area that it stands for.
fn columns(min: Vec2, max: Vec2) -> impl Iterator<Item = (Vec2, f32)> {
    /// A column's position in its cell: off the centre, since walls stand on round numbers.
    const WITHIN_A_CELL: Vec2 = Vec2::new(0.47, 0.54);

    let cell = (max - min) / COLUMNS as f32;
    (0..COLUMNS * COLUMNS).map(move |index| {
        let coords = Vec2::new((index % COLUMNS) as f32, (index / COLUMNS) as f32);
        (
            min + (coords + WITHIN_A_CELL) * cell,
            cell.element_product(),
        )
    })
}

impl Prober<'_> {
    fn is_back(&self, hit: &Hit) -> bool {
        hit.from_behind != self.inside_out
    }

    /// Whether a ray from between `floor` and `ceiling` hits a wall's back face, for each of +X and
    /// +Z.
    fn backs_of_walls(&self, floor: &Hit, ceiling: &Hit) -> [Option<bool>; 2] {
        let world = self.body.world;
        let middle = floor.point.midpoint(ceiling.point);
        let far = world.bounds.size().length();
        [Vec3::X, Vec3::Z].map(|direction| {
            let wall = world.cast_segment(middle, middle + direction * far, self.filter)?;
            Some(self.is_back(&wall))
        })
    }

    fn is_a_room(&self, floor: &Hit, ceiling: &Hit) -> bool {
        if ceiling.point.y - floor.point.y < self.body.height {
            false
        } else if self.is_back(floor) {
            // A floor with no thickness lies on the ceiling below, and a ray hits either.
            self.backs_of_walls(floor, ceiling) == [Some(false); 2]
        } else {
            // The ground goes on under a block, and is no floor there.
            self.is_back(ceiling) || self.backs_of_walls(floor, ceiling) != [Some(true); 2]
        }
    }

    /// Casts down a column through every face, and records the floors.
    fn probe(&mut self, column: Vec2, area: f32) {
        let world = self.body.world;
        let mut from = raised(column, world.bounds.max.y + PAST_THE_BOUNDS);
        let bottom = from.with_y(world.bounds.min.y - PAST_THE_BOUNDS);
        let mut ceiling: Option<Hit> = None;
        let mut uncovered = None;
        let mut floor_above = None;
        for _ in 0..MOST_FACES {
            let Some(face) = world.cast_segment(from, bottom, self.filter) else {
                break;
            };
            self.met = self.met.union(Bounds::of([face.point]));
            let height = face.point.y;
            let is_floor = face.normal.y > LEVEL
                && ceiling.map_or(!self.is_back(&face), |ceiling| {
                    self.is_a_room(&face, &ceiling)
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
    if covered.iter().map(|(_, area)| area).sum::<f32>() < LEAST_AREA {
        return None;
    }
    covered.sort_by(|a, b| a.0.total_cmp(&b.0));
    Some(covered[covered.len() / LOW_CEILINGS].0)
}

/// The storey whose main floor is at height `floor`. The samples in `sorted` are in order of
/// height.
fn storey_at(floor: f32, next_floor: Option<f32>, sorted: &[FloorSample]) -> Storey {
    let first = sorted.partition_point(|sample| sample.height < floor - SPLIT_LEVEL);
    let last = sorted.partition_point(|sample| sample.height <= floor + SPLIT_LEVEL);
    let own = &sorted[first..last];
    // An invisible ceiling may be the collider for one that is only drawn, but beside drawn
    // ceilings it is only a barrier.
    let drawn = own.iter().filter(|sample| sample.ceiling_is_drawn);
    // A cut must take the next storey off, also where that is only a gallery in a high hall.
    let under_next_floor = drawn.clone().filter(|sample| {
        let floors = sample.floor_above.zip(next_floor);
        floors.is_some_and(|(above, next)| (above - next).abs() <= SPLIT_LEVEL)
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
    step <= SPLIT_LEVEL || step < min_separation && low + SAME_FLOOR >= high
}

/// Clusters samples into storeys, the largest floors first. A floor less than `min_separation` from
/// a larger one mostly belongs to it.
fn storeys_of(mut samples: Vec<FloorSample>, min_separation: f32) -> Vec<Storey> {
    samples.sort_by(|a, b| a.height.total_cmp(&b.height));
    let mut floors = Vec::from_iter(samples.chunk_by(|a, b| b.height - a.height <= SAME_FLOOR));
    floors.retain(|floor| area_of(*floor) >= LEAST_AREA);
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

impl Elevation {
    /// Probes the columns over `region`, most densely round `feet`, which are on the ground.
    pub fn of(body: &Body, region: Bounds, feet: Vec3) -> Self {
        let mut sampler = Prober {
            body: *body,
            filter: Filter {
                moving: false,
                backdrops: false,
                ..body.solid
            },
            inside_out: Surroundings::is_inside_out(body, feet),
            samples: Vec::new(),
            met: Bounds::EMPTY,
        };
        let [min, max] = [region.min.xz(), region.max.xz()];
        let near_min = (feet.xz() - NEARBY / 2.0).min(max - NEARBY).max(min);
        let near_max = (near_min + NEARBY).min(max);
        let is_near = |column: Vec2| column.cmpge(near_min).all() && column.cmple(near_max).all();
        let far = columns(min, max).filter(|(column, _)| !is_near(*column));
        for (column, area) in columns(near_min, near_max).chain(far) {
            sampler.probe(column, area);
        }
        Self {
            storeys: storeys_of(sampler.samples, body.height),
            bounds: sampler.met,
        }
    }
}
