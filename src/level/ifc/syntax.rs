//! Checks that an IFC file is whole, and in a schema that can be read.

use std::ops::Range;

use ifc_lite_core::{SchemaFamily, declared_schema_bounded};

use crate::error::{Error, Result, excerpt};
use crate::level::io::errors::{EXPORT_AGAIN, broken_file, unsupported};

use crate::level::io::format::is_step;

const MAX_SCHEMA_CHARS: usize = 40;

/// The number of the line that a byte is in.
fn line_of(text: &str, byte: usize) -> usize {
    1 + text
        .bytes()
        .take(byte)
        .filter(|&byte| byte == b'\n')
        .count()
}

pub fn damaged_record(text: &str, at: usize) -> Error {
    let error = broken_file("the record is damaged", EXPORT_AGAIN);
    error.at(format_args!("line {}", line_of(text, at)))
}

/// Fails if what lies between two records is the remains of another. ifc-lite would skip those.
pub fn check_gap(text: &str, gap: Range<usize>) -> Result<()> {
    let mut at = gap.start;
    while let Some(found) = text
        .get(at..gap.end)
        .and_then(|rest| rest.find(['#', '=', '/']))
    {
        at += found;
        let comment = text[at..]
            .strip_prefix("/*")
            .and_then(|rest| rest.find("*/"));
        at += comment.ok_or_else(|| damaged_record(text, at))? + "/**/".len();
    }
    Ok(())
}

pub fn check(text: &str, warnings: &mut Vec<String>) -> Result<()> {
    if !is_step(text) {
        return Err(broken_file("this is not an IFC file", EXPORT_AGAIN).at("line 1"));
    }
    // A disk or a download that fails leaves blocks of zeros. Some writers pad the end with them.
    if let Some(zero) = text.trim_end_matches('\0').find('\0') {
        return Err(damaged_record(text, zero));
    }
    if let Some(at) = text.find(char::REPLACEMENT_CHARACTER) {
        let line = line_of(text, at);
        warnings.push(format!(
            "line {line}: the text is not UTF-8, so names lack some letters"
        ));
    }
    if text.rfind("END-ISO-10303-21").is_none() {
        let error = broken_file("the file is cut off", "copy it or export it again");
        return Err(error.at(format_args!("line {}", line_of(text, text.len()))));
    }
    let Some(schema) = declared_schema_bounded(text.as_bytes()) else {
        return Err(broken_file("names no schema", EXPORT_AGAIN).at("the header"));
    };
    match SchemaFamily::of_file_schema(&schema) {
        Some(SchemaFamily::Ifc2x3 | SchemaFamily::Ifc4 | SchemaFamily::Ifc4x3) => Ok(()),
        _ => Err(unsupported(
            format!(
                "the schema `{}` is unknown",
                excerpt(&schema, MAX_SCHEMA_CHARS)
            ),
            "export the model as IFC2X3, IFC4 or IFC4X3",
        )
        .at("FILE_SCHEMA")),
    }
}
