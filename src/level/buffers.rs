//! A document's buffers and views, which are opened and decompressed when first needed.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use serde_json::Value;

use super::container::BinaryChunk;
use super::document::{Document, Loose};
use super::fault::broken;
use super::file_access::FileRole;
use super::leniency::listed;
use super::limits;
use super::records::FileView;
use super::sources::Sources;
use super::store::{FilePiece, FileRange, Store};
use crate::error::Result;

type Lazy<T> = OnceLock<Result<T>>;

/// A byte range that is known to exist, and has not been read yet.
#[derive(Clone)]
pub struct Unread<'a> {
    store: &'a Store<'a>,
    range: Range<u64>,
}

impl<'a> Unread<'a> {
    pub fn len(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// The `length` bytes from `offset` on. `None` if the range ends sooner.
    pub fn part(&self, offset: u64, length: u64) -> Option<Self> {
        (offset.checked_add(length)? <= self.len()).then(|| Self {
            store: self.store,
            range: self.range.start + offset..self.range.start + offset + length,
        })
    }

    pub fn read(&self) -> Result<Cow<'a, [u8]>> {
        self.store.read(self.range.clone())
    }

    /// Reads the bytes through the source's cache, for ranges that may be requested thousands of
    /// times.
    pub fn share(&self) -> Result<FilePiece<'a>> {
        self.store.share(self.range.clone())
    }

    fn whole(
        store: &'a Lazy<Store<'static>>,
        open: impl FnOnce() -> Result<Store<'static>>,
    ) -> Result<Self> {
        let store = store.get_or_init(open).as_ref().map_err(Clone::clone)?;
        let range = 0..store.len();
        Ok(Self { store, range })
    }
}

pub struct Buffers<'a> {
    document: &'a Document,
    sources: &'a Sources,
    binary: Option<BinaryChunk<'a>>,
    stores: Vec<Lazy<Store<'static>>>,
    /// The decompressed bytes of each meshopt-compressed view, by the view's index.
    unpacked: HashMap<usize, Lazy<Store<'static>>>,
}

impl<'a> Buffers<'a> {
    pub fn new(
        document: &'a Document,
        binary: Option<BinaryChunk<'a>>,
        sources: &'a Sources,
    ) -> Result<Self> {
        let buffer_uris = document
            .buffers
            .iter()
            .filter_map(|buffer| buffer.readable()?.uri.as_deref());
        let image_uris = document
            .images
            .iter()
            .filter_map(|image| image["uri"].as_str());
        let sizes = buffer_uris
            .map(|uri| sources.note(uri, FileRole::Buffer))
            .chain(image_uris.map(|uri| sources.note(uri, FileRole::Image)));
        limits::FILE_BYTES.check(sizes.fold(0, u64::saturating_add), "buffers and images")?;
        let views = document.buffer_views.iter().enumerate();
        let compressed =
            views.filter_map(|(at, view)| Some((at, view.readable()?.packing.as_ref()?)));
        let decompressed_size = |view: &Value| {
            (view["count"].number_or(0.0) * view["byteStride"].number_or(0.0)) as u64
        };
        let sizes = compressed
            .clone()
            .map(|(_, meshopt)| decompressed_size(meshopt));
        limits::GEOMETRY_BYTES.check(sizes.fold(0, u64::saturating_add), "bufferViews")?;
        for (index, buffer) in document.buffers.iter().enumerate() {
            let Some(buffer) = buffer.readable() else {
                continue;
            };
            limits::FILE_BYTES.check(
                buffer.byte_length.0,
                format_args!("buffers[{index}].byteLength"),
            )?;
        }
        Ok(Self {
            document,
            sources,
            binary,
            stores: document.buffers.iter().map(|_| OnceLock::new()).collect(),
            unpacked: compressed
                .map(|(index, _)| (index, OnceLock::new()))
                .collect(),
        })
    }

    fn part_of_buffer(
        &self,
        index: usize,
        offset: u64,
        length: u64,
        location: &str,
    ) -> Result<Unread<'_>> {
        let buffer = listed(&self.document.buffers, "buffers", index, location)?;
        let whole = match (&buffer.uri, &self.binary) {
            (Some(uri), _) => Unread::whole(&self.stores[index], || {
                self.sources.open(uri, FileRole::Buffer)
            })
            .map_err(|error| error.at(format!("buffers[{index}]")))?,
            (None, Some(chunk)) if index == 0 => Unread {
                store: chunk.store,
                range: chunk.range.clone(),
            },
            (None, _) => {
                let what = "has no uri, and no binary chunk holds it";
                return Err(broken(format!("buffers[{index}]"), what));
            }
        };
        whole.part(offset, length).ok_or_else(|| {
            let (end, buffer_length) = (offset.saturating_add(length), whole.len());
            let what = format!("ends at byte {end} of buffers[{index}], which has {buffer_length}");
            broken(location, what + " (truncated?)")
        })
    }

    #[cfg(feature = "decoders")]
    fn unpack(&self, packing: &Value, location: &str) -> Result<Store<'static>> {
        let number = |key: &str| packing[key].as_index().unwrap_or(0) as u64;
        let [offset, length] = ["byteOffset", "byteLength"].map(number);
        let packed = self.part_of_buffer(number("buffer") as usize, offset, length, location)?;
        let unpacked = super::decoders::meshopt_view(&packed.read()?, packing);
        Ok(Store::Memory(
            unpacked.map_err(|it| it.at(location))?.into(),
        ))
    }

    /// A view's bytes, and its stride if it has one.
    pub fn view(&self, index: usize, referrer: &str) -> Result<(Unread<'_>, Option<usize>)> {
        let view: &FileView = listed(&self.document.buffer_views, "bufferViews", index, referrer)?;
        let location = format!("bufferViews[{index}]");
        let bytes = match view.packing.as_deref().zip(self.unpacked.get(&index)) {
            #[cfg(feature = "decoders")]
            Some((meshopt, store)) => Unread::whole(store, || self.unpack(meshopt, &location))?,
            _ => self.part_of_buffer(view.buffer as usize, view.offset, view.length, &location)?,
        };
        Ok((bytes, (view.stride > 0).then_some(view.stride as usize)))
    }

    /// The file range from which a view's bytes can be read again. `None` unless they are stored
    /// verbatim in a file.
    pub fn file_of_view(&self, index: usize) -> Option<FileRange> {
        let view = self.document.buffer_views.get(index)?.readable()?;
        let buffer = self
            .document
            .buffers
            .get(view.buffer as usize)?
            .readable()?;
        let (bytes, _) = self
            .view(index, "")
            .ok()
            .filter(|_| view.packing.is_none())?;
        self.sources
            .range_in(buffer.uri.as_deref(), FileRole::Buffer, bytes.range)
    }

    /// Fails if a file has been written since it was opened.
    pub fn check_are_unchanged(&self) -> Result<()> {
        let opened = self.stores.iter().filter_map(|it| it.get()?.as_ref().ok());
        opened
            .chain(self.binary.as_ref().map(|chunk| chunk.store))
            .try_for_each(Store::check_is_unchanged)
    }
}
