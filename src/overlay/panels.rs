//! Chooses and lays out the text panels. In a headset they are in world space, and in a window in
//! screen space.

use glam::{Quat, Vec2, Vec3};

use super::beside_hand::Placement;
use super::card::{self, Card};
use super::hint::Hint;
use super::ui_state::UiState;
use super::{loading, menu, readout, theme, tips};
use crate::canvas::{Canvas, Icon, Plane};
use crate::game::{Game, GuidedMove};
use crate::math::Pose;

/// The last seconds of a visitor's turn are counted down.
const COUNTDOWN_SECONDS: f32 = 10.0;

/// The opacity of text on a black view, where white would dazzle.
const DARK_VIEW_OPACITY: f32 = 0.5;

/// A line's height on a screen that is 2 high. It is raised to a minimum in pixels, and limited so
/// that this many line heights fit in the half-width, which lets a notice fit.
const SCREEN_LINE_HEIGHT: f32 = 0.056;
const MIN_LINE_PIXELS: f32 = 15.0;
const MIN_LINES_PER_HALF_WIDTH: f32 = 17.0;
const SCREEN_MARGIN: f32 = 0.03;
/// In a headset, in metres: the distance of text, and how far up the screen's top would be.
const TEXT_DISTANCE: f32 = 1.2;
const HEADSET_TOP: f32 = 0.4;
const LOADING_DISTANCE: f32 = 2.0;
/// The readout is on the wrist, this far behind the hand.
const WRIST_OFFSET: f32 = 0.1;
/// The overview's tips stand on a sign behind the miniature, at this offset from the head.
const SIGN_OFFSET: Vec3 = Vec3::new(0.0, -0.1, -2.4);
const SIGN_LINE_HEIGHT: f32 = 0.085;
/// A tool's tips are on the hand's inner side, and low in the view, clear of what it points at.
const TIPS: Placement = Placement {
    offset: Vec2::new(-0.5, -0.25),
    limits: [Vec2::new(-0.3, -0.45), Vec2::new(0.3, -0.35)],
};
/// The width of a notice or a hint, in line heights.
const HEADSET_WIDTH: f32 = 19.0;
const SCREEN_WIDTH: f32 = 30.0;

/// A position for text straight ahead: its height from -1 to 1, and the scale of its text.
struct TextSlot {
    height: f32,
    scale: f32,
}

const BANNER: TextSlot = TextSlot {
    height: 0.9,
    scale: 2.0,
};
const COUNTDOWN: TextSlot = TextSlot {
    height: 0.7,
    scale: 1.3,
};
const CUE: TextSlot = TextSlot {
    height: 0.45,
    scale: 1.3,
};
const ADVICE: TextSlot = TextSlot {
    height: 0.1,
    scale: 1.0,
};
const NOTICE: TextSlot = TextSlot {
    height: -0.3,
    scale: 1.0,
};
const SCREEN_HINT: TextSlot = TextSlot {
    height: -0.93,
    scale: 1.0,
};

struct PanelPainter<'a> {
    canvas: &'a mut Canvas,
    ui: &'a UiState<'a>,
    view_rotation: Quat,
}

pub fn draw(
    canvas: &mut Canvas,
    game: Option<&Game>,
    ui: &UiState,
    hint: Option<&Hint>,
    view_rotation: Quat,
) {
    let mut panels = PanelPainter {
        canvas,
        ui,
        view_rotation,
    };
    if let Some(game) = game {
        panels.draw_for_game(game, hint);
    }
    if let Some(level) = &ui.loading {
        let plane = panels.loading_plane();
        loading::draw(panels.canvas, &plane, level);
    }
    if let Some(banner) = ui.banner {
        panels.draw_ahead(&BANNER, Card::BELOW, &[banner]);
    }
    if let Some(notice) = ui.notice
        && game.and_then(Game::menu).is_none()
    {
        let width = if ui.headset {
            HEADSET_WIDTH
        } else {
            SCREEN_WIDTH
        };
        let card = Card::BELOW.with_icon(Icon::Info, theme::ACCENT);
        panels.draw_ahead(&NOTICE, card, &card::wrap(notice, width));
    }
    if let Some(game) = game {
        menu::draw(panels.canvas, game, ui);
        if let Some(guided_move) = game.cue() {
            let (icon, text) = match guided_move {
                GuidedMove::To(..) => (Icon::MapPin, "Your guide is moving you"),
                GuidedMove::Back => (Icon::Undo2, "Your guide is taking you back"),
                GuidedMove::StartOver => (Icon::House, "Back to the start"),
            };
            panels.draw_ahead(&CUE, Card::BELOW.with_icon(icon, theme::MARKER), &[text]);
        }
    }
}

impl PanelPainter<'_> {
    fn draw_for_game(&mut self, game: &Game, hint: Option<&Hint>) {
        let ui = self.ui;
        if let Some(advice) = game.advice()
            && ui.interactive
        {
            let mut card = Card::BELOW.with_icon(Icon::TriangleAlert, theme::MARKER);
            if game.output().head_in_wall {
                card.opacity = DARK_VIEW_OPACITY;
            }
            self.draw_ahead(&ADVICE, card, &[advice]);
        }
        if let Some(seconds_left) = game.turn_time_left()
            && seconds_left <= COUNTDOWN_SECONDS
        {
            let text = format!("Your turn ends in {:.0}", seconds_left.ceil());
            let card = Card::BELOW.with_icon(Icon::Timer, theme::MARKER);
            self.draw_ahead(&COUNTDOWN, card, &[text]);
        }
        if ui.interactive && game.settings().hud.hints && game.menu().is_none() {
            match (tips::lines(game, ui).as_slice(), hint) {
                ([], None) => {}
                ([], Some(hint)) if ui.headset => {
                    hint.draw_in_headset(self.canvas, game, ui, self.view_rotation);
                }
                ([], Some(hint)) => {
                    let plane = self.plane_ahead(&SCREEN_HINT);
                    hint.draw_card(self.canvas, &plane, Card::ABOVE.pivot, SCREEN_WIDTH);
                }
                (tips, _) => self.draw_tips(game, tips),
            }
        }
        if let Some(keys) = ui.help {
            self.draw_in_corner(Vec2::ONE, Card::WITH_KEYCAPS, keys);
        }
        if game.settings().hud.show {
            self.draw_readout(game);
        }
    }

    fn aspect(&self) -> f32 {
        self.canvas.size.x / self.canvas.size.y
    }

    fn screen_line_height(&self) -> f32 {
        let min_height = 2.0 * MIN_LINE_PIXELS / self.canvas.size.y;
        SCREEN_LINE_HEIGHT
            .max(min_height)
            .min(self.aspect() / MIN_LINES_PER_HALF_WIDTH)
    }

    /// The plane straight ahead: head-locked in a headset, and centred in a window.
    fn plane_ahead(&self, slot: &TextSlot) -> Plane {
        if !self.ui.headset {
            return Plane::on_screen(
                Vec2::Y * slot.height,
                self.screen_line_height() * slot.scale,
            );
        }
        let offset = Vec3::new(0.0, HEADSET_TOP * slot.height, -TEXT_DISTANCE);
        let pose = Pose::new(
            self.canvas.camera + self.view_rotation * offset,
            self.view_rotation,
        );
        Plane::from_pose(pose, theme::NORMAL_TEXT * TEXT_DISTANCE * slot.scale)
    }

    /// In a headset the panel stays level with the horizon, which is all that there is to hold on to.
    fn loading_plane(&self) -> Plane {
        if !self.ui.headset {
            return Plane::on_screen(Vec2::ZERO, self.screen_line_height());
        }
        let head = Pose::new(self.canvas.camera, self.view_rotation);
        let ahead = Pose::looking(head.position, head.yaw(), 0.0)
            .transform_point(Vec3::NEG_Z * LOADING_DISTANCE);
        self.canvas.billboard(ahead, theme::NORMAL_TEXT)
    }

    fn draw_ahead(&mut self, slot: &TextSlot, card: Card, lines: &[impl AsRef<str>]) {
        let plane = self.plane_ahead(slot);
        card.draw(self.canvas, &plane, lines);
    }

    /// `corner` runs from (0, 0) at the bottom left of the window to (1, 1).
    fn draw_in_corner(&mut self, corner: Vec2, card: Card, lines: &[impl AsRef<str>]) {
        let free = Vec2::new(self.aspect(), 1.0) - SCREEN_MARGIN;
        let fitting = 2.0 * free.y / card.max_height(lines.len());
        let plane = Plane::on_screen(
            (corner * 2.0 - 1.0) * free,
            self.screen_line_height().min(fitting),
        );
        let card = Card {
            pivot: corner,
            ..card
        };
        card.draw(self.canvas, &plane, lines);
    }

    fn draw_tips(&mut self, game: &Game, lines: &[String]) {
        if !self.ui.headset {
            self.draw_in_corner(Vec2::ZERO, Card::WITH_KEYCAPS, lines);
        } else if let Some(overview) = game.overview() {
            let head = overview.initial_head;
            let sign = Pose::looking(head.position, head.yaw(), 0.0)
                * Pose::looking(SIGN_OFFSET, 0.0, 0.0);
            let card = Card {
                pivot: Card::ABOVE.pivot,
                ..Card::WITH_KEYCAPS
            };
            card.draw(
                self.canvas,
                &Plane::from_pose(sign, SIGN_LINE_HEIGHT),
                lines,
            );
        } else {
            let side = game.output().aiming_hand;
            let hand = game.hands()[side.index()].map(|it| it.position);
            let plane = TIPS.plane(self.canvas.camera, self.view_rotation, side, hand);
            Card::WITH_KEYCAPS.draw(self.canvas, &plane, lines);
        }
    }

    fn draw_readout(&mut self, game: &Game) {
        let lines = readout::lines(game, &self.ui.timings);
        if !self.ui.headset {
            return self.draw_in_corner(Vec2::Y, Card::BELOW, &lines);
        }
        let hands = game.hands();
        let aiming_hand = game.output().aiming_hand;
        if let Some(hand) = hands[aiming_hand.other().index()].or(hands[aiming_hand.index()]) {
            let wrist = hand.transform_point(Vec3::Z * WRIST_OFFSET);
            let plane = self.canvas.billboard(wrist, theme::NORMAL_TEXT);
            Card::BELOW.draw(self.canvas, &plane, &lines);
        }
    }
}
