//! A BVH over static objects, so that culling a frame pays only for those near its view.

use std::ops::Range;

use glam::Vec3A;

use super::frustum::CentredBox;
use crate::math::{Bounds, Centroid, split_in_half};

const MOST_IN_A_LEAF: usize = 8;

#[derive(Clone, Copy)]
pub struct Bough {
    pub bounds: CentredBox,
    /// The longest side of any one item under the node.
    pub largest: f32,
}

/// A bounding volume hierarchy, built by median splits. Its layout is implicit: the children of
/// node `n` are `2n + 1` and `2n + 2`.
#[derive(Default)]
pub struct BoxTree {
    boughs: Vec<Bough>,
    items: Vec<u32>,
}

impl BoxTree {
    pub fn new(items: impl Iterator<Item = u32>, bounds_of: impl Fn(u32) -> CentredBox) -> Self {
        let mut items = Vec::from_iter(items.map(|item| (bounds_of(item).centre.into(), item)));
        let mut bvh = Self::default();
        if !items.is_empty() {
            bvh.grow(0, &mut items, &bounds_of);
        }
        bvh.items = items.iter().map(|item| item.1).collect();
        bvh
    }

    /// Builds a node's subtree. Returns its bounds, and the longest side of any item in it.
    fn grow(
        &mut self,
        index: usize,
        items: &mut [Centroid],
        bounds_of: &impl Fn(u32) -> CentredBox,
    ) -> (Bounds, f32) {
        let join = |a: (Bounds, f32), b: (Bounds, f32)| (a.0.union(b.0), a.1.max(b.1));
        let (bounds, max_item_size) = if items.len() <= MOST_IN_A_LEAF {
            let boxes = items.iter().map(|item| bounds_of(item.1).corners());
            let measured = boxes.map(|bounds| (bounds, bounds.size().max_element()));
            measured.fold((Bounds::EMPTY, 0.0), join)
        } else {
            let (low, high) = split_in_half(items);
            let low = self.grow(2 * index + 1, low, bounds_of);
            join(low, self.grow(2 * index + 2, high, bounds_of))
        };
        let node = Bough {
            bounds: CentredBox::of(bounds),
            largest: max_item_size,
        };
        if self.boughs.len() <= index {
            self.boughs.resize(index + 1, node);
        }
        self.boughs[index] = node;
        (bounds, max_item_size)
    }

    /// Visits the items of every leaf that the visitor enters, roughly front to back from `viewer`.
    pub fn descend(&self, viewer: Vec3A, visitor: &mut impl BoughVisitor) {
        if !self.items.is_empty() {
            self.descend_from(0, 0..self.items.len(), viewer, visitor);
        }
    }

    fn descend_from(
        &self,
        index: usize,
        items: Range<usize>,
        viewer: Vec3A,
        visitor: &mut impl BoughVisitor,
    ) {
        if !visitor.enters(&self.boughs[index]) {
            return;
        }
        if items.len() <= MOST_IN_A_LEAF {
            return self.items[items].iter().for_each(|&it| visitor.visit(it));
        }
        let middle = items.start + items.len() / 2;
        let mut halves = [
            (2 * index + 1, items.start..middle),
            (2 * index + 2, middle..items.end),
        ];
        let distance = |half: usize| self.boughs[halves[half].0].bounds.distance_to(viewer);
        if distance(1) < distance(0) {
            halves.reverse();
        }
        for (child, items) in halves {
            self.descend_from(child, items, viewer, visitor);
        }
    }
}

/// Steers a traversal: it prunes nodes, and receives the items of the leaves that remain.
pub trait BoughVisitor {
    fn enters(&mut self, node: &Bough) -> bool;
    fn visit(&mut self, item: u32);
}

#[test]
fn traversal_finds_all_items_in_a_region_with_few_others() {
    struct Collector(CentredBox, Vec<u32>);
    impl BoughVisitor for Collector {
        fn enters(&mut self, node: &Bough) -> bool {
            node.bounds.touches(self.0)
        }
        fn visit(&mut self, item: u32) {
            self.1.push(item);
        }
    }
    let mut random = fastrand::Rng::with_seed(4);
    let mut random_box = |half: f32| CentredBox {
        centre: Vec3A::new(random.f32(), random.f32(), random.f32()) * 100.0,
        half: Vec3A::splat(half),
    };
    for count in [0, 1, 9, 17, 5000] {
        let boxes = Vec::from_iter((0..count).map(|_| random_box(1.0)));
        let bvh = BoxTree::new(0..count, |item| boxes[item as usize]);
        let mut found = Collector(random_box(15.0), Vec::new());
        bvh.descend(Vec3A::ZERO, &mut found);
        let mut intersecting = (0..count).filter(|&item| boxes[item as usize].touches(found.0));
        assert!(intersecting.all(|item| found.1.contains(&item)));
        assert!(found.1.len() < 500);
    }
}
