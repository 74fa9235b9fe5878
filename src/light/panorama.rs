//! What mirrors and polished floors show: the view all round from one point near the player, and a
//! box that stands for the walls, so that other points can see it from their own side.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec2, Vec3, Vec4};

use super::bake::Bake;
use super::eye::Eye;
use super::sampling::{FACES, face_on};
use crate::level::{Level, Map};
use crate::math::Bounds;
use crate::settings::RenderSettings;

/// Where there is no wall, the box ends so many metres away.
const FAR: f32 = 200.0;
/// A side of the box needs this share of the view to face it.
const LEAST_WALL: f32 = 0.015;
/// The wall is behind the furniture, so this share of what faces the same way is nearer.
const BEFORE_THE_WALL: f32 = 0.7;
/// The texels along a side of the most blurred level.
const SMALLEST_SIDE: usize = 2;

pub struct Panorama {
    pub centre: Vec3,
    /// Of the box, in radians.
    pub yaw: f32,
    /// From the centre, in the box's own axes.
    pub walls: Bounds,
    /// The light that it all gives on each of the six faces.
    pub light: [Vec3; 6],
    pub side: usize,
    /// A cube map's texels, and those of each level that is half as fine and twice as blurred.
    pub levels: Vec<Vec<Vec3>>,
}

/// The direction through a texel of a cube map, as Vulkan lays one out. Its longest part is 1.
fn through(texel: usize, side: usize) -> Vec3 {
    let at = Vec2::new((texel % side) as f32, (texel / side % side) as f32);
    let Vec2 { x: s, y: t } = (at + 0.5) / side as f32 * 2.0 - 1.0;
    match texel / (side * side) {
        0 => Vec3::new(1.0, -t, -s),
        1 => Vec3::new(-1.0, -t, s),
        2 => Vec3::new(s, 1.0, t),
        3 => Vec3::new(s, -1.0, -t),
        4 => Vec3::new(s, -t, 1.0),
        _ => Vec3::new(-s, -t, -1.0),
    }
}

/// About the share of the fill that `fill_light` in shaders/indirect.wgsl gives a surface.
fn fill_on(normal: Vec3) -> f32 {
    0.8 + normal.dot(Vec3::new(-0.24, 0.26, 0.1))
}

/// With a tent that is four texels wide, which leaves no blocks.
fn halved(texels: &[Vec3], side: usize) -> Vec<Vec3> {
    const TENT: [f32; 4] = [0.125, 0.375, 0.375, 0.125];

    let half = side / 2;
    let blurred = |texel: usize| {
        let face = &texels[texel / (half * half) * side * side..];
        let near = |at: usize, step: usize| (2 * at + step).saturating_sub(1).min(side - 1);
        let mut sum = Vec3::ZERO;
        for (down, row_weight) in TENT.into_iter().enumerate() {
            let row = &face[near(texel / half % half, down) * side..];
            for (across, weight) in TENT.into_iter().enumerate() {
                sum += row[near(texel % half, across)] * (weight * row_weight);
            }
        }
        sum
    };
    (0..6 * half * half).map(blurred).collect()
}

/// `seen` has the offset and the normal of each point that was hit, among so many `rays`.
fn fit_box(seen: &[(Vec3, Vec3)], rays: usize) -> (f32, Bounds) {
    // Four times its angle is the same for all four walls of a room.
    let quadrupled = |&(_, normal): &(Vec3, Vec3)| {
        let level = Vec2::new(normal.z, normal.x);
        let doubled = level.rotate(level);
        doubled.rotate(doubled)
    };
    let yaw = (seen.iter().map(quadrupled).sum::<Vec2>().to_angle() / 4.0) % FRAC_PI_2;
    let world_from_box = Quat::from_rotation_y(yaw);
    let [right, left, up, down, back, ahead] = FACES.map(|face| {
        let outward = world_from_box * face;
        let facing = seen.iter().filter(|(_, normal)| normal.dot(outward) < -0.8);
        let mut depths = Vec::from_iter(facing.map(|(offset, _)| offset.dot(outward)));
        if depths.len() as f32 <= LEAST_WALL * rays as f32 {
            return FAR;
        }
        let rank = (BEFORE_THE_WALL * depths.len() as f32) as usize;
        depths
            .select_nth_unstable_by(rank, f32::total_cmp)
            .1
            .clamp(0.0, FAR)
    });
    let walls = Bounds {
        min: -Vec3::new(left, down, ahead),
        max: Vec3::new(right, up, back),
    };
    (yaw, walls)
}

impl Panorama {
    /// How fine it must be for a level's smoothest material. `None` if nothing would show it.
    pub fn side_for(level: &Level) -> Option<usize> {
        const MIRROR_ROUGHNESS: f32 = 0.15;

        let drawn = level.instances.iter().filter(|instance| instance.drawn);
        let materials = drawn.map(|instance| level.material_of(instance));
        let shiny = materials.filter(|material| !material.unlit && !material.is_matte());
        let sides = shiny.map(|material| {
            let is_smooth =
                material.roughness < MIRROR_ROUGHNESS || material.texture(Map::Surface).is_some();
            if is_smooth && material.metallic > 0.5 {
                128
            } else {
                64
            }
        });
        sides.max()
    }

    pub fn take(bake: &Bake, centre: Vec3, side: usize, settings: &RenderSettings) -> Self {
        let fill = Eye::used_to(centre, Some(bake), &bake.lights, settings)
            .adaptation(settings)
            .fill;
        let mut texels = Vec::new();
        let mut seen = Vec::new();
        let mut sums = [Vec4::ZERO; 6];
        for texel in 0..6 * side * side {
            let (direction, length) = through(texel, side).normalize_and_length();
            let mut glimpse = bake.glimpse(centre, direction, settings);
            let own = glimpse.radiance;
            if let Some(strike) = &glimpse.strike {
                glimpse.radiance += strike.facet.albedo * (fill * fill_on(strike.normal));
            }
            for axis in 0..3 {
                let weight = direction[axis].abs() / length.powi(3);
                sums[face_on(axis, direction)] += own.extend(1.0) * weight;
            }
            texels.push(glimpse.radiance);
            seen.extend(glimpse.strike.map(|hit| (hit.point - centre, hit.normal)));
        }
        let (yaw, walls) = fit_box(&seen, texels.len());
        let mut levels = vec![texels];
        for level in 0..(side / SMALLEST_SIDE).ilog2() as usize {
            levels.push(halved(&levels[level], side >> level));
        }
        Self {
            centre,
            yaw,
            walls,
            light: std::array::from_fn(|face| {
                sums[face].truncate() / sums[face].w + fill * fill_on(FACES[face])
            }),
            side,
            levels,
        }
    }
}
