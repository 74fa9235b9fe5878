//! Reads each hand's input: from its controller if it holds one, and else from hand tracking.

use openxr as xr;

use super::actions::HandActions;
use super::gestures::{GestureRecogniser, HandSource};
use super::hand_sample::{Fingertips, HandSample, skeleton};
use super::outcome::Outcome;
use super::session_log;
use crate::math::Pose;
use crate::overlay::BareHand;
use crate::player::Hand;
use crate::settings::Side;

pub struct HandInput {
    trackers: [Option<xr::HandTracker>; 2],
    pub gestures: GestureRecogniser,
    /// The bare hands to draw, as they were last read.
    pub bare: [Option<BareHand>; 2],
}

/// The space, the time and the state that one frame's hands are read with.
pub struct FrameContext<'a> {
    pub stage: &'a xr::Space,
    pub time: xr::Time,
    pub dt: f32,
    /// The head's pose. `None` while the session has no focus, or the head is not tracked.
    pub head: Option<Pose>,
    pub aiming_hand: Side,
}

impl HandInput {
    pub fn new(session: &xr::Session<xr::Vulkan>) -> Self {
        // Creating a tracker fails wherever the runtime or the headset has no hand tracking.
        let tracker = |hand| {
            let created = session.create_hand_tracker(hand);
            created
                .inspect_err(|code| {
                    session_log::note(format_args!("no tracking of {hand:?} hands: {code:?}"))
                })
                .ok()
        };
        Self {
            trackers: [xr::Hand::LEFT, xr::Hand::RIGHT].map(tracker),
            gestures: GestureRecogniser::default(),
            bare: [None; 2],
        }
    }

    fn read_source(
        &mut self,
        side: Side,
        actions: HandActions,
        context: &FrameContext,
    ) -> HandSource {
        self.bare[side.index()] = None;
        let interaction = match actions {
            // Some runtimes also give joints for a hand that holds a controller.
            HandActions::Controller(hand) if hand.aim.is_some() => {
                return HandSource::Controller(hand);
            }
            HandActions::Bare(interaction) => Some(HandSample::from_interaction(interaction, side)),
            // And some keep a controller active, with no pose, after it has been put down.
            HandActions::Controller(_) | HandActions::None => None,
        };
        let Some(head) = context.head else {
            return HandSource::Untracked;
        };
        let joints = self.trackers[side.index()].as_ref().and_then(|tracker| {
            let located = context.stage.locate_hand_joints(tracker, context.time);
            located.or_go_without("the joints of bare hands", "xrLocateHandJointsEXT")?
        });
        let sample = match joints {
            // A runtime's own pinch strength is more reliable than the distance between the
            // fingertips.
            Some(joints) => HandSample::from_joints(&joints, head, side).map(|sample| HandSample {
                fingertips: interaction.unwrap_or(sample).fingertips,
                ..sample
            }),
            None => interaction,
        };
        let Some(sample) = sample else {
            return HandSource::Untracked;
        };
        self.bare[side.index()] = Some(BareHand {
            skeleton: joints.as_ref().and_then(skeleton),
            is_pinching: sample.fingertips == Fingertips::Touching,
        });
        HandSource::Bare(sample)
    }

    pub fn read(&mut self, [left, right]: [HandActions; 2], context: &FrameContext) -> [Hand; 2] {
        let sources = [
            self.read_source(Side::Left, left, context),
            self.read_source(Side::Right, right, context),
        ];
        let head = context.head.unwrap_or_default();
        self.gestures
            .read(sources, head, context.aiming_hand, context.dt)
    }
}
