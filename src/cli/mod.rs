//! The program: its arguments, its commands and its exit statuses.

mod aim;
mod args;
mod audit;
mod bench;
mod bench_play;
mod blender_extension;
mod console;
mod doctor;
mod info;
mod modes;
mod options;
mod replay;
mod report;
mod screenshot;
mod tour;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::error::{Error, Result};
use crate::terminal::{print, report_failure};
use args::{Arguments, Command, Mode, Play};
use console::ConsoleGuard;
use options::TextureMode;

/// Runs the `arcstep` program. It is public only so that the binary can call it.
pub fn run() -> ExitCode {
    // Diagnostics are for those who ask with RUST_LOG. A program that calls this may have a logger
    // of its own, which then stays.
    let _ = env_logger::try_init_from_env(env_logger::Env::new().default_filter_or("off"));
    let arguments = Arguments::try_parse();
    // Whatever else is asked for may be run by a scheduler, with nobody there to press a key.
    let is_for_a_person = |arguments: &Arguments| {
        arguments.command.is_none()
            && arguments.play.mode != Mode::Tour
            && arguments.play.shot.shot.is_none()
    };
    let _console = ConsoleGuard {
        is_attended: arguments.as_ref().ok().is_none_or(is_for_a_person),
    };
    let status = match arguments {
        Ok(arguments) => dispatch(arguments).unwrap_or_else(|error| report_failure(&error).into()),
        Err(error) => {
            // There is nowhere left to report a failure to report.
            let _ = error.print();
            ExitCode::from(error.exit_code() as u8)
        }
    };
    if status != ExitCode::SUCCESS {
        console::pause_on_exit();
    }
    status
}

fn dispatch(
    Arguments {
        command,
        play,
        common,
    }: Arguments,
) -> Result<ExitCode> {
    if command.is_some() && play != Play::default() {
        return Err(Error::input(
            "the level and the options for playing stand before a command",
            "put the command first",
        ));
    }
    match command {
        None => modes::play(&play, &common)?,
        Some(Command::Aim { level }) => aim::run(&common.setup(&level, TextureMode::Skip)?)?,
        Some(Command::Replay(replay)) => replay::run(&replay, &common)?,
        Some(Command::Info { level, json }) => {
            info::run(&common.setup(&level, TextureMode::Check)?, json)?
        }
        Some(Command::Audit(audit)) => return audit::run(&audit, &common),
        Some(Command::Bench(bench)) => bench::run(&bench, &common)?,
        Some(Command::Doctor { report }) => {
            doctor::run(common.setup(&[], TextureMode::Skip)?, &report)?
        }
        Some(Command::BlenderExtension { file }) => blender_extension::run(file)?,
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "arcstep", &mut script);
            print(String::from_utf8_lossy(&script).trim_end())?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
