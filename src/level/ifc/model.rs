//! Reads what an IFC file says besides geometry: its products, and how they belong together.
//!
//! Attributes are read by position, which is the same in every schema for those that are used here.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use ifc_lite_core::{
    DecodedEntity, EntityDecoder, EntityIndex, EntityScanner, IfcType, has_geometry_by_name,
    ifc_type_from_keyword,
};

use super::entities::{Entities, references};
use super::properties::PropertySets;
use super::representations::Representations;
use super::syntax::{check_gap, damaged_record};
use crate::error::Result;
use crate::level::element::Element;

use crate::level::io::limits;
use crate::progress::Progress;

const GLOBAL_ID: usize = 0;
const NAME: usize = 2;
const OBJECT_PLACEMENT: usize = 5;
const LONG_NAME: usize = 7;
const ELEVATION: usize = 9;
/// The two sides of each relationship that is read.
const RELATIONSHIP_SIDES: [usize; 2] = [4, 5];
/// The products that have a shape, but nothing that anybody could see or touch. Spaces and openings
/// are kept, for the analysis.
const IMMATERIAL: [IfcType; 7] = [
    IfcType::IfcAnnotation,
    IfcType::IfcVirtualElement,
    IfcType::IfcPositioningElement,
    IfcType::IfcSpatialZone,
    IfcType::IfcExternalSpatialElement,
    IfcType::IfcVoidingFeature,
    IfcType::IfcPort,
];
/// This limit ends a chain of placements that is a loop.
const MAX_PLACEMENTS: usize = 100;

pub struct Product {
    pub name: String,
    pub element: Element,
    /// The product that this one is in, or is part of.
    pub parent: Option<u32>,
    pub representations: Representations,
    /// The height of a storey, in metres.
    pub elevation: f64,
}

/// The products, by their number in the file.
pub type Model = BTreeMap<u32, Product>;

/// Some exporters place every storey at the origin, and give only its `Elevation`. Elsewhere that may
/// count from sea level, so the placement is to be trusted.
fn lift_unplaced_storeys(model: &mut Model, stated: &[(u32, f64)]) {
    let is_level = |[a, b]: &[(u32, f64); 2]| model[&a.0].elevation == model[&b.0].elevation;
    if stated.len() > 1 && stated.array_windows().all(is_level) {
        for (id, elevation) in stated {
            model
                .entry(*id)
                .and_modify(|storey| storey.elevation += elevation);
        }
    }
}

/// The height of a product's origin in the file's units. Its placements must be upright, as those
/// of a storey are.
fn height(entities: &Entities, product: &DecodedEntity) -> f64 {
    let first = entities.follow(product, OBJECT_PLACEMENT);
    let chain = std::iter::successors(first, |placement| entities.follow(placement, 0));
    let z = |placement: DecodedEntity| {
        let location = entities.follow(&entities.follow(&placement, 1)?, 0)?;
        location.get_list(0)?.get(2)?.as_float()
    };
    chain.take(MAX_PLACEMENTS).filter_map(z).sum()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum RecordKind {
    Product,
    Containment,
    /// After containment, since a part belongs to its whole even if its storey lists it too.
    Aggregation,
    TypeAssignment,
    /// After the type, whose properties these override.
    PropertyAssignment,
}

fn record_kind(keyword: &str) -> Option<RecordKind> {
    match ifc_type_from_keyword(keyword) {
        IfcType::IfcRelContainedInSpatialStructure => Some(RecordKind::Containment),
        IfcType::IfcRelAggregates => Some(RecordKind::Aggregation),
        IfcType::IfcRelDefinesByType => Some(RecordKind::TypeAssignment),
        IfcType::IfcRelDefinesByProperties => Some(RecordKind::PropertyAssignment),
        class if IMMATERIAL.into_iter().any(|it| class.is_subtype_of(it)) => None,
        class => (class.is_subtype_of(IfcType::IfcProduct) || has_geometry_by_name(keyword))
            .then_some(RecordKind::Product),
    }
}

/// A space is known by its number and what it is for, such as "A102 Living Room".
fn name_of(entity: &DecodedEntity) -> String {
    let text = |attribute| entity.get_string(attribute).unwrap_or_default().trim();
    let (name, long_name) = (text(NAME), text(LONG_NAME));
    let full = match entity.ifc_type {
        IfcType::IfcSpace if long_name != name => format!("{name} {long_name}"),
        IfcType::IfcBuildingStorey if name.is_empty() => long_name.into(),
        _ => name.into(),
    };
    match full.trim() {
        "" => format!("{} #{}", entity.ifc_type.name(), entity.id),
        full => full.into(),
    }
}

/// The kind and the byte range of each record that matters, in the order in which to read them.
fn scan(text: &str) -> Result<Vec<(RecordKind, usize, usize)>> {
    let mut scanner = EntityScanner::new(text);
    let mut kinds = HashMap::new();
    let mut records = Vec::new();
    let mut last_end = None;
    while let Some((_, keyword, start, end)) = scanner.next_entity() {
        check_gap(text, last_end.replace(end).unwrap_or(start)..start)?;
        if let Some(kind) = *kinds.entry(keyword).or_insert_with(|| record_kind(keyword)) {
            records.push((kind, start, end));
        }
    }
    if let Some(start) = scanner.malformed_record_start() {
        return Err(damaged_record(text, start));
    }
    records.sort_unstable();
    let products = records.partition_point(|record| record.0 == RecordKind::Product);
    limits::NODES.check(products as u64, "products")?;
    Ok(records)
}

pub fn read(
    text: &str,
    index: &Arc<EntityIndex>,
    progress: &Progress,
    warnings: &mut Vec<String>,
) -> Result<Model> {
    let mut decoder = EntityDecoder::with_arc_index(text, index.clone());
    let metres_per_unit = decoder.length_unit_scale();
    let entities = Entities { decoder, index };
    let mut property_sets = PropertySets::new(&entities);
    let mut model = Model::new();
    let mut stated_elevations = Vec::new();
    for (kind, start, end) in scan(text)? {
        progress.checkpoint()?;
        let entity = entities.decoder.decode_at_uncached(start, end);
        let entity = entity.map_err(|_| damaged_record(text, start))?;
        if kind == RecordKind::Product {
            let is_storey = entity.ifc_type == IfcType::IfcBuildingStorey;
            let height = is_storey.then(|| height(&entities, &entity));
            if is_storey {
                let stated = entity.get_float(ELEVATION).unwrap_or(0.0);
                stated_elevations.push((entity.id, stated * metres_per_unit));
            }
            let product = Product {
                name: name_of(&entity),
                element: Element {
                    class: entity.ifc_type.name().into(),
                    global_id: entity.get_string(GLOBAL_ID).unwrap_or_default().into(),
                    property_sets: Vec::new(),
                },
                parent: None,
                representations: Representations::of(&entities, &entity),
                elevation: height.unwrap_or(0.0) * metres_per_unit,
            };
            model.insert(entity.id, product);
            continue;
        }
        let [mut related, mut relating] = RELATIONSHIP_SIDES.map(|side| references(&entity, side));
        if kind == RecordKind::Aggregation {
            std::mem::swap(&mut related, &mut relating);
        }
        let sets = match kind {
            RecordKind::TypeAssignment => property_sets.of_types(&relating),
            RecordKind::PropertyAssignment => property_sets.get(&relating),
            _ => Vec::new(),
        };
        for id in related {
            if kind <= RecordKind::Aggregation && !index.contains_key(&id) {
                warnings.push(format!(
                    "#{} lists the element #{id}, which is not in the file",
                    entity.id
                ));
            }
            let Some(product) = model.get_mut(&id) else {
                continue;
            };
            product.element.property_sets.extend_from_slice(&sets);
            if matches!(kind, RecordKind::Containment | RecordKind::Aggregation) {
                product.parent = relating.first().copied();
            }
        }
    }
    lift_unplaced_storeys(&mut model, &stated_elevations);
    Ok(model)
}
