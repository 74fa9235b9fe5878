//! The one body that decides where a player may land, walk and start.

use glam::Vec3;

use crate::settings::{Passage, Settings};
use crate::world::{Capsule, Cutouts, Filter, Hit, World};

/// An upright capsule from `step` to `height` above the feet, in a world.
#[derive(Clone, Copy)]
pub(crate) struct Body<'a> {
    pub world: &'a World,
    pub radius: f32,
    pub height: f32,
    pub step: f32,
    /// What stops the body, the head and the hand.
    pub solid: Filter,
    /// What can be stood on.
    pub ground: Filter,
}

impl<'a> Body<'a> {
    pub fn new(world: &'a World, settings: &Settings) -> Self {
        let cutouts = if settings.level.cutout == Passage::Pass { Cutouts::Unseen } else { Cutouts::Solid };
        // A ramp modelled at exactly the limit must not fail by rounding.
        let least_normal_y = (settings.body.max_slope_degrees + 0.02).to_radians().cos().min(1.0 - 1e-6);
        Self {
            world,
            radius: settings.body.radius,
            height: settings.body.height,
            step: settings.body.step,
            solid: Filter { cutouts, ..Filter::ALL },
            ground: Filter { least_normal_y, ..Filter::ALL },
        }
    }

    pub fn capsule(&self, feet: Vec3) -> Capsule {
        let length = (self.height - self.step - 2.0 * self.radius).max(0.0);
        Capsule { base: feet + Vec3::Y * (self.step + self.radius), length, radius: self.radius }
    }

    pub fn fits(&self, feet: Vec3) -> bool {
        self.world.obstacle(self.capsule(feet), self.solid).is_none()
    }

    pub fn is_ground(&self, normal: Vec3) -> bool {
        normal.y >= self.ground.least_normal_y
    }

    pub fn is_clear(&self, from: Vec3, to: Vec3) -> bool {
        from == to || self.world.cast_segment(from, to, self.solid).is_none()
    }

    /// The first ground on the way down from `above` over `point` to `below` under it.
    pub fn ground_at(&self, point: Vec3, above: f32, below: f32) -> Option<Hit> {
        self.world.cast_segment(point + Vec3::Y * above, point - Vec3::Y * below, self.ground)
    }

    /// Every ground under `top`, from the highest down.
    pub fn storeys(&self, top: Vec3) -> impl Iterator<Item = Hit> {
        let below = |point: Vec3| self.ground_at(point, 0.0, (point.y - self.world.bounds.min.y).max(0.0) + 1.0);
        let next = move |hit: &Hit| below(hit.point - Vec3::Y * (0.01 + 1e-6 * hit.point.y.abs()));
        std::iter::successors(below(top), next).take(256)
    }

    /// Whether ground that was hit is one to stand on: firm under foot, roomy, and not forbidden.
    pub fn can_stand(&self, ground: &Hit) -> bool {
        !self.world.collider(ground).no_teleport
            && self.fits(ground.point)
            && self.has_footing(ground.point, ground.normal)
    }

    /// The point of the body's axis that is nearest to the height of `head`.
    pub fn axis_point(&self, feet: Vec3, head: Vec3) -> Vec3 {
        let capsule = self.capsule(feet);
        capsule.base.with_y(head.y.clamp(capsule.base.y, capsule.base.y + capsule.length))
    }
}
