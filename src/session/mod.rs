//! What every way of playing shares: loading a level, stepping the game, and composing its frames.

mod browse;
mod frame_count;
mod keeper;
mod lighting;
mod live;
mod loader;
mod looks;
mod notice;
mod offscreen;
mod painter;
mod screenshot;
mod setup;
mod shelf;
mod task;
mod watch;

pub use frame_count::FrameCount;
pub use live::{Launch, Session};

pub use lighting::SettledLight;
pub use offscreen::Offscreen;
pub use painter::{Painter, Scene};
pub use setup::{Floorless, Prepared, Setup, complaints};
pub use task::{Task, on_spare_cores};
pub use watch::Loading;
