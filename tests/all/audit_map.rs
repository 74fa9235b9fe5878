//! The audit's map, read by the colours of its legend.

use arcstep::glam::vec3;
use image::RgbImage;

use crate::support::live::count_pixels;
use crate::support::program::TestDir;
use crate::support::test_level::{bar, file_of, stairs};
use crate::support::writer::Shape;

const ON_FOOT: [i32; 3] = [64, 190, 150];
const BY_A_THROW: [i32; 3] = [165, 205, 245];
const NO_TELEPORT: [i32; 3] = [150, 105, 185];
const STAIRS: [i32; 3] = [205, 240, 222];
const DOOR: [i32; 3] = [235, 120, 20];
const VIEWPOINT: [i32; 3] = [40, 70, 220];
const WALL: [i32; 3] = [25, 28, 35];

fn map_of(parts: &[(&str, Shape)]) -> RgbImage {
    let mut file = file_of(parts);
    file.marker("spawn", [0.0; 3], 0.0);
    file.marker("Hall-anchor", [0.0, 0.0, 3.0], 0.0);
    let folder = TestDir::with_level(&file);
    let output = folder.run("audit level.glb --map map.png");
    assert_eq!(output.status, 0);
    image::open(folder.path("map.png")).unwrap().into_rgb8()
}

/// Counts the pixels of `colour` in one floor plan. The plans are laid out `across` by `down`,
/// under the legend.
fn pixels(map: &RgbImage, [across, down]: [usize; 2], plan: usize, colour: [i32; 3]) -> f32 {
    let legend = 100.0 / map.height() as f32;
    let x = [0, 1].map(|side| (plan % across + side) as f32 / across as f32);
    let y =
        [0, 1].map(|side| legend + (1.0 - legend) * (plan / across + side) as f32 / down as f32);
    count_pixels(map, x, y, |pixel| pixel == colour) as f32
}

#[test]
fn each_storey_has_its_own_plan_with_its_walls_and_doors() {
    let wall = |z| Shape::block([2.0, 2.5], [0.0, 2.8], z);
    let map = map_of(&[
        ("Floor", bar([-5.0, 5.0], [-0.2, 0.0])),
        ("Wall", wall([-5.0, -0.5])),
        ("Wall", wall([0.5, 5.0])),
        ("Door", Shape::block([2.2, 2.25], [0.0, 2.1], [-0.5, 0.5])),
        ("Loft-noteleport", bar([-5.0, 5.0], [2.8, 3.0])),
        ("Roof", bar([-5.0, 5.0], [5.8, 6.0])),
    ]);
    // Two storeys, the roof, and everything from above.
    let [downstairs, upstairs] = [0, 1].map(|plan| {
        [ON_FOOT, NO_TELEPORT, WALL, DOOR, VIEWPOINT]
            .map(|colour| pixels(&map, [2, 2], plan, colour))
    });
    let [on_foot, forbidden, walls, doors, viewpoints] = downstairs;
    let square_metre = upstairs[1] / 100.0;
    assert!(
        (85.0..95.0).contains(&(on_foot / square_metre)),
        "{downstairs:?}"
    );
    assert!(
        (4.0..5.5).contains(&(walls / square_metre)),
        "{downstairs:?}"
    );
    assert!(
        forbidden == 0.0 && doors > 100.0 && viewpoints > 30.0,
        "{downstairs:?}"
    );
    assert_eq!([0, 3, 4].map(|kind| upstairs[kind]), [0.0; 3]);
}

#[test]
fn the_map_distinguishes_stairs_from_slopes_and_furniture_and_walking_from_throwing() {
    let floor = || ("Floor", bar([-5.0, 2.0], [-0.5, 0.0]));
    let slope = Shape::surface(1, 1, |u, v| vec3(2.0 + 8.0 * u, 0.75 * u, 10.0 * v - 5.0));
    let [with_stairs, without] = [
        map_of(&[floor(), ("Stairs", stairs())]),
        map_of(&[
            floor(),
            ("Slope", slope),
            ("Low table", bar([-3.0, -2.5], [0.0, 0.33])),
            ("Sofa", bar([-4.0, -3.0], [0.0, 0.43])),
            ("Island", bar([-10.0, -7.0], [-0.5, 0.0])),
        ]),
    ]
    .map(|map| [ON_FOOT, STAIRS, BY_A_THROW].map(|colour| pixels(&map, [1, 1], 0, colour)));
    assert!(
        (0.1..0.3).contains(&(with_stairs[1] / with_stairs[0])),
        "{with_stairs:?}"
    );
    assert_eq!([with_stairs[2], without[1]], [0.0; 2]);
    assert!(
        (0.17..0.23).contains(&(without[2] / without[0])),
        "{without:?}"
    );
}

#[test]
fn a_reachable_room_is_drawn_open_whatever_the_winding_of_its_walls() {
    let walls = [1.0, -1.0].map(|winding| {
        let corners = [(1.0, -2.0), (4.5, -2.0), (4.5, 2.0), (1.0, 2.0)];
        let corner =
            |index: usize, y| vec3(corners[index % 4].0, y, winding * corners[index % 4].1);
        let mut parts = vec![("Floor", bar([-5.0, 5.0], [-0.2, 0.0]))];
        parts.extend((0..4).map(|side| {
            let face = [(side, 0.0), (side + 1, 0.0), (side + 1, 1.3), (side, 1.3)];
            let face = face.map(|(index, y)| corner(index, y));
            ("Pen", Shape::polygon(&face))
        }));
        let map = map_of(&parts);
        assert!(pixels(&map, [1, 1], 0, BY_A_THROW) > 10_000.0);
        pixels(&map, [1, 1], 0, WALL)
    });
    assert!((0.9..1.1).contains(&(walls[0] / walls[1])), "{walls:?}");
}
