//! Anchors: places that draw nearby landings to themselves.

use glam::Vec3;

use super::spawn;
use crate::body::{Body, footing};
use crate::level::{NamedPlace, Place};

/// How far over its ground an author may have left an anchor, such as at eye height.
const HIGHEST_OVER_GROUND: f32 = 2.0;

/// One of a world's anchors, dropped to the ground under it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Anchor {
    /// The name of its node.
    pub name: String,
    /// Where the player arrives, and the way that they then face.
    pub place: Place,
    /// The ground's normal there. `None` if the body can't land there, so that nothing snaps to it.
    pub ground_normal: Option<Vec3>,
}

impl Anchor {
    pub(super) fn dropped(body: &Body, marker: &NamedPlace) -> Self {
        let mut anchor = Self {
            name: marker.name.clone(),
            place: marker.place,
            ground_normal: None,
        };
        if let Some(ground) =
            spawn::ground_under_marker(body, marker.place.feet, HIGHEST_OVER_GROUND)
        {
            anchor.place.feet = ground.point;
            if !body.is_forbidden(&ground) && footing::can_stand(body, &ground) {
                anchor.ground_normal = Some(ground.normal);
            }
        }
        anchor
    }

    /// Whether landings snap to it.
    pub fn is_usable(&self) -> bool {
        self.ground_normal.is_some()
    }
}
