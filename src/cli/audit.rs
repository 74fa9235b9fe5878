//! `arcstep audit`: reports where a player can get to.

use std::process::ExitCode;

use super::args::{Audit, Common};
use super::options::TextureMode;
use crate::audit::{AuditReport, Survey, Trap, map};
use crate::error::Result;
use crate::files::{self, OutputFiles};
use crate::progress::Progress;
use crate::streaming::{IfFloorless, Prepared};
use crate::terminal::{print, print_json, print_message, warn_all, with_progress};

const CHECK_FAILED: u8 = 1;
/// A start that is indoors must lead to this share of the level's floor.
const MIN_REACHED_SHARE: f32 = 0.1;
/// Crevices under this many square metres are only counted, since a real street has dozens.
const MIN_LISTED_WEDGE_M2: f32 = 1.0;

fn print_report(report: &AuditReport, min_trap_m2: f32) -> Result<()> {
    print(format_args!("reachable    {:9.1} m²", report.reachable_m2))?;
    print(format_args!("  trapped    {:9.1} m²", report.trapped_m2))?;
    print(format_args!(
        "unreachable  {:9.1} m²",
        report.unreachable_m2
    ))?;
    for region in &report.cut_off {
        let cause = match &region.blocked_by {
            Some(node) => format!("blocked by `{node}`"),
            None => "out of reach".into(),
        };
        print(format_args!(
            "cut off: {:.1} m² of `{}` at {}, {cause}",
            region.m2, region.node, region.at
        ))?;
    }
    let is_small_wedge =
        |trap: &&Trap| trap.wedged && trap.m2 < MIN_LISTED_WEDGE_M2 && trap.m2 <= min_trap_m2;
    let (small_wedges, listed): (Vec<_>, Vec<_>) = report.traps.iter().partition(is_small_wedge);
    for trap in listed {
        let note = if trap.wedged {
            ": the body wedges there"
        } else {
            ""
        };
        print(format_args!(
            "trap of {:.1} m² at {}, on `{}`{note}",
            trap.m2, trap.at, trap.node
        ))?;
    }
    if !small_wedges.is_empty() {
        print(format_args!(
            "wedges under {MIN_LISTED_WEDGE_M2} m²: {} (--json lists them)",
            small_wedges.len()
        ))?;
    }
    for anchor in &report.anchors {
        let verdict = if anchor.reachable {
            "reachable"
        } else {
            "unreachable"
        };
        print(format_args!("anchor {}: {verdict}", anchor.name))?;
    }
    Ok(())
}

pub fn run(arguments: &Audit, common: &Common) -> Result<ExitCode> {
    let mut setup = common.setup(&arguments.level, TextureMode::Skip)?;
    setup.will_write(OutputFiles::from_options(&[("--map", &arguments.map)]))?;
    let Prepared {
        judge,
        start,
        warnings,
        ..
    } = setup.prepare(setup.open_with_progress()?, IfFloorless::Leave);
    warn_all(&warnings);
    let settings = &setup.settings.audit;
    let progress = Progress::default();
    let survey = with_progress("auditing", &progress, || {
        Survey::run(&judge, settings, start, &progress)
    })?;
    let report = survey.report(&judge);
    if report.stopped_at_radius {
        let radius = settings.radius;
        print_message(format_args!(
            "the audit stopped at audit.radius, {radius} m from the spawn; the ground goes on"
        ));
    }
    if let Some(path) = &arguments.map {
        files::write_png(path, &map::draw(&survey, &judge, &progress)?)?;
    }
    if arguments.json {
        print_json(&report)?;
    } else {
        print_report(&report, settings.min_trap_m2)?;
    }

    let min_trap_m2 = settings.min_trap_m2;
    let traps = report
        .traps
        .iter()
        .filter(|trap| trap.m2 > min_trap_m2)
        .count();
    let anchors = report
        .anchors
        .iter()
        .filter(|anchor| !anchor.reachable)
        .count();
    if arguments.check && report.reachable_m2 == 0.0 {
        print_message("check failed: no ground is reachable");
        return Ok(CHECK_FAILED.into());
    }
    if arguments.check && report.starts_indoors && report.reached_share < MIN_REACHED_SHARE {
        print_message(format_args!(
            "check failed: the start is indoors, and only {:.1}% of the floor can be reached; \
             mark what blocks the way as a door, or move the spawn",
            100.0 * report.reached_share
        ));
        return Ok(CHECK_FAILED.into());
    }
    if arguments.check && traps + anchors > 0 {
        print_message(format_args!(
            "check failed: {traps} traps over {min_trap_m2} m², {anchors} unreachable anchors"
        ));
        return Ok(CHECK_FAILED.into());
    }
    Ok(ExitCode::SUCCESS)
}
