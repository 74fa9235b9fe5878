//! Draws the survey as an image: a plan of each storey and one of everything from above, with a
//! legend. Sizes are in pixels.

mod bitmap;
mod floor_plan;
mod tiles;

use glam::Vec2;
use image::RgbImage;

use super::grid::is_outdoors;
use super::survey::Survey;
use crate::canvas::Typesetter;
use crate::error::Result;
use crate::math::{Bounds, from_xz};
use crate::plan::{Storey, StoreyScan};
use crate::progress::Progress;
use crate::teleport::Judge;
use bitmap::{Bitmap, FOREGROUND};
use floor_plan::{
    DOOR_COLOUR, DOT_SIZE, FloorPlan, START_COLOUR, START_DOT_SIZE, VIEWPOINT_COLOUR,
};
use tiles::{Tile, TileKind};

const MARGIN: f32 = 24.0;
const TEXT_HEIGHT: f32 = 20.0;
const LINE_HEIGHT: f32 = 30.0;
/// A title needs this width, however narrow its plan.
const TITLE_WIDTH: f32 = 420.0;
const LEGEND_WIDTH: f32 = 1060.0;
const MAX_SCALE_BAR_LENGTH: f32 = 160.0;
/// With more storeys than this, the largest are drawn, each with those above it.
const MAX_STOREYS: usize = 15;
/// The plan of a storey shows this many metres round the buildings.
const BUILDING_MARGIN: f32 = 2.0;

fn floor_plans(survey: &Survey, judge: &Judge, tiles: &[Tile]) -> Vec<FloorPlan> {
    let grid = &survey.grid;
    let whole = Bounds {
        min: from_xz(grid.corner, 0.0),
        max: from_xz(grid.corner + grid.columns.as_vec2() * grid.cell_size, 0.0),
    };
    let start = survey.start.map_or(whole.centre(), |start| start.feet);
    let body = judge.body();
    let is_indoors = |tile: &&Tile| tile.is_covered || !is_outdoors(&body, tile.feet);
    let indoors = Bounds::from_points(
        tiles
            .iter()
            .filter(is_indoors)
            .map(|tile| tile.feet.with_y(0.0)),
    );

    let mut plans = Vec::new();
    if !indoors.is_empty() {
        let bounds = indoors.grown(BUILDING_MARGIN).intersection(whole);
        let mut storeys = StoreyScan::run(&body, bounds, start).storeys;
        storeys.sort_by(|a, b| b.area.total_cmp(&a.area));
        storeys.truncate(MAX_STOREYS);
        storeys.sort_by(|a, b| a.floor.total_cmp(&b.floor));

        for (index, storey) in storeys.iter().enumerate() {
            let bottom = if index == 0 {
                f32::MIN
            } else {
                storey.bottom()
            };
            let top = storeys
                .get(index + 1)
                .map_or(storey.ceiling.unwrap_or(f32::MAX), Storey::bottom);
            // Adding the origin also turns -0 into 0.
            let height = judge.world().origin().y + f64::from(storey.floor);
            let name = storey.title(judge.world(), index);
            plans.push(FloorPlan {
                title: format!("{name}, floor at {height:.1} m"),
                bounds,
                heights: bottom..top,
                from_above: false,
                floor: storey.floor,
            });
        }
    }
    plans.push(FloorPlan {
        title: "Everything, from above".into(),
        bounds: whole,
        heights: f32::MIN..f32::MAX,
        from_above: true,
        floor: start.y,
    });
    plans
}

fn draw_legend(bitmap: &mut Bitmap, typesetter: &mut Typesetter) {
    const SWATCH_SIZE: f32 = 18.0;

    let mut label = |bitmap: &mut Bitmap, corner: &mut Vec2, name: &str| {
        corner.x += SWATCH_SIZE + 6.0;
        corner.x += bitmap.text(typesetter, *corner - Vec2::Y * 4.0, TEXT_HEIGHT, name) + MARGIN;
    };
    let mut corner = Vec2::splat(MARGIN);
    for (kind, name) in TileKind::LEGEND {
        bitmap.rectangle(corner, corner + SWATCH_SIZE, kind.colour());
        label(bitmap, &mut corner, name);
    }
    corner = Vec2::new(MARGIN, MARGIN + LINE_HEIGHT);
    for (name, colour, length, width) in [
        ("wall", FOREGROUND, 6.0, 6.0),
        ("door", DOOR_COLOUR, 6.0, 6.0),
        ("start", START_COLOUR, 0.0, START_DOT_SIZE),
        ("viewpoint", VIEWPOINT_COLOUR, 0.0, DOT_SIZE),
    ] {
        let middle = corner + SWATCH_SIZE / 2.0;
        bitmap.line(
            [middle - Vec2::X * length, middle + Vec2::X * length],
            width,
            colour,
        );
        label(bitmap, &mut corner, name);
    }
    label(
        bitmap,
        &mut corner,
        "white: no place to stand   +X is right, -Z is up",
    );
}

fn draw_scale_bar(
    bitmap: &mut Bitmap,
    typesetter: &mut Typesetter,
    corner: Vec2,
    pixels_per_metre: f32,
) {
    let round_numbers =
        (-1..5).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f32.powi(power)));
    let fitting =
        round_numbers.take_while(|metres| metres * pixels_per_metre <= MAX_SCALE_BAR_LENGTH);
    let metres = fitting.last().unwrap_or(0.1);
    let length = metres * pixels_per_metre;
    bitmap.rectangle(
        corner + Vec2::Y * 10.0,
        corner + Vec2::new(length, 15.0),
        FOREGROUND,
    );
    bitmap.text(
        typesetter,
        corner + Vec2::X * (length + 8.0),
        TEXT_HEIGHT,
        &format!("{metres} m"),
    );
}

/// Draws the whole map: the legend and a grid of floor plans.
pub fn draw(survey: &Survey, judge: &Judge, progress: &Progress) -> Result<RgbImage> {
    let tiles = tiles::classify(survey, &survey.on_foot_graph(judge, progress)?);
    let plans = floor_plans(survey, judge, &tiles);
    let mut typesetter = Typesetter::new();
    let drawings = Vec::from_iter(
        plans
            .iter()
            .map(|plan| plan.draw(survey, judge, &tiles, &mut typesetter)),
    );

    let largest = drawings
        .iter()
        .map(Bitmap::size)
        .fold(Vec2::X * TITLE_WIDTH, Vec2::max);
    let panel = largest + Vec2::new(MARGIN, 2.0 * LINE_HEIGHT + MARGIN);
    let columns = (plans.len() as f32).sqrt().ceil() as usize;
    let panel_corner = |column: usize, row: usize| {
        Vec2::new(MARGIN, 2.0 * (MARGIN + LINE_HEIGHT))
            + panel * Vec2::new(column as f32, row as f32)
    };
    let size = panel_corner(columns, plans.len().div_ceil(columns));
    let mut bitmap = Bitmap::new(size.max(Vec2::X * LEGEND_WIDTH));
    draw_legend(&mut bitmap, &mut typesetter);
    for (index, (plan, drawing)) in plans.iter().zip(&drawings).enumerate() {
        let corner = panel_corner(index % columns, index / columns);
        bitmap.text(&mut typesetter, corner, TEXT_HEIGHT, &plan.title);
        draw_scale_bar(
            &mut bitmap,
            &mut typesetter,
            corner + Vec2::Y * LINE_HEIGHT,
            plan.pixels_per_metre(),
        );
        bitmap.paste(drawing, corner + Vec2::Y * 2.0 * LINE_HEIGHT);
    }
    Ok(bitmap.0)
}
