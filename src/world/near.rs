//! When a path first comes near to anything, which tells how much of it is in the open.

use glam::{DVec3, Vec3, Vec3A};

use super::World;
use super::capsule::Capsule;
use super::cast::{Hit, LEAST_GRAVITY};
use super::collider::{Collider, corners_of};
use super::curves::Parabola;
use super::filter::Filter;
use super::trace::Trace;
use crate::math::each;

/// A root is passed by these seconds, so that rounding does not find it again.
const PAST_THE_ROOT: f64 = 1e-9;
/// An answer may be too early by about these metres.
const NEAR_ENOUGH: f32 = 2e-3;
/// A path meets each of a prism's five sides at most twice.
const MOST_ROUNDS: usize = 10;

/// `a t² + b t + c`: how far a path is inside one side of a prism.
struct Depth {
    a: f64,
    b: f64,
    c: f64,
}

impl Depth {
    /// The first time from `t` on at which it is not negative.
    fn first_inside(&self, t: f64) -> Option<f64> {
        let Self { a, b, c } = *self;
        if (a * t + b) * t + c >= 0.0 {
            return Some(t);
        }
        // Without real roots these are NaN, and for a straight line one is infinite.
        let q = -0.5 * (b + (b * b - 4.0 * a * c).sqrt().copysign(b));
        let later = [q / a, c / q]
            .into_iter()
            .filter(|root| root.is_finite() && *root + PAST_THE_ROOT >= t);
        Some(later.min_by(f64::total_cmp)?.max(t) + PAST_THE_ROOT)
    }
}

/// The first time from `t` on at which the path is in the prism that holds all points within
/// `reach` of the triangle, if that is before `latest`.
fn enters_prism(
    path: &Parabola,
    corners: [Vec3; 3],
    reach: f32,
    mut t: f64,
    latest: f32,
) -> Option<f32> {
    let [a, b, c] = each(corners, |corner| corner.as_dvec3() - path.origin.as_dvec3());
    let normal = (b - a).cross(c - a).try_normalize()?;
    let side = |inward: DVec3, through: DVec3| Depth {
        a: -0.5 * f64::from(path.gravity) * inward.y,
        b: inward.dot(path.velocity.as_dvec3()),
        c: f64::from(reach) - inward.dot(through),
    };
    let [front, back] = [side(normal, a), side(-normal, a)];
    // All triangles of a floor but the first end here, before their edges cost anything.
    t = back.first_inside(front.first_inside(t)?)?;
    if t as f32 >= latest {
        return None;
    }
    let edge = |from: DVec3, to: DVec3| side(normal.cross(to - from).normalize_or_zero(), from);
    let sides = [edge(a, b), edge(b, c), edge(c, a), front, back];
    for _ in 0..MOST_ROUNDS {
        let before = t;
        for side in &sides {
            t = side.first_inside(t)?;
        }
        if t == before {
            break;
        }
    }
    Some(t as f32).filter(|&t| t < latest)
}

impl World {
    /// A time before which the path is within `reach` of nothing. `None` if that holds until
    /// `max_time`.
    pub(crate) fn first_near(
        &self,
        path: &Parabola,
        max_time: f32,
        filter: Filter,
        reach: f32,
    ) -> Option<f32> {
        if path.gravity.abs() < LEAST_GRAVITY {
            let straight = Parabola {
                gravity: 0.0,
                ..*path
            };
            return self.search_near::<false>(&straight, max_time, filter, reach);
        }
        self.search_near::<true>(path, max_time, filter, reach)
    }

    fn search_near<const CURVED: bool>(
        &self,
        path: &Parabola,
        max_time: f32,
        filter: Filter,
        reach: f32,
    ) -> Option<f32> {
        let trace = Trace::new(path, reach);
        let speed = path.velocity.length() + path.gravity.abs();
        let search_collider = |collider: &Collider, latest: f32| {
            if !filter.admits(collider) {
                return None;
            }
            let shape = &self.bulk.shapes[collider.shape as usize];
            let try_triangle = |leaf: u32, latest: f32| {
                let corners = collider.world_triangle(shape, leaf);
                if trace.is_beside(corners) {
                    return None;
                }
                // A sliver's prism is far longer than its box.
                let [a, b, c] = each(corners, Vec3A::from);
                let in_box = trace.enters::<CURVED>((a.min(b).min(c), a.max(b).max(c)), latest);
                let in_prism = enters_prism(path, corners, reach, in_box.into(), latest)?;
                // A level floor has its boxes at one height, and this time rules out all the
                // others.
                let is_as_good = (in_prism - in_box) * speed < NEAR_ENOUGH;
                Some(if is_as_good { in_box } else { in_prism })
            };
            let enters =
                |node: &_, latest| trace.enters::<CURVED>(collider.world_box(node), latest);
            shape.least_cost(latest, enters, try_triangle)
        };
        let enters = |node: &_, latest| trace.enters::<CURVED>(corners_of(node), latest);
        let mut first = None;
        for group in self.groups(filter) {
            let search = |index: u32, latest| search_collider(&group.list[index as usize], latest);
            let found = group
                .tree
                .find_best(first.unwrap_or(max_time), enters, search);
            first = found.map(|(_, t)| t).or(first);
        }
        first
    }

    /// A hit that faces the path at time `t`, on something within `reach` of it there.
    pub(crate) fn hit_beside(
        &self,
        path: &Parabola,
        t: f32,
        filter: Filter,
        reach: f32,
    ) -> Option<Hit> {
        let point = path.position_at(t);
        let nearest = self.deepest(Capsule::ball(point, reach), filter)?;
        Some(Hit {
            point,
            normal: (-path.velocity_at(t)).normalize_or(nearest.normal),
            t,
            segment: 0,
            node: nearest.node,
            collider: nearest.collider,
            from_behind: false,
        })
    }
}

#[test]
fn a_path_is_never_near_anything_before_it_is_said_to_be() {
    const REACH: f32 = 0.1;
    let mut random = fastrand::Rng::with_seed(12);
    let mut point = |size: f32| (Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5) * size;
    let mut slack = Vec::new();
    for gravity in [0.0, 9.81].repeat(500) {
        let world = World::from_triangles(&[(); 3].map(|()| point(3.0)), &[[0, 1, 2]]).unwrap();
        let path = Parabola::new(point(3.0), point(6.0), gravity);
        let is_near = |t: &f32| {
            world
                .obstacle(Capsule::ball(path.position_at(*t), REACH), Filter::ALL)
                .is_some()
        };
        if let Some(truly) = (0..1000).map(|ms| ms as f32 / 1e3).find(is_near) {
            slack.push(truly - world.first_near(&path, 1.0, Filter::ALL, REACH).unwrap());
        }
    }
    slack.sort_by(f32::total_cmp);
    assert!(
        slack.len() > 50 && slack[0] >= 0.0 && slack[slack.len() / 2] < 0.005,
        "{slack:?}"
    );
}
