//! The inspector: what the hand points at, what the file says of it, and the marks that it can be given.

use glam::Vec3;

use super::offers::{Offer, offers};
use super::outline::Outline;
use crate::error::{excerpt, printable};
use crate::level::{Instance, Level, PropertyValue};
use crate::math::{Bounds, Pose};
use crate::player::Simulation;
use crate::settings::Units;
use crate::things::Things;
use crate::world::DrawnHit;

/// What is pointed at for these seconds counts as inspected. A ray that sweeps past does not.
const DWELL_SECONDS: f32 = 0.2;
/// The characters on a line of the card.
const COLUMNS: usize = 38;
/// A longer property, and a longer list of them, is cut short.
const MAX_PROPERTY_CHARS: usize = 4 * COLUMNS;
const MAX_PROPERTIES: usize = 200;

/// A node, and the level's mesh of it that was hit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Inspected {
    pub node: u32,
    mesh: u32,
    /// The size of the node's own AABB, as it was loaded.
    pub size: Vec3,
}

impl Inspected {
    pub fn material(self, level: &Level) -> Option<(usize, &str)> {
        level.catalogue.material(self.mesh)
    }
}

/// The text about one node, in lines.
pub struct Card {
    pub inspected: Inspected,
    pub outline: Outline,
    pub name: Vec<String>,
    pub facts: Vec<String>,
    /// There are none until the card is opened.
    pub offers: Vec<Offer>,
    seconds: f32,
    is_reported: bool,
}

#[derive(Default)]
pub struct Inspector {
    /// The hand's pose in world space, and what its ray hits.
    pub hand: Option<Pose>,
    pub point: Option<Vec3>,
    pub card: Option<Card>,
}

/// Breaks text into lines, at spaces where it has any. Nothing of it is lost.
fn wrap(text: &str) -> Vec<String> {
    let mut lines = vec![String::new()];
    for word in printable(text).split_inclusive(' ') {
        for piece in Vec::from_iter(word.chars()).chunks(COLUMNS) {
            match lines.last_mut() {
                Some(line) if line.chars().count() + piece.len() <= COLUMNS => line.extend(piece),
                _ => lines.push(piece.iter().collect()),
            }
        }
    }
    lines
}

fn cut_short(text: &str) -> String {
    let kept = excerpt(text, MAX_PROPERTY_CHARS);
    if kept.len() < text.len() {
        kept + "…"
    } else {
        kept
    }
}

impl Card {
    fn new(things: &Things, inspected: Inspected, units: Units) -> Self {
        let (level, node) = (things.level(), inspected.node);
        let [x, y, z] = inspected.size.to_array().map(|side| units.length(side));
        let mut facts = vec![format!("{x} × {z}, {y} high")];
        facts.extend(
            level
                .ifc_class(node)
                .map(|class| format!("Class: {}", cut_short(class))),
        );
        let material = inspected
            .material(level)
            .map(|it| it.1)
            .filter(|it| !it.is_empty());
        facts.extend(material.map(|name| format!("Material: {}", cut_short(name))));
        let mut last_set = None;
        for (set, name, value) in level.properties(node).into_iter().take(MAX_PROPERTIES) {
            if std::mem::replace(&mut last_set, set) != set {
                facts.extend(set.map(|set| format!("[{}]", cut_short(set))));
            }
            let value = match value {
                PropertyValue::Bool(value) => if *value { "yes" } else { "no" }.into(),
                PropertyValue::Number(number) => (*number as f32).to_string(),
                PropertyValue::Text(text) => cut_short(text),
            };
            facts.push(format!("{}: {value}", cut_short(name)));
        }
        Self {
            inspected,
            outline: Outline::new(level, node, things.tree().own_instances(level, node)),
            name: wrap(&level.nodes[node as usize].name),
            facts: facts.iter().flat_map(|fact| wrap(fact)).collect(),
            offers: Vec::new(),
            seconds: 0.0,
            is_reported: false,
        }
    }

    pub(super) fn open(&mut self, level: &Level) {
        self.seconds = DWELL_SECONDS;
        self.offers = offers(level, self.inspected.node, self.inspected.mesh);
    }

    /// What is inspected, the first time that it has been pointed at for long enough.
    pub(super) fn take_report(&mut self, dt: f32) -> Option<Inspected> {
        self.seconds += dt;
        (self.seconds >= DWELL_SECONDS && !std::mem::replace(&mut self.is_reported, true))
            .then_some(self.inspected)
    }
}

fn inspected_at(things: &Things, hit: &DrawnHit) -> Option<Inspected> {
    let (level, node) = (things.level(), hit.node.0);
    let instances = things
        .tree()
        .own_instances(level, node)
        .filter(|it| it.drawn);
    let is_hit = |it: &&Instance| hit.is_on(&level.mesh_of(it).geometry);
    Some(Inspected {
        node,
        mesh: instances
            .clone()
            .find(is_hit)
            .or(instances.clone().next())?
            .mesh,
        size: instances
            .fold(Bounds::EMPTY, |all, it| all.union(it.bounds))
            .size(),
    })
}

impl Inspector {
    /// Casts the ray of `hand`, which is in stage space, and makes a card for what it hits.
    pub(super) fn update_pointer(
        &mut self,
        player: &Simulation,
        things: &Things,
        hand: Option<Pose>,
        units: Units,
    ) {
        let output = player.output();
        self.hand = hand.map(|hand| output.world_from_stage * hand);
        let world = player.judge().world();
        let hit = self
            .hand
            .and_then(|hand| world.cast_at_drawn(hand.position, hand.forward(), &output.doors));
        self.point = hit.map(|hit| hit.point);
        let inspected = hit.and_then(|hit| inspected_at(things, &hit));
        if inspected != self.card.as_ref().map(|card| card.inspected) {
            self.card = inspected.map(|inspected| Card::new(things, inspected, units));
        }
    }
}
