//! How much searching a frame may do. It is counted and not timed, so that a replay does the same.

/// The cost of each operation in tenths of a microsecond: about what it takes in an indoor level on
/// a slow core.
const STRIDE_COST: i64 = 40;
const NEW_NODE_COST: i64 = 20;
const VISIT_COST: i64 = 3;
/// The budget for each second of play, which makes 0.7 ms of a frame at 90 Hz.
const BUDGET_PER_SECOND: f32 = 630_000.0;
/// A longer frame gets no more, or one hitch would lead to the next.
const MAX_DT: f32 = 0.1;

/// The search work that is left in this frame.
#[derive(Default)]
pub struct WorkBudget {
    remaining: i64,
}

impl WorkBudget {
    pub fn for_frame(dt: f32) -> Self {
        Self {
            remaining: (dt.min(MAX_DT) * BUDGET_PER_SECOND) as i64,
        }
    }

    pub fn is_spent(&self) -> bool {
        self.remaining <= 0
    }

    /// Lends half of what is left to `work`.
    pub fn with_half<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let reserved = self.remaining.max(0) / 2;
        self.remaining -= reserved;
        let outcome = work(self);
        self.remaining += reserved;
        outcome
    }

    pub fn charge_strides(&mut self, strides: u32) {
        self.remaining -= STRIDE_COST * i64::from(strides);
    }

    pub fn charge_new_node(&mut self) {
        self.remaining -= NEW_NODE_COST;
    }

    pub fn charge_visit(&mut self) {
        self.remaining -= VISIT_COST;
    }
}
