//! The order in which a throw is judged.

use std::sync::{Arc, Mutex, PoisonError};

use glam::Vec3;

use super::anchor::{Anchor, cameras_over_ground};
use super::climbs::Climbs;
use super::ladder_throw::{self, LadderHit};
use super::landing_rules::{LandingRules, Rule, Site};
use super::landing_search::{self, NoLanding};
use super::settings::JudgeSettings;
use super::throw::{ThrowContext, Thrower, approach_time};
use super::verdict::{Refusal, Verdict};
use super::{advice, breach, grating, slit, spawn};
use crate::body::footing::{self, GROUND_PROBE_RANGE};
use crate::body::{Body, GapProbe, Surroundings};
use crate::error::{Error, Result};
use crate::level::{NamedPlace, Place};
use crate::pathfinding::{Links, PathQuery, PathStatus, Pathfinder};
use crate::settings::{Passage, Reach, Settings};
use crate::world::{Cutouts, Filter, Hit, LayerMask, Parabola, World, WorldOwner};

/// A head may be this much higher than the body, as on tiptoe, and still have its ground under it.
const HEAD_HEIGHT_MARGIN: f32 = 0.5;
/// A blocking path search runs in slices, each with the budget of a frame of these seconds.
const BLOCKING_SEARCH_DT: f32 = 0.03;

/// A world and the rules that say what a good landing in it is.
#[derive(Debug)]
pub struct Judge {
    world: Arc<World>,
    rules: JudgeSettings,
    anchors: Vec<Anchor>,
    /// The cameras, and then the saved views, that have good ground under them.
    cameras: Vec<Anchor>,
    saved_views: Vec<NamedPlace>,
    /// The viewpoint of each of the world's rooms, if it has one.
    rooms: Vec<Option<Anchor>>,
    climbs: Climbs,
    /// Whether any anchor or camera is on a mover.
    has_moving_anchors: bool,
    /// Whether anything in the world has been moved.
    is_in_motion: bool,
    /// The paths that [`Self::throw`] has cached. A player has their own pathfinder.
    pathfinder: Mutex<Option<Pathfinder>>,
    arc_filter: Filter,
    /// What [`Self::new`] was given, until `Simulation::starting_at`, which has no other source of
    /// settings, takes it. No judge reads it, and none that is in play has it.
    player_settings: Option<Box<Settings>>,
}

fn arc_filter(world: &World, rules: &JudgeSettings) -> Filter {
    let mut ignored = !rules.body_in(world).solid.layers;
    for name in &rules.arc.ignore_layers {
        ignored = ignored | world.layer(name).unwrap_or(LayerMask::NONE);
    }
    Filter {
        nav_meshes: rules.body_in(world).ground.nav_meshes,
        glass: rules.level.glass == Passage::Solid,
        foliage: rules.body_in(world).solid.foliage,
        cutouts: match rules.level.cutout {
            Passage::Solid | Passage::Auto => Cutouts::Solid,
            Passage::Pass => Cutouts::Ground(rules.body_in(world).ground.min_normal_y),
        },
        ..Filter::from_layers(!ignored)
    }
}

/// With anchors only, a ladder leads nowhere, since its ends are no anchors.
fn climbs(world: &World, rules: &JudgeSettings) -> Climbs {
    if rules.is_anchors_only() {
        return Climbs::default();
    }
    Climbs::find(rules.body_in(world))
}

impl WorldOwner for Judge {
    fn world(&self) -> &World {
        &self.world
    }

    /// Moves things in the world, and the anchors with them. A shared world is copied first.
    fn move_world<T>(&mut self, change: impl FnOnce(&mut World) -> T) -> T {
        self.is_in_motion = true;
        let outcome = change(Arc::make_mut(&mut self.world));
        self.follow_movers();
        outcome
    }
}

impl Judge {
    /// Fails if the settings are out of range or contradict each other.
    pub fn new(world: impl Into<Arc<World>>, settings: Settings) -> Result<Self, Error> {
        settings.check()?;
        let mut judge = Self::with_rules(world.into(), JudgeSettings::from_settings(&settings));
        judge.player_settings = Some(Box::new(settings));
        Ok(judge)
    }

    pub(crate) fn with_rules(world: Arc<World>, rules: JudgeSettings) -> Self {
        let mut judge = Self {
            anchors: Vec::new(),
            cameras: Vec::new(),
            saved_views: Vec::new(),
            rooms: Vec::new(),
            climbs: climbs(&world, &rules),
            has_moving_anchors: false,
            is_in_motion: false,
            pathfinder: Mutex::default(),
            arc_filter: arc_filter(&world, &rules),
            world,
            rules,
            player_settings: None,
        };
        judge.drop_anchors();
        judge
    }

    fn follow_movers(&mut self) {
        if self.has_moving_anchors {
            let others = self
                .cameras
                .iter_mut()
                .chain(self.rooms.iter_mut().flatten());
            for anchor in self.anchors.iter_mut().chain(others) {
                anchor.follow_mover(&self.world);
            }
        }
    }

    fn drop_anchors(&mut self) {
        let at_rest = self.world.at_rest();
        let body = self.rules.body_in(&at_rest);
        let markers = self.world.anchors().iter();
        self.anchors = markers
            .map(|marker| Anchor::from_marker(&body, marker))
            .collect();
        self.rooms = super::rooms::viewpoints(&body);
        self.drop_cameras();
    }

    fn drop_cameras(&mut self) {
        let at_rest = self.world.at_rest();
        let body = self.rules.body_in(&at_rest);
        let saved = self.saved_views.iter().map(|view| {
            let mut anchor = Anchor::from_marker(&body, view);
            // A name that was typed has no markup.
            anchor.title.clone_from(&view.name);
            anchor
        });
        self.cameras = cameras_over_ground(&body)
            .chain(saved.filter(Anchor::is_usable))
            .collect();
        self.has_moving_anchors = self
            .anchors
            .iter()
            .chain(&self.cameras)
            .chain(self.rooms.iter().flatten())
            .any(Anchor::is_on_mover);
        self.follow_movers();
    }

    /// Replaces the viewpoints that were named in play.
    #[cfg(feature = "play")]
    pub(crate) fn set_saved_views(&mut self, views: Vec<NamedPlace>) {
        if views != self.saved_views {
            self.saved_views = views;
            self.drop_cameras();
        }
    }

    pub(crate) fn take_settings(&mut self) -> Settings {
        *self.player_settings.take().unwrap_or_default()
    }

    /// Changes the rules. The anchors are dropped again only for another body, since there may be
    /// thousands.
    pub(crate) fn set_rules(&mut self, rules: JudgeSettings) {
        let is_same_body = rules.has_same_body(&self.rules);
        self.arc_filter = arc_filter(&self.world, &rules);
        if !is_same_body || rules.is_anchors_only() != self.rules.is_anchors_only() {
            self.climbs = climbs(&self.world, &rules);
        }
        self.rules = rules;
        if !is_same_body {
            self.drop_anchors();
            self.pathfinder = Mutex::default();
        }
    }

    /// The world, to be edited in play. One that is shared is copied first.
    #[cfg(feature = "play")]
    pub(crate) fn world_mut(&mut self) -> &mut World {
        Arc::make_mut(&mut self.world)
    }

    pub(crate) fn is_in_motion(&self) -> bool {
        self.is_in_motion
    }

    pub(crate) fn rules(&self) -> &JudgeSettings {
        &self.rules
    }

    pub(crate) fn body(&self) -> Body<'_> {
        self.rules.body_in(&self.world)
    }

    /// The links by which paths climb the world's ladders.
    pub(crate) fn links(&self) -> &Links {
        &self.climbs.links
    }

    /// The ground at the two ends of each way up a ladder.
    #[cfg(feature = "play")]
    pub(crate) fn ladder_ends(&self) -> impl Iterator<Item = [Hit; 2]> {
        (self.climbs.all.iter()).map(|climb| climb.ends.map(|end| end.ground))
    }

    /// The world in which throws are judged.
    pub fn world(&self) -> &Arc<World> {
        &self.world
    }

    /// The world's anchors, in the same order, dropped to the ground.
    pub fn anchors(&self) -> &[Anchor] {
        &self.anchors
    }

    /// The places that a player can go to directly: the usable anchors, then the ground under each
    /// camera that is 0.5 to 2.5 m over a good landing, then the views that were saved in play, then a
    /// place in each room of an IFC file.
    pub fn viewpoints(&self) -> impl Iterator<Item = &Anchor> + Clone {
        self.anchors
            .iter()
            .filter(|anchor| anchor.is_usable())
            .chain(&self.cameras)
            .chain(self.rooms.iter().flatten())
    }

    /// The places that a landing nearby snaps to: the usable anchors, or with `teleport.reach` set
    /// to `anchors` all the [viewpoints](Self::viewpoints). Draw a marker on each.
    pub fn snap_targets(&self) -> impl Iterator<Item = &Anchor> + Clone {
        let others = self.cameras.iter().chain(self.rooms.iter().flatten());
        let is_anchors_only = self.rules.is_anchors_only();
        self.anchors
            .iter()
            .filter(|anchor| anchor.is_usable())
            .chain(others.take_while(move |_| is_anchors_only))
    }

    /// The viewpoint of each of the world's rooms, if it has one.
    #[cfg(feature = "play")]
    pub(crate) fn room_viewpoints(&self) -> &[Option<Anchor>] {
        &self.rooms
    }

    /// Where a player starts: at `wanted` if it is given, else at the level's spawn, else under the
    /// first such camera, else on open ground. A start where the body can't stand moves to a good
    /// place nearby. `None` if there is nowhere to stand.
    pub fn start(&self, wanted: Option<Place>) -> Option<Place> {
        spawn::choose(&self.body(), wanted, &mut Vec::new())
    }

    /// Judges a throw from `hand` at `velocity`, by a player of `body.height` with their head
    /// there. `teleport.max_rise` and `teleport.max_drop` are measured from the ground under the
    /// head. With `teleport.reach` set to `walkable` it searches until it knows, which can take a
    /// second, and keeps what it finds.
    pub fn throw(&self, hand: Vec3, velocity: Vec3, head: Vec3) -> Verdict {
        self.throw_blocking(
            self.thrower_at(head, self.rules.body.height),
            hand,
            velocity,
        )
    }

    /// Judges a throw, and blocks until the path search, if one is needed, has an answer.
    pub(crate) fn throw_blocking(&self, thrower: Thrower, hand: Vec3, velocity: Vec3) -> Verdict {
        if self.rules.teleport.reach != Reach::Walkable {
            return self.throw_with(thrower, hand, velocity, &mut |_| PathStatus::Found);
        }
        let mut cached = self
            .pathfinder
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let finder = cached.get_or_insert_with(Pathfinder::new);
        finder.set_links(self.links());
        let body = self.body();
        let ducked = body.with_height(thrower.height);
        let mut from = thrower.head.with_y(thrower.feet_y);
        if footing::find_support(&body, from, GROUND_PROBE_RANGE, GROUND_PROBE_RANGE).is_none() {
            from = body
                .storeys(thrower.head)
                .next()
                .map_or(from, |ground| ground.point);
        }
        let mut find_path = |feet: Vec3| loop {
            finder.begin_frame(
                &body,
                Some(from),
                self.rules.teleport.max_walk,
                self.is_in_motion,
                BLOCKING_SEARCH_DT,
            );
            match finder.find_path(&body, &ducked, feet) {
                PathStatus::Pending => finder.search_ahead(&body),
                status => return status,
            }
        };
        self.throw_with(thrower, hand, velocity, &mut find_path)
    }

    /// A thrower with their head at `head` and a body of this height.
    pub(crate) fn thrower_at(&self, head: Vec3, height: f32) -> Thrower {
        let body = self.body().with_height(height);
        let reach = height.max(self.rules.body.height) + HEAD_HEIGHT_MARGIN;
        let feet_y = match body.ground_at(head, 0.0, reach) {
            Some(ground) => ground.point.y,
            None => head.y - body.eye_height(),
        };
        Thrower {
            head,
            feet_y,
            height,
            through: false,
            waived: &[],
        }
    }

    /// Judges a throw, asking `find_path` whether each landing can be walked to.
    pub(crate) fn throw_with(
        &self,
        thrower: Thrower,
        hand: Vec3,
        velocity: Vec3,
        find_path: PathQuery,
    ) -> Verdict {
        let arc = Parabola::new(hand, velocity, self.rules.arc.gravity);
        let mut through = None;
        if thrower.through {
            let stopped = self.judge_arc(arc, thrower, thrower.head, &mut |_| PathStatus::Found);
            through = self.judge_through(stopped, thrower, find_path);
        }
        through.unwrap_or_else(|| self.judge_arc(arc, thrower, thrower.head, find_path))
    }

    /// The verdict on an arc that goes on through the obstacle that stopped it, if it can.
    fn judge_through(
        &self,
        stopped: Verdict,
        thrower: Thrower,
        find_path: PathQuery,
    ) -> Option<Verdict> {
        let contact = stopped.contact?;
        if stopped.outcome == Err(Refusal::HandBlocked) {
            return None;
        }
        let body = self.body();
        let inside_out =
            !Surroundings::has_front_face_under(&body, thrower.head.with_y(thrower.feet_y));
        let is_slit = stopped.hit != Some(contact);
        let (breach, t) = breach::find(
            &body,
            &stopped.arc,
            &contact,
            is_slit,
            inside_out,
            self.arc_filter,
        )?;
        let rest = stopped.arc.after(t);
        let beyond = self.judge_arc(rest, thrower, rest.origin, find_path);
        // A throw waives this rule, but what seemed the far face may be where one solid touches
        // another.
        if let Ok(landing) = beyond.outcome
            && !LandingRules::new(&body)
                .meets(Site::new(landing.feet, landing.normal), Rule::OutsideSolids)
        {
            return None;
        }
        Some(stopped.continued(breach, t, beyond))
    }

    /// Judges one arc. The line from `reached_from` to the start of the arc must be clear.
    fn judge_arc(
        &self,
        arc: Parabola,
        thrower: Thrower,
        reached_from: Vec3,
        find_path: PathQuery,
    ) -> Verdict {
        let hit = self.first_hit(&arc);
        let ladder = self.ladder_hit(&arc, hit, thrower);
        let end = ladder.as_ref().map(|ladder| ladder.contact).or(hit);
        let context = self.throw_context(&arc, end, thrower, reached_from);
        let mut verdict = Verdict {
            arc,
            hit,
            contact: hit,
            breach: None,
            pending: None,
            outcome: Err(Refusal::NoHit),
            max_flight: self.rules.arc.max_flight,
            advice: None,
        };
        match context {
            Ok(context) => {
                verdict.contact = Some(context.contact);
                // A grating or a slit may have stopped the arc before the ladder.
                let resolved = match ladder.filter(|ladder| ladder.contact == context.contact) {
                    Some(ladder) => ladder_throw::resolve(&context, &arc, &ladder, find_path),
                    None => landing_search::resolve(&context, self.snap_targets(), find_path),
                };
                match resolved {
                    Ok(landing) => verdict.outcome = Ok(landing),
                    Err(NoLanding::Refused(refusal)) => verdict.outcome = Err(refusal),
                    Err(NoLanding::Pending(landing)) => {
                        verdict.outcome = Err(Refusal::NoPath);
                        verdict.pending = Some(landing);
                    }
                }
                verdict.advice = verdict
                    .outcome
                    .err()
                    .map(|refusal| advice::for_refusal(&context, refusal));
            }
            Err(refusal) => verdict.outcome = Err(refusal),
        }
        if self.rules.is_anchors_only()
            && let Err(refusal) = verdict.outcome
        {
            let has_anchors = self.viewpoints().next().is_some();
            verdict.advice = advice::for_anchors_only(refusal, has_anchors).or(verdict.advice);
        }
        verdict
    }

    /// The ladder that takes a throw, if any does. One that is meant to go through a wall passes it.
    fn ladder_hit(
        &self,
        arc: &Parabola,
        hit: Option<Hit>,
        thrower: Thrower,
    ) -> Option<LadderHit<'_>> {
        if self.climbs.all.is_empty() || thrower.through {
            return None;
        }
        let max_flight = self.rules.arc.max_flight;
        ladder_throw::find_hit(&self.body(), &self.climbs, arc, hit, max_flight)
    }

    /// The filter for what stops the arc.
    #[cfg(feature = "play")]
    pub(crate) fn arc_filter(&self) -> Filter {
        self.arc_filter
    }

    pub(crate) fn first_hit(&self, arc: &Parabola) -> Option<Hit> {
        self.world
            .cast_arc(arc, self.rules.arc.max_flight, self.arc_filter, 0.0)
    }

    /// Finds the contact that the throw is judged by: the hit, or a grating or a slit before it.
    fn throw_context(
        &self,
        arc: &Parabola,
        hit: Option<Hit>,
        thrower: Thrower,
        reached_from: Vec3,
    ) -> Result<ThrowContext<'_>, Refusal> {
        let body = self.body().with_height(thrower.height);
        let mut probe = GapProbe::at(&self.world, body.solid, reached_from);
        if !body.is_clear(reached_from, arc.origin)
            || !probe.sweep_segment(reached_from, arc.origin)
        {
            return Err(Refusal::HandBlocked);
        }
        let mut contact = hit;
        if self.rules.teleport.assist {
            let (max_flight, filter) = (self.rules.arc.max_flight, self.arc_filter);
            // The search for a hole is slow, so it is made only for an arc that gets below the feet.
            let has_dropped = hit.is_none_or(|hit| hit.point.y < thrower.feet_y - body.step);
            let hole = || grating::find_hole(&body, arc, hit, max_flight, filter);
            contact = grating::find_crossing(&body, arc, hit, max_flight, filter)
                .or_else(|| has_dropped.then(hole).flatten())
                .or(hit);
        }
        let hand_in_slit = !probe.is_on_line();
        probe = probe.with_filter(self.arc_filter);
        let end = contact.map_or(self.rules.arc.max_flight, |contact| {
            approach_time(arc, &contact)
        });
        if let Err(blocked) = probe.sweep_parabola(arc, end) {
            if hand_in_slit && blocked.t == 0.0 {
                return Err(Refusal::HandBlocked);
            }
            contact = slit::mouth_hit(&self.world, arc, blocked.t, end, self.arc_filter);
        }
        let contact = contact.ok_or(Refusal::NoHit)?;
        Ok(ThrowContext::new(
            body,
            &self.rules,
            thrower,
            arc,
            contact,
            probe,
        ))
    }
}
