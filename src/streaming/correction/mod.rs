//! Finds out whether a level is in centimetres or millimetres, or has Z up. A hint may be wrong, but
//! a correction must not be, so it needs a door or a storey of a usual height that the level lacks
//! as its file has it.

mod doors;
mod reading;
mod storeys;

use std::cmp::Reverse;

use crate::level::{Level, Up};
use crate::world::World;
pub use reading::Correction;
use storeys::Spaces;

/// A correction that only a door could confirm costs a load of the level, so only so many are tried.
const MAX_DOOR_TRIALS: usize = 2;
/// A storey ranks as this many parts that may be doors, since a stray one is common.
const LEAVES_PER_STOREY: usize = 3;

/// A correction that is worth loading the level with.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub correction: Correction,
    has_storey: bool,
}

impl Candidate {
    /// Whether the correction holds, given the world of the level that was loaded with it.
    pub fn is_confirmed_by(&self, corrected: &World) -> bool {
        self.has_storey || doors::has_usual_door(corrected)
    }
}

/// The corrections to try on a level that was read as its file says, the likeliest first.
pub fn candidates(level: &Level, world: &World) -> Vec<Candidate> {
    if level.instances.is_empty() || doors::has_usual_door(world) {
        return Vec::new();
    }
    if Spaces::scan(level, world, Up::Y, false).has_storey(1.0) {
        return Vec::new();
    }
    let with_shells = storeys::shells_are_rooms(level);
    let [upright, on_side] = [Up::Y, Up::Z].map(|up| Spaces::scan(level, world, up, with_shells));
    let has_storey = |Correction { scale, up }| match up {
        Up::Y => upright.has_storey(scale),
        // A corridor that is higher than wide is a storey on its side, so this takes more.
        Up::Z => {
            (on_side.has_closed_storey(scale)
                || on_side.has_storey(scale) && storeys::is_flat_along_z(level))
                && !upright.has_usual_height(scale)
                && storeys::rises_along_z(level)
        }
    };
    let mut found = Vec::from_iter(Correction::ALL.map(|correction| {
        let candidate = Candidate {
            correction,
            has_storey: has_storey(correction),
        };
        (candidate, doors::count_leaves(level, world, correction))
    }));
    found.sort_by_key(|(candidate, leaves)| {
        Reverse(leaves + LEAVES_PER_STOREY * usize::from(candidate.has_storey))
    });
    log::debug!("corrections, with the parts that may be doors: {found:?}");
    let is_worth_a_load = |(rank, (candidate, leaves)): (usize, (Candidate, usize))| {
        (candidate.has_storey || leaves > 0 && rank < MAX_DOOR_TRIALS).then_some(candidate)
    };
    found
        .into_iter()
        .enumerate()
        .filter_map(is_worth_a_load)
        .collect()
}
