//! Whether there is ground under a whole foot, and whether a gap in the ground is narrow enough to count as ground.

use std::sync::LazyLock;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::body::Body;
use crate::math::{Bounds, each, raised};
use crate::world::NodeId;

pub(crate) const FOOT_RADIUS: f32 = 0.1;
/// How far ground under the foot may be from the foot's plane.
pub(crate) const UNEVENNESS: f32 = 0.08;
/// 5 cm, and a little for rounding.
pub(crate) const WIDEST_GAP: f32 = 0.0503;

/// Points of the disc. No hole wider than a gap fits between them, and the rim is followed to 0.6 mm.
const SAMPLE_RINGS: [(f32, usize); 4] = [(1.0, 28), (0.68, 13), (0.35, 6), (0.0, 1)];
const SAMPLE_COUNT: usize = 48;

static SAMPLES: LazyLock<[[f32; SAMPLE_COUNT]; 2]> = LazyLock::new(|| {
    let mut points = SAMPLE_RINGS.into_iter().flat_map(|(radius, count)| {
        (0..count)
            .map(move |i| Vec2::from_angle(i as f32 / count as f32 * std::f32::consts::TAU) * (radius * FOOT_RADIUS))
    });
    let points: [Vec2; SAMPLE_COUNT] = std::array::from_fn(|_| points.next().unwrap_or_default());
    [points.map(|point| point.x), points.map(|point| point.y)]
});

/// A point of the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spot {
    pub point: Vec3,
    pub normal: Vec3,
    pub node: NodeId,
}

impl From<crate::Hit> for Spot {
    fn from(hit: crate::Hit) -> Self {
        Self { point: hit.point, normal: hit.normal, node: hit.node }
    }
}

/// The space in which ground is looked for: from `below` under a plane to `above` over it.
#[derive(Clone, Copy)]
pub(crate) struct Slab {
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
        Self { centre, gradient: gradient(normal), above: half_thickness, below: half_thickness }
    }

    pub fn moved(self, by: Vec2) -> Self {
        Self { centre: self.centre + raised(by, self.gradient.dot(by)), ..self }
    }
}

/// The part of a ground triangle that lies in a slab, seen from above, as the points `p` from the slab's centre
/// with `normal.dot(p) + offset >= 0` for each of five sides.
struct Patch {
    sides: [(Vec2, f32); 5],
    normal: Vec3,
    /// The triangle's plane is this far over the slab's centre.
    height: f32,
}

impl Patch {
    fn new(corners: [Vec3; 3], slab: &Slab, least_normal_y: f32) -> Option<Self> {
        let [a, b, c] = each(corners, |corner| corner.as_dvec3() - slab.centre.as_dvec3());
        let front = (b - a).cross(c - a).try_normalize().filter(|front| front.y.abs() as f32 >= least_normal_y)?;
        let rounding = 2e-7 * f64::from(slab.centre.abs().max_element() + 30.0);
        let [ab, bc, ca] = each([(a, b), (b, c), (c, a)], |(from, to)| {
            let inward = (from - to).xz().perp().normalize_or_zero() * front.y.signum();
            (inward.as_vec2(), (rounding - inward.dot(from.xz())) as f32)
        });
        let (normal, height) = ((front * front.y.signum()).as_vec3(), (front.dot(a) / front.y) as f32);
        let tilt = gradient(normal) - slab.gradient;
        Some(Self { sides: [ab, bc, ca, (-tilt, slab.above - height), (tilt, slab.below + height)], normal, height })
    }

    /// The stretch of the line `start + along * s` that is on the patch.
    fn clip(&self, start: Vec2, along: Vec2, skip: usize) -> Option<(f32, f32)> {
        let (mut first, mut last) = (f32::MIN, f32::MAX);
        for (_, &(inward, offset)) in self.sides.iter().enumerate().filter(|(side, _)| *side != skip) {
            let (depth, rate) = (inward.dot(start) + offset, inward.dot(along));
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
        if self.sides.iter().all(|side| side.1 >= 0.0) {
            return Some(Vec2::ZERO);
        }
        let facing = self.sides.iter().enumerate().filter(|(_, side)| side.1 < 0.0 && side.0.length_squared() > 1e-12);
        let on_side = facing.filter_map(|(side, &(inward, offset))| {
            let (foot, along) = (inward * (-offset / inward.length_squared()), inward.perp().normalize());
            self.clip(foot, along, side).map(|(first, last)| foot + along * 0f32.clamp(first, last))
        });
        on_side.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
    }
}

impl Body<'_> {
    /// Shows `visit` the ground in the slab within `reach` of its centre, until it returns false.
    fn all_patches(&self, slab: &Slab, reach: f32, mut visit: impl FnMut(Patch, u32) -> bool) -> bool {
        let mut region =
            Bounds::around(slab.centre, Vec3::new(reach, reach * slab.gradient.length(), reach)).grown(1e-3);
        region.min.y -= slab.below;
        region.max.y += slab.above;
        self.world.all_near(region, self.ground, |corners, collider| {
            Patch::new(corners, slab, self.ground.least_normal_y).is_none_or(|patch| visit(patch, collider))
        })
    }

    /// The ground in the slab that is nearest to its centre, as seen from above, and the way to it.
    pub fn nearest_ground(&self, slab: &Slab, reach: f32) -> Option<(Spot, Vec2)> {
        let (mut best, mut least) = (None, reach);
        self.all_patches(slab, reach, |patch, collider| {
            if let Some(way) = patch.nearest_point().filter(|way| way.length() <= least) {
                let point = slab.centre + raised(way, patch.height + gradient(patch.normal).dot(way));
                (best, least) = (
                    Some((Spot { point, normal: patch.normal, node: self.world.node_of(collider) }, way)),
                    way.length(),
                );
            }
            least > 0.0
        });
        best
    }

    /// The nearest ground, if the slab's centre is over it or over a narrow gap in it.
    pub fn bridged(&self, slab: &Slab) -> Option<Spot> {
        let (near_side, way) = self.nearest_ground(slab, WIDEST_GAP / 2.0)?;
        let Some(across) = (-way).try_normalize() else { return Some(near_side) };
        let rest = WIDEST_GAP - way.length();
        let misses = |patch: Patch, _| {
            patch.clip(Vec2::ZERO, across, usize::MAX).is_none_or(|(first, last)| first > rest || last < 0.0)
        };
        (!self.all_patches(slab, rest, misses)).then_some(near_side)
    }

    /// One bit for each sample of the foot that is not directly over ground.
    fn bare_samples(&self, slab: &Slab) -> u64 {
        let ([xs, zs], mut bare) = (&*SAMPLES, (1u64 << SAMPLE_COUNT) - 1);
        self.all_patches(slab, FOOT_RADIUS, |patch, _| {
            let mut depths = [f32::MAX; SAMPLE_COUNT];
            for (inward, offset) in patch.sides {
                for ((depth, x), z) in depths.iter_mut().zip(xs).zip(zs) {
                    let from_side = inward.x * x + inward.y * z + offset;
                    *depth = if from_side < *depth { from_side } else { *depth };
                }
            }
            bare &= depths.iter().enumerate().fold(0, |outside, (i, depth)| outside | u64::from(*depth < 0.0) << i);
            bare != 0
        });
        bare
    }

    fn offsets(samples: u64) -> impl Iterator<Item = Vec2> {
        let [xs, zs] = &*SAMPLES;
        (0..SAMPLE_COUNT).filter(move |i| samples >> i & 1 == 1).map(|i| Vec2::new(xs[i], zs[i]))
    }

    /// A quick test that ground with footing always passes. The full one reads every triangle under the foot, which
    /// on a small, dense model can be all of them.
    pub fn may_have_footing(&self, point: Vec3, normal: Vec3) -> bool {
        let slab = Slab::about(point, normal, UNEVENNESS);
        let has_ground = |way: Vec2| !self.all_patches(&slab.moved(way * FOOT_RADIUS), WIDEST_GAP / 2.0, |_, _| false);
        [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y].into_iter().all(has_ground)
    }

    pub fn has_footing(&self, point: Vec3, normal: Vec3) -> bool {
        let slab = Slab::about(point, normal, UNEVENNESS);
        Self::offsets(self.bare_samples(&slab)).all(|offset| self.bridged(&slab.moved(offset)).is_some())
    }

    /// The direction, seen from above, away from the part of the foot that hangs in the air.
    pub fn away_from_edge(&self, point: Vec3, normal: Vec3) -> Vec2 {
        let slab = Slab::about(point, normal, UNEVENNESS);
        let overhang: Vec2 = Self::offsets(self.bare_samples(&slab)).sum();
        // The samples give the direction only roughly. From the middle of the overhang, the edge gives it exactly.
        let outside = slab.moved(overhang.normalize_or_zero() * FOOT_RADIUS);
        let exact = self.nearest_ground(&outside, 1.1 * FOOT_RADIUS).and_then(|(_, way)| way.try_normalize());
        exact.unwrap_or(-overhang)
    }
}
