//! Opens a level: picks the reader for each file's format, and has what they read analysed.

use std::path::{Path, PathBuf};

use super::imported::ImportedScene;
use super::io::byte_source::ByteSource;
use super::io::format::{self, Format};
use super::io::sources::Sources;
use super::model::Level;
use super::options::LoadOptions;
use super::{analysis, gltf};
#[cfg(feature = "formats")]
use super::{fbx, ifc};
use crate::error::{Error, Result};
use crate::progress::{LoadStage, Progress};

pub const COURTYARD: &[u8] = include_bytes!("../../assets/courtyard.glb");

impl Level {
    /// Reads a glTF file, and the buffers and textures that it names. With the `formats` feature it
    /// also reads IFC, FBX and OBJ.
    pub fn open(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Self, Error> {
        Self::open_all([path], options)
    }

    /// Reads several files, of any formats, as one level. Each keeps its own coordinates.
    pub fn open_all(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        options: &LoadOptions,
    ) -> Result<Self, Error> {
        let paths = Vec::from_iter(paths.into_iter().map(|path| path.as_ref().to_owned()));
        Self::open_listing_files(&paths, options, &Progress::default(), &mut Vec::new())
    }

    /// Like [`Self::open_all`], but also lists the level's files, even when it fails, so that they
    /// can be watched and are not overwritten.
    pub(crate) fn open_listing_files(
        paths: &[PathBuf],
        options: &LoadOptions,
        progress: &Progress,
        files: &mut Vec<PathBuf>,
    ) -> Result<Self> {
        let sources = Sources::beside_each(paths);
        let open = |(path, sources): (&PathBuf, _)| {
            let bytes = Sources::open_main(sources, path);
            Ok(LevelFile {
                path: Some(path.clone()),
                bytes: bytes.map_err(|error| error.at(path.display()))?,
                sources,
            })
        };
        let opened: Result<Vec<_>> = paths.iter().zip(&sources).map(open).collect();
        let level = opened.and_then(|opened| load(&opened, options, progress));
        *files = sources.into_iter().flat_map(Sources::into_paths).collect();
        level
    }

    /// Reads a level from memory. It touches no files, so a .gltf must embed its buffers.
    pub fn from_bytes(bytes: &[u8], options: &LoadOptions) -> Result<Self, Error> {
        let file = LevelFile {
            path: None,
            bytes: ByteSource::Memory(bytes.into()),
            sources: &Sources::default(),
        };
        load(&[file], options, &Progress::default())
    }

    /// The built-in courtyard.
    pub fn built_in(options: &LoadOptions) -> Result<Self, Error> {
        Self::from_bytes(COURTYARD, options)
    }
}

/// One of the files that the user has named as the level.
struct LevelFile<'a> {
    /// `None` for bytes in memory.
    path: Option<PathBuf>,
    bytes: ByteSource<'a>,
    sources: &'a Sources,
}

impl LevelFile<'_> {
    /// Gives the file to the reader of its format.
    #[cfg_attr(not(feature = "formats"), expect(unused_variables))]
    fn read(&self, progress: &Progress) -> Result<ImportedScene<'_>> {
        let Self { bytes, sources, .. } = self;
        match format::detect(bytes)? {
            Format::Gltf => gltf::read(bytes, sources),
            #[cfg(feature = "formats")]
            Format::Ifc => ifc::read(&bytes.read_all()?, progress),
            #[cfg(feature = "formats")]
            Format::Zip => ifc::read(&ifc::unzip(&bytes.read_all()?)?, progress),
            #[cfg(feature = "formats")]
            Format::Fbx => fbx::read_fbx(&bytes.read_all()?, sources, progress),
            #[cfg(feature = "formats")]
            Format::Obj => fbx::read_obj(&bytes.read_all()?, sources, progress),
            #[cfg(not(feature = "formats"))]
            _ => Err(super::io::errors::unsupported(
                "this build reads only glTF",
                "export the level as glTF 2.0, or turn on arcstep's `formats` feature",
            )),
        }
    }
}

/// Prefixes an error with the paths of these files.
fn in_files(files: &[LevelFile], error: Error) -> Error {
    let paths = files.iter().filter_map(|file| file.path.as_ref());
    let names = Vec::from_iter(paths.map(|path| path.display().to_string()));
    if names.is_empty() {
        return error;
    }
    error.at(names.join(" + "))
}

fn read_all<'a>(files: &'a [LevelFile], progress: &Progress) -> Result<ImportedScene<'a>> {
    let mut joined = ImportedScene::default();
    for (index, file) in files.iter().enumerate() {
        let scene = file.read(progress);
        let scene = scene.map_err(|error| in_files(&files[index..=index], error))?;
        match &file.path {
            Some(path) if files.len() > 1 => joined.append(&path.display().to_string(), scene),
            _ => joined = scene,
        }
    }
    Ok(joined)
}

fn load(files: &[LevelFile], options: &LoadOptions, progress: &Progress) -> Result<Level> {
    if !(options.scale > 0.0 && options.scale.is_finite()) {
        let what = format!("the scale can't be {}", options.scale);
        return Err(in_files(files, Error::input(what, "use a number above 0")));
    }
    progress.begin_stage(LoadStage::Reading);
    let level = read_all(files, progress).and_then(|imported| {
        analysis::build_level(imported, options, progress).map_err(|error| in_files(files, error))
    });
    // A file that was written meanwhile explains any other error.
    for file in files.chunks(1) {
        (file[0].sources.check_unchanged()).map_err(|error| in_files(file, error))?;
    }
    level.inspect(|level| log::debug!("read {level:?}"))
}
