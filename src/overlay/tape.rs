//! Draws the measuring tape. Sizes are in radians.

use glam::{Vec2, Vec3};

use super::card::Card;
use super::hands;
use super::theme::{ACCENT, MARKER, NORMAL_TEXT};
use crate::canvas::{Canvas, Icon, Layer};
use crate::game::{Measurement, Tape};
use crate::math::horizontal_distance;
use crate::settings::Units;

const LINE_RADIUS: f32 = 0.0022;
const END_RING_RADII: std::ops::Range<f32> = 0.004..0.008;
/// A label gives the rise and the run only if both exceed these metres.
const MIN_RISE_AND_RUN: f32 = 0.02;

fn draw_end_ring(canvas: &mut Canvas, point: Vec3, colour: Vec3) {
    let plane = canvas.billboard(point, 1.0);
    canvas.ring(Layer::Top, &plane, END_RING_RADII, colour.extend(1.0));
}

fn draw_line(canvas: &mut Canvas, ends: [Vec3; 2], colour: Vec3) {
    let camera = canvas.camera;
    canvas.tube(
        ends.map(|end| (end, LINE_RADIUS * end.distance(camera))),
        colour,
    );
    for end in ends {
        draw_end_ring(canvas, end, colour);
    }
}

fn draw_label(canvas: &mut Canvas, under: Vec3, heading_lines: usize, lines: &[String]) {
    let plane = canvas
        .billboard(under, NORMAL_TEXT)
        .scaled_at(Vec2::NEG_Y, 1.0);
    let card = Card {
        heading_lines,
        ..Card::BELOW.with_icon(Icon::Ruler, MARKER)
    };
    card.draw(canvas, &plane, lines);
}

/// Draws a measured line. Its label is at the far end, where the player has just been looking.
fn draw_length(canvas: &mut Canvas, from: Vec3, to: Vec3, units: Units) {
    draw_line(canvas, [from, to], MARKER);
    let mut lines = vec![units.length(from.distance(to))];
    let run = horizontal_distance(from, to);
    let rise = to.y - from.y;
    if run.min(rise.abs()) > MIN_RISE_AND_RUN {
        let direction = if rise > 0.0 { "up" } else { "down" };
        let [run, rise] = [run, rise.abs()].map(|metres| units.length(metres));
        lines.push(format!("{run} across, {rise} {direction}"));
    }
    draw_label(canvas, to, 1, &lines);
}

pub fn draw_measurement(canvas: &mut Canvas, measurement: &Measurement, units: Units) {
    let Measurement {
        from,
        to,
        clearance,
    } = *measurement;
    if let Some(to) = to {
        return draw_length(canvas, from, to, units);
    }
    draw_end_ring(canvas, from, MARKER);
    let lines =
        [("Headroom", clearance.headroom), ("Width", clearance.width)].map(|(name, ends)| {
            let Some(ends) = ends else {
                return format!("{name}\topen");
            };
            draw_line(canvas, ends, ACCENT);
            format!("{name}\t{}", units.length(ends[0].distance(ends[1])))
        });
    draw_label(canvas, from, lines.len(), &lines);
}

/// Whether the labels of two points leave each other readable.
fn are_labels_apart(camera: Vec3, one: Vec3, other: Vec3) -> bool {
    const LINES: f32 = 4.5;

    (one - camera).angle_between(other - camera) > LINES * NORMAL_TEXT
}

/// Previews what the next click would measure.
pub fn draw_preview(canvas: &mut Canvas, tape: &Tape, units: Units, in_headset: bool) {
    if in_headset && let Some(hand) = tape.hand {
        hands::draw_ray(canvas, hand, tape.preview.map(|tip| tip.from), MARKER);
    }
    match (tape.measurement, tape.preview) {
        (_, None) => {}
        (None, Some(tip)) => draw_measurement(canvas, &tip, units),
        (Some(Measurement { from, to: None, .. }), Some(tip))
            if are_labels_apart(canvas.camera, from, tip.from) =>
        {
            draw_length(canvas, from, tip.from, units)
        }
        (Some(_), Some(tip)) => draw_end_ring(canvas, tip.from, Vec3::ONE),
    }
}
