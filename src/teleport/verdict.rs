//! The result of judging a throw.

use glam::Vec3;

use crate::world::{Hit, Parabola};

/// Why a throw has no landing. Where several apply, the first of this list is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Refusal {
    /// Something solid or a slit lies between the head and the hand, or the head is in or through a
    /// wall.
    HandBlocked,
    /// The arc met nothing.
    NoHit,
    /// The surface is marked `noteleport`.
    Forbidden,
    /// Past `teleport.max_distance`, `teleport.max_rise` or `teleport.max_drop`.
    TooFar,
    /// A wall, a ceiling, or a slope past `body.max_slope`.
    TooSteep,
    /// The body would touch something.
    NoRoom,
    /// The ground does not reach under the whole foot.
    NoFooting,
    /// With `teleport.reach` set to `walkable`, there is no path there.
    NoPath,
    /// With `teleport.reach` set to `anchors`, no anchor or other viewpoint is near.
    NoAnchor,
}

impl Refusal {
    /// The name used in JSON, such as `too_far`.
    pub fn name(self) -> &'static str {
        match self {
            Self::HandBlocked => "hand_blocked",
            Self::NoHit => "no_hit",
            Self::Forbidden => "forbidden",
            Self::TooFar => "too_far",
            Self::TooSteep => "too_steep",
            Self::NoRoom => "no_room",
            Self::NoFooting => "no_footing",
            Self::NoPath => "no_path",
            Self::NoAnchor => "no_anchor",
        }
    }

    /// A few plain words for the player, with what to do. [`Verdict::advice`] fits them to the
    /// throw.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::HandBlocked => "Hand is blocked: pull it back",
            Self::NoHit => "No ground: aim lower",
            Self::Forbidden => "Off limits: aim elsewhere",
            Self::TooFar => "Too far: come nearer",
            Self::TooSteep => "Too steep: aim at level ground",
            Self::NoRoom => "No room: aim at open ground",
            Self::NoFooting => "Too narrow: aim at wider ground",
            Self::NoPath => "No path there: aim at a floor",
            Self::NoAnchor => "Anchors only: aim at a marked place",
        }
    }
}

/// A good place to arrive.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Landing {
    /// Where the feet go.
    pub feet: Vec3,
    /// The ground's normal there.
    pub normal: Vec3,
    /// The yaw of the anchor that took the landing, in radians.
    pub facing: Option<f32>,
    /// What the arc came down on: its hit, or a grating, a ladder or a slit that it would have
    /// slipped through. The program draws its arrow here.
    pub contact: Hit,
    /// The detour from the arc to the feet. `None` if the feet are on the contact.
    pub(super) detour: Option<Detour>,
}

/// The route from the arc to a landing that is not on it: to `up`, level to over the feet, and
/// down to them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detour {
    /// The arc's time at which the detour begins.
    pub start_time: f32,
    /// Where the route joins a ladder, which it then follows up or down to `up`.
    pub onto_ladder: Option<Vec3>,
    pub up: Vec3,
}

impl Detour {
    /// The corner that is straight over the feet.
    pub fn over(&self, feet: Vec3) -> Vec3 {
        feet.with_y(self.up.y)
    }
}

/// Where an arc passes through an obstacle, because the player asked for that.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Breach {
    /// The entry point, on the obstacle's near face.
    pub point: Vec3,
    /// The near face's outward normal, made horizontal.
    pub normal: Vec3,
    /// The distance from the near face to the far face.
    pub thickness: f32,
}

/// The result of judging one throw.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// The throw's trajectory.
    pub arc: Parabola,
    /// The arc's first hit.
    pub hit: Option<Hit>,
    /// What the throw is judged by: the hit, or before that a grating, a ladder or a slit that it
    /// slipped through.
    pub contact: Option<Hit>,
    /// What the arc passed through, with [`Input::through`](crate::Input::through). Draw a hole
    /// there.
    pub breach: Option<Breach>,
    /// Where the player would arrive, or why not.
    pub outcome: Result<Landing, Refusal>,
    /// In play, the landing whose path is still being searched for. Until that ends the outcome is
    /// [`Refusal::NoPath`], but the trigger does nothing and there is no advice.
    pub pending: Option<Landing>,
    /// How many seconds of the arc were tried.
    pub(super) max_flight: f32,
    pub(super) advice: Option<&'static str>,
}

impl Verdict {
    /// Why the throw is refused, unless it is only pending.
    pub(crate) fn refusal(&self) -> Option<Refusal> {
        self.outcome.err().filter(|_| self.pending.is_none())
    }

    /// For a refusal, a few plain words that say what to do, such as "Ceiling: aim lower". They may
    /// change between releases.
    pub fn advice(&self) -> Option<&'static str> {
        let refusal = self.refusal()?;
        Some(self.advice.unwrap_or(refusal.explanation()))
    }

    /// This verdict, followed by the one on what is left of its arc after `t` seconds.
    pub(super) fn continued(self, breach: Breach, t: f32, mut rest: Self) -> Self {
        if let Some(contact) = &mut rest.contact {
            contact.t += t;
        }
        for landing in rest.outcome.iter_mut().chain(&mut rest.pending) {
            landing.contact.t += t;
            if let Some(detour) = &mut landing.detour {
                detour.start_time += t;
            }
        }
        Self {
            arc: self.arc,
            hit: self.hit,
            breach: Some(breach),
            ..rest
        }
    }

    /// Moves the landing and its contact, after their ground has moved.
    pub(crate) fn move_landing_to(&mut self, feet: Vec3) {
        if let Ok(landing) = &mut self.outcome {
            landing.contact.point += feet - landing.feet;
            landing.feet = feet;
        }
    }

    pub(crate) fn with_head_in_wall(self) -> Self {
        Self {
            outcome: Err(Refusal::HandBlocked),
            pending: None,
            advice: Some("Head is in a wall: step back"),
            ..self
        }
    }
}
