//! The copies that a node makes of its mesh with `EXT_mesh_gpu_instancing`.

use std::sync::Arc;

use glam::{DVec3, DVec4, Vec3, Vec4};

use super::accessor::{GltfData, Selection};
use super::document::ValueExt;
use super::errors::{invalid_gltf, or_warn};
use super::hierarchy::{FileNode, compose_trs};
use crate::error::Result;
use crate::level::imported::{Copies, MeshCopy};

/// The accessors of `EXT_mesh_gpu_instancing`.
struct GpuInstancing {
    scale: Option<usize>,
    rotation: Option<usize>,
    translation: Option<usize>,
    colour: Option<usize>,
}

impl GpuInstancing {
    /// Reads a node's instancing accessors. `None` if the node does not use the extension.
    fn read(node: &FileNode) -> Option<Self> {
        let attributes = &node.extension("EXT_mesh_gpu_instancing")?["attributes"];
        let instancing = Self {
            scale: attributes["SCALE"].as_index(),
            rotation: attributes["ROTATION"].as_index(),
            translation: attributes["TRANSLATION"].as_index(),
            colour: attributes["_COLOR_0"].as_index(),
        };
        instancing.transforms().next()?;
        Some(instancing)
    }

    fn transforms(&self) -> impl Iterator<Item = usize> + use<> {
        [self.scale, self.rotation, self.translation]
            .into_iter()
            .flatten()
    }

    /// The lengths of the shortest and the longest of the transform accessors.
    fn lengths(&self, data: &GltfData, location: &str) -> Result<(usize, usize)> {
        let mut shortest = usize::MAX;
        let mut longest = 0;
        for accessor in self.transforms() {
            let count = data.layout(accessor, location)?.count;
            shortest = shortest.min(count);
            longest = longest.max(count);
        }
        Ok((shortest, longest))
    }
}

fn read_tints(
    data: &GltfData,
    accessor: Option<usize>,
    count: usize,
    location: &str,
) -> Result<Vec<[f32; 3]>> {
    let Some(accessor) = accessor else {
        return Ok(Vec::new());
    };
    let layout = data.layout(accessor, location)?;
    if layout.width < 3 || layout.count < count {
        return Err(invalid_gltf(
            location,
            "_COLOR_0 does not fit the instances",
        ));
    }
    data.read_floats(accessor, layout.as_normalized(), Selection::All)
}

fn read_copies(
    data: &GltfData,
    instancing: &GpuInstancing,
    location: &str,
    warnings: &mut Vec<String>,
) -> Result<Vec<MeshCopy>> {
    let (count, longest) = instancing.lengths(data, location)?;
    if count < longest {
        warnings.push(format!(
            "{location}: has instance attributes of different lengths; \
            {count} of {longest} copies are placed"
        ));
    }
    let scales = instancing
        .scale
        .map(|at| data.read_exact(at, location))
        .transpose()?;
    let rotations = instancing
        .rotation
        .map(|at| data.read_exact(at, location))
        .transpose()?;
    let translations = instancing
        .translation
        .map(|at| data.read_exact(at, location))
        .transpose()?;
    let tints = or_warn(
        read_tints(data, instancing.colour, count, location),
        "drawn without it",
        warnings,
    )?;
    let copy = |index: usize| {
        let node_from_mesh = compose_trs(
            scales
                .as_ref()
                .map_or(DVec3::ONE, |all| Vec3::from_array(all[index]).as_dvec3()),
            rotations
                .as_ref()
                .map_or(DVec4::W, |all| Vec4::from_array(all[index]).as_dvec4()),
            translations
                .as_ref()
                .map_or(DVec3::ZERO, |all| Vec3::from_array(all[index]).as_dvec3()),
        );
        let tint = tints.get(index).map_or(Vec3::ONE, |&tint| Vec3::from(tint));
        MeshCopy {
            node_from_mesh,
            tint,
        }
    };
    Ok((0..count).map(copy).collect())
}

/// The copies of the node whose index is `index`, unread. `None` if it does not use the extension.
pub fn import<'a>(
    data: &Arc<GltfData<'a>>,
    node: &FileNode,
    index: usize,
) -> Result<Option<Box<Copies<'a>>>> {
    let Some(instancing) = GpuInstancing::read(node) else {
        return Ok(None);
    };
    let location = format!("nodes[{index}]");
    let (_, longest) = instancing.lengths(data, &location)?;
    let data = data.clone();
    Ok(Some(Box::new(Copies {
        max_count: longest as u64,
        read: Box::new(move |warnings| read_copies(&data, &instancing, &location, warnings)),
    })))
}
