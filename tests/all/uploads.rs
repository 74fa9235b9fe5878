//! Uploads and allocations, as the driver sees them through the liar.

use arcstep::Input;
use serde_json::json;

use crate::desktop::lawn;
use crate::support::liar::{Liar, Lies};
use crate::support::live::{XServer, wait_for};
use crate::support::monado::{MENU, Monado};
use crate::support::program::{RunOutput, TestDir};
use crate::support::writer::Shape;
use crate::textures::posters;

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn a_transfer_queue_takes_the_uploads_and_the_picture_is_the_same() {
    let folder = TestDir::with_level(&posters(2048, &[0.5]));
    let pictures = [false, true].map(|has_transfer_queue| {
        let liar = Liar::new(
            &folder,
            Lies {
                has_transfer_queue,
                ..Lies::default()
            },
        );
        let command = folder
            .command("bench level.glb --json --still --frames 1 --size 128x128 --shot shot.png");
        assert!(
            RunOutput::capture(&mut liar.attach(command), b"").json()["texture_mb"]
                .as_f64()
                .unwrap()
                > 20.0
        );
        assert_eq!(
            liar.calls("vkQueueSubmit to the transfer queue").len() > 5,
            has_transfer_queue
        );
        image::open(folder.path("shot.png")).unwrap()
    });
    assert!(pictures[0] == pictures[1]);
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn textures_fit_the_memory_that_other_programs_leave() {
    let folder = TestDir::with_level(&posters(2048, &[0.5]));
    let liar = Liar::new(
        &folder,
        Lies {
            memory_budget_mb: Some(10),
            ..Lies::default()
        },
    );
    let command = folder.command(
        "bench level.glb --json --still --frames 1 --size 16x16 --set render.indirect=false",
    );
    let run = RunOutput::capture(&mut liar.attach(command), b"");
    run.assert_exit(0, &["the GPU has room for 6 MB"]);
    assert!(run.json()["texture_mb"].as_f64().unwrap() <= 6.0);
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn the_play_benchmark_goes_through_every_phase_in_small_uploads() {
    let folder = TestDir::with_level(&posters(2048, &[0.5]));
    folder.write("next.glb", lawn().glb());
    let report = folder
        .run("bench level.glb --json --size 16x16 --play next.glb --set render.shadows=false")
        .json();
    let phases = crate::support::program::names(&report["phases"]);
    assert_eq!(
        phases,
        [
            "first bake",
            "still",
            "hops",
            "reload",
            "overview",
            "a mark",
            "change of level"
        ]
    );
    assert!(
        (1.0..=8.0).contains(&report["largest_upload_mb"].as_f64().unwrap()),
        "{report}"
    );
    assert_eq!(report["hops"], 10);
    assert!(!folder.path("config/arcstep/levels.json").exists());
    folder
        .run("bench level.glb --play gone.glb")
        .assert_exit(2, &["gone.glb"]);
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn the_frame_thread_allocates_no_memory_once_it_has_begun() {
    let monado = Monado::start();
    let desk = XServer::start();
    let liar = Liar::new(&monado.folder, Lies::default());
    let mut command = monado.command("level.glb --size 320x240 --set render.scale=0.3");
    command
        .env("DISPLAY", &desk.name)
        .env("RUST_LOG", "arcstep=debug");
    let mut game = monado.play(&mut liar.attach(command));
    let mut input = Input::default();

    let mut file = lawn();
    file.json["extensions"]["KHR_lights_punctual"]["lights"] = json!([{"type": "point"}]);
    file.root(
        json!({"translation": [1, 2, 6], "extensions": {"KHR_lights_punctual": {"light": 0}}}),
    );
    file.object(
        "Crate",
        &Shape::block([0.0, 1.0], [0.0, 1.0], [4.0, 5.0]),
        None,
    );
    let threads = || liar.calls("vkAllocateMemory on the thread");
    let for_mirror = threads()
        .iter()
        .filter(|name| *name == "allocation")
        .count();
    assert!(for_mirror > 0);
    monado.folder.write("level.glb", file.glb());
    game.expect("reload");
    wait_for("the lamp's maps", || {
        (threads()
            .iter()
            .filter(|name| *name == "allocation")
            .count()
            > for_mirror)
            .then_some(())
    });
    monado.click(&game, &mut input, MENU);
    monado.click_label(&game, &mut input, "Overview of the level");
    game.interrupt();
    game.expect_exit(0);

    let calls = liar.calls("");
    let in_play = calls
        .iter()
        .skip_while(|call| !call.starts_with("xrEndFrame"));
    let frame_thread = &liar.calls("xrCreateSession on the thread")[0];
    let allocation = format!("vkAllocateMemory on the thread {frame_thread}");
    let on_frame_thread = |call: &&String| **call == allocation;
    assert!(
        calls.iter().any(|call| on_frame_thread(&call)),
        "it sets up on that thread"
    );
    assert_eq!(in_play.filter(on_frame_thread).count(), 0);
}
