//! The marks that the inspector's card offers, and the patterns by which they name things.

use crate::level::{Instance, Level, List};

/// A longer name is not used as a pattern. The level may hold only a part of it.
const MAX_NAME_BYTES: usize = 150;

pub struct Offer {
    pub label: String,
    pub pattern: String,
    pub mark: &'static str,
}

/// The first of `names` that matches only what the index does, and its namesakes, or else the index. A
/// name is preferred because it outlasts a new export.
fn pattern<'a>(
    level: &Level,
    list: List,
    index: usize,
    names: impl IntoIterator<Item = &'a str>,
    is_namesake: impl Fn(&Instance) -> bool,
) -> String {
    let by_index = format!("{list}[{index}]");
    let meant = level.instances_matching(&by_index);
    let is_exact = |name: &&str| {
        // A name that was changed to be shown is not the one that a load will match.
        (1..=MAX_NAME_BYTES).contains(&name.len()) && !name.contains('\u{fffd}') && {
            let mut all = level
                .instances
                .iter()
                .zip(&meant)
                .zip(level.instances_matching(name));
            all.all(|((instance, &is_meant), is_match)| {
                is_match == is_meant || is_match && is_namesake(instance)
            })
        }
    };
    names
        .into_iter()
        .find(is_exact)
        .map_or(by_index, str::to_owned)
}

/// The offers for a node that was hit on this one of the level's meshes. What the program has added to a
/// level has none.
pub fn offers(level: &Level, node: u32, mesh: u32) -> Vec<Offer> {
    let own = &level.nodes[node as usize];
    let Some(source) = own.source else {
        return Vec::new();
    };
    let names = [
        Some(&*own.name),
        own.element.as_ref().map(|it| &*it.global_id),
    ];
    let this = pattern(
        level,
        List::Nodes,
        source as usize,
        names.into_iter().flatten(),
        |_| false,
    );
    let offer = |label: &str, pattern: &str, mark| Offer {
        label: label.into(),
        pattern: pattern.into(),
        mark,
    };

    let mut offers = vec![offer("Hide this", &this, "noimp")];
    if let Some(class) = level
        .ifc_class(node)
        .filter(|it| it.len() <= MAX_NAME_BYTES)
    {
        offers.push(offer(&format!("Hide every {class}"), class, "noimp"));
    }
    if let Some((index, name)) = level.catalogue.material(mesh) {
        // A CAD export has one material many times over.
        let is_namesake = |it: &Instance| {
            level
                .catalogue
                .material(it.mesh)
                .is_some_and(|it| it.1 == name)
        };
        let pattern = pattern(level, List::Materials, index, [name], is_namesake);
        offers.push(offer("Hide all of this material", &pattern, "noimp"));
    }
    // In IFC, every element has a mesh of its own.
    if let Some((index, name)) = level.file_mesh(node).filter(|_| own.element.is_none()) {
        let pattern = pattern(level, List::Meshes, index, [name], |_| false);
        offers.push(offer("Hide all with this mesh", &pattern, "noimp"));
    }
    offers.extend([
        offer("Make it a door", &this, "door"),
        offer("Let people pass through it", &this, "nocol"),
        offer("Forbid landing here", &this, "noteleport"),
    ]);
    offers
}

#[test]
fn an_offer_names_a_thing_by_its_index_where_its_name_would_take_more() {
    use crate::level::LoadOptions;

    let primitive =
        |material| serde_json::json!({"attributes": {"POSITION": 0}, "material": material});
    let file = serde_json::json!({
        "asset": {"version": "2.0"},
        "nodes": [{"name": "Glass", "mesh": 0}, {"name": "Window", "mesh": 1}],
        "meshes": [{"name": "Tumbler", "primitives": [primitive(0)]}, {"primitives": [primitive(0), primitive(1)]}],
        "materials": [{"name": "Oak"}, {"name": "glass"}],
        "accessors": [{"bufferView": 0, "count": 3, "type": "VEC3", "componentType": 5126}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"byteLength": 36, "uri": "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA"}],
    });
    let level = Level::from_bytes(file.to_string().as_bytes(), &LoadOptions::default()).unwrap();
    let hidden = |node, mesh| {
        Vec::from_iter(
            offers(&level, node, mesh)
                .into_iter()
                .take(3)
                .map(|it| it.pattern),
        )
    };
    assert_eq!(hidden(0, 0), ["nodes[0]", "Oak", "Tumbler"]);
    assert_eq!(hidden(1, 2), ["Window", "materials[1]", "meshes[1]"]);
}
