//! The hole through which a player sees their marker, while the arc goes through a wall.

use glam::Vec3;

use super::card::ACCENT;
use crate::canvas::{Canvas, Layer, Sheet};
use crate::math::{Pose, yaw_of};
use crate::player::Output;

/// It takes this much more than the wall on each side, for handles and for the wall round a door. A
/// face at exactly this distance would flicker, so it is no round number.
const MOULDINGS: f32 = 0.173;
/// It is centred on what stands this high on the marker, so that some of the room shows too.
const OVER_THE_MARKER: f32 = 0.3;
/// Half the width of its rim.
const RIM: f32 = 0.015;

pub struct Peephole {
    /// In the middle of the wall.
    pub centre: Vec3,
    pub normal: Vec3,
    pub half_depth: f32,
}

impl Peephole {
    pub const RADIUS: f32 = 0.65;

    /// It is on the line of sight to the end of the arc, which is not where the arc itself passes.
    pub fn of(output: &Output) -> Option<Self> {
        let verdict = output.aim?.verdict;
        let breach = verdict.breach?;
        let middle = breach.point - breach.normal * breach.thickness / 2.0;
        let eye = output.stance.head;
        let sight = verdict.line().last()? + Vec3::Y * OVER_THE_MARKER - eye;
        let share = (middle - eye).dot(breach.normal) / sight.dot(breach.normal);
        Some(Self {
            centre: if share.is_finite() {
                eye + sight * share
            } else {
                middle
            },
            normal: breach.normal,
            half_depth: breach.thickness / 2.0 + MOULDINGS,
        })
    }

    pub(super) fn draw_rim(&self, canvas: &mut Canvas) {
        let before_the_wall = self.centre + self.normal * self.half_depth;
        let sheet = Sheet::at(
            Pose::looking(before_the_wall, yaw_of(-self.normal), 0.0),
            1.0,
        );
        canvas.ring(
            Layer::World,
            &sheet,
            Self::RADIUS - RIM..Self::RADIUS + RIM,
            ACCENT.extend(1.0),
        );
    }
}
