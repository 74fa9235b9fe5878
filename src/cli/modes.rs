//! Chooses between the headset, the window and the tour, and says why.

use super::args::{Common, Mode, Play};
use super::tour;
use crate::error::{Error, Result};
use crate::files::Outputs;
use crate::frontend::journal::Journal;
use crate::frontend::loader::FirstLoad;
use crate::frontend::session::Plan;
use crate::frontend::terminal::{catch_interrupts, say};
use crate::frontend::window::Display;
use crate::frontend::{desktop, xr};
use crate::render::{Gpu, SystemVulkan};

pub fn play(play: &Play, common: &Common) -> Result<()> {
    let mode = match (play.mode, &play.shot.shot) {
        (Mode::Auto, Some(_)) => Mode::Tour,
        (Mode::Xr | Mode::Desktop, Some(_)) => {
            return Err(Error::input("--shot needs --mode tour", "in a window, press F12"));
        }
        (mode, _) => mode,
    };
    let mut setup = common.setup(play.level.clone(), mode != Mode::Tour || play.shot.shot.is_some())?;
    setup.will_write(Outputs::named(&[
        ("--events", &play.events),
        ("--record", &play.record),
        ("--shot", &play.shot.shot),
    ]))?;
    catch_interrupts();
    if mode == Mode::Tour {
        return tour::run(play, &setup, setup.load_for_play()?);
    }
    // The level loads while the devices start. Bad input is reported in preference to a missing device.
    let first = FirstLoad::start(&setup)?;
    let plan = |first| -> Result<Plan> {
        let journal = Journal::open(play.events.as_deref(), play.record.as_deref(), &setup)?;
        Ok(Plan { setup: setup.clone(), first, journal, demo: play.demo })
    };
    let mut reasons = Vec::new();
    if mode != Mode::Desktop {
        match xr::Headset::connect() {
            Ok(headset) => {
                say(format_args!("playing in the headset: found {}", headset.description));
                return xr::play(headset, Display::connect().ok(), play.shot.size(), plan(first)?);
            }
            Err(error) if mode == Mode::Xr => return first.wait().and(Err(error)),
            Err(error) => reasons.push(error),
        }
    }
    let why = |reasons: &[Error]| Vec::from_iter(reasons.iter().map(|r| r.summary().to_owned())).join(", and ");
    match Display::connect().and_then(|display| Ok((display, Gpu::new(&SystemVulkan, true)?))) {
        Ok((display, gpu)) => {
            if !reasons.is_empty() {
                say(format_args!(
                    "playing on the desktop, in a window, because {} (`arcstep doctor` has remedies)",
                    why(&reasons)
                ));
            }
            desktop::play(display, gpu, play.shot.size(), plan(first)?)
        }
        Err(error) if mode == Mode::Desktop => first.wait().and(Err(error)),
        Err(error) => {
            reasons.push(error);
            let stage = first.wait()?;
            say(format_args!("playing the tour, because {} (`arcstep doctor` has remedies)", why(&reasons)));
            tour::run(play, &setup, stage.into_play())
        }
    }
}
