//! One line of a script: what changes in it. The same types read a script and write a recording.

use glam::{Vec2, Vec3};
use serde::de::DeserializeOwned;
use serde::de::value::StringDeserializer;
use serde::{Deserialize, Deserializer, Serialize};

use super::level_id::LevelId;
use crate::error::Error;
use crate::game::Choice;
use crate::math::Pose;
use crate::player::{Axis, Hand, Input, Space};
use crate::settings::Changes;

pub const EXAMPLE: &str = r#"{"for": 0.5, "right": {"pitch": 10, "trigger": 1}}"#;

pub fn needs_version_2(field: &str) -> Error {
    Error::input(
        format!("`{field}` is no part of version 1"),
        r#"write "version": 2 in the header"#,
    )
}

/// A struct of changes, in which what is absent stays as it was.
macro_rules! changes {
    ($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {$(
            $(#[$attribute])*
            #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "not_null")]
            pub $field: Option<$type>,
        )*}
    };
}

changes! {
    /// The changes to the head or to one hand.
    DeviceChanges {
        pos: Vec3,
        yaw: f32,
        pitch: f32,
        rot: [f32; 4],
        tracked: bool,
        trigger: f32,
        grip: f32,
        stick: Vec2,
        stick_click: ButtonValue,
        undo: ButtonValue,
        menu: ButtonValue,
    }
}

changes! {
    Entry {
        #[serde(rename = "for")]
        seconds: f64,
        dt: f64,
        head: DeviceChanges,
        left: DeviceChanges,
        right: DeviceChanges,
        focused: bool,
        worn: bool,
        recentre: bool,
        space: AnyCase<Space>,
        axis: AnyCase<Axis>,
        fly: bool,
        through: bool,
        overview: bool,
        next_anchor: bool,
        set: Changes,
        chose: Vec<Choice>,
        reloaded: LevelId,
        opened: LevelId,
        marked: Vec<(String, String)>,
    }
}

/// A button, which people write as true or as 1.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected true or false")]
pub enum ButtonValue {
    Flag(bool),
    Number(f32),
}

impl ButtonValue {
    pub fn is_on(self) -> bool {
        matches!(self, Self::Flag(true) | Self::Number(0.5..))
    }
}

/// JavaScript and Python libraries write a NaN as null, which must not pass for "unchanged".
fn not_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

/// A word that is read in any letter case.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub struct AnyCase<T>(pub T);

impl<'de, T: DeserializeOwned> Deserialize<'de> for AnyCase<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let word = String::deserialize(from)?.to_lowercase();
        T::deserialize(StringDeserializer::new(word)).map(Self)
    }
}

fn changed<T: PartialEq>(before: T, now: T) -> Option<T> {
    if before == now { None } else { Some(now) }
}

impl DeviceChanges {
    fn between_poses(before: Option<Pose>, now: Option<Pose>) -> Self {
        let position = |pose: Option<Pose>| Some(pose?.position);
        let rotation = |pose: Option<Pose>| Some(pose?.rotation.to_array());
        Self {
            pos: changed(position(before), position(now)).flatten(),
            rot: changed(rotation(before), rotation(now)).flatten(),
            tracked: changed(before.is_some(), now.is_some()),
            ..Self::default()
        }
    }

    fn between_hands(before: &Hand, now: &Hand) -> Self {
        let switch = |before, now| changed(before, now).map(ButtonValue::Flag);
        Self {
            trigger: changed(before.trigger, now.trigger),
            grip: changed(before.grip, now.grip),
            stick: changed(before.stick, now.stick),
            stick_click: switch(before.stick_click, now.stick_click),
            undo: switch(before.undo, now.undo),
            menu: switch(before.menu, now.menu),
            ..Self::between_poses(before.aim, now.aim)
        }
    }
}

impl Entry {
    /// The line that turns `before` into `now` for one frame. Every number in them must be finite.
    pub fn between(before: &Input, now: &Input, dt: f32, set: Changes, chose: &[Choice]) -> Self {
        let unless_empty = |part| changed(DeviceChanges::default(), part);
        Self {
            seconds: None,
            dt: Some(dt.into()),
            head: unless_empty(DeviceChanges::between_poses(before.head, now.head)),
            left: unless_empty(DeviceChanges::between_hands(&before.left, &now.left)),
            right: unless_empty(DeviceChanges::between_hands(&before.right, &now.right)),
            focused: changed(before.focused, now.focused),
            worn: changed(before.worn, now.worn),
            recentre: changed(false, now.recentre),
            space: changed(before.space, now.space).map(AnyCase),
            axis: changed(before.axis, now.axis).map(AnyCase),
            fly: changed(before.fly, now.fly),
            through: changed(before.through, now.through),
            // In play the overview is opened by a choice.
            overview: None,
            next_anchor: changed(false, now.next_anchor),
            set: changed(Changes::default(), set),
            chose: changed(Vec::new(), chose.to_vec()),
            reloaded: None,
            opened: None,
            marked: None,
        }
    }
}
