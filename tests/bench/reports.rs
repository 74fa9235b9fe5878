//! Figures that are read from logs: those of the shaders from Mesa's Radeon compiler, and those of
//! the bake's stages.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use crate::program::{PROGRAM, command};

const RADEON_DRIVERS: [&str; 2] = [
    "/usr/share/vulkan/icd.d/radeon_icd.json",
    "/usr/share/vulkan/icd.d/radeon_icd.x86_64.json",
];

fn log_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{log}");
    log
}

/// The registers and instructions of each pixel shader on an RDNA 2 GPU, which need not be there.
pub fn shaders() {
    let Some(driver) = RADEON_DRIVERS.into_iter().find(|it| Path::new(it).exists()) else {
        return println!("NOT RUN: the part on shaders needs Mesa's Radeon driver");
    };
    let log = log_of(Command::new(PROGRAM).args(["bench", "--pipelines"]).envs([
        ("VK_DRIVER_FILES", driver),
        ("RADV_FORCE_FAMILY", "navi21"),
        ("RADV_DEBUG", "shaderstats,nocache"),
    ]));
    for report in log.split("arcstep: shader ").skip(1) {
        let (name, _) = report.split_once('\n').unwrap();
        let (_, pixel_shader) = report.split_once("Pixel Shader").unwrap();
        let [registers, waves, instructions] =
            ["VGPRs: ", "Subgroups per SIMD: ", "Instructions: "].map(|key| {
                pixel_shader
                    .lines()
                    .find_map(|line| line.strip_prefix(key))
                    .unwrap()
            });
        println!(
            "shader {name}: {registers} registers, {waves} waves, {instructions} instructions"
        );
    }
    let spills = log
        .lines()
        .filter(|line| line.starts_with("Spilled") && !line.ends_with(": 0"));
    println!("shaders that spill: {}", spills.count());
}

/// The longest task of each stage of a level's bake, as a share of all the work.
pub fn bake_stages(name: &str, level: &Path) {
    let home = tempfile::tempdir().unwrap();
    let log = log_of(
        command(level, "bench --still --frames 1 --size 8x8")
            .env("XDG_CACHE_HOME", home.path())
            .env("RUST_LOG", "arcstep::lighting=debug"),
    );
    let mut stages = BTreeMap::<&str, (f64, f64)>::new();
    for (stage, times) in log
        .lines()
        .filter_map(|it| it.split_once("stage ")?.1.split_once(": "))
    {
        let mut times = times.split(' ').filter_map(|word| word.parse::<f64>().ok());
        let (work, longest) = stages.entry(stage).or_default();
        *work += times.next().unwrap();
        *longest = longest.max(times.next().unwrap());
    }
    let total: f64 = stages.values().map(|it| it.0).sum();
    println!("bake of {name}: {total:.0} ms of work");
    for (stage, (work, longest)) in stages {
        println!(
            "  {stage}: {work:.0} ms; its longest task is {:.1}% of the bake",
            100.0 * longest / total
        );
    }
}
