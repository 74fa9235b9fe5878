//! The arc, its markers, the anchors and the hands.

use glam::{Vec2, Vec3, Vec4};

use super::canvas::{Canvas, Layer, Sheet, Space};
use super::panels::{self, Align};
use crate::math::forward;
use crate::sim::{Aim, Landing, Pose, Refusal, Simulation};
use crate::world::{Hit, Parabola};

pub(super) const GOOD: Vec3 = Vec3::new(0.0, 0.85, 1.0);
const REFUSED: Vec3 = Vec3::new(1.0, 0.14, 0.04);
const ANCHOR: Vec3 = Vec3::new(1.0, 0.72, 0.1);
const OUTLINE: Vec4 = Vec4::new(0.0, 0.02, 0.04, 1.0);
const ARC_SEGMENTS: usize = 64;
/// How much of an arc that hits nothing is drawn, in seconds after its apex.
const MISS_SECONDS: f32 = 0.8;
/// A window shows the hand from a hand's length away, where a life-sized controller would fill it.
const DESKTOP_HAND_SCALE: f32 = 0.36;

pub(super) fn draw(canvas: &mut Canvas, simulation: &Simulation, headset: bool) {
    let output = simulation.output();
    for (side, hand) in output.hands.iter().enumerate().filter(|_| headset || output.menu.is_none()) {
        let tip = if side == output.aiming_hand { GOOD } else { Vec3::splat(0.7) };
        hand.iter().for_each(|hand| controller(canvas, hand, tip, if headset { 1.0 } else { DESKTOP_HAND_SCALE }));
    }
    let Some(aim) = &output.aim else { return };
    for anchor in simulation.judge().anchors() {
        if let Some(normal) = anchor.ground_normal
            && anchor.place.feet.distance(canvas.eye) < 2.0 * simulation.settings().teleport.max_distance
        {
            let sheet = on_ground(anchor.place.feet, normal, anchor.place.yaw, 1.0);
            canvas.ring(Layer::World, &sheet, 0.4..0.44, ANCHOR.extend(1.0));
            chevron(canvas, &sheet, 0.68, 0.13, ANCHOR.extend(1.0));
        }
    }
    match aim.verdict.outcome {
        Ok(landing) => good(canvas, aim, &landing),
        Err(refusal) => refused(canvas, aim, refusal, simulation.settings().arc.max_flight),
    }
}

/// Draws any polyline as a tube that keeps a readable width in the distance.
fn line(canvas: &mut Canvas, points: impl IntoIterator<Item = Vec3>, colour: Vec3) {
    // Never under two pixels wide, whatever the resolution.
    let (eye, spread) = (canvas.eye, (2.0 / canvas.size.y).max(0.0032));
    canvas.tube(points.into_iter().map(|point| (point, 0.0015 + spread * point.distance(eye))), colour);
}

/// The points crowd near the hand, where the curve is seen most closely.
fn arc_point(arc: &Parabola, end: f32, index: usize) -> Vec3 {
    let part = index as f32 / ARC_SEGMENTS as f32;
    arc.position_at(end * part * (0.25 + 0.75 * part))
}

/// Markers grow with distance, so that they can be read at the end of the range.
fn size_at(canvas: &Canvas, point: Vec3) -> f32 {
    let distance = point.distance(canvas.eye);
    (distance / 7.0).max(1.0).min(distance / 1.5)
}

fn good(canvas: &mut Canvas, aim: &Aim, landing: &Landing) {
    line(canvas, aim.verdict.line(), GOOD);
    let Hit { point, normal, .. } = landing.contact;
    // White, because it stands right behind the arc as the player sees it.
    arrow(canvas, point, normal, Vec3::ONE);
    let size = size_at(canvas, landing.feet).max(1.0).sqrt();
    let sheet = on_ground(landing.feet, landing.normal, aim.facing, size);
    canvas.ring(Layer::World, &sheet, 0.19..0.21, OUTLINE);
    canvas.ring(Layer::World, &sheet, 0.21..0.29, GOOD.extend(1.0));
    canvas.ring(Layer::World, &sheet, 0.29..0.31, OUTLINE);
    chevron(canvas, &sheet, 0.66, 0.22, if aim.turns { Vec4::ONE } else { GOOD.extend(1.0) });
    // A flat ring is seen edge-on from afar, so it has a low rim that stands up.
    let rim = (0..=40).map(|i| sheet.point(Vec2::from_angle(i as f32 / 40.0 * std::f32::consts::TAU) * 0.25));
    let radius = 0.0028 * landing.feet.distance(canvas.eye);
    canvas.tube(rim.map(|point| (point + landing.normal * radius, radius)), GOOD);
}

fn refused(canvas: &mut Canvas, aim: &Aim, refusal: Refusal, max_flight: f32) {
    let (arc, hit) = (&aim.verdict.arc, aim.verdict.hit);
    let end = hit.map_or(((arc.velocity.y / arc.gravity).max(0.0) + MISS_SECONDS).min(max_flight), |hit| hit.t);
    // Counted from the far end, so that a dash always ends on the hit.
    for dash in (2..=ARC_SEGMENTS).rev().step_by(4) {
        line(canvas, (dash - 2..=dash).map(|index| arc_point(arc, end, index)), REFUSED);
    }
    if let Some(Hit { point, normal, .. }) = hit {
        arrow(canvas, point, normal, REFUSED);
    }
    let (away, distance) = (arc.position_at(end) - canvas.eye).normalize_and_length();
    // Text that is too near can't be focused on, and text inside a wall fights with it for depth.
    let distance = (distance * 0.85).max(0.5);
    let sheet = canvas.facing_eye(canvas.eye + away * distance, 0.05 * distance);
    panels::card(canvas, &sheet, Vec2::new(0.0, -0.7), Align::TOP, &[(refusal.explanation(), 1.0)]);
}

fn arrow(canvas: &mut Canvas, point: Vec3, normal: Vec3, colour: Vec3) {
    let outline = [(0.0, 0.07), (0.55, 0.07), (0.55, 0.24), (1.0, 0.0)];
    canvas.lathe(point, normal * 0.45 * size_at(canvas, point), &outline, colour);
}

/// A sheet that lies on the ground, and whose up has this yaw as seen from above.
fn on_ground(point: Vec3, normal: Vec3, yaw: f32, scale: f32) -> Sheet {
    let ahead = crate::sim::along_slope(forward(yaw), normal);
    Sheet { origin: point + normal * 0.004, right: ahead.cross(normal) * scale, up: ahead * scale, space: Space::Decal }
}

fn chevron(canvas: &mut Canvas, sheet: &Sheet, tip: f32, size: f32, colour: Vec4) {
    for side in [-1.0, 1.0] {
        let corners = [(0.0, 0.0), (side, -1.0), (side, -1.6), (0.0, -0.7)]
            .map(|corner| Vec2::from(corner) * size + Vec2::Y * tip);
        canvas.fill(Layer::World, sheet, corners, colour);
    }
}

fn controller(canvas: &mut Canvas, pose: &Pose, tip: Vec3, scale: f32) {
    let along = |x: f32, y: f32, z: f32| pose.rotation * Vec3::new(x, y, z) * scale;
    let body = [
        (-0.075, 0.0),
        (-0.072, 0.011),
        (-0.06, 0.016),
        (-0.01, 0.018),
        (0.015, 0.024),
        (0.035, 0.024),
        (0.042, 0.018),
    ];
    let centre = pose.position + along(0.0, 0.0, 0.035);
    canvas.lathe(centre, along(0.0, 0.0, -1.0), &body, Vec3::splat(0.16));
    canvas.lathe(centre, along(0.0, 0.0, -1.0), &[(0.03, 0.0255), (0.038, 0.0255), (0.046, 0.017), (0.05, 0.0)], tip);
    let stick = [(0.0, 0.004), (0.03, 0.004), (0.03, 0.009), (0.034, 0.008), (0.035, 0.0)];
    canvas.lathe(centre + along(0.0, 0.0, -0.016), along(0.0, 1.0, 0.0), &stick, Vec3::splat(0.55));
    let trigger = [(0.0, 0.007), (0.035, 0.006), (0.04, 0.0)];
    canvas.lathe(centre + along(0.0, 0.0, -0.012), along(0.0, -0.9, -0.4), &trigger, Vec3::splat(0.55));
}
