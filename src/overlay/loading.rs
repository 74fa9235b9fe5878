//! Draws the panel of a level that is loading. Sizes are in line heights.

use glam::Vec2;

use super::ui_state::Loading;
use super::{card, theme};
use crate::canvas::{Canvas, Icon, Plane};

const HALF_SIZE: Vec2 = Vec2::new(9.5, 4.6);
const CORNER_RADIUS: f32 = 1.0;
const ICON_HEIGHT: f32 = 2.2;
const NAME_HEIGHT: f32 = 1.5;
/// Half the size of the bar, which the name and the stage line up with.
const BAR_HALF_SIZE: Vec2 = Vec2::new(8.0, 0.16);
/// The y of each element's centre.
const ICON_Y: f32 = 2.6;
const NAME_Y: f32 = 0.4;
const BAR_Y: f32 = -1.6;
const STAGE_Y: f32 = -2.9;

pub fn draw(canvas: &mut Canvas, plane: &Plane, loading: &Loading) {
    let [panel, track, accent, text, muted] = [
        theme::PANEL,
        theme::TRACK,
        theme::ACCENT,
        theme::TEXT,
        theme::MUTED,
    ]
    .map(|it| it.extend(1.0));
    canvas.rounded_rectangle(plane, Vec2::ZERO, HALF_SIZE, CORNER_RADIUS, panel);
    canvas.icon(plane, Vec2::Y * ICON_Y, ICON_HEIGHT, accent, Icon::Spline);
    let name = card::elide(loading.name, 2.0 * BAR_HALF_SIZE.x / NAME_HEIGHT);
    canvas.centred_text(plane, Vec2::Y * NAME_Y, NAME_HEIGHT, text, &name);
    for (fraction, colour) in [(1.0, track), (loading.fraction, accent)] {
        let half_size = BAR_HALF_SIZE * Vec2::new(fraction, 1.0);
        let centre = Vec2::new(half_size.x - BAR_HALF_SIZE.x, BAR_Y);
        canvas.rounded_rectangle(plane, centre, half_size, BAR_HALF_SIZE.y, colour);
    }
    canvas.text(
        plane,
        Vec2::new(-BAR_HALF_SIZE.x, STAGE_Y),
        1.0,
        muted,
        loading.stage,
    );
    let percent = format!("{:.0}%", (100.0 * loading.fraction).floor());
    let left = BAR_HALF_SIZE.x - canvas.text_width(&percent, 1.0);
    canvas.text(plane, Vec2::new(left, STAGE_Y), 1.0, muted, &percent);
}
