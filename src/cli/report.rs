//! The file of `arcstep doctor --report`, which a user can send with a question. It names no user
//! and no folder.

use std::path::Path;

use crate::error::{Error, Result};
use crate::files;
use crate::platform::xr::session_log;

pub struct Report {
    lines: Vec<String>,
}

impl Report {
    pub fn new() -> Self {
        let (version, system, processor) = (
            env!("CARGO_PKG_VERSION"),
            std::env::consts::OS,
            std::env::consts::ARCH,
        );
        Self {
            lines: vec![
                format!("arcstep {version} on {system}, {processor}"),
                String::new(),
            ],
        }
    }

    /// Adds a check. What was found must hold no path.
    pub fn add(&mut self, part: &str, finding: Result<&str, &Error>) {
        self.lines.push(match finding {
            Ok(found) => format!("{part:<15} ok       {found}"),
            Err(error) => format!("{part:<15} missing  {}", session_log::without_paths(error)),
        });
    }

    pub fn write(mut self, path: &Path, extensions: &[String]) -> Result<()> {
        self.lines.push("\nThe runtime's extensions".into());
        self.lines
            .extend(extensions.iter().map(|name| format!("  {name}")));
        self.lines.push(match session_log::read() {
            Some((log, age)) => format!(
                "\nThe last session in a headset, {} minutes ago\n{log}",
                age.as_secs() / 60
            ),
            None => "\nThe last session in a headset: none\n".into(),
        });
        files::replace(path, self.lines.join("\n").as_bytes())
    }
}
