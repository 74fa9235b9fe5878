//! Draws the inspector's ray and card, and the outlines of what is pointed at or would be picked up.
//! Sizes are per metre of distance from the camera.

use glam::{Vec2, Vec3};

use super::card::{self, ACCENT, Pivot};
use super::hands;
use crate::canvas::{Canvas, Layer, Plane, Projection};
use crate::game::{Game, Inspector, Outline};
use crate::world::NodeId;

const INSPECTOR_COLOUR: Vec3 = Vec3::new(1.0, 0.55, 0.05);
const LINE_HALF_WIDTH: f32 = 0.002;
const POINTER_RADII: std::ops::Range<f32> = 0.004..0.008;
const LABEL_HEIGHT: f32 = 0.032;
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
    let camera = canvas.camera;
    for [from, to] in outline.lines(world_from_rest, camera) {
        let plane = Plane {
            origin: from,
            right: to - from,
            up: (to - from).cross(from - camera).normalize_or_zero() * LINE_HALF_WIDTH,
            projection: Projection::Decal,
        };
        let [start, end] = [from, to].map(|it| it.distance(camera));
        let corners = [(0.0, -start), (1.0, -end), (1.0, end), (0.0, start)];
        canvas.fill(layer, &plane, corners.map(Vec2::from), colour.extend(1.0));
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
        draw_outline(canvas, game, &card.outline, Layer::Top, INSPECTOR_COLOUR);
    }
    if game.menu().is_some() {
        return;
    }
    if in_headset && let Some(hand) = inspector.hand {
        hands::draw_ray(canvas, hand, inspector.point, INSPECTOR_COLOUR);
    }
    let (Some(point), Some(card)) = (inspector.point, &inspector.card) else {
        return;
    };
    let distance = point.distance(canvas.camera);
    canvas.ring(
        Layer::Top,
        &canvas.billboard(point, distance),
        POINTER_RADII,
        INSPECTOR_COLOUR.extend(1.0),
    );
    let name = card
        .name
        .iter()
        .take(MAX_NAME_LINES)
        .map(|line| (line.as_str(), 1.0));
    let facts = card
        .facts
        .iter()
        .take(MAX_FACT_LINES)
        .map(|line| (line.as_str(), 0.6));
    let has_more = card.name.len() > MAX_NAME_LINES || card.facts.len() > MAX_FACT_LINES;
    let lines = Vec::from_iter(name.chain(facts).chain(has_more.then_some(("...", 0.6))));
    let plane = canvas.billboard(point, LABEL_HEIGHT * distance);
    card::draw(canvas, &plane, Vec2::NEG_Y * 0.8, Pivot::TOP, &lines);
}
