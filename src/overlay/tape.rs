//! Draws the measuring tape. Sizes are per metre of distance from the camera.

use glam::{Vec2, Vec3};

use super::card::{self, ACCENT, Align};
use super::hands;
use crate::app::{Measurement, Tape};
use crate::canvas::{Canvas, Layer};
use crate::math::plan_distance;

const TAPE: Vec3 = Vec3::new(1.0, 0.8, 0.0);
const LINE: f32 = 0.0022;
const END: std::ops::Range<f32> = 0.004..0.008;
const LABEL: f32 = 0.04;
/// A label gives the rise and the run only if both exceed these metres.
const NOTICEABLE: f32 = 0.02;

fn mark(canvas: &mut Canvas, point: Vec3, colour: Vec3) {
    let plane = canvas.facing_eye(point, point.distance(canvas.eye));
    canvas.ring(Layer::Top, &plane, END, colour.extend(1.0));
}

fn line(canvas: &mut Canvas, ends: [Vec3; 2], colour: Vec3) {
    let camera = canvas.eye;
    canvas.tube(ends.map(|end| (end, LINE * end.distance(camera))), colour);
    for end in ends {
        mark(canvas, end, colour);
    }
}

fn label(canvas: &mut Canvas, under: Vec3, lines: &[(String, f32)]) {
    let plane = canvas.facing_eye(under, LABEL * under.distance(canvas.eye));
    card::draw(canvas, &plane, Vec2::NEG_Y * 0.6, Align::TOP, lines);
}

/// Draws a measured line. Its label is at the far end, where the player has just been looking.
fn length(canvas: &mut Canvas, from: Vec3, to: Vec3) {
    line(canvas, [from, to], TAPE);
    let mut lines = vec![(format!("{:.2} m", from.distance(to)), 1.0)];
    let run = plan_distance(from, to);
    let rise = to.y - from.y;
    if run.min(rise.abs()) > NOTICEABLE {
        let direction = if rise > 0.0 { "up" } else { "down" };
        lines.push((
            format!("{run:.2} m across, {:.2} m {direction}", rise.abs()),
            1.0,
        ));
    }
    label(canvas, to, &lines);
}

pub fn draw_measurement(canvas: &mut Canvas, measurement: &Measurement) {
    let Measurement {
        from,
        to,
        clearance,
    } = *measurement;
    if let Some(to) = to {
        return length(canvas, from, to);
    }
    mark(canvas, from, TAPE);
    let lines =
        [("headroom", clearance.headroom), ("width", clearance.width)].map(|(name, ends)| {
            let Some(ends) = ends else {
                return (format!("{name:<8} open"), 1.0);
            };
            line(canvas, ends, ACCENT);
            (format!("{name:<8} {:.2} m", ends[0].distance(ends[1])), 1.0)
        });
    label(canvas, from, &lines);
}

/// Whether the labels of two points leave each other readable.
fn are_apart(camera: Vec3, one: Vec3, other: Vec3) -> bool {
    const LINES: f32 = 3.0;

    (one - camera).angle_between(other - camera) > LINES * LABEL
}

/// Previews what the next click would measure.
pub fn draw_the_tip(canvas: &mut Canvas, tape: &Tape, in_headset: bool) {
    if in_headset && let Some(hand) = tape.hand {
        hands::ray(canvas, hand, tape.tip.map(|tip| tip.from), TAPE);
    }
    match (tape.set, tape.tip) {
        (_, None) => {}
        (None, Some(tip)) => draw_measurement(canvas, &tip),
        (Some(Measurement { from, to: None, .. }), Some(tip))
            if are_apart(canvas.eye, from, tip.from) =>
        {
            length(canvas, from, tip.from)
        }
        (Some(_), Some(tip)) => mark(canvas, tip.from, Vec3::ONE),
    }
}
