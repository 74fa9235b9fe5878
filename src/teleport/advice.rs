//! The advice shown for a refusal, chosen by what blocked the throw.

use super::throw::{RangeLimit, ThrowContext};
use super::verdict::Refusal;
use crate::body::{footing, headroom};

/// A face whose normal has a smaller y is a ceiling, even under a steep roof.
const CEILING_NORMAL_Y: f32 = -0.3;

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
