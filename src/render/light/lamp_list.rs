//! The buffer of shaders/lamps.wgsl.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::lamp_shadows::{LampShadows, MOST_LAMPS, UNBAKED_REACH};
use crate::math::Bounds;

const SLABS: usize = 32;
const WORDS: usize = MOST_LAMPS / 32;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ListedLamp {
    position: Vec3,
    inverse_range_squared: f32,
    direction: Vec3,
    cone_scale: f32,
    colour: Vec3,
    cone_offset: f32,
    square: Vec3,
    inverse_reach: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct LampList {
    slabs_start: Vec3,
    texel: f32,
    slabs_per_metre: Vec3,
    count: u32,
    slabs: [[[u32; WORDS]; SLABS]; 3],
    lamps: [ListedLamp; MOST_LAMPS],
}

impl LampList {
    /// With `with_shadows`, a lamp is left out until its maps are drawn. `baked` is the share of
    /// the light that comes from a bake.
    pub fn fill(
        &mut self,
        shadows: &LampShadows,
        origin: Vec3,
        strength: f32,
        with_shadows: bool,
        baked: f32,
    ) {
        let lamps = shadows
            .lamps()
            .filter(|(_, square)| strength > 0.0 && (square.is_some() || !with_shadows));
        let spread = Bounds::of(lamps.clone().map(|(lamp, _)| lamp.position - origin)).grown(1.0);
        self.slabs_start = spread.min;
        self.slabs_per_metre = SLABS as f32 / spread.size();
        self.texel = 1.0 / shadows.maps.side as f32;
        self.slabs = Zeroable::zeroed();
        self.count = 0;
        for (index, (lamp, square)) in lamps.enumerate() {
            let position = lamp.position - origin;
            let reach = lamp.reach * (UNBAKED_REACH + (1.0 - UNBAKED_REACH) * baked);
            self.lamps[index] = ListedLamp {
                position,
                inverse_range_squared: lamp.inverse_range_squared,
                direction: lamp.direction,
                cone_scale: lamp.cone_scale,
                colour: lamp.colour * strength,
                cone_offset: lamp.cone_offset,
                square: match square {
                    Some(square) if with_shadows => ((square.min + square.max).as_vec2() / 2.0)
                        .extend((square.max.x - square.min.x) as f32),
                    _ => Vec3::ZERO,
                },
                inverse_reach: reach.recip(),
            };
            let far = reach.min(lamp.range());
            for (axis, slabs) in self.slabs.iter_mut().enumerate() {
                let slab_at = |at: f32| {
                    (((at - spread.min[axis]) * self.slabs_per_metre[axis]) as usize).min(SLABS - 1)
                };
                for words in
                    &mut slabs[slab_at(position[axis] - far)..=slab_at(position[axis] + far)]
                {
                    words[index / 32] |= 1 << (index % 32);
                }
            }
            self.count += 1;
        }
    }

    /// How many words of each slab are in use.
    pub fn words(&self) -> u32 {
        self.count.div_ceil(32)
    }

    /// As far as it is in use.
    pub fn bytes(&self) -> &[u8] {
        let unused = size_of_val(&self.lamps[self.count as usize..]);
        &bytemuck::bytes_of(self)[..size_of::<Self>() - unused]
    }
}
