//! Scripts: JSON Lines in which each line changes some of the input and holds it for a while. The same types read
//! a script and write a recording.

use std::io::Read;
use std::path::Path;

use glam::{Quat, Vec2, Vec3};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::lines::{Line, Lines};
use super::setup::Setup;
use crate::error::{Error, Result};
use crate::level::Up;
use crate::math::turned;
pub(crate) use crate::settings::Changes;
use crate::settings::Settings;
use crate::{Axis, Hand, Input, Pose, Space};

const VERSION: u32 = 1;
const LONGEST_LINE_SECONDS: f64 = 86_400.0;
const EXAMPLE: &str = r#"{"for": 0.5, "right": {"pitch": 10, "trigger": 1}}"#;

/// The optional first line.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Header {
    version: f64,
    pub settings: Changes,
    pub marks: Vec<(String, String)>,
    pub scale: Option<f32>,
    pub up: Option<String>,
    pub spawn: Option<[f32; 4]>,
}

impl Header {
    /// It holds every setting, so that a later change of a default can't change what the recording does.
    pub fn line(setup: &Setup) -> String {
        let header = Self {
            version: VERSION.into(),
            settings: Changes::all(&setup.settings),
            marks: setup.options.marks.clone(),
            scale: Some(setup.options.scale),
            up: Some(if setup.options.up == Up::Z { "z" } else { "y" }.into()),
            spawn: setup.spawn,
        };
        super::terminal::json(&header).replacen(&format!("{VERSION}.0"), &VERSION.to_string(), 1)
    }

    fn read(line: &Line) -> Result<Option<Self>> {
        let Some(version) = line.parse::<Map<String, Value>>(EXAMPLE)?.remove("version") else { return Ok(None) };
        let at_line = |error: Error| error.at(format!("line {}", line.number));
        if version.as_f64() != Some(VERSION.into()) {
            return Err(at_line(Error::input(
                format!("version {version} is unknown"),
                format!("this arcstep reads version {VERSION}, so update it"),
            )));
        }
        let header: Self = line.parse(r#"{"version": 1}"#)?;
        header.settings.apply(&mut Settings::default()).map_err(at_line)?;
        let sound = header.spawn.iter().flatten().all(|number| number.is_finite())
            && header.scale.is_none_or(|scale| scale > 0.0 && scale.is_finite())
            && header.up.as_ref().is_none_or(|up| ["y", "z"].contains(&up.to_lowercase().as_str()));
        sound.then_some(Some(header)).ok_or_else(|| {
            at_line(Error::input(
                "the header is out of range",
                "use a finite spawn, a scale above 0, and y or z for up",
            ))
        })
    }
}

/// A struct of changes, in which what is absent stays as it was.
macro_rules! changes {
    ($name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty,)* }) => {
        #[derive(Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$attribute])* #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "not_null")] $field: Option<$type>,)*
        }
    };
}

changes!(Part {
    pos: Vec3,
    yaw: f32,
    pitch: f32,
    rot: [f32; 4],
    tracked: bool,
    trigger: f32,
    grip: f32,
    stick: Vec2,
    stick_click: Switch,
    undo: Switch,
    menu: Switch,
});
changes!(Entry {
    #[serde(rename = "for")]
    seconds: f64,
    dt: f64,
    head: Part,
    left: Part,
    right: Part,
    focused: bool,
    recentre: bool,
    space: AnyCase<Space>,
    axis: AnyCase<Axis>,
    fly: bool,
    next_anchor: bool,
    set: Changes,
});

/// A button, which people write as true or as 1.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected true or false")]
enum Switch {
    Flag(bool),
    Number(f32),
}

impl Switch {
    fn is_on(self) -> bool {
        matches!(self, Self::Flag(true) | Self::Number(0.5..))
    }
}

/// JavaScript and Python libraries write a NaN as null, which must not pass for "unchanged".
fn not_null<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

#[derive(Clone, Copy, PartialEq, Serialize)]
struct AnyCase<T>(T);

impl<'de, T: DeserializeOwned> Deserialize<'de> for AnyCase<T> {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        T::deserialize(serde::de::value::StringDeserializer::new(String::deserialize(from)?.to_lowercase())).map(Self)
    }
}

/// What a script remembers of a head or a hand, also while it is not tracked.
#[derive(Clone, Copy)]
struct Puppet {
    pose: Pose,
    angles: (f32, f32),
    tracked: bool,
    controls: Hand,
}

impl Puppet {
    fn change(&mut self, part: &Part, name: &str) -> Result<()> {
        let single = [part.yaw, part.pitch, part.trigger, part.grip].into_iter().flatten();
        let mut numbers = single
            .chain(part.rot.into_iter().flatten())
            .chain(part.pos.iter().flat_map(Vec3::to_array))
            .chain(part.stick.iter().flat_map(Vec2::to_array));
        let controls = Part { pos: None, yaw: None, pitch: None, rot: None, tracked: None, ..*part };
        if !numbers.all(f32::is_finite) {
            return Err(Error::input(format!("{name}: a number is not finite"), "use numbers below 1e38"));
        } else if part.rot.is_some() && part.yaw.or(part.pitch).is_some() {
            return Err(Error::input(format!("{name}: has both rot and angles"), "give one of them"));
        } else if name == "head" && controls != Part::default() {
            return Err(Error::input("head: has no buttons", "use pos, yaw, pitch, rot and tracked"));
        }
        self.pose.position = part.pos.unwrap_or(self.pose.position);
        if let Some(rot) = part.rot {
            self.pose.rotation = Quat::from_array(rot);
            self.angles =
                self.pose.checked().map_or(self.angles, |pose| (pose.yaw(), pose.forward().y.clamp(-1.0, 1.0).asin()));
        } else if part.yaw.or(part.pitch).is_some() {
            let radians = |degrees: f32| (degrees % 360.0).to_radians();
            self.angles = (part.yaw.map_or(self.angles.0, radians), part.pitch.map_or(self.angles.1, radians));
            self.pose.rotation = turned(self.angles.0, self.angles.1);
        }
        let hand = &mut self.controls;
        self.tracked = part.tracked.unwrap_or(self.tracked);
        (hand.trigger, hand.grip, hand.stick) =
            (part.trigger.unwrap_or(hand.trigger), part.grip.unwrap_or(hand.grip), part.stick.unwrap_or(hand.stick));
        for (button, change) in
            [(&mut hand.stick_click, part.stick_click), (&mut hand.undo, part.undo), (&mut hand.menu, part.menu)]
        {
            *button = change.map_or(*button, Switch::is_on);
        }
        Ok(())
    }

    fn hand(&self) -> Hand {
        Hand { aim: self.tracked.then_some(self.pose), ..self.controls }
    }
}

/// One line, with the input as it stands after it.
pub struct Cue {
    pub line: usize,
    pub set: Changes,
    input: Input,
    seconds: Option<f64>,
    dt: Option<f64>,
}

impl Cue {
    pub fn frames(&self, hz: f64) -> impl Iterator<Item = (Input, f64)> {
        let once = self.input.recentre || self.input.next_anchor;
        let count = self.seconds.map_or(1, |seconds| (seconds * hz).round() as u64).max(once.into());
        let held = Input { recentre: false, next_anchor: false, ..self.input };
        (0..count).map(move |frame| (if frame == 0 { self.input } else { held }, self.dt.unwrap_or(1.0 / hz)))
    }
}

#[derive(Default)]
pub struct Script {
    pub header: Header,
    pub cues: Vec<Cue>,
}

impl Script {
    /// Reads all of it, so that a fault is reported before anything has run.
    pub fn read(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Self::parse(std::io::stdin().lock()).map_err(|error| error.at("standard input"));
        }
        let file = std::fs::File::open(path)
            .map_err(|error| Error::input(format!("can't be read ({error})"), "check the script's name"));
        file.and_then(|file| Self::parse(file)).map_err(|error| error.at(path.display()))
    }

    fn parse(reader: impl Read) -> Result<Self> {
        let (mut script, mut lines, mut input, mut first) =
            (Self::default(), Lines::new(reader), Input::default(), true);
        let mut puppets = [input.head, input.left.aim, input.right.aim].map(|pose| Puppet {
            pose: pose.unwrap_or_default(),
            angles: (0.0, 0.0),
            tracked: true,
            controls: Hand::default(),
        });
        while let Some(line) = lines.next_line()? {
            if std::mem::take(&mut first)
                && let Some(header) = Header::read(&line)?
            {
                script.header = header;
                continue;
            }
            let entry: Entry = line.parse(EXAMPLE)?;
            let at_line = |error: Error| error.at(format!("line {}", line.number));
            if entry.seconds.and(entry.dt).is_some()
                || entry.seconds.or(entry.dt).is_some_and(|time| !(0.0..=LONGEST_LINE_SECONDS).contains(&time))
            {
                return Err(at_line(Error::input(
                    "the length is wrong",
                    format!("give either `for` or `dt`, as seconds from 0 to {LONGEST_LINE_SECONDS}"),
                )));
            }
            for (puppet, (part, name)) in
                puppets.iter_mut().zip([(&entry.head, "head"), (&entry.left, "left"), (&entry.right, "right")])
            {
                part.iter().try_for_each(|part| puppet.change(part, name)).map_err(at_line)?;
            }
            input = Input {
                head: puppets[0].hand().aim,
                left: puppets[1].hand(),
                right: puppets[2].hand(),
                focused: entry.focused.unwrap_or(input.focused),
                recentre: entry.recentre == Some(true),
                space: entry.space.map_or(input.space, |word| word.0),
                axis: entry.axis.map_or(input.axis, |word| word.0),
                fly: entry.fly.unwrap_or(input.fly),
                next_anchor: entry.next_anchor == Some(true),
            };
            script.cues.push(Cue {
                line: line.number,
                set: entry.set.unwrap_or_default(),
                input,
                seconds: entry.seconds,
                dt: entry.dt,
            });
        }
        Ok(script)
    }

    pub fn check_settings(&self, start: &Settings) -> Result<()> {
        let mut settings = start.clone();
        let check = |cue: &Cue| {
            cue.set.apply(&mut settings).and_then(|()| settings.check()).map_err(|e| e.at(format!("line {}", cue.line)))
        };
        self.cues.iter().try_for_each(check)
    }
}

fn changed<T: PartialEq>(before: T, now: T) -> Option<T> {
    (before != now).then_some(now)
}

impl Entry {
    /// The line that turns `before` into `now` for one frame. Every number in them must be finite.
    pub fn between(before: &Input, now: &Input, dt: f32, set: Changes) -> Self {
        let part = |before: &Hand, now: &Hand| {
            let switch = |before, now| changed(before, now).map(Switch::Flag);
            let part = Part {
                pos: changed(before.aim.map(|pose| pose.position), now.aim.map(|pose| pose.position)).flatten(),
                rot: changed(before.aim.map(|pose| pose.rotation), now.aim.map(|pose| pose.rotation))
                    .flatten()
                    .map(|rot| rot.to_array()),
                tracked: changed(before.aim.is_some(), now.aim.is_some()),
                trigger: changed(before.trigger, now.trigger),
                grip: changed(before.grip, now.grip),
                stick: changed(before.stick, now.stick),
                stick_click: switch(before.stick_click, now.stick_click),
                undo: switch(before.undo, now.undo),
                menu: switch(before.menu, now.menu),
                ..Part::default()
            };
            changed(Part::default(), part)
        };
        let head = |input: &Input| Hand { aim: input.head, ..Hand::default() };
        Self {
            seconds: None,
            dt: Some(dt.into()),
            head: part(&head(before), &head(now)),
            left: part(&before.left, &now.left),
            right: part(&before.right, &now.right),
            focused: changed(before.focused, now.focused),
            recentre: changed(false, now.recentre),
            space: changed(before.space, now.space).map(AnyCase),
            axis: changed(before.axis, now.axis).map(AnyCase),
            fly: changed(before.fly, now.fly),
            next_anchor: changed(false, now.next_anchor),
            set: changed(Changes::default(), set),
        }
    }
}
