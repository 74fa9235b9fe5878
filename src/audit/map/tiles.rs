//! Classifies the survey's cells into the map's tiles.

use glam::{IVec2, Vec3};

use super::bitmap::Colour;
use crate::audit::graph::RegionGraph;
use crate::audit::survey::{Status, Survey};

/// A tread is level to within about 6 degrees.
const MIN_TREAD_NORMAL_Y: f32 = 0.995;
/// A tread is at least this many metres over the next.
const MIN_RISER_HEIGHT: f32 = 0.08;
/// The next tread is within this horizontal distance, in metres.
const MAX_TREAD_DEPTH: f32 = 0.55;
/// The next tread is within this many metres up or down.
const MAX_RISER_HEIGHT: f32 = 0.45;
/// The risers of a stair are alike to within this many metres, which the steps of furniture seldom
/// are.
const RISER_TOLERANCE: f32 = 0.04;
/// The cosine of 10 degrees. Steeper ground that nobody walks onto is a roof.
const MAX_ROOF_NORMAL_Y: f32 = 0.985;

/// What a tile is drawn as. Where a column has several tiles in one plan, the first kind in this
/// list is drawn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TileKind {
    Trapped,
    Stair,
    Forbidden,
    OnFoot,
    ByThrow,
    Unreachable,
}

impl TileKind {
    pub const LEGEND: [(Self, &str); 6] = [
        (Self::OnFoot, "reached on foot"),
        (Self::ByThrow, "only by a throw"),
        (Self::Unreachable, "unreachable"),
        (Self::Trapped, "trapped"),
        (Self::Forbidden, "noteleport"),
        (Self::Stair, "stairs"),
    ];

    pub fn colour(self) -> Colour {
        match self {
            Self::OnFoot => Status::Reachable.colour(),
            Self::ByThrow => [165, 205, 245],
            Self::Unreachable => Status::Unreachable.colour(),
            Self::Trapped => Status::Trapped.colour(),
            Self::Forbidden => [150, 105, 185],
            Self::Stair => [205, 240, 222],
        }
    }
}

/// A floor cell as the map draws it.
#[derive(Clone, Copy)]
pub struct Tile {
    pub feet: Vec3,
    pub column: IVec2,
    pub kind: TileKind,
    pub is_reached: bool,
    /// Whether another tile lies over this one.
    pub is_covered: bool,
    pub is_roof: bool,
}

/// Whether there is level ground both a step up and as far down.
fn is_tread(survey: &Survey, column: IVec2, cell: usize) -> bool {
    let grid = &survey.grid;
    let here = &grid.cells[cell];
    if here.normal.y <= MIN_TREAD_NORMAL_Y {
        return false;
    }
    let radius = (MAX_TREAD_DEPTH / grid.cell_size).ceil() as i32;
    let mut rises = Vec::new();
    for x in -radius..=radius {
        for z in -radius..=radius {
            for there in &grid.cells[grid.cells_in(column + IVec2::new(x, z))] {
                // The rise is measured from the cell's own plane, so that a gentle slope has none.
                let rise = (there.feet - here.feet).dot(here.normal);
                if there.normal.y > MIN_TREAD_NORMAL_Y
                    && (MIN_RISER_HEIGHT..MAX_RISER_HEIGHT).contains(&rise.abs())
                {
                    rises.push(rise);
                }
            }
        }
    }
    // A narrow tread may have no cell, and then the next is two risers away.
    let are_alike = |one: f32, other: f32| {
        [1.0, 2.0]
            .iter()
            .any(|risers| (one * risers + other).abs() < RISER_TOLERANCE)
    };
    rises
        .iter()
        .any(|&one| rises.iter().any(|&other| are_alike(one, other)))
}

/// The survey's tiles, column by column, and in each from the highest down.
pub fn classify(survey: &Survey, on_foot: &RegionGraph) -> Vec<Tile> {
    let grid = &survey.grid;
    let mut tiles = Vec::new();
    for z in 0..grid.columns.y {
        for x in 0..grid.columns.x {
            let column = IVec2::new(x, z);
            let mut is_covered = false;
            for cell in grid.cells_in(column) {
                let Some(floor) = survey.floor_cell(cell) else {
                    continue;
                };
                let kind = match floor.status {
                    Status::Trapped => TileKind::Trapped,
                    _ if floor.cell.is_forbidden => TileKind::Forbidden,
                    Status::Unreachable => TileKind::Unreachable,
                    Status::Reachable if is_tread(survey, column, cell) => TileKind::Stair,
                    Status::Reachable if on_foot.is_reached(floor.region) => TileKind::OnFoot,
                    Status::Reachable => TileKind::ByThrow,
                };
                tiles.push(Tile {
                    feet: floor.cell.feet,
                    column,
                    kind,
                    is_reached: floor.status != Status::Unreachable,
                    is_covered,
                    is_roof: kind >= TileKind::ByThrow && floor.cell.normal.y < MAX_ROOF_NORMAL_Y,
                });
                is_covered = true;
            }
        }
    }
    tiles
}
