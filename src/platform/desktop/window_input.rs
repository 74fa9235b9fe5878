//! Handles the window's mouse, keyboard and focus events, and the pointer grab.

use glam::Vec2;
use winit::event::{MouseScrollDelta, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::{CursorGrabMode, Window};

use super::gamepad::Pad;
use super::keyboard::{Control, SimulatedRig};
use crate::game::{Choice, Game};
use crate::platform::window::PlatformEvent;
use crate::player::Input;
use crate::render::View;
use crate::session::Session;

/// A touchpad scrolls by pixels, and this many of them count as a notch of a wheel.
const PIXELS_PER_NOTCH: f32 = 40.0;

#[derive(Clone, Copy, Default, PartialEq)]
enum PointerGrab {
    /// The grab is to be requested again.
    #[default]
    Undecided,
    /// The pointer is free, as in the menu.
    Released,
    Granted,
    /// The window system refused the grab, so the cursor's moves stand in for raw mouse motion.
    Refused,
}

#[derive(Default)]
pub struct WindowInput {
    rig: SimulatedRig,
    /// Whether the window has ever had the focus. Without a window manager the focus never comes,
    /// and then its absence is ignored.
    had_focus: bool,
    unfocused: bool,
    /// Whether the held keys were dropped with the focus, which must not count as releasing them.
    interrupted: bool,
    grab: PointerGrab,
    cursor: Option<Vec2>,
    pub shows_help: bool,
}

impl WindowInput {
    /// Grabs the pointer for mouse look, and releases it otherwise.
    pub fn update_pointer_grab(&mut self, window: &Window, mouse_look: bool) {
        let wanted = mouse_look && !self.unfocused;
        let requested = matches!(self.grab, PointerGrab::Granted | PointerGrab::Refused);
        if self.grab != PointerGrab::Undecided && requested == wanted {
            return;
        }
        let try_grab = |mode| window.set_cursor_grab(mode).is_ok();
        self.grab = if !wanted {
            try_grab(CursorGrabMode::None);
            PointerGrab::Released
        } else if try_grab(CursorGrabMode::Locked) || try_grab(CursorGrabMode::Confined) {
            PointerGrab::Granted
        } else {
            log::debug!("the pointer grab was refused");
            PointerGrab::Refused
        };
        window.set_cursor_visible(self.grab != PointerGrab::Granted);
    }

    pub fn next_frame(
        &mut self,
        game: &Game,
        pad: &Pad,
        view: &View,
        dt: f32,
    ) -> (Input, Vec<Choice>) {
        let (mut input, choices) = self.rig.input(game, pad, view, dt);
        input.focused = !self.interrupted;
        self.interrupted = false;
        (input, choices)
    }

    pub fn handle_event(
        &mut self,
        platform_event: &PlatformEvent,
        session: &mut Session,
        size: [u32; 2],
    ) {
        match platform_event {
            PlatformEvent::Window(event) => self.handle_window_event(event, session, size),
            PlatformEvent::MouseMotion(pixels) if self.grab == PointerGrab::Granted => {
                session.window_was_used();
                self.rig.move_mouse(*pixels);
            }
            PlatformEvent::MouseMotion(_) => {}
        }
        if platform_event.pressed_key() == Some(KeyCode::F1) {
            self.shows_help = !self.shows_help;
        }
    }

    fn handle_window_event(&mut self, event: &WindowEvent, session: &mut Session, size: [u32; 2]) {
        match event {
            WindowEvent::KeyboardInput {
                event,
                is_synthetic,
                ..
            } => {
                let down = event.state.is_pressed();
                // A key that is down when the focus comes was pressed for another window.
                let is_fresh = !(event.repeat || *is_synthetic && down);
                if is_fresh && let PhysicalKey::Code(code) = event.physical_key {
                    self.press(Control::Key(code), down, session);
                }
            }
            WindowEvent::MouseInput { state, button, .. } => {
                self.press(Control::Mouse(*button), state.is_pressed(), session);
                self.unfocused = false;
                // A click is the moment at which a refused grab is most likely to be granted.
                if self.grab == PointerGrab::Refused {
                    self.grab = PointerGrab::Undecided;
                }
            }
            WindowEvent::CursorMoved { position, .. } => {
                self.move_cursor(
                    Vec2::new(position.x as f32, position.y as f32),
                    session,
                    size,
                );
            }
            WindowEvent::CursorLeft { .. } => self.cursor = None,
            WindowEvent::MouseWheel { delta, .. } => {
                session.window_was_used();
                self.rig.scroll(match delta {
                    MouseScrollDelta::LineDelta(_, notches) => *notches,
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / PIXELS_PER_NOTCH,
                });
            }
            WindowEvent::Focused(focused) => self.change_focus(*focused),
            _ => {}
        }
    }

    fn press(&mut self, control: Control, down: bool, session: &mut Session) {
        if down {
            session.window_was_used();
            // The press that ends the demo only wakes the window, and one during the first load is
            // not kept for later.
            if session.demo_is_running() || session.game().is_none() {
                return;
            }
        }
        self.rig.press(control, down);
    }

    fn move_cursor(&mut self, position: Vec2, session: &mut Session, size: [u32; 2]) {
        let delta = position - self.cursor.unwrap_or(position);
        self.cursor = Some(position);
        self.rig
            .move_cursor(position / Vec2::from(size.map(|side| side as f32)));
        if delta == Vec2::ZERO || self.grab == PointerGrab::Granted {
            return;
        }
        session.window_was_used();
        if self.grab == PointerGrab::Refused {
            self.rig.move_mouse(delta);
        }
    }

    fn change_focus(&mut self, focused: bool) {
        self.had_focus |= focused;
        self.unfocused = self.had_focus && !focused;
        self.grab = PointerGrab::Undecided;
        if self.unfocused {
            self.interrupted = true;
            self.rig.release_all();
        }
    }
}
