//! Small geometry that every layer shares. Angles are radians: yaw 0 faces -Z and grows to the left.

use glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |all, point| all.union(Self { min: point, max: point }))
    }

    pub fn around(centre: Vec3, half: Vec3) -> Self {
        Self { min: centre - half, max: centre + half }
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn grown(self, by: f32) -> Self {
        Self { min: self.min - by, max: self.max + by }
    }

    pub fn is_empty(&self) -> bool {
        self.min.x > self.max.x
    }

    pub fn centre(&self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    pub fn contains(&self, point: Vec3) -> bool {
        point.cmpge(self.min).all() && point.cmple(self.max).all()
    }

    pub fn transformed(&self, by: &Affine3A) -> Self {
        Self::around(by.transform_point3(self.centre()), by.matrix3.abs() * (self.size() * 0.5))
    }
}

pub(crate) fn forward(yaw: f32) -> Vec3 {
    Vec3::new(-yaw.sin(), 0.0, -yaw.cos())
}

pub(crate) fn yaw_of(direction: Vec3) -> f32 {
    (-direction.x).atan2(-direction.z) + 0.0
}

/// The yaw of something whose forward is `front`. It stays put when that points straight up or down, or past it.
pub(crate) fn heading(front: Vec3, top: Vec3) -> f32 {
    let upright = top.y > 0.0 && front.y.abs() < 0.99;
    let top_tells = !upright && front.y.abs() > 0.7;
    yaw_of(if top_tells { -top * front.y.signum() } else { front })
}

pub(crate) fn turned(yaw: f32, pitch: f32) -> Quat {
    Quat::from_rotation_y(yaw) * Quat::from_rotation_x(pitch)
}

/// The same angle, from -π to π.
pub(crate) fn wrapped(angle: f32) -> f32 {
    use std::f32::consts::{PI, TAU};
    if angle.abs() <= PI { angle } else { PI - (PI - angle).rem_euclid(TAU) }
}

pub(crate) fn flat(vector: Vec3) -> Vec3 {
    vector.with_y(0.0)
}

pub(crate) fn raised(on_plan: Vec2, y: f32) -> Vec3 {
    Vec3::new(on_plan.x, y, on_plan.y)
}

/// Distance as seen from above.
pub(crate) fn plan_distance(a: Vec3, b: Vec3) -> f32 {
    a.xz().distance(b.xz())
}

/// The height, over `at`, of the plane through `point` with this normal.
pub(crate) fn plane_height(point: Vec3, normal: Vec3, at: Vec2) -> f32 {
    point.y - normal.xz().dot(at - point.xz()) / normal.y
}

/// `map` for a triangle's corners. The standard one is not inlined, which shows in the profile of a cast.
#[inline(always)]
pub(crate) fn each<T, U>([a, b, c]: [T; 3], change: impl Fn(T) -> U) -> [U; 3] {
    [change(a), change(b), change(c)]
}
