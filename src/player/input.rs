//! What a headset, a desktop or a script tells the simulation each frame.

use glam::{Quat, Vec2, Vec3};

use crate::math::Pose;
use crate::settings::Side;

/// One controller.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Hand {
    /// The pointing pose in stage space, or `None` while the hand is not tracked.
    pub aim: Option<Pose>,
    /// Where to draw the hand, if not at `aim`.
    pub held_at: Option<Pose>,
    /// How far the trigger is pulled, from 0 to 1.
    pub trigger: f32,
    /// How far the grip is squeezed, from 0 to 1.
    pub grip: f32,
    /// The stick or trackpad: x is right and y is forward, each from -1 to 1.
    pub stick: Vec2,
    /// Whether the stick or trackpad is pressed.
    pub stick_click: bool,
    /// The button that takes back a teleport.
    pub undo: bool,
    /// The button that opens and closes the program's menu. A [`Simulation`](crate::Simulation)
    /// ignores it.
    pub menu: bool,
}

/// What a controller has under the thumb.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Axis {
    /// A stick that springs back.
    #[default]
    Stick,
    /// A trackpad, which counts only while it is pressed.
    Trackpad,
    /// Neither a stick nor a trackpad.
    None,
}

/// Where the origin of stage space is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Space {
    /// On the floor of the room.
    #[default]
    Floor,
    /// At an unknown height, so the eyes are put at standing height.
    Local,
}

/// One frame's input. The default is a focused player standing at the origin and looking along -Z,
/// with both hands tracked and level.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Input {
    /// The head's pose in stage space, or `None` while it is not tracked.
    pub head: Option<Pose>,
    /// The left controller.
    pub left: Hand,
    /// The right controller.
    pub right: Hand,
    /// False while something else, such as the runtime's dashboard, has the controllers.
    pub focused: bool,
    /// False while nobody has the headset on. Leave it true for one that can't tell.
    pub worn: bool,
    /// True for one frame when the origin of stage space has moved.
    pub recentre: bool,
    /// Where the origin of stage space is.
    pub space: Space,
    /// What the controllers have under the thumb.
    pub axis: Axis,
    /// While true, the walking stick flies through everything.
    pub fly: bool,
    /// While true, the arc passes the first upright obstacle that it meets, if that is under 0.6 m
    /// thick. Set it only by a deliberate choice.
    pub through: bool,
    /// True for one frame to go to the level's next anchor.
    pub next_anchor: bool,
}

impl Default for Input {
    fn default() -> Self {
        let level = |x, y, z| Some(Pose::new(Vec3::new(x, y, z), Quat::IDENTITY));
        Self {
            head: level(0.0, 1.7, 0.0),
            left: Hand {
                aim: level(-0.2, 1.2, -0.3),
                ..Hand::default()
            },
            right: Hand {
                aim: level(0.2, 1.2, -0.3),
                ..Hand::default()
            },
            focused: true,
            worn: true,
            recentre: false,
            space: Space::Floor,
            axis: Axis::Stick,
            fly: false,
            through: false,
            next_anchor: false,
        }
    }
}

impl Input {
    pub(crate) fn hands(&self) -> [&Hand; 2] {
        [&self.left, &self.right]
    }

    pub(crate) fn hand(&self, side: Side) -> &Hand {
        self.hands()[side.index()]
    }

    /// Whether somebody has the headset on, and is in this program.
    pub(crate) fn is_attended(&self) -> bool {
        self.focused && self.worn
    }

    /// Whether a hand's controls mean anything in this frame. When they don't, they read zero,
    /// which must not count as letting go.
    pub(crate) fn is_hand_active(&self, side: Side) -> bool {
        self.is_attended() && self.head.is_some() && !self.recentre && self.hand(side).aim.is_some()
    }

    /// A copy with every number finite and in range, and the stick zeroed where `axis` says that it
    /// doesn't count.
    pub(crate) fn checked(&self) -> Self {
        Self {
            head: self.head.and_then(Pose::validated),
            left: self.left.checked(self.axis),
            right: self.right.checked(self.axis),
            ..*self
        }
    }
}

impl Hand {
    fn checked(&self, axis: Axis) -> Self {
        // A non-finite number must not read as letting go, so the hand counts as lost instead.
        if !(self.stick.is_finite() && self.trigger.is_finite() && self.grip.is_finite()) {
            return Self::default();
        }
        let Some(aim) = self.aim.and_then(Pose::validated) else {
            return Self::default();
        };
        let mut stick = Vec2::ZERO;
        if axis == Axis::Stick || axis == Axis::Trackpad && self.stick_click {
            stick = self
                .stick
                .clamp(Vec2::NEG_ONE, Vec2::ONE)
                .clamp_length_max(1.0);
        }
        let held_at = self.held_at.and_then(Pose::validated).unwrap_or(aim);
        Self {
            aim: Some(aim),
            held_at: Some(held_at),
            stick,
            ..*self
        }
    }
}
