//! Reads a .gltf or .glb file as an [`ImportedScene`]. Only the JSON and the animations are read at
//! once. The scene's closures share the document, and read each accessor when it is asked for.

mod accessor;
mod animation;
mod buffers;
mod compact;
#[cfg(feature = "decoders")]
mod compression;
mod container;
mod document;
mod errors;
mod extensions;
mod figures;
mod hierarchy;
mod images;
mod instancing;
mod lenient_json;
#[cfg(feature = "play")]
mod lights;
mod material;
mod meshes;
mod nodes;
#[cfg(feature = "play")]
mod physics;
mod primitive;
mod skin;

use std::mem::take;
use std::sync::Arc;

use accessor::GltfData;
use buffers::Buffers;
use container::Container;
use glam::{DAffine3, DVec3};
use hierarchy::Hierarchy;
use meshes::MeshImporter;
use skin::Joints;

use super::imported::ImportedScene;
use super::io::byte_source::ByteSource;
use super::io::format::decode_text;
use super::io::sources::Sources;
use crate::error::Result;

pub fn read<'a>(source: &'a ByteSource, sources: &'a Sources) -> Result<ImportedScene<'a>> {
    let mut warnings = Vec::new();
    let Container { json, binary } = container::split(source)?;
    let mut document = document::parse(&decode_text(&json), &mut warnings)?;
    drop(json);
    let buffers = Buffers::new(&mut document, binary, sources)?;
    // What the scene gets is moved out of the document, so that it is never in memory twice.
    let mut file_nodes = take(&mut document.nodes);
    let hierarchy = Hierarchy::new(&file_nodes, document.scene_roots.as_deref(), &mut warnings)?;
    let materials = take(&mut document.materials);
    let distinct_materials = (materials.distinct.into_iter())
        .map(|(index, json)| material::read(&document, index, &json, &mut warnings))
        .collect();
    let images = take(&mut document.images);
    let data = Arc::new(GltfData { document, buffers });

    let is_placed = hierarchy.placed_nodes(&file_nodes);
    let mut animation_warnings = Vec::new();
    let mut clips = animation::read_all(&data, &file_nodes, &mut animation_warnings);
    figures::pose(
        &data,
        &mut clips,
        &mut file_nodes,
        &is_placed,
        &mut animation_warnings,
    );
    let joints = Joints::new(&data.document, &file_nodes, &hierarchy, &is_placed);
    let mut meshes = MeshImporter::new(&data, joints);
    #[cfg(feature = "play")]
    let physics = physics::read_all(
        &data.document.extensions,
        &file_nodes,
        &hierarchy,
        &is_placed,
        &mut meshes,
        &mut warnings,
    );
    let nodes = nodes::import_all(&data, file_nodes, &is_placed, &mut meshes, &mut warnings)?;
    // What is missing from the level matters more than what stands still.
    warnings.extend(animation_warnings);
    let meshes = meshes.finish(&mut warnings);

    let centre = &data.document.extensions["CESIUM_RTC"]["center"];
    let centre = DVec3::from_array([0, 1, 2].map(|axis| centre[axis].as_f64().unwrap_or(0.0)));
    Ok(ImportedScene {
        nodes,
        roots: hierarchy.roots,
        file_from_scene: DAffine3::from_translation(centre),
        meshes,
        materials: materials.all,
        distinct_materials,
        images: (images
            .into_iter()
            .map(|json| images::import(&data, json, sources)))
        .collect(),
        // The first animation that moves a node is the one that counts.
        animations: clips.into_iter().rev().flatten().collect(),
        #[cfg(feature = "play")]
        physics,
        file_names: Vec::new(),
        ignored_features: extensions::ignored(
            &data.document.extensions_used,
            &data.document.extensions_required,
        ),

        warnings,
    })
}
