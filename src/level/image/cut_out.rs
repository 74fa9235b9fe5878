//! Turns the alpha of a cut-out into *coverage*: the share of each texel that passes the alpha
//! test. A mipmap's mean of that is still the coverage. A mean of the alpha itself falls under the
//! cutoff, and so leaves and fences vanish with distance.

use super::bitmap::Bitmap;

/// The alpha test that an image is drawn with.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CutOut {
    /// The least alpha that is drawn.
    pub cutoff: u8,
    /// Whether texels are drawn as squares, and not interpolated.
    pub nearest: bool,
}

impl CutOut {
    /// Replaces a bitmap's alpha with its coverage. That is one half where the alpha was at the
    /// cutoff, so a magnified edge stays where it was.
    pub fn apply(self, bitmap: &mut Bitmap) {
        let [width, height] = bitmap.size.map(|side| side as usize);
        let alphas = Vec::from_iter(bitmap.rgba.iter().skip(3).step_by(4).copied());
        for (index, pixel) in bitmap.rgba.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let (x, y) = (index % width, index / width);
            let neighbours = [
                index - usize::from(x > 0),
                index + usize::from(x + 1 < width),
                index - width * usize::from(y > 0),
                index + width * usize::from(y + 1 < height),
            ];
            let steps = neighbours.map(|other| alphas[other].abs_diff(pixel[3]));
            let slope = match self.nearest {
                true => 0,
                false => steps.into_iter().fold(0, u8::max),
            };
            let over_cutoff = f32::from(pixel[3]) - f32::from(self.cutoff) + 0.5;
            pixel[3] = (255.0 * (0.5 + over_cutoff / f32::from(slope))).round() as u8;
        }
    }
}

impl Bitmap {
    /// Gives each texel that is cut away the colour of its most opaque neighbour. The GPU's filter
    /// mixes colours whatever their alpha, and would give each leaf a dark rim.
    pub fn dilate_colours(&mut self) {
        const MAX_CLEAR_ALPHA: u8 = 8;

        let [width, height] = self.size.map(|side| side as usize);
        let pixels = self.rgba.as_chunks_mut::<4>().0;
        let around = |at: usize, end: usize| at.saturating_sub(1)..end.min(at + 2);
        for index in 0..pixels.len() {
            if pixels[index][3] <= MAX_CLEAR_ALPHA {
                let rows = around(index / width, height).map(|y| &pixels[y * width..]);
                let neighbours = rows.flat_map(|row| &row[around(index % width, width)]);
                if let Some(&[r, g, b, alpha]) = neighbours.max_by_key(|it| it[3])
                    && alpha > MAX_CLEAR_ALPHA
                {
                    pixels[index][..3].copy_from_slice(&[r, g, b]);
                }
            }
        }
    }
}

#[test]
fn the_mean_coverage_is_the_share_that_passes_the_test_for_any_cutoff() {
    for cutoff in [1, 64, 128, 230, 255] {
        let ramp = |x: u32, _| [0, 0, 0, (4 * x).min(255) as u8];
        let mut bitmap = Bitmap::downsample_from([128, 4], ramp, [128, 4], Default::default());
        CutOut {
            cutoff,
            nearest: false,
        }
        .apply(&mut bitmap);
        while bitmap.size[0] > 1 {
            bitmap = bitmap.downsampled(super::mip_size(bitmap.size, 1), Default::default());
        }
        let passing = 255.0 * (1.0 - f32::from(cutoff) / 512.0);
        assert!(
            (f32::from(bitmap.rgba[3]) - passing).abs() < 4.0,
            "{cutoff}"
        );
    }
}
