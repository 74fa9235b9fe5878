//! Says where each image of a glTF file is.

use std::sync::Arc;

use serde_json::Value;

use super::accessor::GltfData;
use super::document::ValueExt;
use crate::level::image::{ImportedImage, UndecodedImage};
use crate::level::io::errors::{EXPORT_AGAIN, broken_file};
use crate::level::io::sources::Sources;

pub fn import<'a>(
    data: &Arc<GltfData<'a>>,
    mut json: Value,
    sources: &'a Sources,
) -> ImportedImage<'a> {
    match (
        json["bufferView"].as_index(),
        json.get_mut("uri").map(Value::take),
    ) {
        (Some(view), _) => {
            let data = data.clone();
            ImportedImage::Embedded(Box::new(move || {
                let (unread, _) = data.buffers.view(view, "bufferView")?;
                UndecodedImage::new(unread.read()?, data.buffers.view_file_range(view))
            }))
        }
        (None, Some(Value::String(uri))) => ImportedImage::Uri(uri, sources),
        (None, _) => ImportedImage::Embedded(Box::new(|| {
            Err(broken_file(
                "has neither a uri nor a bufferView",
                EXPORT_AGAIN,
            ))
        })),
    }
}
