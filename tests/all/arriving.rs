//! Arriving in a level: the correction of its units and up axis, keeping one's place in another level,
//! and where screenshots go.

use std::f32::consts::FRAC_PI_2;
use std::os::unix::fs::PermissionsExt;

use arcstep::glam::{Quat, Vec3};
use serde_json::{Value, json};

use crate::desktop::{lawn, open};
use crate::menu::{MenuDriver, Mouse};
use crate::support::assert_near;
use crate::support::house::house;
use crate::support::live::{ChildGuard, RunningGame, XServer, wait_for};
use crate::support::monado::Monado;
use crate::support::program::{TestDir, json_lines, json_point};
use crate::support::test_level::{file_of, floor};
use crate::support::writer::{Gltf, Shape};

const QUICK: &str = "--set render.indirect=false";
const SPAWN: [f32; 3] = [2.0, 0.0, 1.0];

fn under_root(mut file: Gltf, mut root: Value) -> Gltf {
    root["children"] = std::mem::replace(&mut file.json["scenes"][0]["nodes"], json!([]));
    file.root(root);
    file
}

/// The level as an exporter writes it with so many units to the metre.
fn exported(file: Gltf, units: f32, z_is_up: bool) -> Gltf {
    let rotation = Quat::from_rotation_x(if z_is_up { FRAC_PI_2 } else { 0.0 });
    under_root(
        file,
        json!({"scale": Vec3::splat(units), "rotation": rotation}),
    )
}

fn with_spawn(parts: &[(&str, Shape)]) -> Gltf {
    let mut file = file_of(parts);
    file.marker("spawn", SPAWN, 0.0);
    file
}

/// A floor, a ceiling at this height, and walls on two sides that are `width` apart along Z.
fn hall(width: f32, height: f32) -> Gltf {
    let block = |y, z| Shape::block([-6.0, 6.0], y, z);
    with_spawn(&[
        ("Floor", block([-0.3, 0.0], [0.0, width])),
        ("Ceiling", block([height, height + 0.3], [0.0, width])),
        ("Wall", block([0.0, height], [-0.3, 0.0])),
        ("Wall", block([0.0, height], [width, width + 0.3])),
    ])
}

/// A wall under the open sky, with a nameless door in it or with none.
fn yard(has_door: bool) -> Gltf {
    let wall = |x, y| Shape::block(x, y, [-2.1, -1.9]);
    let mut parts = vec![
        ("Floor", floor()),
        ("Wall", wall([-5.0, 0.0], [0.0, 3.0])),
        ("Wall", wall([0.9, 5.0], [0.0, 3.0])),
        ("Wall", wall([0.0, 0.9], [2.05, 3.0])),
    ];
    let leaf = Shape::block([0.0, 0.9], [0.0, 2.05], [-2.02, -1.98]);
    parts.extend(has_door.then_some(("Part", leaf)));
    with_spawn(&parts)
}

/// The scale and the up axis that a window plays the level with.
fn reading(screen: &XServer, file: &Gltf, options: &str) -> (f64, String) {
    let folder = TestDir::with_level(file);
    let mut command = folder.command(&format!("level.glb --size 64x64 {QUICK} {options}"));
    let mut game = RunningGame::start(&folder, command.env("DISPLAY", &screen.name));
    game.expect("spawn");
    let header = wait_for("the header", || {
        game.complete_lines("run.jsonl").into_iter().next()
    });
    (
        header["scale"].as_f64().unwrap(),
        header["up"].as_str().unwrap().into(),
    )
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn a_storey_or_a_door_is_evidence_for_a_correction() {
    let screen = XServer::start();
    let porch = with_spawn(&[
        ("Floor", floor()),
        ("Roof", Shape::block([-4.0, 4.0], [2.7, 2.9], [-4.0, 4.0])),
        (
            "Wall",
            Shape::block([-20.0, 20.0], [0.0, 2.7], [-4.2, -4.0]),
        ),
    ]);
    for (name, file) in [
        ("house", with_spawn(&house())),
        ("porch", porch),
        ("yard", yard(true)),
    ] {
        for (units, up) in [(1.0, "y"), (100.0, "y"), (1.0, "z"), (1000.0, "z")] {
            let file = exported(file.clone(), units as f32, up == "z");
            assert_eq!(
                reading(&screen, &file, ""),
                (1.0 / units, up.into()),
                "{name}"
            );
        }
    }
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn nothing_is_corrected_without_evidence_or_against_an_option() {
    let screen = XServer::start();
    let cloud = Shape::block([-900.0, 900.0], [300.0, 301.0], [-900.0, 900.0]);
    let land = cloud.clone().translated(0.0, -301.0, 0.0);
    let front = |z| Shape::block([-6.0, 6.0], [0.0, 6.0], z);
    let street = Shape::block([-6.0, 6.0], [-0.2, 0.0], [0.0, 3.0]);
    let alley = with_spawn(&[
        ("Street", street),
        ("Wall", front([-0.2, 0.0])),
        ("Wall", front([3.0, 3.2])),
    ]);
    let in_centimetres = exported(hall(8.0, 2.7), 100.0, false);
    for (name, file, options) in [
        ("no door", exported(yard(false), 100.0, false), ""),
        ("an alley", alley, ""),
        ("a corridor", hall(2.3, 3.5), ""),
        (
            "a landscape",
            with_spawn(&[("Land", land), ("Cloud", cloud)]),
            "",
        ),
        ("a scale", in_centimetres.clone(), "--scale 1"),
        ("an axis", in_centimetres.clone(), "--up y"),
        ("a spawn", in_centimetres.clone(), "--spawn 200,0,100"),
    ] {
        assert_eq!(
            reading(&screen, &file, options),
            (1.0, "y".into()),
            "{name}"
        );
    }
    assert_eq!(reading(&screen, &in_centimetres, ""), (0.01, "y".into()));
}

#[test]
fn the_tour_keeps_to_the_hint_also_as_a_fallback() {
    let folder = TestDir::with_level(&exported(hall(8.0, 2.7), 100.0, false));
    for mode in ["tour", "auto"] {
        let output = folder.run(&format!(
            "level.glb --mode {mode} --events events --set tour.hops=1"
        ));
        output.assert_exit(0, &["use --scale 0.01"]);
        let spawn = &json_lines(&folder.read("events"))[0];
        assert_near(json_point(&spawn["feet"]), (200.0, 0.0, 100.0), 1e-3);
    }
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn a_headset_plays_the_corrected_level_and_its_recording_replays() {
    let monado = Monado::start();
    let file = exported(hall(8.0, 2.7), 1000.0, true);
    monado.folder.write("level.glb", file.glb());
    let mut command = monado.command(&format!("level.glb --mode xr {QUICK}"));
    let mut game = RunningGame::start(&monado.folder, &mut command);
    game.expect("spawn");
    game.settle();
    let mut input = arcstep::Input::default();
    monado.change_input(&game, &mut input, |input| input.right.stick.x = 1.0);
    assert_near(json_point(&game.expect("turn")["feet"]), SPAWN, 1e-3);
    game.interrupt();
    assert!(
        game.expect_exit(0)
            .contains("played with --scale 0.001 --up z")
    );
    game.check_replay();
}

#[track_caller]
fn choose_on_levels_page(screen: &XServer, game: &mut RunningGame, label: &str) {
    let mut mouse = Mouse(screen);
    mouse.open_menu_at(game, "Levels");
    mouse.click(game, label);
    game.expect("menu");
}

fn start_of(game: &mut RunningGame) -> Vec3 {
    json_point(&game.skip_to_last_event()["feet"])
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn an_undone_correction_is_remembered_until_it_is_asked_for_again() {
    let screen = XServer::start();
    let folder = TestDir::with_level(&exported(hall(8.0, 2.7), 100.0, false));
    let uncorrected = Vec3::from(SPAWN) * 100.0;
    let (mut game, _) = open(&screen, &folder, QUICK);
    assert_near(start_of(&mut game), SPAWN, 1e-3);
    choose_on_levels_page(&screen, &mut game, "Undo the correction");
    assert_near(json_point(&game.expect("spawn")["feet"]), uncorrected, 1e-3);
    drop(game);

    std::fs::remove_file(folder.path("events.jsonl")).unwrap();
    let (mut game, _) = open(&screen, &folder, QUICK);
    assert_near(start_of(&mut game), uncorrected, 1e-3);
    choose_on_levels_page(&screen, &mut game, "Correct units and up axis");
    assert_near(json_point(&game.expect("spawn")["feet"]), SPAWN, 1e-3);
    let list: Value = serde_json::from_str(&folder.read("config/arcstep/levels.json")).unwrap();
    let entry = &list["levels"][0];
    assert!(
        entry["scale"] == 1.0 && entry["scale_is_chosen"] == false,
        "{entry}"
    );
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn a_ceiling_that_was_hidden_in_play_still_counts_as_evidence() {
    let screen = XServer::start();
    let folder = TestDir::with_level(&exported(hall(8.0, 2.7), 100.0, false));
    let entry =
        json!({"path": folder.path("level.glb"), "scale": 1, "marks": [["Ceiling", "noimp"]]});
    std::fs::create_dir_all(folder.path("config/arcstep")).unwrap();
    folder.write(
        "config/arcstep/levels.json",
        json!({"levels": [entry]}).to_string(),
    );
    let (mut game, _) = open(&screen, &folder, QUICK);
    assert_near(start_of(&mut game), SPAWN, 1e-3);
    assert!(folder.read("log").contains("made with the inspector"));
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn an_export_that_is_mended_in_play_is_no_longer_corrected() {
    let screen = XServer::start();
    let folder = TestDir::with_level(&exported(hall(8.0, 2.7), 100.0, true));
    let (mut game, _) = open(&screen, &folder, QUICK);
    folder.write("level.glb", hall(8.0, 2.7).glb());
    game.expect("reload");
    Mouse(&screen).act(&game, "key e");
    assert_near(json_point(&game.expect("turn")["feet"]), SPAWN, 1e-3);
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn another_level_keeps_the_player_only_where_it_has_good_ground() {
    // At map coordinates, each design has an origin of its own.
    let design = |name: &str, x: f32| {
        let mut file = file_of(&[(name, floor().translated(x, 0.0, 0.0))]);
        file.object("Porch", &floor().translated(x + 30.0, 0.0, 0.0), None);
        file.marker("spawn", [x + 30.0, 0.0, 1.0], 0.0);
        under_root(file, json!({"translation": [5000, 0, 0]})).glb()
    };
    let screen = XServer::start();
    let folder = TestDir::new();
    folder.write("level.glb", design("Floor", 0.0));
    // The file dialog belongs to the system, so a shell script stands in for it.
    folder.write("bin/zenity", "#!/bin/sh\necho \"$PWD/other.glb\"\n");
    std::fs::set_permissions(folder.path("bin/zenity"), PermissionsExt::from_mode(0o755)).unwrap();
    let (mut game, _) = open(&screen, &folder, &format!("{QUICK} --spawn 5003,0,2,90"));

    folder.write("other.glb", design("Floor", 9.0));
    choose_on_levels_page(&screen, &mut game, "Open a file…");
    game.wait_for_log("other.glb\n");
    wait_for("the note", || {
        folder
            .read("run.jsonl")
            .contains("\"opened\"")
            .then_some(())
    });
    Mouse(&screen).act(&game, "key q");
    let turn = game.expect("turn");
    assert_near(json_point(&turn["feet"]), (5003.0, 0.0, 2.0), 2e-3);
    let yaw = 135.0 + f64::from(game.head().yaw().to_degrees());
    assert!((turn["yaw"].as_f64().unwrap() - yaw).abs() < 0.1, "{turn}");

    let mut mouse = Mouse(&screen);
    mouse.open_menu_at(&mut game, "Go");
    mouse.click(&game, "Back to start");
    game.expect("menu");
    assert_near(
        json_point(&game.expect("spawn")["feet"]),
        (5039.0, 0.0, 1.0),
        2e-3,
    );

    folder.write("level.glb", design("Lava-noteleport", 40.0));
    choose_on_levels_page(&screen, &mut game, "level.glb");
    assert_near(
        json_point(&game.expect("spawn")["feet"]),
        (5070.0, 0.0, 1.0),
        2e-3,
    );
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn a_screenshot_goes_to_the_pictures_folder_if_the_working_folder_is_gone() {
    let screen = XServer::start();
    let folder = TestDir::with_level(&lawn());
    std::fs::create_dir(folder.path("gone")).unwrap();
    folder.write(
        "config/user-dirs.dirs",
        "XDG_PICTURES_DIR=\"$HOME/Bilder\"\n",
    );
    folder.write("Bilder/arcstep-001.png", "an earlier one");
    let mut command = folder.command(&format!("--size 320x180 {QUICK}"));
    command
        .arg(folder.path("level.glb"))
        .arg("--events")
        .arg(folder.path("events"))
        .current_dir(folder.path("gone"))
        .env("HOME", folder.path(""))
        .env("DISPLAY", &screen.name)
        .stderr(std::fs::File::create(folder.path("log")).unwrap());
    let _game = ChildGuard(command.spawn().unwrap());
    wait_for("play", || {
        folder.read("events").contains("spawn").then_some(())
    });
    std::fs::remove_dir(folder.path("gone")).unwrap();
    let window = screen.xdotool("search --sync --name ^arcstep$");
    screen.xdotool(&format!("windowfocus --sync {} key F12", window.trim()));
    let saved = folder.path("Bilder/arcstep-002.png");
    let message = format!("saved {}", saved.display());
    wait_for(&message, || {
        folder.read("log").contains(&message).then_some(())
    });
    assert_eq!(image::open(saved).unwrap().width(), 320);
    assert_eq!(folder.read("Bilder/arcstep-001.png"), "an earlier one");
}
