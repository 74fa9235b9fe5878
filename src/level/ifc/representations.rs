//! Tells a product's body from its other representations, such as its axis or the clearance round it.

use std::collections::HashSet;

use ifc_lite_core::{DecodedEntity, IfcType};

use super::entities::{Entities, references};

const REPRESENTATION: usize = 6;
const REPRESENTATIONS: usize = 2;
const IDENTIFIER: usize = 1;
const TYPE: usize = 2;
const ITEMS: usize = 3;
/// These are never the thing itself, even if it has no other shape.
const AIR: [&str; 2] = ["Clearance", "Lighting"];

#[derive(Default)]
pub struct Representations {
    /// Whether the file gives the product a solid shape, and not only lines for drawings. A shape that
    /// can't be read counts, since something has then been lost.
    pub has_body: bool,
    /// The items that are in other representations alone. ifc-lite meshes those too.
    pub other_items: HashSet<u32>,
}

fn is_body(representation: &DecodedEntity) -> bool {
    match representation.get_string(IDENTIFIER) {
        Some(identifier) => identifier.eq_ignore_ascii_case("Body"),
        None => !representation
            .get_string(TYPE)
            .is_some_and(|it| it.contains("Curve")),
    }
}

/// The items of these representations, and those of the representations that they map.
fn items_of<'a>(entities: &Entities, all: impl Iterator<Item = &'a DecodedEntity>) -> HashSet<u32> {
    let mut pending = Vec::from_iter(all.flat_map(|it| references(it, ITEMS)));
    let mut items = HashSet::new();
    while let Some(item) = pending.pop() {
        let new = items.insert(item).then(|| entities.get(item)).flatten();
        let mapped = new.filter(|it| it.ifc_type == IfcType::IfcMappedItem);
        let source = mapped.and_then(|it| entities.follow(&entities.follow(&it, 0)?, 1));
        pending.extend(source.iter().flat_map(|it| references(it, ITEMS)));
    }
    items
}

impl Representations {
    pub fn of(entities: &Entities, product: &DecodedEntity) -> Self {
        let Some(shape) = product.get_ref(REPRESENTATION) else {
            return Self::default();
        };
        let ids = entities
            .get(shape)
            .map(|shape| references(&shape, REPRESENTATIONS));
        let all = ids.and_then(|ids| {
            Option::<Vec<_>>::from_iter(ids.into_iter().map(|id| entities.get(id)))
        });
        let Some(all) = all else {
            return Self {
                has_body: true,
                ..Self::default()
            };
        };
        let has_body = all.iter().any(is_body);
        let is_other = |it: &&DecodedEntity| {
            !is_body(it)
                && (has_body
                    || it
                        .get_string(IDENTIFIER)
                        .is_some_and(|it| AIR.contains(&it)))
        };
        let mut other_items = items_of(entities, all.iter().filter(is_other));
        if !other_items.is_empty() {
            other_items = &other_items - &items_of(entities, all.iter().filter(|it| !is_other(it)));
        }
        // A space that is only an outline gives no room.
        Self {
            has_body: has_body || product.ifc_type == IfcType::IfcSpace,
            other_items,
        }
    }
}
