//! The state of a level in one frame: its movers' transforms, which of its doors are faded, and the
//! nodes that have been moved or hidden.

use std::borrow::Cow;

use glam::Affine3A;

use super::drawable::Drawable;
use crate::render::frustum::CentredBox;

/// The movers' transforms and the doors' opacities in one frame.
#[derive(Default)]
pub struct LevelPoses {
    /// The transform of each of the level's movers. One that is missing is at rest.
    pub world_from_rest: Vec<Affine3A>,
    /// The node and the opacity of each door that is not fully opaque.
    pub faded_doors: Vec<(u32, f32)>,
    /// The nodes that have been taken out of the still level, in order. Each has the transform from
    /// where it was to where it is, or `None` if it is hidden.
    pub taken: Vec<(u32, Option<Affine3A>)>,
}

impl LevelPoses {
    /// Puts every mover at rest, and makes every door opaque.
    pub fn clear(&mut self) {
        self.world_from_rest.clear();
        self.faded_doors.clear();
        self.taken.clear();
    }
    /// Copies `other` without giving up the capacity of the lists.
    pub fn copy_from(&mut self, other: &Self) {
        self.world_from_rest.clone_from(&other.world_from_rest);
        self.faded_doors.clone_from(&other.faded_doors);
        self.taken.clone_from(&other.taken);
    }

    /// The entry of a node in [`Self::taken`], if it has one.
    #[inline]
    pub(in crate::render) fn taken_pose(&self, node: u32) -> Option<Option<Affine3A>> {
        let index = self.taken.binary_search_by_key(&node, |it| it.0).ok()?;
        Some(self.taken[index].1)
    }

    /// The nodes that have been taken, put back or moved since `before`.
    pub(in crate::render) fn changed_nodes<'a>(
        &'a self,
        before: &'a Self,
    ) -> impl Iterator<Item = u32> {
        let moved = self
            .taken
            .iter()
            .filter(|it| before.taken_pose(it.0) != Some(it.1));
        let put_back = before
            .taken
            .iter()
            .filter(|it| self.taken_pose(it.0).is_none());
        moved.chain(put_back).map(|it| it.0)
    }

    /// Where a node's box at rest is now. `None` if the node is hidden.
    pub(in crate::render) fn place(&self, node: u32, bounds: CentredBox) -> Option<CentredBox> {
        self.taken_pose(node)
            .map_or(Some(bounds), |pose| Some(bounds.transformed(&pose?)))
    }

    /// The drawable as it is in this frame. `None` if it is hidden, for a door's fade copy while the door is opaque,
    /// and for the door itself while it is not.
    #[inline]
    pub(in crate::render) fn apply<'a>(&self, drawable: &'a Drawable) -> Option<Cow<'a, Drawable>> {
        let mut posed = Cow::Borrowed(drawable);
        if let Some(pose) = drawable.node.and_then(|node| self.taken_pose(node)) {
            posed.to_mut().loosen(&pose?);
        }
        if let Some(node) = drawable.door {
            let faded = self.faded_doors.iter().find(|(door, _)| *door == node);
            if faded.is_some() != drawable.is_fade_copy {
                return None;
            }
            if let Some(&(_, opacity)) = faded {
                posed.to_mut().tint.w = opacity;
            }
        }
        if let Some(motion) = drawable
            .mover
            .and_then(|mover| self.world_from_rest.get(mover as usize))
        {
            posed.to_mut().transform(motion);
        }
        Some(posed)
    }

    /// The boxes where a drawable was and where it is, if it has changed since `before`.
    pub(in crate::render) fn changed_bounds(
        &self,
        drawable: &Drawable,
        before: &Self,
    ) -> impl Iterator<Item = CentredBox> + use<> {
        let [was, is] = [before, self].map(|poses| {
            poses
                .apply(drawable)
                .map(|posed| (posed.world_from_mesh, posed.bounds))
        });
        let has_changed = was.map(|(transform, _)| transform) != is.map(|(transform, _)| transform);
        let both = if has_changed { [was, is] } else { [None; 2] };
        both.into_iter().flatten().map(|(_, bounds)| bounds)
    }
}
