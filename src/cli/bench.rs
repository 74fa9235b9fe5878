//! `arcstep bench`: times off-screen stereo frames along the tour.

use std::time::Instant;

use serde::Serialize;

use super::args::{Bench, Common};
use super::bench_play;
use super::options::TextureMode;
use super::tour::FRAME;
use crate::error::Result;
use crate::files::{self, OutputFiles};
use crate::game::{Autopilot, Choice, Game};
use crate::lighting::LevelLights;
use crate::math::Pose;
use crate::player::Input;
use crate::render::{Gpu, RenderContext, SystemVulkan};
use crate::session::Offscreen;
use crate::streaming::BlockingLightBaker;
use crate::terminal::{print, print_json, print_message};

/// The frames that are not timed. The first frames compile shaders in the driver and draw every
/// shadow map.
const WARM_UP_FRAMES: u32 = 3;
/// About how many steps of the simulation a hop takes.
const STEPS_PER_HOP: u32 = 165;

#[derive(Serialize)]
struct Percentiles {
    min: f32,
    p50: f32,
    p99: f32,
}

impl Percentiles {
    fn from_samples(mut values: Vec<f32>) -> Option<Self> {
        values.sort_by(f32::total_cmp);
        let percentile = |fraction: f32| {
            let count = (values.len() as f32 * fraction).ceil() as usize;
            values.get(count.saturating_sub(1)).copied()
        };
        Some(Self {
            min: percentile(0.0)?,
            p50: percentile(0.5)?,
            p99: percentile(0.99)?,
        })
    }
}

/// The measurements of the timed frames. `triangles` and `draws` are totals.
#[derive(Default)]
struct FrameSamples {
    frame_ms: Vec<f32>,
    cpu_ms: Vec<f32>,
    gpu_ms: Vec<f32>,
    overdraw: Vec<f32>,
    triangles: u64,
    draws: u64,
}

#[derive(Serialize)]
struct BenchReport<'a> {
    load_ms: f32,
    light_ms: f32,
    first_light_ms: f32,
    frame_ms: Option<Percentiles>,
    cpu_ms: Option<Percentiles>,
    gpu_ms: Option<Percentiles>,
    triangles_drawn: u64,
    draws: u64,
    overdraw: Option<f32>,
    texture_mb: f32,
    device: &'a str,
}

fn print_report(report: &BenchReport) -> Result<()> {
    print(format_args!("device     {}", report.device))?;
    print(format_args!("load       {:.0} ms", report.load_ms))?;
    print(format_args!(
        "light      {:.0} ms, with a first draft after {:.0} ms",
        report.light_ms, report.first_light_ms
    ))?;
    for (name, spread) in [
        ("frame", &report.frame_ms),
        ("cpu", &report.cpu_ms),
        ("gpu", &report.gpu_ms),
    ] {
        let figures = match spread {
            Some(Percentiles { p50, p99, .. }) => format!("{p50:.2} ms median, {p99:.2} ms p99"),
            None => "this device has no timestamps".into(),
        };
        print(format_args!("{name:<10} {figures}"))?;
    }
    print(format_args!(
        "triangles  {} a frame",
        report.triangles_drawn
    ))?;
    print(format_args!("draws      {} a frame", report.draws))?;
    if let Some(overdraw) = report.overdraw {
        print(format_args!("overdraw   {overdraw:.2} median"))?;
    }
    print(format_args!("textures   {:.1} MB", report.texture_mb))
}

fn elapsed_ms(since: Instant) -> f32 {
    since.elapsed().as_secs_f32() * 1e3
}

/// Runs all but the last of `steps`, and returns the input for that one. The autopilot's planning,
/// and the steps between the frames that are drawn, are not timed, since a player doesn't pay for
/// them.
fn skip_ahead(game: &mut Game, autopilot: &mut Autopilot, steps: u32) -> Result<Input> {
    for _ in 1..steps {
        game.step(&autopilot.next_input(game.player(), FRAME), FRAME)?;
    }
    Ok(autopilot.next_input(game.player(), FRAME))
}

/// Opens the overview, and returns an input whose head looks at its centre.
fn look_at_overview(game: &mut Game) -> Result<Input> {
    /// Seconds that are enough for the view to fade back in from black.
    const FADE_SECONDS: f32 = 1.0;

    let mut input = Input::default();
    game.choose(&[Choice::Overview(true)]);
    game.step(&input, FRAME)?;
    if let (Some(head), Some(overview)) = (&mut input.head, game.overview()) {
        *head = Pose::looking_at(head.position, overview.centre());
    }
    game.step(&input, FADE_SECONDS)?;
    Ok(input)
}

/// The names go where a driver prints its reports, so that the two stay in order.
fn compile_shaders(msaa: u32) -> Result<()> {
    let context = RenderContext::offscreen(&Gpu::new(&SystemVulkan, false)?, 2, msaa)?;
    context.compile_surface_shaders(|name| print_message(format_args!("shader {name}")))
}

pub fn run(bench: &Bench, common: &Common) -> Result<()> {
    let mut setup = common.setup(&bench.level, TextureMode::Decode)?;
    if bench.pipelines {
        return compile_shaders(setup.settings.render.msaa);
    }
    if let Some(next_level) = &bench.play {
        return bench_play::run(setup, bench, next_level);
    }
    setup.will_write(OutputFiles::from_options(&[("--shot", &bench.shot)]))?;
    let settings = Autopilot::settings_for(&setup.settings);
    let started = Instant::now();
    let mut game = setup.load()?.into_game(&settings);
    let level = game.things().level().clone();
    let load_ms = elapsed_ms(started);
    let mut offscreen = Offscreen::new(bench.size, true, settings.render.msaa)?;
    let lights = LevelLights::new(&level);
    let gpu_level = offscreen.upload(&level, &lights, &settings.render)?;
    let sky = setup.sky.as_ref();
    let mut light = BlockingLightBaker::new(offscreen.gpu(), level, lights, sky, &settings.render)?;
    game.step(&Input::default(), FRAME)?;
    let started = Instant::now();
    light.settle(game.head().position)?;
    let light_ms = elapsed_ms(started);
    let first_light_ms = light
        .first_lit
        .map_or(light_ms, |at| (at - started).as_secs_f32() * 1e3);

    let steps_per_frame = (STEPS_PER_HOP * settings.tour.hops / bench.frames).max(1);
    let mut autopilot = Autopilot::default();
    let mut samples = FrameSamples::default();
    let still_input = if bench.overview {
        look_at_overview(&mut game)?
    } else {
        Input::default()
    };
    for frame in 0..WARM_UP_FRAMES + bench.frames {
        let is_timed = frame >= WARM_UP_FRAMES;
        let mut input = still_input;
        if !bench.still && !bench.overview {
            input = skip_ahead(
                &mut game,
                &mut autopilot,
                if is_timed { steps_per_frame } else { 1 },
            )?;
        }
        let started = Instant::now();
        game.step(&input, FRAME)?;
        let step_ms = elapsed_ms(started);
        light.settle(game.output().head.position)?;
        let started = Instant::now();
        offscreen.draw_game(&game, &gpu_level, &light)?;
        let cpu_ms = step_ms + elapsed_ms(started);
        let stats = offscreen.finish()?;
        if is_timed {
            samples.frame_ms.push(step_ms + elapsed_ms(started));
            samples.cpu_ms.push(cpu_ms);
            samples.gpu_ms.extend(stats.gpu_ms);
            samples.overdraw.extend(stats.overdraw);
            samples.triangles += stats.triangles;
            samples.draws += u64::from(stats.draws);
        }
    }
    if let Some(path) = &bench.shot {
        files::write_png(path, &offscreen.read_back()?)?;
    }

    let report = BenchReport {
        load_ms,
        light_ms,
        first_light_ms,
        frame_ms: Percentiles::from_samples(samples.frame_ms),
        cpu_ms: Percentiles::from_samples(samples.cpu_ms),
        gpu_ms: Percentiles::from_samples(samples.gpu_ms),
        triangles_drawn: samples.triangles.div_ceil(bench.frames.into()),
        draws: samples.draws.div_ceil(bench.frames.into()),
        overdraw: Percentiles::from_samples(samples.overdraw).map(|it| it.p50),
        texture_mb: gpu_level.texture_bytes() as f32 / (1 << 20) as f32,
        device: &offscreen.gpu().name,
    };
    if bench.json {
        print_json(&report)
    } else {
        print_report(&report)
    }
}
