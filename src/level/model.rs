//! The data model of a loaded level: nodes, mesh instances, lights, doors and named places.

use std::fmt;
use std::sync::Arc;

use glam::{Affine3A, DVec3, Vec3, Vec3A};

use super::animation::Mover;
use super::door_shape::DoorShape;
use super::element::Element;
use super::image::LevelImage;
use super::io::limits;
use super::ladder::Ladder;
use super::material::Material;
use super::mesh::{MAX_COORDINATE, Mesh};
use crate::error::{Error, Result, printable};
use crate::math::Bounds;

/// About how many triangles are sampled from a whole level for the heuristics about its shape.
const TRIANGLE_SAMPLES: usize = 4096;

/// Somewhere to stand, and a direction to face.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Place {
    /// The point on the ground.
    pub feet: Vec3,
    /// The heading, in radians: 0 faces -Z, and positive turns left.
    pub yaw: f32,
}

impl Place {
    /// A place from its parts.
    pub fn new(feet: Vec3, yaw: f32) -> Self {
        Self { feet, yaw }
    }

    /// Fails if a number is not finite, or a coordinate is past [`MAX_COORDINATE`].
    pub(crate) fn check(&self) -> Result<()> {
        if self.feet.abs().cmple(Vec3::splat(MAX_COORDINATE)).all() && self.yaw.is_finite() {
            return Ok(());
        }
        Err(Error::input(
            "the place is not finite, or huge",
            "use numbers below 1e12",
        ))
    }
}

/// A spawn or an anchor, where its author put it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NamedPlace {
    /// The name of its node.
    pub name: String,
    /// The node's position and heading. The point may be a little over the ground, or a little in
    /// it.
    pub place: Place,
}

/// A storey as the architect named it.
#[derive(Clone, Debug)]
pub struct NamedStorey {
    pub name: String,
    pub y: f32,
}

/// A space of a building.
#[derive(Clone, Debug)]
pub struct Room {
    pub name: String,
    /// An index into the level's storeys.
    pub storey: Option<usize>,
    /// Places on the room's floor from which to see it, the best first. There is at least one, and
    /// any may be taken up by furniture.
    pub places: Vec<Place>,
}

/// A punctual light. In a level it is in world space, and in an imported scene in its node's.
#[cfg(feature = "play")]
#[derive(Clone, Copy, Debug)]
pub struct Light {
    pub kind: LightKind,
    pub position: Vec3,
    pub direction: Vec3,
    pub colour: Vec3,
    /// The intensity. In a level it is in Blender's units, whatever the file's were.
    pub intensity: f32,
    pub range: f32,
}

#[cfg(feature = "play")]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    Directional,
    Point,
    /// A spot light, with the cosines of its cone's inner and outer angles.
    Spot {
        inner: f32,
        outer: f32,
    },
}

/// A node of the imported scene.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub name: String,
    /// An index into the level's layers.
    pub layer: u8,
    /// The node's index among the nodes of the file.
    pub source: Option<u32>,
    /// The node above this one, which comes before it.
    pub parent: Option<u32>,
    /// Whether the node is part of a rigid body, and so must not be built into the light or a batch.
    #[cfg(feature = "play")]
    pub is_loose: bool,
    /// An index into the level's movers: this node, or its nearest ancestor that moves.
    pub mover: Option<u32>,
    /// An index into the level's door candidates: the door that this node is part of.
    pub door: Option<u32>,
    pub element: Option<Arc<Element>>,
}

/// What speaks for a door candidate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DoorEvidence {
    /// The author marked it, so it is a door.
    Mark,
    /// It has the name and the shape of a door, and must still have space to stand on both sides.
    Name,
    /// It has only the shape, and must also plug an opening in a wall. `leaf` is where the two faces
    /// of its leaf are, along its normal and from its centre.
    Shape { leaf: [f32; 2] },
}

/// A node that may be a door. The world, which can look round it, decides.
#[derive(Clone, Copy, Debug)]
pub struct DoorCandidate {
    pub node: u32,
    pub shape: DoorShape,
    pub evidence: DoorEvidence,
    pub is_locked: bool,
    /// Whether the door fades out to open, because no animation moves it clear of the doorway.
    pub fades: bool,
    /// The mover that the door is built into, such as a lift.
    pub carrier: Option<u32>,
    /// How long the door takes to open.
    pub seconds: f32,
}

/// A node whose mesh, or a part of it, is left out because it is not physical.
#[derive(Clone, Copy, Debug)]
pub struct LeftOut {
    pub node: u32,
    #[cfg_attr(
        not(feature = "play"),
        expect(dead_code, reason = "only `info` reads it")
    )]
    pub why: &'static str,
}

/// One mesh, placed in the world.
#[derive(Clone, Copy, Debug)]
pub struct Instance {
    pub world_from_mesh: Affine3A,
    pub bounds: Bounds,
    pub mesh: u32,
    pub node: u32,
    pub solid: bool,
    pub drawn: bool,
    /// Whether the instance's node, mesh or material is marked `noteleport`.
    pub no_teleport: bool,
    /// Whether the instance's node, mesh or material is marked or named as a ladder.
    pub ladder: bool,
    /// Whether this is a nav mesh, which is ground where there is no other, and blocks nothing.
    pub nav_mesh: bool,
    /// A factor on the material's base colour.
    #[cfg_attr(
        not(feature = "play"),
        expect(dead_code, reason = "only the renderer reads it")
    )]
    pub tint: Vec3,
    /// Whether this is a sky dome or skybox, which casts no shadow and is no place to start.
    pub backdrop: bool,
    /// Whether this is cards of grass or leaves, which are not solid while `level.cutout` is `auto`.
    pub foliage: bool,
}

impl Instance {
    /// A solid, drawn instance of `mesh`, whose index is `mesh_index`. `None` if the mesh has no
    /// triangles, or if the transform is not finite or takes it past [`MAX_COORDINATE`].
    pub fn new(
        mesh: &Mesh,
        mesh_index: usize,
        node: usize,
        world_from_mesh: Affine3A,
    ) -> Option<Self> {
        if mesh.bounds.is_empty() {
            return None;
        }
        let bounds = tight_bounds(mesh, &world_from_mesh);
        let extent = bounds.min.abs().max(bounds.max.abs());
        if !world_from_mesh.is_finite() || !extent.cmple(Vec3::splat(MAX_COORDINATE)).all() {
            return None;
        }
        Some(Self {
            world_from_mesh,
            bounds,
            mesh: mesh_index as u32,
            node: node as u32,
            solid: true,
            drawn: true,
            no_teleport: false,
            ladder: false,
            nav_mesh: false,
            tint: Vec3::ONE,
            backdrop: false,
            foliage: false,
        })
    }

    #[cfg(feature = "play")]
    pub fn is_mirrored(&self) -> bool {
        self.world_from_mesh.matrix3.determinant() < 0.0
    }
}

/// The world-space AABB of a mesh. A rotated AABB is wider than its contents, so rotated meshes are
/// measured by their vertices.
fn tight_bounds(mesh: &Mesh, world_from_mesh: &Affine3A) -> Bounds {
    if *world_from_mesh == Affine3A::IDENTITY {
        return mesh.bounds;
    }
    let axes = world_from_mesh.matrix3;
    let is_axis_aligned = |axis: Vec3A| axis.cmpne(Vec3A::ZERO).bitmask().count_ones() <= 1;
    if [axes.x_axis, axes.y_axis, axes.z_axis]
        .into_iter()
        .all(is_axis_aligned)
        && axes.determinant() != 0.0
    {
        let corners = [mesh.bounds.min, mesh.bounds.max];
        return Bounds::from_points(corners.map(|corner| world_from_mesh.transform_point3(corner)));
    }
    let mut min = Vec3A::INFINITY;
    let mut max = Vec3A::NEG_INFINITY;
    for &position in &mesh.geometry.positions {
        let point = world_from_mesh.transform_point3a(position.into());
        min = min.min(point);
        max = max.max(point);
    }
    Bounds {
        min: min.into(),
        max: max.into(),
    }
}

/// A decoded level: meshes, materials and markup. Clones share the bulk of the data.
#[derive(Clone)]
pub struct Level {
    pub(crate) meshes: Vec<Arc<Mesh>>,
    pub(crate) instances: Vec<Instance>,
    pub(crate) nodes: Vec<Node>,
    /// The movers, with parents before their children.
    pub(crate) movers: Vec<Mover>,
    pub(crate) doors: Vec<DoorCandidate>,
    pub(crate) left_out: Vec<LeftOut>,
    pub(crate) ladders: Vec<Ladder>,
    /// The nodes that are named like a door and are no candidate, each with the reason.
    pub(crate) not_doors: Vec<(u32, &'static str)>,
    pub(crate) materials: Vec<Material>,
    /// The images by their index in the file. `None` where one is unused or broken.
    pub(crate) images: Vec<Option<Arc<LevelImage>>>,
    #[cfg(feature = "play")]
    pub(crate) lights: Vec<Light>,
    #[cfg(feature = "play")]
    pub(crate) physics: super::physics::Physics,
    #[cfg(feature = "play")]
    pub(crate) catalogue: Arc<super::catalogue::Catalogue>,
    pub(crate) layers: Vec<String>,
    pub(crate) spawn: Option<NamedPlace>,
    pub(crate) anchors: Vec<NamedPlace>,
    /// The file's cameras. Each position is that of the lens, not of the ground.
    pub(crate) cameras: Vec<NamedPlace>,
    pub(crate) rooms: Vec<Room>,
    /// The storeys that the file names, the lowest first.
    pub(crate) storeys: Vec<NamedStorey>,
    pub(crate) origin: DVec3,
    /// The scale that the level should have been given, if it looks to be in the wrong units.
    pub(crate) likely_scale: Option<f32>,
    pub(crate) triangles: u64,
    /// A line for each optional feature of the file that is ignored. Only `info` shows these.
    pub(crate) ignored_features: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

/// Prints only a summary, since a level may hold gigabytes.
impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Level")
            .field("triangles", &self.triangles)
            .field("nodes", &self.nodes.len())
            .field("meshes", &self.meshes.len())
            .field("images", &self.images.iter().flatten().count())
            .field("warnings", &self.warnings.len())
            .finish_non_exhaustive()
    }
}

impl Level {
    /// The triangles of the default scene, with instances counted, before any clean-up.
    pub fn triangle_count(&self) -> u64 {
        self.triangles
    }

    /// Where the level's origin is in the file's coordinates: add it to a point of the level to get
    /// the file's own. It is zero unless
    /// [`LoadOptions::near_origin`](crate::LoadOptions::near_origin) moved the level.
    pub fn origin(&self) -> DVec3 {
        self.origin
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
            movers: Vec::new(),
            doors: Vec::new(),
            left_out: Vec::new(),
            ladders: Vec::new(),
            not_doors: Vec::new(),
            materials: Vec::new(),
            images: Vec::new(),
            #[cfg(feature = "play")]
            lights: Vec::new(),
            #[cfg(feature = "play")]
            physics: Default::default(),
            #[cfg(feature = "play")]
            catalogue: Arc::default(),
            layers: vec!["default".into()],
            spawn: None,
            anchors: Vec::new(),
            cameras: Vec::new(),
            rooms: Vec::new(),
            storeys: Vec::new(),
            origin: DVec3::ZERO,
            likely_scale: None,
            triangles: 0,
            ignored_features: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub(crate) fn bounds(&self) -> Bounds {
        self.instances
            .iter()
            .fold(Bounds::EMPTY, |all, instance| all.union(instance.bounds))
    }

    pub(crate) fn mesh_of(&self, instance: &Instance) -> &Mesh {
        &self.meshes[instance.mesh as usize]
    }

    pub(crate) fn material_of(&self, instance: &Instance) -> &Material {
        &self.materials[self.mesh_of(instance).material as usize]
    }

    /// Whether an instance is transmissive, and may give a hue to the light that passes it.
    #[cfg(feature = "play")]
    pub(crate) fn is_tinted_glass(&self, instance: &Instance) -> bool {
        /// A colour whose channels are closer than this is grey.
        const MIN_SATURATION: f32 = 0.02;

        let material = self.material_of(instance);
        let has_hue = |colour: Vec3| colour.max_element() - colour.min_element() > MIN_SATURATION;
        let mut vertex_colours = self.mesh_of(instance).colours.iter();
        material.transmission > 0.0
            && !material.unlit
            && (has_hue(instance.tint * material.base_colour.truncate())
                || material.texture(super::TextureSlot::BaseColour).is_some()
                || vertex_colours.any(|colour| has_hue(colour.truncate())))
    }

    /// A copy in which these nodes count as loose.
    #[cfg(feature = "play")]
    pub(crate) fn with_loose_nodes(&self, nodes: &[u32]) -> Self {
        let mut level = self.clone();
        for &node in nodes {
            level.nodes[node as usize].is_loose = true;
        }
        level
    }

    /// The index of the layer with this name, which is added if it is new.
    pub(crate) fn layer_index(&mut self, name: &str, location: impl fmt::Display) -> Result<u8> {
        let name = printable(name);
        if let Some(known) = self
            .layers
            .iter()
            .position(|layer| layer.eq_ignore_ascii_case(&name))
        {
            return Ok(known as u8);
        }
        // The default layer, at index 0, is not one of the author's.
        limits::LAYERS.check(self.layers.len() as u64, location)?;
        self.layers.push(name);
        Ok(self.layers.len() as u8 - 1)
    }

    /// Adds a mesh that is given in world space, with a node and a material of its own. A mesh
    /// without triangles adds nothing.
    pub(crate) fn add_mesh(&mut self, name: &str, mut mesh: Mesh, material: Material) {
        let instance = Instance::new(
            &mesh,
            self.meshes.len(),
            self.nodes.len(),
            Affine3A::IDENTITY,
        );
        let Some(instance) = instance else { return };
        mesh.material = self.materials.len() as u32;
        self.materials.push(material);
        self.instances.push(instance);
        self.nodes.push(Node {
            name: name.into(),
            ..Node::default()
        });
        self.meshes.push(Arc::new(mesh));
    }

    /// An instance's triangles in world space.
    pub(crate) fn triangles_of(
        &self,
        instance: &Instance,
    ) -> impl ExactSizeIterator<Item = [Vec3; 3]> {
        let geometry = &self.mesh_of(instance).geometry;
        let to_world = |corner| instance.world_from_mesh.transform_point3(corner);
        (0..geometry.triangles.len()).map(move |index| geometry.corners(index).map(to_world))
    }

    /// A few thousand triangles in world space, spread evenly over the instances that `filter`
    /// accepts.
    pub(crate) fn sample_triangles(&self, filter: impl Fn(&Instance) -> bool) -> Vec<[Vec3; 3]> {
        let count = |instance: &Instance| self.mesh_of(instance).geometry.triangles.len();
        let instances = self.instances.iter().filter(|instance| filter(instance));
        // An odd stride does not alias with quads and boxes.
        let stride = (instances.clone().map(count).sum::<usize>() / TRIANGLE_SAMPLES) | 1;
        let mut samples = Vec::new();
        let mut next = 0;
        for instance in instances {
            while next < count(instance) {
                let corners = self.mesh_of(instance).geometry.corners(next);
                samples
                    .push(corners.map(|corner| instance.world_from_mesh.transform_point3(corner)));
                next += stride;
            }
            next -= count(instance);
        }
        samples
    }
}
