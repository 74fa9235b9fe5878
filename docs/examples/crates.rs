//! A host with physics of its own: rapier drops crates onto a lift, and the player teleports onto
//! one of them and rides up. Run it with `cargo run --example crates`.

use arcstep::glam::{Affine3A, Vec3};
use arcstep::{
    Error, Input, NodeId, NodeOptions, Place, Pose, Settings, Simulation, World, WorldBuilder,
};
use rapier3d::prelude::{ColliderBuilder, Cuboid, PhysicsWorld, RigidBodyBuilder, RigidBodyHandle};

const FRAME: f32 = 1.0 / 90.0;
const HALF_CRATE: f32 = 0.45;
const LIFT_SPEED: f32 = 1.0;

/// One box: its rigid body in rapier, and its node in arcstep.
#[derive(Clone, Copy)]
struct Object {
    body: RigidBodyHandle,
    node: NodeId,
}

struct Game {
    physics: PhysicsWorld,
    player: Simulation,
    input: Input,
    moving: Vec<Object>,
}

fn add_box(
    physics: &mut PhysicsWorld,
    level: &mut WorldBuilder,
    node: NodeOptions,
    body: RigidBodyBuilder,
    half_extents: Vec3,
) -> Result<Object, Error> {
    let (body, _) = physics.insert(
        body,
        ColliderBuilder::cuboid(half_extents.x, half_extents.y, half_extents.z),
    );
    let (positions, triangles) = Cuboid::new(half_extents).to_trimesh();
    let mesh = level.add_mesh(&positions, &triangles)?;
    let node = level.add_node(mesh, node.transform(transform_of(physics, body)))?;
    Ok(Object { body, node })
}

fn transform_of(physics: &PhysicsWorld, body: RigidBodyHandle) -> Affine3A {
    let body = &physics.bodies[body];
    Affine3A::from_rotation_translation(*body.rotation(), body.translation())
}

impl Game {
    /// Each frame: step the physics, tell arcstep where its bodies are now, and step the player.
    fn play(&mut self, seconds: f32) -> Result<(), Error> {
        for _ in 0..(seconds / FRAME).round() as usize {
            self.physics.step();
            let moves = self
                .moving
                .iter()
                .map(|object| (object.node, transform_of(&self.physics, object.body)));
            self.player.move_nodes(moves)?;
            self.player.step(&self.input, FRAME);
        }
        Ok(())
    }

    /// The player's feet in the local space of a box.
    fn feet_relative_to(&self, object: Object) -> Vec3 {
        let object_from_world = transform_of(&self.physics, object.body).inverse();
        object_from_world.transform_point3(self.player.output().stance.feet)
    }
}

pub fn main() -> Result<(), Error> {
    let mut physics = PhysicsWorld::new();
    physics.integration_parameters.dt = FRAME;
    let mut level = World::builder();
    let mut add =
        |node, body, half_extents| add_box(&mut physics, &mut level, node, body, half_extents);

    let ground = RigidBodyBuilder::fixed().translation(Vec3::NEG_Y);
    add(
        NodeOptions::named("Ground"),
        ground,
        Vec3::new(20.0, 1.0, 20.0),
    )?;
    let deck = RigidBodyBuilder::kinematic_velocity_based().translation(Vec3::new(0.0, 0.1, -4.0));
    let lift = add(
        NodeOptions::named("Lift").movable(),
        deck,
        Vec3::new(2.5, 0.1, 1.5),
    )?;
    let mut moving = vec![lift];
    for x in [0.0, -1.5, 1.5] {
        let falling = RigidBodyBuilder::dynamic()
            .translation(Vec3::new(x, 3.0 + x, -4.0))
            .rotation(Vec3::Y * 0.3);
        moving.push(add(
            NodeOptions::named("Crate").movable(),
            falling,
            Vec3::splat(HALF_CRATE),
        )?);
    }
    let middle_crate = moving[1];
    level.set_spawn(Place::default())?;

    let mut settings = Settings::default();
    settings.arc.speed = 8.0;
    let player = Simulation::new(level.build(), settings)?;
    let mut game = Game {
        physics,
        player,
        input: Input::default(),
        moving,
    };

    // The crates fall into the arc, which then ends on top of the middle one.
    game.input.right.aim = Some(Pose::looking(Vec3::Y * 1.2, 0.0, 0.3));
    game.play(2.0)?;
    game.input.right.trigger = 1.0;
    game.play(0.5)?;
    let on_the_crate = game.feet_relative_to(middle_crate);
    assert!((on_the_crate.y - HALF_CRATE).abs() < 1e-3);
    println!("on the crate at {:.2}", game.player.output().stance.feet);

    // The lift carries the crate, and the crate carries the player.
    game.physics.bodies[lift.body].set_linvel(Vec3::Y * LIFT_SPEED, true);
    game.play(3.0)?;
    let feet = game.player.output().stance.feet;
    assert!(feet.y > 4.0 && game.feet_relative_to(middle_crate).distance(on_the_crate) < 0.01);
    println!("carried up to {feet:.2}");
    Ok(())
}
