//! Riding a moving platform: the feet keep their place on the mover.

use glam::Vec3;

use crate::body::Walker;
use crate::math::wrap_angle;
use crate::world::{AttachedPoint, World};

/// The attachment of the feet to the mover that they stand on.
#[derive(Clone, Copy)]
pub struct Ride {
    attachment: AttachedPoint,
    /// The attachment's world position and yaw when the feet were last on it.
    feet: Vec3,
    yaw: f32,
}

impl Ride {
    /// The walker's ride, continuing the one from `before`. `None` on static ground and in the air.
    pub fn from_walker(walker: &Walker, world: &World, before: Option<Self>) -> Option<Self> {
        let feet = walker.feet;
        let mut attachment = world.attach(feet, walker.ground?.node);
        attachment.mover?;
        // Only the feet's own displacement is taken into rest space. Transforming their whole
        // position there and back in every frame would make them drift.
        if let Some(before) = before
            && before.attachment.mover == attachment.mover
        {
            let rest_from_world = world.world_from_rest(attachment.mover).matrix3.inverse();
            attachment.rest_position =
                before.attachment.rest_position + rest_from_world * (feet - before.feet);
        }
        Some(Self {
            attachment,
            feet,
            yaw: world.attached_yaw(attachment),
        })
    }

    /// Follows the mover. Returns where the feet belong now, and by how much they have turned.
    pub fn advance(&mut self, world: &World) -> (Vec3, f32) {
        let before = self.yaw;
        self.feet = world.attached_position(self.attachment);
        self.yaw = world.attached_yaw(self.attachment);
        (self.feet, wrap_angle(self.yaw - before))
    }
}
