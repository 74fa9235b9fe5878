//! The software rasteriser for occluders, and the coarse inverse-depth buffer that it fills for
//! each eye.

use arrayvec::ArrayVec;
use glam::{Affine3A, Mat3A, Vec2, Vec3A, Vec3Swizzles, Vec4, Vec4Swizzles};

use super::occluders::{Occluder, Occluders};
use crate::math::rounding_error;
use crate::render::bvh::{BvhNode, BvhVisitor};
use crate::render::frustum::{CentredBox, LATE_LATCH_MARGIN};
use crate::render::view::{NEAR, View};

/// A coverage mask for one row of the buffer, with a bit for each cell.
type RowMask = u128;
const RESOLUTION: usize = RowMask::BITS as usize;
type CoverageMask = [RowMask; RESOLUTION];
/// An occluder counts as this many metres farther off, so that it hides neither itself nor a poster
/// on it.
const DEPTH_BIAS: f32 = 0.02;
/// An occluder is not worth rasterising if its area is under this fraction of its distance's
/// square.
const MIN_SOLID_ANGLE: f32 = 0.004;

/// The mask of the cell that holds `x`, and of all cells to its right.
#[inline]
fn mask_from(x: f32) -> RowMask {
    RowMask::MAX.unbounded_shl(x as u32)
}

/// The x at which the line through an edge reaches this y.
fn x_at([low, high]: [Vec2; 2], y: f32) -> f32 {
    low.x + (y - low.y) * (high.x - low.x) / (high.y - low.y)
}

/// Conservative rasterisation: sets every cell that a convex polygon touches.
fn rasterise_conservatively(polygon: &[Vec2], cells: &mut CoverageMask) {
    let ys = polygon.iter().map(|corner| corner.y);
    let first = ys.clone().fold(f32::MAX, f32::min) as usize;
    let end = ((ys.fold(f32::MIN, f32::max) + 1.0) as usize).min(RESOLUTION);
    for (row, cells) in cells.iter_mut().enumerate().take(end).skip(first) {
        let (bottom, top) = (row as f32, row as f32 + 1.0);
        let (mut left, mut right) = (f32::MAX, f32::MIN);
        let mut previous = polygon[polygon.len() - 1];
        for &corner in polygon {
            let edge @ [low, high] = if previous.y < corner.y {
                [previous, corner]
            } else {
                [corner, previous]
            };
            previous = corner;
            if low.y <= top && high.y >= bottom {
                let entry_x = if low.y < bottom {
                    x_at(edge, bottom)
                } else {
                    low.x
                };
                let exit_x = if high.y > top {
                    x_at(edge, top)
                } else {
                    high.x
                };
                left = left.min(entry_x).min(exit_x);
                right = right.max(entry_x).max(exit_x);
            }
        }
        *cells |= mask_from(left) & !mask_from(right + 1.0);
    }
}

/// One eye's occlusion buffer. Its clip space is homogeneous: z is the depth, and x and y are cell
/// coordinates times that depth.
struct OcclusionBuffer {
    eye: Vec3A,
    clip_from_world: Mat3A,
    /// The length of the longest ray within the buffer's frustum to a depth of 1.
    max_ray_length: f32,
    /// For each cell, the reciprocal of a depth beyond which nothing in it can be seen.
    inverse_depth: Box<[[f32; RESOLUTION]; RESOLUTION]>,
}

impl OcclusionBuffer {
    fn new() -> Self {
        Self {
            eye: Vec3A::ZERO,
            clip_from_world: Mat3A::IDENTITY,
            max_ray_length: 1.0,
            inverse_depth: Box::new([[0.0; RESOLUTION]; RESOLUTION]),
        }
    }

    /// Clears the buffer and sets its projection, which is widened for the turn that late latching
    /// may add.
    fn begin(&mut self, view: &View) {
        let max_tangent = view.tangents.abs().max_element();
        let margin = LATE_LATCH_MARGIN * (1.0 + 2.0 * max_tangent * max_tangent);
        let (low, high) = (view.tangents.xz() - margin, view.tangents.yw() + margin);
        let cells_per_tangent = RESOLUTION as f32 / (high - low);
        let clip_from_view = Mat3A::from_cols(
            Vec3A::X * cells_per_tangent.x,
            Vec3A::Y * cells_per_tangent.y,
            (low * cells_per_tangent).extend(-1.0).into(),
        );
        self.clip_from_world =
            clip_from_view * Affine3A::from_quat(view.pose.rotation.inverse()).matrix3;
        self.eye = view.pose.position.into();
        self.max_ray_length = low.abs().max(high.abs()).extend(1.0).length();
        self.inverse_depth.fill([0.0; RESOLUTION]);
    }

    /// Clips an edge or a planar quad to the near plane, and projects it to cell coordinates.
    fn clip_and_project(&self, corners: &[Vec3A]) -> ArrayVec<Vec2, 6> {
        let to_clip = |corner: Vec3A| self.clip_from_world * (corner - self.eye);
        let mut points = ArrayVec::new();
        let mut previous = to_clip(corners[corners.len() - 1]);
        for corner in corners.iter().copied().map(to_clip) {
            if (corner.z < NEAR) != (previous.z < NEAR) {
                points.push(
                    previous
                        .lerp(corner, (NEAR - previous.z) / (corner.z - previous.z))
                        .xy()
                        / NEAR,
                );
            }
            if corner.z >= NEAR {
                points.push(corner.xy() / corner.z);
            }
            previous = corner;
        }
        points
    }

    /// Inner-conservative scanline fill: the cells of each row that are wholly within an outline,
    /// all the way through the slab that it sweeps when moved by `extrusion`.
    ///
    /// It uses the even-odd rule: a point is inside if an odd number of edges are farther away in
    /// its row. Edges behind the near plane never are, so a clipped outline needs no closing.
    fn inner_coverage(
        &self,
        edges: &[[Vec3A; 2]],
        extrusion: Vec3A,
        is_nearer_rightwards: bool,
    ) -> CoverageMask {
        let mut inside = [0; RESOLUTION];
        let mut crossed = [0; RESOLUTION];
        let flip = if is_nearer_rightwards {
            0
        } else {
            RowMask::MAX
        };
        for &[from, to] in edges {
            let edge = self.clip_and_project(&[from, to]);
            // An edge that the near plane clips has its clipped end twice.
            if let Some(low) = edge.iter().copied().min_by(|a, b| a.y.total_cmp(&b.y))
                && let Some(high) = edge.iter().copied().max_by(|a, b| a.y.total_cmp(&b.y))
            {
                let [first, end] = [low, high].map(|end| ((end.y + 0.5) as usize).min(RESOLUTION));
                for (row, cells) in (first..).zip(&mut inside[first..end]) {
                    *cells ^= mask_from(x_at([low, high], row as f32 + 0.5)) ^ flip;
                }
            }
            if extrusion == Vec3A::ZERO {
                rasterise_conservatively(&edge, &mut crossed);
            } else {
                let rim = self.clip_and_project(&[from, to, to + extrusion, from + extrusion]);
                rasterise_conservatively(&rim, &mut crossed);
            }
        }
        std::array::from_fn(|row| inside[row] & !crossed[row])
    }

    fn rasterise(&mut self, occluder: &Occluder, edges: &[[Vec3A; 2]]) {
        let height_over_back = occluder.normal.dot(self.eye - occluder.point);
        let clearance = (height_over_back - occluder.thickness).max(-height_over_back);
        // The near plane may cut a hole in an occluder that is this close.
        if clearance <= 1.5 * NEAR * self.max_ray_length {
            return;
        }
        let farthest = clearance + occluder.thickness;
        let bias = DEPTH_BIAS + rounding_error(self.eye.into(), farthest);
        let inward = occluder.normal * -height_over_back.signum() / (farthest + bias);
        // A plane's inverse depth is linear in x and y, and each cell takes that of its farthest
        // corner.
        let plane = self.clip_from_world.inverse().transpose() * inward;
        let at_first_cell = plane.z + plane.x.min(0.0) + plane.y.min(0.0);
        let coverage = self.inner_coverage(
            edges,
            occluder.normal * occluder.boundary_thickness,
            plane.x > 0.0,
        );
        for (y, (row, mut cells)) in self.inverse_depth.iter_mut().zip(coverage).enumerate() {
            let at_first_cell = at_first_cell + plane.y * y as f32;
            while cells != 0 {
                let start = cells.trailing_zeros();
                let end = start + (cells >> start).trailing_ones();
                cells &= RowMask::MAX.unbounded_shl(end);
                for (x, stored) in (start as i32..).zip(&mut row[start as usize..end as usize]) {
                    let inverse_depth = at_first_cell + plane.x * x as f32;
                    *stored = if inverse_depth > *stored {
                        inverse_depth
                    } else {
                        *stored
                    };
                }
            }
        }
    }

    /// Whether a box lies wholly behind the eye.
    fn is_behind_eye(
        &self,
        CentredBox {
            centre,
            half_extents: half,
        }: CentredBox,
    ) -> bool {
        let depth_axis = self.clip_from_world.row(2);
        depth_axis.dot(centre - self.eye) + depth_axis.abs().dot(half) < 0.0
    }

    /// Whether a box is occluded, or outside the buffer's frustum.
    fn is_occluded(
        &self,
        CentredBox {
            centre,
            half_extents: half,
        }: CentredBox,
    ) -> bool {
        let matrix = &self.clip_from_world;
        let clip_centre = *matrix * (centre - self.eye);
        let [across, up, along] = [0, 1, 2].map(|axis| matrix.col(axis) * half[axis]);
        // Each coordinate of the eight corners, four at a time.
        let [xs, ys, zs] = [0, 1, 2].map(|axis| {
            let square = clip_centre[axis]
                + across[axis] * Vec4::new(-1.0, 1.0, -1.0, 1.0)
                + up[axis] * Vec4::new(-1.0, -1.0, 1.0, 1.0);
            [square - along[axis], square + along[axis]]
        });
        let depth = zs[0].min(zs[1]).min_element();
        // A box that crosses the near plane may be anywhere in the buffer. It is still no nearer
        // than its distance allows.
        let min_depth = depth.max(
            CentredBox {
                centre,
                half_extents: half,
            }
            .distance_to(self.eye)
                / self.max_ray_length,
        );
        if min_depth < NEAR {
            return false;
        }
        // A cell is added all round, for the eye's last small move and for levels of detail.
        let span = |[first, second]: [Vec4; 2]| {
            if depth < NEAR {
                return 0..RESOLUTION;
            }
            let [first, second] = [first / zs[0], second / zs[1]];
            let start = (first.min(second).min_element() - 1.0) as usize;
            let end = (first.max(second).max_element() + 2.0) as usize;
            start.min(RESOLUTION)..end.min(RESOLUTION)
        };
        let (columns, inverse_depth) = (span(xs), min_depth.recip());
        self.inverse_depth[span(ys)].iter().all(|row| {
            let cells = row[columns.clone()].iter();
            cells.fold(true, |all, &stored| all & (stored > inverse_depth))
        })
    }
}

/// Traverses the occluders' BVH, and rasterises those that matter to one eye.
struct OccluderRasterizer<'a> {
    buffer: &'a mut OcclusionBuffer,
    occluders: &'a Occluders,
    edges_left: usize,
}

impl OccluderRasterizer<'_> {
    /// Whether an occluder of this area within these bounds is large enough, in view, and not yet
    /// occluded itself.
    fn is_worth_rasterising(&self, bounds: CentredBox, area: f32) -> bool {
        area >= MIN_SOLID_ANGLE * bounds.distance_to(self.buffer.eye).powi(2)
            && !self.buffer.is_behind_eye(bounds)
            && !self.buffer.is_occluded(bounds)
    }
}

impl BvhVisitor for OccluderRasterizer<'_> {
    fn should_enter(&mut self, node: &BvhNode) -> bool {
        self.edges_left >= 3
            && self.is_worth_rasterising(node.bounds, node.max_item_size * node.max_item_size)
    }

    fn visit(&mut self, face: u32) {
        let face = &self.occluders.faces[face as usize];
        let is_drawn = face.is_two_sided || face.normal.dot(self.buffer.eye - face.point) > 0.0;
        if is_drawn
            && face.edges.len() <= self.edges_left
            && self.is_worth_rasterising(face.bounds, face.area)
        {
            self.edges_left -= face.edges.len();
            self.buffer
                .rasterise(face, &self.occluders.edges[face.edges.clone()]);
        }
    }
}

/// Tests boxes against the occlusion buffers of all eyes.
pub struct OcclusionCuller {
    buffers: [OcclusionBuffer; 2],
    view_count: usize,
}

impl OcclusionCuller {
    pub fn new() -> Self {
        Self {
            buffers: [OcclusionBuffer::new(), OcclusionBuffer::new()],
            view_count: 0,
        }
    }

    /// Rasterises the nearest occluders for this frame's views, with up to `max_edges` for each.
    /// Returns the most that one view took.
    pub fn rasterise(&mut self, occluders: &Occluders, views: &[View], max_edges: usize) -> usize {
        let mut least_left = max_edges;
        self.view_count = views.len();
        for (buffer, view) in self.buffers.iter_mut().zip(views) {
            buffer.begin(view);
            let eye = buffer.eye;
            let mut rasterizer = OccluderRasterizer {
                buffer,
                occluders,
                edges_left: max_edges,
            };
            occluders.bvh.traverse(eye, &mut rasterizer);
            least_left = least_left.min(rasterizer.edges_left);
        }
        max_edges - least_left
    }

    /// Whether a box is hidden from every eye.
    pub fn is_occluded(&self, bounds: CentredBox) -> bool {
        let buffers = &self.buffers[..self.view_count];
        buffers.iter().all(|buffer| buffer.is_occluded(bounds))
    }
}

#[cfg(test)]
mod tests {
    use glam::{EulerRot, Quat, Vec3};

    use super::*;
    use crate::level::{Level, Material, Mesh};
    use crate::math::Pose;
    use crate::world::{Filter, World};

    /// Random walls round the origin: some of two halves with a thin slit between them, and a rough
    /// one.
    fn random_walls(random: &mut fastrand::Rng) -> Level {
        let mut point =
            |size: f32| (Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5) * size;
        let mut level = Level::empty();
        for _ in 0..4 {
            let [from, to, left] = [point(12.0), point(12.0), point(12.0)];
            let slit = (from - left).normalize() * 0.005;
            let right = from + to - left;
            let positions = vec![from, to, left, to + slit, from + slit, right + slit];
            let mesh = Mesh::from_triangles(positions, vec![[0, 1, 2], [3, 4, 5]]);
            level.add_mesh("wall", mesh, Material::matte(Vec3::ONE));
        }
        let (origin, across) = (point(8.0), point(1.0).normalize());
        let up = across.any_orthonormal_vector();
        let rim = point(1.2).x.max(0.0);
        let bumpy = |at: u32| {
            let [x, y] = [at % 7, at / 7].map(|step| step as f32 - 3.0);
            let depth = if x.abs().max(y.abs()) == 3.0 {
                rim
            } else {
                0.6
            };
            origin + across * x + up * y + across.cross(up) * point(depth).x
        };
        // Its middle square is a window.
        let squares = (0..41).filter(|at| at % 7 < 6 && *at != 24);
        let triangles = squares.flat_map(|at| [[at, at + 1, at + 8], [at, at + 8, at + 7]]);
        let mesh = Mesh::from_triangles((0..49).map(bumpy).collect(), triangles.collect());
        level.add_mesh("relief", mesh, Material::matte(Vec3::ONE));
        for material in &mut level.materials {
            material.double_sided = random.bool();
        }
        level
    }

    #[test]
    fn no_eye_has_a_clear_line_to_anything_that_is_hidden() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut culler = OcclusionCuller::new();
        let mut hidden = 0;
        let as_drawn = Filter {
            culled_backfaces: false,
            ..Filter::ALL
        };
        for round in 0..150 {
            let level = random_walls(&mut random);
            let world = World::new(&level);
            let mut within = |reach: f32| (2.0 * random.f32() - 1.0) * reach;
            let tilt = (round % 2) as f32;
            let rotation = Quat::from_euler(EulerRot::YXZ, within(3.0), within(tilt), within(tilt));
            let head = Pose::new(Vec3::X * within(2.0), rotation);
            let views = View::stereo(head, [1, 1]);
            culler.rasterise(
                &Occluders::build(&level, &Default::default()).unwrap(),
                &views,
                3000,
            );
            for _ in 0..200 {
                let ray = Vec3::new(within(1.0), within(1.0), -1.0);
                let centre = head.transform_point(ray * (7.0 + within(6.9)));
                let half = Vec3::splat(0.3 + within(0.29));
                let bounds = CentredBox::from_bounds(crate::math::Bounds::around(centre, half));
                if !culler.is_occluded(bounds) {
                    continue;
                }
                hidden += 1;
                for view in views.iter().cycle().take(60) {
                    let sample = centre + half * Vec3::new(within(1.0), within(1.0), within(1.0));
                    let in_view_space = view.pose.inverse().transform_point(sample);
                    let is_in_view = in_view_space.xy().abs().max_element() < -in_view_space.z;
                    let hit = world.cast_segment(view.pose.position, sample, as_drawn);
                    assert!(hit.is_some() || !is_in_view, "round {round}: {sample}");
                }
            }
        }
        assert!(hidden > 2000, "{hidden}");
    }
}
