//! Query filters: which colliders and triangles a query can hit.

use super::collider::Collider;
use super::layers::LayerMask;

/// A minimum that is below the y of any unit normal, however it was rounded.
pub(super) const ANY_NORMAL: f32 = -2.0;

/// The nav mesh rule for casts that have no body of their own: the default step, and 45 degrees.
const DEFAULT_NAV_MESHES: NavMeshes = NavMeshes::Ground {
    step: 0.35,
    min_normal_y: 0.7,
};

/// How a query treats alpha-masked triangles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cutouts {
    Solid,
    Ignored,
    /// Cutouts are hit only where the normal's y is at least this.
    Ground(f32),
}

/// How a query treats nav meshes, which fill in ground where a level has none of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NavMeshes {
    Ignored,
    /// Nav meshes are hit as ground, where no other ground lies within `step`. Ground has a normal
    /// whose y is at least `min_normal_y`.
    Ground {
        step: f32,
        min_normal_y: f32,
    },
}

/// Selects the colliders and triangles that a query can hit.
#[derive(Clone, Copy, Debug)]
pub struct Filter {
    pub layers: LayerMask,
    /// Whether the nodes that can move are included.
    pub moving: bool,
    /// Whether moving platforms, which are the moving nodes other than doors, are included. A door
    /// that stops anything never moves.
    pub platforms: bool,
    /// Whether what has been made passable in play is included, such as a small loose thing.
    pub ghosts: bool,
    /// Whether to see the world as it was loaded, whatever has been edited since.
    pub as_loaded: bool,
    /// Whether drawn colliders are included. Without them, only invisible ones are left.
    pub drawn: bool,
    /// Whether colliders that are never drawn are included.
    pub invisible: bool,
    /// Whether sky domes and skyboxes are included.
    pub backdrops: bool,
    pub glass: bool,
    /// Whether cards of grass and leaves are included.
    pub foliage: bool,
    /// Whether casts hit backfaces.
    pub backfaces: bool,
    /// Whether casts also hit the backfaces of single-sided materials, which are not drawn.
    pub culled_backfaces: bool,
    pub cutouts: Cutouts,
    pub nav_meshes: NavMeshes,
    /// Casts pass through triangles whose normal, facing the cast, has a smaller y.
    pub min_normal_y: f32,
}

impl Filter {
    pub const ALL: Self = Self::from_layers(LayerMask::ALL);

    /// A filter that accepts everything on these layers.
    pub const fn from_layers(layers: LayerMask) -> Self {
        Self {
            layers,
            moving: true,
            platforms: true,
            ghosts: false,
            as_loaded: false,
            drawn: true,
            invisible: true,
            backdrops: true,
            glass: true,
            foliage: true,
            backfaces: true,
            culled_backfaces: true,
            cutouts: Cutouts::Solid,
            nav_meshes: DEFAULT_NAV_MESHES,
            min_normal_y: ANY_NORMAL,
        }
    }

    #[inline]
    pub(super) fn accepts(&self, collider: &Collider) -> bool {
        self.layers.intersects(collider.layer)
            && (self.platforms || !collider.is_platform)
            && if collider.drawn {
                self.drawn
            } else {
                self.invisible
            }
            && (self.backdrops || !collider.backdrop)
            && (self.glass || !collider.glass)
            && (self.foliage || !collider.foliage)
            && !(collider.cutout && self.cutouts == Cutouts::Ignored)
            && !(collider.nav_mesh && self.nav_meshes == NavMeshes::Ignored)
    }

    #[inline]
    pub(super) fn hits_backfaces_of(&self, collider: &Collider) -> bool {
        self.backfaces && (self.culled_backfaces || collider.double_sided)
    }

    /// The smallest y that a hit's normal may have on this collider.
    #[inline]
    pub(super) fn min_normal_y(&self, collider: &Collider) -> f32 {
        match self.cutouts {
            Cutouts::Ground(min_normal_y) if collider.cutout => min_normal_y,
            _ => self.min_normal_y,
        }
    }
}
