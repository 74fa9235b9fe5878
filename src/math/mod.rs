//! Geometry helpers that every layer shares. *Horizontal* means in the xz plane.

mod angles;
mod bounds;
#[cfg(feature = "play")]
mod miniature;
pub mod polygon;
mod pose;
mod union_find;

use glam::{Vec2, Vec3, Vec3A, Vec3Swizzles};

pub use angles::{forward, heading, wrap_angle, yaw_of, yaw_pitch_rotation};
pub use bounds::{Bounds, Centroid, median_split};
#[cfg(feature = "play")]
pub use miniature::Miniature;
pub use pose::Pose;
pub use union_find::DisjointSets;

/// About how far rounding to f32 can move a point that is within `radius` of `point`. Every epsilon
/// that must grow with the distance from the origin is derived from this.
#[inline]
pub fn rounding_error(point: Vec3, radius: f32) -> f32 {
    /// Nearly twice `f32::EPSILON`: a transformed vertex has been rounded more than once.
    const RELATIVE_ERROR: f32 = 2e-7;
    RELATIVE_ERROR * (point.abs().max_element() + radius)
}

/// The vector with its y set to zero.
pub fn horizontal_part(vector: Vec3) -> Vec3 {
    vector.with_y(0.0)
}

/// The point with these horizontal coordinates, at height `y`.
pub fn from_xz(xz: Vec2, y: f32) -> Vec3 {
    Vec3::new(xz.x, y, xz.y)
}

/// The distance between two points in the xz plane.
pub fn horizontal_distance(a: Vec3, b: Vec3) -> f32 {
    a.xz().distance(b.xz())
}

/// The height, over `at`, of the plane through `point` with this normal.
pub fn plane_height(point: Vec3, normal: Vec3, at: Vec2) -> f32 {
    point.y - normal.xz().dot(at - point.xz()) / normal.y
}

/// A triangle's normal, scaled by its area.
#[inline]
pub fn area_vector([a, b, c]: [Vec3; 3]) -> Vec3 {
    0.5 * (b - a).cross(c - a)
}

/// The most that a transform stretches any of its axes.
#[cfg(feature = "play")]
#[inline]
pub fn max_axis_scale(transform: &glam::Affine3A) -> f32 {
    let axes = transform.matrix3;
    axes.x_axis
        .length()
        .max(axes.y_axis.length())
        .max(axes.z_axis.length())
}

/// A key that is equal for points at exactly the same place.
#[cfg(feature = "play")]
pub fn weld_key(point: Vec3) -> [u32; 3] {
    // Adding zero turns -0 into +0, so that the two have the same bits.
    (point + 0.0).to_array().map(f32::to_bits)
}

/// Whether a 2D triangle, of either winding, contains a point.
pub fn triangle_contains(corners: [Vec2; 3], point: Vec2) -> bool {
    let [a, b, c] = corners;
    let sides =
        Vec3::from([(a, b), (b, c), (c, a)].map(|(from, to)| (to - from).perp_dot(point - from)));
    sides != Vec3::ZERO && (sides.min_element() >= 0.0 || sides.max_element() <= 0.0)
}

/// A conservative rejection test: true only if a triangle is more than `radius` from a point in the
/// xz plane. The point is then that far left of one edge, and right of another.
#[inline(always)]
pub fn is_triangle_beyond_xz(corners: [Vec3; 3], point: Vec2, radius: f32) -> bool {
    const RELATIVE_ERROR: f32 = 1e-5;
    let xs = Vec3A::from(map3(corners, |corner| corner.x)) - point.x;
    let zs = Vec3A::from(map3(corners, |corner| corner.z)) - point.y;
    let (edges_x, edges_z) = (xs.yzx() - xs, zs.yzx() - zs);
    let sides = xs * edges_z - zs * edges_x;
    let max_coordinate = (xs.abs() + zs.abs()).max_element();
    let lengths = (edges_x * edges_x + edges_z * edges_z).sqrt();
    let margins = lengths * (radius + RELATIVE_ERROR * max_coordinate);
    sides.cmpgt(margins).any() & sides.cmplt(-margins).any()
}

/// `array::map` for a triangle's corners. The standard one is not inlined, which shows in the
/// profile of a cast.
#[inline(always)]
pub fn map3<T, U>([a, b, c]: [T; 3], f: impl Fn(T) -> U) -> [U; 3] {
    [f(a), f(b), f(c)]
}
