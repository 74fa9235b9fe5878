//! A simulated head and hands, moved by mouse, keys and gamepad.

use std::collections::VecDeque;

use glam::{Vec2, Vec3};
use winit::event::MouseButton;
use winit::keyboard::KeyCode;

use super::cursor::{Cursor, MouseButtons};
use super::gamepad::Pad;
use crate::game::{Choice, Game, synthetic_input};
use crate::math::{Pose, wrap_angle};
use crate::player::{Hand, Input};
use crate::render::View;
use crate::settings::Settings;
use crate::things::Holder;

/// The list of controls that F1 shows.
pub const HELP_LINES: &[&str] = &[
    "Mouse\tLook and aim",
    "Wheel\tTilt the hand",
    "Click, Space\tTeleport",
    "Right drag\tTeleport and choose facing",
    "G (hold)\tGo through a wall or door",
    "X\tCancel",
    "Q, E\tTurn",
    "W A S D\tWalk",
    "C, Ctrl\tDuck",
    "Backspace\tUndo teleport",
    "Esc\tMenu",
    "M\tOverview of the level",
    "T\tMeasuring tape",
    "I\tInspector",
    "R, V\tPick up or drop, throw",
    "O\tOpen a file",
    "F\tFly",
    "Tab\tNext viewpoint",
    "F3\tPosition and frame times",
    "F4\tShow what is solid",
    "F5\tShow what is reachable",
    "F12\tScreenshot",
];

const RADIANS_PER_PIXEL: f32 = 0.0025;
const RADIANS_PER_NOTCH: f32 = 2.5f32.to_radians();
/// The hand starts this much over the line of sight, so that the landing is in view.
const INITIAL_TILT: f32 = 4.0 * RADIANS_PER_NOTCH;
/// The pitch stops short of straight up and down, where the heading would be lost.
const MAX_PITCH: f32 = 89f32.to_radians();
/// How far a drag goes to deflect the stick fully.
const DRAG_PIXELS: f32 = 60.0;
/// What a gamepad does in a second: radians of looking, with less up and down; windows of cursor
/// travel; and notches of tilt.
const PAD_LOOK_SPEED: Vec2 = Vec2::new(2.2, -1.54);
const PAD_CURSOR_SPEED: Vec2 = Vec2::new(0.4, -0.7);
const PAD_TILT_SPEED: f32 = 16.0;
/// The walking hand is this fraction of the body's radius behind the eyes, where it is never in
/// view.
const WALKING_HAND_SETBACK: f32 = 0.4;

/// Ducking takes these seconds, down or up.
const DUCK_SECONDS: f32 = 0.25;

const CLICK: Control = Control::Mouse(MouseButton::Left);
const CANCEL: Control = Control::Mouse(MouseButton::Middle);
const CHOOSE_FACING: Control = Control::Mouse(MouseButton::Right);

/// A key or a mouse button.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Control {
    Key(KeyCode),
    Mouse(MouseButton),
}

/// A mouse or keyboard event that waits in the queue.
#[derive(Clone, Copy)]
enum InputEvent {
    Button { control: Control, down: bool },
    MouseMotion { pixels: Vec2 },
    CursorMoved { cursor: Vec2 },
}

/// Turns mouse, keyboard and gamepad into the `Input` of a headset and two controllers.
pub struct SimulatedRig {
    /// The events that are not yet applied. Each frame takes one press or release, so a click that
    /// is shorter than a frame still counts, and counts after the motion that came before it.
    queue: VecDeque<InputEvent>,
    held: Vec<Control>,
    yaw: f32,
    pitch: f32,
    /// The aiming hand's pitch relative to the head's.
    tilt: f32,
    /// Where a drag has taken the stick, in pixels.
    drag: Vec2,
    cursor: Cursor,
    /// The wheel's notches since the last frame.
    wheel_notches: f32,
    /// How far the player has ducked, from 0 for upright to 1.
    duck_amount: f32,
}

impl Default for SimulatedRig {
    fn default() -> Self {
        Self {
            queue: VecDeque::new(),
            held: Vec::new(),
            yaw: 0.0,
            pitch: 0.0,
            tilt: INITIAL_TILT,
            drag: Vec2::ZERO,
            cursor: Cursor::default(),
            wheel_notches: 0.0,
            duck_amount: 0.0,
        }
    }
}

impl SimulatedRig {
    pub fn press(&mut self, control: Control, down: bool) {
        self.queue.push_back(InputEvent::Button { control, down });
    }

    pub fn move_mouse(&mut self, pixels: Vec2) {
        self.queue.push_back(InputEvent::MouseMotion { pixels });
    }

    pub fn move_cursor(&mut self, cursor: Vec2) {
        self.queue.push_back(InputEvent::CursorMoved { cursor });
    }

    pub fn scroll(&mut self, notches: f32) {
        self.wheel_notches += notches;
    }

    pub fn release_all(&mut self) {
        self.queue.clear();
        self.held.clear();
    }

    fn is_held(&self, control: Control) -> bool {
        self.held.contains(&control)
    }

    fn is_key_held(&self, code: KeyCode) -> bool {
        self.is_held(Control::Key(code))
    }

    /// An axis from -1 to 1, made of two sets of keys.
    fn axis(&self, negative: &[KeyCode], positive: &[KeyCode]) -> f32 {
        let amount =
            |codes: &[KeyCode]| f32::from(codes.iter().any(|&code| self.is_key_held(code)));
        amount(positive) - amount(negative)
    }

    fn look(&mut self, radians: Vec2) {
        self.yaw = wrap_angle(self.yaw - radians.x);
        self.pitch = (self.pitch - radians.y).clamp(-MAX_PITCH, MAX_PITCH);
    }

    fn apply(&mut self, event: InputEvent) {
        match event {
            InputEvent::Button { control, down } => {
                self.held.retain(|held| *held != control);
                if down {
                    self.held.push(control);
                }
                if control == CHOOSE_FACING {
                    self.drag = Vec2::Y * DRAG_PIXELS;
                }
            }
            InputEvent::MouseMotion { pixels } if self.is_held(CHOOSE_FACING) => {
                self.drag =
                    (self.drag + pixels * Vec2::new(1.0, -1.0)).clamp_length_max(DRAG_PIXELS);
            }
            InputEvent::MouseMotion { pixels } => self.look(pixels * RADIANS_PER_PIXEL),
            InputEvent::CursorMoved { cursor } => self.cursor.position = cursor,
        }
    }

    /// Applies one frame's part of the queue. Returns the control that went down, if one did.
    fn apply_queued_events(&mut self) -> Option<Control> {
        let mut changed = None;
        let mut moved = false;
        while let Some(&event) = self.queue.front() {
            match event {
                InputEvent::Button { control, down } if down == self.is_held(control) => {
                    self.queue.pop_front();
                    continue;
                }
                // A click acts on what the frame before showed, so the motion gets a frame to
                // itself.
                InputEvent::Button { .. } if changed.is_some() || moved => break,
                InputEvent::Button { control, .. } => changed = Some(control),
                _ if changed.is_some() && self.has_queued_press() => break,
                // The stick must be seen pushed forward before a drag rolls it.
                InputEvent::MouseMotion { .. } if changed == Some(CHOOSE_FACING) => break,
                InputEvent::MouseMotion { .. } | InputEvent::CursorMoved { .. } => moved = true,
            }
            self.apply(event);
            self.queue.pop_front();
        }
        changed.filter(|&control| self.is_held(control))
    }

    fn has_queued_press(&self) -> bool {
        self.queue
            .iter()
            .any(|event| matches!(event, InputEvent::Button { .. }))
    }

    /// Eases the duck with a smoothstep. Returns how far the eyes are lowered, which is at most as
    /// far as the body follows them.
    fn update_duck(&mut self, settings: &Settings, pad: &Pad, dt: f32) -> f32 {
        let keys = [KeyCode::KeyC, KeyCode::ControlLeft, KeyCode::ControlRight];
        let ducks = pad.duck || keys.into_iter().any(|key| self.is_key_held(key));
        let change = if ducks { dt } else { -dt } / DUCK_SECONDS;
        self.duck_amount = (self.duck_amount + change).clamp(0.0, 1.0);
        let eased = self.duck_amount * self.duck_amount * (3.0 - 2.0 * self.duck_amount);
        let standing = settings.body.eye_height();
        let chosen = settings.comfort.chosen_eye_height().unwrap_or(standing);
        let lowered_already = (standing - chosen).max(0.0);
        eased * (settings.body.height - settings.body.min_height() - lowered_already).max(0.0)
    }

    fn aiming_hand(&self, aim: Pose, pad: &Pad) -> Hand {
        let fires = self.is_key_held(KeyCode::Space) || self.is_held(CLICK);
        let cancels = self.is_key_held(KeyCode::KeyX) || self.is_held(CANCEL) || pad.cancel;
        let stick = if self.is_held(CHOOSE_FACING) {
            self.drag.normalize_or(Vec2::Y)
        } else {
            Vec2::X * (self.axis(&[KeyCode::KeyQ], &[KeyCode::KeyE]) + pad.turn)
        };
        Hand {
            aim: Some(aim),
            trigger: f32::from(fires).max(pad.trigger),
            grip: cancels.into(),
            stick,
            undo: self.is_key_held(KeyCode::Backspace) || pad.undo,
            menu: self.is_key_held(KeyCode::Escape) || pad.menu,
            ..Hand::default()
        }
    }

    fn walking_hand(&self, settings: &Settings, head: Pose, pad: &Pad) -> Hand {
        use KeyCode::{ArrowDown, ArrowLeft, ArrowRight, ArrowUp, KeyA, KeyD, KeyS, KeyW};
        let right = self.axis(&[KeyA, ArrowLeft], &[KeyD, ArrowRight]);
        let forward = self.axis(&[KeyS, ArrowDown], &[KeyW, ArrowUp]);
        let position = head.transform_point(Vec3::Z * WALKING_HAND_SETBACK * settings.body.radius);
        Hand {
            aim: Some(Pose { position, ..head }),
            stick: Vec2::new(right, forward) + pad.walk,
            ..Hand::default()
        }
    }

    /// Returns the frame's input, and the choices that keys and the mouse have made.
    pub fn input(&mut self, game: &Game, pad: &Pad, view: &View, dt: f32) -> (Input, Vec<Choice>) {
        let settings = game.settings();
        let pressed = self.apply_queued_events();
        let mut choices =
            Vec::from_iter(pressed.and_then(|control| shortcut_choice(control, game)));
        let notches = std::mem::take(&mut self.wheel_notches) + pad.tilt * PAD_TILT_SPEED * dt;
        if is_cursor_free(game) {
            self.cursor.position = (self.cursor.position + pad.look * PAD_CURSOR_SPEED * dt)
                .clamp(Vec2::ZERO, Vec2::ONE);
        } else {
            self.look(pad.look * PAD_LOOK_SPEED * dt);
            self.tilt = (self.tilt + notches * RADIANS_PER_NOTCH).clamp(-MAX_PITCH, MAX_PITCH);
        }
        let buttons = MouseButtons {
            left: self.is_held(CLICK),
            other: self.is_held(CHOOSE_FACING) || self.is_held(CANCEL),
        };
        let has_clicked_miniature = self
            .cursor
            .update(game, view, buttons, notches, &mut choices);

        let mut head = synthetic_input::head(settings, self.yaw, self.pitch);
        head.position.y -= self.update_duck(settings, pad, dt);
        head = self.cursor.head_pose().unwrap_or(head);
        let aim = if is_cursor_free(game) {
            self.cursor.hand_pose(head, view)
        } else if game.modes().has_tool() && !self.is_held(CHOOSE_FACING) {
            head
        } else {
            let pitch = (self.pitch + self.tilt).clamp(-MAX_PITCH, MAX_PITCH);
            synthetic_input::hand(settings, head, self.yaw, pitch)
        };
        let mut aiming = self.aiming_hand(aim, pad);
        if game.overview().is_some() && game.menu().is_none() {
            // The mouse's buttons are for dragging here.
            aiming.trigger = f32::from(has_clicked_miniature || self.is_key_held(KeyCode::Space))
                .max(pad.trigger);
            aiming.grip = 0.0;
            if buttons.other {
                aiming.stick = Vec2::ZERO;
            }
        }
        let walking = self.walking_hand(settings, head, pad);
        let input = Input {
            through: self.is_key_held(KeyCode::KeyG),
            next_anchor: pressed == Some(Control::Key(KeyCode::Tab)),
            ..synthetic_input::input(settings, head, aiming, walking)
        };
        (input, choices)
    }
}

pub fn is_cursor_free(game: &Game) -> bool {
    game.menu().is_some() || game.overview().is_some()
}

fn shortcut_choice(control: Control, game: &Game) -> Option<Choice> {
    let modes = game.modes();
    match control {
        Control::Key(KeyCode::KeyF) => Some(Choice::Fly(!modes.flying)),
        Control::Key(KeyCode::KeyM) => Some(Choice::Overview(modes.overview.is_none())),
        Control::Key(KeyCode::KeyT) => Some(Choice::Tape(modes.tape.is_none())),
        Control::Key(KeyCode::KeyI) => Some(Choice::Inspect(modes.inspector.is_none())),
        Control::Key(KeyCode::KeyR) => Some(Choice::Take(!game.things().is_holding(Holder::Gaze))),
        Control::Key(KeyCode::KeyV) => Some(Choice::Throw),
        Control::Key(KeyCode::KeyO) => Some(Choice::Browse),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::game::tests::Tester;

    fn frame_with(rig: &mut SimulatedRig, settings: Settings, pad: &Pad, dt: f32) -> Input {
        let game = Tester::new(settings).game;
        rig.input(&game, pad, &View::default(), dt).0
    }

    fn frame(rig: &mut SimulatedRig) -> Input {
        frame_with(rig, Settings::default(), &Pad::default(), 0.01)
    }

    #[test]
    fn clicks_between_two_frames_all_count() {
        let mut rig = SimulatedRig::default();
        for down in [true, false, true, false] {
            rig.press(Control::Mouse(MouseButton::Left), down);
        }
        assert_eq!(
            [(); 5].map(|()| frame(&mut rig).right.trigger),
            [1.0, 0.0, 1.0, 0.0, 0.0]
        );
    }

    #[test]
    fn the_hand_stays_inside_the_body_at_any_pitch_and_radius() {
        for (radius, pixels) in [0.05, 0.25, 0.6]
            .into_iter()
            .flat_map(|radius| (-8..=8).map(move |i| (radius, 90.0 * i as f32)))
        {
            let mut rig = SimulatedRig::default();
            rig.move_mouse(Vec2::splat(pixels));
            let mut settings = Settings::default();
            settings.body.radius = radius;
            let input = frame_with(&mut rig, settings, &Pad::default(), 0.01);
            assert!(
                crate::math::horizontal_part(input.right.aim.unwrap().position).length() < radius
            );
        }
    }

    #[test]
    fn a_key_ducks_smoothly_for_as_long_as_it_is_held() {
        let mut rig = SimulatedRig::default();
        for (down, end) in [(true, 0.75), (false, 1.7)] {
            rig.press(Control::Key(KeyCode::KeyC), down);
            let eyes = [(); 30].map(|()| frame(&mut rig).head.unwrap().position.y);
            assert!(eyes.array_windows().all(|[a, b]| (a - b).abs() < 0.06));
            assert!((eyes[29] - end).abs() < 1e-5);
        }
    }

    #[test]
    fn a_duck_from_any_eye_height_ends_where_the_body_stops_following() {
        for (height, ducked) in [(0.4, 0.4), (1.1, 0.75), (2.0, 1.05)] {
            let mut settings = Settings::default();
            settings.comfort.eye_height = height;
            let mut game = Tester::new(settings).game;
            let mut rig = SimulatedRig::default();
            for (down, wanted) in [(false, height), (true, ducked), (false, height)] {
                rig.press(Control::Key(KeyCode::KeyC), down);
                let (input, _) = rig.input(&game, &Pad::default(), &View::default(), 1.0);
                game.step(&input, 1.0).unwrap();
                assert!((game.head().position.y - wanted).abs() < 1e-4, "{height}");
            }
        }
    }

    #[test]
    fn a_pad_drives_the_same_hands_as_the_keys() {
        let pad = Pad {
            walk: Vec2::new(0.0, 0.5),
            look: Vec2::X,
            trigger: 1.0,
            turn: -1.0,
            undo: true,
            ..Pad::default()
        };
        let input = frame_with(&mut SimulatedRig::default(), Settings::default(), &pad, 0.1);
        assert_eq!(
            (input.left.stick, input.right.stick),
            (Vec2::new(0.0, 0.5), Vec2::NEG_X)
        );
        assert!(input.right.trigger == 1.0 && input.right.undo && input.head.unwrap().yaw() < -0.2);
    }
}
