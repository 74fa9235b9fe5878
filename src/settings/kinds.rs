//! The kinds of value that a setting can have. JSON is the common form of the file, `--set` and scripts.

use serde_json::Value;

pub(super) trait Kind<T> {
    fn read(&self, value: &Value) -> Option<T>;
    fn write(&self, value: &T) -> Value;
    /// What is allowed, for an error message.
    fn range(&self) -> String;
}

/// Goes through the shortest decimal form, so that 0.1 is not stored as 0.10000000149.
fn tidy(number: f32) -> Value {
    number.to_string().parse::<f64>().map_or(Value::Null, Value::from)
}

pub(super) struct Number(pub f32, pub f32);

impl Kind<f32> for Number {
    fn read(&self, value: &Value) -> Option<f32> {
        value.as_f64().map(|number| number as f32).filter(|number| (self.0..=self.1).contains(number))
    }
    fn write(&self, value: &f32) -> Value {
        tidy(*value)
    }
    fn range(&self) -> String {
        format!("a number from {} to {}", self.0, self.1)
    }
}

/// A limit, which `inf` switches off.
pub(super) struct Unbounded;

impl Kind<f32> for Unbounded {
    fn read(&self, value: &Value) -> Option<f32> {
        match value.as_str() {
            Some(word) => word.parse().ok().filter(|&number| number == f32::INFINITY),
            None => Number(0.0, f32::INFINITY).read(value),
        }
    }
    fn write(&self, value: &f32) -> Value {
        if value.is_finite() { tidy(*value) } else { "inf".into() }
    }
    fn range(&self) -> String {
        "a number from 0 up, or inf".into()
    }
}

pub(super) struct Whole(pub u32, pub u32);

impl Kind<u32> for Whole {
    fn read(&self, value: &Value) -> Option<u32> {
        Number(self.0 as f32, self.1 as f32).read(value).filter(|number| number.fract() == 0.0).map(|n| n as u32)
    }
    fn write(&self, value: &u32) -> Value {
        (*value).into()
    }
    fn range(&self) -> String {
        format!("a whole number from {} to {}", self.0, self.1)
    }
}

pub(super) struct WholeOf(pub &'static [u32]);

impl Kind<u32> for WholeOf {
    fn read(&self, value: &Value) -> Option<u32> {
        Whole(0, u32::MAX).read(value).filter(|number| self.0.contains(number))
    }
    fn write(&self, value: &u32) -> Value {
        (*value).into()
    }
    fn range(&self) -> String {
        format!("one of {:?}", self.0)
    }
}

pub(super) struct Flag;

impl Kind<bool> for Flag {
    fn read(&self, value: &Value) -> Option<bool> {
        value.as_bool().or_else(|| value.as_str()?.to_lowercase().parse().ok())
    }
    fn write(&self, value: &bool) -> Value {
        (*value).into()
    }
    fn range(&self) -> String {
        "true or false".into()
    }
}

pub(super) struct Names;

impl Kind<Vec<String>> for Names {
    fn read(&self, value: &Value) -> Option<Vec<String>> {
        match value {
            Value::Array(names) => names.iter().map(|name| name.as_str().map(str::to_owned)).collect(),
            // A shell strips the quotes from `["a", "b"]`.
            Value::String(list) => {
                let names = list.trim_matches(['[', ']']).split(',').map(str::trim);
                Some(names.filter(|name| !name.is_empty()).map(str::to_owned).collect())
            }
            _ => None,
        }
    }
    fn write(&self, value: &Vec<String>) -> Value {
        value.as_slice().into()
    }
    fn range(&self) -> String {
        r#"a list of names, such as ["fence", "net"]"#.into()
    }
}

pub(super) struct Choice;

macro_rules! choices {
    ($($name:ident { $($variant:ident = $word:literal),* })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $name { $($variant),* }

        impl $name {
            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word),* }
            }
        }

        impl Kind<$name> for Choice {
            fn read(&self, value: &Value) -> Option<$name> {
                let word = value.as_str()?.trim();
                [$($name::$variant),*].into_iter().find(|choice| choice.word().eq_ignore_ascii_case(word))
            }
            fn write(&self, value: &$name) -> Value {
                value.word().into()
            }
            fn range(&self) -> String {
                [$($word),*].join(" or ")
            }
        }
    )*};
}

choices! {
    ArcShow { Always = "always", Aiming = "aiming" }
    Transition { Blink = "blink", Dash = "dash", Instant = "instant" }
    TurnMode { Snap = "snap", Smooth = "smooth" }
    RelativeTo { Head = "head", Hand = "hand", World = "world" }
    Handedness { Left = "left", Right = "right" }
    Passage { Solid = "solid", Pass = "pass" }
}
