//! Draws the measuring tape. Sizes are per metre of distance from the camera.

use glam::{Vec2, Vec3};

use super::card::{self, ACCENT, Pivot};
use super::hands;
use crate::canvas::{Canvas, Layer};
use crate::game::{Measurement, Tape};
use crate::math::horizontal_distance;

const TAPE_COLOUR: Vec3 = Vec3::new(1.0, 0.8, 0.0);
const LINE_RADIUS: f32 = 0.0022;
const END_RING_RADII: std::ops::Range<f32> = 0.004..0.008;
const LABEL_HEIGHT: f32 = 0.04;
/// A label gives the rise and the run only if both exceed these metres.
const MIN_RISE_AND_RUN: f32 = 0.02;

fn draw_end_ring(canvas: &mut Canvas, point: Vec3, colour: Vec3) {
    let plane = canvas.billboard(point, point.distance(canvas.camera));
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

fn draw_label(canvas: &mut Canvas, under: Vec3, lines: &[(String, f32)]) {
    let plane = canvas.billboard(under, LABEL_HEIGHT * under.distance(canvas.camera));
    card::draw(canvas, &plane, Vec2::NEG_Y * 0.6, Pivot::TOP, lines);
}

/// Draws a measured line. Its label is at the far end, where the player has just been looking.
fn draw_length(canvas: &mut Canvas, from: Vec3, to: Vec3) {
    draw_line(canvas, [from, to], TAPE_COLOUR);
    let mut lines = vec![(format!("{:.2} m", from.distance(to)), 1.0)];
    let run = horizontal_distance(from, to);
    let rise = to.y - from.y;
    if run.min(rise.abs()) > MIN_RISE_AND_RUN {
        let direction = if rise > 0.0 { "up" } else { "down" };
        lines.push((
            format!("{run:.2} m across, {:.2} m {direction}", rise.abs()),
            1.0,
        ));
    }
    draw_label(canvas, to, &lines);
}

pub fn draw_measurement(canvas: &mut Canvas, measurement: &Measurement) {
    let Measurement {
        from,
        to,
        clearance,
    } = *measurement;
    if let Some(to) = to {
        return draw_length(canvas, from, to);
    }
    draw_end_ring(canvas, from, TAPE_COLOUR);
    let lines =
        [("headroom", clearance.headroom), ("width", clearance.width)].map(|(name, ends)| {
            let Some(ends) = ends else {
                return (format!("{name:<8} open"), 1.0);
            };
            draw_line(canvas, ends, ACCENT);
            (format!("{name:<8} {:.2} m", ends[0].distance(ends[1])), 1.0)
        });
    draw_label(canvas, from, &lines);
}

/// Whether the labels of two points leave each other readable.
fn are_labels_apart(camera: Vec3, one: Vec3, other: Vec3) -> bool {
    const LINES: f32 = 3.0;

    (one - camera).angle_between(other - camera) > LINES * LABEL_HEIGHT
}

/// Previews what the next click would measure.
pub fn draw_preview(canvas: &mut Canvas, tape: &Tape, in_headset: bool) {
    if in_headset && let Some(hand) = tape.hand {
        hands::draw_ray(canvas, hand, tape.preview.map(|tip| tip.from), TAPE_COLOUR);
    }
    match (tape.measurement, tape.preview) {
        (_, None) => {}
        (None, Some(tip)) => draw_measurement(canvas, &tip),
        (Some(Measurement { from, to: None, .. }), Some(tip))
            if are_labels_apart(canvas.camera, from, tip.from) =>
        {
            draw_length(canvas, from, tip.from)
        }
        (Some(_), Some(tip)) => draw_end_ring(canvas, tip.from, Vec3::ONE),
    }
}
