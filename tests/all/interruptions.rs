//! Full disks, closed pipes, a lost display, and cancellation of long work.

use std::process::{Command, Stdio};

use serde_json::json;

use crate::desktop::{lawn, open};
use crate::support::live::{ChildGuard, XServer, wait_for};
use crate::support::program::{PROGRAM, RunOutput, TestDir, json_lines};
use crate::support::test_level::{bar, file_of, floor};
use crate::support::writer::{Gltf, Shape};

#[test]
#[cfg(unix)]
fn a_disk_that_fills_is_reported_and_the_recording_still_replays() {
    let folder = TestDir::with_level(&lawn());
    // Writes past the limit fail as they do on a full disk.
    let script = r#"trap '' XFSZ; ulimit -f 40; exec "$0" level.glb --mode tour --record run"#;
    let mut command = Command::new("sh");
    command
        .args(["-c", script, PROGRAM])
        .current_dir(folder.path(""))
        .env("XDG_CONFIG_HOME", folder.path("config"));
    RunOutput::capture(&mut command, b"")
        .assert_exit(2, &["run: can't be written", "play goes on"]);
    let replayed = folder.run("replay run level.glb");
    assert_eq!(replayed.stderr, "");
    assert_eq!(replayed.json()["event"], "end");
}

#[test_with::env(ARCSTEP_X11)]
#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_reported_while_play_goes_on() {
    let screen = XServer::start();
    let folder = TestDir::with_level(&lawn());
    let mut command = folder.command("level.glb --size 320x180 --events /dev/full --record run");
    command
        .env("DISPLAY", &screen.name)
        .stderr(std::fs::File::create(folder.path("log")).unwrap());
    let mut game = ChildGuard(command.spawn().unwrap());
    wait_for("the message", || {
        folder.read("log").find("/dev/full: can't be written")
    });
    let recorded = folder.read("run").len();
    wait_for("more frames", || {
        (folder.read("run").len() > recorded + 1000).then_some(())
    });
    assert!(game.0.try_wait().unwrap().is_none());
}

#[test]
fn a_truncated_last_line_is_skipped_with_a_warning_and_an_earlier_one_is_an_error() {
    let folder = TestDir::with_level(&lawn());
    assert_eq!(folder.run("level.glb --mode tour --record run").status, 0);
    let recording = folder.read("run");
    let whole = Vec::from_iter(recording.lines().take(300)).join("\n") + "\n";
    let torn = r#"{"dt":0.011,"right":{"pos":[0.2,"#;

    let in_utf16 = format!("\u{feff}{whole}{torn}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    for ending in [
        format!("{whole}{torn}").as_bytes(),
        format!("{whole}\0\0\0").as_bytes(),
        &in_utf16[..in_utf16.len() - 1],
    ] {
        folder.write("torn", ending);
        let replayed = folder.run("replay torn level.glb");
        replayed.assert_exit(0, &["warning", "torn: line 301"]);
        assert_eq!(
            replayed.lines(),
            folder.run_with_stdin("replay - level.glb", &whole).lines()
        );
    }

    folder.write("torn", format!("{whole}{torn}\n{{}}\n"));
    folder
        .run("replay torn level.glb")
        .assert_exit(2, &["torn: line 301"]);
}

#[test]
#[cfg(unix)]
fn a_closed_pipe_changes_neither_the_exit_status_nor_the_files() {
    let mut file = file_of(&[("Floor", floor()), ("Block", bar([4.0, 9.0], [0.0, 3.0]))]);
    file.marker("Buried-anchor", [6.0, 1.0, 0.0], 0.0);
    let folder = TestDir::with_level(&file);
    folder.write(
        "jump",
        json!({"for": 1, "right": {"trigger": 1}}).to_string(),
    );
    for (arguments, status) in [
        (
            "audit level.glb --check --set audit.radius=8 --map map.png",
            1,
        ),
        ("replay jump level.glb --trace --events events", 0),
        ("--mode tour --events /dev/stdout --record run", 0),
        ("--mode tour --record /dev/stdout", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ended = folder
            .command(arguments)
            .stdout(writer)
            .stderr(Stdio::null())
            .status()
            .unwrap();
        assert_eq!(ended.code(), Some(status), "{arguments}");
    }
    assert!(image::open(folder.path("map.png")).is_ok());
    assert_eq!(folder.run("--mode tour --record whole").status, 0);
    assert!(folder.read("run") == folder.read("whole"));
    assert_eq!(
        json_lines(&folder.read("events")).pop().unwrap()["event"],
        "end"
    );
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn losing_the_display_exits_cleanly_with_status_3() {
    let mut screen = XServer::start();
    let folder = TestDir::with_level(&lawn());
    let (mut game, _) = open(&screen, &folder, "");
    screen.kill();
    let log = game.expect_exit(3);
    assert!(log.contains("display"), "{log}");
    game.expect("end");
    game.check_replay();
}

/// A plain that takes many minutes to audit with the widest radius.
fn vast_plain() -> Gltf {
    let mut file = file_of(&[(
        "Plain",
        Shape::block([-400.0, 400.0], [-1.0, 0.0], [-400.0, 400.0]),
    )]);
    file.marker("spawn", [0.0; 3], 0.0);
    file
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn neither_a_reload_nor_quitting_waits_for_an_audit() {
    let screen = XServer::start();
    let mut file = vast_plain();
    let folder = TestDir::with_level(&file);
    let (mut game, _) = open(&screen, &folder, "--set audit.radius=400");
    let audits = |words: &str| folder.read("log").matches(words).count();
    screen.xdotool("key F5");
    wait_for("the audit", || {
        (audits("an audit begins") == 1).then_some(())
    });

    file.object("Crate", &bar([5.0, 6.0], [0.0, 1.0]), None);
    folder.write("level.glb", file.glb());
    game.expect("reload");
    wait_for("the audit of the new level", || {
        (audits("an audit begins") == 2).then_some(())
    });
    game.interrupt();
    game.expect_exit(0);
    assert_eq!(audits("audited"), 0);
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn the_audit_uploads_only_its_tiles_and_old_levels_are_freed_off_the_frame_thread() {
    let screen = XServer::start();
    let mut file = lawn();
    let folder = TestDir::with_level(&file);
    let (mut game, _) = open(&screen, &folder, "--set audit.radius=6");
    let lines_with = |words: &str| {
        let log = folder.read("log");
        Vec::from_iter(
            log.lines()
                .filter(|line| line.contains(words))
                .map(str::to_owned),
        )
    };
    for index in 0..20 {
        file.object(
            "Post",
            &bar([10.0, 10.1], [0.0, 1.0]).translated(0.3 * index as f32, 0.0, 0.0),
            None,
        );
    }
    folder.write("level.glb", file.glb());
    game.expect("reload");
    let freed = wait_for("the old level to go", || {
        lines_with("freeing 2 objects").pop()
    });
    assert!(freed.ends_with("on the thread loader"), "{freed}");

    screen.xdotool("key F5");
    let uploads = wait_for("the tiles", || {
        Some(lines_with("uploaded")).filter(|lines| lines.len() == 3)
    });
    let objects = |line: &str| {
        line.split(' ')
            .nth_back(1)
            .unwrap()
            .parse::<usize>()
            .unwrap()
    };
    assert_eq!(objects(&uploads[1]), 22);
    assert!(objects(&uploads[2]) < 22, "{uploads:?}");
}
