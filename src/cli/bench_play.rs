//! `arcstep bench --play`: times the frame thread of a real session, off screen, through all that
//! happens beside it.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::args::Bench;
use super::tour::FRAME;
use crate::error::{Error, Result};
use crate::game::{Autopilot, Choice, Game, GameEvent, Manipulation};
use crate::jobs::Job;
use crate::overlay::UiState;
use crate::player::{Event, Input};
use crate::record::JournalFiles;
use crate::render::{Gpu, RenderContext, RenderTarget, SystemVulkan, View};
use crate::session::{FrameRecorder, Launch, Session};
use crate::streaming::{PendingLoad, Setup};
use crate::terminal::{print, print_json};

const HOPS: usize = 10;
/// The frames that are played after whatever a phase waits for, in which its aftermath shows.
const SETTLING_FRAMES: usize = 60;
/// A phase that has not ended after this long never will.
const PHASE_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Serialize)]
struct Phase {
    name: &'static str,
    frames: usize,
    median_ms: f32,
    longest_ms: f32,
    /// The longest frame without the time in which the system ran something else. `None` where the
    /// system does not tell.
    longest_own_ms: Option<f32>,
}

/// The calling thread's time on a core so far, and how often it has waited for something.
#[cfg(target_os = "linux")]
fn thread_usage() -> Option<(Duration, libc::c_long)> {
    // SAFETY: all zeros are valid for both structs, which the calls fill.
    unsafe {
        let (mut time, mut usage) = std::mem::zeroed::<(libc::timespec, libc::rusage)>();
        libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time);
        libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
        Some((
            Duration::new(time.tv_sec as u64, time.tv_nsec as u32),
            usage.ru_nvcsw,
        ))
    }
}

#[cfg(not(target_os = "linux"))]
fn thread_usage() -> Option<(Duration, i64)> {
    None
}

#[derive(Serialize)]
struct PlayReport {
    phases: Vec<Phase>,
    hops: usize,
    largest_upload_mb: f32,
}

/// Fields drop in order: what draws, then the session.
struct Player {
    recorder: FrameRecorder,
    target: Arc<RenderTarget>,
    session: Session,
    input: Input,
    /// The frame thread's time for each frame of the current phase.
    times: Vec<f32>,
    longest_own: Option<Duration>,
    phases: Vec<Phase>,
}

impl Player {
    /// Plays one frame, at a headset's rate at most. The wait for the GPU is not timed.
    fn frame(&mut self) -> Result<()> {
        let Self {
            recorder,
            session,
            target,
            ..
        } = self;
        let (began, before) = (Instant::now(), thread_usage());
        session.poll()?;
        session.step(&self.input, FRAME)?;
        let eyes = View::stereo(session.window_camera(), target.size);
        let views = &eyes[..recorder.renderer.context.view_count as usize];
        let ui = UiState {
            headset: true,
            ..UiState::default()
        };
        let settings = &session.settings().render;
        recorder.record(target.full_region(), views, settings, |frame| {
            session.compose(frame, ui)
        })?;
        recorder.renderer.submit(views, None)?;
        let elapsed = began.elapsed();
        self.times.push(elapsed.as_secs_f32() * 1e3);
        // A frame that has waited, as for a lock, answers for all of its time.
        let own = before.zip(thread_usage()).map(|((cpu, waits), after)| {
            if after.1 == waits {
                after.0 - cpu
            } else {
                elapsed
            }
        });
        self.longest_own = self.longest_own.max(own);
        recorder.renderer.wait_for_last_frame()?;
        std::thread::sleep(Duration::from_secs_f32(FRAME).saturating_sub(began.elapsed()));
        Ok(())
    }

    fn play_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) -> Result<()> {
        let began = Instant::now();
        while !is_done(self) {
            if began.elapsed() > PHASE_TIMEOUT {
                return Err(Error::machine(
                    "a phase of the benchmark did not end",
                    "try a smaller --size",
                ));
            }
            self.frame()?;
        }
        Ok(())
    }

    fn settle(&mut self) -> Result<()> {
        (0..SETTLING_FRAMES).try_for_each(|_| self.frame())
    }

    fn end_phase(&mut self, name: &'static str) -> Result<()> {
        self.settle()?;
        let mut times = std::mem::take(&mut self.times);
        times.sort_by(f32::total_cmp);
        self.phases.push(Phase {
            name,
            frames: times.len(),
            median_ms: times[times.len() / 2],
            longest_ms: times[times.len() - 1],
            longest_own_ms: self.longest_own.take().map(|own| own.as_secs_f32() * 1e3),
        });
        Ok(())
    }

    /// Returns how many hops the level had room for.
    fn hop(&mut self) -> Result<usize> {
        let mut autopilot = Autopilot::default();
        let mut hops = 0;
        // The autopilot sets off from an arrival.
        self.session.choose(Choice::Restart);
        self.play_until(|player| {
            let Some(game) = player.session.game() else {
                return true;
            };
            let is_hop =
                |event: &&GameEvent| matches!(event, GameEvent::Player(Event::Teleport(_)));
            hops += game.events().iter().filter(is_hop).count();
            player.input = autopilot.next_input(game.player(), FRAME);
            hops >= HOPS || autopilot.is_stuck()
        })?;
        self.input.right.trigger = 0.0;
        Ok(hops)
    }

    /// Opens the overview, looks at it, changes its storey, zooms into it and closes it.
    fn use_overview(&mut self) -> Result<()> {
        self.session.choose(Choice::Overview(true));
        self.play_until(|player| player.session.game().and_then(Game::overview).is_some())?;
        let overview = self.session.game().and_then(Game::overview);
        let about = overview
            .map(|overview| overview.centre())
            .unwrap_or_default();
        self.input.head =
            (self.input.head).map(|head| crate::math::Pose::looking_at(head.position, about));
        let zoom = Manipulation {
            about,
            zoom: 4.0,
            ..Manipulation::default()
        };
        for choice in [
            Choice::Storey(-1),
            Choice::Model(zoom),
            Choice::Overview(false),
        ] {
            self.settle()?;
            self.session.choose(choice);
        }
        Ok(())
    }

    /// Inspects what the hand points at, and hides all of one material.
    fn use_inspector(&mut self) -> Result<()> {
        self.session.choose(Choice::Inspect(true));
        self.settle()?;
        self.session
            .choose(Choice::Mark("materials[1]".into(), "noimp".into()));
        self.session.choose(Choice::Inspect(false));
        self.play_through_load()
    }

    fn play_through_load(&mut self) -> Result<()> {
        let loads = self.session.loads;
        self.play_until(|player| player.session.loads > loads && player.session.has_settled())
    }
}

pub fn run(mut setup: Setup, bench: &Bench, next_level: &Path) -> Result<()> {
    setup.settings.exhibit = Default::default();
    setup.is_unlisted = true;
    setup.settings.audio.volume = 0.0;
    // Play only warns of a level that it can't open, and would wait for it in vain.
    Setup {
        level: vec![next_level.to_owned()],
        spawn: None,
        ..setup.clone()
    }
    .load()?;
    // A software driver's threads inherit a job's priority, so its drawing yields to the frames.
    let opening = Job::service("software driver", |_| Gpu::new(&SystemVulkan, false));
    let gpu = opening
        .wait(Duration::MAX)
        .expect("a job ends with a result")?;
    let view_count = if gpu.caps.reliable_multiview { 2 } else { 1 };
    let context = RenderContext::offscreen(&gpu, view_count, setup.settings.render.msaa)?;
    let launch = Launch {
        first: PendingLoad::with_head_start(&setup)?,
        setup,
        files: JournalFiles::default(),
        demo: false,
    };
    let mut player = Player {
        recorder: FrameRecorder::new(&context)?,
        target: RenderTarget::offscreen(&context, bench.size)?,
        session: Session::new(launch, &context)?,
        input: Input::default(),
        times: Vec::new(),
        longest_own: None,
        phases: Vec::new(),
    };
    player.play_until(|player| player.session.has_settled())?;
    player.end_phase("first bake")?;
    player.end_phase("still")?;
    let hops = player.hop()?;
    player.end_phase("hops")?;
    player.session.reload();
    player.play_through_load()?;
    player.end_phase("reload")?;
    player.use_overview()?;
    player.end_phase("overview")?;
    player.use_inspector()?;
    player.end_phase("a mark")?;
    player.session.open(vec![next_level.to_owned()]);
    player.play_through_load()?;
    player.end_phase("change of level")?;

    let report = PlayReport {
        phases: player.phases,
        hops,
        largest_upload_mb: gpu.largest_upload.load(Ordering::Relaxed) as f32 / (1 << 20) as f32,
    };
    if bench.json {
        return print_json(&report);
    }
    for Phase {
        name,
        frames,
        median_ms,
        longest_ms,
        ..
    } in report.phases
    {
        print(format_args!(
            "{name:<16} {median_ms:.2} ms median, {longest_ms:.2} ms longest of {frames}"
        ))?;
    }
    print(format_args!(
        "{:<16} {:.1} MB at most in one submission",
        "uploads", report.largest_upload_mb
    ))
}
