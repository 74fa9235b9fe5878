//! The order of updates within a frame.

use glam::Vec3;

use super::Simulation;
use super::movers::CarriedMotion;
use super::presence::InputFocus;
use crate::body::Phase;
use crate::player::aimer::Aimer;
use crate::player::controls::Intent;
use crate::player::input::Input;
use crate::player::output::{Event, Haptic, Output};
use crate::player::transit::TransitState;
use crate::player::vignette;
use crate::settings::TurnMode;

/// A longer frame counts as these seconds, so that a pause can't fling the player across the world.
const MAX_DT: f32 = 60.0;
/// The kill plane: how far under everything a fall ends.
const KILL_PLANE_DEPTH: f32 = 5.0;

/// A step that has read the input and turned, and has yet to move the player. In between, the game
/// round the player may change the settings or send them somewhere, with effect in this same frame.
pub struct Step {
    /// The frame's input, with every number finite and in range.
    pub input: Input,
    pub dt: f32,
    /// What the player asks for. `None` until somebody has put the headset on.
    intent: Option<Intent>,
    carried: CarriedMotion,
}

#[cfg(feature = "play")]
impl Step {
    /// Whether the player is there yet.
    pub fn has_player(&self) -> bool {
        self.intent.is_some()
    }

    /// Whether the stick holds the arc, or has just let it go.
    pub fn aims_by_stick(&self) -> bool {
        self.intent
            .is_some_and(|intent| intent.roll.is_some() || intent.teleport)
    }

    /// Hides the arc from this frame on, and cancels any teleport by it.
    pub fn cancel_aim(&mut self) {
        if let Some(intent) = &mut self.intent {
            intent.teleport = false;
            intent.show_arc = false;
        }
    }
}

impl Simulation {
    /// Advances by `dt` seconds. A `dt` that is negative or not a number counts as 0.
    pub fn step(&mut self, input: &Input, dt: f32) -> &Output {
        let step = self.begin_step(input, dt, InputFocus::Full);
        self.finish_step(&step);
        &self.output
    }

    pub(crate) fn begin_step(&mut self, input: &Input, dt: f32, focus: InputFocus) -> Step {
        let input = input.checked();
        let dt = if dt > 0.0 { dt.min(MAX_DT) } else { 0.0 };
        self.output.events.clear();
        self.output.haptics = [None; 2];
        if !self.update_presence(&input, focus, dt) {
            return Step {
                input,
                dt,
                intent: None,
                carried: Default::default(),
            };
        }
        let carried = self.advance_movers(dt);
        if !self.is_noclip() {
            self.rig.fit_height(&self.judge.body());
        }

        let hands_busy = focus != InputFocus::Full;
        let intent = self.controls.read(&input, &self.settings, hands_busy, dt);
        self.output.aiming_hand = intent.aiming_hand;
        self.output.walking_hand = intent.walking_hand;
        self.output.is_one_handed = intent.is_one_handed;
        if intent.has_switched_stick {
            self.output.haptics[intent.aiming_hand.index()] = Some(Haptic::STICK_SWITCH);
        }
        if intent.teleport && !self.has_started {
            // The very first frame has no marker before it.
            self.aim_and_search(&input, &intent, 0.0);
        }
        if intent.turn != 0.0 {
            self.rig.turn(intent.turn);
        }
        if intent.turn_ended {
            self.output.events.push(Event::Turn(self.rig.stance()));
        }
        self.report_pose(&input);
        Step {
            input,
            dt,
            intent: Some(intent),
            carried,
        }
    }

    pub(super) fn is_noclip(&self) -> bool {
        self.locomotion.flying || self.transit.is_dash()
    }

    /// Makes each control that is held wait for a release before it acts again.
    #[cfg(feature = "play")]
    pub(crate) fn disarm(&mut self) {
        self.controls.disarm();
        self.output.aim = None;
    }

    pub(crate) fn finish_step(&mut self, step: &Step) {
        let Step {
            ref input,
            dt,
            intent: Some(ref intent),
            carried,
        } = *step
        else {
            return;
        };
        if self.transit.jump().is_none() {
            self.begin_requested_jump(input, intent);
        }
        let mut moved = carried.displacement;
        let mut dashing = false;
        match self
            .transit
            .advance(self.judge.world(), self.settings.teleport.fade, dt)
        {
            TransitState::Idle => moved += self.walk_or_fly(input, intent, dt),
            TransitState::FadingOut => {}
            TransitState::Dashing { feet } => {
                self.rig.float(feet - self.rig.under_head());
                dashing = true;
            }
            TransitState::Arrived => {
                if let Some(jump) = self.transit.take() {
                    self.arrive(jump);
                }
            }
        }
        if !dashing {
            self.detect_contact(dt);
        }
        self.report_pose(input);
        self.update_ride();
        self.aim_and_search(input, intent, dt);
        self.update_doors(dt);

        let output = &mut self.output;
        output.speed = if dt > 0.0 { moved.length() / dt } else { 0.0 };
        let turning = self.settings.turn.mode == TurnMode::Smooth && intent.turn != 0.0;
        output.vignette = if self.settings.comfort.vignette {
            let is_carried = carried.displacement.length() > vignette::MIN_RIDE_SPEED * dt
                || carried.turn.abs() > vignette::MIN_RIDE_TURN_RATE * dt;
            let wanted = vignette::target_strength(output.speed, dashing || turning, is_carried);
            vignette::ease(output.vignette, wanted, dt)
        } else {
            0.0
        };
        self.has_started |= dt > 0.0;
    }

    /// Walks or flies for one frame, and returns the stage's displacement.
    fn walk_or_fly(&mut self, input: &Input, intent: &Intent, dt: f32) -> Vec3 {
        let stops_flying = self.locomotion.flying && !input.fly;
        self.locomotion.flying = input.fly;
        if stops_flying {
            self.land_from_flight();
            return Vec3::ZERO;
        }
        let body = self.judge.body();
        let moved =
            self.locomotion
                .advance(&mut self.rig, &body, &self.settings.walk, input, intent, dt);
        let bottom = body.world_bottom().min(self.start.feet.y) - KILL_PLANE_DEPTH;
        let walker = &self.rig.walker;
        let is_lost =
            walker.feet.y < bottom || self.locomotion.stuck_detector.needs_rescue(&body, walker);
        if !input.fly && is_lost {
            self.rescue_to(
                body.world
                    .attached_position(self.locomotion.last_good_ground),
            );
        }
        moved
    }

    fn detect_contact(&mut self, dt: f32) {
        let raw = self.rig.walker.raw_contact(&self.judge.body());
        if let Some((phase @ (Phase::Enter | Phase::Exit), contact)) =
            self.contact_detector.update(raw, dt)
        {
            self.output.events.push(Event::Contact(phase, contact));
        }
        self.output.grounded = self.contact_detector.is_touching();
        self.output.raw_contact = raw.is_some();
        self.output.contact_level = self.contact_detector.level();
    }

    pub(super) fn report_stance(&mut self) {
        self.output.world_from_stage = self.rig.world_from_stage();
        self.output.stance = self.rig.stance();
        self.output.head = self.rig.head();
    }

    pub(super) fn report_pose(&mut self, input: &Input) {
        self.report_stance();
        let output = &mut self.output;
        let world_from_stage = output.world_from_stage;
        output.hands = [None; 2];
        if input.focused {
            output.hands = input
                .hands()
                .map(|hand| Some(world_from_stage * hand.held_at?));
        }
        output.blink = self.transit.blink;
        output.head_in_wall = self.rig.head_collision.in_wall;
        output.must_duck = self.rig.must_duck;
        output.fade = self.transit.blink.max(self.rig.head_collision.fade);
    }

    /// Updates the aim and the path search, which looks first where the player aims, and then all
    /// round.
    fn aim_and_search(&mut self, input: &Input, intent: &Intent, dt: f32) {
        if let Some(finder) = &mut self.pathfinder {
            let walker = &self.rig.walker;
            let feet = walker.ground.map(|_| walker.feet);
            finder.set_links(self.judge.links());
            finder.begin_frame(
                &self.judge.body(),
                feet,
                self.settings.teleport.max_walk,
                self.judge.is_in_motion(),
                dt,
            );
        }
        self.aim(input, intent, dt);
        self.output.way.clear();
        if let Some(finder) = &mut self.pathfinder {
            finder.search_ahead(&self.judge.body());
            if self.output.landing().is_some() {
                self.output.way.extend_from_slice(&finder.path);
            }
        }
    }

    fn aim(&mut self, input: &Input, intent: &Intent, dt: f32) {
        if let Some(jump) = self.transit.jump() {
            self.output.aim = jump.marker;
            if let Some(aim) = &mut self.output.aim
                && jump.feet.mover.is_some()
            {
                aim.verdict
                    .move_landing_to(self.judge.world().attached_position(jump.feet));
            }
            return;
        }
        let (true, Some(hand)) = (intent.show_arc, input.hand(intent.aiming_hand).aim) else {
            self.output.aim = None;
            self.aimer = Aimer::default();
            return;
        };
        let was_good = self.output.landing().is_some();
        let aim = self.aimer.aim(
            &self.judge,
            &self.rig,
            hand,
            intent,
            self.pathfinder.as_mut(),
            dt,
        );
        self.output.aim = Some(aim);
        if let Ok(landing) = aim.verdict.outcome {
            self.marker = self.judge.body().attach_to_ground(landing.feet);
        }
        if aim.verdict.outcome.is_ok() && !was_good {
            self.output.haptics[intent.aiming_hand.index()].get_or_insert(Haptic::AIM_IS_GOOD);
        }
    }
}
