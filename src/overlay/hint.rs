//! Words the current lesson for the device in use, and in a headset draws it beside the control that
//! it means.

use glam::{Quat, Vec2};

use super::beside_hand::Placement;
use super::card::{self, Card};
use super::controller::Control;
use super::hands;
use super::theme;
use super::ui_state::{ControlNames, Device, UiState};
use crate::canvas::{Canvas, Icon, Layer, Plane};
use crate::game::{Game, Lesson};
use crate::settings::{ArcShow, Reach, Side};

/// The width of the words, in line heights.
const HEADSET_WIDTH: f32 = 11.0;
/// The card is outward and up from its control, clear of the arc.
const PLACEMENT: Placement = Placement {
    offset: Vec2::new(0.3, 0.42),
    limits: [Vec2::new(-0.33, -0.1), Vec2::new(0.33, 0.15)],
};
const LEADER_WIDTH: f32 = 0.003;
/// The ring round the control has this radius in metres, and this width in radii.
const RING_RADIUS: f32 = 0.015;
const RING_WIDTH: f32 = 0.1;

/// A lesson in words, with the control that it is about.
pub struct Hint {
    icon: Icon,
    title: &'static str,
    words: String,
    pub side: Side,
    pub control: Control,
    pub opacity: f32,
}

fn mouse_words(lesson: Lesson, holds_to_aim: bool) -> &'static str {
    match lesson {
        Lesson::Teleport if holds_to_aim => "Hold the mouse button to aim, and let go",
        Lesson::Teleport => "Move the mouse to aim, and click",
        Lesson::Turn => "Press Q or E, or move the mouse",
        Lesson::Menu => "Press Esc. F1 lists every key",
        Lesson::Overview => "Press M for the overview",
        Lesson::Walk => "Hold W, A, S or D",
        Lesson::Undo => "Press Backspace to take back a teleport",
        Lesson::Face => "Hold the right mouse button, drag, and let go",
    }
}

fn gesture_words(lesson: Lesson, holds_to_aim: bool, is_alone: bool) -> Option<&'static str> {
    Some(match lesson {
        Lesson::Teleport if holds_to_aim => "Reach out, pinch to aim, and let go",
        Lesson::Teleport => "Reach out towards the floor, and pinch",
        Lesson::Turn if is_alone => "Turn your palm to you, pinch, and pull sideways",
        Lesson::Turn => "Pinch with this hand, and pull sideways",
        Lesson::Menu => "Turn your palm to you, and pinch",
        Lesson::Overview => "Turn your palm to you, pinch, and choose Overview",
        Lesson::Walk | Lesson::Undo | Lesson::Face => return None,
    })
}

fn controller_words(
    lesson: Lesson,
    holds_to_aim: bool,
    is_alone: bool,
    names: &ControlNames,
    side: Side,
) -> Option<String> {
    let is_stick = names.axis == Some("Stick");
    let button = |pair: [Option<&'static str>; 2]| {
        pair[side.index()].map(|name| match name {
            "Menu" => "the menu button",
            "Pad" => "the pad",
            letter => letter,
        })
    };
    Some(match lesson {
        Lesson::Teleport if holds_to_aim => "Hold the trigger to aim, and let go".into(),
        Lesson::Teleport => {
            "Point at the floor, and pull the trigger with your index finger".into()
        }
        Lesson::Turn if is_stick => "Push the stick left or right".into(),
        Lesson::Turn => "Press the left or the right of the pad".into(),
        Lesson::Menu => format!("Press {}", button(names.menu)?),
        Lesson::Overview => format!("Press {}, and choose Overview", button(names.menu)?),
        Lesson::Walk if is_alone && is_stick => "Click the stick in, and push it forward".into(),
        Lesson::Walk if is_alone => "Click the middle of the pad, and then press its top".into(),
        Lesson::Walk if is_stick => "Push this stick".into(),
        Lesson::Walk => "Press this pad, on the side where you want to go".into(),
        Lesson::Undo => format!("Press {} to take back a teleport", button(names.undo)?),
        Lesson::Face if is_stick => "Push the stick forward, roll it, and let go".into(),
        Lesson::Face => "Press the top of the pad, roll your thumb, and let go".into(),
    })
}

impl Hint {
    /// The hint to show. There is none for a lesson that the device can't do.
    pub fn current(game: &Game, ui: &UiState) -> Option<Self> {
        let is_covered = ui.headset && (ui.notice.is_some() || ui.loading.is_some());
        let is_wanted =
            ui.interactive && game.settings().hud.hints && !game.is_busy() && !is_covered;
        let (lesson, opacity) = game.hints().current().filter(|_| is_wanted)?;
        let aiming_hand = game.output().aiming_hand;
        let is_alone = game.output().is_one_handed;
        let holds_to_aim = game.settings().arc.show == ArcShow::Aiming;
        let device = ui.device(aiming_hand);
        let side = match (lesson, device) {
            _ if is_alone => aiming_hand,
            (Lesson::Walk, _) | (Lesson::Turn, Device::BareHand) => aiming_hand.other(),
            _ => aiming_hand,
        };
        let mut words: String = match device {
            Device::Mouse => mouse_words(lesson, holds_to_aim).into(),
            Device::BareHand => gesture_words(lesson, holds_to_aim, is_alone)?.into(),
            Device::Controller(names) => {
                controller_words(lesson, holds_to_aim, is_alone, names, side)?
            }
        };
        if game.settings().teleport.reach == Reach::Anchors {
            words = words.replace("the floor", "a ring");
        }
        let (icon, title, control) = match lesson {
            Lesson::Teleport => (Icon::Spline, "Teleport", Control::Trigger),
            Lesson::Turn => (Icon::RotateCw, "Turn", Control::Axis),
            Lesson::Menu => (Icon::Menu, "Open the menu", Control::Menu),
            Lesson::Overview => (Icon::Building2, "See it all from above", Control::Menu),
            Lesson::Walk => (Icon::Footprints, "Walk", Control::Axis),
            Lesson::Undo => (Icon::Undo2, "Go back", Control::Undo),
            Lesson::Face => (Icon::Compass, "Choose your facing", Control::Axis),
        };
        Some(Self {
            icon,
            title,
            words,
            side,
            control,
            opacity,
        })
    }

    /// Draws the card, with its words wrapped to `width`, and returns its corners.
    pub fn draw_card(
        &self,
        canvas: &mut Canvas,
        plane: &Plane,
        pivot: Vec2,
        width: f32,
    ) -> [Vec2; 2] {
        let card = Card {
            pivot,
            icon: Some((self.icon, theme::ACCENT)),
            heading_lines: 1,
            opacity: self.opacity,
            ..Card::BELOW
        };
        let mut lines = card::wrap(&self.words, width);
        lines.insert(0, self.title.into());
        card.draw(canvas, plane, &lines)
    }

    pub fn draw_in_headset(&self, canvas: &mut Canvas, game: &Game, ui: &UiState, view: Quat) {
        let control = hands::control_position(game, ui, self.side, self.control);
        let plane = PLACEMENT.plane(canvas.camera, view, self.side, control);
        let [min, max] = self.draw_card(canvas, &plane, Vec2::splat(0.5), HEADSET_WIDTH);

        let Some(control) = control else { return };
        // In the arc's colour the leader would pass for a second arc.
        let colour = theme::TEXT.extend(self.opacity);
        let ring = canvas.billboard(control, RING_RADIUS / control.distance(canvas.camera));
        canvas.ring(Layer::Top, &ring, 1.0 - RING_WIDTH..1.0, colour);
        let across = (control - plane.origin).dot(plane.right) / plane.right.length_squared();
        let start = plane.point(Vec2::new(across.min(max.x - 2.0).max(min.x + 2.0), min.y));
        let sideways = (start - control).reject_from(control - canvas.camera);
        let end = control + sideways.normalize_or_zero() * RING_RADIUS;
        canvas.line(Layer::Top, [start, end], LEADER_WIDTH, colour);
    }
}
