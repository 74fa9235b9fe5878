//! From an arc's contact to a landing: on it, beside it by assist, on the floor below it, or on an
//! anchor.

use super::anchor::Anchor;
use super::assist;
use super::landing_rules::{Rule, Site};
use super::throw::ThrowContext;
use super::verdict::{Landing, Refusal};
use crate::pathfinding::{PathQuery, PathStatus};
use crate::settings::Reach;

/// A landing this near to an anchor snaps to it.
const ANCHOR_SNAP_RADIUS: f32 = 0.75;

/// The arc ends on its contact, so there is no detour, and it gets into no solid.
const CONTACT_WAIVERS: &[Rule] = &[Rule::ClearDetour, Rule::WideDetour, Rule::OutsideSolids];
/// An anchor's ground was tested when it was dropped. Its clearance is tested again, since the body
/// may be taller than the one it was dropped for, or a lift may have come.
const SNAP_WAIVERS: &[Rule] = &[
    Rule::Permitted,
    Rule::Slope,
    Rule::Uncovered,
    Rule::Footing,
    Rule::OutsideSolids,
];

/// Why a throw has no landing, at least for now.
pub enum NoLanding {
    Refused(Refusal),
    /// The path search has not yet decided whether this landing can be walked to.
    Pending(Landing),
}

/// The landing on the contact, or beside it by assist, whether or not it has a path.
fn nearest_landing(context: &ThrowContext) -> Result<Landing, Refusal> {
    let rules = context.landing_rules();
    match rules
        .check(&context.contact, CONTACT_WAIVERS)
        .map_err(Rule::refusal)
    {
        Ok(()) => Ok(context.landing_on_contact()),
        Err(refusal) if context.rules.teleport.assist => {
            let ground = assist::search(context, refusal).ok_or(refusal)?;
            Ok(context.landing_by_detour(ground.point, ground.normal, None))
        }
        Err(refusal) => Err(refusal),
    }
}

/// The nearest landing that has a path, which may be on the floor below the contact.
fn reachable_landing(context: &ThrowContext, find_path: PathQuery) -> Result<Landing, NoLanding> {
    let (refusal, top) = match nearest_landing(context) {
        Ok(landing) => match find_path(landing.feet) {
            PathStatus::Found => return Ok(landing),
            PathStatus::Pending => return Err(NoLanding::Pending(landing)),
            PathStatus::NotFound => (Refusal::NoPath, landing.feet.y),
        },
        // A step that can be walked onto, but is too narrow for a foot, sends nobody to the floor.
        Err(Refusal::NoFooting) if find_path(context.contact.point) != PathStatus::NotFound => {
            return Err(NoLanding::Refused(Refusal::NoFooting));
        }
        // A table is still a table with a lamp over it, or a vase on it, so look for the floor.
        Err(refusal @ (Refusal::NoRoom | Refusal::NoFooting)) => (refusal, context.contact.point.y),
        Err(refusal) => return Err(NoLanding::Refused(refusal)),
    };
    let teleport = &context.rules.teleport;
    if !teleport.assist || teleport.reach != Reach::Walkable {
        return Err(NoLanding::Refused(refusal));
    }
    let (ground, status) =
        assist::search_below(context, top, find_path).ok_or(NoLanding::Refused(refusal))?;
    let landing = context.landing_by_detour(ground.point, ground.normal, None);
    if status == PathStatus::Pending {
        Err(NoLanding::Pending(landing))
    } else {
        Ok(landing)
    }
}

fn snap_to_anchor<'a>(
    context: &ThrowContext,
    anchors: impl Iterator<Item = &'a Anchor>,
    landing: &Landing,
) -> Option<Landing> {
    let distance = |anchor: &Anchor| anchor.place.feet.distance(landing.feet);
    let rules = context.landing_rules();
    let can_snap = |anchor: &&Anchor| {
        anchor.ground_normal.is_some_and(|normal| {
            distance(anchor) <= ANCHOR_SNAP_RADIUS
                && rules.allow(Site::new(anchor.place.feet, normal), SNAP_WAIVERS)
        })
    };
    let anchor = anchors
        .filter(can_snap)
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    Some(context.landing_by_detour(
        anchor.place.feet,
        anchor.ground_normal?,
        Some(anchor.place.yaw),
    ))
}

/// The landing for a throw, snapped to an anchor if one is near and has a path.
pub fn resolve<'a>(
    context: &ThrowContext,
    anchors: impl Iterator<Item = &'a Anchor>,
    find_path: PathQuery,
) -> Result<Landing, NoLanding> {
    let landing = reachable_landing(context, find_path)?;
    match snap_to_anchor(context, anchors, &landing) {
        Some(on_anchor) if find_path(on_anchor.feet) == PathStatus::Found => Ok(on_anchor),
        _ if context.rules.teleport.reach == Reach::Anchors => {
            Err(NoLanding::Refused(Refusal::NoAnchor))
        }
        _ => Ok(landing),
    }
}
