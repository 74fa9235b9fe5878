//! Buffers, views and accessors, with every range checked before anything is allocated for it.

use std::borrow::Cow;
use std::sync::OnceLock;

use gltf::json::accessor::{ComponentType, Type};
use gltf::json::validation::Checked;
use gltf::json::{self, Index};
use serde_json::Value;

use super::document::{Document, Loose};
use super::extensions::MESHOPT;
use super::fault::broken;
use super::leniency::{Listed, listed};
use super::limits;
use super::sources::Sources;
use crate::error::Result;

/// An accessor with no view is all zeros and costs the file nothing, so nothing else bounds its
/// length.
const LONGEST_UNBACKED: usize = 1 << 22;

type Lazy<T> = OnceLock<Result<T>>;

/// A document with its binary data, which is read and decompressed when first needed.
pub struct Data<'a> {
    pub document: &'a Document,
    pub sources: &'a Sources,
    binary: Option<&'a [u8]>,
    buffers: Vec<Lazy<Cow<'a, [u8]>>>,
    #[cfg(feature = "decoders")]
    unpacked_views: Vec<Lazy<Vec<u8>>>,
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub count: usize,
    pub width: usize,
    component: ComponentType,
    normalized: bool,
}

impl Layout {
    fn element_bytes(&self) -> usize {
        self.width * self.component.size()
    }

    /// What a stored whole number is multiplied by.
    pub fn unit(&self) -> f32 {
        match self.component {
            _ if !self.normalized => 1.0,
            ComponentType::I8 => 1.0 / 127.0,
            ComponentType::U8 => 1.0 / 255.0,
            ComponentType::I16 => 1.0 / 32767.0,
            ComponentType::U16 => 1.0 / 65535.0,
            ComponentType::U32 | ComponentType::F32 => 1.0,
        }
    }

    /// Some exporters leave `normalized` off whole-number colours and weights, which can mean
    /// nothing else.
    pub fn as_fraction(self) -> Self {
        Self {
            normalized: true,
            ..self
        }
    }
}

pub fn meshopt_extension(view: &json::buffer::View) -> Option<&Value> {
    if !cfg!(feature = "decoders") {
        return None;
    }
    let extensions = &view.extensions.as_ref()?.others;
    MESHOPT.iter().find_map(|name| extensions.get(*name))
}

fn whole(component: ComponentType, bytes: &[u8]) -> u32 {
    match component.size() {
        1 => bytes[0].into(),
        2 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
        _ => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
    }
}

/// The elements of an accessor, as they lie in a view.
struct Stored<'a> {
    bytes: &'a [u8],
    stride: usize,
    size: usize,
}

impl<'a> Stored<'a> {
    fn all(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let size = self.size;
        self.bytes
            .chunks(self.stride)
            .map(move |element| &element[..size])
    }

    fn one(&self, index: u32) -> &'a [u8] {
        &self.bytes[index as usize * self.stride..][..self.size]
    }
}

/// Which elements of an accessor are wanted.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    All,
    /// In rising order, and all in range.
    Only(&'a [u32]),
}

impl Wanted<'_> {
    /// Where an element of the accessor is among the wanted ones.
    fn position(self, index: u32) -> Option<usize> {
        match self {
            Self::All => Some(index as usize),
            Self::Only(some) => some.binary_search(&index).ok(),
        }
    }
}

impl<'a> Data<'a> {
    pub fn new(
        document: &'a Document,
        binary: Option<&'a [u8]>,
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
        let sizes = buffer_uris.chain(image_uris).map(|uri| sources.note(uri));
        limits::FILE_BYTES.check(sizes.fold(0, u64::saturating_add), "buffers and images")?;
        let packed = document
            .buffer_views
            .iter()
            .filter_map(Listed::readable)
            .filter_map(meshopt_extension);
        let unpacked_size = |view: &Value| {
            (view["count"].number_or(0.0) * view["byteStride"].number_or(0.0)) as u64
        };
        let unpacked = packed.map(unpacked_size).fold(0, u64::saturating_add);
        limits::GEOMETRY_BYTES.check(unpacked, "bufferViews")?;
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
            buffers: document.buffers.iter().map(|_| OnceLock::new()).collect(),
            #[cfg(feature = "decoders")]
            unpacked_views: document
                .buffer_views
                .iter()
                .map(|_| OnceLock::new())
                .collect(),
        })
    }

    fn buffer_range(&self, index: usize, offset: u64, length: u64, place: &str) -> Result<&[u8]> {
        let buffer = listed(&self.document.buffers, "buffers", index, place)?;
        let loaded = self.buffers[index].get_or_init(|| match (&buffer.uri, self.binary) {
            (Some(uri), _) => self
                .sources
                .read(uri)
                .map(Cow::Owned)
                .map_err(|error| error.at(format!("buffers[{index}]"))),
            (None, Some(binary)) if index == 0 => Ok(Cow::Borrowed(binary)),
            (None, _) => Err(broken(
                format!("buffers[{index}]"),
                "has no uri, and no binary chunk holds it",
            )),
        });
        let bytes = loaded.as_ref().map_err(Clone::clone)?;
        let end = offset.saturating_add(length);
        if end > bytes.len() as u64 {
            let has = bytes.len();
            let what = format!("ends at byte {end} of buffers[{index}], which has {has}");
            return Err(broken(place, what + " (truncated?)"));
        }
        Ok(&bytes[offset as usize..end as usize])
    }

    /// A view's bytes, and its stride if it has one.
    pub fn view(&self, index: usize, user: &str) -> Result<(&[u8], Option<usize>)> {
        let view = listed(&self.document.buffer_views, "bufferViews", index, user)?;
        let place = format!("bufferViews[{index}]");
        let stride = view
            .byte_stride
            .map(|stride| stride.0)
            .filter(|&stride| stride > 0);
        #[cfg(feature = "decoders")]
        if let Some(packing) = meshopt_extension(view) {
            let unpacked = self.unpacked_views[index].get_or_init(|| {
                let number = |key: &str| packing[key].as_index().unwrap_or(0) as u64;
                let packed = self.buffer_range(
                    number("buffer") as usize,
                    number("byteOffset"),
                    number("byteLength"),
                    &place,
                )?;
                super::decoders::meshopt_view(packed, packing).map_err(|error| error.at(&place))
            });
            return Ok((unpacked.as_ref().map_err(Clone::clone)?, stride));
        }
        let offset = view.byte_offset.map_or(0, |offset| offset.0);
        Ok((
            self.buffer_range(view.buffer.value(), offset, view.byte_length.0, &place)?,
            stride,
        ))
    }

    pub fn layout(&self, index: usize, user: &str) -> Result<Layout> {
        let accessor = listed(&self.document.accessors, "accessors", index, user)?;
        let (Checked::Valid(component), Checked::Valid(shape)) =
            (accessor.component_type, accessor.type_)
        else {
            return Err(broken(
                format!("accessors[{index}]"),
                "has an unknown type or componentType",
            ));
        };
        let width = if shape == Type::Scalar {
            1
        } else {
            shape.multiplicity()
        };
        let decoded_bytes = accessor.count.0.saturating_mul(4 * width as u64);
        limits::GEOMETRY_BYTES.check(decoded_bytes, format_args!("accessors[{index}]"))?;
        Ok(Layout {
            count: accessor.count.0 as usize,
            width,
            component: component.0,
            normalized: accessor.normalized,
        })
    }

    /// The elements that a view holds from `offset` on.
    fn stored(
        &self,
        view: Index<json::buffer::View>,
        offset: u64,
        layout: Layout,
        place: &str,
    ) -> Result<Stored<'_>> {
        let (bytes, stride) = self.view(view.value(), place)?;
        let size = layout.element_bytes();
        let stride = stride.unwrap_or(size);
        let span = match layout.count as u64 {
            0 => 0,
            count => (count - 1)
                .saturating_mul(stride as u64)
                .saturating_add(size as u64),
        };
        let end = offset.saturating_add(span);
        if stride < size {
            return Err(broken(
                place,
                format!("has elements of {size} bytes in a view with a stride of {stride}"),
            ));
        }
        if end > bytes.len() as u64 {
            let view = view.value();
            let has = bytes.len();
            return Err(broken(
                place,
                format!("ends at byte {end} of bufferViews[{view}], which has {has}"),
            ));
        }
        Ok(Stored {
            bytes: &bytes[offset as usize..end as usize],
            stride,
            size,
        })
    }

    fn elements<T: Copy>(
        &self,
        index: usize,
        layout: Layout,
        wanted: Wanted,
        read: impl Fn(&[u8]) -> T,
    ) -> Result<Vec<T>> {
        let place = format!("accessors[{index}]");
        let accessor = listed(&self.document.accessors, "accessors", index, &place)?;
        let count = match wanted {
            Wanted::All => layout.count,
            Wanted::Only(some) => some.len(),
        };
        let mut values: Vec<T> = match accessor.buffer_view {
            Some(view) => {
                let offset = accessor.byte_offset.map_or(0, |at| at.0);
                let stored = self.stored(view, offset, layout, &place)?;
                match wanted {
                    Wanted::All => stored.all().map(&read).collect(),
                    Wanted::Only(some) => some.iter().map(|&at| read(stored.one(at))).collect(),
                }
            }
            None if layout.count <= LONGEST_UNBACKED => {
                vec![read(&vec![0; layout.element_bytes()]); count]
            }
            None => {
                return Err(broken(
                    place,
                    format!("has no data, and is past the limit of {LONGEST_UNBACKED} for that"),
                ));
            }
        };
        if let Some(sparse) = &accessor.sparse {
            let place = format!("{place}.sparse");
            let Checked::Valid(component) = sparse.indices.component_type else {
                return Err(broken(place, "has an unknown componentType"));
            };
            let length = layout.count;
            let layout = Layout {
                count: sparse.count.0 as usize,
                ..layout
            };
            let index_layout = Layout {
                width: 1,
                component: component.0,
                ..layout
            };
            let indices = self.stored(
                sparse.indices.buffer_view,
                sparse.indices.byte_offset.0,
                index_layout,
                &place,
            )?;
            let changes = self.stored(
                sparse.values.buffer_view,
                sparse.values.byte_offset.0,
                layout,
                &place,
            )?;
            let indices = indices.all().map(|bytes| whole(component.0, bytes));
            for (at, change) in indices.zip(changes.all()) {
                if at as usize >= length {
                    return Err(broken(&place, format!("index {at} is out of range")));
                }
                if let Some(position) = wanted.position(at) {
                    values[position] = read(change);
                }
            }
        }
        Ok(values)
    }

    /// An accessor as floats. Components that it lacks are 1, as a colour's alpha should be.
    pub fn floats<const N: usize>(
        &self,
        index: usize,
        layout: Layout,
        wanted: Wanted,
    ) -> Result<Vec<[f32; N]>> {
        fn convert<const N: usize, const B: usize>(
            bytes: &[u8],
            one: impl Fn([u8; B]) -> f32,
        ) -> [f32; N] {
            let components = bytes.as_chunks::<B>().0;
            std::array::from_fn(|i| components.get(i).map_or(1.0, |&component| one(component)))
        }
        let unit = layout.unit();
        let least = if layout.normalized { -1.0 } else { f32::MIN };
        let scaled = |whole: f32| (whole * unit).max(least);
        match layout.component {
            ComponentType::F32 => {
                self.elements(index, layout, wanted, |e| convert(e, f32::from_le_bytes))
            }
            ComponentType::I8 => self.elements(index, layout, wanted, |e| {
                convert(e, |b| scaled(i8::from_le_bytes(b).into()))
            }),
            ComponentType::U8 => self.elements(index, layout, wanted, |e| {
                convert(e, |b| scaled(u8::from_le_bytes(b).into()))
            }),
            ComponentType::I16 => self.elements(index, layout, wanted, |e| {
                convert(e, |b| scaled(i16::from_le_bytes(b).into()))
            }),
            ComponentType::U16 => self.elements(index, layout, wanted, |e| {
                convert(e, |b| scaled(u16::from_le_bytes(b).into()))
            }),
            ComponentType::U32 => self.elements(index, layout, wanted, |e| {
                convert(e, |b| u32::from_le_bytes(b) as f32)
            }),
        }
    }

    /// An accessor that must have exactly `N` components.
    pub fn exactly<const N: usize>(&self, index: usize, user: &str) -> Result<Vec<[f32; N]>> {
        let layout = self.layout(index, user)?;
        if layout.width != N {
            return Err(broken(
                user,
                format!(
                    "needs {N} components, but accessors[{index}] has {}",
                    layout.width
                ),
            ));
        }
        self.floats(index, layout, Wanted::All)
    }

    pub fn indices(&self, index: usize, user: &str) -> Result<Vec<u32>> {
        let layout = self.layout(index, user)?;
        if layout.width != 1 || layout.component == ComponentType::F32 {
            return Err(broken(
                user,
                format!("accessors[{index}] does not hold indices"),
            ));
        }
        self.elements(index, layout, Wanted::All, |bytes| {
            whole(layout.component, bytes)
        })
    }
}
