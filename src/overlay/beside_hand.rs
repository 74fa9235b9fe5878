//! Places a card beside a hand, but never out of view. Hands mostly hang below what a headset shows.

use std::ops::RangeInclusive;

use glam::{Quat, Vec2, Vec3};

use super::theme;
use crate::canvas::Plane;
use crate::math::Pose;
use crate::settings::Side;

const DISTANCES: RangeInclusive<f32> = 0.55..=0.8;
/// A hand that is not tracked is taken to be here, in view space.
const UNTRACKED_HAND: Vec3 = Vec3::new(0.0, -0.5, -0.5);

/// Where a card's centre goes. Angles are in radians, to the right and up.
pub struct Placement {
    /// The angles from the right hand to the card. For the left they are mirrored.
    pub offset: Vec2,
    /// The least and the greatest angles from the line of sight.
    pub limits: [Vec2; 2],
}

impl Placement {
    /// The card's plane, whose unit is a line's height.
    pub fn plane(&self, camera: Vec3, view: Quat, side: Side, hand: Option<Vec3>) -> Plane {
        let in_view = hand.map_or(UNTRACKED_HAND, |hand| view.inverse() * (hand - camera));
        let towards = Pose::looking_at(Vec3::ZERO, in_view);
        let [min, max] = self.limits;
        let offset = self.offset * Vec2::new(side.x_sign(), 1.0);
        let angles = (Vec2::new(-towards.yaw(), towards.pitch()) + offset).clamp(min, max);
        let direction = view * Pose::looking(Vec3::ZERO, -angles.x, angles.y).forward();
        let distance = in_view.length().clamp(*DISTANCES.start(), *DISTANCES.end());
        // A card that is parallel to the picture keeps its lines level at the edge of the view.
        let head = Pose::new(camera, view);
        let pose = Pose::looking(camera + direction * distance, head.yaw(), head.pitch());
        Plane::from_pose(pose, theme::NORMAL_TEXT * distance)
    }
}
