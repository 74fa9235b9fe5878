//! What the tests share: scenes, a player, the program, and brute-force geometry.

pub mod brute;
pub mod live;
pub mod program;
pub mod scene;
#[allow(dead_code, reason = "the built-in level uses the rest")]
#[path = "../../../assets/writer.rs"]
pub mod writer;

use std::io::Write;
use std::path::PathBuf;

use arcstep::glam::Vec3;

/// What a test needs from outside, named by an environment variable that tests/run sets. Without it the test says
/// that it did not run, past the harness's capture.
pub fn provided(variable: &str) -> Option<PathBuf> {
    let value = std::env::var_os(variable).filter(|value| !value.is_empty());
    if value.is_none() {
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        assert!(std::env::var_os("ARCSTEP_STRICT").is_none(), "{test} needs {variable}");
        std::io::stderr().write_all(format!("NOT RUN: {test} needs {variable}\n").as_bytes()).unwrap();
    }
    value.map(PathBuf::from)
}

/// Property tests run at full length when `ARCSTEP_LONG` is set.
pub fn rounds(short: usize, long: usize) -> usize {
    if std::env::var_os("ARCSTEP_LONG").is_some() { long } else { short }
}

/// The corpus's files under `prefix`, with their triangle counts.
pub fn corpus(prefix: &str) -> Vec<(PathBuf, u64)> {
    let Some(folder) = provided("ARCSTEP_CORPUS") else { return Vec::new() };
    let index = std::fs::read_to_string(folder.join("INDEX.tsv")).unwrap();
    let rows =
        index.lines().skip(1).filter(|row| row.starts_with(prefix)).map(|row| row.split('\t').collect::<Vec<_>>());
    let files: Vec<_> = rows.map(|row| (folder.join(row[0]), row[1].parse().unwrap())).collect();
    assert!(!files.is_empty());
    files
}

pub fn between(random: &mut fastrand::Rng, low: f32, high: f32) -> f32 {
    low + (high - low) * random.f32()
}

pub fn any_direction(random: &mut fastrand::Rng) -> Vec3 {
    arcstep::Pose::looking(Vec3::ZERO, between(random, 0.0, std::f32::consts::TAU), between(random, -1.2, 1.2))
        .forward()
}

#[track_caller]
pub fn assert_near(found: impl Into<Vec3>, wanted: impl Into<Vec3>, tolerance: f32) {
    let (found, wanted) = (found.into(), wanted.into());
    assert!(found.abs_diff_eq(wanted, tolerance), "found {found}, wanted {wanted}");
}
