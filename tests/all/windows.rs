//! The Windows program under Wine. tests/windows/run builds it, and names its folder.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, OnceLock};

use arcstep::glam::vec3;

use crate::desktop::{landing_of, lawn};
use crate::menu::{Hands, Mouse};
use crate::support::live::*;
use crate::support::program::{RunOutput, TestDir, json_point};
use crate::support::test_level::bar;
use crate::support::{assert_near, corpus, env_path};

/// With a space, and letters that no one code page has.
const AWKWARD: &str = "Мои уровни 家";
const REGISTRY: &str = r"HKLM\SOFTWARE\Khronos\OpenXR\1";

fn as_windows_names_it(path: &Path) -> String {
    format!("Z:{}", path.display()).replace('/', "\\")
}

/// A machine of its own would take each test a minute to set up, so they take turns at one.
struct Wine {
    screen: &'static XServer,
    prefix: &'static TestDir,
    folder: TestDir,
    _only_one: MutexGuard<'static, ()>,
}

impl Wine {
    fn start() -> Self {
        static MACHINE: OnceLock<(XServer, TestDir)> = OnceLock::new();
        static TURN: Mutex<()> = Mutex::new(());
        let only_one = TURN.lock().unwrap_or_else(|failed| failed.into_inner());
        let is_new = MACHINE.get().is_none();
        let (screen, prefix) = MACHINE.get_or_init(|| (XServer::start(), TestDir::new()));
        let wine = Self {
            screen,
            prefix,
            folder: TestDir::with_level(&lawn()),
            _only_one: only_one,
        };
        if is_new {
            // Its services outlive it, and must not hold the pipes of a later command.
            for (program, argument) in [("wineserver", "--persistent"), ("wineboot", "--init")] {
                let mut command = wine.host(program);
                let quiet = command
                    .arg(argument)
                    .stdout(Stdio::null())
                    .stderr(Stdio::null());
                assert!(quiet.status().unwrap().success());
            }
        }
        wine
    }

    fn host(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.folder.path(""))
            .env("WINEPREFIX", self.prefix.path(""))
            .env("DISPLAY", &self.screen.name)
            .envs([
                ("WINEDEBUG", "-all"),
                ("WINEDLLOVERRIDES", "mscoree,mshtml="),
                ("LANG", "C.UTF-8"),
            ]);
        command
    }

    fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = self.host("wine");
        command
            .arg(env_path("ARCSTEP_WINDOWS").join(program))
            .args(arguments);
        command
    }

    fn run(&self, arguments: &[&str]) -> RunOutput {
        RunOutput::capture(&mut self.command("arcstep.exe", arguments), b"")
    }

    /// A file in the test's folder, as Windows names it.
    fn spelt(&self, name: &str) -> String {
        as_windows_names_it(&self.folder.path(name))
    }

    /// Waits for a window of this name, gives it the focus, and returns its number. It must not be
    /// moved: with no window manager Wine would not notice, and would misplace every click.
    fn focus(&self, name: &str) -> String {
        let found = wait_for(name, || {
            let mut search = self.host("xdotool");
            let output = search
                .args(["search", "--onlyvisible", "--name", name])
                .output();
            let windows = String::from_utf8(output.unwrap().stdout).unwrap();
            windows.lines().next().map(str::to_owned)
        });
        self.screen.xdotool(&format!("windowfocus --sync {found}"));
        found
    }

    fn play(&self, command: &mut Command) -> RunningGame<'_> {
        self.screen.xdotool("mousemove 320 180");
        command
            .args(["--size", "640x360"])
            .env("RUST_LOG", "arcstep=debug");
        let mut game = RunningGame::start(&self.folder, command);
        game.expect("spawn");
        self.focus("^arcstep$");
        game.settle();
        game
    }

    fn close(&self, game: &mut RunningGame) -> String {
        self.screen.xdotool("key alt+F4");
        game.expect_exit(0)
    }
}

#[test_with::env(ARCSTEP_WINDOWS)]
#[test]
fn the_commands_say_what_they_do_on_linux_whatever_the_path() {
    let wine = Wine::start();
    let folder = &wine.folder;
    let level = format!("{AWKWARD}/ein Haus.glb");
    folder.write(&level, lawn().glb());
    let info = folder.run("info level.glb --json").json();
    let whole = wine.spelt(&level);
    for path in [
        &level,
        &level.replace('/', "\\"),
        &whole,
        &format!(r"\\?\{whole}"),
    ] {
        assert_eq!(wine.run(&["info", path, "--json"]).json(), info, "{path}");
    }
    let throw = br#"{"from": [0, 1.2, 12], "velocity": [0, 0, -8]}"#;
    let thrown = RunOutput::capture(
        &mut wine.command("arcstep.exe", &["aim", &whole]),
        &[throw, &b"\r\n"[..]].concat(),
    );
    assert_eq!(
        thrown.json(),
        folder.run_with_stdin("aim level.glb", throw).json()
    );

    let map = format!("{AWKWARD}/план.png");
    let audit = wine.run(&["audit", &whole, "--json", "--map", &wine.spelt(&map)]);
    assert_eq!(audit.json(), folder.run("audit level.glb --json").json());
    assert!(image::open(folder.path(&map)).is_ok());

    let tour = wine.run(&[
        &whole,
        "--mode",
        "tour",
        "--record",
        "a tour.jsonl",
        "--events",
        "events.jsonl",
    ]);
    assert!(tour.stdout.contains("hop 12 "), "{}", tour.stderr);
    assert!(
        wine.run(&["replay", "a tour.jsonl", &whole])
            .stdout
            .starts_with(&folder.read("events.jsonl"))
    );
    assert!(
        wine.run(&["completions", "powershell"])
            .stdout
            .contains("Register-ArgumentCompleter")
    );

    wine.run(&["info", r"no such\Уровень.glb"])
        .assert_exit(2, &[r"no such\Уровень.glb", "no such file"]);
    wine.run(&[&whole, "--mode", "tour", "--record", &whole.to_uppercase()])
        .assert_exit(2, &["not written"]);
}

#[test_with::env(ARCSTEP_WINDOWS, ARCSTEP_CORPUS)]
#[test]
fn every_sample_of_the_format_is_decoded() {
    let wine = Wine::start();
    for (path, triangles) in corpus("format/") {
        let spelt = as_windows_names_it(&path);
        let info = wine.run(&["info", &spelt, "--json"]).json();
        let on_linux =
            RunOutput::capture(wine.folder.command("info --json").arg(&path), b"").json();
        assert_eq!(info["triangles"], triangles, "{spelt}");
        assert_eq!(info["warnings"], on_linux["warnings"], "{spelt}");
    }
}

#[test_with::env(ARCSTEP_WINDOWS)]
#[test]
fn a_picture_is_the_one_that_linux_draws() {
    let wine = Wine::start();
    let options = "--mode tour --set tour.hops=1 --size 320x240 --stereo --shot";
    assert_eq!(wine.folder.run(&format!("{options} linux.png")).status, 0);
    let mut arguments = Vec::from_iter(options.split(' '));
    arguments.push("a picture.png");
    let drawn = wine.run(&arguments);
    assert_eq!(drawn.status, 0, "{}", drawn.stderr);
    let [linux, windows] = ["linux.png", "a picture.png"]
        .map(|name| image::open(wine.folder.path(name)).unwrap().to_rgb8());
    windows
        .save(concat!(env!("CARGO_TARGET_TMPDIR"), "/windows-shot.png"))
        .unwrap();
    let differing = linux
        .iter()
        .zip(windows.iter())
        .filter(|(a, b)| a.abs_diff(**b) > 8);
    assert!(differing.count() < linux.len() / 200);
}

#[test_with::env(ARCSTEP_WINDOWS)]
#[test]
fn the_window_takes_keys_and_clicks_and_saves_what_the_menu_sets() {
    let wine = Wine::start();
    let screen = wine.screen;
    let mut game = wine.play(&mut wine.command("arcstep.exe", &["level.glb"]));
    screen.wait_for_screenshot("windows", |picture| {
        count_pixels(picture, [0.0, 0.5], [0.0, 0.5], is_arc) > 200
            && count_pixels(picture, [0.0, 0.5], [0.3, 0.5], is_green) > 9000
    });
    screen.xdotool("click 1");
    let feet = json_point(&game.expect("teleport")["feet"]);
    assert_near(
        feet,
        landing_of(game.right_hand()) + vec3(1.0, 0.0, 8.0),
        0.02,
    );
    // After the click, since Wine with no window manager repeats a move with every later event.
    screen.xdotool("mousemove_relative -- -100 0");
    wait_for("a look to the left", || {
        (game.head().yaw() > 0.1).then_some(())
    });
    screen.xdotool("key BackSpace");
    assert_near(
        json_point(&game.expect("undo")["feet"]),
        (1.0, 0.0, 8.0),
        1e-4,
    );
    screen.xdotool("key F12");
    game.wait_for_log("saved arcstep-001.png");

    let settings = "drive_c/users/root/AppData/Roaming/arcstep/settings.toml";
    let mut mouse = Mouse(screen);
    mouse.toggle_menu(&game);
    let window = wine.focus("^arcstep$");
    let click = |label| {
        let pixel = Mouse::pixel_of(&game, game.find_label(label));
        mouse.act(
            &game,
            &format!("mousemove --window {window} {pixel} click 1"),
        );
    };
    click("Comfort");
    mouse.look("on-windows", true);
    // The first makes the file, and the second replaces it.
    for saved in [r#"mode = "smooth""#, r#"mode = "snap""#] {
        click("Turning");
        wait_for(saved, || {
            wine.prefix.read(settings).contains(saved).then_some(())
        });
    }
    let said = wine.close(&mut game);
    assert!(!said.contains("warning:"), "{said}");
}

#[test_with::env(ARCSTEP_WINDOWS)]
#[test]
fn an_exporter_can_rewrite_and_replace_the_level_that_is_open() {
    let wine = Wine::start();
    let level = format!("{AWKWARD}/level.glb");
    let mut file = lawn();
    wine.folder.write(&level, file.glb());
    let level = wine.spelt(&level);
    let mut game = wine.play(&mut wine.command("arcstep.exe", &[&level]));

    wine.folder.write("export.glb", file.glb());
    let mut rewrite = wine.command("exporter.exe", &["rewrite", "export.glb", &level]);
    let mut exporter = ChildGuard(
        rewrite
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let said = BufReader::new(exporter.0.stdout.take().unwrap())
        .lines()
        .next();
    assert_eq!(said.unwrap().unwrap(), "written");
    for _ in 0..4 {
        game.settle();
    }
    exporter.0.stdin = None;
    game.expect("reload");

    file.object(
        "Crate",
        &bar([0.0, 1.5], [0.0, 3.0]).translated(0.0, 0.0, 8.0),
        None,
    );
    wine.folder.write("export.glb", file.glb());
    output_of(&mut wine.command("exporter.exe", &["replace", "export.glb", &level]));
    game.expect("reload");
    game.expect("rescue");
    let log = wine.close(&mut game);
    assert!(!log.contains("keeping the old level"), "{log}");
}

#[test_with::env(ARCSTEP_WINDOWS)]
#[test]
fn a_runtime_is_found_through_the_registry_with_no_loader() {
    let wine = Wine::start();
    let registry =
        |arguments: &[&str]| output_of(wine.host("wine").arg("reg").args(arguments).arg("/f"));
    let behaving = |way: &str, arguments: &[&str]| {
        let mut command = wine.command("arcstep.exe", arguments);
        command
            .env("STAND_IN", way)
            .env("RUNTIMES", wine.spelt(AWKWARD));
        command
    };
    let doctor = |way| RunOutput::capture(&mut behaving(way, &["doctor"]), b"").stdout;
    let report = doctor("");
    assert!(
        report.contains("no OpenXR runtime is active") && !report.contains("Monado"),
        "{report}"
    );

    let library = std::fs::read(env_path("ARCSTEP_WINDOWS").join("runtime.dll")).unwrap();
    wine.folder
        .write(&format!("{AWKWARD}/bin/runtime.dll"), library);
    let manifest = format!("{AWKWARD}/runtime.json");
    wine.folder.write(
        &manifest,
        r#"{"runtime": {"library_path": ".\\bin/runtime.dll"}}"#,
    );
    for (kind, value) in [
        ("REG_SZ", wine.spelt(&manifest).as_str()),
        ("REG_EXPAND_SZ", r"%RUNTIMES%\runtime.json"),
    ] {
        registry(&[
            "add",
            REGISTRY,
            "/v",
            "ActiveRuntime",
            "/t",
            kind,
            "/d",
            value,
        ]);
        let report = doctor("");
        let wanted = ["directly", &wine.spelt(&manifest), "Stand-in headset"];
        assert!(
            wanted.iter().all(|words| report.contains(words)),
            "{report}"
        );
    }
    let report = doctor("mixed-reality");
    assert!(
        report.contains("can't draw with Vulkan") && report.contains("install SteamVR"),
        "{report}"
    );
    // It refuses all that comes after finding the headset.
    RunOutput::capture(&mut behaving("warming", &["level.glb"]), b"")
        .assert_exit(3, &["found Stand-in headset", "refused a call"]);
    let mut game = wine.play(&mut behaving("unplugged", &["level.glb"]));
    assert!(
        wine.close(&mut game)
            .contains("because no headset is connected")
    );
    registry(&["delete", REGISTRY]);
}

#[test_with::env(ARCSTEP_WINDOWS)]
#[test]
fn no_library_is_loaded_from_the_working_folder() {
    let wine = Wine::start();
    let folder = &wine.folder;
    let library = std::fs::read(env_path("ARCSTEP_WINDOWS").join("runtime.dll")).unwrap();
    for name in [
        "openxr_loader.dll",
        "some_runtime.dll",
        "tools/openxr_loader.dll",
    ] {
        folder.write(name, &library);
    }
    folder.write(
        "runtime.json",
        r#"{"file_format_version": "1.0.0", "runtime": {"library_path": "some_runtime.dll"}}"#,
    );
    let is_loaded_with = |variable: &str, value: &str| {
        let mut doctor = wine.command("arcstep.exe", &["doctor"]);
        doctor
            .env("TRIPWIRE", wine.spelt("tripped"))
            .env(variable, value);
        RunOutput::capture(&mut doctor, b"");
        std::fs::remove_file(folder.path("tripped")).is_ok()
    };
    assert!(!is_loaded_with("WINEPATH", ""));
    assert!(!is_loaded_with("WINEPATH", "."));
    assert!(!is_loaded_with(
        "XR_RUNTIME_JSON",
        &wine.spelt("runtime.json")
    ));
    assert!(is_loaded_with("WINEPATH", &wine.spelt("tools")));
}

#[test_with::env(ARCSTEP_WINDOWS)]
#[test]
fn an_error_stays_in_a_console_that_was_opened_for_it() {
    let wine = Wine::start();
    wine.folder.write("torn.glb", "glTF");
    // As Explorer does, `start` gives the program a console of its own.
    let start = |arguments: &[&str]| {
        let mut command = wine.host("wine");
        command
            .args(["start", "/wait", "/unix"])
            .arg(env_path("ARCSTEP_WINDOWS").join("arcstep.exe"));
        ChildGuard(command.args(arguments).spawn().unwrap())
    };
    let ends =
        |started: &mut ChildGuard| wait_for("the end", || started.0.try_wait().unwrap()).code();
    let [level, torn] = ["level.glb", "torn.glb"].map(|name| wine.spelt(name));
    for dropped in [&[&*torn][..], &[&level, &torn]] {
        let mut started = start(dropped);
        wine.focus("arcstep.exe");
        wine.screen.wait_for_screenshot("windows-error", |picture| {
            count_pixels(picture, [0.0, 0.5], [0.0, 0.2], |[r, g, b]| {
                r.min(g).min(b) > 100
            }) > 1000
        });
        // This takes as long as the one that waits would have.
        assert_eq!(wine.run(&["info", &torn]).status, 2);
        assert!(started.0.try_wait().unwrap().is_none());
        let status = wait_for("Enter to close it", || {
            wine.screen.xdotool("key Return");
            started.0.try_wait().unwrap()
        });
        assert_eq!(status.code(), Some(2));
    }
    // A command may be part of a script that nobody watches.
    assert_eq!(ends(&mut start(&["info", &torn])), Some(2));
}
