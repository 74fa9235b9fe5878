//! Comfort: eye height, play with one controller, anchors only, and the outline of the play area.

use arcstep::glam::{Vec2, Vec3, vec3};
use arcstep::settings::Side;
use arcstep::{Axis, Hand, Input, Pose, Refusal};
use image::RgbImage;
use serde_json::{Value, json};

use crate::support::incremental_script::IncrementalScript;
use crate::support::liar::{Liar, Lies};
use crate::support::miniature::{Miniature, click_script};
use crate::support::monado::Monado;
use crate::support::program::{TestDir, json_lines, json_point};
use crate::support::test_level::*;
use crate::support::writer::{Gltf, Shape};
use crate::support::{assert_angle, assert_near};

fn level_with(shape: Shape) -> TestLevel {
    TestLevel::new(
        &[("Floor", floor()), ("Thing", shape)],
        LevelVariant::default(),
    )
}

#[track_caller]
fn assert_eyes_at(player: &Player, height: f32) {
    let found = player.eye_height();
    assert!((found - height).abs() < 0.01, "{found}, not {height}");
    assert_eq!(player.simulation.output().fade, 0.0);
}

/// Walks ahead with the stick. Returns the darkest that the view has been.
fn walk(player: &mut Player, seconds: f32) -> f32 {
    player.input.left.stick = Vec2::Y;
    let fades = (0..(seconds / FRAME) as usize).map(|_| player.step().fade);
    let darkest = fades.fold(0.0, f32::max);
    player.input.left.stick = Vec2::ZERO;
    darkest
}

fn change_settings(player: &mut Player, changes: &str) {
    player.simulation.set_settings(settings(changes)).unwrap();
    player.run_for(0.1);
}

#[test]
fn the_eyes_go_to_the_chosen_height_and_follow_the_head_from_there() {
    let level = TestLevel::floor_only();
    for (others, height) in [("", 1.1), ("comfort.seated=true", 1.4), ("", 2.6)] {
        let mut player = level.player(&format!("comfort.eye_height={height} {others}"), Vec3::ZERO);
        assert_eyes_at(&player, height);
        player.move_head_to((0.0, 1.3, 0.0));
        assert_eyes_at(&player, height - 0.4);
        player.input.recentre = true;
        player.run_for(0.1);
        assert_eyes_at(&player, height);
        player.pull_trigger();
        assert_eq!(player.take_event_kinds(), "Teleport");
        assert_eyes_at(&player, height);
        change_settings(&mut player, "");
        assert_eyes_at(&player, 1.3);
    }
}

#[test]
fn low_eyes_and_hands_stay_over_the_ground() {
    let level = TestLevel::floor_only();
    let mut player = level.player("comfort.eye_height=0.4", Vec3::ZERO);
    player.point(20.0);
    player.run_for(0.2);
    player.pull_trigger();
    assert_eq!(player.take_event_kinds(), "Teleport");
    player.move_head_to((0.0, 0.6, 0.0));
    assert_eyes_at(&player, 0.15);
    player.move_head_to((0.0, 1.7, 0.0));
    assert_eyes_at(&player, 0.4);
}

#[test]
fn low_eyes_climb_stairs_with_a_clear_view() {
    let level = level_with(stairs());
    for height in [0.3, 0.5, 1.0] {
        let mut player = level.player(&format!("comfort.eye_height={height}"), Vec3::ZERO);
        assert_eq!(walk(&mut player, 3.0), 0.0, "{height}");
        assert!((player.feet().y - 1.8).abs() < 1e-3);
    }
}

#[test]
fn a_child_passes_only_under_what_a_child_would() {
    for (changes, underside, passes) in [
        ("comfort.eye_height=1", 1.2, true),
        ("comfort.eye_height=1", 1.05, false),
        ("comfort.eye_height=0.3", 0.8, false),
        ("comfort.eye_height=1 body.duck=false", 1.2, false),
    ] {
        let level = level_with(bar([2.0, 2.2], [underside, 3.0]));
        let mut player = level.player(changes, Vec3::ZERO);
        walk(&mut player, 2.0);
        assert_eq!(player.feet().x > 2.2, passes, "{changes} {underside}");
    }
}

#[test]
fn real_steps_take_nobody_under_a_gate_or_over_a_wall() {
    for (height, wall) in [(0.3, [0.6, 3.0]), (4.0, [0.0, 3.0])] {
        let level = level_with(bar([1.0, 1.1], wall));
        let mut player = level.player(&format!("comfort.eye_height={height}"), Vec3::ZERO);
        player.move_head_to((0.0, 1.7, -2.2));
        player.run_for(1.0);
        walk(&mut player, 0.5);
        assert!(player.feet().x < 1.0, "{height}");
    }
}

#[test]
fn high_eyes_come_down_under_a_ceiling_and_can_duck() {
    let level = level_with(
        [bar([3.0, 12.0], [2.4, 9.0]), bar([8.0, 8.2], [1.4, 2.4])]
            .into_iter()
            .collect(),
    );
    let mut player = level.player("comfort.eye_height=5", Vec3::ZERO);
    assert_eq!(walk(&mut player, 4.0), 0.0);
    assert_eyes_at(&player, 2.3);
    assert!(player.simulation.output().must_duck && player.feet().x < 8.0);
    player.move_head_to((0.0, 1.2, 0.0));
    assert_eq!(walk(&mut player, 1.0), 0.0);
    assert!(player.feet().x > 9.0);

    let mut player = level.player("", (5.0, 0.0, 0.0));
    change_settings(&mut player, "comfort.eye_height=10");
    assert_eyes_at(&player, 2.3);
}

#[test]
fn undo_frees_a_child_who_has_grown_up_under_a_table() {
    let level = level_with(bar([2.0, 6.0], [1.2, 1.3]));
    let mut player = level.player("comfort.eye_height=1", Vec3::ZERO);
    walk(&mut player, 1.5);
    change_settings(&mut player, "");
    assert!(player.simulation.output().head_in_wall);
    player.undo();
    assert!(player.feet().x < 2.0);
    assert_eyes_at(&player, 1.7);
}

/// A player who has had only one controller for a while.
fn one_handed<'a>(level: &'a TestLevel, side: Side, changes: &str) -> Player<'a> {
    let mut player = level.player(changes, Vec3::ZERO);
    let only = std::mem::take(&mut player.input.right);
    player.input.left = Hand::default();
    *hand(&mut player, side) = only;
    player.run_for(1.1);
    player
}

fn hand<'a>(player: &'a mut Player, side: Side) -> &'a mut Hand {
    match side {
        Side::Left => &mut player.input.left,
        _ => &mut player.input.right,
    }
}

/// Holds the stick pressed in at one position after another, and lets go.
fn press_stick(player: &mut Player, side: Side, positions: &[Vec2], seconds: f32) {
    for &stick in positions {
        (hand(player, side).stick, hand(player, side).stick_click) = (stick, true);
        player.run_for(seconds);
    }
    (hand(player, side).stick, hand(player, side).stick_click) = (Vec2::ZERO, false);
    player.run_for(0.6);
}

#[test]
fn a_click_makes_the_only_stick_walk_and_another_makes_it_aim() {
    let level = TestLevel::floor_only();
    for (side, axis) in [(Side::Left, Axis::Stick), (Side::Right, Axis::Trackpad)] {
        let mut player = one_handed(&level, side, "");
        player.input.axis = axis;
        press_stick(&mut player, side, &[Vec2::ZERO, Vec2::Y, Vec2::X], 0.1);
        assert_eq!(player.take_event_kinds(), "Teleport");
        assert_angle(player.stance().yaw, std::f32::consts::PI);

        let start = player.feet();
        press_stick(&mut player, side, &[Vec2::ZERO], 0.1);
        assert_eq!(player.simulation.output().walking_hand, side);
        press_stick(&mut player, side, &[Vec2::Y], 1.0);
        assert_near(player.feet(), start + Vec3::Z * 2.5, 0.02);
        press_stick(&mut player, side, &[Vec2::NEG_Y], 1.0);
        press_stick(&mut player, side, &[Vec2::new(0.95, 0.25)], 0.5);
        assert_near(player.feet(), start, 0.02);
        hand(&mut player, side).trigger = 1.0;
        player.run_for(0.3);
        assert_eq!(player.take_event_kinds(), "Turn Teleport");

        press_stick(&mut player, side, &[Vec2::ZERO], 0.1);
        press_stick(&mut player, side, &[Vec2::Y], 0.2);
        hand(&mut player, side).undo = true;
        player.run_for(0.3);
        assert_eq!(player.take_event_kinds(), "Teleport Undo");
    }
}

#[test]
fn the_only_controller_flies_and_steers() {
    let level = TestLevel::floor_only();
    let mut player = one_handed(&level, Side::Left, "walk.relative_to=hand");
    press_stick(&mut player, Side::Left, &[Vec2::ZERO], 0.1);
    player.input.left.aim = Some(Pose::looking(HAND, std::f32::consts::FRAC_PI_2, 0.0));
    press_stick(&mut player, Side::Left, &[Vec2::Y], 1.0);
    assert_near(player.feet(), (0.0, 0.0, -2.5), 0.02);
    player.input.fly = true;
    player.input.head = Some(Pose::looking(Vec3::Y * 1.7, 0.0, 1.0));
    press_stick(&mut player, Side::Left, &[Vec2::Y], 1.0);
    assert!(player.feet().y > 5.0);
}

#[test]
fn with_two_controllers_the_aiming_stick_never_walks() {
    let level = TestLevel::floor_only();
    let mut player = one_handed(&level, Side::Right, "");
    press_stick(&mut player, Side::Right, &[Vec2::ZERO], 0.1);
    player.input.left = Input::default().left;
    player.run_for(0.1);
    for _ in 0..2 {
        press_stick(&mut player, Side::Right, &[Vec2::Y], 0.2);
        assert_eq!(player.take_event_kinds(), "Teleport");
        press_stick(&mut player, Side::Right, &[Vec2::ZERO], 0.1);
    }
}

/// A hall with an upper floor, an anchor and a camera on the ground, and an anchor on a plinth.
fn gallery() -> Gltf {
    let mut file = file_of(&[
        ("Floor", floor()),
        (
            "Upstairs",
            Shape::block([-19.0, -9.0], [3.0, 3.2], [9.0, 19.0]),
        ),
        ("Roof", Shape::block([-19.0, -9.0], [6.0, 6.2], [9.0, 19.0])),
        (
            "Plinth",
            Shape::block([-2.0, 2.0], [0.0, 1.0], [-8.0, -5.0]),
        ),
        ("Crate", Shape::block([-8.0, -5.0], [0.0, 1.0], [-2.0, 2.0])),
    ]);
    file.marker("spawn", [0.0, 0.0, 0.0], 0.0);
    file.marker("Statue-anchor", [4.0, 0.0, 0.0], 90.0);
    file.marker("Plinth-anchor", [0.0, 1.0, -6.5], 0.0);
    let lens = file.add(
        "cameras",
        json!({"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}}),
    );
    file.root(json!({"name": "Far", "camera": lens, "translation": [17.0, 1.6, 17.0]}));
    file
}

/// A script in which only this hand has been tracked for a while.
fn one_handed_script(file: &Gltf, only: &str) -> IncrementalScript {
    let mut script = IncrementalScript::new(file, "");
    let other = if only == "left" { "right" } else { "left" };
    script.play([json!({"for": 1.1, other: {"tracked": false}})]);
    script
}

/// The lines that hold a control of a hand, and then put it at rest.
fn work(side: &str, control: &str, held: Value, at_rest: Value) -> [Value; 2] {
    [held, at_rest].map(|value| json!({"for": 0.4, side: {control: value}}))
}

#[test]
fn either_controller_alone_works_the_overview() {
    for side in ["left", "right"] {
        let mut script = one_handed_script(&gallery(), side);
        let push = |x: f32, y: f32| work(side, "stick", json!([x, y]), json!([0, 0]));
        let opened = script.miniature_after([json!({"for": 0.3, "overview": true})]);
        let lower = script.miniature_after(push(0.0, -1.0));
        assert!(lower.cut < opened.cut && lower.scale == opened.scale);
        assert_ne!(script.miniature_after(push(1.0, 0.0)).yaw, lower.yaw);

        let before = Miniature::from_event(script.events.last().unwrap());
        script.play([json!({"for": 0.1, side: {"pos": [0, 1.2, -0.3]}})]);
        script.play([json!({"for": 0.1, side: {"grip": 1}})]);
        let held = script.miniature_after([json!({"for": 0.1, side: {"pos": [0.1, 1.2, -0.3]}})]);
        assert!((held.origin.x - before.origin.x - 0.1).abs() < 1e-3);
        let larger = script.miniature_after(push(0.0, 1.0));
        assert!(larger.scale > 1.3 * held.scale && larger.cut == held.cut);
        assert!(script.miniature_after(push(0.0, -1.0)).scale < 1.01 * held.scale);
        assert_eq!(
            script.play(work(side, "undo", json!(true), json!(false))),
            "overview"
        );
    }
}

#[test]
fn with_two_controllers_a_grip_leaves_the_stick_to_the_storeys() {
    let mut script = IncrementalScript::new(&gallery(), "");
    let opened = script.miniature_after([json!({"for": 0.3, "overview": true})]);
    script.play([json!({"for": 0.1, "right": {"grip": 1}})]);
    let after = script.miniature_after(work("right", "stick", json!([0, -1]), json!([0, 0])));
    assert!(after.cut < opened.cut && after.scale == opened.scale);
}

#[test]
fn either_controller_alone_works_the_menu_the_tools_and_things() {
    let mut file = file_of(&[
        ("Floor", floor()),
        ("Table", Shape::block([-1.0, 1.0], [0.0, 0.8], [-1.4, -0.4])),
        ("Cup", Shape::block([-0.05, 0.05], [0.8, 0.9], [-0.6, -0.5])),
    ]);
    file.marker("spawn", [0.0, 0.0, 0.0], 0.0);
    for side in ["left", "right"] {
        let mut script = one_handed_script(&file, side);
        let squeeze = |control| work(side, control, json!(1), json!(0));
        let menu = work(side, "menu", json!(true), json!(false));
        assert_eq!(script.play([menu.clone(), menu].concat()), "menu menu");
        script.play([json!({"for": 0.1, "chose": [{"tape": true}], side: {"pitch": -30}})]);
        assert_eq!(script.play(squeeze("trigger")), "measure");
        assert_eq!(script.play(squeeze("grip")), "");
        script.play([json!({"for": 0.1, side: {"pos": [0, 0.95, -0.5]}})]);
        assert!(script.play(squeeze("grip")).starts_with("grab release"));
    }
}

const ANCHORS: &str = "--set teleport.reach=anchors";

#[test]
fn with_anchors_only_a_throw_lands_on_a_viewpoint_or_is_refused() {
    let folder = TestDir::with_level(&gallery());
    let drop_at =
        |options: &str, x, z| folder.drop_at(&format!("level.glb {options}"), [x, 1.5, z]);
    let on_anchor = drop_at(ANCHORS, 4.5, 0.3);
    assert_near(json_point(&on_anchor["landing"]), (4.0, 0.0, 0.0), 1e-4);
    assert_eq!(on_anchor["facing"].as_f64().map(f64::round), Some(90.0));
    assert_eq!(drop_at(ANCHORS, 5.0, 0.0)["refused"], "no_anchor");
    for (options, x) in [(ANCHORS, 17.0), ("", 17.5)] {
        let by_camera = drop_at(options, 17.5, 17.0);
        assert_near(json_point(&by_camera["landing"]), (x, 0.0, 17.0), 1e-4);
    }
}

#[test]
fn with_anchors_only_the_advice_names_what_helps() {
    let ladder = ("Ladder", Shape::block([2.9, 3.0], [0.0, 3.0], [-0.3, 0.3]));
    let mut file = file_of(&[
        ("Floor", floor()),
        ("Wall", bar([3.0, 6.0], [0.0, 3.0])),
        ladder,
    ]);
    for words in ["No anchors here", "aim at a ring"] {
        let level = TestLevel::variants_of_file(&file).next().unwrap();
        let mut player = level.player("", Vec3::ZERO);
        assert!(player.simulation.output().landing().unwrap().y > 2.9);
        change_settings(&mut player, "teleport.reach=anchors");
        let verdict = player.simulation.output().aim.unwrap().verdict;
        assert_eq!(verdict.outcome, Err(Refusal::NoAnchor));
        assert!(verdict.advice().unwrap().contains(words));
        player.pull_trigger();
        player.hold_stick(0.0, 1.0, 0.2);
        player.hold_stick(0.0, 0.0, 0.4);
        assert_eq!(player.take_event_kinds(), "NoAnchor NoAnchor");
        file.marker("anchor", [-5.0, 0.0, 0.0], 0.0);
    }
}

#[test]
fn with_anchors_only_the_overview_keeps_to_viewpoints() {
    let mut script = IncrementalScript::new(&gallery(), ANCHORS);
    let miniature = script.miniature_after([json!({"for": 0.3, "overview": true})]);
    assert_eq!(
        script.play(click_script(miniature.hand_over((0.0, 0.0, 4.0)))),
        "refused"
    );
    assert_eq!(script.events[0]["reason"], "no_anchor");
    script.play(click_script(miniature.hand_over((4.6, 0.0, 0.0))));
    assert_near(json_point(&script.end["feet"]), (4.0, 0.0, 0.0), 1e-4);
}

#[test]
fn with_anchors_only_the_tour_visits_every_viewpoint_and_nothing_else() {
    let tour = format!("level.glb --mode tour --events events.jsonl --set tour.hops=6 {ANCHORS}");
    let folder = TestDir::with_level(&gallery());
    folder.run(&tour).assert_exit(0, &[]);
    let events = json_lines(&folder.read("events.jsonl"));
    let hops = events.iter().filter(|event| event["event"] == "teleport");
    let mut stops =
        Vec::from_iter(hops.map(|hop| json_point(&hop["feet"]).round().as_ivec3().to_array()));
    assert_eq!(stops.len(), 6);
    stops.sort();
    stops.dedup();
    assert_eq!(stops, [[0, 1, -7], [4, 0, 0], [17, 0, 17]]);

    let bare = TestDir::with_level(&file_of(&[("Floor", floor())]));
    bare.run(&tour).assert_exit(0, &["after 0 hops"]);
}

#[test]
fn with_anchors_only_the_audit_throws_only_at_viewpoints() {
    let folder = TestDir::with_level(&gallery());
    let reachable = |options: &str| {
        let report = folder.run(&format!(
            "audit level.glb --json --set audit.radius=9 {options}"
        ));
        report.json()["reachable_m2"].as_f64().unwrap()
    };
    let on_foot = reachable("--set teleport.reach=walkable");
    let [by_anchors, anywhere] = [ANCHORS, ""].map(|options| reachable(options) - on_foot);
    // The plinth and the crate have 12 square metres each, and only the plinth has an anchor.
    assert!(
        (by_anchors - 12.0).abs() < 2.0 && (anywhere - 24.0).abs() < 4.0,
        "{by_anchors} {anywhere}"
    );
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn the_play_area_is_outlined_in_both_eyes_where_the_room_lies() {
    let monado = Monado::start();
    let lies = Lies {
        play_area: Some([0.0; 2]),
        stage_offset: [1.6, 0.0],
        ..Lies::default()
    };
    let mut liar = Liar::new(&monado.folder, lies);
    let mut command = monado.command(
        "level.glb --set render.indirect=false --set render.auto_exposure=false \
         --set render.dynamic=false --set hud.hints=false",
    );
    command.env("RUST_LOG", "arcstep=debug");
    let mut game = monado.play(&mut liar.attach(command));
    let mut input = Input::default();
    monado.change_input(&game, &mut input, |input| {
        input.right.aim = Some(Pose::looking(vec3(0.0, 1.2, -0.3), 0.0, -0.1));
    });
    game.settle();
    let without = monado.screen.screenshot();
    let changed_in = |image: &RgbImage, [from, to]: [f32; 2]| {
        let differs = |&(x, y, pixel): &(u32, u32, &image::Rgb<u8>)| {
            (from..to).contains(&(x as f32 / image.width() as f32))
                && (0..3).any(|channel| pixel[channel].abs_diff(without[(x, y)][channel]) > 30)
        };
        image.enumerate_pixels().filter(differs).count()
    };
    // The middle of the room is so far to the right that all of it is in the right half of each eye.
    liar.change(|lies| lies.play_area = Some([2.0, 3.0]));
    game.wait_for_log("the play area is 2.00 by 3.00 m");
    monado.screen.wait_for_screenshot("play-area", |image| {
        [0.0, 0.375].into_iter().all(|left| {
            changed_in(image, [left, left + 0.19]) < 20
                && changed_in(image, [left + 0.19, left + 0.375]) > 100
        })
    });
    liar.change(|lies| lies.play_area = Some([0.0; 2]));
    monado
        .screen
        .wait_for_screenshot("no-play-area", |image| changed_in(image, [0.0, 1.0]) < 20);
    game.interrupt();
    game.expect_exit(0);
}
