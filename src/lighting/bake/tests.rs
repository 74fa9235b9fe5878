//! No light leaks into a sealed room, whatever its shape and however it lies in the probe grids.

use std::f32::consts::TAU;

use fastrand::Rng;
use glam::{Affine3A, EulerRot, Quat, Vec2, Vec3};

use super::grid::{BakeContext, Draft, ProbeGrid};
use super::scene::{BakeScene, BakeTriangle, SceneCollector};
use crate::level::{Level, Material, Mesh};
use crate::lighting::sampling::fibonacci_sphere;
use crate::lighting::sources::{LevelLights, Lights};
use crate::math::Bounds;
use crate::progress::Progress;
use crate::settings::RenderSettings;

const WALL_THICKNESS: f32 = 0.05;

/// Upright walls round a regular floor, under a roof that comes to a point. The walls go on below
/// the ground.
fn shell(sides: u32, radius: f32, eaves: f32, top: f32, faces_in: bool) -> Vec<[Vec3; 3]> {
    let at = |corner: u32, y: f32| {
        let radial = Vec2::from_angle(TAU * corner as f32 / sides as f32) * radius;
        Vec3::new(radial.x, y, radial.y)
    };
    let side = |from: u32| {
        let to = (from + 1) % sides;
        [
            [at(from, -0.1), at(from, eaves), at(to, eaves)],
            [at(from, -0.1), at(to, eaves), at(to, -0.1)],
            [at(from, eaves), Vec3::Y * top, at(to, eaves)],
        ]
    };
    let wound = |[a, b, c]: [Vec3; 3]| if faces_in { [a, c, b] } else { [a, b, c] };
    (0..sides).flat_map(side).map(wound).collect()
}

/// Returns a sealed hut, and a point that is inside it.
fn random_hut(random: &mut Rng) -> (Level, Vec3) {
    let sides = [3, 4, 4, 5, 8, 24][random.usize(..6)];
    let radius = 1.0 + random.f32();
    let top = 2.0 + random.f32() * f32::from(random.bool());
    let outer = radius + WALL_THICKNESS / (TAU / 2.0 / sides as f32).cos();
    let is_flipped = random.u8(..4) == 0;
    let ground = [(-3.0, -3.0), (-3.0, 9.0), (9.0, -3.0)].map(|(x, z)| Vec3::new(x, 0.0, z));
    let triangles = [
        shell(sides, radius, 2.0, top, !is_flipped),
        shell(
            sides,
            outer,
            2.0 + 2.0 * WALL_THICKNESS,
            top + 3.0 * WALL_THICKNESS,
            is_flipped,
        ),
        vec![ground],
    ];
    let tilt = if random.bool() {
        random.f32() * 0.5
    } else {
        0.0
    };
    let world_from_hut = Affine3A::from_rotation_translation(
        Quat::from_euler(EulerRot::YXZ, random.f32() * TAU, tilt, 0.0),
        Vec3::from([(); 3].map(|()| random.f32())) + Vec3::X * [0.0, 400.0][random.usize(..2)],
    );
    let corners = triangles.concat().into_flattened();
    let positions = Vec::from_iter(
        corners
            .iter()
            .map(|&corner| world_from_hut.transform_point3(corner)),
    );
    let indices = (0..positions.len() as u32 / 3).map(|first| [0, 1, 2].map(|i| 3 * first + i));
    let mut material = Material::matte(Vec3::splat(0.8));
    material.double_sided = is_flipped || random.bool();
    let mut level = Level::empty();
    level.add_mesh(
        "hut",
        Mesh::from_triangles(positions, indices.collect()),
        material,
    );
    (level, world_from_hut.transform_point3(Vec3::Y))
}

#[test]
fn no_light_gets_through_a_wall_five_centimetres_thick() {
    let lights = Lights::new(&LevelLights::default(), None, &RenderSettings::default());
    let progress = Progress::default();
    let huts = std::env::var("ARCSTEP_HUTS").map_or(24, |count| count.parse().unwrap());
    let mut leaks = Vec::new();
    for seed in 0..huts {
        let (level, inside) = random_hut(&mut Rng::with_seed(seed));
        let bounds = Bounds::around(inside, Vec3::splat(20.0));
        let scene = BakeScene::new(&SceneCollector {
            level: &level,
            lamps: &[],
            bounds,
            player_bounds: bounds,
            progress: &progress,
        });
        let context = BakeContext {
            scene: &scene.unwrap(),
            lights: &lights,
            progress: &progress,
        };
        for cell_size in [0.25, 1.0] {
            let grid = ProbeGrid::new(inside.round(), cell_size);
            let volume = Draft::new(grid, None, false, context).unwrap().volume;
            let light_along = |ray| {
                let hit = context
                    .scene
                    .cast_ray(inside, fibonacci_sphere(ray, 2000), 9.0)
                    .unwrap();
                volume.irradiance_at(&hit).unwrap_or_default().max_element()
            };
            let brightest = (0..2000).map(light_along).fold(0.0, f32::max);
            if brightest > 0.0 {
                leaks.push((seed, cell_size, brightest));
            }
        }
    }
    assert_eq!(leaks, []);
}

#[test]
fn walls_are_kept_when_clutter_exceeds_the_triangle_limit() {
    let (mut level, inside) = random_hut(&mut Rng::with_seed(1));
    let walls = level.meshes[0].geometry.triangles.len();
    let blade = |index: u32| {
        let foot = inside + Vec3::new((index % 700) as f32, -300.0, (index / 700) as f32) * 0.03;
        [
            foot,
            foot + Vec3::new(0.5, 0.0, 0.001),
            foot + Vec3::new(0.001, 0.5, 0.0),
        ]
    };
    let triangles = (0..420_000).map(|first| [0, 1, 2].map(|corner| 3 * first + corner));
    let grass = Mesh::from_triangles((0..420_000).flat_map(blade).collect(), triangles.collect());
    level.add_mesh("grass", grass, Material::matte(Vec3::ONE));
    let bounds = Bounds::around(inside, Vec3::splat(40.0));
    let scene = BakeScene::new(&SceneCollector {
        level: &level,
        lamps: &[],
        bounds,
        player_bounds: bounds,
        progress: &Progress::default(),
    });
    let baked = scene.unwrap().triangles;
    assert!(baked.len() <= 400_000);
    let is_in_hut = |triangle: &&BakeTriangle| triangle.centroid().y > inside.y - 7.0;
    let kept = baked.iter().filter(is_in_hut);
    assert_eq!(kept.filter(|triangle| triangle.is_wall()).count(), walls);
    assert!(baked.iter().filter(|triangle| triangle.is_wall()).count() < baked.len() / 10);
}
