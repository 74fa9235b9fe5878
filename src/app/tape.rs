//! The measuring tape: the distance between two points, and the clearance at one.

use std::f32::consts::PI;

use glam::Vec3;

use crate::math::{Pose, flat, forward};
use crate::player::Simulation;
use crate::teleport::afar;
use crate::world::{Filter, Hit};

/// The length of the tape's ray, in metres. Nothing farther can be pointed at well enough to
/// measure it.
const LENGTH: f32 = 500.0;
/// Clearance is measured from this far off the surface.
const OFF_THE_SURFACE: f32 = 0.002;
/// A direction counts as open if nothing is within this distance.
const WIDEST_ROOM: f32 = 50.0;
/// Over ground, the width is taken at a handrail's height.
const WAIST: f32 = 0.9;
/// The narrowest width is searched for in this many directions.
const DIRECTIONS: u8 = 18;

/// The free space at a point. Each span is the two ends of a segment, or `None` if it is unbounded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Clearance {
    pub headroom: Option<[Vec3; 2]>,
    pub width: Option<[Vec3; 2]>,
}

/// The tape's ends, in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measurement {
    pub from: Vec3,
    pub to: Option<Vec3>,
    /// The clearance at the first end.
    pub clearance: Clearance,
}

/// The state of the measuring tape.
#[derive(Default)]
pub struct Tape {
    /// The hand's pose, in world space.
    pub hand: Option<Pose>,
    /// The measurement that would begin where the hand points.
    pub tip: Option<Measurement>,
    /// The ends that have been set.
    pub set: Option<Measurement>,
}

/// Measures clearance by ray casts.
struct Gauge<'a> {
    player: &'a Simulation,
    filter: Filter,
}

impl Gauge<'_> {
    fn meets(&self, from: Vec3, direction: Vec3) -> Option<Hit> {
        let world = self.player.judge().world();
        world.cast_segment(from, from + direction * WIDEST_ROOM, self.filter)
    }

    /// The hits on both sides of `point` along `direction`.
    fn across(&self, point: Vec3, direction: Vec3) -> Option<[Hit; 2]> {
        Some([
            self.meets(point, -direction)?,
            self.meets(point, direction)?,
        ])
    }

    fn narrowest(&self, point: Vec3) -> Option<[Hit; 2]> {
        let shorter = |a: &[Hit; 2], b: &[Hit; 2]| (a[0].t + a[1].t).total_cmp(&(b[0].t + b[1].t));
        let directions =
            (0..DIRECTIONS).map(|step| forward(PI * f32::from(step) / f32::from(DIRECTIONS)));
        let coarse = directions
            .filter_map(|direction| self.across(point, direction))
            .min_by(shorter)?;
        // Between two walls the shortest span is perpendicular to them.
        let perpendicular = coarse
            .into_iter()
            .filter_map(|wall| self.across(point, flat(wall.normal).try_normalize()?));
        perpendicular.chain([coarse]).min_by(shorter)
    }

    fn clearance_at(&self, hit: &Hit) -> Clearance {
        let body = self.player.judge().body();
        let point = hit.point + hit.normal * OFF_THE_SURFACE;
        let width = if body.is_ground(hit.normal) {
            self.narrowest(point + Vec3::Y * WAIST)
        } else if body.is_ground(-hit.normal) {
            self.narrowest(point)
        } else {
            self.across(point, flat(hit.normal).normalize_or(Vec3::X))
        };
        let ends = |ends: [Hit; 2]| ends.map(|end| end.point);
        Clearance {
            headroom: self.across(point, Vec3::Y).map(ends),
            width: width.map(ends),
        }
    }
}

impl Tape {
    /// Casts the ray of `hand`, which is in stage space, and updates the preview.
    pub(super) fn point(&mut self, player: &Simulation, hand: Option<Pose>) {
        let judge = player.judge();
        let filter = Filter {
            backdrops: false,
            ..judge.body().solid
        };
        self.hand = hand.map(|hand| player.output().world_from_stage * hand);
        self.tip = self.hand.and_then(|hand| {
            let far = hand.position + hand.forward() * LENGTH;
            let hit = afar::first_seen(judge, hand.position, far, filter)?;
            Some(Measurement {
                from: hit.point,
                to: None,
                clearance: Gauge { player, filter }.clearance_at(&hit),
            })
        });
    }

    /// Sets the next end at the previewed point, and returns what has been measured. A click after
    /// the second end clears both.
    pub(super) fn click(&mut self) -> Option<Measurement> {
        self.set = match self.set {
            None => self.tip,
            Some(Measurement { to: Some(_), .. }) => None,
            Some(begun) => Some(Measurement {
                to: Some(self.tip?.from),
                ..begun
            }),
        };
        self.set
    }
}
