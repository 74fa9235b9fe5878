//! What is round a place, and whether that is the inside of a solid object.

use std::f32::consts::FRAC_PI_4;

use glam::Vec3;

use super::{Body, PAST_THE_BOUNDS};
use crate::math::forward;
use crate::world::{Filter, Hit};

/// Of the eight rays, this many must meet the backs of faces. A few stray ones are only a mistake
/// in the model.
const BACKS_OF_A_SOLID: usize = 3;
/// The probe for the side of the floor that the feet are on. It is long enough for a floor that is
/// a few sheets thick.
const PROBE_ABOVE: f32 = 0.05;
const PROBE_BELOW: f32 = 0.1;

/// What eight level rays and one upward ray from a place meet.
pub struct Surroundings {
    pub around: [Option<Hit>; 8],
    pub above: Option<Hit>,
    /// What is above is a sky dome, whose faces may point either way.
    pub under_sky: bool,
}

impl Surroundings {
    pub fn of(body: &Body, feet: Vec3) -> Self {
        let waist = body.capsule(feet).base;
        let far = body.world.bounds.size().length() + PAST_THE_BOUNDS;
        let look = |direction: Vec3| body.obstacle_between(waist, waist + direction * far);
        let above = look(Vec3::Y);
        Self {
            around: std::array::from_fn(|index| look(forward(index as f32 * FRAC_PI_4))),
            above,
            under_sky: above.is_some_and(|hit| body.is_backdrop(&hit)),
        }
    }

    /// Inside a solid object, nothing escapes and the backs of its faces show. `inside_out` is for
    /// levels whose faces are all wound the other way.
    pub fn is_buried(&self, inside_out: bool) -> bool {
        let is_closed =
            !self.under_sky && self.above.is_some() && self.around.iter().all(Option::is_some);
        let backs = self
            .around
            .iter()
            .flatten()
            .filter(|hit| hit.from_behind != inside_out);
        is_closed && backs.count() >= BACKS_OF_A_SOLID
    }

    /// A box's bottom often coincides with the floor that it stands on, so one hit can't tell.
    pub fn has_front_face_under(body: &Body, feet: Vec3) -> bool {
        let fronts = Filter {
            backs: false,
            ..body.ground
        };
        body.world
            .cast_segment(
                feet + Vec3::Y * PROBE_ABOVE,
                feet - Vec3::Y * PROBE_BELOW,
                fronts,
            )
            .is_some()
    }

    /// Whether the level's faces are wound the wrong way, to judge by the ground under these feet.
    #[cfg(feature = "play")]
    pub fn is_inside_out(body: &Body, feet: Vec3) -> bool {
        body.ground_at(feet, PROBE_ABOVE, PROBE_BELOW).is_some()
            && !Self::has_front_face_under(body, feet)
    }

    /// Whether a solid object has closed round feet that stand on the ground.
    pub fn bury(body: &Body, feet: Vec3) -> bool {
        // Without a floor of its own under it, a closed mesh seen from inside may well be a room.
        Self::has_front_face_under(body, feet) && Self::of(body, feet).is_buried(false)
    }
}
