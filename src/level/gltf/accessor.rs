//! Reads glTF accessors. Every range is checked before anything is allocated for it.

use gltf::json::accessor::{ComponentType, Type};
use gltf::json::validation::Checked;

use super::buffers::Buffers;
use super::document::Document;
use super::errors::invalid_gltf;
use super::lenient_json::lookup_parsed;
use crate::error::Result;
use crate::level::io::byte_source::FileBytes;
use crate::level::io::limits;

/// An accessor with no view is all zeros and costs the file nothing, so nothing else bounds its
/// length.
const MAX_UNBACKED_ELEMENTS: usize = 1 << 22;

/// A parsed glTF document with access to its binary data. The document no longer has its nodes,
/// materials and images, which the scene has taken, nor its buffers and views.
pub struct GltfData<'a> {
    pub document: Document,
    pub buffers: Buffers<'a>,
}

/// The element count and element type of an accessor. `width` is the number of components in an
/// element.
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

    /// The factor that converts a stored integer to a float: 1 unless the accessor is normalised.
    pub fn normalization_scale(&self) -> f32 {
        match self.component {
            _ if !self.normalized => 1.0,
            ComponentType::I8 => 1.0 / 127.0,
            ComponentType::U8 => 1.0 / 255.0,
            ComponentType::I16 => 1.0 / 32767.0,
            ComponentType::U16 => 1.0 / 65535.0,
            ComponentType::U32 | ComponentType::F32 => 1.0,
        }
    }

    /// This layout with `normalized` set. Some exporters leave the flag off integer colours and
    /// weights, which can mean nothing else.
    pub fn as_normalized(self) -> Self {
        Self {
            normalized: true,
            ..self
        }
    }
}

fn read_uint(component: ComponentType, bytes: &[u8]) -> u32 {
    match component.size() {
        1 => bytes[0].into(),
        2 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
        _ => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
    }
}

/// The raw elements of an accessor, as they are laid out in a buffer view.
struct StridedBytes<'a> {
    bytes: FileBytes<'a>,
    stride: usize,
    element_size: usize,
}

impl StridedBytes<'_> {
    fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let size = self.element_size;
        self.bytes
            .chunks(self.stride)
            .map(move |element| &element[..size])
    }

    fn get(&self, index: u32) -> &[u8] {
        &self.bytes[index as usize * self.stride..][..self.element_size]
    }
}

/// Which elements of an accessor to read.
#[derive(Clone, Copy)]
pub enum Selection<'a> {
    All,
    /// Only the elements with these indices, which must be ascending and in range.
    Only(&'a [u32]),
}

impl Selection<'_> {
    /// The position of the accessor's element `index` among the selected ones.
    fn position(self, index: u32) -> Option<usize> {
        match self {
            Self::All => Some(index as usize),
            Self::Only(indices) => indices.binary_search(&index).ok(),
        }
    }
}

impl GltfData<'_> {
    pub fn layout(&self, index: usize, referrer: &str) -> Result<Layout> {
        let accessor = lookup_parsed(&self.document.accessors, "accessors", index, referrer)?;
        let Some((component, shape)) = accessor.kind else {
            return Err(invalid_gltf(
                format!("accessors[{index}]"),
                "has an unknown type or componentType",
            ));
        };
        let width = if shape == Type::Scalar {
            1
        } else {
            shape.multiplicity()
        };
        let decoded_bytes = accessor.count.saturating_mul(4 * width as u64);
        limits::GEOMETRY_BYTES.check(decoded_bytes, format_args!("accessors[{index}]"))?;
        Ok(Layout {
            count: accessor.count as usize,
            width,
            component,
            normalized: accessor.normalized,
        })
    }

    /// The raw elements that a buffer view holds from `offset` on.
    fn strided_bytes(
        &self,
        (view, offset): (usize, u64),
        layout: Layout,
        selection: Selection,
        location: &str,
    ) -> Result<StridedBytes<'_>> {
        let (view_bytes, stride) = self.buffers.view(view, location)?;
        let size = layout.element_bytes();
        let stride = stride.unwrap_or(size);
        let span = match layout.count as u64 {
            0 => 0,
            count => (count - 1)
                .saturating_mul(stride as u64)
                .saturating_add(size as u64),
        };
        if stride < size {
            return Err(invalid_gltf(
                location,
                format!("has elements of {size} bytes in a view with a stride of {stride}"),
            ));
        }
        let Some(part) = view_bytes.slice(offset, span) else {
            let (end, view_length) = (offset.saturating_add(span), view_bytes.len());
            return Err(invalid_gltf(
                location,
                format!("ends at byte {end} of bufferViews[{view}], which has {view_length}"),
            ));
        };
        Ok(StridedBytes {
            bytes: match selection {
                Selection::All => FileBytes::Uncached(part.read()?),
                Selection::Only(_) => part.read_cached()?,
            },
            stride,
            element_size: size,
        })
    }

    fn read_elements<T: Copy>(
        &self,
        index: usize,
        layout: Layout,
        selection: Selection,
        read: impl Fn(&[u8]) -> T,
    ) -> Result<Vec<T>> {
        let location = format!("accessors[{index}]");
        let accessor = lookup_parsed(&self.document.accessors, "accessors", index, &location)?;
        let count = match selection {
            Selection::All => layout.count,
            Selection::Only(indices_wanted) => indices_wanted.len(),
        };
        let mut values: Vec<T> = match accessor.view {
            Some(view) => {
                let stored = self.strided_bytes(
                    (view as usize, accessor.offset),
                    layout,
                    selection,
                    &location,
                )?;
                match selection {
                    Selection::All => stored.iter().map(&read).collect(),
                    Selection::Only(indices_wanted) => indices_wanted
                        .iter()
                        .map(|&at| read(stored.get(at)))
                        .collect(),
                }
            }
            None if layout.count <= MAX_UNBACKED_ELEMENTS => {
                vec![read(&vec![0; layout.element_bytes()]); count]
            }
            None => {
                return Err(invalid_gltf(
                    location,
                    format!(
                        "has no data, and is past the limit of {MAX_UNBACKED_ELEMENTS} for that"
                    ),
                ));
            }
        };
        if let Some(sparse) = &accessor.sparse {
            let location = format!("{location}.sparse");
            let Checked::Valid(component) = sparse.indices.component_type else {
                return Err(invalid_gltf(location, "has an unknown componentType"));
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
            let (indices, values_given) = (&sparse.indices, &sparse.values);
            let indices_at = (indices.buffer_view.value(), indices.byte_offset.0);
            let changes_at = (values_given.buffer_view.value(), values_given.byte_offset.0);
            let indices = self.strided_bytes(indices_at, index_layout, selection, &location)?;
            let changes = self.strided_bytes(changes_at, layout, selection, &location)?;
            let indices = indices.iter().map(|bytes| read_uint(component.0, bytes));
            for (at, change) in indices.zip(changes.iter()) {
                if at as usize >= length {
                    return Err(invalid_gltf(
                        &location,
                        format!("index {at} is out of range"),
                    ));
                }
                if let Some(position) = selection.position(at) {
                    values[position] = read(change);
                }
            }
        }
        Ok(values)
    }

    /// Reads an accessor as floats. Missing components are 1, as a colour's alpha should be.
    pub fn read_floats<const N: usize>(
        &self,
        index: usize,
        layout: Layout,
        selection: Selection,
    ) -> Result<Vec<[f32; N]>> {
        fn convert<const N: usize, const B: usize>(
            bytes: &[u8],
            one: impl Fn([u8; B]) -> f32,
        ) -> [f32; N] {
            let components = bytes.as_chunks::<B>().0;
            std::array::from_fn(|i| components.get(i).map_or(1.0, |&component| one(component)))
        }
        let scale = layout.normalization_scale();
        let min = if layout.normalized { -1.0 } else { f32::MIN };
        let scaled = |integer: f32| (integer * scale).max(min);
        match layout.component {
            ComponentType::F32 => {
                self.read_elements(index, layout, selection, |e| convert(e, f32::from_le_bytes))
            }
            ComponentType::I8 => self.read_elements(index, layout, selection, |e| {
                convert(e, |b| scaled(i8::from_le_bytes(b).into()))
            }),
            ComponentType::U8 => self.read_elements(index, layout, selection, |e| {
                convert(e, |b| scaled(u8::from_le_bytes(b).into()))
            }),
            ComponentType::I16 => self.read_elements(index, layout, selection, |e| {
                convert(e, |b| scaled(i16::from_le_bytes(b).into()))
            }),
            ComponentType::U16 => self.read_elements(index, layout, selection, |e| {
                convert(e, |b| scaled(u16::from_le_bytes(b).into()))
            }),
            ComponentType::U32 => self.read_elements(index, layout, selection, |e| {
                convert(e, |b| u32::from_le_bytes(b) as f32)
            }),
        }
    }

    /// Reads all of an accessor as floats. Fails unless it has exactly `N` components.
    pub fn read_exact<const N: usize>(
        &self,
        index: usize,
        referrer: &str,
    ) -> Result<Vec<[f32; N]>> {
        let layout = self.layout(index, referrer)?;
        if layout.width != N {
            return Err(invalid_gltf(
                referrer,
                format!(
                    "needs {N} components, but accessors[{index}] has {}",
                    layout.width
                ),
            ));
        }
        self.read_floats(index, layout, Selection::All)
    }

    pub fn read_indices(&self, index: usize, referrer: &str) -> Result<Vec<u32>> {
        let layout = self.layout(index, referrer)?;
        if layout.width != 1 || layout.component == ComponentType::F32 {
            return Err(invalid_gltf(
                referrer,
                format!("accessors[{index}] does not hold indices"),
            ));
        }
        self.read_elements(index, layout, Selection::All, |bytes| {
            read_uint(layout.component, bytes)
        })
    }
}
