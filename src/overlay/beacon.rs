//! Draws the guide's beacon, through walls, and an arrow at the edge of the view while it is outside
//! that. Sizes are in radians.

use std::ops::Range;

use glam::{Quat, Vec2, Vec3};

use super::theme::{MARKER, PANEL};
use crate::canvas::{Canvas, Icon, Layer, Plane};
use crate::game::Game;
use crate::math::Pose;

/// A ring spreads from the beacon this many times a second, to catch the eye.
const PULSE_HZ: f32 = 0.8;
const PULSE_RADII: Range<f32> = 0.02..0.06;
const PULSE_WIDTH: f32 = 0.004;
const DOT_RADIUS: f32 = 0.012;
/// The dark rim that sets the beacon off against any background.
const RIM_WIDTH: f32 = 0.004;
/// A beacon that is further from the line of sight than this gets the arrow, which is drawn at this
/// other angle from it, a metre away.
const MAX_SEEN_ANGLE: f32 = 0.6;
const ARROW_ANGLE: f32 = 0.45;
const ARROW_RADIUS: f32 = 0.045;

/// The direction, in view space, in which the head should turn. For what is behind, that is to the side,
/// since nobody looks back over the top of their head.
fn way_to_turn(in_view: Vec3) -> Vec2 {
    let angles = Pose::looking_at(Vec3::ZERO, in_view);
    Vec2::new(-angles.yaw(), angles.pitch()).normalize_or(Vec2::X)
}

pub fn draw(canvas: &mut Canvas, game: &Game, view: Quat) {
    let Some(mut point) = game.beacon() else {
        return;
    };
    if let Some(overview) = game.overview() {
        point = overview.miniature.point_to_stage(point);
    }
    let disc = |canvas: &mut Canvas, plane: &Plane, radius: f32| {
        for (radius, colour) in [(radius + RIM_WIDTH, PANEL), (radius, MARKER)] {
            canvas.rounded_rectangle(
                plane,
                Vec2::ZERO,
                Vec2::splat(radius),
                radius,
                colour.extend(1.0),
            );
        }
    };
    let plane = canvas.billboard(point, 1.0);
    disc(canvas, &plane, DOT_RADIUS);
    for lag in [0.0, 0.5] {
        let phase = (game.hints().age() * PULSE_HZ + lag).fract();
        let radius = PULSE_RADII.start + (PULSE_RADII.end - PULSE_RADII.start) * phase;
        let colour = MARKER.extend(1.0 - phase * phase);
        canvas.ring(Layer::Top, &plane, radius..radius + PULSE_WIDTH, colour);
    }

    let in_view = view.inverse() * (point - canvas.camera);
    if in_view.angle_between(Vec3::NEG_Z) > MAX_SEEN_ANGLE {
        let way = way_to_turn(in_view);
        let centre = canvas.camera + view * (way * ARROW_ANGLE.tan()).extend(-1.0);
        let pose = Pose::new(centre, view * Quat::from_rotation_z(way.to_angle()));
        let plane = Plane::from_pose(pose, 1.0);
        disc(canvas, &plane, ARROW_RADIUS);
        canvas.icon(
            &plane,
            Vec2::ZERO,
            2.0 * ARROW_RADIUS,
            PANEL.extend(1.0),
            Icon::ArrowRight,
        );
    }
}
