//! The state of a level in one frame: its movers' transforms, and which of its doors are faded.

use std::borrow::Cow;

use glam::Affine3A;

use super::level::{Drawable, GpuLevel, Lods};
use super::materials::MaterialBindings;
use crate::render::frustum::CentredBox;
use crate::settings::RenderSettings;

/// The movers' transforms and the doors' opacities in one frame.
#[derive(Default)]
pub struct LevelPoses {
    /// The transform of each of the level's movers. One that is missing is at rest.
    pub world_from_rest: Vec<Affine3A>,
    /// The node and the opacity of each door that is not fully opaque.
    pub faded_doors: Vec<(u32, f32)>,
}

/// A level as one frame draws it. LODs and full-resolution textures may arrive at any moment, and
/// the frame must keep to one set.
#[derive(Clone, Copy)]
pub struct LevelSnapshot<'a> {
    pub level: &'a GpuLevel,
    pub lods: &'a Lods,
    pub bindings: &'a MaterialBindings,
    pub poses: &'a LevelPoses,
}

impl<'a> LevelSnapshot<'a> {
    pub fn new(
        level: &'a GpuLevel,
        bindings: &'a MaterialBindings,
        poses: &'a LevelPoses,
        settings: &RenderSettings,
    ) -> Self {
        Self {
            level,
            lods: level.lods(settings),
            bindings,
            poses,
        }
    }
}

impl LevelPoses {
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
            let moved = posed.to_mut();
            moved.world_from_mesh = *motion * drawable.world_from_mesh;
            moved.scale = Drawable::max_axis_scale(&moved.world_from_mesh);
            moved.bounds = CentredBox {
                centre: motion.transform_point3a(drawable.bounds.centre),
                half_extents: motion.matrix3.abs() * drawable.bounds.half_extents,
            };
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
