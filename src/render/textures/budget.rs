//! Fits a level's textures into the memory budget, by dropping their largest mip levels.

use std::collections::BinaryHeap;

use super::spec::TextureSpec;
use crate::render::vulkan::Gpu;

/// The share of the program's memory budget that textures may have. The rest is for the frames and
/// the geometry, and for the runtime and the desktop as they grow.
const MAX_BUDGET_SHARE: f64 = 0.6;

/// A software driver takes three times as long over a frame with compressed textures. So up to this
/// total size, it gets them uncompressed.
const MAX_UNCOMPRESSED_SOFTWARE_BYTES: u64 = 32 << 20;

fn longest_side(spec: &TextureSpec) -> u32 {
    let [width, height] = spec.size();
    width.max(height)
}

/// Halves the largest texture until all fit.
fn shrink(specs: &mut [TextureSpec], max_bytes: u64) {
    let mut total: u64 = specs.iter().map(TextureSpec::bytes).sum();
    let mut largest = BinaryHeap::from_iter(specs.iter().map(TextureSpec::bytes).zip(0..));
    while total > max_bytes
        && let Some((bytes, index)) = largest.pop()
    {
        let spec: &mut TextureSpec = &mut specs[index];
        if longest_side(spec) > 1 {
            spec.dropped_mips += 1;
            total = total - bytes + spec.bytes();
            largest.push((spec.bytes(), index));
        }
    }
}

/// Shrinks the textures to fit the budget and the GPU's limits. `allowed_mb` is
/// `render.texture_mb`. Returns a warning if any texture lost a mip level.
pub fn fit_to_budget(specs: &mut [TextureSpec], allowed_mb: u32, gpu: &Gpu) -> Option<String> {
    let caps = &gpu.caps;
    let as_rgba = |spec: &TextureSpec| TextureSpec {
        may_be_compressed: false,
        ..spec.clone()
    };
    let large = specs.iter().filter(|spec| spec.needs_original());
    let is_small = large.map(|texture| as_rgba(texture).bytes()).sum::<u64>()
        <= MAX_UNCOMPRESSED_SOFTWARE_BYTES;
    if caps.is_software && is_small && allowed_mb == 0 {
        specs
            .iter_mut()
            .for_each(|texture| *texture = as_rgba(texture));
    }
    let wanted_mb = specs
        .iter()
        .map(TextureSpec::bytes)
        .sum::<u64>()
        .div_ceil(1 << 20);
    for spec in &mut *specs {
        while longest_side(spec) > caps.limits.max_image_dimension2_d {
            spec.dropped_mips += 1;
        }
    }
    let available_mb = (gpu.memory_budget() as f64 * MAX_BUDGET_SHARE) as u64 >> 20;
    let (max_mb, limit, remedy) = match u64::from(allowed_mb) {
        allowed if (1..=available_mb).contains(&allowed) => {
            (allowed, "render.texture_mb allows", "raise that setting")
        }
        _ => (available_mb, "the GPU has room for", "use smaller textures"),
    };
    shrink(specs, max_mb << 20);
    let shrunk = specs.iter().filter(|spec| spec.dropped_mips > 0).count();
    let reason = if wanted_mb > max_mb {
        format!("they need {wanted_mb} MB, and {limit} {max_mb} MB; {remedy}")
    } else {
        let side = caps.limits.max_image_dimension2_d;
        format!("the GPU takes {side} pixels a side; use smaller textures")
    };
    (shrunk > 0).then(|| {
        let total = specs.len();
        format!("{shrunk} of {total} textures are drawn with fewer pixels: {reason}")
    })
}
