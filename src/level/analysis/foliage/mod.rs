//! Finds the cards of grass and leaves among a level's cutouts. It reads positions and names, and no
//! texel or UV, so a command that draws nothing gets the same result. In doubt, a card is solid.

mod arrangement;
mod card;
mod hints;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;

use super::names::InstanceNames;
use super::probes::{self, MIN_GROUND_NORMAL_Y};
use crate::level::marks::Marks;
use crate::level::material::{AlphaMode, Material, TextureSlot};
use crate::level::mesh::Mesh;
use crate::level::model::{Instance, Level};
use arrangement::Verdict;
use card::{Card, Piece};
use hints::Hint;

/// A mesh of more pieces is a whole plant or fence, and one of its instances is judged for all.
const MAX_PIECES_JUDGED_IN_PLACE: usize = 8;
/// A mesh of more triangles is also judged once, since fitting it in each place would take long.
const MAX_TRIANGLES_JUDGED_IN_PLACE: usize = 512;
/// Other ground is looked for from just above a level card to the default step below it.
const GROUND_PROBE_OFFSETS: [f32; 2] = [0.02, -0.35];
/// A card closes an opening if something solid is within these metres of both its ends.
const MAX_JAMB_GAP: f32 = 0.15;
/// A lower card between two walls, in metres, is a weed in a gutter.
const MIN_OPENING_HEIGHT: f32 = 0.8;

/// Whether a material may have holes. Without a texture, a blended one is a pane.
fn is_cutout(material: &Material) -> bool {
    match (material.file_alpha_mode, material.alpha_mode) {
        (AlphaMode::Mask, _) => true,
        (AlphaMode::Blend, AlphaMode::Blend) => {
            material.transmission == 0.0 && material.texture(TextureSlot::BaseColour).is_some()
        }
        _ => false,
    }
}

/// The instances of one mesh that have the same hint.
struct Group {
    mesh: u32,
    hint: Hint,
    instances: Vec<usize>,
    pieces: Vec<Piece>,
    /// Whether the verdicts on the first instance hold for all, which keeps a forest cheap.
    shares_verdicts: bool,
}

impl Group {
    fn new(level: &Level, mesh: u32, hint: Hint, instances: Vec<usize>) -> Self {
        let first = &level.instances[instances[0]];
        let pieces = card::pieces(level.mesh_of(first));
        let is_tuft = || {
            let fit = |piece| Card::fit(level.mesh_of(first), piece, &first.world_from_mesh);
            let cards: Option<Vec<Card>> = pieces.iter().map(fit).collect();
            cards.is_some_and(|cards| {
                (cards.iter())
                    .all(|card| card.is_star || cards.iter().any(|other| card.crosses(other)))
            })
        };
        let is_dense =
            level.mesh_of(first).geometry.triangles.len() > MAX_TRIANGLES_JUDGED_IN_PLACE;
        Self {
            shares_verdicts: instances.len() > 1
                && (pieces.len() > MAX_PIECES_JUDGED_IN_PLACE || is_dense || is_tuft()),
            mesh,
            hint,
            instances,
            pieces,
        }
    }

    /// The instances whose cards are judged.
    fn judged(&self) -> &[usize] {
        if self.shares_verdicts {
            &self.instances[..1]
        } else {
            &self.instances
        }
    }

    /// The card of each piece of each judged instance, if it is one.
    fn cards<'a>(&'a self, level: &'a Level) -> impl Iterator<Item = Option<Card>> {
        self.judged().iter().flat_map(move |&index| {
            let instance = &level.instances[index];
            let fit = |piece| Card::fit(level.mesh_of(instance), piece, &instance.world_from_mesh);
            self.pieces.iter().map(fit)
        })
    }
}

/// Groups the instances that may be foliage.
fn find_groups(names: &InstanceNames, level: &Level) -> Vec<Group> {
    let mut by_mesh: BTreeMap<(u32, Hint), Vec<usize>> = BTreeMap::new();
    let mut hints = HashMap::new();
    for (index, instance) in level.instances.iter().enumerate() {
        let marks = names.scene_nodes[instance.node as usize].marks;
        if instance.solid
            && instance.drawn
            && is_cutout(level.material_of(instance))
            && !marks.intersects(Marks::DOOR | Marks::LOCKED)
        {
            let hint = hints.entry((instance.node, instance.mesh));
            let hint = *hint.or_insert_with(|| hints::of(names, instance));
            if hint != Hint::Built {
                by_mesh
                    .entry((instance.mesh, hint))
                    .or_default()
                    .push(index);
            }
        }
    }
    (by_mesh.into_par_iter())
        .map(|((mesh, hint), instances)| Group::new(level, mesh, hint, instances))
        .collect()
}

/// Whether each card is foliage, by its arrangement and then by what is solid round it.
fn classify(level: &Level, groups: &[Group], cards: &[Card], owners: &[&Group]) -> Vec<bool> {
    let verdicts = arrangement::judge_all(cards, |index| owners[index].hint);
    let mut is_other = vec![true; level.instances.len()];
    for &index in groups.iter().flat_map(|group| &group.instances) {
        is_other[index] = false;
    }
    let mut is_foliage = Vec::from_iter(
        verdicts
            .iter()
            .map(|&it| matches!(it, Verdict::Foliage | Verdict::Upright)),
    );
    // What is round one instance says nothing of the others.
    let in_place = |wanted: Verdict| {
        let verdicts = &verdicts;
        (0..cards.len())
            .filter(move |&index| verdicts[index] == wanted && !owners[index].shares_verdicts)
    };

    let downward = |index: usize| GROUND_PROBE_OFFSETS.map(|y| cards[index].centre + Vec3::Y * y);
    let probes = Vec::from_iter(in_place(Verdict::Litter).map(downward));
    let hits = probes::find_hits(level, &probes, MIN_GROUND_NORMAL_Y, |index| is_other[index]);
    for (index, has_ground) in in_place(Verdict::Litter).zip(hits) {
        is_foliage[index] = has_ground;
    }

    let tall = in_place(Verdict::Upright)
        .filter(|&index| cards[index].is_plumb() && cards[index].height > MIN_OPENING_HEIGHT);
    let sideways = |index: usize| {
        let Card {
            centre,
            across,
            width,
            ..
        } = cards[index];
        [-across, across].map(|side| [centre, centre + side * (width / 2.0 + MAX_JAMB_GAP)])
    };
    let probes = Vec::from_iter(tall.clone().flat_map(sideways));
    let hits = probes::find_hits(level, &probes, 0.0, |index| is_other[index]);
    for (index, jambs) in tall.zip(hits.chunks(2)) {
        is_foliage[index] = jambs.contains(&false);
    }
    is_foliage
}

/// Adds two meshes to the level, of a group's solid pieces and of its foliage, and returns their indices.
fn split_mesh(level: &mut Level, group: &Group, is_foliage: &[bool]) -> [usize; 2] {
    [false, true].map(|wanted| {
        let mut part = Mesh::clone(&level.meshes[group.mesh as usize]);
        let pieces = group
            .pieces
            .iter()
            .zip(is_foliage)
            .filter(|it| *it.1 == wanted);
        let triangles = pieces.flat_map(|(piece, _)| &piece.triangles);
        let triangles = triangles
            .map(|&it| part.geometry.triangles[it as usize])
            .collect();
        Arc::make_mut(&mut part.geometry).triangles = triangles;
        part.clean();
        level.meshes.push(Arc::new(part));
        level.meshes.len() - 1
    })
}

/// Marks a group's instances. One that is only partly foliage becomes two. `is_foliage` has a value
/// for each piece of each judged instance.
fn mark_group(level: &mut Level, group: &Group, is_foliage: &[bool]) {
    let mut splits = HashMap::new();
    let sharers = group.instances.len() / group.judged().len();
    for (instances, pieces) in group
        .instances
        .chunks(sharers)
        .zip(is_foliage.chunks(group.pieces.len()))
    {
        if !pieces.contains(&!pieces[0]) {
            for &index in instances {
                level.instances[index].foliage = pieces[0];
            }
            continue;
        }
        let [solid, foliage] = *splits
            .entry(pieces)
            .or_insert_with(|| split_mesh(level, group, pieces));
        for &index in instances {
            let whole = level.instances[index];
            let part = |mesh: usize, foliage: bool| {
                let placed = Instance::new(&level.meshes[mesh], mesh, 0, whole.world_from_mesh);
                Instance {
                    mesh: mesh as u32,
                    bounds: placed.map_or(whole.bounds, |placed| placed.bounds),
                    foliage,
                    ..whole
                }
            };
            let parts = [part(solid, false), part(foliage, true)];
            level.instances[index] = parts[0];
            level.instances.push(parts[1]);
        }
    }
}

/// Empties the meshes that no instance has any more, so that they take no memory.
fn release_unused_meshes(level: &mut Level) {
    let mut is_used = vec![false; level.meshes.len()];
    for instance in &level.instances {
        is_used[instance.mesh as usize] = true;
    }
    for (mesh, _) in level.meshes.iter_mut().zip(is_used).filter(|it| !it.1) {
        *mesh = Arc::new(Mesh::from_triangles(Vec::new(), Vec::new()));
    }
}

/// Sets [`Instance::foliage`]. It may add meshes and instances, of which `names` knows nothing.
pub fn mark(names: &InstanceNames, level: &mut Level) {
    if !level.materials.iter().any(is_cutout) {
        return;
    }
    let groups = find_groups(names, level);
    let fitted: Vec<Vec<_>> = groups
        .par_iter()
        .map(|group| group.cards(level).collect())
        .collect();
    let (cards, owners): (Vec<Card>, Vec<&Group>) = (groups.iter().zip(&fitted))
        .flat_map(|(group, cards)| cards.iter().flatten().map(move |&card| (card, group)))
        .unzip();
    let mut verdicts = classify(level, &groups, &cards, &owners).into_iter();
    let mesh_count = level.meshes.len();
    for (group, cards) in groups.iter().zip(fitted) {
        let is_foliage = cards
            .iter()
            .map(|card| card.is_some() && verdicts.next() == Some(true));
        mark_group(level, group, &Vec::from_iter(is_foliage));
    }
    if level.meshes.len() > mesh_count {
        release_unused_meshes(level);
    }
}
