//! Darkening the edges of the view during smooth motion, which keeps people from feeling ill.

/// It is full from this speed on, in metres a second.
const FULL_SPEED: f32 = 2.5;
/// Time constants: it closes before the motion is felt, and opens slowly enough not to flash.
const CLOSING: f32 = 0.04;
const OPENING: f32 = 0.15;
/// Less than this can't be seen, and would only cost a pass over the picture.
const UNSEEN: f32 = 1e-3;

/// The vignette after `dt` seconds. `swept` is a dash or a smooth turn, which need all of it.
pub fn after(vignette: f32, speed: f32, swept: bool, dt: f32) -> f32 {
    let wanted = if swept {
        1.0
    } else {
        (speed / FULL_SPEED).min(1.0)
    };
    let lag = if wanted > vignette { CLOSING } else { OPENING };
    let eased = wanted + (vignette - wanted) * (-dt / lag).exp();
    if eased < UNSEEN { 0.0 } else { eased }
}
