//! The menu: a panel of rows in the player's room, and the buttons that open it and click on it.

use glam::{Vec2, Vec3};

use super::rows::{Arrow, Notches, Row};
use crate::math::Pose;
use crate::player::{Button, Input, Simulation};
use crate::settings::{ArcShow, Side, Transition, TurnMode};

/// All that decides what a click hits. Sizes are in panel units, which are metres at the full
/// distance, and are measured from the panel's middle.
#[derive(Debug, PartialEq)]
pub struct MenuLayout {
    /// From the top down.
    pub rows: &'static [Row],
    pub distance: f32,
    pub width: f32,
    pub row_height: f32,
    /// A click within the reach of the back arrow steps back, and any other on its row forward.
    pub back_arrow: f32,
    pub arrow_reach: f32,
    /// A square of this half-size is kept in front of walls, by this share of the distance.
    pub clear_square: f32,
    pub wall_gap: f32,
    /// It comes no nearer than this share of the distance, where it could not be focused on.
    pub least_scale: f32,
}

impl MenuLayout {
    pub const TODAY: Self = Self {
        rows: &[
            Row::Transition(&[Transition::Blink, Transition::Dash, Transition::Instant]),
            Row::Turning(&[TurnMode::Snap, TurnMode::Smooth]),
            Row::Hand(&[Side::Right, Side::Left]),
            Row::Seated,
            Row::Vignette,
            Row::Range(Notches {
                size: 1.0,
                least: 4.0,
                most: 20.0,
            }),
            Row::WalkSpeed(Notches {
                size: 0.5,
                least: 0.5,
                most: 10.0,
            }),
            Row::ArcShow(&[ArcShow::Always, ArcShow::Aiming]),
            Row::Undo,
            Row::Restart,
            Row::Quit,
            Row::Close,
        ],
        distance: 1.25,
        width: 0.86,
        row_height: 0.076,
        back_arrow: 0.06,
        arrow_reach: 0.07,
        clear_square: 0.5,
        wall_gap: 0.05,
        least_scale: 0.5,
    };

    pub fn half_size(&self) -> Vec2 {
        Vec2::new(self.width, self.row_height * self.rows.len() as f32) / 2.0
    }

    /// The height of a row's middle.
    pub fn row_y(&self, index: usize) -> f32 {
        (self.rows.len() as f32 / 2.0 - 0.5 - index as f32) * self.row_height
    }
}

/// The open menu, in stage space, so that it stays put in the room.
#[derive(Clone, Copy, Debug)]
pub struct MenuPanel {
    pub layout: &'static MenuLayout,
    pub pose: Pose,
    /// Metres for each panel unit.
    pub scale: f32,
    pub hand: Option<Pose>,
    /// Where the hand points on it.
    pub pointer: Option<Vec2>,
}

impl MenuPanel {
    /// In front of the head. Before a wall it comes nearer and shrinks, so that it looks the same.
    pub(super) fn before(player: &Simulation, layout: &'static MenuLayout) -> Self {
        let head = player.output().head;
        let pitch = head.forward().y.clamp(-1.0, 1.0).asin();
        let facing = Pose::looking(head.position, head.yaw(), pitch);
        let body = player.judge().body();
        let mut scale = 1f32;
        for corner in [
            (0.0, 0.0),
            (-1.0, -1.0),
            (1.0, -1.0),
            (-1.0, 1.0),
            (1.0, 1.0),
        ] {
            let on_panel = (Vec2::from(corner) * layout.clear_square).extend(-layout.distance);
            if let Some(wall) =
                body.obstacle_between(head.position, facing.transform_point(on_panel))
            {
                scale = scale.min(wall.t - layout.wall_gap);
            }
        }
        let scale = scale.max(layout.least_scale);
        let middle = facing.transform_point(Vec3::NEG_Z * layout.distance * scale);
        // Subtracting first keeps the digits that an inverse would lose far from the origin.
        let world_from_stage = player.output().world_from_stage;
        let back = world_from_stage.rotation.inverse();
        let pose = Pose::new(
            back * (middle - world_from_stage.position),
            back * facing.rotation,
        );
        Self {
            layout,
            pose,
            scale,
            hand: None,
            pointer: None,
        }
    }

    pub(super) fn point(&mut self, hand: Option<Pose>) {
        self.hand = hand;
        self.pointer = hand.and_then(|hand| self.met_by(hand));
    }

    fn met_by(&self, hand: Pose) -> Option<Vec2> {
        let to_panel = self.pose.rotation.inverse();
        let from = to_panel * (hand.position - self.pose.position);
        let along = to_panel * hand.forward();
        if from.z <= 0.0 || along.z >= 0.0 {
            return None;
        }
        let at = (from - along * (from.z / along.z)).truncate() / self.scale;
        at.abs().cmple(self.layout.half_size()).all().then_some(at)
    }

    /// The row under the pointer, and the way that a click would move it.
    pub fn hovered(&self) -> Option<(Row, Arrow)> {
        let pointer = self.pointer?;
        let layout = self.layout;
        let is_under =
            |&index: &usize| (layout.row_y(index) - pointer.y).abs() <= layout.row_height / 2.0;
        let index = (0..layout.rows.len()).find(is_under)?;
        let is_back = (pointer.x - layout.back_arrow).abs() <= layout.arrow_reach;
        Some((
            layout.rows[index],
            if is_back { Arrow::Back } else { Arrow::Forward },
        ))
    }
}

/// What was pressed in one frame.
#[derive(Default)]
pub struct MenuPresses {
    pub toggle: bool,
    pub click: bool,
}

pub struct MenuButtons {
    toggles: [Button; 2],
    trigger: Button,
    aiming_hand: Option<Side>,
}

impl MenuButtons {
    /// Play begins with everything at rest, so a script's first line can open the menu.
    pub fn at_rest() -> Self {
        Self {
            toggles: [Button::Up; 2],
            trigger: Button::Up,
            aiming_hand: None,
        }
    }

    /// Forgets what is held, so that it must be released before it acts.
    pub fn disarm(&mut self) {
        self.toggles = [Button::Unknown; 2];
        self.trigger = Button::Unknown;
    }

    pub fn read(&mut self, input: &Input, aiming_hand: Side) -> MenuPresses {
        if self.aiming_hand.is_some_and(|before| before != aiming_hand) {
            self.disarm();
        }
        self.aiming_hand = Some(aiming_hand);
        let mut presses = MenuPresses::default();
        for side in [Side::Left, Side::Right] {
            let toggle = &mut self.toggles[side.index()];
            if input.heeds(side) {
                presses.toggle |= toggle.update(input.hand(side).menu).pressed;
            } else {
                *toggle = Button::Unknown;
            }
        }
        if input.heeds(aiming_hand) {
            presses.click = self.trigger.update(input.hand(aiming_hand).trigger).pressed;
        } else {
            self.trigger = Button::Unknown;
        }
        presses
    }
}
