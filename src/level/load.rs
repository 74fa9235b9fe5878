//! The order in which a file becomes a level.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::accessor::Data;
use super::instances::Placer;
use super::material::Material;
use super::model::Level;
use super::options::LoadOptions;
use super::scene::{self, Hierarchy};
use super::sources::Sources;
use super::{container, document, hints, texture};
use crate::error::{Error, Result, printable};
use crate::progress::Progress;

const COURTYARD: &[u8] = include_bytes!("../../assets/courtyard.glb");
/// A fault that every node has must not bury the terminal.
const MOST_WARNINGS: usize = 100;

impl Level {
    /// Reads a .glb or .gltf file, and the buffers and textures that it names.
    pub fn open(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Self, Error> {
        Self::open_noting(
            path.as_ref(),
            options,
            &Progress::default(),
            &mut Vec::new(),
        )
    }

    /// Also lists the level's files, even when it fails, so that they can be watched and spared.
    pub(crate) fn open_noting(
        path: &Path,
        options: &LoadOptions,
        progress: &Progress,
        files: &mut Vec<PathBuf>,
    ) -> Result<Self> {
        let sources = Sources::beside(path);
        let level = sources
            .read_main(path)
            .and_then(|bytes| load(&bytes, &sources, options, progress));
        *files = sources.into_paths();
        level.map_err(|error| error.at(path.display()))
    }

    /// Reads a .glb, or a .gltf whose buffers are embedded, from memory. It touches no files.
    pub fn from_bytes(bytes: &[u8], options: &LoadOptions) -> Result<Self, Error> {
        load(bytes, &Sources::default(), options, &Progress::default())
    }

    /// The built-in courtyard.
    pub fn built_in(options: &LoadOptions) -> Result<Self, Error> {
        Self::from_bytes(COURTYARD, options)
    }
}

fn load(
    bytes: &[u8],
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
    let container = container::split(bytes)?;
    let document = document::parse(&container.json, &mut level.warnings)?;
    let data = Data::new(&document, container.binary, sources)?;
    let hierarchy = Hierarchy::of(&document)?;
    let nodes = scene::walk(&document, &hierarchy, options, &mut level)?;
    let placer = Placer::new(&data, &nodes)?;

    for index in 0..document.materials.len() {
        level
            .materials
            .push(Material::read(&document, index, &mut level.warnings));
    }
    let mut wanted = images_in_use(&placer, &mut level);
    if !options.textures {
        wanted.clear();
    }
    level.materials.push(Material::unspecified());

    let (placed, decoded) = rayon::join(
        || {
            placer.place_all(
                &hierarchy,
                scene::world_from_file(options),
                progress,
                &mut level,
            )
        },
        || texture::decode_all(&data, &wanted, progress),
    );
    placed?;
    let (images, image_warnings) = decoded?;
    level.images = images;
    level.warnings.extend(image_warnings);
    #[cfg(feature = "play")]
    level
        .lights
        .extend(super::light::read_all(&document, &nodes));
    hints::mark_backdrops(&mut level);

    let mut skipped = Vec::new();
    if placer.skips_primitives {
        skipped.push("points and lines");
    }
    if !document.animations.is_empty() {
        skipped.push("animations");
    }
    finish_warnings(&mut level, &skipped, options);
    log::debug!("read {level:?}");
    Ok(level)
}

fn images_in_use(placer: &Placer, level: &mut Level) -> Vec<usize> {
    let mut images = BTreeSet::new();
    for index in placer.materials().collect::<BTreeSet<_>>() {
        match level.materials.get(index) {
            Some(material) => images.extend(
                material
                    .textures
                    .iter()
                    .flatten()
                    .map(|texture| texture.image),
            ),
            None => level.warnings.push(format!(
                "materials[{index}] is used but missing; drawn in grey"
            )),
        }
    }
    images.into_iter().collect()
}

fn finish_warnings(level: &mut Level, skipped: &[&str], options: &LoadOptions) {
    if !skipped.is_empty() {
        level
            .warnings
            .push(format!("{} are skipped", skipped.join(", and ")));
    }
    if level.instances.is_empty() {
        level
            .warnings
            .push("the scene has no triangles; check that the export included your objects".into());
    }
    if level.warnings.len() > MOST_WARNINGS {
        let more = level.warnings.len() - MOST_WARNINGS;
        level.warnings.truncate(MOST_WARNINGS);
        level.warnings.push(format!("and {more} more warnings"));
    }
    level.warnings.extend(hints::units_and_axes(level, options));
    for warning in &mut level.warnings {
        *warning = printable(warning);
    }
}
