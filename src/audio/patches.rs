//! What each sound is made of.
//!
//! Nearly all of it lies under 2 kHz, below the band in which the ear tires first, and nothing rings
//! for long. What is heard most often is the quietest.

use arrayvec::ArrayVec;
use fastrand::Rng;

use super::synth::Layer;

pub const MAX_LAYERS: usize = 4;

/// A teleport of these metres has the longest and deepest sound.
const FAR_TELEPORT: f32 = 30.0;
/// A drop of these metres has the heaviest landing.
const DEEP_DROP: f32 = 3.0;
/// An impact is loudest from these metres a second on.
const HARD_IMPACT: f32 = 6.0;
/// A thing of these metres rings at this frequency. Others ring by the root of their size.
const REFERENCE_THING: (f32, f32) = (0.2, 420.0);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sound {
    /// `drop` is how many metres lower the feet are afterwards.
    Teleport {
        distance: f32,
        drop: f32,
    },
    /// An undo or a rescue.
    Return,
    Refusal,
    /// `weight` is from 0 to 1.
    Step {
        weight: f32,
    },
    /// The end of a fall of `drop` metres.
    Landing {
        drop: f32,
    },
    Menu {
        open: bool,
    },
    Overview {
        open: bool,
    },
    Click,
    /// A guide is about to move the player.
    Warning,
    /// A door begins to move.
    Door {
        open: bool,
    },
    /// A door has shut.
    Latch,
    Grab,
    Release,
    /// A thing of `size` metres has changed its velocity by `speed`.
    Impact {
        speed: f32,
        size: f32,
    },
}

type Patch = ArrayVec<Layer, MAX_LAYERS>;

fn patch<const N: usize>(layers: [Layer; N]) -> Patch {
    const { assert!(N <= MAX_LAYERS) };
    Patch::from_iter(layers)
}

/// Feet that meet the ground. The noise is for small speakers, which can't play the sine.
fn thud(level: f32, decay: f32) -> [Layer; 2] {
    [
        Layer::sine(125.0, level, decay)
            .glide_to(70.0)
            .attack(0.006),
        Layer::noise(280.0, level * 0.5, decay * 0.7).attack(0.005),
    ]
}

/// A breath of air that lasts longer the further it goes, a note that bends the way that the player
/// went, up or down, and a landing that is as heavy as the drop.
fn teleport(distance: f32, drop: f32) -> Patch {
    let reach = (distance.ln_1p() / FAR_TELEPORT.ln_1p()).min(1.0);
    let fall = (drop / DEEP_DROP).clamp(-1.0, 1.0);
    let (note, weight) = (440.0 * (-0.7 * reach).exp2(), fall.max(0.0));
    let [body, scuff] = thud(0.07 + 0.2 * weight, 0.03 + 0.035 * weight);
    patch([
        Layer::noise(1200.0, 0.07 + 0.09 * reach, 0.03 + 0.09 * reach)
            .glide_to(380.0)
            .attack(0.015),
        Layer::sine(note, 0.07, 0.04 + 0.05 * reach)
            .glide_to(note * (-0.6 * fall).exp2())
            .attack(0.01),
        body,
        scuff,
    ])
}

/// Two soft notes, each with a trace of its octave.
fn chime([first, second]: [f32; 2], level: f32, decay: f32) -> Patch {
    let note = |hz, level| Layer::sine(hz, level, decay).attack(0.006);
    let overtone = |hz: f32| Layer::sine(hz * 2.0, level * 0.12, decay / 2.0).attack(0.006);
    patch([
        note(first, level * 0.8),
        overtone(first),
        note(second, level).delay(0.07),
        overtone(second).delay(0.07),
    ])
}

/// The notes rise for what opens, and fall for what closes.
fn toggle([low, high]: [f32; 2], open: bool, decay: f32) -> Patch {
    if open {
        chime([low, high], 0.08, decay)
    } else {
        chime([high, low], 0.06, decay * 0.8)
    }
}

/// A knock, in the first three modes of a free bar. A harder one is brighter as well as louder.
fn impact(speed: f32, size: f32) -> Patch {
    let force = (speed / HARD_IMPACT).min(1.0);
    let depth = (size / REFERENCE_THING.0).sqrt().clamp(0.5, 3.5);
    let (hz, decay) = (REFERENCE_THING.1 / depth, 0.012 + 0.012 * depth);
    let level = 0.3 * force.powf(0.75) * depth.min(1.3);
    patch([
        Layer::sine(hz, level, decay),
        Layer::sine(hz * 2.76, level * (0.2 + 0.3 * force), decay * 0.5),
        Layer::sine(hz * 5.4, level * 0.12 * force, decay * 0.25),
        Layer::noise(hz * 1.8, level * 0.5, decay * 0.5),
    ])
}

impl Sound {
    fn patch(self) -> Patch {
        match self {
            Self::Teleport { distance, drop } => teleport(distance, drop),
            Self::Return => patch([
                Layer::noise(400.0, 0.09, 0.07)
                    .glide_to(1000.0)
                    .attack(0.015),
                Layer::sine(294.0, 0.08, 0.06).glide_to(392.0).attack(0.01),
            ]),
            Self::Refusal => chime([247.0, 208.0], 0.13, 0.03),
            Self::Step { weight } => {
                let [heel, body] = thud(0.06 * weight, 0.022);
                let sole = Layer::noise(480.0, 0.04 * weight, 0.016).attack(0.005);
                let toe = Layer::noise(850.0, 0.02 * weight, 0.02).attack(0.012);
                patch([heel, body, sole, toe.delay(0.035)])
            }
            Self::Landing { drop } => {
                let weight = (drop / DEEP_DROP).min(1.0);
                patch(thud(0.12 + 0.2 * weight, 0.03 + 0.035 * weight))
            }
            Self::Menu { open } => toggle([440.0, 587.0], open, 0.045),
            Self::Overview { open } => toggle([262.0, 392.0], open, 0.09),
            Self::Warning => chime([523.0, 784.0], 0.1, 0.16),
            Self::Click => patch([
                Layer::sine(740.0, 0.07, 0.009).attack(0.002),
                Layer::noise(1500.0, 0.02, 0.004).attack(0.002),
            ]),
            Self::Door { open: true } => patch([
                Layer::noise(1100.0, 0.1, 0.008),
                Layer::sine(310.0, 0.12, 0.018),
                Layer::noise(300.0, 0.1, 0.11).glide_to(620.0).attack(0.09),
            ]),
            Self::Door { open: false } => {
                patch([Layer::noise(560.0, 0.06, 0.1).glide_to(300.0).attack(0.02)])
            }
            Self::Latch => patch([
                Layer::sine(140.0, 0.13, 0.035).attack(0.005),
                Layer::noise(380.0, 0.07, 0.025),
                Layer::noise(1200.0, 0.04, 0.007).delay(0.04),
            ]),
            Self::Grab => patch([
                Layer::noise(900.0, 0.06, 0.014),
                Layer::sine(260.0, 0.09, 0.02).glide_to(340.0),
            ]),
            Self::Release => patch([Layer::noise(700.0, 0.04, 0.018)
                .glide_to(450.0)
                .attack(0.006)]),
            Self::Impact { speed, size } => impact(speed, size),
        }
    }

    /// The sound's layers, a little different each time, since an exact repeat soon grates.
    pub fn layers(self, rng: &mut Rng) -> impl Iterator<Item = Layer> + use<> {
        // Signals keep nearly to their notes, so that they are known again.
        let semitones = match self {
            Self::Refusal | Self::Menu { .. } | Self::Overview { .. } => 0.15,
            Self::Step { .. } | Self::Impact { .. } => 2.0,
            _ => 1.0,
        };
        let pitch = ((rng.f32() * 2.0 - 1.0) * semitones / 12.0).exp2();
        let gain = 1.0 - 0.2 * rng.f32();
        let layers = self.patch().into_iter();
        layers.map(move |layer| layer.scaled(pitch, gain))
    }
}
