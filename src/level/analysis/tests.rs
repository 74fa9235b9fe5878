//! The analysis of scenes that are built by hand, as the reader of any format would build them.

use glam::{DAffine3, DVec3, Vec3};

use super::build_level;
use crate::level::DoorEvidence;
use crate::level::element::PropertyValue;
use crate::level::imported::{
    ImportedMaterial, ImportedMesh, ImportedNode, ImportedPrimitive, ImportedScene,
};

use crate::level::marks::Marks;
use crate::level::material::Material;
use crate::level::mesh::Mesh;
use crate::level::model::{Instance, Level};
use crate::level::options::LoadOptions;
use crate::progress::Progress;

/// A rectangle with a corner at the origin, and these two sides.
fn rectangle(across: Vec3, along: Vec3, material: Option<u32>) -> ImportedPrimitive<'static> {
    let corners = vec![Vec3::ZERO, across, across + along, along];
    ImportedPrimitive::from_mesh(
        Mesh::from_triangles(corners, vec![[0, 1, 2], [0, 2, 3]]),
        material,
    )
}

fn floor() -> ImportedPrimitive<'static> {
    rectangle(4.0 * Vec3::Z, 4.0 * Vec3::X, None)
}

fn panel() -> ImportedPrimitive<'static> {
    rectangle(0.9 * Vec3::X, 2.0 * Vec3::Y, None)
}

/// Adds a root node at `x`, with a mesh if there is a primitive.
fn add<'s>(
    scene: &'s mut ImportedScene<'static>,
    name: &str,
    x: f64,
    primitive: Option<ImportedPrimitive<'static>>,
) -> &'s mut ImportedNode<'static> {
    let mesh = primitive.map(|primitive| {
        scene.meshes.push(ImportedMesh {
            primitives: vec![primitive],
            ..ImportedMesh::default()
        });
        scene.meshes.len() - 1
    });
    scene.roots.push(scene.nodes.len());
    scene.nodes.push(ImportedNode {
        name: name.into(),
        parent_from_node: DAffine3::from_translation(x * DVec3::X),
        mesh,
        ..ImportedNode::default()
    });
    scene.nodes.last_mut().unwrap()
}

fn analyse(scene: ImportedScene, options: &LoadOptions) -> Level {
    build_level(scene, options, &Progress::default()).unwrap()
}

fn instance_of<'a>(level: &'a Level, name: &str) -> &'a Instance {
    let is_named = |instance: &&Instance| level.nodes[instance.node as usize].name == name;
    level.instances.iter().find(is_named).unwrap()
}

#[test]
fn marks_come_from_names_properties_materials_the_reader_or_the_options() {
    let mut scene = ImportedScene::default();
    scene.distinct_materials.push(Material::matte(Vec3::ONE));
    scene.materials.push(ImportedMaterial {
        name: "Water-noteleport".into(),
        distinct_index: 0,
    });
    add(&mut scene, "Floor", 0.0, Some(floor()));
    add(&mut scene, "Lava-noteleport", 4.0, Some(floor()));
    add(
        &mut scene,
        "Pond",
        8.0,
        Some(rectangle(Vec3::Z, Vec3::X, Some(0))),
    );
    add(&mut scene, "Lawn", 12.0, Some(floor()));
    add(&mut scene, "Barrier", 0.0, Some(panel())).marks = Marks::NOT_DRAWN;
    add(&mut scene, "Curtain", 2.0, Some(panel())).properties = Box::new([
        ("nocol".into(), PropertyValue::Bool(true)),
        ("layer".into(), PropertyValue::Text("Furniture".into())),
    ]);
    let options = LoadOptions {
        marks: vec![("law*".into(), "noteleport".into())],
        ..LoadOptions::default()
    };
    let level = analyse(scene, &options);

    for (name, solid, drawn, no_teleport) in [
        ("Floor", true, true, false),
        ("Lava-noteleport", true, true, true),
        ("Pond", true, true, true),
        ("Lawn", true, true, true),
        ("Barrier", true, false, false),
        ("Curtain", false, true, false),
    ] {
        let found = instance_of(&level, name);
        assert_eq!(
            (found.solid, found.drawn, found.no_teleport),
            (solid, drawn, no_teleport),
            "{name}"
        );
    }
    let curtain = &level.nodes[instance_of(&level, "Curtain").node as usize];
    assert_eq!(level.layers[curtain.layer as usize], "Furniture");
    assert_eq!(level.warnings, [""; 0]);
}

#[test]
fn a_door_candidate_is_found_by_its_name_the_readers_mark_or_its_shape() {
    let mut scene = ImportedScene::default();
    add(&mut scene, "Doormat", 0.0, Some(floor()));
    add(&mut scene, "Panel", 0.0, Some(panel()));
    add(&mut scene, "FrontDoor", 1.0, Some(panel()));
    add(&mut scene, "#4711", 3.0, Some(panel())).marks = Marks::DOOR;
    let level = analyse(scene, &LoadOptions::default());

    let doors = level
        .doors
        .iter()
        .map(|door| (&*level.nodes[door.node as usize].name, door.evidence));
    let by_shape = level.doors[2].evidence;
    assert!(matches!(by_shape, DoorEvidence::Shape { .. }));
    assert_eq!(
        Vec::from_iter(doors),
        [
            ("FrontDoor", DoorEvidence::Name),
            ("#4711", DoorEvidence::Mark),
            ("Panel", by_shape)
        ]
    );
    assert!(
        level.doors[0]
            .shape
            .centre
            .abs_diff_eq(Vec3::new(1.45, 1.0, 0.0), 1e-5)
    );
}

#[test]
fn the_start_keeps_its_millimetres_at_map_coordinates() {
    let site = DVec3::new(500_000.0, 300.0, -5_400_000.0);
    let mut scene = ImportedScene {
        file_from_scene: DAffine3::from_translation(site),
        ..ImportedScene::default()
    };
    add(&mut scene, "Floor", 0.0, Some(floor()));
    add(&mut scene, "Spawn", 1.234, None).parent_from_node *= DAffine3::from_rotation_y(1.0);
    let options = LoadOptions {
        near_origin: true,
        ..LoadOptions::default()
    };
    let level = analyse(scene, &options);

    let start = level.spawn.unwrap().place;
    let in_file = level.origin + start.feet.as_dvec3();
    assert!(
        in_file.abs_diff_eq(site + 1.234 * DVec3::X, 1e-5),
        "{in_file}"
    );
    assert!((start.yaw - 1.0).abs() < 1e-5);
}

#[test]
fn an_excluded_primitive_is_counted_but_never_decoded() {
    let mut scene = ImportedScene::default();
    let helper = ImportedPrimitive {
        decode: Box::new(|_, _| panic!("it was decoded")),
        ..panel()
    };
    add(&mut scene, "Floor", 0.0, Some(floor()));
    add(&mut scene, "Helper-noimp", 0.0, Some(helper));
    let level = analyse(scene, &LoadOptions::default());
    assert_eq!((level.instances.len(), level.triangles), (1, 4));
}

#[test]
fn only_the_gltf_reader_knows_gltf_or_json() {
    let mut folders =
        Vec::from(["src/level/analysis", "src/level/image"].map(std::path::PathBuf::from));
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() {
                folders.push(path);
                continue;
            }
            let code = std::fs::read_to_string(&path).unwrap();
            let knows_format = code.contains("gltf::") || code.contains("serde_json");
            assert!(
                !knows_format || path.ends_with("tests.rs"),
                "{}",
                path.display()
            );
        }
    }
}
