//! The frame thread's longest frames, while levels are baked, reloaded, cut open, marked and changed.

use std::path::PathBuf;

use serde_json::Value;

use crate::program::{command, report_of, save};
use crate::{levels, stress_levels};

/// No frame may take longer than this many median frames of standing still, or these milliseconds.
const MAX_RATIO: f64 = 3.0;
const MIN_LIMIT_MS: f64 = 2.0;

pub fn run() {
    let mut all = vec![
        save("town", &levels::town("town", 1).file),
        save("gallery", &stress_levels::gallery()),
    ];
    match std::env::var_os("ARCSTEP_BUILDINGS") {
        Some(folder) => all.insert(1, PathBuf::from(folder).join("institute.glb")),
        None => println!("NOT RUN: the part on a building needs ARCSTEP_BUILDINGS"),
    }
    let cache = tempfile::tempdir().unwrap();
    for (level, next) in all.iter().zip(all.iter().cycle().skip(1)) {
        let reports = [(); 5].map(|()| {
            // Textures stay cached, which makes their uploads follow one another most closely.
            std::fs::remove_dir_all(cache.path().join("arcstep/light")).ok();
            let mut run = command(level, "bench --json --size 16x16");
            run.arg("--play")
                .arg(next)
                .env("XDG_CACHE_HOME", cache.path());
            let report = report_of(run);
            assert_eq!(report["hops"], 10);
            report
        });
        let over_runs = |figure: &dyn Fn(&Value) -> &Value, pick: fn(f64, f64) -> f64| {
            reports
                .iter()
                .map(|report| figure(report).as_f64().unwrap())
                .reduce(pick)
                .unwrap()
        };
        let phases = reports[0]["phases"].as_array().unwrap();
        let still = phases
            .iter()
            .position(|phase| phase["name"] == "still")
            .unwrap();
        let median = over_runs(&|report| &report["phases"][still]["median_ms"], f64::min);
        let limit = (MAX_RATIO * median).max(MIN_LIMIT_MS);
        println!(
            "frame thread, {}: {median:.2} ms standing still, so a limit of {limit:.2} ms; \
             at most {:.1} MB in one upload",
            level.file_stem().unwrap().display(),
            over_runs(&|report| &report["largest_upload_mb"], f64::max)
        );
        for (index, phase) in phases.iter().enumerate() {
            let longest = over_runs(&|report| &report["phases"][index]["longest_ms"], f64::min);
            let own = over_runs(
                &|report| &report["phases"][index]["longest_own_ms"],
                f64::min,
            );
            println!(
                "    {}: longest {longest:.2} ms, {:.2} of the limit; its own time {own:.2} ms, {:.2}",
                phase["name"].as_str().unwrap(),
                longest / limit,
                own / limit
            );
        }
    }
}
