//! Reads JSON as exporters write it, which is not always as glTF or even JSON would have it.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::fault::{broken, item};
use crate::error::{Result, excerpt};

/// The parser's messages quote the file. These many characters of them are shown.
pub const LONGEST_MESSAGE: usize = 300;
/// Writers in C++ put -1 for these where they mean none.
const OPTIONAL_INDICES: [&str; 3] = ["mesh", "indices", "bufferView"];
/// A level does not depend on these, so anything but an index counts as none.
const COSMETIC_INDICES: [&str; 9] = [
    "skin",
    "camera",
    "material",
    "NORMAL",
    "TANGENT",
    "TEXCOORD_",
    "COLOR_",
    "JOINTS_",
    "WEIGHTS_",
];
/// Above this an `f64` no longer holds every whole number.
const LARGEST_WHOLE: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// A whole number from 0 up, also if it is written as `36.0`, which glTF allows.
pub fn whole_number(value: &Value) -> Option<u64> {
    if let Some(whole) = value.as_u64() {
        return Some(whole);
    }
    let number = value.as_f64()?;
    if number.fract() != 0.0 || !(0.0..=LARGEST_WHOLE).contains(&number) {
        return None;
    }
    Some(number as u64)
}

fn means_nothing(key: &str, value: &Value) -> bool {
    value.is_null()
        || OPTIONAL_INDICES.contains(&key) && *value == -1
        || COSMETIC_INDICES.iter().any(|start| key.starts_with(start))
            && whole_number(value).is_none()
        || key == "POSITION" && *value == -1
        || key == "extensions" && !value.is_object()
        || key == "name" && !value.is_string()
        || key == "weights"
            && !value
                .as_array()
                .is_some_and(|all| all.iter().all(Value::is_number))
}

/// Turns other spellings of "absent" and of whole numbers into those that the types expect.
fn tidy(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, value| !means_nothing(key, value));
            for (key, field) in fields {
                match (key.as_str(), &mut *field) {
                    ("extras" | "extensions", _) => {}
                    ("normalized", Value::Number(number)) => {
                        *field = Value::Bool(number.as_f64() != Some(0.0))
                    }
                    ("children" | "nodes", Value::Array(nodes)) => {
                        nodes.retain(|node| whole_number(node).is_some());
                        tidy(field);
                    }
                    _ => tidy(field),
                }
            }
        }
        Value::Array(items) => {
            for item in items {
                tidy(item);
            }
        }
        _ => {
            if let Some(whole) = whole_number(value) {
                *value = whole.into();
            }
        }
    }
}

/// Why an item can't be read.
struct Flaw {
    /// Such as `.count`, or empty.
    field: String,
    what: String,
}

/// One item of a list in the file. If it can't be read, that matters only to what uses it.
pub struct Listed<T>(Result<T, Box<Flaw>>);

fn read_tidied<T: DeserializeOwned>(text: &str) -> Result<T, Box<Flaw>> {
    let flaw = |field: String, error: &serde_json::Error| {
        Box::new(Flaw {
            field: excerpt(&field, LONGEST_MESSAGE),
            what: excerpt(&error.to_string(), LONGEST_MESSAGE),
        })
    };
    let mended = without_non_finite(text).map(|(mended, _)| mended);
    let mut value = serde_json::from_str(mended.as_deref().unwrap_or(text))
        .map_err(|error| flaw(String::new(), &error))?;
    tidy(&mut value);
    serde_path_to_error::deserialize(value).map_err(|error| {
        let field = match error.path().iter().len() {
            0 => String::new(),
            _ => format!(".{}", error.path()),
        };
        flaw(field, error.inner())
    })
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Listed<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = <&RawValue>::deserialize(from)?.get();
        // Tidying is slow, so it is done only for what needs it.
        Ok(Self(
            serde_json::from_str(text).or_else(|_| read_tidied(text)),
        ))
    }
}

impl<T> Listed<T> {
    pub fn readable(&self) -> Option<&T> {
        self.0.as_ref().ok()
    }

    /// The item, which is number `index` of the list `kind`.
    pub fn into_item(self, kind: &str, index: usize) -> Result<T> {
        self.0
            .map_err(|flaw| broken(format!("{kind}[{index}]{}", flaw.field), &flaw.what))
    }
}

/// Looks up an index that came from the file, for the `user` that names it.
pub fn listed<'a, T>(
    items: &'a [Listed<T>],
    kind: &str,
    index: usize,
    user: impl std::fmt::Display,
) -> Result<&'a T> {
    match &item(items, kind, index, user)?.0 {
        Ok(item) => Ok(item),
        Err(flaw) => Err(broken(format!("{kind}[{index}]{}", flaw.field), &flaw.what)),
    }
}

/// For a list that may be written as null.
pub fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Vec<T>, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

/// For a list that a level can do without, whatever stands in its place.
pub fn list_or_nothing<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Value>, D::Error> {
    match Value::deserialize(from)? {
        Value::Array(items) => Ok(items),
        _ => Ok(Vec::new()),
    }
}

/// The length of the string that `text` starts with, quotes included.
fn string_length(text: &str) -> usize {
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => return at + 1,
            b'\\' => drop(bytes.next()),
            _ => {}
        }
    }
    text.len()
}

/// Python's and .NET's writers put `NaN` and `Infinity` where JSON has no such words. Returns the
/// text with null in their place and a warning about the first, or `None` if there are none.
pub fn without_non_finite(text: &str) -> Option<(String, String)> {
    const LONGEST_SHOWN: usize = 20;

    let is_of_word =
        |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '+' | '.' | '(' | ')');
    let mut mended = String::new();
    let mut warning = None;
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' => string_length(rest),
            _ if is_of_word(first) => rest.find(|c| !is_of_word(c)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let (token, after) = rest.split_at(length);
        // Microsoft's C library writes `-nan(ind)`.
        if token
            .trim_end_matches("(ind)")
            .parse()
            .is_ok_and(|number: f64| !number.is_finite())
        {
            warning.get_or_insert_with(|| {
                let line = 1 + mended.matches('\n').count();
                let column = mended.len() - mended.rfind('\n').map_or(0, |at| at + 1) + 1;
                let word = excerpt(token, LONGEST_SHOWN);
                format!(
                    "JSON: `{word}` at line {line} column {column} is no finite \
                    number; it and any like it are ignored"
                )
            });
            mended.push_str("null");
        } else {
            mended.push_str(token);
        }
        rest = after;
    }
    Some((mended, warning?))
}

#[test]
fn only_bare_non_finite_numbers_become_null() {
    let text = r#"{"NaN \" NaN": [1e5, -Infinity, true],
 "é": NaN, "b": 1e999}"#;
    let (mended, warning) = without_non_finite(text).unwrap();
    assert_eq!(
        mended,
        "{\"NaN \\\" NaN\": [1e5, null, true],\n \"é\": null, \"b\": null}"
    );
    assert!(
        warning.contains("`-Infinity` at line 1 column 22"),
        "{warning}"
    );
    assert_eq!(without_non_finite(&mended), None);
}
