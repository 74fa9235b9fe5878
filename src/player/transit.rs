//! The transition between asking for a jump and arriving: a blink, a dash or none.

use glam::Vec3;

use super::output::{Aim, Event, Stance};
use crate::world::{AttachedPoint, World};

const DASH_SECONDS: f32 = 0.2;
/// A blink this near to clear or to black snaps to it: the sum of nine ninths must reach both ends.
const NEARLY_CLEAR: f32 = 0.0001;
const NEARLY_BLACK: f32 = 0.9999;

/// A move to another place at once: a teleport, an undo, a spawn or a rescue.
#[derive(Clone, Copy)]
pub struct Jump {
    /// Whether the jump's departure is in the undo history.
    pub can_be_undone: bool,
    /// Whether the destination was judged earlier, so that a mover may have taken it since.
    pub avoids_movers: bool,
    pub feet: AttachedPoint,
    pub turn: ArrivalYaw,
    /// The event of the arrival.
    pub event: fn(Stance) -> Event,
    /// The aim that chose this jump, which stays shown until the arrival.
    pub marker: Option<Aim>,
}

impl Jump {
    /// A jump that was not aimed, and so has no marker.
    pub fn to(feet: AttachedPoint, turn: ArrivalYaw, event: fn(Stance) -> Event) -> Self {
        Self {
            feet,
            turn,
            event,
            marker: None,
            can_be_undone: false,
            avoids_movers: true,
        }
    }
}

/// How the player is turned on arrival.
#[derive(Clone, Copy)]
pub enum ArrivalYaw {
    Unchanged,
    /// Turn so that the head has this yaw.
    Facing(f32),
    /// Turn so that the stage has this yaw, apart from the recentring yaw and the yaw of its
    /// ground.
    Stage(f32),
}

#[derive(Clone, Copy, PartialEq)]
pub enum TransitStyle {
    Blink,
    Dash { from: Vec3 },
    Instant,
}

pub enum TransitState {
    Idle,
    FadingOut,
    Dashing { feet: Vec3 },
    Arrived,
}

/// The jump that is under way, if any, and the state of its blink or dash.
#[derive(Default)]
pub struct Transit {
    active: Option<(Jump, TransitStyle)>,
    /// The dash's progress, from 0 to 1.
    dash_progress: f32,
    /// How black the view is.
    pub blink: f32,
}

impl Transit {
    pub fn jump(&self) -> Option<&Jump> {
        self.active.as_ref().map(|(jump, _)| jump)
    }

    pub fn destination(&mut self) -> Option<&mut AttachedPoint> {
        self.active.as_mut().map(|(jump, _)| &mut jump.feet)
    }

    pub fn is_dash(&self) -> bool {
        matches!(self.active, Some((_, TransitStyle::Dash { .. })))
    }

    pub fn begin(&mut self, jump: Jump, style: TransitStyle) {
        self.active = Some((jump, style));
        self.dash_progress = 0.0;
    }

    /// Ends the jump, whether it has arrived or not.
    pub fn take(&mut self) -> Option<Jump> {
        self.active.take().map(|(jump, _)| jump)
    }

    /// Advances the blink or the dash. `fade` is the length of each half of a blink.
    pub fn advance(&mut self, world: &World, fade: f32, dt: f32) -> TransitState {
        let change = if fade > 0.0 { dt / fade } else { 1.0 };
        let darkening = matches!(self.active, Some((_, TransitStyle::Blink)));
        self.blink += if darkening { change } else { -change };
        if self.blink >= NEARLY_BLACK {
            self.blink = 1.0;
        } else if self.blink < NEARLY_CLEAR {
            self.blink = 0.0;
        }
        self.dash_progress += dt / DASH_SECONDS;
        match &self.active {
            None => TransitState::Idle,
            Some((_, TransitStyle::Blink)) if self.blink < 1.0 => TransitState::FadingOut,
            // The speed is constant, because it is acceleration that makes people ill.
            Some((jump, TransitStyle::Dash { from })) if self.dash_progress < 1.0 => {
                TransitState::Dashing {
                    feet: from.lerp(world.attached_position(jump.feet), self.dash_progress),
                }
            }
            Some(_) => TransitState::Arrived,
        }
    }
}
