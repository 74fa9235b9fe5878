//! Joins the scenes of several files into one, each in its own coordinates.

use super::imported::{ImportedNode, ImportedPrimitive, ImportedScene, PosedMesh};

/// Where the items of one file begin in the lists of the joined scene.
#[derive(Clone, Copy)]
struct Offsets {
    node: usize,
    mesh: usize,
    material: u32,
    distinct_material: u32,
    image: usize,
    animation: usize,
}

impl<'a> ImportedScene<'a> {
    fn ends(&self) -> Offsets {
        let animations = self.animations.values().map(|it| it.animation + 1);
        Offsets {
            node: self.nodes.len(),
            mesh: self.meshes.len(),
            material: self.materials.len() as u32,
            distinct_material: self.distinct_materials.len() as u32,
            image: self.images.len(),
            animation: animations.max().unwrap_or(0),
        }
    }

    /// Adds the scene of the file `name`, under a nameless node that holds its units and axes. This
    /// scene's own `file_from_scene` must be the identity.
    pub fn append(&mut self, name: &str, mut other: Self) {
        let offsets = self.ends();
        other.nodes.push(ImportedNode {
            children: std::mem::take(&mut other.roots),
            parent_from_node: other.file_from_scene,
            ..ImportedNode::default()
        });
        for node in &mut other.nodes {
            for child in &mut node.children {
                *child += offsets.node;
            }
            node.mesh = node.mesh.map(|mesh| mesh + offsets.mesh);
        }
        self.nodes.append(&mut other.nodes);
        self.roots.push(self.nodes.len() - 1);
        self.file_names.push(name.into());

        for (index, mut mesh) in std::mem::take(&mut other.meshes).into_iter().enumerate() {
            let primitives = (0..).zip(mesh.primitives);
            mesh.primitives = Vec::from_iter(primitives.map(|(number, mut primitive)| {
                primitive
                    .indices_in_file
                    .get_or_insert([index as u32, number]);
                primitive.material = primitive.material.map(|material| {
                    // One that is missing must not become a material of the next file.
                    if (material as usize) < other.materials.len() {
                        material + offsets.material
                    } else {
                        u32::MAX
                    }
                });
                from_file(primitive, name, other.file_from_scene)
            }));
            self.meshes.push(mesh);
        }
        for material in &mut other.materials {
            material.distinct_index += offsets.distinct_material;
        }
        for material in &mut other.distinct_materials {
            for texture in material.textures.iter_mut().flatten() {
                texture.image += offsets.image;
            }
        }
        self.materials.extend(other.materials);
        self.distinct_materials.extend(other.distinct_materials);
        self.images.extend(other.images);
        for (node, mut animated) in other.animations {
            animated.animation += offsets.animation;
            self.animations.insert(node + offsets.node, animated);
        }
        #[cfg(feature = "play")]
        for (node, physics) in other.physics {
            self.physics.insert(node + offsets.node, physics);
        }
        let named = |line: &String| format!("{name}: {line}");
        self.warnings.extend(other.warnings.iter().map(named));
        self.ignored_features
            .extend(other.ignored_features.iter().map(named));
    }
}

/// Makes a primitive's messages name its file, and keeps a skinned one in that file's coordinates.
fn from_file<'a>(
    primitive: ImportedPrimitive<'a>,
    name: &str,
    file_from_scene: glam::DAffine3,
) -> ImportedPrimitive<'a> {
    let (decode, name) = (primitive.decode, name.to_owned());
    ImportedPrimitive {
        decode: Box::new(move |needs, warnings| {
            let mut own = Vec::new();
            let posed = decode(needs, &mut own).map_err(|error| error.at(&name))?;
            warnings.extend(own.iter().map(|it| format!("{name}: {it}")));
            Ok(PosedMesh {
                scene_from_mesh: posed.scene_from_mesh.map(|it| file_from_scene * it),
                ..posed
            })
        }),
        ..primitive
    }
}
