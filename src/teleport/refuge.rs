//! Where a body goes when a mover crushes it, or has taken the place that it was going to.

use glam::Vec3;

use super::landing_rules::{LandingRules, Rule};
use super::spawn::nearest_ground;
use crate::body::depenetration::depenetrate;
use crate::body::{Body, GapProbe, Surroundings};
use crate::world::{Capsule, Hit};

/// The clearance that a refuge has to spare.
const REFUGE_MARGIN: f32 = 0.1;
/// A distant refuge is at least these metres from the AABB of every mover.
const MIN_MOVER_DISTANCE: f32 = 1.5;

/// Whether the body is neither inside a mover at `feet`, nor touches anything.
pub fn is_free(body: &Body, feet: Vec3) -> bool {
    depenetrate(body, feet) == Some(feet)
}

/// The nearest refuge on ground that `is_wanted`, with none of `walls` in between.
fn search(body: &Body, walls: &Body, feet: Vec3, is_wanted: impl Fn(&Hit) -> bool) -> Option<Vec3> {
    // All the floor of a room that is a cube with its faces outward seems to be inside a solid.
    let waived: &[Rule] = match Surroundings::encloses_feet(&body.static_only(), feet) {
        true => &[Rule::OutsideSolids],
        false => &[],
    };
    let waist = body.capsule(feet).base;
    nearest_ground(body, feet, |ground| {
        let capsule = body.capsule(ground.point);
        let wider = Capsule {
            radius: body.radius + REFUGE_MARGIN,
            ..capsule.translated(Vec3::Y * REFUGE_MARGIN)
        };
        is_wanted(ground)
            && body.world.find_overlap(wider, body.solid).is_none()
            && walls.is_clear(waist, capsule.base)
            && GapProbe::at(body.world, walls.solid, waist).sweep_segment(waist, capsule.base)
            && LandingRules::new(body).allow(ground, waived)
            && is_free(body, ground.point)
    })
}

/// The nearest good place for a body at `feet`: with clearance to spare, and on its own side of
/// every wall. Only if there is no such place may it be past a mover, and last of all on top of one.
pub fn near(body: &Body, feet: Vec3) -> Option<Vec3> {
    let ridden = body.attach_to_ground(feet).mover;
    let is_floor = |ground: &Hit| [None, ridden].contains(&body.world.mover_of(ground.node));
    let walls = body.static_only();
    search(body, body, feet, is_floor)
        .or_else(|| search(body, &walls, feet, is_floor))
        .or_else(|| search(body, &walls, feet, |ground| !is_floor(ground)))
}

/// The nearest good place that is well away from all movers, for a body that one keeps following.
pub fn distant(body: &Body, feet: Vec3) -> Option<Vec3> {
    search(body, &body.static_only(), feet, |ground| {
        let surroundings = body
            .capsule(ground.point)
            .bounds()
            .grown(MIN_MOVER_DISTANCE);
        !body.world.has_mover_in(surroundings)
    })
}

/// Where to arrive in place of `feet`, which were a good place before anything moved: there, on a
/// low deck that has come over them, or at a refuge. `None` if a mover leaves no room nearby.
pub fn avoid_movers(body: &Body, feet: Vec3) -> Option<Vec3> {
    if !body
        .world
        .has_mover_in(body.capsule(feet).bounds().grown(body.step))
    {
        return Some(feet);
    }
    let deck = body
        .top_ground_above(feet)
        .filter(|deck| body.world.mover_of(deck.node).is_some());
    let place = deck.map_or(feet, |deck| deck.point);
    if is_free(body, place) || deck.is_none() && !body.static_only().fits(feet) {
        return Some(place);
    }
    near(body, feet)
}
