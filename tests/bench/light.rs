//! What baked light and lamp shadows cost, against the same runs without them.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::Value;

use crate::program::{best_of, command, peak_memory, report_of};

const UNBAKED: &str = "--set=render.indirect=false";
const UNSHADOWED: &str = "--set=render.lamp_shadows=false";

/// A level to measure, and where to stand in it.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub name: &'a str,
    pub level: &'a Path,
    pub spawn: &'a str,
}

impl Case<'_> {
    /// A command that runs with `home` for its cache and settings, so with none of the user's.
    fn command(&self, arguments: &str, home: &Path) -> Command {
        let mut command = command(self.level, arguments);
        command.arg(format!("--spawn={}", self.spawn));
        command
            .env("XDG_CACHE_HOME", home)
            .env("XDG_CONFIG_HOME", home);
        command
    }

    fn report(&self, arguments: &str, home: &Path) -> Value {
        let arguments = format!("bench --json --still {arguments}");
        report_of(self.command(&arguments, home))
    }

    /// The seconds from starting the program until its window has shown the level.
    fn time_to_first_frame(&self, options: &str) -> f64 {
        let home = tempfile::tempdir().unwrap();
        let mut command = self.command(
            &format!("--mode desktop --size 512x512 {options}"),
            home.path(),
        );
        command.env("RUST_LOG", "arcstep::platform=debug");
        let started = Instant::now();
        let mut child = command
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().contains("the first frame of play")));
        let seconds = started.elapsed().as_secs_f64();
        child.kill().unwrap();
        child.wait().unwrap();
        seconds
    }
}

pub fn compare_with_unbaked(subject: Case) {
    let name = subject.name;
    let home = tempfile::tempdir().unwrap();
    let frame = |options: &str| {
        let report = subject.report(&format!("--size 512x512 --frames 4 {options}"), home.path());
        report["frame_ms"]["min"].as_f64().unwrap()
    };
    let [lit, plain] = best_of(|| [frame(""), frame(&format!("{UNBAKED} {UNSHADOWED}"))]);
    println!(
        "settled frame, {name}: {lit:.0} ms against {plain:.0} ms: {:.2} times",
        lit / plain
    );
    let cached = subject.report("--size 8x8 --frames 1", home.path())["light_ms"]
        .as_f64()
        .unwrap();
    let [cold] = best_of(|| [cold_bake_ms(subject)]);
    println!("light, {name}: settles in {cold:.0} ms, and in {cached:.0} ms from the cache");
    if std::env::var_os("DISPLAY").is_none() {
        return println!("NOT RUN: the first frame needs a display");
    }
    let [lit, plain] =
        best_of(|| ["", UNBAKED].map(|options| subject.time_to_first_frame(options) * 1e3));
    println!(
        "first frame, {name}: {lit:.0} ms against {plain:.0} ms: {:.2} times",
        lit / plain
    );
}

/// The milliseconds that the bake takes with an empty cache.
fn cold_bake_ms(subject: Case) -> f64 {
    let home = tempfile::tempdir().unwrap();
    subject.report("--size 8x8 --frames 1", home.path())["light_ms"]
        .as_f64()
        .unwrap()
}

pub fn compare_level_sizes(large: Case, small: Case) {
    let [slow, fast] = best_of(|| [large, small].map(cold_bake_ms));
    let [with, without] = ["", UNBAKED].map(|options| {
        let home = tempfile::tempdir().unwrap();
        let arguments = format!("bench --still --size 8x8 --frames 1 {options}");
        peak_memory(large.command(&arguments, home.path()))
    });
    println!(
        "light, {}: settles in {slow:.0} ms, {:.2} times the {}'s; {with:.0} MB at the peak, \
         against {without:.0} MB without it",
        large.name,
        slow / fast,
        small.name
    );
}
