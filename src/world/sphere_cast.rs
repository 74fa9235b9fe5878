//! A conservative sphere cast along a parabola: when a path first comes near to anything, which
//! tells how much of it is in the open.

use glam::{DVec3, Vec3, Vec3A};

use super::World;
use super::capsule::Capsule;
use super::cast::{Hit, MIN_GRAVITY};
use super::collider::{Collider, node_aabb};
use super::curves::Parabola;
use super::filter::Filter;
use super::intersection::PreparedCast;
use crate::math::map3;

/// The search steps these seconds past a root, so that rounding does not find it again.
const ROOT_EPSILON: f64 = 1e-9;
/// A time of approach may be too early by about these metres.
const APPROACH_TOLERANCE: f32 = 2e-3;
/// A path crosses each of a prism's five sides at most twice.
const MAX_ITERATIONS: usize = 10;

/// The quadratic `a t² + b t + c`: how far a path is inside one side of a prism.
struct DepthQuadratic {
    a: f64,
    b: f64,
    c: f64,
}

impl DepthQuadratic {
    /// The first time from `t` on at which the depth is not negative.
    fn first_inside(&self, t: f64) -> Option<f64> {
        let Self { a, b, c } = *self;
        if (a * t + b) * t + c >= 0.0 {
            return Some(t);
        }
        // Without real roots these are NaN, and for a straight line one is infinite.
        let q = -0.5 * (b + (b * b - 4.0 * a * c).sqrt().copysign(b));
        let later = [q / a, c / q]
            .into_iter()
            .filter(|root| root.is_finite() && *root + ROOT_EPSILON >= t);
        Some(later.min_by(f64::total_cmp)?.max(t) + ROOT_EPSILON)
    }
}

/// The first time from `t` on at which the path is in the prism that holds all points within
/// `radius` of the triangle, if that is before `max_time`.
fn prism_entry_time(
    path: &Parabola,
    corners: [Vec3; 3],
    radius: f32,
    mut t: f64,
    max_time: f32,
) -> Option<f32> {
    let [a, b, c] = map3(corners, |corner| corner.as_dvec3() - path.origin.as_dvec3());
    let normal = (b - a).cross(c - a).try_normalize()?;
    let side = |inward: DVec3, through: DVec3| DepthQuadratic {
        a: -0.5 * f64::from(path.gravity) * inward.y,
        b: inward.dot(path.velocity.as_dvec3()),
        c: f64::from(radius) - inward.dot(through),
    };
    let [front, back] = [side(normal, a), side(-normal, a)];
    // All triangles of a floor but the first are rejected here, before their edges cost anything.
    t = back.first_inside(front.first_inside(t)?)?;
    if t as f32 >= max_time {
        return None;
    }
    let edge = |from: DVec3, to: DVec3| side(normal.cross(to - from).normalize_or_zero(), from);
    let sides = [edge(a, b), edge(b, c), edge(c, a), front, back];
    for _ in 0..MAX_ITERATIONS {
        let before = t;
        for side in &sides {
            t = side.first_inside(t)?;
        }
        if t == before {
            break;
        }
    }
    Some(t as f32).filter(|&t| t < max_time)
}

impl World {
    /// A time before which nothing is within `radius` of the path. `None` if that holds until
    /// `max_time`.
    pub(crate) fn sphere_cast_time(
        &self,
        path: &Parabola,
        max_time: f32,
        filter: Filter,
        radius: f32,
    ) -> Option<f32> {
        if path.gravity.abs() < MIN_GRAVITY {
            let straight = Parabola {
                gravity: 0.0,
                ..*path
            };
            return self.sphere_cast::<false>(&straight, max_time, filter, radius);
        }
        self.sphere_cast::<true>(path, max_time, filter, radius)
    }

    fn sphere_cast<const CURVED: bool>(
        &self,
        path: &Parabola,
        max_time: f32,
        filter: Filter,
        radius: f32,
    ) -> Option<f32> {
        let cast = PreparedCast::new(path, radius);
        let speed = path.velocity.length() + path.gravity.abs();
        let search_collider = |collider: &Collider, best_time: f32| {
            if !self.accepts(filter, collider) {
                return None;
            }
            let shape = &self.shared.shapes[collider.shape as usize];
            let try_triangle = |leaf: u32, best_time: f32| {
                let corners = collider.world_triangle(shape, leaf);
                if cast.is_triangle_to_one_side(corners) {
                    return None;
                }
                // A sliver's prism is far longer than its AABB.
                let [a, b, c] = map3(corners, Vec3A::from);
                let aabb_time =
                    cast.aabb_entry_time::<CURVED>((a.min(b).min(c), a.max(b).max(c)), best_time);
                let prism_time =
                    prism_entry_time(path, corners, radius, aabb_time.into(), best_time)?;
                // A horizontal floor has its AABBs at one height, so this one's entry time prunes
                // all the others.
                let is_within_tolerance = (prism_time - aabb_time) * speed < APPROACH_TOLERANCE;
                Some(if is_within_tolerance {
                    aabb_time
                } else {
                    prism_time
                })
            };
            let entry_time = |node: &_, best_time| {
                cast.aabb_entry_time::<CURVED>(collider.world_aabb(node), best_time)
            };
            shape.find_min_cost(best_time, entry_time, try_triangle)
        };
        let entry_time =
            |node: &_, best_time| cast.aabb_entry_time::<CURVED>(node_aabb(node), best_time);
        let mut first = None;
        for set in self.collider_sets(filter) {
            let search =
                |index: u32, best_time| search_collider(&set.list[index as usize], best_time);
            let found = set
                .bvh
                .find_best(first.unwrap_or(max_time), entry_time, search);
            first = found.map(|(_, t)| t).or(first);
        }
        first
    }

    /// A hit that faces the path at time `t`, on something within `radius` of it there.
    pub(crate) fn sphere_hit_at(
        &self,
        path: &Parabola,
        t: f32,
        filter: Filter,
        radius: f32,
    ) -> Option<Hit> {
        let point = path.position_at(t);
        let nearest = self.deepest_penetration(Capsule::sphere(point, radius), filter)?;
        Some(Hit {
            point,
            normal: (-path.velocity_at(t)).normalize_or(nearest.normal),
            t,
            segment: 0,
            node: nearest.node,
            collider: nearest.collider,
            is_backface: false,
        })
    }
}

#[test]
fn sphere_cast_time_is_conservative() {
    const RADIUS: f32 = 0.1;
    let mut random = fastrand::Rng::with_seed(12);
    let mut point = |size: f32| (Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5) * size;
    let mut leads = Vec::new();
    for gravity in [0.0, 9.81].repeat(500) {
        let world = World::from_triangles(&[(); 3].map(|()| point(3.0)), &[[0, 1, 2]]).unwrap();
        let path = Parabola::new(point(3.0), point(6.0), gravity);
        let is_near = |t: &f32| {
            world
                .find_overlap(Capsule::sphere(path.position_at(*t), RADIUS), Filter::ALL)
                .is_some()
        };
        if let Some(exact) = (0..1000).map(|ms| ms as f32 / 1e3).find(is_near) {
            leads.push(
                exact
                    - world
                        .sphere_cast_time(&path, 1.0, Filter::ALL, RADIUS)
                        .unwrap(),
            );
        }
    }
    leads.sort_by(f32::total_cmp);
    assert!(
        leads.len() > 50 && leads[0] >= 0.0 && leads[leads.len() / 2] < 0.005,
        "{leads:?}"
    );
}
