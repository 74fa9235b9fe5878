//! What a straight ray from the hand meets in the model.

use glam::{Vec3, Vec3Swizzles};

use super::framing;
use crate::body::{Body, Surroundings};
use crate::level::Place;
use crate::math::{Bounds, Miniature, Pose};
use crate::plan::Section;
use crate::player::Simulation;
use crate::teleport::{Refusal, afar};
use crate::world::Filter;

/// The ray meets a pin whose head it passes within these metres of the room.
const PIN_REACH: f32 = 0.011;

/// The mark of a viewpoint.
pub struct Pin;

impl Pin {
    /// In metres of the room.
    const HEIGHT: f32 = 0.06;

    /// In stage space.
    pub fn head(model: &Miniature, feet: Vec3) -> Vec3 {
        model.in_stage(feet) + Vec3::Y * Self::HEIGHT
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    /// These two are in stage space. The ray has no end where it misses the model.
    pub hand: Pose,
    pub end: Option<Vec3>,
    /// Where the player would arrive, facing the way that they look across the model.
    pub outcome: Result<Place, Refusal>,
    /// The viewpoint whose pin it meets.
    pub pin: Option<usize>,
}

/// All that a ray can meet.
pub struct Exhibit<'a> {
    pub model: &'a Miniature,
    pub shown: Bounds,
    pub section: &'a Section,
}

/// Where a ray enters a box, or begins in it, and where it leaves.
fn within(bounds: Bounds, from: Vec3, direction: Vec3) -> Option<[Vec3; 2]> {
    let [to_min, to_max] = [bounds.min, bounds.max].map(|corner| (corner - from) / direction);
    let enters = to_min.min(to_max).max_element().max(0.0);
    let leaves = to_min.max(to_max).min_element();
    if enters < leaves && leaves.is_finite() {
        return Some([enters, leaves].map(|distance| from + direction * distance));
    }
    None
}

impl Exhibit<'_> {
    /// Whether the cut shows open space at this point. That is then a room, even if the backs of
    /// faces are all round it, as in an attic under a roof with no thickness.
    fn shows_open_space(&self, body: &Body, point: Vec3) -> bool {
        framing::is_open_up_to(body, point, self.shown.max.y)
            && !self.section.is_solid_at(point.xz())
    }

    /// Returns the point that the ray ends on, in world space, and the landing for it.
    fn meet(
        &self,
        player: &Simulation,
        ray: Pose,
        yaw: f32,
    ) -> Option<(Vec3, Result<Place, Refusal>)> {
        /// A ray that enters this near to the top has come through the cut.
        const ON_THE_CUT: f32 = 0.01;

        let [from, to] = within(self.shown, ray.position, ray.forward())?;
        if from.y > self.shown.max.y - ON_THE_CUT && self.section.is_solid_at(from.xz()) {
            return Some((from, Err(Refusal::NoRoom)));
        }
        let judge = player.judge();
        let body = judge.body();
        let feet = player.output().stance.feet;
        let filter = Filter {
            unseen_backs: Surroundings::is_inside_out(&body, feet),
            ..judge.arc_filter()
        };
        let hit = afar::first_seen(judge, from, to, filter)?;
        let place = afar::landing(judge, from, hit).and_then(|landing| {
            // No arc gets into a solid, but this ray may have begun in one. Where the player is in
            // one too, such things are the level's rooms.
            let is_buried = !self.shows_open_space(&body, from)
                && Surroundings::bury(&body, landing.feet)
                && !Surroundings::bury(&body, feet);
            if is_buried {
                return Err(Refusal::NoRoom);
            }
            Ok(Place::new(landing.feet, landing.facing.unwrap_or(yaw)))
        });
        Some((hit.point, place))
    }

    /// `hand` and `head` are in stage space.
    pub fn pointer(&self, player: &Simulation, hand: Pose, head: Pose) -> Pointer {
        let mut pointer = Pointer {
            hand,
            end: None,
            outcome: Err(Refusal::NoHit),
            pin: None,
        };
        let yaw = self.model.pose_in_world(head).yaw();
        if let Some((end, outcome)) = self.meet(player, self.model.pose_in_world(hand), yaw) {
            pointer.end = Some(self.model.in_stage(end));
            pointer.outcome = outcome;
        }
        for (index, viewpoint) in player.judge().viewpoints().enumerate() {
            let pin = Pin::head(self.model, viewpoint.place.feet);
            let along = (pin - hand.position).dot(hand.forward());
            let nearest = hand.position + hand.forward() * along;
            let length = pointer
                .end
                .map_or(f32::INFINITY, |end| end.distance(hand.position));
            if self.shown.contains(viewpoint.place.feet)
                && (0.0..length).contains(&along)
                && nearest.distance(pin) < PIN_REACH
            {
                pointer.end = Some(nearest);
                pointer.outcome = Ok(viewpoint.place);
                pointer.pin = Some(index);
            }
        }
        pointer
    }
}
