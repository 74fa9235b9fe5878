//! Makes textures fit the memory that they may have.

use std::collections::BinaryHeap;

use super::recipe::Recipe;
use crate::render::vulkan::Abilities;

/// The rest of the GPU's memory is for the frames, the geometry, the runtime and the desktop.
const SHARE_OF_THE_HEAP: f64 = 0.6;

/// A software driver takes three times as long over a frame with compressed textures. So up to this
/// size in all, it gets them as they are.
const SMALL_FOR_SOFTWARE: u64 = 32 << 20;

fn longest_side(recipe: &Recipe) -> u32 {
    let [width, height] = recipe.size();
    width.max(height)
}

/// Halves the largest texture until all fit.
fn shrink(recipes: &mut [Recipe], most_bytes: u64) {
    let mut total: u64 = recipes.iter().map(Recipe::bytes).sum();
    let mut largest = BinaryHeap::from_iter(recipes.iter().map(Recipe::bytes).zip(0..));
    while total > most_bytes
        && let Some((bytes, index)) = largest.pop()
    {
        let recipe: &mut Recipe = &mut recipes[index];
        if longest_side(recipe) > 1 {
            recipe.dropped += 1;
            total = total - bytes + recipe.bytes();
            largest.push((recipe.bytes(), index));
        }
    }
}

/// `allowed_mb` is `render.texture_mb`. Returns a warning if any texture lost a mipmap.
pub fn fit_into(recipes: &mut [Recipe], allowed_mb: u32, can: &Abilities) -> Option<String> {
    let as_rgba = |recipe: &Recipe| Recipe {
        may_be_compressed: false,
        ..recipe.clone()
    };
    let large = recipes.iter().filter(|recipe| recipe.needs_the_original());
    let is_small = large.map(|it| as_rgba(it).bytes()).sum::<u64>() <= SMALL_FOR_SOFTWARE;
    if can.is_software && is_small && allowed_mb == 0 {
        recipes.iter_mut().for_each(|it| *it = as_rgba(it));
    }
    let wanted_mb = recipes
        .iter()
        .map(Recipe::bytes)
        .sum::<u64>()
        .div_ceil(1 << 20);
    for recipe in &mut *recipes {
        while longest_side(recipe) > can.limits.max_image_dimension2_d {
            recipe.dropped += 1;
        }
    }
    let room_mb = (can.heap_bytes as f64 * SHARE_OF_THE_HEAP) as u64 >> 20;
    let (most_mb, limit, remedy) = match u64::from(allowed_mb) {
        allowed if (1..=room_mb).contains(&allowed) => {
            (allowed, "render.texture_mb allows", "raise that setting")
        }
        _ => (room_mb, "the GPU has room for", "use smaller textures"),
    };
    shrink(recipes, most_mb << 20);
    let shrunk = recipes.iter().filter(|recipe| recipe.dropped > 0).count();
    let reason = if wanted_mb > most_mb {
        format!("they need {wanted_mb} MB, and {limit} {most_mb} MB; {remedy}")
    } else {
        let side = can.limits.max_image_dimension2_d;
        format!("the GPU takes {side} pixels a side; use smaller textures")
    };
    (shrunk > 0).then(|| {
        let all = recipes.len();
        format!("{shrunk} of {all} textures are drawn with fewer pixels: {reason}")
    })
}
