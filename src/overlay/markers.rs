//! Draws the arc, its markers and the anchors. It uses only what the library makes public, so any
//! host can draw the same.

use std::f32::consts::TAU;
use std::ops::Range;

use arrayvec::ArrayVec;
use glam::{Vec2, Vec3, Vec4};

use super::card::{self, ACCENT, Align};
use crate::body::along_slope;
use crate::canvas::{Canvas, Layer, Projection, Sheet};
use crate::math::Pose;
use crate::player::{Aim, Simulation};
use crate::teleport::{Anchor, Landing, Verdict};
use crate::world::Hit;

pub const REFUSED: Vec3 = Vec3::new(1.0, 0.14, 0.04);
const PENDING: Vec3 = Vec3::splat(0.45);
pub const ANCHOR: Vec4 = Vec4::new(1.0, 0.72, 0.1, 1.0);
pub const OUTLINE: Vec4 = Vec4::new(0.0, 0.02, 0.04, 1.0);

/// The line's radius at the camera, and what it gains for each metre, so that it reads in the
/// distance.
const LINE_RADIUS: f32 = 0.0015;
const LINE_SPREAD: f32 = 0.0032;
/// A tube would be pinched where the line turns by more than about 45 degrees, so it is cut there.
const SHARP_CORNER: f32 = 0.7;
/// A refused line has a dash of two segments in every four.
const DASH: usize = 2;
const DASH_PERIOD: usize = 4;

/// Markers have their true size between these distances. Farther ones grow, so that they can be
/// read, and nearer ones shrink, so that they don't fill the view.
const TRUE_SIZE: Range<f32> = 1.5..7.0;
const ARROW_LENGTH: f32 = 0.45;
const ARROW: [(f32, f32); 4] = [(0.0, 0.07), (0.55, 0.07), (0.55, 0.24), (1.0, 0.0)];
/// The landing's ring is as wide as the body, and has a dark line on each side.
const RING: Range<f32> = 0.21..0.29;
const RING_OUTLINES: [Range<f32>; 2] = [0.19..RING.start, RING.end..0.31];
/// A flat ring is seen edge-on from afar, so it has a raised rim, with this radius per metre of
/// distance.
const RIM_SPREAD: f32 = 0.0028;
const RIM_SEGMENTS: usize = 40;
const ANCHOR_RING: Range<f32> = 0.4..0.44;
/// Anchors are shown within this many times `teleport.max_distance`, and only the nearest
/// `MAX_ANCHORS` of them.
const ANCHOR_SIGHT: f32 = 2.0;
const MOST_ANCHORS: usize = 64;
/// The half-width and the opacity of a dot of the walking path.
const WAY_DOT: f32 = 0.045;
const WAY_OPACITY: f32 = 0.45;
/// What lies on the ground is lifted this much, or it would z-fight with it.
const LIFT: f32 = 0.004;

/// The reason for a refusal stands at this fraction of the distance to the line's end, since text
/// inside a wall gives conflicting depth cues, but no nearer than can be focused on.
const REASON_SHARE: f32 = 0.85;
const REASON_NEAREST: f32 = 0.5;
/// The reason's line height per metre of distance, and how many lines it hangs under the end.
const REASON_SIZE: f32 = 0.05;
const REASON_DROP: f32 = 0.7;

/// The mark of a facing: how far its tip is from the centre, and its half-width.
struct Chevron {
    tip: f32,
    size: f32,
}

const LANDING_CHEVRON: Chevron = Chevron {
    tip: 0.66,
    size: 0.22,
};
const ANCHOR_CHEVRON: Chevron = Chevron {
    tip: 0.68,
    size: 0.13,
};

pub fn draw(canvas: &mut Canvas, player: &Simulation) {
    let Some(aim) = &player.output().aim else {
        return;
    };
    anchors(canvas, player);
    match (&aim.verdict.outcome, &aim.verdict.pending) {
        (Ok(landing), _) => {
            way(canvas, &player.output().way);
            good(canvas, aim, landing);
        }
        (Err(_), Some(landing)) => pending(canvas, aim, landing),
        (Err(_), None) => refused(canvas, &aim.verdict),
    }
}

fn anchors(canvas: &mut Canvas, player: &Simulation) {
    let mut nearest = ArrayVec::<(f32, &Anchor), { MOST_ANCHORS + 1 }>::new();
    let mut max_distance_squared = (ANCHOR_SIGHT * player.settings().teleport.max_distance).powi(2);
    for anchor in player.judge().anchors() {
        let distance_squared = anchor.place.feet.distance_squared(canvas.eye);
        if distance_squared < max_distance_squared && anchor.is_usable() {
            let rank = nearest.partition_point(|(other, _)| *other <= distance_squared);
            nearest.insert(rank, (distance_squared, anchor));
            if let Some((farthest, _)) = nearest.pop_at(MOST_ANCHORS) {
                max_distance_squared = farthest;
            }
        }
    }
    for (_, anchor) in nearest {
        let normal = anchor.ground_normal.unwrap_or(Vec3::Y);
        let plane = on_ground(anchor.place.feet, normal, anchor.place.yaw, 1.0);
        canvas.ring(Layer::World, &plane, ANCHOR_RING, ANCHOR);
        chevron(canvas, &plane, &ANCHOR_CHEVRON, ANCHOR);
    }
}

fn line(canvas: &mut Canvas, points: &[Vec3], colour: Vec3) {
    let camera = canvas.eye;
    // The line is never under two pixels wide, whatever the resolution.
    let radius_per_metre = (2.0 / canvas.size.y).max(LINE_SPREAD);
    let with_radius = |&point: &Vec3| {
        (
            point,
            LINE_RADIUS + radius_per_metre * point.distance(camera),
        )
    };
    let mut first = 0;
    for (index, [before, corner, after]) in points.array_windows().enumerate() {
        if (corner - before)
            .normalize_or_zero()
            .dot((after - corner).normalize_or_zero())
            < SHARP_CORNER
        {
            canvas.tube(points[first..=index + 1].iter().map(with_radius), colour);
            first = index + 1;
        }
    }
    canvas.tube(points[first..].iter().map(with_radius), colour);
}

/// The scale of a marker at this point: 1 within `TRUE_SIZE_DISTANCES`.
fn size_at(canvas: &Canvas, point: Vec3) -> f32 {
    let distance = point.distance(canvas.eye);
    (distance / TRUE_SIZE.end)
        .max(1.0)
        .min(distance / TRUE_SIZE.start)
}

fn good(canvas: &mut Canvas, aim: &Aim, landing: &Landing) {
    line(canvas, &Vec::from_iter(aim.verdict.line()), ACCENT);
    // The arrow is white, because it stands right behind the arc as the player sees it.
    arrow(canvas, &landing.contact, Vec3::ONE);

    let scale = size_at(canvas, landing.feet).max(1.0).sqrt();
    let plane = on_ground(landing.feet, landing.normal, aim.facing, scale);
    let [inner, outer] = RING_OUTLINES;
    canvas.ring(Layer::World, &plane, inner, OUTLINE);
    canvas.ring(Layer::World, &plane, RING, ACCENT.extend(1.0));
    canvas.ring(Layer::World, &plane, outer, OUTLINE);
    let colour = if aim.turns {
        Vec4::ONE
    } else {
        ACCENT.extend(1.0)
    };
    chevron(canvas, &plane, &LANDING_CHEVRON, colour);

    let radius = RIM_SPREAD * landing.feet.distance(canvas.eye);
    let rim = (0..=RIM_SEGMENTS).map(|step| {
        let direction = Vec2::from_angle(step as f32 / RIM_SEGMENTS as f32 * TAU);
        let point = plane.point(direction * RING.start.midpoint(RING.end));
        (point + landing.normal * radius, radius)
    });
    canvas.tube(rim, ACCENT);
}

/// Draws a faint dot for each point of the walking path.
fn way(canvas: &mut Canvas, points: &[Vec3]) {
    for &[before, point, after] in points.array_windows() {
        // Paths run from cell to cell of a grid, and this average takes the zigzag out of them.
        let smoothed = ((before + point + after) / 3.0).with_y(point.y);
        let plane = on_ground(
            smoothed,
            Vec3::Y,
            0.0,
            WAY_DOT * size_at(canvas, point).max(1.0),
        );
        canvas.fill(
            Layer::World,
            &plane,
            [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y],
            ACCENT.extend(WAY_OPACITY),
        );
    }
}

fn pending(canvas: &mut Canvas, aim: &Aim, landing: &Landing) {
    line(canvas, &Vec::from_iter(aim.verdict.line()), PENDING);
    let plane = on_ground(landing.feet, landing.normal, aim.facing, 1.0);
    canvas.ring(Layer::World, &plane, RING, PENDING.extend(1.0));
}

fn refused(canvas: &mut Canvas, verdict: &Verdict) {
    let points = Vec::from_iter(verdict.line());
    // Dashes are counted from the far end, so that one always ends on the hit.
    for dash in points.windows(DASH + 1).rev().step_by(DASH_PERIOD) {
        line(canvas, dash, REFUSED);
    }
    if let Some(hit) = &verdict.contact {
        arrow(canvas, hit, REFUSED);
    }
    let (Some(end), Some(advice)) = (points.last(), verdict.advice()) else {
        return;
    };
    let (direction, distance) = (end - canvas.eye).normalize_and_length();
    let distance = (distance * REASON_SHARE).max(REASON_NEAREST);
    let plane = canvas.facing_eye(canvas.eye + direction * distance, REASON_SIZE * distance);
    card::draw(
        canvas,
        &plane,
        Vec2::NEG_Y * REASON_DROP,
        Align::TOP,
        &[(advice, 1.0)],
    );
}

fn arrow(canvas: &mut Canvas, hit: &Hit, colour: Vec3) {
    let axis = hit.normal * ARROW_LENGTH * size_at(canvas, hit.point);
    canvas.lathe(hit.point, axis, &ARROW, colour);
}

/// A decal plane on the ground, whose up axis has this yaw as seen from above.
fn on_ground(point: Vec3, normal: Vec3, yaw: f32, scale: f32) -> Sheet {
    let ahead = along_slope(Pose::looking(point, yaw, 0.0).forward(), normal);
    Sheet {
        origin: point + normal * LIFT,
        right: ahead.cross(normal) * scale,
        up: ahead * scale,
        projection: Projection::Decal,
    }
}

fn chevron(canvas: &mut Canvas, plane: &Sheet, shape: &Chevron, colour: Vec4) {
    for side in [-1.0, 1.0] {
        let wing = [(0.0, 0.0), (side, -1.0), (side, -1.6), (0.0, -0.7)];
        let corners = wing.map(|corner| Vec2::from(corner) * shape.size + Vec2::Y * shape.tip);
        canvas.fill(Layer::World, plane, corners, colour);
    }
}
