//! A line for a player who can't see the terminal.

/// It stays for these seconds, and longer by the time that it takes to read.
const SECONDS: f32 = 3.0;
const CHARACTERS_READ_A_SECOND: f32 = 15.0;

pub struct Notice {
    pub text: String,
    seconds_left: f32,
}

impl Notice {
    pub fn new(text: String) -> Self {
        Self {
            seconds_left: SECONDS + text.len() as f32 / CHARACTERS_READ_A_SECOND,
            text,
        }
    }

    /// Lets `dt` seconds pass, and returns whether it has been there for long enough.
    pub fn tick(&mut self, dt: f32) -> bool {
        self.seconds_left -= dt;
        self.seconds_left <= 0.0
    }
}
