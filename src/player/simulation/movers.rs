//! Where the player meets the world's changing state: movers carry and push the body, and doors
//! open for it.

use glam::{Affine3A, Vec3};

use super::Simulation;
use crate::body::depenetration;
use crate::error::{Error, Result};
use crate::player::output::Event;
use crate::player::ride::Ride;
use crate::player::transit::{ArrivalYaw, Jump};
use crate::teleport::refuge;
use crate::world::{DoorUser, NodeId, WorldOwner};

/// A longer frame is cut into substeps of these seconds, so that no wall tunnels through the body.
const MAX_SUBSTEP_DT: f32 = 1.0 / 40.0;
const MAX_SUBSTEPS: f32 = 64.0;
/// A player who is crushed again within these seconds is in a mover's path, and is taken well away.
const REPEATED_CRUSH_SECONDS: f32 = 10.0;
/// After a rescue that found no free floor, the next waits these seconds, so that the view does not
/// stay black and no frame repeats the search.
const RETRY_SECONDS: f32 = 1.0;

/// The last rescue from being crushed.
#[derive(Clone, Copy)]
pub struct Crush {
    seconds_ago: f32,
    found_free_floor: bool,
}

/// How movers have carried and pushed the player in one frame.
#[derive(Clone, Copy, Default)]
pub struct CarriedMotion {
    pub displacement: Vec3,
    pub turn: f32,
}

impl Simulation {
    /// [`World::move_nodes`](crate::World::move_nodes), for the player's world. The next step
    /// carries them, or pushes them aside.
    ///
    /// If that world is shared, the simulation first takes a copy of its own, which
    /// [`Judge::world`](crate::Judge::world) gives. Nothing is allocated after that.
    pub fn move_nodes(
        &mut self,
        moves: impl IntoIterator<Item = (NodeId, Affine3A)>,
    ) -> Result<(), Error> {
        self.judge.move_world(|world| world.move_nodes(moves))
    }

    /// The world, to be edited. If what is solid changes, [`Self::solids_have_moved`] must follow.
    #[cfg(feature = "play")]
    pub(crate) fn world_mut(&mut self) -> &mut crate::world::World {
        self.judge.world_mut()
    }

    /// Lets the player fall if their ground has gone. Ground that has come never lifts them.
    #[cfg(feature = "play")]
    pub(crate) fn solids_have_moved(&mut self, forgets_paths: bool) {
        let walker = &mut self.rig.walker;
        if walker
            .ground
            .is_some_and(|ground| !self.judge.world().edit_of(ground.node).is_empty())
        {
            walker.ground = crate::body::Walker::at(&self.judge.body(), walker.feet).ground;
        }
        if let Some(finder) = self.pathfinder.as_mut().filter(|_| forgets_paths) {
            finder.reset();
        }
    }

    /// Moves the player out of whatever has been put back where they stand.
    #[cfg(feature = "play")]
    pub(crate) fn solids_have_returned(&mut self) {
        let (body, feet) = (self.judge.body(), self.rig.walker.feet);
        self.rig.walker.ground = crate::body::Walker::at(&body, feet).ground;
        let is_free = self.rig.walking_body(&body).fits(feet);
        if let Some(finder) = &mut self.pathfinder {
            finder.reset();
        }
        if !is_free && !self.is_noclip() && !self.is_jumping() {
            self.rescue_nearby();
        }
    }

    /// The node that the player stands on.
    #[cfg(feature = "play")]
    pub(crate) fn ground_node(&self) -> Option<NodeId> {
        Some(self.rig.walker.ground?.node)
    }

    /// Resets the world's state, for a new world or other settings for its doors. It reserves all
    /// the memory that a step needs.
    pub(super) fn reset_world_state(&mut self) {
        self.world_state
            .reset(&mut self.judge, &self.settings.level);
        self.output
            .events
            .reserve(super::MAX_EVENTS + self.world_state.doors().len());
        self.report_doors();
        self.report_motions();
    }

    fn report_doors(&mut self) {
        self.world_state.doors().clone_into(&mut self.output.doors);
    }

    fn report_motions(&mut self) {
        self.judge
            .world()
            .motions()
            .clone_into(&mut self.output.motions);
    }

    /// Advances the animations, and lets movers carry and push the player.
    pub(super) fn advance_movers(&mut self, dt: f32) -> CarriedMotion {
        let mut carried = CarriedMotion::default();
        if self.judge.world().movers().is_empty() {
            return carried;
        }
        if let Some(crush) = &mut self.last_crush {
            crush.seconds_ago += dt;
        }
        let substeps = (dt / MAX_SUBSTEP_DT).ceil().clamp(1.0, MAX_SUBSTEPS);
        let substep_dt = f64::from(dt) / f64::from(substeps);
        for _ in 0..substeps as usize {
            self.world_state
                .step(&mut self.judge, &self.settings.level, substep_dt);
            if !self.is_noclip() {
                let CarriedMotion { displacement, turn } = self.carry_and_push();
                carried.displacement += displacement;
                carried.turn += turn;
            }
        }
        self.report_motions();
        let body = self.judge.body();
        self.history.update_next_attachment(&body);
        let attachments = [&mut self.marker, &mut self.locomotion.last_good_ground];
        for attachment in attachments.into_iter().chain(self.transit.destination()) {
            body.update_attachment(attachment);
        }
        if let Some(aim) = &mut self.output.aim
            && self.marker.mover.is_some()
        {
            aim.verdict
                .move_landing_to(self.judge.world().attached_position(self.marker));
            self.aimer.release_marker();
        }
        carried
    }

    pub(super) fn update_ride(&mut self) {
        self.ride = Ride::from_walker(&self.rig.walker, self.judge.world(), self.ride);
    }

    /// Carries the body with its ground, then depenetrates it from whatever has moved into it.
    fn carry_and_push(&mut self) -> CarriedMotion {
        let from = self.rig.walker.feet;
        let mut body = self.judge.body().for_eye_height(self.rig.eye_height());
        // Only static geometry may hold the body down while its player stands up.
        let walking = self.rig.walking_body(&body);
        if walking.height < body.height && !body.static_only().fits(from) {
            body = walking;
        }
        let mut turn = 0.0;
        if let Some(ride) = &mut self.ride {
            let (to, turned) = ride.advance(body.world);
            // Ground that jumps through a wall leaves its rider behind.
            if body
                .static_only()
                .is_clear(body.capsule(from).base, body.capsule(to).base)
            {
                self.rig.carry(to, turned);
                turn = turned;
            }
        } else if !body
            .world
            .has_mover_in(body.capsule(from).bounds().grown(body.step))
        {
            return CarriedMotion::default();
        }
        self.rig
            .walker
            .snap_to_ground(&body, (self.rig.walker.feet.y - from.y).abs());
        let Some(place) = depenetration::depenetrate(&body, self.rig.walker.feet) else {
            self.escape_crushing(from);
            return CarriedMotion::default();
        };
        if place != self.rig.walker.feet {
            self.rig.carry(place, 0.0);
            self.rig.walker.snap_to_ground(&body, 0.0);
        }
        self.update_ride();
        CarriedMotion {
            displacement: self.rig.walker.feet - from,
            turn,
        }
    }

    /// Moves a crushed player to a refuge at once. There is no time for the view to darken first.
    fn escape_crushing(&mut self, feet: Vec3) {
        let last = self.last_crush;
        if last.is_some_and(|last| !last.found_free_floor && last.seconds_ago < RETRY_SECONDS) {
            return;
        }
        let body = self.judge.body();
        let remembered = [self.locomotion.last_good_ground, self.start_attachment]
            .map(|attachment| body.world.attached_position(attachment));
        let is_repeated = last.is_some_and(|last| last.seconds_ago < REPEATED_CRUSH_SECONDS);
        let refuge = (is_repeated.then(|| refuge::distant(&body, feet)).flatten())
            .or_else(|| refuge::near(&body, feet))
            .or_else(|| {
                remembered
                    .into_iter()
                    .find(|&place| refuge::is_free(&body, place))
            });
        self.last_crush = Some(Crush {
            seconds_ago: 0.0,
            found_free_floor: refuge.is_some(),
        });
        let attachment = body.attach_to_ground(refuge.unwrap_or(remembered[1]));
        self.arrive(Jump {
            avoids_movers: false,
            ..Jump::to(attachment, ArrivalYaw::Unchanged, Event::Rescue)
        });
        self.transit.blink = 1.0;
    }

    pub(super) fn update_doors(&mut self, dt: f32) {
        if self.world_state.doors().is_empty() {
            return;
        }
        let body = self.judge.body();
        let good_aim = self
            .output
            .aim
            .as_ref()
            .filter(|aim| aim.verdict.outcome.is_ok());
        let aim_line = good_aim.map(|aim| aim.verdict.line_points());
        let user = DoorUser {
            centre: self.rig.under_head() + Vec3::Y * body.height / 2.0,
            half_extents: Vec3::new(body.radius, (body.height - body.step) / 2.0, body.radius),
            velocity: self.rig.velocity,
            aim_line: aim_line.as_deref().unwrap_or_default(),
            is_teleporting: self.transit.jump().is_some(),
        };
        let events = &mut self.output.events;
        self.world_state
            .update_doors(body.world, &user, dt, |door| events.push(Event::Door(door)));
        self.report_doors();
    }
}
