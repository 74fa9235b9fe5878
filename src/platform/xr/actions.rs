//! The OpenXR action set: input from controllers and the runtime's own pinch, and haptic output.

use glam::Vec2;
use openxr::{self as xr, Action, Binding};

use super::connect::Runtime;
use super::hand_sample::HandInteraction;
use super::outcome::Outcome;
use super::profiles::{self, InteractionProfile, PROFILES, SQUEEZE_FORCE};
use super::{rules, session_log};
use crate::error::Result;
use crate::player::{Hand, Haptic};
use crate::settings::Controllers;
use crate::terminal::warn;

const HAND_INTERACTION_PROFILE: &str = "ext/hand_interaction_ext";
const HAND_PATHS: [&str; 2] = ["/user/hand/left", "/user/hand/right"];

type XrSession = xr::Session<xr::Vulkan>;

/// The state of one hand's actions.
#[derive(Clone, Copy)]
pub enum HandActions {
    /// A controller, which may have lost its tracking.
    Controller(Hand),
    Bare(HandInteraction),
    None,
}

pub struct Actions {
    set: xr::ActionSet,
    hand_paths: [xr::Path; 2],
    aim: Action<xr::Posef>,
    grip: Action<xr::Posef>,
    trigger: Action<f32>,
    squeeze: Action<f32>,
    squeeze_force: Action<f32>,
    stick: Action<xr::Vector2f>,
    stick_click: Action<bool>,
    undo: Action<bool>,
    menu: Action<bool>,
    pinch: Action<f32>,
    can_pinch: Action<bool>,
    haptic: Action<xr::Haptic>,
    /// Each hand's aim and grip spaces.
    spaces: Vec<[xr::Space; 2]>,
    pub profile: Option<&'static InteractionProfile>,
}

/// A profile that is refused must not keep the others from working.
fn warn_if_refused(profile: &str, outcome: xr::Result<()>) {
    if let Err(code) = outcome {
        let warning = format!("the runtime refused the bindings for {profile} ({code:?})");
        session_log::note(&warning);
        warn(warning);
    }
}

fn suggest_profile_bindings(
    instance: &xr::Instance,
    profile: &str,
    bindings: &[Binding],
) -> xr::Result<()> {
    let profile = instance.string_to_path(&format!("/interaction_profiles/{profile}"))?;
    instance.suggest_interaction_profile_bindings(profile, bindings)
}

impl Actions {
    pub fn attach(runtime: &Runtime, session: &XrSession, choice: Controllers) -> Result<Self> {
        let instance = &runtime.instance;
        let set = instance
            .create_action_set("locomotion", "Locomotion", 0)
            .of("xrCreateActionSet")?;
        let hand_paths = [
            instance
                .string_to_path(HAND_PATHS[0])
                .of("xrStringToPath")?,
            instance
                .string_to_path(HAND_PATHS[1])
                .of("xrStringToPath")?,
        ];
        let mut actions = Self {
            aim: set
                .create_action("aim", "Aim", &hand_paths)
                .of("xrCreateAction")?,
            grip: set
                .create_action("hand", "Hand", &hand_paths)
                .of("xrCreateAction")?,
            trigger: set
                .create_action("teleport", "Teleport", &hand_paths)
                .of("xrCreateAction")?,
            squeeze: set
                .create_action("cancel", "Cancel", &hand_paths)
                .of("xrCreateAction")?,
            squeeze_force: set
                .create_action("squeeze", "Squeeze firmly", &hand_paths)
                .of("xrCreateAction")?,
            stick: set
                .create_action("move", "Walk, turn and aim", &hand_paths)
                .of("xrCreateAction")?,
            stick_click: set
                .create_action("press_pad", "Press the trackpad", &hand_paths)
                .of("xrCreateAction")?,
            undo: set
                .create_action("undo", "Undo teleport", &hand_paths)
                .of("xrCreateAction")?,
            menu: set
                .create_action("menu", "Menu", &hand_paths)
                .of("xrCreateAction")?,
            pinch: set
                .create_action("pinch", "Pinch", &hand_paths)
                .of("xrCreateAction")?,
            can_pinch: set
                .create_action("can_pinch", "Ready to pinch", &hand_paths)
                .of("xrCreateAction")?,
            haptic: set
                .create_action("tick", "Tick", &hand_paths)
                .of("xrCreateAction")?,
            set,
            hand_paths,
            spaces: Vec::new(),
            profile: None,
        };
        for profile in profiles::to_suggest(&runtime.extensions, choice) {
            log::debug!("suggesting bindings for {}", profile.path);
            warn_if_refused(profile.path, actions.suggest_bindings(instance, profile));
        }
        if instance.exts().ext_hand_interaction.is_some() {
            warn_if_refused(
                HAND_INTERACTION_PROFILE,
                actions.suggest_bare_hand_bindings(instance),
            );
        }
        session
            .attach_action_sets(&[&actions.set])
            .of("xrAttachSessionActionSets")?;
        for hand in hand_paths {
            let space = |action: &Action<xr::Posef>| {
                action
                    .create_space(session, hand, xr::Posef::IDENTITY)
                    .of("xrCreateActionSpace")
            };
            actions
                .spaces
                .push([space(&actions.aim)?, space(&actions.grip)?]);
        }
        Ok(actions)
    }

    fn suggest_bindings(
        &self,
        instance: &xr::Instance,
        profile: &InteractionProfile,
    ) -> xr::Result<()> {
        let mut bindings = Vec::new();
        for (side, hand) in HAND_PATHS.into_iter().enumerate() {
            let input = |control: &str| instance.string_to_path(&format!("{hand}/input/{control}"));
            bindings.push(Binding::new(&self.aim, input("aim/pose")?));
            bindings.push(Binding::new(&self.grip, input("grip/pose")?));
            bindings.push(Binding::new(&self.trigger, input(profile.trigger)?));
            if let Some(squeeze) = profile.squeeze {
                let action = if squeeze == SQUEEZE_FORCE {
                    &self.squeeze_force
                } else {
                    &self.squeeze
                };
                bindings.push(Binding::new(action, input(squeeze)?));
            }
            if let Some(axis) = profile.axis_path() {
                bindings.push(Binding::new(&self.stick, input(axis)?));
                bindings.push(Binding::new(
                    &self.stick_click,
                    input(&format!("{axis}/click"))?,
                ));
            }
            if let Some(button) = profile.undo[side] {
                bindings.push(Binding::new(&self.undo, input(button.path)?));
            }
            let menus = [
                profile.menu[side].map(|button| button.path),
                profile.second_menu[side].then_some("menu/click"),
            ];
            for menu in menus.into_iter().flatten() {
                bindings.push(Binding::new(&self.menu, input(menu)?));
            }
            let haptic = instance.string_to_path(&format!("{hand}/output/haptic"))?;
            bindings.push(Binding::new(&self.haptic, haptic));
        }
        suggest_profile_bindings(instance, profile.path, &bindings)
    }

    fn suggest_bare_hand_bindings(&self, instance: &xr::Instance) -> xr::Result<()> {
        let mut bindings = Vec::new();
        for hand in HAND_PATHS {
            let input = |control: &str| instance.string_to_path(&format!("{hand}/input/{control}"));
            bindings.push(Binding::new(&self.aim, input("aim/pose")?));
            bindings.push(Binding::new(&self.grip, input("grip/pose")?));
            bindings.push(Binding::new(&self.pinch, input("pinch_ext/value")?));
            bindings.push(Binding::new(&self.squeeze, input("grasp_ext/value")?));
            bindings.push(Binding::new(&self.can_pinch, input("pinch_ext/ready_ext")?));
        }
        suggest_profile_bindings(instance, HAND_INTERACTION_PROFILE, &bindings)
    }

    /// Records the interaction profile that the runtime has chosen.
    pub fn update_profile(&mut self, session: &XrSession) {
        let feature = "the names of the controls";
        for hand in self.hand_paths {
            let path = session.current_interaction_profile(hand);
            if let Some(path) = path.or_go_without(feature, "xrGetCurrentInteractionProfile")
                && path != xr::Path::NULL
                && let Some(name) = session
                    .instance()
                    .path_to_string(path)
                    .or_go_without(feature, "xrPathToString")
            {
                session_log::note(format_args!("the controllers are {name}"));
                self.profile = PROFILES
                    .iter()
                    .find(|profile| name.ends_with(profile.path))
                    .or(self.profile);
            }
        }
    }

    pub fn read(
        &self,
        session: &XrSession,
        stage: &xr::Space,
        time: xr::Time,
    ) -> Result<[HandActions; 2]> {
        session
            .sync_actions(&[(&self.set).into()])
            .of("xrSyncActions")?;
        let read = |side: usize| -> Result<HandActions> {
            let hand = self.hand_paths[side];
            if !self
                .aim
                .is_active(session, hand)
                .of("xrGetActionStatePose")?
            {
                return Ok(HandActions::None);
            }
            let aim = rules::valid_pose(
                self.spaces[side][0]
                    .locate(stage, time)
                    .of("xrLocateSpace")?,
            );
            let held_at = rules::valid_pose(
                self.spaces[side][1]
                    .locate(stage, time)
                    .of("xrLocateSpace")?,
            );
            // An inactive action reads zero, which would look like letting go.
            let trigger = self.trigger.state(session, hand).of("xrGetActionState")?;
            if !trigger.is_active {
                let can_pinch = self
                    .can_pinch
                    .state(session, hand)
                    .of("xrGetActionState")?
                    .current_state;
                let (true, Some(aim), Some(grip)) = (can_pinch, aim, held_at) else {
                    return Ok(HandActions::None);
                };
                let strength = self
                    .pinch
                    .state(session, hand)
                    .of("xrGetActionState")?
                    .current_state;
                return Ok(HandActions::Bare(HandInteraction {
                    aim,
                    grip,
                    strength,
                    grasp: self
                        .squeeze
                        .state(session, hand)
                        .of("xrGetActionState")?
                        .current_state,
                }));
            }
            let stick = self
                .stick
                .state(session, hand)
                .of("xrGetActionState")?
                .current_state;
            let [squeeze, force] = [&self.squeeze, &self.squeeze_force]
                .map(|action| action.state(session, hand).of("xrGetActionState"));
            Ok(HandActions::Controller(Hand {
                aim,
                held_at,
                trigger: trigger.current_state,
                grip: squeeze?
                    .current_state
                    .max(rules::grip_from_force(force?.current_state)),
                stick: Vec2::new(stick.x, stick.y),
                stick_click: self
                    .stick_click
                    .state(session, hand)
                    .of("xrGetActionState")?
                    .current_state,
                undo: self
                    .undo
                    .state(session, hand)
                    .of("xrGetActionState")?
                    .current_state,
                menu: self
                    .menu
                    .state(session, hand)
                    .of("xrGetActionState")?
                    .current_state,
            }))
        };
        Ok([read(0)?, read(1)?])
    }

    pub fn apply_haptics(&self, session: &XrSession, haptics: [Option<Haptic>; 2]) {
        for (hand, haptic) in self.hand_paths.into_iter().zip(haptics) {
            let Some(Haptic { amplitude, seconds }) = haptic else {
                continue;
            };
            let duration = xr::Duration::from_nanos((seconds * 1e9) as i64);
            self.haptic
                .apply_feedback(
                    session,
                    hand,
                    &xr::HapticVibration::new()
                        .amplitude(amplitude)
                        .frequency(xr::FREQUENCY_UNSPECIFIED)
                        .duration(duration),
                )
                .or_go_without("a haptic pulse", "xrApplyHapticFeedback");
        }
    }
}
