//! A script that is written a few lines at a time, so that a test can check its events in between.

use serde_json::Value;

use super::miniature::Miniature;
use super::program::TestDir;
use super::writer::Gltf;

/// A growing script, which is replayed from its start whenever lines are added.
pub struct IncrementalScript {
    pub folder: TestDir,
    pub options: String,
    lines: String,
    events_read: usize,
    /// The events of the lines that were added last, without contacts and the end.
    pub events: Vec<Value>,
    pub end: Value,
}

impl IncrementalScript {
    pub fn new(file: &Gltf, options: &str) -> Self {
        let mut script = Self {
            folder: TestDir::with_level(file),
            options: format!("level.glb {options}"),
            lines: String::new(),
            events_read: 0,
            events: Vec::new(),
            end: Value::Null,
        };
        assert_eq!(script.play([serde_json::json!({"for": 0.1})]), "spawn");
        script
    }

    /// Appends lines and replays the script. Returns the kinds of the new events, such as "teleport
    /// overview".
    #[track_caller]
    pub fn play(&mut self, lines: impl IntoIterator<Item = Value>) -> String {
        self.lines
            .extend(lines.into_iter().map(|line| format!("{line}\n")));
        let mut events = self
            .folder
            .run_with_stdin(&format!("replay - {}", self.options), &self.lines)
            .lines();
        self.end = events.pop().unwrap();
        events.retain(|event| event["event"] != "contact");
        self.events = events.split_off(self.events_read);
        self.events_read += self.events.len();
        Vec::from_iter(
            self.events
                .iter()
                .map(|event| event["event"].as_str().unwrap()),
        )
        .join(" ")
    }

    /// Plays lines that must open or move the miniature, and returns it as they leave it.
    #[track_caller]
    pub fn miniature_after(&mut self, lines: impl IntoIterator<Item = Value>) -> Miniature {
        self.play(lines);
        Miniature::from_event(self.events.last().expect("an event"))
    }

    /// Renders the script's last frame.
    pub fn screenshot(&self, options: &str) -> image::RgbImage {
        let output = self.folder.run_with_stdin(
            &format!("replay - {} --shot shot.png {options}", self.options),
            &self.lines,
        );
        output.lines();
        image::open(self.folder.path("shot.png"))
            .unwrap()
            .into_rgb8()
    }
}
