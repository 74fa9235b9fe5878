//! Fits an oriented bounding box to a door, and tests whether a mesh has a door's shape.

use std::ops::RangeInclusive;

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::level::door_shape::DoorShape;
use crate::math::{Bounds, from_xz, triangle_contains};

/// The range of a door's size, with a millimetre to spare for one that is modelled at exactly a
/// limit.
pub const WIDTH_RANGE: RangeInclusive<f32> = 0.499..=3.001;
pub const HEIGHT_RANGE: RangeInclusive<f32> = 1.599..=3.201;
const MAX_THICKNESS: f32 = 0.4;
/// Where the face is probed for holes, as fractions of its half-extents. The middle probe is off
/// centre, because two leaves meet there.
const PROBES: [f32; 5] = [-0.7, -0.35, 0.04, 0.35, 0.7];
/// How many of the 25 probes must hit. A wall with a doorway in it has fewer, and a door with a
/// hatch enough.
const MIN_COVERED_PROBES: usize = 18;
/// A handle sticks out of the face by up to the first of these, and a pane past the edge by the
/// second. A frame goes farther.
const FACE_MARGIN: f32 = 0.2;
const EDGE_MARGIN: f32 = 0.02;

impl DoorShape {
    /// Fits a box to the triangles, facing the direction that most of their area does. There must
    /// be at least one.
    pub fn fit(triangles: &[[Vec3; 3]]) -> Self {
        // Doubling each angle makes the two faces of a slab add up.
        let mut doubled = Vec2::ZERO;
        for [a, b, c] in triangles {
            let (facing, area) = (b - a).cross(c - a).xz().normalize_and_length();
            doubled += facing.rotate(facing) * area;
        }
        let normal = from_xz(Vec2::from_angle(doubled.to_angle() / 2.0), 0.0);
        let mut shape = Self {
            centre: triangles[0][0],
            normal,
            half_extents: Vec3::ZERO,
        };
        let bounds = Bounds::from_points(
            triangles
                .as_flattened()
                .iter()
                .map(|&corner| shape.local_point(corner)),
        );
        shape.centre = shape.world_point(bounds.centre());
        shape.half_extents = bounds.size() / 2.0;
        shape
    }

    /// Whether a triangle covers `probe`, which is given across and up from the box's centre.
    pub fn is_covered_at(&self, triangles: &[[Vec3; 3]], probe: Vec2) -> bool {
        triangles.iter().any(|corners| {
            triangle_contains(corners.map(|corner| self.local_point(corner).xy()), probe)
        })
    }

    /// Whether the triangles that the box was fitted to have a door's size, and no opening in the
    /// middle.
    pub fn is_door_like(&self, triangles: &[[Vec3; 3]]) -> bool {
        let size = 2.0 * self.half_extents;
        let is_covered = |x: f32, y: f32| {
            self.is_covered_at(triangles, Vec2::new(x, y) * self.half_extents.xy())
        };
        let covered_in_column = |x: f32| PROBES.into_iter().filter(|&y| is_covered(x, y)).count();
        WIDTH_RANGE.contains(&size.x)
            && HEIGHT_RANGE.contains(&size.y)
            && size.z < MAX_THICKNESS
            && is_covered(PROBES[2], PROBES[2])
            && PROBES.into_iter().map(covered_in_column).sum::<usize>() >= MIN_COVERED_PROBES
    }

    /// Whether a point could belong to the door's handle or pane, or is within `slack` of one that
    /// could.
    pub fn contains_fitting(&self, point: Vec3, slack: f32) -> bool {
        let limit = self.half_extents + Vec3::new(EDGE_MARGIN, EDGE_MARGIN, FACE_MARGIN) + slack;
        self.local_point(point).abs().cmple(limit).all()
    }
}
