//! `arcstep doctor`: what this machine has, and what to do about what it lacks.

use super::args::Common;
use crate::error::{Error, Result};
use crate::frontend::terminal::print;
use crate::frontend::window::Display;
use crate::frontend::xr::{Loader, Runtime};
use crate::render::{Gpu, SystemVulkan};

/// A report is the command's result, so what is missing does not change the exit status.
pub fn run(common: &Common) -> Result<()> {
    let setup = common.setup(None, false)?;
    let report = |part: &str, finding: Result<&str, &Error>| match finding {
        Ok(found) => print(format_args!("{part:<15} ok       {found}")),
        Err(error) => print(format_args!("{part:<15} missing  {error}")),
    };
    let after = |earlier: &str, remedy: &str| {
        Error::machine(format!("can't be looked for without {earlier}"), format!("once that is there, {remedy}"))
    };
    let loader = Loader::find();
    report("OpenXR loader", loader.as_ref().map(|loader| loader.description.as_str()))?;
    let runtime = loader.map_err(|_| after("a loader", "start SteamVR or Monado")).and_then(Runtime::start);
    report("OpenXR runtime", runtime.as_ref().map(|runtime| runtime.description.as_str()))?;
    let headset = runtime.map_err(|_| after("a runtime", "connect the headset")).and_then(Runtime::headset);
    report("headset", headset.as_ref().map(|headset| headset.description.as_str()))?;
    report("Vulkan", Gpu::new(&SystemVulkan, false).as_ref().map(|gpu| gpu.name.as_str()))?;
    report("display", Display::connect().as_ref().map(|_| "a window can be opened"))?;
    if let Some(path) = setup.config {
        print(format_args!(
            "settings        ok       {}{}",
            path.display(),
            if path.exists() { "" } else { " (not written yet)" }
        ))?;
    }
    Ok(())
}
