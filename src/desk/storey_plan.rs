//! Works out the plan of one storey: its walls, its floor and its named places. It works on a
//! snapshot, so that it can run beside the frames.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::layout::Rect;
use crate::body::{BOUNDS_MARGIN, Body, Surroundings};
use crate::game::Game;
use crate::level::Place;
use crate::math::{Bounds, from_xz};
use crate::plan::{Section, SectionQuery, Storey, StoreyScan};
use crate::settings::{BodySettings, LevelSettings};
use crate::teleport::overview_pick::is_lid;
use crate::world::{Filter, World};

/// A plan shows this many metres round the buildings, and round a visitor who is outside those.
const MARGIN: f32 = 3.0;
/// Of a wider level, it shows this many metres round the visitor.
const MAX_WIDTH: f32 = 120.0;
/// The floor is sampled in this many cells along the longer side.
const CELLS: f32 = 160.0;
/// The floor is shaded in steps of this height, in a storey and from above.
const SHADE_STEPS: [f32; 2] = [0.17, 1.0];

/// A part of the level, with its storeys. The plan after the last storey's shows it from above.
pub struct Region {
    pub bounds: Bounds,
    storeys: Vec<Storey>,
}

impl Region {
    fn scan(body: &Body, feet: Vec3) -> Self {
        let world = body.world;
        let buildings = world.structure_bounds.intersection(world.core_bounds);
        let main_part = if buildings.is_empty() {
            world.core_bounds
        } else {
            buildings
        };
        let mut bounds = main_part.union(Bounds::from_points([feet])).grown(MARGIN);
        if bounds.size().xz().max_element() > MAX_WIDTH {
            bounds = bounds.intersection(Bounds::around(feet, Vec3::splat(MAX_WIDTH / 2.0)));
        }
        Self {
            bounds,
            storeys: StoreyScan::run(body, bounds, feet).storeys,
        }
    }

    pub fn plan_count(&self) -> usize {
        self.storeys.len() + 1
    }

    pub fn surrounds(&self, feet: Vec3) -> bool {
        self.bounds.contains(feet.with_y(self.bounds.min.y))
    }

    /// The lowest and the highest ground on a plan.
    fn heights(&self, index: usize) -> [f32; 2] {
        let Some(storey) = self.storeys.get(index) else {
            return [f32::MIN, f32::MAX];
        };
        let above = self.storeys.get(index + 1).map(Storey::bottom);
        let bottom = if index == 0 {
            f32::MIN
        } else {
            storey.bottom()
        };
        [bottom, above.or(storey.ceiling).unwrap_or(f32::MAX)]
    }

    /// The first plan that shows ground at this height.
    pub fn index_at(&self, y: f32) -> usize {
        let is_under_top = |&index: &usize| y < self.heights(index)[1];
        (0..self.storeys.len())
            .find(is_under_top)
            .unwrap_or(self.storeys.len())
    }

    /// The ground that a plan shows at a point: in a storey what is nearest to its floor, so not a
    /// table's top, and from above the highest.
    pub fn ground_at(&self, body: &Body, index: usize, point: Vec2) -> Option<Vec3> {
        let [bottom, top] = self.heights(index);
        let from = from_xz(point, top.min(body.world.bounds.max.y + BOUNDS_MARGIN));
        let mut grounds = body
            .storeys(from)
            .take_while(|hit| hit.point.y >= bottom)
            .filter(|hit| !is_lid(body, hit))
            .map(|hit| hit.point);
        match self.storeys.get(index) {
            Some(storey) => {
                let distance = |ground: &Vec3| (ground.y - storey.floor).abs();
                grounds.min_by(|a, b| distance(a).total_cmp(&distance(b)))
            }
            None => grounds.next(),
        }
    }
}

/// A viewpoint or a room on a plan.
#[derive(Clone)]
pub struct NamedSpot {
    pub title: String,
    pub place: Place,
    pub is_room: bool,
}

/// A rectangle of floor, in xz, with how many steps of shade it is over the storey's own.
pub struct FloorRun {
    pub corners: [Vec2; 2],
    pub shade: i32,
}

pub struct StoreyPlan {
    pub region: Arc<Region>,
    pub index: usize,
    pub title: String,
    /// The height of the storey's floor, or from above of the visitor's feet.
    pub floor: f32,
    pub section: Section,
    pub floor_runs: Vec<FloorRun>,
    pub spots: Vec<NamedSpot>,
}

impl StoreyPlan {
    pub fn shows(&self, feet: Vec3) -> bool {
        let [bottom, top] = self.region.heights(self.index);
        self.region.surrounds(feet) && (bottom..top).contains(&feet.y)
    }

    /// The mapping that fits the plan into a pane, with +X to the right and -Z up.
    pub fn fitted_to(&self, pane: Rect, margin: f32) -> PlanMapping {
        let bounds = self.region.bounds;
        let free = (pane.size() - 2.0 * margin).max(Vec2::ONE);
        PlanMapping {
            world_centre: bounds.centre().xz(),
            pane_centre: pane.centre(),
            scale: (free / bounds.size().xz()).min_element() * Vec2::new(1.0, -1.0),
        }
    }
}

/// Converts between the world's xz and the window's pixels.
#[derive(Clone, Copy, Debug)]
pub struct PlanMapping {
    world_centre: Vec2,
    pane_centre: Vec2,
    /// Pixels for each metre along x and z.
    pub scale: Vec2,
}

impl PlanMapping {
    pub fn to_pixel(self, point: Vec2) -> Vec2 {
        self.pane_centre + (point - self.world_centre) * self.scale
    }

    pub fn to_world(self, pixel: Vec2) -> Vec2 {
        self.world_centre + (pixel - self.pane_centre) / self.scale
    }
}

/// The visitor and their world, as they were when a plan was asked for.
pub struct Snapshot {
    world: Arc<World>,
    settings: (BodySettings, LevelSettings),
    feet: Vec3,
    spots: Vec<NamedSpot>,
}

impl Snapshot {
    pub fn of(game: &Game) -> Self {
        let judge = game.player().judge();
        let rooms = judge.room_viewpoints().iter().flatten().count();
        let first_room = judge.viewpoints().count() - rooms;
        let spots = judge
            .viewpoints()
            .enumerate()
            .map(|(index, viewpoint)| NamedSpot {
                title: viewpoint.title.clone(),
                place: viewpoint.place,
                is_room: index >= first_room,
            });
        let settings = game.settings();
        Self {
            world: judge.world().clone(),
            settings: (settings.body.clone(), settings.level.clone()),
            feet: game.output().stance.feet,
            spots: spots.collect(),
        }
    }

    /// Makes a plan of a region that has been scanned, or else of the visitor's storey in a new one.
    pub fn plan(&self, wanted: Option<(Arc<Region>, usize)>) -> StoreyPlan {
        let body = Body::new(&self.world, &self.settings.0, &self.settings.1);
        let (region, index) = wanted.unwrap_or_else(|| {
            let region = Region::scan(&body, self.feet);
            let index = region.index_at(self.feet.y);
            (region.into(), index)
        });
        let storey = region.storeys.get(index).copied();
        let mut plan = StoreyPlan {
            index,
            title: storey.map_or("From above".into(), |storey| {
                storey.title(&self.world, index)
            }),
            floor: storey.map_or(self.feet.y, |storey| storey.floor),
            section: Section::default(),
            floor_runs: Vec::new(),
            spots: Vec::new(),
            region,
        };
        let is_shown =
            |spot: &&NamedSpot| plan.shows(spot.place.feet) && (storey.is_some() || !spot.is_room);
        plan.spots = self.spots.iter().filter(is_shown).cloned().collect();
        plan.floor_runs = floor_runs(&body, &plan, SHADE_STEPS[usize::from(storey.is_none())]);
        if let Some(storey) = storey {
            let bounds = plan.region.bounds;
            let standing = plan
                .spots
                .iter()
                .map(|spot| spot.place.feet)
                .chain([self.feet]);
            let is_cut =
                |feet: &Vec3| (body.step..body.height).contains(&(storey.plan_cut() - feet.y));
            let query = SectionQuery {
                region: Bounds {
                    max: bounds.max.with_y(storey.plan_cut()),
                    ..bounds
                },
                filter: Filter {
                    backdrops: false,
                    moving: false,
                    ..body.solid
                },
                inside_out: Surroundings::is_inside_out(&body, self.feet),
                open_points: &Vec::from_iter(standing.filter(is_cut).map(Vec3::xz)),
            };
            plan.section = Section::compute(&self.world, &query);
        }
        plan
    }
}

/// Samples the floor on a grid, and joins the cells of each row that have the same shade.
fn floor_runs(body: &Body, plan: &StoreyPlan, shade_step: f32) -> Vec<FloorRun> {
    let bounds = plan.region.bounds;
    let cell = bounds.size().xz().max_element() / CELLS;
    let counts = (bounds.size().xz() / cell).as_uvec2();
    let mut runs: Vec<FloorRun> = Vec::new();
    for row in 0..counts.y {
        let mut last_shade = None;
        for column in 0..counts.x {
            let corner = |step: u32| {
                bounds.min.xz() + glam::uvec2(column + step, row + step).as_vec2() * cell
            };
            let ground = plan
                .region
                .ground_at(body, plan.index, corner(0) + cell / 2.0);
            let shade = ground.map(|ground| ((ground.y - plan.floor) / shade_step).round() as i32);
            match (shade, runs.last_mut()) {
                (None, _) => {}
                (_, Some(run)) if shade == last_shade => run.corners[1] = corner(1),
                (Some(shade), _) => runs.push(FloorRun {
                    corners: [corner(0), corner(1)],
                    shade,
                }),
            }
            last_shade = shade;
        }
    }
    runs
}
