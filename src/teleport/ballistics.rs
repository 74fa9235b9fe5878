//! The throws that reach a given point.

use glam::Vec3;

use crate::math::horizontal_part;
use crate::settings::ArcSettings;

/// This epsilon keeps the ballistics finite without gravity, and for a throw straight up or down.
const EPSILON: f32 = 1e-3;

/// The launch velocities of the low and the high ballistic arc through `offset`, if it is within
/// range.
pub fn launch_velocities(arc: &ArcSettings, offset: Vec3) -> impl Iterator<Item = Vec3> + use<> {
    let speed = arc.speed;
    let gravity = arc.gravity.max(EPSILON);
    let direction = horizontal_part(offset).normalize_or(Vec3::X);
    let distance = horizontal_part(offset).length().max(EPSILON);
    let drop_term = gravity * distance * distance + 2.0 * offset.y * speed * speed;
    let root = (speed.powi(4) - gravity * drop_term).sqrt();
    let rises = [
        drop_term / (speed * speed + root),
        (speed * speed + root) / gravity,
    ];
    let possible = rises.into_iter().filter(|rise| rise.is_finite());
    possible.map(move |rise| (direction * distance + Vec3::Y * rise).normalize() * speed)
}
