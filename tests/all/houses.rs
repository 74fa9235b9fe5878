//! Random houses with no names, no ground and no start, in which every room must be reached and only
//! the doors may open.

use arcstep::glam::{Affine3A, Quat, Vec3, vec3};
use fastrand::Rng;

use crate::support::program::{TestDir, json_point};
use crate::support::stairs::Flight;
use crate::support::writer::{Gltf, Shape};
use crate::support::{iteration_count, random_between};

/// The side of a room, between the middles of its walls, and the rooms along each side of a storey.
const ROOM: f32 = 5.0;
const ROOMS: [u8; 2] = [3, 2];
const SLAB: f32 = 0.2;

#[derive(Clone, Copy, PartialEq)]
enum Opening {
    None,
    Door,
    TallWindow,
    GlazedFront,
    Wardrobe,
}

struct House {
    random: Rng,
    /// From one floor to the next.
    storey: f32,
    parts: Vec<Shape>,
    /// The middle of each door.
    doors: Vec<Vec3>,
}

impl House {
    fn between(&mut self, low: f32, high: f32) -> f32 {
        random_between(&mut self.random, low, high)
    }

    /// The parts of a door in a wall along X, which fill an opening from `-half` to `half`.
    fn door(&mut self, half: f32, top: f32, depth: f32) -> Vec<Shape> {
        let deep = [-depth - 0.01, depth + 0.01];
        let (inner, lintel) = (half - 0.04, top - 0.04);
        let frame: Shape = [
            Shape::block([-half, -inner], [0.0, lintel], deep),
            Shape::block([inner, half], [0.0, lintel], deep),
            Shape::block([-half, half], [lintel, top], deep),
        ]
        .into_iter()
        .collect();
        let (z, gap) = (
            self.between(0.03 - depth, depth - 0.03),
            self.between(0.0, 0.02),
        );
        let leaf = |x| Shape::block(x, [gap, lintel], [z - 0.02, z + 0.02]);
        let mut parts = match half > 0.6 {
            true => vec![leaf([-inner, -0.002]), leaf([0.002, inner])],
            false => vec![leaf([-inner, inner])],
        };
        parts.extend([
            frame,
            Shape::block([0.05, 0.2], [1.0, 1.03], [z - 0.07, z + 0.07]),
        ]);
        if self.random.bool() {
            vec![parts.into_iter().collect()]
        } else {
            parts
        }
    }

    /// Adds a wall whose foot has its middle at the origin of `place`. It runs along X there.
    fn wall(&mut self, place: Affine3A, opening: Opening) {
        let (height, depth) = (self.storey - SLAB, self.between(0.05, 0.2));
        let mut half = self.between(0.4, 0.9);
        let (mut sill, mut top) = (0.0, self.between(2.0, 2.3));
        let pane = |y| Shape::block([-half, half], y, [-0.01, 0.01]);
        let mut parts = match opening {
            Opening::None => Vec::new(),
            Opening::Door => {
                self.doors.push(place.transform_point3(Vec3::Y * top / 2.0));
                self.door(half, top, depth)
            }
            Opening::TallWindow => {
                sill = self.between(0.08, 0.3);
                vec![pane([sill, top])]
            }
            Opening::GlazedFront => {
                top = height;
                vec![pane([0.0, top])]
            }
            Opening::Wardrobe => {
                let (back, front) = (depth, depth + 0.6);
                let carcass = [
                    Shape::block([-half - 0.05, -half], [0.0, top], [back, front]),
                    Shape::block([half, half + 0.05], [0.0, top], [back, front]),
                    Shape::block(
                        [-half - 0.05, half + 0.05],
                        [top, top + 0.06],
                        [back, front],
                    ),
                ];
                let leaf = Shape::block([-half, half], [0.0, top], [front - 0.02, front]);
                vec![carcass.into_iter().collect(), leaf]
            }
        };
        if matches!(opening, Opening::None | Opening::Wardrobe) {
            half = 0.0;
        }
        let pieces = [
            ([-ROOM / 2.0, -half], [0.0, height]),
            ([half, ROOM / 2.0], [0.0, height]),
            ([-half, half], [0.0, sill]),
            ([-half, half], [top, height]),
        ];
        let pieces = pieces
            .into_iter()
            .filter(|(x, y)| x[0] < x[1] && y[0] < y[1]);
        let pieces = pieces.map(|(x, y)| Shape::block(x, y, [-depth, depth]));
        match self.random.bool() {
            true => parts.push(pieces.collect()),
            false => parts.extend(pieces),
        }
        self.parts
            .extend(parts.into_iter().map(|part| part.transformed(place)));
    }

    /// Adds a storey's walls. Doors join each row of rooms, and the two rows in one column.
    fn walls(&mut self, y: f32) {
        let link = self.random.u8(1..ROOMS[0]);
        let front_door = (y == 0.0).then(|| self.random.u8(1..ROOMS[0]));
        for (along_z, [lines, count]) in [(true, ROOMS), (false, [ROOMS[1], ROOMS[0]])] {
            for (line, index) in
                (0..=lines).flat_map(|line| (0..count).map(move |index| (line, index)))
            {
                let (across, along) = (ROOM * f32::from(line), ROOM * (f32::from(index) + 0.5));
                let is_outer = line == 0 || line == lines;
                let is_door = match along_z {
                    true => !is_outer,
                    false => {
                        (!is_outer && index == link) || (line == 0 && Some(index) == front_door)
                    }
                };
                let others = match (is_outer, along_z, index) {
                    // The stairs run along this wall.
                    (_, false, 0) if line == 0 => &[Opening::None][..],
                    (true, ..) => &[Opening::None, Opening::TallWindow, Opening::GlazedFront],
                    (false, ..) => &[Opening::Wardrobe, Opening::GlazedFront],
                };
                let opening = if is_door {
                    Opening::Door
                } else {
                    others[self.random.usize(..others.len())]
                };
                let place = match along_z {
                    true => Affine3A::from_rotation_translation(
                        Quat::from_rotation_y(90f32.to_radians()),
                        vec3(across, y, along),
                    ),
                    false => Affine3A::from_translation(vec3(along, y, across)),
                };
                self.wall(place, opening);
            }
        }
    }

    fn new(seed: u64) -> Self {
        let mut house = Self {
            random: Rng::with_seed(seed),
            storey: 0.0,
            parts: Vec::new(),
            doors: Vec::new(),
        };
        house.storey = house.between(2.65, 2.9);
        let count = house.random.u16(12..=15);
        let flight = Flight {
            degrees: house.between(45.0, 60.0),
            rise: house.storey / f32::from(count),
            count,
            width: house.between(0.6, 1.0),
            is_open: house.random.bool(),
        };
        let [east, south] = ROOMS.map(|count| ROOM * f32::from(count));
        let well = [1.0 + flight.top().x, 0.2 + flight.width];
        let slab = |storeys: f32, x, z| {
            Shape::block(
                x,
                [storeys * house.storey - SLAB, storeys * house.storey],
                z,
            )
        };
        house.parts = vec![
            flight
                .shape()
                .translated(1.0, 0.0, 0.2 + flight.width / 2.0),
            slab(0.0, [0.0, east], [0.0, south]),
            slab(1.0, [well[0], east], [0.0, well[1]]),
            slab(1.0, [0.0, east], [well[1], south]),
            slab(2.0, [0.0, east], [0.0, south]),
        ];
        house.walls(0.0);
        house.walls(house.storey);
        house
    }
}

#[test]
fn every_room_of_a_nameless_house_is_reached_on_foot_and_only_doors_open() {
    for seed in 0..iteration_count(4, 100) as u64 {
        let mut house = House::new(seed);
        let rotation = Quat::from_rotation_y(house.between(0.0, 6.0));
        let offset = vec3(
            house.between(-300.0, 300.0),
            house.between(-30.0, 30.0),
            40.0,
        );
        let place = Affine3A::from_rotation_translation(rotation, offset);
        let mut file = Gltf::default();
        for part in &house.parts {
            file.object("", &part.clone().transformed(place), None);
        }
        for room in 0..2 * ROOMS[0] * ROOMS[1] {
            let cell = [
                room % ROOMS[0],
                room / ROOMS[0] / ROOMS[1],
                room / ROOMS[0] % ROOMS[1],
            ]
            .map(f32::from);
            let middle = (Vec3::from(cell) + vec3(0.5, 0.0, 0.5)) * vec3(ROOM, house.storey, ROOM);
            file.marker(
                &format!("Room {room}-anchor"),
                place.transform_point3(middle).into(),
                0.0,
            );
        }
        let folder = TestDir::with_level(&file);

        let info = folder.run("info level.glb --json").json();
        let found = Vec::from_iter(
            info["doors"]
                .as_array()
                .unwrap()
                .iter()
                .map(|door| place.inverse().transform_point3(json_point(&door["at"]))),
        );
        assert_eq!(
            found.len(),
            house.doors.len(),
            "seed {seed}: {found:?} for {:?}",
            house.doors
        );
        for door in &house.doors {
            assert!(
                found.iter().any(|at| at.distance(*door) < 0.2),
                "seed {seed}: no door at {door}"
            );
        }
        let start = place
            .inverse()
            .transform_point3(json_point(&info["spawn"]["feet"]));
        assert!(
            start.z < -1.0 && start.y.abs() < 0.05,
            "seed {seed}: the start is at {start}"
        );

        let audit = folder
            .run("audit level.glb --json --set teleport.reach=walkable --set audit.radius=22")
            .json();
        let rooms = audit["anchors"].as_array().unwrap();
        let reached = rooms
            .iter()
            .filter(|room| room["reachable"] == true)
            .count();
        assert_eq!(reached, 12, "seed {seed}: {rooms:?}");
    }
}
