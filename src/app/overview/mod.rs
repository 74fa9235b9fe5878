//! The overview: a world in miniature (Stoakley, Conway and Pausch, 1995) in the player's room,
//! shown as a cutaway.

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

/// The range of the miniature's width, in metres of stage space. One that is shrunk below it shows
/// more of the level, and one that grows past it less, so that it never fills the room and any part
/// of a vast level can be reached.
const SIDES: RangeInclusive<f32> = 0.7..=3.0;
/// The whole level is never shown smaller than this, in metres of stage space.
const SMALLEST_MODEL: f32 = 0.25;
/// A metre of the level is never shown larger than this.
const LARGEST_SCALE: f32 = 0.5;
/// The limit on a manipulation's pivot and translation. No hand carries the miniature farther from
/// the middle of the room.
const FARTHEST_SLIDE: f32 = 100.0;

/// The state of the open overview.
pub struct Overview {
    pub model: Miniature,
    /// The world-space height above which nothing is shown.
    pub cut: f32,
    pub section: Section,
    /// The height of the real floor, in stage space. It is fixed when the overview opens.
    pub floor: f32,
    /// The head's pose when the overview opened, in stage space.
    pub first_head: Pose,
    /// The hand's ray, or `None` while no hand points.
    pub pointer: Option<Pointer>,
    /// Whether a teleport has begun. The miniature stays until the player arrives.
    pub(super) is_closing: bool,
    block: Block,
    grips: Grips,
}

impl Overview {
    /// Opens the overview in front of `head`, which is in stage space.
    pub(super) fn open(player: &Simulation, head: Pose) -> Self {
        let output = player.output();
        let mut region = Block::over(
            player,
            framing::main_part(player.judge().world(), output.stance.feet),
        );
        let cut = region.cut_for(player);
        region.keep(cut);
        let floor = head.position.y - (output.stance.head.y - output.stance.feet.y);
        let mut overview = Self {
            model: region.put_before(player, cut, head, floor),
            cut,
            section: Section::default(),
            floor,
            first_head: head,
            pointer: None,
            is_closing: false,
            block: region,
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

    /// The centre of the miniature, or of the top part of a tall one, in stage space.
    pub fn middle(&self) -> Vec3 {
        let shown = self.block.bounds.intersection(self.shown());
        let centre = self.model.in_stage(shown.centre());
        centre.with_y(
            centre
                .y
                .max(self.height_of_the_cut() - framing::HEIGHT / 2.0),
        )
    }

    /// Whether somebody who stands at `feet` can be seen from straight above.
    pub fn is_uncovered(&self, player: &Simulation, feet: Vec3) -> bool {
        let body = player.judge().body();
        let waist = body.capsule(feet).base;
        waist.y < self.cut && framing::is_open_up_to(&body, waist, self.cut)
    }

    /// Recomputes the cross-section at the cut.
    fn cut_open(&mut self, player: &Simulation) {
        let judge = player.judge();
        let body = judge.body();
        let feet = player.output().stance.feet;
        let places = judge.viewpoints().map(|viewpoint| viewpoint.place.feet);
        let all = places.chain([feet, player.start().feet]);
        let open_points = Vec::from_iter(
            all.filter(|&feet| self.is_uncovered(player, feet))
                .map(Vec3::xz),
        );
        let query = Knife {
            region: self.shown(),
            filter: Filter {
                moving: false,
                ..framing::drawn(&body)
            },
            inside_out: Surroundings::is_inside_out(&body, feet),
            open: &open_points,
        };
        self.section = Section::of(body.world, &query);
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

    /// Moves the cut up or down by whole storeys.
    pub(super) fn step_the_cut(&mut self, player: &Simulation, storeys_up: i32) {
        let cuts = &self.block.cuts;
        let current = self.block.index_of(self.cut);
        let wanted = current
            .saturating_add_signed(storeys_up as isize)
            .min(cuts.len() - 1);
        if wanted != current {
            let before = self.height_of_the_cut();
            self.cut = cuts[wanted];
            if self.cut < self.block.over_all() {
                self.keep_the_cut_in_view(before);
            }
            self.cut_open(player);
        }
    }

    /// The height of the cut in stage space.
    fn height_of_the_cut(&self) -> f32 {
        let top = self.cut.min(self.block.bounds.max.y);
        self.model.in_stage(Vec3::Y * top).y
    }

    /// Lowers or raises a tall miniature, so that its cut is no harder to look into than at height
    /// `before`.
    fn keep_the_cut_in_view(&mut self, before: f32) {
        let (lowest, highest) = framing::easy_heights(self.first_head, self.floor).into_inner();
        let now = self.height_of_the_cut();
        self.model.origin.y += now.max(lowest.min(before)).min(highest.max(before)) - now;
    }

    /// Rotates, scales and translates the miniature. A manipulation with invalid numbers is
    /// ignored.
    pub(super) fn handle(&mut self, player: &Simulation, manipulation: Handling) {
        let Handling {
            about,
            turn,
            zoom,
            slide,
        } = manipulation;
        let is_near = |point: Vec3| point.length() < FARTHEST_SLIDE;
        if !(is_near(about) && is_near(slide) && turn.is_finite() && zoom > 0.0) {
            return;
        }
        let whole = framing::whole(player.judge().world(), player.output().stance.feet);
        let scale = self.model.scale;
        let min_scale = SMALLEST_MODEL / whole.size().max_element();
        let zoom = zoom.clamp(
            (min_scale / scale).min(1.0),
            (LARGEST_SCALE / scale).max(1.0),
        );
        let pivot = self.model.in_world(about);
        self.model = self.model.changed_about(about, turn.to_radians(), zoom);
        self.model.origin += slide;

        let part = self.block.bounds;
        let width = flat(part.size()).max_element() * self.model.scale;
        if zoom == 1.0 || SIDES.contains(&width) {
            return;
        }
        let pivot = pivot.clamp(part.min, part.max);
        let growth = SIDES.start().midpoint(*SIDES.end()) / width;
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
        if let Some(manipulation) = self.grips.follow(input)
            && manipulation
                != (Handling {
                    about: manipulation.about,
                    ..Handling::default()
                })
        {
            self.handle(player, manipulation);
        }
    }

    /// Releases both grips and hides the pointer.
    pub(super) fn let_go(&mut self) {
        self.grips = Grips::default();
        self.pointer = None;
    }

    /// Casts the hand's ray into the miniature. `hand` and `head` are in stage space.
    pub(super) fn point(&mut self, player: &Simulation, hand: Option<Pose>, head: Pose) {
        let picker = Exhibit {
            model: &self.model,
            shown: self.shown(),
            section: &self.section,
        };
        self.pointer = hand.map(|hand| picker.pointer(player, hand, head));
    }
}
