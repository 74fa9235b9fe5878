//! The player: input and a time step to output. It has no clock, no files and no randomness, and
//! knows nothing of menus, hints or exhibitions.

mod aimer;
mod button;
mod catch_up;
mod controls;
mod eye_level;
mod head_collision;
mod history;
mod input;
mod locomotion;
mod output;
mod ride;
mod rig;
mod simulation;
mod stature;
mod stuck;
#[cfg(test)]
mod tests;
mod transit;
mod vignette;

pub use input::{Axis, Hand, Input, Space};
pub use output::{Aim, Event, Haptic, Output, Stance};
pub use simulation::Simulation;
#[cfg(feature = "play")]
pub use {button::Button, simulation::InputFocus};
