//! The oriented bounding box of a door.

use glam::Vec3;

/// An upright oriented bounding box (OBB) round a door. In its local space x goes across it, y up
/// and z through it.
#[derive(Clone, Copy, Debug)]
pub struct DoorShape {
    pub centre: Vec3,
    /// The normal of the door's face, which is horizontal.
    pub normal: Vec3,
    pub half_extents: Vec3,
}

impl DoorShape {
    fn width_axis(&self) -> Vec3 {
        Vec3::Y.cross(self.normal)
    }

    /// The middle of the box's bottom face.
    pub fn foot(&self) -> Vec3 {
        self.centre - Vec3::Y * self.half_extents.y
    }

    pub fn local_point(&self, point: Vec3) -> Vec3 {
        let offset = point - self.centre;
        Vec3::new(
            offset.dot(self.width_axis()),
            offset.y,
            offset.dot(self.normal),
        )
    }

    pub fn world_point(&self, local: Vec3) -> Vec3 {
        self.centre + self.width_axis() * local.x + Vec3::Y * local.y + self.normal * local.z
    }

    /// Whether the segment intersects the box once that is grown by `margin`, by the slab test.
    pub fn intersects_segment(&self, from: Vec3, to: Vec3, margin: Vec3) -> bool {
        let from = self.local_point(from);
        let displacement = self.local_point(to) - from;
        let half = self.half_extents + margin;
        let inverse = Vec3::select(
            displacement.cmpeq(Vec3::ZERO),
            Vec3::MAX,
            displacement.recip(),
        );
        let t_low = (-half - from) * inverse;
        let t_high = (half - from) * inverse;
        t_low.min(t_high).max_element().max(0.0) <= t_low.max(t_high).min_element().min(1.0)
    }
}
