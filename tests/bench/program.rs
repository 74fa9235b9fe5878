//! Runs the program on a level, for its report, its time or its memory.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::writer::Gltf;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_arcstep");

/// Writes a level to the target folder, where it stays for use with a profiler.
pub fn save(name: &str, file: &Gltf) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.glb"));
    std::fs::write(&path, file.glb()).unwrap();
    path
}

pub fn command(level: &Path, arguments: &str) -> Command {
    let mut command = Command::new(PROGRAM);
    command.args(arguments.split_whitespace()).arg(level);
    command
}

pub fn report_of(mut command: Command) -> Value {
    let output = command.output().unwrap();
    serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
}

/// The minimum of each measurement over five interleaved rounds.
pub fn best_of<const N: usize>(round: impl Fn() -> [f64; N]) -> [f64; N] {
    let rounds = [(); 5].map(|()| round());
    std::array::from_fn(|which| {
        rounds
            .iter()
            .map(|round| round[which])
            .fold(f64::MAX, f64::min)
    })
}

/// The peak resident memory of a command, in MB.
pub fn peak_memory(mut command: Command) -> f64 {
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut peak = 0.0;
    while child.try_wait().unwrap().is_none() {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        peak = status
            .lines()
            .find_map(|line| {
                line.strip_prefix("VmHWM:")?
                    .trim_end_matches("kB")
                    .trim()
                    .parse()
                    .ok()
            })
            .unwrap_or(peak);
        std::thread::sleep(std::time::Duration::from_micros(200));
    }
    peak * 1024.0 / 1e6
}

/// Pass this as the view to measure the overview.
pub const OVERVIEW: &str = "overview";

/// The cost and the image of one rendered view.
pub struct FrameMeasurement {
    /// The frame time in milliseconds, the best of three.
    pub ms: f64,
    pub cpu_ms: f64,
    pub triangles: f64,
    screenshot: image::RgbImage,
}

impl FrameMeasurement {
    pub fn percent_differing_from(&self, other: &Self) -> f64 {
        let pairs = self.screenshot.pixels().zip(other.screenshot.pixels());
        let differing = pairs.filter(|(a, b)| (0..3).any(|i| a[i].abs_diff(b[i]) > 16));
        100.0 * differing.count() as f64 / self.screenshot.pixels().len() as f64
    }
}

/// Measures a view with `arcstep bench`. `switches` are settings of the group `render`.
pub fn measure_frame(
    level: &Path,
    view: Option<&str>,
    switches: &[(&str, bool)],
) -> FrameMeasurement {
    let shot = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!(
        "{}-{}-{}.png",
        level.file_stem().unwrap().display(),
        view.unwrap_or("spawn"),
        switches[0].1
    ));
    let mut command = command(level, "bench --json --still --size 512x512 --frames 3");
    match view {
        Some(OVERVIEW) => command.arg("--overview"),
        Some(place) => command.args(["--spawn", place]),
        None => &mut command,
    }
    .arg("--set=render.indirect=false")
    .args(
        switches
            .iter()
            .map(|(key, is_on)| format!("--set=render.{key}={is_on}")),
    )
    .arg("--shot")
    .arg(&shot);
    let report = report_of(command);
    FrameMeasurement {
        ms: report["frame_ms"]["min"].as_f64().unwrap(),
        cpu_ms: report["cpu_ms"]["min"].as_f64().unwrap(),
        triangles: report["triangles_drawn"].as_f64().unwrap(),
        screenshot: image::open(shot).unwrap().into_rgb8(),
    }
}
