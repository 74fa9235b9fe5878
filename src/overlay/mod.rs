//! All that is drawn over the level, as triangles on a canvas: the arc, markers, hands, panels and
//! text. It knows nothing of Vulkan.

mod bare_hand;
mod beacon;
mod beside_hand;
pub mod card;
mod controller;
mod controls_page;
mod hands;
mod hint;
mod inspector;
mod loading;
mod markers;
mod menu;
mod menu_icons;
mod miniature;
mod overview_room;
mod panels;
mod peephole;
mod play_area;
mod readout;
mod tape;
#[cfg(test)]
mod tests;
pub mod theme;
mod tips;
mod ui_state;
mod unseen;

use glam::Quat;

use crate::canvas::{Canvas, Layer};
use crate::game::Game;
pub use controller::Family;
use hint::Hint;
pub use menu::draw_panel as draw_menu_panel;
pub use peephole::Peephole;
pub use ui_state::{BareHand, ControlNames, Joint, Loading, Skeleton, Timings, UiState};

/// Draws only what belongs in a screenshot: the overview's room and the caps of its cut, and what
/// has been measured.
pub fn draw_for_screenshot(canvas: &mut Canvas, game: &Game) {
    if let Some(overview) = game.overview() {
        overview_room::draw(canvas, overview);
        miniature::draw_cut(canvas, overview);
    }
    if let Some(measurement) = game.modes().tape.as_ref().and_then(|tape| tape.measurement) {
        tape::draw_measurement(canvas, &measurement, game.settings().hud.units);
    }
}

/// Draws the whole overlay. While a level loads there is no game.
pub fn draw(canvas: &mut Canvas, game: Option<&Game>, ui: &UiState, view_rotation: Quat) {
    let hint = game.and_then(|game| Hint::current(game, ui));
    if let Some(game) = game {
        canvas.brightness = 1.0 - game.blink();
        draw_for_screenshot(canvas, game);
        if let Some(overview) = game.overview() {
            miniature::draw_markers(canvas, game.player(), overview, ui.headset);
        } else {
            play_area::draw(canvas, game, ui);
            unseen::draw(canvas, game.player());
            // A hand that reaches for a thing is not asking to land on it.
            if game.output().landing().is_some() || !game.aiming_hand_is_reaching() {
                markers::draw(canvas, game.player());
            }
            if let Some(peephole) = Peephole::from_output(game.output()) {
                peephole.draw_rim(canvas);
            }
        }
        if let Some(tape) = &game.modes().tape {
            tape::draw_preview(canvas, tape, game.settings().hud.units, ui.headset);
        }
        inspector::draw_grab_outlines(canvas, game);
        if let Some(inspector) = &game.modes().inspector {
            inspector::draw(canvas, game, inspector, ui.headset);
        }
        beacon::draw(canvas, game, view_rotation);
        if game.menu().is_some() {
            canvas.solids_layer = Layer::Front;
        }
        // In a window, a hand that points straight is at the camera.
        if ui.headset || !game.uses_straight_ray() {
            let taught = hint.as_ref().map(|it| (it.side, it.control, it.opacity));
            hands::draw(canvas, game, ui, taught);
        }
    }
    panels::draw(canvas, game, ui, hint.as_ref(), view_rotation);
}
