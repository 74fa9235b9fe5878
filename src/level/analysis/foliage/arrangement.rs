//! Judges each card by how it lies among its nearest neighbours of about its size. What grows is
//! crossed or scattered, and what is built is in rows and at right angles.

use std::cell::Cell;

use arrayvec::ArrayVec;
use rayon::prelude::*;

use super::card::{Card, are_skew};
use super::hints::Hint;
use crate::level::analysis::bvh::{self, Bvh};
use crate::math::Bounds;

const MAX_NEIGHBOURS: usize = 8;
/// Fewer neighbours than this show no pattern.
const MIN_NEIGHBOURS: usize = 5;
/// A neighbour is within this many of a card's sizes, and within this factor of its size.
const MAX_NEIGHBOUR_DISTANCE: f32 = 8.0;
const MAX_SIZE_RATIO: f32 = 2.0;
/// This limit ends the search round a large card among thousands of small ones.
const MAX_VISITS: u32 = 256;
/// A parallel card within this fraction of a card's breadth is its back, and no neighbour.
const MAX_BACK_OFFSET: f32 = 0.05;
/// The shares of a card's neighbours that make it part of a crown, of a scatter and of a row. By
/// chance, a third of scattered cards that are all parallel seem to be in a row.
const MIN_CROWN_SHARE: f32 = 0.25;
const MIN_SCATTER_SHARE: f32 = 0.5;
const MIN_ROW_SHARE: f32 = 0.8;
/// The panels of a row differ in height by less than this fraction.
const MAX_PANEL_HEIGHT_DIFFERENCE: f32 = 0.05;
/// The next panel of a row is among this many of the nearest.
const ROW_NEIGHBOURS: usize = 3;
/// The cosine of one degree, within which panels are exactly in line.
const MIN_IN_LINE_COS: f32 = 0.999_85;
/// A larger card, in metres, is terrain or a backdrop, unless it is crossed.
const MAX_CARD_SIZE: f32 = 12.0;
/// A plumb card that is wider, in metres, may be a barrier, unless it is tall like a tree.
const MAX_PLANT_WIDTH: f32 = 1.5;
const MAX_TREE_ASPECT: f32 = 0.8;
/// A card that is no higher, in metres, keeps nobody out.
const MAX_GRASS_HEIGHT: f32 = 0.8;
/// A larger level card, in metres, is a lawn or a floor, unless it is in a crown.
const MAX_LITTER_SIZE: f32 = 2.5;
/// The centres of a crown's cards differ in height by at least this fraction of their size.
const MIN_CROWN_DEPTH: f32 = 0.25;
/// In a crown of level cards, this many overlap each one, off centre by this fraction of its breadth.
const MIN_LAYERS: usize = 3;
const LAYER_OFFSETS: std::ops::Range<f32> = 0.05..0.6;

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Solid,
    Foliage,
    /// The card is foliage if other ground is just below it.
    Litter,
    /// The card is foliage unless it closes an opening.
    Upright,
}

type Neighbours = ArrayVec<u32, MAX_NEIGHBOURS>;

/// What a card's neighbours say of it.
struct Evidence {
    neighbours: Neighbours,
    /// The nearest cards of the same height. Grass does not crowd a fence's panels out of these.
    peers: Neighbours,
    is_crossed: bool,
    is_scattered: bool,
    /// Whether the neighbours are both above and below one another.
    has_depth: bool,
    is_in_crown: bool,
    /// Whether a neighbour continues the card, as it may also do by chance.
    is_in_row: bool,
    /// Whether a neighbour continues the card more exactly than chance would.
    is_in_line: bool,
}

/// The nearest of the cards that `is_wanted` accepts, nearest first.
fn find_neighbours(
    bvh: &Bvh,
    cards: &[Card],
    card: &Card,
    is_wanted: impl Fn(&Card) -> bool,
) -> Neighbours {
    let mut nearest = ArrayVec::<(f32, u32), MAX_NEIGHBOURS>::new();
    let radius = Cell::new(MAX_NEIGHBOUR_DISTANCE * card.size());
    let visits = Cell::new(0);
    let enters = |node: &Bounds| {
        visits.get() < MAX_VISITS && bvh::distance_squared(node, card.centre) < radius.get().powi(2)
    };
    bvh.search(card.centre, enters, |index| {
        visits.set(visits.get() + 1);
        let other = &cards[index];
        let distance = card.centre.distance(other.centre);
        let is_same = distance <= MAX_BACK_OFFSET * card.breadth()
            && card.normal.dot(other.normal).abs() > MIN_IN_LINE_COS;
        if distance < radius.get() && !is_same && is_wanted(other) {
            nearest.truncate(MAX_NEIGHBOURS - 1);
            nearest.insert(
                nearest.partition_point(|it| it.0 <= distance),
                (distance, index as u32),
            );
            if nearest.is_full() {
                radius.set(nearest[MAX_NEIGHBOURS - 1].0);
            }
        }
    });
    nearest.iter().map(|it| it.1).collect()
}

impl Evidence {
    fn gather(bvh: &Bvh, cards: &[Card], index: usize) -> Self {
        let card = &cards[index];
        let neighbours = find_neighbours(bvh, cards, card, |other| {
            card.size().max(other.size()) <= MAX_SIZE_RATIO * card.size().min(other.size())
        });
        let others = || neighbours.iter().map(|&other| &cards[other as usize]);
        let count = |test: &dyn Fn(&Card) -> bool| others().filter(|it| test(it)).count();
        let most = |test: &dyn Fn(&Card) -> bool| {
            neighbours.len() >= MIN_NEIGHBOURS && 2 * count(test) >= neighbours.len()
        };
        let is_tilted_to = |other: &Card| are_skew(card.normal, other.normal);
        let is_turned_to = |other: &Card| {
            is_tilted_to(other) || card.is_level() && are_skew(card.across, other.across)
        };
        let is_grass_beside = |other: &Card| {
            [card, other]
                .iter()
                .all(|it| it.is_plumb() && it.height <= MAX_GRASS_HEIGHT)
                && (other.centre.y - card.centre.y).abs() < card.height / 2.0
        };
        let is_layered_on = |other: &Card| {
            let offset = other.centre - card.centre;
            is_turned_to(other)
                && !card.is_coplanar_with(other)
                && LAYER_OFFSETS.contains(&(offset.with_y(0.0).length() / card.breadth()))
        };
        let heights = || others().map(|other| other.centre.y);
        let depth = heights().fold(f32::MIN, f32::max) - heights().fold(f32::MAX, f32::min);
        let has_depth = depth > MIN_CROWN_DEPTH * card.size();
        let is_crossed = card.is_star || others().any(|other| card.crosses(other));
        let mut peers = Neighbours::new();
        if !is_crossed && !card.is_level() {
            peers = find_neighbours(bvh, cards, card, |other| {
                (card.height - other.height).abs() < MAX_PANEL_HEIGHT_DIFFERENCE * card.height
            });
        }
        let next = || {
            peers
                .iter()
                .take(ROW_NEIGHBOURS)
                .map(|&peer| &cards[peer as usize])
        };
        Self {
            is_crossed,
            is_scattered: most(&is_turned_to) || most(&is_grass_beside),
            has_depth,
            is_in_crown: has_depth
                && (most(&|other| {
                    is_tilted_to(other) && !other.is_plumb() && !card.is_coplanar_with(other)
                }) || card.is_level() && count(&is_layered_on) >= MIN_LAYERS),
            is_in_row: next()
                .any(|other| card.meets(other) || peers.len() > 1 && card.is_coplanar_with(other)),
            is_in_line: others().chain(next()).any(|other| {
                card.meets(other) && card.normal.dot(other.normal).abs() > MIN_IN_LINE_COS
            }),
            neighbours,
            peers,
        }
    }
}

/// Judges one card. Its neighbours' evidence outvotes what chance has put in its own.
fn judge(cards: &[Card], evidence: &[Evidence], index: usize, hint: Hint) -> Verdict {
    let (card, own) = (&cards[index], &evidence[index]);
    let share_of = |others: &Neighbours, test: fn(&Evidence) -> bool| {
        let count = others
            .iter()
            .filter(|&&other| test(&evidence[other as usize]))
            .count();
        count as f32 / others.len().max(1) as f32
    };
    if own.is_crossed {
        return Verdict::Foliage;
    }
    if card.size() > MAX_CARD_SIZE {
        return Verdict::Solid;
    }
    let is_named = hint != Hint::None;
    let is_scattered = own.is_scattered
        || own.neighbours.len() >= MIN_NEIGHBOURS
            && share_of(&own.neighbours, |it| it.is_scattered || it.is_crossed)
                >= MIN_SCATTER_SHARE;
    let is_among_crown =
        own.is_in_crown || share_of(&own.neighbours, |it| it.is_in_crown) >= MIN_CROWN_SHARE;
    if card.is_level() {
        return if is_among_crown || hint == Hint::Tree || is_named && own.has_depth && is_scattered
        {
            Verdict::Foliage
        } else if card.size() <= MAX_LITTER_SIZE && (is_named || is_scattered && !own.has_depth) {
            Verdict::Litter
        } else {
            Verdict::Solid
        };
    }
    let is_built = own.is_in_line
        || own.is_in_row && share_of(&own.peers, |it| it.is_in_row) >= MIN_ROW_SHARE
        || card.is_long();
    let may_be_barrier =
        card.is_plumb() && card.width > MAX_PLANT_WIDTH.max(card.height * MAX_TREE_ASPECT);
    let is_foliage = match is_named {
        true => !is_built || card.height <= MAX_GRASS_HEIGHT,
        false => !is_built && (is_among_crown || is_scattered && !may_be_barrier),
    };
    if is_foliage {
        Verdict::Upright
    } else {
        Verdict::Solid
    }
}

/// The verdict on each card, given the hint of its names.
pub fn judge_all(cards: &[Card], hint: impl Fn(usize) -> Hint + Sync) -> Vec<Verdict> {
    let bvh = Bvh::new(&Vec::from_iter(
        cards.iter().map(|card| Bounds::from_points([card.centre])),
    ));
    let indices = || (0..cards.len()).into_par_iter();
    let evidence: Vec<_> = indices()
        .map(|index| Evidence::gather(&bvh, cards, index))
        .collect();
    indices()
        .map(|index| judge(cards, &evidence, index, hint(index)))
        .collect()
}
