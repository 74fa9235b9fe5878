//! Collects the places that the author made: the spawn, anchors and cameras.

use glam::Vec3;

use super::scene::SceneNode;
use crate::level::imported::ImportedScene;
use crate::level::marks::Marks;
use crate::level::model::{Level, NamedPlace, Place};
use crate::level::origin;
use crate::math::heading;

/// Fills in the level's spawn, anchors and cameras, once its origin is known.
pub fn collect(imported: &ImportedScene, scene_nodes: &[SceneNode], level: &mut Level) {
    for (index, scene_node) in scene_nodes.iter().enumerate() {
        let marks = scene_node.marks;
        let is_camera = imported.nodes[scene_node.source].is_camera;
        if !(is_camera || marks.intersects(Marks::PLACES)) || marks.intersects(Marks::EXCLUDED) {
            continue;
        }
        let name = level.nodes[index].name.clone();
        let world_from_node = origin::rebase(level.origin, scene_node.site_from_node);
        if !world_from_node.is_finite() {
            level.warnings.push(format!(
                "node `{name}` has a non-finite transform, and is ignored"
            ));
            continue;
        }
        let axis = |axis: Vec3| world_from_node.transform_vector3(axis).normalize_or(axis);
        let mut forward = axis(Vec3::NEG_Z);
        if imported.nodes[scene_node.source].faces_backwards {
            forward = -forward;
        }
        let place = Place::new(
            world_from_node.translation.into(),
            heading(forward, axis(Vec3::Y)),
        );

        let is_plain = |name: &str| name.eq_ignore_ascii_case("spawn");
        let wins = level
            .spawn
            .as_ref()
            .is_none_or(|first| is_plain(&name) && !is_plain(&first.name));
        let named = NamedPlace { name, place };
        if marks.intersects(Marks::SPAWN) && wins {
            level.spawn = Some(named.clone());
        }
        if marks.intersects(Marks::ANCHOR) {
            level.anchors.push(named);
        } else if is_camera {
            // Older versions of Blender put a camera under its object, in a node that only turns
            // it.
            let only_turns =
                named.name.ends_with("_Orientation") || named.name.starts_with("Correction_");
            let name = match scene_node.parent {
                Some(parent) if only_turns => level.nodes[parent].name.clone(),
                _ => named.name,
            };
            level.cameras.push(NamedPlace { name, place });
        }
    }
}
