//! `arcstep doctor`: what this machine has, and what to do about what it lacks.

use crate::error::{Error, Result};
use crate::platform::window::Display;
use crate::platform::xr::{Entrance, Runtime};
use crate::render::{Gpu, SystemVulkan};
use crate::session::Setup;
use crate::terminal::print;

fn report(part: &str, finding: Result<&str, &Error>) -> Result<()> {
    match finding {
        Ok(found) => print(format_args!("{part:<15} ok       {found}")),
        Err(error) => print(format_args!("{part:<15} missing  {error}")),
    }
}

fn needs(earlier: &str, remedy: &str) -> Error {
    Error::machine(
        format!("can't be looked for without {earlier}"),
        format!("once that is there, {remedy}"),
    )
}

/// A report is the command's result, so what is missing does not change the exit status.
pub fn run(setup: &Setup) -> Result<()> {
    let entrance = Entrance::find();
    report("OpenXR loader", Ok(&entrance.description()))?;
    let runtime = Runtime::start(entrance);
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
