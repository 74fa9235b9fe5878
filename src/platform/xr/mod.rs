//! The frame loop for play in a headset, on OpenXR.

mod actions;
mod connect;
mod dynamic_resolution;
mod frame_loop;
mod gestures;
mod hand_sample;
mod hands;
mod loader;
mod manifest;
mod mirror;
mod mirror_thread;
mod profiles;
mod refresh_rate;
mod remedies;
mod rules;
mod swapchain;
mod waiting;

pub use connect::{Headset, Runtime};
pub use loader::RuntimeLoader;
pub use waiting::find_headset;

use super::window::{Display, WindowLink};
use crate::error::Result;
use crate::session::{FrameCount, Launch, Session};
use crate::terminal::print_message;
use frame_loop::FrameLoop;
use mirror::Mirror;

/// Plays in the headset, with a mirror window if one is wanted. Given no headset, it waits for one.
pub fn play(headset: Option<Headset>, size: [u32; 2], launch: Launch) -> Result<()> {
    if launch.setup.settings.xr.mirror
        && let Ok(display) = Display::connect()
    {
        return display.run(size, |link| run(headset, link.ok(), launch));
    }
    run(headset, None, launch)
}

fn run(headset: Option<Headset>, link: Option<WindowLink>, mut launch: Launch) -> Result<()> {
    let mut mirror = Mirror::new(link);
    let settings = &launch.setup.settings;
    let first = match headset {
        Some(headset) => {
            headset.announce();
            Some(FrameLoop::new(&headset, &mirror, settings)?)
        }
        None => waiting::wait_for_headset(&mut mirror, settings, || launch.first.check())?,
    };
    let Some(mut frame_loop) = first else {
        return Ok(());
    };
    let mut session = Session::new(launch, frame_loop.render_context())?;
    let mut frame_count = FrameCount::default();
    loop {
        let outcome = frame_loop.run(&mut session, &mut mirror);
        frame_count.add(&frame_loop.frame_count);
        match outcome {
            Err(loss) if rules::is_runtime_loss(&loss) && session.settings().xr.reconnect => {
                print_message(loss.summary())
            }
            outcome => return session.close(outcome, &frame_count),
        }
        frame_loop.destroy();
        frame_loop = match reconnect(&mut session, &mut mirror) {
            Ok(Some(frame_loop)) => frame_loop,
            outcome => return session.close(outcome.map(drop), &frame_count),
        };
    }
}

/// Pauses the game until there is a headset again. Returns `None` if the user gives up.
fn reconnect(session: &mut Session, mirror: &mut Mirror) -> Result<Option<FrameLoop>> {
    if session.should_end() {
        return Ok(None);
    }
    // A runtime that fails at once each time must not be restarted without a delay.
    let notice = "The headset was lost";
    if !waiting::wait_with_notice(waiting::MIN_RETRY_DELAY, notice, mirror, || session.poll())? {
        return Ok(None);
    }
    let settings = session.settings().clone();
    let Some(mut frame_loop) = waiting::wait_for_headset(mirror, &settings, || session.poll())?
    else {
        return Ok(None);
    };
    frame_loop.resume(session)?;
    Ok(Some(frame_loop))
}
