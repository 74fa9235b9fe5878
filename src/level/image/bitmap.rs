//! RGBA8 bitmaps, sRGB conversion and downsampling.

use std::sync::LazyLock;

use glam::{UVec3, UVec4, Vec2};

/// The sample positions within a destination pixel's footprint, as fractions of its sides.
const FOUR_TAPS: [[f32; 2]; 4] = [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]];
/// An N-rooks sample pattern: no two taps share a row or a column, so that fine stripes keep their
/// mean.
static SIXTEEN_TAPS: LazyLock<[[f32; 2]; 16]> = LazyLock::new(|| {
    std::array::from_fn(|tap| [tap, tap * 7 % 16].map(|step| (step as f32 + 0.5) / 16.0))
});

pub fn linear_from_srgb(encoded: f32) -> f32 {
    match encoded {
        dark @ ..0.04045 => dark / 12.92,
        light => ((light + 0.055) / 1.055).powf(2.4),
    }
}

pub fn srgb_byte_from_linear(linear: f32) -> u8 {
    let encoded = match linear {
        dark @ ..0.003_130_8 => 12.92 * dark,
        bright => 1.055 * bright.powf(1.0 / 2.4) - 0.055,
    };
    (255.0 * encoded).round() as u8
}

/// Lookup tables between encoded bytes and linear 16-bit values, which can be averaged.
struct TransferLut {
    to_linear: [u32; 256],
    to_byte: Vec<u8>,
}

impl TransferLut {
    fn new(decode: fn(f32) -> f32, encode: fn(f32) -> u8) -> Self {
        let full = f32::from(u16::MAX);
        Self {
            to_linear: std::array::from_fn(|byte| {
                (decode(byte as f32 / 255.0) * full).round() as u32
            }),
            to_byte: Vec::from_iter((0..=u16::MAX).map(|value| encode(f32::from(value) / full))),
        }
    }
}

static SRGB: LazyLock<TransferLut> =
    LazyLock::new(|| TransferLut::new(linear_from_srgb, srgb_byte_from_linear));
static LINEAR: LazyLock<TransferLut> =
    LazyLock::new(|| TransferLut::new(|share| share, |share| (255.0 * share).round() as u8));

/// The size of mip level `mip_level` of an image of this size.
pub fn mip_size(size: [u32; 2], mip_level: u32) -> [u32; 2] {
    size.map(|side| (side >> mip_level).max(1))
}

/// For each pixel of a downsampled copy, one source pixel in its footprint. The jitter keeps the
/// samples from aliasing with any pattern.
pub fn jittered_samples(source_size: [u32; 2], size: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
    /// The steps of the R2 low-discrepancy sequence, whose multiples fill a square evenly.
    const R2_STEPS: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_2];
    (0..size[0] * size[1]).map(move |index| {
        let cell = [index % size[0], index / size[0]];
        [0, 1].map(|axis| {
            let at = f64::from(cell[axis]) + (f64::from(index) * R2_STEPS[axis]).fract();
            ((at * f64::from(source_size[axis]) / f64::from(size[axis])) as u32)
                .min(source_size[axis] - 1)
        })
    })
}

/// How texels are averaged.
#[derive(Clone, Copy, Default)]
pub struct Averaging {
    /// Whether they are sRGB colours, which are averaged in linear space.
    pub is_srgb: bool,
    /// Whether a colour counts by its alpha, so that what is cut away does not stain the rest.
    pub weighs_by_alpha: bool,
}

#[derive(Clone)]
#[cfg_attr(
    not(feature = "play"),
    expect(dead_code, reason = "the renderer and the light read it")
)]
pub struct Bitmap {
    pub size: [u32; 2],
    pub rgba: Vec<u8>,
}

impl Bitmap {
    /// Downsamples the image of size `source_size`, whose texels `pixel` returns by x and y.
    pub fn downsample_from(
        source_size: [u32; 2],
        pixel: impl Fn(u32, u32) -> [u8; 4],
        size: [u32; 2],
        averaging: Averaging,
    ) -> Self {
        let step =
            Vec2::from(source_size.map(|side| side as f32)) / Vec2::from(size.map(|it| it as f32));
        let taps = if step.max_element() < 2.5 {
            &FOUR_TAPS[..]
        } else {
            &SIXTEEN_TAPS[..]
        };
        let colour: &TransferLut = if averaging.is_srgb { &SRGB } else { &LINEAR };
        let scales = [colour, colour, colour, &LINEAR];
        let mut rgba = Vec::with_capacity(4 * size[0] as usize * size[1] as usize);
        for (y, x) in (0..size[1]).flat_map(|y| (0..size[0]).map(move |x| (y, x))) {
            let mut sum = UVec4::ZERO;
            let mut colour_weight = 0;
            for &tap in taps {
                let at = ((Vec2::new(x as f32, y as f32) + Vec2::from(tap)) * step).as_uvec2();
                let bytes = pixel(at.x.min(source_size[0] - 1), at.y.min(source_size[1] - 1));
                let amount =
                    |channel: usize| scales[channel].to_linear[usize::from(bytes[channel])];
                let weight = 1 + 8 * u32::from(bytes[3]) * u32::from(averaging.weighs_by_alpha);
                sum += (UVec3::new(amount(0), amount(1), amount(2)) * weight).extend(amount(3));
                colour_weight += weight;
            }
            let mean = sum / UVec3::splat(colour_weight).extend(taps.len() as u32);
            rgba.extend((0..4).map(|channel| scales[channel].to_byte[mean[channel] as usize]));
        }
        Self { size, rgba }
    }

    #[cfg(feature = "play")]
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 4] {
        self.rgba.as_chunks().0[y as usize * self.size[0] as usize + x as usize]
    }

    #[cfg(feature = "play")]
    pub fn downsampled(&self, size: [u32; 2], averaging: Averaging) -> Self {
        Self::downsample_from(self.size, |x, y| self.pixel(x, y), size, averaging)
    }
}

#[test]
fn downsampling_averages_in_linear_space() {
    let plain = |is_srgb| Averaging {
        is_srgb,
        weighs_by_alpha: false,
    };
    let stripes = |x: u32, _| [(x % 2 * 255) as u8; 4];
    for side in [32, 4] {
        let [colour, numbers] = [true, false]
            .map(|is_srgb| Bitmap::downsample_from([64; 2], stripes, [side; 2], plain(is_srgb)));
        assert_eq!(
            colour.rgba,
            [188, 188, 188, 127].repeat((side * side) as usize)
        );
        assert_eq!(numbers.rgba, vec![127; colour.rgba.len()]);
    }
    for byte in 0..=255 {
        let flat = Bitmap::downsample_from([5, 3], |_, _| [byte; 4], [2, 1], plain(true));
        assert_eq!(flat.rgba, [byte; 8]);
    }
}
