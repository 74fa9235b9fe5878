//! The reflection probe, which mirrors and polished floors show: a cube map that is traced from one
//! point near the player, and a box fitted to the walls for parallax correction.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::auto_exposure::AutoExposure;
use super::bake::BakedLighting;
use super::sampling::{FACES, face_on_axis};
use crate::level::{Level, TextureSlot};
use crate::math::Bounds;
use crate::settings::RenderSettings;

/// Where there is no wall, the box ends this many metres away.
const MAX_BOX_DISTANCE: f32 = 200.0;
/// A side of the box needs this share of the view to face it.
const MIN_WALL_SHARE: f32 = 0.015;
/// A wall is behind the furniture, so this share of the hits that face the same direction is
/// nearer.
const WALL_DEPTH_QUANTILE: f32 = 0.7;
/// The texels along a side of the smallest, most blurred mip level.
const MIN_MIP_RESOLUTION: usize = 2;

pub struct ReflectionProbe {
    pub centre: Vec3,
    /// The yaw of the parallax box, in radians.
    pub yaw: f32,
    /// The parallax box, relative to the centre and in its own axes.
    pub parallax_box: Bounds,
    /// The light that the whole cube map gives on each of the six faces of an ambient cube.
    pub ambient_cube: [Vec3; 6],
    /// The texels along a side of the cube map.
    pub resolution: usize,
    /// The texels of each mip level of the cube map. Each level is half as fine as the last, and
    /// twice as blurred.
    pub mips: Vec<Vec<Vec3>>,
}

/// The direction through a texel of a cube map, as Vulkan lays one out. Its largest component is 1.
fn texel_direction(texel: usize, resolution: usize) -> Vec3 {
    let at = Vec2::new(
        (texel % resolution) as f32,
        (texel / resolution % resolution) as f32,
    );
    let Vec2 { x: s, y: t } = (at + 0.5) / resolution as f32 * 2.0 - 1.0;
    match texel / (resolution * resolution) {
        0 => Vec3::new(1.0, -t, -s),
        1 => Vec3::new(-1.0, -t, s),
        2 => Vec3::new(s, 1.0, t),
        3 => Vec3::new(s, -1.0, -t),
        4 => Vec3::new(s, -t, 1.0),
        _ => Vec3::new(-s, -t, -1.0),
    }
}

/// About the share of the fill light that `fill_light` in shaders/indirect.wgsl gives a surface.
fn fill_share(normal: Vec3) -> f32 {
    0.8 + normal.dot(Vec3::new(-0.24, 0.26, 0.1))
}

/// Halves a cube map with a tent filter that is four texels wide, which leaves no blocks.
fn downsample(texels: &[Vec3], resolution: usize) -> Vec<Vec3> {
    const TENT: [f32; 4] = [0.125, 0.375, 0.375, 0.125];

    let half = resolution / 2;
    let blurred = |texel: usize| {
        let face = &texels[texel / (half * half) * resolution * resolution..];
        let source_index =
            |at: usize, step: usize| (2 * at + step).saturating_sub(1).min(resolution - 1);
        let mut sum = Vec3::ZERO;
        for (tap_y, row_weight) in TENT.into_iter().enumerate() {
            let row = &face[source_index(texel / half % half, tap_y) * resolution..];
            for (tap_x, weight) in TENT.into_iter().enumerate() {
                sum += row[source_index(texel % half, tap_x)] * (weight * row_weight);
            }
        }
        sum
    };
    (0..6 * half * half).map(blurred).collect()
}

/// Fits the parallax box, and returns its yaw and bounds. `hits` has the offset and the normal of
/// each point that was hit, out of `ray_count` rays.
fn fit_parallax_box(hits: &[(Vec3, Vec3)], ray_count: usize) -> (f32, Bounds) {
    // Four times a normal's angle is the same for all four walls of a room.
    let quadrupled = |&(_, normal): &(Vec3, Vec3)| {
        let horizontal = Vec2::new(normal.z, normal.x);
        let doubled = horizontal.rotate(horizontal);
        doubled.rotate(doubled)
    };
    let yaw = (hits.iter().map(quadrupled).sum::<Vec2>().to_angle() / 4.0) % FRAC_PI_2;
    let world_from_box = Quat::from_rotation_y(yaw);
    let [right, left, up, down, back, ahead] = FACES.map(|face| {
        let outward = world_from_box * face;
        let facing = hits.iter().filter(|(_, normal)| normal.dot(outward) < -0.8);
        let mut depths = Vec::from_iter(facing.map(|(offset, _)| offset.dot(outward)));
        if depths.len() as f32 <= MIN_WALL_SHARE * ray_count as f32 {
            return MAX_BOX_DISTANCE;
        }
        let rank = (WALL_DEPTH_QUANTILE * depths.len() as f32) as usize;
        depths
            .select_nth_unstable_by(rank, f32::total_cmp)
            .1
            .clamp(0.0, MAX_BOX_DISTANCE)
    });
    let parallax_box = Bounds {
        min: -Vec3::new(left, down, ahead),
        max: Vec3::new(right, up, back),
    };
    (yaw, parallax_box)
}

impl ReflectionProbe {
    /// The resolution that a level's smoothest material needs. `None` if nothing would show the
    /// probe.
    pub fn resolution_for(level: &Level) -> Option<usize> {
        const MIRROR_ROUGHNESS: f32 = 0.15;

        let drawn = level.instances.iter().filter(|instance| instance.drawn);
        let materials = drawn.map(|instance| level.material_of(instance));
        let shiny = materials.filter(|material| !material.unlit && !material.is_matte());
        let resolutions = shiny.map(|material| {
            let is_smooth = material.roughness < MIRROR_ROUGHNESS
                || material.texture(TextureSlot::MetallicRoughness).is_some();
            let reflectance = material.metallic.max(material.specular.max_element());
            if is_smooth && reflectance > 0.5 {
                128
            } else {
                64
            }
        });
        resolutions.max()
    }

    /// Traces the cube map from `centre`, builds its mip chain and fits the parallax box.
    pub fn capture(
        bake: &BakedLighting,
        centre: Vec3,
        resolution: usize,
        settings: &RenderSettings,
    ) -> Self {
        let fill = AutoExposure::adapted_at(centre, Some(bake), &bake.lights, settings)
            .exposure(settings)
            .fill;
        let mut texels = Vec::new();
        let mut hits = Vec::new();
        let mut sums = [Vec4::ZERO; 6];
        let trace = |texel| {
            let (direction, length) = texel_direction(texel, resolution).normalize_and_length();
            (direction, length, bake.trace(centre, direction, settings))
        };
        let samples: Vec<_> = (0..6 * resolution * resolution)
            .into_par_iter()
            .map(trace)
            .collect();
        for (direction, length, mut sample) in samples {
            let without_fill = sample.radiance;
            if let Some(surface) = &sample.hit {
                sample.radiance += surface.triangle.albedo * (fill * fill_share(surface.normal));
            }
            for axis in 0..3 {
                let weight = direction[axis].abs() / length.powi(3);
                sums[face_on_axis(axis, direction)] += without_fill.extend(1.0) * weight;
            }
            texels.push(sample.radiance);
            hits.extend(sample.hit.map(|hit| (hit.point - centre, hit.normal)));
        }
        let (yaw, parallax_box) = fit_parallax_box(&hits, texels.len());
        let mut mips = vec![texels];
        for mip in 0..(resolution / MIN_MIP_RESOLUTION).ilog2() as usize {
            mips.push(downsample(&mips[mip], resolution >> mip));
        }
        Self {
            centre,
            yaw,
            parallax_box,
            ambient_cube: std::array::from_fn(|face| {
                sums[face].truncate() / sums[face].w + fill * fill_share(FACES[face])
            }),
            resolution,
            mips,
        }
    }
}
