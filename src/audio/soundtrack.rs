//! What the player of a replay hears, as a WAV file.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use hound::{SampleFormat, WavSpec, WavWriter};

use super::cues::{CueFinder, listener};
use super::mixer::Mixer;
use super::{SAMPLE_RATE, Stereo};
use crate::error::{Error, Result};
use crate::files;
use crate::game::Game;
use crate::memory;

/// A WAV file holds 4 GB, which is a little more than these hours.
const MAX_HOURS: f64 = 6.0;
/// No sound rings for longer than these seconds.
const MAX_TAIL_SECONDS: f64 = 2.0;
const BLOCK_SAMPLES: usize = 480;
const SPEC: WavSpec = WavSpec {
    channels: 2,
    sample_rate: SAMPLE_RATE,
    bits_per_sample: 16,
    sample_format: SampleFormat::Int,
};

pub struct Soundtrack {
    path: PathBuf,
    cues: CueFinder,
    mixer: Mixer,
    seconds: f64,
    samples: Vec<[i16; 2]>,
}

fn sample_count(seconds: f64) -> usize {
    (seconds * f64::from(SAMPLE_RATE)).round() as usize
}

fn encode(samples: &[[i16; 2]]) -> hound::Result<Vec<u8>> {
    const MAX_HEADER_BYTES: usize = 128;
    let mut bytes = Vec::with_capacity(MAX_HEADER_BYTES + size_of_val(samples));
    let mut writer = WavWriter::new(Cursor::new(&mut bytes), SPEC)?;
    for &sample in samples.as_flattened() {
        writer.write_sample(sample)?;
    }
    writer.finalize()?;
    Ok(bytes)
}

impl Soundtrack {
    /// Makes room for a script of `seconds`, so that one that is too long fails before it is played.
    pub fn new(path: &Path, seconds: f64) -> Result<Self> {
        let option = format!("--wav {}", path.display());
        let hours = seconds / 3600.0;
        if hours > MAX_HOURS {
            let what =
                format!("the script lasts {hours:.1} hours, and a WAV file holds {MAX_HOURS}");
            return Err(Error::input(what, "shorten the script").at(option));
        }
        let count = sample_count(seconds + MAX_TAIL_SECONDS);
        // The samples, and the file that is made of them.
        let bytes = 2 * count as u64 * size_of::<[i16; 2]>() as u64;
        memory::check_available(bytes).map_err(|error| {
            let remedy = "close other programs, or shorten the script";
            Error::machine(error.summary(), remedy).at(option)
        })?;
        Ok(Self {
            path: path.to_owned(),
            cues: CueFinder::default(),
            mixer: Mixer::new(),
            seconds: 0.0,
            samples: Vec::with_capacity(count),
        })
    }

    fn render(&mut self, count: usize) {
        let mut block = [Stereo::default(); BLOCK_SAMPLES];
        for start in (0..count).step_by(BLOCK_SAMPLES) {
            let block = &mut block[..BLOCK_SAMPLES.min(count - start)];
            self.mixer.render(block);
            let quantise = |ear: f32| (ear * f32::from(i16::MAX)).round() as i16;
            self.samples
                .extend(block.iter().map(|sample| sample.map(quantise)));
        }
    }

    /// Adds the step that the game has just made. Its sounds start at its end, which is the time of
    /// its events.
    pub fn advance(&mut self, game: &Game, dt: f64) {
        self.seconds += dt;
        self.render(sample_count(self.seconds) - self.samples.len());
        self.mixer.set_listener(listener(game));
        for &cue in self.cues.advance(game, dt as f32) {
            self.mixer.start(cue);
        }
    }

    /// Lets the last sounds ring out, and writes the file.
    pub fn save(mut self) -> Result<()> {
        while !self.mixer.is_silent() {
            self.render(BLOCK_SAMPLES);
        }
        let bytes = encode(&self.samples)
            .map_err(|source| files::write_error(&self.path, std::io::Error::other(source)))?;
        files::replace(&self.path, &bytes)
    }
}
