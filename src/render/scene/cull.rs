//! Chooses what to draw, once for both eyes: which clusters are in the frustum, how fine, and in
//! what order.

use std::ops::Range;

use glam::{Vec3, Vec3A, Vec4};

use super::level::{Drawable, Lods};
use super::poses::Staged;
use crate::level::Alpha;
use crate::render::frustum::{CentredBox, Viewer};

/// All that is nearer than twice this many metres is one band of distance.
const NEAREST_BAND: f32 = 2.0;
/// The bits of an `f32` below its exponent.
const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// One cluster of one object, which is to be drawn.
#[derive(Clone, Copy)]
struct Visible {
    cluster: u32,
    drawable: u32,
    distance: f32,
    is_trimmed: bool,
}

#[derive(Clone)]
pub struct Draw {
    order: u64,
    /// One of those drawn, which stands for the pipeline, material and mesh of all.
    pub drawable: u32,
    pub cluster: u32,
    pub instances: Range<u32>,
    /// Some of them reach out of what is shown.
    pub is_trimmed: bool,
}

/// A key that sorts opaque draws by pipeline and roughly from the front, and then blended ones from
/// the back.
fn draw_order(drawable: &Drawable, distance: f32) -> u64 {
    if drawable.alpha == Alpha::Blend {
        return 1 << 63 | u64::from(!distance.to_bits());
    }
    // The exponent of a distance is a band that doubles in width, within which materials are kept
    // together.
    let band = distance.max(NEAREST_BAND).to_bits() >> MANTISSA_BITS;
    u64::from(drawable.pipeline) << 48 | u64::from(band) << 32 | u64::from(drawable.material)
}

/// One frame's draws. Its lists keep their room from frame to frame.
#[derive(Default)]
pub struct DrawList {
    visible: Vec<Visible>,
    pub draws: Vec<Draw>,
    /// The rows of each instance's transform, and its tint, whose w is negated if it moves.
    pub instances: Vec<[Vec4; 4]>,
}

impl DrawList {
    pub fn clear(&mut self) {
        self.draws.clear();
        self.instances.clear();
    }

    /// Adds the draws of one level for one viewer, in their order, and returns where they are in
    /// `draws`.
    pub fn gather(
        &mut self,
        Staged { level, lods, poses }: Staged,
        viewer: &Viewer,
        origin: Vec3,
    ) -> Range<usize> {
        self.visible.clear();
        for (number, drawable) in (0..).zip(&level.drawables) {
            if (drawable.casts_shadow || !viewer.only_shadow_casters)
                && let Some(drawable) = poses.of(drawable)
                && viewer.sees(drawable.bounds)
            {
                let descent = Descent {
                    lods,
                    viewer,
                    number,
                    drawable: &drawable,
                };
                descent.choose(
                    lods.roots[drawable.mesh as usize],
                    drawable.bounds,
                    &mut self.visible,
                );
            }
        }
        let drawable = |visible: &Visible| &level.drawables[visible.drawable as usize];
        self.visible.sort_unstable_by_key(|visible| {
            (
                visible.cluster,
                drawable(visible).pipeline,
                visible.distance.to_bits(),
                visible.drawable,
            )
        });
        let share_a_draw = |a: &Visible, b: &Visible| {
            a.cluster == b.cluster
                && drawable(a).pipeline == drawable(b).pipeline
                && drawable(a).alpha != Alpha::Blend
        };
        let first_draw = self.draws.len();
        for batch in self.visible.chunk_by(share_a_draw) {
            let nearest = &batch[0];
            let first_instance = self.instances.len() as u32;
            self.instances.extend(
                batch
                    .iter()
                    .filter_map(|visible| poses.of(drawable(visible)))
                    .map(|posed| instance_of(&posed, origin)),
            );
            self.draws.push(Draw {
                order: draw_order(drawable(nearest), nearest.distance),
                drawable: nearest.drawable,
                cluster: nearest.cluster,
                instances: first_instance..self.instances.len() as u32,
                is_trimmed: batch.iter().any(|visible| visible.is_trimmed),
            });
        }
        self.draws[first_draw..].sort_unstable_by_key(|draw| {
            (draw.order, draw.is_trimmed, draw.drawable, draw.cluster)
        });
        first_draw..self.draws.len()
    }
}

/// The way down one object's tree of clusters.
struct Descent<'a> {
    lods: &'a Lods,
    viewer: &'a Viewer,
    number: u32,
    drawable: &'a Drawable,
}

impl Descent<'_> {
    /// Takes the cluster if it is fine enough, and otherwise those of its children that can be
    /// seen.
    fn choose(&self, index: u32, bounds: CentredBox, visible: &mut Vec<Visible>) {
        let Self {
            lods,
            viewer,
            drawable,
            ..
        } = *self;
        let cluster = &lods.clusters[index as usize];
        let mut distance = bounds.distance_to(viewer.eye);
        let tolerance = viewer.tolerance.at(distance);
        if cluster.children[0].is_none() || cluster.error * drawable.scale <= tolerance {
            // A whole object that is smaller than the error allowed is left out. A piece of one
            // would leave a hole.
            if 2.0 * drawable.bounds.half.max_element() < tolerance {
                return;
            }
            if drawable.alpha == Alpha::Blend {
                distance = viewer.eye.distance(bounds.centre);
            }
            visible.push(Visible {
                cluster: index,
                drawable: self.number,
                distance,
                is_trimmed: viewer.trims(bounds),
            });
            return;
        }
        let is_split = cluster.children[1].is_some();
        for &child in cluster.children.iter().flatten() {
            let bounds = if is_split {
                self.bounds_of(child)
            } else {
                bounds
            };
            if viewer.sees(bounds) {
                self.choose(child, bounds, visible);
            }
        }
    }

    fn bounds_of(&self, index: u32) -> CentredBox {
        let cluster = &self.lods.clusters[index as usize];
        let transform = &self.drawable.world_from_mesh;
        CentredBox {
            centre: transform.transform_point3a(cluster.centre.into()),
            half: transform.matrix3.abs() * Vec3A::from(cluster.half),
        }
    }
}

fn instance_of(drawable: &Drawable, origin: Vec3) -> [Vec4; 4] {
    let world_from_mesh = &drawable.world_from_mesh;
    let translation = Vec3::from(world_from_mesh.translation) - origin;
    let row = |row| world_from_mesh.matrix3.row(row).extend(translation[row]);
    let mut tint = drawable.tint;
    if drawable.mover.is_some() {
        tint.w = -tint.w;
    }
    [row(0), row(1), row(2), tint]
}
