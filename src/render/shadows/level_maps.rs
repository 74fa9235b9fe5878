//! The shadow maps whose size depends on the level: the lamps' atlas, and the sun's tints.

use std::sync::Arc;

use super::maps::ShadowMaps;
use super::{lamps, sun};
use crate::error::Result;
use crate::render::context::RenderContext;

/// The sides of the maps, in texels. A map that is not needed has one texel.
#[derive(Clone, Copy, PartialEq)]
pub struct LevelMapSides {
    pub lamps: u32,
    pub tints: u32,
}

impl LevelMapSides {
    pub fn new(lamp_count: usize, has_tinted_glass: bool) -> Self {
        Self {
            lamps: lamps::atlas_side(lamp_count),
            tints: if has_tinted_glass {
                sun::SHADOW_MAP_SIZE
            } else {
                1
            },
        }
    }
}

pub struct LevelMaps {
    pub lamps: Arc<ShadowMaps>,
    pub tints: Arc<ShadowMaps>,
}

impl LevelMaps {
    /// The maps take up to 150 MB, so this is not for the frame thread.
    pub fn new(
        context: &RenderContext,
        sides: LevelMapSides,
        sun_maps: &Arc<ShadowMaps>,
    ) -> Result<Self> {
        Ok(Self {
            lamps: ShadowMaps::new(
                context,
                "lamp shadows",
                sides.lamps,
                lamps::CUBE_FACES,
                None,
            )?,
            tints: ShadowMaps::new(
                context,
                "sun tints",
                sides.tints,
                sun::TINTED_CASCADES,
                Some(sun_maps),
            )?,
        })
    }
}
