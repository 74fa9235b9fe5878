//! A small bounding volume hierarchy, for the analysis, which runs before the world has any.

use glam::Vec3;

use crate::math::{Bounds, Centroid, median_split};

const MAX_LEAF_ITEMS: usize = 4;

/// A balanced BVH over boxes, which are known by their indices.
pub struct Bvh {
    /// The boxes' centres and indices. Each node has one half of its parent's.
    items: Vec<Centroid>,
    /// The bounds of the nodes, as a binary heap: the root is 1, and the children of n are 2n and 2n + 1.
    nodes: Vec<Bounds>,
}

impl Bvh {
    pub fn new(boxes: &[Bounds]) -> Self {
        fn build(
            nodes: &mut [Bounds],
            node: usize,
            items: &mut [Centroid],
            boxes: &[Bounds],
        ) -> Bounds {
            nodes[node] = if items.len() <= MAX_LEAF_ITEMS {
                (items.iter()).fold(Bounds::EMPTY, |all, item| all.union(boxes[item.1 as usize]))
            } else {
                let (low, high) = median_split(items);
                build(nodes, 2 * node, low, boxes).union(build(nodes, 2 * node + 1, high, boxes))
            };
            nodes[node]
        }
        let mut items = Vec::from_iter(boxes.iter().map(Bounds::centre).zip(0..));
        let leaves = items.len().div_ceil(MAX_LEAF_ITEMS).next_power_of_two();
        let mut nodes = vec![Bounds::EMPTY; 2 * leaves];
        build(&mut nodes, 1, &mut items, boxes);
        Self { items, nodes }
    }

    /// Visits the boxes of each leaf that `enters` accepts, as it must all nodes above that. Of two
    /// children, the one that is nearer to `focus` comes first.
    pub fn search(
        &self,
        focus: Vec3,
        enters: impl Fn(&Bounds) -> bool,
        mut visit: impl FnMut(usize),
    ) {
        self.descend(1, &self.items, focus, &enters, &mut visit);
    }

    fn descend(
        &self,
        node: usize,
        items: &[Centroid],
        focus: Vec3,
        enters: &impl Fn(&Bounds) -> bool,
        visit: &mut impl FnMut(usize),
    ) {
        if !enters(&self.nodes[node]) {
            return;
        }
        if items.len() <= MAX_LEAF_ITEMS {
            return items.iter().for_each(|item| visit(item.1 as usize));
        }
        let (low, high) = items.split_at(items.len() / 2);
        let mut children = [(2 * node, low), (2 * node + 1, high)];
        let [to_low, to_high] =
            children.map(|(child, _)| distance_squared(&self.nodes[child], focus));
        if to_high < to_low {
            children.reverse();
        }
        for (child, items) in children {
            self.descend(child, items, focus, enters, visit);
        }
    }
}

/// The square of the distance from a point to a box.
pub fn distance_squared(bounds: &Bounds, point: Vec3) -> f32 {
    point.distance_squared(point.max(bounds.min).min(bounds.max))
}
