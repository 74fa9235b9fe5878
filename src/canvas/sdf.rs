//! Turns a coverage image into a signed distance field (SDF).

use image::GrayImage;

/// The distance, in pixels, at which the values saturate.
const SPREAD: i32 = 4;
/// A pixel with less coverage than this counts as untouched by the outline.
const MIN_COVERAGE: f32 = 0.01;

/// Writes the SDF of `mask` into rows of `stride` bytes, with the outline at the middle value and
/// the inside above it. A pixel's coverage says how far its centre is from the outline that crosses
/// it.
pub fn write(mask: &GrayImage, texels: &mut [u8], stride: u32) {
    let width = mask.width();
    let beside = |x: u32, y: u32, [dx, dy]: [i32; 2]| {
        let (x, y) = (x.wrapping_add_signed(dx), y.wrapping_add_signed(dy));
        let coverage = f32::from(mask.get_pixel_checked(x, y)?[0]) / 255.0;
        Some(((y * width + x) as usize, coverage))
    };
    let mut distances = vec![SPREAD as f32; mask.len()];
    for (x, y, pixel) in mask.enumerate_pixels() {
        let own = f32::from(pixel[0]) / 255.0;
        let differs = |step| beside(x, y, step).is_some_and(|(_, other)| other != own);
        // Only a pixel on the outline can be the nearest.
        if ![[1, 0], [-1, 0], [0, 1], [0, -1]].into_iter().any(differs) {
            continue;
        }
        for dy in -SPREAD..=SPREAD {
            for dx in -SPREAD..=SPREAD {
                let Some((index, coverage)) = beside(x, y, [dx, dy]) else {
                    continue;
                };
                let other_side = if coverage >= 0.5 { 1.0 - own } else { own };
                if other_side > MIN_COVERAGE {
                    let distance = ((dx * dx + dy * dy) as f32).sqrt() + 0.5 - other_side;
                    distances[index] = distances[index].min(distance);
                }
            }
        }
    }
    for ((x, y, pixel), distance) in mask.enumerate_pixels().zip(distances) {
        let signed = if pixel[0] >= 128 { distance } else { -distance };
        texels[(y * stride + x) as usize] = (127.5 + 127.5 * signed / SPREAD as f32) as u8;
    }
}
