//! The measuring tape: the distance between two points, and the room that there is at one.

use std::f32::consts::PI;

use glam::Vec3;

use crate::math::{Pose, flat, forward};
use crate::player::Simulation;
use crate::teleport::afar;
use crate::world::{Filter, Hit};

/// In metres. Nothing farther can be pointed at well enough to measure it.
const LENGTH: f32 = 500.0;
/// Room is measured from this far off the surface, and is open if nothing is within the second.
const OFF_THE_SURFACE: f32 = 0.002;
const WIDEST_ROOM: f32 = 50.0;
/// Over ground, the width is taken at a handrail's height.
const WAIST: f32 = 0.9;
/// The narrowest way across is searched for in this many directions.
const DIRECTIONS: u8 = 18;

/// Each is the two ends of a straight line, or `None` where there is no end to it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Clearance {
    pub headroom: Option<[Vec3; 2]>,
    pub width: Option<[Vec3; 2]>,
}

/// In world space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measurement {
    pub from: Vec3,
    pub to: Option<Vec3>,
    /// At the first end.
    pub clearance: Clearance,
}

#[derive(Default)]
pub struct Tape {
    /// The hand in world space, and a measurement that would begin where it points.
    pub hand: Option<Pose>,
    pub tip: Option<Measurement>,
    /// The ends that have been set.
    pub set: Option<Measurement>,
}

struct Gauge<'a> {
    player: &'a Simulation,
    filter: Filter,
}

impl Gauge<'_> {
    fn meets(&self, from: Vec3, direction: Vec3) -> Option<Hit> {
        let world = self.player.judge().world();
        world.cast_segment(from, from + direction * WIDEST_ROOM, self.filter)
    }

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
        let roughly = directions
            .filter_map(|way| self.across(point, way))
            .min_by(shorter)?;
        // Between two walls the shortest way is square to them.
        let square = roughly
            .into_iter()
            .filter_map(|wall| self.across(point, flat(wall.normal).try_normalize()?));
        square.chain([roughly]).min_by(shorter)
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
    /// `hand` is in stage space.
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

    /// Sets the next end on the tip, and returns what has been measured. After the second end it
    /// lets both go.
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
