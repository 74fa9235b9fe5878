//! Feet that were left behind: the real room has no table where the level has one, so a player can
//! walk through it.

use glam::Vec3;

use crate::body::{Body, footing};
use crate::math::{flat, plan_distance};
use crate::world::{Capsule, Filter};

/// A head that is this far past something, for these seconds, is not just leaning over it. It is
/// half a metre, less a little for rounding.
const WELL_PAST: f32 = 0.495;
const PATIENCE: f32 = 0.5;
/// A stick within 60 degrees of the way back to the feet is somebody leaning who wants to leave.
const BACKING_AWAY: f32 = -0.5;
/// Bounds the work for a head that tracking has put far away.
const MOST_STRIDES: usize = 64;

#[derive(Default)]
pub struct CatchUp {
    /// The last place under the head to which the way was over low things only.
    trail: Option<Vec3>,
    /// Seconds for which the head has been well past them.
    waited: f32,
}

/// Whether the top of the body passes on the straight way, and none of it meets an invisible
/// collider, which an author has put there to keep people out.
fn passes_over(body: &Body, from: Vec3, to: Vec3) -> bool {
    let invisible = Filter {
        drawn: false,
        ..body.solid
    };
    let strides = (from.distance(to) / (0.5 * body.radius)).ceil() as usize;
    strides <= MOST_STRIDES
        && (1..=strides).all(|stride| {
            let whole = body.capsule(from.lerp(to, stride as f32 / strides as f32));
            let top = Capsule::ball(whole.base + Vec3::Y * whole.length, whole.radius);
            body.world.obstacle(top, body.solid).is_none()
                && body.world.obstacle(whole, invisible).is_none()
        })
}

impl CatchUp {
    /// Where the feet should go now, if anywhere. `wish` is where the stick sends the player.
    pub fn advance(
        &mut self,
        body: &Body,
        feet: Vec3,
        head: Vec3,
        wish: Vec3,
        dt: f32,
    ) -> Option<Vec3> {
        if plan_distance(feet, head) < body.radius {
            *self = Self::default();
            return None;
        }
        let waited = std::mem::take(&mut self.waited) + dt;
        let under_head = head.with_y(feet.y);
        let mut starts = self.trail.into_iter().chain([feet]);
        if !starts.any(|from| passes_over(body, from.with_y(feet.y), under_head)) {
            return None;
        }
        self.trail = Some(under_head);

        let ground = footing::support(body, under_head, body.step, body.step)?;
        if !body.fits(ground.point) || !footing::is_firm(body, ground.point, ground.normal) {
            return None;
        }
        let onward = flat(head - feet).normalize_or_zero();
        let is_well_past = body.fits(ground.point - onward * (WELL_PAST - body.radius).max(0.0));
        if is_well_past {
            self.waited = waited;
        }
        let walks_on = wish
            .try_normalize()
            .is_some_and(|way| is_well_past || way.dot(onward) > BACKING_AWAY);
        (walks_on || self.waited >= PATIENCE).then_some(ground.point)
    }
}
