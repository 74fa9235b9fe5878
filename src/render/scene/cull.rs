//! Builds the draw list, once for both eyes: frustum and occlusion culling of clusters, LOD
//! selection, instancing and sorting.

use std::f32::consts::PI;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3Swizzles};

use super::blend_order::{MAX_SORTED_DRAWS, Pane, back_to_front};
use super::drawable::Drawable;
use super::item::{DrawItem, ItemSnapshot};
use super::level::{GpuLevel, Lods};
use super::parts::Plane;
use super::pieces::Member;
use super::poses::LevelPoses;
use crate::level::AlphaMode;
use crate::math::rounding_error;
use crate::render::bvh::{BvhNode, BvhVisitor};
use crate::render::frustum::{CentredBox, Viewer};
use crate::render::occlusion::OcclusionCuller;

/// All that is nearer than twice this many metres is one band of distance.
const NEAREST_BAND: f32 = 2.0;
/// The bits of an `f32` below its exponent.
const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// A draw is in the depth prepass if its triangles cover about this many steradians each. Smaller
/// ones cost more to draw twice than their pixels do.
const MIN_PREPASS_TRIANGLE: f32 = 5e-4;
/// Each depth layer is nearer by this share of its distance.
const DEPTH_LAYER_STEP: f32 = 5e-5;

/// An instance in the vertex stream. `Vertex` in shaders/material.wgsl describes the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GpuInstance {
    rows: [[f32; 4]; 3],
    tint: [f32; 4],
    depth_scale: f32,
    seed: u32,
}

/// One cluster of one object, which is to be drawn.
#[derive(Clone, Copy)]
struct VisibleCluster {
    cluster: u32,
    drawable: u32,
    distance: f32,
    /// About how much of the view the cluster can cover, in steradians.
    solid_angle: f32,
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
    /// Whether the draw's depth is drawn before any colour, so that what it hides is never shaded.
    pub is_in_prepass: bool,
    /// Whether `indices` are those of the level's whole meshes, whatever LODs the frame has.
    pub is_of_whole_mesh: bool,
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
    /// The drawables, in order, that the BVH no longer describes, since a node was taken from them.
    disturbed: Vec<u32>,
    pub draws: Vec<Draw>,
    pub instances: Vec<GpuInstance>,
    /// About how many triangles occlusion culling has left out.
    pub occluded_triangles: u64,
    /// The blended draws that are being sorted, and their panes.
    unsorted: Vec<Draw>,
    panes: Vec<Pane>,
}

impl DrawList {
    pub fn clear(&mut self) {
        self.draws.clear();
        self.instances.clear();
        self.occluded_triangles = 0;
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
        self.disturbed.clear();
        if item.is_in_place() {
            let pieces = poses.taken.iter().flat_map(|it| level.pieces.of_node(it.0));
            self.disturbed.extend(pieces.map(|piece| piece.drawable));
            self.disturbed.sort_unstable();
            self.disturbed.dedup();
        }
        let mut visitor = CullVisitor {
            disturbed: &self.disturbed,
            item,
            level,
            lods,
            poses,
            viewer,
            occlusion,
            visible: &mut self.visible,
            occluded_triangles: &mut self.occluded_triangles,
        };
        level.bvh.traverse(viewer.position, &mut visitor);
        for &drawable_index in &level.moving {
            visitor.visit(drawable_index);
        }
        for &index in &self.disturbed {
            if level.drawables[index as usize].node.is_some() {
                visitor.add_drawable(index);
            }
        }
        let drawable = |visible: &VisibleCluster| &level.drawables[visible.drawable as usize];
        self.visible.sort_unstable_by_key(|visible| {
            (
                visible.cluster,
                drawable(visible).pipeline,
                drawable(visible).depth_layer,
                visible.distance.to_bits(),
                visible.drawable,
            )
        });
        let share_a_draw = |a: &VisibleCluster, b: &VisibleCluster| {
            a.cluster == b.cluster
                && drawable(a).pipeline == drawable(b).pipeline
                && drawable(a).depth_layer == drawable(b).depth_layer
                && drawable(a).alpha != AlphaMode::Blend
        };
        let first_draw = self.draws.len();
        for batch in self.visible.chunk_by(share_a_draw) {
            let nearest = &batch[0];
            let first_instance = self.instances.len() as u32;
            self.instances.extend(batch.iter().filter_map(|visible| {
                let posed = item.pose(drawable(visible), poses)?;
                Some(instance_data(
                    &posed,
                    visible.drawable,
                    item.is_in_place(),
                    origin,
                ))
            }));
            let cluster = &lods.clusters[nearest.cluster as usize];
            self.draws.push(Draw {
                sort_key: draw_sort_key(drawable(nearest), nearest.distance),
                drawable: nearest.drawable,
                indices: cluster.first_index..cluster.first_index + cluster.index_count,
                instances: first_instance..self.instances.len() as u32,
                is_clipped: batch.iter().any(|visible| visible.is_clipped),
                is_of_whole_mesh: false,
                is_in_prepass: drawable(nearest).alpha == AlphaMode::Opaque && {
                    let solid_angle: f32 = batch.iter().map(|visible| visible.solid_angle).sum();
                    let triangles = batch.len() * cluster.index_count as usize / 3;
                    solid_angle >= MIN_PREPASS_TRIANGLE * triangles as f32
                },
            });
        }
        for at in 0..self.disturbed.len() {
            self.add_broken_batch(level, self.disturbed[at], poses, viewer, origin);
        }
        self.draws[first_draw..].sort_unstable_by_key(|draw| {
            (
                draw.sort_key,
                draw.is_clipped,
                draw.drawable,
                draw.indices.start,
            )
        });
        if !viewer.only_shadow_casters {
            self.order_panes(first_draw, item, poses, viewer.position.into());
        }
        self.merge_adjacent_draws(first_draw);
        first_draw..self.draws.len()
    }

    /// Draws a batch that has lost members, without LODs: each run of those that are left, and each of
    /// the others where it is now.
    fn add_broken_batch(
        &mut self,
        level: &GpuLevel,
        index: u32,
        poses: &LevelPoses,
        viewer: &Viewer,
        origin: Vec3,
    ) {
        let batch = &level.drawables[index as usize];
        if viewer.only_shadow_casters && !batch.casts_shadow {
            return;
        }
        let whole = &level.whole_meshes;
        let first_index = whole.clusters[whole.roots[batch.mesh as usize] as usize].first_index;
        let is_in_place = |member: &Member| poses.taken_pose(member.node).is_none();
        for run in level
            .pieces
            .members(batch)
            .chunk_by(|a, b| is_in_place(a) && is_in_place(b))
        {
            let mut posed = batch.clone();
            match poses.taken_pose(run[0].node) {
                None => {}
                Some(None) => continue,
                Some(Some(world_from_rest)) => {
                    posed.bounds = run[0].bounds;
                    posed.loosen(&world_from_rest);
                }
            }
            if !viewer.is_visible(posed.bounds) {
                continue;
            }
            let instance = self.instances.len() as u32;
            self.instances
                .push(instance_data(&posed, index, true, origin));
            self.draws.push(Draw {
                sort_key: draw_sort_key(batch, posed.bounds.distance_to(viewer.position)),
                drawable: index,
                indices: first_index + run[0].indices.start
                    ..first_index + run[run.len() - 1].indices.end,
                instances: instance..instance + 1,
                is_clipped: viewer.needs_clipping(posed.bounds),
                is_in_prepass: false,
                is_of_whole_mesh: true,
            });
        }
    }

    /// Corrects the order of the nearest blended draws, which are the last, by their planes.
    fn order_panes(
        &mut self,
        first_draw: usize,
        item: &DrawItem,
        poses: &LevelPoses,
        viewer: Vec3,
    ) {
        let level = &*item.geometry;
        let drawable = |draw: &Draw| &level.drawables[draw.drawable as usize];
        let nearest = self.draws[first_draw..].iter().rev().take(MAX_SORTED_DRAWS);
        let count = nearest
            .take_while(|draw| drawable(draw).alpha == AlphaMode::Blend)
            .count();
        self.unsorted.clear();
        self.unsorted
            .extend(self.draws.drain(self.draws.len() - count..));
        self.panes.clear();
        self.panes.extend(self.unsorted.iter().filter_map(|draw| {
            let posed = item.pose(drawable(draw), poses)?;
            let transform = posed.world_from_mesh;
            let plane = level.planes[posed.mesh as usize].map(|plane| Plane {
                point: transform.transform_point3(plane.point),
                normal: (transform.matrix3.inverse().transpose() * plane.normal)
                    .normalize_or_zero(),
            });
            Some(Pane::new(posed.bounds, plane, posed.depth_layer, viewer))
        }));
        back_to_front(&self.panes, |index| {
            self.draws.push(self.unsorted[index].clone())
        });
    }

    /// Merges the draws of one object's clusters that are adjacent in the index buffer.
    fn merge_adjacent_draws(&mut self, first_draw: usize) {
        let mut end = first_draw;
        for next in first_draw..self.draws.len() {
            let draw = self.draws[next].clone();
            let is_adjacent = |last: &&mut Draw| {
                (last.drawable, last.is_clipped, last.is_in_prepass)
                    == (draw.drawable, draw.is_clipped, draw.is_in_prepass)
                    && (last.instances.len(), draw.instances.len()) == (1, 1)
                    && last.indices.end == draw.indices.start
                    && !draw.is_of_whole_mesh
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
    disturbed: &'a [u32],
    viewer: &'a Viewer,
    occlusion: Option<&'a OcclusionCuller>,
    visible: &'a mut Vec<VisibleCluster>,
    occluded_triangles: &'a mut u64,
}

impl BvhVisitor for CullVisitor<'_> {
    fn should_enter(&mut self, node: &BvhNode) -> bool {
        let (mut size, mut bounds) = (node.max_item_size, node.bounds);
        if let Some(world_from_model) = &self.item.world_from_model {
            size *= crate::math::max_axis_scale(world_from_model);
            bounds = bounds.transformed(world_from_model);
        }
        let triangles = u64::from(node.item_count) * self.level.mean_triangles;
        !self.is_too_small(size, bounds) && self.is_visible(bounds, triangles)
    }

    fn visit(&mut self, drawable_index: u32) {
        if self.disturbed.binary_search(&drawable_index).is_err() {
            self.add_drawable(drawable_index);
        }
    }
}

impl CullVisitor<'_> {
    fn add_drawable(&mut self, drawable_index: u32) {
        let drawable = &self.level.drawables[drawable_index as usize];
        if (drawable.casts_shadow || !self.viewer.only_shadow_casters)
            && let Some(drawable) = self.item.pose(drawable, self.poses)
            && self.is_visible(drawable.bounds, self.level.mean_triangles)
        {
            let root = self.lods.roots[drawable.mesh as usize];
            self.select_lod(drawable_index, &drawable, root, drawable.bounds);
        }
    }

    /// Whether a box with about this many triangles in it may be seen.
    fn is_visible(&mut self, bounds: CentredBox, triangles: u64) -> bool {
        if !self.viewer.is_visible(bounds) {
            return false;
        }
        let is_occluded = self.occlusion.is_some_and(|it| it.is_occluded(bounds));
        *self.occluded_triangles += triangles * u64::from(is_occluded);
        !is_occluded
    }

    /// Small-object culling: a whole object that is smaller than a pixel is left out. A piece of one
    /// would leave a hole.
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
            let size = 2.0 * bounds.half_extents;
            let solid_angle = ((size * size.yzx()).max_element() / (distance * distance)).min(PI);
            if drawable.alpha == AlphaMode::Blend {
                distance = viewer.position.distance(bounds.centre);
            }
            self.visible.push(VisibleCluster {
                cluster: cluster_index,
                drawable: drawable_index,
                distance,
                solid_angle,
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
            if self.is_visible(bounds, u64::from(child_cluster.index_count / 3)) {
                self.select_lod(drawable_index, drawable, child, bounds);
            }
        }
    }
}

fn instance_data(drawable: &Drawable, index: u32, is_in_place: bool, origin: Vec3) -> GpuInstance {
    let world_from_mesh = &drawable.world_from_mesh;
    let translation = Vec3::from(world_from_mesh.translation) - origin;
    let row = |row| world_from_mesh.matrix3.row(row).extend(translation[row]);
    let mut tint = drawable.tint;
    if drawable.is_unbaked || !is_in_place {
        tint.w = -tint.w;
    }
    // Far from the level's middle, rounding alone parts flush faces by more than the step.
    let step = DEPTH_LAYER_STEP + rounding_error(origin, 0.0);
    GpuInstance {
        rows: [0, 1, 2].map(|index| row(index).into()),
        tint: tint.into(),
        depth_scale: 1.0 + step * f32::from(drawable.depth_layer),
        seed: index,
    }
}
