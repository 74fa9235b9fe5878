//! The measuring tape: the distance between two points, and the clearance at one.

use std::f32::consts::PI;

use glam::Vec3;

use crate::math::{Pose, forward, horizontal_part};
use crate::player::Simulation;
use crate::world::DrawnHit;
/// Clearance is measured from this far off the surface.
const SURFACE_OFFSET: f32 = 0.002;

/// Over ground, the width is taken at a handrail's height.
const HANDRAIL_HEIGHT: f32 = 0.9;
/// The narrowest width is searched for in this many directions.
const DIRECTION_COUNT: u8 = 18;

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
    pub preview: Option<Measurement>,
    /// The ends that have been set.
    pub measurement: Option<Measurement>,
}

/// Measures clearance by ray casts at what is drawn.
struct ClearanceProbe<'a> {
    player: &'a Simulation,
}

impl ClearanceProbe<'_> {
    fn cast_ray(&self, from: Vec3, direction: Vec3) -> Option<DrawnHit> {
        let world = self.player.judge().world();
        world.cast_at_drawn(from, direction, &self.player.output().doors)
    }

    /// The hits on both sides of `point` along `direction`.
    fn span(&self, point: Vec3, direction: Vec3) -> Option<[DrawnHit; 2]> {
        Some([
            self.cast_ray(point, -direction)?,
            self.cast_ray(point, direction)?,
        ])
    }

    fn narrowest_span(&self, point: Vec3) -> Option<[DrawnHit; 2]> {
        let length = |ends: &[DrawnHit; 2]| ends[0].point.distance(ends[1].point);
        let shorter = |a: &[DrawnHit; 2], b: &[DrawnHit; 2]| length(a).total_cmp(&length(b));
        let directions = (0..DIRECTION_COUNT)
            .map(|step| forward(PI * f32::from(step) / f32::from(DIRECTION_COUNT)));
        let coarse = directions
            .filter_map(|direction| self.span(point, direction))
            .min_by(shorter)?;
        // Between two walls the shortest span is perpendicular to them.
        let perpendicular = coarse
            .into_iter()
            .filter_map(|wall| self.span(point, horizontal_part(wall.normal).try_normalize()?));
        perpendicular.chain([coarse]).min_by(shorter)
    }

    fn clearance_at(&self, hit: &DrawnHit) -> Clearance {
        let body = self.player.judge().body();
        let point = hit.point + hit.normal * SURFACE_OFFSET;
        let width = if body.is_ground(hit.normal) {
            self.narrowest_span(point + Vec3::Y * HANDRAIL_HEIGHT)
        } else if body.is_ground(-hit.normal) {
            self.narrowest_span(point)
        } else {
            self.span(point, horizontal_part(hit.normal).normalize_or(Vec3::X))
        };
        let ends = |ends: [DrawnHit; 2]| ends.map(|end| end.point);
        Clearance {
            headroom: self.span(point, Vec3::Y).map(ends),
            width: width.map(ends),
        }
    }
}

impl Tape {
    /// Casts the ray of `hand`, which is in stage space, and updates the preview.
    pub(super) fn update_pointer(&mut self, player: &Simulation, hand: Option<Pose>) {
        let probe = ClearanceProbe { player };
        self.hand = hand.map(|hand| player.output().world_from_stage * hand);
        self.preview = self.hand.and_then(|hand| {
            let hit = probe.cast_ray(hand.position, hand.forward())?;
            Some(Measurement {
                from: hit.point,
                to: None,
                clearance: probe.clearance_at(&hit),
            })
        });
    }

    /// Sets the next end at the previewed point, and returns what has been measured. A click after
    /// the second end clears both.
    pub(super) fn click(&mut self) -> Option<Measurement> {
        self.measurement = match self.measurement {
            None => self.preview,
            Some(Measurement { to: Some(_), .. }) => None,
            Some(begun) => Some(Measurement {
                to: Some(self.preview?.from),
                ..begun
            }),
        };
        self.measurement
    }
}
