//! Reads the file's animations into a clip for each node that one of them moves.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use glam::{DVec4, Vec4};
use serde_json::Value;

use super::accessor::Data;
use super::clip::{Clip, Interpolation, Track};
use super::document::Loose;
use super::fault::broken;
use super::limits;
use super::origin::far_part;
use crate::error::Result;

/// In the order of a clip's tracks.
const PATHS: [&str; 3] = ["translation", "rotation", "scale"];
const TRANSLATION: usize = 0;
const ROTATION: usize = 1;
/// A key that is this near to the node's own value only repeats it, as Blender's do for all that
/// stands still.
const UNMOVED: f32 = 1e-5;

/// The first animation that moves a node.
pub struct Animated {
    pub animation: usize,
    /// `None` if it is broken.
    pub clip: Option<Clip>,
    /// What was taken off its translations, so that map coordinates survive as f32.
    pub offset: DVec4,
}

/// Many channels share their accessors.
struct KeyReader<'a, 'file> {
    data: &'a Data<'file>,
    times: HashMap<usize, Arc<[f32]>>,
    keys_read: u64,
}

impl KeyReader<'_, '_> {
    fn numbers<const N: usize>(&mut self, accessor: usize, place: &str) -> Result<Vec<[f32; N]>> {
        let keys = self.keys_read + self.data.layout(accessor, place)?.count as u64;
        limits::ANIMATION_KEYS.check(keys, place)?;
        self.keys_read = keys;
        let numbers = self.data.exactly::<N>(accessor, place)?;
        if !numbers
            .as_flattened()
            .iter()
            .all(|number| number.is_finite())
        {
            return Err(broken(place, "has a number that is not finite"));
        }
        Ok(numbers)
    }

    fn times(&mut self, accessor: usize, place: &str) -> Result<Arc<[f32]>> {
        if !self.times.contains_key(&accessor) {
            let times = self.numbers::<1>(accessor, place)?.into_flattened();
            if times.is_empty() || !times.is_sorted() {
                return Err(broken(place, "has no times, or has them out of order"));
            }
            self.times.insert(accessor, times.into());
        }
        Ok(self.times[&accessor].clone())
    }

    /// `offset` is taken off each of its keys.
    fn track(&mut self, sampler: &Value, path: usize, offset: DVec4, place: &str) -> Result<Track> {
        let (Some(input), Some(output)) =
            (sampler["input"].as_index(), sampler["output"].as_index())
        else {
            return Err(broken(place, "has no sampler with an input and an output"));
        };
        let (interpolation, for_each_time) = match sampler["interpolation"].as_str() {
            Some("STEP") => (Interpolation::Step, 1),
            Some("CUBICSPLINE") => (Interpolation::CubicSpline, 3),
            _ => (Interpolation::Linear, 1),
        };
        let times = self.times(input, place)?;
        let mut values: Vec<Vec4> = if path == ROTATION {
            self.numbers(output, place)?
                .into_iter()
                .map(Vec4::from_array)
                .collect()
        } else {
            let widened = |[x, y, z]: [f32; 3]| Vec4::new(x, y, z, 0.0);
            self.numbers(output, place)?
                .into_iter()
                .map(widened)
                .collect()
        };
        if values.len() < for_each_time * times.len() {
            return Err(broken(place, "has too few values for its times"));
        }
        for key in values
            .iter_mut()
            .skip(for_each_time / 2)
            .step_by(for_each_time)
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

fn moves(clip: &Clip) -> bool {
    let differs = |(track, rest): (&Option<Track>, Vec4)| {
        track.as_ref().is_some_and(|track| {
            let between = track
                .times
                .array_windows()
                .map(|[from, to]| from.midpoint(*to));
            let mut times = track.times.iter().copied().chain(between);
            times.any(|time| !track.at(time).abs_diff_eq(rest, UNMOVED))
        })
    };
    clip.tracks.iter().zip(clip.rest).any(differs)
}

/// What one animation does to each node, by the node's index in the file.
fn read_one(
    reader: &mut KeyReader,
    index: usize,
    warnings: &mut Vec<String>,
) -> BTreeMap<usize, Animated> {
    let document = reader.data.document;
    let animation = &document.animations[index];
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
            .filter(|&source| source < document.nodes.len());
        let (Some(path), Some(source)) = (path, source) else {
            continue;
        };
        let animated = nodes.entry(source).or_insert_with(|| {
            let mut rest = document.nodes[source].parts();
            let offset = far_part(rest[TRANSLATION].truncate()).extend(0.0);
            rest[TRANSLATION] -= offset;
            let clip = Clip {
                tracks: Default::default(),
                rest: rest.map(|part| part.as_vec4()),
                start,
                end,
            };
            Animated {
                animation: index,
                clip: Some(clip),
                offset,
            }
        });
        let sampler = channel["sampler"]
            .as_index()
            .map_or(&Value::Null, |at| &animation["samplers"][at]);
        let offset = if path == TRANSLATION {
            animated.offset
        } else {
            DVec4::ZERO
        };
        let place = format!("animations[{index}].channels[{number}]");
        match reader.track(sampler, path, offset, &place) {
            Ok(track) => {
                start = start.min(track.times[0]);
                end = end.max(track.times[track.times.len() - 1]);
                if let Some(clip) = &mut animated.clip {
                    clip.tracks[path] = Some(track);
                }
            }
            Err(error) => {
                let name = document.nodes[source].title(source);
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
    nodes.retain(|_, animated| animated.clip.as_ref().is_none_or(moves));
    nodes
}

/// By the nodes' indices in the file.
pub fn read_all(data: &Data, warnings: &mut Vec<String>) -> HashMap<usize, Animated> {
    let mut reader = KeyReader {
        data,
        times: HashMap::new(),
        keys_read: 0,
    };
    let mut all = HashMap::new();
    for index in 0..data.document.animations.len() {
        for (source, animated) in read_one(&mut reader, index, warnings) {
            all.entry(source).or_insert(animated);
        }
    }
    let document = data.document;
    let skins = document.skins.iter().filter_map(|skin| skin.readable());
    let moves_joints = skins
        .flat_map(|skin| &skin.joints)
        .any(|joint| all.contains_key(&joint.value()));
    let mut channels = document
        .animations
        .iter()
        .flat_map(|animation| animation["channels"].as_array())
        .flatten();
    if moves_joints || channels.any(|channel| channel["target"]["path"] == "weights") {
        warnings.push("skins and morphs are not animated, and keep their default pose".into());
    }
    all
}
