//! From a throw to a verdict: the rules of a good landing, and anchors.

use std::sync::Arc;

use glam::Vec3;

use super::assist;
use super::body::Body;
use super::footing::{Slab, WIDEST_GAP};
use crate::error::{Error, Result};
use crate::level::{NamedPlace, Place};
use crate::math::plan_distance;
use crate::settings::{Passage, Settings};
use crate::world::{Cutouts, Filter, Hit, LayerMask, Parabola, World};

const ANCHOR_REACH: f32 = 0.75;
/// A clear path starts this far before the hit, and passes this far over the landing.
const CLEARANCE: f32 = 0.01;

/// Why a throw has no landing. Where several apply, the first of this list is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Refusal {
    /// Something solid lies between the head and the hand, or the head is in or through a wall.
    HandBlocked,
    /// The arc met nothing.
    NoHit,
    /// The surface is marked `noteleport`.
    Forbidden,
    /// Past `teleport.max_distance`, `teleport.max_rise` or `teleport.max_drop`.
    TooFar,
    /// A wall, a ceiling, or a slope past `body.max_slope`.
    TooSteep,
    /// The body would touch something.
    NoRoom,
    /// The ground does not reach under the whole foot.
    NoFooting,
}

impl Refusal {
    /// The name used in JSON, such as `too_far`.
    pub fn name(self) -> &'static str {
        self.wording().0
    }

    /// A few plain words for the player.
    pub fn explanation(self) -> &'static str {
        self.wording().1
    }

    fn wording(self) -> (&'static str, &'static str) {
        match self {
            Self::HandBlocked => ("hand_blocked", "Hand is blocked"),
            Self::NoHit => ("no_hit", "No ground"),
            Self::Forbidden => ("forbidden", "Off limits"),
            Self::TooFar => ("too_far", "Too far"),
            Self::TooSteep => ("too_steep", "Too steep"),
            Self::NoRoom => ("no_room", "No room"),
            Self::NoFooting => ("no_footing", "Too narrow"),
        }
    }
}

/// A good place to arrive.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Landing {
    /// Where the feet go.
    pub feet: Vec3,
    /// The ground's normal there.
    pub normal: Vec3,
    /// The yaw of the anchor that took the landing, in radians.
    pub facing: Option<f32>,
    /// The time at which the way to the landing leaves the arc.
    pub(crate) leaves_arc: f32,
    /// The way from there, if the landing is not on the arc.
    pub(crate) detour: Option<[Vec3; 4]>,
}

/// What becomes of one throw.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// The throw.
    pub arc: Parabola,
    /// Its first contact.
    pub hit: Option<Hit>,
    /// Where the player would arrive, or why not.
    pub outcome: Result<Landing, Refusal>,
}

pub(crate) struct Anchor {
    pub named: NamedPlace,
    /// The ground there, if the body can stand on it.
    pub ground: Option<Hit>,
}

/// A world and the settings that say what a good landing in it is.
pub struct Judge {
    world: Arc<World>,
    pub(crate) settings: Settings,
    pub(crate) anchors: Vec<Anchor>,
    arc_filter: Filter,
}

/// One throw in the course of being judged.
pub(super) struct Trial<'a> {
    pub body: Body<'a>,
    pub settings: &'a Settings,
    pub head: Vec3,
    feet_y: f32,
    /// The hit, or the place where the arc came through a grating.
    pub contact: Hit,
    /// The point of the arc from which a clear path starts.
    pub approach: Vec3,
}

impl Trial<'_> {
    pub fn in_range(&self, point: Vec3) -> bool {
        let rise = point.y - self.feet_y;
        plan_distance(self.head, point) <= self.settings.teleport.max_distance
            && rise <= self.settings.teleport.max_rise + 1e-4
            && -rise <= self.settings.teleport.max_drop + 1e-4
    }

    /// The first rule that the contact breaks.
    fn fault(&self) -> Option<Refusal> {
        let Hit { point, normal, .. } = self.contact;
        if self.body.world.collider(&self.contact).no_teleport {
            Some(Refusal::Forbidden)
        } else if !self.in_range(point) {
            Some(Refusal::TooFar)
        } else if !self.body.is_ground(normal) {
            Some(Refusal::TooSteep)
        } else if !self.body.fits(point) {
            Some(Refusal::NoRoom)
        } else if !self.body.has_footing(point, normal) {
            Some(Refusal::NoFooting)
        } else {
            None
        }
    }

    /// Up if need be, level, and down.
    fn path_to(&self, feet: Vec3) -> [Vec3; 4] {
        let height = self.approach.y.max(feet.y + CLEARANCE);
        [self.approach, self.approach.with_y(height), feet.with_y(height), feet]
    }

    pub fn has_clear_path(&self, feet: Vec3) -> bool {
        let [start, up, over, _] = self.path_to(feet);
        let just_above = feet + Vec3::Y * (0.001 + 4e-7 * feet.abs().max_element());
        self.body.is_clear(up, over) && self.body.is_clear(over, just_above) && self.body.is_clear(start, up)
    }

    fn reach(&self, ground: &Hit, facing: Option<f32>) -> Landing {
        let detour = Some(self.path_to(ground.point));
        Landing { feet: ground.point, normal: ground.normal, facing, leaves_arc: self.contact.t, detour }
    }
}

impl Judge {
    /// Fails if the settings contradict each other.
    pub fn new(world: impl Into<Arc<World>>, settings: Settings) -> Result<Self, Error> {
        settings.check()?;
        let world: Arc<World> = world.into();
        let body = Body::new(&world, &settings);
        let anchors = world.anchors().iter().map(|named| {
            let ground = body.ground_under_marker(named.place.feet, 2.0);
            let feet = ground.map_or(named.place.feet, |ground| ground.point);
            let named = NamedPlace { name: named.name.clone(), place: Place { feet, ..named.place } };
            Anchor { named, ground: ground.filter(|ground| body.can_stand(ground)) }
        });
        let anchors = anchors.collect();
        let ignored = settings.arc.ignore_layers.iter().filter_map(|name| world.layer(name));
        let arc_filter = Filter {
            glass: settings.level.glass == Passage::Solid,
            cutouts: match settings.level.cutout {
                Passage::Solid => Cutouts::Solid,
                Passage::Pass => Cutouts::Ground(body.ground.least_normal_y),
            },
            ..Filter::of(!ignored.fold(LayerMask::NONE, |all, layer| all | layer))
        };
        Ok(Self { world, settings, anchors, arc_filter })
    }

    /// The world that it judges.
    pub fn world(&self) -> &Arc<World> {
        &self.world
    }

    pub(crate) fn body(&self) -> Body<'_> {
        Body::new(&self.world, &self.settings)
    }

    /// Judges a throw from `hand` at `velocity`, by a player whose head is at `head`. `teleport.max_rise` and
    /// `teleport.max_drop` are measured from the ground under the head.
    pub fn throw(&self, hand: Vec3, velocity: Vec3, head: Vec3) -> Verdict {
        let under_head = self.body().ground_at(head, 0.0, self.settings.body.height + 0.5);
        let feet_y = under_head.map_or(head.y - self.settings.body.eye_height(), |ground| ground.point.y);
        self.throw_standing(hand, velocity, head, feet_y)
    }

    pub(crate) fn cast(&self, hand: Vec3, velocity: Vec3) -> (Parabola, Option<Hit>) {
        let arc = Parabola::new(hand, velocity, self.settings.arc.gravity);
        (arc, self.world.cast_arc(&arc, self.settings.arc.max_flight, self.arc_filter, 0.0))
    }

    pub(crate) fn throw_standing(&self, hand: Vec3, velocity: Vec3, head: Vec3, feet_y: f32) -> Verdict {
        let (arc, hit) = self.cast(hand, velocity);
        Verdict { arc, hit, outcome: self.outcome(&arc, hit, head, feet_y) }
    }

    fn outcome(&self, arc: &Parabola, hit: Option<Hit>, head: Vec3, feet_y: f32) -> Result<Landing, Refusal> {
        let (body, settings) = (self.body(), &self.settings);
        if !body.is_clear(head, arc.origin) {
            return Err(Refusal::HandBlocked);
        }
        let grating = if settings.teleport.assist { self.grating_before(arc, hit) } else { None };
        let contact = grating.or(hit).ok_or(Refusal::NoHit)?;
        let before = contact.t - CLEARANCE / arc.velocity_at(contact.t).length().max(1e-3);
        let trial = Trial { body, settings, head, feet_y, contact, approach: arc.position_at(before.max(0.0)) };
        let landing = match trial.fault() {
            None => Landing {
                feet: contact.point,
                normal: contact.normal,
                facing: None,
                leaves_arc: contact.t,
                detour: None,
            },
            Some(fault) if settings.teleport.assist => trial.reach(&assist::search(&trial, fault).ok_or(fault)?, None),
            Some(fault) => return Err(fault),
        };
        Ok(self.anchor_for(&trial, landing.feet).unwrap_or(landing))
    }

    fn anchor_for(&self, trial: &Trial, feet: Vec3) -> Option<Landing> {
        let usable = self.anchors.iter().filter_map(|anchor| Some((anchor.ground.as_ref()?, anchor.named.place.yaw)));
        usable
            .filter(|(ground, _)| ground.point.distance(feet) <= ANCHOR_REACH)
            .filter(|(ground, _)| trial.in_range(ground.point) && trial.has_clear_path(ground.point))
            .min_by(|a, b| a.0.point.distance(feet).total_cmp(&b.0.point.distance(feet)))
            .map(|(ground, yaw)| trial.reach(ground, Some(yaw)))
    }

    /// Where the arc, before its hit, came down through a narrow gap in ground that has footing.
    fn grating_before(&self, arc: &Parabola, hit: Option<Hit>) -> Option<Hit> {
        let body = self.body();
        let filter = Filter { least_normal_y: body.ground.least_normal_y, ..self.arc_filter };
        let (mut start, end) = (0.0, hit.map_or(self.settings.arc.max_flight, |hit| hit.t));
        // Each round passes one edge that the arc only brushed.
        for _ in 0..6 {
            let rest = Parabola::new(arc.position_at(start), arc.velocity_at(start), arc.gravity);
            let brushed = self.world.cast_arc(&rest, end - start, filter, WIDEST_GAP / 2.0)?;
            let t = start + brushed.t;
            if hit.is_some_and(|hit| body.is_ground(hit.normal) && hit.point.distance(brushed.point) < 1e-3) {
                return None;
            }
            // Not a gap if there is ground here: on a bump, a neighbour's widened plane is met just before the hit.
            let slab = Slab::about(brushed.point, brushed.normal, 0.03);
            let in_gap = body.ground_at(brushed.point, 0.031, 0.031).is_none() && body.bridged(&slab).is_some();
            if in_gap && body.has_footing(brushed.point, brushed.normal) {
                return Some(Hit { t, ..brushed });
            }
            start = t + 0.002 / arc.velocity_at(t).length().max(1e-3);
        }
        None
    }
}
