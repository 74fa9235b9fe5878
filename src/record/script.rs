//! Scripts: JSON Lines in which each line changes some of the input and holds it for a while.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use glam::Quat;

use super::entry::{ButtonValue, DeviceChanges, EXAMPLE, Entry, needs_version_2};
use super::header::{Header, Version};
use super::level_id::LevelId;
use super::lines::Lines;
use super::version_1::OldMenu;
use crate::error::{Error, Result};
use crate::game::{Choice, Game};
use crate::level::LoadOptions;
use crate::math::{Pose, yaw_pitch_rotation};
use crate::player::{Hand, Input};
use crate::settings::{Changes, Settings};

/// A day. A longer line is a slip, and would seem to hang.
const MAX_LINE_SECONDS: f64 = 86_400.0;

/// What a script remembers of a head or a hand, also while it is not tracked.
struct DeviceState {
    pose: Pose,
    yaw: f32,
    pitch: f32,
    tracked: bool,
    controls: Hand,
}

fn check_numbers(part: &DeviceChanges) -> Result<()> {
    let singles = [part.yaw, part.pitch, part.trigger, part.grip];
    let is_finite = singles.into_iter().flatten().all(f32::is_finite)
        && part.rot.into_iter().flatten().all(f32::is_finite)
        && part.pos.is_none_or(|pos| pos.is_finite())
        && part.stick.is_none_or(|stick| stick.is_finite());
    if !is_finite {
        return Err(Error::input(
            "a number is not finite",
            "use numbers below 1e38",
        ));
    }
    if part.rot.is_some() && part.yaw.or(part.pitch).is_some() {
        return Err(Error::input("has both rot and angles", "give one of them"));
    }
    Ok(())
}

fn check_head(part: &DeviceChanges) -> Result<()> {
    let controls = DeviceChanges {
        pos: None,
        yaw: None,
        pitch: None,
        rot: None,
        tracked: None,
        ..*part
    };
    if controls != DeviceChanges::default() {
        return Err(Error::input(
            "has no buttons",
            "use pos, yaw, pitch, rot and tracked",
        ));
    }
    Ok(())
}

impl DeviceState {
    fn at(pose: Option<Pose>) -> Self {
        Self {
            pose: pose.unwrap_or_default(),
            yaw: 0.0,
            pitch: 0.0,
            tracked: true,
            controls: Hand::default(),
        }
    }

    fn change(&mut self, part: &DeviceChanges) -> Result<()> {
        check_numbers(part)?;
        self.tracked = part.tracked.unwrap_or(self.tracked);
        self.pose.position = part.pos.unwrap_or(self.pose.position);
        if let Some(rot) = part.rot {
            self.pose.rotation = Quat::from_array(rot);
            // A later line may give only one of the angles.
            if let Some(pose) = self.pose.validated() {
                self.yaw = pose.yaw();
                self.pitch = pose.pitch();
            }
        } else if part.yaw.or(part.pitch).is_some() {
            let radians = |degrees: f32| (degrees % 360.0).to_radians();
            self.yaw = part.yaw.map_or(self.yaw, radians);
            self.pitch = part.pitch.map_or(self.pitch, radians);
            self.pose.rotation = yaw_pitch_rotation(self.yaw, self.pitch);
        }
        let hand = &mut self.controls;
        hand.trigger = part.trigger.unwrap_or(hand.trigger);
        hand.grip = part.grip.unwrap_or(hand.grip);
        hand.stick = part.stick.unwrap_or(hand.stick);
        hand.stick_click = part
            .stick_click
            .map_or(hand.stick_click, ButtonValue::is_on);
        hand.undo = part.undo.map_or(hand.undo, ButtonValue::is_on);
        hand.menu = part.menu.map_or(hand.menu, ButtonValue::is_on);
        Ok(())
    }

    fn hand(&self) -> Hand {
        Hand {
            aim: self.tracked.then_some(self.pose),
            ..self.controls
        }
    }
}

/// The input as it stands after the lines so far.
struct InputState {
    head: DeviceState,
    left: DeviceState,
    right: DeviceState,
    input: Input,
    overview: bool,
}

impl InputState {
    fn new() -> Self {
        let input = Input::default();
        Self {
            head: DeviceState::at(input.head),
            left: DeviceState::at(input.left.aim),
            right: DeviceState::at(input.right.aim),
            input,
            overview: false,
        }
    }

    fn change(&mut self, entry: &Entry) -> Result<Input> {
        if let Some(part) = &entry.head {
            check_head(part).map_err(|error| error.at("head"))?;
        }
        for (name, device, part) in [
            ("head", &mut self.head, &entry.head),
            ("left", &mut self.left, &entry.left),
            ("right", &mut self.right, &entry.right),
        ] {
            if let Some(part) = part {
                device.change(part).map_err(|error| error.at(name))?;
            }
        }
        self.input = Input {
            head: self.head.hand().aim,
            left: self.left.hand(),
            right: self.right.hand(),
            focused: entry.focused.unwrap_or(self.input.focused),
            worn: entry.worn.unwrap_or(self.input.worn),
            recentre: entry.recentre == Some(true),
            space: entry.space.map_or(self.input.space, |word| word.0),
            axis: entry.axis.map_or(self.input.axis, |word| word.0),
            fly: entry.fly.unwrap_or(self.input.fly),
            through: entry.through.unwrap_or(self.input.through),
            next_anchor: entry.next_anchor == Some(true),
        };
        Ok(self.input)
    }
}

/// How long a line lasts.
#[derive(Clone, Copy)]
enum StepLength {
    OneFrame,
    OneFrameOf { dt: f64 },
    WholeFrames { seconds: f64 },
}

impl StepLength {
    fn of(entry: &Entry) -> Result<Self> {
        let in_range = |seconds: f64| (0.0..=MAX_LINE_SECONDS).contains(&seconds);
        match (entry.seconds, entry.dt) {
            (None, None) => Ok(Self::OneFrame),
            (None, Some(dt)) if in_range(dt) => Ok(Self::OneFrameOf { dt }),
            (Some(seconds), None) if in_range(seconds) => Ok(Self::WholeFrames { seconds }),
            _ => {
                let remedy =
                    format!("give either `for` or `dt`, as seconds from 0 to {MAX_LINE_SECONDS}");
                Err(Error::input("the line's length is wrong", remedy))
            }
        }
    }
}

/// One line, with the input as it stands after it.
pub struct ScriptStep {
    line: usize,
    /// Settings that change before its first frame.
    pub set: Changes,
    /// What is chosen in its first frame.
    pub chose: Vec<Choice>,
    /// The marks that the level was loaded with again before its first frame.
    pub marked: Option<Vec<(String, String)>>,
    /// What happened to the level before its first frame, which a replay can't repeat.
    level_change: Option<String>,
    input: Input,
    length: StepLength,
}

impl ScriptStep {
    /// Each frame's input and length.
    pub fn frames(&self, hz: f64) -> impl Iterator<Item = (Input, f64)> {
        let (count, dt) = match self.length {
            StepLength::OneFrame => (1, 1.0 / hz),
            StepLength::OneFrameOf { dt } => (1, dt),
            StepLength::WholeFrames { seconds } => ((seconds * hz).round() as u64, 1.0 / hz),
        };
        // What acts once needs a frame to act in, however short the line is.
        let acts_once = self.input.recentre || self.input.next_anchor || !self.chose.is_empty();
        let held = Input {
            recentre: false,
            next_anchor: false,
            ..self.input
        };
        (0..count.max(acts_once.into()))
            .map(move |frame| (if frame == 0 { self.input } else { held }, dt))
    }

    fn change_settings(&self, settings: &mut Settings) -> Result<()> {
        self.set.apply(settings)?;
        settings.check()?;
        for choice in &self.chose {
            if let Choice::Set(changes) = choice {
                changes.apply(settings)?;
                settings.check()?;
            }
        }
        Ok(())
    }
}

/// The part of a script's migration that depends on the state of the game.
pub struct Migration(Option<OldMenu>);

impl Migration {
    /// Queues what `input` chose in the release that the script was written for. Call it before each
    /// step of the game.
    pub fn apply(&mut self, game: &mut Game, input: &Input) -> Result<()> {
        if let Some(menu) = &mut self.0 {
            game.choose(&menu.choices(game, input)?);
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Script {
    /// What messages call it.
    name: String,
    pub header: Header,
    pub steps: Vec<ScriptStep>,
    pub warnings: Vec<String>,
}

impl Script {
    /// Reads all of it, so that a fault is reported before anything has run. `None` is standard
    /// input.
    pub fn read(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else {
            return Self::parse("standard input", std::io::stdin().lock());
        };
        let file = File::open(path)
            .map_err(|source| Error::unreadable(path, source).at(path.display()))?;
        Self::parse(&path.display().to_string(), file)
    }

    fn parse(name: &str, reader: impl Read) -> Result<Self> {
        let mut script = Self {
            name: name.to_owned(),
            ..Self::default()
        };
        script
            .take_lines(Lines::new(reader))
            .map_err(|error| error.at(name))?;
        Ok(script)
    }

    fn take_lines(&mut self, mut lines: Lines<impl Read>) -> Result<()> {
        let mut next = lines.next_line()?;
        let mut has_header = false;
        if let Some(first) = &next
            && let Some(header) = Header::read(first)?
        {
            self.header = header;
            has_header = true;
            next = lines.next_line()?;
        }
        let mut state = InputState::new();
        while let Some(line) = next {
            // Every recording has a header. In a script without one, a torn line is a typing error.
            if has_header && line.is_truncated() {
                let place = format!("{}: line {}", self.name, line.number);
                self.warnings.push(format!(
                    "{place}: the file ends in the middle of this line, as it does when the disk \
                     is full; the lines before it are replayed"
                ));
                break;
            }
            let entry = line.parse(EXAMPLE)?;
            let step = self
                .parse_step(&mut state, entry, line.number)
                .map_err(|error| line.error(error))?;
            self.steps.push(step);
            next = lines.next_line()?;
        }
        Ok(())
    }

    fn parse_step(&self, state: &mut InputState, entry: Entry, line: usize) -> Result<ScriptStep> {
        for (field, is_used) in [
            ("chose", entry.chose.is_some()),
            ("worn", entry.worn.is_some()),
            ("through", entry.through.is_some()),
            ("overview", entry.overview.is_some()),
            ("reloaded", entry.reloaded.is_some()),
            ("opened", entry.opened.is_some()),
            ("marked", entry.marked.is_some()),
        ] {
            if is_used && self.header.version == Version::One {
                return Err(needs_version_2(field));
            }
        }
        let mut chose = entry.chose.clone().unwrap_or_default();
        // Only a change counts, so that an overview which a jump has closed stays closed.
        if let Some(open) = entry.overview
            && open != state.overview
        {
            state.overview = open;
            chose.push(Choice::Overview(open));
        }
        let level_change = match (&entry.opened, &entry.reloaded) {
            (Some(level), _) => Some(format!("{} was opened", level.describe())),
            (None, Some(level)) => Some(format!("{} was reloaded", level.describe())),
            (None, None) => None,
        };
        Ok(ScriptStep {
            line,
            level_change,
            length: StepLength::of(&entry)?,
            input: state.change(&entry)?,
            set: entry.set.unwrap_or_default(),
            chose,
            marked: entry.marked,
        })
    }

    /// A warning, if the script was recorded in another level than the one that is `given`.
    pub fn level_mismatch(&self, given: &LevelId) -> Option<String> {
        let mismatch = self.header.level.as_ref()?.mismatch(given)?;
        Some(format!("{}: {mismatch}", self.name))
    }

    /// A warning, if a recording's level is loaded in another way than it was.
    pub fn options_mismatch(&self, given: &LoadOptions) -> Option<String> {
        let header = &self.header;
        let is_same = given.scale == header.scale.unwrap_or(1.0)
            && given.up == header.up().unwrap_or_default()
            && given.marks.iter().all(|mark| header.marks.contains(mark));
        (header.level.is_some() && !is_same).then(|| {
            format!(
                "{}: this was recorded with another --scale, --up or --mark, so the replay may \
             differ; leave those out",
                self.name
            )
        })
    }

    /// A warning, if the level was reloaded or replaced at this step, `seconds` into the recording.
    pub fn level_change(&self, step: &ScriptStep, seconds: f64) -> Option<String> {
        let (line, change) = (step.line, step.level_change.as_ref()?);
        Some(format!(
            "{}: line {line}: {change} at {seconds:.2} s, which a replay does not repeat, so it \
             may differ from here on; record again without changing the level",
            self.name
        ))
    }

    pub fn migration(&self) -> Migration {
        Migration((self.header.version == Version::One).then(OldMenu::default))
    }

    /// Checks every change of the settings that the script makes, from these on.
    pub fn check_settings(&self, start: &Settings) -> Result<()> {
        let mut settings = start.clone();
        for step in self
            .steps
            .iter()
            .filter(|step| !step.set.is_empty() || !step.chose.is_empty())
        {
            let changed = step.change_settings(&mut settings);
            changed.map_err(|error| error.at(format!("{}: line {}", self.name, step.line)))?;
        }
        Ok(())
    }
}

#[test]
fn a_recording_that_is_cut_anywhere_in_its_last_line_keeps_the_lines_before() {
    let whole = "{\"version\": 2}\n{\"dt\": 0.01}\n";
    let last = concat!(
        r#"{"dt":1.5e-2,"right":{"pos":[-0.25,1.0,0.0],"undo":true,"menu":false},"#,
        r#""chose":[{"set":{"arc.ignore_layers":["Zäune"]}},"close"]}"#
    );
    for cut in 1..=last.len() {
        let text = [whole.as_bytes(), &last.as_bytes()[..cut]].concat();
        let script = Script::parse("run", &text[..]).unwrap();
        let wanted = if cut == last.len() { (2, 0) } else { (1, 1) };
        assert_eq!(
            (script.steps.len(), script.warnings.len()),
            wanted,
            "cut at {cut}"
        );
    }
}
