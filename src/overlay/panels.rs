//! Chooses and lays out the text panels. In a headset they are in world space, and in a window in
//! screen space.

use glam::{Quat, Vec2, Vec3};

use super::card::{self, Pivot};
use super::ui_state::UiState;
use super::{labels, menu, readout, tips};
use crate::canvas::{Canvas, Plane};
use crate::game::{Game, Lesson};
use crate::math::Pose;
use crate::settings::ArcShow;

/// The last seconds of a visitor's turn are counted down.
const COUNTDOWN_SECONDS: f32 = 10.0;

/// The opacity of text on a black view, where white would dazzle.
const DARK_VIEW_OPACITY: f32 = 0.5;

/// A line's height on a screen that is 2 high. It is raised to a minimum in pixels, and limited so
/// that this many line heights fit in the half-width, which lets the opening hint fit.
const SCREEN_LINE_HEIGHT: f32 = 0.052;
const MIN_LINE_PIXELS: f32 = 15.0;
const MIN_LINES_PER_HALF_WIDTH: f32 = 21.0;
const SCREEN_MARGIN: f32 = 0.03;
/// In a headset, in metres: the distance of text, its line height, and how far up the screen's top
/// would be.
const TEXT_DISTANCE: f32 = 1.2;
const HEADSET_LINE_HEIGHT: f32 = 0.05;
const HEADSET_TOP: f32 = 0.4;
/// The readout is on the wrist: this far behind the hand, with lines of this height.
const WRIST_OFFSET: f32 = 0.1;
const WRIST_LINE_HEIGHT: f32 = 0.012;
/// The overview's tips stand on a sign behind the miniature, at this offset from the head.
const SIGN_OFFSET: Vec3 = Vec3::new(0.0, -0.45, -2.2);
const SIGN_LINE_HEIGHT: f32 = 0.08;
/// A tool's tips have this line height, and hang this many lines under the hand.
const TIP_LINE_HEIGHT: f32 = 0.016;
const TIP_DROP: f32 = 3.0;
/// The characters on a line of a notice.
const HEADSET_COLUMNS: usize = 40;
const SCREEN_COLUMNS: usize = 70;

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
const HEADSET_HINT: TextSlot = TextSlot {
    height: 0.6,
    scale: 1.0,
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
    height: -0.95,
    scale: 1.0,
};

struct PanelPainter<'a> {
    canvas: &'a mut Canvas,
    ui: &'a UiState<'a>,
    view_rotation: Quat,
}

pub fn draw(canvas: &mut Canvas, game: Option<&Game>, ui: &UiState, view_rotation: Quat) {
    let mut panels = PanelPainter {
        canvas,
        ui,
        view_rotation,
    };
    if let Some(banner) = ui.banner {
        panels.draw_ahead(&BANNER, Pivot::TOP, &[(banner, 1.0)]);
    }
    if let Some(notice) = ui.notice
        && game.and_then(Game::menu).is_none()
    {
        let columns = if ui.headset {
            HEADSET_COLUMNS
        } else {
            SCREEN_COLUMNS
        };
        panels.draw_ahead(&NOTICE, Pivot::TOP, &card::wrap(notice, columns));
    }
    let Some(game) = game else { return };
    if let Some(advice) = game.advice()
        && ui.interactive
    {
        let opacity = if game.output().head_in_wall {
            DARK_VIEW_OPACITY
        } else {
            1.0
        };
        panels.draw_ahead(&ADVICE, Pivot::TOP, &[(advice, opacity)]);
    }
    if let Some(seconds_left) = game.turn_time_left()
        && seconds_left <= COUNTDOWN_SECONDS
    {
        let text = format!("Your turn ends in {:2.0}", seconds_left.ceil());
        panels.draw_ahead(&COUNTDOWN, Pivot::TOP, &[(text, 1.0)]);
    }
    if ui.interactive && game.settings().hud.hints && game.menu().is_none() {
        let tips = Vec::from_iter(tips::lines(game, ui).into_iter().map(|line| (line, 1.0)));
        if tips.is_empty() {
            panels.draw_hints(game);
        } else {
            panels.draw_tips(game, &tips);
        }
    }
    if let Some(keys) = ui.help {
        let lines: Vec<_> = keys.iter().map(|line| (line, 1.0)).collect();
        panels.draw_in_corner(Pivot::TOP_RIGHT, &lines);
    }
    if game.settings().hud.show {
        panels.draw_readout(game);
    }
    menu::draw(canvas, game, ui);
}

impl PanelPainter<'_> {
    fn aspect(&self) -> f32 {
        self.canvas.size.x / self.canvas.size.y
    }

    fn screen_line_height(&self) -> f32 {
        let min_height = 2.0 * MIN_LINE_PIXELS / self.canvas.size.y;
        SCREEN_LINE_HEIGHT
            .max(min_height)
            .min(self.aspect() / MIN_LINES_PER_HALF_WIDTH)
    }

    /// Draws a card straight ahead: head-locked in a headset, and centred in a window.
    fn draw_ahead(&mut self, slot: &TextSlot, align: Pivot, lines: &[(impl AsRef<str>, f32)]) {
        let plane = if self.ui.headset {
            let offset = Vec3::new(0.0, HEADSET_TOP * slot.height, -TEXT_DISTANCE);
            let pose = Pose::new(
                self.canvas.camera + self.view_rotation * offset,
                self.view_rotation,
            );
            Plane::from_pose(pose, HEADSET_LINE_HEIGHT * slot.scale)
        } else {
            Plane::on_screen(
                Vec2::Y * slot.height,
                self.screen_line_height() * slot.scale,
            )
        };
        card::draw(self.canvas, &plane, Vec2::ZERO, align, lines);
    }

    fn draw_in_corner(&mut self, corner: Pivot, lines: &[(impl AsRef<str>, f32)]) {
        let origin = (corner.0 * 2.0 - 1.0) * (Vec2::new(self.aspect(), 1.0) - SCREEN_MARGIN);
        let plane = Plane::on_screen(origin, self.screen_line_height());
        card::draw(self.canvas, &plane, Vec2::ZERO, corner, lines);
    }

    fn draw_tips(&mut self, game: &Game, lines: &[(String, f32)]) {
        if !self.ui.headset {
            self.draw_ahead(&SCREEN_HINT, Pivot::BOTTOM, lines);
        } else if let Some(overview) = game.overview() {
            let head = overview.initial_head;
            let sign = Pose::looking(head.position, head.yaw(), 0.0)
                * Pose::looking(SIGN_OFFSET, 0.0, 0.0);
            card::draw(
                self.canvas,
                &Plane::from_pose(sign, SIGN_LINE_HEIGHT),
                Vec2::ZERO,
                Pivot::BOTTOM,
                lines,
            );
        } else if let Some(hand) = game.hands()[game.output().aiming_hand.index()] {
            let plane = self.canvas.billboard(hand.position, TIP_LINE_HEIGHT);
            card::draw(
                self.canvas,
                &plane,
                Vec2::NEG_Y * TIP_DROP,
                Pivot::TOP,
                lines,
            );
        }
    }

    /// Draws the opening hint, and the labels beside the hands.
    fn draw_hints(&mut self, game: &Game) {
        let opacity = game.hints().opening_opacity();
        if self.ui.headset {
            let is_bare = self.ui.bare_hands[game.output().aiming_hand.index()].is_some();
            let hint = match (game.settings().arc.show, is_bare) {
                (ArcShow::Always, false) => "Point, and pull the trigger",
                (ArcShow::Aiming, false) => "Hold the trigger, and let go",
                (ArcShow::Always, true) => "Reach out, and pinch",
                (ArcShow::Aiming, true) => "Pinch to aim, and let go",
            };
            let opacity = opacity * game.hints().opacity(Lesson::Teleport);
            self.draw_ahead(&HEADSET_HINT, Pivot::BOTTOM, &[(hint, opacity)]);
        } else {
            let hint = "Click to teleport, W A S D to walk, F1 for all controls";
            self.draw_ahead(&SCREEN_HINT, Pivot::BOTTOM, &[(hint, opacity)]);
        }
        labels::draw(self.canvas, game, self.ui);
    }

    fn draw_readout(&mut self, game: &Game) {
        let lines = readout::lines(game.player(), &self.ui.timings).map(|line| (line, 1.0));
        if !self.ui.headset {
            self.draw_in_corner(Pivot::TOP_LEFT, &lines);
            return;
        }
        let hands = game.hands();
        let aiming_hand = game.output().aiming_hand;
        if let Some(hand) = hands[aiming_hand.other().index()].or(hands[aiming_hand.index()]) {
            let plane = self.canvas.billboard(
                hand.transform_point(Vec3::Z * WRIST_OFFSET),
                WRIST_LINE_HEIGHT,
            );
            card::draw(self.canvas, &plane, Vec2::ZERO, Pivot::TOP, &lines);
        }
    }
}
