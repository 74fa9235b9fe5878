//! What a guide at the desk does to the visitor: sending them somewhere, showing them a beacon, and
//! saving views.

use glam::{DVec3, Vec3};

use super::{Game, GameEvent};
use crate::body::Surroundings;
use crate::error::Result;
use crate::level::{FilePlace, NamedPlace, Place, SavedView};
use crate::player::Haptic;
use crate::settings::Transition;
use crate::teleport::{Refusal, nearby};
use crate::world::{AttachedPoint, World};

/// The visitor is warned this long before they are moved.
const CUE_SECONDS: f32 = 1.0;
const CUE_HAPTIC: Haptic = Haptic {
    amplitude: 0.3,
    seconds: 0.15,
};

/// A move that the guide has asked for.
#[derive(Clone, Copy)]
pub enum GuidedMove {
    /// To a landing, which may be on a lift, with a yaw.
    To(AttachedPoint, f32),
    Back,
    StartOver,
}

#[derive(Default)]
pub(super) struct Guiding {
    /// The move that the visitor is being warned of, and the seconds since that began.
    pub cue: Option<(GuidedMove, f32)>,
    /// Whether the blink to the start is under way, in whose darkness things are put back.
    is_starting_over: bool,
    /// The beacon, in the file's coordinates.
    pub beacon: Option<DVec3>,
    pub views: Vec<SavedView>,
}

impl Game {
    /// The move that the visitor is being warned of.
    pub fn cue(&self) -> Option<GuidedMove> {
        Some(self.guiding.cue?.0)
    }

    /// The beacon, in world space.
    pub fn beacon(&self) -> Option<Vec3> {
        let point = (self.guiding.beacon? - self.world().origin()).as_vec3();
        point.length_squared().is_finite().then_some(point)
    }

    pub fn views(&self) -> &[SavedView] {
        &self.guiding.views
    }

    pub fn set_views(&mut self, views: Vec<SavedView>) {
        self.guiding.views = views;
        self.show_saved_views();
    }

    /// Makes viewpoints of the saved views, in the level as it now is.
    pub(super) fn show_saved_views(&mut self) {
        let origin = self.world().origin();
        let places = self.views().iter().map(|view| NamedPlace {
            name: view.name.clone(),
            place: view.at.in_world(origin),
        });
        // A view may have been saved in a solid that was hidden then. If the player is inside a solid
        // too, such solids are the level's rooms.
        let judge = self.player.judge();
        let solids_are_rooms =
            Surroundings::encloses_feet(&judge.body(), self.player.last_good_ground());
        let at_rest = judge.world().at_rest();
        let is_inside = |feet| Surroundings::encloses_feet(&judge.rules().body_in(&at_rest), feet);
        let places = places
            .filter(|it| it.place.check().is_ok())
            .filter(|it| solids_are_rooms || !is_inside(it.place.feet))
            .collect();
        self.player.set_saved_views(places);
    }

    /// Removes the saved view with this name, and adds the new one if there is any.
    pub(super) fn replace_view(&mut self, name: &str, new: Option<&SavedView>) {
        self.guiding.views.retain(|view| view.name != name);
        self.guiding.views.extend(new.cloned());
        self.show_saved_views();
    }

    /// The player's place, to be saved as a view. On a lift, that is with the lift at rest.
    pub fn place_to_save(&self) -> Result<Place, Refusal> {
        let (judge, stance) = (self.player.judge(), self.output().stance);
        let feet = nearby::landing(judge, stance.feet, self.player.last_good_ground())?;
        let attached = judge.body().attach_to_ground(feet);
        let yaw = stance.yaw - self.world().attached_yaw(attached);
        Ok(Place::new(attached.rest_position, yaw))
    }

    fn landing_or_refusal(&mut self, point: Vec3) -> Option<Vec3> {
        let judge = self.player.judge();
        let target = if judge.rules().is_anchors_only() {
            nearby::snap_target(judge, point)
        } else {
            Ok(point)
        };
        let landing =
            target.and_then(|point| nearby::landing(judge, point, self.player.last_good_ground()));
        self.events
            .extend(landing.err().map(GameEvent::SendRefused));
        landing.ok()
    }

    pub(super) fn send_to(&mut self, place: FilePlace) {
        let place = place.in_world(self.world().origin());
        if place.check().is_err() {
            self.events.push(GameEvent::SendRefused(Refusal::NoHit));
        } else if let Some(feet) = self.landing_or_refusal(place.feet) {
            let feet = self.player.judge().body().attach_to_ground(feet);
            self.begin_cue(GuidedMove::To(feet, place.yaw));
        }
    }

    /// Calls off a move that has not happened yet, or else takes back the last teleport.
    pub(super) fn send_back(&mut self) {
        if self.guiding.cue.take().is_none() && self.player.can_undo() {
            self.begin_cue(GuidedMove::Back);
        }
    }

    /// Keeps a send's place in the file's coordinates, for a level that is about to replace this one.
    pub(super) fn carry_cue_to(&mut self, new: &World) {
        let old = self.player.judge().world();
        if let Some((GuidedMove::To(feet, _), _)) = &mut self.guiding.cue {
            let shift = (old.origin() - new.origin()).as_vec3();
            *feet = AttachedPoint::fixed(old.attached_position(*feet) + shift);
        }
    }

    pub(super) fn finish_starting_over(&mut self) {
        if !self.player.is_jumping() && std::mem::take(&mut self.guiding.is_starting_over) {
            self.end_turn();
        }
    }

    pub(super) fn begin_cue(&mut self, guided_move: GuidedMove) {
        self.guiding.cue = Some((guided_move, 0.0));
        self.ui_haptic = Some(CUE_HAPTIC);
        self.events.push(GameEvent::Cue);
    }

    /// Makes the guided move once its cue has passed.
    pub(super) fn advance_cue(&mut self, dt: f32) -> Result<()> {
        let Some((guided_move, seconds)) = &mut self.guiding.cue else {
            return Ok(());
        };
        *seconds += dt;
        // The visitor's own dash or blink must end first.
        if *seconds < CUE_SECONDS || self.player.is_jumping() {
            return Ok(());
        }
        let guided_move = *guided_move;
        self.guiding.cue = None;
        match guided_move {
            GuidedMove::To(feet, yaw) => {
                // A lift or a loose thing may have taken the place meanwhile.
                let Some(feet) = self.landing_or_refusal(self.world().attached_position(feet))
                else {
                    return Ok(());
                };
                self.go_to(Place::new(feet, yaw))?;
            }
            GuidedMove::Back => self.player.undo_by(Transition::Blink),
            GuidedMove::StartOver => {
                self.guiding.is_starting_over = true;
                self.player.restart();
            }
        }
        if self.player.is_jumping() {
            self.begin_closing_overview();
        }
        self.show_menu(false);
        // A stick that was aiming must not teleport them on when it is let go.
        self.disarm();
        Ok(())
    }
}
