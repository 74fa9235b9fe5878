//! The program: its arguments, its commands and its exit statuses.

mod aim;
mod args;
mod audit;
mod bench;
mod doctor;
mod info;
mod modes;
mod replay;
mod tour;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::error::{ErrorKind, Result};
use crate::frontend::terminal::{print, say};
use args::{Arguments, Command};

/// Runs the `arcstep` program. It is public only so that the binary can call it.
pub fn run() -> ExitCode {
    if std::env::var_os("XR_LOADER_DEBUG").is_none() {
        // SAFETY: no other thread has started. Unasked, the OpenXR loader prints a page where we print one line.
        unsafe { std::env::set_var("XR_LOADER_DEBUG", "none") };
    }
    dispatch(Arguments::parse()).unwrap_or_else(|error| {
        say(format_args!("error: {error}"));
        ExitCode::from(if error.kind() == ErrorKind::BadInput { 2 } else { 3 })
    })
}

fn dispatch(Arguments { command, play, common }: Arguments) -> Result<ExitCode> {
    if command.is_some() && play != Default::default() {
        return Err(crate::Error::input(
            "the level and the options for playing stand before a command",
            "put the command first",
        ));
    }
    match command {
        None => modes::play(&play, &common)?,
        Some(Command::Aim { level }) => aim::run(&common.setup(level, false)?)?,
        Some(Command::Replay(replay)) => replay::run(&replay, &common)?,
        Some(Command::Info { level, json }) => info::run(&common.setup(level, true)?, json)?,
        Some(Command::Audit(audit)) => return audit::run(&audit, &common),
        Some(Command::Bench(bench)) => bench::run(&bench, &common)?,
        Some(Command::Doctor) => doctor::run(&common)?,
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "arcstep", &mut script);
            print(String::from_utf8_lossy(&script).trim_end())?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
