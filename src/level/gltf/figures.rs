//! Poses skins and morphs as in the first frame of their first animation. Their default pose is
//! mostly the one that they were rigged in, with the arms out.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;

use super::accessor::GltfData;
use super::document::ValueExt;
use super::hierarchy::FileNode;
use crate::level::imported::{NodeAnimation, STILL_FIGURES_WARNING};
use crate::level::io::limits;

/// Each channel of the file, with its animation's index, and the node that it targets.
fn channels<'a>(data: &'a GltfData) -> impl Iterator<Item = (usize, &'a Value, usize)> {
    let animations = data.document.animations.iter().enumerate();
    animations.flat_map(|(index, animation)| {
        let channels = animation["channels"].as_array().into_iter().flatten();
        channels.filter_map(move |it| Some((index, it, it["target"]["node"].as_index()?)))
    })
}

/// The morph weights at the first key of a sampler. `None` if it is broken.
fn first_weights(data: &GltfData, sampler: &Value, values_left: &mut u64) -> Option<Vec<f32>> {
    let output = sampler["output"].as_index()?;
    let keys = data.layout(sampler["input"].as_index()?, "").ok()?.count;
    *values_left = values_left.checked_sub(data.layout(output, "").ok()?.count as u64)?;
    let values = data.read_exact::<1>(output, "").ok()?.into_flattened();
    // A cubic spline has a tangent on each side of its value.
    let per_key = if sampler["interpolation"] == "CUBICSPLINE" {
        3
    } else {
        1
    };
    let targets = values.len().checked_div(keys * per_key)?;
    let weights = &values[per_key / 2 * targets..][..targets];
    weights
        .iter()
        .all(|weight| weight.is_finite())
        .then(|| weights.to_vec())
}

/// Poses the morphs, and returns whether any is animated.
fn pose_morphs(data: &GltfData, nodes: &mut [FileNode]) -> bool {
    let mut posed = BTreeSet::new();
    let mut values_left = limits::ANIMATION_KEYS.max;
    for (animation, channel, node) in channels(data) {
        if channel["target"]["path"] == "weights"
            && posed.insert(node)
            && let Some(node) = nodes.get_mut(node)
            && let Some(sampler) = channel["sampler"].as_index()
            && let sampler = &data.document.animations[animation]["samplers"][sampler]
            && let Some(weights) = first_weights(data, sampler, &mut values_left)
        {
            node.weights = Some(weights);
        }
    }
    !posed.is_empty()
}

/// For each joint of an animated skin in the scene, the first animation of any joint of that skin.
fn first_animations(
    data: &GltfData,
    nodes: &[FileNode],
    is_placed: &[bool],
) -> HashMap<usize, usize> {
    let mut by_node = HashMap::new();
    for (animation, _, node) in channels(data) {
        by_node.entry(node).or_insert(animation);
    }
    let placed = nodes
        .iter()
        .zip(is_placed)
        .filter(|(_, is_placed)| **is_placed);
    let skins = BTreeSet::from_iter(placed.filter_map(|(node, _)| node.skin));
    let mut by_joint = HashMap::new();
    for skin in skins
        .into_iter()
        .filter_map(|skin| data.document.skins.get(skin)?.ok())
    {
        let joints = skin.joints.iter().map(|joint| joint.value());
        if let Some(&first) = joints.clone().filter_map(|joint| by_node.get(&joint)).min() {
            by_joint.extend(joints.map(|joint| (joint, first)));
        }
    }
    by_joint
}

/// Writes the poses into the nodes. The joints lose their `clips`, so that what a figure holds stays
/// in its hand.
pub fn pose(
    data: &GltfData,
    clips: &mut [BTreeMap<usize, NodeAnimation>],
    nodes: &mut [FileNode],
    is_placed: &[bool],
    warnings: &mut Vec<String>,
) {
    let joints = first_animations(data, nodes, is_placed);
    let mut is_animated = pose_morphs(data, nodes);
    for moved in clips {
        for (joint, animated) in moved.extract_if(.., |node, _| joints.contains_key(node)) {
            is_animated = true;
            if let Some(clip) = animated
                .clip
                .filter(|_| animated.animation == joints[&joint])
            {
                let mut transform = clip.parent_from_node(clip.start).as_daffine3();
                transform.translation += animated.offset;
                nodes[joint].set_parent_from_node(transform);
            }
        }
    }
    if is_animated {
        warnings.push(STILL_FIGURES_WARNING.into());
    }
}
