use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use glam::{Affine3A, Vec3};

use super::*;
use crate::game::Autopilot;
use crate::level::{Material, Mesh};
use crate::lighting::Sun;
use crate::player::Simulation;
use crate::render::DrawItem;
use crate::settings::Settings;
use crate::world::World;

thread_local! {
    static LIVE_BYTES: Cell<isize> = const { Cell::new(0) };
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.set(LIVE_BYTES.get() + layout.size() as isize);
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: as above.
        unsafe { System.alloc(layout) }
    }
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.set(LIVE_BYTES.get() - layout.size() as isize);
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// Makes cargo build the tests again when the variable changes.
const _: Option<&str> = option_env!("ARCSTEP_VULKAN");

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn the_heap_does_not_grow_over_a_thousand_frames() {
    let level = Level::built_in(&Default::default()).unwrap();
    let mut settings = Settings::default();
    settings.hud.show = true;
    settings.render.shadows = false;
    let world = Arc::new(World::new(&level));
    let mut offscreen = Offscreen::new([16, 16], true, 1).unwrap();
    let lights = LevelLights::new(&level);
    let gpu_level = offscreen.upload(&level, &lights, &settings.render).unwrap();
    let light = BlockingLightBaker::new(
        offscreen.gpu(),
        level.into(),
        lights,
        None,
        &settings.render,
    )
    .unwrap();
    // The same stretch of the tour each time, so that the first lets every list reach its size.
    let live_after_a_lap = [(); 5].map(|()| {
        let player = Simulation::new(world.clone(), settings.clone()).unwrap();
        let mut game = Game::new(player);
        let mut autopilot = Autopilot::default();
        for _ in 0..250 {
            game.step(&autopilot.next_input(game.player(), 0.03), 0.03)
                .unwrap();
            offscreen.draw_game(&game, &gpu_level, &light).unwrap();
        }
        LIVE_BYTES.get()
    });
    assert_eq!(live_after_a_lap, [live_after_a_lap[0]; 5]);
    assert!(live_after_a_lap[0] > 0);
}

const PICTURE_SIDE: u32 = 96;
/// The tile's height over the floor.
const TILE_HEIGHT: f32 = 1.0;
const NORTH: Vec3 = Vec3::new(-1.5, TILE_HEIGHT, -1.5);
const SOUTH: Vec3 = Vec3::new(-1.5, TILE_HEIGHT, 1.5);

/// A green floor and a red tile, uploaded apart, under a camera that looks straight down.
struct FloorAndTile {
    offscreen: Offscreen,
    floor: Arc<GpuLevel>,
    tile: Arc<GpuLevel>,
}

impl FloorAndTile {
    /// The tile's own coordinates are far out of view, so culling must go by where it is placed.
    const TILE_IN_MODEL: Vec3 = Vec3::new(100.0, 0.0, 0.0);

    fn new() -> Self {
        let offscreen = Offscreen::new([PICTURE_SIDE; 2], false, 1).unwrap();
        let square = |centre: Vec3, half_side: f32, colour: Vec3| {
            let corners = [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)]
                .map(|(x, z)| centre + Vec3::new(x, 0.0, z) * half_side);
            let mesh = Mesh::from_triangles(corners.to_vec(), vec![[0, 1, 2], [0, 2, 3]]);
            let mut level = Level::empty();
            level.add_mesh("square", mesh, Material::matte(colour));
            offscreen
                .upload(&level, &LevelLights::default(), &RenderSettings::default())
                .unwrap()
        };
        Self {
            floor: square(Vec3::ZERO, 20.0, Vec3::Y * 0.5),
            tile: square(Self::TILE_IN_MODEL, 0.5, Vec3::X * 0.5),
            offscreen,
        }
    }

    fn camera() -> Pose {
        Pose::looking(Vec3::Y * 6.0, 0.0, -std::f32::consts::FRAC_PI_2)
    }

    /// Draws the floor, and a tile at each of these places.
    fn draw(&mut self, places: &[Vec3], casts_shadow: bool) {
        let compose = |frame: &mut Frame| {
            frame.items.push(DrawItem::in_place(&self.floor));
            frame.items.extend(places.iter().map(|&place| DrawItem {
                geometry: self.tile.clone(),
                casts_shadow,
                world_from_model: Some(Affine3A::from_translation(place - Self::TILE_IN_MODEL)),
            }));
        };
        self.offscreen
            .draw(Self::camera(), &RenderSettings::default(), compose)
            .unwrap();
    }

    /// The colours of the last frame at these points of the world.
    fn colours_at<const N: usize>(&self, points: [Vec3; N]) -> [[u8; 3]; N] {
        let picture = self.offscreen.read_back().unwrap();
        let view = View::window(Self::camera(), [PICTURE_SIDE; 2]);
        points.map(|point| {
            let in_view = view.pose.rotation.inverse() * (point - view.pose.position);
            let ndc = in_view / (-in_view.z * view.tangents.w);
            let [x, y] = [ndc.x, -ndc.y].map(|at| ((at + 1.0) / 2.0 * PICTURE_SIDE as f32) as u32);
            picture[(x, y)].0
        })
    }
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn each_item_of_the_list_is_drawn_where_it_is_placed() {
    let mut scene = FloorAndTile::new();
    for places in [&[NORTH][..], &[SOUTH], &[NORTH, SOUTH], &[]] {
        scene.draw(places, false);
        let points = [NORTH, SOUTH, Vec3::ZERO];
        for (point, [red, green, _]) in points.into_iter().zip(scene.colours_at(points)) {
            let [own, other] = if places.contains(&point) {
                [red, green]
            } else {
                [green, red]
            };
            assert!(
                own > 100 && other < own / 2,
                "{red} {green} at {point} with {places:?}"
            );
        }
    }
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_placed_item_takes_its_shadow_along() {
    let sun = Sun::AFTERNOON.towards;
    let shadows = [NORTH, SOUTH].map(|place| place - sun * (TILE_HEIGHT / sun.y));
    let mut scene = FloorAndTile::new();
    scene.draw(&[], true);
    let sunlit = scene.colours_at(shadows);
    for (places, casts_shadow, expected) in [
        (&[NORTH][..], true, [true, false]),
        (&[SOUTH], true, [false, true]),
        (&[SOUTH, NORTH], true, [true, true]),
        (&[SOUTH], true, [false, true]),
        (&[SOUTH], false, [false, false]),
    ] {
        scene.draw(places, casts_shadow);
        let colours = scene.colours_at(shadows);
        assert!(
            colours.iter().all(|[red, green, _]| red < green),
            "a tile hides the floor"
        );
        let is_shaded =
            [0, 1].map(|side| f32::from(colours[side][1]) < 0.8 * f32::from(sunlit[side][1]));
        assert_eq!(is_shaded, expected, "{colours:?} with {places:?}");
    }
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn composing_and_recording_a_frame_allocates_nothing() {
    let mut scene = FloorAndTile::new();
    // The first lap lets the lists of both frames in flight reach their size.
    let [_, allocations] = [(); 2].map(|()| {
        let before = ALLOCATIONS.get();
        for step in 0..4 {
            scene.draw(&[NORTH, SOUTH + Vec3::Z * step as f32 * 0.1], true);
        }
        ALLOCATIONS.get() - before
    });
    assert_eq!(allocations, 0);
}
