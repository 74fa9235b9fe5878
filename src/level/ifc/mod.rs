//! Reads an IFC file as an [`ImportedScene`]. ifc-lite parses it and meshes its elements. The scene
//! has a node for each element, under its storey or under the element that it is part of.

mod archive;
mod entities;
mod geometry;
mod model;
mod properties;
mod representations;
mod scene;
mod syntax;
#[cfg(test)]
mod tests;

pub use archive::unzip;
use ifc_lite_core::build_entity_index;

use super::imported::ImportedScene;
use super::io::errors::catch_panic;
use super::io::format::decode_text;
use crate::error::{Error, Result};
use crate::memory;
use crate::progress::Progress;

/// About how many bytes reading takes for each byte of the file.
const MEMORY_PER_BYTE: u64 = 10;

/// Waits for work on another pool. A caller that is itself on rayon's pool would take up other jobs
/// meanwhile, one on top of the other until its stack overflows, so a plain thread does the waiting.
fn run_on<T: Send>(pool: &rayon::ThreadPool, work: impl FnOnce() -> T + Send) -> T {
    let outcome = std::thread::scope(|scope| scope.spawn(|| pool.install(work)).join());
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

pub fn read<'a>(bytes: &[u8], progress: &Progress) -> Result<ImportedScene<'a>> {
    memory::check_available(MEMORY_PER_BYTE * bytes.len() as u64)?;
    let text = decode_text(bytes);
    // Nested booleans recurse deeply, so ifc-lite needs threads with larger stacks than rayon's.
    let pool = ifc_lite_processing::geometry_pool_builder().build();
    let pool = pool.map_err(|source| {
        let what = format!("a thread can't be started ({source})");
        Error::machine(what, "close other programs")
    })?;
    // What it would print on its own is also in our errors.
    ifc_lite_core::set_report_sink(|report| log::debug!("{report}"));
    let mut warnings = Vec::new();
    let (model, meshes) = catch_panic("the IFC data", || {
        syntax::check(&text, &mut warnings)?;
        run_on(&pool, || {
            let index = build_entity_index(&*text).into();
            let model = model::read(&text, &index, progress, &mut warnings)?;
            let meshes = geometry::mesh_all(&text, index, &model, progress)?;
            Ok((model, meshes))
        })
    })?;
    Ok(scene::build(model, meshes, warnings))
}
