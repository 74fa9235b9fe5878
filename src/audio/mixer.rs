//! Plays cues as voices, and mixes them under a limiter. It allocates nothing, and gives the same
//! samples for the same cues.

use arrayvec::ArrayVec;
use fastrand::Rng;
use glam::Vec3;

use super::binaural::Panner;
use super::patches::{MAX_LAYERS, Sound};
use super::synth::Oscillator;
use super::{SAMPLE_SECONDS, Stereo};
use crate::math::Pose;

/// With this many voices, a new one replaces the quietest if it is louder.
const MAX_VOICES: usize = 24;
/// The limiter leaves what is under the knee alone, and lets nothing reach the ceiling.
const KNEE: f32 = 0.4;
const CEILING: f32 = 0.8;
const LIMITER_RELEASE_SECONDS: f32 = 0.1;
/// A change of volume has this time constant, so that it makes no click.
const VOLUME_SECONDS: f32 = 0.01;

/// Where a sound comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Emitter {
    /// A point in world space.
    World(Vec3),
    /// A point in head space, which goes with the player.
    Head(Vec3),
}

impl Emitter {
    fn in_head_space(self, head_from_world: Pose) -> Vec3 {
        match self {
            Self::World(point) => head_from_world.transform_point(point),
            Self::Head(point) => point,
        }
    }
}

/// A sound to start now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cue {
    pub sound: Sound,
    pub emitter: Emitter,
}

#[derive(Clone, Copy, Default)]
pub struct Listener {
    /// The head's pose in world space.
    pub head: Pose,
    /// The setting `audio.volume`.
    pub volume: f32,
}

struct Voice {
    oscillators: ArrayVec<Oscillator, MAX_LAYERS>,
    emitter: Emitter,
    panner: Panner,
    noise: Rng,
}

impl Voice {
    fn loudness(&self) -> f32 {
        self.oscillators.iter().map(Oscillator::level).sum::<f32>() * self.panner.gain()
    }

    fn add_to(&mut self, mix: &mut [Stereo]) {
        for [left, right] in mix {
            let oscillators = self.oscillators.iter_mut();
            let mono = oscillators.map(|it| it.next_sample(&mut self.noise)).sum();
            let ears = self.panner.pan(mono);
            *left += ears[0];
            *right += ears[1];
        }
        self.oscillators.retain(|it| !it.has_ended());
    }
}

/// A soft-knee peak limiter. Both ears get one gain, so that no sound moves.
#[derive(Default)]
struct Limiter {
    peak: f32,
}

impl Limiter {
    /// The gain for the next sample.
    fn gain(&mut self, [left, right]: Stereo) -> f32 {
        const RELEASE: f32 = 1.0 - SAMPLE_SECONDS / LIMITER_RELEASE_SECONDS;
        const ROOM: f32 = CEILING - KNEE;
        let held = (self.peak * RELEASE).max(KNEE);
        self.peak = held.max(left.abs()).max(right.abs());
        (KNEE + ROOM * ((self.peak - KNEE) / ROOM).tanh()) / self.peak
    }
}

pub struct Mixer {
    voices: ArrayVec<Voice, MAX_VOICES>,
    listener: Listener,
    limiter: Limiter,
    /// The gain that the volume gives, on its way to that of the listener.
    gain: f32,
    rng: Rng,
}

impl Mixer {
    pub fn new() -> Self {
        Self {
            voices: ArrayVec::new(),
            listener: Listener::default(),
            limiter: Limiter::default(),
            gain: 0.0,
            rng: Rng::with_seed(0),
        }
    }

    pub fn is_silent(&self) -> bool {
        self.voices.is_empty()
    }

    pub fn is_muted(&self) -> bool {
        self.listener.volume == 0.0
    }

    /// The square of the volume, which makes its steps sound about even.
    fn target_gain(&self) -> f32 {
        self.listener.volume.powi(2)
    }

    pub fn set_listener(&mut self, listener: Listener) {
        self.listener = listener;
        let head_from_world = listener.head.inverse();
        for voice in &mut self.voices {
            let source = voice.emitter.in_head_space(head_from_world);
            voice.panner.move_to(source);
        }
        if self.is_silent() {
            self.gain = self.target_gain();
        }
    }

    pub fn start(&mut self, Cue { sound, emitter }: Cue) {
        if self.is_muted() {
            return;
        }
        let voice = Voice {
            oscillators: sound.layers(&mut self.rng).map(Oscillator::new).collect(),
            emitter,
            panner: Panner::new(emitter.in_head_space(self.listener.head.inverse())),
            noise: self.rng.fork(),
        };
        if !self.voices.is_full() {
            return self.voices.push(voice);
        }
        let voices = self.voices.iter_mut();
        if let Some(quietest) = voices.min_by(|a, b| a.loudness().total_cmp(&b.loudness()))
            && quietest.loudness() < voice.loudness()
        {
            *quietest = voice;
        }
    }

    /// Overwrites `output` with the next samples.
    pub fn render(&mut self, output: &mut [Stereo]) {
        output.fill([0.0; 2]);
        if self.is_silent() {
            self.limiter = Limiter::default();
            return;
        }
        for voice in &mut self.voices {
            voice.add_to(output);
        }
        self.voices.retain(|voice| !voice.oscillators.is_empty());
        let target = self.target_gain();
        for sample in output {
            self.gain += (target - self.gain) * (SAMPLE_SECONDS / VOLUME_SECONDS);
            let gain = self.limiter.gain(*sample) * self.gain;
            *sample = sample.map(|ear| ear * gain);
        }
    }
}

#[test]
fn the_limiter_holds_more_hard_impacts_than_there_are_voices() {
    let mut mixer = Mixer::new();
    mixer.set_listener(Listener {
        volume: 1.0,
        ..Listener::default()
    });
    for _ in 0..2 * MAX_VOICES {
        mixer.start(Cue {
            sound: Sound::Impact {
                speed: 50.0,
                size: 1.0,
            },
            emitter: Emitter::Head(Vec3::X * 0.1),
        });
    }
    let mut output = vec![Stereo::default(); super::SAMPLE_RATE as usize];
    mixer.render(&mut output);
    let levels = || output.as_flattened().iter().map(|sample| sample.abs());
    assert!(levels().all(|level| level <= CEILING + f32::EPSILON));
    assert!(levels().any(|level| level > KNEE) && mixer.is_silent());
}
