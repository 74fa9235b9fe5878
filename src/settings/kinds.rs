//! The kinds of value that a setting can have. JSON is the common form of the file, `--set` and
//! scripts.

use serde_json::Value;

use super::choices::{KeywordEnum, SkyChoice};

/// Converts a setting's value from and to JSON, and validates it.
pub trait ValueKind<T> {
    /// Parses a JSON value. `None` for a value of another type.
    fn read(&self, value: &Value) -> Option<T>;

    fn write(&self, value: &T) -> Value;

    fn allows(&self, _value: &T) -> bool {
        true
    }

    /// Describes the allowed values, for an error message.
    fn range(&self) -> String;
}

/// Converts through the shortest decimal form, so that 0.1 is not stored as 0.10000000149.
fn float_to_json(number: f32) -> Value {
    number
        .to_string()
        .parse::<f64>()
        .map_or(Value::Null, Value::from)
}

fn read_float(value: &Value) -> Option<f32> {
    Some(value.as_f64()? as f32)
}

/// Reads a whole number, which a spreadsheet or a script may write as 4.0.
fn read_integer(value: &Value) -> Option<u32> {
    let number = read_float(value)?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as u32)
}

pub fn from_toml(value: &toml_edit::Value) -> Value {
    use toml_edit::Value as Toml;
    match value {
        Toml::String(text) => text.value().as_str().into(),
        Toml::Integer(number) => (*number.value()).into(),
        Toml::Float(number) if number.value().is_finite() => (*number.value()).into(),
        Toml::Float(number) => number.value().to_string().into(),
        Toml::Boolean(flag) => (*flag.value()).into(),
        Toml::Array(items) => items.iter().map(from_toml).collect(),
        other => other.to_string().trim().into(),
    }
}

/// A number in an inclusive range.
pub struct FloatRange(pub f32, pub f32);

impl ValueKind<f32> for FloatRange {
    fn read(&self, value: &Value) -> Option<f32> {
        read_float(value)
    }

    fn write(&self, value: &f32) -> Value {
        float_to_json(*value)
    }

    fn allows(&self, value: &f32) -> bool {
        (self.0..=self.1).contains(value)
    }

    fn range(&self) -> String {
        format!("a number from {} to {}", self.0, self.1)
    }
}

/// A non-negative limit, which `inf` switches off.
pub struct OptionalLimit;

impl ValueKind<f32> for OptionalLimit {
    fn read(&self, value: &Value) -> Option<f32> {
        match value.as_str() {
            Some(word) if word.parse() == Ok(f32::INFINITY) => Some(f32::INFINITY),
            _ => read_float(value),
        }
    }

    fn write(&self, value: &f32) -> Value {
        if *value == f32::INFINITY {
            "inf".into()
        } else {
            float_to_json(*value)
        }
    }

    fn allows(&self, value: &f32) -> bool {
        *value >= 0.0
    }

    fn range(&self) -> String {
        "a number from 0 up, or inf".into()
    }
}

/// A whole number in an inclusive range.
pub struct IntegerRange(pub u32, pub u32);

impl ValueKind<u32> for IntegerRange {
    fn read(&self, value: &Value) -> Option<u32> {
        read_integer(value)
    }

    fn write(&self, value: &u32) -> Value {
        (*value).into()
    }

    fn allows(&self, value: &u32) -> bool {
        (self.0..=self.1).contains(value)
    }

    fn range(&self) -> String {
        format!("a whole number from {} to {}", self.0, self.1)
    }
}

/// One of the listed whole numbers.
pub struct IntegerOneOf(pub &'static [u32]);

impl ValueKind<u32> for IntegerOneOf {
    fn read(&self, value: &Value) -> Option<u32> {
        read_integer(value)
    }

    fn write(&self, value: &u32) -> Value {
        (*value).into()
    }

    fn allows(&self, value: &u32) -> bool {
        self.0.contains(value)
    }

    fn range(&self) -> String {
        format!("one of {:?}", self.0)
    }
}

pub struct Flag;

impl ValueKind<bool> for Flag {
    fn read(&self, value: &Value) -> Option<bool> {
        value
            .as_bool()
            .or_else(|| value.as_str()?.to_lowercase().parse().ok())
    }

    fn write(&self, value: &bool) -> Value {
        (*value).into()
    }

    fn range(&self) -> String {
        "true or false".into()
    }
}

pub struct NameList;

impl ValueKind<Vec<String>> for NameList {
    fn read(&self, value: &Value) -> Option<Vec<String>> {
        match value {
            Value::Array(names) => names
                .iter()
                .map(|name| name.as_str().map(str::to_owned))
                .collect(),
            // A shell strips the quotes from `["a", "b"]`.
            Value::String(list) => {
                let names = list.trim_matches(['[', ']']).split(',').map(str::trim);
                Some(
                    names
                        .filter(|name| !name.is_empty())
                        .map(str::to_owned)
                        .collect(),
                )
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

pub struct SkyName;

impl ValueKind<SkyChoice> for SkyName {
    fn read(&self, value: &Value) -> Option<SkyChoice> {
        let name = value.as_str()?.trim();
        match name.to_lowercase().as_str() {
            "" => None,
            "day" => Some(SkyChoice::Day),
            "none" => Some(SkyChoice::None),
            _ => Some(SkyChoice::Image(name.into())),
        }
    }

    fn write(&self, value: &SkyChoice) -> Value {
        match value {
            SkyChoice::Day => "day".into(),
            SkyChoice::None => "none".into(),
            SkyChoice::Image(path) => (**path).into(),
        }
    }

    fn range(&self) -> String {
        "day, none, or the path of an .hdr panorama".into()
    }
}

/// One of the listed keywords of an enum.
pub struct KeywordOneOf<T: 'static>(pub &'static [T]);

impl<T: KeywordEnum + PartialEq> ValueKind<T> for KeywordOneOf<T> {
    fn read(&self, value: &Value) -> Option<T> {
        Keyword.read(value)
    }

    fn write(&self, value: &T) -> Value {
        Keyword.write(value)
    }

    fn allows(&self, value: &T) -> bool {
        self.0.contains(value)
    }

    fn range(&self) -> String {
        Vec::from_iter(self.0.iter().map(|choice| choice.word())).join(" or ")
    }
}

/// One of the keywords of an enum.
pub struct Keyword;

impl<T: KeywordEnum> ValueKind<T> for Keyword {
    fn read(&self, value: &Value) -> Option<T> {
        let word = value.as_str()?.trim();
        T::ALL
            .iter()
            .copied()
            .find(|choice| choice.word().eq_ignore_ascii_case(word))
    }

    fn write(&self, value: &T) -> Value {
        value.word().into()
    }

    fn range(&self) -> String {
        let words: Vec<&str> = T::ALL.iter().map(|choice| choice.word()).collect();
        words.join(" or ")
    }
}
