//! A bare hand, from its joints.

use std::ops::Range;

use glam::Vec3;

use super::chrome::{BareHand, Joint};
use crate::canvas::Canvas;
use crate::math::Pose;

const WRIST: usize = 1;
/// Each from the joint in the palm to the tip.
const FINGERS: [Range<usize>; 5] = [2..6, 6..11, 11..16, 16..21, 21..26];
/// The thumb and the index finger, whose tips are coloured to show that they are the control.
const PINCHING_FINGERS: usize = 2;
/// A pale grey is nobody's skin, and so can be anybody's hand.
const GLOVE: Vec3 = Vec3::new(0.5, 0.53, 0.58);
const PINCHED: Vec3 = Vec3::new(1.0, 0.72, 0.1);
/// Runtimes give radii from nothing to a whole wrist's.
const RADII: Range<f32> = 0.007..0.02;
/// The ball that stands for a hand without joints.
const WHOLE_HAND: f32 = 0.025;
/// A ball of radius 1, a little swollen so that it covers the end of a rod.
const BALL: [(f32, f32); 7] = [
    (-1.0, 0.0),
    (-0.87, 0.51),
    (-0.5, 0.88),
    (0.0, 1.02),
    (0.5, 0.88),
    (0.87, 0.51),
    (1.0, 0.0),
];

/// A tapering rod, with a ball on its far end.
fn bone(canvas: &mut Canvas, from: Joint, to: Joint, colour: Vec3) {
    let (along, length) = (to.position - from.position).normalize_and_length();
    canvas.lathe(
        from.position,
        along,
        &[(0.0, from.radius), (length, to.radius)],
        colour,
    );
    canvas.lathe(to.position, along * to.radius, &BALL, colour);
}

/// `palm` is in world space, and `tip` is the colour of fingertips that are apart.
pub fn draw(canvas: &mut Canvas, hand: &BareHand, palm: &Pose, world_from_stage: Pose, tip: Vec3) {
    let tip = if hand.pinches { PINCHED } else { tip };
    let Some(skeleton) = &hand.skeleton else {
        return canvas.lathe(palm.position, Vec3::Y * WHOLE_HAND, &BALL, tip);
    };
    let joints = skeleton.0.map(|joint| Joint {
        position: world_from_stage.transform_point(joint.position),
        radius: joint.radius.clamp(RADII.start, RADII.end),
    });
    canvas.lathe(
        joints[WRIST].position,
        palm.forward() * joints[WRIST].radius,
        &BALL,
        GLOVE,
    );
    for (number, finger) in FINGERS.into_iter().enumerate() {
        bone(canvas, joints[WRIST], joints[finger.start], GLOVE);
        for index in finger.start + 1..finger.end {
            let is_control = number < PINCHING_FINGERS && index + 1 == finger.end;
            bone(
                canvas,
                joints[index - 1],
                joints[index],
                if is_control { tip } else { GLOVE },
            );
        }
    }
}
