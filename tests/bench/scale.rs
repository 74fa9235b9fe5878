//! How time and memory scale with very many of one thing.

use std::path::Path;
use std::time::Instant;

use serde_json::Value;

use crate::program::{best_of, command, measure_frame, peak_memory, report_of, save};
use crate::stress_levels;

pub const PARTS: [(&str, fn()); 7] = [
    ("ifc", ifc),
    ("parts", parts),
    ("instances", instances),
    ("anchors", anchors),
    ("textures", textures),
    ("rooms", rooms),
    ("audit", audit),
];

fn bench(level: &Path, options: &str) -> Value {
    let arguments = format!("bench --json --still --set=render.indirect=false {options}");
    report_of(command(level, &arguments))
}

fn ifc() {
    // About 10 MB and 100 MB.
    let levels = [1400, 14_000].map(|storeys| {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("tower-{storeys}.ifc"));
        std::fs::write(&path, crate::ifc::tower(storeys).text()).unwrap();
        path
    });
    for level in levels {
        let started = Instant::now();
        let memory = peak_memory(command(&level, "info"));
        println!(
            "info on an IFC file of {:.0} MB: {:.1} s, {memory:.0} MB",
            level.metadata().unwrap().len() as f64 / 1e6,
            started.elapsed().as_secs_f64()
        );
    }
}

fn parts() {
    for (materials, colours) in [(10, 10), (200_000, 50)] {
        let level = save(
            &format!("parts-{materials}"),
            &stress_levels::parts(materials, colours),
        );
        let memory = peak_memory(command(&level, "info"));
        let file = level.metadata().unwrap().len() as f64 / 1e6;
        println!("parts in {materials} materials: a file of {file:.0} MB, info {memory:.0} MB");
        let report = bench(&level, "--size 512x512 --frames 3");
        println!("    {} draws", report["draws"]);
    }
}

fn compare_cpu_time_at_10x(name: &str, levels: [&Path; 2]) {
    let cpu_ms = |level| {
        let report = bench(level, "--size 256x256 --frames 20");
        report["cpu_ms"]["p50"].as_f64().unwrap()
    };
    let [few, many] = best_of(|| levels.map(cpu_ms));
    println!(
        "CPU time a frame, {name}: {many:.2} ms against {few:.2} ms with a tenth: {:.1} times",
        many / few
    );
}

fn instances() {
    let [few, many] = [100_000, 1_000_000].map(|count| {
        save(
            &format!("instances-{count}"),
            &stress_levels::instances(count),
        )
    });
    compare_cpu_time_at_10x("1,000,000 instances", [&few, &many]);
}

fn anchors() {
    let [few, many] = [1000, 10_000]
        .map(|count| save(&format!("anchors-{count}"), &stress_levels::anchors(count)));
    compare_cpu_time_at_10x("10,000 anchors", [&few, &many]);
}

fn textures() {
    let level = save("gallery", &stress_levels::gallery());
    let memory = peak_memory(command(&level, "info"));
    let cache = tempfile::tempdir().unwrap();
    let mut run = command(&level, "bench --json --still --frames 1 --size 512x512");
    run.arg("--set=render.indirect=false")
        .env("XDG_CACHE_HOME", cache.path());
    let [first, cached] = [(); 2].map(|()| {
        let started = Instant::now();
        let report: Value = serde_json::from_slice(&run.output().unwrap().stdout).unwrap();
        (started.elapsed().as_secs_f64(), report)
    });
    let gpu_mb = cached.1["texture_mb"].as_f64().unwrap();
    let rgba_mb = 40.0 * 64.0 * 4.0 / 3.0;
    println!(
        "forty textures: info {memory:.0} MB; {gpu_mb:.0} MB on the GPU, {:.1}% of RGBA; \
         loaded in {:.1} s, sharp in {:.0} s, and from the cache in {:.1} s",
        100.0 * gpu_mb / rgba_mb,
        cached.1["load_ms"].as_f64().unwrap() / 1e3,
        first.0,
        cached.0
    );
    let other_mb = peak_memory(run) - gpu_mb * 1.048_576;
    println!(
        "    bench takes {other_mb:.0} MB beside the textures, if those are in its own memory"
    );
}

fn rooms() {
    let level = save("building-10", &stress_levels::building(10));
    let views = [
        ("towards its door", "2.5,12,2,0"),
        ("along the building", "2.5,12,2,-90"),
        ("towards its window", "2.5,12,2,180"),
        ("in the corridor", "1,12,0,-90"),
    ];
    for (name, spawn) in views {
        let frames = |occlusion| measure_frame(&level, Some(spawn), &[("occlusion", occlusion)]);
        let [culled, baseline] = [true, false].map(frames);
        println!(
            "a room, {name}: {:.1}% of the triangles, {:.3}% of pixels differ, \
             CPU {:.2} ms against {:.2} ms",
            100.0 * culled.triangles / baseline.triangles,
            culled.percent_differing_from(&baseline),
            culled.cpu_ms,
            baseline.cpu_ms
        );
    }
}

fn audit() {
    let levels = [10, 100].map(|storeys| {
        save(
            &format!("building-{storeys}"),
            &stress_levels::building(storeys),
        )
    });
    let seconds = |level: &std::path::PathBuf| {
        let started = Instant::now();
        report_of(command(level, "audit --json"));
        started.elapsed().as_secs_f64()
    };
    let [low, high] = best_of(|| levels.each_ref().map(seconds));
    println!(
        "audit of 100 storeys: {high:.1} s against {low:.1} s for 10: {:.1} times",
        high / low
    );
}
