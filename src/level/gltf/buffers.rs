//! A document's buffers and views, which are opened and decompressed when first needed.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use serde_json::Value;

use super::compact::FileBufferView;
use super::container::BinaryChunk;
use super::document::{Document, ValueExt};
use super::errors::invalid_gltf;
use super::lenient_json::{Lenient, lookup_parsed};
use crate::error::Result;
use crate::level::io::byte_source::{ByteSource, FileBytes, FileRange};
use crate::level::io::file_access::FileRole;
use crate::level::io::limits;
use crate::level::io::sources::Sources;

type Lazy<T> = OnceLock<Result<T>>;

/// A byte range that is known to exist, and has not been read yet.
#[derive(Clone)]
pub struct LazyBytes<'a> {
    source: &'a ByteSource<'a>,
    range: Range<u64>,
}

impl<'a> LazyBytes<'a> {
    pub fn len(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// The `length` bytes from `offset` on. `None` if the range ends sooner.
    pub fn slice(&self, offset: u64, length: u64) -> Option<Self> {
        (offset.checked_add(length)? <= self.len()).then(|| Self {
            source: self.source,
            range: self.range.start + offset..self.range.start + offset + length,
        })
    }

    pub fn read(&self) -> Result<Cow<'a, [u8]>> {
        self.source.read(self.range.clone())
    }

    /// Reads the bytes through the source's cache, for ranges that may be requested thousands of
    /// times.
    pub fn read_cached(&self) -> Result<FileBytes<'a>> {
        self.source.read_cached(self.range.clone())
    }

    fn whole(
        store: &'a Lazy<ByteSource<'static>>,
        open: impl FnOnce() -> Result<ByteSource<'static>>,
    ) -> Result<Self> {
        let store = store.get_or_init(open).as_ref().map_err(Clone::clone)?;
        let range = 0..store.len();
        Ok(Self {
            source: store,
            range,
        })
    }
}

pub struct Buffers<'a> {
    buffers: Vec<Lenient<gltf::json::Buffer>>,
    views: Vec<Lenient<FileBufferView>>,
    sources: &'a Sources,
    binary: Option<BinaryChunk<'a>>,
    opened: Vec<Lazy<ByteSource<'static>>>,
    /// The decompressed bytes of each meshopt-compressed view, by the view's index.
    decompressed: HashMap<usize, Lazy<ByteSource<'static>>>,
}

impl<'a> Buffers<'a> {
    /// Takes the buffers and the views out of the document, once their sizes are within the limits.
    pub fn new(
        document: &mut Document,
        binary: Option<BinaryChunk<'a>>,
        sources: &'a Sources,
    ) -> Result<Self> {
        let buffer_uris = document
            .buffers
            .iter()
            .filter_map(|buffer| buffer.ok()?.uri.as_deref());
        let image_uris = document
            .images
            .iter()
            .filter_map(|image| image["uri"].as_str());
        let sizes = buffer_uris
            .map(|uri| sources.register(uri, FileRole::Buffer))
            .chain(image_uris.map(|uri| sources.register(uri, FileRole::Image)));
        limits::FILE_BYTES.check(sizes.fold(0, u64::saturating_add), "buffers and images")?;
        let views = document.buffer_views.iter().enumerate();
        let compressed = views.filter_map(|(at, view)| Some((at, view.ok()?.meshopt.as_ref()?)));
        let decompressed_size = |view: &Value| {
            (view["count"].number_or(0.0) * view["byteStride"].number_or(0.0)) as u64
        };
        let sizes = compressed
            .clone()
            .map(|(_, meshopt)| decompressed_size(meshopt));
        limits::GEOMETRY_BYTES.check(sizes.fold(0, u64::saturating_add), "bufferViews")?;
        for (index, buffer) in document.buffers.iter().enumerate() {
            let Some(buffer) = buffer.ok() else {
                continue;
            };
            limits::FILE_BYTES.check(
                buffer.byte_length.0,
                format_args!("buffers[{index}].byteLength"),
            )?;
        }
        Ok(Self {
            sources,
            binary,
            opened: document.buffers.iter().map(|_| OnceLock::new()).collect(),
            decompressed: compressed
                .map(|(index, _)| (index, OnceLock::new()))
                .collect(),
            buffers: std::mem::take(&mut document.buffers),
            views: std::mem::take(&mut document.buffer_views),
        })
    }

    fn buffer_slice(
        &self,
        index: usize,
        offset: u64,
        length: u64,
        location: &str,
    ) -> Result<LazyBytes<'_>> {
        let buffer = lookup_parsed(&self.buffers, "buffers", index, location)?;
        let whole = match (&buffer.uri, &self.binary) {
            (Some(uri), _) => LazyBytes::whole(&self.opened[index], || {
                self.sources.open(uri, FileRole::Buffer)
            })
            .map_err(|error| error.at(format!("buffers[{index}]")))?,
            (None, Some(chunk)) if index == 0 => LazyBytes {
                source: chunk.source,
                range: chunk.range.clone(),
            },
            (None, _) => {
                let what = "has no uri, and no binary chunk holds it";
                return Err(invalid_gltf(format!("buffers[{index}]"), what));
            }
        };
        whole.slice(offset, length).ok_or_else(|| {
            let (end, buffer_length) = (offset.saturating_add(length), whole.len());
            let what = format!("ends at byte {end} of buffers[{index}], which has {buffer_length}");
            invalid_gltf(location, what + " (truncated?)")
        })
    }

    #[cfg(feature = "decoders")]
    fn decompress(&self, packing: &Value, location: &str) -> Result<ByteSource<'static>> {
        let number = |key: &str| packing[key].as_index().unwrap_or(0) as u64;
        let [offset, length] = ["byteOffset", "byteLength"].map(number);
        let packed = self.buffer_slice(number("buffer") as usize, offset, length, location)?;
        let unpacked = super::compression::decode_meshopt(&packed.read()?, packing);
        Ok(ByteSource::Memory(
            unpacked.map_err(|it| it.at(location))?.into(),
        ))
    }

    /// A view's bytes, and its stride if it has one.
    pub fn view(&self, index: usize, referrer: &str) -> Result<(LazyBytes<'_>, Option<usize>)> {
        let view: &FileBufferView = lookup_parsed(&self.views, "bufferViews", index, referrer)?;
        let location = format!("bufferViews[{index}]");
        let bytes = match view.meshopt.as_deref().zip(self.decompressed.get(&index)) {
            #[cfg(feature = "decoders")]
            Some((meshopt, store)) => {
                LazyBytes::whole(store, || self.decompress(meshopt, &location))?
            }
            _ => self.buffer_slice(view.buffer as usize, view.offset, view.length, &location)?,
        };
        Ok((bytes, (view.stride > 0).then_some(view.stride as usize)))
    }

    /// The file range from which a view's bytes can be read again. `None` unless they are stored
    /// verbatim in a file.
    pub fn view_file_range(&self, index: usize) -> Option<FileRange> {
        let view = self.views.get(index)?.ok()?;
        let buffer = self.buffers.get(view.buffer as usize)?.ok()?;
        let (bytes, _) = self
            .view(index, "")
            .ok()
            .filter(|_| view.meshopt.is_none())?;
        self.sources
            .range_in(buffer.uri.as_deref(), FileRole::Buffer, bytes.range)
    }
}
