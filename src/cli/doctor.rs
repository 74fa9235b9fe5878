//! `arcstep doctor`: what this machine has, and what to do about what it lacks.

use std::path::PathBuf;

use super::report::Report;
use crate::audio;
use crate::error::{Error, Result};
use crate::files::OutputFiles;
use crate::platform::window::Display;
use crate::platform::xr::{self, Connection, Patience, RuntimeLoader, session_log};
use crate::render::{Gpu, SystemVulkan};
use crate::streaming::Setup;
use crate::terminal::{print, print_message};

fn print_check(part: &str, finding: Result<&str, &Error>) -> Result<()> {
    match finding {
        Ok(found) => print(format_args!("{part:<15} ok       {found}")),
        Err(error) => print(format_args!("{part:<15} missing  {error}")),
    }
}

/// The error for a check that can't run, because its prerequisite is missing.
fn missing_prerequisite(prerequisite: &str, remedy: &str) -> Error {
    Error::machine(
        format!("can't be looked for without {prerequisite}"),
        format!("once that is there, {remedy}"),
    )
}

/// Prints the findings. They are the command's result, so a missing part does not change the exit
/// status.
pub fn run(mut setup: Setup, report_path: &Option<PathBuf>) -> Result<()> {
    setup.will_write(OutputFiles::from_options(&[("--report", report_path)]))?;
    let mut report = Report::new();
    let loader = RuntimeLoader::find();
    print_check("OpenXR loader", Ok(&loader.description()))?;
    let has_loader = matches!(loader, RuntimeLoader::Loader { .. });
    report.add(
        "OpenXR loader",
        Ok(if has_loader { "found" } else { "none" }),
    );
    let mut check = |part: &str, finding: Result<String>| {
        report.add(part, finding.as_deref());
        print_check(part, finding.as_deref())
    };

    let Some(connection) = xr::connect(None, Patience::Limited, |_| true) else {
        return Ok(());
    };
    let (runtime, headset) = match connection {
        Ok(Connection { runtime, headset }) => (Ok(runtime), headset),
        Err(error) => (
            Err(error),
            Err(missing_prerequisite("a runtime", "connect the headset")),
        ),
    };
    check(
        "OpenXR runtime",
        runtime.clone().map(|runtime| runtime.description),
    )?;
    check(
        "headset",
        headset.map(|headset| session_log::without_user(&headset.description)),
    )?;
    check(
        "Vulkan",
        Gpu::new(&SystemVulkan, false).map(|gpu| gpu.description()),
    )?;
    check(
        "display",
        Display::connect().map(|_| "a window can be opened".into()),
    )?;
    if setup.settings.audio.volume == 0.0 {
        check("sound", Ok("off, since audio.volume is 0".into()))?;
    } else {
        let device = audio::find_device();
        print_check("sound", device.as_deref())?;
        // Headphones are often named after their owner.
        report.add("sound", device.as_ref().map(|_| "found"));
    }
    if let Some(path) = &setup.config {
        let state = if path.exists() {
            ""
        } else {
            " (not written yet)"
        };
        print_check("settings", Ok(&format!("{}{state}", path.display())))?;
    }
    if let Some(path) = report_path {
        report.write(
            path,
            &runtime
                .map(|runtime| runtime.offered_extensions)
                .unwrap_or_default(),
        )?;
        print_message(format_args!(
            "wrote {}; nothing was sent anywhere",
            path.display()
        ));
    }
    Ok(())
}
