//! Builds the draw list, once for both eyes: frustum and occlusion culling of clusters, LOD
//! selection, instancing and sorting.

use std::ops::Range;

use glam::{Vec3, Vec4};

use super::item::{DrawItem, ItemSnapshot};
use super::level::{Drawable, GpuLevel, Lods};
use super::poses::LevelPoses;
use crate::level::AlphaMode;
use crate::render::bvh::{BvhNode, BvhVisitor};
use crate::render::frustum::{CentredBox, Viewer};
use crate::render::occlusion::OcclusionCuller;

/// All that is nearer than twice this many metres is one band of distance.
const NEAREST_BAND: f32 = 2.0;
/// The bits of an `f32` below its exponent.
const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// One cluster of one object, which is to be drawn.
#[derive(Clone, Copy)]
struct VisibleCluster {
    cluster: u32,
    drawable: u32,
    distance: f32,
    is_clipped: bool,
}

/// One instanced, indexed draw call.
#[derive(Clone)]
pub struct Draw {
    sort_key: u64,
    /// One of the drawables, which stands for the pipeline, material and mesh of all the instances.
    pub drawable: u32,
    pub indices: Range<u32>,
    pub instances: Range<u32>,
    /// Whether any of the instances reaches out of the clip box.
    pub is_clipped: bool,
}

/// A key that sorts opaque draws by pipeline and roughly front to back, and then blended ones back
/// to front.
fn draw_sort_key(drawable: &Drawable, distance: f32) -> u64 {
    if drawable.alpha == AlphaMode::Blend {
        return 1 << 63 | u64::from(!distance.to_bits());
    }
    // The exponent of a distance is a band that doubles in width, within which materials are kept
    // together.
    let band = distance.max(NEAREST_BAND).to_bits() >> MANTISSA_BITS;
    u64::from(drawable.pipeline) << 48 | u64::from(band) << 32 | u64::from(drawable.material)
}

/// One frame's draws. Its lists keep their capacity from frame to frame.
#[derive(Default)]
pub struct DrawList {
    visible: Vec<VisibleCluster>,
    pub draws: Vec<Draw>,
    /// The rows of each instance's transform, and its tint, whose w is negated if it moves.
    pub instances: Vec<[Vec4; 4]>,
}

impl DrawList {
    pub fn clear(&mut self) {
        self.draws.clear();
        self.instances.clear();
    }

    /// Adds the draws of one item for one viewer, in their order, and returns where they are in
    /// `draws`.
    pub fn gather(
        &mut self,
        ItemSnapshot { item, lods, .. }: &ItemSnapshot,
        poses: &LevelPoses,
        viewer: &Viewer,
        occlusion: Option<&OcclusionCuller>,
        origin: Vec3,
    ) -> Range<usize> {
        self.visible.clear();
        let level = &*item.geometry;
        let mut visitor = CullVisitor {
            item,
            level,
            lods,
            poses,
            viewer,
            occlusion,
            visible: &mut self.visible,
        };
        level.bvh.traverse(viewer.position, &mut visitor);
        for &drawable_index in &level.moving {
            visitor.visit(drawable_index);
        }
        let drawable = |visible: &VisibleCluster| &level.drawables[visible.drawable as usize];
        self.visible.sort_unstable_by_key(|visible| {
            (
                visible.cluster,
                drawable(visible).pipeline,
                visible.distance.to_bits(),
                visible.drawable,
            )
        });
        let share_a_draw = |a: &VisibleCluster, b: &VisibleCluster| {
            a.cluster == b.cluster
                && drawable(a).pipeline == drawable(b).pipeline
                && drawable(a).alpha != AlphaMode::Blend
        };
        let first_draw = self.draws.len();
        for batch in self.visible.chunk_by(share_a_draw) {
            let nearest = &batch[0];
            let first_instance = self.instances.len() as u32;
            self.instances.extend(
                batch
                    .iter()
                    .filter_map(|visible| item.pose(drawable(visible), poses))
                    .map(|posed| instance_data(&posed, item.is_in_place(), origin)),
            );
            let cluster = &lods.clusters[nearest.cluster as usize];
            self.draws.push(Draw {
                sort_key: draw_sort_key(drawable(nearest), nearest.distance),
                drawable: nearest.drawable,
                indices: cluster.first_index..cluster.first_index + cluster.index_count,
                instances: first_instance..self.instances.len() as u32,
                is_clipped: batch.iter().any(|visible| visible.is_clipped),
            });
        }
        self.draws[first_draw..].sort_unstable_by_key(|draw| {
            (
                draw.sort_key,
                draw.is_clipped,
                draw.drawable,
                draw.indices.start,
            )
        });
        self.merge_adjacent_draws(first_draw);
        first_draw..self.draws.len()
    }

    /// Merges the draws of one object's clusters that are adjacent in the index buffer.
    fn merge_adjacent_draws(&mut self, first_draw: usize) {
        let mut end = first_draw;
        for next in first_draw..self.draws.len() {
            let draw = self.draws[next].clone();
            let is_adjacent = |last: &&mut Draw| {
                (last.drawable, last.is_clipped) == (draw.drawable, draw.is_clipped)
                    && (last.instances.len(), draw.instances.len()) == (1, 1)
                    && last.indices.end == draw.indices.start
            };
            if let Some(last) = self.draws[first_draw..end].last_mut().filter(is_adjacent) {
                last.indices.end = draw.indices.end;
            } else {
                self.draws[end] = draw;
                end += 1;
            }
        }
        self.draws.truncate(end);
    }
}

/// A traversal of the BVH of objects, and then of each object's cluster hierarchy.
struct CullVisitor<'a> {
    item: &'a DrawItem,
    level: &'a GpuLevel,
    lods: &'a Lods,
    poses: &'a LevelPoses,
    viewer: &'a Viewer,
    occlusion: Option<&'a OcclusionCuller>,
    visible: &'a mut Vec<VisibleCluster>,
}

impl BvhVisitor for CullVisitor<'_> {
    fn should_enter(&mut self, node: &BvhNode) -> bool {
        let (mut size, mut bounds) = (node.max_item_size, node.bounds);
        if let Some(world_from_model) = &self.item.world_from_model {
            size *= Drawable::max_axis_scale(world_from_model);
            bounds = bounds.transformed(world_from_model);
        }
        !self.is_too_small(size, bounds) && self.is_visible(bounds)
    }

    fn visit(&mut self, drawable_index: u32) {
        let drawable = &self.level.drawables[drawable_index as usize];
        if (drawable.casts_shadow || !self.viewer.only_shadow_casters)
            && let Some(drawable) = self.item.pose(drawable, self.poses)
            && self.is_visible(drawable.bounds)
        {
            let root = self.lods.roots[drawable.mesh as usize];
            self.select_lod(drawable_index, &drawable, root, drawable.bounds);
        }
    }
}

impl CullVisitor<'_> {
    fn is_visible(&self, bounds: CentredBox) -> bool {
        self.viewer.is_visible(bounds)
            && self
                .occlusion
                .is_none_or(|occlusion| !occlusion.is_occluded(bounds))
    }

    /// Small-object culling: a whole object that is smaller than the LOD tolerance is left out. A
    /// piece of one would leave a hole.
    fn is_too_small(&self, size: f32, bounds: CentredBox) -> bool {
        size < self
            .viewer
            .tolerance
            .at(bounds.distance_to(self.viewer.position))
    }

    /// Selects the cluster if its error is within the tolerance, and otherwise descends to its
    /// visible children.
    fn select_lod(
        &mut self,
        drawable_index: u32,
        drawable: &Drawable,
        cluster_index: u32,
        bounds: CentredBox,
    ) {
        let (clusters, viewer) = (&self.lods.clusters, self.viewer);
        let cluster = &clusters[cluster_index as usize];
        let mut distance = bounds.distance_to(viewer.position);
        let tolerance = viewer.tolerance.at(distance);
        if cluster.children[0].is_none() || cluster.error * drawable.scale <= tolerance {
            if self.is_too_small(2.0 * drawable.bounds.half_extents.max_element(), bounds) {
                return;
            }
            if drawable.alpha == AlphaMode::Blend {
                distance = viewer.position.distance(bounds.centre);
            }
            self.visible.push(VisibleCluster {
                cluster: cluster_index,
                drawable: drawable_index,
                distance,
                is_clipped: viewer.needs_clipping(bounds),
            });
            return;
        }
        if let [Some(finer), None] = cluster.children {
            return self.select_lod(drawable_index, drawable, finer, bounds);
        }
        let transform = &drawable.world_from_mesh;
        for &child in cluster.children.iter().flatten() {
            let child_cluster = &clusters[child as usize];
            let bounds = CentredBox {
                centre: child_cluster.centre.into(),
                half_extents: child_cluster.half_extents.into(),
            }
            .transformed(transform);
            if self.is_visible(bounds) {
                self.select_lod(drawable_index, drawable, child, bounds);
            }
        }
    }
}

fn instance_data(drawable: &Drawable, is_in_place: bool, origin: Vec3) -> [Vec4; 4] {
    let world_from_mesh = &drawable.world_from_mesh;
    let translation = Vec3::from(world_from_mesh.translation) - origin;
    let row = |row| world_from_mesh.matrix3.row(row).extend(translation[row]);
    let mut tint = drawable.tint;
    if drawable.mover.is_some() || !is_in_place {
        tint.w = -tint.w;
    }
    [row(0), row(1), row(2), tint]
}
