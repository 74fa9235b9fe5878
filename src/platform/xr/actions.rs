//! Controllers in, and haptics out.

use glam::Vec2;
use openxr::{self as xr, Action, Binding};

use super::profiles::{PROFILES, Profile};
use super::rules;
use crate::error::Result;
use crate::player::{Hand, Haptic};
use crate::terminal::warn;

const HANDS: [&str; 2] = ["/user/hand/left", "/user/hand/right"];

type XrSession = xr::Session<xr::Vulkan>;

pub struct Actions {
    set: xr::ActionSet,
    hands: [xr::Path; 2],
    aim: Action<xr::Posef>,
    grip: Action<xr::Posef>,
    trigger: Action<f32>,
    squeeze: Action<f32>,
    stick: Action<xr::Vector2f>,
    stick_click: Action<bool>,
    undo: Action<bool>,
    menu: Action<bool>,
    haptic: Action<xr::Haptic>,
    /// Each hand's aim and grip.
    spaces: Vec<[xr::Space; 2]>,
    pub profile: Option<&'static Profile>,
}

impl Actions {
    pub fn attach(instance: &xr::Instance, session: &XrSession) -> Result<Self> {
        let set = instance.create_action_set("locomotion", "Locomotion", 0)?;
        let hands = [
            instance.string_to_path(HANDS[0])?,
            instance.string_to_path(HANDS[1])?,
        ];
        let mut actions = Self {
            aim: set.create_action("aim", "Aim", &hands)?,
            grip: set.create_action("hand", "Hand", &hands)?,
            trigger: set.create_action("teleport", "Teleport", &hands)?,
            squeeze: set.create_action("cancel", "Cancel", &hands)?,
            stick: set.create_action("move", "Walk, turn and aim", &hands)?,
            stick_click: set.create_action("press_pad", "Press the trackpad", &hands)?,
            undo: set.create_action("undo", "Undo teleport", &hands)?,
            menu: set.create_action("menu", "Menu", &hands)?,
            haptic: set.create_action("tick", "Tick", &hands)?,
            set,
            hands,
            spaces: Vec::new(),
            profile: None,
        };
        let has_hp = instance.exts().ext_hp_mixed_reality_controller.is_some();
        for profile in PROFILES
            .iter()
            .filter(|profile| has_hp || !profile.needs_hp_extension)
        {
            // One that is refused must not keep the others from working.
            if let Err(code) = actions.suggest(instance, profile) {
                warn(format_args!(
                    "the runtime refused the bindings for {} ({code:?})",
                    profile.path
                ));
            }
        }
        session.attach_action_sets(&[&actions.set])?;
        for hand in hands {
            let space = |action: &Action<xr::Posef>| {
                action.create_space(session, hand, xr::Posef::IDENTITY)
            };
            actions
                .spaces
                .push([space(&actions.aim)?, space(&actions.grip)?]);
        }
        Ok(actions)
    }

    fn suggest(&self, instance: &xr::Instance, profile: &Profile) -> xr::Result<()> {
        let mut bindings = Vec::new();
        for (side, hand) in HANDS.into_iter().enumerate() {
            let input = |control: &str| instance.string_to_path(&format!("{hand}/input/{control}"));
            bindings.push(Binding::new(&self.aim, input("aim/pose")?));
            bindings.push(Binding::new(&self.grip, input("grip/pose")?));
            bindings.push(Binding::new(&self.trigger, input(profile.trigger)?));
            if let Some(squeeze) = profile.squeeze {
                bindings.push(Binding::new(&self.squeeze, input(squeeze)?));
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
                profile.second_menu(side),
            ];
            for menu in menus.into_iter().flatten() {
                bindings.push(Binding::new(&self.menu, input(menu)?));
            }
            let haptic = instance.string_to_path(&format!("{hand}/output/haptic"))?;
            bindings.push(Binding::new(&self.haptic, haptic));
        }
        instance.suggest_interaction_profile_bindings(
            instance.string_to_path(&format!("/interaction_profiles/{}", profile.path))?,
            &bindings,
        )
    }

    pub fn note_profile(&mut self, session: &XrSession) -> Result<()> {
        for hand in self.hands {
            let path = session.current_interaction_profile(hand)?;
            if path != xr::Path::NULL {
                let name = session.instance().path_to_string(path)?;
                log::debug!("the controllers are {name}");
                self.profile = PROFILES
                    .iter()
                    .find(|profile| name.ends_with(profile.path))
                    .or(self.profile);
            }
        }
        Ok(())
    }

    pub fn read(
        &self,
        session: &XrSession,
        stage: &xr::Space,
        time: xr::Time,
    ) -> Result<[Hand; 2]> {
        session.sync_actions(&[(&self.set).into()])?;
        let read = |side: usize| -> Result<Hand> {
            let hand = self.hands[side];
            let trigger = self.trigger.state(session, hand)?;
            // An inactive action reads zero, which would look like letting go.
            if !trigger.is_active || !self.aim.is_active(session, hand)? {
                return Ok(Hand::default());
            }
            let stick = self.stick.state(session, hand)?.current_state;
            Ok(Hand {
                aim: rules::located(self.spaces[side][0].locate(stage, time)?),
                held_at: rules::located(self.spaces[side][1].locate(stage, time)?),
                trigger: trigger.current_state,
                grip: self.squeeze.state(session, hand)?.current_state,
                stick: Vec2::new(stick.x, stick.y),
                stick_click: self.stick_click.state(session, hand)?.current_state,
                undo: self.undo.state(session, hand)?.current_state,
                menu: self.menu.state(session, hand)?.current_state,
            })
        };
        Ok([read(0)?, read(1)?])
    }

    pub fn pulse(&self, session: &XrSession, haptics: [Option<Haptic>; 2]) -> Result<()> {
        for (hand, haptic) in self.hands.into_iter().zip(haptics) {
            let Some(Haptic { amplitude, seconds }) = haptic else {
                continue;
            };
            let duration = xr::Duration::from_nanos((seconds * 1e9) as i64);
            self.haptic.apply_feedback(
                session,
                hand,
                &xr::HapticVibration::new()
                    .amplitude(amplitude)
                    .frequency(xr::FREQUENCY_UNSPECIFIED)
                    .duration(duration),
            )?;
        }
        Ok(())
    }
}
