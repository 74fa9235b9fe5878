//! Measures what a step of simplification has changed. The simplifier's own error is a mean, to
//! which a post that vanishes is an error of its thickness.

use std::collections::HashSet;

use glam::{Vec2, Vec3, Vec4};

use crate::math::{Bounds, DisjointSets, area_vector, map3, rounding_error};
use crate::render::bvh::{Bvh, BvhNode, BvhVisitor};
use crate::render::frustum::CentredBox;

/// A part is thin if its area is under this share of the square of its size. A cube has 2.
const MAX_THIN_AREA: f32 = 0.15;
/// A thin part that only gets coarser keeps more than this share of its area.
const MIN_INTACT_AREA_SHARE: f32 = 0.9;

/// A triangle that is this many times as long as it is wide may be the side of something thin.
const MIN_SLIVER_ASPECT: f32 = 20.0;
/// The share that counts of how far any other vertex is from the new surface. Such a bump shows
/// only on an outline, and the farthest one is rarely there.
const BULK_SHARE: f32 = 0.5;

/// A vertex colour may change by this much unseen.
const MAX_COLOUR_CHANGE: f32 = 0.07;

/// The weights of a triangle's corners at the foot of a point. `None` if it has no area.
fn barycentric([a, b, c]: [Vec3; 3], point: Vec3) -> Option<Vec3> {
    let normal = area_vector([a, b, c]);
    let areas = [[point, b, c], [a, point, c], [a, b, point]].map(|it| area_vector(it).dot(normal));
    Some(Vec3::from(areas) / normal.length_squared()).filter(|it| it.is_finite())
}

/// The distance from a point to a triangle, which may be a segment with a corner twice.
fn distance_to(corners @ [a, b, c]: [Vec3; 3], point: Vec3) -> f32 {
    if let Some(weights) = barycentric(corners, point).filter(|it| it.min_element() >= 0.0) {
        return point.distance(a + (b - a) * weights.y + (c - a) * weights.z);
    }
    let to_edge = |(from, to): (Vec3, Vec3)| {
        let along =
            (point - from).dot(to - from) / from.distance_squared(to).max(f32::MIN_POSITIVE);
        point.distance(from.lerp(to, along.clamp(0.0, 1.0)))
    };
    Vec3::from(map3([(a, b), (b, c), (c, a)], to_edge)).min_element()
}

fn longest_edge([a, b, c]: [Vec3; 3]) -> f32 {
    a.distance(b).max(b.distance(c)).max(c.distance(a))
}

/// The longest edge of a triangle that is new. No colour has moved farther than that.
pub fn longest_new_edge(positions: &[Vec3], before: &[u32], after: &[u32]) -> f32 {
    let old = HashSet::<&[u32; 3]>::from_iter(before.as_chunks().0);
    let new = after.as_chunks().0.iter().filter(|it| !old.contains(it));
    new.map(|&it| longest_edge(map3(it, |index| positions[index as usize])))
        .fold(0.0, f32::max)
}

/// A search for the shape that is nearest to a point, which ends once one is near enough.
struct Nearest<'a> {
    shapes: &'a [[Vec3; 3]],
    point: Vec3,
    distance: f32,
    near_enough: f32,
}

impl BvhVisitor for Nearest<'_> {
    fn should_enter(&mut self, node: &BvhNode) -> bool {
        self.distance > self.near_enough
            && node.bounds.distance_to(self.point.into()) < self.distance
    }

    fn visit(&mut self, item: u32) {
        if self.distance > self.near_enough {
            let distance = distance_to(self.shapes[item as usize], self.point);
            self.distance = self.distance.min(distance);
        }
    }
}

/// A search that gives `visit` all the items within a distance of a point, and a few more.
struct Within<Visit> {
    point: Vec3,
    distance: f32,
    visit: Visit,
}

impl<Visit: FnMut(usize)> BvhVisitor for Within<Visit> {
    fn should_enter(&mut self, node: &BvhNode) -> bool {
        node.bounds.distance_to(self.point.into()) <= self.distance
    }

    fn visit(&mut self, item: u32) {
        (self.visit)(item as usize);
    }
}

/// Triangles or segments in a BVH.
struct ShapeSet {
    shapes: Vec<[Vec3; 3]>,
    bvh: Bvh,
}

impl ShapeSet {
    fn new(shapes: Vec<[Vec3; 3]>) -> Self {
        let bvh = Bvh::new(0..shapes.len() as u32, |it| {
            CentredBox::from_bounds(Bounds::from_points(shapes[it as usize]))
        });
        Self { shapes, bvh }
    }

    fn distance(&self, point: Vec3, near_enough: f32) -> f32 {
        let mut search = Nearest {
            shapes: &self.shapes,
            point,
            distance: f32::MAX,
            near_enough,
        };
        self.bvh.traverse(point.into(), &mut search);
        search.distance
    }

    /// The least `cost` of the shapes that are about as near to a point as any. Where two parts meet,
    /// the very nearest may be of the other one.
    fn least_nearby(&self, point: Vec3, cost: impl Fn(usize) -> Option<f32>) -> Option<f32> {
        let distance = 2.0 * self.distance(point, 0.0) + rounding_error(point, 1.0);
        let mut least = None;
        let visit = |item: usize| {
            if distance_to(self.shapes[item], point) <= distance {
                least = cost(item).into_iter().chain(least).reduce(f32::min);
            }
        };
        self.bvh.traverse(
            point.into(),
            &mut Within {
                point,
                distance,
                visit,
            },
        );
        least
    }

    /// The one-sided Hausdorff distance from points to the shapes, or `at_least` if that is more.
    /// Each point has the share of its distance that counts.
    fn farthest(&self, points: impl Iterator<Item = (Vec3, f32)>, at_least: f32) -> f32 {
        points.fold(at_least, |error, (point, share)| {
            error.max(share * self.distance(point, error / share))
        })
    }
}

/// A connected part of the triangles before the step.
#[derive(Clone, Copy)]
struct Part {
    bounds: Bounds,
    longest_edge: f32,
    area_before: f32,
    area_after: f32,
}

impl Part {
    /// A part that is gone, or a thin one that has wasted away, counts with its length. It must stay
    /// for as long as that can be seen, as it would if it were an object of its own.
    fn error(&self) -> f32 {
        let is_thin = self.area_before < MAX_THIN_AREA * self.bounds.size().length_squared();
        let min_share = if is_thin { MIN_INTACT_AREA_SHARE } else { 0.5 };
        if self.area_after < min_share * self.area_before {
            self.longest_edge
        } else {
            0.0
        }
    }
}

/// The triangles before and after a step, on vertices that are welded by their position.
pub struct Step {
    /// Each vertex's index in the mesh, and its position.
    vertices: Vec<(u32, Vec3)>,
    is_kept: Vec<bool>,
    before: Vec<[usize; 3]>,
    after: Vec<[usize; 3]>,
    /// The triangles after the step, by the mesh's own indices and as shapes.
    unwelded: Vec<[u32; 3]>,
    surface: ShapeSet,
}

impl Step {
    /// `welded` has one index for all the vertices at a position.
    pub fn new(positions: &[Vec3], welded: &[u32], before: &[u32], after: &[u32]) -> Self {
        let mut used = Vec::from_iter(before.iter().map(|&index| welded[index as usize]));
        used.sort_unstable();
        used.dedup();
        let local = |index: u32| used.partition_point(|&it| it < welded[index as usize]);
        let unwelded = after.as_chunks().0.to_vec();
        let shape = |&triangle: &[u32; 3]| map3(triangle, |index| positions[index as usize]);
        let surface = ShapeSet::new(unwelded.iter().map(shape).collect());
        let [before, after] = [before, after]
            .map(|indices| Vec::from_iter(indices.as_chunks().0.iter().map(|&it| map3(it, local))));
        let mut is_kept = vec![false; used.len()];
        after
            .as_flattened()
            .iter()
            .for_each(|&vertex| is_kept[vertex] = true);
        Self {
            vertices: used
                .iter()
                .map(|&it| (it, positions[it as usize]))
                .collect(),
            is_kept,
            before,
            after,
            unwelded,
            surface,
        }
    }

    fn corners(&self, triangle: [usize; 3]) -> [Vec3; 3] {
        map3(triangle, |vertex| self.vertices[vertex].1)
    }

    fn removed(&self) -> impl Iterator<Item = usize> {
        (0..self.vertices.len()).filter(|&vertex| !self.is_kept[vertex])
    }

    fn lost_parts_error(&self) -> f32 {
        let mut sets = DisjointSets::new(self.vertices.len());
        for &[a, b, c] in &self.before {
            sets.union(a, b);
            sets.union(a, c);
        }
        let empty = Part {
            bounds: Bounds::EMPTY,
            longest_edge: 0.0,
            area_before: 0.0,
            area_after: 0.0,
        };
        let mut parts = vec![empty; self.vertices.len()];
        for &triangle in &self.before {
            let (part, corners) = (&mut parts[sets.find(triangle[0])], self.corners(triangle));
            part.bounds = part.bounds.union(Bounds::from_points(corners));
            part.longest_edge = part.longest_edge.max(longest_edge(corners));
            part.area_before += area_vector(corners).length();
        }
        for &triangle in &self.after {
            parts[sets.find(triangle[0])].area_after +=
                area_vector(self.corners(triangle)).length();
        }
        parts.iter().map(Part::error).fold(0.0, f32::max)
    }

    /// How far the shape has moved, or `at_least` if that is more.
    pub fn shape_error(&self, at_least: f32) -> f32 {
        let mut shares = vec![BULK_SHARE; self.vertices.len()];

        for &triangle in &self.before {
            let corners = self.corners(triangle);
            let aspect = longest_edge(corners).powi(2) / (2.0 * area_vector(corners).length());
            if (MIN_SLIVER_ASPECT..f32::INFINITY).contains(&aspect) {
                triangle.iter().for_each(|&vertex| shares[vertex] = 1.0);
            }
        }

        let removed = self
            .removed()
            .map(|vertex| (self.vertices[vertex].1, shares[vertex]));
        let at_least = at_least.max(self.lost_parts_error());
        self.surface.farthest(removed, at_least)
    }

    /// How far a texture has slid, or how wide a patch has lost its vertex colour, away from seams.
    pub fn appearance_error(
        &self,
        is_on_seam: impl Fn(u32) -> bool,
        uv_sets: &[&[Vec2]],
        colours: &[Vec4],
    ) -> f32 {
        let error_on = |nearest: usize, (vertex, position): (u32, Vec3)| {
            let corners = self.corners(self.after[nearest]);
            let weights = barycentric(corners, position)?;
            let indices = map3(self.unwelded[nearest], |index| index as usize);
            let size = longest_edge(corners);
            let slides = uv_sets.iter().map(|uvs| {
                let [a, b, c] = map3(indices, |index| uvs[index]);
                let slide =
                    (a * weights.x + b * weights.y + c * weights.z).distance(uvs[vertex as usize]);
                slide * size / longest_edge(map3([a, b, c], |uv| uv.extend(0.0)))
            });
            let has_lost_colour = colours.get(vertex as usize).is_some_and(|own| {
                let [a, b, c] = map3(indices, |index| colours[index]);
                // A square root is about how bright a colour looks.
                let [own, new] =
                    [*own, a * weights.x + b * weights.y + c * weights.z].map(|it| it.abs().sqrt());
                (own - new).abs().max_element() > MAX_COLOUR_CHANGE
            });
            let error = if has_lost_colour {
                size
            } else {
                slides.fold(0.0, f32::max)
            };
            Some(BULK_SHARE * error.min(size))
        };
        let has_appearance = !(uv_sets.is_empty() && colours.is_empty());
        let removed = self.removed().map(|vertex| self.vertices[vertex]);
        let removed = removed.filter(|it| has_appearance && !is_on_seam(it.0));
        removed
            .filter_map(|it| {
                self.surface
                    .least_nearby(it.1, |triangle| error_on(triangle, it))
            })
            .fold(0.0, f32::max)
    }

    /// How far a seam has moved by being straightened, or `at_least` if that is more.
    pub fn seam_error(&self, is_on_seam: impl Fn(u32) -> bool, at_least: f32) -> f32 {
        let edges = self
            .after
            .iter()
            .flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let edges = edges.map(|ends| ends.map(|vertex| self.vertices[vertex]));
        let seams = edges.filter(|[from, to]| is_on_seam(from.0) && is_on_seam(to.0));
        let seams = Vec::from_iter(seams.map(|[(_, a), (_, b)]| [a, b, b]));
        let removed = self.removed().map(|vertex| self.vertices[vertex]);
        let has_seams = !seams.is_empty();
        let removed = removed.filter(|it| is_on_seam(it.0) && has_seams);
        ShapeSet::new(seams).farthest(removed.map(|it| (it.1, 1.0)), at_least)
    }
}
