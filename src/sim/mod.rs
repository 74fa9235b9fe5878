//! The simulation: input and a time step to output. It has no clock, no files and no randomness.

mod assist;
pub(crate) mod autopilot;
pub(crate) mod body;
mod contact;
mod controls;
mod footing;
mod input;
mod judge;
pub(crate) mod menu;
mod motion;
mod output;
mod rig;
mod simulation;
mod start;
mod steady;
mod transit;
mod visit;
pub(crate) mod walker;

pub use contact::{Contact, ContactDetector, Phase};
pub use input::{Axis, Hand, Input, Pose, Space};
pub use judge::{Judge, Landing, Refusal, Verdict};
pub use motion::{VelocityFollower, along_slope};
pub use output::{Aim, Event, Haptic, Output, Stance};
pub use simulation::Simulation;
#[cfg(feature = "play")]
pub(crate) use {judge::Anchor, output::Action};
