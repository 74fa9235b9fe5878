//! The sun's shadow maps: three squares round the head, each drawn again only when the head has
//! left its middle.
//!
//! A square never turns, never changes size and moves by whole texels, so shadows stay still while
//! the head moves.

use arrayvec::ArrayVec;
use ash::vk;
use glam::{Mat4, Vec2, Vec3, Vec4};

use crate::error::Result;
use crate::math::Bounds;
use crate::render::frustum::{Frustum, LodTolerance, Viewer};
use crate::render::pass::{DEPTH_FORMAT, Pass};
use crate::render::vulkan::{Commands, GpuImage, ImageSpec, Owned, framebuffer};
use crate::settings::RenderSettings;

pub const SHADOW_MAP_SIZE: u32 = 2048;
pub const CASCADES: usize = 3;
/// Half of each square's side. The shaders rely on each being four times the last.
const REACHES: [f32; CASCADES] = [16.0, 64.0, 256.0];
/// How far the head may stray from a square's middle, as a share of its reach, before it is drawn
/// again.
const STRAY: f32 = 0.25;
/// Metres of depth to spare at both ends, so that a flat level has some.
const DEPTH_MARGIN: f32 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cascade {
    right: Vec3,
    up: Vec3,
    sun: Vec3,
    centre: Vec2,
    reach: f32,
    /// The least and the most that a caster lies towards the sun.
    far: f32,
    near: f32,
}

fn texel(reach: f32) -> f32 {
    2.0 * reach / SHADOW_MAP_SIZE as f32
}

impl Cascade {
    fn around(head: Vec3, sun: Vec3, casters: Bounds, reach: f32) -> Self {
        let (right, up) = sun.any_orthonormal_pair();
        let centre =
            (Vec2::new(right.dot(head), up.dot(head)) / texel(reach)).round() * texel(reach);
        let middle = sun.dot(casters.centre());
        let half = sun.abs().dot(casters.size() / 2.0) + DEPTH_MARGIN;
        Self {
            right,
            up,
            sun,
            centre,
            reach,
            far: middle - half,
            near: middle + half,
        }
    }

    /// For positions that are relative to `origin`. As in the views, nearer is greater.
    fn clip_from_world(&self, origin: Vec3) -> Mat4 {
        let row = |axis: Vec3, zero: f32, unit: f32| {
            axis.extend((axis.as_dvec3().dot(origin.as_dvec3()) - f64::from(zero)) as f32) / unit
        };
        Mat4::from_cols(
            row(self.right, self.centre.x, self.reach),
            row(self.up, self.centre.y, self.reach),
            row(self.sun, self.far, self.near - self.far),
            Vec4::W,
        )
        .transpose()
    }

    pub fn viewer(&self, settings: &RenderSettings) -> Viewer {
        let middle = self.right * self.centre.x + self.up * self.centre.y;
        let mut frustums = ArrayVec::new();
        if settings.culling {
            let normals = [self.right, -self.right, self.up, -self.up];
            frustums.push(Frustum::new(
                normals.map(|inward| (inward, middle - inward * self.reach)),
            ));
        }
        let mut tolerance = LodTolerance::FULL_DETAIL;
        if settings.lod {
            tolerance.anywhere = texel(self.reach);
        }
        Viewer {
            frustums,
            eye: middle.into(),
            tolerance,
            only_shadow_casters: true,
        }
    }
}

/// Where the maps lie, as the shaders need it.
pub struct ShadowPlacement {
    pub finest_from_world: Mat4,
    /// From the middle of each wider map to that of the finest, in the wider one's clip space.
    pub shifts: [Vec2; CASCADES - 1],
    pub finest_texel: f32,
}

pub struct Shadows {
    pub framebuffers: Vec<Owned<vk::Framebuffer>>,
    _layers: Vec<Owned<vk::ImageView>>,
    pub image: GpuImage,
    cascades: [Option<Cascade>; CASCADES],
}

impl Shadows {
    pub fn new(pass: &Pass) -> Result<Self> {
        let gpu = &pass.gpu;
        let usage = vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT | vk::ImageUsageFlags::SAMPLED;
        let spec = ImageSpec::new(DEPTH_FORMAT, [SHADOW_MAP_SIZE; 2], CASCADES as u32, usage);
        let image = GpuImage::new(gpu, "shadow maps", spec)?;
        let mut layers = Vec::new();
        let mut framebuffers = Vec::new();
        for layer in 0..spec.layers {
            let name = format!("shadow map {layer}");
            let range = spec.whole().base_array_layer(layer).layer_count(1);
            // SAFETY: the image has this layer, and the fields are dropped from the framebuffers to
            // the image.
            unsafe {
                let view = spec.view(gpu, &name, image.handle.raw, range)?;
                framebuffers.push(framebuffer(&pass.shadow, &name, &[view.raw], spec.size)?);
                layers.push(view);
            }
        }
        // It is bound also while shadows are off, so it needs a layout from the start.
        let readable = vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL;
        // SAFETY: the image is new, and outlives the wait.
        Commands::new(gpu, "shadow maps")?.run(|commands| unsafe {
            commands.transition(
                image.handle.raw,
                spec.whole(),
                vk::ImageLayout::UNDEFINED,
                readable,
            );
        })?;
        Ok(Self {
            framebuffers,
            _layers: layers,
            image,
            cascades: [None; CASCADES],
        })
    }

    /// For a new level, of which no map has been drawn.
    pub fn forget(&mut self) {
        self.cascades = [None; CASCADES];
    }

    /// Moves the squares that the head has left, and returns them, with their numbers, to be drawn.
    pub fn follow(
        &mut self,
        head: Vec3,
        sun: Vec3,
        casters: Bounds,
    ) -> ArrayVec<(usize, Cascade), CASCADES> {
        let mut moved = ArrayVec::new();
        for (number, cascade) in self.cascades.iter_mut().enumerate() {
            let wanted = Cascade::around(head, sun, casters, REACHES[number]);
            let serves = cascade
                .is_some_and(|drawn| drawn.centre.distance(wanted.centre) < STRAY * drawn.reach);
            if !serves {
                *cascade = Some(wanted);
                moved.push((number, wanted));
            }
        }
        moved
    }

    pub fn placement(&self, origin: Vec3) -> Option<ShadowPlacement> {
        let [finest, middle, widest] = self.cascades;
        let finest = finest?;
        Some(ShadowPlacement {
            finest_from_world: finest.clip_from_world(origin),
            shifts: [middle?, widest?].map(|wider| (finest.centre - wider.centre) / wider.reach),
            finest_texel: texel(finest.reach),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_keeps_its_place_within_a_texel_wherever_the_head_is() {
        let sun = Vec3::new(0.3, 0.8, 0.5).normalize();
        let point = Vec3::new(1.234, 0.5, -2.1);
        let within_texel = |head: Vec3| {
            let cascade = Cascade::around(
                head,
                sun,
                Bounds::around(Vec3::ZERO, Vec3::splat(30.0)),
                16.0,
            );
            (cascade
                .clip_from_world(head)
                .transform_point3(point - head)
                .truncate()
                * SHADOW_MAP_SIZE as f32
                / 2.0)
                .fract_gl()
        };
        for head in [
            Vec3::new(0.003, 1.7, 0.0),
            Vec3::new(5.17, 1.2, -3.33),
            Vec3::new(-7.0, 4.01, 2.2),
        ] {
            assert!(within_texel(head).abs_diff_eq(within_texel(Vec3::ZERO), 1e-3));
        }
    }
}
