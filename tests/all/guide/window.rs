//! The guide's window beside real Monado, under real mouse and key events.

use arcstep::glam::{Vec2, Vec3, Vec3Swizzles, vec2};
use arcstep::{Input, Pose};
use image::RgbImage;

use super::site;
use crate::support::assert_near;
use crate::support::live::*;
use crate::support::monado::Monado;
use crate::support::program::json_point;

const WINDOW: Vec2 = vec2(960.0, 540.0);
/// The part of the desk's screen that the picture fills.
const PICTURE: [[f32; 2]; 2] = [[0.0, 0.47], [0.0, 0.7]];

struct Visit<'a> {
    monado: &'a Monado,
    desk: &'a XServer,
    game: RunningGame<'a>,
}

fn is_beacon([r, g, b]: [i32; 3]) -> bool {
    r > 230 && (170..225).contains(&g) && b < 110
}

fn is_visitor([r, g, b]: [i32; 3]) -> bool {
    r > 230 && g < 130 && b > 150
}

impl<'a> Visit<'a> {
    fn begin(monado: &'a Monado, desk: &'a XServer, options: &str) -> Self {
        monado.folder.write("level.glb", site().glb());
        let _ = std::fs::remove_file(monado.folder.path("events.jsonl"));
        let mut command = monado.command(&format!(
            "level.glb --size 960x540 --set hud.hints=false --set render.indirect=false {options}"
        ));
        let game = monado.play(
            command
                .env("DISPLAY", &desk.name)
                .env("RUST_LOG", "arcstep=debug"),
        );
        let window = desk.xdotool("search --sync --name ^arcstep$");
        desk.xdotool(&format!("windowfocus --sync {}", window.trim()));
        game.wait_for_log("the plan of");
        Self { monado, desk, game }
    }

    /// Moves the mouse to a pixel, which is counted from the window's centre with y up.
    fn move_to(&self, pixel: Vec2) {
        let from_corner = WINDOW / 2.0 + pixel * vec2(1.0, -1.0);
        self.desk.xdotool(&format!(
            "mousemove {:.0} {:.0}",
            from_corner.x, from_corner.y
        ));
    }

    fn move_on_plan(&self, x: f32, z: f32) {
        let log = self.monado.folder.read("log");
        let (_, rest) = log.rsplit_once("has its origin and scale at ").unwrap();
        let [origin, scale]: [Vec2; 2] =
            serde_json::from_str(rest.lines().next().unwrap()).unwrap();
        self.move_to(origin + scale * vec2(x, z));
    }

    fn act(&self, action: &str) {
        self.desk.xdotool(action);
        self.game.settle();
    }

    fn click_label(&self, label: &str) {
        self.move_to(self.game.find_label(label).xy());
        self.act("click 1");
    }

    /// Waits for a teleport. A pixel of the plan is some centimetres.
    #[track_caller]
    fn expect_arrival(&mut self, x: f32, z: f32, yaw: f64) {
        let arrival = self.game.expect("teleport");
        assert_near(json_point(&arrival["feet"]), (x, 0.0, z), 0.15);
        assert!(
            (arrival["yaw"].as_f64().unwrap() - yaw).abs() < 3.0,
            "{arrival}"
        );
    }

    fn end(mut self) {
        self.game.interrupt();
        let log = self.game.expect_exit(0);
        assert!(!log.contains("warning:"), "{log}");
        self.game.check_replay();
    }
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn a_click_on_the_plan_sends_the_visitor_and_a_bad_place_is_refused_at_the_desk_alone() {
    let (monado, desk) = (Monado::start(), XServer::start());
    let mut visit = Visit::begin(&monado, &desk, "");
    desk.wait_for_screenshot("desk", |image| {
        count_pixels(image, PICTURE[0], PICTURE[1], is_arc) > 150
            && count_pixels(image, [0.48, 0.75], [0.0, 0.7], is_beacon) > 20
            && count_pixels(image, [0.48, 0.75], [0.0, 0.7], is_visitor) > 30
    });
    visit.move_on_plan(0.0, 2.0);
    visit.act("click 1");
    visit.expect_arrival(0.0, 2.0, 0.0);
    visit.move_on_plan(-4.0, 4.0);
    visit.act("mousedown 1");
    visit.move_on_plan(0.0, 4.0);
    visit.act("mouseup 1");
    visit.expect_arrival(-4.0, 4.0, -90.0);
    visit.move_on_plan(-5.8, 0.2);
    visit.act("click 1");
    visit.expect_arrival(-6.0, 0.0, 90.0);
    visit.act("key BackSpace");
    assert_near(
        json_point(&visit.game.expect("undo")["feet"]),
        (-4.0, 0.0, 4.0),
        0.15,
    );

    visit.game.settle();
    let seen = monado.screen.screenshot();
    visit.move_on_plan(6.0, -2.0);
    visit.act("click 1");
    visit.game.expect("refused");
    visit
        .game
        .wait_for_log("the desk says: Nobody can stand there");
    let is_red = |[r, g, b]: [i32; 3]| r > 200 && g < 110 && b < 80;
    desk.wait_for_screenshot("desk-refused", |image| {
        count_pixels(image, PICTURE[0], [0.6, 0.7], is_red) > 15
    });
    let panels = |image: &RgbImage| count_pixels(image, [0.1, 0.3], [0.2, 0.5], is_panel);
    assert!(panels(&monado.screen.screenshot()).abs_diff(panels(&seen)) < 300);

    visit.act("key Up");
    visit.game.wait_for_log("the plan of Storey 2");
    visit.move_on_plan(-5.0, 2.0);
    visit.act("click 1");
    assert_near(
        json_point(&visit.game.expect("teleport")["feet"]),
        (-5.0, 3.2, 2.0),
        0.15,
    );
    visit.end();
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn the_guide_points_and_the_beacon_or_its_arrow_is_in_both_eyes() {
    let (monado, desk) = (Monado::start(), XServer::start());
    let visit = Visit::begin(&monado, &desk, "--set render.dynamic=false");
    // The anchor's ring has the beacon's colour, and lies to the left of these.
    let in_both_eyes = |name: &str, x: [f32; 2], is_shown: bool| {
        monado.screen.wait_for_screenshot(name, |image| {
            [0.0, 0.375].into_iter().all(|eye| {
                (count_pixels(image, x.map(|x| x + eye), [0.2, 0.6], is_beacon) > 15) == is_shown
            })
        })
    };
    let (ahead, right_edge) = ([0.16, 0.215], [0.26, 0.34]);
    in_both_eyes("beacon-none", [0.16, 0.34], false);
    let picture_centre = vec2(-0.18 * WINDOW.x, 0.0);
    visit.move_to(picture_centre);
    visit.act("keydown space");
    in_both_eyes("beacon-ahead", ahead, true);
    let recorded = visit.game.complete_lines("run.jsonl");
    let point = recorded
        .iter()
        .find_map(|line| line["chose"][0].get("point"))
        .unwrap();
    let point = json_point(point);
    assert!(
        point.y.abs() < 1e-3 && (point.x - 1.0).abs() < 0.2 && point.z < 4.0,
        "{point}"
    );

    visit.move_on_plan(4.0, 10.0);
    in_both_eyes("beacon-behind", right_edge, true);
    in_both_eyes("beacon-behind", ahead, false);
    desk.wait_for_screenshot("desk-beacon", |image| {
        // The beacon's ring is beside the visitor, far from the viewpoint's dot.
        count_pixels(image, [0.62, 0.75], [0.42, 0.7], is_beacon) > 15
    });
    visit.act("keyup space");
    in_both_eyes("beacon-none", [0.16, 0.34], false);

    // The block stands between the visitor and this, which is just left of the arrow's place.
    visit.move_on_plan(6.0, -5.0);
    visit.act("keydown space");
    in_both_eyes("beacon-through-a-wall", [0.25, 0.278], true);
    visit.act("keyup space");
    visit.end();
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn the_desks_menu_changes_a_setting_and_saves_a_view_that_is_there_after_a_restart() {
    let (monado, desk) = (Monado::start(), XServer::start());
    let mut visit = Visit::begin(&monado, &desk, "--set render.scale=0.5");
    visit.move_on_plan(0.0, 2.0);
    visit.act("click 1");
    visit.expect_arrival(0.0, 2.0, 0.0);
    visit.act("key Escape");
    desk.wait_for_screenshot("desk-menu", |image| {
        count_pixels(image, PICTURE[0], PICTURE[1], is_panel) > 100_000
    });
    visit.click_label("Comfort");
    visit.click_label("Turning");
    // A `menu` event would come first if the visitor had been shown a panel.
    assert_eq!(visit.game.expect("setting")["value"], "smooth");
    visit.click_label("Visit");
    visit.click_label("Save this view…");
    for action in ["type Pond", "key space", "type sidex", "key BackSpace"] {
        visit.act(action);
    }
    desk.wait_for_screenshot("desk-naming", |image| {
        (5_000..40_000).contains(&count_pixels(image, PICTURE[0], [0.2, 0.5], is_panel))
    });
    visit.act("key Return");
    visit.act("key Escape");
    visit.click_label("Start over for the next visitor");
    assert_near(
        json_point(&visit.game.expect("spawn")["feet"]),
        (1.0, 0.0, 8.0),
        1e-3,
    );
    visit.end();

    let mut visit = Visit::begin(&monado, &desk, "--set render.scale=0.5");
    assert_eq!(
        visit.game.complete_lines("run.jsonl")[0]["views"][0]["name"],
        "Pond side"
    );
    visit.act("key Escape");
    visit.click_label("Go");
    visit.click_label("Pond side");
    visit.expect_arrival(0.0, 2.0, 0.0);
    visit.end();
}

/// The height of the horizon at the left of the picture less that at its right, in pixels.
fn tilt(image: &RgbImage) -> i32 {
    let is_lawn = |x, y| is_green(image.get_pixel(x, y).0.map(i32::from));
    let lawn = |x| (0..400).filter(|&y| is_lawn(x, y)).count() as i32;
    lawn(190) - lawn(420)
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn the_picture_is_level_and_never_blinks_unless_the_plain_eye_is_chosen() {
    let (monado, desk) = (Monado::start(), XServer::start());
    let mut visit = Visit::begin(
        &monado,
        &desk,
        "--set teleport.fade=1.5 --set arc.show=aiming",
    );
    let mut input = Input::default();
    let rolled = Pose::looking(Vec3::Y * 1.7, std::f32::consts::PI, -0.2).rotation
        * arcstep::glam::Quat::from_rotation_z(0.25);
    monado.change_input(&visit.game, &mut input, |input| {
        input.head = Some(Pose::new(Vec3::Y * 1.7, rolled))
    });
    let lawn = |image: &RgbImage| count_pixels(image, PICTURE[0], PICTURE[1], is_green);
    visit.game.settle();
    desk.wait_for_screenshot("desk-level", |image| {
        tilt(image).abs() < 4 && lawn(image) > 60_000
    });

    visit.move_on_plan(1.0, 7.0);
    desk.xdotool("click 1");
    wait_for("the headset to be dark", || {
        (count_pixels(
            &monado.screen.screenshot(),
            [0.0, 0.75],
            [0.0, 0.75],
            is_green,
        ) == 0)
            .then_some(())
    });
    assert!(lawn(&desk.screenshot()) > 60_000);
    visit.game.expect("teleport");

    visit.act("key Escape");
    visit.click_label("This picture");
    assert_eq!(visit.game.expect("setting")["value"], "eye");
    visit.act("key Escape");
    desk.wait_for_screenshot("desk-eye", |image| {
        tilt(image).abs() > 40 && lawn(image) > 60_000
    });
    visit.end();
}

/// The nanoseconds that the frame thread has run: the one of that name, or without a window the first.
fn frame_thread_nanoseconds(process: u32) -> f64 {
    let tasks = std::path::PathBuf::from(format!("/proc/{process}/task"));
    let mut threads = std::fs::read_dir(&tasks)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let named =
        threads.find(|it| std::fs::read(it.join("comm")).is_ok_and(|name| name == b"frames\n"));
    let thread = named.unwrap_or(tasks.join(process.to_string()));
    let figures = std::fs::read_to_string(thread.join("schedstat")).unwrap();
    figures.split(' ').next().unwrap().parse().unwrap()
}

#[test]
#[ignore = "a measurement, which prints its figures"]
fn the_frame_threads_time_with_and_without_the_window() {
    const FRAMES: usize = 150;

    let (monado, desk) = (Monado::start(), XServer::start());
    let mut best = [f64::MAX; 2];
    for (index, mirror) in [false, true].into_iter().enumerate().cycle().take(10) {
        let _ = std::fs::remove_file(monado.folder.path("events.jsonl"));
        let mut command = monado.command(&format!(
            "--size 640x360 --set xr.mirror={mirror} --set render.indirect=false \
             --set render.dynamic=false --set render.scale=0.25"
        ));
        command
            .env("DISPLAY", &desk.name)
            .env_remove("VK_INSTANCE_LAYERS")
            .env_remove("XR_ENABLE_API_LAYERS");
        let mut game = RunningGame::start(&monado.folder, &mut command);
        game.expect("spawn");
        let sample_after = |frames: usize| {
            wait_for("frames", || {
                let count = monado.folder.read("run.jsonl").lines().count();
                (count >= frames).then(|| (count, frame_thread_nanoseconds(game.process.0.id())))
            })
        };
        let (first, start) = sample_after(40);
        let (last, end) = sample_after(first + FRAMES);
        best[index] = best[index].min((end - start) / (last - first) as f64 / 1e6);
        game.interrupt();
        assert!(!game.expect_exit(0).contains("warning:"));
    }
    let [without, with] = best;
    println!(
        "{with:.3} ms a frame with the window, {without:.3} without: {:.2} times",
        with / without
    );
}
