//! A timed message in the view, for a player who can't see the terminal.

/// A notice stays for these seconds, and longer by the time that it takes to read.
const MIN_SECONDS: f32 = 3.0;
const CHARACTERS_READ_PER_SECOND: f32 = 15.0;

pub struct Notice {
    pub text: String,
    seconds_left: f32,
}

impl Notice {
    pub fn new(text: String) -> Self {
        Self {
            seconds_left: MIN_SECONDS + text.len() as f32 / CHARACTERS_READ_PER_SECOND,
            text,
        }
    }

    /// Lets `dt` seconds pass, and returns whether the notice has expired.
    pub fn tick(&mut self, dt: f32) -> bool {
        self.seconds_left -= dt;
        self.seconds_left <= 0.0
    }
}
