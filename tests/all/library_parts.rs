//! The library's parts, each used alone as the manual and the API reference describe it.

use std::collections::HashSet;
use std::fmt::Debug;
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};

use arcstep::glam::{Quat, Vec3, vec3};
use arcstep::{
    Aim, Axis, Contact, ContactDetector, Error, ErrorKind, Event, Hand, Haptic, Hit, Input, Judge,
    Landing, LayerMask, Level, LoadOptions, NodeId, Output, Parabola, Phase, Place, Pose, Refusal,
    Settings, Simulation, Space, Spline, Stance, Up, VelocityFollower, Verdict, World, along_slope,
};

use crate::support::assert_near;
use crate::support::test_level::{FRAME, file_of, sheet};

fn floor() -> World {
    let quad = sheet((-20.0, 0.0), (20.0, 0.0));
    World::from_triangles(&quad.positions, &quad.triangles).unwrap()
}

/// This compiles only while each public type has the traits that a host may rely on. A private
/// field can take an auto trait away unnoticed.
const _: () = {
    const fn auto_traits<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static>() {}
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
    all!(auto_traits: Judge, Level, Simulation, World);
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
};

#[test]
fn the_built_in_level_loads_without_warnings_and_takes_marks() {
    let mut options = LoadOptions::default();
    options.marks.push(("Paving".into(), "layer:paving".into()));
    let level = Level::built_in(&options).unwrap();
    assert!(level.triangle_count() > 1000 && level.warnings().is_empty());
    assert!(World::new(&level).layer("paving").is_some());
}

#[test]
fn a_file_is_read_as_y_up_in_metres_unless_the_options_say_otherwise() {
    let file = file_of(&[("Slope", sheet((0.0, 0.0), (1.0, 2.0)))]).glb();
    let max_corner = |options: &LoadOptions| {
        let world = World::new(&Level::from_bytes(&file, options).unwrap());
        world.triangles().flatten().reduce(Vec3::max).unwrap()
    };
    let mut options = LoadOptions::default();
    assert!(options.textures);
    assert_near(max_corner(&options), (1.0, 2.0, 5.0), 1e-5);
    (options.up, options.scale) = (Up::Z, 2.0);
    assert_near(max_corner(&options), (2.0, 10.0, 0.0), 1e-5);
}

#[test]
fn an_error_names_its_file_and_equals_the_same_failure() {
    let open = || Level::open("no such level.glb", &LoadOptions::default()).unwrap_err();
    assert!(open().to_string().contains("no such level.glb"));
    assert_eq!(open(), open());
    let broken = Level::from_bytes(b"{", &LoadOptions::default()).unwrap_err();
    assert_eq!(broken.kind(), ErrorKind::BadInput);
    assert_ne!(broken, open());
}

#[test]
fn every_setting_can_be_read_and_written_as_text() {
    let mut settings = Settings::default();
    for key in Settings::KEYS {
        let value = settings.get(key).unwrap();
        settings.set(key, &value).unwrap();
    }
    assert_eq!(settings, Settings::default());
}

#[test]
fn the_keys_of_stored_settings_files_stay() {
    let released = "arc.speed arc.gravity arc.max_flight arc.smoothing arc.show arc.ignore_layers \
        teleport.transition teleport.fade teleport.max_distance teleport.max_rise \
        teleport.max_drop teleport.assist turn.mode turn.angle turn.speed walk.speed walk.response \
        walk.relative_to body.radius body.height body.step body.max_slope contact.cutoff_hz \
        contact.upper contact.lower controls.hand comfort.vignette comfort.seated level.glass \
        level.cutout render.msaa render.scale render.shadows render.culling render.lod \
        render.exposure render.sun hud.show hud.hints exhibit.idle exhibit.turn tour.hops \
        audit.radius audit.cell audit.min_trap_m2";
    for key in released.split(' ') {
        assert!(Settings::KEYS.contains(&key), "{key}");
    }
}

#[test]
fn a_simulation_keeps_all_of_its_settings_and_rejects_ones_that_conflict() {
    let mut settings = Settings::default();
    settings.set("render.msaa", "8").unwrap();
    settings.set("walk.speed", "1").unwrap();
    let judge = Judge::new(floor(), settings.clone()).unwrap();
    let mut simulation = Simulation::starting_at(judge, Place::default());
    assert_eq!(simulation.settings(), &settings);

    settings.set("contact.lower", "0.9").unwrap();
    assert!(settings.check().is_err() && simulation.set_settings(settings).is_err());
    simulation.set_settings(Settings::default()).unwrap();
    assert_eq!(simulation.settings(), &Settings::default());
}

#[test]
fn a_parabola_gives_positions_velocities_and_points() {
    let arc = Parabola::new(Vec3::Y, Vec3::X, 2.0);
    assert_eq!(arc.position_at(1.0), Vec3::X);
    assert_eq!(arc.velocity_at(1.0), vec3(1.0, -2.0, 0.0));
    assert_eq!(
        Vec::from_iter(arc.points(3, 0.5)),
        [Vec3::Y, vec3(0.5, 0.75, 0.0), Vec3::X]
    );
}

#[test]
fn a_cast_gives_the_point_normal_time_and_node_of_its_hit() {
    let world = floor();
    let arc = Parabola::new(Vec3::Y, Vec3::X, 2.0);
    let hit = world.cast_parabola(&arc, 5.0, LayerMask::ALL).unwrap();
    assert_eq!((hit.point, hit.normal, hit.t), (Vec3::X, Vec3::Y, 1.0));
    assert_eq!(world.node_name(hit.node), "triangles");
    let layer = world.layer("default").unwrap();
    assert!(world.layer_of(hit.node).intersects(layer | LayerMask::NONE));
    assert_eq!(layer & !layer, LayerMask::NONE);
}

#[test]
fn polylines_and_both_kinds_of_spline_can_be_cast() {
    let world = floor();
    let points = [3.0, 2.0, 1.0, -1.0].map(|y| Vec3::Y * y);
    assert_eq!(
        world
            .cast_polyline(&points, LayerMask::ALL)
            .unwrap()
            .segment,
        2
    );
    for spline in [Spline::bezier(&points), Spline::catmull_rom(&points)] {
        assert_eq!(spline.position_at(0.0), Some(points[0]));
        assert_eq!(spline.flatten(0.01).next(), Some(points[0]));
        let hit = world.cast_spline(&spline, 0.01, LayerMask::ALL).unwrap();
        assert_near(hit.point, Vec3::ZERO, 1e-5);
    }
}

#[test]
fn a_judge_drops_a_start_to_the_ground() {
    let judge = Judge::new(floor(), Settings::default()).unwrap();
    let start = judge.start(Some(Place::new(Vec3::ONE, 0.5))).unwrap();
    assert_eq!((start.feet, start.yaw), (vec3(1.0, 0.0, 1.0), 0.5));
}

#[test]
fn a_verdict_has_the_arc_the_hit_and_the_landing() {
    let judge = Judge::new(floor(), Settings::default()).unwrap();
    let verdict = judge.throw(Vec3::Y, Vec3::ZERO, Vec3::Y);
    assert_eq!(
        (verdict.arc.origin, verdict.hit.unwrap().point),
        (Vec3::Y, Vec3::ZERO)
    );
    let landing = verdict.outcome.unwrap();
    assert_eq!(
        (landing.feet, landing.normal, landing.facing),
        (Vec3::ZERO, Vec3::Y, None)
    );
}

#[test]
fn each_refusal_has_its_name_from_the_manual_and_an_explanation_of_its_own() {
    let mut explanations = HashSet::new();
    for (refusal, name) in [
        (Refusal::HandBlocked, "hand_blocked"),
        (Refusal::NoHit, "no_hit"),
        (Refusal::Forbidden, "forbidden"),
        (Refusal::TooFar, "too_far"),
        (Refusal::TooSteep, "too_steep"),
        (Refusal::NoRoom, "no_room"),
        (Refusal::NoFooting, "no_footing"),
        (Refusal::NoPath, "no_path"),
    ] {
        assert_eq!(refusal.name(), name);
        assert!(explanations.insert(refusal.explanation()), "{name}");
    }
}

#[test]
fn the_default_input_is_a_tracked_player_who_stands_at_rest() {
    let input = Input::default();
    assert_eq!(input.head, Some(Pose::new(Vec3::Y * 1.7, Quat::IDENTITY)));
    assert!(input.focused && input.left.aim.is_some() && input.right.aim.is_some());
    assert!(!(input.recentre || input.fly || input.next_anchor));
    assert_eq!((input.space, input.axis), (Space::Floor, Axis::Stick));
}

#[test]
fn the_output_follows_a_teleport_to_the_marker() {
    let judge = Judge::new(floor(), Settings::default()).unwrap();
    let mut simulation = Simulation::starting_at(judge, Place::new(Vec3::Z * 4.0, 0.0));
    let mut input = Input::default();
    let held_at = vec3(0.2, 1.2, -0.2);
    input.right.aim = Some(Pose::looking(held_at, 0.0, -0.2));
    input.right.held_at = Some(Pose::new(held_at, Quat::IDENTITY));

    let output = simulation.step(&input, FRAME);
    let marker = output.landing().unwrap();
    assert_eq!(output.aim.unwrap().facing, output.stance.yaw);
    let [None, Some(tick)] = output.haptics else {
        panic!("a good aim gives no tick in the aiming hand")
    };
    assert!(tick.amplitude > 0.0 && tick.seconds > 0.0);

    let mut events = output.events.clone();
    input.right.trigger = 1.0;
    for _ in 0..90 {
        events.extend(&simulation.step(&input, FRAME).events);
    }
    assert!(
        matches!(
            events[..],
            [
                Event::Spawn(_),
                Event::Contact(Phase::Enter, _),
                Event::Teleport(_)
            ]
        ),
        "{events:?}"
    );
    let output = simulation.output();
    assert_eq!(
        (output.stance.feet, output.world_from_stage.position),
        (marker, marker)
    );
    assert_eq!(output.stance.head, marker + Vec3::Y * 1.7);
    assert_near(output.hands[1].unwrap().position, marker + held_at, 1e-5);
    assert_eq!(
        (output.fade, output.vignette, output.grounded),
        (0.0, 0.0, true)
    );
}

#[test]
fn a_steady_walk_on_level_ground_keeps_its_velocity() {
    assert_eq!(along_slope(Vec3::X, Vec3::Y), Vec3::X);
    let advanced = VelocityFollower::new(10.0).advance(Vec3::X, Vec3::X, 2.0);
    assert_eq!(advanced, (Vec3::X, Vec3::X * 2.0));
}

#[test]
fn a_contact_detector_needs_its_thresholds_in_order_and_reports_the_contact() {
    assert!(ContactDetector::new(5.0, 0.1, 0.6).is_err());
    let touch = Contact::new(Vec3::X, Vec3::Y, NodeId::default(), LayerMask::ALL);
    assert_eq!((touch.point, touch.normal), (Vec3::X, Vec3::Y));
    let mut detector = ContactDetector::new(5.0, 0.6, 0.1).unwrap();
    assert_eq!(
        detector.update(Some(touch), 1.0),
        Some((Phase::Enter, touch))
    );
    assert!(detector.is_touching() && detector.level() > 0.99);
}
