//! Fits an oriented bounding box to a door, and tests whether a mesh has a door's shape.

use std::ops::RangeInclusive;

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::level::door_shape::DoorShape;
use crate::math::{Bounds, from_xz, triangle_contains};

/// The range of a door's size, with a millimetre to spare for one that is modelled at exactly a
/// limit.
pub const WIDTH_RANGE: RangeInclusive<f32> = 0.499..=3.001;
pub const HEIGHT_RANGE: RangeInclusive<f32> = 1.399..=3.201;
/// How long a door without an animation takes to fade.
pub const FADE_SECONDS: f32 = 0.35;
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
        Self::fit_facing(
            triangles,
            from_xz(Vec2::from_angle(doubled.to_angle() / 2.0), 0.0),
        )
    }

    /// Fits a box with this normal to the triangles.
    pub fn fit_facing(triangles: &[[Vec3; 3]], normal: Vec3) -> Self {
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

    pub fn is_door_sized(&self) -> bool {
        let size = 2.0 * self.half_extents;
        WIDTH_RANGE.contains(&size.x) && HEIGHT_RANGE.contains(&size.y) && size.z < MAX_THICKNESS
    }

    /// Whether the triangles that the box was fitted to have a door's size, and no opening in the
    /// middle.
    pub fn is_door_like(&self, triangles: &[[Vec3; 3]]) -> bool {
        self.is_door_sized() && self.leaf(triangles).is_some()
    }

    /// Where the two faces of the leaf are, along the normal and from the centre, at a place of median
    /// thickness. `None` if the triangles leave an opening in the middle.
    pub fn leaf(&self, triangles: &[[Vec3; 3]]) -> Option<[f32; 2]> {
        const COUNT: usize = PROBES.len() * PROBES.len();
        let probes: [Vec2; COUNT] = std::array::from_fn(|index| {
            Vec2::new(PROBES[index / PROBES.len()], PROBES[index % PROBES.len()])
                * self.half_extents.xy()
        });
        let mut spans = [[f32::INFINITY, f32::NEG_INFINITY]; COUNT];
        for corners in triangles {
            let local = corners.map(|corner| self.local_point(corner));
            let Bounds { min, max } = Bounds::from_points(local);
            for (&probe, [near, far]) in probes.iter().zip(&mut spans) {
                let is_near = (probe.cmpge(min.xy()) & probe.cmple(max.xy())).all();
                if is_near && triangle_contains(local.map(Vec3::truncate), probe) {
                    (*near, *far) = (near.min(min.z), far.max(max.z));
                }
            }
        }
        let is_covered = |[near, far]: &[f32; 2]| near <= far;
        let mut covered = Vec::from_iter(spans.into_iter().filter(is_covered));
        covered.sort_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])));
        (is_covered(&spans[COUNT / 2]) && covered.len() >= MIN_COVERED_PROBES)
            .then(|| covered[covered.len() / 2])
    }

    /// Whether a point could belong to the door's handle or pane, or is within `slack` of one that
    /// could.
    pub fn contains_fitting(&self, point: Vec3, slack: f32) -> bool {
        let limit = self.half_extents + Vec3::new(EDGE_MARGIN, EDGE_MARGIN, FACE_MARGIN) + slack;
        self.local_point(point).abs().cmple(limit).all()
    }
}
