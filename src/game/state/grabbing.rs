//! Gives the grips to picking things up, while they have no other job, and outlines what they would
//! take.

use glam::Vec3;

use super::{CLICK_HAPTIC, Game, GameEvent};
use crate::game::outline::Outline;
use crate::player::{Button, Input};
use crate::settings::{PhysicsMode, Side};
use crate::things::Holder;

/// The metres a second of a throw from a desk, and the share of that which goes up.
const THROW_SPEED: f32 = 9.0;
const THROW_LOFT: f32 = 0.15;

#[derive(Default)]
pub struct Grabbing {
    grips: [Button; 2],
    /// Whether a teleport was being aimed in the last frame, which a squeeze of that hand cancels.
    pub was_aiming: bool,
    /// For each holder, the thing that it would pick up.
    pub outlines: [Option<Outline>; 3],
}

impl Grabbing {
    /// Play begins with the grips released, so that a script's first line can grab.
    pub fn released() -> Self {
        Self {
            grips: [Button::Up; 2],
            ..Self::default()
        }
    }
}

impl Game {
    pub fn has_physics(&self) -> bool {
        self.settings.level.physics == PhysicsMode::On
    }

    pub(super) fn can_grab(&self) -> bool {
        self.has_physics()
            && self.menu.is_none()
            && self.overview().is_none()
            && !self.modes.has_tool()
    }

    pub fn aiming_hand_is_reaching(&self) -> bool {
        self.grabbing.outlines[self.output().aiming_hand.index()].is_some()
    }

    pub(super) fn take_by_gaze(&mut self) {
        if self.has_physics() && self.overview().is_none() {
            self.things.track(Holder::Gaze, Some(self.head));
            self.things.grab(&self.player, Holder::Gaze);
        }
    }

    pub(super) fn throw_by_gaze(&mut self) {
        let direction = self.output().head.forward() + Vec3::Y * THROW_LOFT;
        self.things
            .release(Holder::Gaze, Some(direction * THROW_SPEED));
    }

    fn update_outline(&mut self, holder: Holder, is_free: bool) {
        let is_free = is_free && !self.things.is_holding(holder);
        let node = is_free
            .then(|| self.things.within_reach(&self.player, holder))
            .flatten();
        let outline = &mut self.grabbing.outlines[holder.index()];
        if node != outline.as_ref().map(|it| it.node) {
            let (level, tree) = (self.things.level(), self.things.tree());
            *outline =
                node.map(|node| Outline::new(level, node, tree.subtree_instances(level, node)));
        }
    }

    /// Grabs and releases, and then steps the things. `had_free_hands` is from before the frame's clicks,
    /// since the squeeze that puts a tool away must not grab as well.
    pub(super) fn step_things(&mut self, input: &Input, had_free_hands: bool, dt: f32) {
        let can_grab = had_free_hands && self.can_grab();
        // In the overview the player is elsewhere, and what they hold waits for them.
        let is_here = self.overview().is_none();
        for side in [Side::Left, Side::Right] {
            let (holder, hand) = (Holder::Hand(side), input.hand(side));
            let is_active = is_here && input.is_hand_active(side);
            let is_free = is_active
                && can_grab
                && !(self.grabbing.was_aiming && side == self.output().aiming_hand);
            let grip = &mut self.grabbing.grips[side.index()];
            if !is_active {
                *grip = Button::Unknown;
            } else if grip.update(hand.grip).pressed && is_free {
                self.things.track(holder, hand.aim);
                if self.things.grab(&self.player, holder) {
                    self.grab_haptics[side.index()] = Some(CLICK_HAPTIC);
                }
            } else if *grip == Button::Up {
                self.things.release(holder, None);
            }
            self.things.track(holder, hand.aim.filter(|_| is_active));
            self.update_outline(holder, is_free && !self.host.is_at_desk);
        }
        self.things
            .track(Holder::Gaze, input.head.filter(|_| is_here));
        self.update_outline(Holder::Gaze, can_grab && self.host.is_at_desk);
        self.things.step(&mut self.player, dt);
        self.events
            .extend(self.things.take_events().map(GameEvent::Thing));
    }
}
