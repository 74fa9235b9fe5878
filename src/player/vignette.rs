//! The comfort vignette: darkening the edges of the view during smooth motion, which keeps people
//! from feeling ill.

/// The vignette is full from this speed on, in metres a second.
const FULL_SPEED: f32 = 2.5;
/// Motion that the player did not ask for is worse, so a ride has at least this much, from these
/// metres or radians a second on.
const MIN_RIDE_STRENGTH: f32 = 0.6;
pub const MIN_RIDE_SPEED: f32 = 0.03;
pub const MIN_RIDE_TURN_RATE: f32 = 0.03;
/// Time constants: the vignette closes before the motion is felt, and opens slowly enough not to
/// flash.
const CLOSING_TIME_CONSTANT: f32 = 0.04;
const OPENING_TIME_CONSTANT: f32 = 0.15;
/// A weaker vignette than this can't be seen, and would only cost a pass over the image.
const MIN_VISIBLE_STRENGTH: f32 = 1e-3;

/// The strength that the vignette should reach. `swept` is a dash or a smooth turn, which need all
/// of it.
pub fn target_strength(speed: f32, swept: bool, carried: bool) -> f32 {
    if swept {
        return 1.0;
    }
    (speed / FULL_SPEED).clamp(if carried { MIN_RIDE_STRENGTH } else { 0.0 }, 1.0)
}

/// The vignette after `dt` seconds.
pub fn ease(vignette: f32, target: f32, dt: f32) -> f32 {
    let time_constant = if target > vignette {
        CLOSING_TIME_CONSTANT
    } else {
        OPENING_TIME_CONSTANT
    };
    let eased = target + (vignette - target) * (-dt / time_constant).exp();
    if eased < MIN_VISIBLE_STRENGTH {
        0.0
    } else {
        eased
    }
}
