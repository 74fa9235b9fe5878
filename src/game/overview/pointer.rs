//! Ray picking in the miniature: what a straight ray from the hand hits.

use glam::{Vec3, Vec3Swizzles};

use super::framing;
use crate::body::{Body, Surroundings};
use crate::level::Place;
use crate::math::{Bounds, Miniature, Pose};
use crate::plan::Section;
use crate::player::Simulation;
use crate::teleport::{LandingRules, Refusal, Rule, Site, overview_pick};
use crate::world::Filter;

/// The ray hits a pin if it passes this near to the pin's head, in metres of stage space.
const PIN_HIT_RADIUS: f32 = 0.011;

/// The marker of a viewpoint on the miniature.
pub struct Pin;

impl Pin {
    /// The pin's height, in metres of stage space.
    const HEIGHT: f32 = 0.06;

    /// The position of the pin's head, in stage space.
    pub fn head(miniature: &Miniature, feet: Vec3) -> Vec3 {
        miniature.point_to_stage(feet) + Vec3::Y * Self::HEIGHT
    }
}

/// The hand's ray into the miniature, and what it picks.
#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    /// The hand's pose, in stage space.
    pub hand: Pose,
    /// The ray's end in stage space, or `None` if it misses the miniature.
    pub end: Option<Vec3>,
    /// Where the player would arrive, facing the direction in which they look across the miniature.
    pub outcome: Result<Place, Refusal>,
    /// The index of the viewpoint whose pin the ray hits.
    pub pin: Option<usize>,
}

/// Casts rays against the shown part of the miniature, its cross-section and its pins.
pub struct Picker<'a> {
    pub miniature: &'a Miniature,
    pub shown: Bounds,
    pub section: &'a Section,
}

/// Clips a ray to an AABB by the slab method. Returns where the ray enters, or begins inside, and
/// where it leaves.
fn clip_ray(bounds: Bounds, from: Vec3, direction: Vec3) -> Option<[Vec3; 2]> {
    let [to_min, to_max] = [bounds.min, bounds.max].map(|corner| (corner - from) / direction);
    let t_enter = to_min.min(to_max).max_element().max(0.0);
    let t_exit = to_min.max(to_max).min_element();
    if t_enter < t_exit && t_exit.is_finite() {
        return Some([t_enter, t_exit].map(|distance| from + direction * distance));
    }
    None
}

impl Picker<'_> {
    /// Whether the cut shows open space at this point. That is then a room, even if the backs of
    /// faces are all round it, as in an attic under a roof with no thickness.
    fn shows_open_space(&self, body: &Body, point: Vec3) -> bool {
        framing::is_open_up_to(body, point, self.shown.max.y)
            && !self.section.is_solid_at(point.xz())
    }

    /// Casts a world-space ray. Returns the point that it ends on, and the landing for that point.
    fn cast_ray(
        &self,
        player: &Simulation,
        ray: Pose,
        yaw: f32,
    ) -> Option<(Vec3, Result<Place, Refusal>)> {
        /// A ray that enters this near to the top has come through the cut.
        const CUT_TOLERANCE: f32 = 0.01;

        let [from, to] = clip_ray(self.shown, ray.position, ray.forward())?;
        if from.y > self.shown.max.y - CUT_TOLERANCE && self.section.is_solid_at(from.xz()) {
            return Some((from, Err(Refusal::NoRoom)));
        }
        let judge = player.judge();
        let body = judge.body();
        let feet = player.output().stance.feet;
        let filter = Filter {
            culled_backfaces: Surroundings::is_inside_out(&body, feet),
            ..judge.arc_filter()
        };
        let hit = overview_pick::first_visible_hit(judge, from, to, filter)?;
        let place = overview_pick::landing(judge, from, hit).and_then(|landing| {
            // No arc gets into a solid, but this ray may have begun in one. If the player is inside
            // a solid too, such solids are the level's rooms.
            let rules = LandingRules::new(&body);
            let is_outside = |feet| rules.meets(Site::new(feet, Vec3::Y), Rule::OutsideSolids);
            let is_buried = !self.shows_open_space(&body, from)
                && !is_outside(landing.feet)
                && is_outside(feet);
            if is_buried {
                return Err(Refusal::NoRoom);
            }
            Ok(Place::new(landing.feet, landing.facing.unwrap_or(yaw)))
        });
        Some((hit.point, place))
    }

    /// Picks a landing or a pin. `hand` and `head` are in stage space.
    pub fn pick(&self, player: &Simulation, hand: Pose, head: Pose) -> Pointer {
        let mut pointer = Pointer {
            hand,
            end: None,
            outcome: Err(Refusal::NoHit),
            pin: None,
        };
        let yaw = self.miniature.pose_to_world(head).yaw();
        if let Some((end, outcome)) = self.cast_ray(player, self.miniature.pose_to_world(hand), yaw)
        {
            pointer.end = Some(self.miniature.point_to_stage(end));
            pointer.outcome = outcome;
        }
        for (index, viewpoint) in player.judge().viewpoints().enumerate() {
            let pin = Pin::head(self.miniature, viewpoint.place.feet);
            let along = (pin - hand.position).dot(hand.forward());
            let nearest = hand.position + hand.forward() * along;
            let length = pointer
                .end
                .map_or(f32::INFINITY, |end| end.distance(hand.position));
            if self.shown.contains(viewpoint.place.feet)
                && (0.0..length).contains(&along)
                && nearest.distance(pin) < PIN_HIT_RADIUS
            {
                pointer.end = Some(nearest);
                pointer.outcome = Ok(viewpoint.place);
                pointer.pin = Some(index);
            }
        }
        pointer
    }
}
