//! Whether the head is in or through something solid, and the fade that hides it.

use glam::Vec3;

use crate::body::{Body, GapProbe};

/// The view starts to fade when something solid is this near the head, and is black at the second
/// distance, before the near plane cuts into it.
const FADE_START: f32 = 0.09;
const FADE_END: f32 = 0.04;
/// For a thin body those distances are at most these shares of its radius, or the view would fade
/// beside any wall.
const FADE_START_IN_RADII: f32 = 0.5;
const FADE_END_IN_RADII: f32 = 0.2;
/// At this share of the black distance the head is in the wall, though it has not crossed it.
const IN_WALL_SHARE: f32 = 0.25;

/// Tracks whether the head is in or through a wall.
#[derive(Clone, Copy)]
pub struct HeadCollision {
    /// The last place that the head reached without passing through anything.
    pub last_clear: Vec3,
    pub in_wall: bool,
    /// How near the head is to being in a wall, from 0 to 1.
    pub fade: f32,
}

impl HeadCollision {
    pub fn clear_at(head: Vec3) -> Self {
        Self {
            last_clear: head,
            in_wall: false,
            fade: 0.0,
        }
    }

    /// Updates the state for the head's new position.
    pub fn update(&mut self, body: &Body, head: Vec3) {
        let fade_start = FADE_START.min(FADE_START_IN_RADII * body.radius);
        let fade_end = FADE_END.min(FADE_END_IN_RADII * body.radius);
        let distance = body.clearance(head, fade_start);
        let is_unobstructed = distance >= GapProbe::RADIUS + self.last_clear.distance(head);
        self.in_wall = !is_unobstructed
            && (distance < IN_WALL_SHARE * fade_end || !self.can_reach(body, head));
        if self.in_wall {
            self.fade = 1.0;
        } else {
            self.fade = ((fade_start - distance) / (fade_start - fade_end)).clamp(0.0, 1.0);
            // From inside a slit, both of its ends would be in reach.
            if distance >= GapProbe::RADIUS {
                self.last_clear = head;
            }
        }
    }

    fn can_reach(&self, body: &Body, head: Vec3) -> bool {
        let mut probe = GapProbe::at(body.world, body.solid, self.last_clear);
        body.is_clear(self.last_clear, head)
            && probe.sweep_segment(self.last_clear, head)
            && probe.is_on_line()
    }
}
