//! From triggers, sticks and buttons to what the player means by them.

use glam::Vec2;

use super::button::Button;
use super::input::{Hand, Input};
use crate::settings::{ArcShow, Settings, Side, TurnMode, TurnSettings};

/// A stick counts as pushed from the first length on, and as centred from the second, so that a
/// thumb that wobbles between them does not repeat a turn.
const PUSH_THRESHOLD: f32 = 0.65;
const CENTRE_THRESHOLD: f32 = 0.3;
/// A worn stick rests this far off its centre, and must not walk the player away.
const DEAD_ZONE: f32 = 0.12;
/// After a release, a stick springs past its centre for about these seconds.
const SPRING_BACK_SECONDS: f32 = 0.08;
/// How many seconds the aiming hand may be lost before the other takes over.
const HAND_SWITCH_DELAY: f32 = 1.0;

/// The state machine of the aiming hand's stick.
#[derive(Clone, Copy, Default, PartialEq)]
enum StickState {
    /// The stick must return to its centre before it does anything.
    #[default]
    AwaitingCentre,
    Centred,
    /// The stick aims, at this angle to the left of straight ahead.
    Aiming(f32),
    Turning,
}

/// The state of one hand's controls. In the default, each control must be released before it acts.
#[derive(Clone, Copy, Default)]
struct HandState {
    trigger: Button,
    grip: Button,
    undo: Button,
    /// Down only while the stick has stayed at its centre since it was pressed in.
    stick_click: Button,
    stick: StickState,
    /// Seconds for which the stick is still ignored.
    settling: f32,
}

/// What the player asks for in one frame.
#[derive(Clone, Copy, Default)]
pub struct Intent {
    pub aiming_hand: Side,
    pub show_arc: bool,
    /// While aiming by stick, the facing relative to the arc.
    pub roll: Option<f32>,
    pub through: bool,
    pub teleport: bool,
    /// The turn, in radians to the left.
    pub turn: f32,
    pub turn_ended: bool,
    pub walk: Vec2,
    pub walking_hand: Side,
    /// Whether the other hand has been missing for a while.
    pub is_one_handed: bool,
    /// Whether the aiming hand's stick has just changed between aiming and walking.
    pub has_switched_stick: bool,
    pub undo: bool,
}

/// Turns each frame's [`Input`] into an [`Intent`].
pub struct Controls {
    hands: [HandState; 2],
    aiming_hand: Option<Side>,
    /// Seconds since each hand was tracked. Infinite if it never was.
    lost_for: [f32; 2],
    /// Whether the only controller's stick walks, rather than aims.
    stick_walks: bool,
}

fn apply_dead_zone(stick: Vec2) -> Vec2 {
    // Only the first part of the travel is stretched, so half a push is still half the speed.
    stick * ((stick.length() - DEAD_ZONE) / DEAD_ZONE).clamp(0.0, 1.0)
}

/// The walk of a stick that also turns. A push to the side is never quite straight, and must not
/// walk as well.
fn forward_part(stick: Vec2) -> Vec2 {
    let beyond_centre = (stick.y.abs() - CENTRE_THRESHOLD).max(0.0);
    Vec2::Y * (beyond_centre / (1.0 - CENTRE_THRESHOLD)).copysign(stick.y)
}

impl Controls {
    /// Play begins with everything at rest, so a script's first line can act.
    pub fn at_rest() -> Self {
        let hand = HandState {
            trigger: Button::Up,
            grip: Button::Up,
            undo: Button::Up,
            stick_click: Button::Up,
            stick: StickState::Centred,
            settling: 0.0,
        };
        Self {
            hands: [hand; 2],
            aiming_hand: None,
            lost_for: [f32::INFINITY; 2],
            stick_walks: false,
        }
    }

    /// Makes each control that is held wait for a release before it acts again.
    pub fn disarm(&mut self) {
        self.hands = Default::default();
    }

    /// Gives the only controller's stick back to aiming, once it has been centred.
    pub fn stop_walking(&mut self) {
        if std::mem::take(&mut self.stick_walks) {
            for hand in &mut self.hands {
                hand.stick = StickState::AwaitingCentre;
            }
        }
    }

    fn is_gone(&self, side: Side) -> bool {
        self.lost_for[side.index()] > HAND_SWITCH_DELAY
    }

    fn choose_hand(&mut self, input: &Input, preferred: Side, dt: f32) -> Side {
        // Runtimes stop tracking hands while unfocused, which is no reason to change hands.
        let dt = if input.is_attended() { dt } else { 0.0 };
        for (lost_for, hand) in self.lost_for.iter_mut().zip(input.hands()) {
            *lost_for = if hand.aim.is_some() {
                0.0
            } else {
                *lost_for + dt
            };
        }
        let side = if self.is_gone(preferred) && !self.is_gone(preferred.other()) {
            preferred.other()
        } else {
            preferred
        };
        if self.aiming_hand.is_some_and(|before| before != side) {
            self.disarm();
        }
        self.aiming_hand = Some(side);
        side
    }

    /// Reads the frame's controls. While `hands_busy` with something else, nothing that they do
    /// counts.
    pub fn read(
        &mut self,
        input: &Input,
        settings: &Settings,
        hands_busy: bool,
        dt: f32,
    ) -> Intent {
        let aiming_hand = self.choose_hand(input, settings.controls.hand, dt);
        let is_one_handed = self.is_gone(aiming_hand.other());
        if !is_one_handed {
            self.stop_walking();
        }
        let mut intent = Intent {
            aiming_hand,
            is_one_handed,
            through: input.through,
            ..Intent::default()
        };
        for side in [Side::Left, Side::Right] {
            let state = &mut self.hands[side.index()];
            let hand = input.hand(side);
            if hands_busy || !input.is_hand_active(side) {
                *state = HandState::default();
                continue;
            }
            intent.undo |= state.undo.update(hand.undo).pressed;
            if side != aiming_hand {
                intent.walk = apply_dead_zone(hand.stick);
                continue;
            }
            if state.read_stick_tap(hand) && is_one_handed {
                self.stick_walks = !self.stick_walks;
                intent.has_switched_stick = true;
            }
            let mut hand = *hand;
            if self.stick_walks {
                intent.walk = forward_part(hand.stick);
                hand.stick.y = 0.0;
            }
            state.read_aiming_hand(&hand, settings, dt, &mut intent);
        }
        intent.walking_hand = if self.stick_walks {
            aiming_hand
        } else {
            aiming_hand.other()
        };
        intent
    }
}

impl HandState {
    /// Whether the stick has been pressed in and let go at its centre. A trackpad is pressed for all
    /// that it does, so a press that leaves the centre is no tap.
    fn read_stick_tap(&mut self, hand: &Hand) -> bool {
        // A bare hand's pinch for the menu reads as a press of the stick too.
        if hand.stick.length() > CENTRE_THRESHOLD || hand.menu {
            self.stick_click = Button::Unknown;
            return false;
        }
        self.stick_click.update(hand.stick_click).released
    }

    fn read_aiming_hand(&mut self, hand: &Hand, settings: &Settings, dt: f32, intent: &mut Intent) {
        let trigger = self.trigger.update(hand.trigger);
        let hold_to_aim = settings.arc.show == ArcShow::Aiming;
        intent.teleport = if hold_to_aim {
            trigger.released
        } else {
            trigger.pressed
        };
        self.read_stick(hand.stick, &settings.turn, dt, intent);
        // Only a fresh squeeze cancels, because people hold Index controllers by squeezing them.
        if self.grip.update(hand.grip).pressed {
            intent.teleport = false;
            self.end_aim();
        } else if intent.teleport {
            self.end_aim();
        }
        if let StickState::Aiming(roll) = self.stick {
            intent.roll = Some(roll);
        }
        intent.show_arc = !hold_to_aim || intent.roll.is_some() || self.trigger == Button::Down;
    }

    /// Ends the aim, so that a control that is still held does not teleport a second time when it
    /// is let go.
    fn end_aim(&mut self) {
        if matches!(self.stick, StickState::Aiming(_)) {
            self.stick = StickState::AwaitingCentre;
        }
        if self.trigger == Button::Down {
            self.trigger = Button::Unknown;
        }
    }

    fn read_stick(&mut self, stick: Vec2, turn: &TurnSettings, dt: f32, intent: &mut Intent) {
        let is_pushed = stick.length() >= PUSH_THRESHOLD;
        let is_sideways = stick.x.abs() > stick.y.abs();
        let aiming = StickState::Aiming((-stick.x).atan2(stick.y));
        let is_ready = self.stick == StickState::Centred && self.settling <= 0.0;
        let was_aiming = matches!(self.stick, StickState::Aiming(_));
        self.settling -= dt;

        if stick.length() <= CENTRE_THRESHOLD {
            intent.turn_ended = self.stick == StickState::Turning;
            if was_aiming {
                intent.teleport = true;
                self.settling = SPRING_BACK_SECONDS;
            }
            self.stick = StickState::Centred;
        } else if is_pushed && (was_aiming || is_ready && stick.y >= stick.x.abs()) {
            // While a stick returns to its centre its direction is noise, so the facing holds.
            self.stick = aiming;
        } else if is_ready && is_sideways && turn.mode == TurnMode::Smooth {
            self.stick = StickState::Turning;
        } else if is_ready && is_sideways && is_pushed {
            intent.turn = -stick.x.signum() * turn.angle_degrees.to_radians();
            intent.turn_ended = true;
            self.stick = StickState::AwaitingCentre;
        }
        if self.stick == StickState::Turning {
            intent.turn = -stick.x * turn.degrees_per_second.to_radians() * dt;
        }
    }
}
