//! Subtractive and modal synthesis: a sound is a sum of decaying sines and bands of noise.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;

use super::{SAMPLE_RATE, SAMPLE_SECONDS};

/// A layer ends when it has decayed to this share of its level, which is -60 dB.
const END_LEVEL: f32 = 1e-3;
/// The attack of a layer that gives none. A shorter one is heard as a sharp click.
const DEFAULT_ATTACK: f32 = 0.003;
/// The inverse of the Q of a band of noise, which makes it about an octave wide.
const NOISE_DAMPING: f32 = 0.8;
/// The RMS of a band of noise of level 1, at which it peaks about as high as a sine of that level.
const NOISE_RMS: f32 = 0.4;

/// One part of a sound. Its times are in seconds.
#[derive(Clone, Copy)]
pub struct Layer {
    is_noise: bool,
    /// The frequency at the start, and the one that it glides towards.
    hz: [f32; 2],
    level: f32,
    delay: f32,
    attack: f32,
    /// The time constant of the decay, and of the glide.
    decay: f32,
}

impl Layer {
    pub fn sine(hz: f32, level: f32, decay: f32) -> Self {
        Self {
            is_noise: false,
            hz: [hz; 2],
            level,
            delay: 0.0,
            attack: DEFAULT_ATTACK,
            decay,
        }
    }

    /// A band of noise round `hz`.
    pub fn noise(hz: f32, level: f32, decay: f32) -> Self {
        Self {
            is_noise: true,
            ..Self::sine(hz, level, decay)
        }
    }

    pub fn glide_to(mut self, hz: f32) -> Self {
        self.hz[1] = hz;
        self
    }

    pub fn attack(self, attack: f32) -> Self {
        Self { attack, ..self }
    }

    pub fn delay(self, delay: f32) -> Self {
        Self { delay, ..self }
    }

    /// Multiplies the frequencies by `pitch`, and the level by `gain`.
    pub fn scaled(self, pitch: f32, gain: f32) -> Self {
        Self {
            hz: self.hz.map(|hz| hz * pitch),
            level: self.level * gain,
            ..self
        }
    }
}

/// The band-pass output of a Chamberlin state-variable filter, which stays stable while it is swept.
#[derive(Default)]
struct BandPass {
    low: f32,
    band: f32,
}

impl BandPass {
    /// `step` is the centre frequency in radians a sample, and must be well under 1.
    fn filter(&mut self, input: f32, step: f32) -> f32 {
        self.low += step * self.band;
        self.band += step * (input - self.low - NOISE_DAMPING * self.band);
        self.band * NOISE_DAMPING
    }
}

/// A layer that is being played.
pub struct Oscillator {
    layer: Layer,
    /// The samples since the layer's start. It is negative during the delay.
    age: i32,
    /// The decay's envelope, from 1 down, and its factor for each sample.
    envelope: f32,
    falloff: f32,
    phase: f32,
    /// Two filters in series, since one alone lets a hiss through.
    filters: [BandPass; 2],
}

impl Oscillator {
    pub fn new(layer: Layer) -> Self {
        Self {
            layer,
            age: -(layer.delay * SAMPLE_RATE as f32) as i32,
            envelope: 1.0,
            falloff: (-SAMPLE_SECONDS / layer.decay).exp(),
            phase: 0.0,
            filters: Default::default(),
        }
    }

    /// The highest level that is still to come.
    pub fn level(&self) -> f32 {
        self.layer.level * self.envelope
    }

    pub fn has_ended(&self) -> bool {
        self.envelope <= END_LEVEL
    }

    pub fn next_sample(&mut self, rng: &mut Rng) -> f32 {
        self.age += 1;
        if self.age <= 0 || self.has_ended() {
            return 0.0;
        }
        let rise = (self.age as f32 * SAMPLE_SECONDS / self.layer.attack).min(1.0);
        if rise == 1.0 {
            self.envelope *= self.falloff;
        }
        let [from, to] = self.layer.hz;
        let step = TAU * SAMPLE_SECONDS * (to + (from - to) * self.envelope);
        let wave = if self.layer.is_noise {
            // The filters pass `passed` of the power of white noise, which is a third.
            let passed = step * NOISE_DAMPING / 4.0;
            let white = (rng.f32() * 2.0 - 1.0) * NOISE_RMS * (3.0 / passed).sqrt();
            let filters = self.filters.iter_mut();
            filters.fold(white, |input, filter| filter.filter(input, step))
        } else {
            self.phase += step;
            if self.phase > PI {
                self.phase -= TAU;
            }
            self.phase.sin()
        };
        let smooth_rise = rise * rise * (3.0 - 2.0 * rise);
        wave * self.layer.level * smooth_rise * (self.envelope - END_LEVEL)
    }
}
