//! `arcstep doctor`: what this machine has, and what to do about what it lacks.

use crate::error::{Error, Result};
use crate::platform::window::Display;
use crate::platform::xr::{Entrance, Runtime};
use crate::render::{Gpu, SystemVulkan};
use crate::streaming::Setup;
use crate::terminal::print;

fn report(part: &str, finding: Result<&str, &Error>) -> Result<()> {
    match finding {
        Ok(found) => print(format_args!("{part:<15} ok       {found}")),
        Err(error) => print(format_args!("{part:<15} missing  {error}")),
    }
}

/// The error for a check that can't run, because its prerequisite is missing.
fn needs(prerequisite: &str, remedy: &str) -> Error {
    Error::machine(
        format!("can't be looked for without {prerequisite}"),
        format!("once that is there, {remedy}"),
    )
}

/// Prints the report. It is the command's result, so a missing part does not change the exit
/// status.
pub fn run(setup: &Setup) -> Result<()> {
    let loader = Entrance::find();
    report("OpenXR loader", Ok(&loader.description()))?;
    let runtime = Runtime::start(loader);
    report(
        "OpenXR runtime",
        runtime.as_ref().map(|runtime| runtime.description.as_str()),
    )?;
    let headset = match runtime {
        Ok(runtime) => runtime.headset(),
        Err(_) => Err(needs("a runtime", "connect the headset")),
    };
    report(
        "headset",
        headset.as_ref().map(|headset| headset.description.as_str()),
    )?;
    report(
        "Vulkan",
        Gpu::new(&SystemVulkan, false)
            .as_ref()
            .map(|gpu| gpu.name.as_str()),
    )?;
    report(
        "display",
        Display::connect()
            .as_ref()
            .map(|_| "a window can be opened"),
    )?;
    if let Some(path) = &setup.config {
        let state = if path.exists() {
            ""
        } else {
            " (not written yet)"
        };
        report("settings", Ok(&format!("{}{state}", path.display())))?;
    }
    Ok(())
}
