//! Builds a world from a host program's own geometry.

use std::sync::Arc;

use glam::{Affine3A, Vec3};

use super::World;
use super::collider::NodeId;
use crate::error::{Error, Result, printable};
use crate::level::{
    Instance, Level, Material, Mesh, Mover, MoverDriver, NamedPlace, Node, Place, mark_backdrops,
};

/// A mesh that was given to a [`WorldBuilder`]. It means nothing to another builder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MeshId(usize);

/// One use of a mesh in a world: where it is, what it is called, and how it behaves.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeOptions {
    name: String,
    world_from_mesh: Affine3A,
    layer: Option<String>,
    no_teleport: bool,
    movable: bool,
}

impl NodeOptions {
    /// A node at the origin, on the layer `default`. Its name is only a name: marks in it, such as
    /// `-noteleport`, are not read.
    pub fn named(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            world_from_mesh: Affine3A::IDENTITY,
            layer: None,
            no_teleport: false,
            movable: false,
        }
    }

    /// Places the node. The transform may scale, shear and mirror.
    #[must_use]
    pub fn transform(self, world_from_mesh: Affine3A) -> Self {
        Self {
            world_from_mesh,
            ..self
        }
    }

    /// Puts the node on a layer, for [`World::layer`] and the setting `arc.ignore_layers`.
    #[must_use]
    pub fn layer(self, name: impl Into<String>) -> Self {
        Self {
            layer: Some(name.into()),
            ..self
        }
    }

    /// Lets [`World::move_nodes`] move the node. Nodes that are not movable cost nothing when
    /// others move.
    #[must_use]
    pub fn movable(self) -> Self {
        Self {
            movable: true,
            ..self
        }
    }

    /// Makes the node solid and walkable, but no place to land.
    #[must_use]
    pub fn no_teleport(self) -> Self {
        Self {
            no_teleport: true,
            ..self
        }
    }
}

/// Collects meshes, the nodes that place them, a spawn and anchors.
///
/// ```
/// use arcstep::glam::{Affine3A, Vec3};
/// use arcstep::{NodeOptions, Place, World};
///
/// let corners = [(-5.0, -5.0), (-5.0, 5.0), (5.0, 5.0), (5.0, -5.0)];
/// let positions = corners.map(|(x, z)| Vec3::new(x, 0.0, z));
///
/// let mut builder = World::builder();
/// let tile = builder.add_mesh(&positions, &[[0, 1, 2], [0, 2, 3]])?;
/// builder.add_node(tile, NodeOptions::named("Lawn"))?;
/// let beside = Affine3A::from_translation(Vec3::X * 10.0);
/// let pond = NodeOptions::named("Pond").transform(beside).layer("water").no_teleport();
/// let pond = builder.add_node(tile, pond)?;
/// builder.set_spawn(Place::new(Vec3::Z * 3.0, 0.0))?;
/// builder.add_anchor("Bench", Place::new(Vec3::NEG_Z * 4.0, 0.0))?;
///
/// let world = builder.build();
/// assert_eq!(world.layer("water"), Some(world.layer_of(pond)));
/// assert_eq!(world.anchors()[0].name, "Bench");
/// # Ok::<(), arcstep::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct WorldBuilder {
    level: Level,
}

fn checked_mesh(positions: &[Vec3], triangles: &[[u32; 3]]) -> Result<Mesh> {
    let count = positions.len();
    let is_out_of_range = |corners: &[u32; 3]| corners.iter().any(|&index| index as usize >= count);
    if let Some(at) = triangles.iter().position(is_out_of_range) {
        let what = format!("triangle {at}: an index is out of range");
        return Err(Error::input(what, format!("there are {count} positions")));
    }
    Ok(Mesh::from_triangles(positions.to_vec(), triangles.to_vec()))
}

fn checked_place(name: &str, place: Place) -> Result<NamedPlace> {
    place
        .check()
        .map_err(|error| error.at(format!("`{name}`")))?;
    Ok(NamedPlace {
        name: printable(name),
        place,
    })
}

impl WorldBuilder {
    /// Adds a mesh, which is stored once however many nodes use it. Triangles with a non-finite
    /// corner are left out; an index out of range is an error.
    pub fn add_mesh(
        &mut self,
        positions: &[Vec3],
        triangles: &[[u32; 3]],
    ) -> Result<MeshId, Error> {
        self.level
            .meshes
            .push(Arc::new(checked_mesh(positions, triangles)?));
        Ok(MeshId(self.level.meshes.len() - 1))
    }

    /// Places a mesh, and returns the id that hits on it will have. It fails, and adds nothing, for
    /// a transform that is not finite and for a 33rd layer.
    pub fn add_node(&mut self, mesh: MeshId, options: NodeOptions) -> Result<NodeId, Error> {
        let level = &mut self.level;
        let location = format!("node `{}`", options.name);
        let Some(mesh_data) = level.meshes.get(mesh.0) else {
            let error = Error::input(
                "its mesh is unknown",
                "use one that was added to this builder",
            );
            return Err(error.at(location));
        };
        let node = level.nodes.len();
        let instance = Instance::new(mesh_data, mesh.0, node, options.world_from_mesh);
        if instance.is_none() && !mesh_data.bounds.is_empty() {
            let error = Error::input(
                "its transform is not finite, or huge",
                "use numbers below 1e12",
            );
            return Err(error.at(location));
        }
        let node_from_rest = options.world_from_mesh.inverse();
        if options.movable && !node_from_rest.is_finite() {
            return Err(Error::input(
                "it is movable, and its transform has no size",
                "give it a scale above 0",
            )
            .at(location));
        }
        let layer = match &options.layer {
            Some(name) => level.layer_index(name, location)?,
            None => 0,
        };
        if let Some(instance) = instance {
            level.instances.push(Instance {
                no_teleport: options.no_teleport,
                ..instance
            });
        }
        level.nodes.push(Node {
            name: printable(&options.name),
            layer,
            mover: options.movable.then_some(level.movers.len() as u32),
            ..Node::default()
        });
        if options.movable {
            level.movers.push(Mover {
                node: node as u32,
                parent: None,
                driver: MoverDriver::Host,
                clip: None,
                rest_from_parent: Affine3A::IDENTITY,
                node_from_rest,
            });
        }
        Ok(NodeId(node as u32))
    }

    /// Says where the player starts. Without a spawn they start on open ground. It fails for a
    /// place that is not finite.
    pub fn set_spawn(&mut self, place: Place) -> Result<(), Error> {
        self.level.spawn = Some(checked_place("spawn", place)?);
        Ok(())
    }

    /// Adds a place to which nearby landings snap, and whose facing they take. It fails for a place
    /// that is not finite.
    pub fn add_anchor(&mut self, name: &str, place: Place) -> Result<(), Error> {
        self.level.anchors.push(checked_place(name, place)?);
        Ok(())
    }

    /// Builds the world's BVHs. For a million triangles that takes far longer than a frame.
    pub fn build(mut self) -> World {
        mark_backdrops(&mut self.level);
        World::new(&self.level)
    }
}

impl World {
    /// Begins a world of many meshes, for a program that has its own geometry.
    pub fn builder() -> WorldBuilder {
        let mut level = Level::empty();
        level.materials.push(Material::fallback());
        WorldBuilder { level }
    }

    /// A world of one node, `triangles`, for a program that has its own geometry. Triangles with a
    /// non-finite corner are left out; an index out of range is an error.
    pub fn from_triangles(positions: &[Vec3], triangles: &[[u32; 3]]) -> Result<Self, Error> {
        let mut level = Level::empty();
        level.add_mesh(
            "triangles",
            checked_mesh(positions, triangles)?,
            Material::fallback(),
        );
        Ok(Self::new(&level))
    }
}
