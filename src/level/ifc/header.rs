//! Checks that an IFC file is whole, and in a schema that can be read.

use ifc_lite_core::{SchemaFamily, declared_schema_bounded};

use crate::error::{Result, excerpt};
use crate::level::io::errors::{EXPORT_AGAIN, broken_file, unsupported};

use crate::level::io::format::STEP_MAGIC;

const MAX_SCHEMA_CHARS: usize = 40;

/// The number of the line that a byte is in.
pub fn line_of(text: &str, byte: usize) -> usize {
    1 + text
        .bytes()
        .take(byte)
        .filter(|&byte| byte == b'\n')
        .count()
}

pub fn check(text: &str) -> Result<()> {
    if !text.trim_start().starts_with(STEP_MAGIC) {
        return Err(broken_file("this is not an IFC file", EXPORT_AGAIN).at("line 1"));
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
