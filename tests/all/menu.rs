//! The menu's pages and the overview, in the window and on real Monado. Rows are found by their
//! labels.

use std::os::unix::fs::PermissionsExt;

use arcstep::Input;
use arcstep::glam::{Affine3A, Vec3, vec3};
use serde_json::json;

use crate::desktop::{lawn, open};
use crate::support::assert_near;
use crate::support::house::house;
use crate::support::incremental_script::IncrementalScript;
use crate::support::live::*;
use crate::support::miniature::{Miniature, pose_pointing_at};
use crate::support::monado::Monado;
use crate::support::program::{TestDir, json_point};
use crate::support::test_level::{file_of, floor};
use crate::support::writer::{Gltf, Shape};

const FIRST_FLOOR: [f64; 3] = [8.0, 3.0, 0.0];

/// An input device that operates the menu: the mouse or the controllers.
pub trait MenuDriver {
    fn toggle_menu(&mut self, game: &RunningGame);
    /// Clicks on `target`, which is in stage space.
    fn click_at(&mut self, game: &RunningGame, target: Vec3);
    fn flick(&mut self, game: &RunningGame, up: bool);
    /// Saves a screenshot, in which the menu's panel must show if `has_menu`.
    fn check_screenshot(&self, name: &str, has_menu: bool);

    #[track_caller]
    fn click(&mut self, game: &RunningGame, label: &str) {
        self.click_at(game, game.find_label(label));
    }

    fn open_menu_at(&mut self, game: &mut RunningGame, page: &str) {
        self.toggle_menu(game);
        assert_eq!(game.expect("menu")["open"], true);
        self.click(game, page);
    }
}

pub struct Mouse<'a>(pub &'a XServer);

impl Mouse<'_> {
    /// Where the window shows a point of stage space, as xdotool takes it.
    pub fn pixel_of(game: &RunningGame, target: Vec3) -> String {
        let in_view_space = game.head().inverse().transform_point(target);
        let pixels = in_view_space.truncate() / -in_view_space.z / 35f32.to_radians().tan() * 180.0;
        format!("{:.0} {:.0}", 320.0 + pixels.x, 180.0 - pixels.y)
    }

    pub fn click_on(game: &RunningGame, target: Vec3) -> String {
        format!("mousemove {} click 1", Self::pixel_of(game, target))
    }

    pub fn act(&self, game: &RunningGame, action: &str) {
        self.0.xdotool(action);
        game.settle();
    }
}

impl MenuDriver for Mouse<'_> {
    fn toggle_menu(&mut self, game: &RunningGame) {
        self.act(game, "key Escape");
    }

    fn click_at(&mut self, game: &RunningGame, target: Vec3) {
        self.act(game, &Self::click_on(game, target));
    }

    fn flick(&mut self, game: &RunningGame, up: bool) {
        self.act(game, if up { "key w" } else { "key s" });
    }

    fn check_screenshot(&self, name: &str, has_menu: bool) {
        self.0
            .wait_for_screenshot(&format!("window-{name}"), |image| {
                !has_menu || count_pixels(image, [0.2, 0.3], [0.15, 0.35], is_panel) > 12_000
            });
    }
}

struct Controllers<'a>(&'a Monado, Input);

impl MenuDriver for Controllers<'_> {
    fn toggle_menu(&mut self, game: &RunningGame) {
        for held in [true, false] {
            self.0
                .change_input(game, &mut self.1, |input| input.right.menu = held);
        }
    }

    fn click_at(&mut self, game: &RunningGame, target: Vec3) {
        let hand = Some(pose_pointing_at(vec3(0.2, 1.45, -0.3), target));
        self.0
            .change_input(game, &mut self.1, |input| input.right.aim = hand);
        for trigger in [1.0, 0.0] {
            self.0
                .change_input(game, &mut self.1, |input| input.right.trigger = trigger);
        }
    }

    fn flick(&mut self, game: &RunningGame, up: bool) {
        for push in [if up { 1.0 } else { -1.0 }, 0.0] {
            self.0
                .change_input(game, &mut self.1, |input| input.right.stick.y = push);
        }
    }

    fn check_screenshot(&self, name: &str, has_menu: bool) {
        self.0
            .screen
            .wait_for_screenshot(&format!("headset-{name}"), |image| {
                let eyes = [[0.15, 0.22], [0.525, 0.595]];
                !has_menu
                    || eyes
                        .into_iter()
                        .all(|x| count_pixels(image, x, [0.3, 0.45], is_panel) > 5000)
            });
    }
}

fn house_and_garden() -> Gltf {
    let mut file = file_of(&house());
    file.object(
        "Garden",
        &Shape::block([-10.0, 16.0], [-1.0, 0.0], [8.0, 12.0]),
        None,
    );
    file.marker("spawn", [1.0, 0.0, 8.0], 0.0);
    file.marker("Кухня-anchor", [9.0, 0.0, 2.0], 0.0);
    file
}

fn use_every_page(driver: &mut impl MenuDriver, game: &mut RunningGame, folder: &TestDir) {
    driver.open_menu_at(game, "Comfort");
    driver.click(game, "Turning");
    assert_eq!(game.expect("setting")["value"], "smooth");
    driver.check_screenshot("comfort", true);
    driver.click(game, "Picture");
    for (label, key) in [
        ("Sun direction", "render.sun_turn"),
        ("Sun height", "render.sun_height"),
    ] {
        driver.click(game, label);
        assert_eq!(game.expect("setting")["key"], key);
    }
    driver.click(game, "Shadows");
    assert_eq!(game.expect("setting")["key"], "render.shadows");
    driver.check_screenshot("picture", true);
    driver.click(game, "Levels");
    game.find_label("Levels that you open are listed here");
    driver.check_screenshot("levels", true);

    driver.click(game, "Tools");
    driver.check_screenshot("tools", true);
    driver.click(game, "Take a screenshot");
    game.expect("menu");
    game.wait_for_log("saved arcstep-001.png");
    let screenshot = image::open(folder.path("arcstep-001.png"))
        .unwrap()
        .into_rgb8();
    let area = |test: fn([i32; 3]) -> bool| count_pixels(&screenshot, [0.0, 1.0], [0.0, 1.0], test);
    assert!(area(|[r, _, b]| b > r + 50) > 9000, "the sky");
    assert_eq!(area(is_arc), 0);
    assert!(
        area(is_panel) < area(|_| true) / 100,
        "only the house's doorway is dark"
    );

    driver.open_menu_at(game, "Go");
    driver.check_screenshot("go", true);
    driver.click(game, "Overview of the level");
    game.expect("menu");
    game.expect("overview");
    driver.flick(game, false);
    game.expect("overview");
    driver.flick(game, false);
}

fn teleport_upstairs_and_to_the_kitchen(
    driver: &mut impl MenuDriver,
    game: &mut RunningGame,
    miniature: Miniature,
) {
    assert!((5.0..5.8).contains(&miniature.cut), "{miniature:?}");
    driver.check_screenshot("overview", false);
    driver.click_at(game, miniature.to_stage(FIRST_FLOOR));
    assert_near(
        json_point(&game.expect("teleport")["feet"]),
        (8.0, 3.0, 0.0),
        0.15,
    );
    assert_eq!(game.expect("overview")["open"], false);

    driver.open_menu_at(game, "Кухня");
    game.expect("menu");
    assert_near(
        json_point(&game.expect("teleport")["feet"]),
        (9.0, 0.0, 2.0),
        1e-3,
    );
    driver.toggle_menu(game);
    game.expect("menu");
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn the_mouse_uses_every_page_and_the_overview_and_only_the_menus_changes_are_saved() {
    let screen = XServer::start();
    let folder = TestDir::with_level(&house_and_garden());
    folder.write(
        "config/arcstep/settings.toml",
        "# mine\n[walk]\nspeed = 2\n",
    );
    let (mut game, _) = open(&screen, &folder, "--set arc.speed=7");
    let mut mouse = Mouse(&screen);
    use_every_page(&mut mouse, &mut game, &folder);
    let before = Miniature::from_event(&game.expect("overview"));
    for action in [
        "mousemove 300 150 mousedown 1",
        "mousemove 380 200",
        "mouseup 1",
        "click 4",
    ] {
        mouse.act(&game, action);
    }
    let miniature = Miniature::from_event(&game.skip_to_last_event());
    assert!(
        (miniature.yaw - before.yaw - 45.0).abs() < 1.0 && miniature.scale > 1.1 * before.scale,
        "{miniature:?}"
    );
    teleport_upstairs_and_to_the_kitchen(&mut mouse, &mut game, miniature);
    for (action, event, is_open) in [
        ("key Escape", "menu", false),
        ("key m", "overview", true),
        ("key m", "overview", false),
        ("key Escape", "menu", true),
    ] {
        mouse.act(&game, action);
        // An overview that has just opened is also tilted, with an event of its own.
        wait_for(event, || {
            let last = game.skip_to_last_event();
            (last["event"] == event && last["open"] == is_open).then_some(())
        });
    }
    screen.xdotool(&Mouse::click_on(&game, game.find_label("Quit")));
    game.expect_exit(0);
    assert_eq!(
        folder.read("config/arcstep/settings.toml"),
        "# mine\n[walk]\nspeed = 2\n\n[turn]\nmode = \"smooth\"\n\n[render]\nsun_turn = 30.0\nsun_height = 10.0\nshadows = false\n"
    );
    game.check_replay();
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn controllers_use_every_page_and_the_overview() {
    let monado = Monado::start();
    monado.folder.write("level.glb", house_and_garden().glb());
    let mut game = monado.play(
        monado
            .command("level.glb --mode xr")
            .env("RUST_LOG", "arcstep=debug"),
    );
    let mut driver = Controllers(&monado, Input::default());
    use_every_page(&mut driver, &mut game, &monado.folder);
    let before = Miniature::from_event(&game.expect("overview"));
    let drag = vec3(0.1, -0.1, 0.35);
    monado.change_input(&game, &mut driver.1, |input| input.left.grip = 1.0);
    monado.change_input(&game, &mut driver.1, |input| {
        input.left.aim.as_mut().unwrap().position += drag
    });
    monado.change_input(&game, &mut driver.1, |input| {
        input.left.grip = 0.0;
        input.head = input
            .head
            .map(|head| arcstep::Pose::looking(head.position, 0.0, -0.8));
    });
    let miniature = Miniature::from_event(&game.skip_to_last_event());
    assert_near((miniature.origin - before.origin).as_vec3(), drag, 1e-3);
    teleport_upstairs_and_to_the_kitchen(&mut driver, &mut game, miniature);
    game.interrupt();
    game.expect_exit(0);
    assert!(
        monado
            .folder
            .read("config/arcstep/settings.toml")
            .contains("mode = \"smooth\"")
    );
    game.check_replay();
}

fn room_in_millimetres() -> Gltf {
    let room = [
        floor(),
        Shape::block([-4.0, 4.0], [2.7, 2.9], [-4.0, 4.0]),
        Shape::block([-20.0, 20.0], [0.0, 2.7], [-4.2, -4.0]),
    ];
    let enlarged = Affine3A::from_scale(Vec3::splat(1000.0));
    let mut file = file_of(&room.map(|shape| ("Part", shape.transformed(enlarged))));
    file.marker("spawn", [2000.0, 0.0, 1000.0], 0.0);
    file
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn a_scale_is_remembered_and_recent_levels_open_or_report_an_error() {
    let screen = XServer::start();
    let mut mouse = Mouse(&screen);
    let folder = TestDir::with_level(&room_in_millimetres());
    // An option keeps play from correcting the level by itself.
    let (mut game, _) = open(&screen, &folder, "--up y");
    mouse.toggle_menu(&game);
    game.expect("menu");
    mouse.check_screenshot("scale", true);
    mouse.click(&game, "Read it as millimetres");
    game.expect("menu");
    assert_near(
        json_point(&game.expect("spawn")["feet"]),
        (2.0, 0.0, 1.0),
        1e-3,
    );
    drop(game);

    std::fs::remove_file(folder.path("events.jsonl")).unwrap();
    // The lawn is too high for the player to keep their place on the way there or back.
    let mut high_lawn = file_of(&[("Lawn", floor().translated(0.0, 5.0, 0.0))]);
    high_lawn.marker("spawn", [1.0, 5.0, 8.0], 0.0);
    folder.write("lawn.glb", high_lawn.glb());
    // The file dialog belongs to the system, so a shell script stands in for it.
    folder.write("bin/zenity", "#!/bin/sh\necho \"$PWD/lawn.glb\"\n");
    std::fs::set_permissions(folder.path("bin/zenity"), PermissionsExt::from_mode(0o755)).unwrap();
    let (mut game, _) = open(&screen, &folder, "");
    assert_near(
        json_point(&game.skip_to_last_event()["feet"]),
        (2.0, 0.0, 1.0),
        1e-3,
    );
    let mut choose = |game: &mut RunningGame, label: &str| {
        mouse.open_menu_at(game, "Levels");
        mouse.click(game, label);
        game.expect("menu");
    };
    for (label, start) in [
        ("Open a file…", (1.0, 5.0, 8.0)),
        ("level.glb", (2.0, 0.0, 1.0)),
    ] {
        choose(&mut game, label);
        assert_near(json_point(&game.expect("spawn")["feet"]), start, 1e-3);
    }
    folder.write("lawn.glb", "no level");
    choose(&mut game, "lawn.glb");
    game.wait_for_log("keeping the old level");
    mouse.check_screenshot("failed-open", false);
    mouse.act(&game, "key e");
    assert_near(
        json_point(&game.expect("turn")["feet"]),
        (2.0, 0.0, 1.0),
        1e-3,
    );
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn a_list_of_recent_levels_that_is_broken_is_reported_and_left_alone() {
    let screen = XServer::start();
    let folder = TestDir::with_level(&lawn());
    let broken = "{\"levels\": [\n{\"path\": 3";
    folder.write("config/arcstep/levels.json", broken);
    open(&screen, &folder, "").0.wait_for_log("levels.json");
    assert!(folder.read("log").contains("line 2"));
    assert_eq!(folder.read("config/arcstep/levels.json"), broken);
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn a_zero_scale_in_the_recent_levels_is_a_warning_and_the_level_opens() {
    let screen = XServer::start();
    let folder = TestDir::with_level(&lawn());
    let path = folder.path("level.glb").canonicalize().unwrap();
    let list = serde_json::json!({"levels": [{"path": path, "scale": 0, "scale_is_chosen": true}]});
    folder.write("config/arcstep/levels.json", format!("\u{feff}{list}"));
    let (game, _) = open(&screen, &folder, "");
    game.wait_for_log("levels.json: levels[0]: scale can't be 0");
}

/// The test environment has no font for most writing systems, but the built-in font has Greek and
/// Cyrillic.
#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn names_outside_latin_1_are_drawn_with_their_own_glyphs() {
    let menu_with = |name: &str| {
        let mut file = file_of(&[("Floor", floor())]);
        file.marker("spawn", [0.0; 3], 0.0);
        file.marker(&format!("{name}-anchor"), [5.0, 0.0, 5.0], 0.0);
        let mut script = IncrementalScript::new(&file, "");
        script.play([json!({"for": 0.1, "right": {"menu": true, "tracked": true, "pitch": 80}})]);
        script.screenshot("--size 1200x900")
    };
    let differences = |names: [&str; 2]| {
        let [one, other] = names.map(menu_with);
        one.pixels()
            .zip(other.pixels())
            .filter(|(a, b)| a[1].abs_diff(b[1]) > 150)
            .count()
    };
    // The first pair looks alike in the two alphabets.
    let [alike, unlike] = [["ТОРЕ", "TOPE"], ["ТОРЕ", "ЖЮЩФ"]].map(differences);
    assert!(unlike > 200 && alike < unlike / 3, "{alike} {unlike}");
}
