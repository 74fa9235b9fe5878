//! The import pipeline: the steps that turn a file into a level, in order.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::accessor::GltfData;
use super::buffers::Buffers;
use super::byte_source::ByteSource;
use super::container::Container;
use super::document::Document;
use super::hierarchy::Hierarchy;
use super::material::{Material, TextureSlot};
use super::model::Level;
use super::movers::MoverClassifier;
use super::options::LoadOptions;
use super::placement::Placer;
use super::primitive_list::PrimitiveList;
use super::scene::{SceneNode, Subtrees};
use super::sources::Sources;
use super::texture::ImageNeeds;
use super::{
    animation, backdrop, container, document, doors, markup, opacity, scene, texture, unit_hints,
};
use crate::error::{Error, Result, printable};
use crate::progress::Progress;

pub const COURTYARD: &[u8] = include_bytes!("../../assets/courtyard.glb");
/// The limit on warnings, so that a fault in every node does not flood the terminal.
const MAX_WARNINGS: usize = 100;

impl Level {
    /// Reads a .glb or .gltf file, and the buffers and textures that it names.
    pub fn open(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Self, Error> {
        Self::open_listing_files(
            path.as_ref(),
            options,
            &Progress::default(),
            &mut Vec::new(),
        )
    }

    /// Like [`Self::open`], but also lists the level's files, even when it fails, so that they can
    /// be watched and are not overwritten.
    pub(crate) fn open_listing_files(
        path: &Path,
        options: &LoadOptions,
        progress: &Progress,
        files: &mut Vec<PathBuf>,
    ) -> Result<Self> {
        let sources = Sources::beside(path);
        let level = sources
            .open_main(path)
            .and_then(|source| load(&source, &sources, options, progress));
        *files = sources.into_paths();
        level.map_err(|error| error.at(path.display()))
    }

    /// Reads a .glb, or a .gltf whose buffers are embedded, from memory. It touches no files.
    pub fn from_bytes(bytes: &[u8], options: &LoadOptions) -> Result<Self, Error> {
        load(
            &ByteSource::Memory(bytes.into()),
            &Sources::default(),
            options,
            &Progress::default(),
        )
    }

    /// The built-in courtyard.
    pub fn built_in(options: &LoadOptions) -> Result<Self, Error> {
        Self::from_bytes(COURTYARD, options)
    }
}

fn load(
    source: &ByteSource,
    sources: &Sources,
    options: &LoadOptions,
    progress: &Progress,
) -> Result<Level> {
    if !(options.scale > 0.0 && options.scale.is_finite()) {
        return Err(Error::input(
            format!("the scale can't be {}", options.scale),
            "use a number above 0",
        ));
    }

    let mut level = Level::empty();
    let Container { json, binary } = container::split(source)?;
    let document = document::parse(&container::decode_text(&json), &mut level.warnings)?;
    drop(json);
    let data = GltfData {
        document: &document,
        sources,
        buffers: Buffers::new(&document, binary, sources)?,
    };
    let hierarchy = Hierarchy::new(
        &document.nodes,
        document.scene_roots.as_deref(),
        &mut level.warnings,
    )?;
    let nodes = scene::walk(&document, &hierarchy, options, &mut level)?;
    let primitives = PrimitiveList::new(&data, &nodes, &mut level.warnings)?;
    level.warnings.extend(misspelt_marks(&document));

    for (index, json) in &document.materials.distinct {
        let material = Material::read(&document, *index, json, &mut level.warnings);
        level.materials.push(material);
    }
    let image_requests = images_to_decode(&primitives, options, &mut level);
    level.materials.push(Material::fallback());

    let placer = Placer {
        list: &primitives,
        hierarchy: &hierarchy,
        options,
        progress,
    };
    let (placed, decoded) = rayon::join(
        || placer.place_all(&mut level),
        || texture::decode_all(&data, &image_requests, progress),
    );
    data.buffers.check_unchanged()?;
    placed?;
    let (images, image_warnings) = decoded?;
    level.images = images;
    level.warnings.extend(image_warnings);
    for material in &mut level.materials {
        material.resolve_light_map(&level.images);
    }
    opacity::refine_materials(&mut level);
    if !options.is_for_drawing() {
        level.images.clear();
    }
    scene::collect_places(&document, &nodes, &mut level);
    #[cfg(feature = "play")]
    level
        .lights
        .extend(super::lights::read_all(&document, &nodes, level.origin));
    backdrop::mark_backdrops(&mut level);

    find_doors_and_movers(&data, &nodes, options, &mut level);
    if primitives.skips_primitives {
        level.warnings.push("points and lines are skipped".into());
    }
    finish_warnings(&mut level, options);
    log::debug!("read {level:?}");
    Ok(level)
}

/// The warnings for misspelt marks in the names of meshes and materials.
fn misspelt_marks(document: &Document) -> impl Iterator<Item = String> {
    let meshes = document
        .meshes
        .iter()
        .filter_map(|mesh| markup::typo_warning("mesh", mesh.ok()?.name.as_deref()?));
    let materials = document
        .materials
        .all
        .iter()
        .filter_map(|material| markup::typo_warning("material", material.name.as_deref()?));
    meshes.chain(materials)
}

fn images_to_decode(
    primitives: &PrimitiveList,
    options: &LoadOptions,
    level: &mut Level,
) -> Vec<(usize, ImageNeeds)> {
    let mut images: BTreeMap<usize, ImageNeeds> = BTreeMap::new();
    for index in primitives.materials().collect::<BTreeSet<_>>() {
        let Some(named) = primitives.data.document.materials.all.get(index) else {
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
    data: &GltfData,
    scene_nodes: &[SceneNode],
    options: &LoadOptions,
    level: &mut Level,
) {
    let animated = animation::read_all(data, &mut level.warnings);
    let subtrees = Subtrees::new(scene_nodes, level);
    let is_animated = |node: usize| animated.contains_key(&scene_nodes[node].source);
    doors::find(data.document, scene_nodes, &subtrees, is_animated, level);
    let classifier = MoverClassifier {
        scene_nodes,
        subtrees: &subtrees,
        animated: &animated,
        site_from_file: scene::site_from_file(data.document, options),
    };
    classifier.classify_all(level);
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
