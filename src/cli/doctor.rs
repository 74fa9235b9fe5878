//! `arcstep doctor`: what this machine has, and what to do about what it lacks.

use crate::error::{Error, Result};
use crate::platform::window::Display;
use crate::platform::xr::{Runtime, RuntimeLoader};
use crate::render::{Gpu, SystemVulkan};
use crate::streaming::Setup;
use crate::terminal::print;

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

/// Prints the report. It is the command's result, so a missing part does not change the exit
/// status.
pub fn run(setup: &Setup) -> Result<()> {
    let loader = RuntimeLoader::find();
    print_check("OpenXR loader", Ok(&loader.description()))?;
    let runtime = Runtime::start(loader);
    print_check(
        "OpenXR runtime",
        runtime.as_ref().map(|runtime| runtime.description.as_str()),
    )?;
    let headset = match runtime {
        Ok(runtime) => runtime.find_headset(),
        Err(_) => Err(missing_prerequisite("a runtime", "connect the headset")),
    };
    print_check(
        "headset",
        headset.as_ref().map(|headset| headset.description.as_str()),
    )?;
    print_check(
        "Vulkan",
        Gpu::new(&SystemVulkan, false)
            .as_ref()
            .map(|gpu| gpu.name.as_str()),
    )?;
    print_check(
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
        print_check("settings", Ok(&format!("{}{state}", path.display())))?;
    }
    Ok(())
}
