//! What loose things add to a step of the game.

use std::f32::consts::TAU;
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use arcstep::glam::{Quat, Vec2, Vec3};
use serde_json::{Value, json};

use crate::levels;
use crate::program::{best_of, command, save};
use crate::writer::{Gltf, Shape};

const FRAMES: usize = 27_000;
/// Tumbling things are put back in the air this often, which is before any can sleep.
const FRAMES_PER_FALL: usize = 135;

/// Adds boxes in rows of ten, from the street at `start` up to this height.
fn with_boxes(town: &Gltf, start: Vec3, count: u16, height: f32) -> Gltf {
    let mut file = town.clone();
    let mesh = file.mesh(&Shape::block([-0.1, 0.1], [0.0, 0.2], [-0.1, 0.1]), None);
    let mut random = fastrand::Rng::with_seed(1);
    for index in 0..count {
        let offset = Vec3::new(
            f32::from(index % 10) - 4.5,
            0.0,
            -4.0 - f32::from(index / 10),
        ) * 0.3;
        let tilt = height.min(1.0) * random.f32() * TAU;
        file.root(json!({
            "name": "Box-rigid",
            "mesh": mesh,
            "translation": start + offset + Vec3::Y * height * (0.5 + random.f32()),
            "rotation": Quat::from_axis_angle(Vec3::ONE.normalize(), tilt),
            "extras": {"asleep": height == 0.0},
        }));
    }
    file
}

/// The seconds that a replay of these lines takes.
fn replay_seconds(level: &Path, spawn: &str, lines: &[Value]) -> f64 {
    let script = level.with_extension("jsonl");
    std::fs::write(
        &script,
        String::from_iter(lines.iter().map(|line| format!("{line}\n"))),
    )
    .unwrap();
    let mut replay = command(&script, &format!("replay --spawn {spawn}"));
    let started = Instant::now();
    assert!(
        replay
            .arg(level)
            .stdout(Stdio::null())
            .status()
            .unwrap()
            .success()
    );
    started.elapsed().as_secs_f64()
}

/// A player who aims all round, and walks in a circle.
fn play(tidies: bool) -> Vec<Value> {
    let frame = |frame: usize| {
        let t = frame as f32 / 90.0;
        json!({
            "right": {"yaw": 50.0 * t, "pitch": 9.0 + 35.0 * (1.3 * t).sin()},
            "left": {"stick": Vec2::from_angle(4.0 * t) * 0.5},
            "chose": Vec::from_iter((tidies && frame.is_multiple_of(FRAMES_PER_FALL)).then_some("tidy")),
        })
    };
    (0..FRAMES).map(frame).collect()
}

pub fn run() {
    let town = levels::town("town", 1);
    let spawn = &town.views[0];
    let start = Vec3::from_slice(&Vec::from_iter(
        spawn.split(',').map(|it| it.parse().unwrap()),
    ));
    let still = save("town", &town.file);
    let sleeping = save("sleeping", &with_boxes(&town.file, start, 500, 0.0));
    let tumbling = save("tumbling", &with_boxes(&town.file, start, 50, 1.5));
    let frozen = [json!({"set": {"level.physics": "off"}})];
    let [load, off, on, sleeping_load, asleep, tumbling_load, awake] = best_of(|| {
        [
            (&still, Vec::new()),
            (&still, [&frozen[..], &play(false)].concat()),
            (&still, play(false)),
            (&sleeping, Vec::new()),
            (&sleeping, play(false)),
            (&tumbling, Vec::new()),
            (&tumbling, play(true)),
        ]
        .map(|(level, lines)| replay_seconds(level, spawn, &lines))
    });
    let base = off - load;
    println!(
        "a step in the town without physics: {:.0} µs",
        base / FRAMES as f64 * 1e6
    );
    for (name, seconds) in [
        ("nothing loose", on - load),
        ("500 sleeping", asleep - sleeping_load),
        ("50 tumbling", awake - tumbling_load),
    ] {
        println!("    {name}: {:.2} times", seconds / base);
    }
}
