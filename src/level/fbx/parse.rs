//! Runs ufbx within our limits, and words its errors and warnings.

use ufbx::{
    AllocatorOpts, CoordinateAxes, ErrorType, FileFormat, IndexErrorHandling, InheritModeHandling,
    LoadOpts, ProgressCb, ProgressResult, Scene, SceneRoot, WarningType,
};

use crate::error::{Error, Result, excerpt};
use crate::level::io::errors::{EXPORT_AGAIN, broken_file, catch_panic};
use crate::level::io::limits;
use crate::memory;
use crate::progress::Progress;

/// Progress is counted in steps of this many bytes.
const BYTES_PER_STEP: u64 = 1 << 20;
/// About how many bytes parsing takes for each byte of the file.
const MEMORY_PER_BYTE: u64 = 5;
const MAX_DETAIL_CHARS: usize = 100;

pub fn allocator(limit: u64) -> AllocatorOpts {
    AllocatorOpts {
        memory_limit: limit.try_into().unwrap_or(usize::MAX),
        ..AllocatorOpts::default()
    }
}

pub fn cut_off(format: &str) -> Error {
    broken_file(
        format!("the {format} file is cut off"),
        "copy it or export it again",
    )
}

fn error_of(error: &ufbx::Error, format: &str) -> Error {
    match error.type_ {
        ErrorType::MemoryLimit => limits::GEOMETRY_BYTES.exceeded(),
        ErrorType::NodeDepthLimit => limits::DEPTH.exceeded(),
        ErrorType::OutOfMemory => Error::machine(
            "out of memory",
            "close other programs, or split or simplify the level",
        ),
        ErrorType::TruncatedFile => cut_off(format),
        _ => {
            let detail = format!("{} {}", error.description, error.info());
            let detail = excerpt(detail.trim(), MAX_DETAIL_CHARS).to_lowercase();
            broken_file(
                format!("the {format} file is damaged ({detail})"),
                EXPORT_AGAIN,
            )
        }
    }
}

/// `materials` is the text of an OBJ's .mtl files.
pub fn parse(
    bytes: &[u8],
    format: FileFormat,
    materials: &str,
    progress: &Progress,
) -> Result<SceneRoot> {
    memory::check_available(MEMORY_PER_BYTE * bytes.len() as u64)?;
    progress.add_total((bytes.len() as u64 / BYTES_PER_STEP) as usize);
    let mut steps_done = 0;
    let mut report = |read: &ufbx::Progress| {
        while steps_done < read.bytes_read / BYTES_PER_STEP {
            steps_done += 1;
            progress.advance();
        }
        match progress.checkpoint() {
            Ok(()) => ProgressResult::Continue,
            Err(_) => ProgressResult::Cancel,
        }
    };
    let y_up = CoordinateAxes::right_handed_y_up();
    let options = LoadOpts {
        file_format: format,
        target_axes: y_up,
        target_unit_meters: 1.0,
        target_camera_axes: y_up,
        obj_axes: y_up,
        obj_unit_meters: 1.0,
        obj_mtl_data: materials.as_bytes().into(),
        // So that each node's transform is its parent's times its own, as in any other format.
        inherit_mode_handling: InheritModeHandling::HelperNodes,
        index_error_handling: IndexErrorHandling::AbortLoading,
        evaluate_skinning: true,
        generate_missing_normals: true,
        use_blender_pbr_material: true,
        node_depth_limit: limits::DEPTH.max as u32,
        temp_allocator: allocator(limits::GEOMETRY_BYTES.max),
        result_allocator: allocator(limits::GEOMETRY_BYTES.max),
        progress_cb: ProgressCb::Mut(&mut report),
        ..LoadOpts::default()
    };
    let name = match format {
        FileFormat::Obj => "OBJ",
        FileFormat::Mtl => ".mtl",
        _ => "FBX",
    };
    let file = catch_panic(&format!("the {name} file"), || {
        ufbx::load_memory(bytes, options).map_err(|error| error_of(&error, name))
    });
    progress.checkpoint().and(file)
}

/// What ufbx has had to drop, and what it has read that can't be drawn.
pub fn warnings(file: &Scene) -> Vec<String> {
    let is_loss = |warning: &&ufbx::Warning| {
        matches!(
            warning.type_,
            WarningType::TruncatedArray
                | WarningType::MissingGeometryData
                | WarningType::UnsupportedVersion
                | WarningType::BadBase64Content
        )
    };
    let losses = file.metadata.warnings.iter().filter(is_loss);
    let mut warnings = Vec::from_iter(losses.map(|it| excerpt(&it.description, MAX_DETAIL_CHARS)));
    if !file.nurbs_surfaces.is_empty() {
        warnings.push("NURBS surfaces are left out; convert them to meshes".into());
    }
    warnings
}
