//! A tree of boxes over things that stand still, so that a frame pays only for those near its view.

use std::ops::Range;

use glam::Vec3A;

use super::frustum::CentredBox;
use crate::math::{Bounds, Centroid, split_in_half};

const MOST_IN_A_LEAF: usize = 8;

#[derive(Clone, Copy)]
pub struct Bough {
    pub bounds: CentredBox,
    /// The longest side of anything in it.
    pub largest: f32,
}

/// It is halved evenly, so that the children of the bough `n` are `2n + 1` and `2n + 2`.
#[derive(Default)]
pub struct BoxTree {
    boughs: Vec<Bough>,
    items: Vec<u32>,
}

impl BoxTree {
    pub fn new(items: impl Iterator<Item = u32>, bounds_of: impl Fn(u32) -> CentredBox) -> Self {
        let mut items = Vec::from_iter(items.map(|item| (bounds_of(item).centre.into(), item)));
        let mut tree = Self::default();
        if !items.is_empty() {
            tree.grow(0, &mut items, &bounds_of);
        }
        tree.items = items.iter().map(|item| item.1).collect();
        tree
    }

    fn grow(
        &mut self,
        number: usize,
        items: &mut [Centroid],
        bounds_of: &impl Fn(u32) -> CentredBox,
    ) -> (Bounds, f32) {
        let join = |a: (Bounds, f32), b: (Bounds, f32)| (a.0.union(b.0), a.1.max(b.1));
        let (bounds, largest) = if items.len() <= MOST_IN_A_LEAF {
            let boxes = items.iter().map(|item| bounds_of(item.1).corners());
            let measured = boxes.map(|bounds| (bounds, bounds.size().max_element()));
            measured.fold((Bounds::EMPTY, 0.0), join)
        } else {
            let (low, high) = split_in_half(items);
            let low = self.grow(2 * number + 1, low, bounds_of);
            join(low, self.grow(2 * number + 2, high, bounds_of))
        };
        let bough = Bough {
            bounds: CentredBox::of(bounds),
            largest,
        };
        if self.boughs.len() <= number {
            self.boughs.resize(number + 1, bough);
        }
        self.boughs[number] = bough;
        (bounds, largest)
    }

    /// Shows the visitor the items of every bough that it enters, roughly the nearest first.
    pub fn descend(&self, eye: Vec3A, visitor: &mut impl BoughVisitor) {
        if !self.items.is_empty() {
            self.descend_from(0, 0..self.items.len(), eye, visitor);
        }
    }

    fn descend_from(
        &self,
        number: usize,
        items: Range<usize>,
        eye: Vec3A,
        visitor: &mut impl BoughVisitor,
    ) {
        if !visitor.enters(&self.boughs[number]) {
            return;
        }
        if items.len() <= MOST_IN_A_LEAF {
            return self.items[items].iter().for_each(|&it| visitor.visit(it));
        }
        let middle = items.start + items.len() / 2;
        let mut halves = [
            (2 * number + 1, items.start..middle),
            (2 * number + 2, middle..items.end),
        ];
        let distance = |half: usize| self.boughs[halves[half].0].bounds.distance_to(eye);
        if distance(1) < distance(0) {
            halves.reverse();
        }
        for (child, items) in halves {
            self.descend_from(child, items, eye, visitor);
        }
    }
}

pub trait BoughVisitor {
    fn enters(&mut self, bough: &Bough) -> bool;
    fn visit(&mut self, item: u32);
}

#[test]
fn a_descent_finds_all_that_touches_a_region_and_little_else() {
    struct Collector(CentredBox, Vec<u32>);
    impl BoughVisitor for Collector {
        fn enters(&mut self, bough: &Bough) -> bool {
            bough.bounds.touches(self.0)
        }
        fn visit(&mut self, item: u32) {
            self.1.push(item);
        }
    }
    let mut random = fastrand::Rng::with_seed(4);
    let mut some_box = |half: f32| CentredBox {
        centre: Vec3A::new(random.f32(), random.f32(), random.f32()) * 100.0,
        half: Vec3A::splat(half),
    };
    for count in [0, 1, 9, 17, 5000] {
        let boxes = Vec::from_iter((0..count).map(|_| some_box(1.0)));
        let tree = BoxTree::new(0..count, |item| boxes[item as usize]);
        let mut found = Collector(some_box(15.0), Vec::new());
        tree.descend(Vec3A::ZERO, &mut found);
        let mut touching = (0..count).filter(|&item| boxes[item as usize].touches(found.0));
        assert!(touching.all(|item| found.1.contains(&item)));
        assert!(found.1.len() < 500);
    }
}
