//! The frame loop for play in a headset, on OpenXR.

mod actions;
mod attempt;
mod connect;
mod depth_layer;
mod desk_input;
mod dynamic_resolution;
mod failed_call;
mod frame_loop;
mod frame_times;
mod gestures;
mod graphics_session;
mod hand_sample;
mod hands;
mod images;
mod loader;
mod manifest;
mod mirror;
mod mirror_thread;
mod outcome;
mod pacing;
mod play_area;
mod presence;
mod profiles;
mod refresh_rate;
mod remedies;
mod rules;
pub mod session_log;
mod swapchain;
mod waiting;

pub use attempt::{Connection, Patience, connect};
pub use connect::Headset;
pub use loader::RuntimeLoader;

use super::window::{Display, WindowLink};
use crate::error::Result;
use crate::session::{FrameCount, Launch, Session};
use crate::terminal::print_message;
use frame_loop::FrameLoop;
use mirror::Mirror;
use session_log::SessionLog;
use waiting::Failures;

/// Plays in the headset, with a mirror window if one is wanted. Given no headset, it waits for one.
pub fn play(headset: Option<Headset>, size: [u32; 2], launch: Launch) -> Result<()> {
    let wants_mirror = launch.setup.settings.xr.mirror;
    let _log = SessionLog::open();
    let run = |link| run(headset, link, launch).inspect_err(session_log::note_failure);
    if wants_mirror && let Ok(display) = Display::connect() {
        return display.run(size, |link| run(link.ok()));
    }
    run(None)
}

fn run(headset: Option<Headset>, link: Option<WindowLink>, mut launch: Launch) -> Result<()> {
    let mut mirror = Mirror::new(link);
    let settings = &launch.setup.settings;
    let mut failures = Failures::default();
    let first = match headset {
        Some(headset) => {
            headset.announce();
            Some(FrameLoop::new(&headset, &mirror, settings)?)
        }
        None => waiting::wait_for_headset(&mut mirror, settings, &mut failures, || {
            launch.first.check()
        })?,
    };
    let Some(mut frame_loop) = first else {
        return Ok(());
    };
    let mut session = Session::new(launch, frame_loop.render_context())?;
    let mut frame_count = FrameCount::default();
    loop {
        let outcome = frame_loop.run(&mut session, &mut mirror);
        let frames = frame_loop.finish_count();
        frame_count.add(frames);
        match outcome {
            Err(error)
                if session.settings().xr.reconnect
                    && failures.allow_retry(&error, frames.shown) =>
            {
                session_log::note_failure(&error);
                print_message(error.summary())
            }
            outcome => return session.close(outcome, &frame_count),
        }
        frame_loop.destroy();
        frame_loop = match reconnect(&mut session, &mut mirror, &mut failures) {
            Ok(Some(frame_loop)) => frame_loop,
            outcome => return session.close(outcome.map(drop), &frame_count),
        };
    }
}

/// Pauses the game until there is a headset again. Returns `None` if the user gives up.
fn reconnect(
    session: &mut Session,
    mirror: &mut Mirror,
    failures: &mut Failures,
) -> Result<Option<FrameLoop>> {
    if session.should_end() {
        return Ok(None);
    }
    // A runtime that fails at once each time must not be restarted without a delay.
    let notice = "The headset was lost";
    if !waiting::wait_with_notice(waiting::MIN_RETRY_DELAY, notice, mirror, || session.poll())? {
        return Ok(None);
    }
    let settings = session.settings().clone();
    let Some(mut frame_loop) =
        waiting::wait_for_headset(mirror, &settings, failures, || session.poll())?
    else {
        return Ok(None);
    };
    frame_loop.resume(session)?;
    Ok(Some(frame_loop))
}
