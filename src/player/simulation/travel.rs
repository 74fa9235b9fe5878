//! Every kind of jump: teleports, undo, anchors, the start and rescues.

use glam::Vec3;

use super::{Presence, Simulation};
use crate::body::{Surroundings, footing, headroom};
use crate::error::{Error, Result};
use crate::level::Place;
use crate::math::wrapped;
use crate::player::controls::Intent;
use crate::player::history::Departure;
use crate::player::input::Input;
use crate::player::output::{Aim, Event, Haptic, Stance};
use crate::player::ride::Ride;
use crate::player::transit::{Jump, Style, Turn};
use crate::settings::Transition;
use crate::teleport::spawn;

/// Eyes that move up or down by less than this at the end of a dash don't seem to jump.
const UNNOTICED_DIP: f32 = 0.01;

impl Simulation {
    /// Sends the player exactly to `place`, over the coming steps, as if they had teleported: it
    /// ends in an [`Event::Teleport`], and can be undone. No rule is applied, so take the place
    /// from [`Judge::start`](crate::Judge::start) if it may not be on good ground. It fails, and
    /// changes nothing, for a place that is not finite.
    pub fn go_to(&mut self, place: Place, transition: Transition) -> Result<(), Error> {
        place.check()?;
        self.depart_for(place, transition);
        Ok(())
    }

    /// Takes back the last teleport, as the player's own button does.
    pub fn undo(&mut self) {
        let mut departure = self.history.pop();
        // With nothing to take back, undo still pulls a head out of a wall, and a body out of a
        // crevice.
        let may_be_stuck = self.locomotion.peril.is_adrift(&self.rig.walker);
        if departure.is_none() && (self.rig.watch.in_wall || may_be_stuck) {
            departure = Some(self.departure());
        }
        if let Some(Departure {
            mut feet,
            upright,
            stage_yaw,
        }) = departure
        {
            if headroom::calls_for_ducking(
                &self.judge.body().under_eyes(self.rig.eye_height()),
                self.judge.world().locate(feet),
            ) {
                feet = upright;
            }
            self.judge.body().look_after(&mut feet);
            let jump = Jump::to(feet, Turn::Stage(stage_yaw), Event::Undo);
            self.travel(jump, self.settings.teleport.transition);
        }
    }

    /// Blinks back to the start, with an [`Event::Spawn`] and nothing left to undo.
    pub fn restart(&mut self) {
        self.history.clear();
        self.travel(self.jump_to_start(), Transition::Blink);
    }

    /// Whether a jump is under way.
    #[cfg(feature = "play")]
    pub(crate) fn is_travelling(&self) -> bool {
        self.transit.jump().is_some()
    }

    /// Begins whichever jump the player asks for.
    pub(super) fn set_off(&mut self, input: &Input, intent: &Intent) {
        // The player must land on the marker that they saw. Pulling a trigger jerks the hand, so
        // the aim of the frame before decides.
        if intent.go
            && let Some(aim) = self.output.aim
        {
            self.go_by(aim);
        } else if intent.undo {
            self.undo();
        } else if input.next_anchor {
            self.go_to_next_anchor();
        }
    }

    fn go_by(&mut self, aim: Aim) {
        match aim.verdict.outcome {
            Ok(_) => {
                self.history.push(self.departure());
                let turn = if aim.turns {
                    Turn::Facing(aim.facing)
                } else {
                    Turn::Unchanged
                };
                let jump = Jump {
                    marker: Some(aim),
                    can_be_undone: true,
                    ..Jump::to(self.marker, turn, Event::Teleport)
                };
                self.travel(jump, self.settings.teleport.transition);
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
        self.depart_for(anchor.place, Transition::Blink);
    }

    fn depart_for(&mut self, place: Place, transition: Transition) {
        // A teleport that is under way has recorded the departure already.
        if !self.transit.jump().is_some_and(|jump| jump.can_be_undone) {
            self.history.push(self.departure());
        }
        let jump = Jump::to(
            self.judge.body().perch_at(place.feet),
            Turn::Facing(place.yaw),
            Event::Teleport,
        );
        self.travel(
            Jump {
                can_be_undone: true,
                ..jump
            },
            transition,
        );
    }

    fn departure(&self) -> Departure {
        let walker = &self.rig.walker;
        let world = self.judge.world();
        let feet = match walker.ground {
            Some(ground) => world.perch(walker.feet, ground.node),
            None => self.locomotion.last_good_ground,
        };
        Departure {
            feet,
            upright: self.locomotion.last_good_ground,
            stage_yaw: self.rig.yaw - self.rig.recentred_yaw - world.turn_of(feet),
        }
    }

    pub(super) fn land_from_flight(&mut self) {
        let body = self.judge.body();
        // The inside of a closed mesh is no place to land, unless the player has been walking in
        // it.
        let walked = body
            .capsule(body.world.locate(self.locomotion.last_good_ground))
            .base;
        let below = body
            .storeys(self.rig.walker.feet + Vec3::Y * body.step)
            .next();
        if let Some(ground) = below
            && footing::can_stand(&body, &ground)
            && Surroundings::bury(&body, ground.point)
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
        self.rescue_to(found.unwrap_or(body.world.locate(self.locomotion.last_good_ground)));
    }

    pub(super) fn rescue_to(&mut self, feet: Vec3) {
        self.travel(
            Jump::to(
                self.judge.body().perch_at(feet),
                Turn::Unchanged,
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
        let dip_there = headroom::dip_at(&body, feet, Vec3::Y * self.rig.eye_height());
        self.presence == Presence::Playing
            && !self.rig.watch.in_wall
            && (dip_there - self.rig.eyes.dip()).abs() < UNNOTICED_DIP
            && body.is_clear(head, head_there)
    }

    /// Begins a jump. A dash that would take the head through something, or raise or lower the
    /// eyes, blinks instead.
    fn travel(&mut self, jump: Jump, transition: Transition) {
        let style = match transition {
            Transition::Instant => Style::Instant,
            Transition::Dash if self.can_dash_to(self.judge.world().locate(jump.feet)) => {
                Style::Dash {
                    from: self.rig.under_head(),
                }
            }
            Transition::Dash | Transition::Blink => Style::Blink,
        };
        self.transit.begin(jump, style);
    }

    pub(super) fn arrive(&mut self, jump: Jump) {
        let body = self.judge.body();
        let feet = body.world.locate(jump.feet);
        let yaw = match jump.turn {
            Turn::Unchanged => self.rig.yaw,
            Turn::Facing(facing) => self.rig.yaw_for(facing),
            Turn::Stage(yaw) => {
                wrapped(yaw + self.rig.recentred_yaw + body.world.turn_of(jump.feet))
            }
        };
        self.rig.place(&body, feet, yaw);
        self.ride = Ride::of(&self.rig.walker, body.world, None);
        self.locomotion.stop();
        // A jump can end in thin air or in a crawl space, which is no place to put the player back.
        if self.rig.walker.ground.is_some() && !headroom::calls_for_ducking(&body, feet) {
            self.locomotion.last_good_ground = jump.feet;
        }
        self.aimer.release_marker();
        self.output.events.push((jump.event)(self.rig.stance()));
        if jump.marker.is_some() {
            self.output.haptics[self.output.aiming_hand.index()] = Some(Haptic::ARRIVAL);
        }
    }
}
