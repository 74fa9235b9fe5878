//! From bare hands to the controls of a controller, so that the game and its recordings need know
//! nothing of them.
//!
//! | gesture | control |
//! |---|---|
//! | the aiming hand pinches | its trigger |
//! | the other hand, or one whose palm is to the face, pinches and pulls sideways | the aiming hand's stick |
//! | a hand whose palm is to the face pinches and lets go | its menu button |
//! | a hand makes a fist | its grip |

use glam::{Vec2, Vec3};

use super::hand_sample::{Fingertips, Fist, HandSample};
use crate::math::{Pose, yaw_pitch_rotation};
use crate::player::Hand;
use crate::settings::Side;

/// The fingers of a hand that has just come into view are unreliable for about these seconds.
const SETTLE_SECONDS: f32 = 0.15;
/// The fingers of a hand that is leaving the view are unreliable for these seconds. So a pinch, or
/// its end, must last longer.
const DEBOUNCE_SECONDS: f32 = 0.05;
/// A hand that is this far under the eyes hangs by the side, where its fingers touch by chance.
const MAX_DROP_BELOW_EYES: f32 = 0.7;
/// A palm faces the head within about 50 degrees.
const MIN_PALM_FACING_COS: f32 = 0.65;
/// A pull of these metres deflects the stick fully. Under `MIN_PULL_DISTANCE` it is no pull.
const FULL_PULL_DISTANCE: f32 = 0.08;
const MIN_PULL_DISTANCE: f32 = 0.03;
/// A pull of this share presses the stick, as a trackpad needs. A press nearer to the centre would be a
/// tap, which makes a lone controller's stick walk.
const MIN_PRESSED_PULL: f32 = 0.31;

/// Where a hand's input comes from in one frame.
#[derive(Clone, Copy)]
pub enum HandSource {
    Controller(Hand),
    Bare(HandSample),
    Untracked,
}

/// What a hand's pinch is doing.
#[derive(Clone, Copy, Default)]
enum PinchState {
    /// The hand does nothing until it has been seen open.
    #[default]
    Unknown,
    Open,
    Trigger,
    Pull {
        /// The knuckle's position and the head's pose when the pull began.
        knuckle: Vec3,
        head: Pose,
        /// Whether letting go opens or closes the menu.
        is_tap: bool,
    },
}

/// The gesture state machine of one hand.
#[derive(Clone, Copy, Default)]
struct HandRecogniser {
    /// The seconds for which the hand has been tracked bare. `None` if it was not in the last
    /// frame.
    tracked_seconds: Option<f32>,
    pinch: PinchState,
    /// The seconds for which the fingertips have been at odds with `pinch`.
    debounce_seconds: Option<f32>,
    /// Whether the hand has made a fist, and has not opened since.
    is_fist: bool,
}

#[derive(Default)]
pub struct GestureRecogniser([HandRecogniser; 2]);

/// Advances a timer, and returns its seconds. The first frame counts for nothing, however long it
/// was, so that one frame never suffices.
fn advance_timer(seconds: &mut Option<f32>, dt: f32) -> f32 {
    *seconds.insert(seconds.map_or(0.0, |before| before + dt))
}

impl HandRecogniser {
    /// Debounces the pinch. Returns whether a tap has ended.
    fn update_pinch(&mut self, sample: &HandSample, head: Pose, is_aiming: bool, dt: f32) -> bool {
        self.is_fist = sample.fist == Fist::Closed || self.is_fist && sample.fist == Fist::Between;
        if self.is_fist {
            self.pinch = PinchState::Unknown;
        }
        let is_open = matches!(self.pinch, PinchState::Open);
        let toggled_by = if is_open {
            Fingertips::Touching
        } else {
            Fingertips::Apart
        };
        // The thumb brushes the index finger as a fist closes and opens.
        if sample.fingertips != toggled_by || sample.fist != Fist::Open {
            self.debounce_seconds = None;
            return false;
        }
        if advance_timer(&mut self.debounce_seconds, dt) < DEBOUNCE_SECONDS {
            return false;
        }
        self.debounce_seconds = None;
        let was_tap = matches!(self.pinch, PinchState::Pull { is_tap: true, .. });
        let to_head = (head.position - sample.palm.position).normalize_or_zero();
        let palm_faces_head = sample.palm_normal.dot(to_head) > MIN_PALM_FACING_COS;
        self.pinch = if !is_open {
            PinchState::Open
        } else if head.position.y - sample.aim.position.y > MAX_DROP_BELOW_EYES {
            PinchState::Unknown
        } else if is_aiming && !palm_faces_head {
            PinchState::Trigger
        } else {
            PinchState::Pull {
                knuckle: sample.aim.position,
                head,
                is_tap: palm_faces_head,
            }
        };
        was_tap
    }

    /// Returns the hand's input, and its pull to the right as a stick's deflection.
    fn read(&mut self, source: HandSource, head: Pose, is_aiming: bool, dt: f32) -> (Hand, f32) {
        let HandSource::Bare(sample) = source else {
            // A hand is lost for one frame as it takes a controller, so that what either of them
            // holds is neither pressed nor let go.
            let was_bare = std::mem::take(self).tracked_seconds.is_some();
            return match source {
                HandSource::Controller(hand) if !was_bare => (hand, 0.0),
                _ => (Hand::default(), 0.0),
            };
        };
        if advance_timer(&mut self.tracked_seconds, dt) < SETTLE_SECONDS {
            return (Hand::default(), 0.0);
        }
        let has_tapped = self.update_pinch(&sample, head, is_aiming, dt);
        let mut pull = 0.0;
        if let PinchState::Pull {
            knuckle,
            head: start_head,
            is_tap,
        } = &mut self.pinch
        {
            let right = yaw_pitch_rotation(start_head.yaw(), 0.0) * Vec3::X;
            let stage_offset = (sample.aim.position - *knuckle).dot(right);
            let head_offset = stage_offset - (head.position - start_head.position).dot(right);
            // Neither moving the head nor stepping aside with the hand counts as a pull.
            pull = head_offset.clamp(stage_offset.min(0.0), stage_offset.max(0.0));
            *is_tap &= pull.abs() < MIN_PULL_DISTANCE;
        }
        let hand = Hand {
            // What a fist holds must turn with the wrist, and the ray from the shoulder does not.
            aim: Some(if self.is_fist {
                sample.palm
            } else {
                sample.aim
            }),
            grip: self.is_fist.into(),
            held_at: Some(sample.palm),
            trigger: matches!(self.pinch, PinchState::Trigger).into(),
            menu: has_tapped,
            ..Hand::default()
        };
        (hand, (pull / FULL_PULL_DISTANCE).clamp(-1.0, 1.0))
    }
}

impl GestureRecogniser {
    /// Whether each hand holds a pinch that has counted.
    pub fn pinches(&self) -> [bool; 2] {
        self.0
            .map(|hand| matches!(hand.pinch, PinchState::Trigger | PinchState::Pull { .. }))
    }

    /// Returns the input of the left and the right hand.
    pub fn read(
        &mut self,
        sources: [HandSource; 2],
        head: Pose,
        aiming_hand: Side,
        dt: f32,
    ) -> [Hand; 2] {
        let [(left, left_pull), (right, right_pull)] = [Side::Left, Side::Right].map(|side| {
            self.0[side.index()].read(sources[side.index()], head, side == aiming_hand, dt)
        });
        let mut hands = [left, right];
        let pull = left_pull + right_pull;
        let aiming = &mut hands[aiming_hand.index()];
        // A thumb that is on a real stick comes first.
        if pull.abs() > aiming.stick.length() {
            aiming.stick = Vec2::X * pull;
            aiming.stick_click = pull.abs() > MIN_PRESSED_PULL;
        }
        hands
    }
}

#[cfg(test)]
mod tests;
