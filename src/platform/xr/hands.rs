//! Each of the two hands: its controller if it holds one, and else the bare hand.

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
    /// To be drawn, as they were in the last frame.
    pub bare: [Option<BareHand>; 2],
}

/// What one frame's hands are read against.
pub struct Moment<'a> {
    pub stage: &'a xr::Space,
    pub time: xr::Time,
    pub dt: f32,
    /// `None` while the hands are not ours to read.
    pub head: Option<Pose>,
    pub aiming_hand: Side,
}

impl Hands {
    pub fn new(session: &xr::Session<xr::Vulkan>) -> Self {
        // It fails wherever the runtime or the headset has no hand tracking.
        let tracker = |hand| {
            let made = session.create_hand_tracker(hand);
            made.inspect_err(|code| log::debug!("no tracking of {hand:?} hands: {code:?}"))
                .ok()
        };
        Self {
            trackers: [xr::Hand::LEFT, xr::Hand::RIGHT].map(tracker),
            gestures: Gestures::default(),
            bare: [None; 2],
        }
    }

    fn source(&mut self, side: Side, device: Reading, moment: &Moment) -> Result<Source> {
        self.bare[side.index()] = None;
        // Some runtimes also give joints for a hand that holds a controller.
        let interaction = match device {
            Reading::Controller(hand) => return Ok(Source::Controller(hand)),
            Reading::Bare(interaction) => Some(Sighting::of_interaction(interaction, side)),
            Reading::None => None,
        };
        let Some(head) = moment.head else {
            return Ok(Source::Nothing);
        };
        let joints = match &self.trackers[side.index()] {
            Some(tracker) => moment.stage.locate_hand_joints(tracker, moment.time)?,
            None => None,
        };
        let seen = match joints {
            // A runtime knows better than a distance whether its fingertips touch.
            Some(joints) => Sighting::of_joints(&joints, head, side).map(|seen| Sighting {
                fingers: interaction.unwrap_or(seen).fingers,
                ..seen
            }),
            None => interaction,
        };
        let Some(seen) = seen else {
            return Ok(Source::Nothing);
        };
        self.bare[side.index()] = Some(BareHand {
            skeleton: joints.as_ref().and_then(skeleton),
            pinches: seen.fingers == Fingers::Touching,
        });
        Ok(Source::Bare(seen))
    }

    pub fn read(&mut self, [left, right]: [Reading; 2], moment: &Moment) -> Result<[Hand; 2]> {
        let sources = [
            self.source(Side::Left, left, moment)?,
            self.source(Side::Right, right, moment)?,
        ];
        let head = moment.head.unwrap_or_default();
        Ok(self
            .gestures
            .read(sources, head, moment.aiming_hand, moment.dt))
    }
}
