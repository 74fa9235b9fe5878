//! From triggers, sticks and buttons to what the player means by them.

use glam::Vec2;

use super::input::{Hand, Input};
use crate::settings::{ArcShow, Settings, Side, TurnMode};

/// A trigger or grip counts as pulled from the first value, and as released from the second.
const PULL: (f32, f32) = (0.6, 0.3);
/// The same for how far a stick is pushed.
const PUSH: (f32, f32) = (0.65, 0.3);
const DEAD_ZONE: f32 = 0.12;
/// After a release, a stick springs past its centre for about this long.
const SPRING_BACK: f32 = 0.08;
/// How long the aiming hand may be lost before the other takes over.
const HAND_OVER: f32 = 1.0;

/// A button that does nothing until it has been seen released, so that a lost hand never counts as letting go.
#[derive(Clone, Copy, Default, PartialEq)]
enum Button {
    #[default]
    Unknown,
    Up,
    Down,
}

#[derive(Clone, Copy, Default)]
struct Edges {
    pressed: bool,
    released: bool,
}

impl Button {
    fn update(&mut self, value: f32) -> Edges {
        let before = *self;
        *self = match before {
            _ if value <= PULL.1 => Self::Up,
            Self::Up if value >= PULL.0 => Self::Down,
            unchanged => unchanged,
        };
        Edges {
            pressed: before == Self::Up && *self == Self::Down,
            released: before == Self::Down && *self == Self::Up,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stick {
    /// Must return to its centre before it does anything.
    #[default]
    Spent,
    Centred,
    /// With the angle to the left of straight ahead.
    Aiming(f32),
    Turning,
}

#[derive(Clone, Copy, Default)]
struct HandState {
    trigger: Button,
    grip: Button,
    undo: Button,
    menu: Button,
    stick: Stick,
    /// Seconds for which the stick is still ignored.
    settling: f32,
}

/// What the player asks for in one frame.
#[derive(Clone, Copy, Default)]
pub(super) struct Intent {
    /// 0 is the left.
    pub hand: usize,

    pub show_arc: bool,
    /// While aiming by stick, the facing relative to the arc.
    pub roll: Option<f32>,
    pub go: bool,
    pub click: bool,
    /// Radians to the left.
    pub turn: f32,
    pub turn_ended: bool,
    pub walk: Vec2,
    pub undo: bool,
    pub menu: bool,
}

pub(super) struct Controls {
    hands: [HandState; 2],
    aiming_hand: Option<usize>,
    /// Seconds since each hand was tracked, if it ever was.
    lost_for: [Option<f32>; 2],
}

fn past_dead_zone(stick: Vec2) -> Vec2 {
    // Only the first part of the travel is stretched, so half a push is still half the speed.
    stick * ((stick.length() - DEAD_ZONE) / DEAD_ZONE).clamp(0.0, 1.0)
}

impl Controls {
    /// Play begins with everything at rest, so a script's first line can act.
    pub fn at_rest() -> Self {
        let up = Button::Up;
        let hand = HandState { trigger: up, grip: up, undo: up, menu: up, stick: Stick::Centred, settling: 0.0 };
        Self { hands: [hand; 2], aiming_hand: None, lost_for: [None; 2] }
    }

    /// Forgets what is held, so that it must be released before it acts.
    pub fn disarm(&mut self) {
        self.hands = Default::default();
    }

    fn choose_hand(&mut self, input: &Input, settings: &Settings, dt: f32) -> usize {
        for (lost_for, hand) in self.lost_for.iter_mut().zip(input.hands()) {
            *lost_for = if hand.aim.is_some() { Some(0.0) } else { lost_for.map(|time| time + dt.max(1e-6)) };
        }
        let preferred = usize::from(settings.controls.hand == Side::Right);
        let other_takes_over = self.is_gone(preferred) && !self.is_gone(1 - preferred);
        let hand = if other_takes_over { 1 - preferred } else { preferred };
        if self.aiming_hand.replace(hand).is_some_and(|before| before != hand) {
            self.disarm();
        }
        hand
    }

    fn is_gone(&self, hand: usize) -> bool {
        self.lost_for[hand].is_none_or(|time| time > HAND_OVER)
    }

    pub fn read(&mut self, input: &Input, settings: &Settings, menu_open: bool, dt: f32) -> Intent {
        // Runtimes stop tracking hands while unfocused, which is no reason to change hands.
        let hand = self.choose_hand(input, settings, if input.focused { dt } else { 0.0 });
        let mut intent = Intent { hand, ..Intent::default() };
        let attentive = input.focused && input.head.is_some() && !input.recentre;
        for (side, (state, hand)) in self.hands.iter_mut().zip(input.hands()).enumerate() {
            if !attentive || hand.aim.is_none() {
                *state = HandState::default();
                continue;
            }
            intent.undo |= state.undo.update(f32::from(u8::from(hand.undo))).pressed && !menu_open;
            intent.menu |= state.menu.update(f32::from(u8::from(hand.menu))).pressed;
            match (side == intent.hand, menu_open) {
                (true, true) => {
                    intent.click = state.trigger.update(hand.trigger).pressed;
                    state.stick = Stick::Spent;
                }
                (true, false) => state.read_aiming_hand(hand, settings, dt, &mut intent),
                (false, true) => {}
                (false, false) => intent.walk = past_dead_zone(hand.stick),
            }
        }
        intent
    }
}

impl HandState {
    fn read_aiming_hand(&mut self, hand: &Hand, settings: &Settings, dt: f32, intent: &mut Intent) {
        let trigger = self.trigger.update(hand.trigger);
        let hold_to_aim = settings.arc.show == ArcShow::Aiming;
        intent.go = if hold_to_aim { trigger.released } else { trigger.pressed };
        self.read_stick(hand.stick, settings, dt, intent);
        // Only a fresh squeeze cancels, because people hold Index controllers by squeezing them.
        let cancelled = self.grip.update(hand.grip).pressed;
        if cancelled || intent.go {
            intent.go &= !cancelled;
            if matches!(self.stick, Stick::Aiming(_)) {
                self.stick = Stick::Spent;
            }
            if self.trigger == Button::Down {
                self.trigger = Button::Unknown;
            }
        }
        if let Stick::Aiming(roll) = self.stick {
            intent.roll = Some(roll);
        }
        intent.show_arc = !hold_to_aim || intent.roll.is_some() || self.trigger == Button::Down;
    }

    fn read_stick(&mut self, stick: Vec2, settings: &Settings, dt: f32, intent: &mut Intent) {
        let (pushed, centred) = (stick.length() >= PUSH.0, stick.length() <= PUSH.1);
        let roll = (-stick.x).atan2(stick.y);
        let settled = self.settling <= 0.0;
        self.settling -= dt;
        let smooth = settings.turn.mode == TurnMode::Smooth;
        self.stick = match self.stick {
            before if centred => {
                intent.turn_ended = before == Stick::Turning;
                if matches!(before, Stick::Aiming(_)) {
                    (intent.go, self.settling) = (true, SPRING_BACK);
                }
                Stick::Centred
            }
            // On the way back to the centre a stick's direction is noise, so the facing holds.
            Stick::Aiming(_) if pushed => Stick::Aiming(roll),
            Stick::Centred if settled && pushed && stick.y >= stick.x.abs() => Stick::Aiming(roll),
            Stick::Centred if settled && smooth && stick.x.abs() > stick.y.abs() => Stick::Turning,
            Stick::Centred if settled && pushed && stick.x.abs() > stick.y.abs() => {
                (intent.turn, intent.turn_ended) = (-stick.x.signum() * settings.turn.angle_degrees.to_radians(), true);
                Stick::Spent
            }
            unchanged => unchanged,
        };
        if self.stick == Stick::Turning {
            intent.turn = -stick.x * settings.turn.degrees_per_second.to_radians() * dt;
        }
    }
}
