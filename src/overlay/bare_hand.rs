//! Draws a bare hand from its tracked joints.

use std::ops::Range;

use glam::Vec3;

use super::theme;
use super::ui_state::{BareHand, Joint};
use crate::canvas::Canvas;
use crate::math::Pose;

const WRIST: usize = 1;
/// Each finger's joints, from the metacarpal to the tip.
const FINGERS: [Range<usize>; 5] = [2..6, 6..11, 11..16, 16..21, 21..26];
/// The thumb and the index finger, whose tips are coloured to show that they are the control.
const PINCHING_FINGERS: usize = 2;
/// A pale grey is nobody's skin, and so can be anybody's hand.
const HAND_COLOUR: Vec3 = Vec3::new(0.5, 0.53, 0.58);
/// Joint radii are clamped to this range, since runtimes give anything from zero to a whole
/// wrist's.
const JOINT_RADIUS_RANGE: Range<f32> = 0.007..0.02;
/// The radius of the sphere that stands for a hand without joints.
const FALLBACK_RADIUS: f32 = 0.025;
/// The profile of a unit sphere, a little enlarged so that it covers the end of a bone.
const SPHERE_PROFILE: [(f32, f32); 7] = [
    (-1.0, 0.0),
    (-0.87, 0.51),
    (-0.5, 0.88),
    (0.0, 1.02),
    (0.5, 0.88),
    (0.87, 0.51),
    (1.0, 0.0),
];

/// Draws a tapered cylinder, with a sphere on its far end.
fn draw_bone(canvas: &mut Canvas, from: Joint, to: Joint, colour: Vec3) {
    let (along, length) = (to.position - from.position).normalize_and_length();
    canvas.lathe(
        from.position,
        along,
        &[(0.0, from.radius), (length, to.radius)],
        colour,
    );
    canvas.lathe(to.position, along * to.radius, &SPHERE_PROFILE, colour);
}

/// Draws the hand. `palm` is in world space, and `tip_colour` is for fingertips that are apart.
pub fn draw(
    canvas: &mut Canvas,
    hand: &BareHand,
    palm: &Pose,
    world_from_stage: Pose,
    tip_colour: Vec3,
) {
    let tip_colour = if hand.is_pinching {
        theme::MARKER
    } else {
        tip_colour
    };
    let Some(skeleton) = &hand.skeleton else {
        return canvas.lathe(
            palm.position,
            Vec3::Y * FALLBACK_RADIUS,
            &SPHERE_PROFILE,
            tip_colour,
        );
    };
    let joints = skeleton.0.map(|joint| Joint {
        position: world_from_stage.transform_point(joint.position),
        radius: joint
            .radius
            .clamp(JOINT_RADIUS_RANGE.start, JOINT_RADIUS_RANGE.end),
    });
    canvas.lathe(
        joints[WRIST].position,
        palm.forward() * joints[WRIST].radius,
        &SPHERE_PROFILE,
        HAND_COLOUR,
    );
    for (finger_index, finger) in FINGERS.into_iter().enumerate() {
        draw_bone(canvas, joints[WRIST], joints[finger.start], HAND_COLOUR);
        for index in finger.start + 1..finger.end {
            let is_control = finger_index < PINCHING_FINGERS && index + 1 == finger.end;
            draw_bone(
                canvas,
                joints[index - 1],
                joints[index],
                if is_control { tip_colour } else { HAND_COLOUR },
            );
        }
    }
}
