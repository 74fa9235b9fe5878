//! The headset's loop, on OpenXR.

mod actions;
mod connect;
mod entrance;
mod eyes;
mod frames;
mod gestures;
mod hands;
mod manifest;
mod mirror;
mod profiles;
mod projector;
mod rate;
mod remedies;
mod resolution;
mod rules;
mod sighting;
mod waiting;

pub use connect::{Headset, Runtime};
pub use entrance::Entrance;
pub use waiting::find_headset;

use super::window::{Display, WindowLink};
use crate::error::Result;
use crate::session::{FrameCount, Launch, Session};
use crate::terminal::say;
use frames::Frames;
use mirror::Mirror;

/// Without a headset, it waits for one.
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
            Some(Frames::new(&headset, &mirror, settings)?)
        }
        None => waiting::until_one_comes(&mut mirror, settings, || launch.first.check())?,
    };
    let Some(mut frames) = first else {
        return Ok(());
    };
    let mut session = Session::new(launch, frames.pass())?;
    let mut count = FrameCount::default();
    loop {
        let outcome = frames.run(&mut session, &mut mirror);
        count.add(&frames.count);
        match outcome {
            Err(loss) if rules::is_a_loss(&loss) && session.settings().xr.reconnect => {
                say(loss.summary())
            }
            outcome => return session.close(outcome, &count),
        }
        frames.abandon();
        frames = match come_back(&mut session, &mut mirror) {
            Ok(Some(frames)) => frames,
            outcome => return session.close(outcome.map(drop), &count),
        };
    }
}

/// The game stands still until there is a headset again. Returns `None` if the user gives up.
fn come_back(session: &mut Session, mirror: &mut Mirror) -> Result<Option<Frames>> {
    if session.should_end() {
        return Ok(None);
    }
    // A runtime that fails at once each time must not be started without a breath in between.
    let notice = "The headset was lost";
    if !waiting::linger(waiting::LEAST_BETWEEN_ATTEMPTS, notice, mirror, || {
        session.take_news()
    })? {
        return Ok(None);
    }
    let settings = session.settings().clone();
    let Some(mut frames) = waiting::until_one_comes(mirror, &settings, || session.take_news())?
    else {
        return Ok(None);
    };
    frames.resume(session)?;
    Ok(Some(frames))
}
