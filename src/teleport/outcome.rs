//! From what an arc has met to a landing: on it, beside it by assist, on the floor below it, or on
//! an anchor.

use super::anchor::Anchor;
use super::assist;
use super::trial::Trial;
use super::verdict::{Landing, Refusal};
use super::ways::{Way, Ways};
use crate::settings::Reach;

/// A landing this near to an anchor snaps to it.
const ANCHOR_REACH: f32 = 0.75;

pub enum Unfit {
    Refused(Refusal),
    /// It is not yet known whether this one has a way on foot.
    Pending(Landing),
}

/// Whether or not it has a way on foot.
fn nearest_landing(trial: &Trial) -> Result<Landing, Refusal> {
    match trial.fault() {
        None => Ok(trial.landing_on_contact()),
        Some(fault) if trial.rules.teleport.assist => {
            let ground = assist::search(trial, fault).ok_or(fault)?;
            Ok(trial.landing_by_detour(ground.point, ground.normal, None))
        }
        Some(fault) => Err(fault),
    }
}

fn with_a_way(trial: &Trial, ways: Ways) -> Result<Landing, Unfit> {
    let (refusal, top) = match nearest_landing(trial) {
        Ok(landing) => match ways(landing.feet) {
            Way::Found => return Ok(landing),
            Way::Pending => return Err(Unfit::Pending(landing)),
            Way::None => (Refusal::NoPath, landing.feet.y),
        },
        // A stair that is too narrow for a foot must not send anyone to the floor under it.
        Err(Refusal::NoFooting) if ways(trial.contact.point) != Way::None => {
            return Err(Unfit::Refused(Refusal::NoFooting));
        }
        // A table is no better for having a lamp over it, or a vase on it.
        Err(refusal @ (Refusal::NoRoom | Refusal::NoFooting)) => (refusal, trial.contact.point.y),
        Err(refusal) => return Err(Unfit::Refused(refusal)),
    };
    let teleport = &trial.rules.teleport;
    if !teleport.assist || teleport.reach == Reach::Anywhere {
        return Err(Unfit::Refused(refusal));
    }
    let (ground, way) = assist::search_below(trial, top, ways).ok_or(Unfit::Refused(refusal))?;
    let landing = trial.landing_by_detour(ground.point, ground.normal, None);
    if way == Way::Pending {
        Err(Unfit::Pending(landing))
    } else {
        Ok(landing)
    }
}

fn on_nearest_anchor(trial: &Trial, anchors: &[Anchor], landing: &Landing) -> Option<Landing> {
    let distance = |anchor: &Anchor| anchor.place.feet.distance(landing.feet);
    let takes_it = |anchor: &&Anchor| {
        anchor.is_usable()
            && distance(anchor) <= ANCHOR_REACH
            && trial.in_range(anchor.place.feet)
            // The body may be taller than the one it was dropped for, or a lift may have come.
            && trial.body.fits(anchor.place.feet)
            && trial.has_clear_path(anchor.place.feet)
            && trial.passes_no_slit(anchor.place.feet)
    };
    let anchor = anchors
        .iter()
        .filter(takes_it)
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    Some(trial.landing_by_detour(
        anchor.place.feet,
        anchor.ground_normal?,
        Some(anchor.place.yaw),
    ))
}

pub fn of(trial: &Trial, anchors: &[Anchor], ways: Ways) -> Result<Landing, Unfit> {
    let landing = with_a_way(trial, ways)?;
    match on_nearest_anchor(trial, anchors, &landing) {
        Some(on_anchor) if ways(on_anchor.feet) == Way::Found => Ok(on_anchor),
        _ => Ok(landing),
    }
}
