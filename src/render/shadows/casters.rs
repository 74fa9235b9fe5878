//! Finds where the cached shadow maps are out of date, by comparing a frame's casters with those of
//! the frame before.

use crate::math::Bounds;
use crate::render::frustum::CentredBox;
use crate::render::scene::{DrawItem, ItemSnapshot, LevelPoses};

/// The items that cast shadows, in their order in the frame.
pub fn casters(items: &[ItemSnapshot]) -> impl Iterator<Item = &ItemSnapshot> + Clone {
    items.iter().filter(|snapshot| snapshot.item.casts_shadow)
}

fn casters_in_place(items: &[ItemSnapshot]) -> impl Iterator<Item = &DrawItem> {
    casters(items)
        .map(|snapshot| &snapshot.item)
        .filter(|item| item.is_in_place())
}

/// The casters as they were when the shadow maps were last checked.
#[derive(Default)]
pub struct CasterHistory {
    in_place: Vec<DrawItem>,
    models: Vec<DrawItem>,
    poses: LevelPoses,
    /// How many of the casters' alpha masks were fully loaded.
    loaded_masks: usize,
}

impl CasterHistory {
    /// Whether other casters are in place than before, which makes all shadow maps useless.
    pub fn is_other_level(&self, items: &[ItemSnapshot]) -> bool {
        !casters_in_place(items).eq(&self.in_place)
    }

    /// Starts afresh, for empty shadow maps. Returns the bounds of the casters that are in place.
    pub fn reset(&mut self, items: &[ItemSnapshot]) -> Bounds {
        *self = Self {
            in_place: casters_in_place(items).cloned().collect(),
            ..Self::default()
        };
        let bounds = self.in_place.iter().map(|item| item.geometry.caster_bounds);
        bounds.reduce(Bounds::union).unwrap_or(Bounds::EMPTY)
    }

    /// Moves on to this frame, and calls `invalidate` with each box in which a caster has appeared,
    /// gone, moved, faded or changed its shape.
    pub fn update(
        &mut self,
        items: &[ItemSnapshot],
        poses: &LevelPoses,
        mut invalidate: impl FnMut(CentredBox),
    ) {
        for DrawItem { geometry, .. } in &self.in_place {
            for &index in &geometry.dynamic_casters {
                let drawable = &geometry.drawables[index as usize];
                poses
                    .changed_bounds(drawable, &self.poses)
                    .for_each(&mut invalidate);
            }
            for node in poses.changed_nodes(&self.poses) {
                for piece in geometry.pieces.of_node(node) {
                    let bounds = geometry.pieces.bounds(piece, &geometry.drawables);
                    let both = [&self.poses, poses].map(|poses| poses.place(node, bounds));
                    both.into_iter().flatten().for_each(&mut invalidate);
                }
            }
        }
        self.poses.copy_from(poses);

        let all = casters(items).map(|snapshot| &snapshot.item);
        let models = all.clone().filter(|item| !item.is_in_place());
        let mut earlier_models = self.models.iter();
        for model in models.clone() {
            let earlier = earlier_models.next();
            if earlier != Some(model) {
                let both = earlier.into_iter().chain([model]);
                both.filter_map(DrawItem::caster_bounds)
                    .for_each(&mut invalidate);
            }
        }
        earlier_models
            .filter_map(DrawItem::caster_bounds)
            .for_each(&mut invalidate);
        self.models.clear();
        self.models.extend(models.cloned());

        let loaded_masks = casters(items)
            .map(|snapshot| snapshot.bindings.loaded_masks)
            .sum();
        if std::mem::replace(&mut self.loaded_masks, loaded_masks) != loaded_masks {
            all.filter_map(DrawItem::caster_bounds).for_each(invalidate);
        }
    }
}
