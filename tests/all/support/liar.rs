//! Puts the liar of tests/liar between the program and its runtime and driver.

#[path = "../../liar/protocol.rs"]
mod protocol;

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::env_path;
use super::program::{PROGRAM, TestDir};
use protocol::{CALLS_FILE, DEPTH_FILE, LIES_FILE};
pub use protocol::{Display, EyeDepth, Lies};

pub struct Liar<'a> {
    folder: &'a TestDir,
    lies: Lies,
}

impl<'a> Liar<'a> {
    pub fn new(folder: &'a TestDir, lies: Lies) -> Self {
        let ours = Path::new(PROGRAM).with_file_name("examples/libliar.so");
        assert!(ours.exists(), "tests/run builds {}", ours.display());
        // Writes a manifest like the real one, for the liar, and returns the real library.
        let take_over = |variable: &str, key: &str| {
            let real = env_path(variable);
            let mut manifest: Value =
                serde_json::from_slice(&std::fs::read(&real).unwrap()).unwrap();
            let library = manifest[key]["library_path"].as_str().unwrap().to_owned();
            manifest[key]["library_path"] = json!(ours);
            folder.write(&format!("liar-{key}.json"), manifest.to_string());
            match library.contains('/') {
                true => real.with_file_name(library).display().to_string(),
                false => library,
            }
        };
        let runtime = take_over("ARCSTEP_MONADO", "runtime");
        let driver = take_over("VK_DRIVER_FILES", "ICD");
        let mut liar = Self {
            folder,
            lies: Lies {
                runtime,
                driver,
                ..lies
            },
        };
        liar.change(|_| {});
        liar
    }

    pub fn change(&mut self, change: impl FnOnce(&mut Lies)) {
        change(&mut self.lies);
        self.folder.write("lies.tmp", json!(self.lies).to_string());
        std::fs::rename(self.folder.path("lies.tmp"), self.folder.path(LIES_FILE)).unwrap();
    }

    pub fn attach(&self, mut command: Command) -> Command {
        command
            .env("LIAR_FOLDER", self.folder.path(""))
            .env("XR_RUNTIME_JSON", self.folder.path("liar-runtime.json"))
            .env("VK_DRIVER_FILES", self.folder.path("liar-ICD.json"));
        command
    }

    /// What follows `words` in each noted call that begins with them.
    pub fn calls(&self, words: &str) -> Vec<String> {
        let text = self.folder.read(CALLS_FILE);
        let whole_lines = text[..text.rfind('\n').unwrap_or(0)].lines();
        Vec::from_iter(
            whole_lines.filter_map(|line| Some(line.strip_prefix(words)?.trim().to_owned())),
        )
    }

    /// The depth layer of the last frame that had one.
    pub fn depth(&self) -> Option<[EyeDepth; 2]> {
        let text = self.folder.read(DEPTH_FILE);
        (!text.is_empty()).then(|| serde_json::from_str(&text).unwrap())
    }
}
