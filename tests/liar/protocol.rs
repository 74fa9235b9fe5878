//! What a test and the liar tell each other, through files in the folder that `LIAR_FOLDER` names.

use serde::{Deserialize, Serialize};

/// The test writes [`Lies`] here, and may replace them during play.
pub const LIES_FILE: &str = "lies.json";
/// The liar adds a line here for each call that a test may ask about.
pub const CALLS_FILE: &str = "calls.txt";
/// The liar writes the last frame's two [`EyeDepth`]s here.
pub const DEPTH_FILE: &str = "depth.json";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Lies {
    /// The paths of the real libraries.
    pub runtime: String,
    pub driver: String,
    /// Extensions to list, of which the real runtime never hears.
    pub extensions: Vec<String>,
    /// What to say of the wearer, in an event at each change.
    pub is_worn: Option<bool>,
    pub controllers_have_no_pose: bool,
    /// The width and the depth of the STAGE space's bounds, with an event at each change. Zeros say
    /// that there are none.
    pub play_area: Option<[f32; 2]>,
    /// The x and z of the STAGE space's origin, from where it really is.
    pub stage_offset: [f32; 2],
    /// The call that answers `XR_ERROR_RUNTIME_FAILURE`.
    pub failing_call: Option<String>,
    pub refuses_depth_images: bool,
    pub refuses_depth_layer: bool,
    pub captures_depth: bool,
    pub display: Option<Display>,
    /// Whether the driver has a second queue family, which can only copy.
    pub has_transfer_queue: bool,
    pub memory_budget_mb: Option<u64>,
}

/// A display and a GPU on a clock of their own, so that no test depends on the machine's speed.
/// Loads are fractions of the display's period.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Display {
    pub hertz: f32,
    /// The load of a frame at full resolution. It goes with the pixels.
    pub gpu_load: f32,
    /// A frame is missed if this leaves it no room.
    pub compositor_load: f32,
    pub holds_half_rate: bool,
}

/// One eye's part of the depth layer, as a runtime would understand it.
#[derive(Serialize, Deserialize)]
pub struct EyeDepth {
    pub position: [f32; 3],
    pub rotation: [f32; 4],
    /// The tangents of the left, right, lower and upper edge.
    pub tangents: [f32; 4],
    /// How far ahead of the eye each pixel is, row by row from the top.
    pub metres: Vec<Vec<f32>>,
}
