//! Gathers the rigid bodies: the nodes that are marked `rigid`, and those that the file declares.

use glam::Vec3;

use super::markup::is_truthy;
use super::scene::SceneNode;
use crate::level::hulls::Hulls;
use crate::level::imported::ImportedScene;
use crate::level::marks::Marks;
use crate::level::model::Level;
use crate::level::origin::rebase;
use crate::level::physics::{CollisionShape, Dynamics, PlacedCollider, RigidBody};
use crate::math::Bounds;

/// The solver is not reliable for a body or a shape that is outside these metres across.
const SIZE_RANGE: std::ops::RangeInclusive<f32> = 0.001..=100.0;
/// A shape or a centre of mass may be this far outside even a small body.
const MIN_REACH: f32 = 2.0;
/// A fixed shape may be the ground of a whole level.
const MAX_FIXED_SIZE: f32 = 1e5;

/// A rigid body, until it is known to make sense.
struct Candidate {
    body: RigidBody,
    bounds: Bounds,
    fault: Option<String>,
}

/// How far across a collider is. `None` for a node's own triangles.
fn size_of(collider: &PlacedCollider) -> Option<f32> {
    let local = match collider.shape {
        CollisionShape::Cuboid { size } => size,
        CollisionShape::Cylinder { height, radii } | CollisionShape::Capsule { height, radii } => {
            Vec3::splat(2.0 * radii[0].max(radii[1])).max(Vec3::Y * height)
        }
        CollisionShape::Mesh { ref parts, .. } => {
            let points = parts.iter().flat_map(|part| &part.positions);
            points.fold(Vec3::ZERO, |reach, point| reach.max(point.abs()))
        }
        CollisionShape::Drawn => return None,
    };
    Some((collider.world_from_shape.matrix3.abs() * local).length())
}

impl Candidate {
    fn new(index: usize, imported: &ImportedScene, scene_node: &SceneNode, level: &Level) -> Self {
        let world_from_node = rebase(level.origin, scene_node.site_from_node);
        let turned = |vector: Vec3| {
            world_from_node
                .transform_vector3(vector)
                .normalize_or_zero()
                * vector.length()
        };
        let stated = imported.physics.get(&scene_node.source);
        let dynamics = stated.and_then(|it| it.dynamics).unwrap_or_default();
        let mut properties = imported.nodes[scene_node.source].properties.iter();
        Self {
            body: RigidBody {
                node: index as u32,
                dynamics: Dynamics {
                    centre_of_mass: dynamics
                        .centre_of_mass
                        .map(|it| world_from_node.transform_point3(it)),
                    velocity: turned(dynamics.velocity),
                    angular_velocity: turned(dynamics.angular_velocity),
                    ..dynamics
                },
                starts_asleep: properties
                    .any(|(key, value)| key.eq_ignore_ascii_case("asleep") && is_truthy(value)),
                ..RigidBody::default()
            },
            bounds: Bounds::EMPTY,
            fault: None,
        }
    }

    fn fault(&self, level: &Level) -> Option<&str> {
        let Self { body, bounds, .. } = self;
        let is_animated = |&node: &u32| level.nodes[node as usize].mover.is_some();
        let mut sizes = body
            .colliders
            .iter()
            .filter_map(size_of)
            .chain([bounds.size().max_element()]);
        let reach = bounds.grown(bounds.size().max_element().max(MIN_REACH));
        let is_astray = |it: &PlacedCollider| {
            let is_centred = !matches!(
                it.shape,
                CollisionShape::Mesh { .. } | CollisionShape::Drawn
            );
            is_centred && !reach.contains(it.world_from_shape.translation.into())
        };
        if self.fault.is_some() {
            self.fault.as_deref()
        } else if body.members.iter().any(is_animated) {
            Some("is animated, and can't be loose as well")
        } else if !sizes.all(|size| SIZE_RANGE.contains(&size)) {
            Some("or one of its shapes is not from 1 mm to 100 m across")
        } else if body.colliders.iter().any(is_astray) {
            Some("has a shape far outside it")
        } else if body
            .dynamics
            .centre_of_mass
            .is_some_and(|it| !reach.contains(it))
        {
            Some("has its centre of mass far outside it")
        } else {
            None
        }
    }
}

/// Fills in the level's physics. Its movers must have been found.
pub fn collect(imported: &ImportedScene, scene_nodes: &[SceneNode], level: &mut Level) {
    let is_marked = |node: &SceneNode| node.marks.contains(Marks::RIGID);
    if imported.physics.is_empty() && !scene_nodes.iter().any(is_marked) {
        return;
    }
    let mut candidates = Vec::<Candidate>::new();
    let mut owners = Vec::<Option<usize>>::new();
    for (index, scene_node) in scene_nodes.iter().enumerate() {
        let stated = imported.physics.get(&scene_node.source);
        let above = scene_node.parent.and_then(|parent| owners[parent]);
        // A glob that marks a chair often marks its legs too, and they must not fall off.
        let is_body = stated.is_some_and(|it| it.dynamics.is_some())
            || is_marked(scene_node) && above.is_none();
        let owner = if is_body {
            candidates.push(Candidate::new(index, imported, scene_node, level));
            Some(candidates.len() - 1)
        } else {
            above.filter(|_| !stated.is_some_and(|it| it.is_fixed_body))
        };
        owners.push(owner);

        let is_left_out =
            scene_node.marks.excludes_mesh() || scene_node.marks.contains(Marks::NOT_SOLID);
        let collider = stated
            .and_then(|it| it.collider.clone())
            .filter(|_| !is_left_out);
        let collider = collider.map(|(shape, material)| PlacedCollider {
            node: index as u32,
            world_from_shape: rebase(level.origin, scene_node.site_from_node),
            shape,
            material,
        });
        let is_sane = |size| (*SIZE_RANGE.start()..MAX_FIXED_SIZE).contains(&size);
        let has_absurd_size = collider
            .as_ref()
            .and_then(size_of)
            .is_some_and(|size| !is_sane(size));
        let fault = stated.and_then(|it| it.fault.clone());
        let fault =
            fault.or(has_absurd_size.then(|| "has a shape with no size, or a vast one".into()));
        if let Some(candidate) = owner.map(|owner| &mut candidates[owner]) {
            candidate.body.members.push(index as u32);
            candidate.body.colliders.extend(collider);
            candidate.fault = candidate.fault.take().or(fault);
        } else if let Some(fault) = fault {
            let name = &level.nodes[index].name;
            level
                .warnings
                .push(format!("node `{name}` {fault}, so its collider is ignored"));
        } else if level.nodes[index].mover.is_none() {
            level.physics.fixed.extend(collider);
        }
    }
    for instance in &level.instances {
        if let Some(&Some(owner)) = owners.get(instance.node as usize) {
            candidates[owner].bounds = candidates[owner].bounds.union(instance.bounds);
        }
    }
    let hulls = Hulls::new(level);
    for mut candidate in candidates.into_iter().filter(|it| !it.bounds.is_empty()) {
        if let Some(fault) = candidate.fault(level) {
            let name = &level.nodes[candidate.body.node as usize].name;
            level
                .warnings
                .push(format!("node `{name}` {fault}, so it stands still"));
            continue;
        }
        let is_free = |&hull: &u32| {
            owners.get(hull as usize) == Some(&None) && !level.nodes[hull as usize].is_loose
        };
        candidate
            .body
            .members
            .extend(hulls.within(candidate.bounds).filter(is_free));
        candidate.body.members.sort_unstable();
        for &member in &candidate.body.members {
            level.nodes[member as usize].is_loose = true;
        }
        level.physics.bodies.push(candidate.body);
    }
}
