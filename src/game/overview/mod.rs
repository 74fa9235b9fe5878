//! The overview: a world in miniature (Stoakley, Conway and Pausch, 1995) in the player's room,
//! shown as a cutaway.

mod cutaway;
mod cutter;
mod framing;
mod grips;
mod pointer;

use std::ops::RangeInclusive;

use glam::Vec3;

use super::choice::Manipulation;
use crate::math::{Bounds, Miniature, Pose, horizontal_part};
use crate::player::{Input, Simulation};
use cutaway::{Cut, Cutaway};
pub(super) use cutter::{Cutter, Recut};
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

/// The state of the open overview.
pub struct Overview {
    pub miniature: Miniature,
    pub cutaway: Cutaway,
    /// The height of the real floor, in stage space. It is fixed when the overview opens.
    pub floor: f32,
    /// The head's pose when the overview opened, in stage space.
    pub initial_head: Pose,
    /// The hand's ray, or `None` while no hand points.
    pub pointer: Option<Pointer>,
    /// Whether a teleport has begun. The miniature stays until the player arrives.
    pub(super) is_closing: bool,
    grips: Grips,
}

impl Overview {
    /// Opens the overview in front of `head`, which is in stage space.
    fn open(player: &Simulation, head: Pose, cutaway: Cutaway) -> Self {
        let stance = player.output().stance;
        let settings = player.settings();
        // Eyes at a chosen height say nothing of the real floor, and low ones would put it too high.
        let eye_height = match settings.comfort.chosen_eye_height() {
            Some(_) => settings.body.eye_height(),
            None => stance.head.y - stance.feet.y,
        };
        let floor = head.position.y - eye_height;
        Self {
            miniature: cutaway
                .region
                .place_miniature(player, cutaway.height, head, floor),
            cutaway,
            floor,
            initial_head: head,
            pointer: None,
            is_closing: false,
            grips: Grips::default(),
        }
    }

    pub fn shown_bounds(&self) -> Bounds {
        self.cutaway.shown_bounds()
    }

    /// The centre of the miniature, or of the top part of a tall one, in stage space.
    pub fn centre(&self) -> Vec3 {
        let shown = self.cutaway.region.bounds.intersection(self.shown_bounds());
        let centre = self.miniature.point_to_stage(shown.centre());
        centre.with_y(
            centre
                .y
                .max(self.cut_stage_height() - framing::MAX_INITIAL_HEIGHT / 2.0),
        )
    }

    /// Whether somebody who stands at `feet` can be seen from straight above.
    pub fn is_uncovered(&self, player: &Simulation, feet: Vec3) -> bool {
        framing::is_uncovered(&player.judge().body(), feet, self.cutaway.height)
    }

    pub fn has_storeys(&self) -> bool {
        self.cutaway.region.cuts.len() > 1
    }

    pub fn cut_label(&self) -> String {
        let storeys = self.cutaway.region.cuts.len() - 1;
        match (
            self.cutaway.region.cut_index(self.cutaway.height) + 1,
            &self.cutaway.storey_name,
        ) {
            (number, _) if number > storeys => "all".into(),
            (_, Some(name)) => name.clone(),
            (number, None) => format!("{number} of {storeys}"),
        }
    }

    /// The cut that is whole storeys higher or lower, if there is one.
    fn cut_for_storey(&self, storeys_up: i32) -> Option<Cut> {
        let Cutaway { region, height, .. } = &self.cutaway;
        let current = region.cut_index(*height);
        let wanted = current
            .saturating_add_signed(storeys_up as isize)
            .min(region.cuts.len() - 1);
        (wanted != current).then(|| Cut::AtHeight(region.clone(), region.cuts[wanted]))
    }

    fn move_cut(&mut self, cutaway: Cutaway) {
        let before = self.cut_stage_height();
        self.cutaway = cutaway;
        if self.cutaway.height < self.cutaway.region.uncut_height() {
            self.keep_cut_in_view(before);
        }
    }

    /// The height of the cut in stage space.
    fn cut_stage_height(&self) -> f32 {
        let top = self.cutaway.height.min(self.cutaway.region.bounds.max.y);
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
    pub(super) fn manipulate(
        &mut self,
        player: &Simulation,
        manipulation: Manipulation,
    ) -> Option<Recut> {
        let Manipulation {
            about,
            turn,
            zoom,
            slide,
        } = manipulation;
        let is_near = |point: Vec3| point.length() < MAX_TRANSLATION;
        if !(is_near(about) && is_near(slide) && turn.is_finite() && zoom > 0.0) {
            return None;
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
        (zoom != 1.0).then_some(Recut::Refit(pivot))
    }

    /// The cut of the region that would bring the miniature's width back into range.
    fn cut_to_fit(&self, player: &Simulation, pivot: Vec3) -> Option<Cut> {
        let Cutaway { region, height, .. } = &self.cutaway;
        let part = region.bounds;
        let width = horizontal_part(part.size()).max_element() * self.miniature.scale;
        if WIDTH_RANGE.contains(&width) {
            return None;
        }
        let whole = framing::level_bounds(player.judge().world(), player.output().stance.feet);
        let pivot = pivot.clamp(part.min, part.max);
        let growth = WIDTH_RANGE.start().midpoint(*WIDTH_RANGE.end()) / width;
        let [min, max] = [part.min, part.max].map(|corner| pivot + (corner - pivot) * growth);
        let wanted = Bounds { min, max }.intersection(whole);
        let height = Some(*height).filter(|&height| height < region.uncut_height());
        (horizontal_part(wanted.size()) != horizontal_part(part.size()))
            .then_some(Cut::OfRegion(wanted, height))
    }

    /// What the grips do to the miniature in this frame, if anything.
    pub(super) fn update_grips(&mut self, input: &Input) -> Option<Manipulation> {
        let manipulation = self.grips.update(input)?;
        let still = Manipulation {
            about: manipulation.about,
            ..Manipulation::default()
        };
        (manipulation != still).then_some(manipulation)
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
            section: &self.cutaway.section,
        };
        self.pointer = hand.map(|hand| picker.pick(player, hand, head));
    }
}
