//! Which triangles a query sees.

use std::ops::{BitAnd, BitOr, Not};

use super::Collider;

/// A set of layers. Get one from [`World::layer`](super::World::layer), and combine them with `|`, `&` and `!`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayerMask(u64);

impl LayerMask {
    /// Every layer.
    pub const ALL: Self = Self(u64::MAX);
    /// No layer.
    pub const NONE: Self = Self(0);

    pub(super) fn of_index(index: usize) -> Self {
        Self(1 << index)
    }

    /// Whether the two sets share a layer.
    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for LayerMask {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for LayerMask {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for LayerMask {
    type Output = Self;
    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// What a query makes of alpha-masked triangles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cutouts {
    Solid,
    Unseen,
    /// Met only where the normal's y is at least this.
    Ground(f32),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Filter {
    pub layers: LayerMask,
    pub glass: bool,
    /// Whether casts meet the backs of triangles.
    pub backs: bool,
    pub cutouts: Cutouts,
    /// Casts pass through triangles whose normal, facing the cast, has a smaller y.
    pub least_normal_y: f32,
}

impl Filter {
    pub const ALL: Self = Self::of(LayerMask::ALL);

    pub const fn of(layers: LayerMask) -> Self {
        Self { layers, glass: true, backs: true, cutouts: Cutouts::Solid, least_normal_y: -2.0 }
    }

    #[inline]
    pub(super) fn admits(&self, collider: &Collider) -> bool {
        self.layers.intersects(collider.layer)
            && (self.glass || !collider.glass)
            && !(collider.cutout && self.cutouts == Cutouts::Unseen)
    }

    #[inline]
    pub(super) fn least_normal_y(&self, collider: &Collider) -> f32 {
        match self.cutouts {
            Cutouts::Ground(least) if collider.cutout => least,
            _ => self.least_normal_y,
        }
    }
}
