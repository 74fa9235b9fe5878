//! Opens a level: picks the reader for its format, and has what that reads analysed.

use std::path::{Path, PathBuf};

use super::analysis;
use super::gltf;
use super::imported::ImportedScene;
use super::io::byte_source::ByteSource;
use super::io::format::{self, Format};
use super::io::sources::Sources;
use super::model::Level;
use super::options::LoadOptions;
use crate::error::{Error, Result};
use crate::progress::Progress;

pub const COURTYARD: &[u8] = include_bytes!("../../assets/courtyard.glb");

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

    let level = read(source, sources)
        .and_then(|imported| analysis::build_level(imported, sources, options, progress));
    // A file that was written meanwhile explains any other error.
    sources.check_unchanged()?;
    level.inspect(|level| log::debug!("read {level:?}"))
}

/// Gives a file to the reader of its format.
fn read<'a>(source: &'a ByteSource, sources: &'a Sources) -> Result<ImportedScene<'a>> {
    match format::detect(source)? {
        Format::Gltf => gltf::read(source, sources),
    }
}
