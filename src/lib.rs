//! Teleport and walking locomotion for VR, on levels that nobody prepared for it.
//!
//! With `default-features = false` this is the core alone: no renderer, no OpenXR, no window and no
//! C++. Make a [`World`] from triangles or from a loaded [`Level`], give a [`Simulation`] one
//! [`Input`] a frame, and draw its [`Output`].
//!
//! ```
//! use arcstep::glam::Vec3;
//! use arcstep::{Event, Input, Pose, Settings, Simulation, World};
//!
//! let corners = [(-20.0, -20.0), (-20.0, 20.0), (20.0, 20.0), (20.0, -20.0)];
//! let floor = corners.map(|(x, z)| Vec3::new(x, 0.0, z));
//! let world = World::from_triangles(&floor, &[[0, 1, 2], [0, 2, 3]])?;
//! let mut player = Simulation::new(world, Settings::default())?;
//!
//! let mut input = Input::default();
//! input.right.aim = Some(Pose::looking(Vec3::new(0.2, 1.2, -0.3), 0.0, 0.2));
//! let marker = player.step(&input, 1.0 / 90.0).landing().expect("the floor is a good landing");
//!
//! input.right.trigger = 1.0;
//! let mut arrived = None;
//! for _ in 0..30 {
//!     if let [Event::Teleport(stance), ..] = player.step(&input, 1.0 / 90.0).events[..] {
//!         arrived = Some(stance.feet);
//!     }
//! }
//! assert_eq!(arrived, Some(marker));
//! # Ok::<(), arcstep::Error>(())
//! ```
//!
//! The parts work alone too: [`World`] casts parabolas, polylines and splines, [`Judge`] gives the
//! verdict on one throw, and [`along_slope`], [`VelocityFollower`] and [`ContactDetector`] are the
//! pieces of walking.
//!
//! Units are metres, seconds and radians. +Y is up and -Z is forward, as in glTF and OpenXR.

#![warn(
    missing_docs,
    missing_debug_implementations,
    clippy::undocumented_unsafe_blocks
)]

mod body;
mod error;
mod level;
mod math;
mod memory;
mod pathfinding;
mod player;
mod progress;
pub mod settings;
mod teleport;
mod world;

#[cfg(feature = "play")]
mod audio;
#[cfg(feature = "play")]
mod audit;
#[cfg(feature = "play")]
mod canvas;
#[cfg(feature = "play")]
mod cli;
#[cfg(feature = "play")]
mod desk;
#[cfg(feature = "play")]
mod files;
#[cfg(feature = "play")]
mod game;
#[cfg(feature = "play")]
mod jobs;
#[cfg(feature = "play")]
mod lighting;
#[cfg(feature = "play")]
mod overlay;
#[cfg(feature = "play")]
mod plan;
#[cfg(feature = "play")]
mod platform;
#[cfg(feature = "play")]
mod record;
#[cfg(feature = "play")]
mod render;
#[cfg(feature = "play")]
mod session;
#[cfg(feature = "play")]
mod streaming;
#[cfg(feature = "play")]
mod terminal;
#[cfg(feature = "play")]
mod things;

pub use body::{Contact, ContactDetector, Phase, VelocityFollower, along_slope};
#[cfg(feature = "play")]
#[doc(hidden)]
pub use cli::run as run_program;
pub use error::{Error, ErrorKind, Problem};
pub use glam;
pub use level::{Level, LoadOptions, NamedPlace, Place, Up};
pub use math::Pose;
pub use player::{Aim, Axis, Event, Hand, Haptic, Input, Output, Simulation, Space, Stance};
pub use settings::Settings;
pub use teleport::{Anchor, Breach, Judge, Landing, Refusal, Verdict};
pub use world::{
    Door, Hit, LayerMask, MeshId, Motion, NodeId, NodeOptions, Parabola, Spline, World,
    WorldBuilder,
};

/// Runs the examples of the manual as tests.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryManual;
