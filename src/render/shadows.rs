//! The sun's shadow maps: three squares round the head, each drawn again only when the head has left its middle.
//!
//! A square never turns, never changes size and moves by whole texels, so shadows stay still while the head moves.

use ash::vk;
use glam::{Mat4, Vec2, Vec3, Vec4};

use super::cull::{Sides, Sight};
use super::gpu::Owned;
use super::memory::{Commands, Image, ImageSpec};
use super::pass::{DEPTH_FORMAT, Pass};
use super::target::framebuffer;
use super::uniforms::FrameUniform;
use crate::error::Result;
use crate::math::Bounds;

pub(super) const SIZE: u32 = 2048;
/// Half of each square's side. The shaders rely on each being four times the last.
const REACHES: [f32; 3] = [16.0, 64.0, 256.0];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Cascade {
    /// Right, up, and towards the sun.
    axes: [Vec3; 3],
    centre: Vec2,
    reach: f32,
    depth: (f32, f32),
}

impl Cascade {
    fn around(head: Vec3, sun: Vec3, casters: Bounds, reach: f32) -> Self {
        let (right, up) = sun.any_orthonormal_pair();
        let texel = 2.0 * reach / SIZE as f32;
        let centre = (Vec2::new(right.dot(head), up.dot(head)) / texel).round() * texel;
        let (middle, half) = (sun.dot(casters.centre()), sun.abs().dot(casters.size() / 2.0) + 1.0);
        Self { axes: [right, up, sun], centre, reach, depth: (middle - half, middle + half) }
    }

    pub fn texel(&self) -> f32 {
        2.0 * self.reach / SIZE as f32
    }

    /// For positions that are relative to `origin`. As in the views, nearer is greater.
    pub fn clip_from_world(&self, origin: Vec3) -> Mat4 {
        let row = |axis: Vec3, zero: f32, unit: f32| {
            axis.extend((axis.as_dvec3().dot(origin.as_dvec3()) - f64::from(zero)) as f32) / unit
        };
        let ([right, up, sun], (far, near)) = (self.axes, self.depth);
        Mat4::from_cols(
            row(right, self.centre.x, self.reach),
            row(up, self.centre.y, self.reach),
            row(sun, far, near - far),
            Vec4::W,
        )
        .transpose()
    }

    pub fn sight(&self, culling: bool, lod: bool) -> Sight {
        let [right, up, _] = self.axes;
        let middle = right * self.centre.x + up * self.centre.y;
        let sides = Sides::new([right, -right, up, -up].map(|inward| (inward, middle - inward * self.reach)));
        let tolerance = if lod { self.texel() } else { -1.0 };
        Sight {
            volumes: culling.then_some(sides).into_iter().collect(),
            eye: middle.into(),
            tolerance: (tolerance, 0.0),
            shadows: true,
        }
    }
}

pub(super) struct Shadows {
    pub framebuffers: Vec<Owned<vk::Framebuffer>>,
    _layers: Vec<Owned<vk::ImageView>>,
    pub image: Image,
    pub cascades: [Option<Cascade>; 3],
}

impl Shadows {
    pub fn new(pass: &Pass) -> Result<Self> {
        let usage = vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT | vk::ImageUsageFlags::SAMPLED;
        let (gpu, spec) = (&pass.gpu, ImageSpec::new(DEPTH_FORMAT, [SIZE; 2], REACHES.len() as u32, usage));
        let image = Image::new(gpu, spec)?;
        let layer = |layer| {
            spec.view(
                gpu,
                image.handle.raw,
                vk::ImageSubresourceRange { base_array_layer: layer, layer_count: 1, ..spec.whole() },
            )
        };
        let layers = (0..spec.layers).map(layer).collect::<Result<Vec<_>>>()?;
        let framebuffers = layers
            .iter()
            .map(|view| framebuffer(gpu, pass.shadow.raw, &[view.raw], spec.size))
            .collect::<Result<_>>()?;
        // It is bound also while shadows are off, so it needs a layout from the start.
        let (from, to) = (vk::ImageLayout::UNDEFINED, vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL);
        Commands::new(gpu)?.run(|commands| commands.transition(image.handle.raw, spec.whole(), from, to))?;
        Ok(Self { framebuffers, _layers: layers, image, cascades: [None; 3] })
    }

    pub fn describe(&self, uniform: &mut FrameUniform, origin: Vec3) {
        let [Some(finest), Some(middle), Some(far)] = self.cascades else { return };
        let [to_middle, to_far] = [middle, far].map(|wider| (finest.centre - wider.centre) / wider.reach);
        uniform.shadow_from_world = finest.clip_from_world(origin);
        (uniform.shadow_shifts, uniform.sun_direction.w) = ((to_middle, to_far).into(), finest.texel());
    }

    /// Moves the squares that the head has left, and returns them to be drawn.
    pub fn follow(&mut self, head: Vec3, sun: Vec3, casters: Bounds) -> [Option<Cascade>; 3] {
        std::array::from_fn(|index| {
            let wanted = Cascade::around(head, sun, casters, REACHES[index]);
            let serves =
                self.cascades[index].is_some_and(|drawn| drawn.centre.distance(wanted.centre) < 0.25 * drawn.reach);
            (!serves).then(|| *self.cascades[index].insert(wanted))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_keeps_its_place_within_a_texel_wherever_the_head_is() {
        let (sun, point) = (Vec3::new(0.3, 0.8, 0.5).normalize(), Vec3::new(1.234, 0.5, -2.1));
        let within_texel = |head: Vec3| {
            let cascade = Cascade::around(head, sun, Bounds::around(Vec3::ZERO, Vec3::splat(30.0)), 16.0);
            (cascade.clip_from_world(head).transform_point3(point - head).truncate() * SIZE as f32 / 2.0).fract_gl()
        };
        for head in [Vec3::new(0.003, 1.7, 0.0), Vec3::new(5.17, 1.2, -3.33), Vec3::new(-7.0, 4.01, 2.2)] {
            assert!(within_texel(head).abs_diff_eq(within_texel(Vec3::ZERO), 1e-3));
        }
    }
}
