//! The decisions on which runtimes differ, as pure functions, so that tests can give them what
//! Monado never sends.

use ash::vk;
use openxr::{self as xr, ReferenceSpaceType as SpaceType, SessionState};

use super::profiles::PROFILES;
use crate::math::Pose;
use crate::player::Button;

/// The extensions to enable: those that we can use and the runtime lists.
pub fn extensions_to_enable(offered: &xr::ExtensionSet) -> xr::ExtensionSet {
    let mut wanted = xr::ExtensionSet::default();
    wanted.khr_vulkan_enable2 = offered.khr_vulkan_enable2;
    wanted.khr_visibility_mask = offered.khr_visibility_mask;
    wanted.ext_local_floor = offered.ext_local_floor;
    wanted.ext_hand_tracking = offered.ext_hand_tracking;
    wanted.ext_hand_interaction = offered.ext_hand_interaction;
    wanted.ext_user_presence = offered.ext_user_presence;
    wanted.fb_display_refresh_rate = offered.fb_display_refresh_rate;
    wanted.fb_color_space = offered.fb_color_space;
    wanted.khr_composition_layer_depth = offered.khr_composition_layer_depth;
    let mut offered = offered.clone();
    for flag in PROFILES.iter().filter_map(|profile| profile.extension) {
        *flag(&mut wanted) = *flag(&mut offered);
    }
    wanted
}

/// Whether Vulkan 1.1 meets a runtime's minimum. Its maximum is only the highest version that it
/// has tested, so that does not count.
pub fn accepts_vulkan(min_version: xr::Version) -> bool {
    (min_version.major(), min_version.minor()) <= (1, 1)
}

fn first_offered(wanted: [vk::Format; 2], offered: &[u32]) -> Option<vk::Format> {
    wanted
        .into_iter()
        .find(|format| offered.contains(&(format.as_raw() as u32)))
}

pub fn swapchain_format(offered: &[u32]) -> Option<vk::Format> {
    first_offered(
        [vk::Format::R8G8B8A8_SRGB, vk::Format::B8G8R8A8_SRGB],
        offered,
    )
}

/// Sixteen bits will do, since reverse-Z depth is in proportion to the parallax that it corrects.
pub fn depth_format(offered: &[u32]) -> Option<vk::Format> {
    first_offered([vk::Format::D32_SFLOAT, vk::Format::D16_UNORM], offered)
}

/// Converts the force on an Index's grip to a grip's value, so that it is pressed at a firm squeeze
/// and released once that has nearly gone.
pub fn grip_from_force(force: f32) -> f32 {
    const PRESS_FORCE: f32 = 0.4;
    const RELEASE_FORCE: f32 = 0.1;
    let slope =
        (Button::PRESS_THRESHOLD - Button::RELEASE_THRESHOLD) / (PRESS_FORCE - RELEASE_FORCE);
    let from_rest = force * Button::RELEASE_THRESHOLD / RELEASE_FORCE;
    let from_release = Button::RELEASE_THRESHOLD + (force - RELEASE_FORCE) * slope;
    from_rest.min(from_release).min(1.0)
}

pub fn reference_space(offered: &[SpaceType], has_local_floor: bool) -> SpaceType {
    if has_local_floor && offered.contains(&SpaceType::LOCAL_FLOOR_EXT) {
        SpaceType::LOCAL_FLOOR_EXT
    } else if offered.contains(&SpaceType::STAGE) {
        SpaceType::STAGE
    } else {
        SpaceType::LOCAL
    }
}

/// The opaque blend mode, unless the runtime offers only others.
pub fn blend_mode(offered: &[xr::EnvironmentBlendMode]) -> xr::EnvironmentBlendMode {
    let opaque = xr::EnvironmentBlendMode::OPAQUE;
    match offered.first() {
        Some(&first) if !offered.contains(&opaque) => first,
        _ => opaque,
    }
}

/// Converts an OpenXR pose. `None` for the all-zero quaternion of an invalid pose.
pub fn pose(
    xr::Posef {
        orientation: q,
        position: p,
    }: xr::Posef,
) -> Option<Pose> {
    Pose::new(
        glam::Vec3::new(p.x, p.y, p.z),
        glam::Quat::from_xyzw(q.x, q.y, q.z, q.w),
    )
    .validated()
}

/// A location's pose, if both its position and its orientation are valid.
pub fn valid_pose(location: xr::SpaceLocation) -> Option<Pose> {
    let valid = xr::SpaceLocationFlags::POSITION_VALID | xr::SpaceLocationFlags::ORIENTATION_VALID;
    if !location.location_flags.contains(valid) {
        return None;
    }
    pose(location.pose)
}

pub fn valid_views(flags: xr::ViewStateFlags, views: &[xr::View]) -> Option<[xr::View; 2]> {
    let valid =
        flags.contains(xr::ViewStateFlags::POSITION_VALID | xr::ViewStateFlags::ORIENTATION_VALID);
    let is_well_formed = |view: &xr::View| {
        pose(view.pose).is_some()
            && view.fov.angle_left < view.fov.angle_right
            && view.fov.angle_down != view.fov.angle_up
    };
    if !valid || !views.iter().all(is_well_formed) {
        return None;
    }
    views.try_into().ok()
}

/// What the frame loop does when the session's state changes.
#[derive(Debug, PartialEq)]
pub enum Transition {
    Begin,
    /// End the session, but keep it, since READY may come again.
    End,
    Quit,
    Lost,
    Nothing,
}

pub fn transition_for(state: SessionState) -> Transition {
    match state {
        SessionState::READY => Transition::Begin,
        SessionState::STOPPING => Transition::End,
        SessionState::EXITING => Transition::Quit,
        SessionState::LOSS_PENDING => Transition::Lost,
        _ => Transition::Nothing,
    }
}

/// The times of announced moves of the stage's origin. Each holds from its own time, and the pose
/// in its event is not to be trusted.
#[derive(Default)]
pub struct PendingRecentres(Vec<i64>);

impl PendingRecentres {
    pub fn push(&mut self, change_time: xr::Time) {
        self.0.push(change_time.as_nanos());
    }

    /// Removes the recentres that are due by this time. Returns whether there was one.
    pub fn take_due(&mut self, display_time: xr::Time) -> bool {
        self.0
            .extract_if(.., |time| *time <= display_time.as_nanos())
            .count()
            > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_and_spaces_are_chosen_by_preference_not_by_their_order() {
        let raw = |format: vk::Format| format.as_raw() as u32;
        let rgba = vk::Format::R8G8B8A8_SRGB;
        let bgra = vk::Format::B8G8R8A8_SRGB;
        let linear = vk::Format::R16G16B16A16_SFLOAT;
        assert_eq!(
            [&[linear, bgra, rgba][..], &[linear, bgra], &[linear]]
                .map(|all| swapchain_format(&Vec::from_iter(all.iter().copied().map(raw)))),
            [Some(rgba), Some(bgra), None]
        );
        let all = [
            SpaceType::VIEW,
            SpaceType::LOCAL,
            SpaceType::STAGE,
            SpaceType::LOCAL_FLOOR_EXT,
        ];
        assert_eq!(
            [
                reference_space(&all, true),
                reference_space(&all, false),
                reference_space(&all[..2], true)
            ],
            [all[3], all[2], all[1]]
        );
        assert!(
            accepts_vulkan(xr::Version::new(1, 0, 0))
                && accepts_vulkan(xr::Version::new(1, 1, 5))
                && !accepts_vulkan(xr::Version::new(1, 2, 0))
        );
        assert!(!extensions_to_enable(&Default::default()).ext_local_floor);
    }

    #[test]
    fn a_pose_needs_both_validity_bits_and_a_real_quaternion() {
        use xr::SpaceLocationFlags as Flags;
        let at = |location_flags, pose| {
            valid_pose(xr::SpaceLocation {
                location_flags,
                pose,
            })
        };
        let both = Flags::POSITION_VALID | Flags::ORIENTATION_VALID;
        assert!(at(both, xr::Posef::IDENTITY).is_some());
        assert_eq!(
            [
                at(Flags::ORIENTATION_VALID, xr::Posef::IDENTITY),
                at(Flags::POSITION_VALID, xr::Posef::IDENTITY),
                at(both, Default::default())
            ],
            [None; 3]
        );
    }

    #[test]
    fn stopping_is_not_quitting_and_a_recentre_waits_for_its_time() {
        assert_eq!(
            [
                SessionState::STOPPING,
                SessionState::READY,
                SessionState::EXITING
            ]
            .map(transition_for),
            [Transition::End, Transition::Begin, Transition::Quit]
        );
        let mut recentres = PendingRecentres::default();
        for time in [20, 20, 40] {
            recentres.push(xr::Time::from_nanos(time));
        }
        assert_eq!(
            [10, 25, 30, 40, 50].map(|time| recentres.take_due(xr::Time::from_nanos(time))),
            [false, true, false, true, false]
        );
    }
}
