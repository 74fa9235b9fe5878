//! Places that an author has marked: anchors, which nearby landings snap to, and cameras.

use std::ops::RangeInclusive;

use glam::{Vec2, Vec3};

use super::landing_rules::{LandingRules, Rule};
use crate::body::Body;
use crate::body::footing::{self, MAX_UNEVENNESS};
use crate::level::{NamedPlace, Place, anchor_title};
use crate::math::from_xz;
use crate::world::{AttachedPoint, Hit, World};

/// From anywhere over a grating's gap, one of these offsets to some side reaches a bar.
const BAR_PROBE_OFFSETS: [f32; 2] = [0.013, 0.026];
/// A camera at such a height over the ground shows what a person would see there.
const EYE_HEIGHTS: RangeInclusive<f32> = 0.5..=2.5;

/// How far over its ground an author may have left an anchor, such as at eye height.
const MAX_HEIGHT_OVER_GROUND: f32 = 2.0;

/// A marker is dropped onto the topmost ground. Its author may want a room that is a cube with its
/// faces outward.
const WAIVERS: &[Rule] = &[Rule::Uncovered, Rule::OutsideSolids];

/// One of a world's anchors, dropped to the ground under it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Anchor {
    /// The name of its node.
    pub name: String,
    /// The name as a player is shown it.
    #[cfg_attr(not(feature = "play"), allow(dead_code))]
    pub(crate) title: String,
    /// Where the player arrives, and the direction that they then face.
    pub place: Place,
    /// The ground's normal there. `None` if the body can't land there, so that nothing snaps to it.
    pub ground_normal: Option<Vec3>,
    attachment: AttachedPoint,
    /// The anchor's yaw while its mover is at rest.
    rest_yaw: f32,
}

impl Anchor {
    /// Drops a marker to the ground under it. The anchor is unusable if the body can't land there.
    pub(super) fn from_marker(body: &Body, marker: &NamedPlace) -> Self {
        let title = anchor_title(&marker.name);
        let Some(ground) = ground_under_marker(body, marker.place.feet, MAX_HEIGHT_OVER_GROUND)
        else {
            let Place { feet, yaw } = marker.place;
            return Self {
                name: marker.name.clone(),
                title,
                place: marker.place,
                ground_normal: None,
                attachment: AttachedPoint::fixed(feet),
                rest_yaw: yaw,
            };
        };
        let mut anchor = Self::on_ground(body, marker, &ground);
        anchor.title = title;
        if !LandingRules::new(body).allow(&ground, WAIVERS) {
            anchor.ground_normal = None;
        }
        anchor
    }

    pub(super) fn on_ground(
        body: &Body,
        NamedPlace { name, place }: &NamedPlace,
        ground: &Hit,
    ) -> Self {
        let attachment = body.world.attach(ground.point, ground.node);
        Self {
            name: name.clone(),
            title: name.clone(),
            place: Place::new(ground.point, place.yaw),
            ground_normal: Some(ground.normal),
            attachment,
            rest_yaw: place.yaw - body.world.attached_yaw(attachment),
        }
    }

    pub(super) fn is_on_mover(&self) -> bool {
        self.attachment.mover.is_some()
    }

    pub(super) fn follow_mover(&mut self, world: &World) {
        self.place = Place::new(
            world.attached_position(self.attachment),
            self.rest_yaw + world.attached_yaw(self.attachment),
        );
    }

    /// Whether landings snap to it.
    pub fn is_usable(&self) -> bool {
        self.ground_normal.is_some()
    }
}

/// The ground under a marker, up to `below` down. Authors leave markers a little over the floor, or
/// a little in it.
pub fn ground_under_marker(body: &Body, marker: Vec3, below: f32) -> Option<Hit> {
    let direct = body.ground_at(marker, body.step, below);
    // On a grating the marker may be over a gap.
    for direction in [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y] {
        for offset in BAR_PROBE_OFFSETS {
            let Some(bar) =
                body.ground_at(marker + from_xz(direction * offset, 0.0), body.step, below)
            else {
                continue;
            };
            let point = marker.with_y(bar.point.y);
            let is_higher = direct.is_none_or(|direct| point.y > direct.point.y + MAX_UNEVENNESS);
            if is_higher && footing::has_footing(body, point, bar.normal) {
                return Some(Hit { point, ..bar });
            }
        }
    }
    let direct = direct?;
    Some(body.top_ground_above(direct.point).unwrap_or(direct))
}

/// The world's cameras that stand over a good landing, dropped onto it.
pub fn cameras_over_ground(body: &Body) -> impl Iterator<Item = Anchor> {
    body.world.cameras.iter().filter_map(|camera| {
        let lens = camera.place.feet;
        let ground = ground_under_marker(body, lens - Vec3::Y * body.step, *EYE_HEIGHTS.end())?;
        let is_good = EYE_HEIGHTS.contains(&(lens.y - ground.point.y))
            && LandingRules::new(body).allow(&ground, WAIVERS);
        is_good.then(|| Anchor::on_ground(body, camera, &ground))
    })
}
