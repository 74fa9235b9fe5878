//! Finds ladders: it joins the triangles that are marked as one and lie together, and measures them.
//! So a ladder may be many nodes, and one mesh may hold many ladders.

use std::f32::consts::PI;

use glam::Vec3;

use crate::level::ladder::Ladder;
use crate::level::model::Level;
use crate::math::{Bounds, forward};

const MIN_HEIGHT: f32 = 1.5;
/// No mast is higher, and the search for a ladder's ends takes time by the height.
const MAX_HEIGHT: f32 = 1000.0;
/// The tangent of 30 degrees. What leans more is a stair or a ramp.
const MAX_LEAN: f32 = 0.58;
/// What is wider or deeper is only named after a ladder, such as the wall or the shaft that has one.
const MAX_WIDTH: f32 = 1.5;
const MAX_DEPTH: f32 = 0.8;
/// Parts of one ladder are at most this far apart. Rungs that are set into a wall have no rails.
const MAX_GAP: Vec3 = Vec3::new(0.05, 0.45, 0.05);
/// Width and depth are measured over this height from the foot, which is under any cage.
const MEASURED_HEIGHT: f32 = 1.2;
/// The middle of each end is that of the corners within this height of it.
const END_HEIGHT: f32 = 0.2;
/// The number of directions in half a turn that are tried as the ladder's normal.
const DIRECTION_COUNT: u16 = 180;

/// Triangles that lie together.
struct Cluster {
    bounds: Bounds,
    /// Each triangle's node and corners.
    triangles: Vec<(u32, [Vec3; 3])>,
}

impl Cluster {
    fn is_near(&self, other: Bounds) -> bool {
        let gap = (self.bounds.min - other.max).max(other.min - self.bounds.max);
        gap.cmple(MAX_GAP).all()
    }

    fn merge(mut self, mut other: Self) -> Self {
        if self.triangles.len() < other.triangles.len() {
            std::mem::swap(&mut self, &mut other);
        }
        self.triangles.append(&mut other.triangles);
        self.bounds = self.bounds.union(other.bounds);
        self
    }
}

/// Clusters triangles by sweep and prune along x.
fn cluster(mut triangles: Vec<(u32, [Vec3; 3])>) -> Vec<Cluster> {
    let left = |corners: &[Vec3; 3]| Bounds::from_points(*corners).min.x;
    triangles.sort_by(|a, b| left(&a.1).total_cmp(&left(&b.1)));
    let mut finished = Vec::new();
    let mut active: Vec<Cluster> = Vec::new();
    for triangle in triangles {
        let bounds = Bounds::from_points(triangle.1);
        let is_passed = |cluster: &mut Cluster| cluster.bounds.max.x + MAX_GAP.x < bounds.min.x;
        finished.extend(active.extract_if(.., is_passed));
        let alone = Cluster {
            bounds,
            triangles: vec![triangle],
        };
        let near = active.extract_if(.., |cluster| cluster.is_near(bounds));
        let merged = near.fold(alone, Cluster::merge);
        active.push(merged);
    }
    finished.append(&mut active);
    finished
}

/// The least and the greatest extent of the points along a direction.
fn extent(points: &[Vec3], direction: Vec3) -> [f32; 2] {
    let distances = points.iter().map(|point| point.dot(direction));
    distances.fold([f32::MAX, f32::MIN], |[min, max], distance| {
        [min.min(distance), max.max(distance)]
    })
}

fn size_along(points: &[Vec3], direction: Vec3) -> f32 {
    let [min, max] = extent(points, direction);
    max - min
}

/// The points as seen along an axis, in the horizontal plane through the origin.
fn project<'a>(points: impl IntoIterator<Item = &'a Vec3>, axis: Vec3) -> Vec<Vec3> {
    let projected = points.into_iter().map(|point| point - axis * point.y);
    projected.collect()
}

/// The direction from the lower end to the upper, with a y of 1, of points that rise from y = 0.
fn find_axis(points: &[Vec3], height: f32) -> Vec3 {
    let middle_at = |y: f32| {
        let end = points.iter().filter(|it| (it.y - y).abs() <= END_HEIGHT);
        Bounds::from_points(end.copied()).centre()
    };
    let rise = middle_at(height) - middle_at(0.0);
    let leaning = rise / rise.y;
    // A cage or a handrail also moves the upper end's middle, but is no thinner along that line.
    let sideways = rise.with_y(0.0).normalize_or_zero();
    let thickness = |axis| size_along(&project(points, axis), sideways);
    if thickness(leaning) < thickness(Vec3::Y) / 2.0 {
        leaning
    } else {
        Vec3::Y
    }
}

/// The ladder that a cluster is, if it has the shape of one.
fn measure(Cluster { bounds, triangles }: Cluster) -> Option<Ladder> {
    let height = bounds.size().y;
    if height <= MIN_HEIGHT || height > MAX_HEIGHT {
        return None;
    }
    let corners = triangles.iter().flat_map(|(_, corners)| corners);
    let points = Vec::from_iter(corners.map(|corner| corner - bounds.min));
    let axis = find_axis(&points, height);
    let section = project(points.iter().filter(|it| it.y <= MEASURED_HEIGHT), axis);
    let (normal, depth) = (0..DIRECTION_COUNT)
        .map(|step| forward(PI * f32::from(step) / f32::from(DIRECTION_COUNT)))
        .map(|direction| (direction, size_along(&section, direction)))
        .min_by(|a, b| a.1.total_cmp(&b.1))?;
    let across = normal.cross(Vec3::Y);
    let width = size_along(&section, across);
    if axis.with_y(0.0).length() > MAX_LEAN || width > MAX_WIDTH || depth > MAX_DEPTH {
        return None;
    }
    let middle = |direction: Vec3| {
        let [min, max] = extent(&section, direction);
        direction * min.midpoint(max)
    };
    let mut nodes = Vec::from_iter(triangles.iter().map(|(node, _)| *node));
    nodes.sort_unstable();
    nodes.dedup();
    Some(Ladder {
        foot: bounds.min + middle(normal) + middle(across),
        axis,
        normal,
        half_width: width / 2.0,
        half_depth: depth / 2.0,
        bounds,
        nodes,
    })
}

/// The level's ladders. What moves or is marked `noteleport` is none.
pub fn find(level: &Level) -> Vec<Ladder> {
    let marked = level.instances.iter().filter(|instance| {
        instance.ladder
            && !instance.no_teleport
            && level.nodes[instance.node as usize].mover.is_none()
    });
    let triangles = marked.flat_map(|instance| {
        let corners = level.triangles_of(instance);
        corners.map(|corners| (instance.node, corners))
    });
    let clusters = cluster(triangles.collect());
    clusters.into_iter().filter_map(measure).collect()
}
