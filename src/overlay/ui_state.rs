//! What the overlay shows besides the game's state: tracked hands, the names of controls, notices
//! and frame times.

use glam::{Vec2, Vec3};

use super::controller::Family;
use crate::settings::Side;

#[derive(Clone, Copy, Default)]
pub struct Joint {
    /// The joint's position in stage space.
    pub position: Vec3,
    pub radius: f32,
}

/// A hand's joints in OpenXR's order: the palm, the wrist, and each finger from the wrist to its
/// tip, with four joints for the thumb and five for the others.
#[derive(Clone, Copy, Default)]
pub struct Skeleton(pub [Joint; 26]);

/// A hand that holds no controller.
#[derive(Clone, Copy)]
pub struct BareHand {
    /// The hand's joints. `None` on a runtime that only reports where the hand points.
    pub skeleton: Option<Skeleton>,
    pub is_pinching: bool,
}

/// What the controllers in use look like, and what they call their controls. Pairs are for the left
/// and the right hand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ControlNames {
    pub family: Family,
    pub axis: Option<&'static str>,
    pub undo: [Option<&'static str>; 2],
    pub menu: [Option<&'static str>; 2],
}

#[derive(Clone, Copy, Default)]
pub struct Timings {
    pub frame_ms: f32,
    pub cpu_ms: f32,
    pub gpu_ms: f32,
}

/// A level that is on its way.
#[derive(Clone, Copy)]
pub struct Loading<'a> {
    pub name: &'a str,
    /// What is being done, in a few plain words.
    pub stage: &'a str,
    /// How much of the whole load is done, from 0 to 1.
    pub fraction: f32,
}

/// The overlay's input from the platform and the session, for one frame.
#[derive(Clone, Copy, Default)]
pub struct UiState<'a> {
    pub headset: bool,
    /// Whether somebody is at the controls, so that hints are worth showing.
    pub interactive: bool,
    pub controls: Option<ControlNames>,
    pub bare_hands: [Option<&'a BareHand>; 2],
    /// The list of keys, while it is shown. Each line is a key, a tab and what it does.
    pub help: Option<&'a [&'a str]>,
    /// The x and z of the real play area's corners in stage space, in order round it.
    pub play_area: Option<[Vec2; 4]>,
    pub loading: Option<Loading<'a>>,
    pub banner: Option<&'a str>,
    pub notice: Option<&'a str>,
    pub timings: Timings,
}

/// What a hand works the controls with.
#[derive(Clone, Copy)]
pub(super) enum Device<'a> {
    Mouse,
    BareHand,
    Controller(&'a ControlNames),
}

impl UiState<'_> {
    pub(super) fn device(&self, side: Side) -> Device<'_> {
        match &self.controls {
            _ if !self.headset => Device::Mouse,
            Some(names) if self.bare_hands[side.index()].is_none() => Device::Controller(names),
            _ => Device::BareHand,
        }
    }
}
