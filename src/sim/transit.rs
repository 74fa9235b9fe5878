//! The time between asking to go somewhere and being there.

use glam::Vec3;

use super::output::{Aim, Event, Stance};

const DASH_SECONDS: f32 = 0.2;

#[derive(Clone, Copy)]
pub(super) struct Jump {
    pub feet: Vec3,
    pub turn: Turn,
    /// The event of the arrival.
    pub event: fn(Stance) -> Event,
    /// The aim that promised this jump, which stays on show until the arrival.
    pub marker: Option<Aim>,
}

#[derive(Clone, Copy)]
pub(super) enum Turn {
    Unchanged,
    /// So that the head has this yaw.
    Facing(f32),
    /// So that the stage has this yaw.
    Stage(f32),
}

#[derive(Clone, Copy)]
pub(super) enum Style {
    Blink,
    Dash { from: Vec3 },
    Instant,
}

#[derive(Default)]
pub(super) struct Transit {
    journey: Option<(Jump, Style)>,
    dashed: f32,
    /// How black the view is.
    pub blink: f32,
}

pub(super) enum Progress {
    Free,
    Waiting,
    /// With the feet here.
    Dashing(Vec3),
    Arrived(Jump),
}

impl Transit {
    pub fn jump(&self) -> Option<&Jump> {
        self.journey.as_ref().map(|(jump, _)| jump)
    }

    pub fn begin(&mut self, jump: Jump, style: Style) {
        (self.journey, self.dashed) = (Some((jump, style)), 0.0);
    }

    pub fn cancel(&mut self) {
        self.journey = None;
    }

    /// `fade` is the length of each half of a blink.
    pub fn advance(&mut self, fade: f32, dt: f32) -> Progress {
        let change = if fade > 0.0 { dt / fade } else { 1.0 };
        let darkening = matches!(self.journey, Some((_, Style::Blink)));
        // The sum of nine ninths must reach both ends.
        self.blink = match self.blink + if darkening { change } else { -change } {
            0.9999.. => 1.0,
            ..0.0001 => 0.0,
            between => between,
        };
        self.dashed += dt / DASH_SECONDS;
        match self.journey {
            None => Progress::Free,
            Some((_, Style::Blink)) if self.blink < 1.0 => Progress::Waiting,
            // At one speed throughout, because it is acceleration that makes people ill.
            Some((jump, Style::Dash { from })) if self.dashed < 1.0 => {
                Progress::Dashing(from.lerp(jump.feet, self.dashed))
            }
            Some((jump, _)) => {
                self.journey = None;
                Progress::Arrived(jump)
            }
        }
    }
}
