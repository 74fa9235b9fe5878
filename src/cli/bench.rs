//! `arcstep bench`: off-screen stereo frames along the tour.

use std::time::Instant;

use serde::Serialize;

use super::args::{Bench, Common};
use super::tour::FRAME;
use crate::app::Autopilot;
use crate::error::Result;
use crate::files;
use crate::frontend::terminal::{print, print_json};
use crate::frontend::{offscreen::Offscreen, painter::Scene};

/// The first frames build shaders in the driver and draw every shadow map.
const WARM_UP: u32 = 3;
/// About how many steps of the simulation a hop takes.
const STEPS_PER_HOP: u32 = 165;

#[derive(Serialize)]
struct Spread {
    min: f32,
    p50: f32,
    p99: f32,
}

impl Spread {
    fn of(mut values: Vec<f32>) -> Option<Self> {
        values.sort_by(f32::total_cmp);
        let rank = |share: f32| values.get(((values.len() as f32 * share).ceil() as usize).saturating_sub(1)).copied();
        Some(Self { min: rank(0.0)?, p50: rank(0.5)?, p99: rank(0.99)? })
    }
}

#[derive(Serialize)]
struct Report {
    load_ms: f32,
    frame_ms: Option<Spread>,
    cpu_ms: Option<Spread>,
    gpu_ms: Option<Spread>,
    triangles_drawn: u64,
    draws: u64,
    device: String,
}

fn milliseconds(since: Instant) -> f32 {
    since.elapsed().as_secs_f32() * 1e3
}

pub fn run(bench: &Bench, common: &Common) -> Result<()> {
    let mut setup = common.setup(bench.level.clone(), true)?;
    setup.will_write(files::Outputs::named(&[("--shot", &bench.shot)]))?;
    let began = Instant::now();
    let (level, mut simulation) = setup.load_for_play()?;
    let load_ms = milliseconds(began);
    let mut offscreen = Offscreen::new(bench.size, true, setup.settings.render.msaa)?;
    let drawn = offscreen.upload(&level)?;

    let stride = (STEPS_PER_HOP * setup.settings.tour.hops / bench.frames).max(1);
    let (mut autopilot, mut times, mut triangles, mut draws) = (Autopilot::default(), [const { Vec::new() }; 3], 0, 0);
    for frame in 0..WARM_UP + bench.frames {
        let mut input = crate::Input::default();
        // The autopilot's planning, and the steps between the frames that are drawn, are not a player's cost.
        for step in (0..if frame < WARM_UP { 1 } else { stride }).rev().filter(|_| !bench.still) {
            input = autopilot.steer(simulation.player(), FRAME);
            if step > 0 {
                simulation.step(&input, FRAME)?;
            }
        }
        let began = Instant::now();
        simulation.step(&input, FRAME)?;
        offscreen.draw(&Scene::of(&simulation, &drawn, true), simulation.output().head)?;
        let cpu_ms = milliseconds(began);
        let stats = offscreen.finish()?;
        if frame >= WARM_UP {
            times
                .iter_mut()
                .zip([Some(milliseconds(began)), Some(cpu_ms), stats.gpu_ms])
                .for_each(|(list, time)| list.extend(time));
            (triangles, draws) = (triangles + stats.triangles, draws + u64::from(stats.draws));
        }
    }
    bench.shot.iter().try_for_each(|path| files::write_png(path, &offscreen.picture()?))?;

    let [frame_ms, cpu_ms, gpu_ms] = times.map(Spread::of);
    let (frames, device) = (u64::from(bench.frames), offscreen.device_name().to_owned());
    let report = Report {
        load_ms,
        frame_ms,
        cpu_ms,
        gpu_ms,
        triangles_drawn: triangles.div_ceil(frames),
        draws: draws.div_ceil(frames),
        device,
    };
    if bench.json {
        return print_json(&report);
    }
    print(format_args!("device     {}\nload       {load_ms:.0} ms", report.device))?;
    for (name, spread) in [("frame", &report.frame_ms), ("cpu", &report.cpu_ms), ("gpu", &report.gpu_ms)] {
        let figures = spread.as_ref().map(|Spread { p50, p99, .. }| format!("{p50:.2} ms median, {p99:.2} ms p99"));
        print(format_args!("{name:<10} {}", figures.as_deref().unwrap_or("this device has no timestamps")))?;
    }
    print(format_args!("triangles  {} a frame\ndraws      {} a frame", report.triangles_drawn, report.draws))
}
