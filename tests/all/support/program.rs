//! Runs the program as a user would, in a folder of its own, with no display, no runtime and no
//! sound server.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use arcstep::glam::Vec3;
use serde_json::Value;

use super::writer::Gltf;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_arcstep");

/// A temporary folder to run the program in.
pub struct TestDir(pub tempfile::TempDir);

/// The exit status and the output of a finished run.
pub struct RunOutput {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn json_point(value: &Value) -> Vec3 {
    serde_json::from_value(value.clone()).unwrap_or_else(|_| panic!("{value} is no point"))
}

/// The `name` of each item of a list in a report.
pub fn names(list: &Value) -> Vec<&str> {
    let items = list.as_array().unwrap().iter();
    items.map(|item| item["name"].as_str().unwrap()).collect()
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}")))
        .collect()
}

impl Default for TestDir {
    fn default() -> Self {
        Self::new()
    }
}

impl TestDir {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Creates a folder that holds `file` as level.glb.
    pub fn with_level(file: &Gltf) -> Self {
        let folder = Self::new();
        folder.write("level.glb", file.glb());
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// The only place where the program looks for a sound server.
    pub fn sound_socket(&self) -> PathBuf {
        self.path("sound-socket")
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path())
            .env("XDG_CONFIG_HOME", self.path("config"))
            .env("XDG_CACHE_HOME", self.path("cache"));
        command
            .env_remove("RUST_LOG")
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY")
            .env("PULSE_SERVER", self.sound_socket())
            .env("PULSE_COOKIE", "/dev/null")
            .env("XR_RUNTIME_JSON", self.path("no-runtime.json"));
        command.env(
            "VK_INSTANCE_LAYERS",
            std::env::var_os("ARCSTEP_VULKAN").unwrap_or_default(),
        );
        command.env("VK_KHRONOS_VALIDATION_VALIDATE_SYNC", "true");
        command
    }

    /// Runs the program with `input` on its standard input.
    pub fn run_with_stdin(&self, arguments: &str, input: impl AsRef<[u8]>) -> RunOutput {
        RunOutput::capture(&mut self.command(arguments), input.as_ref())
    }

    /// The verdict on a throw straight down from a point. `level` is the files and any options.
    pub fn drop_at(&self, level: &str, from: [f64; 3]) -> Value {
        let throw = serde_json::json!({"from": from, "velocity": [0, -1, 0]});
        self.run_with_stdin(&format!("aim {level}"), throw.to_string())
            .json()
    }

    pub fn run(&self, arguments: &str) -> RunOutput {
        self.run_with_stdin(arguments, "")
    }
}

impl RunOutput {
    pub fn capture(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // The program may reject its arguments and exit before it reads its input.
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(
            !err.contains("panicked") && !out.contains("Validation Error"),
            "{out}{err}"
        );
        Self {
            status: output.status.code().unwrap(),
            stdout: out,
            stderr: err,
        }
    }

    #[track_caller]
    pub fn lines(&self) -> Vec<Value> {
        assert_eq!(self.status, 0, "{}", self.stderr);
        json_lines(&self.stdout)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        self.lines().pop().unwrap()
    }

    #[track_caller]
    pub fn assert_exit(&self, status: i32, words: &[&str]) {
        assert!(
            self.status == status && words.iter().all(|word| self.stderr.contains(word)),
            "wanted {status} and {words:?}, got {}: {}",
            self.status,
            self.stderr
        );
    }
}
