//! The real play area, which is the bounds of the runtime's STAGE space.
//!
//! Our own stage is LOCAL_FLOOR wherever there is one. Its origin is where the player last
//! recentred, and not the middle of their room, so the room is located in it like any other space.

use glam::{Vec2, Vec3, Vec3Swizzles};
use openxr::{self as xr, ReferenceSpaceType as SpaceType};

use super::outcome::Outcome;
use super::rules::{self, PendingRecentres};
use super::session_log;

const FEATURE: &str = "the outline of the play area";

pub struct PlayArea {
    /// The runtime's STAGE space, if it has one.
    room: Option<xr::Space>,
    /// The width and the depth of the bounds, which are centred on that space's origin.
    size: Option<Vec2>,
    /// Whether the runtime may have other bounds than when it was last asked.
    is_stale: bool,
    changes: PendingRecentres,
}

impl PlayArea {
    /// `spaces` are the reference spaces that the runtime offers.
    pub fn new(session: &xr::Session<xr::Vulkan>, spaces: &[SpaceType]) -> Self {
        let create_room = || {
            session
                .create_reference_space(SpaceType::STAGE, xr::Posef::IDENTITY)
                .or_go_without(FEATURE, "xrCreateReferenceSpace")
        };
        Self {
            room: spaces
                .contains(&SpaceType::STAGE)
                .then(create_room)
                .flatten(),
            size: None,
            is_stale: true,
            changes: PendingRecentres::default(),
        }
    }

    /// Notes the events after which the bounds may differ. A runtime may not know them until its
    /// session has the focus, and the player redraws them while it has none.
    pub fn observe(&mut self, event: &xr::Event) {
        match event {
            xr::Event::ReferenceSpaceChangePending(change) => {
                self.changes.push(change.change_time());
            }
            xr::Event::SessionStateChanged(_) => self.is_stale = true,
            _ => {}
        }
    }

    /// The x and z of the play area's corners in `stage`, in order round it.
    pub fn locate(
        &mut self,
        session: &xr::Session<xr::Vulkan>,
        stage: &xr::Space,
        time: xr::Time,
    ) -> Option<[Vec2; 4]> {
        if self.changes.take_due(time) | std::mem::take(&mut self.is_stale) {
            self.fetch_size(session);
        }
        let half_size = self.size? / 2.0;
        let location = self.room.as_ref()?.locate(stage, time);
        let stage_from_room = rules::valid_pose(location.or_go_without(FEATURE, "xrLocateSpace")?)?;
        Some(
            [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(|(x, z)| {
                let corner = Vec3::new(x * half_size.x, 0.0, z * half_size.y);
                stage_from_room.transform_point(corner).xz()
            }),
        )
    }

    fn fetch_size(&mut self, session: &xr::Session<xr::Vulkan>) {
        if self.room.is_none() {
            return;
        }
        let size = session
            .reference_space_bounds_rect(SpaceType::STAGE)
            .or_go_without(FEATURE, "xrGetReferenceSpaceBoundsRect")
            .flatten()
            .map(|bounds| Vec2::new(bounds.width, bounds.height))
            .filter(|size| size.is_finite() && size.min_element() > 0.0);
        if std::mem::replace(&mut self.size, size) != size {
            match size {
                Some(Vec2 { x, y }) => {
                    session_log::note(format_args!("the play area is {x:.2} by {y:.2} m"));
                }
                None => session_log::note("the play area has no bounds"),
            }
        }
    }
}
