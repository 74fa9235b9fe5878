//! The order of things within a frame.

use std::collections::VecDeque;
use std::sync::Arc;

use glam::{Vec2, Vec3};

use super::controls::{Controls, Intent};
use super::input::{Input, Pose};
use super::menu::{MenuView, Row};
use super::output::{Action, Aim, Event, Haptic, Output, Stance};
use super::rig::Rig;
use super::steady::{Hold, Smoother};
use super::transit::{Jump, Progress, Style, Transit, Turn};
use super::visit::Visit;
use crate::body::VelocityFollower;
use crate::body::{ContactDetector, Phase};
use crate::error::{Error, Result};
use crate::level::Place;
use crate::math::{flat, forward, turned, wrapped, yaw_of};
use crate::settings::{RelativeTo, Settings, Transition, TurnMode};
use crate::teleport::{Judge, Refusal};
use crate::world::World;

const UNDO_DEPTH: usize = 128;
/// A longer frame counts as this long.
const LONGEST_FRAME: f32 = 60.0;
/// How far under everything a fall ends.
const ABYSS: f32 = 5.0;
const FLIGHT_SPEED_UP: f32 = 3.0;

/// One player in one world. The same inputs always give the same outputs, and a step allocates nothing.
pub struct Simulation {
    settings: Settings,
    judge: Judge,
    start: Place,
    spawned: bool,
    rig: Rig,
    controls: Controls,
    smoother: Smoother,
    hold: Hold,
    transit: Transit,
    /// The feet and the stage's yaw before each teleport.
    history: VecDeque<(Vec3, f32)>,
    velocity: Vec3,
    detector: ContactDetector,
    last_good_ground: Vec3,
    flying: bool,
    next_anchor: usize,
    /// With the panel in stage space.
    menu: Option<MenuView>,
    visit: Visit,
    output: Output,
}

impl Simulation {
    /// A player who starts at the world's spawn, or else on open ground. Fails if the settings contradict each
    /// other, or if there is nowhere to stand.
    pub fn new(world: impl Into<Arc<World>>, settings: Settings) -> Result<Self, Error> {
        let judge = Judge::new(world, settings)?;
        let start =
            judge.start(None).ok_or_else(|| Error::input("there is nowhere to stand", "add a floor to the level"))?;
        Ok(Self::starting_at(judge, start))
    }

    /// A player who starts exactly at `start`, which [`Judge::start`] can provide. Non-finite numbers count as 0.
    pub fn starting_at(mut judge: Judge, start: Place) -> Self {
        let settings = judge.take_settings();
        let feet = Vec3::select(start.feet.is_finite_mask(), start.feet, Vec3::ZERO);
        let start = Place::new(feet, if start.yaw.is_finite() { start.yaw } else { 0.0 });
        let mut simulation = Self {
            start,
            spawned: false,
            rig: Rig::new(&judge.body(), start.feet),
            controls: Controls::at_rest(),
            smoother: Smoother::default(),
            hold: Hold::default(),
            transit: Transit::default(),
            history: VecDeque::with_capacity(UNDO_DEPTH),
            velocity: Vec3::ZERO,
            detector: ContactDetector::with(&settings.contact),
            last_good_ground: start.feet,
            flying: false,
            next_anchor: 0,
            menu: None,
            visit: Visit::default(),
            output: Output { events: Vec::with_capacity(16), ..Output::default() },
            judge,
            settings,
        };
        simulation.rig.yaw = start.yaw;
        simulation.report_pose(&Input::default());
        simulation
    }

    /// The world and the rules in force.
    pub fn judge(&self) -> &Judge {
        &self.judge
    }

    /// The settings in force, which the menu may have changed.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The output of the last step.
    pub fn output(&self) -> &Output {
        &self.output
    }

    /// Changes the settings in play. Fails, and changes nothing, if they contradict each other.
    pub fn set_settings(&mut self, settings: Settings) -> Result<(), Error> {
        settings.check()?;
        let judge = Judge::with_rules(self.judge.world().clone(), crate::teleport::Rules::of(&settings));
        self.settings = settings;
        if judge.rules().has_same_body(self.judge.rules()) {
            self.judge = judge;
            self.hold = Hold::default();
        } else {
            let start = judge.start(Some(self.start)).unwrap_or(self.start);
            self.relocate(judge, start);
        }
        self.detector.retune(&self.settings.contact);
        Ok(())
    }

    /// Swaps the world under the player, who stays where they are or moves to the nearest good place.
    pub(crate) fn relocate(&mut self, judge: Judge, start: Place) {
        (self.judge, self.start, self.last_good_ground) = (judge, start, start.feet);
        self.judge.set_rules(crate::teleport::Rules::of(&self.settings));
        (self.hold, self.output.aim) = (Hold::default(), None);
        self.transit.cancel();
        let (body, feet) = (self.judge.body(), self.rig.walker.feet);
        self.history
            .retain(|(feet, _)| body.fits(*feet) && crate::body::footing::support(&body, *feet, 0.01, 0.01).is_some());
        self.rig.walker = crate::body::Walker::at(&body, feet);
        let stays =
            self.rig.walker.ground.is_some() && body.fits(feet) && !crate::body::Surroundings::bury(&body, feet);
        if self.spawned && !self.flying && !stays {
            self.rescue_near(feet);
        }
    }

    fn rescue_near(&mut self, feet: Vec3) {
        let body = self.judge.body();
        let below = body
            .storeys(feet + Vec3::Y * body.step)
            .next()
            .filter(|ground| crate::teleport::spawn::is_good_start(&body, ground));
        let near = crate::teleport::spawn::good_place_near(&body, feet).or(below.map(|ground| ground.point));
        self.jump_to(near.unwrap_or(self.last_good_ground), Turn::Unchanged, Event::Rescue);
    }

    /// Advances by `dt` seconds. A `dt` that is negative or not a number counts as 0.
    pub fn step(&mut self, input: &Input, dt: f32) -> &Output {
        let (input, dt) = (input.checked(), if dt > 0.0 { dt.min(LONGEST_FRAME) } else { 0.0 });
        self.output.events.clear();
        self.output.haptics = [None; 2];
        self.rig.track(&input, &self.settings);
        if !self.spawned && input.head.is_some() {
            self.spawned = true;
            self.arrive(Jump {
                feet: self.start.feet,
                turn: Turn::Facing(self.start.yaw),
                event: Event::Spawn,
                marker: None,
            });
        }
        if self.spawned {
            self.play(&input, dt);
        } else {
            self.output.idle += dt;
        }
        &self.output
    }

    fn play(&mut self, input: &Input, dt: f32) {
        let intent = self.controls.read(input, &self.settings, self.menu.is_some(), dt);
        self.output.aiming_hand = intent.hand;
        if intent.go && self.output.age == 0.0 {
            // The very first frame has no marker before it.
            self.report_pose(input);
            self.aim(input, &intent, 0.0);
        }
        self.turn(&intent);
        self.use_menu(input, &intent);
        self.mind_the_visitor(input, dt);
        if self.transit.jump().is_none() {
            self.begin_jump(input, &intent);
        }

        let (mut moved, mut dashing) = (Vec3::ZERO, false);
        match self.transit.advance(self.settings.teleport.fade, dt) {
            Progress::Free => moved = self.locomote(input, &intent, dt),
            Progress::Waiting => {}
            Progress::Dashing(feet) => {
                self.rig.float(feet - self.rig.head().position.with_y(self.rig.walker.feet.y));
                dashing = true;
            }
            Progress::Arrived(jump) => self.arrive(jump),
        }
        if !dashing {
            self.detect_contact(dt);
        }
        self.report_pose(input);
        self.aim(input, &intent, dt);

        let settings = &self.settings;
        let output = &mut self.output;
        output.speed = if dt > 0.0 { moved.length() / dt } else { 0.0 };
        let turning = settings.turn.mode == TurnMode::Smooth && intent.turn != 0.0;
        let wanted = if dashing || turning { 1.0 } else { (output.speed / 2.5).min(1.0) };
        let lag = if wanted > output.vignette { 0.04 } else { 0.15 };
        output.vignette = wanted + (output.vignette - wanted) * (-dt / lag).exp();
        if !settings.comfort.vignette || output.vignette < 1e-3 {
            output.vignette = 0.0;
        }
        output.age += dt;
        output.known_for.iter_mut().flatten().for_each(|time| *time += dt);
    }

    fn turn(&mut self, intent: &Intent) {
        if intent.turn != 0.0 {
            self.rig.turn(intent.turn);
            self.output.learn(Action::Turn);
        }
        if intent.turn_ended {
            self.output.events.push(Event::Turn(self.rig.stance()));
        }
    }

    fn jump_to(&mut self, feet: Vec3, turn: Turn, event: fn(Stance) -> Event) {
        self.transit.begin(Jump { feet, turn, event, marker: None }, Style::Blink);
    }

    fn restart(&mut self) {
        self.history.clear();
        self.jump_to(self.start.feet, Turn::Facing(self.start.yaw), Event::Spawn);
    }

    /// Goes in the style that the player chose. A dash that would take the head through something blinks instead.
    fn travel(&mut self, jump: Jump) {
        let Stance { feet, head, .. } = self.rig.stance();
        let open =
            || !self.rig.head_in_wall && self.judge.body().is_clear(head, jump.feet + Vec3::Y * (head.y - feet.y));
        let style = match self.settings.teleport.transition {
            Transition::Instant => Style::Instant,
            Transition::Dash if open() => Style::Dash { from: head.with_y(feet.y) },
            Transition::Dash | Transition::Blink => Style::Blink,
        };
        self.transit.begin(jump, style);
    }

    fn remember_departure(&mut self) {
        if self.history.len() == UNDO_DEPTH {
            self.history.pop_front();
        }
        let feet = if self.rig.walker.ground.is_some() { self.rig.walker.feet } else { self.last_good_ground };
        self.history.push_back((feet, self.rig.yaw));
    }

    fn undo(&mut self) {
        // With nothing to take back, undo still pulls a head out of a wall.
        let stuck = self.rig.head_in_wall.then_some((self.rig.walker.feet, self.rig.yaw));
        if let Some((feet, yaw)) = self.history.pop_back().or(stuck) {
            self.output.learn(Action::Undo);
            self.travel(Jump { feet, turn: Turn::Stage(yaw), event: Event::Undo, marker: None });
        }
    }

    fn begin_jump(&mut self, input: &Input, intent: &Intent) {
        // The marker is a promise: pulling a trigger jerks the hand, so the aim of the frame before decides.
        if let Some(aim) = self.output.aim.filter(|_| intent.go) {
            match aim.verdict.outcome {
                Ok(landing) => {
                    self.remember_departure();
                    let turn = if aim.turns { Turn::Facing(aim.facing) } else { Turn::Unchanged };
                    self.travel(Jump { feet: landing.feet, turn, event: Event::Teleport, marker: Some(aim) });
                    self.output.learn(Action::Teleport);
                }
                Err(refusal) => {
                    self.output.events.push(Event::Refused(refusal));
                    self.output.haptics[intent.hand] = Some(Haptic::REFUSAL);
                }
            }
        } else if intent.undo {
            self.undo();
        } else if input.next_anchor {
            let usable = self.judge.anchors().iter().filter(|anchor| anchor.is_usable());
            if let Some(Place { feet, yaw }) = usable.cycle().nth(self.next_anchor).map(|anchor| anchor.place) {
                self.next_anchor += 1;
                self.remember_departure();
                self.jump_to(feet, Turn::Facing(yaw), Event::Teleport);
            }
        }
    }

    fn arrive(&mut self, jump: Jump) {
        let yaw = match jump.turn {
            Turn::Unchanged => self.rig.yaw,
            Turn::Facing(facing) => self.rig.yaw_for(facing),
            Turn::Stage(yaw) => yaw,
        };
        self.rig.place(&self.judge.body(), jump.feet, yaw);
        (self.velocity, self.last_good_ground, self.hold) = (Vec3::ZERO, jump.feet, Hold::default());
        self.output.events.push((jump.event)(self.rig.stance()));
        if jump.marker.is_some() {
            self.output.haptics[self.output.aiming_hand] = Some(Haptic::ARRIVAL);
        }
    }

    /// Walks or flies, and returns how far that moved the room.
    fn locomote(&mut self, input: &Input, intent: &Intent, dt: f32) -> Vec3 {
        if std::mem::replace(&mut self.flying, input.fly) && !input.fly {
            self.rescue_near(self.rig.walker.feet);
            return Vec3::ZERO;
        }
        let (settings, body, head) = (&self.settings, self.judge.body(), self.rig.head());
        let yaw = match (settings.walk.relative_to, input.hands()[1 - intent.hand].aim) {
            (RelativeTo::World, _) => 0.0,
            (RelativeTo::Hand, Some(hand)) => self.rig.yaw + hand.yaw(),
            _ => head.yaw(),
        };
        let wish = Vec3::new(intent.walk.x, 0.0, -intent.walk.y) * settings.walk.speed;
        let target = if self.flying { head.rotation * wish * FLIGHT_SPEED_UP } else { turned(yaw, 0.0) * wish };
        let (velocity, way) = VelocityFollower::new(settings.walk.response).advance(self.velocity, target, dt);
        self.velocity = if target == Vec3::ZERO && velocity.length() < 1e-3 { Vec3::ZERO } else { velocity };
        if intent.walk != Vec2::ZERO {
            self.output.learn(Action::Walk);
        }
        if self.flying {
            self.rig.float(way);
            return way;
        }

        let before = self.rig.world_from_stage().position;
        self.rig.advance(&body, flat(way), dt);
        let feet = self.rig.walker.feet;
        let new_ground = self.rig.walker.ground.filter(|_| feet.distance(self.last_good_ground) > 0.3);
        if new_ground.is_some_and(|ground| crate::body::footing::is_firm(&body, feet, ground.normal)) {
            self.last_good_ground = feet;
        }
        if feet.y < body.world.bounds.min.y.min(self.start.feet.y) - ABYSS {
            self.jump_to(self.last_good_ground, Turn::Unchanged, Event::Rescue);
        }
        self.rig.world_from_stage().position - before
    }

    fn detect_contact(&mut self, dt: f32) {
        let raw = self.rig.walker.raw_contact(&self.judge.body());
        if let Some((phase @ (Phase::Enter | Phase::Exit), contact)) = self.detector.update(raw, dt) {
            self.output.events.push(Event::Contact(phase, contact));
        }
        let output = &mut self.output;
        (output.grounded, output.raw_contact) = (self.detector.is_touching(), raw.is_some());
        output.contact_level = self.detector.level();
    }

    fn report_pose(&mut self, input: &Input) {
        let (output, world_from_stage) = (&mut self.output, self.rig.world_from_stage());
        (output.world_from_stage, output.stance, output.head) = (world_from_stage, self.rig.stance(), self.rig.head());
        output.hands = input.hands().map(|hand| hand.held_at.filter(|_| input.focused).map(|at| world_from_stage * at));
        (output.blink, output.head_in_wall) = (self.transit.blink, self.rig.head_in_wall);
        output.fade = self.transit.blink.max(self.rig.wall_fade);
        output.menu = self.menu.map(|menu| MenuView {
            panel: (world_from_stage * menu.panel),
            hand: menu.hand.map(|hand| world_from_stage * hand),
            ..menu
        });
    }

    fn aim(&mut self, input: &Input, intent: &Intent, dt: f32) {
        if let Some(jump) = self.transit.jump() {
            self.output.aim = jump.marker;
            return;
        }
        let was_good = self.output.landing().is_some();
        let Some(hand) = input.hands()[intent.hand].aim.filter(|_| intent.show_arc && self.menu.is_none()) else {
            (self.output.aim, self.smoother, self.hold) = Default::default();
            return;
        };
        let (settings, Output { world_from_stage, stance, .. }) = (&self.settings, &self.output);
        let direction = if settings.arc.smoothing { self.smoother.smooth(hand.forward(), dt) } else { hand.forward() };
        let (hand, direction) = (*world_from_stage * hand, world_from_stage.rotation * direction);
        let mut verdict =
            self.judge.throw_standing(hand.position, direction * settings.arc.speed, stance.head, stance.feet.y);
        if self.rig.head_in_wall {
            verdict.outcome = Err(Refusal::HandBlocked);
        }
        if settings.arc.smoothing {
            verdict = self.hold.steady(&self.judge, verdict, hand.forward());
        }
        let ahead = yaw_of(flat(direction).try_normalize().unwrap_or(forward(stance.yaw)));
        let chosen = verdict.outcome.ok().and_then(|landing| landing.facing).or(intent.roll.map(|roll| ahead + roll));
        self.output.aim = Some(Aim { verdict, facing: chosen.map_or(stance.yaw, wrapped), turns: chosen.is_some() });
        if intent.roll.is_some() {
            self.output.learn(Action::Face);
        }
        if verdict.outcome.is_ok() && !was_good {
            self.output.haptics[intent.hand].get_or_insert(Haptic::AIM_IS_GOOD);
        }
    }

    fn mind_the_visitor(&mut self, input: &Input, dt: f32) {
        self.visit.observe(input, dt);
        let allowed = self.settings.exhibit.turn;
        self.output.idle = self.visit.idle;
        self.output.turn_left = self.visit.played.filter(|_| allowed > 0.0).map(|played| (allowed - played).max(0.0));
        if self.output.turn_left == Some(0.0) {
            self.visit.played = None;
            (self.output.known_for, self.output.age) = Default::default();
            self.show_menu(None);
            self.restart();
        }
    }

    fn show_menu(&mut self, menu: Option<MenuView>) {
        if std::mem::replace(&mut self.menu, menu).is_some() != menu.is_some() {
            self.output.events.push(Event::Menu(menu.is_some()));
            self.controls.disarm();
            self.output.aim = None;
        }
    }

    fn use_menu(&mut self, input: &Input, intent: &Intent) {
        if intent.menu && self.menu.is_some() {
            self.show_menu(None);
        } else if intent.menu || input.recentre && self.menu.is_some() {
            let (menu, world_from_stage) =
                (MenuView::before(self.rig.head(), &self.judge.body()), self.rig.world_from_stage());
            let back = world_from_stage.rotation.inverse();
            let panel = Pose::new(back * (menu.panel.position - world_from_stage.position), back * menu.panel.rotation);
            self.show_menu(Some(MenuView { panel, ..menu }));
            self.output.learn(Action::Menu);
        }
        let Some(menu) = &mut self.menu else { return };
        // As with the marker, a click goes to the row that was lit before the trigger moved the hand.
        let clicked = menu.hovered().filter(|_| intent.click);
        *menu = menu.pointed_at(input.hands()[intent.hand].aim.filter(|_| input.focused));
        let Some((row, forward)) = clicked else { return };
        self.output.haptics[intent.hand] = Some(Haptic::ARRIVAL);
        match row {
            Row::Undo => self.undo(),
            Row::Restart => self.restart(),
            Row::Quit => self.output.events.push(Event::Quit),
            Row::Close => {}
            _ => {
                let keys = row.change(&mut self.settings, forward);
                self.judge.set_rules(crate::teleport::Rules::of(&self.settings));
                return self.output.events.extend(keys.iter().map(|key| Event::Setting(key)));
            }
        }
        self.show_menu(None);
    }
}
