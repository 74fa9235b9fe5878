//! The sun's cascaded shadow maps: four cascades round the head, each cached until the head has
//! left its middle. Where something moves, only that dirty rectangle is drawn again.
//!
//! A cascade never turns, never changes size and moves by whole texels (texel snapping), so shadows
//! stay still while the head moves.

use std::sync::Arc;

use arrayvec::ArrayVec;
use glam::{Mat4, UVec2, Vec2, Vec3, Vec4};

use super::maps::{ShadowMaps, ShadowRedraw, TexelRect};
use crate::error::Result;
use crate::math::Bounds;
use crate::render::context::RenderContext;
use crate::render::frustum::{CentredBox, Frustum, LodTolerance, Viewer};
use crate::settings::RenderSettings;

/// The side of each cascade in texels. shaders/sun.wgsl has this too.
pub const SHADOW_MAP_SIZE: u32 = 2048;
const CASCADES: usize = 4;
/// The close-up has no tints.
pub const TINTED_CASCADES: usize = CASCADES - 1;
/// A cascade moves in steps of this many texels, which is the period of the dither of cut-outs.
const SNAP_TEXELS: f32 = 4.0;
/// Half of each cascade's side, in metres. The shaders rely on these ratios. The last is a
/// close-up, which only smooths the edges of the first one's shadows.
const HALF_EXTENTS: [f32; CASCADES] = [16.0, 64.0, 256.0, 4.0];
/// How far the head may stray from a cascade's centre, as a share of its half extent, before it is
/// drawn again.
const RECENTRE_THRESHOLD: f32 = 0.25;
/// Metres of depth to spare at both ends, so that a flat level has some.
const DEPTH_MARGIN: f32 = 1.0;
/// The texels of margin round a dirty rectangle, since a LOD may be a texel outside its box.
const DIRTY_RECT_MARGIN: f32 = 3.0;
/// When something moves out of the maps' range of depth, that range grows by these metres more.
const DEPTH_GROWTH_MARGIN: f32 = 5.0;

/// Keeps a miniature off the edge of its cascade, where the shader turns to the next.
const MINIATURE_MARGIN: f32 = 1.05;

/// The orthographic view of one cascade.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Cascade {
    right: Vec3,
    up: Vec3,
    towards_sun: Vec3,
    centre: Vec2,
    half_extent: f32,
    /// The depth range: the least and the most that a caster lies towards the sun.
    far: f32,
    near: f32,
}

/// The side in metres of a texel, in a cascade of this half extent.
fn texel_size(half_extent: f32) -> f32 {
    2.0 * half_extent / SHADOW_MAP_SIZE as f32
}

impl Cascade {
    fn around(head: Vec3, sun: Vec3, casters: Bounds, half_extent: f32) -> Self {
        let (right, up) = sun.any_orthonormal_pair();
        let step = SNAP_TEXELS * texel_size(half_extent);
        let centre = (Vec2::new(right.dot(head), up.dot(head)) / step).round() * step;
        let middle = sun.dot(casters.centre());
        let half = sun.abs().dot(casters.size() / 2.0) + DEPTH_MARGIN;
        Self {
            right,
            up,
            towards_sun: sun,
            centre,
            half_extent,
            far: middle - half,
            near: middle + half,
        }
    }

    /// The projection, for positions that are relative to `origin`. It has reverse-Z, as the views
    /// do.
    fn clip_from_world(&self, origin: Vec3) -> Mat4 {
        let row = |axis: Vec3, zero: f32, unit: f32| {
            axis.extend((axis.as_dvec3().dot(origin.as_dvec3()) - f64::from(zero)) as f32) / unit
        };
        Mat4::from_cols(
            row(self.right, self.centre.x, self.half_extent),
            row(self.up, self.centre.y, self.half_extent),
            row(self.towards_sun, self.far, self.near - self.far),
            Vec4::W,
        )
        .transpose()
    }

    /// The texels that a box covers, with a margin. `None` if it is outside the cascade.
    fn covered_rect(
        &self,
        CentredBox {
            centre,
            half_extents: half,
        }: CentredBox,
    ) -> Option<TexelRect> {
        let axes = [self.right, self.up];
        let middle =
            Vec2::from(axes.map(|axis| axis.dot(centre.into()))) - self.centre + self.half_extent;
        let radius = Vec2::from(axes.map(|axis| axis.abs().dot(half.into())));
        let map_size = Vec2::splat(SHADOW_MAP_SIZE as f32);
        let texels = |at: Vec2, margin: f32| {
            (at / texel_size(self.half_extent) + margin)
                .clamp(Vec2::ZERO, map_size)
                .as_uvec2()
        };
        let rect = TexelRect {
            min: texels(middle - radius, -DIRTY_RECT_MARGIN),
            max: texels(middle + radius, DIRTY_RECT_MARGIN),
        };
        rect.min.cmplt(rect.max).all().then_some(rect)
    }

    fn viewer(&self, rect: TexelRect, settings: &RenderSettings) -> Viewer {
        let middle = self.right * self.centre.x + self.up * self.centre.y;
        let corner = |texels: UVec2| {
            let at = texels.as_vec2() * texel_size(self.half_extent) - self.half_extent;
            middle + self.right * at.x + self.up * at.y
        };
        let [low, high] = [rect.min, rect.max].map(corner);
        let mut frustums = ArrayVec::new();
        if settings.culling {
            frustums.push(Frustum::new([
                (self.right, low),
                (-self.right, high),
                (self.up, low),
                (-self.up, high),
            ]));
        }
        let mut tolerance = LodTolerance::FULL_DETAIL;
        if settings.lod {
            tolerance.constant = texel_size(self.half_extent);
        }
        Viewer {
            frustums,
            position: middle.into(),
            tolerance,
            only_shadow_casters: true,
            clip_box: None,
            cull_box: None,
        }
    }
}

/// Where the cascades lie, as the shaders need it.
pub struct CascadePlacement {
    pub first_from_world: Mat4,
    /// The offset from the centre of each other cascade to that of the first, in the other one's
    /// clip space.
    pub shifts: [Vec2; CASCADES - 1],
    pub first_texel_size: f32,
}

/// The sun's cascaded shadow maps, which are cached between frames.
pub struct SunShadows {
    pub maps: Arc<ShadowMaps>,
    /// The colours of tinted glass. They have one texel while the level has none.
    pub tints: Arc<ShadowMaps>,
    cascades: [Option<Cascade>; CASCADES],
    /// For each cascade, the rectangle that is out of date.
    dirty_rects: [Option<TexelRect>; CASCADES],
    /// The bounds of all that has cast a shadow.
    caster_bounds: Bounds,
    /// The part of the level that the maps cover, while that is shown as a miniature.
    miniature: Option<Bounds>,
    towards_sun: Vec3,
}

impl SunShadows {
    pub fn new(context: &RenderContext) -> Result<Self> {
        let maps = ShadowMaps::new(context, "sun shadows", SHADOW_MAP_SIZE, CASCADES, None)?;
        Ok(Self {
            tints: ShadowMaps::new(context, "sun tints", 1, TINTED_CASCADES, Some(&maps))?,
            maps,
            cascades: [None; CASCADES],
            dirty_rects: [None; CASCADES],
            caster_bounds: Bounds::EMPTY,
            miniature: None,
            towards_sun: Vec3::ZERO,
        })
    }

    pub fn has_tints(&self) -> bool {
        self.tints.side == SHADOW_MAP_SIZE
    }

    /// Takes other tint maps, and returns the old ones. All cascades are drawn anew.
    pub fn replace_tints(&mut self, tints: Arc<ShadowMaps>) -> Arc<ShadowMaps> {
        self.cascades = [None; CASCADES];
        std::mem::replace(&mut self.tints, tints)
    }

    /// Discards all cascades, as for a new level, so that they are drawn anew round these casters.
    pub fn reset(&mut self, casters: Bounds) {
        self.cascades = [None; CASCADES];
        self.caster_bounds = casters;
    }

    /// Marks as dirty the texels of a box that a caster has entered or left.
    pub fn invalidate(&mut self, changed: CentredBox) {
        let bounds = changed.to_bounds();
        if !self.caster_bounds.encloses(bounds) {
            self.reset(self.caster_bounds.union(bounds.grown(DEPTH_GROWTH_MARGIN)));
        }
        for (cascade, dirty) in self.cascades.iter().zip(&mut self.dirty_rects) {
            if let Some(rect) = cascade.and_then(|cascade| cascade.covered_rect(changed)) {
                rect.add_to(dirty);
            }
        }
    }

    /// Recentres the cascades that the head has left, and adds what must be drawn to `redraws`.
    ///
    /// A `miniature` is all seen from about as far, so the first cascade holds the whole of it.
    pub fn update(
        &mut self,
        head: Vec3,
        sun: Vec3,
        miniature: Option<Bounds>,
        settings: &RenderSettings,
        redraws: &mut Vec<ShadowRedraw>,
    ) {
        if (miniature, sun) != (self.miniature, self.towards_sun) {
            self.miniature = miniature;
            self.towards_sun = sun;
            self.reset(self.caster_bounds);
        }
        let tints = self.has_tints().then_some(&self.tints);
        let full_rect = TexelRect::square(UVec2::ZERO, SHADOW_MAP_SIZE);
        for (index, cascade) in self.cascades.iter_mut().enumerate() {
            let wanted = match miniature {
                Some(miniature) => {
                    let widening = MINIATURE_MARGIN * HALF_EXTENTS[index] / HALF_EXTENTS[0];
                    Cascade::around(
                        miniature.centre(),
                        sun,
                        miniature,
                        widening * miniature.size().length() / 2.0,
                    )
                }
                None => Cascade::around(head, sun, self.caster_bounds, HALF_EXTENTS[index]),
            };
            let mut dirty = self.dirty_rects[index].take();
            cascade.take_if(|drawn| {
                drawn.centre.distance(wanted.centre) >= RECENTRE_THRESHOLD * drawn.half_extent
            });
            if cascade.is_none() {
                dirty = Some(full_rect);
            }
            let drawn = cascade.get_or_insert(wanted);
            if let Some(rect) = dirty
                && (miniature.is_none() || index == 0)
            {
                redraws.push(ShadowRedraw {
                    maps: self.maps.clone(),
                    tints: tints.filter(|_| index < TINTED_CASCADES).cloned(),
                    layer: index,
                    viewport: full_rect,
                    dirty_rect: rect,
                    clip_from_world: drawn.clip_from_world(head),
                    viewer: Viewer {
                        clip_box: miniature.map(CentredBox::from_bounds),
                        ..drawn.viewer(rect, settings)
                    },
                });
            }
        }
    }

    pub fn placement(&self, origin: Vec3) -> Option<CascadePlacement> {
        let [first, middle, widest, close_up] = self.cascades;
        let first = first?;
        Some(CascadePlacement {
            first_from_world: first.clip_from_world(origin),
            shifts: [middle?, widest?, close_up?]
                .map(|other| (first.centre - other.centre) / other.half_extent),
            first_texel_size: texel_size(first.half_extent),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_keeps_its_place_within_a_texel_wherever_the_head_is() {
        let sun = Vec3::new(0.3, 0.8, 0.5).normalize();
        let point = Vec3::new(1.234, 0.5, -2.1);
        let within_texel = |head: Vec3| {
            let cascade = Cascade::around(
                head,
                sun,
                Bounds::around(Vec3::ZERO, Vec3::splat(30.0)),
                16.0,
            );
            (cascade
                .clip_from_world(head)
                .transform_point3(point - head)
                .truncate()
                * SHADOW_MAP_SIZE as f32
                / 2.0)
                .fract_gl()
        };
        for head in [
            Vec3::new(0.003, 1.7, 0.0),
            Vec3::new(5.17, 1.2, -3.33),
            Vec3::new(-7.0, 4.01, 2.2),
        ] {
            assert!(within_texel(head).abs_diff_eq(within_texel(Vec3::ZERO), 1e-3));
        }
    }
}
