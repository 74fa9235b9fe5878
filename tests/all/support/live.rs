//! A running game, observed through its event file and the X display. Software rendering is slow,
//! so these helpers wait for conditions, never for a fixed time.

use std::process::{Child, Command};
use std::time::{Duration, Instant};

use arcstep::Input;
use arcstep::glam::Vec3;
use image::{Rgb, RgbImage};
use serde_json::Value;

use super::program::{TestDir, json_lines};

#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "gave up waiting for {what}"
        );
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// A child process that is killed on drop, so that it does not outlive its test.
pub struct ChildGuard(pub Child);

impl ChildGuard {
    pub fn signal(&self, name: &str) {
        output_of(Command::new("sh").args(["-c", &format!("kill -{name} {}", self.0.id())]));
    }
}

impl Drop for ChildGuard {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[track_caller]
pub fn output_of(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

/// A virtual X server (Xvfb).
pub struct XServer {
    pub process: ChildGuard,
    pub name: String,
}

impl XServer {
    pub fn start() -> Self {
        let mut command = Command::new("Xvfb");
        let mut server = ChildGuard(
            command
                .args([
                    "-displayfd",
                    "1",
                    "-screen",
                    "0",
                    "1280x720x24",
                    "-nolisten",
                    "tcp",
                    "-noreset",
                ])
                .stdout(std::process::Stdio::piped())
                .spawn()
                .unwrap(),
        );
        let mut number = String::new();
        std::io::BufRead::read_line(
            &mut std::io::BufReader::new(server.0.stdout.as_mut().unwrap()),
            &mut number,
        )
        .unwrap();
        Self {
            process: server,
            name: format!(":{}", number.trim()),
        }
    }

    pub fn kill(&mut self) {
        self.process.0.kill().unwrap();
    }

    pub fn xdotool(&self, arguments: &str) -> String {
        String::from_utf8(output_of(
            Command::new("xdotool")
                .args(arguments.split(' '))
                .env("DISPLAY", &self.name),
        ))
        .unwrap()
    }

    /// Captures the root window with `xwd`.
    pub fn screenshot(&self) -> RgbImage {
        let dump =
            output_of(Command::new("xwd").args(["-root", "-silent", "-display", &self.name]));
        let field = |index: usize| u32::from_be_bytes(dump[4 * index..][..4].try_into().unwrap());
        let pixels = &dump[(field(0) + 12 * field(19)) as usize..];
        RgbImage::from_fn(field(4), field(5), |x, y| {
            Rgb([2, 1, 0]
                .map(|channel| pixels[(y * field(12) + x * field(11) / 8 + channel) as usize]))
        })
    }

    /// Waits for a screenshot that passes a test, and saves it under the target folder for
    /// inspection.
    #[track_caller]
    pub fn wait_for_screenshot(&self, name: &str, test: impl Fn(&RgbImage) -> bool) -> RgbImage {
        let save = |screenshot: &RgbImage| {
            screenshot
                .save(format!("{}/{name}.png", env!("CARGO_TARGET_TMPDIR")))
                .unwrap()
        };
        wait_for(name, || Some(self.screenshot()).inspect(save).filter(&test))
    }
}

/// Counts the pixels that pass a test, in a region given as fractions of the image.
pub fn count_pixels(
    screenshot: &RgbImage,
    [x0, x1]: [f32; 2],
    [y0, y1]: [f32; 2],
    test: impl Fn([i32; 3]) -> bool,
) -> usize {
    let inside = |x: u32, y: u32| {
        (x0..x1).contains(&(x as f32 / screenshot.width() as f32))
            && (y0..y1).contains(&(y as f32 / screenshot.height() as f32))
    };
    screenshot
        .enumerate_pixels()
        .filter(|(x, y, pixel)| inside(*x, *y) && test(pixel.0.map(i32::from)))
        .count()
}

pub fn is_arc([r, g, b]: [i32; 3]) -> bool {
    r < 70 && g > 160 && b > 180
}

/// Whether a colour is dark enough to be the background of a panel.
pub fn is_panel([r, g, b]: [i32; 3]) -> bool {
    r + g + b < 230
}

pub fn is_green([r, g, b]: [i32; 3]) -> bool {
    g > r + 40 && g > b + 40
}

/// The program, running with its events, recording and log written to a folder.
pub struct RunningGame<'a> {
    pub process: ChildGuard,
    folder: &'a TestDir,
    events_read: usize,
}

impl<'a> RunningGame<'a> {
    pub fn start(folder: &'a TestDir, command: &mut Command) -> Self {
        let log = std::fs::File::create(folder.path("log")).unwrap();
        command
            .args(["--events", "events.jsonl", "--record", "run.jsonl"])
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        Self {
            process: ChildGuard(command.spawn().unwrap()),
            folder,
            events_read: 0,
        }
    }

    /// Parses a JSON Lines file that is still being written, without its unfinished last line.
    pub fn complete_lines(&self, name: &str) -> Vec<Value> {
        let text = self.folder.read(name);
        json_lines(&text[..text.rfind('\n').unwrap_or(0)])
    }

    /// Waits for the next event apart from contacts, which must be of this kind.
    #[track_caller]
    pub fn expect(&mut self, kind: &str) -> Value {
        let event = wait_for(kind, || {
            let ended = self.process.0.try_wait().unwrap().is_some();
            let event = self
                .complete_lines("events.jsonl")
                .into_iter()
                .filter(|event| event["event"] != "contact")
                .nth(self.events_read);
            assert!(
                event.is_some() || !ended,
                "it ended: {}",
                self.folder.read("log")
            );
            event
        });
        assert_eq!(event["event"], kind, "{event}");
        self.events_read += 1;
        event
    }

    /// Skips the events so far, and returns the last of them.
    pub fn skip_to_last_event(&mut self) -> Value {
        let mut events = self.complete_lines("events.jsonl");
        events.retain(|event| event["event"] != "contact");
        self.events_read = events.len();
        events.pop().unwrap()
    }

    /// Waits until the game has processed the input that was just sent, and run for a blink's
    /// length more.
    pub fn settle(&self) {
        let start = self.complete_lines("run.jsonl").len() + 3;
        let enough = |frames: &[Value]| {
            frames.len() > 2
                && frames
                    .iter()
                    .filter_map(|frame| frame["dt"].as_f64())
                    .sum::<f64>()
                    > 0.45
        };
        wait_for("frames", || {
            self.complete_lines("run.jsonl")
                .get(start..)
                .is_some_and(enough)
                .then_some(())
        });
    }

    /// The right hand's pose in stage space, as last recorded.
    pub fn right_hand(&self) -> arcstep::Pose {
        self.pose_of("right", Input::default().right.aim)
    }

    pub fn head(&self) -> arcstep::Pose {
        self.pose_of("head", Input::default().head)
    }

    fn pose_of(&self, part: &str, initial: Option<arcstep::Pose>) -> arcstep::Pose {
        let frames = self.complete_lines("run.jsonl");
        let last = |field: &str| {
            frames
                .iter()
                .rev()
                .find_map(|frame| frame[part].get(field))
                .cloned()
        };
        let mut pose = initial.unwrap();
        pose.position =
            last("pos").map_or(pose.position, |pos| serde_json::from_value(pos).unwrap());
        pose.rotation =
            last("rot").map_or(pose.rotation, |rot| serde_json::from_value(rot).unwrap());
        pose
    }

    /// Waits for the menu to show a label, and returns its position in stage space. It needs the
    /// debug log.
    #[track_caller]
    pub fn find_label(&self, label: &str) -> Vec3 {
        wait_for(label, || {
            let log = self.folder.read("log");
            let (_, latest) = log.rsplit_once("the menu shows ")?;
            let cells: Vec<(String, Vec3)> = serde_json::from_str(latest.lines().next()?).ok()?;
            Some(cells.into_iter().find(|(shown, _)| shown == label)?.1)
        })
    }

    pub fn wait_for_log(&self, words: &str) {
        wait_for(words, || {
            self.folder.read("log").contains(words).then_some(())
        });
    }

    pub fn wait_for_input(&self, field: &str, value: bool) {
        let last = || {
            self.complete_lines("run.jsonl")
                .iter()
                .rev()
                .find_map(|frame| frame[field].as_bool())
        };
        wait_for(field, || (last() == Some(value)).then_some(()));
    }

    pub fn interrupt(&self) {
        self.process.signal("INT");
    }

    /// Waits for the program to exit with `status`, and returns its output. After a clean exit,
    /// neither validation layer may have reported an error.
    #[track_caller]
    pub fn expect_exit(&mut self, status: i32) -> String {
        let ended = wait_for("the end", || self.process.0.try_wait().unwrap());
        let log = self.folder.read("log");
        assert!(
            ended.code() == Some(status) && !log.contains("panicked"),
            "{ended}: {log}"
        );
        assert!(
            status != 0
                || ![
                    "Validation Error",
                    "VUID-vk",
                    "VUID-Vk",
                    "VUID-xr",
                    "VUID-Xr",
                    "VALID_ERROR",
                    "SYNC-HAZARD"
                ]
                .iter()
                .any(|mark| log.contains(mark)),
            "{log}"
        );
        log
    }

    /// Checks that replaying the recording, with no other option, gives the same events to the last
    /// digit.
    pub fn check_replay(&self) {
        let is_replayed = |event: &Value| !event["event"].as_str().unwrap().starts_with("demo");
        let played = Vec::from_iter(
            self.complete_lines("events.jsonl")
                .into_iter()
                .filter(is_replayed),
        );
        assert!(!played.is_empty(), "no events to compare");
        assert_eq!(
            self.folder.run("replay run.jsonl level.glb").lines()[..played.len()],
            played
        );
    }
}
