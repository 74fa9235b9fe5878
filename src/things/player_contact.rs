//! Where loose things meet the player. The player pushes things, and nothing pushes the player: a thing
//! that would becomes a *ghost*, which the body and the arc pass through.

use glam::Vec3;
use rapier3d::parry::query::{Contact, contact};
use rapier3d::prelude::{Capsule, Pose};

use super::solver::{STEP, Solver};
use crate::math::{Bounds, horizontal_part};
use crate::player::Simulation;

/// A large thing that rises, falls or tips faster than these metres a second is no ground.
const MAX_STEADY_SPEED: f32 = 0.5;
/// The body pushes what is within these metres, so that a solid thing gives way before it blocks.
const PUSH_MARGIN: f32 = 0.04;
/// The body's strength in newtons, which slides about 100 kg, and the speed that it gives at most.
const MAX_PUSH_FORCE: f32 = 600.0;
const MAX_PUSH_SPEED: f32 = 3.0;
/// A smaller change of speed is not worth keeping a thing awake for.
const MIN_PUSH_SPEED: f32 = 0.05;
/// The legs end these metres over the feet, and an overlap is at least this deep.
const TOLERANCE: f32 = 0.02;

/// The player's body, as loose things meet it.
pub struct PlayerShape {
    feet: Vec3,
    /// The capsule that the character controller has, and one that goes on down to the feet.
    trunk: Capsule,
    with_legs: Capsule,
    bounds: Bounds,
    ground: Option<u32>,
    /// A player who stands still pushes nothing, so that what is wedged against them can sleep.
    is_moving: bool,
}

impl PlayerShape {
    pub fn new(player: &Simulation, is_moving: bool) -> Self {
        let stance = player.output().stance;
        let body = player
            .judge()
            .body()
            .for_eye_height(stance.head.y - stance.feet.y);
        let trunk = body.capsule(stance.feet);
        let top = trunk.base + Vec3::Y * trunk.length;
        let bottom = stance.feet + Vec3::Y * (body.radius + TOLERANCE);
        Self {
            feet: stance.feet,
            trunk: Capsule::new(trunk.base, top, body.radius),
            with_legs: Capsule::new(bottom, top, body.radius),
            bounds: Bounds::from_points([bottom, top]).grown(body.radius + PUSH_MARGIN),
            ground: player.ground_node().map(|node| node.0),
            is_moving,
        }
    }

    pub fn is_near(&self, bounds: Bounds) -> bool {
        self.bounds.overlaps(bounds)
    }

    pub fn stands_on(&self, members: &[u32]) -> bool {
        self.ground
            .is_some_and(|node| members.binary_search(&node).is_ok())
    }

    fn deepest_contact(&self, solver: &Solver, index: usize, capsule: &Capsule) -> Option<Contact> {
        if !self.is_near(solver.things[index].bounds) {
            return None;
        }
        let body = solver.body(index);
        let contacts = body.colliders().iter().filter_map(|&handle| {
            let collider = &solver.physics.colliders[handle];
            let pose = *body.position() * *collider.position_wrt_parent()?;
            contact(
                &Pose::IDENTITY,
                capsule,
                &pose,
                collider.shape(),
                PUSH_MARGIN,
            )
            .ok()?
        });
        contacts.min_by(|a, b| a.dist.total_cmp(&b.dist))
    }

    /// Pushes things sideways out of the body, with the strength that it has in `dt` seconds.
    pub fn push(&self, solver: &mut Solver, dt: f32) {
        for index in 0..solver.things.len() {
            let thing = &solver.things[index];
            let is_in_the_way = self.is_moving && self.is_near(thing.bounds);
            if !(is_in_the_way || thing.is_awake) || self.stands_on(&thing.blueprint.members) {
                continue;
            }
            let capsule = if thing.is_ghost {
                &self.with_legs
            } else {
                &self.trunk
            };
            let Some(contact) = self.deepest_contact(solver, index, capsule) else {
                solver.things[index].is_leaving_hand = false;
                continue;
            };
            let body = solver.body(index);
            let to_centre =
                horizontal_part(body.center_of_mass() - self.feet).normalize_or(Vec3::X);
            let away = horizontal_part(contact.normal1).normalize_or(to_centre);
            let wanted = f32::from(self.is_moving)
                * ((PUSH_MARGIN - contact.dist) / STEP).min(MAX_PUSH_SPEED);
            let lacking = wanted - body.linvel().dot(away);
            let impulse = (body.mass() * lacking).min(MAX_PUSH_FORCE * dt);
            if lacking > MIN_PUSH_SPEED && !(thing.is_leaving_hand && thing.is_awake) {
                solver.wake(index).apply_impulse(away * impulse, true);
            }
        }
    }

    /// Whether a thing that no hand holds must be a ghost.
    pub fn passes_through(&self, solver: &Solver, index: usize) -> bool {
        let thing = &solver.things[index];
        if !thing.blueprint.is_large() {
            return true;
        }
        let body = solver.body(index);
        let unsteadiness = || {
            body.linvel().y.abs()
                + horizontal_part(body.angvel()).length() * thing.blueprint.radius()
        };
        // What the player steps onto passes through the legs. What slides in under them must not, or it
        // would lift them.
        let is_arriving =
            thing.is_ghost || thing.is_awake && !self.stands_on(&thing.blueprint.members);
        let capsule = if is_arriving {
            &self.with_legs
        } else {
            &self.trunk
        };
        thing.is_awake && unsteadiness() > MAX_STEADY_SPEED
            || self
                .deepest_contact(solver, index, capsule)
                .is_some_and(|it| it.dist < -TOLERANCE)
    }
}
