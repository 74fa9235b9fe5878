//! Accessors, with every range checked before anything is allocated for it.

use gltf_json::accessor::{ComponentType, Type};
use gltf_json::validation::Checked;

use super::buffers::Buffers;
use super::document::Document;
use super::fault::broken;
use super::leniency::listed;
use super::limits;
use super::sources::Sources;
use super::store::FilePiece;
use crate::error::Result;

/// An accessor with no view is all zeros and costs the file nothing, so nothing else bounds its
/// length.
const LONGEST_UNBACKED: usize = 1 << 22;

/// A document with its binary data.
pub struct Data<'a> {
    pub document: &'a Document,
    pub sources: &'a Sources,
    pub buffers: Buffers<'a>,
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

fn whole(component: ComponentType, bytes: &[u8]) -> u32 {
    match component.size() {
        1 => bytes[0].into(),
        2 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
        _ => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
    }
}

/// The elements of an accessor, as they lie in a view.
struct Stored<'a> {
    bytes: FilePiece<'a>,
    stride: usize,
    size: usize,
}

impl Stored<'_> {
    fn all(&self) -> impl Iterator<Item = &[u8]> {
        let size = self.size;
        self.bytes
            .chunks(self.stride)
            .map(move |element| &element[..size])
    }

    fn one(&self, index: u32) -> &[u8] {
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

impl Data<'_> {
    pub fn layout(&self, index: usize, user: &str) -> Result<Layout> {
        let accessor = listed(&self.document.accessors, "accessors", index, user)?;
        let Some((component, shape)) = accessor.kind else {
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
        let decoded_bytes = accessor.count.saturating_mul(4 * width as u64);
        limits::GEOMETRY_BYTES.check(decoded_bytes, format_args!("accessors[{index}]"))?;
        Ok(Layout {
            count: accessor.count as usize,
            width,
            component,
            normalized: accessor.normalized,
        })
    }

    /// The elements that a view holds from `offset` on.
    fn stored(
        &self,
        (view, offset): (usize, u64),
        layout: Layout,
        wanted: Wanted,
        place: &str,
    ) -> Result<Stored<'_>> {
        let (whole, stride) = self.buffers.view(view, place)?;
        let size = layout.element_bytes();
        let stride = stride.unwrap_or(size);
        let span = match layout.count as u64 {
            0 => 0,
            count => (count - 1)
                .saturating_mul(stride as u64)
                .saturating_add(size as u64),
        };
        if stride < size {
            return Err(broken(
                place,
                format!("has elements of {size} bytes in a view with a stride of {stride}"),
            ));
        }
        let Some(part) = whole.part(offset, span) else {
            let (end, has) = (offset.saturating_add(span), whole.len());
            return Err(broken(
                place,
                format!("ends at byte {end} of bufferViews[{view}], which has {has}"),
            ));
        };
        Ok(Stored {
            bytes: match wanted {
                Wanted::All => FilePiece::Own(part.read()?),
                Wanted::Only(_) => part.share()?,
            },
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
        let mut values: Vec<T> = match accessor.view {
            Some(view) => {
                let stored =
                    self.stored((view as usize, accessor.offset), layout, wanted, &place)?;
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
            let (indices, values_given) = (&sparse.indices, &sparse.values);
            let indices_at = (indices.buffer_view.value(), indices.byte_offset.0);
            let changes_at = (values_given.buffer_view.value(), values_given.byte_offset.0);
            let indices = self.stored(indices_at, index_layout, wanted, &place)?;
            let changes = self.stored(changes_at, layout, wanted, &place)?;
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
