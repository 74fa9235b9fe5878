//! A thin, tilted layer of space round a point of the ground, and the ground that lies in it.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::Body;
use crate::math::{Bounds, each, is_clear_of, raised, rounding_near};
use crate::world::{Corners, Hit, Nearest, NodeId, touches};

/// How far from the slab a triangle's corners usually are, where they may be rounded more coarsely.
const USUAL_REACH: f32 = 30.0;
/// The box that is searched is this much larger, so that rounding never loses a triangle.
const SEARCH_MARGIN: f32 = 1e-3;
/// The square of a side's normal is below this where a patch is parallel to its slab.
const NO_SIDE: f32 = 1e-12;

/// A point of a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spot {
    pub point: Vec3,
    pub normal: Vec3,
    pub node: NodeId,
}

impl From<Hit> for Spot {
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

impl From<Nearest> for Spot {
    fn from(
        Nearest {
            point,
            normal,
            node,
            ..
        }: Nearest,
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

fn gradient(normal: Vec3) -> Vec2 {
    -normal.xz() / normal.y
}

impl Slab {
    pub fn about(centre: Vec3, normal: Vec3, half_thickness: f32) -> Self {
        Self {
            centre,
            gradient: gradient(normal),
            above: half_thickness,
            below: half_thickness,
        }
    }

    pub fn moved(self, by: Vec2) -> Self {
        Self {
            centre: self.centre + raised(by, self.gradient.dot(by)),
            ..self
        }
    }

    fn region(&self, reach: f32) -> Bounds {
        let half = Vec3::new(reach, reach * self.gradient.length(), reach);
        let mut region = Bounds::around(self.centre, half).grown(SEARCH_MARGIN);
        region.min.y -= self.below;
        region.max.y += self.above;
        region
    }

    /// Turns a box in the world into its plan, from the centre and with room for rounding.
    fn plan_of(&self) -> impl Fn(Corners) -> [Vec2; 2] + use<> {
        let centre = self.centre.xz();
        let margin = 2.0 * rounding_near(self.centre, USUAL_REACH);
        move |(min, max)| [min.xz() - centre - margin, max.xz() - centre + margin]
    }

    /// It may be `None` for a triangle that is farther than `reach`.
    #[inline]
    fn patch(&self, body: &Body, corners: [Vec3; 3], collider: u32, reach: f32) -> Option<Patch> {
        let margin = 2.0 * rounding_near(self.centre, USUAL_REACH);
        if is_clear_of(corners, self.centre.xz(), reach + margin) {
            return None;
        }
        let world = body.world;
        if world.is_nav_mesh(collider) && !world.nav_mesh_counts(self.centre, Vec3::Y, body.ground)
        {
            return None;
        }
        Patch::new(corners, collider, self, body.ground.least_normal_y)
    }

    /// Shows `visit` the ground within `reach` of the centre, until it returns false. Returns
    /// whether it never did. A box is passed over unless its plan is `wanted`.
    pub(super) fn all_patches(
        &self,
        body: &Body,
        reach: f32,
        wanted: impl Fn([Vec2; 2]) -> bool,
        mut visit: impl FnMut(Patch) -> bool,
    ) -> bool {
        let (region, plan_of) = (self.region(reach), self.plan_of());
        body.world.all_where(
            body.ground,
            |corners| touches(region, corners) && wanted(plan_of(corners)),
            |corners, collider| {
                self.patch(body, corners, collider, reach)
                    .is_none_or(&mut visit)
            },
        )
    }

    /// The ground that is nearest to the centre, as seen from above, and the way to it.
    pub(super) fn nearest_ground(&self, body: &Body, reach: f32) -> Option<(Spot, Vec2)> {
        let (region, plan_of) = (self.region(reach), self.plan_of());
        let distance_to_box = |corners| {
            let [min, max] = plan_of(corners);
            if touches(region, corners) {
                min.max(-max).max(Vec2::ZERO).length()
            } else {
                f32::MAX
            }
        };
        let mut best = None;
        let try_triangle = |corners, collider, to_beat| {
            let patch = self.patch(body, corners, collider, to_beat)?;
            let way = patch.nearest_point().filter(|way| way.length() < to_beat)?;
            let rise = patch.height + gradient(patch.normal).dot(way);
            let spot = Spot {
                point: self.centre + raised(way, rise),
                normal: patch.normal,
                node: body.world.node_of(patch.collider),
            };
            best = Some((spot, way));
            Some(way.length())
        };
        body.world
            .seek_least(body.ground, reach.next_up(), distance_to_box, try_triangle);
        best
    }
}

/// The points `p` of the plan, from a slab's centre, with `inward.dot(p) + offset >= 0`.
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
    /// The triangle's plane is this far over the slab's centre.
    height: f32,
    collider: u32,
}

impl Patch {
    fn new(corners: [Vec3; 3], collider: u32, slab: &Slab, least_normal_y: f32) -> Option<Self> {
        let [a, b, c] = each(corners, |corner| corner.as_dvec3() - slab.centre.as_dvec3());
        let front = (b - a).cross(c - a).try_normalize()?;
        if (front.y.abs() as f32) < least_normal_y {
            return None;
        }
        let rounding = f64::from(rounding_near(slab.centre, USUAL_REACH));
        let [ab, bc, ca] = each([(a, b), (b, c), (c, a)], |(from, to)| {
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

    /// The stretch of the line `start + along * s` that is on the patch. `skip` is the side that
    /// the line runs along, if any.
    pub fn clip(&self, start: Vec2, along: Vec2, skip: Option<usize>) -> Option<(f32, f32)> {
        let mut first = f32::MIN;
        let mut last = f32::MAX;
        for (index, side) in self.sides.iter().enumerate() {
            if skip == Some(index) {
                continue;
            }
            let depth = side.inward.dot(start) + side.offset;
            let rate = side.inward.dot(along);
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

    fn nearest_point(&self) -> Option<Vec2> {
        if self.sides.iter().all(|side| side.offset >= 0.0) {
            return Some(Vec2::ZERO);
        }
        let on_side = |(index, &HalfPlane { inward, offset }): (usize, &HalfPlane)| {
            let faces_the_centre = offset < 0.0 && inward.length_squared() > NO_SIDE;
            if !faces_the_centre {
                return None;
            }
            let foot = inward * (-offset / inward.length_squared());
            let along = inward.perp().normalize();
            let (first, last) = self.clip(foot, along, Some(index))?;
            Some(foot + along * 0f32.clamp(first, last))
        };
        let candidates = self.sides.iter().enumerate().filter_map(on_side);
        candidates.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
    }
}
