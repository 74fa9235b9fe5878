//! Imports the animation of nodes. ufbx bakes the curves, pivots and layers of each take into keys
//! that are interpolated linearly.

use std::collections::HashSet;

use glam::{DVec3, Vec4};
use ufbx::{BakeOpts, BakedAnim, BakedNode, EvaluateOpts, Node, Scene, SceneRoot};

use super::convert::{point, rotation, vec3};
use super::parse::allocator;
use crate::level::animation::{Clip, Interpolation, Track};
use crate::level::imported::{ImportedScene, NodeAnimation, display_name};
use crate::level::io::limits;
use crate::level::origin::rebase_offset;

/// A first key within this of the node's own transform begins at rest.
const REST_TOLERANCE: f32 = 1e-3;

fn track(keys: impl Iterator<Item = (f64, Vec4)>, is_rotation: bool) -> Option<Track> {
    let keys = keys.map(|(time, value)| (time as f32, value));
    let (times, values): (Vec<_>, Vec<_>) = keys
        .filter(|(time, value)| time.is_finite() && value.is_finite())
        .unzip();
    (!times.is_empty() && times.is_sorted()).then(|| Track {
        times: times.into(),
        values: values.into(),
        interpolation: Interpolation::Linear,
        is_rotation,
    })
}

/// The clip of a node, and the offset that was subtracted from its translations.
fn clip_of(node: &Node, keys: &BakedNode, take: &BakedAnim) -> (Clip, DVec3) {
    let rest = node.local_transform;
    let offset = rebase_offset(point(rest.translation));
    let translation = |value| (point(value) - offset).as_vec3().extend(0.0);
    let scale = |value| vec3(value).extend(0.0);
    let clip = Clip {
        tracks: [
            track(
                keys.translation_keys
                    .iter()
                    .map(|key| (key.time, translation(key.value))),
                false,
            ),
            track(
                keys.rotation_keys
                    .iter()
                    .map(|key| (key.time, rotation(key.value))),
                true,
            ),
            track(
                keys.scale_keys
                    .iter()
                    .map(|key| (key.time, scale(key.value))),
                false,
            ),
        ],
        rest: [
            translation(rest.translation),
            rotation(rest.rotation),
            scale(rest.scale),
        ],
        start: take.key_time_min as f32,
        end: take.key_time_max as f32,
    };
    (clip, offset)
}

fn begins_at_rest(clip: &Clip) -> bool {
    clip.tracks.iter().zip(clip.rest).all(|(track, rest)| {
        track.as_ref().is_none_or(|track| {
            let is_near =
                |value: Vec4| value.abs_diff_eq(rest, REST_TOLERANCE * rest.length().max(1.0));
            is_near(track.values[0]) || track.is_rotation && is_near(-track.values[0])
        })
    })
}

/// How likely a take is to be the one that is meant for a node. Blender writes a take `OBJECT|ACTION`
/// for every pair of the two, and names an action after the object that it was made for.
fn rank(take_name: &str, node: &Node, clip: &Clip) -> (bool, bool) {
    let action = take_name.rsplit('|').next().unwrap_or_default();
    let is_own = action
        .strip_prefix(&*node.element.name)
        .is_some_and(|rest| rest.starts_with("Action"));
    (is_own, begins_at_rest(clip))
}

/// Gives each node the first take of the highest rank that moves it.
pub fn import_all(file: &Scene, scene: &mut ImportedScene) {
    let mut ranks = vec![None; file.nodes.len()];
    let mut key_count = 0;
    for (index, stack) in file.anim_stacks.iter().enumerate() {
        let name = display_name(&stack.element.name, index);
        let max_bytes = limits::ANIMATION_KEYS.max * size_of::<ufbx::BakedQuat>() as u64;
        let options = BakeOpts {
            key_reduction_enabled: true,
            temp_allocator: allocator(max_bytes),
            result_allocator: allocator(max_bytes),
            ..BakeOpts::default()
        };
        let take = ufbx::bake_anim(file, &stack.anim, options).ok();
        let nodes = take.iter().flat_map(|take| take.nodes.iter());
        let count = |it: &BakedNode| {
            it.translation_keys.len() + it.rotation_keys.len() + it.scale_keys.len()
        };
        key_count += nodes.map(count).sum::<usize>() as u64;
        let Some(take) = take.filter(|_| key_count <= limits::ANIMATION_KEYS.max) else {
            let error = limits::ANIMATION_KEYS.exceeded();
            scene.warnings.push(format!(
                "take `{name}`: {error} (it and later takes stand still)"
            ));
            break;
        };
        for keys in take.nodes.iter() {
            let node = keys.typed_id as usize;
            let (clip, offset) = clip_of(&file.nodes[node], keys, &take);
            let rank = Some(rank(&stack.element.name, &file.nodes[node], &clip));
            let moves =
                !(keys.constant_translation && keys.constant_rotation && keys.constant_scale);
            if moves && rank > ranks[node] && clip.leaves_rest_pose() {
                ranks[node] = rank;
                let animated = NodeAnimation {
                    animation: index,
                    clip: Some(clip),
                    offset,
                };
                scene.animations.insert(node, animated);
            }
        }
    }
}

/// The file as in the first frame of the first take that moves a bone or a blend shape, for its
/// deformed meshes. `None` if there is no such take.
pub fn first_pose(file: &Scene) -> Option<SceneRoot> {
    let bones = (file.skin_clusters.iter()).filter_map(|cluster| cluster.bone_node.as_ref());
    let mut deformers = HashSet::<u32>::from_iter(bones.map(|bone| bone.element.element_id));
    deformers.extend(file.blend_channels.iter().map(|it| it.element.element_id));
    let take = file.anim_stacks.iter().find(|take| {
        let mut properties = take.layers.iter().flat_map(|layer| layer.anim_props.iter());
        properties.any(|property| deformers.contains(&property.element.element_id))
    })?;
    let options = EvaluateOpts {
        evaluate_skinning: true,
        temp_allocator: allocator(limits::GEOMETRY_BYTES.max),
        result_allocator: allocator(limits::GEOMETRY_BYTES.max),
        ..EvaluateOpts::default()
    };
    ufbx::evaluate_scene(file, &take.anim, take.time_begin, options).ok()
}
