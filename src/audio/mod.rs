//! Sound, synthesised while it plays. The game knows nothing of it.
//!
//! ```text
//! Game ──cues──▶ Cue ──patches──▶ layers ──synth──▶ mono ──binaural──▶ mixer ──▶ speaker, soundtrack
//! ```

mod binaural;
mod cues;
mod device;
mod mixer;
mod patches;
mod soundtrack;
mod speaker;
mod synth;

pub use soundtrack::Soundtrack;
pub use speaker::{Speaker, find_device};

/// Samples a second, for each ear. The system converts them for a device that has another rate.
const SAMPLE_RATE: u32 = 48_000;
const SAMPLE_SECONDS: f32 = 1.0 / SAMPLE_RATE as f32;

/// A sample for the left ear and one for the right, each from -1 to 1.
type Stereo = [f32; 2];
