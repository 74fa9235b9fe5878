//! Draws each hand, or the generic controller that it holds. Profiles are pairs of a length and a
//! radius, in metres.

use glam::Vec3;

use super::bare_hand;
use super::card::ACCENT;
use super::ui_state::UiState;
use crate::canvas::Canvas;
use crate::game::Game;
use crate::math::Pose;

/// A window shows the hand from a hand's length away, where a life-sized controller would fill it.
const WINDOW_SCALE: f32 = 0.36;
const HANDLE_PROFILE: [(f32, f32); 7] = [
    (-0.075, 0.0),
    (-0.072, 0.011),
    (-0.06, 0.016),
    (-0.01, 0.018),
    (0.015, 0.024),
    (0.035, 0.024),
    (0.042, 0.018),
];
const TIP_PROFILE: [(f32, f32); 4] = [(0.03, 0.0255), (0.038, 0.0255), (0.046, 0.017), (0.05, 0.0)];
const STICK_PROFILE: [(f32, f32); 5] = [
    (0.0, 0.004),
    (0.03, 0.004),
    (0.03, 0.009),
    (0.034, 0.008),
    (0.035, 0.0),
];
const TRIGGER_PROFILE: [(f32, f32); 3] = [(0.0, 0.007), (0.035, 0.006), (0.04, 0.0)];
const HANDLE_COLOUR: Vec3 = Vec3::splat(0.16);
const CONTROL_COLOUR: Vec3 = Vec3::splat(0.55);
/// The colour of the tip of the hand that does not aim.
const IDLE_TIP_COLOUR: Vec3 = Vec3::splat(0.7);

/// A pointer ray's radius, and its length where it hits nothing.
const RAY_RADIUS: f32 = 0.0012;
const RAY_LENGTH: f32 = 0.6;

pub fn draw_ray(canvas: &mut Canvas, hand: Pose, end: Option<Vec3>, colour: Vec3) {
    let end = end.unwrap_or(hand.transform_point(Vec3::NEG_Z * RAY_LENGTH));
    // The ray widens with distance, so that it keeps its apparent width.
    let far_radius = RAY_RADIUS * end.distance(hand.position).max(1.0);
    canvas.tube([(hand.position, RAY_RADIUS), (end, far_radius)], colour);
}

pub fn draw(canvas: &mut Canvas, game: &Game, ui: &UiState) {
    let scale = if ui.headset { 1.0 } else { WINDOW_SCALE };
    for (index, hand) in game.hands().iter().enumerate() {
        let tip_colour = if index == game.output().aiming_hand.index() {
            ACCENT
        } else {
            IDLE_TIP_COLOUR
        };
        match (hand, ui.bare_hands[index]) {
            (Some(palm), Some(bare)) => {
                bare_hand::draw(canvas, bare, palm, game.render_from_stage(), tip_colour)
            }
            (Some(pose), None) => draw_controller(canvas, pose, tip_colour, scale),
            (None, _) => {}
        }
    }
}

fn draw_controller(canvas: &mut Canvas, pose: &Pose, tip_colour: Vec3, scale: f32) {
    let local_vector = |x: f32, y: f32, z: f32| pose.rotation * Vec3::new(x, y, z) * scale;
    let centre = pose.position + local_vector(0.0, 0.0, 0.035);
    canvas.lathe(
        centre,
        local_vector(0.0, 0.0, -1.0),
        &HANDLE_PROFILE,
        HANDLE_COLOUR,
    );
    canvas.lathe(
        centre,
        local_vector(0.0, 0.0, -1.0),
        &TIP_PROFILE,
        tip_colour,
    );
    canvas.lathe(
        centre + local_vector(0.0, 0.0, -0.016),
        local_vector(0.0, 1.0, 0.0),
        &STICK_PROFILE,
        CONTROL_COLOUR,
    );
    canvas.lathe(
        centre + local_vector(0.0, 0.0, -0.012),
        local_vector(0.0, -0.9, -0.4),
        &TRIGGER_PROFILE,
        CONTROL_COLOUR,
    );
}
