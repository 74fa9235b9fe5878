//! Which triangles a query sees.

use super::collider::Collider;
use super::layers::LayerMask;

/// Below the y of any unit normal, however it was rounded.
const ANY_NORMAL: f32 = -2.0;

/// For casts that have no body of their own: the default step, and 45 degrees.
const FOR_THE_USUAL_BODY: NavMeshes = NavMeshes::Ground {
    step: 0.35,
    least_normal_y: 0.7,
};

/// What a query makes of alpha-masked triangles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cutouts {
    Solid,
    Unseen,
    /// Met only where the normal's y is at least this.
    Ground(f32),
}

/// What a query makes of nav meshes, which fill in ground where a level has none of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NavMeshes {
    Unseen,
    /// Met as ground, where no other ground lies within `step`. Ground has a normal whose y is at
    /// least `least_normal_y`.
    Ground {
        step: f32,
        least_normal_y: f32,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Filter {
    pub layers: LayerMask,
    /// Whether it sees the nodes that can move.
    pub moving: bool,
    /// Of those, the ones that go somewhere by themselves. A door that stops anything never moves.
    pub travellers: bool,
    /// Without them, only invisible colliders are left.
    pub drawn: bool,
    /// Colliders that are never drawn.
    pub invisible: bool,
    /// Sky domes and boxes.
    pub backdrops: bool,
    pub glass: bool,
    /// Whether casts meet the backs of triangles.
    pub backs: bool,
    /// Whether that goes for those too which are drawn only from the front.
    pub unseen_backs: bool,
    pub cutouts: Cutouts,
    pub nav_meshes: NavMeshes,
    /// Casts pass through triangles whose normal, facing the cast, has a smaller y.
    pub least_normal_y: f32,
}

impl Filter {
    pub const ALL: Self = Self::of(LayerMask::ALL);

    pub const fn of(layers: LayerMask) -> Self {
        Self {
            layers,
            moving: true,
            travellers: true,
            drawn: true,
            invisible: true,
            backdrops: true,
            glass: true,
            backs: true,
            unseen_backs: true,
            cutouts: Cutouts::Solid,
            nav_meshes: FOR_THE_USUAL_BODY,
            least_normal_y: ANY_NORMAL,
        }
    }

    #[inline]
    pub(super) fn admits(&self, collider: &Collider) -> bool {
        self.layers.intersects(collider.layer)
            && (self.travellers || !collider.travels)
            && if collider.drawn {
                self.drawn
            } else {
                self.invisible
            }
            && (self.backdrops || !collider.backdrop)
            && (self.glass || !collider.glass)
            && !(collider.cutout && self.cutouts == Cutouts::Unseen)
            && !(collider.nav_mesh && self.nav_meshes == NavMeshes::Unseen)
    }

    #[inline]
    pub(super) fn meets_the_back_of(&self, collider: &Collider) -> bool {
        self.backs && (self.unseen_backs || collider.double_sided)
    }

    #[inline]
    pub(super) fn least_normal_y(&self, collider: &Collider) -> f32 {
        match self.cutouts {
            Cutouts::Ground(least) if collider.cutout => least,
            _ => self.least_normal_y,
        }
    }
}
