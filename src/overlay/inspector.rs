//! Draws the inspector's ray and card, and the outlines of what is pointed at or would be picked up.
//! Sizes are in radians.

use glam::{Vec2, Vec3};

use super::card::Card;
use super::hands;
use super::theme::{ACCENT, MARKER, NORMAL_TEXT};
use crate::canvas::{Canvas, Icon, Layer};
use crate::game::{Game, Inspector, Outline};
use crate::world::NodeId;

const LINE_WIDTH: f32 = 0.004;
const POINTER_RADII: std::ops::Range<f32> = 0.004..0.008;
/// The lines of the name and of the facts that are shown before the card is opened.
const MAX_NAME_LINES: usize = 4;
const MAX_FACT_LINES: usize = 6;

fn draw_outline(canvas: &mut Canvas, game: &Game, outline: &Outline, layer: Layer, colour: Vec3) {
    let world = game.world();
    let of_mover = || world.world_from_rest(world.mover_of(NodeId(outline.node)));
    let world_from_rest = game
        .things()
        .world_from_rest(outline.node)
        .unwrap_or_else(of_mover);
    for ends in outline.lines(world_from_rest, canvas.camera) {
        canvas.line(layer, ends, LINE_WIDTH, colour.extend(1.0));
    }
}

pub fn draw_grab_outlines(canvas: &mut Canvas, game: &Game) {
    for outline in game.grab_outlines() {
        draw_outline(canvas, game, outline, Layer::World, ACCENT);
    }
}

pub fn draw(canvas: &mut Canvas, game: &Game, inspector: &Inspector, in_headset: bool) {
    // The edges of a wall are buried in its neighbours, so they are drawn over everything.
    if let Some(card) = &inspector.card {
        draw_outline(canvas, game, &card.outline, Layer::Top, MARKER);
    }
    if game.menu().is_some() {
        return;
    }
    if in_headset && let Some(hand) = inspector.hand {
        hands::draw_ray(canvas, hand, inspector.point, MARKER);
    }
    let (Some(point), Some(card)) = (inspector.point, &inspector.card) else {
        return;
    };
    let pointer = canvas.billboard(point, 1.0);
    canvas.ring(Layer::Top, &pointer, POINTER_RADII, MARKER.extend(1.0));
    let name = card.name.iter().take(MAX_NAME_LINES);
    let style = Card {
        heading_lines: name.len(),
        ..Card::BELOW.with_icon(Icon::ScanSearch, MARKER)
    };
    let has_more = card.name.len() > MAX_NAME_LINES || card.facts.len() > MAX_FACT_LINES;
    let shown = name.chain(card.facts.iter().take(MAX_FACT_LINES));
    let lines = Vec::from_iter(shown.map(String::as_str).chain(has_more.then_some("…")));
    let plane = pointer.scaled_at(Vec2::NEG_Y * NORMAL_TEXT, NORMAL_TEXT);
    style.draw(canvas, &plane, &lines);
}
