//! Feet that keep their place on something that moves.

use glam::Vec3;

use crate::body::Walker;
use crate::math::wrapped;
use crate::world::{Perch, World};

#[derive(Clone, Copy)]
pub struct Ride {
    perch: Perch,
    /// Where that was, and how it was turned, when the feet were last on it.
    feet: Vec3,
    turn: f32,
}

impl Ride {
    /// The ride of a walker who has had `before` until now. `None` on still ground and in the air.
    pub fn of(walker: &Walker, world: &World, before: Option<Self>) -> Option<Self> {
        let feet = walker.feet;
        let mut perch = world.perch(feet, walker.ground?.node);
        perch.mover?;
        // Only the feet's own move is taken into rest space. Taking all of them there and back in
        // every frame would make them drift.
        if let Some(before) = before
            && before.perch.mover == perch.mover
        {
            let rest_from_world = world.world_from_rest(perch.mover).matrix3.inverse();
            perch.at_rest = before.perch.at_rest + rest_from_world * (feet - before.feet);
        }
        Some(Self {
            perch,
            feet,
            turn: world.turn_of(perch),
        })
    }

    /// Goes with its ground. Returns where the feet belong now, and by how much they have turned.
    pub fn advance(&mut self, world: &World) -> (Vec3, f32) {
        let before = self.turn;
        self.feet = world.locate(self.perch);
        self.turn = world.turn_of(self.perch);
        (self.feet, wrapped(self.turn - before))
    }
}
