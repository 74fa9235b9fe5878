//! The overview: a world in miniature (Stoakley, Conway and Pausch, 1995) in the player's room,
//! shown as a cutaway.

mod framing;
mod grips;
mod pointer;

use std::ops::RangeInclusive;

use glam::{Vec3, Vec3Swizzles};

use super::choice::Manipulation;
use crate::body::Surroundings;
use crate::error::excerpt;
use crate::math::{Bounds, Miniature, Pose, horizontal_part};
use crate::plan::{Section, SectionQuery};
use crate::player::{Input, Simulation};
use crate::world::Filter;
use framing::ShownRegion;
use grips::Grips;
use pointer::Picker;
pub use pointer::{Pin, Pointer};

/// The range of the miniature's width, in metres of stage space. One that is shrunk below it shows
/// more of the level, and one that grows past it less, so that it never fills the room and any part
/// of a vast level can be reached.
const WIDTH_RANGE: RangeInclusive<f32> = 0.7..=3.0;
/// The whole level is never shown smaller than this, in metres of stage space.
const MIN_MINIATURE_SIZE: f32 = 0.25;
/// A metre of the level is never shown larger than this.
const MAX_SCALE: f32 = 0.5;
/// The limit on a manipulation's pivot and translation. No hand carries the miniature farther from
/// the middle of the room.
const MAX_TRANSLATION: f32 = 100.0;

/// The storey that a cut shows begins at least this far under it.
const MIN_CUT_HEIGHT: f32 = 0.5;
const MAX_STOREY_NAME_CHARS: usize = 20;

/// The state of the open overview.
pub struct Overview {
    pub miniature: Miniature,
    /// The world-space height above which nothing is shown.
    pub cut: f32,
    pub section: Section,
    /// The file's name for the storey that is cut.
    storey_name: Option<String>,
    /// The height of the real floor, in stage space. It is fixed when the overview opens.
    pub floor: f32,
    /// The head's pose when the overview opened, in stage space.
    pub initial_head: Pose,
    /// The hand's ray, or `None` while no hand points.
    pub pointer: Option<Pointer>,
    /// Whether a teleport has begun. The miniature stays until the player arrives.
    pub(super) is_closing: bool,
    region: ShownRegion,
    grips: Grips,
}

impl Overview {
    /// Opens the overview in front of `head`, which is in stage space.
    pub(super) fn open(player: &Simulation, head: Pose) -> Self {
        let output = player.output();
        let mut region = ShownRegion::scan(
            player,
            framing::initial_bounds(player.judge().world(), output.stance.feet),
        );
        let cut = region.cut_for_player(player);
        region.insert_cut(cut);
        let floor = head.position.y - (output.stance.head.y - output.stance.feet.y);
        let mut overview = Self {
            miniature: region.place_miniature(player, cut, head, floor),
            cut,
            section: Section::default(),
            storey_name: None,
            floor,
            initial_head: head,
            pointer: None,
            is_closing: false,
            region,
            grips: Grips::default(),
        };
        overview.update_section(player);
        overview
    }

    /// The part of the level that is drawn.
    pub fn shown_bounds(&self) -> Bounds {
        let Bounds { min, max } = self.region.bounds;
        Bounds {
            min,
            max: max.with_y(self.cut),
        }
    }

    /// The centre of the miniature, or of the top part of a tall one, in stage space.
    pub fn centre(&self) -> Vec3 {
        let shown = self.region.bounds.intersection(self.shown_bounds());
        let centre = self.miniature.point_to_stage(shown.centre());
        centre.with_y(
            centre
                .y
                .max(self.cut_stage_height() - framing::MAX_INITIAL_HEIGHT / 2.0),
        )
    }

    /// Whether somebody who stands at `feet` can be seen from straight above.
    pub fn is_uncovered(&self, player: &Simulation, feet: Vec3) -> bool {
        let body = player.judge().body();
        let waist = body.capsule(feet).base;
        waist.y < self.cut && framing::is_open_up_to(&body, waist, self.cut)
    }

    /// Recomputes the cross-section at the cut.
    fn update_section(&mut self, player: &Simulation) {
        let judge = player.judge();
        let body = judge.body();
        let feet = player.output().stance.feet;
        let places = judge.viewpoints().map(|viewpoint| viewpoint.place.feet);
        let all = places.chain([feet, player.start().feet]);
        let open_points = Vec::from_iter(
            all.filter(|&feet| self.is_uncovered(player, feet))
                .map(Vec3::xz),
        );
        let query = SectionQuery {
            region: self.shown_bounds(),
            filter: Filter {
                moving: false,
                ..framing::occluder_filter(&body)
            },
            inside_out: Surroundings::is_inside_out(&body, feet),
            open_points: &open_points,
        };
        self.section = Section::compute(body.world, &query);
        let storey = body.world.storey_under(self.cut - MIN_CUT_HEIGHT);
        self.storey_name = storey.map(|name| excerpt(name, MAX_STOREY_NAME_CHARS));
    }

    pub fn has_storeys(&self) -> bool {
        self.region.cuts.len() > 1
    }

    pub fn cut_label(&self) -> String {
        let storeys = self.region.cuts.len() - 1;
        match (self.region.cut_index(self.cut) + 1, &self.storey_name) {
            (number, _) if number > storeys => "uncut".into(),
            (_, Some(name)) => name.clone(),
            (number, None) => format!("{number} of {storeys}"),
        }
    }

    /// Moves the cut up or down by whole storeys.
    pub(super) fn step_cut(&mut self, player: &Simulation, storeys_up: i32) {
        let cuts = &self.region.cuts;
        let current = self.region.cut_index(self.cut);
        let wanted = current
            .saturating_add_signed(storeys_up as isize)
            .min(cuts.len() - 1);
        if wanted != current {
            let before = self.cut_stage_height();
            self.cut = cuts[wanted];
            if self.cut < self.region.uncut_height() {
                self.keep_cut_in_view(before);
            }
            self.update_section(player);
        }
    }

    /// The height of the cut in stage space.
    fn cut_stage_height(&self) -> f32 {
        let top = self.cut.min(self.region.bounds.max.y);
        self.miniature.point_to_stage(Vec3::Y * top).y
    }

    /// Lowers or raises a tall miniature, so that its cut is no harder to look into than at height
    /// `before`.
    fn keep_cut_in_view(&mut self, before: f32) {
        let (lowest, highest) =
            framing::comfortable_cut_heights(self.initial_head, self.floor).into_inner();
        let now = self.cut_stage_height();
        self.miniature.origin.y += now.max(lowest.min(before)).min(highest.max(before)) - now;
    }

    /// Rotates, scales and translates the miniature. A manipulation with invalid numbers is
    /// ignored.
    pub(super) fn manipulate(&mut self, player: &Simulation, manipulation: Manipulation) {
        let Manipulation {
            about,
            turn,
            zoom,
            slide,
        } = manipulation;
        let is_near = |point: Vec3| point.length() < MAX_TRANSLATION;
        if !(is_near(about) && is_near(slide) && turn.is_finite() && zoom > 0.0) {
            return;
        }
        let whole = framing::level_bounds(player.judge().world(), player.output().stance.feet);
        let scale = self.miniature.scale;
        let min_scale = MIN_MINIATURE_SIZE / whole.size().max_element();
        let zoom = zoom.clamp((min_scale / scale).min(1.0), (MAX_SCALE / scale).max(1.0));
        let pivot = self.miniature.point_to_world(about);
        self.miniature = self
            .miniature
            .transformed_about(about, turn.to_radians(), zoom);
        self.miniature.origin += slide;

        let part = self.region.bounds;
        let width = horizontal_part(part.size()).max_element() * self.miniature.scale;
        if zoom == 1.0 || WIDTH_RANGE.contains(&width) {
            return;
        }
        let pivot = pivot.clamp(part.min, part.max);
        let growth = WIDTH_RANGE.start().midpoint(*WIDTH_RANGE.end()) / width;
        let [min, max] = [part.min, part.max].map(|corner| pivot + (corner - pivot) * growth);
        let wanted = Bounds { min, max }.intersection(whole);
        if horizontal_part(wanted.size()) != horizontal_part(part.size()) {
            let was_uncut = self.cut >= self.region.uncut_height();
            self.region = ShownRegion::scan(player, wanted);
            if was_uncut || self.cut <= self.region.bounds.min.y {
                self.cut = self.region.uncut_height();
            }
            self.region.insert_cut(self.cut);
            self.update_section(player);
        }
    }

    pub(super) fn update_grips(&mut self, player: &Simulation, input: &Input) {
        if let Some(manipulation) = self.grips.update(input)
            && manipulation
                != (Manipulation {
                    about: manipulation.about,
                    ..Manipulation::default()
                })
        {
            self.manipulate(player, manipulation);
        }
    }

    /// Releases both grips and hides the pointer.
    pub(super) fn release(&mut self) {
        self.grips = Grips::default();
        self.pointer = None;
    }

    /// Casts the hand's ray into the miniature. `hand` and `head` are in stage space.
    pub(super) fn update_pointer(&mut self, player: &Simulation, hand: Option<Pose>, head: Pose) {
        let picker = Picker {
            miniature: &self.miniature,
            shown: self.shown_bounds(),
            section: &self.section,
        };
        self.pointer = hand.map(|hand| picker.pick(player, hand, head));
    }
}
