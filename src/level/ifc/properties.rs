//! Reads property sets and sets of quantities. Each is read once, and shared by its elements.

use std::collections::HashMap;
use std::sync::Arc;

use ifc_lite_core::{AttributeValue, DecodedEntity, IfcType};

use super::entities::{Entities, references};
use crate::level::element::{PropertySet, PropertyValue};

const SET_NAME: usize = 2;
const HAS_PROPERTIES: usize = 4;
const QUANTITIES: usize = 5;
const TYPE_PROPERTY_SETS: usize = 5;
const PROPERTY_NAME: usize = 0;
const PROPERTY_VALUE: usize = 2;
/// The value of a quantity, and the members of a complex property.
const QUANTITY_VALUE: usize = 3;

fn convert(value: &AttributeValue) -> Option<PropertyValue> {
    let value = value.unwrap_typed();
    if let Some(items) = value.as_list() {
        let texts = items.iter().filter_map(convert).map(|item| match item {
            PropertyValue::Bool(value) => value.to_string(),
            PropertyValue::Number(number) => number.to_string(),
            PropertyValue::Text(text) => text,
        });
        return Some(PropertyValue::Text(Vec::from_iter(texts).join(", ")));
    }
    let text = || Some(PropertyValue::Text(value.as_string()?.into()));
    (value.as_bool().map(PropertyValue::Bool))
        .or_else(text)
        .or(value.as_float().map(PropertyValue::Number))
}

fn simple_property(property: &DecodedEntity) -> Option<(String, PropertyValue)> {
    let is_quantity = property
        .ifc_type
        .is_subtype_of(IfcType::IfcPhysicalQuantity);
    let value = property.get(if is_quantity {
        QUANTITY_VALUE
    } else {
        PROPERTY_VALUE
    })?;
    Some((property.get_string(PROPERTY_NAME)?.into(), convert(value)?))
}

pub struct PropertySets<'a> {
    entities: &'a Entities<'a>,
    read: HashMap<u32, Option<Arc<PropertySet>>>,
}

impl<'a> PropertySets<'a> {
    pub fn new(entities: &'a Entities) -> Self {
        Self {
            entities,
            read: HashMap::new(),
        }
    }

    fn read_set(entities: &Entities, id: u32) -> Option<Arc<PropertySet>> {
        let set = entities.get(id)?;
        let members = |entity: &DecodedEntity, attribute| {
            references(entity, attribute)
                .into_iter()
                .filter_map(|id| entities.get(id))
        };
        let attribute = match set.ifc_type {
            IfcType::IfcPropertySet => HAS_PROPERTIES,
            IfcType::IfcElementQuantity => QUANTITIES,
            _ => return None,
        };
        let mut properties = Vec::new();
        for property in members(&set, attribute) {
            if property.ifc_type == IfcType::IfcComplexProperty {
                let parts = members(&property, QUANTITY_VALUE);
                properties.extend(parts.filter_map(|part| simple_property(&part)));
            } else {
                properties.extend(simple_property(&property));
            }
        }
        let name = set.get_string(SET_NAME).unwrap_or_default().into();
        Some(Arc::new(PropertySet { name, properties }))
    }

    /// The sets that have these numbers.
    pub fn get(&mut self, ids: &[u32]) -> Vec<Arc<PropertySet>> {
        let get = |&id: &u32| {
            self.read
                .entry(id)
                .or_insert_with(|| Self::read_set(self.entities, id))
                .clone()
        };
        ids.iter().filter_map(get).collect()
    }

    /// The sets of the types that have these numbers.
    pub fn of_types(&mut self, ids: &[u32]) -> Vec<Arc<PropertySet>> {
        let types = ids.iter().filter_map(|&id| self.entities.get(id));
        let sets = Vec::from_iter(types.flat_map(|it| references(&it, TYPE_PROPERTY_SETS)));
        self.get(&sets)
    }
}
