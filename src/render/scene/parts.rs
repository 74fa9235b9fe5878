//! What is drawn of a level, while it is being cut up and merged for the GPU.

use std::sync::Arc;

use glam::Vec3;

use super::palette::MaterialPalette;
use crate::level::{Instance, Level, Mesh};
use crate::lighting::{Lamp, is_bulb};

/// The plane of a flat mesh.
#[derive(Clone, Copy)]
pub struct Plane {
    pub point: Vec3,
    pub normal: Vec3,
}

/// What a mesh's UVs are for.
#[derive(Clone, Copy, PartialEq)]
pub enum Texturing {
    None,
    Images,
    Atlas { uv_set: usize },
}

/// A mesh, with what sorting and simplifying must know of it.
#[derive(Clone)]
pub struct RenderMesh {
    pub mesh: Arc<Mesh>,
    pub texturing: Texturing,
    /// The vertices that no LOD may remove.
    pub pinned: Vec<u32>,
    /// The plane of a blended mesh that is flat.
    pub plane: Option<Plane>,
}

impl RenderMesh {
    pub fn new(mesh: impl Into<Arc<Mesh>>, texturing: Texturing) -> Self {
        Self {
            mesh: mesh.into(),
            texturing,
            pinned: Vec::new(),
            plane: None,
        }
    }

    pub fn is_textured(&self) -> bool {
        self.texturing != Texturing::None
    }

    /// A mesh of only these triangles. If any of this one's vertices is pinned, all of its are.
    pub fn subset(&self, triangles: impl Iterator<Item = u32>) -> Self {
        let mut subset = Self::new(self.mesh.subset(triangles), self.texturing);
        if !self.pinned.is_empty() {
            subset
                .pinned
                .extend(0..subset.mesh.geometry.positions.len() as u32);
        }
        subset
    }
}

#[derive(Clone, Copy)]
pub struct RenderInstance {
    /// The instance, whose `mesh` indexes [`Parts::meshes`], and whose tint includes its material's
    /// colour.
    pub instance: Instance,
    /// The material's index in the palette.
    pub material: u32,
    pub may_cast_shadow: bool,
    pub is_tinted_glass: bool,
    /// Whether the part's back faces are never seen, as those inside a solid are not.
    pub is_solid: bool,
    /// Of faces that are flush, the one with the highest depth layer is seen.
    pub depth_layer: u8,
}

/// The meshes and instances that are drawn of a level.
#[derive(Default)]
pub struct Parts {
    pub meshes: Vec<RenderMesh>,
    pub instances: Vec<RenderInstance>,
}

impl Parts {
    /// The level's own meshes and instances. The bulbs round `lamps` cast no shadow.
    pub fn new(level: &Level, palette: &MaterialPalette, lamps: &[Lamp]) -> Self {
        let mesh = |mesh: &Arc<Mesh>| {
            let material = &level.materials[mesh.material as usize];
            let texturing = match material.atlas_uv_set() {
                Some(uv_set) => Texturing::Atlas { uv_set },
                None if material.textures.iter().any(Option::is_some) => Texturing::Images,
                None => Texturing::None,
            };
            RenderMesh::new(mesh.clone(), texturing)
        };
        let instance = |instance: &Instance| RenderInstance {
            instance: Instance {
                tint: instance.tint * level.material_of(instance).base_colour.truncate(),
                ..*instance
            },
            material: palette.index_of(level.mesh_of(instance).material),
            may_cast_shadow: !instance.backdrop && !is_bulb(level, instance, lamps),
            is_tinted_glass: level.is_tinted_glass(instance),
            is_solid: false,
            depth_layer: 0,
        };
        let drawn = level.instances.iter().filter(|instance| instance.drawn);
        Self {
            meshes: level.meshes.iter().map(mesh).collect(),
            instances: drawn.map(instance).collect(),
        }
    }

    pub fn mesh_of(&self, part: &RenderInstance) -> &RenderMesh {
        &self.meshes[part.instance.mesh as usize]
    }

    /// Adds a mesh, and returns its index.
    pub fn add_mesh(&mut self, mesh: RenderMesh) -> u32 {
        self.meshes.push(mesh);
        self.meshes.len() as u32 - 1
    }

    /// A part like this one, with another mesh.
    pub fn with_mesh(&self, mut part: RenderInstance, mesh: u32) -> RenderInstance {
        let instance = &mut part.instance;
        let bounds = self.meshes[mesh as usize].mesh.bounds;
        instance.bounds = bounds.transformed(&instance.world_from_mesh);
        instance.mesh = mesh;
        part
    }
}
