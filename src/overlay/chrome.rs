//! What the platform adds to the game's own state.

/// What the controllers in use call their controls. Pairs are for the left and the right hand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ControlNames {
    pub trigger: &'static str,
    pub axis: Option<&'static str>,
    pub undo: [Option<&'static str>; 2],
    pub menu: [Option<&'static str>; 2],
}

#[derive(Clone, Copy, Default)]
pub struct Timings {
    pub frame_ms: f32,
    pub cpu_ms: f32,
    pub gpu_ms: f32,
}

#[derive(Clone, Copy, Default)]
pub struct Chrome<'a> {
    pub headset: bool,
    /// Somebody is at the controls, so hints are worth showing.
    pub interactive: bool,
    pub controls: Option<ControlNames>,
    /// The lines of the list of keys, while it is shown.
    pub help: Option<&'a [&'a str]>,
    pub banner: Option<&'a str>,
    pub notice: Option<&'a str>,
    pub timings: Timings,
}
