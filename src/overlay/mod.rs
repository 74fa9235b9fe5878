//! All that is drawn over the level, as triangles on a canvas: the arc, markers, hands, panels and
//! text. It knows nothing of Vulkan.

mod bare_hand;
mod card;
mod chrome;
mod hands;
mod labels;
mod markers;
mod menu;
mod panels;
mod peephole;
mod readout;

use glam::Quat;

use crate::app::Game;
use crate::canvas::Canvas;
pub use chrome::{BareHand, Chrome, ControlNames, Joint, Skeleton, Timings};
pub use peephole::Peephole;

/// `looking` is the way that the eyes are turned. While a level loads there is no game.
pub fn draw(canvas: &mut Canvas, game: Option<&Game>, chrome: &Chrome, looking: Quat) {
    if let Some(game) = game {
        canvas.brightness = 1.0 - game.output().blink;
        // In a window the hand would be in front of the menu.
        if chrome.headset || game.menu().is_none() {
            hands::draw(canvas, game.output(), chrome);
        }
        markers::draw(canvas, game.player());
        if let Some(peephole) = Peephole::of(game.output()) {
            peephole.draw_rim(canvas);
        }
    }
    panels::draw(canvas, game, chrome, looking);
}
