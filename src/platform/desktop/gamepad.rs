//! Gamepads. On Linux they need the feature `gamepad`, because gilrs needs libudev there.

use glam::Vec2;

/// A gamepad's controls, mapped to the game's actions.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pad {
    pub walk: Vec2,
    pub look: Vec2,
    pub trigger: f32,
    /// The turn control, positive to the right.
    pub turn: f32,
    pub tilt: f32,
    pub cancel: bool,
    pub duck: bool,
    pub undo: bool,
    pub menu: bool,
}

pub use backend::Pads;

#[cfg(any(feature = "gamepad", not(target_os = "linux")))]
mod backend {
    use gilrs::{Axis, Button, Gilrs};

    use super::{Pad, Vec2};

    /// A button counts as pressed above this, since some gamepads report buttons as values from 0
    /// to 1.
    const PRESS_THRESHOLD: f32 = 0.5;

    pub struct Pads(Option<Gilrs>);

    fn map(axis: impl Fn(Axis) -> f32, button: impl Fn(Button) -> f32) -> Pad {
        Pad {
            walk: Vec2::new(axis(Axis::LeftStickX), axis(Axis::LeftStickY)),
            look: Vec2::new(axis(Axis::RightStickX), axis(Axis::RightStickY)),
            trigger: button(Button::RightTrigger2).max(button(Button::South)),
            turn: button(Button::RightTrigger) - button(Button::LeftTrigger),
            tilt: button(Button::DPadUp) - button(Button::DPadDown),
            cancel: button(Button::LeftTrigger2) > PRESS_THRESHOLD,
            duck: button(Button::West) > PRESS_THRESHOLD,
            undo: button(Button::East) > PRESS_THRESHOLD,
            menu: button(Button::Start) > PRESS_THRESHOLD,
        }
    }

    impl Pads {
        pub fn connect() -> Self {
            Self(Gilrs::new().ok())
        }

        /// The state of the first gamepad that is not at rest.
        pub fn poll(&mut self) -> Pad {
            let Some(gilrs) = &mut self.0 else {
                return Pad::default();
            };
            while gilrs.next_event().is_some() {}
            let mut pads = gilrs.gamepads().map(|(_, pad)| {
                map(
                    |axis| pad.value(axis),
                    |button| pad.button_data(button).map_or(0.0, |data| data.value()),
                )
            });
            pads.find(|pad| *pad != Pad::default()).unwrap_or_default()
        }
    }

    #[test]
    fn each_control_of_a_pad_has_its_one_meaning() {
        let rest = Pad::default();
        for (pressed, meaning) in [
            (
                Button::RightTrigger2,
                Pad {
                    trigger: 1.0,
                    ..rest
                },
            ),
            (
                Button::South,
                Pad {
                    trigger: 1.0,
                    ..rest
                },
            ),
            (Button::LeftTrigger, Pad { turn: -1.0, ..rest }),
            (Button::RightTrigger, Pad { turn: 1.0, ..rest }),
            (Button::DPadUp, Pad { tilt: 1.0, ..rest }),
            (
                Button::LeftTrigger2,
                Pad {
                    cancel: true,
                    ..rest
                },
            ),
            (Button::West, Pad { duck: true, ..rest }),
            (Button::East, Pad { undo: true, ..rest }),
            (Button::Start, Pad { menu: true, ..rest }),
        ] {
            assert_eq!(map(|_| 0.0, |button| f32::from(button == pressed)), meaning);
        }
        let pushed = |moved: Axis| map(|axis| f32::from(axis == moved), |_| 0.0);
        assert_eq!(
            (pushed(Axis::LeftStickY), pushed(Axis::RightStickX)),
            (
                Pad {
                    walk: Vec2::Y,
                    ..rest
                },
                Pad {
                    look: Vec2::X,
                    ..rest
                }
            )
        );
    }
}

#[cfg(not(any(feature = "gamepad", not(target_os = "linux"))))]
mod backend {
    pub struct Pads;

    impl Pads {
        pub fn connect() -> Self {
            Self
        }

        pub fn poll(&mut self) -> super::Pad {
            super::Pad::default()
        }
    }
}
