//! Reads an FBX or an OBJ file as an [`ImportedScene`]. ufbx parses both into one kind of scene, in
//! metres and with Y up. It is given bytes, and never opens a file itself.

mod animation;
mod convert;
mod cut_files;
#[cfg(feature = "play")]
mod lights;
mod materials;
mod meshes;
mod mtl;
mod nodes;
mod obj_text;
mod parse;
mod textures;

use ufbx::{FileFormat, SceneRoot};

use super::imported::{ImportedScene, STILL_FIGURES_WARNING};
use super::io::errors::{broken_file, catch_panic};
use super::io::format::{BINARY_FBX_MAGIC, decode_text};
use super::io::limits;
use super::io::sources::Sources;
use crate::error::Result;
use crate::progress::Progress;

pub fn read_fbx<'a>(
    bytes: &[u8],
    sources: &'a Sources,
    progress: &Progress,
) -> Result<ImportedScene<'a>> {
    let file = if bytes.starts_with(BINARY_FBX_MAGIC) {
        parse::parse(bytes, FileFormat::Fbx, "", progress)?
    } else {
        let text = decode_text(bytes);
        if cut_files::has_open_block(&text) {
            return Err(parse::cut_off("FBX").at(format_args!("line {}", text.lines().count())));
        }
        parse::parse(text.as_bytes(), FileFormat::Fbx, "", progress)?
    };
    // A text file that is cut between two of its sections still parses.
    if !file.meshes.is_empty() && file.nodes.iter().all(|node| node.mesh.is_none()) {
        return Err(parse::cut_off("FBX"));
    }
    let is_from_blender = file.metadata.exporter == ufbx::Exporter::BlenderBinary;
    import(&file, is_from_blender, sources, Vec::new())
}

pub fn read_obj<'a>(
    bytes: &[u8],
    sources: &'a Sources,
    progress: &Progress,
) -> Result<ImportedScene<'a>> {
    let text = obj_text::tidy(decode_text(bytes));
    if cut_files::ends_in_mid_statement(&text) {
        return Err(parse::cut_off("OBJ").at(format_args!("line {}", text.lines().count())));
    }
    let mut warnings = Vec::new();
    let materials = mtl::read_libraries(&text, sources, &mut warnings);
    let file = parse::parse(text.as_bytes(), FileFormat::Obj, &materials, progress)?;
    if file.meshes.iter().all(|mesh| mesh.num_triangles == 0) {
        let remedy = "if it is cut off, copy it again; if it is a point cloud, make a mesh of it";
        return Err(broken_file("the OBJ file has no faces", remedy));
    }
    import(&file, obj_text::is_from_blender(&text), sources, warnings)
}

fn import<'a>(
    file: &SceneRoot,
    is_from_blender: bool,
    sources: &'a Sources,
    warnings: Vec<String>,
) -> Result<ImportedScene<'a>> {
    limits::NODES.check(file.nodes.len() as u64, "nodes")?;
    catch_panic("the scene", || {
        let mut scene = ImportedScene {
            warnings,
            ..ImportedScene::default()
        };
        scene.warnings.extend(parse::warnings(file));
        materials::import_all(file, is_from_blender, sources, &mut scene);
        let posed = animation::first_pose(file);
        scene
            .warnings
            .extend(posed.as_ref().map(|_| STILL_FIGURES_WARNING.into()));
        nodes::import_all(file, posed.as_ref().unwrap_or(file), &mut scene);
        animation::import_all(file, &mut scene);
        Ok(scene)
    })
}
