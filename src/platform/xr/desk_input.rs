//! Translates the window's events for the desk.

use glam::Vec2;
use winit::event::{MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};

use crate::desk::{DeskInput, DeskKey};
use crate::platform::window::PlatformEvent;

/// A touchpad's scroll of this many pixels counts as a notch of a wheel.
const PIXELS_PER_NOTCH: f32 = 40.0;

/// While the guide `is_typing`, keys that make text are only that.
pub fn translate(event: &PlatformEvent, is_typing: bool) -> Option<DeskInput<'_>> {
    let PlatformEvent::Window(window_event) = event else {
        return None;
    };
    Some(match window_event {
        WindowEvent::CursorMoved { position, .. } => {
            DeskInput::Cursor(Some(Vec2::new(position.x as f32, position.y as f32)))
        }
        WindowEvent::CursorLeft { .. } => DeskInput::Cursor(None),
        WindowEvent::MouseInput {
            state,
            button: MouseButton::Left,
            ..
        } => DeskInput::Button {
            is_down: state.is_pressed(),
        },
        WindowEvent::MouseWheel { delta, .. } => DeskInput::Wheel(match *delta {
            MouseScrollDelta::LineDelta(_, lines) => lines,
            MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / PIXELS_PER_NOTCH,
        }),
        WindowEvent::Focused(false) => DeskInput::Pointing(false),
        WindowEvent::KeyboardInput { event: key, .. } => {
            let is_down = key.state.is_pressed();
            match (key.physical_key, event.pressed_key()) {
                (_, Some(KeyCode::Escape)) => DeskInput::Key(DeskKey::Escape),
                (_, Some(KeyCode::Enter | KeyCode::NumpadEnter)) => DeskInput::Key(DeskKey::Enter),
                (PhysicalKey::Code(KeyCode::Backspace), _)
                    if is_down && (is_typing || !key.repeat) =>
                {
                    DeskInput::Key(DeskKey::Backspace)
                }
                _ if is_typing && is_down => DeskInput::Text(key.text.as_deref()?),
                (PhysicalKey::Code(KeyCode::Space), _) => DeskInput::Pointing(is_down),
                (_, Some(KeyCode::ArrowUp | KeyCode::PageUp | KeyCode::KeyW)) => {
                    DeskInput::Key(DeskKey::Storey(1))
                }
                (_, Some(KeyCode::ArrowDown | KeyCode::PageDown | KeyCode::KeyS)) => {
                    DeskInput::Key(DeskKey::Storey(-1))
                }
                (_, Some(KeyCode::Tab)) => DeskInput::Key(DeskKey::NextViewpoint),
                (_, Some(KeyCode::KeyP)) => DeskInput::Key(DeskKey::NextArrangement),
                _ => return None,
            }
        }
        _ => return None,
    })
}
