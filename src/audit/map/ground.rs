//! What each cell of the survey is drawn as.

use glam::{IVec2, Vec3};

use super::paper::Colour;
use crate::audit::graph::Graph;
use crate::audit::survey::{Status, Survey};
use crate::body::Body;

/// A tread is level to within about 6 degrees, and at least this far over the next.
const LEVEL: f32 = 0.995;
const LEAST_RISER: f32 = 0.08;
/// The next tread is within these metres, up and down as well.
const DEEPEST_TREAD: f32 = 0.55;
const HIGHEST_RISER: f32 = 0.45;
/// The steps of a stair are alike to within these metres, which those of furniture seldom are.
const SAME_RISER: f32 = 0.04;
/// The cosine of 10 degrees. Steeper ground that nobody walks onto is a roof.
const PITCHED: f32 = 0.985;

/// Where a column has several in one plan, the first of this list is drawn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ground {
    Trapped,
    Stair,
    Forbidden,
    OnFoot,
    ByAThrow,
    Unreachable,
}

impl Ground {
    pub const LEGEND: [(Self, &str); 6] = [
        (Self::OnFoot, "reached on foot"),
        (Self::ByAThrow, "only by a throw"),
        (Self::Unreachable, "unreachable"),
        (Self::Trapped, "trapped"),
        (Self::Forbidden, "noteleport"),
        (Self::Stair, "stairs"),
    ];

    pub fn colour(self) -> Colour {
        match self {
            Self::OnFoot => Status::Reachable.colour(),
            Self::ByAThrow => [165, 205, 245],
            Self::Unreachable => Status::Unreachable.colour(),
            Self::Trapped => Status::Trapped.colour(),
            Self::Forbidden => [150, 105, 185],
            Self::Stair => [205, 240, 222],
        }
    }
}

#[derive(Clone, Copy)]
pub struct Tile {
    pub feet: Vec3,
    pub column: IVec2,
    pub ground: Ground,
    pub is_reached: bool,
    /// Another lies over it.
    pub is_covered: bool,
    pub is_roof: bool,
}

pub fn is_under_the_sky(body: &Body, feet: Vec3) -> bool {
    let waist = body.capsule(feet).base;
    let overhead =
        body.obstacle_between(waist, waist.with_y(body.world.bounds.max.y + body.height));
    overhead.is_none_or(|hit| body.is_backdrop(&hit))
}

/// Whether there is level ground both a step up and as far down.
fn is_a_tread(survey: &Survey, column: IVec2, cell: usize) -> bool {
    let grid = &survey.grid;
    let here = &grid.cells[cell];
    if here.normal.y <= LEVEL {
        return false;
    }
    let reach = (DEEPEST_TREAD / grid.size).ceil() as i32;
    let mut rises = Vec::new();
    for x in -reach..=reach {
        for z in -reach..=reach {
            for there in &grid.cells[grid.cells_in(column + IVec2::new(x, z))] {
                // Over the cell's own plane, so that a gentle slope has no rise.
                let rise = (there.feet - here.feet).dot(here.normal);
                if there.normal.y > LEVEL && (LEAST_RISER..HIGHEST_RISER).contains(&rise.abs()) {
                    rises.push(rise);
                }
            }
        }
    }
    // A narrow tread may have no cell, and then the next is two risers away.
    let are_alike = |one: f32, other: f32| {
        [1.0, 2.0]
            .iter()
            .any(|risers| (one * risers + other).abs() < SAME_RISER)
    };
    rises
        .iter()
        .any(|&one| rises.iter().any(|&other| are_alike(one, other)))
}

/// Column by column, and in each from the highest down.
pub fn tiles(survey: &Survey, on_foot: &Graph) -> Vec<Tile> {
    let grid = &survey.grid;
    let mut tiles = Vec::new();
    for z in 0..grid.columns.y {
        for x in 0..grid.columns.x {
            let column = IVec2::new(x, z);
            let mut is_covered = false;
            for cell in grid.cells_in(column) {
                let Some(finding) = survey.finding(cell) else {
                    continue;
                };
                let ground = match finding.status {
                    Status::Trapped => Ground::Trapped,
                    _ if finding.cell.is_forbidden => Ground::Forbidden,
                    Status::Unreachable => Ground::Unreachable,
                    Status::Reachable if is_a_tread(survey, column, cell) => Ground::Stair,
                    Status::Reachable if on_foot.is_reached(finding.region) => Ground::OnFoot,
                    Status::Reachable => Ground::ByAThrow,
                };
                tiles.push(Tile {
                    feet: finding.cell.feet,
                    column,
                    ground,
                    is_reached: finding.status != Status::Unreachable,
                    is_covered,
                    is_roof: ground >= Ground::ByAThrow && finding.cell.normal.y < PITCHED,
                });
                is_covered = true;
            }
        }
    }
    tiles
}
