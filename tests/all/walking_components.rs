//! The velocity follower and the contact detector on their own, with a dynamic rapier ball; and
//! that a simulation step allocates nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use arcstep::glam::{Vec2, Vec3, vec3};
use arcstep::{Contact, ContactDetector, LayerMask, NodeId, Phase, Pose, VelocityFollower};
use rapier3d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder};

use crate::cases_doors::doorway;
use crate::cases_riding::shuttle;
use crate::support::test_level::*;
use crate::support::writer::{Shape, hash};

#[test]
fn the_velocity_follower_never_overshoots() {
    for (response, dt) in [0.0, 0.01, 10.0, 1e4, f32::INFINITY]
        .into_iter()
        .flat_map(|k| [0.0, 1e-3, 0.3, 50.0].map(|dt| (k, dt)))
    {
        let (velocity, displacement) =
            VelocityFollower::new(response).advance(Vec3::ZERO, Vec3::X, dt);
        assert!(
            (0.0..=1.0).contains(&velocity.x) && (-1e-6..=dt).contains(&displacement.x),
            "{response} {dt}"
        );
    }
    assert_eq!(
        VelocityFollower::new(10.0).force(3.0, Vec3::X, Vec3::Z, 0.0),
        vec3(-30.0, 0.0, 30.0)
    );
}

#[test]
fn the_force_drives_a_rapier_ball_and_the_detector_debounces_its_contact() {
    let bumps = Shape::surface(200, 20, |u, v| {
        vec3(
            u * 40.0 - 2.0,
            0.012 * hash((u * 200.0) as i32, (v * 20.0) as i32),
            2.0 - v * 4.0,
        )
    });
    let mut physics = PhysicsWorld::new();
    let ground = physics.insert_collider(
        ColliderBuilder::trimesh(bumps.positions, bumps.triangles).unwrap(),
        None,
    );
    let (ball, collider) = physics.insert(
        RigidBodyBuilder::dynamic().translation(Vec3::Y * 0.27),
        ColliderBuilder::ball(0.25),
    );
    physics.integration_parameters.dt = FRAME;
    let mut detector = ContactDetector::new(5.0, 0.6, 0.1).unwrap();
    let mut masked_out = detector.clone().limited_to(LayerMask::NONE);
    let mut raw_contacts = Vec::new();
    let mut phases = Vec::new();
    for _ in 0..900 {
        let body = &mut physics.bodies[ball];
        let force = VelocityFollower::new(10.0).force(
            body.mass(),
            body.linvel().with_y(0.0),
            Vec3::X * 2.5,
            FRAME,
        );
        body.reset_forces(true);
        body.add_force(force, true);
        physics.step();
        let touching = physics
            .contact_pair(ground, collider)
            .is_some_and(|pair| pair.total_impulse_magnitude() > 0.0);
        let raw = touching.then(|| {
            Contact::new(
                physics.bodies[ball].translation(),
                Vec3::Y,
                NodeId::default(),
                LayerMask::ALL,
            )
        });
        raw_contacts.push(touching);
        phases.extend(
            detector
                .update(raw, FRAME)
                .map(|(phase, _)| phase)
                .filter(|phase| *phase != Phase::Stay),
        );
        assert_eq!(masked_out.update(raw, FRAME), None);
    }
    // The bumps act as drag, so the proportional controller has a small steady-state error.
    let mean_speed = physics.bodies[ball].translation().x / 10.0;
    assert!((2.3..2.5).contains(&mean_speed), "{mean_speed}");
    let flickers = raw_contacts
        .windows(2)
        .filter(|pair| pair[0] != pair[1])
        .count();
    assert!(
        flickers > 50 && phases.len() * 20 < flickers && phases[0] == Phase::Enter,
        "{flickers} {phases:?}"
    );
}

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct CountingAllocator;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

#[test]
fn a_step_allocates_nothing() {
    let clutter: Shape = [stairs(), grating(2.5), bar([-3.0, -2.0], [0.0, 3.0])]
        .into_iter()
        .collect();
    let (mut building, _) = doorway(serde_json::json!({"name": "Door"}));
    let lift = building.object(
        "Lift",
        &Shape::block([-1.0, 1.0], [0.0, 0.1], [-1.0, 1.0]),
        None,
    );
    shuttle(&mut building, lift, [0.5, 0.5, 0.0]);
    let everything = "level.doors=open level.animations=play teleport.reach=walkable";
    let levels = TestLevel::variants_with(clutter).zip(["", everything, "", "", "", ""]);
    let with_ladder = TestLevel::variants_of(crate::cases_ladders::tower()).take(2);
    let walkable = TestLevel::variants_of_file(&building)
        .take(2)
        .chain(with_ladder);
    for (level, changes) in levels.chain(walkable.map(|level| (level, everything))) {
        let mut player = level.player(changes, Vec3::ZERO);
        let before = ALLOCATIONS.get();
        let mut events = 0;
        for frame in 0..3000 {
            player.point((frame as f32 * 0.02).sin() * 50.0);
            let sway = Vec2::from_angle(frame as f32 * 0.007);
            player.input.head = Some(Pose::looking(
                vec3(sway.x, 1.475 + 0.575 * sway.y, 0.0),
                0.0,
                0.0,
            ));
            player.input.left.stick = Vec2::from_angle(frame as f32 * 0.01);
            player.input.right.trigger = f32::from(frame % 100 == 0);
            player.input.right.undo = frame % 130 == 0;
            events += player.simulation.step(&player.input, FRAME).events.len();
        }
        assert_eq!(ALLOCATIONS.get(), before);
        drop(std::hint::black_box(Box::new(0)));
        assert!(
            events > 20 && ALLOCATIONS.get() == before + 1,
            "the counter counts"
        );
    }
}
