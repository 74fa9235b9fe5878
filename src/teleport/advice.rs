//! The advice shown for a refusal, chosen by what blocked the throw.

use super::trial::{RangeLimit, Trial};
use super::verdict::Refusal;
use crate::body::{footing, headroom};

/// A face whose normal has a smaller y is a ceiling, even under a steep roof.
const OVERHEAD: f32 = -0.3;

/// A few words on what is wrong, and what to do about it.
pub fn on(context: &Trial, refusal: Refusal) -> &'static str {
    let Trial { body, contact, .. } = context;
    match refusal {
        Refusal::TooFar => match context.limit_broken(contact.point) {
            Some(RangeLimit::Rise) => "Too high: aim lower",
            Some(RangeLimit::Drop) => "Too deep: find a way down",
            Some(RangeLimit::Distance) | None => refusal.explanation(),
        },
        Refusal::TooSteep if contact.normal.y < OVERHEAD => "Ceiling: aim lower",
        Refusal::NoRoom
            if headroom::calls_for_ducking(body, contact.point)
                && footing::is_firm(body, contact.point, contact.normal) =>
        {
            "Too low: duck to fit"
        }
        _ => refusal.explanation(),
    }
}
