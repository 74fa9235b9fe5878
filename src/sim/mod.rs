//! The simulation: input and a time step to output. It has no clock, no files and no randomness.

pub(crate) mod autopilot;
mod controls;
mod input;
pub(crate) mod menu;
mod output;
mod rig;
mod simulation;
mod steady;
mod transit;
mod visit;

pub use crate::body::{Phase, along_slope};
pub use crate::teleport::{Judge, Landing, Refusal};
pub use input::{Axis, Hand, Input, Pose, Space};
#[cfg(feature = "play")]
pub(crate) use output::Action;
pub use output::{Aim, Event, Haptic, Output, Stance};
pub use simulation::Simulation;
