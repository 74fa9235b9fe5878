//! Draws the arc, its markers and the anchors. It uses only what the library makes public, so any
//! host can draw the same.

use std::f32::consts::TAU;
use std::ops::Range;

use arrayvec::ArrayVec;
use glam::{Vec2, Vec3, Vec4};

use super::card::Card;
use super::theme::{self, ACCENT, MARKER, PANEL, REFUSED, UNDECIDED};
use crate::body::along_slope;
use crate::canvas::{Canvas, Icon, Layer, Plane, Projection};
use crate::math::Pose;
use crate::player::{Aim, Simulation};
use crate::teleport::{Anchor, Landing, Verdict};
use crate::world::Hit;

/// The line's radius at the camera, and what it gains for each metre, so that it reads in the
/// distance.
const LINE_RADIUS: f32 = 0.0015;
const LINE_RADIUS_PER_METRE: f32 = 0.0032;
/// A tube would be pinched where the line turns by more than about 45 degrees, so it is cut there.
const MIN_BEND_COS: f32 = 0.7;
/// A refused line has a dash of two segments in every four.
const DASH_SEGMENTS: usize = 2;
const DASH_PERIOD: usize = 4;

/// Markers on the ground have their true size up to this distance. Farther ones grow, so that they
/// can be read.
const TRUE_SIZE_DISTANCE: f32 = 7.0;
/// The arrow has the same apparent length at any distance, in radians, so it never fills the view.
const ARROW_LENGTH: f32 = 0.06;
const ARROW_PROFILE: [(f32, f32); 4] = [(0.0, 0.055), (0.58, 0.055), (0.58, 0.2), (1.0, 0.0)];
/// The landing's ring is as wide as the body, and has a dark line on each side.
const RING_RADII: Range<f32> = 0.21..0.29;
const RING_OUTLINES: [Range<f32>; 2] = [0.19..RING_RADII.start, RING_RADII.end..0.31];
/// A flat ring is seen edge-on from afar, so it has a raised rim, with this radius per metre of
/// distance.
const RIM_RADIUS_PER_METRE: f32 = 0.0028;
const RIM_SEGMENTS: usize = 40;
const ANCHOR_RING_RADII: Range<f32> = 0.4..0.44;
/// Anchors are shown within this many times `teleport.max_distance`, and only the nearest
/// `MAX_ANCHORS` of them.
const ANCHOR_RANGE_FACTOR: f32 = 2.0;
const MAX_ANCHORS: usize = 64;
/// The half-width and the opacity of a dot of the walking path.
const PATH_DOT_SIZE: f32 = 0.045;
const PATH_OPACITY: f32 = 0.45;
/// What lies on the ground is lifted this much, or it would z-fight with it.
const GROUND_OFFSET: f32 = 0.004;

/// The reason for a refusal stands at this fraction of the distance to the line's end, since text
/// inside a wall gives conflicting depth cues, but no nearer than can be focused on.
const REASON_DISTANCE_FRACTION: f32 = 0.85;
const MIN_REASON_DISTANCE: f32 = 0.5;
/// The reason hangs this many lines under the end.
const REASON_DROP: f32 = 1.0;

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
    draw_anchors(canvas, player);
    match (&aim.verdict.outcome, &aim.verdict.pending) {
        (Ok(landing), _) => {
            draw_path(canvas, &player.output().way);
            draw_accepted(canvas, aim, landing);
        }
        (Err(_), Some(landing)) => draw_pending(canvas, aim, landing),
        (Err(_), None) => draw_refused(canvas, &aim.verdict),
    }
}

fn draw_anchors(canvas: &mut Canvas, player: &Simulation) {
    let mut nearest = ArrayVec::<(f32, &Anchor), { MAX_ANCHORS + 1 }>::new();
    let mut max_distance_squared =
        (ANCHOR_RANGE_FACTOR * player.settings().teleport.max_distance).powi(2);
    for anchor in player.judge().snap_targets() {
        let distance_squared = anchor.place.feet.distance_squared(canvas.camera);
        if distance_squared < max_distance_squared && anchor.is_usable() {
            let rank = nearest.partition_point(|(other, _)| *other <= distance_squared);
            nearest.insert(rank, (distance_squared, anchor));
            if let Some((farthest, _)) = nearest.pop_at(MAX_ANCHORS) {
                max_distance_squared = farthest;
            }
        }
    }
    for (_, anchor) in nearest {
        let normal = anchor.ground_normal.unwrap_or(Vec3::Y);
        let plane = ground_plane(anchor.place.feet, normal, anchor.place.yaw, 1.0);
        canvas.ring(Layer::World, &plane, ANCHOR_RING_RADII, MARKER.extend(1.0));
        draw_chevron(canvas, &plane, &ANCHOR_CHEVRON, MARKER.extend(1.0));
    }
}

fn draw_line(canvas: &mut Canvas, points: &[Vec3], colour: Vec3) {
    let camera = canvas.camera;
    // The line is never under two pixels wide, whatever the resolution.
    let radius_per_metre = (2.0 / canvas.size.y).max(LINE_RADIUS_PER_METRE);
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
            < MIN_BEND_COS
        {
            canvas.tube(points[first..=index + 1].iter().map(with_radius), colour);
            first = index + 1;
        }
    }
    canvas.tube(points[first..].iter().map(with_radius), colour);
}

fn marker_scale(canvas: &Canvas, point: Vec3) -> f32 {
    (point.distance(canvas.camera) / TRUE_SIZE_DISTANCE).max(1.0)
}

fn draw_accepted(canvas: &mut Canvas, aim: &Aim, landing: &Landing) {
    draw_line(canvas, &Vec::from_iter(aim.verdict.line()), ACCENT);
    // The arrow is white, because it stands right behind the arc as the player sees it.
    draw_arrow(canvas, &landing.contact, Vec3::ONE);

    let scale = marker_scale(canvas, landing.feet).sqrt();
    let plane = ground_plane(landing.feet, landing.normal, aim.facing, scale);
    let [inner, outer] = RING_OUTLINES;
    canvas.ring(Layer::World, &plane, inner, PANEL.extend(1.0));
    canvas.ring(Layer::World, &plane, RING_RADII, ACCENT.extend(1.0));
    canvas.ring(Layer::World, &plane, outer, PANEL.extend(1.0));
    let colour = if aim.turns {
        Vec4::ONE
    } else {
        ACCENT.extend(1.0)
    };
    draw_chevron(canvas, &plane, &LANDING_CHEVRON, colour);

    let radius = RIM_RADIUS_PER_METRE * landing.feet.distance(canvas.camera);
    let rim = (0..=RIM_SEGMENTS).map(|step| {
        let direction = Vec2::from_angle(step as f32 / RIM_SEGMENTS as f32 * TAU);
        let point = plane.point(direction * RING_RADII.start.midpoint(RING_RADII.end));
        (point + landing.normal * radius, radius)
    });
    canvas.tube(rim, ACCENT);
}

/// Draws a faint dot for each point of the walking path.
fn draw_path(canvas: &mut Canvas, points: &[Vec3]) {
    for &[before, point, after] in points.array_windows() {
        // Paths run from cell to cell of a grid, and this average takes the zigzag out of them.
        let smoothed = ((before + point + after) / 3.0).with_y(point.y);
        let plane = ground_plane(
            smoothed,
            Vec3::Y,
            0.0,
            PATH_DOT_SIZE * marker_scale(canvas, point),
        );
        canvas.fill(
            Layer::World,
            &plane,
            [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y],
            ACCENT.extend(PATH_OPACITY),
        );
    }
}

fn draw_pending(canvas: &mut Canvas, aim: &Aim, landing: &Landing) {
    draw_line(canvas, &Vec::from_iter(aim.verdict.line()), UNDECIDED);
    let plane = ground_plane(landing.feet, landing.normal, aim.facing, 1.0);
    canvas.ring(Layer::World, &plane, RING_RADII, UNDECIDED.extend(1.0));
}

fn draw_refused(canvas: &mut Canvas, verdict: &Verdict) {
    let points = Vec::from_iter(verdict.line());
    // Dashes are counted from the far end, so that one always ends on the hit.
    for dash in points.windows(DASH_SEGMENTS + 1).rev().step_by(DASH_PERIOD) {
        draw_line(canvas, dash, REFUSED);
    }
    if let Some(hit) = &verdict.contact {
        draw_arrow(canvas, hit, REFUSED);
    }
    let (Some(end), Some(advice)) = (points.last(), verdict.advice()) else {
        return;
    };
    let (direction, distance) = (end - canvas.camera).normalize_and_length();
    let distance = (distance * REASON_DISTANCE_FRACTION).max(MIN_REASON_DISTANCE);
    let plane = canvas
        .billboard(canvas.camera + direction * distance, theme::NORMAL_TEXT)
        .scaled_at(Vec2::NEG_Y * REASON_DROP, 1.0);
    Card::BELOW
        .with_icon(Icon::Ban, REFUSED)
        .draw(canvas, &plane, &[advice]);
}

fn draw_arrow(canvas: &mut Canvas, hit: &Hit, colour: Vec3) {
    let axis = hit.normal * ARROW_LENGTH * hit.point.distance(canvas.camera);
    canvas.lathe(hit.point, axis, &ARROW_PROFILE, colour);
}

/// A decal plane on the ground, whose up axis has this yaw as seen from above.
fn ground_plane(point: Vec3, normal: Vec3, yaw: f32, scale: f32) -> Plane {
    let ahead = along_slope(Pose::looking(point, yaw, 0.0).forward(), normal);
    Plane {
        origin: point + normal * GROUND_OFFSET,
        right: ahead.cross(normal) * scale,
        up: ahead * scale,
        projection: Projection::Decal,
    }
}

fn draw_chevron(canvas: &mut Canvas, plane: &Plane, shape: &Chevron, colour: Vec4) {
    for side in [-1.0, 1.0] {
        let wing = [(0.0, 0.0), (side, -1.0), (side, -1.6), (0.0, -0.7)];
        let corners = wing.map(|corner| Vec2::from(corner) * shape.size + Vec2::Y * shape.tip);
        canvas.fill(Layer::World, plane, corners, colour);
    }
}
