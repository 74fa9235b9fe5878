//! Collision layers, as bit masks.

use std::ops::{BitAnd, BitOr, Not};

/// A set of layers. Get one from [`World::layer`](super::World::layer), and combine them with `|`,
/// `&` and `!`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayerMask(u128);

/// Each layer has a second bit for its doors, this many bits above the one for all else on it.
const DOOR_BIT_SHIFT: u32 = 64;

impl LayerMask {
    /// Every layer.
    pub const ALL: Self = Self(u128::MAX);
    /// No layer.
    pub const NONE: Self = Self(0);
    /// The doors of every layer. A cast with `!LayerMask::DOORS` passes through them.
    pub const DOORS: Self = Self(u128::MAX << DOOR_BIT_SHIFT);

    pub(crate) const NOT_DOORS: Self = Self(!Self::DOORS.0);

    /// The mask of one layer, its doors included.
    pub(super) fn from_index(index: usize) -> Self {
        Self((1 | 1 << DOOR_BIT_SHIFT) << index)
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
