//! From bare hands to the controls of a controller, so that the game and its recordings need know
//! nothing of them.
//!
//! | gesture | control |
//! |---|---|
//! | the aiming hand pinches | its trigger |
//! | the other hand, or one whose palm is to the face, pinches and pulls sideways | the aiming hand's stick |
//! | a hand whose palm is to the face pinches and lets go | its menu button |

use glam::{Vec2, Vec3};

use super::sighting::{Fingers, Sighting};
use crate::math::{Pose, turned};
use crate::player::Hand;
use crate::settings::Side;

/// The fingers of a hand that has just come into view are anywhere for about these seconds.
const SETTLING: f32 = 0.15;
/// And those of one that is leaving it, for these. So a pinch, or its end, must last longer.
const CONFIRMATION: f32 = 0.05;
/// A hand that is this far under the eyes hangs by the side, where its fingers touch by chance.
const HANGING: f32 = 0.7;
/// A palm is to the face within about 50 degrees.
const FACING: f32 = 0.65;
/// A pull of these metres is a whole push of the stick. Under the second length it is no pull.
const FULL_PULL: f32 = 0.08;
const LEAST_PULL: f32 = 0.03;

/// What a hand is in one frame.
#[derive(Clone, Copy)]
pub enum Source {
    Controller(Hand),
    Bare(Sighting),
    Nothing,
}

#[derive(Clone, Copy, Default)]
enum Pinch {
    /// It does nothing until it has been seen open.
    #[default]
    Unknown,
    Open,
    Trigger,
    Pull {
        /// The knuckle and the head when it began.
        knuckle: Vec3,
        head: Pose,
        /// Letting go opens or closes the menu.
        is_tap: bool,
    },
}

#[derive(Clone, Copy, Default)]
struct HandReader {
    /// Seconds for which it has been seen bare. `None` if it was not in the last frame.
    seen_for: Option<f32>,
    pinch: Pinch,
    /// Seconds for which the fingers have been at odds with `pinch`.
    changed_for: Option<f32>,
}

#[derive(Default)]
pub struct Gestures([HandReader; 2]);

/// The first frame counts for nothing, however long it was, so that one frame never suffices.
fn lasted(seconds: &mut Option<f32>, dt: f32) -> f32 {
    *seconds.insert(seconds.map_or(0.0, |before| before + dt))
}

impl HandReader {
    /// Returns whether a tap has ended.
    fn follow_fingers(&mut self, seen: &Sighting, head: Pose, aims: bool, dt: f32) -> bool {
        let is_open = matches!(self.pinch, Pinch::Open);
        let changes_it = if is_open {
            Fingers::Touching
        } else {
            Fingers::Apart
        };
        if seen.fingers != changes_it {
            self.changed_for = None;
            return false;
        }
        if lasted(&mut self.changed_for, dt) < CONFIRMATION {
            return false;
        }
        self.changed_for = None;
        let was_tap = matches!(self.pinch, Pinch::Pull { is_tap: true, .. });
        let to_head = (head.position - seen.palm.position).normalize_or_zero();
        let is_to_the_face = seen.palm_normal.dot(to_head) > FACING;
        self.pinch = if !is_open {
            Pinch::Open
        } else if head.position.y - seen.aim.position.y > HANGING {
            Pinch::Unknown
        } else if aims && !is_to_the_face {
            Pinch::Trigger
        } else {
            Pinch::Pull {
                knuckle: seen.aim.position,
                head,
                is_tap: is_to_the_face,
            }
        };
        was_tap
    }

    /// Returns the hand, and how far it pulls to the right, as a stick.
    fn read(&mut self, source: Source, head: Pose, aims: bool, dt: f32) -> (Hand, f32) {
        let Source::Bare(seen) = source else {
            // A hand is lost for one frame as it takes a controller, so that what either of them
            // holds is neither pressed nor let go.
            let was_bare = std::mem::take(self).seen_for.is_some();
            return match source {
                Source::Controller(hand) if !was_bare => (hand, 0.0),
                _ => (Hand::default(), 0.0),
            };
        };
        if lasted(&mut self.seen_for, dt) < SETTLING {
            return (Hand::default(), 0.0);
        }
        let has_tapped = self.follow_fingers(&seen, head, aims, dt);
        let mut pull = 0.0;
        if let Pinch::Pull {
            knuckle,
            head: head_then,
            is_tap,
        } = &mut self.pinch
        {
            let right = turned(head_then.yaw(), 0.0) * Vec3::X;
            let in_the_room = (seen.aim.position - *knuckle).dot(right);
            let from_the_head = in_the_room - (head.position - head_then.position).dot(right);
            // Neither moving the head is a pull, nor stepping aside with the hand.
            pull = from_the_head.clamp(in_the_room.min(0.0), in_the_room.max(0.0));
            *is_tap &= pull.abs() < LEAST_PULL;
        }
        let hand = Hand {
            aim: Some(seen.aim),
            held_at: Some(seen.palm),
            trigger: matches!(self.pinch, Pinch::Trigger).into(),
            menu: has_tapped,
            ..Hand::default()
        };
        (hand, (pull / FULL_PULL).clamp(-1.0, 1.0))
    }
}

impl Gestures {
    /// The left and the right hand.
    pub fn read(
        &mut self,
        sources: [Source; 2],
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
            aiming.stick_click = true;
        }
        hands
    }
}

#[cfg(test)]
mod tests;
