//! A BVH over static objects, so that culling a frame pays only for those near its view.

use std::ops::Range;

use glam::Vec3A;

use super::frustum::CentredBox;
use crate::math::{Bounds, Centroid, median_split};

const MAX_LEAF_ITEMS: usize = 8;

#[derive(Clone, Copy)]
pub struct BvhNode {
    pub bounds: CentredBox,
    /// The longest side of any one item under the node.
    pub max_item_size: f32,
    pub item_count: u32,
}

/// A bounding volume hierarchy, built by median splits. Its layout is implicit: the children of
/// node `n` are `2n + 1` and `2n + 2`.
#[derive(Default)]
pub struct Bvh {
    nodes: Vec<BvhNode>,
    items: Vec<u32>,
}

impl Bvh {
    pub fn new(items: impl Iterator<Item = u32>, bounds_of: impl Fn(u32) -> CentredBox) -> Self {
        let mut items = Vec::from_iter(items.map(|item| (bounds_of(item).centre.into(), item)));
        let mut bvh = Self::default();
        if !items.is_empty() {
            bvh.build_subtree(0, &mut items, &bounds_of);
        }
        bvh.items = items.iter().map(|item| item.1).collect();
        bvh
    }

    /// Builds a node's subtree. Returns its bounds, and the longest side of any item in it.
    fn build_subtree(
        &mut self,
        index: usize,
        items: &mut [Centroid],
        bounds_of: &impl Fn(u32) -> CentredBox,
    ) -> (Bounds, f32) {
        let join = |a: (Bounds, f32), b: (Bounds, f32)| (a.0.union(b.0), a.1.max(b.1));
        let (bounds, max_item_size) = if items.len() <= MAX_LEAF_ITEMS {
            let boxes = items.iter().map(|item| bounds_of(item.1).to_bounds());
            let measured = boxes.map(|bounds| (bounds, bounds.size().max_element()));
            measured.fold((Bounds::EMPTY, 0.0), join)
        } else {
            let (low, high) = median_split(items);
            let low = self.build_subtree(2 * index + 1, low, bounds_of);
            join(low, self.build_subtree(2 * index + 2, high, bounds_of))
        };
        let node = BvhNode {
            bounds: CentredBox::from_bounds(bounds),
            max_item_size,
            item_count: items.len() as u32,
        };
        if self.nodes.len() <= index {
            self.nodes.resize(index + 1, node);
        }
        self.nodes[index] = node;
        (bounds, max_item_size)
    }

    /// Visits the items of every leaf that the visitor enters, roughly front to back from `viewer`.
    pub fn traverse(&self, viewer: Vec3A, visitor: &mut impl BvhVisitor) {
        if !self.items.is_empty() {
            self.traverse_subtree(0, 0..self.items.len(), viewer, visitor);
        }
    }

    fn traverse_subtree(
        &self,
        index: usize,
        items: Range<usize>,
        viewer: Vec3A,
        visitor: &mut impl BvhVisitor,
    ) {
        if !visitor.should_enter(&self.nodes[index]) {
            return;
        }
        if items.len() <= MAX_LEAF_ITEMS {
            return self.items[items].iter().for_each(|&it| visitor.visit(it));
        }
        let middle = items.start + items.len() / 2;
        let mut halves = [
            (2 * index + 1, items.start..middle),
            (2 * index + 2, middle..items.end),
        ];
        let distance = |half: usize| self.nodes[halves[half].0].bounds.distance_to(viewer);
        if distance(1) < distance(0) {
            halves.reverse();
        }
        for (child, items) in halves {
            self.traverse_subtree(child, items, viewer, visitor);
        }
    }
}

/// Steers a traversal: it prunes nodes, and receives the items of the leaves that remain.
pub trait BvhVisitor {
    fn should_enter(&mut self, node: &BvhNode) -> bool;
    fn visit(&mut self, item: u32);
}

#[test]
fn traversal_finds_all_items_in_a_region_with_few_others() {
    struct Collector(CentredBox, Vec<u32>);
    impl BvhVisitor for Collector {
        fn should_enter(&mut self, node: &BvhNode) -> bool {
            node.bounds.intersects(self.0)
        }
        fn visit(&mut self, item: u32) {
            self.1.push(item);
        }
    }
    let mut random = fastrand::Rng::with_seed(4);
    let mut random_box = |half: f32| CentredBox {
        centre: Vec3A::new(random.f32(), random.f32(), random.f32()) * 100.0,
        half_extents: Vec3A::splat(half),
    };
    for count in [0, 1, 9, 17, 5000] {
        let boxes = Vec::from_iter((0..count).map(|_| random_box(1.0)));
        let bvh = Bvh::new(0..count, |item| boxes[item as usize]);
        let mut found = Collector(random_box(15.0), Vec::new());
        bvh.traverse(Vec3A::ZERO, &mut found);
        let mut intersecting = (0..count).filter(|&item| boxes[item as usize].intersects(found.0));
        assert!(intersecting.all(|item| found.1.contains(&item)));
        assert!(found.1.len() < 500);
    }
}
