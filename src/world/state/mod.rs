//! The part of a world that changes in play: the clock, the doors, and the poses that they give to
//! the movers. It knows of a player only what it is passed.

mod doors;
#[cfg(test)]
mod tests;

use super::World;
use crate::level::{Mover, MoverDriver};
use crate::settings::{AnimationMode, DoorMode, LevelSettings};
use doors::Doors;
pub use doors::{Door, DoorUser};

/// Whatever holds the world. Moving things has a cost for it, such as copying a world that is
/// shared, so it is asked only when something moves.
pub trait WorldOwner {
    fn world(&self) -> &World;

    /// Lets `change` move things in the world.
    fn move_world<T>(&mut self, change: impl FnOnce(&mut World) -> T) -> T;
}

/// The changing state of one world. It allocates only in [`Self::reset`].
#[derive(Default)]
pub struct WorldState {
    /// Seconds of play, by which the animations loop.
    clock: f64,
    /// Whether the world's animations are away from their rest pose.
    is_animated: bool,
    doors: Doors,
}

impl WorldState {
    /// Takes over a world that is at rest: shuts its doors, and poses its movers. The clock runs
    /// on, so that a lift does not jump when its level is reloaded.
    pub fn reset(&mut self, owner: &mut impl WorldOwner, settings: &LevelSettings) {
        self.is_animated = false;
        self.doors = match settings.doors {
            DoorMode::Open => Doors::all_shut(owner.world()),
            DoorMode::Solid => Doors::default(),
        };
        self.step(owner, settings, 0.0);
    }

    /// Advances the clock, and puts each animated node where the clock or its door has it.
    pub fn step(&mut self, owner: &mut impl WorldOwner, settings: &LevelSettings, dt: f64) {
        self.clock += dt;
        let plays = settings.animations == AnimationMode::Play;
        let doors = self.doors.states();
        let is_driven = |mover: &Mover| match mover.driver {
            MoverDriver::Loop => plays,
            MoverDriver::Door { .. } => !doors.is_empty(),
            MoverDriver::Host => false,
        };
        if owner.world().movers().iter().any(is_driven) {
            self.is_animated = true;
            let clock = plays.then_some(self.clock);
            let openness = |door| doors.get(door).map_or(0.0, |door: &Door| door.openness);
            owner.move_world(|world| world.animate(clock, openness));
        } else {
            self.restore_rest_pose(owner);
        }
    }

    /// Opens and shuts the doors for `user`, and calls `on_change` for each that begins to open or
    /// to shut. Their nodes follow in the next [`Self::step`].
    pub fn update_doors(
        &mut self,
        world: &World,
        user: &DoorUser,
        dt: f32,
        on_change: impl FnMut(Door),
    ) {
        self.doors.advance(world, user, dt, on_change);
    }

    /// Puts all that is animated back as it was loaded, until the next step.
    pub fn restore_rest_pose(&mut self, owner: &mut impl WorldOwner) {
        if self.is_animated {
            owner.move_world(World::reset_to_rest);
            self.is_animated = false;
        }
    }

    /// The world's doors, or none while they are solid.
    pub fn doors(&self) -> &[Door] {
        self.doors.states()
    }
}
