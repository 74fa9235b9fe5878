//! Reads the file's animations into a clip for each node that one of them moves.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use glam::{DVec4, Vec4};
use serde_json::Value;

use super::accessor::GltfData;
use super::document::ValueExt;
use super::errors::invalid_gltf;
use super::hierarchy::FileNode;
use crate::error::Result;
use crate::level::animation::{Clip, Interpolation, Track};
use crate::level::imported::NodeAnimation;
use crate::level::io::limits;
use crate::level::origin::rebase_offset;

/// The glTF channel target paths, in the order of a clip's tracks.
const PATHS: [&str; 3] = ["translation", "rotation", "scale"];
const TRANSLATION: usize = 0;
const ROTATION: usize = 1;
/// Reads keyframes, counts them against the limit, and caches the times, which many channels share.
struct KeyframeReader<'a, 'file> {
    data: &'a GltfData<'file>,
    times: HashMap<usize, Arc<[f32]>>,
    keys_read: u64,
}

impl KeyframeReader<'_, '_> {
    fn read_floats<const N: usize>(
        &mut self,
        accessor: usize,
        location: &str,
    ) -> Result<Vec<[f32; N]>> {
        let keys = self.keys_read + self.data.layout(accessor, location)?.count as u64;
        limits::ANIMATION_KEYS.check(keys, location)?;
        self.keys_read = keys;
        let numbers = self.data.read_exact::<N>(accessor, location)?;
        if !numbers
            .as_flattened()
            .iter()
            .all(|number| number.is_finite())
        {
            return Err(invalid_gltf(location, "has a number that is not finite"));
        }
        Ok(numbers)
    }

    fn times(&mut self, accessor: usize, location: &str) -> Result<Arc<[f32]>> {
        if !self.times.contains_key(&accessor) {
            let times = self.read_floats::<1>(accessor, location)?.into_flattened();
            if times.is_empty() || !times.is_sorted() {
                return Err(invalid_gltf(
                    location,
                    "has no times, or has them out of order",
                ));
            }
            self.times.insert(accessor, times.into());
        }
        Ok(self.times[&accessor].clone())
    }

    /// Reads one channel's sampler as a track, and subtracts `offset` from each of its keys.
    fn track(
        &mut self,
        sampler: &Value,
        path: usize,
        offset: DVec4,
        location: &str,
    ) -> Result<Track> {
        let (Some(input), Some(output)) =
            (sampler["input"].as_index(), sampler["output"].as_index())
        else {
            return Err(invalid_gltf(
                location,
                "has no sampler with an input and an output",
            ));
        };
        let (interpolation, values_per_key) = match sampler["interpolation"].as_str() {
            Some("STEP") => (Interpolation::Step, 1),
            Some("CUBICSPLINE") => (Interpolation::CubicSpline, 3),
            _ => (Interpolation::Linear, 1),
        };
        let times = self.times(input, location)?;
        let mut values: Vec<Vec4> = if path == ROTATION {
            self.read_floats(output, location)?
                .into_iter()
                .map(Vec4::from_array)
                .collect()
        } else {
            let widened = |[x, y, z]: [f32; 3]| Vec4::new(x, y, z, 0.0);
            self.read_floats(output, location)?
                .into_iter()
                .map(widened)
                .collect()
        };
        if values.len() < values_per_key * times.len() {
            return Err(invalid_gltf(location, "has too few values for its times"));
        }
        for key in values
            .iter_mut()
            .skip(values_per_key / 2)
            .step_by(values_per_key)
        {
            *key = (key.as_dvec4() - offset).as_vec4();
            if path == ROTATION {
                *key = key.normalize_or(Vec4::W);
            }
        }
        Ok(Track {
            times,
            values: values.into(),
            interpolation,
            is_rotation: path == ROTATION,
        })
    }
}

/// Reads what one animation does to each node, by the node's index in the file.
fn read_animation(
    reader: &mut KeyframeReader,
    file_nodes: &[FileNode],
    index: usize,
    warnings: &mut Vec<String>,
) -> BTreeMap<usize, NodeAnimation> {
    let animation = &reader.data.document.animations[index];
    let mut nodes = BTreeMap::new();
    let mut start = f32::INFINITY;
    let mut end = f32::NEG_INFINITY;
    for (number, channel) in animation["channels"]
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
    {
        let target = &channel["target"];
        let path = PATHS.iter().position(|path| target["path"] == *path);
        let source = target["node"]
            .as_index()
            .filter(|&source| source < file_nodes.len());
        let (Some(path), Some(source)) = (path, source) else {
            continue;
        };
        let animated = nodes.entry(source).or_insert_with(|| {
            let mut rest = file_nodes[source].trs();
            let offset = rebase_offset(rest[TRANSLATION].truncate());
            rest[TRANSLATION] -= offset.extend(0.0);
            let clip = Clip {
                tracks: Default::default(),
                rest: rest.map(|part| part.as_vec4()),
                start,
                end,
            };
            NodeAnimation {
                animation: index,
                clip: Some(clip),
                offset,
            }
        });
        let sampler = channel["sampler"]
            .as_index()
            .map_or(&Value::Null, |at| &animation["samplers"][at]);
        let offset = if path == TRANSLATION {
            animated.offset.extend(0.0)
        } else {
            DVec4::ZERO
        };
        let location = format!("animations[{index}].channels[{number}]");
        match reader.track(sampler, path, offset, &location) {
            Ok(track) => {
                start = start.min(track.times[0]);
                end = end.max(track.times[track.times.len() - 1]);
                if let Some(clip) = &mut animated.clip {
                    clip.tracks[path] = Some(track);
                }
            }
            Err(error) => {
                let name = file_nodes[source].display_name(source);
                warnings.push(format!(
                    "{}; node `{name}` stands still in this animation",
                    error.summary()
                ));
                animated.clip = None;
            }
        }
    }
    for clip in nodes.values_mut().flat_map(|animated| &mut animated.clip) {
        clip.start = start;
        clip.end = end;
    }
    nodes.retain(|_, animated| animated.clip.as_ref().is_none_or(Clip::leaves_rest_pose));
    nodes
}

/// Reads, for each animation, what it does to each node that it moves.
pub fn read_all(
    data: &GltfData,
    file_nodes: &[FileNode],
    warnings: &mut Vec<String>,
) -> Vec<BTreeMap<usize, NodeAnimation>> {
    let mut reader = KeyframeReader {
        data,
        times: HashMap::new(),
        keys_read: 0,
    };
    (0..data.document.animations.len())
        .map(|index| read_animation(&mut reader, file_nodes, index, warnings))
        .collect()
}
