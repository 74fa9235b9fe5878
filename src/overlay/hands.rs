//! Draws each hand, or the controller that it holds, and a pointer's ray.

use glam::Vec3;

use super::bare_hand;
use super::controller::{Control, Controller};
use super::theme;
use super::ui_state::UiState;
use crate::canvas::Canvas;
use crate::game::Game;
use crate::math::Pose;
use crate::settings::Side;

/// A window shows the hand from a hand's length away, where a life-sized controller would fill it.
const WINDOW_SCALE: f32 = 0.36;

/// A pointer ray's radius, and its length where it hits nothing.
const RAY_RADIUS: f32 = 0.0012;
const RAY_LENGTH: f32 = 0.6;

pub fn draw_ray(canvas: &mut Canvas, hand: Pose, end: Option<Vec3>, colour: Vec3) {
    let end = end.unwrap_or(hand.transform_point(Vec3::NEG_Z * RAY_LENGTH));
    // The ray widens with distance, so that it keeps its apparent width.
    let far_radius = RAY_RADIUS * end.distance(hand.position).max(1.0);
    canvas.tube([(hand.position, RAY_RADIUS), (end, far_radius)], colour);
}

fn controller<'a>(game: &'a Game, ui: &UiState, side: Side) -> Option<Controller<'a>> {
    let grip = game.hands()[side.index()].filter(|_| ui.bare_hands[side.index()].is_none())?;
    let hand = game.hand_input(side);
    let aim = grip.rotation * hand.held_at?.rotation.inverse() * hand.aim?.rotation;
    let family = ui.controls.map(|names| names.family).unwrap_or_default();
    let scale = if ui.headset { 1.0 } else { WINDOW_SCALE };
    Some(Controller::new(
        family,
        side,
        grip.position,
        aim,
        scale,
        hand,
    ))
}

/// Where a hint about a control points: at that control, or at a hand that has no controller.
pub fn control_position(game: &Game, ui: &UiState, side: Side, control: Control) -> Option<Vec3> {
    match controller(game, ui, side) {
        Some(controller) => controller.position_of(control),
        None => Some(game.hands()[side.index()]?.position),
    }
}

/// `taught` is the control that a hint is about, and how brightly it is lit.
pub fn draw(canvas: &mut Canvas, game: &Game, ui: &UiState, taught: Option<(Side, Control, f32)>) {
    for side in [Side::Left, Side::Right] {
        let is_aiming = side == game.output().aiming_hand;
        if let Some(controller) = controller(game, ui, side) {
            let taught = taught.filter(|it| ui.headset && it.0 == side);
            controller.draw(
                canvas,
                is_aiming,
                taught.map(|(_, control, share)| (control, share)),
            );
        } else if let Some((palm, bare)) =
            game.hands()[side.index()].zip(ui.bare_hands[side.index()])
        {
            let tip_colour = if is_aiming {
                theme::ACCENT
            } else {
                theme::TEXT
            };
            bare_hand::draw(canvas, bare, &palm, game.render_from_stage(), tip_colour);
        }
    }
}
