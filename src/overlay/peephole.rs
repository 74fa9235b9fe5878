//! The see-through hole in a wall, which shows the landing marker while the arc goes through that
//! wall.

use glam::Vec3;

use super::theme::ACCENT;
use crate::canvas::{Canvas, Layer, Plane};
use crate::math::{Pose, yaw_of};
use crate::player::Output;

/// The hole is this much deeper than the wall on each side, for handles and for the wall round a
/// door. A face at exactly this distance would flicker, so it is no round number.
const DEPTH_MARGIN: f32 = 0.173;
/// The hole is centred on a point this high over the marker, so that some of the room shows too.
const HEIGHT_ABOVE_MARKER: f32 = 0.3;
/// Half the width of the hole's rim.
const RIM_HALF_WIDTH: f32 = 0.015;

/// A cylinder that is cut out of a wall, with its axis along the wall's normal.
pub struct Peephole {
    /// The hole's centre, midway through the wall.
    pub centre: Vec3,
    pub normal: Vec3,
    pub half_depth: f32,
}

impl Peephole {
    pub const RADIUS: f32 = 0.65;

    /// The hole for this frame's breach, if there is one. It is on the line of sight to the end of
    /// the arc, which is not where the arc itself passes.
    pub fn from_output(output: &Output) -> Option<Self> {
        let verdict = output.aim?.verdict;
        let breach = verdict.breach?;
        let wall_centre = breach.point - breach.normal * breach.thickness / 2.0;
        let head = output.stance.head;
        let sight = verdict.line().last()? + Vec3::Y * HEIGHT_ABOVE_MARKER - head;
        let t = (wall_centre - head).dot(breach.normal) / sight.dot(breach.normal);
        Some(Self {
            centre: if t.is_finite() {
                head + sight * t
            } else {
                wall_centre
            },
            normal: breach.normal,
            half_depth: breach.thickness / 2.0 + DEPTH_MARGIN,
        })
    }

    pub(super) fn draw_rim(&self, canvas: &mut Canvas) {
        let rim_centre = self.centre + self.normal * self.half_depth;
        let plane = Plane::from_pose(Pose::looking(rim_centre, yaw_of(-self.normal), 0.0), 1.0);
        canvas.ring(
            Layer::World,
            &plane,
            Self::RADIUS - RIM_HALF_WIDTH..Self::RADIUS + RIM_HALF_WIDTH,
            ACCENT.extend(1.0),
        );
    }
}
