//! How much searching a frame may do. It is counted and not timed, so that a replay does the same.

/// The cost of each operation in tenths of a microsecond: about what it takes in an indoor level on
/// a slow core.
const STRIDE: i64 = 40;
const NEW_STAND: i64 = 20;
const VISIT: i64 = 3;
/// The budget for each second of play, which makes 0.7 ms of a frame at 90 Hz.
const EACH_SECOND: f32 = 630_000.0;
/// A longer frame gets no more, or one hitch would lead to the next.
const LONGEST_FRAME: f32 = 0.1;

/// The search work that is left in this frame.
#[derive(Default)]
pub struct Effort {
    left: i64,
}

impl Effort {
    pub fn for_a_frame(dt: f32) -> Self {
        Self {
            left: (dt.min(LONGEST_FRAME) * EACH_SECOND) as i64,
        }
    }

    pub fn is_spent(&self) -> bool {
        self.left <= 0
    }

    /// Lends half of what is left to `work`.
    pub fn halved<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let reserved = self.left.max(0) / 2;
        self.left -= reserved;
        let outcome = work(self);
        self.left += reserved;
        outcome
    }

    pub fn spend_on_strides(&mut self, steps: u32) {
        self.left -= STRIDE * i64::from(steps);
    }

    pub fn spend_on_a_stand(&mut self) {
        self.left -= NEW_STAND;
    }

    pub fn spend_on_a_visit(&mut self) {
        self.left -= VISIT;
    }
}
