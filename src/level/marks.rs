//! The marks that a node, a mesh or a material can have, and how they combine.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u16 {
        const NO_TELEPORT = 1;
        const NOT_SOLID = 1 << 1;
        const NOT_DRAWN = 1 << 2;
        const EXCLUDED = 1 << 3;
        const SPAWN = 1 << 4;
        const ANCHOR = 1 << 5;
        const HIDDEN = 1 << 6;
        const NAV_MESH = 1 << 7;
        const DOOR = 1 << 8;
        const LOCKED = 1 << 9;
        /// Becomes `HIDDEN`, except on a nav mesh, which is never drawn anyway.
        const HIDDEN_UNLESS_NAV_MESH = 1 << 10;
        const RIGID = 1 << 11;
        const LADDER = 1 << 15;
        const PLACES = Self::SPAWN.bits() | Self::ANCHOR.bits();
    }
}

impl Marks {
    /// The marks of a node that has these of its own, once it has inherited from `parent`.
    pub fn inherit(self, parent: Self) -> Self {
        let mut inherited = parent - Self::PLACES - Self::DOOR - Self::RIGID;
        // A collision hull is usually the child of the detailed mesh that it stands in for.
        if self.intersects(Self::NOT_DRAWN) {
            inherited -= Self::NOT_SOLID;
        }
        self | inherited
    }

    /// Whether a mesh with these marks is left out altogether: it is neither drawn nor solid.
    pub fn excludes_mesh(self) -> bool {
        self.intersects(Self::EXCLUDED | Self::HIDDEN)
    }

    /// A node's marks combined with those of its mesh or material. A hull is often a copy of the
    /// mesh that it stands in for, with the same material, so `colonly` on either overrules `nocol`
    /// on the other.
    pub fn combine(self, resource: Self) -> Self {
        if self.contains(Self::NOT_DRAWN) {
            return self | (resource - Self::NOT_SOLID);
        }
        resource.inherit(self)
    }

    /// The warning for marks that contradict each other, if any do.
    pub fn contradiction(self) -> Option<&'static str> {
        if self.intersects(Self::NOT_SOLID) && self.intersects(Self::NOT_DRAWN) {
            Some("is marked both nocol and colonly, so it is neither solid nor drawn")
        } else if self.intersects(Self::NOT_SOLID) && self.intersects(Self::NO_TELEPORT) {
            Some(
                "is marked both nocol and noteleport; it is not solid, \
                 so the arc passes through it",
            )
        } else if self.intersects(Self::EXCLUDED)
            && self.intersects(Self::NOT_DRAWN | Self::NO_TELEPORT | Self::PLACES)
        {
            Some("is left out of the level, so its other marks do nothing")
        } else if self.intersects(Self::NO_TELEPORT) && self.intersects(Self::ANCHOR) {
            Some("is marked both anchor and noteleport")
        } else {
            None
        }
    }
}
