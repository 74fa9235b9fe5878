//! Smooth meshes that are made once and drawn every frame, and that the overlay's shader
//! lights.

use std::f32::consts::{PI, TAU};

use arrayvec::ArrayVec;
use glam::{Affine3A, Mat3A, Vec2, Vec3, Vec3A, Vec4};

use super::{Canvas, PackedVertex, Projection};

/// The shader's flag for a vertex that it lights. Its UVs are the cosines from its normal to the camera
/// and to the light, and its alpha is the brightness of its highlights.
const LIT: u32 = 16;
const MAX_VERTICES: usize = 256;
/// A vertex counts as facing the camera up to this cosine, since each eye sees a little further round.
const MIN_FACING_COS: f32 = -0.15;

/// A surface of revolution, which may have been stretched.
pub struct Mesh {
    /// The position and the normal of each vertex, loop by loop.
    vertices: Vec<[Vec3A; 2]>,
    sides: usize,
}

/// Raises the size of a number to a power, and keeps its sign.
fn signed_power(value: f32, exponent: f32) -> f32 {
    value.abs().powf(exponent).copysign(value)
}

/// A superellipse: a circle for a `roundness` of 1, and a square for 0.
fn superellipse(angle: f32, roundness: f32) -> Vec2 {
    Vec2::from_angle(angle).map(|value| signed_power(value, roundness))
}

impl Mesh {
    /// Revolves a profile about Y. Its points are a radius and a height, and run upward on the outside.
    fn revolve(profile: &[Vec2], sides: usize) -> Self {
        assert!(profile.len() * sides <= MAX_VERTICES);
        let mut vertices = Vec::new();
        for (index, point) in profile.iter().enumerate() {
            let neighbours = [index.saturating_sub(1), (index + 1).min(profile.len() - 1)];
            let [before, after] = neighbours.map(|it| profile[it]);
            let tangent =
                (point - before).normalize_or_zero() + (after - point).normalize_or_zero();
            let normal = -tangent.normalize().perp();
            vertices.extend((0..sides).map(|step| {
                let around = Vec2::from_angle(step as f32 / sides as f32 * TAU);
                [*point, normal].map(|it| Vec3A::new(around.x * it.x, it.y, around.y * it.x))
            }));
        }
        Self { vertices, sides }
    }

    /// A superellipsoid round the origin. At its foot it has `taper` times the width of its top.
    pub fn pebble(radii: Vec3, roundness: f32, taper: f32, sides: usize) -> Self {
        let loops = sides / 2;
        let profile = (0..=loops).map(|step| {
            let point = superellipse((step as f32 / loops as f32 - 0.5) * PI, roundness);
            let radius = if step % loops == 0 { 0.0 } else { point.x };
            point.with_x(radius * (1.0 + (taper - 1.0) * (1.0 - point.y) / 2.0))
        });
        Self::revolve(&Vec::from_iter(profile), sides).transformed(Affine3A::from_scale(radii))
    }

    /// A band round Y, whose rounded section has this half-width and half-height.
    pub fn band(radius: f32, section: Vec2, sides: usize) -> Self {
        const LOOPS: u8 = 6;

        let profile = (0..=LOOPS).map(|step| {
            let angle = (f32::from(step) / f32::from(LOOPS) - 0.5) * TAU;
            Vec2::X * radius + superellipse(angle, 0.6) * section
        });
        Self::revolve(&Vec::from_iter(profile), sides)
    }

    /// The mean of the vertices.
    pub fn centre(&self) -> Vec3 {
        let sum: Vec3A = self.vertices.iter().map(|[position, _]| position).sum();
        Vec3::from(sum) / self.vertices.len() as f32
    }

    pub fn transformed(mut self, transform: Affine3A) -> Self {
        let normal_matrix = transform.matrix3.inverse().transpose();
        for [position, normal] in &mut self.vertices {
            *position = transform.transform_point3a(*position);
            *normal = (normal_matrix * *normal).normalize();
        }
        self
    }
}

impl Canvas {
    /// Draws the side of a mesh that faces the camera. The transform may scale only evenly.
    pub fn mesh(&mut self, mesh: &Mesh, transform: Affine3A, colour: Vec3) {
        let centre = transform.transform_point3a(mesh.vertices[0][0]);
        let view = (Vec3A::from(self.camera) - centre).normalize_or_zero();
        let light = (view + Vec3A::Y * 1.5).normalize_or_zero();
        // Two directions are cheaper to transform than every normal.
        let mesh_from_world = transform.matrix3.transpose() / transform.matrix3.x_axis.length();
        let directions = Mat3A::from_cols(view, light, Vec3A::ZERO);
        let cosines_from_normal = (mesh_from_world * directions).transpose();
        let camera_from_mesh = Affine3A::from_translation(-self.camera) * transform;
        let [red, green, blue, _] = self.pack_colour(self.solids_layer, colour.extend(1.0));
        let [white, ..] = self.pack_colour(self.solids_layer, Vec4::ONE);
        let mut packed = ArrayVec::<_, MAX_VERTICES>::new();
        for &[position, normal] in &mesh.vertices {
            packed.push(PackedVertex {
                position: camera_from_mesh.transform_point3a(position).into(),
                uv: (cosines_from_normal * normal).truncate(),
                colour: [red, green, blue, white],
                flags: Projection::World as u32 | LIT,
            });
        }
        for (lower, upper) in packed
            .chunks(mesh.sides)
            .zip(packed.chunks(mesh.sides).skip(1))
        {
            for step in 0..mesh.sides {
                let next = if step + 1 == mesh.sides { 0 } else { step + 1 };
                let [a, b, c, d] = [&lower[step], &lower[next], &upper[next], &upper[step]];
                let faces = |vertex: &PackedVertex| vertex.uv.x > MIN_FACING_COS;
                if faces(a) || faces(b) || faces(c) || faces(d) {
                    self.push_quad(self.solids_layer, [*a, *b, *c, *d]);
                }
            }
        }
    }
}
