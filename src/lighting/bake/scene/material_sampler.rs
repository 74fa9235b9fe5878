//! Computes a triangle's mean albedo, opacity and emission, from its material, its textures and its
//! vertex colours.

use std::sync::LazyLock;

use glam::{Mat3, Vec2, Vec3, Vec4};

use super::triangle::{BakeTriangle, TriangleFlags};
use crate::level::{
    AlphaMode, Instance, Level, Material, Mesh, OPAQUE_ALPHA, TextureSlot, WrapMode,
    linear_from_srgb,
};
use crate::lighting::sampling::r2_barycentric;

/// Textures are sampled at this many points a square metre, up to [`MAX_SAMPLES`] for a triangle.
const SAMPLES_PER_M2: f32 = 100.0;
const MAX_SAMPLES: u32 = 32;
/// A triangle with an emissive texture is subdivided until its edges are under this many metres,
/// unless that takes too many cuts.
const MAX_EMISSIVE_EDGE: f32 = 0.7;
const MAX_SUBDIVISIONS: u32 = 10;

/// The limit on albedo. In a room that absorbed nothing, light would grow without end.
const MAX_ALBEDO: f32 = 0.9;

static LINEAR_FROM_SRGB: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| linear_from_srgb(byte as f32 / 255.0)));

fn wrapped(at: f32, wrap: WrapMode) -> f32 {
    match wrap {
        WrapMode::Repeat => at.rem_euclid(1.0),
        WrapMode::Mirror => 1.0 - (at.rem_euclid(2.0) - 1.0).abs(),
        WrapMode::Clamp => at,
    }
}

/// Samples the material of one instance.
pub struct MaterialSampler<'a> {
    level: &'a Level,
    mesh: &'a Mesh,
    material: &'a Material,
    tint: Vec4,
    casts_shadow: bool,
    is_tinted: bool,
}

/// A point of a triangle: the indices of its vertices, and their weights.
#[derive(Clone, Copy)]
struct MeshPoint([u32; 3], Vec3);

impl MeshPoint {
    fn interpolate<T>(self, values: &[T]) -> Option<T>
    where
        T: Copy + std::ops::Mul<f32, Output = T> + std::ops::Add<Output = T>,
    {
        let part = |corner: usize| Some(*values.get(self.0[corner] as usize)? * self.1[corner]);
        Some(part(0)? + part(1)? + part(2)?)
    }
}

impl<'a> MaterialSampler<'a> {
    pub fn new(level: &'a Level, instance: &Instance, casts_shadow: bool) -> Self {
        let material = level.material_of(instance);
        Self {
            level,
            mesh: level.mesh_of(instance),
            material,
            tint: material.base_colour * instance.tint.extend(1.0),
            casts_shadow,
            is_tinted: casts_shadow && level.is_tinted_glass(instance),
        }
    }

    /// Samples a texture. `None` if the material has no such map, or its image is broken.
    fn texel(&self, map: TextureSlot, at: MeshPoint) -> Option<Vec4> {
        let texture = self.material.texture(map)?;
        let image = self.level.images.get(texture.image)?.as_ref()?;
        let [width, height] = image.preview.size;
        let uv = at
            .interpolate(&self.mesh.uvs[texture.uv_set])
            .or_else(|| at.interpolate(&self.mesh.uvs[0]));
        let uv = texture.transform.transform_point2(uv.unwrap_or_default());
        let [wrap_u, wrap_v] = texture.sampler.wrap;
        let x = ((wrapped(uv.x, wrap_u) * width as f32) as u32).min(width - 1);
        let y = ((wrapped(uv.y, wrap_v) * height as f32) as u32).min(height - 1);
        let [r, g, b, a] = image.preview.pixel(x, y);
        let a = *image
            .alpha_samples
            .get((y * width + x) as usize)
            .unwrap_or(&a);
        let colour = Vec3::from([r, g, b].map(|byte| LINEAR_FROM_SRGB[usize::from(byte)]));
        Some(colour.extend(f32::from(a) / 255.0))
    }

    /// Whether a sample stops light. As in the shadow maps, a blended material does so only where
    /// it hides what is behind it.
    fn is_opaque(&self, alpha: f32) -> bool {
        match self.material.alpha_mode {
            AlphaMode::Opaque => true,
            AlphaMode::Mask => alpha >= self.material.alpha_cutoff,
            AlphaMode::Blend => alpha * (1.0 - self.material.transmission) >= OPAQUE_ALPHA,
        }
    }

    /// The reflectance at normal incidence of what is not metal.
    fn f0(&self, at: MeshPoint) -> Vec3 {
        let map = self
            .texel(TextureSlot::SpecularColour, at)
            .unwrap_or(Vec4::ONE);
        (self.material.specular * map.truncate()).min(Vec3::ONE) * self.material.specular_strength
    }

    /// The albedo at a point, with the opacity in w, and the emission.
    fn sample(&self, at: MeshPoint) -> (Vec4, Vec3) {
        let base = self.tint
            * at.interpolate(&self.mesh.colours).unwrap_or(Vec4::ONE)
            * self.texel(TextureSlot::BaseColour, at).unwrap_or(Vec4::ONE);
        let colour = base.truncate().max(Vec3::ZERO);
        let mut emission = self.material.emissive;
        if self.material.texture(TextureSlot::Emissive).is_some() {
            emission *= self
                .texel(TextureSlot::Emissive, at)
                .unwrap_or_default()
                .truncate();
        }
        let mut albedo = Vec3::ZERO;
        match self.texel(TextureSlot::LightMap, at) {
            Some(light) => {
                emission += colour * light.truncate() * self.material.light_map_intensity
            }
            None if self.material.unlit => emission = colour,
            None => {
                let f0 = self.f0(at);
                albedo = (colour * (1.0 - f0.max_element()) + f0).min(Vec3::splat(MAX_ALBEDO));
                if self.is_tinted {
                    albedo = colour.min(Vec3::ONE) * self.material.transmission;
                }
            }
        }
        (albedo.extend(self.is_opaque(base.w).into()), emission)
    }

    /// Adds the triangle with these vertices of the mesh, which is at `corners` in the world. One
    /// with an emissive texture is subdivided, so that a lamp that is painted on a large ceiling is
    /// found, and shines from where it is.
    pub fn add_triangles(
        &self,
        vertices: [u32; 3],
        corners: [Vec3; 3],
        triangles: &mut Vec<BakeTriangle>,
    ) {
        if self.material.texture(TextureSlot::Emissive).is_none() {
            return triangles.push(self.average_triangle(vertices, Mat3::IDENTITY, corners));
        }
        let world_from_weights = Mat3::from_cols(corners[0], corners[1], corners[2]);
        let mut stack = vec![(Mat3::IDENTITY, 0)];
        while let Some((part, depth)) = stack.pop() {
            let weights = [0, 1, 2].map(|corner| part.col(corner));
            let corners = weights.map(|weights| world_from_weights * weights);
            let edge_lengths =
                Vec3::from([0, 1, 2].map(|at| corners[at].distance(corners[(at + 1) % 3])));
            if edge_lengths.max_element() < MAX_EMISSIVE_EDGE || depth == MAX_SUBDIVISIONS {
                triangles.push(self.average_triangle(vertices, part, corners));
                continue;
            }
            let [a, b, c] = [0, 1, 2].map(|step| weights[(edge_lengths.max_position() + step) % 3]);
            let halves = [
                Mat3::from_cols(a, a.midpoint(b), c),
                Mat3::from_cols(a.midpoint(b), b, c),
            ];
            stack.extend(halves.map(|half| (half, depth + 1)));
        }
    }

    /// Averages the material over a part of a triangle. The columns of `part` are the barycentric
    /// coordinates of its corners.
    fn average_triangle(&self, vertices: [u32; 3], part: Mat3, corners: [Vec3; 3]) -> BakeTriangle {
        let mut flags = TriangleFlags::empty();
        flags.set(TriangleFlags::TWO_SIDED, self.material.double_sided);
        flags.set(TriangleFlags::PRELIT, self.material.is_prelit());
        flags.set(TriangleFlags::TINTED, self.is_tinted);
        let is_plain = self.material.texture(TextureSlot::BaseColour).is_none();
        flags.set(
            TriangleFlags::GLASS,
            self.casts_shadow && self.material.alpha_mode == AlphaMode::Blend && is_plain,
        );
        let mut triangle = BakeTriangle {
            corners,
            albedo: Vec3::ZERO,
            emission: Vec3::ZERO,
            opacity: 0,
            flags,
            emitter: 0,
        };
        let sample_count = ((triangle.area() * SAMPLES_PER_M2) as u32).clamp(1, MAX_SAMPLES);
        let mut albedo = Vec4::ZERO;
        for index in 0..sample_count {
            let (sampled_albedo, emission) = self.sample(MeshPoint(
                vertices,
                part * r2_barycentric(index, Vec2::splat(0.33)),
            ));
            albedo += sampled_albedo / sample_count as f32;
            triangle.emission += emission / sample_count as f32;
        }
        if !albedo.is_finite() || !triangle.emission.is_finite() {
            albedo = Vec4::W;
            triangle.emission = Vec3::ZERO;
        }
        triangle.albedo = albedo.truncate();
        if self.casts_shadow {
            triangle.opacity = (albedo.w * 255.0).round() as u8;
        }
        triangle
    }
}
