//! Chooses between the headset, the window and the tour, and prints the reason for a fallback.

use std::sync::Arc;

use super::args::{Common, Mode, Play};
use super::console;
use super::options::TextureMode;
use super::tour;
use crate::error::{Error, Result};
use crate::files::OutputFiles;
use crate::platform::window::Display;
use crate::platform::xr::Patience;
use crate::platform::{desktop, xr};
use crate::record::JournalFiles;
use crate::render::{Gpu, SystemVulkan};
use crate::session::Launch;
use crate::streaming::PendingLoad;
use crate::terminal::{install_interrupt_handler, print_message};

fn resolve_mode(play: &Play) -> Result<Mode> {
    match (play.mode, &play.shot.shot) {
        (Mode::Auto, Some(_)) => Ok(Mode::Tour),
        (Mode::Xr | Mode::Desktop, Some(_)) => Err(Error::input(
            "--shot needs --mode tour",
            "in a window, press F12",
        )),
        (mode, _) => Ok(mode),
    }
}

fn explain_fallback(playing: &str, reasons: &[Error]) {
    let reasons: Vec<&str> = reasons.iter().map(Error::summary).collect();
    print_message(format_args!(
        "playing {playing}, because {} (`arcstep doctor` has remedies)",
        reasons.join(", and ")
    ));
}

fn connect_to_desktop() -> Result<(Display, Arc<Gpu>)> {
    Ok((Display::connect()?, Gpu::new(&SystemVulkan, true)?))
}

/// Fails with `missing`, unless the level fails to load: bad input is reported in preference to a
/// missing device.
fn fail_after_load(launch: Launch, missing: Error) -> Result<()> {
    launch.first.wait()?;
    Err(missing)
}

pub fn play(play: &Play, common: &Common) -> Result<()> {
    let mode = resolve_mode(play)?;
    let textures = if mode == Mode::Tour {
        TextureMode::for_shot(&play.shot.shot)
    } else {
        TextureMode::Decode
    };
    let mut setup = common.setup(&play.level, textures)?;
    setup.will_write(OutputFiles::from_options(&[
        ("--events", &play.events),
        ("--record", &play.record),
        ("--shot", &play.shot.shot),
    ]))?;
    setup.identifies_level = play.record.is_some();
    let files = JournalFiles {
        events: play.events.clone(),
        recording: play.record.clone(),
        settings: setup.config.clone(),
        ends_with_its_reader: setup.outputs.count() == 1,
    };
    install_interrupt_handler();
    if mode == Mode::Tour {
        let prepared = setup.load()?;
        return tour::run(setup, prepared, files, &play.shot);
    }

    setup.corrects_levels = common.scale.is_none() && common.up.is_none() && common.spawn.is_none();
    setup.take_chosen_scale();
    setup.take_remembered();
    // The level loads while the devices start.
    let mut launch = Launch {
        first: PendingLoad::with_head_start(&setup)?,
        setup,
        files,
        demo: play.demo,
    };
    let mut reasons = Vec::new();
    if mode != Mode::Desktop {
        if launch.setup.settings.xr.reconnect {
            return xr::play(None, play.shot.size(), launch);
        }
        let patience = if mode == Mode::Xr {
            Patience::Endless
        } else {
            Patience::Limited
        };
        let connection = xr::connect(None, patience, |_| launch.first.check().is_ok());
        let Some(connection) = connection else {
            return launch.first.check();
        };
        match connection.and_then(|connection| connection.headset) {
            Ok(headset) => return xr::play(Some(headset), play.shot.size(), launch),
            Err(error) if mode == Mode::Xr => return fail_after_load(launch, error),
            Err(error) => reasons.push(error),
        }
    }
    match connect_to_desktop() {
        Ok((display, gpu)) => {
            if !reasons.is_empty() {
                explain_fallback("on the desktop, in a window", &reasons);
            }
            return desktop::play(display, gpu, play.shot.size(), launch);
        }
        Err(error) if mode == Mode::Desktop => return fail_after_load(launch, error),
        Err(error) => reasons.push(error),
    }
    // The tour has no menu in which to undo a correction, so it keeps to the hint.
    let setup = launch.setup.with_correction(None);
    let mut prepared = launch.first.wait()?;
    if prepared.correction.is_some() {
        prepared = setup.load()?;
    }
    explain_fallback("the tour", &reasons);
    console::pause_on_exit();
    tour::run(setup, prepared, launch.files, &play.shot)
}
