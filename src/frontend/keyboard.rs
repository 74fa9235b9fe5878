//! A simulated head and hands, moved by mouse, keys and gamepad.

use std::collections::VecDeque;

use glam::{Quat, Vec2, Vec3};
use winit::event::MouseButton;
use winit::keyboard::KeyCode;

use super::gamepad::Pad;
use crate::app::figure;
use crate::math::wrapped;
use crate::render::View;
use crate::settings::Settings;
use crate::{Hand, Input, Pose};

pub const KEYS: &[&str] = &[
    "Mouse          look and aim",
    "Wheel          tilt the hand",
    "Click, Space   teleport",
    "Right drag     teleport and choose facing",
    "X              cancel",
    "Q  E           turn",
    "W A S D        walk",
    "Backspace      undo teleport",
    "Esc            menu",
    "F              fly",
    "Tab            next anchor",
    "F3             readout",
    "F4             show what is solid",
    "F5             show what is reachable",
    "F12            screenshot",
];

const RADIANS_PER_PIXEL: f32 = 0.0025;
const RADIANS_PER_NOTCH: f32 = 2.5f32.to_radians();
const STEEPEST: f32 = 89f32.to_radians();
/// How far a drag goes to swing the stick to its side.
const DRAG_PIXELS: f32 = 60.0;
const PAD_RADIANS_PER_SECOND: f32 = 2.2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Control {
    Key(KeyCode),
    Mouse(MouseButton),
}

enum Change {
    Press(Control, bool),
    Move(Vec2),
    Point(Vec2),
}

pub struct Player {
    /// What has happened and is not yet applied. Each frame takes one press or release, so a click that is
    /// shorter than a frame still counts, and counts after the motion that came before it.
    queue: VecDeque<Change>,
    held: Vec<Control>,
    yaw: f32,
    pitch: f32,
    tilt: f32,
    /// Where a drag has taken the stick, in pixels.
    drag: Vec2,
    /// The pointer in the window, from (0, 0) at its top left to (1, 1).
    cursor: Vec2,
    flying: bool,
}

impl Default for Player {
    fn default() -> Self {
        let tilt = 4.0 * RADIANS_PER_NOTCH;
        Self {
            queue: VecDeque::new(),
            held: Vec::new(),
            yaw: 0.0,
            pitch: 0.0,
            tilt,
            drag: Vec2::ZERO,
            cursor: Vec2::splat(0.5),
            flying: false,
        }
    }
}

impl Player {
    pub fn press(&mut self, control: Control, down: bool) {
        self.queue.push_back(Change::Press(control, down));
    }

    pub fn move_mouse(&mut self, pixels: Vec2) {
        self.queue.push_back(Change::Move(pixels));
    }

    pub fn point(&mut self, cursor: Vec2) {
        self.queue.push_back(Change::Point(cursor));
    }

    pub fn turn_wheel(&mut self, notches: f32) {
        self.tilt = (self.tilt + notches * RADIANS_PER_NOTCH).clamp(-STEEPEST, STEEPEST);
    }

    pub fn release_all(&mut self) {
        self.queue.clear();
        self.held.clear();
    }

    fn holds(&self, control: Control) -> bool {
        self.held.contains(&control)
    }

    fn look(&mut self, radians: Vec2) {
        (self.yaw, self.pitch) = (wrapped(self.yaw - radians.x), (self.pitch - radians.y).clamp(-STEEPEST, STEEPEST));
    }

    /// Returns the controls that went down.
    fn catch_up(&mut self) -> Vec<Control> {
        let (mut changed, mut moved) = (Vec::new(), false);
        while let Some(change) = self.queue.front() {
            match *change {
                Change::Press(control, down) if down == self.holds(control) => {}
                // A click acts on what the frame before showed, so the motion gets a frame to itself.
                Change::Press(..) if !changed.is_empty() || moved => break,
                Change::Press(control, down) => {
                    self.held.retain(|held| *held != control);
                    self.held.extend(down.then_some(control));
                    changed.push(control);
                    if control == Control::Mouse(MouseButton::Right) {
                        self.drag = Vec2::Y * DRAG_PIXELS;
                    }
                }
                Change::Move(_) | Change::Point(_)
                    if !changed.is_empty() && self.queue.iter().any(|c| matches!(c, Change::Press(..))) =>
                {
                    break;
                }
                Change::Move(_) if changed.contains(&Control::Mouse(MouseButton::Right)) => break,
                Change::Move(pixels) => {
                    if self.holds(Control::Mouse(MouseButton::Right)) {
                        self.drag = (self.drag + pixels * Vec2::new(1.0, -1.0)).clamp_length_max(DRAG_PIXELS);
                    } else {
                        self.look(pixels * RADIANS_PER_PIXEL);
                    }
                    moved = true;
                }
                Change::Point(cursor) => (self.cursor, moved) = (cursor, true),
            }
            self.queue.pop_front();
        }
        changed.retain(|control| self.holds(*control));
        changed
    }

    /// `menu` is the window's view while the menu is open: the hand then points through the cursor.
    pub fn input(&mut self, settings: &Settings, pad: &Pad, menu: Option<View>, dt: f32) -> Input {
        let pressed = self.catch_up();
        match menu {
            Some(_) => {
                self.cursor =
                    (self.cursor + (pad.look + pad.walk) * Vec2::new(0.4, -0.7) * dt).clamp(Vec2::ZERO, Vec2::ONE)
            }
            None => self.look(pad.look * Vec2::new(1.0, -0.7) * PAD_RADIANS_PER_SECOND * dt),
        }
        self.turn_wheel(pad.tilt * 16.0 * dt);
        self.flying ^= pressed.contains(&Control::Key(KeyCode::KeyF));
        let key = |code| self.holds(Control::Key(code));
        let amount = |on: bool| f32::from(u8::from(on));
        let axis = |less: &[KeyCode], more: &[KeyCode]| {
            amount(more.iter().any(|&code| key(code))) - amount(less.iter().any(|&code| key(code)))
        };
        let head = figure::head(settings, self.yaw, self.pitch);
        let mut hand = Hand {
            aim: Some(figure::hand(settings, head, self.yaw, (self.pitch + self.tilt).clamp(-STEEPEST, STEEPEST))),
            ..Hand::default()
        };
        if let Some(view) = menu {
            hand.aim = Some(Pose::new(
                head.position,
                head.rotation * Quat::from_rotation_arc(Vec3::NEG_Z, view.ray(self.cursor)),
            ));
        }
        let choosing = self.holds(Control::Mouse(MouseButton::Right)).then(|| self.drag.normalize_or(Vec2::Y));
        let aiming = Hand {
            trigger: amount(key(KeyCode::Space) || self.holds(Control::Mouse(MouseButton::Left))).max(pad.trigger),
            grip: amount(key(KeyCode::KeyX) || self.holds(Control::Mouse(MouseButton::Middle)) || pad.cancel),
            stick: choosing.unwrap_or(Vec2::X * (axis(&[KeyCode::KeyQ], &[KeyCode::KeyE]) + pad.turn)),
            undo: key(KeyCode::Backspace) || pad.undo,
            menu: key(KeyCode::Escape) || pad.menu,
            ..hand
        };
        let walk = Vec2::new(
            axis(&[KeyCode::KeyA, KeyCode::ArrowLeft], &[KeyCode::KeyD, KeyCode::ArrowRight]),
            axis(&[KeyCode::KeyS, KeyCode::ArrowDown], &[KeyCode::KeyW, KeyCode::ArrowUp]),
        );
        // Behind the eyes, where it is never in view.
        let other = Hand {
            aim: Some(Pose { position: head.transform_point(Vec3::Z * 0.4 * settings.body.radius), ..head }),
            stick: walk + pad.walk,
            ..Hand::default()
        };
        Input {
            fly: self.flying,
            next_anchor: pressed.contains(&Control::Key(KeyCode::Tab)),
            ..figure::input(settings, head, aiming, other)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(player: &mut Player) -> Input {
        player.input(&Settings::default(), &Pad::default(), None, 0.01)
    }

    #[test]
    fn clicks_between_two_frames_all_count() {
        let mut player = Player::default();
        [true, false, true, false].into_iter().for_each(|down| player.press(Control::Mouse(MouseButton::Left), down));
        assert_eq!([(); 5].map(|()| frame(&mut player).right.trigger), [1.0, 0.0, 1.0, 0.0, 0.0]);
    }

    #[test]
    fn the_hand_stays_inside_the_body_at_any_pitch_and_radius() {
        for (radius, pixels) in
            [0.05, 0.25, 0.6].into_iter().flat_map(|radius| (-8..=8).map(move |i| (radius, 90.0 * i as f32)))
        {
            let mut player = Player::default();
            player.move_mouse(Vec2::splat(pixels));
            let mut settings = Settings::default();
            settings.body.radius = radius;
            let input = player.input(&settings, &Pad::default(), None, 0.01);
            assert!(crate::math::flat(input.right.aim.unwrap().position).length() < radius);
        }
    }

    #[test]
    fn a_pad_drives_the_same_hands_as_the_keys() {
        let pad =
            Pad { walk: Vec2::new(0.0, 0.5), look: Vec2::X, trigger: 1.0, turn: -1.0, undo: true, ..Pad::default() };
        let input = Player::default().input(&Settings::default(), &pad, None, 0.1);
        assert_eq!((input.left.stick, input.right.stick), (Vec2::new(0.0, 0.5), Vec2::NEG_X));
        assert!(input.right.trigger == 1.0 && input.right.undo && input.head.unwrap().yaw() < -0.2);
    }
}
