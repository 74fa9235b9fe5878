//! The lamps' cube shadow maps, cached in an atlas. A lamp's six faces have the same tile in six
//! layers. The lamps that matter most to the player have the largest tiles, and a map is drawn
//! again only when its lamp changes tile, or where something has moved.

use std::sync::Arc;

use arrayvec::ArrayVec;
use glam::{BVec3, Mat4, UVec2, Vec2, Vec3, Vec4};

use super::maps::{ShadowMaps, ShadowRedraw, TexelRect};
use crate::lighting::Lamp;
use crate::math::Bounds;
use crate::render::frustum::{CentredBox, Frustum, LodTolerance, Viewer};
use crate::settings::RenderSettings;

/// How many lamps are shaded in real time at once.
pub const MAX_REALTIME_LAMPS: usize = 256;
/// The rank at which each size of tile ends, and its side in texels.
const TILE_SIZES: [(usize, u32); 4] = [(6, 512), (22, 256), (70, 128), (MAX_REALTIME_LAMPS, 64)];
/// Where no light is baked, a lamp's real-time range is this many times as long.
pub const UNBAKED_RANGE_SCALE: f32 = 2.0;
pub const CUBE_FACES: usize = 6;
/// The near plane in metres, and the texels round a tile that are there for the filter.
/// shaders/lamps.wgsl has both as well.
const NEAR: f32 = 0.01;
const FILTER_BORDER: f32 = 2.0;
/// A lamp takes another's tile once it is this many times as important, so that they don't swap to
/// and fro.
const SWAP_HYSTERESIS: f32 = 1.5;
const MAX_FACES_PER_FRAME: usize = 18;

/// The tile of a rank. Tiles lie along a Z-order (Morton) curve, so that a few lamps need only a
/// small atlas.
fn atlas_tile(rank: usize) -> TexelRect {
    let mut texels_before = 0;
    let mut first = 0;
    let mut own_side = 0;
    for (end, side) in TILE_SIZES {
        texels_before += (rank.clamp(first, end) - first) as u32 * side * side;
        if (first..end).contains(&rank) {
            own_side = side;
        }
        first = end;
    }
    let even_bits = |bits: u32| (0..16).map(|bit| (bits >> (2 * bit) & 1) << bit).sum();
    let corner = UVec2::new(even_bits(texels_before), even_bits(texels_before >> 1));
    TexelRect::square(corner, own_side)
}

/// The side of the atlas that holds the tiles of this many lamps.
pub fn atlas_side(lamp_count: usize) -> u32 {
    let tiles = (0..lamp_count.min(MAX_REALTIME_LAMPS)).map(atlas_tile);
    tiles.map(|tile| tile.max.max_element()).max().unwrap_or(1)
}

/// The view through one face of a lamp's cube map.
#[derive(Clone, Copy)]
struct CubeFaceView {
    position: Vec3,
    right: Vec3,
    up: Vec3,
    forward: Vec3,
    tile: TexelRect,
}

impl CubeFaceView {
    fn new(lamp: &Lamp, face: usize, tile: TexelRect) -> Self {
        let axis = |step: usize| Vec3::AXES[(face / 2 + step) % 3];
        Self {
            position: lamp.position,
            right: axis(1),
            up: axis(2),
            forward: if face.is_multiple_of(2) {
                axis(0)
            } else {
                -axis(0)
            },
            tile,
        }
    }

    fn tile_centre(&self) -> Vec2 {
        (self.tile.min + self.tile.max).as_vec2() / 2.0
    }

    /// The texels from the tile's centre to where the next face's view begins.
    fn half_side(&self) -> f32 {
        (self.tile.max.x - self.tile.min.x) as f32 / 2.0 - FILTER_BORDER
    }

    fn clip_from_world(&self, origin: Vec3) -> Mat4 {
        let row = |axis: Vec3| axis.extend(axis.dot(origin - self.position));
        let zoom = self.half_side() / (self.half_side() + FILTER_BORDER);
        let rows = [
            row(self.right) * zoom,
            row(self.up) * zoom,
            Vec4::W * NEAR,
            row(self.forward),
        ];
        Mat4::from_cols_array_2d(&rows.map(Vec4::into)).transpose()
    }

    fn frustum(&self, rect: TexelRect) -> Frustum {
        let [low, high] =
            [rect.min, rect.max].map(|at| (at.as_vec2() - self.tile_centre()) / self.half_side());
        let normals = [
            self.right - self.forward * low.x,
            self.forward * high.x - self.right,
            self.up - self.forward * low.y,
            self.forward * high.y - self.up,
        ];
        Frustum::new(normals.map(|normal| (normal, self.position)))
    }

    /// The texels that a box covers, with a margin. `None` if it is out of view.
    fn covered_rect(&self, bounds: CentredBox) -> Option<TexelRect> {
        if !self.frustum(self.tile).intersects(bounds) {
            return None;
        }
        let mut min = Vec2::INFINITY;
        let mut max = Vec2::NEG_INFINITY;
        for corner in 0..8 {
            let is_high = BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0);
            let half = Vec3::from(bounds.half_extents);
            let offset =
                Vec3::from(bounds.centre) + Vec3::select(is_high, half, -half) - self.position;
            let depth = offset.dot(self.forward);
            if depth < NEAR {
                return Some(self.tile);
            }
            let across = Vec2::new(offset.dot(self.right), offset.dot(self.up));
            let texel = self.tile_centre() + across * (self.half_side() / depth);
            min = min.min(texel - FILTER_BORDER);
            max = max.max(texel + FILTER_BORDER);
        }
        let [min, max] = [min, max].map(|at| at.as_uvec2().clamp(self.tile.min, self.tile.max));
        min.cmplt(max).all().then_some(TexelRect { min, max })
    }
}

/// The box round all that a lamp can light.
fn lit_bounds(lamp: &Lamp) -> CentredBox {
    let radius = lamp
        .range()
        .min(lamp.realtime_range * UNBAKED_RANGE_SCALE)
        .min(1e12);
    CentredBox::from_bounds(Bounds::around(lamp.position, Vec3::splat(radius)))
}

/// A lamp, with the state of its shadow maps.
struct RankedLamp {
    lamp: Lamp,
    importance: f32,
    /// Whether the lamp's tile shows its own shadows, if perhaps not the latest.
    has_maps: bool,
    dirty_rects: [Option<TexelRect>; CUBE_FACES],
}

/// The shadow atlas of a level's lamps, which are ranked by their importance to the player.
pub struct LampShadows {
    pub maps: Arc<ShadowMaps>,
    ranked: Vec<RankedLamp>,
    /// The tile of each of the first ranks.
    tiles: Vec<TexelRect>,
    /// The rank whose dirty rectangles are drawn next, in round-robin order.
    next_rank: usize,
}

impl LampShadows {
    /// No lamp shines if the atlas is too small for all of them.
    pub fn new(maps: Arc<ShadowMaps>, mut lamps: &[Lamp], head: Vec3) -> Self {
        if maps.side < atlas_side(lamps.len()) {
            lamps = &[];
        }
        let mut ranked = Vec::from_iter(lamps.iter().map(|&lamp| RankedLamp {
            lamp,
            importance: lamp.importance_at(head),
            has_maps: false,
            dirty_rects: [None; CUBE_FACES],
        }));
        ranked.sort_by(|a, b| b.importance.total_cmp(&a.importance));
        let tiles = Vec::from_iter((0..lamps.len().min(MAX_REALTIME_LAMPS)).map(atlas_tile));
        Self {
            maps,
            ranked,
            tiles,
            next_rank: 0,
        }
    }

    /// The lamps that have a tile, each with that tile if it has been drawn.
    pub fn lamps(&self) -> impl Iterator<Item = (&Lamp, Option<TexelRect>)> + Clone {
        let all = self.ranked.iter().zip(&self.tiles);
        all.map(|(entry, tile)| (&entry.lamp, entry.has_maps.then_some(*tile)))
    }

    /// Marks as dirty the texels of a box that a caster has entered or left.
    pub fn invalidate(&mut self, bounds: CentredBox) {
        for (entry, &tile) in self.ranked.iter_mut().zip(&self.tiles) {
            if !entry.has_maps || !lit_bounds(&entry.lamp).intersects(bounds) {
                continue;
            }
            for (face, dirty) in entry.dirty_rects.iter_mut().enumerate() {
                if let Some(rect) = CubeFaceView::new(&entry.lamp, face, tile).covered_rect(bounds)
                {
                    rect.add_to(dirty);
                }
            }
        }
    }

    /// Lets one lamp take a larger tile from another. Returns their ranks.
    fn promote_one(&mut self) -> Option<[usize; 2]> {
        let by_importance = |a: &usize, b: &usize| {
            self.ranked[*a]
                .importance
                .total_cmp(&self.ranked[*b].importance)
        };
        let count = self.ranked.len();
        let swap_across = |(end, _): (usize, u32)| {
            let challenger = (end..count).max_by(by_importance)?;
            let holder = (0..end).min_by(by_importance)?;
            let wins = self.ranked[challenger].importance
                > SWAP_HYSTERESIS * self.ranked[holder].importance;
            wins.then_some([holder, challenger])
        };
        let [holder, challenger] = TILE_SIZES.into_iter().find_map(swap_across)?;
        self.ranked.swap(holder, challenger);
        self.ranked[holder].has_maps = false;
        self.ranked[challenger].has_maps = false;
        Some([holder, challenger])
    }

    /// Adds a redraw for each dirty face of the lamp at `rank`.
    fn queue_redraws(
        &mut self,
        rank: usize,
        origin: Vec3,
        settings: &RenderSettings,
        redraws: &mut Vec<ShadowRedraw>,
    ) {
        let Some(&tile) = self.tiles.get(rank) else {
            return;
        };
        let entry = &mut self.ranked[rank];
        if !entry.has_maps {
            entry.has_maps = true;
            entry.dirty_rects = [Some(tile); CUBE_FACES];
        }
        for (face, dirty) in entry.dirty_rects.iter_mut().enumerate() {
            let Some(rect) = dirty.take() else { continue };
            let view = CubeFaceView::new(&entry.lamp, face, tile);
            let mut viewer = Viewer {
                frustums: ArrayVec::new(),
                position: view.position.into(),
                tolerance: LodTolerance::FULL_DETAIL,
                only_shadow_casters: true,
                clip_box: None,
                cull_box: None,
            };
            if settings.culling {
                viewer.frustums.push(view.frustum(rect));
                viewer.cull_box = Some(lit_bounds(&entry.lamp));
            }
            if settings.lod {
                viewer.tolerance = LodTolerance {
                    constant: 0.0,
                    per_metre: 0.5 / view.half_side(),
                };
            }
            redraws.push(ShadowRedraw {
                maps: self.maps.clone(),
                tints: None,
                layer: face,
                viewport: tile,
                dirty_rect: rect,
                clip_from_world: view.clip_from_world(origin),
                viewer,
            });
        }
    }

    /// Gives the tiles to the lamps that now matter most, and adds what must be drawn to `redraws`.
    /// Without `draw_all`, that is spread over frames.
    pub fn update(
        &mut self,
        head: Vec3,
        settings: &RenderSettings,
        draw_all: bool,
        redraws: &mut Vec<ShadowRedraw>,
    ) {
        for entry in &mut self.ranked {
            entry.importance = entry.lamp.importance_at(head);
        }
        while draw_all && self.promote_one().is_some() {}
        let promoted = self.promote_one();
        if !settings.lamp_shadows {
            return;
        }
        let max_redraws = if draw_all {
            usize::MAX
        } else {
            redraws.len() + MAX_FACES_PER_FRAME
        };
        // The lamps that swapped tiles are drawn at once, or they would be dark for a frame.
        for rank in promoted.into_iter().flatten() {
            self.queue_redraws(rank, head, settings, redraws);
        }
        let count = self.tiles.len();
        for rank in 0..count {
            if !self.ranked[rank].has_maps && redraws.len() < max_redraws {
                self.queue_redraws(rank, head, settings, redraws);
            }
        }
        for _ in 0..count {
            if redraws.len() < max_redraws {
                self.queue_redraws(self.next_rank, head, settings, redraws);
                self.next_rank = (self.next_rank + 1) % count;
            }
        }
    }
}

#[test]
fn atlas_tiles_fit_2048_texels_without_overlap() {
    let tiles = Vec::from_iter((0..MAX_REALTIME_LAMPS).map(atlas_tile));
    for (rank, entry) in tiles.iter().enumerate() {
        assert!(entry.min.cmplt(entry.max).all() && entry.max.max_element() <= 2048);
        for other in &tiles[..rank] {
            assert!(entry.min.cmpge(other.max).any() || entry.max.cmple(other.min).any());
        }
    }
}
