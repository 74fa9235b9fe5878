//! Origin rebasing for levels at map coordinates. At 5,000 km an f32 counts in half metres, so such
//! a level is moved to its own middle while its transforms are still in f64.

use std::fmt;

use glam::{Affine3A, DAffine3, DVec3, Vec3};

/// Nearer than this an f32 is good to a tenth of a millimetre, so the file's numbers are kept.
const REBASE_DISTANCE: f64 = 1024.0;

/// The offset in whole metres that can be subtracted from `point`, or zero if that is near the
/// origin anyway.
pub fn rebase_offset(point: DVec3) -> DVec3 {
    if point.is_finite() && point.abs().max_element() > REBASE_DISTANCE {
        return point.round();
    }
    DVec3::ZERO
}

/// Converts a transform into the file's coordinates to an f32 one into a world that has this
/// origin.
pub fn rebase(origin: DVec3, mut transform: DAffine3) -> Affine3A {
    transform.translation -= origin;
    Affine3A::from_mat3_translation(transform.matrix3.as_mat3(), transform.translation.as_vec3())
}

/// A point of a world, to be shown to people in the coordinates of its file.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(
    not(feature = "play"),
    expect(dead_code, reason = "only the program shows points")
)]
pub struct FilePoint {
    pub origin: DVec3,
    pub in_world: Vec3,
}

/// Prints `(x, y, z)`, rounded to centimetres.
impl fmt::Display for FilePoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rounded = (self.in_world * 100.0).round() / 100.0;
        // Adding the origin also turns -0 into 0.
        let [x, y, z] = (self.origin + rounded.as_dvec3()).to_array();
        write!(f, "({x:.2}, {y:.2}, {z:.2})")
    }
}

impl serde::Serialize for FilePoint {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        /// The digits past a micrometre are noise.
        const STEPS_PER_METRE: f64 = 1e6;

        if self.origin == DVec3::ZERO {
            return self.in_world.serialize(to);
        }
        let exact = self.origin + self.in_world.as_dvec3();
        ((exact * STEPS_PER_METRE).round() / STEPS_PER_METRE).serialize(to)
    }
}
