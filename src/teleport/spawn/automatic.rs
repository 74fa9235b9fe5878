//! The start for a level that marks none. It lies in the largest region that can be walked: in front
//! of the main entrance, or at the file's origin, or at an open place with a view.

use std::collections::{BTreeMap, HashMap, HashSet};

use glam::Vec3;
use rayon::prelude::*;

use super::entrance::{self, Entrance};
use super::main_ground::{self, Candidate};
use super::regions::Regions;
use super::view;
use crate::body::Body;
use crate::level::Place;
use crate::world::NavMeshes;

/// A door is joined to what can be walked to from it within this distance. In a building with small
/// rooms, the doors are all that is sampled of some.
const DOOR_REACH: f32 = 6.0;
/// The rooms behind a main entrance are at least this share of those behind any other.
const MIN_SHARE_BEHIND: f32 = 0.5;
/// An entrance must lead to a region with at least this share of the weight of the largest.
const MIN_REGION_SHARE: f32 = 0.5;
/// Ground that is this near to the height of the file's origin is at it.
const MAX_ORIGIN_HEIGHT: f32 = 2.0;

/// This limit bounds the work on a building that is open all round.
const MAX_WAYS_OUT: usize = 500;
/// A ground floor is within this of the street.
const MAX_PLINTH_HEIGHT: f32 = 1.5;

/// The level's candidates and the two sides of its doors, joined into regions.
struct Survey<'a> {
    regions: Regions<'a>,
    /// Each entrance, with the index of its inner threshold and the number of places behind it.
    entrances: Vec<(Entrance, usize, usize)>,
    /// The index of a threshold of each of the other doors.
    inner_doors: Vec<usize>,
    /// Each place's region before any was joined to the outdoors.
    indoor_regions: Vec<usize>,
    is_outdoors: Vec<bool>,
}

fn survey<'a>(body: &'a Body<'a>, candidates: &[Candidate], spacing: f32) -> Survey<'a> {
    let mut places = Vec::from_iter(candidates.iter().map(|candidate| candidate.feet));
    let doors = Vec::from_iter(body.world.accepted_doors().filter(|_| body.passes_doors()));
    let look_round = |door: &&_| {
        (
            Entrance::of(body, door),
            entrance::thresholds(body, &door.shape),
        )
    };
    let doors: Vec<_> = doors.par_iter().map(look_round).collect();
    let (mut inner_doors, mut entrances) = (Vec::new(), Vec::new());
    for (entrance, thresholds) in doors {
        let [Some(front), Some(back)] = thresholds else {
            continue;
        };
        match entrance {
            Some(entrance) => entrances.push((entrance, places.len())),
            None => inner_doors.push(places.len()),
        }
        places.extend([front, back]);
    }
    let is_outdoors: Vec<_> = places
        .par_iter()
        .map(|&feet| entrance::is_outdoors(body, feet))
        .collect();
    let count = places.len();
    let reach = |place| {
        if place < candidates.len() {
            spacing
        } else {
            DOOR_REACH
        }
    };
    let mut regions = Regions::new(body, places, spacing.max(DOOR_REACH / 4.0));

    // First indoors alone, to find how much lies behind each entrance.
    for &first in &inner_doors {
        regions.join(first, first + 1);
    }
    let is_new = |place: usize, other: usize| other < place;
    let mut is_inner = Vec::from_iter(is_outdoors.iter().map(|outdoors| !outdoors));
    for (entrance, first) in &entrances {
        is_inner[first + 1 - entrance.inner_side] = false;
    }
    for place in (0..count).filter(|&place| is_inner[place]) {
        regions.join_neighbours(place, reach(place), |other| {
            is_new(place, other) && is_inner[other]
        });
    }
    let indoor_regions = Vec::from_iter((0..count).map(|place| regions.region_of(place)));
    let mut sizes = vec![0; count];
    for &region in &indoor_regions {
        sizes[region] += 1;
    }
    let measure = |(entrance, first): (Entrance, usize)| {
        let inside = first + entrance.inner_side;
        (entrance, inside, sizes[regions.region_of(inside)])
    };
    let firsts = Vec::from_iter(entrances.iter().map(|&(_, first)| first));
    let entrances = entrances.into_iter().map(measure).collect();

    for first in firsts {
        regions.join(first, first + 1);
    }
    for place in 0..count {
        regions.join_neighbours(place, reach(place), |other| {
            is_new(place, other) && !(is_inner[place] && is_inner[other])
        });
    }
    Survey {
        regions,
        entrances,
        inner_doors,
        indoor_regions,
        is_outdoors,
    }
}

impl Survey<'_> {
    /// The lines that lead from rooms with doors into the open, within one region and by no door.
    fn ways_out(&mut self, region: usize) -> Vec<[Vec3; 2]> {
        let with_doors = HashSet::<usize>::from_iter(
            self.inner_doors
                .iter()
                .map(|&door| self.indoor_regions[door]),
        );
        let indoors = Vec::from_iter((0..self.is_outdoors.len()).filter(|&place| {
            !self.is_outdoors[place]
                && with_doors.contains(&self.indoor_regions[place])
                && self.regions.region_of(place) == region
        }));
        let lines_from = |&place: &usize| {
            self.regions
                .lines_from(place, DOOR_REACH, |other| self.is_outdoors[other])
        };
        indoors
            .iter()
            .flat_map(lines_from)
            .take(MAX_WAYS_OUT)
            .collect()
    }
}

/// The main storey of a building that can't be walked into from the `outside` region, if the building
/// has more floor than that. The survey misses most stairs, so storeys that have doors count as joined.
fn main_storey(
    regions: &mut Regions,
    candidates: &[Candidate],
    inner_doors: &[usize],
    outside: usize,
) -> Option<usize> {
    let mut storeys =
        BTreeMap::from_iter(inner_doors.iter().map(|&door| (regions.region_of(door), 0)));
    if storeys.contains_key(&outside) {
        return None;
    }
    let mut outside_size = 0;
    for place in 0..candidates.len() {
        let region = regions.region_of(place);
        outside_size += usize::from(region == outside);
        storeys.entry(region).and_modify(|size| *size += 1);
    }
    if storeys.values().sum::<usize>() <= outside_size {
        return None;
    }
    // A region's index is that of its lowest place.
    let is_at_street_level = |storey: usize| {
        (candidates[storey].feet.y - candidates[outside].feet.y).abs() < MAX_PLINTH_HEIGHT
    };
    let sampled = storeys.into_iter().filter(|&(_, size)| size > 0);
    let best = sampled
        .rev()
        .max_by_key(|&(storey, size)| size * (1 + usize::from(is_at_street_level(storey))));
    best.map(|(storey, _)| storey)
}

fn at_origin(body: &Body, region: &[Candidate]) -> Option<Place> {
    let origin = -body.world.origin().as_vec3();
    let is_there = |feet: &Vec3| {
        feet.x == origin.x && feet.z == origin.z && (feet.y - origin.y).abs() <= MAX_ORIGIN_HEIGHT
    };
    let there = region
        .iter()
        .filter(|candidate| candidate.is_likely())
        .map(|candidate| candidate.feet)
        .filter(is_there);
    let feet = there.min_by(|a, b| a.distance(origin).total_cmp(&b.distance(origin)))?;
    Some(Place::new(feet, 0.0))
}

fn find_for(body: &Body) -> Option<Place> {
    let (mut candidates, spacing) = main_ground::all_candidates(body);
    let mut survey = survey(body, &candidates, spacing);
    let Survey {
        regions, entrances, ..
    } = &mut survey;
    let mut weights = HashMap::<usize, f32>::new();
    for (index, candidate) in candidates.iter().enumerate() {
        *weights.entry(regions.region_of(index)).or_default() += candidate.weight;
    }
    // Of equal regions it is the lowest, since the candidates are sorted by height.
    let (&largest, &max_weight) = weights
        .iter()
        .max_by(|a, b| a.1.total_cmp(b.1).then(b.0.cmp(a.0)))?;

    let mut is_in_a_main_region = |inside: usize| {
        weights
            .get(&regions.region_of(inside))
            .is_some_and(|&weight| weight >= MIN_REGION_SHARE * max_weight)
    };
    entrances.retain(|&(_, inside, _)| is_in_a_main_region(inside));
    let most_behind = entrances
        .iter()
        .map(|&(.., behind)| behind)
        .max()
        .unwrap_or(0);
    entrances.sort_by_key(|(entrance, _, behind)| {
        std::cmp::Reverse((
            *behind as f32 >= MIN_SHARE_BEHIND * most_behind as f32,
            entrance.rank,
        ))
    });
    let is_street = |feet| main_ground::is_lowest_floor(body, feet);
    if let Some(start) = entrances
        .iter()
        .find_map(|(entrance, ..)| entrance.place_in_front(body, is_street))
    {
        return Some(start);
    }

    if let Some(start) = entrance::place_before_doorway(body, &survey.ways_out(largest))
        && is_street(start.feet)
    {
        return Some(start);
    }

    let Survey {
        regions,
        inner_doors,
        ..
    } = &mut survey;
    let largest = main_storey(regions, &candidates, inner_doors, largest).unwrap_or(largest);
    let mut indices = 0..;
    candidates.retain(|_| {
        indices
            .next()
            .is_some_and(|index| regions.region_of(index) == largest)
    });
    at_origin(body, &candidates).or_else(|| {
        let mut places = main_ground::open_places(&candidates, body.world.core_bounds);
        let is_outdoors = |feet: &Vec3| entrance::is_outdoors(body, *feet);
        places.extend(main_ground::built_up_places(&candidates).filter(is_outdoors));
        view::best_view(body, &places)
    })
}

/// Finds the start, on visible ground unless a nav mesh is all that there is.
pub fn find(body: &Body) -> Option<Place> {
    let mut without_nav_meshes = *body;
    without_nav_meshes.ground.nav_meshes = NavMeshes::Ignored;
    find_for(&without_nav_meshes).or_else(|| find_for(body))
}
