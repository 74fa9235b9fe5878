//! Lenient JSON parsing: reads it as exporters write it, which is not always valid glTF or even
//! JSON.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::errors::{invalid_gltf, lookup};
use crate::error::{Result, excerpt};

/// The parser's messages quote the file. These many characters of them are shown.
pub const MAX_MESSAGE_LENGTH: usize = 300;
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
const MAX_EXACT_INTEGER: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// A non-negative integer, also if it is written as `36.0`, which glTF allows.
pub fn as_integer(value: &Value) -> Option<u64> {
    if let Some(integer) = value.as_u64() {
        return Some(integer);
    }
    let number = value.as_f64()?;
    if number.fract() != 0.0 || !(0.0..=MAX_EXACT_INTEGER).contains(&number) {
        return None;
    }
    Some(number as u64)
}

fn means_absent(key: &str, value: &Value) -> bool {
    value.is_null()
        || OPTIONAL_INDICES.contains(&key) && *value == -1
        || COSMETIC_INDICES
            .iter()
            .any(|prefix| key.starts_with(prefix))
            && as_integer(value).is_none()
        || key == "POSITION" && *value == -1
        || key == "extensions" && !value.is_object()
        || key == "name" && !value.is_string()
        || key == "weights"
            && !value
                .as_array()
                .is_some_and(|all| all.iter().all(Value::is_number))
}

/// Rewrites other spellings of "absent" and of integers as those that the types expect.
fn normalize_json(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, value| !means_absent(key, value));
            for (key, field) in fields {
                match (key.as_str(), &mut *field) {
                    ("extras" | "extensions", _) => {}
                    ("normalized", Value::Number(number)) => {
                        *field = Value::Bool(number.as_f64() != Some(0.0))
                    }
                    ("children" | "nodes", Value::Array(nodes)) => {
                        nodes.retain(|node| as_integer(node).is_some());
                        normalize_json(field);
                    }
                    _ => normalize_json(field),
                }
            }
        }
        Value::Array(items) => {
            for item in items {
                normalize_json(item);
            }
        }
        _ => {
            if let Some(integer) = as_integer(value) {
                *value = integer.into();
            }
        }
    }
}

/// Why a list item can't be parsed.
struct ParseError {
    /// The path of the offending field, such as `.count`, or empty.
    field: String,
    message: String,
}

/// One item of a list in the file, or its parse error, which matters only to what uses the item.
pub struct Lenient<T>(Result<T, Box<ParseError>>);

fn parse_normalized<T: DeserializeOwned>(text: &str) -> Result<T, Box<ParseError>> {
    let flaw = |field: String, error: &serde_json::Error| {
        Box::new(ParseError {
            field: excerpt(&field, MAX_MESSAGE_LENGTH),
            message: excerpt(&error.to_string(), MAX_MESSAGE_LENGTH),
        })
    };
    let repaired = replace_non_finite(text).map(|(repaired, _)| repaired);
    let mut value = serde_json::from_str(repaired.as_deref().unwrap_or(text))
        .map_err(|error| flaw(String::new(), &error))?;
    normalize_json(&mut value);
    serde_path_to_error::deserialize(value).map_err(|error| {
        let field = match error.path().iter().len() {
            0 => String::new(),
            _ => format!(".{}", error.path()),
        };
        flaw(field, error.inner())
    })
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Lenient<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = <&RawValue>::deserialize(from)?.get();
        // Normalising is slow, so it is done only for the items that need it.
        Ok(Self(
            serde_json::from_str(text).or_else(|_| parse_normalized(text)),
        ))
    }
}

impl<T> Lenient<T> {
    pub fn ok(&self) -> Option<&T> {
        self.0.as_ref().ok()
    }

    /// The item, or its parse error, which names it as number `index` of the list `kind`.
    pub fn into_item(self, kind: &str, index: usize) -> Result<T> {
        self.0
            .map_err(|flaw| invalid_gltf(format!("{kind}[{index}]{}", flaw.field), &flaw.message))
    }
}

/// Looks up an index that came from the file. Fails if it is out of range, which is blamed on the
/// `referrer` that names it, or if the item can't be parsed.
pub fn lookup_parsed<'a, T>(
    items: &'a [Lenient<T>],
    kind: &str,
    index: usize,
    referrer: impl std::fmt::Display,
) -> Result<&'a T> {
    match &lookup(items, kind, index, referrer)?.0 {
        Ok(item) => Ok(item),
        Err(flaw) => Err(invalid_gltf(
            format!("{kind}[{index}]{}", flaw.field),
            &flaw.message,
        )),
    }
}

/// Deserializes a list that may be written as null.
pub fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Vec<T>, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

/// Deserializes a list that a level can do without. Any other value gives an empty list.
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
pub fn replace_non_finite(text: &str) -> Option<(String, String)> {
    const MAX_SHOWN_LENGTH: usize = 20;

    let is_word_char =
        |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '+' | '.' | '(' | ')');
    let mut repaired = String::new();
    let mut warning = None;
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' => string_length(rest),
            _ if is_word_char(first) => rest.find(|c| !is_word_char(c)).unwrap_or(rest.len()),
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
                let line = 1 + repaired.matches('\n').count();
                let column = repaired.len() - repaired.rfind('\n').map_or(0, |at| at + 1) + 1;
                let word = excerpt(token, MAX_SHOWN_LENGTH);
                format!(
                    "JSON: `{word}` at line {line} column {column} is no finite \
                    number; it and any like it are ignored"
                )
            });
            repaired.push_str("null");
        } else {
            repaired.push_str(token);
        }
        rest = after;
    }
    Some((repaired, warning?))
}

#[test]
fn only_bare_non_finite_numbers_become_null() {
    let text = r#"{"NaN \" NaN": [1e5, -Infinity, true],
 "é": NaN, "b": 1e999}"#;
    let (repaired, warning) = replace_non_finite(text).unwrap();
    assert_eq!(
        repaired,
        "{\"NaN \\\" NaN\": [1e5, null, true],\n \"é\": null, \"b\": null}"
    );
    assert!(
        warning.contains("`-Infinity` at line 1 column 22"),
        "{warning}"
    );
    assert_eq!(replace_non_finite(&repaired), None);
}
