//! Chooses what to draw, once for both eyes: which clusters are in sight, how fine, and in what order.

use std::ops::Range;

use arrayvec::ArrayVec;
use glam::{Affine3A, Mat4, Vec3, Vec3A, Vec4};

use super::level::{Detail, Drawable, GpuLevel};
use super::view::View;
use crate::level::Alpha;

/// The simplifier's error, in pixels, that may pass. That is a bound which also counts shading, and few pixels near it.
const PIXEL_ERROR: f32 = 2.0;
/// The views are located once more after culling, and may have turned this far by then.
const LATE_TURN: f32 = 0.03;

/// Four planes that face inward, one in each lane.
#[derive(Clone, Copy)]
pub(super) struct Sides([Vec4; 4]);

impl Sides {
    /// From inward normals, each with a point on its plane.
    pub fn new(planes: [(Vec3, Vec3); 4]) -> Self {
        let [a, b, c, d] = planes.map(|(normal, point)| normal.extend(-normal.dot(point)));
        let lanes = Mat4::from_cols(a, b, c, d).transpose();
        Self([lanes.x_axis, lanes.y_axis, lanes.z_axis, lanes.w_axis])
    }

    fn touch(&self, centre: Vec3A, half: Vec3A) -> bool {
        let [x, y, z, offset] = self.0;
        let reach = x.abs() * half.x + y.abs() * half.y + z.abs() * half.z;
        (x * centre.x + y * centre.y + z * centre.z + offset + reach).cmpge(Vec4::ZERO).all()
    }
}

/// Who is looking.
pub(super) struct Sight {
    /// Something is drawn if it touches any of these, or if there are none.
    pub volumes: ArrayVec<Sides, 2>,
    pub eye: Vec3A,
    /// The error that may pass, as a constant and as a share of the distance.
    pub tolerance: (f32, f32),
    pub shadows: bool,
}

impl Sight {
    pub fn of_views(views: &[View], height: u32, culling: bool, lod: bool) -> Self {
        let sides = |view: &View| Sides::new(view.sides(LATE_TURN).map(|normal| (normal, view.pose.position)));
        let pixel = (views[0].tangents.w - views[0].tangents.z) / height as f32;
        Self {
            volumes: views.iter().filter(|_| culling).map(sides).collect(),
            eye: (views.iter().map(|view| view.pose.position).sum::<Vec3>() / views.len() as f32).into(),
            tolerance: if lod { (0.0, PIXEL_ERROR * pixel) } else { (-1.0, 0.0) },
            shadows: false,
        }
    }

    fn sees(&self, centre: Vec3A, half: Vec3A) -> bool {
        self.volumes.is_empty() || self.volumes.iter().any(|sides| sides.touch(centre, half))
    }
}

#[derive(Clone, Copy)]
struct Choice {
    cluster: u32,
    drawable: u32,
    distance: f32,
}

#[derive(Clone)]
pub(super) struct Draw {
    order: u64,
    /// One of those drawn, which stands for the pipeline, material and mesh of all.
    pub drawable: u32,
    pub cluster: u32,
    pub instances: Range<u32>,
}

/// One frame's draws. Its lists keep their room from frame to frame.
#[derive(Default)]
pub(super) struct DrawList {
    chosen: Vec<Choice>,
    pub draws: Vec<Draw>,
    /// The rows of each instance's transform.
    pub instances: Vec<[Vec4; 3]>,
}

impl DrawList {
    pub fn clear(&mut self) {
        self.draws.clear();
        self.instances.clear();
    }

    /// Adds the draws for one pass: opaque ones by state and from front to back, then blended ones from the back.
    pub fn gather(&mut self, level: &GpuLevel, detail: &Detail, sight: &Sight, origin: Vec3) -> Range<usize> {
        self.chosen.clear();
        for (index, drawable) in level.drawables.iter().enumerate() {
            if (drawable.casts_shadow || !sight.shadows) && sight.sees(drawable.centre, drawable.half) {
                let root = detail.roots[drawable.mesh as usize];
                self.choose(detail, sight, (index as u32, drawable), root, (drawable.centre, drawable.half));
            }
        }
        let drawable = |choice: &Choice| &level.drawables[choice.drawable as usize];
        self.chosen.sort_unstable_by_key(|choice| {
            (choice.cluster, drawable(choice).pipeline, choice.distance.to_bits(), choice.drawable)
        });
        let batched = |a: &Choice, b: &Choice| {
            a.cluster == b.cluster && drawable(a).pipeline == drawable(b).pipeline && drawable(a).alpha != Alpha::Blend
        };
        let first_draw = self.draws.len();
        for batch in self.chosen.chunk_by(batched) {
            let (nearest, first) = (&batch[0], self.instances.len() as u32);
            let Drawable { alpha, pipeline, material, .. } = *drawable(nearest);
            // The exponent of a distance is a band that doubles in width, within which materials are kept together.
            let band = u64::from(nearest.distance.max(2.0).to_bits() >> 23);
            let order = match alpha {
                Alpha::Blend => 1 << 63 | u64::from(!nearest.distance.to_bits()),
                _ => u64::from(pipeline) << 48 | band << 32 | u64::from(material),
            };
            self.instances.extend(batch.iter().map(|choice| rows(drawable(choice).world_from_mesh, origin)));
            self.draws.push(Draw {
                order,
                drawable: nearest.drawable,
                cluster: nearest.cluster,
                instances: first..self.instances.len() as u32,
            });
        }
        self.draws[first_draw..].sort_unstable_by_key(|draw| (draw.order, draw.drawable, draw.cluster));
        first_draw..self.draws.len()
    }

    fn choose(
        &mut self,
        detail: &Detail,
        sight: &Sight,
        (number, drawable): (u32, &Drawable),
        index: u32,
        (centre, half): (Vec3A, Vec3A),
    ) {
        let cluster = &detail.clusters[index as usize];
        let distance = ((sight.eye - centre).abs() - half).max(Vec3A::ZERO).length();
        let tolerance = sight.tolerance.0 + sight.tolerance.1 * distance;
        if cluster.children[0].is_none() || cluster.error * drawable.scale <= tolerance {
            // A whole object that is smaller than the error allowed is left out. A piece of one would leave a hole.
            let is_speck = 2.0 * drawable.half.max_element() < tolerance;
            let distance = if drawable.alpha == Alpha::Blend { sight.eye.distance(centre) } else { distance };
            self.chosen.extend((!is_speck).then_some(Choice { cluster: index, drawable: number, distance }));
            return;
        }
        for &child in cluster.children.iter().flatten() {
            let (inner, transform) = (&detail.clusters[child as usize], &drawable.world_from_mesh);
            let bounds = match cluster.children[1] {
                Some(_) => (
                    transform.transform_point3a(inner.centre.into()),
                    transform.matrix3.abs() * Vec3A::from(inner.half),
                ),
                None => (centre, half),
            };
            if sight.sees(bounds.0, bounds.1) {
                self.choose(detail, sight, (number, drawable), child, bounds);
            }
        }
    }
}

fn rows(world_from_mesh: Affine3A, origin: Vec3) -> [Vec4; 3] {
    let translation = Vec3::from(world_from_mesh.translation) - origin;
    [0, 1, 2].map(|row| world_from_mesh.matrix3.row(row).extend(translation[row]))
}
