//! Reads each hand's input: from its controller if it holds one, and else from hand tracking.

use openxr as xr;

use super::actions::Reading;
use super::gestures::{Gestures, Source};
use super::sighting::{Fingers, Sighting, skeleton};
use crate::error::Result;
use crate::math::Pose;
use crate::overlay::BareHand;
use crate::player::Hand;
use crate::settings::Side;

pub struct Hands {
    trackers: [Option<xr::HandTracker>; 2],
    gestures: Gestures,
    /// The bare hands to draw, as they were last read.
    pub bare: [Option<BareHand>; 2],
}

/// The space, the time and the state that one frame's hands are read with.
pub struct Moment<'a> {
    pub stage: &'a xr::Space,
    pub time: xr::Time,
    pub dt: f32,
    /// The head's pose. `None` while the session has no focus, or the head is not tracked.
    pub head: Option<Pose>,
    pub aiming_hand: Side,
}

impl Hands {
    pub fn new(session: &xr::Session<xr::Vulkan>) -> Self {
        // Creating a tracker fails wherever the runtime or the headset has no hand tracking.
        let tracker = |hand| {
            let created = session.create_hand_tracker(hand);
            created
                .inspect_err(|code| log::debug!("no tracking of {hand:?} hands: {code:?}"))
                .ok()
        };
        Self {
            trackers: [xr::Hand::LEFT, xr::Hand::RIGHT].map(tracker),
            gestures: Gestures::default(),
            bare: [None; 2],
        }
    }

    fn source(&mut self, side: Side, actions: Reading, context: &Moment) -> Result<Source> {
        self.bare[side.index()] = None;
        // Some runtimes also give joints for a hand that holds a controller.
        let interaction = match actions {
            Reading::Controller(hand) => return Ok(Source::Controller(hand)),
            Reading::Bare(interaction) => Some(Sighting::of_interaction(interaction, side)),
            Reading::None => None,
        };
        let Some(head) = context.head else {
            return Ok(Source::Nothing);
        };
        let joints = match &self.trackers[side.index()] {
            Some(tracker) => context.stage.locate_hand_joints(tracker, context.time)?,
            None => None,
        };
        let sample = match joints {
            // A runtime's own pinch strength is more reliable than the distance between the
            // fingertips.
            Some(joints) => Sighting::of_joints(&joints, head, side).map(|sample| Sighting {
                fingers: interaction.unwrap_or(sample).fingers,
                ..sample
            }),
            None => interaction,
        };
        let Some(sample) = sample else {
            return Ok(Source::Nothing);
        };
        self.bare[side.index()] = Some(BareHand {
            skeleton: joints.as_ref().and_then(skeleton),
            pinches: sample.fingers == Fingers::Touching,
        });
        Ok(Source::Bare(sample))
    }

    pub fn read(&mut self, [left, right]: [Reading; 2], context: &Moment) -> Result<[Hand; 2]> {
        let sources = [
            self.source(Side::Left, left, context)?,
            self.source(Side::Right, right, context)?,
        ];
        let head = context.head.unwrap_or_default();
        Ok(self
            .gestures
            .read(sources, head, context.aiming_hand, context.dt))
    }
}
