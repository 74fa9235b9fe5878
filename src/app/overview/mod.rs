//! The overview: the level as a model in the player's room, cut open like a doll's house.

mod framing;
mod grips;
mod pointer;

use std::ops::RangeInclusive;

use glam::{Vec3, Vec3Swizzles};

use super::choice::Handling;
use crate::body::Surroundings;
use crate::math::{Bounds, Miniature, Pose, flat};
use crate::plan::{Knife, Section};
use crate::player::{Input, Simulation};
use crate::world::Filter;
use framing::Block;
use grips::Grips;
use pointer::Exhibit;
pub use pointer::{Pin, Pointer};

/// In metres of the room. A model that is shrunk under this shows more of the level, and one that
/// grows past it less, so that it never fills the room and any part of a vast level can be reached.
const SIDES: RangeInclusive<f32> = 0.7..=3.0;
/// The whole level is never smaller than this, nor a metre of it larger than the second.
const SMALLEST_MODEL: f32 = 0.25;
const LARGEST_SCALE: f32 = 0.5;
/// No hand carries the model farther from the middle of the room.
const FARTHEST_SLIDE: f32 = 100.0;

pub struct Overview {
    pub model: Miniature,
    /// The height over which nothing is shown.
    pub cut: f32,
    pub section: Section,
    /// The room's floor, and where the head was at first. They are in stage space, and stay put.
    pub floor: f32,
    pub first_head: Pose,
    /// `None` while no hand points.
    pub pointer: Option<Pointer>,
    /// The player has set off for somewhere, and the model stays until they arrive.
    pub(super) is_closing: bool,
    block: Block,
    grips: Grips,
}

impl Overview {
    /// `head` is in stage space.
    pub(super) fn open(player: &Simulation, head: Pose) -> Self {
        let output = player.output();
        let mut block = Block::over(
            player,
            framing::main_part(player.judge().world(), output.stance.feet),
        );
        let cut = block.cut_for(player);
        block.keep(cut);
        let floor = head.position.y - (output.stance.head.y - output.stance.feet.y);
        let mut overview = Self {
            model: block.put_before(player, cut, head, floor),
            cut,
            section: Section::default(),
            floor,
            first_head: head,
            pointer: None,
            is_closing: false,
            block,
            grips: Grips::default(),
        };
        overview.cut_open(player);
        overview
    }

    /// The part of the level that is drawn.
    pub fn shown(&self) -> Bounds {
        let Bounds { min, max } = self.block.bounds;
        Bounds {
            min,
            max: max.with_y(self.cut),
        }
    }

    /// The middle of the model, in stage space. Of a tall one it is that of the top part.
    pub fn middle(&self) -> Vec3 {
        let shown = self.block.bounds.intersection(self.shown());
        let middle = self.model.in_stage(shown.centre());
        middle.with_y(
            middle
                .y
                .max(self.height_of_the_cut() - framing::HEIGHT / 2.0),
        )
    }

    /// Whether somebody who stands there can be seen from straight above.
    pub fn is_uncovered(&self, player: &Simulation, feet: Vec3) -> bool {
        let body = player.judge().body();
        let waist = body.capsule(feet).base;
        waist.y < self.cut && framing::is_open_up_to(&body, waist, self.cut)
    }

    fn cut_open(&mut self, player: &Simulation) {
        let judge = player.judge();
        let body = judge.body();
        let feet = player.output().stance.feet;
        let places = judge.viewpoints().map(|viewpoint| viewpoint.place.feet);
        let all = places.chain([feet, player.start().feet]);
        let open = Vec::from_iter(
            all.filter(|&feet| self.is_uncovered(player, feet))
                .map(Vec3::xz),
        );
        let knife = Knife {
            region: self.shown(),
            filter: Filter {
                moving: false,
                ..framing::drawn(&body)
            },
            inside_out: Surroundings::is_inside_out(&body, feet),
            open: &open,
        };
        self.section = Section::of(body.world, &knife);
    }

    pub fn has_storeys(&self) -> bool {
        self.block.cuts.len() > 1
    }

    pub fn name_of_the_cut(&self) -> String {
        let storeys = self.block.cuts.len() - 1;
        match self.block.index_of(self.cut) + 1 {
            number if number <= storeys => format!("{number} of {storeys}"),
            _ => "uncut".into(),
        }
    }

    pub(super) fn step_the_cut(&mut self, player: &Simulation, storeys_up: i32) {
        let cuts = &self.block.cuts;
        let now = self.block.index_of(self.cut);
        let wanted = now
            .saturating_add_signed(storeys_up as isize)
            .min(cuts.len() - 1);
        if wanted != now {
            let before = self.height_of_the_cut();
            self.cut = cuts[wanted];
            if self.cut < self.block.over_all() {
                self.keep_the_cut_in_view(before);
            }
            self.cut_open(player);
        }
    }

    /// In stage space.
    fn height_of_the_cut(&self) -> f32 {
        let top = self.cut.min(self.block.bounds.max.y);
        self.model.in_stage(Vec3::Y * top).y
    }

    /// A tall model sinks and rises, so that its cut gets no harder to look into than `before`.
    fn keep_the_cut_in_view(&mut self, before: f32) {
        let (lowest, highest) = framing::easy_heights(self.first_head, self.floor).into_inner();
        let now = self.height_of_the_cut();
        self.model.origin.y += now.max(lowest.min(before)).min(highest.max(before)) - now;
    }

    /// Numbers that make no sense do nothing.
    pub(super) fn handle(&mut self, player: &Simulation, handling: Handling) {
        let Handling {
            about,
            turn,
            zoom,
            slide,
        } = handling;
        let is_near = |point: Vec3| point.length() < FARTHEST_SLIDE;
        if !(is_near(about) && is_near(slide) && turn.is_finite() && zoom > 0.0) {
            return;
        }
        let whole = framing::whole(player.judge().world(), player.output().stance.feet);
        let scale = self.model.scale;
        let least = SMALLEST_MODEL / whole.size().max_element();
        let zoom = zoom.clamp((least / scale).min(1.0), (LARGEST_SCALE / scale).max(1.0));
        let pivot = self.model.in_world(about);
        self.model = self.model.changed_about(about, turn.to_radians(), zoom);
        self.model.origin += slide;

        let part = self.block.bounds;
        let side = flat(part.size()).max_element() * self.model.scale;
        if zoom == 1.0 || SIDES.contains(&side) {
            return;
        }
        let pivot = pivot.clamp(part.min, part.max);
        let growth = SIDES.start().midpoint(*SIDES.end()) / side;
        let [min, max] = [part.min, part.max].map(|corner| pivot + (corner - pivot) * growth);
        let wanted = Bounds { min, max }.intersection(whole);
        if flat(wanted.size()) != flat(part.size()) {
            let was_uncut = self.cut >= self.block.over_all();
            self.block = Block::over(player, wanted);
            if was_uncut || self.cut <= self.block.bounds.min.y {
                self.cut = self.block.over_all();
            }
            self.block.keep(self.cut);
            self.cut_open(player);
        }
    }

    pub(super) fn follow_grips(&mut self, player: &Simulation, input: &Input) {
        if let Some(handling) = self.grips.follow(input)
            && handling
                != (Handling {
                    about: handling.about,
                    ..Handling::default()
                })
        {
            self.handle(player, handling);
        }
    }

    pub(super) fn let_go(&mut self) {
        self.grips = Grips::default();
        self.pointer = None;
    }

    /// `hand` and `head` are in stage space.
    pub(super) fn point(&mut self, player: &Simulation, hand: Option<Pose>, head: Pose) {
        let exhibit = Exhibit {
            model: &self.model,
            shown: self.shown(),
            section: &self.section,
        };
        self.pointer = hand.map(|hand| exhibit.pointer(player, hand, head));
    }
}
