//! Seeded random levels of blocks, shelves, wedges and sheets, with a sealed room that has gaps in
//! it.

use std::f32::consts::{FRAC_PI_2, TAU};
use std::sync::Arc;

use arcstep::glam::{Affine3A, DVec3, Vec3, vec3};
use arcstep::{Level, LoadOptions, World};

use super::brute_force;
use super::brute_force::Triangle;
use super::random_between;
use super::test_level::{file_of, floor};
use super::writer::Shape;

/// Where levels are placed: at the origin, and 5,000 km from it.
pub const SITES: [DVec3; 2] = [DVec3::ZERO, DVec3::new(3_000_000.37, 412.81, -4_000_000.59)];
/// The distance from the room's centre to the inside of its walls.
const HALF_ROOM: f32 = 2.5;

pub struct RandomLevel {
    pub world: Arc<World>,
    pub triangles: Vec<Triangle>,
    world_from_room: Affine3A,
    /// Points in the room's gaps.
    pub gaps: Vec<Vec3>,
}

fn random_obstacle(random: &mut fastrand::Rng) -> Shape {
    let x = random_between(random, 0.02, 2.0);
    let y = random_between(random, 0.05, 3.0);
    let z = random_between(random, 0.02, 2.0);
    let shape = match random.u8(..4) {
        0 => Shape::block([-x, x], [0.0, y], [-z, z]),
        1 => Shape::block([-x, x], [y, y + 0.1], [-z, z]),
        2 => Shape::prism(
            &[Vec3::ZERO, Vec3::X * 2.0 * x, vec3(2.0 * x, y, 0.0)],
            Vec3::Z * 2.0 * z,
        ),
        _ => Shape::polygon(&[
            Vec3::ZERO,
            Vec3::Z * 2.0 * z,
            vec3(x, y, 2.0 * z),
            vec3(x, y, 0.0),
        ]),
    };
    shape.transformed(Affine3A::from_rotation_y(random_between(random, 0.0, TAU)))
}

/// A wall along X at the room's +Z side, with gaps of 1 to 45 mm: under and over it, beside the
/// next wall, and in it both horizontal and vertical. No two meet, since together they could leave
/// over 5 cm. Also returns points in the gaps.
fn wall_with_gaps(random: &mut fastrand::Rng) -> (Shape, Vec<Vec3>) {
    let thickness = [0.0, 0.01, 0.04, 0.3][random.usize(..4)];
    let [under, over, beside, horizontal, vertical] =
        [(); 5].map(|()| random_between(random, 0.001, 0.045));
    let sill = random_between(random, 0.3, 1.7);
    let start = beside - HALF_ROOM;
    let piece = |(x, y): ([f32; 2], [f32; 2])| {
        if thickness > 0.0 {
            return Shape::block(x, y, [HALF_ROOM, HALF_ROOM + thickness]);
        }
        let corners = [(0, 0), (1, 0), (1, 1), (0, 1)];
        Shape::polygon(&corners.map(|(i, j)| vec3(x[i], y[j], HALF_ROOM)))
    };
    let pieces = [
        ([start, -2.0], [0.0, 3.0]),
        ([-2.0, -0.5], [under, 3.0]),
        ([-0.5, -0.4], [0.0, 3.0]),
        ([-0.4, -0.1], [0.0, 3.0 - over]),
        ([-0.1, 0.0], [0.0, 3.0]),
        ([vertical, 0.5], [0.0, 3.0]),
        ([0.5, 2.0], [0.0, sill]),
        ([0.5, 2.0], [sill + horizontal, 3.0]),
        ([2.0, HALF_ROOM + 0.3], [0.0, 3.0]),
    ];
    let mut gaps = Vec::new();
    for _ in 0..20 {
        let [along, across] = [random.f32(), random.f32()];
        let points = [
            (-2.0 + 1.5 * along, under * across),
            (beside * across - HALF_ROOM, 1.8 * along),
            (0.5 + 1.5 * along, sill + horizontal * across),
            (vertical * across, 1.8 * along),
            (0.3 * along - 0.4, 2.8 + 0.2 * across),
        ];
        gaps.extend(points.map(|(x, y)| vec3(x, y, HALF_ROOM + thickness / 2.0)));
    }
    (pieces.into_iter().map(piece).collect(), gaps)
}

impl RandomLevel {
    pub fn new(random: &mut fastrand::Rng, site: DVec3) -> Self {
        let mut random_position = |reach: f32| {
            vec3(
                random_between(random, -reach, reach),
                0.0,
                random_between(random, -reach, reach),
            )
        };
        let centre = random_position(6.0);
        let positions = [(); 80].map(|()| random_position(14.0));
        let mut world_from_room = Affine3A::from_translation(centre)
            * Affine3A::from_rotation_y(random_between(random, 0.0, TAU));

        // Half of the roof is a low ceiling, and there is a table to step through and a beam.
        let ceiling = random_between(random, 1.81, 2.2);
        let reach = [-HALF_ROOM - 0.3, HALF_ROOM + 0.3];
        let furniture = [
            Shape::block(reach, [3.0, 3.1], reach),
            Shape::block([0.0, HALF_ROOM], [ceiling, 3.0], [-HALF_ROOM, HALF_ROOM]),
            Shape::block([0.8, 1.4], [0.0, 0.75], [-1.0, 0.5]),
            Shape::block([-1.6, -1.3], [1.4, 3.0], [-HALF_ROOM, 0.0]),
        ];
        let mut parts = vec![
            floor(),
            Shape::from_iter(furniture).transformed(world_from_room),
        ];
        let mut gaps = Vec::new();
        let mut anchors = Vec::new();
        for side in 0..4 {
            let world_from_wall =
                world_from_room * Affine3A::from_rotation_y(side as f32 * FRAC_PI_2);
            let (wall, points) = wall_with_gaps(random);
            parts.push(wall.transformed(world_from_wall));
            gaps.extend(
                points
                    .into_iter()
                    .map(|point| world_from_wall.transform_point3(point)),
            );
            anchors.push(world_from_wall.transform_point3(vec3(-1.2, 0.0, HALF_ROOM + 0.3)));
        }
        for position in positions
            .into_iter()
            .filter(|position| position.distance(centre) > 5.0)
        {
            parts.push(random_obstacle(random).translated(position.x, 0.0, position.z));
        }

        let all = Shape::from_iter(parts);
        let mut file = file_of(&[("All", all.clone())]);
        file.json["nodes"][0]["translation"] = serde_json::json!(site);
        for anchor in anchors {
            file.root(
                serde_json::json!({"name": "anchor", "translation": site + anchor.as_dvec3()}),
            );
        }
        let mut options = LoadOptions::default();
        options.near_origin = true;
        let world = World::new(&Level::from_bytes(&file.glb(), &options).unwrap());
        // The triangles are rounded to f32 as the world's are, or a landing exactly in a wall's
        // plane could fall on either side.
        let shift = (site - world.origin()).as_vec3();
        let in_world =
            |corners: Triangle| corners.map(|corner| (corner.as_vec3() + shift).as_dvec3());
        world_from_room = Affine3A::from_translation(shift) * world_from_room;
        Self {
            world: world.into(),
            triangles: brute_force::shape_triangles(&all)
                .into_iter()
                .map(in_world)
                .collect(),
            world_from_room,
            gaps: gaps.into_iter().map(|point| point + shift).collect(),
        }
    }

    pub fn room_centre(&self) -> Vec3 {
        self.world_from_room.translation.into()
    }

    pub fn is_in_room(&self, feet: Vec3) -> bool {
        self.world_from_room
            .inverse()
            .transform_point3(feet)
            .abs()
            .max_element()
            < HALF_ROOM
    }
}
