//! What the simulation tells its host each frame.

use glam::Vec3;

use crate::body::{Contact, Phase};
use crate::math::Pose;
use crate::settings::Side;
use crate::teleport::{Refusal, Verdict};
use crate::world::{Door, Motion};

/// Where the player is, in world space.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stance {
    /// The body's point on the ground.
    pub feet: Vec3,
    /// The point between the eyes.
    pub head: Vec3,
    /// The head's heading in radians.
    pub yaw: f32,
}

/// Something that happened during a step. A [`Stance`] is the one just afterwards.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The player was put on the start.
    Spawn(Stance),
    /// The player arrived on the marker.
    Teleport(Stance),
    /// A snap turn, or the end of a smooth one.
    Turn(Stance),
    /// A teleport was taken back.
    Undo(Stance),
    /// The player fell out of the world, was wedged or crushed, or lost their ground to a new
    /// level, and was put on good ground.
    Rescue(Stance),
    /// The player tried to teleport where there is no landing.
    Refused(Refusal),
    /// The filtered contact with the ground began or ended.
    Contact(Phase, Contact),
    /// A door began to open or to shut.
    Door(Door),
}

/// A pulse for one controller.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Haptic {
    /// The pulse's strength, from 0 to 1.
    pub amplitude: f32,
    /// How long the pulse lasts.
    pub seconds: f32,
}

impl Haptic {
    pub(crate) const AIM_IS_GOOD: Self = Self {
        amplitude: 0.2,
        seconds: 0.015,
    };
    pub(crate) const ARRIVAL: Self = Self {
        amplitude: 0.5,
        seconds: 0.025,
    };
    pub(crate) const STICK_SWITCH: Self = Self {
        amplitude: 0.5,
        seconds: 0.08,
    };
    pub(crate) const REFUSAL: Self = Self {
        amplitude: 0.9,
        seconds: 0.04,
    };
}

/// The arc to draw.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Aim {
    /// The throw, and what would become of it.
    pub verdict: Verdict,
    /// The yaw that the head would have on arrival, in radians.
    pub facing: f32,
    /// Whether arriving turns the player to `facing`, because the stick or an anchor chose it.
    pub turns: bool,
}

/// The state after a step, in world space.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Output {
    /// Apply this to the eyes' poses in stage space to get the views.
    pub world_from_stage: Pose,
    /// Where the player is.
    pub stance: Stance,
    /// Where to draw the left and the right hand.
    pub hands: [Option<Pose>; 2],
    /// `None` while no arc is shown.
    pub aim: Option<Aim>,
    /// How black the view is, from 0 to 1.
    pub fade: f32,
    /// How far the edges of the view are darkened, from 0 to 1.
    pub vignette: f32,
    /// The filtered contact with the ground.
    pub grounded: bool,
    /// What happened during the step.
    pub events: Vec<Event>,
    /// Pulses for the left and the right controller.
    pub haptics: [Option<Haptic>; 2],
    /// The head's pose, for a host with a single camera.
    pub head: Pose,
    /// The hand that aims. It is the other one while the chosen one is lost.
    pub aiming_hand: Side,
    /// The hand whose stick walks. It is the aiming hand once the player has clicked the stick of
    /// their only controller.
    pub walking_hand: Side,
    /// The hand that does not aim has been lost for a second, or was never there.
    pub is_one_handed: bool,
    /// The part of `fade` that hides a jump. Text that is drawn over the fade should dim by it.
    pub blink: f32,
    /// The head is in or through something solid, so the view is black and no teleport is allowed.
    pub head_in_wall: bool,
    /// The head or the stick is stopped by something that the player could duck under.
    pub must_duck: bool,
    /// How fast walking, riding, flying and falling move the player, in metres a second. Teleports
    /// and real steps don't count.
    pub speed: f32,
    /// Whether the body touches the ground in this very frame.
    pub raw_contact: bool,
    /// The level, from 0 to 1, of the filter that makes `grounded` out of `raw_contact`.
    pub contact_level: f32,
    /// With `teleport.reach` set to `walkable`, the path to the marker: points on the ground, about
    /// 0.25 m apart.
    pub way: Vec<Vec3>,
    /// Where to draw the nodes that can move.
    pub motions: Vec<Motion>,
    /// The world's doors, or none while they are solid.
    pub doors: Vec<Door>,
}

impl Output {
    /// Where the marker is, if the aim is good.
    pub fn landing(&self) -> Option<Vec3> {
        Some(self.aim?.verdict.outcome.ok()?.feet)
    }
}
