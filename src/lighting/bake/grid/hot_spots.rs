//! Virtual point lights for the hot spot that a lamp makes on a ceiling or a wall right beside it.
//! Up to half of the lamp's light bounces from there. Hemisphere rays would find it only by luck,
//! so it is sampled as a source of its own.

use std::f32::consts::PI;

use glam::Vec3;

use crate::lighting::bake::scene::{BakeScene, RayHit};
use crate::lighting::sampling::{FACES, fibonacci_sphere, luminance, nearest_face};
use crate::lighting::sources::Lamp;

/// What is within this many metres of a lamp is its hot spot.
pub const HOT_SPOT_RADIUS: f32 = 0.5;
const PHOTONS_PER_LAMP: u32 = 2048;
const SURFACE_OFFSET: f32 = 0.005;

/// Traces photons from a lamp. Returns their hits within `max_distance`, each with its flux, scaled
/// by the fraction of the lamp that is shaded in real time.
pub fn trace_photons<'a>(
    lamp: &'a Lamp,
    strength: f32,
    max_distance: f32,
    scene: &'a BakeScene,
) -> impl Iterator<Item = (RayHit<'a>, Vec3)> {
    let solid_angle = 4.0 * PI / PHOTONS_PER_LAMP as f32;
    let cast = move |ray| {
        scene.cast_ray(
            lamp.position,
            fibonacci_sphere(ray, PHOTONS_PER_LAMP),
            max_distance,
        )
    };
    let hits = (0..PHOTONS_PER_LAMP).filter_map(cast);
    hits.filter(RayHit::is_drawn).map(move |hit| {
        let share = lamp.realtime_share_at(hit.point) * strength * solid_angle;
        let flux = lamp.intensity_towards(hit.point - lamp.position) * share;
        (hit, flux)
    })
}

/// A virtual point light that stands for the light that one hot spot reflects.
pub struct HotSpot {
    pub position: Vec3,
    normal: Vec3,
    /// The radiant intensity along the normal.
    intensity: Vec3,
    /// The square of the radius of a disc that is as wide as the hot spot.
    radius_squared: f32,
}

impl HotSpot {
    fn from_photons(photons: &[&(RayHit, Vec3)]) -> Option<Self> {
        let reflected = |(hit, flux): &(RayHit, Vec3)| hit.triangle.albedo * *flux;
        let total: Vec3 = photons.iter().map(|photon| reflected(photon)).sum();
        if !luminance(total).is_normal() {
            return None;
        }
        let share = |photon: &(RayHit, Vec3)| luminance(reflected(photon)) / luminance(total);
        let first = photons[0].0.point;
        let offsets = photons
            .iter()
            .map(|photon| (photon.0.point - first) * share(photon));
        let centroid = first + offsets.sum::<Vec3>();
        let distance_squared = |photon: &(RayHit, Vec3)| photon.0.point.distance_squared(centroid);
        // The centroid itself may be inside a wall.
        let (nearest, _) = photons
            .iter()
            .min_by(|a, b| distance_squared(a).total_cmp(&distance_squared(b)))?;
        Some(Self {
            position: nearest.offset_point(SURFACE_OFFSET),
            normal: nearest.normal,
            intensity: total / PI,
            radius_squared: 2.0
                * photons
                    .iter()
                    .map(|photon| distance_squared(photon) * share(photon))
                    .sum::<f32>(),
        })
    }

    /// Returns a hot spot for each direction that the surfaces round the lamp face.
    pub fn for_lamp(lamp: &Lamp, strength: f32, scene: &BakeScene) -> Vec<Self> {
        let photons = Vec::from_iter(trace_photons(lamp, strength, HOT_SPOT_RADIUS, scene));
        let spot_for_face = |face| {
            let facing = photons
                .iter()
                .filter(|(hit, _)| nearest_face(hit.normal) == face);
            Self::from_photons(&Vec::from_iter(facing))
        };
        (0..FACES.len()).filter_map(spot_for_face).collect()
    }

    /// The unshadowed irradiance on a surface at `point` that faces the hot spot.
    pub fn irradiance_at(&self, point: Vec3) -> Vec3 {
        let (direction, distance) = (point - self.position).normalize_and_length();
        let softened_distance_squared =
            distance * distance + self.radius_squared + SURFACE_OFFSET * SURFACE_OFFSET;
        self.intensity * (self.normal.dot(direction).max(0.0) / softened_distance_squared)
    }
}
