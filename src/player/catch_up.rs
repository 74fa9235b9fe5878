//! Moves feet that were left behind to under the head: the real room has no table where the level
//! has one, so a player can walk through it.

use glam::Vec3;

use crate::body::{Body, footing};
use crate::math::{horizontal_distance, horizontal_part};
use crate::teleport::{LandingRules, STANDING_WAIVERS, Site};
use crate::world::{Capsule, Filter};

/// A head that is this far past something is not just leaning over it: half a metre, less a little
/// for rounding.
const WELL_PAST_DISTANCE: f32 = 0.495;
/// The head must stay there for these seconds before the body follows.
const CATCH_UP_DELAY: f32 = 0.5;
/// A stick within 60 degrees of the direction back to the feet is somebody leaning who wants to
/// leave.
const BACKING_AWAY_COS: f32 = -0.5;
/// A head touches anything nearer than this, which also fades the view.
const HEAD_RADIUS: f32 = 0.09;
/// Bounds the work for a head that tracking has put far away.
const MAX_STEPS: usize = 64;

/// Tracks a head that has gone past a low obstacle without its feet.
#[derive(Default)]
pub struct CatchUp {
    /// The last place under the head that was reached over low obstacles only.
    last_reached: Option<Vec3>,
    /// Seconds for which the head has been well past the obstacles.
    waited: f32,
}

/// Whether there is an opening as wide as the body round this head, which a head that is pushed
/// between two bars does not have. `across` is horizontal, and at right angles to the head's
/// motion.
fn is_in_opening(body: &Body, head: Vec3, across: Vec3) -> bool {
    let radius = HEAD_RADIUS.min(body.radius);
    let is_free = |lateral_offset: f32| {
        let ball = Capsule::sphere(
            head + across * lateral_offset * (body.radius - radius),
            radius,
        );
        body.world.find_overlap(ball, body.solid).is_none()
    };
    let free = [-2.0, -1.0, 0.0, 1.0, 2.0].map(is_free);
    free.array_windows().any(|row| *row == [true; 3])
}

/// Whether the straight line is over low obstacles only, of which none is an invisible collider: an
/// author has put that there to keep people out.
fn passes_over(body: &Body, from: Vec3, to: Vec3, eye_height: f32) -> bool {
    let invisible = Filter {
        drawn: false,
        ..body.solid
    };
    let across = (to - from).cross(Vec3::Y).normalize_or(Vec3::X);
    let steps = (from.distance(to) / HEAD_RADIUS.min(body.radius)).ceil() as usize;
    steps <= MAX_STEPS
        && (1..=steps).all(|step| {
            let feet = from.lerp(to, step as f32 / steps as f32);
            is_in_opening(body, feet + Vec3::Y * eye_height, across)
                && body
                    .world
                    .find_overlap(body.capsule(feet), invisible)
                    .is_none()
        })
}

impl CatchUp {
    /// Where the feet should go now, if anywhere. `wish` is where the stick sends the player.
    /// `also_at` is a second height over the feet at which the way must be open, besides the head's.
    pub fn advance(
        &mut self,
        body: &Body,
        feet: Vec3,
        head: Vec3,
        also_at: Option<f32>,
        wish: Vec3,
        dt: f32,
    ) -> Option<Vec3> {
        if horizontal_distance(feet, head) < body.radius {
            *self = Self::default();
            return None;
        }
        let waited = std::mem::take(&mut self.waited) + dt;
        let under_head = head.with_y(feet.y);
        let mut starts = self.last_reached.into_iter().chain([feet]);
        let is_open_from = |from: Vec3| {
            let mut heights = [head.y - feet.y].into_iter().chain(also_at);
            heights.all(|height| passes_over(body, from.with_y(feet.y), under_head, height))
        };
        if !starts.any(is_open_from) {
            return None;
        }
        self.last_reached = Some(under_head);

        let ground = footing::find_support(body, under_head, body.step, body.step)?;
        if !LandingRules::new(body).allow(Site::new(ground.point, ground.normal), STANDING_WAIVERS)
        {
            return None;
        }
        let onward = horizontal_part(head - feet).normalize_or_zero();
        let is_well_past =
            body.fits(ground.point - onward * (WELL_PAST_DISTANCE - body.radius).max(0.0));
        if is_well_past {
            self.waited = waited;
        }
        let walks_on = wish
            .try_normalize()
            .is_some_and(|direction| is_well_past || direction.dot(onward) > BACKING_AWAY_COS);
        (walks_on || self.waited >= CATCH_UP_DELAY).then_some(ground.point)
    }
}
