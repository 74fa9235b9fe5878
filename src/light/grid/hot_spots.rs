//! The bright spot that a lamp makes on a ceiling or a wall right beside it. Up to half of the
//! lamp's light bounces from there. Rays would find it only by luck, so it is aimed at, as a source
//! of its own.

use std::f32::consts::PI;

use glam::Vec3;

use crate::light::sampling::{FACES, all_round, luminance, nearest_face};
use crate::light::scenery::{Scenery, Strike};
use crate::light::sources::Lamp;

/// What is within so many metres of a lamp is its hot spot.
pub const HOT: f32 = 0.5;
const RAYS_FROM_A_LAMP: u32 = 2048;
const LIFT: f32 = 0.005;

/// Where rays from a lamp end within `reach`, each with the flux that frames draw there.
pub fn landings<'a>(
    lamp: &'a Lamp,
    strength: f32,
    reach: f32,
    scenery: &'a Scenery,
) -> impl Iterator<Item = (Strike<'a>, Vec3)> {
    let solid_angle = 4.0 * PI / RAYS_FROM_A_LAMP as f32;
    let cast = move |ray| scenery.cast(lamp.position, all_round(ray, RAYS_FROM_A_LAMP), reach);
    let strikes = (0..RAYS_FROM_A_LAMP).filter_map(cast);
    strikes.filter(Strike::is_drawn).map(move |strike| {
        let share = lamp.drawn_share_at(strike.point) * strength * solid_angle;
        let flux = lamp.intensity_towards(strike.point - lamp.position) * share;
        (strike, flux)
    })
}

pub struct HotSpot {
    pub position: Vec3,
    normal: Vec3,
    /// Radiant, along the normal.
    intensity: Vec3,
    /// The square of the radius of a disc that is as wide.
    radius_squared: f32,
}

impl HotSpot {
    fn of(landings: &[&(Strike, Vec3)]) -> Option<Self> {
        let reflected = |(strike, flux): &(Strike, Vec3)| strike.facet.albedo * *flux;
        let total: Vec3 = landings.iter().map(|one| reflected(one)).sum();
        if !luminance(total).is_normal() {
            return None;
        }
        let share = |one: &(Strike, Vec3)| luminance(reflected(one)) / luminance(total);
        let first = landings[0].0.point;
        let offsets = landings
            .iter()
            .map(|one| (one.0.point - first) * share(one));
        let middle = first + offsets.sum::<Vec3>();
        let off = |one: &(Strike, Vec3)| one.0.point.distance_squared(middle);
        // The middle itself may be inside a wall.
        let (nearest, _) = landings.iter().min_by(|a, b| off(a).total_cmp(&off(b)))?;
        Some(Self {
            position: nearest.lifted(LIFT),
            normal: nearest.normal,
            intensity: total / PI,
            radius_squared: 2.0
                * landings
                    .iter()
                    .map(|one| off(one) * share(one))
                    .sum::<f32>(),
        })
    }

    /// One for each way that the surfaces round the lamp face.
    pub fn all_of(lamp: &Lamp, strength: f32, scenery: &Scenery) -> Vec<Self> {
        let all = Vec::from_iter(landings(lamp, strength, HOT, scenery));
        let on = |face| {
            let facing = all
                .iter()
                .filter(|(strike, _)| nearest_face(strike.normal) == face);
            Self::of(&Vec::from_iter(facing))
        };
        (0..FACES.len()).filter_map(on).collect()
    }

    /// On what faces it, with nothing in the way.
    pub fn irradiance_at(&self, point: Vec3) -> Vec3 {
        let (direction, distance) = (point - self.position).normalize_and_length();
        let spread = distance * distance + self.radius_squared + LIFT * LIFT;
        self.intensity * (self.normal.dot(direction).max(0.0) / spread)
    }
}
