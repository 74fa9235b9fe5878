//! The advice shown for a refusal, chosen by what blocked the throw.

use super::throw::{RangeLimit, ThrowContext};
use super::verdict::Refusal;
use crate::body::{footing, headroom};

/// A face whose normal has a smaller y is a ceiling, even under a steep roof.
const CEILING_NORMAL_Y: f32 = -0.3;

/// The advice while only anchors can be landed on. Better ground is no remedy then, so whatever is
/// wrong with the ground, the player is sent to an anchor.
pub fn for_anchors_only(refusal: Refusal, has_anchors: bool) -> Option<&'static str> {
    match refusal {
        Refusal::HandBlocked => None,
        _ if !has_anchors => Some("No anchors here: see Comfort in the menu"),
        Refusal::NoHit | Refusal::TooFar => None,
        _ => Some("Anchors only: aim at a ring"),
    }
}

/// A few words on what is wrong, and what to do about it.
pub fn for_refusal(context: &ThrowContext, refusal: Refusal) -> &'static str {
    let ThrowContext { body, contact, .. } = context;
    match refusal {
        Refusal::TooFar => match context.exceeded_limit(contact.point) {
            Some(RangeLimit::Rise) => "Too high: aim lower",
            Some(RangeLimit::Drop) => "Too deep: find a way down",
            Some(RangeLimit::Distance) | None => refusal.explanation(),
        },
        Refusal::TooSteep if contact.normal.y < CEILING_NORMAL_Y => "Ceiling: aim lower",
        Refusal::NoRoom
            if headroom::requires_ducking(body, contact.point)
                && footing::has_footing(body, contact.point, contact.normal) =>
        {
            "Too low: duck to fit"
        }
        _ => refusal.explanation(),
    }
}
