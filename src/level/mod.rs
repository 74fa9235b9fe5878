//! glTF files to a [`Level`] and warnings. Nothing here knows about the GPU or about rapier.

mod accessor;
mod container;
#[cfg(feature = "decoders")]
mod decoders;
mod document;
mod hints;
mod light;
mod limits;
mod load;
mod markup;
mod material;
mod mesh;
mod place;
mod scene;
mod sources;
mod texture;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{Affine3A, Vec3};

use crate::error::{Error, Result};
use crate::math::Bounds;
pub(crate) use light::{Light, LightKind};
pub(crate) use load::Progress;
pub(crate) use material::{Alpha, Material, Sampler, Wrap};
pub(crate) use mesh::{Geometry, Mesh};
use texture::Image;

const COURTYARD: &[u8] = include_bytes!("../../assets/courtyard.glb");

/// The axis that points up in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Up {
    /// As glTF requires.
    #[default]
    Y,
    /// As in an export that skipped the conversion.
    Z,
}

/// How to read a level.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LoadOptions {
    /// Metres for each unit of the file.
    pub scale: f32,
    /// The axis that points up in the file.
    pub up: Up,
    /// Pairs of a glob and a mark: nodes whose names match get the mark.
    pub marks: Vec<(String, String)>,
    /// Whether to decode textures, which collision does not need.
    pub textures: bool,
}

impl Default for LoadOptions {
    fn default() -> Self {
        Self { scale: 1.0, up: Up::Y, marks: Vec::new(), textures: true }
    }
}

/// Somewhere to stand, and a way to face.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Place {
    /// The point on the ground.
    pub feet: Vec3,
    /// Radians: 0 faces -Z, and positive turns left.
    pub yaw: f32,
}

impl Place {
    /// A place from its parts.
    pub fn new(feet: Vec3, yaw: f32) -> Self {
        Self { feet, yaw }
    }
}

/// A spawn or an anchor.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NamedPlace {
    pub name: String,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub name: String,
    /// An index into [`Level::layers`].
    pub layer: u8,
    pub no_teleport: bool,
}

/// One mesh, placed in the world.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instance {
    pub world_from_mesh: Affine3A,
    pub bounds: Bounds,
    pub mesh: u32,
    pub node: u32,
    pub solid: bool,
    pub drawn: bool,
    /// A sky dome or box: it casts no shadow and is no place to start.
    pub backdrop: bool,
}

impl Instance {
    pub fn mirrored(&self) -> bool {
        self.world_from_mesh.matrix3.determinant() < 0.0
    }
}

/// A decoded level: meshes, materials and markup. Clones share the bulk of the data.
#[derive(Clone)]
pub struct Level {
    pub(crate) meshes: Vec<Arc<Mesh>>,
    pub(crate) instances: Vec<Instance>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) materials: Vec<Material>,
    /// `None` where an image is unused or broken.
    pub(crate) images: Vec<Option<Arc<Image>>>,
    pub(crate) lights: Vec<Light>,
    pub(crate) layers: Vec<String>,
    pub(crate) spawn: Option<NamedPlace>,
    pub(crate) anchors: Vec<NamedPlace>,
    pub(crate) triangles: u64,
    pub(crate) warnings: Vec<String>,
}

impl Level {
    /// Reads a .glb or .gltf file, and the buffers and textures that it names.
    pub fn open(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Self, Error> {
        Self::open_noting(path.as_ref(), options, &Progress::default(), &mut Vec::new())
    }

    /// Also lists the files that were read or looked for, even when it fails, so that they can be watched.
    pub(crate) fn open_noting(
        path: &Path,
        options: &LoadOptions,
        progress: &Progress,
        files: &mut Vec<PathBuf>,
    ) -> Result<Self> {
        let sources = sources::Sources::beside(path);
        let level = sources.read_main(path).and_then(|bytes| load::load(&bytes, &sources, options, progress));
        *files = sources.into_paths();
        level.map_err(|fault| Error::input(fault).at(path.display()))
    }

    /// Reads a .glb, or a .gltf whose buffers are embedded, from memory. It touches no files.
    pub fn from_bytes(bytes: &[u8], options: &LoadOptions) -> Result<Self, Error> {
        load::load(bytes, &sources::Sources::default(), options, &Progress::default()).map_err(Error::input)
    }

    /// The built-in courtyard.
    pub fn built_in(options: &LoadOptions) -> Result<Self, Error> {
        Self::from_bytes(COURTYARD, options)
    }

    /// The triangles of the default scene, with instances counted, before any clean-up.
    pub fn triangle_count(&self) -> u64 {
        self.triangles
    }

    /// What was skipped, repaired or looks wrong.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn empty() -> Self {
        Self {
            meshes: Vec::new(),
            instances: Vec::new(),
            nodes: Vec::new(),
            materials: Vec::new(),
            images: Vec::new(),
            lights: Vec::new(),
            layers: vec!["default".into()],
            spawn: None,
            anchors: Vec::new(),
            triangles: 0,
            warnings: Vec::new(),
        }
    }

    pub(crate) fn bounds(&self) -> Bounds {
        self.instances.iter().fold(Bounds::EMPTY, |all, instance| all.union(instance.bounds))
    }

    /// Adds a mesh that is given in world space, with a node and a material of its own.
    pub(crate) fn add(&mut self, name: &str, mut mesh: Mesh, material: Material, solid: bool) {
        mesh.material = self.materials.len() as u32;
        self.materials.push(material);
        self.instances.push(Instance {
            world_from_mesh: Affine3A::IDENTITY,
            bounds: mesh.bounds,
            mesh: self.meshes.len() as u32,
            node: self.nodes.len() as u32,
            solid,
            drawn: true,
            backdrop: false,
        });
        self.nodes.push(Node { name: name.into(), layer: 0, no_teleport: false });
        self.meshes.push(Arc::new(mesh));
    }

    /// The level as collision sees it: only what is solid, with `noteleport` in red and what is never drawn in blue.
    pub(crate) fn as_solids(&self) -> Self {
        let colours = [Vec3::splat(0.5), Vec3::new(0.75, 0.1, 0.06), Vec3::new(0.1, 0.35, 0.8)];
        let mut solids = Self { materials: colours.map(Material::matte).to_vec(), ..Self::empty() };
        let mut known = std::collections::HashMap::new();
        for instance in self.instances.iter().filter(|instance| instance.solid) {
            let material =
                if self.nodes[instance.node as usize].no_teleport { 1 } else { 2 * u32::from(!instance.drawn) };
            let mesh = *known.entry((instance.mesh, material)).or_insert_with(|| {
                solids.meshes.push(Arc::new(self.meshes[instance.mesh as usize].bare(material)));
                solids.meshes.len() as u32 - 1
            });
            solids.instances.push(Instance { mesh, drawn: true, ..*instance });
        }
        solids
    }

    /// Lays a floor just under a model that offers nowhere to stand, and returns a place from which to see it.
    pub(crate) fn add_ground_plane(&mut self) -> Place {
        let bounds = Some(self.bounds()).filter(|bounds| !bounds.is_empty()).unwrap_or(Bounds::of([Vec3::ZERO]));
        let (size, centre) = (bounds.size(), bounds.centre().with_y(bounds.min.y - 0.01));
        let back = size.z / 2.0 + (size.max_element() * 0.9).max(3.0);
        let reach = back + size.x + 20.0;
        let corners = [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)];
        let positions = corners.map(|(x, z)| centre + Vec3::new(x, 0.0, z) * reach).to_vec();
        let mesh = Mesh::plain(positions, vec![[0, 1, 2], [0, 2, 3]]);
        self.add("ground plane", mesh, Material::matte(Vec3::splat(0.25)), true);
        Place::new(centre + Vec3::Z * back, 0.0)
    }
}

/// What is wrong with a file, its place and the remedy. The caller adds the file's name.
type Fault = String;

fn broken(place: impl std::fmt::Display, what: impl std::fmt::Display) -> Fault {
    format!("{place}: {what}; export the level again")
}

/// Looks up an index that came from the file.
fn item<'a, T>(items: &'a [T], kind: &str, index: usize, place: impl std::fmt::Display) -> Result<&'a T, Fault> {
    items.get(index).ok_or_else(|| broken(place, format!("names {kind}[{index}], but there are only {}", items.len())))
}
