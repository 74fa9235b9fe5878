//! The comfort vignette: darkening the edges of the view during smooth motion, which keeps people
//! from feeling ill.

/// The vignette is full from this speed on, in metres a second.
const FULL_SPEED: f32 = 2.5;
/// Motion that the player did not ask for is worse, so a ride has at least this much, from these
/// metres or radians a second on.
const CARRIED: f32 = 0.6;
pub const NOTICED_SPEED: f32 = 0.03;
pub const NOTICED_TURN: f32 = 0.03;
/// Time constants: the vignette closes before the motion is felt, and opens slowly enough not to
/// flash.
const CLOSING: f32 = 0.04;
const OPENING: f32 = 0.15;
/// A weaker vignette than this can't be seen, and would only cost a pass over the image.
const UNSEEN: f32 = 1e-3;

/// The strength that the vignette should reach. `swept` is a dash or a smooth turn, which need all
/// of it.
pub fn wanted(speed: f32, swept: bool, carried: bool) -> f32 {
    if swept {
        return 1.0;
    }
    (speed / FULL_SPEED).clamp(if carried { CARRIED } else { 0.0 }, 1.0)
}

/// The vignette after `dt` seconds.
pub fn after(vignette: f32, target: f32, dt: f32) -> f32 {
    let time_constant = if target > vignette { CLOSING } else { OPENING };
    let eased = target + (vignette - target) * (-dt / time_constant).exp();
    if eased < UNSEEN { 0.0 } else { eased }
}
