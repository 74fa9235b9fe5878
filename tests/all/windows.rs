//! The Windows program under Wine. tests/windows/run builds it, and names its folder.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, OnceLock};

use arcstep::glam::vec3;

use crate::desktop::{landing_of, lawn};
use crate::menu::{MenuDriver, Mouse};
use crate::support::live::*;
use crate::support::program::{RunOutput, TestDir, json_point};
use crate::support::test_level::bar;
use crate::support::{assert_near, corpus, env_path};

/// A folder name with a space, and with letters that no single code page has.
const UNICODE_FOLDER: &str = "Мои уровни 家";
const REGISTRY: &str = r"HKLM\SOFTWARE\Khronos\OpenXR\1";

fn to_windows_path(path: &Path) -> String {
    format!("Z:{}", path.display()).replace('/', "\\")
}

/// A Wine prefix takes a minute to set up, so the tests share one and take turns.
struct Wine {
    screen: &'static XServer,
    prefix: &'static TestDir,
    folder: TestDir,
    _lock: MutexGuard<'static, ()>,
}

impl Wine {
    fn start() -> Self {
        static SHARED: OnceLock<(XServer, TestDir)> = OnceLock::new();
        static LOCK: Mutex<()> = Mutex::new(());
        let lock = LOCK.lock().unwrap_or_else(|failed| failed.into_inner());
        let is_new = SHARED.get().is_none();
        let (screen, prefix) = SHARED.get_or_init(|| (XServer::start(), TestDir::new()));
        let wine = Self {
            screen,
            prefix,
            folder: TestDir::with_level(&lawn()),
            _lock: lock,
        };
        if is_new {
            // Wine's services outlive the command that starts them, and must not hold the pipes of
            // a later one.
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

    /// The Windows path of a file in the test's folder.
    fn windows_path(&self, name: &str) -> String {
        to_windows_path(&self.folder.path(name))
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
fn commands_give_the_same_output_as_on_linux_for_any_form_of_path() {
    let wine = Wine::start();
    let folder = &wine.folder;
    let level = format!("{UNICODE_FOLDER}/ein Haus.glb");
    folder.write(&level, lawn().glb());
    let info = folder.run("info level.glb --json").json();
    let whole = wine.windows_path(&level);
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

    let map = format!("{UNICODE_FOLDER}/план.png");
    let audit = wine.run(&["audit", &whole, "--json", "--map", &wine.windows_path(&map)]);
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
        let windows_path = to_windows_path(&path);
        let info = wine.run(&["info", &windows_path, "--json"]).json();
        let on_linux =
            RunOutput::capture(wine.folder.command("info --json").arg(&path), b"").json();
        assert_eq!(info["triangles"], triangles, "{windows_path}");
        assert_eq!(info["warnings"], on_linux["warnings"], "{windows_path}");
    }
}

#[test_with::env(ARCSTEP_WINDOWS)]
#[test]
fn a_screenshot_matches_that_on_linux() {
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
    screen.wait_for_screenshot("windows", |image| {
        count_pixels(image, [0.0, 0.5], [0.0, 0.5], is_arc) > 200
            && count_pixels(image, [0.0, 0.5], [0.3, 0.5], is_green) > 9000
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
    mouse.check_screenshot("on-windows", true);
    // The first click creates the settings file, and the second replaces it.
    for saved in [r#"mode = "smooth""#, r#"mode = "snap""#] {
        click("Turning");
        wait_for(saved, || {
            wine.prefix.read(settings).contains(saved).then_some(())
        });
    }
    let output = wine.close(&mut game);
    assert!(!output.contains("warning:"), "{output}");
}

#[test_with::env(ARCSTEP_WINDOWS)]
#[test]
fn an_exporter_can_rewrite_and_replace_the_level_that_is_open() {
    let wine = Wine::start();
    let level = format!("{UNICODE_FOLDER}/level.glb");
    let mut file = lawn();
    wine.folder.write(&level, file.glb());
    let level = wine.windows_path(&level);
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
    let output = BufReader::new(exporter.0.stdout.take().unwrap())
        .lines()
        .next();
    assert_eq!(output.unwrap().unwrap(), "written");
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
    let with_runtime = |behaviour: &str, arguments: &[&str]| {
        let mut command = wine.command("arcstep.exe", arguments);
        command
            .env("STAND_IN", behaviour)
            .env("RUNTIMES", wine.windows_path(UNICODE_FOLDER));
        command
    };
    let doctor =
        |behaviour| RunOutput::capture(&mut with_runtime(behaviour, &["doctor"]), b"").stdout;
    let report = doctor("");
    assert!(
        report.contains("no OpenXR runtime is active") && !report.contains("Monado"),
        "{report}"
    );

    let library = std::fs::read(env_path("ARCSTEP_WINDOWS").join("runtime.dll")).unwrap();
    wine.folder
        .write(&format!("{UNICODE_FOLDER}/bin/runtime.dll"), library);
    let manifest = format!("{UNICODE_FOLDER}/runtime.json");
    wine.folder.write(
        &manifest,
        r#"{"runtime": {"library_path": ".\\bin/runtime.dll"}}"#,
    );
    for (kind, value) in [
        ("REG_SZ", wine.windows_path(&manifest).as_str()),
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
        let expected = [
            "directly",
            &wine.windows_path(&manifest),
            "Stand-in headset",
        ];
        assert!(
            expected.iter().all(|words| report.contains(words)),
            "{report}"
        );
    }
    let report = doctor("mixed-reality");
    assert!(
        report.contains("can't draw with Vulkan") && report.contains("install SteamVR"),
        "{report}"
    );
    // The stand-in runtime fails every call after the headset is found.
    RunOutput::capture(&mut with_runtime("warming", &["level.glb"]), b"")
        .assert_exit(3, &["found Stand-in headset", "refused a call"]);
    let mut game = wine.play(&mut with_runtime("unplugged", &["level.glb"]));
    assert!(
        wine.close(&mut game)
            .contains("because no headset is connected")
    );
    registry(&["delete", REGISTRY]);
}

#[test_with::env(ARCSTEP_WINDOWS)]
#[test]
fn a_path_through_a_missing_folder_reaches_no_more_than_any_other() {
    let wine = Wine::start();
    let mut file = lawn();
    wine.folder.write("notes.txt", &file.binary);
    file.json["buffers"][0]["uri"] = "gone/../../notes.txt".into();
    wine.folder.write("level/a.gltf", file.json.to_string());
    wine.run(&["info", "level/a.gltf"])
        .assert_exit(2, &["outside the level's folder"]);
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
        "installed/runtime.json",
        r#"{"file_format_version": "1.0.0", "runtime": {"library_path": "some_runtime.dll"}}"#,
    );
    let is_loaded_with = |variable: &str, value: &str| {
        let mut doctor = wine.command("arcstep.exe", &["doctor"]);
        doctor
            .env("TRIPWIRE", wine.windows_path("tripped"))
            .env(variable, value);
        RunOutput::capture(&mut doctor, b"");
        std::fs::remove_file(folder.path("tripped")).is_ok()
    };
    assert!(!is_loaded_with("WINEPATH", ""));
    assert!(!is_loaded_with("WINEPATH", "."));
    assert!(!is_loaded_with(
        "XR_RUNTIME_JSON",
        &wine.windows_path("installed/runtime.json")
    ));
    assert!(is_loaded_with("WINEPATH", &wine.windows_path("tools")));
}

#[test_with::env(ARCSTEP_WINDOWS)]
#[test]
fn a_console_opened_for_the_program_stays_open_after_an_error() {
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
    let [level, torn] = ["level.glb", "torn.glb"].map(|name| wine.windows_path(name));
    for dropped in [&[&*torn][..], &[&level, &torn]] {
        let mut started = start(dropped);
        wine.focus("arcstep.exe");
        wine.screen.wait_for_screenshot("windows-error", |image| {
            count_pixels(image, [0.0, 0.5], [0.0, 0.2], |[r, g, b]| {
                r.min(g).min(b) > 100
            }) > 1000
        });
        // If the started program did not wait, it would have ended by the time this run does.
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
