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
    #[cfg_attr(
        not(feature = "play"),
        allow(dead_code, reason = "only the inspector reads it")
    )]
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

/// The IFC class of an element, or one that an exporter has put in a property, such as `IfcSpace` in
/// `ifcClass`.
pub fn ifc_class<'a>(
    element: Option<&'a Element>,
    properties: &'a [(String, PropertyValue)],
) -> Option<&'a str> {
    const KEYS: [&str; 6] = [
        "class",
        "ifcclass",
        "ifc_class",
        "type",
        "ifctype",
        "ifc_type",
    ];
    if let Some(element) = element {
        return Some(&element.class);
    }
    properties.iter().find_map(|(key, value)| {
        let PropertyValue::Text(text) = value else {
            return None;
        };
        let is_class = text.get(..3)?.eq_ignore_ascii_case("ifc")
            && KEYS.iter().any(|it| it.eq_ignore_ascii_case(key));
        is_class.then_some(text.as_str())
    })
}

/// The value of an element's property, or of a node's custom one.
#[derive(Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum PropertyValue {
    Bool(bool),
    Number(f64),
    Text(String),
}
