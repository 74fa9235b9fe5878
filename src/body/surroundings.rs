//! Ray casts round a place, which tell whether it is inside a solid object.

use std::f32::consts::FRAC_PI_4;

use glam::Vec3;

use super::{BOUNDS_MARGIN, Body};
use crate::math::forward;
use crate::world::{Filter, Hit};

/// Of the eight rays, this many must hit backfaces inside a solid. A few stray ones are only a
/// mistake in the model.
const MIN_BACKFACES_IN_SOLID: usize = 3;
/// The ends of the ray that finds which side of the floor the feet are on. It is long enough for a
/// floor that is a few sheets thick.
const PROBE_ABOVE: f32 = 0.05;
const PROBE_BELOW: f32 = 0.1;

/// The hits of eight horizontal rays and one upward ray from a place.
pub struct Surroundings {
    pub around: [Option<Hit>; 8],
    pub above: Option<Hit>,
    /// Whether the upward ray hit a sky dome, whose faces may point either way.
    pub under_sky: bool,
}

impl Surroundings {
    pub fn probe(body: &Body, feet: Vec3) -> Self {
        let waist = body.capsule(feet).base;
        let ray_length = body.world.bounds.size().length() + BOUNDS_MARGIN;
        let cast = |direction: Vec3| body.obstacle_between(waist, waist + direction * ray_length);
        let above = cast(Vec3::Y);
        Self {
            around: std::array::from_fn(|index| cast(forward(index as f32 * FRAC_PI_4))),
            above,
            under_sky: above.is_some_and(|hit| body.is_backdrop(&hit)),
        }
    }

    /// Whether the place is inside a solid object, where no ray escapes and backfaces show.
    /// `inside_out` is for levels whose winding is all reversed.
    pub fn is_inside_solid(&self, inside_out: bool) -> bool {
        let is_closed =
            !self.under_sky && self.above.is_some() && self.around.iter().all(Option::is_some);
        let backfaces = self
            .around
            .iter()
            .flatten()
            .filter(|hit| hit.is_backface != inside_out);
        is_closed && backfaces.count() >= MIN_BACKFACES_IN_SOLID
    }

    /// Whether any front face is under the feet. A box's bottom often coincides with the floor that
    /// it stands on, so the first hit alone can't tell.
    pub fn has_front_face_under(body: &Body, feet: Vec3) -> bool {
        let front_faces = Filter {
            backfaces: false,
            ..body.ground
        };
        body.world
            .cast_segment(
                feet + Vec3::Y * PROBE_ABOVE,
                feet - Vec3::Y * PROBE_BELOW,
                front_faces,
            )
            .is_some()
    }

    /// Whether the level's faces are wound the wrong way, to judge by the ground under these feet.
    #[cfg(feature = "play")]
    pub fn is_inside_out(body: &Body, feet: Vec3) -> bool {
        body.ground_at(feet, PROBE_ABOVE, PROBE_BELOW).is_some()
            && !Self::has_front_face_under(body, feet)
    }

    /// Whether a solid object encloses feet that stand on the ground.
    pub fn encloses_feet(body: &Body, feet: Vec3) -> bool {
        // Without a floor of its own under it, a closed mesh seen from inside may well be a room.
        Self::has_front_face_under(body, feet) && Self::probe(body, feet).is_inside_solid(false)
    }
}
