//! `arcstep audit`: where a player can get to.

use std::process::ExitCode;

use super::args::{Audit, Common};
use crate::audit::{self, map};
use crate::error::Result;
use crate::files;
use crate::frontend::setup::Floorless;
use crate::frontend::terminal::{print, print_json, say, show_point, warn, with_progress};

pub fn run(arguments: &Audit, common: &Common) -> Result<ExitCode> {
    let mut setup = common.setup(arguments.level.clone(), false)?;
    setup.will_write(files::Outputs::named(&[("--map", &arguments.map)]))?;
    let stage = setup.prepare(setup.open_with_progress()?, Floorless::Leave)?;
    warn(&stage.warnings);
    let survey = with_progress("auditing", |progress| {
        audit::Survey::run(&stage.judge, &setup.settings.audit, stage.start, progress)
    })?;
    let report = survey.report(&stage.judge);
    if report.stopped_at_radius {
        say(format_args!(
            "the audit stopped at audit.radius, {} m from the spawn; the ground goes on",
            setup.settings.audit.radius
        ));
    }
    arguments.map.iter().try_for_each(|path| files::write_png(path, &map::draw(&survey, &stage.judge)))?;
    let least = setup.settings.audit.min_trap_m2;
    if arguments.json {
        print_json(&report)?;
    } else {
        print(format_args!("reachable    {:9.1} m²", report.reachable_m2))?;
        print(format_args!("  trapped    {:9.1} m²", report.trapped_m2))?;
        print(format_args!("unreachable  {:9.1} m²", report.unreachable_m2))?;
        report
            .traps
            .iter()
            .try_for_each(|trap| print(format_args!("trap of {:.1} m² at {}", trap.m2, show_point(trap.at))))?;
        let verdict = |reachable| if reachable { "reachable" } else { "unreachable" };
        report
            .anchors
            .iter()
            .try_for_each(|anchor| print(format_args!("anchor {}: {}", anchor.name, verdict(anchor.reachable))))?;
    }
    let traps = report.traps.iter().filter(|trap| trap.m2 > least).count();
    let anchors = report.anchors.iter().filter(|anchor| !anchor.reachable).count();
    if arguments.check && traps + anchors > 0 {
        say(format_args!("check failed: {traps} traps over {least} m², {anchors} unreachable anchors"));
        return Ok(ExitCode::from(1));
    }
    Ok(ExitCode::SUCCESS)
}
