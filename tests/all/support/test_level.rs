//! Test levels as data. Each is tried as given and in variants that must not change the result
//! (metamorphic testing): rotated, mirrored, with flipped winding, translated and tessellated.

use std::sync::Arc;

use arcstep::glam::{Affine3A, Quat, Vec3, vec3};
use arcstep::{
    Event, Input, Judge, Level, LoadOptions, Output, Place, Pose, Refusal, Settings, Simulation,
    Stance, World,
};
use serde_json::json;

use super::writer::{Gltf, Shape};

pub const HAND: Vec3 = vec3(0.0, 1.2, 0.0);
pub const LEVEL_THROW: Vec3 = vec3(8.0, 0.0, 0.0);
pub const FRAME: f32 = 1.0 / 90.0;

pub fn floor() -> Shape {
    Shape::block([-20.0, 20.0], [-1.0, 0.0], [-20.0, 20.0])
}

/// A block from z = -5 to 5.
pub fn bar(x: [f32; 2], y: [f32; 2]) -> Shape {
    Shape::block(x, y, [-5.0, 5.0])
}

/// A single quad from z = -5 to 5, between two points of the XY plane.
pub fn sheet((x0, y0): (f32, f32), (x1, y1): (f32, f32)) -> Shape {
    Shape::polygon(&[
        vec3(x0, y0, -5.0),
        vec3(x0, y0, 5.0),
        vec3(x1, y1, 5.0),
        vec3(x1, y1, -5.0),
    ])
}

/// A slope that rises from x = 2.
pub fn ramp(degrees: f32, length: f32) -> Shape {
    sheet(
        (2.0, 0.0),
        (
            2.0 + length * degrees.to_radians().cos(),
            length * degrees.to_radians().sin(),
        ),
    )
}

pub fn stairs() -> Shape {
    (0..10)
        .map(|i| {
            bar(
                [
                    2.0 + 0.28 * i as f32,
                    if i < 9 { 2.28 + 0.28 * i as f32 } else { 9.0 },
                ],
                [0.0, 0.18 * (i + 1) as f32],
            )
        })
        .collect()
}

pub fn grating(top: f32) -> Shape {
    (0..=60)
        .map(|i| 2.0 + 0.05 * i as f32)
        .map(|x| bar([x, x + 0.02], [top - 0.03, top]))
        .collect()
}

/// The velocity of a throw at 8 m/s from `HAND` through `target`: the low arc of the two, or the
/// high one.
pub fn throw_at(target: impl Into<Vec3>, high: bool) -> Vec3 {
    let displacement = (target.into() - HAND).as_dvec3();
    let distance = displacement.with_y(0.0).length();
    let sign = if high { 1.0 } else { -1.0 };
    let rise = (64.0
        + sign * (4096.0 - 9.81 * (9.81 * distance * distance + 128.0 * displacement.y)).sqrt())
        / 9.81;
    (displacement.with_y(rise).normalize() * 8.0).as_vec3()
}

/// A change to how a level is stored or placed, which must not affect any result.
#[derive(Clone, Copy, Debug, Default)]
pub struct LevelVariant {
    pub yaw: f32,
    pub mirrored: bool,
    pub flipped_winding: bool,
    pub translation: Vec3,
    pub tessellated: bool,
    /// The meshes are instanced twice, so they are queried through their transform instead of being
    /// baked.
    pub instanced: bool,
}

pub fn level_variants() -> [LevelVariant; 6] {
    let plain = LevelVariant::default();
    [
        plain,
        LevelVariant {
            yaw: 0.647,
            instanced: true,
            ..plain
        },
        LevelVariant {
            yaw: -2.2,
            mirrored: true,
            instanced: true,
            ..plain
        },
        LevelVariant {
            yaw: 1.9,
            flipped_winding: true,
            tessellated: true,
            ..plain
        },
        LevelVariant {
            translation: vec3(195.0, 443.0, 90.0),
            ..plain
        },
        LevelVariant {
            yaw: 4.0,
            mirrored: true,
            translation: vec3(-400.0, 20.0, 300.0),
            ..plain
        },
    ]
}

/// Subdivides triangles by longest-edge bisection.
fn tessellate(shape: &Shape) -> Shape {
    let mut stack: Vec<[Vec3; 3]> = shape
        .triangles
        .iter()
        .map(|corners| corners.map(|i| shape.positions[i as usize]))
        .collect();
    let mut done = Vec::new();
    while let Some(mut corners) = stack.pop() {
        let longest = (0..3)
            .max_by_key(|&i| corners[i].distance(corners[(i + 1) % 3]).to_bits())
            .unwrap();
        corners.rotate_left(longest);
        let [a, b, c] = corners;
        let midpoint = corners[0].midpoint(corners[1]);
        // The mesh is finest near the origin, where the test cases are.
        if a.distance(b) > 0.25 + 0.06 * midpoint.length() && (b - a).cross(c - a).length() > 0.02 {
            stack.extend([[a, midpoint, c], [midpoint, b, c]]);
        } else {
            done.push(Shape::polygon(&corners));
        }
    }
    done.into_iter().collect()
}

/// The default settings with `arc.speed=8`, and then the `key=value` pairs in `changes`.
pub fn settings(changes: &str) -> Settings {
    let mut settings = Settings::default();
    for (key, value) in "arc.speed=8"
        .split(' ')
        .chain(changes.split_whitespace())
        .map(|change| change.split_once('=').unwrap())
    {
        settings.set(key, value).unwrap();
    }
    settings
}

pub fn world_of(file: &Gltf) -> Arc<World> {
    World::new(&Level::from_bytes(&file.glb(), &LoadOptions::default()).unwrap()).into()
}

pub fn file_of(parts: &[(&str, Shape)]) -> Gltf {
    let mut file = Gltf::default();
    for (name, shape) in parts.iter() {
        file.object(name, shape, None);
    }
    file
}

/// One variant of a test level. Its methods take and return the level's own, untransformed
/// coordinates.
#[derive(Clone)]
pub struct TestLevel {
    pub world: Arc<World>,
    world_from_local: Affine3A,
    pub variant: LevelVariant,
}

#[derive(Debug)]
pub struct ThrowOutcome {
    pub hit: Option<Vec3>,
    pub normal: Vec3,
    pub landing: Result<Vec3, Refusal>,
}

impl TestLevel {
    pub fn new(parts: &[(&str, Shape)], variant: LevelVariant) -> Self {
        let scale = vec3(1.0, 1.0, if variant.mirrored { -1.0 } else { 1.0 });
        let rotation = Quat::from_rotation_y(variant.yaw);
        let mut file = Gltf::default();
        for (name, shape) in parts {
            let mut shape = if variant.tessellated {
                tessellate(shape)
            } else {
                shape.clone()
            };
            if variant.flipped_winding {
                for triangle in &mut shape.triangles {
                    triangle.swap(0, 1);
                }
            }
            let mesh = file.mesh(&shape, None);
            for offset in [0.0, 300.0]
                .into_iter()
                .take(1 + usize::from(variant.instanced))
            {
                file.root(json!({
                    "name": name,
                    "mesh": mesh,
                    "scale": scale,
                    "rotation": rotation,
                    "translation": variant.translation + Vec3::X * offset,
                }));
            }
        }
        Self {
            world: world_of(&file),
            world_from_local: Affine3A::from_scale_rotation_translation(
                scale,
                rotation,
                variant.translation,
            ),
            variant,
        }
    }

    /// The variants of any file, made by parenting it to one node. So it can be rotated, mirrored
    /// and translated, but not tessellated, instanced or have its winding flipped.
    pub fn variants_of_file(file: &Gltf) -> impl Iterator<Item = Self> {
        level_variants().into_iter().map(|variant| {
            println!("{variant:?}");
            let scale = vec3(1.0, 1.0, if variant.mirrored { -1.0 } else { 1.0 });
            let rotation = Quat::from_rotation_y(variant.yaw);
            let mut file = file.clone();
            let children = std::mem::replace(&mut file.json["scenes"][0]["nodes"], json!([]));
            file.root(json!({"children": children, "scale": scale, "rotation": rotation, "translation": variant.translation}));
            Self {
                world: world_of(&file),
                world_from_local: Affine3A::from_scale_rotation_translation(scale, rotation, variant.translation),
                variant,
            }
        })
    }

    /// Every variant of a level with the floor and one more shape.
    pub fn variants_with(shape: Shape) -> impl Iterator<Item = Self> {
        Self::variants_of(vec![("Floor", floor()), ("Thing", shape)])
    }

    pub fn variants_of(parts: Vec<(&'static str, Shape)>) -> impl Iterator<Item = Self> {
        level_variants()
            .into_iter()
            .inspect(|variant| println!("{variant:?}"))
            .map(move |variant| Self::new(&parts, variant))
    }

    pub fn floor_only() -> Self {
        Self::new(&[("Floor", floor())], LevelVariant::default())
    }

    /// Transforms a world point to the level's own coordinates.
    pub fn to_local(&self, point: Vec3) -> Vec3 {
        self.world_from_local
            .as_daffine3()
            .inverse()
            .transform_point3(point.as_dvec3())
            .as_vec3()
    }

    pub fn throw(&self, changes: &str, hand: Vec3, head: Vec3, velocity: Vec3) -> ThrowOutcome {
        let judge = Judge::new(self.world.clone(), settings(changes)).unwrap();
        let to_world = self.world_from_local;
        let verdict = judge.throw(
            to_world.transform_point3(hand),
            to_world.transform_vector3(velocity),
            to_world.transform_point3(head),
        );
        ThrowOutcome {
            hit: verdict.hit.map(|hit| self.to_local(hit.point)),
            normal: verdict.hit.map_or(Vec3::ZERO, |hit| hit.normal),
            landing: verdict.outcome.map(|landing| self.to_local(landing.feet)),
        }
    }

    /// A player who stands at `feet` and faces the level's +X.
    pub fn player(&self, changes: &str, feet: impl Into<Vec3>) -> Player<'_> {
        let start = Place::new(
            self.world_from_local.transform_point3(feet.into()),
            self.variant.yaw - std::f32::consts::FRAC_PI_2,
        );
        let simulation = Simulation::starting_at(
            Judge::new(self.world.clone(), settings(changes)).unwrap(),
            start,
        );
        let mut player = Player {
            level: self,
            simulation,
            input: Input::default(),
            events: Vec::new(),
            dt: FRAME,
        };
        player.point(0.0);
        player.run_for(0.2);
        player.events.clear();
        player
    }
}

/// A simulation that a test drives, with its input and the events so far.
pub struct Player<'a> {
    level: &'a TestLevel,
    pub simulation: Simulation,
    pub input: Input,
    pub events: Vec<Event>,
    pub dt: f32,
}

impl Player<'_> {
    pub fn step(&mut self) -> &Output {
        self.events
            .extend(&self.simulation.step(&self.input, self.dt).events);
        self.input.recentre = false;
        self.simulation.output()
    }

    /// Steps the simulation for `seconds` with the input unchanged.
    pub fn run_for(&mut self, seconds: f32) -> &Output {
        for _ in 0..(seconds / self.dt).round() as usize {
            self.step();
        }
        self.simulation.output()
    }

    pub fn stance(&self) -> Stance {
        self.simulation.output().stance
    }

    /// The position of the feet, in the level's own coordinates.
    pub fn feet(&self) -> Vec3 {
        self.level.to_local(self.stance().feet)
    }

    /// The height of the eyes above the feet.
    pub fn eye_height(&self) -> f32 {
        self.stance().head.y - self.stance().feet.y
    }

    /// Points the right hand ahead from 1.2 m high, straight under the head.
    pub fn point(&mut self, pitch_degrees: f32) {
        let head = self.input.head.unwrap();
        self.input.right.aim = Some(Pose::looking(
            head.position.with_y(1.2),
            head.yaw(),
            pitch_degrees.to_radians(),
        ));
    }

    /// Moves the head to a point in stage space, a little each frame, with the hand pointing level.
    pub fn move_head_to(&mut self, in_stage: impl Into<Vec3>) {
        let from = self.input.head.unwrap();
        let to = in_stage.into();
        for frame_index in 1..=45 {
            self.input.head = Some(Pose::new(
                from.position.lerp(to, frame_index as f32 / 45.0),
                from.rotation,
            ));
            self.point(0.0);
            self.step();
        }
    }

    /// Takes real steps straight ahead until the feet leave the ground.
    pub fn step_off_the_edge(&mut self) {
        assert!((0..900).any(|_| {
            self.input.head.as_mut().unwrap().position.z -= 1.5 * FRAME;
            !self.step().raw_contact
        }));
    }

    pub fn pull_trigger(&mut self) {
        self.input.right.trigger = 1.0;
        self.run_for(0.15);
        self.input.right.trigger = 0.0;
        self.run_for(0.15);
    }

    pub fn undo(&mut self) {
        for held in [true, false] {
            self.input.right.undo = held;
            self.run_for(0.15);
        }
    }

    /// Holds the right stick at a position for `seconds`.
    pub fn hold_stick(&mut self, x: f32, y: f32, seconds: f32) {
        self.input.right.stick = (x, y).into();
        self.run_for(seconds);
    }

    /// Drains the events, and returns their kinds, such as "Teleport Exit".
    pub fn take_event_kinds(&mut self) -> String {
        let kind = |event: Event| match event {
            Event::Contact(phase, _) => format!("{phase:?}"),
            Event::Door(door) => if door.open { "Opens" } else { "Shuts" }.into(),
            Event::Refused(refusal) => format!("{refusal:?}"),
            other => format!("{other:?}").split('(').next().unwrap().to_owned(),
        };
        self.events
            .drain(..)
            .map(kind)
            .collect::<Vec<_>>()
            .join(" ")
    }
}
