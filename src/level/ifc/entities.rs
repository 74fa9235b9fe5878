//! Random access to the entities of an IFC file.

use ifc_lite_core::{DecodedEntity, EntityDecoder, EntityIndex};

/// Decodes any entity by its number. Each is needed about once, so nothing is cached.
pub struct Entities<'a> {
    pub decoder: EntityDecoder<'a>,
    pub index: &'a EntityIndex,
}

impl Entities<'_> {
    pub fn get(&self, id: u32) -> Option<DecodedEntity> {
        let &(start, end) = self.index.get(&id)?;
        self.decoder.decode_at_uncached(start, end).ok()
    }

    pub fn follow(&self, entity: &DecodedEntity, attribute: usize) -> Option<DecodedEntity> {
        self.get(entity.get_ref(attribute)?)
    }
}

/// The entities that an attribute names, whether it is one or a list.
pub fn references(entity: &DecodedEntity, attribute: usize) -> Vec<u32> {
    let one = entity.get_ref(attribute).map(|id| vec![id]);
    one.or_else(|| entity.get_refs(attribute))
        .unwrap_or_default()
}
