//! Ground queries in a slab: a thin, tilted layer of space round a point of the ground. Triangles
//! are clipped to it and handled in 2D, as seen from above.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::Body;
use crate::math::{Bounds, from_xz, is_triangle_beyond_xz, map3, rounding_error};
use crate::world::{AabbCorners, ClosestPoint, Hit, NodeId, aabbs_overlap};

/// How far from the slab a triangle's corners usually are, where they may be rounded more coarsely.
const TYPICAL_VERTEX_DISTANCE: f32 = 30.0;
/// The AABB that is searched is this much larger, so that rounding never loses a triangle.
const SEARCH_MARGIN: f32 = 1e-3;
/// The square of a side's normal is below this where a patch is parallel to its slab.
const MIN_SIDE_NORMAL_SQUARED: f32 = 1e-12;

/// A point on a surface, with its normal and node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SurfacePoint {
    pub point: Vec3,
    pub normal: Vec3,
    pub node: NodeId,
}

impl From<Hit> for SurfacePoint {
    fn from(
        Hit {
            point,
            normal,
            node,
            ..
        }: Hit,
    ) -> Self {
        Self {
            point,
            normal,
            node,
        }
    }
}

impl From<ClosestPoint> for SurfacePoint {
    fn from(
        ClosestPoint {
            point,
            normal,
            node,
            ..
        }: ClosestPoint,
    ) -> Self {
        Self {
            point,
            normal,
            node,
        }
    }
}

/// The space in which ground is looked for: from `below` under a plane to `above` over it.
#[derive(Clone, Copy)]
pub struct Slab {
    pub centre: Vec3,
    /// The plane's rise for each metre in x and z.
    pub gradient: Vec2,
    pub above: f32,
    pub below: f32,
}

/// The rise for each metre in x and z of a plane with this normal.
fn gradient(normal: Vec3) -> Vec2 {
    -normal.xz() / normal.y
}

impl Slab {
    pub fn around(centre: Vec3, normal: Vec3, half_thickness: f32) -> Self {
        Self {
            centre,
            gradient: gradient(normal),
            above: half_thickness,
            below: half_thickness,
        }
    }

    /// The slab moved along its own plane by an offset in xz.
    pub fn translated(self, offset: Vec2) -> Self {
        Self {
            centre: self.centre + from_xz(offset, self.gradient.dot(offset)),
            ..self
        }
    }

    fn bounds(&self, radius: f32) -> Bounds {
        let half = Vec3::new(radius, radius * self.gradient.length(), radius);
        let mut region = Bounds::around(self.centre, half).grown(SEARCH_MARGIN);
        region.min.y -= self.below;
        region.max.y += self.above;
        region
    }

    /// Returns a function that projects an AABB to an xz rectangle, relative to the centre and with
    /// a margin for rounding.
    fn xz_projection(&self) -> impl Fn(AabbCorners) -> [Vec2; 2] + use<> {
        let centre = self.centre.xz();
        let margin = 2.0 * rounding_error(self.centre, TYPICAL_VERTEX_DISTANCE);
        move |(min, max)| [min.xz() - centre - margin, max.xz() - centre + margin]
    }

    /// Clips a triangle to the slab. `None` if it is no ground, and possibly if it is farther than
    /// `radius`.
    #[inline]
    fn clip_triangle(
        &self,
        body: &Body,
        corners: [Vec3; 3],
        collider: u32,
        radius: f32,
    ) -> Option<Patch> {
        let margin = 2.0 * rounding_error(self.centre, TYPICAL_VERTEX_DISTANCE);
        if is_triangle_beyond_xz(corners, self.centre.xz(), radius + margin) {
            return None;
        }
        let world = body.world;
        if world.is_nav_mesh(collider)
            && !world.is_nav_mesh_ground(self.centre, Vec3::Y, body.ground)
        {
            return None;
        }
        Patch::new(corners, collider, self, body.ground.min_normal_y)
    }

    /// Calls `visit` on the ground within `radius` of the centre, until it returns false. Returns
    /// whether it never did. An AABB is skipped unless its xz rectangle passes `rect_test`.
    pub(super) fn visit_patches(
        &self,
        body: &Body,
        radius: f32,
        rect_test: impl Fn([Vec2; 2]) -> bool,
        mut visit: impl FnMut(Patch) -> bool,
    ) -> bool {
        let (region, project_xz) = (self.bounds(radius), self.xz_projection());
        body.world.visit_triangles(
            body.ground,
            |corners| aabbs_overlap(region, corners) && rect_test(project_xz(corners)),
            |corners, collider| {
                self.clip_triangle(body, corners, collider, radius)
                    .is_none_or(&mut visit)
            },
        )
    }

    /// The ground that is horizontally nearest to the centre, and the xz offset to it.
    pub(super) fn nearest_ground(&self, body: &Body, radius: f32) -> Option<(SurfacePoint, Vec2)> {
        let (region, project_xz) = (self.bounds(radius), self.xz_projection());
        let aabb_distance = |corners| {
            let [min, max] = project_xz(corners);
            if aabbs_overlap(region, corners) {
                min.max(-max).max(Vec2::ZERO).length()
            } else {
                f32::MAX
            }
        };
        let mut best = None;
        let try_triangle = |corners, collider, max_distance| {
            let patch = self.clip_triangle(body, corners, collider, max_distance)?;
            let offset = patch
                .nearest_point()
                .filter(|offset| offset.length() < max_distance)?;
            let rise = patch.height + gradient(patch.normal).dot(offset);
            let surface = SurfacePoint {
                point: self.centre + from_xz(offset, rise),
                normal: patch.normal,
                node: body.world.node_of(patch.collider),
            };
            best = Some((surface, offset));
            Some(offset.length())
        };
        body.world
            .find_min_cost(body.ground, radius.next_up(), aabb_distance, try_triangle);
        best
    }
}

/// The points `p` in xz, relative to a slab's centre, with `inward.dot(p) + offset >= 0`.
#[derive(Clone, Copy)]
pub struct HalfPlane {
    pub inward: Vec2,
    pub offset: f32,
}

/// The part of a ground triangle that lies in a slab, seen from above.
pub struct Patch {
    /// The triangle's three edges, and where it leaves the slab's top and bottom.
    pub sides: [HalfPlane; 5],
    normal: Vec3,
    /// The height of the triangle's plane over the slab's centre.
    height: f32,
    collider: u32,
}

impl Patch {
    fn new(corners: [Vec3; 3], collider: u32, slab: &Slab, min_normal_y: f32) -> Option<Self> {
        let [a, b, c] = map3(corners, |corner| corner.as_dvec3() - slab.centre.as_dvec3());
        let front = (b - a).cross(c - a).try_normalize()?;
        if (front.y.abs() as f32) < min_normal_y {
            return None;
        }
        let rounding = f64::from(rounding_error(slab.centre, TYPICAL_VERTEX_DISTANCE));
        let [ab, bc, ca] = map3([(a, b), (b, c), (c, a)], |(from, to)| {
            let inward = (from - to).xz().perp().normalize_or_zero() * front.y.signum();
            HalfPlane {
                inward: inward.as_vec2(),
                offset: (rounding - inward.dot(from.xz())) as f32,
            }
        });
        let normal = (front * front.y.signum()).as_vec3();
        let height = (front.dot(a) / front.y) as f32;
        let tilt = gradient(normal) - slab.gradient;
        let top = HalfPlane {
            inward: -tilt,
            offset: slab.above - height,
        };
        let bottom = HalfPlane {
            inward: tilt,
            offset: slab.below + height,
        };
        Some(Self {
            sides: [ab, bc, ca, top, bottom],
            normal,
            height,
            collider,
        })
    }

    /// Cyrus-Beck clipping: the range of `s` for which the line `start + direction * s` is on the
    /// patch. `skip` is the side that the line runs along, if any.
    pub fn clip(&self, start: Vec2, direction: Vec2, skip: Option<usize>) -> Option<(f32, f32)> {
        let mut first = f32::MIN;
        let mut last = f32::MAX;
        for (index, side) in self.sides.iter().enumerate() {
            if skip == Some(index) {
                continue;
            }
            let depth = side.inward.dot(start) + side.offset;
            let rate = side.inward.dot(direction);
            if rate > 0.0 {
                first = first.max(-depth / rate);
            } else if rate < 0.0 {
                last = last.min(-depth / rate);
            } else if depth < 0.0 {
                return None;
            }
        }
        (first <= last).then_some((first, last))
    }

    /// The xz offset from the slab's centre to the nearest point of the patch.
    fn nearest_point(&self) -> Option<Vec2> {
        if self.sides.iter().all(|side| side.offset >= 0.0) {
            return Some(Vec2::ZERO);
        }
        let on_side = |(index, &HalfPlane { inward, offset }): (usize, &HalfPlane)| {
            let faces_the_centre =
                offset < 0.0 && inward.length_squared() > MIN_SIDE_NORMAL_SQUARED;
            if !faces_the_centre {
                return None;
            }
            let projection = inward * (-offset / inward.length_squared());
            let direction = inward.perp().normalize();
            let (first, last) = self.clip(projection, direction, Some(index))?;
            Some(projection + direction * 0f32.clamp(first, last))
        };
        let candidates = self.sides.iter().enumerate().filter_map(on_side);
        candidates.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
    }
}
