//! Places a mono sound round the head, by the differences in level, time and tone between the ears.

use std::f32::consts::TAU;

use glam::Vec3;

use super::{SAMPLE_RATE, SAMPLE_SECONDS, Stereo};

const HEAD_RADIUS: f32 = 0.0875;
const SPEED_OF_SOUND: f32 = 343.0;
/// The samples of the delay line. The longest interaural delay is 32.
const HISTORY: usize = 64;
/// The share of the power that goes from the far ear to the near one, for a sound straight to the
/// side. That makes 11 dB between them: a sound in one ear alone is unpleasant in headphones.
const PAN_WIDTH: f32 = 0.85;
/// A sound has half its level at these metres, and far off it falls as the inverse of the distance.
const HALF_LEVEL_DISTANCE: f32 = 3.0;
/// The cutoff of the low-pass for a sound in front, and the octaves that it is lower for the ear in
/// the head's shadow, and for a sound from behind.
const OPEN_CUTOFF_HZ: f32 = 12_000.0;
const SHADOW_OCTAVES: f32 = 2.5;
const BEHIND_OCTAVES: f32 = 2.0;
/// The ears follow the head with this time constant, so that a snap turn makes no click.
const SMOOTHING_SECONDS: f32 = 0.008;

/// What happens to a sound on its way to one ear.
#[derive(Clone, Copy)]
struct EarPath {
    gain: f32,
    /// The delay in samples.
    delay: f32,
    /// The coefficient of a one-pole low-pass. At 1 it passes everything.
    openness: f32,
}

/// The paths to the left and the right ear from a point in head space.
fn ear_paths(source: Vec3) -> [EarPath; 2] {
    let distance = source.length();
    // Within the head the direction fades to none.
    let direction = source / distance.max(HEAD_RADIUS);
    [-1.0, 1.0].map(|side: f32| {
        let facing = (side * direction.x).clamp(-1.0, 1.0);
        let shadow = (-facing).max(0.0);
        let octaves = SHADOW_OCTAVES * shadow + BEHIND_OCTAVES * direction.z.max(0.0);
        let cutoff = OPEN_CUTOFF_HZ * (-octaves).exp2();
        EarPath {
            gain: (1.0 + PAN_WIDTH * facing).sqrt() / (1.0 + distance / HALF_LEVEL_DISTANCE),
            // Woodworth's formula for the interaural time difference round a sphere.
            delay: HEAD_RADIUS / SPEED_OF_SOUND * (shadow.asin() + shadow) * SAMPLE_RATE as f32,
            openness: 1.0 - (-TAU * cutoff * SAMPLE_SECONDS).exp(),
        }
    })
}

pub struct Panner {
    paths: [EarPath; 2],
    targets: [EarPath; 2],
    history: [f32; HISTORY],
    newest: usize,
    /// The state of each ear's low-pass.
    filtered: Stereo,
}

impl Panner {
    /// `source` is in head space.
    pub fn new(source: Vec3) -> Self {
        let paths = ear_paths(source);
        Self {
            paths,
            targets: paths,
            history: [0.0; HISTORY],
            newest: 0,
            filtered: [0.0; 2],
        }
    }

    pub fn move_to(&mut self, source: Vec3) {
        self.targets = ear_paths(source);
    }

    /// The gain at the nearer ear.
    pub fn gain(&self) -> f32 {
        self.targets[0].gain.max(self.targets[1].gain)
    }

    pub fn pan(&mut self, sample: f32) -> Stereo {
        const EASING: f32 = SAMPLE_SECONDS / SMOOTHING_SECONDS;
        self.newest = (self.newest + 1) % HISTORY;
        self.history[self.newest] = sample;
        let past = |samples: usize| self.history[(self.newest + HISTORY - samples) % HISTORY];
        std::array::from_fn(|ear| {
            let (path, target) = (&mut self.paths[ear], self.targets[ear]);
            path.gain += (target.gain - path.gain) * EASING;
            path.delay += (target.delay - path.delay) * EASING;
            path.openness += (target.openness - path.openness) * EASING;
            let whole = path.delay as usize;
            let delayed = past(whole) + (past(whole + 1) - past(whole)) * path.delay.fract();
            self.filtered[ear] += (delayed - self.filtered[ear]) * path.openness;
            self.filtered[ear] * path.gain
        })
    }
}
