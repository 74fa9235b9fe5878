//! The state of a level in one frame: its movers' transforms, and which of its doors are faded.

use std::borrow::Cow;

use glam::Affine3A;

use super::level::Drawable;
use crate::render::frustum::CentredBox;

/// The movers' transforms and the doors' opacities in one frame.
#[derive(Default)]
pub struct LevelPoses {
    /// The transform of each of the level's movers. One that is missing is at rest.
    pub world_from_rest: Vec<Affine3A>,
    /// The node and the opacity of each door that is not fully opaque.
    pub faded_doors: Vec<(u32, f32)>,
}

impl LevelPoses {
    /// Puts every mover at rest, and makes every door opaque.
    pub fn clear(&mut self) {
        self.world_from_rest.clear();
        self.faded_doors.clear();
    }
    /// Copies `other` without giving up the capacity of the lists.
    pub fn copy_from(&mut self, other: &Self) {
        self.world_from_rest.clone_from(&other.world_from_rest);
        self.faded_doors.clone_from(&other.faded_doors);
    }

    /// The drawable as it is in this frame. `None` for a door's fade copy while the door is opaque,
    /// and for the door itself while it is not.
    #[inline]
    pub(in crate::render) fn apply<'a>(&self, drawable: &'a Drawable) -> Option<Cow<'a, Drawable>> {
        let mut posed = Cow::Borrowed(drawable);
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
