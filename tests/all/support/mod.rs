//! What the tests share: levels, a player, the program, and brute-force geometry.

pub mod brute_force;
pub mod fbx;
pub mod house;
pub mod ifc;
pub mod incremental_script;
pub mod liar;
pub mod lighting;
pub mod live;
pub mod miniature;
pub mod monado;
pub mod program;
pub mod random_level;
pub mod slits;
pub mod stairs;
pub mod test_level;
pub mod verdict_oracle;
pub mod walk_oracle;

#[path = "../../../assets/writer.rs"]
pub mod writer;

use std::f32::consts::{PI, TAU};
use std::path::PathBuf;

use arcstep::glam::Vec3;

// A test that needs something from outside is marked `test_with::env`, and is ignored unless that
// variable is set when the tests are built. Naming the variables here makes cargo build them again
// when one changes.
const _: [Option<&str>; 7] = [
    option_env!("ARCSTEP_PHYSICS"),
    option_env!("ARCSTEP_CORPUS"),
    option_env!("ARCSTEP_VULKAN"),
    option_env!("ARCSTEP_X11"),
    option_env!("ARCSTEP_WAYLAND"),
    option_env!("ARCSTEP_MONADO"),
    option_env!("ARCSTEP_WINDOWS"),
];

/// The path in an environment variable, which must be set.
pub fn env_path(variable: &str) -> PathBuf {
    std::env::var_os(variable)
        .unwrap_or_else(|| panic!("this test needs {variable}"))
        .into()
}

/// The iteration count of a property test: `long` when `ARCSTEP_LONG` is set, else `short`.
pub fn iteration_count(short: usize, long: usize) -> usize {
    if std::env::var_os("ARCSTEP_LONG").is_some() {
        long
    } else {
        short
    }
}

/// The corpus's files under `prefix`, with their triangle counts.
pub fn corpus(prefix: &str) -> Vec<(PathBuf, u64)> {
    let folder = env_path("ARCSTEP_CORPUS");
    let index = std::fs::read_to_string(folder.join("INDEX.tsv")).unwrap();
    let rows = index
        .lines()
        .skip(1)
        .filter(|row| row.starts_with(prefix))
        .map(|row| row.split('\t').collect::<Vec<_>>());
    let files: Vec<_> = rows
        .map(|row| (folder.join(row[0]), row[1].parse().unwrap()))
        .collect();
    assert!(!files.is_empty());
    files
}

pub fn random_between(random: &mut fastrand::Rng, low: f32, high: f32) -> f32 {
    low + (high - low) * random.f32()
}

pub fn random_direction(random: &mut fastrand::Rng) -> Vec3 {
    arcstep::Pose::looking(
        Vec3::ZERO,
        random_between(random, 0.0, TAU),
        random_between(random, -1.2, 1.2),
    )
    .forward()
}

#[track_caller]
pub fn assert_near(found: impl Into<Vec3>, wanted: impl Into<Vec3>, tolerance: f32) {
    let found = found.into();
    let wanted = wanted.into();
    assert!(
        found.abs_diff_eq(wanted, tolerance),
        "found {found}, wanted {wanted}"
    );
}

#[track_caller]
pub fn assert_angle(found: f32, wanted: f32) {
    assert!(
        ((found - wanted + PI).rem_euclid(TAU) - PI).abs() < 1e-3,
        "found {found}, wanted {wanted}"
    );
}
