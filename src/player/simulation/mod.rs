//! One player in one world: making one, and changing their settings and their world.

mod jumps;
mod movers;
mod presence;
mod step;

use std::fmt;
use std::sync::Arc;

use glam::Vec3;

use super::aimer::Aimer;
use super::controls::Controls;
use super::history::UndoHistory;
use super::input::Input;
use super::locomotion::Locomotion;
use super::output::Output;
use super::ride::Ride;
use super::rig::Rig;
use super::transit::Transit;
use crate::body::{ContactDetector, Surroundings, Walker};
use crate::error::{Error, Result};
use crate::level::Place;
use crate::pathfinding::{MAX_PATH_POINTS, Pathfinder};
use crate::settings::{Reach, Settings};
use crate::teleport::{Judge, JudgeSettings};
use crate::world::{AttachedPoint, World, WorldState};
#[cfg(feature = "play")]
pub use presence::InputFocus;
use presence::Presence;

/// More events than one step can give besides those of the doors, so that none allocates.
const MAX_EVENTS: usize = 16;

/// One player in one world. The same inputs always give the same outputs, and a step allocates
/// nothing.
pub struct Simulation {
    settings: Settings,
    judge: Judge,
    start: Place,
    start_attachment: AttachedPoint,
    presence: Presence,
    /// Whether any time has passed since the player arrived.
    has_started: bool,
    rig: Rig,
    controls: Controls,
    aimer: Aimer,
    transit: Transit,
    history: UndoHistory,
    locomotion: Locomotion,
    contact_detector: ContactDetector,
    world_state: WorldState,
    /// The pathfinder, only while landings need a path.
    pathfinder: Option<Pathfinder>,
    ride: Option<Ride>,
    last_crush: Option<movers::Crush>,
    /// The landing that is shown.
    marker: AttachedPoint,
    /// How often the player has asked for the next anchor.
    anchors_visited: usize,
    output: Output,
}

impl fmt::Debug for Simulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation")
            .field("world", self.judge.world())
            .field("start", &self.start)
            .field("output", &self.output)
            .finish_non_exhaustive()
    }
}

fn find_start(judge: &Judge, wanted: Option<Place>) -> Result<Place> {
    judge
        .start(wanted)
        .ok_or_else(|| Error::input("there is nowhere to stand", "add a floor to the level"))
}

impl Simulation {
    /// A player who starts at the world's spawn, or else on open ground. Fails if the settings are
    /// out of range or contradict each other, or if there is nowhere to stand.
    pub fn new(world: impl Into<Arc<World>>, settings: Settings) -> Result<Self, Error> {
        let judge = Judge::new(world, settings)?;
        let start = find_start(&judge, None)?;
        Ok(Self::starting_at(judge, start))
    }

    /// A player who starts exactly at `start`, which [`Judge::start`] can provide. Non-finite
    /// numbers count as 0.
    pub fn starting_at(mut judge: Judge, start: Place) -> Self {
        let settings = judge.take_settings();
        Self::with_settings(judge, settings, start)
    }

    /// Makes a simulation from settings that have been checked. The judge's rules are set from
    /// them.
    pub(crate) fn with_settings(mut judge: Judge, settings: Settings, start: Place) -> Self {
        judge.set_rules(JudgeSettings::from_settings(&settings));
        let feet = Vec3::select(start.feet.is_finite_mask(), start.feet, Vec3::ZERO);
        let yaw = if start.yaw.is_finite() {
            start.yaw
        } else {
            0.0
        };
        let start_attachment = judge.body().attach_to_ground(feet);
        let mut simulation = Self {
            start: Place::new(feet, yaw),
            start_attachment,
            world_state: WorldState::default(),
            pathfinder: None,
            ride: None,
            last_crush: None,
            marker: start_attachment,
            presence: Presence::Untracked,
            has_started: false,
            rig: Rig::new(&judge.body(), feet, yaw),
            controls: Controls::at_rest(),
            aimer: Aimer::default(),
            transit: Transit::default(),
            history: UndoHistory::new(),
            locomotion: Locomotion::new(start_attachment),
            contact_detector: ContactDetector::from_settings(&settings.contact),
            anchors_visited: 0,
            output: Output {
                aiming_hand: settings.controls.hand,
                walking_hand: settings.controls.hand.other(),
                ..Output::default()
            },
            judge,
            settings,
        };
        simulation.reset_world_state();
        simulation.allocate_pathfinder();
        simulation.report_pose(&Input::default());
        simulation
    }

    /// The world and the rules in force.
    pub fn judge(&self) -> &Judge {
        &self.judge
    }

    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Where the player starts in this world.
    pub fn start(&self) -> Place {
        self.start
    }

    /// The output of the last step.
    pub fn output(&self) -> &Output {
        &self.output
    }

    /// Changes the settings in play. Fails, and changes nothing, if they are out of range or
    /// contradict each other. With another size of body, a jump that is under way is given up.
    pub fn set_settings(&mut self, settings: Settings) -> Result<(), Error> {
        settings.check()?;
        let rules = JudgeSettings::from_settings(&settings);
        let is_same_body = rules.has_same_body(self.judge.rules());
        if !is_same_body {
            // Anchors and the start are found in the level at rest.
            self.world_state.restore_rest_pose(&mut self.judge);
        }
        self.judge.set_rules(rules);
        self.contact_detector.set_settings(&settings.contact);
        self.settings = settings;
        self.allocate_pathfinder();
        self.aimer.release_marker();
        if !is_same_body {
            self.reset_after_change(
                self.judge.start(Some(self.start)).unwrap_or(self.start),
                false,
            );
        }
        Ok(())
    }

    /// Swaps the world under the player. They stay where they are if they can still stand there.
    /// Otherwise they blink to the nearest good place, or else to the start, with an
    /// [`Event::Rescue`](crate::Event::Rescue).
    ///
    /// A jump that is under way is given up, so call [`Self::go_to`] afterwards, not before.
    ///
    /// The new start is what [`Judge::start`] makes of `start`. Finding one for `None` in a world
    /// without a spawn can take longer than a frame, and so can freeing the old world, which is
    /// returned for that reason. It fails, and changes nothing, if there is nowhere to stand.
    pub fn set_world(
        &mut self,
        world: impl Into<Arc<World>>,
        start: Option<Place>,
    ) -> Result<Arc<World>, Error> {
        let judge = Judge::with_rules(world.into(), JudgeSettings::from_settings(&self.settings));
        let start = find_start(&judge, start)?;
        let old = self.judge.world().clone();
        self.set_judge(judge, start, |_| {});
        Ok(old)
    }

    /// [`Self::set_world`], for a judge and a start that another thread has made. `edit` may
    /// change the new world before the player is checked against it.
    pub(crate) fn set_judge(&mut self, judge: Judge, start: Place, edit: impl FnOnce(&mut Self)) {
        // A room may be a cube with its faces outward, so only what has newly closed round the
        // player counts.
        let was_buried = Surroundings::encloses_feet(&self.judge.body(), self.rig.walker.feet);
        // The player keeps their place in the file's coordinates.
        let shift = (self.judge.world().origin() - judge.world().origin()).as_vec3();
        self.rig.shift(shift);
        self.history.detach_from(self.judge.world(), shift);
        self.judge = judge;
        self.judge
            .set_rules(JudgeSettings::from_settings(&self.settings));
        edit(self);
        let is_buried = Surroundings::encloses_feet(&self.judge.body(), self.rig.walker.feet);
        self.reset_after_change(start, is_buried && !was_buried);
        self.report_stance();
    }

    fn allocate_pathfinder(&mut self) {
        if self.settings.teleport.reach != Reach::Walkable {
            self.pathfinder = None;
        } else if self.pathfinder.is_none() {
            self.pathfinder = Some(Pathfinder::new());
            self.output.way.reserve(MAX_PATH_POINTS);
        }
    }

    #[cfg(feature = "play")]
    pub(crate) fn pathfinder(&self) -> Option<&Pathfinder> {
        self.pathfinder.as_ref()
    }

    /// After the world or the body has changed, resets the state that depended on the old one.
    fn reset_after_change(&mut self, start: Place, newly_buried: bool) {
        self.start = start;
        self.start_attachment = self.judge.body().attach_to_ground(start.feet);
        self.locomotion.last_good_ground = self.start_attachment;
        self.reset_world_state();
        if let Some(finder) = &mut self.pathfinder {
            finder.reset();
        }
        self.aimer.release_marker();
        self.output.aim = None;
        self.transit.take();
        let body = self.judge.body();
        let feet = self.rig.walker.feet;
        self.history.retain_valid(&body);
        self.rig.walker = Walker::at(&body, feet);
        self.ride = Ride::from_walker(&self.rig.walker, body.world, None);
        let fits = self.rig.walking_body(&body).fits(feet);
        let can_stay = self.rig.walker.ground.is_some() && fits && !newly_buried;
        if self.presence != Presence::Playing {
            self.presence = Presence::Untracked;
        } else if !self.locomotion.flying && !can_stay {
            self.rescue_nearby();
        }
    }
}
