//! The lamps' shadow maps. Each lamp looks along the six axes, into the same square of six layers.
//! Those that matter most to the player have the largest squares, and a map is drawn again only
//! when its lamp changes square, or where something has moved.

use std::sync::Arc;

use arrayvec::ArrayVec;
use glam::{BVec3, Mat4, UVec2, Vec2, Vec3, Vec4};

use super::depth_maps::{DepthMaps, Redraw, ShadowPatch};
use crate::error::Result;
use crate::light::Lamp;
use crate::math::Bounds;
use crate::render::frustum::{CentredBox, Frustum, LodTolerance, Viewer};
use crate::render::pass::Pass;
use crate::settings::RenderSettings;

/// How many lamps are drawn at a time.
pub const MOST_LAMPS: usize = 256;
/// The rank at which each size of square ends, and its side in texels.
const SIZES: [(usize, u32); 4] = [(6, 512), (22, 256), (70, 128), (MOST_LAMPS, 64)];
/// Where no light is baked, lamps are drawn this many times as far.
pub const UNBAKED_REACH: f32 = 2.0;
const SIDES: usize = 6;
/// shaders/lamps.wgsl has these two as well: the nearest that casts a shadow, in metres, and the
/// texels round a square that are there for the filter.
const NEAR: f32 = 0.01;
const BORDER: f32 = 2.0;
/// A lamp takes another's square once it matters this many times as much, so they don't go to and
/// fro.
const RIVALRY: f32 = 1.5;
const SIDES_A_FRAME: usize = 18;

/// The squares lie along a Z-order curve, so that a few lamps need only a small image.
fn square_of(rank: usize) -> ShadowPatch {
    let mut texels_before = 0;
    let mut first = 0;
    let mut own_side = 0;
    for (end, side) in SIZES {
        texels_before += (rank.clamp(first, end) - first) as u32 * side * side;
        if (first..end).contains(&rank) {
            own_side = side;
        }
        first = end;
    }
    let even_bits = |bits: u32| (0..16).map(|bit| (bits >> (2 * bit) & 1) << bit).sum();
    let corner = UVec2::new(even_bits(texels_before), even_bits(texels_before >> 1));
    ShadowPatch::square(corner, own_side)
}

/// One of a lamp's six views.
#[derive(Clone, Copy)]
struct LampView {
    position: Vec3,
    right: Vec3,
    up: Vec3,
    ahead: Vec3,
    square: ShadowPatch,
}

impl LampView {
    fn new(lamp: &Lamp, side: usize, square: ShadowPatch) -> Self {
        let axis = |step: usize| Vec3::AXES[(side / 2 + step) % 3];
        Self {
            position: lamp.position,
            right: axis(1),
            up: axis(2),
            ahead: if side.is_multiple_of(2) {
                axis(0)
            } else {
                -axis(0)
            },
            square,
        }
    }

    fn middle(&self) -> Vec2 {
        (self.square.min + self.square.max).as_vec2() / 2.0
    }

    /// The texels from the middle to where the next side's view begins.
    fn half(&self) -> f32 {
        (self.square.max.x - self.square.min.x) as f32 / 2.0 - BORDER
    }

    fn clip_from_world(&self, origin: Vec3) -> Mat4 {
        let row = |axis: Vec3| axis.extend(axis.dot(origin - self.position));
        let zoom = self.half() / (self.half() + BORDER);
        let rows = [
            row(self.right) * zoom,
            row(self.up) * zoom,
            Vec4::W * NEAR,
            row(self.ahead),
        ];
        Mat4::from_cols_array_2d(&rows.map(Vec4::into)).transpose()
    }

    fn frustum(&self, patch: ShadowPatch) -> Frustum {
        let [low, high] =
            [patch.min, patch.max].map(|at| (at.as_vec2() - self.middle()) / self.half());
        let normals = [
            self.right - self.ahead * low.x,
            self.ahead * high.x - self.right,
            self.up - self.ahead * low.y,
            self.ahead * high.y - self.up,
        ];
        Frustum::new(normals.map(|normal| (normal, self.position)))
    }

    /// The texels that a box covers, with a margin. `None` if it is out of view.
    fn patch_under(&self, place: CentredBox) -> Option<ShadowPatch> {
        if !self.frustum(self.square).touches(place) {
            return None;
        }
        let mut min = Vec2::INFINITY;
        let mut max = Vec2::NEG_INFINITY;
        for corner in 0..8 {
            let is_high = BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0);
            let half = Vec3::from(place.half);
            let offset =
                Vec3::from(place.centre) + Vec3::select(is_high, half, -half) - self.position;
            let depth = offset.dot(self.ahead);
            if depth < NEAR {
                return Some(self.square);
            }
            let across = Vec2::new(offset.dot(self.right), offset.dot(self.up));
            let texel = self.middle() + across * (self.half() / depth);
            min = min.min(texel - BORDER);
            max = max.max(texel + BORDER);
        }
        let [min, max] = [min, max].map(|at| at.as_uvec2().clamp(self.square.min, self.square.max));
        min.cmplt(max).all().then_some(ShadowPatch { min, max })
    }
}

/// All that a lamp can light.
fn lit_by(lamp: &Lamp) -> CentredBox {
    let far = lamp.range().min(lamp.reach * UNBAKED_REACH).min(1e12);
    CentredBox::of(Bounds::around(lamp.position, Vec3::splat(far)))
}

struct Ranked {
    lamp: Lamp,
    importance: f32,
    /// Its square shows its own shadows, if perhaps not the latest.
    has_maps: bool,
    stale: [Option<ShadowPatch>; SIDES],
}

pub struct LampShadows {
    pub maps: Arc<DepthMaps>,
    ranked: Vec<Ranked>,
    /// One for each of the first ranks.
    squares: Vec<ShadowPatch>,
    /// The rank whose turn it is to catch up with what has moved.
    turn: usize,
}

impl LampShadows {
    pub fn new(pass: &Pass, lamps: &[Lamp], head: Vec3) -> Result<Self> {
        let mut ranked = Vec::from_iter(lamps.iter().map(|&lamp| Ranked {
            lamp,
            importance: lamp.importance_at(head),
            has_maps: false,
            stale: [None; SIDES],
        }));
        ranked.sort_by(|a, b| b.importance.total_cmp(&a.importance));
        let squares = Vec::from_iter((0..lamps.len().min(MOST_LAMPS)).map(square_of));
        let side = squares.iter().map(|square| square.max.max_element()).max();
        Ok(Self {
            maps: DepthMaps::new(pass, "lamp shadows", side.unwrap_or(1), SIDES)?,
            ranked,
            squares,
            turn: 0,
        })
    }

    /// The lamps that have a square, with it if it has been drawn.
    pub fn lamps(&self) -> impl Iterator<Item = (&Lamp, Option<ShadowPatch>)> + Clone {
        let all = self.ranked.iter().zip(&self.squares);
        all.map(|(one, square)| (&one.lamp, one.has_maps.then_some(*square)))
    }

    /// Something has come into this box, or has left it.
    pub fn disturb(&mut self, place: CentredBox) {
        for (one, &square) in self.ranked.iter_mut().zip(&self.squares) {
            if !one.has_maps || !lit_by(&one.lamp).touches(place) {
                continue;
            }
            for (side, stale) in one.stale.iter_mut().enumerate() {
                if let Some(patch) = LampView::new(&one.lamp, side, square).patch_under(place) {
                    patch.add_to(stale);
                }
            }
        }
    }

    /// Lets one lamp take a larger square from another. Returns their ranks.
    fn promote_one(&mut self) -> Option<[usize; 2]> {
        let by_importance = |a: &usize, b: &usize| {
            self.ranked[*a]
                .importance
                .total_cmp(&self.ranked[*b].importance)
        };
        let count = self.ranked.len();
        let pair_across = |(end, _): (usize, u32)| {
            let challenger = (end..count).max_by(by_importance)?;
            let holder = (0..end).min_by(by_importance)?;
            let wins =
                self.ranked[challenger].importance > RIVALRY * self.ranked[holder].importance;
            wins.then_some([holder, challenger])
        };
        let [holder, challenger] = SIZES.into_iter().find_map(pair_across)?;
        self.ranked.swap(holder, challenger);
        self.ranked[holder].has_maps = false;
        self.ranked[challenger].has_maps = false;
        Some([holder, challenger])
    }

    fn redraw(
        &mut self,
        rank: usize,
        origin: Vec3,
        settings: &RenderSettings,
        due: &mut Vec<Redraw>,
    ) {
        let Some(&square) = self.squares.get(rank) else {
            return;
        };
        let one = &mut self.ranked[rank];
        if !one.has_maps {
            one.has_maps = true;
            one.stale = [Some(square); SIDES];
        }
        for (side, stale) in one.stale.iter_mut().enumerate() {
            let Some(patch) = stale.take() else { continue };
            let view = LampView::new(&one.lamp, side, square);
            let mut viewer = Viewer {
                frustums: ArrayVec::new(),
                eye: view.position.into(),
                tolerance: LodTolerance::FULL_DETAIL,
                only_shadow_casters: true,
                shown: None,
                within: None,
            };
            if settings.culling {
                viewer.frustums.push(view.frustum(patch));
                viewer.within = Some(lit_by(&one.lamp));
            }
            if settings.lod {
                viewer.tolerance = LodTolerance {
                    anywhere: 0.0,
                    per_metre_away: 0.5 / view.half(),
                };
            }
            due.push(Redraw {
                maps: self.maps.clone(),
                layer: side,
                viewport: square,
                patch,
                clip_from_world: view.clip_from_world(origin),
                viewer,
            });
        }
    }

    /// Gives the squares to the lamps that now matter most, and adds what must be drawn. Unless it
    /// `is_patient`, that is spread over frames.
    pub fn follow(
        &mut self,
        head: Vec3,
        settings: &RenderSettings,
        is_patient: bool,
        due: &mut Vec<Redraw>,
    ) {
        for one in &mut self.ranked {
            one.importance = one.lamp.importance_at(head);
        }
        while is_patient && self.promote_one().is_some() {}
        let promoted = self.promote_one();
        if !settings.lamp_shadows {
            return;
        }
        let most = if is_patient {
            usize::MAX
        } else {
            due.len() + SIDES_A_FRAME
        };
        // At once, or they would be dark for a frame.
        for rank in promoted.into_iter().flatten() {
            self.redraw(rank, head, settings, due);
        }
        let count = self.squares.len();
        for rank in 0..count {
            if !self.ranked[rank].has_maps && due.len() < most {
                self.redraw(rank, head, settings, due);
            }
        }
        for _ in 0..count {
            if due.len() < most {
                self.redraw(self.turn, head, settings, due);
                self.turn = (self.turn + 1) % count;
            }
        }
    }
}

#[test]
fn no_two_squares_overlap_and_all_fit_a_texture_that_every_gpu_has() {
    let squares = Vec::from_iter((0..MOST_LAMPS).map(square_of));
    for (rank, one) in squares.iter().enumerate() {
        assert!(one.min.cmplt(one.max).all() && one.max.max_element() <= 2048);
        for other in &squares[..rank] {
            assert!(one.min.cmpge(other.max).any() || one.max.cmple(other.min).any());
        }
    }
}
