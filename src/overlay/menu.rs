//! The look of the menu. Sizes are in panel units.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec4};

use super::card::{ACCENT, PLATE};
use crate::app::{Arrow, Game, MenuPanel};
use crate::canvas::{Canvas, Layer, Sheet, text_width};

const TEXT: f32 = 0.052;
const BORDER: f32 = 0.02;
const LABEL_INDENT: f32 = 0.03;
const FORWARD_ARROW: f32 = 0.38;
/// Half of the gap between two rows.
const ROW_INSET: f32 = 0.004;
/// Nearly opaque, since a level that shows through makes small text hard to read.
const OPACITY: f32 = 0.985;
const BUTTON: Vec3 = Vec3::splat(0.03);
const HOVER_BRIGHTNESS: f32 = 0.16;
const DIM_ARROW: Vec4 = Vec4::new(0.25, 0.25, 0.25, 1.0);
const POINTER: Range<f32> = 0.005..0.011;
/// The ray from the hand, in metres: its radius, and its length where it misses the panel.
const RAY_RADIUS: f32 = 0.002;
const RAY_LENGTH: f32 = 0.6;

fn centred(canvas: &mut Canvas, sheet: &Sheet, at: Vec2, colour: Vec4, text: &str) {
    canvas.text(
        sheet,
        at - Vec2::X * text_width(text, TEXT) / 2.0,
        TEXT,
        colour,
        text,
    );
}

fn draw_row(canvas: &mut Canvas, sheet: &Sheet, game: &Game, menu: &MenuPanel, index: usize) {
    let layout = menu.layout;
    let row = layout.rows[index];
    let middle = Vec2::Y * layout.row_y(index);
    let half = Vec2::new(layout.width / 2.0, layout.row_height / 2.0 - ROW_INSET);
    let hovered = match menu.hovered() {
        Some((hovered, arrow)) if hovered == row => Some(arrow),
        _ => None,
    };
    let value = row.value(game.settings());
    if hovered.is_some() || value.is_none() {
        let colour = if hovered.is_some() {
            ACCENT * HOVER_BRIGHTNESS
        } else {
            BUTTON
        };
        canvas.rectangle(sheet, middle - half, middle + half, colour.extend(1.0));
    }
    let Some(value) = value else {
        centred(canvas, sheet, middle, Vec4::ONE, row.label());
        return;
    };
    canvas.text(
        sheet,
        middle.with_x(LABEL_INDENT - half.x),
        TEXT,
        Vec4::ONE,
        row.label(),
    );
    let between_arrows = middle.with_x(layout.back_arrow.midpoint(FORWARD_ARROW));
    centred(canvas, sheet, between_arrows, ACCENT.extend(1.0), &value);
    for (arrow, x, sign) in [
        (Arrow::Back, layout.back_arrow, "<"),
        (Arrow::Forward, FORWARD_ARROW, ">"),
    ] {
        let colour = if hovered == Some(arrow) {
            Vec4::ONE
        } else {
            DIM_ARROW
        };
        centred(canvas, sheet, middle.with_x(x), colour, sign);
    }
}

pub fn draw(canvas: &mut Canvas, game: &Game, headset: bool) {
    let Some(menu) = game.menu() else { return };
    let world_from_stage = game.output().world_from_stage;
    let sheet = Sheet::at(world_from_stage * menu.pose, menu.scale);
    let half = menu.layout.half_size() + BORDER;
    canvas.rectangle(&sheet, -half, half, PLATE.with_w(OPACITY));
    for index in 0..menu.layout.rows.len() {
        draw_row(canvas, &sheet, game, menu, index);
    }
    let pointer = menu.pointer.map(|pointer| sheet.point(pointer));
    if headset && let Some(hand) = menu.hand {
        let hand = world_from_stage * hand;
        let end = pointer.unwrap_or(hand.transform_point(Vec3::NEG_Z * RAY_LENGTH));
        canvas.tube([(hand.position, RAY_RADIUS), (end, RAY_RADIUS)], ACCENT);
    }
    if let Some(origin) = pointer {
        canvas.ring(Layer::Top, &Sheet { origin, ..sheet }, POINTER, Vec4::ONE);
    }
}
