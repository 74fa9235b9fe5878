//! Riding a moving platform: the feet keep their place on the mover.

use glam::Vec3;

use crate::body::Walker;
use crate::math::wrapped;
use crate::world::{Perch, World};

/// The attachment of the feet to the mover that they stand on.
#[derive(Clone, Copy)]
pub struct Ride {
    perch: Perch,
    /// The attachment's world position and yaw when the feet were last on it.
    feet: Vec3,
    turn: f32,
}

impl Ride {
    /// The walker's ride, continuing the one from `before`. `None` on static ground and in the air.
    pub fn of(walker: &Walker, world: &World, before: Option<Self>) -> Option<Self> {
        let feet = walker.feet;
        let mut attachment = world.perch(feet, walker.ground?.node);
        attachment.mover?;
        // Only the feet's own displacement is taken into rest space. Transforming their whole
        // position there and back in every frame would make them drift.
        if let Some(before) = before
            && before.perch.mover == attachment.mover
        {
            let rest_from_world = world.world_from_rest(attachment.mover).matrix3.inverse();
            attachment.at_rest = before.perch.at_rest + rest_from_world * (feet - before.feet);
        }
        Some(Self {
            perch: attachment,
            feet,
            turn: world.turn_of(attachment),
        })
    }

    /// Follows the mover. Returns where the feet belong now, and by how much they have turned.
    pub fn advance(&mut self, world: &World) -> (Vec3, f32) {
        let before = self.turn;
        self.feet = world.locate(self.perch);
        self.turn = world.turn_of(self.perch);
        (self.feet, wrapped(self.turn - before))
    }
}
