//! What a building model says of its elements.

use std::sync::Arc;

/// An element of a building, such as a wall, a space or a storey. Its properties describe it, and
/// are never read as marks: in IFC, `Layer` and `Anchor` have meanings of their own.
#[derive(Debug)]
pub struct Element {
    /// The IFC class, such as `IfcWall`.
    pub class: Box<str>,
    pub global_id: Box<str>,
    /// The sets of the element's type, and then its own, which override them.
    #[allow(dead_code, reason = "nothing shows properties yet")]
    pub property_sets: Vec<Arc<PropertySet>>,
}

/// A named group of properties or quantities, whose numbers are in the file's units.
#[derive(Debug, PartialEq)]
pub struct PropertySet {
    pub name: String,
    pub properties: Vec<(String, PropertyValue)>,
}

impl Element {
    pub fn is_space(&self) -> bool {
        &*self.class == "IfcSpace"
    }

    pub fn is_storey(&self) -> bool {
        &*self.class == "IfcBuildingStorey"
    }

    pub fn is_stair_or_ramp(&self) -> bool {
        self.class.starts_with("IfcStair") || self.class.starts_with("IfcRamp")
    }
}

/// The value of an element's property, or of a node's custom one.
#[derive(Debug, PartialEq)]
pub enum PropertyValue {
    Bool(bool),
    Number(f64),
    Text(String),
}
