//! The uniform buffer of lamps for shaders/lamps.wgsl, with the bit masks that cull them: space is
//! cut into slabs along each axis, and each slab has a bit for every lamp that reaches it.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::shadows::{LampShadows, MAX_REALTIME_LAMPS, UNBAKED_RANGE_SCALE};
use super::wgsl_layout::assert_mirrors_wgsl;
use crate::math::Bounds;

const SLABS_PER_AXIS: usize = 32;
const MASK_WORDS: usize = MAX_REALTIME_LAMPS / 32;

/// Mirrors `Lamp` in shaders/lamps.wgsl, which describes the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct GpuLamp {
    position: Vec3,
    inverse_range_squared: f32,
    direction: Vec3,
    cone_scale: f32,
    colour: Vec3,
    cone_offset: f32,
    shadow_tile: Vec3,
    inverse_realtime_range: f32,
}

assert_mirrors_wgsl!(GpuLamp, Lamp);

/// Mirrors `LampList` in shaders/lamps.wgsl, which describes the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct LampList {
    slab_origin: Vec3,
    shadow_texel_size: f32,
    slabs_per_metre: Vec3,
    count: u32,
    slab_masks: [[[u32; MASK_WORDS]; SLABS_PER_AXIS]; 3],
    lamps: [GpuLamp; MAX_REALTIME_LAMPS],
}

assert_mirrors_wgsl!(LampList, LampList);

impl LampList {
    /// Fills the list for one frame. With `with_shadows`, a lamp is left out until its shadow maps
    /// are drawn. `baked_weight` is the share of the light that comes from a bake.
    pub fn fill(
        &mut self,
        shadows: &LampShadows,
        origin: Vec3,
        strength: f32,
        with_shadows: bool,
        baked_weight: f32,
    ) {
        let lamps = shadows
            .lamps()
            .filter(|(_, tile)| strength > 0.0 && (tile.is_some() || !with_shadows));
        let bounds =
            Bounds::from_points(lamps.clone().map(|(lamp, _)| lamp.position - origin)).grown(1.0);
        self.slab_origin = bounds.min;
        self.slabs_per_metre = SLABS_PER_AXIS as f32 / bounds.size();
        self.shadow_texel_size = 1.0 / shadows.maps.side as f32;
        self.slab_masks = Zeroable::zeroed();
        self.count = 0;
        for (index, (lamp, tile)) in lamps.enumerate() {
            let position = lamp.position - origin;
            let realtime_range = lamp.realtime_range
                * (UNBAKED_RANGE_SCALE + (1.0 - UNBAKED_RANGE_SCALE) * baked_weight);
            self.lamps[index] = GpuLamp {
                position,
                inverse_range_squared: lamp.inverse_range_squared,
                direction: lamp.direction,
                cone_scale: lamp.cone_scale,
                colour: lamp.colour * strength,
                cone_offset: lamp.cone_offset,
                shadow_tile: match tile {
                    Some(tile) if with_shadows => ((tile.min + tile.max).as_vec2() / 2.0)
                        .extend((tile.max.x - tile.min.x) as f32),
                    _ => Vec3::ZERO,
                },
                inverse_realtime_range: realtime_range.recip(),
            };
            let radius = realtime_range.min(lamp.range());
            for (axis, slabs) in self.slab_masks.iter_mut().enumerate() {
                let slab_at = |at: f32| {
                    (((at - bounds.min[axis]) * self.slabs_per_metre[axis]) as usize)
                        .min(SLABS_PER_AXIS - 1)
                };
                for mask in
                    &mut slabs[slab_at(position[axis] - radius)..=slab_at(position[axis] + radius)]
                {
                    mask[index / 32] |= 1 << (index % 32);
                }
            }
            self.count += 1;
        }
    }

    /// How many words of each slab's mask are in use.
    pub fn used_mask_words(&self) -> u32 {
        self.count.div_ceil(32)
    }

    /// The list's bytes, up to the last lamp in use.
    pub fn bytes(&self) -> &[u8] {
        let unused = size_of_val(&self.lamps[self.count as usize..]);
        &bytemuck::bytes_of(self)[..size_of::<Self>() - unused]
    }
}
