//! Every kind of jump: teleports, undo, anchors, the start and rescues.

use glam::Vec3;

use super::{Presence, Simulation};
use crate::body::{Surroundings, headroom};
use crate::error::{Error, Result};
use crate::level::Place;
use crate::math::wrap_angle;
use crate::player::controls::Intent;
use crate::player::history::Departure;
use crate::player::input::Input;
use crate::player::output::{Aim, Event, Haptic, Stance};
use crate::player::ride::Ride;
use crate::player::transit::{ArrivalYaw, Jump, TransitStyle};
use crate::settings::Transition;
use crate::teleport::{LandingRules, STANDING_WAIVERS, refuge, spawn};

/// Eyes that move up or down by less than this at the end of a dash don't seem to jump.
const MAX_DASH_DIP_CHANGE: f32 = 0.01;

impl Simulation {
    /// Sends the player exactly to `place`, over the coming steps, as if they had teleported: it
    /// ends in an [`Event::Teleport`], and can be undone. No rule is applied, so take the place
    /// from [`Judge::start`](crate::Judge::start) if it may not be on good ground. It fails, and
    /// changes nothing, for a place that is not finite.
    pub fn go_to(&mut self, place: Place, transition: Transition) -> Result<(), Error> {
        place.check()?;
        let jump = Jump {
            avoids_movers: false,
            ..self.depart_for(place)
        };
        self.begin_jump(jump, transition);
        Ok(())
    }

    /// Blinks to a place such as a viewpoint, or beside it if a mover has taken it.
    pub(crate) fn visit(&mut self, place: Place) {
        let jump = self.depart_for(place);
        self.begin_jump(jump, Transition::Blink);
    }

    /// Replaces the viewpoints that were named in play.
    #[cfg(feature = "play")]
    pub(crate) fn set_saved_views(&mut self, views: Vec<crate::level::NamedPlace>) {
        self.judge.set_saved_views(views);
    }

    /// Takes back the last teleport, as the player's own button does.
    pub fn undo(&mut self) {
        self.undo_by(self.settings.teleport.transition);
    }

    /// With nothing to take back, undo still pulls a head out of a wall, and a body out of a crevice.
    fn may_need_pulling_out(&self) -> bool {
        let stuck_detector = &self.locomotion.stuck_detector;
        self.rig.head_collision.in_wall || stuck_detector.may_be_stuck(&self.rig.walker)
    }

    #[cfg(feature = "play")]
    pub(crate) fn can_undo(&self) -> bool {
        !self.history.is_empty() || self.may_need_pulling_out()
    }

    /// Where the player last stood well, which flying does not change.
    #[cfg(feature = "play")]
    pub(crate) fn last_good_ground(&self) -> Vec3 {
        (self.judge.world()).attached_position(self.locomotion.last_good_ground)
    }

    pub(crate) fn undo_by(&mut self, transition: Transition) {
        let mut departure = self.history.pop();
        if departure.is_none() && self.may_need_pulling_out() {
            departure = Some(self.departure());
        }
        if let Some(Departure {
            mut feet,
            upright,
            stage_yaw,
        }) = departure
        {
            if headroom::requires_ducking(
                &self.rig.ducked_body(&self.judge.body()),
                self.judge.world().attached_position(feet),
            ) {
                feet = upright;
            }
            self.judge.body().update_attachment(&mut feet);
            let jump = Jump::to(feet, ArrivalYaw::Stage(stage_yaw), Event::Undo);
            self.begin_jump(jump, transition);
        }
    }

    /// Blinks back to the start, with an [`Event::Spawn`] and nothing left to undo.
    pub fn restart(&mut self) {
        self.history.clear();
        self.controls.stop_walking();
        self.begin_jump(self.jump_to_start(), Transition::Blink);
    }

    /// Whether a jump is under way.
    #[cfg(feature = "play")]
    pub(crate) fn is_jumping(&self) -> bool {
        self.transit.jump().is_some()
    }

    /// Begins whichever jump the player asks for.
    pub(super) fn begin_requested_jump(&mut self, input: &Input, intent: &Intent) {
        // The player must land on the marker that they saw. Pulling a trigger jerks the hand, so
        // the aim of the frame before decides.
        if intent.teleport
            && let Some(aim) = self.output.aim
        {
            self.teleport_by_aim(aim);
        } else if intent.undo {
            self.undo();
        } else if input.next_anchor {
            self.go_to_next_anchor();
        }
    }

    fn teleport_by_aim(&mut self, aim: Aim) {
        match aim.verdict.outcome {
            Ok(_) => {
                self.history.push(self.departure());
                let turn = if aim.turns {
                    ArrivalYaw::Facing(aim.facing)
                } else {
                    ArrivalYaw::Unchanged
                };
                let jump = Jump {
                    marker: Some(aim),
                    can_be_undone: true,
                    avoids_movers: false,
                    ..Jump::to(self.marker, turn, Event::Teleport)
                };
                self.begin_jump(jump, self.settings.teleport.transition);
            }
            Err(_) if aim.verdict.pending.is_some() => {}
            Err(refusal) => {
                self.output.events.push(Event::Refused(refusal));
                self.output.haptics[self.output.aiming_hand.index()] = Some(Haptic::REFUSAL);
            }
        }
    }

    fn go_to_next_anchor(&mut self) {
        let Some(anchor) = self.judge.viewpoints().cycle().nth(self.anchors_visited) else {
            return;
        };
        self.anchors_visited += 1;
        self.visit(anchor.place);
    }

    /// Records the departure for a teleport to `place`, and returns its jump.
    fn depart_for(&mut self, place: Place) -> Jump {
        // A teleport that is under way has recorded the departure already.
        if !self.transit.jump().is_some_and(|jump| jump.can_be_undone) {
            self.history.push(self.departure());
        }
        let jump = Jump::to(
            self.judge.body().attach_to_ground(place.feet),
            ArrivalYaw::Facing(place.yaw),
            Event::Teleport,
        );
        Jump {
            can_be_undone: true,
            ..jump
        }
    }

    fn departure(&self) -> Departure {
        let walker = &self.rig.walker;
        let world = self.judge.world();
        let feet = match walker.ground {
            Some(ground) => world.attach(walker.feet, ground.node),
            None => self.locomotion.last_good_ground,
        };
        Departure {
            feet,
            upright: self.locomotion.last_good_ground,
            stage_yaw: self.rig.yaw - self.rig.recentred_yaw - world.attached_yaw(feet),
        }
    }

    pub(super) fn land_from_flight(&mut self) {
        let body = self.judge.body();
        // The inside of a closed mesh is no place to land, unless the player has been walking in
        // it.
        let walked = body
            .capsule(
                body.world
                    .attached_position(self.locomotion.last_good_ground),
            )
            .base;
        let below = body
            .storeys(self.rig.walker.feet + Vec3::Y * body.step)
            .next();
        if let Some(ground) = below
            && LandingRules::new(&body).allow(&ground, STANDING_WAIVERS)
            && Surroundings::encloses_feet(&body, ground.point)
            && body.is_clear(walked, body.capsule(ground.point).base)
        {
            return self.rescue_to(ground.point);
        }
        self.rescue_nearby();
    }

    pub(super) fn rescue_nearby(&mut self) {
        let body = self.judge.body();
        let feet = self.rig.walker.feet;
        let far_below = || {
            let ground = body.storeys(feet + Vec3::Y * body.step).next()?;
            spawn::is_good_start(&body, &ground).then_some(ground.point)
        };
        let found = spawn::good_place_near(&body, feet).or_else(far_below);
        self.rescue_to(
            found.unwrap_or(
                body.world
                    .attached_position(self.locomotion.last_good_ground),
            ),
        );
    }

    pub(super) fn rescue_to(&mut self, feet: Vec3) {
        self.begin_jump(
            Jump::to(
                self.judge.body().attach_to_ground(feet),
                ArrivalYaw::Unchanged,
                Event::Rescue,
            ),
            Transition::Blink,
        );
    }

    fn can_dash_to(&self, feet: Vec3) -> bool {
        let Stance {
            feet: from, head, ..
        } = self.rig.stance();
        let head_there = feet + Vec3::Y * (head.y - from.y);
        let body = self.judge.body();
        let dip_there = headroom::eye_drop_at(&body, feet, Vec3::Y * self.rig.eye_height());
        self.presence == Presence::Playing
            && !self.rig.head_collision.in_wall
            && (dip_there - self.rig.eyes.dip()).abs() < MAX_DASH_DIP_CHANGE
            && body.is_clear(head, head_there)
    }

    /// The jump, ending clear of the movers as they are now. With no room there, a player who is on
    /// the ground stays where they are.
    fn clear_of_movers(&self, mut jump: Jump) -> Jump {
        let body = self.rig.ducked_body(&self.judge.body());
        if jump.avoids_movers && !body.world.movers().is_empty() {
            let feet = body.world.attached_position(jump.feet);
            let here = self.rig.walker.ground.map(|_| self.rig.walker.feet);
            if let Some(place) = refuge::avoid_movers(&body, feet).or(here)
                && place != feet
            {
                let instead = body.attach_to_ground(place);
                if let ArrivalYaw::Stage(yaw) = &mut jump.turn {
                    *yaw += body.world.attached_yaw(jump.feet) - body.world.attached_yaw(instead);
                }
                jump.feet = instead;
            }
        }
        jump
    }

    /// Begins a jump. A dash that would take the head through something, or raise or lower the
    /// eyes, blinks instead.
    fn begin_jump(&mut self, jump: Jump, transition: Transition) {
        // A dash shows the way there, so it must know its end before it sets off.
        let jump = if transition == Transition::Dash {
            self.clear_of_movers(jump)
        } else {
            jump
        };
        let style = match transition {
            Transition::Instant => TransitStyle::Instant,
            Transition::Dash
                if self.can_dash_to(self.judge.world().attached_position(jump.feet)) =>
            {
                TransitStyle::Dash {
                    from: self.rig.under_head(),
                }
            }
            Transition::Dash | Transition::Blink => TransitStyle::Blink,
        };
        self.transit.begin(jump, style);
    }

    pub(super) fn arrive(&mut self, jump: Jump) {
        let jump = self.clear_of_movers(jump);
        let body = self.judge.body();
        let feet = body.world.attached_position(jump.feet);
        let yaw = match jump.turn {
            ArrivalYaw::Unchanged => self.rig.yaw,
            ArrivalYaw::Facing(facing) => self.rig.yaw_for(facing),
            ArrivalYaw::Stage(yaw) => {
                wrap_angle(yaw + self.rig.recentred_yaw + body.world.attached_yaw(jump.feet))
            }
        };
        self.rig.place(&body, feet, yaw);
        self.ride = Ride::from_walker(&self.rig.walker, body.world, None);
        self.locomotion.stop();
        // A jump can end in thin air or in a crawl space, which is no place to put the player back.
        if self.rig.walker.ground.is_some() && !headroom::requires_ducking(&body, feet) {
            self.locomotion.last_good_ground = jump.feet;
        }
        self.aimer.release_marker();
        self.output.events.push((jump.event)(self.rig.stance()));
        if jump.marker.is_some() {
            self.output.haptics[self.output.aiming_hand.index()] = Some(Haptic::ARRIVAL);
        }
    }
}
