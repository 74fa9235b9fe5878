//! Finds the pairs of triangles that lie in one plane and touch.

use glam::Vec3;
use rayon::prelude::*;

use super::triangles::Triangle;
use crate::math::{Bounds, map3, rounding_error};
use crate::render::bvh::{Bvh, BvhNode, BvhVisitor};
use crate::render::frustum::CentredBox;

/// Faces that are closer than this many metres were meant to be flush.
const FLUSH_GAP: f32 = 1e-4;
/// Faces that are closer than this fight from far away, though it is clear which is in front.
const MAX_GAP: f32 = 1.1e-3;
const MIN_PARALLEL_COSINE: f32 = 0.99;
/// These two bound the work and the memory for each triangle in a heap of them.
const MAX_CANDIDATES: usize = 1024;
const MAX_CONTACTS: usize = 32;

/// How the first triangle of a pair meets the second.
#[derive(Clone, Copy, PartialEq)]
pub enum Contact {
    /// They are parts of one face.
    Adjoins,
    /// They only touch.
    Touches,
    /// They are the two sides of one sheet, and each has a back that would show on the other.
    BackToBack,
    /// They overlap, and neither is in front.
    Ties,
    /// They overlap, and the first is in front.
    Covers,
}

/// Whether `other` is wholly outside an edge of `triangle`, by the separating axis test.
fn is_outside(triangle: &Triangle, other: &Triangle, margin: f32) -> bool {
    let [a, b, c] = triangle.corners;
    [(a, b), (b, c), (c, a)].into_iter().any(|(from, to)| {
        let inward = triangle.normal.cross(to - from).normalize();
        other
            .corners
            .iter()
            .all(|corner| inward.dot(corner - from) <= margin)
    })
}

/// How two triangles meet, and whether the pair is to be swapped for that.
fn classify(small: &Triangle, large: &Triangle) -> Option<(Contact, bool)> {
    let cosine = small.normal.dot(large.normal);
    if cosine.abs() < MIN_PARALLEL_COSINE {
        return None;
    }
    let size = large.corners[0].distance(small.corners[0]);
    let tolerance = FLUSH_GAP + rounding_error(large.corners[0], size);
    let gaps = Vec3::from(map3(small.corners, |at| {
        large.normal.dot(at - large.corners[0])
    }));
    let max_gap = if cosine > 0.0 {
        MAX_GAP.max(tolerance)
    } else {
        tolerance
    };
    if gaps.abs().max_element() > max_gap {
        return None;
    }
    let looks_alike = small.look == large.look;
    if is_outside(small, large, tolerance) || is_outside(large, small, tolerance) {
        let is_shared = |at: &&Vec3| {
            large
                .corners
                .iter()
                .any(|it| it.abs_diff_eq(**at, tolerance))
        };
        let shares_edge = small.corners.iter().filter(is_shared).count() >= 2;
        if looks_alike && shares_edge {
            return Some((Contact::Adjoins, false));
        }
        let is_apart = is_outside(small, large, -MAX_GAP) || is_outside(large, small, -MAX_GAP);
        return (!is_apart).then_some((Contact::Touches, false));
    }
    if looks_alike && small.is_plain && large.is_plain {
        return (cosine > 0.0).then_some((Contact::Adjoins, false));
    }
    if cosine < 0.0 {
        // Where two solids touch, both faces are hidden.
        return match (small.shows_back, large.shows_back) {
            (false, false) => None,
            (true, true)
                if small.is_opaque
                    && large.is_opaque
                    && (small.area / large.area - 1.0).abs() < 0.01 =>
            {
                Some((Contact::BackToBack, false))
            }
            (true, true) => Some((Contact::Ties, false)),
            (_, is_large) => Some((Contact::Covers, is_large)),
        };
    }
    Some(if gaps.min_element() > tolerance {
        (Contact::Covers, false)
    } else if gaps.max_element() < -tolerance {
        (Contact::Covers, true)
    } else {
        (Contact::Ties, false)
    })
}

/// A search for the triangles that meet one, and are larger. So each pair is found once, and no
/// floor has to look at all that stands on it.
struct Search<'a> {
    triangles: &'a [Triangle],
    boxes: &'a [CentredBox],
    own: u32,
    candidates: usize,
    contacts: Vec<(Contact, [u32; 2])>,
}

impl Search<'_> {
    fn size(&self, index: u32) -> f32 {
        self.boxes[index as usize].to_bounds().size().max_element()
    }
}

impl BvhVisitor for Search<'_> {
    fn should_enter(&mut self, node: &BvhNode) -> bool {
        node.bounds.intersects(self.boxes[self.own as usize])
            && node.max_item_size >= self.size(self.own)
            && self.candidates < MAX_CANDIDATES
            && self.contacts.len() < MAX_CONTACTS
    }

    fn visit(&mut self, other: u32) {
        let own = self.own;
        self.candidates += 1;
        if self.boxes[other as usize].intersects(self.boxes[own as usize])
            && (self.size(other), other) > (self.size(own), own)
            && let Some((contact, is_swapped)) = classify(
                &self.triangles[own as usize],
                &self.triangles[other as usize],
            )
        {
            let pair = if is_swapped {
                [other, own]
            } else {
                [own, other]
            };
            self.contacts.push((contact, pair));
        }
    }
}

/// Each contact, with the indices of its two triangles.
pub fn find(triangles: &[Triangle]) -> Vec<(Contact, [u32; 2])> {
    let box_of =
        |it: &Triangle| CentredBox::from_bounds(Bounds::from_points(it.corners).grown(MAX_GAP));
    let boxes = Vec::from_iter(triangles.iter().map(box_of));
    let all = 0..triangles.len() as u32;
    let bvh = Bvh::new(all.clone(), |index| boxes[index as usize]);
    let contacts_of = |own: u32| {
        let mut search = Search {
            triangles,
            boxes: &boxes,
            own,
            candidates: 0,
            contacts: Vec::new(),
        };
        bvh.traverse(boxes[own as usize].centre, &mut search);
        search.contacts
    };
    all.into_par_iter().flat_map_iter(contacts_of).collect()
}
