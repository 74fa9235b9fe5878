//! Finds a viewpoint in each room that the level names.

use super::anchor::{Anchor, ground_under_marker};
use super::landing_rules::LandingRules;
use crate::body::Body;
use crate::level::{NamedPlace, Place, Room};

/// A space may begin this far over its floor, where the finish has not been modelled.
const MAX_HEIGHT_OVER_FLOOR: f32 = 0.5;

/// The first of a room's places that is a good landing on its floor, and not on its furniture.
fn viewpoint_in(body: &Body, room: &Room) -> Option<Anchor> {
    let rules = LandingRules::new(body);
    room.places.iter().find_map(|&place: &Place| {
        let ground = ground_under_marker(body, place.feet, MAX_HEIGHT_OVER_FLOOR)?;
        (ground.point.y < place.feet.y + body.step / 2.0 && rules.allow(&ground, &[])).then(|| {
            let name = room.name.clone();
            Anchor::on_ground(body, &NamedPlace { name, place }, &ground)
        })
    })
}

/// The viewpoint of each of the world's rooms, or `None` where nobody can stand, as in a shaft.
pub fn viewpoints(body: &Body) -> Vec<Option<Anchor>> {
    body.world
        .rooms
        .iter()
        .map(|room| viewpoint_in(body, room))
        .collect()
}
