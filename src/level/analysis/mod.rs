//! Turns an [`ImportedScene`] into a [`Level`]. All that is guessed is guessed here (marks, doors,
//! movers, the sky, units and the origin), in the same way for every file format.

mod backdrop;
#[cfg(feature = "play")]
mod bodies;
mod bvh;
mod door_names;
mod door_parts;
mod door_shape;
mod doors;
mod foliage;
#[cfg(feature = "play")]
mod generated;
mod ladders;
#[cfg(feature = "play")]
mod light_units;
#[cfg(feature = "play")]
mod lights;
mod mark_rules;
mod markup;
mod movers;
mod names;
mod opacity;
mod origin;
mod placement;
mod places;
mod primitive_list;
mod probes;
mod room_floors;
mod rooms;
mod scene;
mod sky_parts;
#[cfg(test)]
mod tests;
mod topology;
mod unit_hints;
mod volumes;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::subtrees::Subtrees;
pub use backdrop::mark_backdrops;
#[cfg(feature = "play")]
pub use door_names::{is_door_name, split_words};
#[cfg(feature = "play")]
pub use generated::{add_ground, add_ground_plane, collision_view};
use mark_rules::MarkRules;
pub use markup::anchor_title;
#[cfg(feature = "play")]
pub use markup::parse_keyword;
use movers::MoverClassifier;
use names::InstanceNames;
use placement::Placer;
use primitive_list::PrimitiveList;
use scene::SceneNode;

use super::image::{self, ImageNeeds};
use super::imported::ImportedScene;

use super::material::{Material, TextureSlot};
use super::model::Level;
use super::options::LoadOptions;
use crate::error::{Result, printable};
use crate::progress::{LoadStage, Progress};

/// The limit on warnings, so that a fault in every node does not flood the terminal.
const MAX_WARNINGS: usize = 100;

/// Decodes what the level uses of a scene, and analyses it.
pub fn build_level(
    mut imported: ImportedScene,

    options: &LoadOptions,
    progress: &Progress,
) -> Result<Level> {
    let mut level = Level::empty();
    level.warnings = std::mem::take(&mut imported.warnings);
    level.ignored_features = std::mem::take(&mut imported.ignored_features);
    level.materials = std::mem::take(&mut imported.distinct_materials);
    level.materials.push(Material::fallback());

    let rules = MarkRules::new(options);
    let nodes = scene::walk(&imported, options, &rules, &mut level)?;
    let primitives = PrimitiveList::take_from(&mut imported, &nodes, &rules)?;
    let names = InstanceNames::new(&imported, &nodes, &primitives);
    level.warnings.extend(misspelt_marks(&imported));
    let image_requests = images_to_decode(&imported, &primitives, options, &mut level);

    progress.begin_stage(LoadStage::Decoding);
    let placer = Placer {
        nodes: &imported.nodes,
        materials: &imported.materials,
        scene_nodes: &nodes,
        site_from_scene: scene::site_from_scene(&imported, options),
        options,
        progress,
    };
    let (placed, decoded) = rayon::join(
        || placer.place_all(primitives, &mut level),
        || image::decode_all(&imported.images, &image_requests, progress),
    );
    placed?;
    progress.begin_stage(LoadStage::Analysing);
    origin::check_files_are_near(&imported.file_names, &nodes, &level)?;
    let (images, image_warnings) = decoded?;
    level.images = images;
    level.warnings.extend(image_warnings);
    for material in &mut level.materials {
        material.resolve_maps(&level.images);
    }
    opacity::refine_materials(&mut level);

    if !options.is_for_drawing() {
        level.images.clear();
    }
    places::collect(&imported, &nodes, &mut level);
    #[cfg(feature = "play")]
    level
        .lights
        .extend(lights::place_all(&imported, &nodes, level.origin));
    let floors = rooms::collect(&nodes, &mut level);
    volumes::leave_out(&names, &mut level);
    foliage::mark(&names, &mut level);
    mark_backdrops(&mut level);
    sky_parts::mark(&names, &mut level);
    find_doors_and_movers(&imported, &nodes, options, &mut level);
    level.ladders = ladders::find(&level);
    room_floors::add_missing(&floors, &nodes, &mut level);
    #[cfg(feature = "play")]
    {
        bodies::collect(&imported, &nodes, &mut level);
        let materials = names.materials;
        level.catalogue = names::catalogue(imported, materials, nodes.len(), &options.marks).into();
    }
    finish_warnings(&mut level, options);
    Ok(level)
}

/// The warnings for misspelt marks in the names of meshes and materials, one for each name.
fn misspelt_marks(imported: &ImportedScene) -> impl Iterator<Item = String> {
    let meshes =
        (imported.meshes.iter()).filter_map(|mesh| markup::typo_warning("mesh", &mesh.name));
    let materials = (imported.materials.iter())
        .filter_map(|material| markup::typo_warning("material", &material.name));
    let mut seen = HashSet::new();
    meshes
        .chain(materials)
        .filter(move |warning| seen.insert(warning.clone()))
}

fn images_to_decode(
    imported: &ImportedScene,
    primitives: &PrimitiveList,
    options: &LoadOptions,
    level: &mut Level,
) -> Vec<(usize, ImageNeeds)> {
    let mut images: BTreeMap<usize, ImageNeeds> = BTreeMap::new();
    for index in primitives.materials().collect::<BTreeSet<_>>() {
        let Some(named) = imported.materials.get(index) else {
            level.warnings.push(format!(
                "materials[{index}] is used but missing; drawn in grey"
            ));
            continue;
        };
        let material = &level.materials[named.distinct_index as usize];
        for image in opacity::opacity_images(material) {
            images.entry(image).or_default().channel_range = true;
        }
        for slot in TextureSlot::ALL.into_iter().filter(|_| options.textures) {
            if let Some(texture) = material.texture(slot) {
                images.entry(texture.image).or_default().is_srgb |= material.is_srgb(slot);
            }
        }
    }
    images.into_iter().collect()
}

fn find_doors_and_movers(
    imported: &ImportedScene,
    scene_nodes: &[SceneNode],
    options: &LoadOptions,
    level: &mut Level,
) {
    let animated = &imported.animations;
    let subtrees = Subtrees::new(level, scene_nodes.len());
    let is_animated = |node: usize| animated.contains_key(&scene_nodes[node].source);
    let stays_solid = doors::find(imported, scene_nodes, &subtrees, is_animated, level);
    let classifier = MoverClassifier {
        scene_nodes,
        subtrees: &subtrees,
        animated,
        site_from_scene: scene::site_from_scene(imported, options),
    };
    classifier.classify_all(level);
    let has_copies = |node: usize| imported.nodes[scene_nodes[node].source].copies.is_some();
    door_parts::find(level, subtrees.by_node(), has_copies, &stays_solid);
}

fn finish_warnings(level: &mut Level, options: &LoadOptions) {
    if level.instances.is_empty() {
        level
            .warnings
            .push("the scene has no triangles; check that the export included your objects".into());
    }
    // A node's fault is met once for each of its primitives.
    level.warnings.dedup();
    if level.warnings.len() > MAX_WARNINGS {
        let more = level.warnings.len() - MAX_WARNINGS;
        level.warnings.truncate(MAX_WARNINGS);
        level.warnings.push(format!("and {more} more warnings"));
    }
    // A wrong scale or axis explains much else, so it comes first.
    let hints = unit_hints::check_units_and_up_axis(level, options);
    level.warnings.splice(..0, hints);
    for warning in &mut level.warnings {
        *warning = printable(warning);
    }
}
