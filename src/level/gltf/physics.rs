//! Reads rigid bodies and colliders, in the extensions of Khronos and of the OMI group. The two have
//! nearly the same fields.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::Vec3;
use serde_json::Value;

use super::document::ValueExt;
use super::hierarchy::{FileNode, Hierarchy};
use super::meshes::MeshImporter;
use crate::error::excerpt;
use crate::level::mesh::Geometry;
use crate::level::physics::{CollisionShape, CombineRule, Dynamics, NodePhysics, PhysicsMaterial};

const KHR_BODY: &str = "KHR_physics_rigid_bodies";
const OMI_BODY: &str = "OMI_physics_body";

const MASS_RANGE: RangeInclusive<f32> = 1e-6..=1e9;
const LENGTH_RANGE: RangeInclusive<f32> = 0.0..=1e9;
const SIGNED_RANGE: RangeInclusive<f32> = -1e6..=1e6;
const MAX_QUOTED_CHARS: usize = 40;

/// A value, or what is wrong with it, worded to follow the node's name.
type Checked<T> = Result<T, String>;

fn checked_number(value: &Value, name: &str, range: RangeInclusive<f32>) -> Checked<f32> {
    let number = value.as_f64().map(|number| number as f32);
    number
        .filter(|number| range.contains(number))
        .ok_or_else(|| {
            let quoted = excerpt(&value.to_string(), MAX_QUOTED_CHARS);
            format!(
                "has a `{name}` of {quoted}, which is no number from {} to {}",
                range.start(),
                range.end()
            )
        })
}

fn number(json: &Value, name: &str, range: RangeInclusive<f32>) -> Checked<Option<f32>> {
    json.get(name)
        .map(|value| checked_number(value, name, range))
        .transpose()
}

fn vector(json: &Value, name: &str, range: RangeInclusive<f32>) -> Checked<Option<Vec3>> {
    let Some(value) = json.get(name) else {
        return Ok(None);
    };
    let [x, y, z] = [0, 1, 2].map(|axis| checked_number(&value[axis], name, range.clone()));
    Ok(Some(Vec3::new(x?, y?, z?)))
}

fn read_dynamics(motion: &Value) -> Checked<Dynamics> {
    Ok(Dynamics {
        mass: number(motion, "mass", MASS_RANGE)?,
        centre_of_mass: vector(motion, "centerOfMass", SIGNED_RANGE)?,
        velocity: vector(motion, "linearVelocity", SIGNED_RANGE)?.unwrap_or_default(),
        angular_velocity: vector(motion, "angularVelocity", SIGNED_RANGE)?.unwrap_or_default(),
        gravity_factor: number(motion, "gravityFactor", -100.0..=100.0)?.unwrap_or(1.0),
    })
}

fn read_material(json: &Value) -> Checked<PhysicsMaterial> {
    let rule = |name: &str| match json[name].as_str() {
        Some("minimum") => CombineRule::Minimum,
        Some("maximum") => CombineRule::Maximum,
        Some("multiply") => CombineRule::Multiply,
        _ => CombineRule::Average,
    };
    let friction = |name| number(json, name, LENGTH_RANGE);
    Ok(PhysicsMaterial {
        friction: (friction("dynamicFriction")?.or(friction("staticFriction")?))
            .unwrap_or(PhysicsMaterial::default().friction),
        friction_rule: rule("frictionCombine"),
        // With more than 1, a ball would gain height for ever.
        restitution: number(json, "restitution", LENGTH_RANGE)?.map_or(0.0, |it| it.min(1.0)),
        restitution_rule: rule("restitutionCombine"),
    })
}

struct Reader<'a, 'file> {
    /// The document's own extensions, which list the shapes and the materials.
    extensions: &'a Value,
    nodes: &'a [FileNode],
    meshes: &'a mut MeshImporter<'file>,
    geometries: HashMap<usize, Option<Vec<Arc<Geometry>>>>,
}

impl Reader<'_, '_> {
    fn mesh_shape(
        &mut self,
        mesh: Option<usize>,
        is_convex: bool,
        is_dynamic: bool,
    ) -> Checked<CollisionShape> {
        // What stands still is collided with as it is drawn, so that a level is not decoded twice.
        if !is_dynamic {
            return Ok(CollisionShape::Drawn);
        }
        let parts = mesh.and_then(|mesh| {
            let decoded = self.geometries.entry(mesh);
            decoded
                .or_insert_with(|| self.meshes.decode_now(mesh))
                .clone()
        });
        let parts = parts.ok_or("has a collision mesh that is missing, broken or huge")?;
        Ok(CollisionShape::Mesh { parts, is_convex })
    }

    fn listed_shape(
        &mut self,
        shapes: &Value,
        index: &Value,
        is_dynamic: bool,
    ) -> Checked<CollisionShape> {
        let listed = index.as_index().and_then(|index| shapes.get(index));
        let listed = listed.ok_or("names a collision shape that is missing")?;
        let kind = listed["type"].as_str().unwrap_or_default();
        // Early OMI files have the fields beside the type.
        let fields = listed.get(kind).unwrap_or(listed);
        let length = |name| number(fields, name, LENGTH_RANGE);
        let radius = length("radius")?;
        let end = |name| Checked::Ok(length(name)?.or(radius).unwrap_or(0.25));
        let radii = [end("radiusBottom")?, end("radiusTop")?];
        let height = length("height")?.unwrap_or(0.5);
        Ok(match kind {
            "box" => CollisionShape::Cuboid {
                size: vector(fields, "size", LENGTH_RANGE)?.unwrap_or(Vec3::ONE),
            },
            "sphere" => CollisionShape::Capsule {
                height: 0.0,
                radii: [radius.unwrap_or(0.5); 2],
            },
            // Where a capsule has one radius, its height includes its caps.
            "capsule" => CollisionShape::Capsule {
                height: (height - 2.0 * radius.unwrap_or(0.0)).max(0.0),
                radii,
            },
            "cylinder" => CollisionShape::Cylinder { height, radii },
            "convex" | "trimesh" => {
                return self.mesh_shape(fields["mesh"].as_index(), kind == "convex", is_dynamic);
            }
            _ if !is_dynamic => CollisionShape::Drawn,
            _ => {
                return Err(format!(
                    "has a collision shape of the unknown type `{}`",
                    excerpt(kind, MAX_QUOTED_CHARS)
                ));
            }
        })
    }

    fn collider(
        &mut self,
        collider: &Value,
        is_dynamic: bool,
    ) -> Checked<(CollisionShape, PhysicsMaterial)> {
        let extensions = self.extensions;
        let (shape, body_extension) = match collider.get("geometry") {
            Some(geometry) => {
                let of_node = || self.nodes.get(geometry["node"].as_index()?)?.mesh;
                let mesh = geometry["mesh"].as_index().or_else(of_node);
                let shape = match geometry.get("shape") {
                    Some(index) => self.listed_shape(
                        &extensions["KHR_implicit_shapes"]["shapes"],
                        index,
                        is_dynamic,
                    ),
                    None => self.mesh_shape(mesh, geometry["convexHull"] == true, is_dynamic),
                };
                (shape?, KHR_BODY)
            }
            None => match collider["shape"].as_index() {
                Some(_) => {
                    let shapes = &extensions["OMI_physics_shape"]["shapes"];
                    (
                        self.listed_shape(shapes, &collider["shape"], is_dynamic)?,
                        OMI_BODY,
                    )
                }
                None => (CollisionShape::Drawn, OMI_BODY),
            },
        };
        let materials = &extensions[body_extension]["physicsMaterials"];
        let material = collider["physicsMaterial"]
            .as_index()
            .map(|it| &materials[it]);
        Ok((shape, read_material(material.unwrap_or(&Value::Null))?))
    }
}

fn body_of(node: &FileNode) -> Option<&Value> {
    node.extension(KHR_BODY).or(node.extension(OMI_BODY))
}

/// A node's motion, and whether that is dynamic. Early OMI files have its fields in the body.
fn motion_of(node: &FileNode) -> Option<(&Value, bool)> {
    let body = body_of(node)?;
    let motion = body.get("motion").or(body.get("type").and(Some(body)))?;
    let is_dynamic = matches!(
        motion["type"].as_str(),
        None | Some("dynamic" | "rigid" | "vehicle")
    );
    Some((motion, is_dynamic && motion["isKinematic"] != true))
}

pub fn read_all(
    extensions: &Value,
    nodes: &[FileNode],
    hierarchy: &Hierarchy,
    is_placed: &[bool],
    meshes: &mut MeshImporter,
    warnings: &mut Vec<String>,
) -> HashMap<usize, NodePhysics> {
    let mut reader = Reader {
        extensions,
        nodes,
        meshes,
        geometries: HashMap::new(),
    };
    let mut all = HashMap::new();
    for (index, node) in nodes.iter().enumerate().filter(|it| is_placed[it.0]) {
        let body = body_of(node).unwrap_or(&Value::Null);
        let joint = body.get("joint").or(node.extension("OMI_physics_joint"));
        for (kind, json) in [("joint", joint), ("trigger", body.get("trigger"))] {
            if json.is_some() {
                let name = node.display_name(index);
                warnings.push(format!(
                    "node `{name}` has a {kind}, which is not simulated"
                ));
            }
        }
        if body.is_null() {
            continue;
        }
        let mut physics = NodePhysics::default();
        match motion_of(node) {
            Some((motion, true)) => {
                let dynamics = read_dynamics(motion);
                physics.fault = dynamics.clone().err();
                physics.dynamics = Some(dynamics.unwrap_or_default());
            }
            motion => physics.is_fixed_body = motion.is_some(),
        }
        if let Some(collider) = body.get("collider") {
            let owner = hierarchy
                .ancestry(index)
                .find_map(|it| motion_of(&nodes[it]));
            match reader.collider(collider, owner.is_some_and(|(_, is_dynamic)| is_dynamic)) {
                Ok(collider) => physics.collider = Some(collider),
                Err(fault) => physics.fault = physics.fault.or(Some(fault)),
            }
        }
        all.insert(index, physics);
    }
    all
}
