//! Decides how much work occlusion culling gets. In a landscape or a plain room it costs the frame
//! thread more than it saves the GPU, and only trying it tells.

use glam::Vec3;

/// The most occluder edges that are rasterised for each eye. The nearest occluders come first.
const MAX_EDGES: usize = 3000;
/// The edges of a trial, which are enough for the walls of one room.
const TRIAL_EDGES: usize = 150;
/// Culling pays if it hides this many triangles for each edge that it rasterises.
const MIN_TRIANGLES_PER_EDGE: u64 = 20;
/// Culling that does not pay is tried again after this many frames, or a jump of this many metres.
const FRAMES_BETWEEN_TRIALS: u32 = 45;
const MIN_JUMP: f32 = 0.5;

pub struct EdgeBudget {
    edges: usize,
    idle_frames: u32,
    head: Vec3,
}

impl EdgeBudget {
    pub fn new() -> Self {
        Self {
            edges: MAX_EDGES,
            idle_frames: 0,
            head: Vec3::ZERO,
        }
    }

    /// The edges for this frame, or `None` if it goes without occlusion culling.
    pub fn begin_frame(&mut self, head: Vec3) -> Option<usize> {
        let has_jumped = std::mem::replace(&mut self.head, head).distance(head) > MIN_JUMP;
        self.idle_frames = if has_jumped {
            0
        } else {
            self.idle_frames.saturating_sub(1)
        };
        (self.idle_frames == 0).then_some(self.edges)
    }

    /// Notes what a frame's culling rasterised for one eye, and hid.
    pub fn end_frame(&mut self, edges: usize, hidden_triangles: u64) {
        if hidden_triangles > MIN_TRIANGLES_PER_EDGE * edges as u64 {
            self.edges = (4 * self.edges).min(MAX_EDGES);
        } else if self.edges > TRIAL_EDGES
            && hidden_triangles > MIN_TRIANGLES_PER_EDGE * TRIAL_EDGES as u64
        {
            self.edges = (hidden_triangles / MIN_TRIANGLES_PER_EDGE) as usize;
        } else {
            (self.edges, self.idle_frames) = (TRIAL_EDGES, FRAMES_BETWEEN_TRIALS);
        }
    }
}

#[test]
fn culling_rests_while_it_hides_nothing_and_is_back_after_a_jump() {
    let mut budget = EdgeBudget::new();
    let mut spent = |head: Vec3, hidden: u64| {
        let edges = budget.begin_frame(head)?;
        budget.end_frame(edges, hidden);
        Some(edges)
    };
    assert_eq!(spent(Vec3::ZERO, 0), Some(MAX_EDGES));
    let idle: usize = (0..900).filter_map(|_| spent(Vec3::ZERO, 0)).sum();
    assert!((1..=900 * 4).contains(&idle), "{idle}");
    assert_eq!(
        [(); 4].map(|()| spent(Vec3::X, 500_000)),
        [150, 600, 2400, 3000].map(Some)
    );
}
