//! The entries of a frame's list of geometry.

use std::borrow::Cow;
use std::sync::Arc;

use glam::{Affine3A, Vec3};

use super::drawable::Drawable;
use super::level::{GpuLevel, Lods};
use super::materials::MaterialBindings;
use super::poses::LevelPoses;
use crate::render::frustum::CentredBox;
use crate::settings::RenderSettings;

/// One piece of uploaded geometry in a frame: what to draw, how and where.
#[derive(Clone)]
pub struct DrawItem {
    pub geometry: Arc<GpuLevel>,
    /// Whether the item casts shadows. Every item receives them.
    pub casts_shadow: bool,
    /// The transform of a model that is placed as a whole, which must not mirror it. `None` for
    /// geometry that is in place: it is in world space already, as the level is, and its movers and
    /// doors follow the frame's poses.
    pub world_from_model: Option<Affine3A>,
}

impl PartialEq for DrawItem {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.geometry, &other.geometry)
            && self.casts_shadow == other.casts_shadow
            && self.world_from_model == other.world_from_model
    }
}

impl DrawItem {
    /// An item that is in world space already, and casts shadows.
    pub fn in_place(geometry: &Arc<GpuLevel>) -> Self {
        Self {
            geometry: geometry.clone(),
            casts_shadow: true,
            world_from_model: None,
        }
    }

    pub(in crate::render) fn is_in_place(&self) -> bool {
        self.world_from_model.is_none()
    }

    /// The box in world space round all of the item that can cast a shadow, if anything can.
    pub(in crate::render) fn caster_bounds(&self) -> Option<CentredBox> {
        let bounds = self.geometry.caster_bounds;
        let in_model = (!bounds.is_empty()).then(|| CentredBox::from_bounds(bounds))?;
        Some(match &self.world_from_model {
            Some(world_from_model) => in_model.transformed(world_from_model),
            None => in_model,
        })
    }

    /// Tells the geometry where it is seen from, so that its nearest textures stream in first.
    pub(in crate::render) fn set_viewer_position(&self, in_world: Vec3) {
        self.geometry
            .set_viewer_position(match self.world_from_model {
                Some(world_from_model) => world_from_model.inverse().transform_point3(in_world),
                None => in_world,
            });
    }

    /// One of the item's drawables as it is in this frame. `None` if it is not drawn.
    #[inline]
    pub(super) fn pose<'a>(
        &self,
        drawable: &'a Drawable,
        poses: &LevelPoses,
    ) -> Option<Cow<'a, Drawable>> {
        let Some(world_from_model) = &self.world_from_model else {
            return poses.apply(drawable);
        };
        (!drawable.is_fade_copy).then(|| {
            let mut placed = drawable.clone();
            placed.transform(world_from_model);
            Cow::Owned(placed)
        })
    }
}

/// An item as one frame draws it. LODs and full-resolution textures may arrive at any moment, and
/// the frame must keep to one set.
pub struct ItemSnapshot {
    pub lods: Arc<Lods>,
    pub bindings: Arc<MaterialBindings>,
    /// The item is dropped last. Its geometry holds the other two, so they are never freed here.
    pub item: DrawItem,
}

impl ItemSnapshot {
    pub fn new(item: &DrawItem, settings: &RenderSettings) -> Self {
        Self {
            lods: item.geometry.lods(settings).clone(),
            bindings: item.geometry.materials.current_bindings(),
            item: item.clone(),
        }
    }
}
