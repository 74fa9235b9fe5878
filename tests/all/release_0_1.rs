//! A program that uses every public item of release 0.1, as that release gave them. It must build
//! and pass for good, so change nothing here but its layout.

use std::collections::HashSet;
use std::fmt::Debug;
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use arcstep::glam::{Quat, Vec2, Vec3, vec3};
use arcstep::{
    Aim, Axis, Contact, ContactDetector, Error, ErrorKind, Event, Hand, Haptic, Hit, Input, Judge,
    Landing, LayerMask, Level, LoadOptions, NodeId, Output, Parabola, Phase, Place, Pose, Refusal,
    Settings, Simulation, Space, Spline, Stance, Up, VelocityFollower, Verdict, World, along_slope,
};

const FRAME: f32 = 1.0 / 90.0;

fn floor() -> World {
    let corners = [(-20.0, -20.0), (-20.0, 20.0), (20.0, 20.0), (20.0, -20.0)];
    let positions = corners.map(|(x, z)| vec3(x, 0.0, z));
    World::from_triangles(&positions, &[[0, 1, 2], [0, 2, 3]]).unwrap()
}

/// It compiles only while each type has the traits that it had.
const _: () = {
    const fn plain<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static>() {}
    const fn data<
        T: Clone + Debug + PartialEq + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe,
    >() {
    }
    const fn value<
        T: Copy + Debug + PartialEq + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe,
    >() {
    }
    const fn default<T: Default>() {}
    const fn exact<T: Eq>() {}
    const fn key<T: Eq + Hash>() {}
    const fn stored<T: serde::Serialize + serde::de::DeserializeOwned>() {}
    const fn cloned<T: Clone>() {}
    const fn error<T: std::error::Error>() {}
    macro_rules! all {
        ($has:ident: $($type:ty),*) => { $($has::<$type>();)* };
    }
    all!(plain: Judge, Level, Simulation, World);
    all!(data: ContactDetector, Error, LoadOptions, Output, Settings, Spline);
    all!(value: Aim, Axis, Contact, ErrorKind, Event, Hand, Haptic, Hit, Input, Landing, LayerMask);
    all!(value: NodeId, Parabola, Phase, Place, Pose, Refusal, Space, Stance, Up, Verdict);
    all!(value: VelocityFollower);
    all!(default: Axis, Hand, Input, LoadOptions, NodeId, Output, Parabola, Place, Pose, Settings);
    all!(default: Space, Stance, Up);
    all!(exact: Axis, Error, ErrorKind, Phase, Space, Up);
    all!(key: LayerMask, NodeId, Refusal);
    all!(stored: Axis, Space);
    all!(cloned: Level);
    all!(error: Error);
    let _: fn() -> std::process::ExitCode = arcstep::run_program;
};

#[test]
fn levels_and_errors() {
    let mut options = LoadOptions::default();
    assert_eq!(
        (options.scale, options.up, options.textures),
        (1.0, Up::Y, true)
    );
    options
        .marks
        .push(("Paving".to_owned(), "layer:paving".to_owned()));
    let level = Level::built_in(&options).unwrap();
    let triangles: u64 = level.triangle_count();
    let warnings: &[String] = level.warnings();
    assert!(triangles > 1000 && warnings.is_empty());
    assert!(World::new(&level).layer("paving").is_some());

    options.up = Up::Z;
    let missing: Error = Level::open("no such level.glb", &options).err().unwrap();
    assert_eq!(missing.kind(), ErrorKind::BadInput);
    assert!(missing.to_string().contains("no such level.glb"));
    assert_eq!(
        Level::open("no such level.glb", &options).err(),
        Some(missing)
    );
    let broken = Level::from_bytes(b"{", &options).err().unwrap();
    assert_ne!(broken.kind(), ErrorKind::Machine);
}

#[test]
fn settings_by_key() {
    let keys: &'static [&'static str] = Settings::KEYS;
    let released = "arc.speed arc.gravity arc.max_flight arc.smoothing arc.show arc.ignore_layers \
        teleport.transition teleport.fade teleport.max_distance teleport.max_rise \
        teleport.max_drop teleport.assist turn.mode turn.angle turn.speed walk.speed walk.response \
        walk.relative_to body.radius body.height body.step body.max_slope contact.cutoff_hz \
        contact.upper contact.lower controls.hand comfort.vignette comfort.seated level.glass \
        level.cutout render.msaa render.scale render.shadows render.culling render.lod \
        render.exposure render.sun hud.show hud.hints exhibit.idle exhibit.turn tour.hops \
        audit.radius audit.cell audit.min_trap_m2";
    let mut settings = Settings::default();
    for key in released.split(' ') {
        assert!(keys.contains(&key), "{key}");
        let value: String = settings.get(key).unwrap();
        settings.set(key, &value).unwrap();
    }
    assert_eq!(settings, Settings::default());

    settings.set("render.msaa", "8").unwrap();
    settings.set("walk.speed", "1").unwrap();
    let judge = Judge::new(floor(), settings.clone()).unwrap();
    let mut simulation = Simulation::starting_at(judge, Place::default());
    assert_eq!(simulation.settings(), &settings);
    settings.set("contact.lower", "0.9").unwrap();
    assert!(settings.check().is_err() && simulation.set_settings(settings).is_err());
    simulation.set_settings(Settings::default()).unwrap();
    assert_eq!(
        simulation.settings().get("render.msaa").as_deref(),
        Some("4")
    );
}

#[test]
fn curves_and_casts() {
    let world = floor();
    let arc = Parabola::new(Vec3::Y, Vec3::X, 2.0);
    assert_eq!(
        (arc.origin, arc.velocity, arc.gravity),
        (Vec3::Y, Vec3::X, 2.0)
    );
    assert_eq!(
        (arc.position_at(1.0), arc.velocity_at(1.0)),
        (Vec3::X, vec3(1.0, -2.0, 0.0))
    );
    assert_eq!(arc.points(3, 0.5).len(), 3);

    let Hit {
        point,
        normal,
        t,
        segment,
        node,
        ..
    } = world.cast_parabola(&arc, 5.0, LayerMask::ALL).unwrap();
    assert_eq!((point, normal, t, segment), (Vec3::X, Vec3::Y, 1.0, 0));
    assert_eq!(
        (world.node_name(node), node),
        ("triangles", NodeId::default())
    );
    let layer = world.layer("default").unwrap();
    assert!(world.layer_of(node).intersects(layer | LayerMask::NONE));
    assert_eq!(layer & !layer, LayerMask::NONE);
    assert_eq!(world.triangles().collect::<Vec<[Vec3; 3]>>().len(), 2);

    let points = [3.0, 2.0, 1.0, -1.0].map(|y| Vec3::Y * y);
    assert_eq!(world.cast_polyline(&points, layer).unwrap().segment, 2);
    for spline in [Spline::bezier(&points), Spline::catmull_rom(&points)] {
        assert_eq!(spline.position_at(0.0), spline.flatten(0.01).next());
        assert!(
            world
                .cast_spline(&spline, 0.01, layer)
                .unwrap()
                .point
                .length()
                < 1e-5
        );
    }
}

#[test]
fn verdicts() {
    let world = Arc::new(floor());
    let judge = Judge::new(world.clone(), Settings::default()).unwrap();
    assert!(Arc::ptr_eq(judge.world(), &world));
    let Place { feet, yaw, .. } = judge.start(Some(Place::new(Vec3::ONE, 0.5))).unwrap();
    assert_eq!((feet, yaw), (vec3(1.0, 0.0, 1.0), 0.5));

    let Verdict {
        arc, hit, outcome, ..
    } = judge.throw(Vec3::Y, Vec3::ZERO, Vec3::Y);
    let Landing {
        feet,
        normal,
        facing,
        ..
    } = outcome.unwrap();
    assert_eq!((arc.origin, hit.unwrap().point), (Vec3::Y, Vec3::ZERO));
    assert_eq!((feet, normal, facing), (Vec3::ZERO, Vec3::Y, None));

    let refusals = [
        (Refusal::HandBlocked, "hand_blocked"),
        (Refusal::NoHit, "no_hit"),
        (Refusal::Forbidden, "forbidden"),
        (Refusal::TooFar, "too_far"),
        (Refusal::TooSteep, "too_steep"),
        (Refusal::NoRoom, "no_room"),
        (Refusal::NoFooting, "no_footing"),
    ];
    for (number, (refusal, name)) in refusals.into_iter().enumerate() {
        assert_eq!((refusal as usize, refusal.name()), (number, name));
    }
    let words: HashSet<&'static str> = refusals.iter().map(|pair| pair.0.explanation()).collect();
    assert_eq!(words.len(), refusals.len());
}

fn name(event: &Event) -> String {
    match *event {
        Event::Spawn(Stance { .. }) => "spawn".into(),
        Event::Teleport(Stance { .. }) => "teleport".into(),
        Event::Turn(Stance { .. }) => "turn".into(),
        Event::Undo(Stance { .. }) => "undo".into(),
        Event::Rescue(Stance { .. }) => "rescue".into(),
        Event::Refused(refusal) => refusal.name().into(),
        Event::Contact(Phase::Enter | Phase::Stay | Phase::Exit, Contact { .. }) => {
            "contact".into()
        }

        _ => "new".into(),
    }
}

#[test]
fn a_player_teleports() {
    let mut simulation = Simulation::new(floor(), Settings::default()).unwrap();
    assert_eq!(simulation.judge().world().triangles().count(), 2);
    let mut hand = Hand::default();
    hand.aim = Some(Pose::looking(vec3(0.2, 1.2, -0.3), 0.0, 0.1));
    hand.held_at = Some(Pose::new(vec3(0.2, 1.2, -0.2), Quat::IDENTITY));
    (hand.trigger, hand.grip, hand.stick) = (0.0, 0.0, Vec2::ZERO);
    (hand.stick_click, hand.undo, hand.menu) = (false, false, false);
    let mut input = Input::default();
    let Input {
        head,
        left,
        focused,
        recentre,
        space,
        axis,
        fly,
        next_anchor,
        ..
    } = input;
    assert!(focused && !(recentre || fly || next_anchor) && left.aim.is_some());
    assert!(space == Space::Floor && space != Space::Local);
    assert!(axis == Axis::Stick && ![Axis::Trackpad, Axis::None].contains(&axis));
    let head: Pose = head.unwrap();
    assert_eq!((head.forward(), head.yaw()), (Vec3::NEG_Z, 0.0));
    assert_eq!(
        (head.position, head.rotation),
        (Vec3::Y * 1.7, Quat::IDENTITY)
    );
    input.right = hand;

    let output: Output = simulation.step(&input, FRAME).clone();
    let Aim {
        verdict, facing, ..
    } = output.aim.unwrap();
    let marker: Vec3 = output.landing().unwrap();
    assert_eq!(
        (verdict.outcome.unwrap().feet, facing),
        (marker, output.stance.yaw)
    );
    let [
        None,
        Some(Haptic {
            amplitude, seconds, ..
        }),
    ] = output.haptics
    else {
        panic!("no tick")
    };
    assert!(amplitude > 0.0 && seconds > 0.0 && output.hands.iter().all(Option::is_some));

    let mut events: Vec<Event> = output.events;
    input.right.trigger = 1.0;
    for _ in 0..90 {
        events.extend(&simulation.step(&input, FRAME).events);
    }
    assert_eq!(
        Vec::from_iter(events.iter().map(name)),
        ["spawn", "contact", "teleport"]
    );
    let Output {
        world_from_stage,
        stance,
        fade,
        vignette,
        grounded,
        ..
    } = *simulation.output();
    assert_eq!((stance.feet, stance.head), (marker, marker + Vec3::Y * 1.7));
    assert_eq!(
        (world_from_stage.position, fade, vignette, grounded),
        (marker, 0.0, 0.0, true)
    );
}

#[test]
fn the_pieces_of_walking() {
    assert_eq!(along_slope(Vec3::X, Vec3::Y), Vec3::X);
    let follower = VelocityFollower::new(10.0);
    assert_eq!(
        follower.advance(Vec3::X, Vec3::X, 2.0),
        (Vec3::X, Vec3::X * 2.0)
    );
    assert_eq!(
        follower.force(2.0, Vec3::ZERO, Vec3::X, 0.0),
        Vec3::X * 20.0
    );

    let touch = Contact::new(Vec3::X, Vec3::Y, NodeId::default(), LayerMask::ALL);
    let Contact {
        point,
        normal,
        node,
        layer,
        ..
    } = touch;
    assert_eq!(
        (point, normal, node, layer),
        (Vec3::X, Vec3::Y, NodeId::default(), LayerMask::ALL)
    );
    assert!(ContactDetector::new(5.0, 0.1, 0.6).is_err());
    let mut detector = ContactDetector::new(5.0, 0.6, 0.1)
        .unwrap()
        .limited_to(layer);
    assert_eq!(
        detector.update(Some(touch), 1.0),
        Some((Phase::Enter, touch))
    );
    assert!(detector.is_touching() && detector.level() > 0.99);
}
