//! What the simulation does for the player unasked. These are no settings: only an old recording
//! goes without them.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Care {
    /// Play begins once the headset is on, and not as soon as it is tracked.
    pub waits_for_wearer: bool,
    /// The body goes to a head that has passed over something low.
    pub catches_up: bool,
    /// The eyes are kept out of ceilings wherever the body fits.
    pub lowers_eyes: bool,
    /// The seconds without ground after which undo helps, even with no teleport to take back.
    pub longest_stumble: f32,
    /// The seconds after which a fall with nothing below is ended.
    pub longest_fall: f32,
}

impl Care {
    pub const FULL: Self = Self {
        waits_for_wearer: true,
        catches_up: true,
        lowers_eyes: true,
        longest_stumble: 0.5,
        // About 8 m: enough to see what has happened, and over before it makes anyone ill.
        longest_fall: 1.25,
    };
}
