//! The shape of a door.

use std::ops::RangeInclusive;

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::math::{Bounds, covers, raised};

/// With a millimetre to spare, for one that is modelled at exactly a limit.
pub const WIDTHS: RangeInclusive<f32> = 0.499..=3.001;
pub const HEIGHTS: RangeInclusive<f32> = 1.599..=3.201;
const THICKEST: f32 = 0.4;
/// Where it is probed for being closed, as shares of its half-size. The middle one is off the
/// middle, where two leaves meet.
const PROBES: [f32; 5] = [-0.7, -0.35, 0.04, 0.35, 0.7];
/// Of the 25 probes. A wall with a doorway in it has fewer, and a door with a hatch enough.
const CLOSED: usize = 18;
/// A handle sticks out of the face by up to the first of these, and a pane past the edge by the
/// second. A frame goes farther.
const PAST_THE_FACE: f32 = 0.2;
const PAST_THE_EDGE: f32 = 0.02;

/// An upright box round a door. In its own space x goes across it, y up and z through it.
#[derive(Clone, Copy, Debug)]
pub struct Leaf {
    pub centre: Vec3,
    /// Level.
    pub normal: Vec3,
    pub half: Vec3,
}

impl Leaf {
    /// It faces the way that most of the triangles do. There must be at least one.
    pub fn around(triangles: &[[Vec3; 3]]) -> Self {
        // Doubling each angle makes the two faces of a slab add up.
        let mut doubled = Vec2::ZERO;
        for [a, b, c] in triangles {
            let (facing, area) = (b - a).cross(c - a).xz().normalize_and_length();
            doubled += facing.rotate(facing) * area;
        }
        let normal = raised(Vec2::from_angle(doubled.to_angle() / 2.0), 0.0);
        let mut leaf = Self {
            centre: triangles[0][0],
            normal,
            half: Vec3::ZERO,
        };
        let bounds = Bounds::of(
            triangles
                .as_flattened()
                .iter()
                .map(|&corner| leaf.local(corner)),
        );
        leaf.centre = leaf.point(bounds.centre());
        leaf.half = bounds.size() / 2.0;
        leaf
    }

    fn across(&self) -> Vec3 {
        Vec3::Y.cross(self.normal)
    }

    pub fn local(&self, point: Vec3) -> Vec3 {
        let offset = point - self.centre;
        Vec3::new(offset.dot(self.across()), offset.y, offset.dot(self.normal))
    }

    pub fn point(&self, local: Vec3) -> Vec3 {
        self.centre + self.across() * local.x + Vec3::Y * local.y + self.normal * local.z
    }

    /// `probe` is across and up from its middle.
    pub fn is_closed_at(&self, triangles: &[[Vec3; 3]], probe: Vec2) -> bool {
        triangles
            .iter()
            .any(|corners| covers(corners.map(|corner| self.local(corner).xy()), probe))
    }

    /// Whether the triangles that it was made round are a door in size, and closed in the middle.
    pub fn is_a_door(&self, triangles: &[[Vec3; 3]]) -> bool {
        let size = 2.0 * self.half;
        let is_closed =
            |x: f32, y: f32| self.is_closed_at(triangles, Vec2::new(x, y) * self.half.xy());
        let closed_in_column = |x: f32| PROBES.into_iter().filter(|&y| is_closed(x, y)).count();
        WIDTHS.contains(&size.x)
            && HEIGHTS.contains(&size.y)
            && size.z < THICKEST
            && is_closed(PROBES[2], PROBES[2])
            && PROBES.into_iter().map(closed_in_column).sum::<usize>() >= CLOSED
    }

    /// Whether a point could belong to its handle or its pane, or is within `slack` of one that could.
    pub fn holds(&self, point: Vec3, slack: f32) -> bool {
        let reach = self.half + Vec3::new(PAST_THE_EDGE, PAST_THE_EDGE, PAST_THE_FACE) + slack;
        self.local(point).abs().cmple(reach).all()
    }

    /// Whether the straight way meets the box, once that is grown by `margin`.
    pub fn is_crossed(&self, from: Vec3, to: Vec3, margin: Vec3) -> bool {
        let from = self.local(from);
        let way = self.local(to) - from;
        let half = self.half + margin;
        let per_way = Vec3::select(way.cmpeq(Vec3::ZERO), Vec3::MAX, way.recip());
        let one = (-half - from) * per_way;
        let other = (half - from) * per_way;
        one.min(other).max_element().max(0.0) <= one.max(other).min_element().min(1.0)
    }
}
