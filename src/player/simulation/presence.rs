//! Waiting for somebody to put the headset on. People start the program first, and then pick it up.

use super::Simulation;

use crate::player::input::Input;
use crate::player::output::Event;
use crate::player::transit::{ArrivalYaw, Jump};
use crate::world::AttachedPoint;

/// Whether somebody has put the headset on.
#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    /// The head has not been tracked.
    Untracked,
    /// The head is tracked, and is shown the level from the start, but nobody plays yet.
    Previewing,
    Playing,
}

/// How much of the player's input acts on the world.
#[derive(Clone, Copy, PartialEq)]
pub enum InputFocus {
    Full,
    /// The hands are shown, but nothing that they do counts.
    #[cfg(feature = "play")]
    HandsBusy,
    /// Neither the hands nor real steps count.
    Suspended,
}

impl Simulation {
    /// Takes the frame's head pose, and returns whether there is a player.
    pub(super) fn update_presence(&mut self, input: &Input, focus: InputFocus, dt: f32) -> bool {
        if self.presence == Presence::Playing {
            if !input.worn {
                // Carrying a headset that has been taken off does not move the player.
                self.rig.recentre();
            } else if focus == InputFocus::Suspended {
                self.rig.track_in_place(input, &self.settings, dt);
            } else {
                self.rig.track(input, &self.settings, dt);
            }
            return true;
        }

        let has_wearer = input.head.is_some() && input.is_attended();
        if has_wearer && self.presence == Presence::Previewing {
            self.rig.recentre();
            // They may be looking already, and must not see the level jump.
            self.transit.blink = 1.0;
        }
        self.rig.track(input, &self.settings, dt);
        if has_wearer {
            self.presence = Presence::Playing;
            self.arrive(self.jump_to_start());
            return true;
        }
        self.controls.disarm();
        if input.head.is_some() {
            self.preview_start();
            self.report_pose(input);
        }
        false
    }

    pub(super) fn jump_to_start(&self) -> Jump {
        let yaw = self.start.yaw + self.judge.world().attached_yaw(self.start_attachment);
        // The start goes wherever its ground does.
        let start = AttachedPoint {
            last_position: self.judge.world().attached_position(self.start_attachment),
            ..self.start_attachment
        };
        Jump::to(start, ArrivalYaw::Facing(yaw), Event::Spawn)
    }

    fn preview_start(&mut self) {
        let body = self.judge.body();
        if self.presence == Presence::Untracked {
            self.presence = Presence::Previewing;
            let yaw = self.rig.yaw_for(self.start.yaw);
            self.rig.place(
                &body,
                body.world.attached_position(self.start_attachment),
                yaw,
            );
        }
        self.rig.tether(&body);
    }

    #[cfg(feature = "play")]
    pub(crate) fn has_wearer(&self) -> bool {
        self.presence == Presence::Playing
    }

    /// Forgets the player. The next one to put the headset on begins at the start.
    #[cfg(feature = "play")]
    pub(crate) fn await_next_wearer(&mut self) {
        self.presence = Presence::Untracked;
        self.history.clear();
        self.controls.stop_walking();
        self.transit = Default::default();
        self.locomotion = super::Locomotion::new(self.start_attachment);
        self.anchors_visited = 0;
        self.output.aim = None;
        self.output.vignette = 0.0;
        self.output.speed = 0.0;
        self.preview_start();
        self.report_pose(&Input {
            focused: false,
            ..Input::default()
        });
    }
}
