//! One frame's sample of a bare hand: where it points, where its palm faces, and how far it
//! pinches or closes.

use std::ops::Range;

use glam::Vec3;
use openxr::{self as xr, HandJoint};

use super::rules;
use crate::math::{Pose, forward, horizontal_part, yaw_of};
use crate::overlay::{Joint, Skeleton};
use crate::settings::Side;

/// The pinch's hysteresis: the metres between the centres of two fingertips that touch, and of two
/// that are apart. Between them a pinch stays as it was.
const PINCH_GAP_THRESHOLDS: Range<f32> = 0.02..0.035;
/// The hysteresis for a runtime's own pinch strength, which is 1 at a touch.
const PINCH_STRENGTH_THRESHOLDS: Range<f32> = 0.6..0.9;
/// The fist's hysteresis: how many times as far from the wrist as its knuckle the straightest finger's
/// tip is, in a fist and in an open hand.
const FIST_EXTENSION_THRESHOLDS: Range<f32> = 1.2..1.55;
/// An index finger that is straighter than the others by this much points or pinches.
const MIN_INDEX_LEAD: f32 = 0.25;
/// The hysteresis for a runtime's own grasp, which is 1 for a fist.
const GRASP_THRESHOLDS: Range<f32> = 0.5..0.85;
/// The neck model: the offset from the eyes to the head's pivot, which stays put as the player
/// looks round.
const NECK_OFFSET: Vec3 = Vec3::new(0.0, -0.1, 0.08);
/// How far a shoulder is to the side of the neck, and under it.
const SHOULDER_OUT: f32 = 0.16;
const SHOULDER_DOWN: f32 = 0.15;
/// A hand that is nearer to the neck than this says little about which way the shoulders face.
const MIN_REACH: f32 = 0.3;

/// The gap between the tips of the thumb and the index finger, against the two pinch thresholds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fingertips {
    Apart,
    Between,
    Touching,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fist {
    Open,
    Between,
    Closed,
}

impl Fist {
    fn new(is_open: bool, is_closed: bool) -> Self {
        match (is_open, is_closed) {
            (true, _) => Self::Open,
            (false, false) => Self::Between,
            (false, true) => Self::Closed,
        }
    }

    /// The fingers of a fist hide each other, so their joints need only be valid.
    fn from_joints(joints: &xr::HandJointLocations) -> Option<Self> {
        let wrist = joint_pose(&joints[HandJoint::WRIST])?.position;
        let reach = |name: HandJoint| Some(joint_pose(&joints[name])?.position.distance(wrist));
        let extension = |tip, knuckle| Some(reach(tip)? / reach(knuckle).filter(|it| *it > 0.0)?);
        let index = extension(HandJoint::INDEX_TIP, HandJoint::INDEX_PROXIMAL)?;
        let others = extension(HandJoint::MIDDLE_TIP, HandJoint::MIDDLE_PROXIMAL)?
            .max(extension(HandJoint::RING_TIP, HandJoint::RING_PROXIMAL)?)
            .max(extension(
                HandJoint::LITTLE_TIP,
                HandJoint::LITTLE_PROXIMAL,
            )?);
        let (straightest, Range { start, end }) = (index.max(others), FIST_EXTENSION_THRESHOLDS);
        let is_closed = straightest <= start;
        Some(Self::new(
            straightest >= end || !is_closed && index - others >= MIN_INDEX_LEAD,
            is_closed,
        ))
    }
}

/// What `XR_EXT_hand_interaction` reports of a hand.
#[derive(Clone, Copy)]
pub struct HandInteraction {
    pub aim: Pose,
    pub grip: Pose,
    pub strength: f32,
    pub grasp: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct HandSample {
    pub aim: Pose,
    pub palm: Pose,
    /// The direction out of the palm.
    pub palm_normal: Vec3,
    pub fingertips: Fingertips,
    pub fist: Fist,
}

/// The aim ray from the shoulder through the knuckle, which closing fingers don't move. The
/// shoulders are taken to face where the arm points, since the head turns without them.
fn shoulder_ray(knuckle: Vec3, head: Pose, side: Side) -> Pose {
    let neck = head.transform_point(NECK_OFFSET);
    let reach = horizontal_part(knuckle - neck);
    let inward = (SHOULDER_OUT / reach.length().max(MIN_REACH)).asin() * side.x_sign();
    let yaw = yaw_of(reach) + inward;
    let ahead = reach.dot(forward(yaw));
    let rise = knuckle.y - (neck.y - SHOULDER_DOWN);
    Pose::looking(knuckle, yaw, rise.atan2(ahead))
}

impl HandSample {
    /// `None` unless the cameras see the hand. At the edge of their view a runtime goes on guessing
    /// joints, which are then valid but not tracked.
    pub fn from_joints(joints: &xr::HandJointLocations, head: Pose, side: Side) -> Option<Self> {
        let tracked_pose = |name: HandJoint| {
            let joint = &joints[name];
            if !joint
                .location_flags
                .contains(xr::SpaceLocationFlags::POSITION_TRACKED)
            {
                return None;
            }
            joint_pose(joint)
        };
        let palm = tracked_pose(HandJoint::PALM)?;
        let knuckle = tracked_pose(HandJoint::INDEX_PROXIMAL)?.position;
        let gap = tracked_pose(HandJoint::THUMB_TIP)?
            .position
            .distance(tracked_pose(HandJoint::INDEX_TIP)?.position);
        let fingertips = if gap <= PINCH_GAP_THRESHOLDS.start {
            Fingertips::Touching
        } else if gap >= PINCH_GAP_THRESHOLDS.end {
            Fingertips::Apart
        } else {
            Fingertips::Between
        };
        Some(Self {
            aim: shoulder_ray(knuckle, head, side),
            palm,
            palm_normal: palm.rotation * Vec3::NEG_Y,
            fingertips,
            fist: Fist::from_joints(joints).unwrap_or(Fist::Open),
        })
    }

    pub fn from_interaction(
        HandInteraction {
            aim,
            grip,
            strength,
            grasp,
        }: HandInteraction,
        side: Side,
    ) -> Self {
        let fingertips = if strength >= PINCH_STRENGTH_THRESHOLDS.end {
            Fingertips::Touching
        } else if strength <= PINCH_STRENGTH_THRESHOLDS.start {
            Fingertips::Apart
        } else {
            Fingertips::Between
        };
        Self {
            aim,
            palm: grip,
            palm_normal: grip.rotation * Vec3::NEG_X * side.x_sign(),
            fingertips,
            fist: Fist::new(
                grasp <= GRASP_THRESHOLDS.start,
                grasp >= GRASP_THRESHOLDS.end,
            ),
        }
    }
}

fn joint_pose(joint: &xr::HandJointLocation) -> Option<Pose> {
    rules::valid_pose(xr::SpaceLocation {
        location_flags: joint.location_flags,
        pose: joint.pose,
    })
}

/// The joints to draw, or `None` if any is missing.
pub fn skeleton(joints: &xr::HandJointLocations) -> Option<Skeleton> {
    let mut skeleton = Skeleton::default();
    for (drawn, joint) in skeleton.0.iter_mut().zip(joints) {
        *drawn = Joint {
            position: joint_pose(joint)?.position,
            radius: joint.radius,
        };
    }
    Some(skeleton)
}

#[cfg(test)]
mod tests {
    use glam::vec3;

    use super::*;

    const KNUCKLE: Vec3 = vec3(0.16, 1.45, -0.4);

    fn head(yaw: f32, pitch: f32) -> Pose {
        let neck = Pose::looking(vec3(0.0, 1.6, 0.08), yaw, pitch);
        Pose {
            position: neck.transform_point(-NECK_OFFSET),
            ..neck
        }
    }

    fn joints(gap: f32) -> xr::HandJointLocations {
        let at = |Vec3 { x, y, z }| xr::HandJointLocation {
            location_flags: xr::SpaceLocationFlags::from_raw(0b1111),
            pose: xr::Posef {
                position: xr::Vector3f { x, y, z },
                ..xr::Posef::IDENTITY
            },
            radius: 0.01,
        };
        let mut joints = [at(KNUCKLE); xr::HAND_JOINT_COUNT];
        joints[HandJoint::THUMB_TIP] = at(KNUCKLE + vec3(0.0, -0.05, -0.05));
        joints[HandJoint::INDEX_TIP] = at(KNUCKLE + vec3(0.0, gap - 0.05, -0.05));
        joints
    }

    #[test]
    fn an_arm_that_is_straight_ahead_aims_so_whatever_the_fingers_and_the_head_do() {
        for (gap, head, fingertips) in [
            (0.12, head(0.0, 0.0), Fingertips::Apart),
            (0.025, head(0.8, -0.4), Fingertips::Between),
            (0.007, head(-1.0, 0.3), Fingertips::Touching),
        ] {
            let sample = HandSample::from_joints(&joints(gap), head, Side::Right).unwrap();
            assert!(
                sample.aim.forward().abs_diff_eq(Vec3::NEG_Z, 1e-5),
                "{sample:?}"
            );
            assert_eq!(
                (sample.aim.position, sample.fingertips),
                (KNUCKLE, fingertips)
            );
        }
        let left = shoulder_ray(vec3(-0.16, 1.93, -0.4), head(0.0, 0.0), Side::Left);
        assert!(
            left.forward()
                .abs_diff_eq(vec3(0.0, 1.0, -1.0).normalize(), 1e-5)
        );
    }

    #[test]
    fn an_untracked_fingertip_gives_no_sample() {
        let mut joints = joints(0.0);
        joints[HandJoint::INDEX_TIP].location_flags =
            xr::SpaceLocationFlags::POSITION_VALID | xr::SpaceLocationFlags::ORIENTATION_VALID;
        assert!(HandSample::from_joints(&joints, head(0.0, 0.0), Side::Right).is_none());
    }

    #[test]
    fn a_runtimes_own_pinch_has_hysteresis_and_level_grips_have_their_palms_inward() {
        let sample = |strength, side| {
            let level = Pose::default();
            HandSample::from_interaction(
                HandInteraction {
                    aim: level,
                    grip: level,
                    strength,
                    grasp: 0.0,
                },
                side,
            )
        };
        assert_eq!(
            [0.0, 0.75, 1.0].map(|strength| sample(strength, Side::Left).fingertips),
            [Fingertips::Apart, Fingertips::Between, Fingertips::Touching]
        );
        assert_eq!(
            [Side::Left, Side::Right].map(|side| sample(0.0, side).palm_normal),
            [Vec3::X, Vec3::NEG_X]
        );
    }
}
