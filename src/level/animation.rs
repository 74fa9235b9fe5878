//! Keyframe animation: tracks, clips, and the movers that they drive.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec4};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interpolation {
    Step,
    Linear,
    /// A cubic Hermite spline. Each key has three values: its in-tangent, its own value and its
    /// out-tangent.
    CubicSpline,
}

/// The keyframes of a translation, a rotation or a scale. There is at least one.
#[derive(Clone, Debug)]
pub struct Track {
    /// The time of each key, in ascending order.
    pub times: Arc<[f32]>,
    pub values: Arc<[Vec4]>,
    pub interpolation: Interpolation,
    pub is_rotation: bool,
}

impl Track {
    fn key(&self, index: usize) -> Vec4 {
        if self.interpolation == Interpolation::CubicSpline {
            self.values[3 * index + 1]
        } else {
            self.values[index]
        }
    }

    /// The interpolated value at `time`, clamped to the first and the last key.
    pub fn sample(&self, time: f32) -> Vec4 {
        let next = self.times.partition_point(|&key| key <= time);
        if next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step {
            return self.key(next.saturating_sub(1));
        }
        let span = self.times[next] - self.times[next - 1];
        let t = (time - self.times[next - 1]) / span;
        let from = self.key(next - 1);
        let to = self.key(next);
        if self.interpolation == Interpolation::CubicSpline {
            let out_tangent = self.values[3 * next - 1] * span;
            let in_tangent = self.values[3 * next] * span;
            let one_minus_t = 1.0 - t;
            let eased = from + (to - from) * (t * t * (3.0 - 2.0 * t));
            return eased + (out_tangent * one_minus_t - in_tangent * t) * (t * one_minus_t);
        }
        if self.is_rotation {
            return Quat::from_vec4(from).slerp(Quat::from_vec4(to), t).into();
        }
        from + (to - from) * t
    }
}

/// What one animation does to one node.
#[derive(Clone, Debug)]
pub struct Clip {
    /// The tracks for the node's translation, rotation and scale.
    pub tracks: [Option<Track>; 3],
    /// The rest translation, rotation and scale, which are used where there is no track.
    pub rest: [Vec4; 3],
    /// The times of the whole animation's first and last key.
    pub start: f32,
    pub end: f32,
}

impl Clip {
    /// The time within the clip after it has looped for `clock` seconds.
    pub fn looped_time(&self, clock: f64) -> f32 {
        let period = f64::from(self.end - self.start);
        if period <= 0.0 {
            return self.start;
        }
        self.start + (clock - (clock / period) as u64 as f64 * period) as f32
    }

    /// Whether the clip ever leaves its rest pose, at a key or halfway between two.
    pub fn leaves_rest_pose(&self) -> bool {
        /// A key this close to the node's rest value only repeats it, as Blender's keys do for everything
        /// that stands still.
        const REST_TOLERANCE: f32 = 1e-5;

        let differs = |(track, rest): (&Option<Track>, Vec4)| {
            track.as_ref().is_some_and(|track| {
                let between = track
                    .times
                    .array_windows()
                    .map(|[from, to]| from.midpoint(*to));
                let mut times = track.times.iter().copied().chain(between);
                times.any(|time| !track.sample(time).abs_diff_eq(rest, REST_TOLERANCE))
            })
        };
        self.tracks.iter().zip(self.rest).any(differs)
    }

    fn sample_trs(&self, time: f32) -> [Vec4; 3] {
        let component = |index: usize| match &self.tracks[index] {
            Some(track) => track.sample(time),
            None => self.rest[index],
        };
        [
            component(0),
            component(1).normalize_or(Vec4::W),
            component(2),
        ]
    }

    pub fn parent_from_node(&self, time: f32) -> Affine3A {
        let [translation, rotation, scale] = self.sample_trs(time);
        Affine3A::from_scale_rotation_translation(
            scale.truncate(),
            Quat::from_vec4(rotation),
            translation.truncate(),
        )
    }
}

/// What moves a node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MoverDriver {
    /// The mover's clip, played in a loop.
    Loop,
    /// The door candidate with this index, between these two times of the mover's clip.
    Door {
        candidate: u32,
        shut: f32,
        open: f32,
    },
    Host,
}

/// A node that moves, with its subtree. *Rest* space is the world as it was loaded.
#[derive(Clone, Debug)]
pub struct Mover {
    pub node: u32,
    /// The index of the nearest ancestor that is a mover.
    pub parent: Option<u32>,
    pub driver: MoverDriver,
    pub clip: Option<Clip>,
    pub rest_from_parent: Affine3A,
    pub node_from_rest: Affine3A,
}

impl Mover {
    /// The transform that the clip applies to the mover's subtree at `time`, if no ancestor moves.
    pub fn moved_from_rest(&self, time: f32) -> Affine3A {
        match &self.clip {
            Some(clip) => self.rest_from_parent * clip.parent_from_node(time) * self.node_from_rest,
            None => Affine3A::IDENTITY,
        }
    }
}

#[test]
fn each_interpolation_follows_its_formula() {
    let track = |interpolation, values: &[f32]| Track {
        times: [1.0, 3.0].into(),
        values: values.iter().map(|&value| Vec4::splat(value)).collect(),
        interpolation,
        is_rotation: false,
    };
    let at = |track: Track| [0.0, 1.5, 2.0, 3.0, 9.0].map(|time| track.sample(time).x);
    assert_eq!(
        at(track(Interpolation::Step, &[4.0, 8.0])),
        [4.0, 4.0, 4.0, 8.0, 8.0]
    );
    assert_eq!(
        at(track(Interpolation::Linear, &[4.0, 8.0])),
        [4.0, 5.0, 6.0, 8.0, 8.0]
    );
    // The keys and the tangents of t³, which a cubic must reproduce.
    let cube = track(
        Interpolation::CubicSpline,
        &[99.0, 1.0, 3.0, 27.0, 27.0, 99.0],
    );
    assert_eq!(at(cube), [1.0, 3.375, 8.0, 27.0, 27.0]);

    let turn = Track {
        values: [0.0, 2.0]
            .map(|angle| Quat::from_rotation_y(angle).into())
            .into(),
        is_rotation: true,
        ..track(Interpolation::Linear, &[])
    };
    assert!(
        turn.sample(1.5)
            .abs_diff_eq(Quat::from_rotation_y(0.5).into(), 1e-5)
    );
}
