//! What every mode of play shares: stepping the game, and composing its frames.

pub mod compose;
mod frame_count;
mod live;
mod notice;
mod offscreen;
mod recorder;
mod screenshot;

pub use frame_count::FrameCount;
pub use live::{Launch, Session};
pub use offscreen::Offscreen;
pub use recorder::FrameRecorder;
