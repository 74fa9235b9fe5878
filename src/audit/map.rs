//! The survey as a picture: a plan for each storey, with a legend and a scale. Sizes are in pixels.

use std::ops::RangeInclusive;

use glam::{IVec2, Vec3, Vec3Swizzles};
use image::{Rgb, RgbImage};

use super::survey::{Status, Survey};
use crate::canvas::Font;
use crate::teleport::Judge;

const PAPER: [u8; 3] = [250, 250, 247];
const INK: [u8; 3] = [25, 28, 35];
const OTHER_STOREYS: [u8; 3] = [226, 227, 226];
const ANCHOR: [u8; 3] = [40, 70, 220];
const MARGIN: i32 = 24;
const TEXT: f32 = 20.0;
/// The longer side of a plan.
const PLAN_PIXELS: f32 = 560.0;
/// A title needs this width, however narrow its plan, and the legend this one.
const TITLE_WIDTH: i32 = 300;
const LEGEND_WIDTH: i32 = 760;
const LONGEST_SCALE_BAR: f32 = 220.0;
const MOST_STOREYS: usize = 9;
/// A storey is a band of this many body heights, too thin for one floor to be over another.
const STOREY_IN_BODIES: f32 = 1.5;
/// Widens the bands of a tall level a little, so that rounding never makes one band too many.
const BAND_SLACK: f32 = 0.01;
/// A spawn or an anchor this many metres off a storey's cells is still shown on it.
const MARKER_SLACK: f32 = 0.2;

struct Page(RgbImage);

impl Page {
    fn blend(&mut self, at: IVec2, colour: [u8; 3], amount: f32) {
        let Some(Rgb(pixel)) = self.0.get_pixel_mut_checked(at.x as u32, at.y as u32) else {
            return;
        };
        for (channel, ink) in pixel.iter_mut().zip(colour) {
            let under = f32::from(*channel);
            *channel = (under + (f32::from(ink) - under) * amount) as u8;
        }
    }

    fn fill(&mut self, corner: IVec2, size: IVec2, colour: [u8; 3]) {
        for offset in pixels(size) {
            self.blend(corner + offset, colour, 1.0);
        }
    }

    fn dot(&mut self, middle: IVec2, colour: [u8; 3]) {
        self.fill(middle - 6, IVec2::splat(12), PAPER);
        self.fill(middle - 4, IVec2::splat(8), colour);
    }

    /// Returns where the text ends.
    fn text(&mut self, mut corner: IVec2, text: &str) -> i32 {
        let cell = Font::CELL * TEXT;
        for character in text.chars() {
            for at in pixels(cell.as_ivec2()) {
                let coverage = Font::get().coverage(character, (at.as_vec2() + 0.5) / cell, TEXT);
                self.blend(corner + at, INK, coverage);
            }
            corner.x += (Font::ADVANCE * TEXT).round() as i32;
        }
        corner.x
    }

    fn legend(&mut self) {
        let mut x = MARGIN;
        for (name, colour) in [
            ("reachable", Status::Reachable.colour()),
            ("trapped", Status::Trapped.colour()),
            ("unreachable", Status::Unreachable.colour()),
            ("spawn", INK),
            ("anchor", ANCHOR),
        ] {
            self.fill(IVec2::new(x, MARGIN - 4), IVec2::splat(16), colour);
            x = self.text(IVec2::new(x + 20, MARGIN - 8), name) + 28;
        }
    }

    fn scale_bar(&mut self, per_metre: f32) {
        let round_numbers =
            (-1..5).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f32.powi(power)));
        let fitting = round_numbers.take_while(|metres| metres * per_metre <= LONGEST_SCALE_BAR);
        let metres = fitting.last().unwrap_or(0.1);
        let bar = (metres * per_metre) as i32;
        self.fill(IVec2::new(MARGIN, 2 * MARGIN + 12), IVec2::new(bar, 5), INK);
        self.text(
            IVec2::new(MARGIN + bar + 8, 2 * MARGIN + 2),
            &format!("{metres} m    +X is right, -Z is up"),
        );
    }

    /// `from` is the top of the band under this one.
    fn storey(
        &mut self,
        survey: &Survey,
        judge: &Judge,
        heights: &RangeInclusive<f32>,
        from: f32,
        title: IVec2,
    ) {
        let grid = &survey.grid;
        let per_cell = pixels_per_cell(survey);
        let on_plan = |feet: Vec3| {
            let offset = (feet.xz() - grid.corner) * (per_cell / grid.size);
            title + IVec2::Y * (MARGIN + 6) + offset.as_ivec2()
        };
        let (low, high) = heights.clone().into_inner();
        // Adding the origin also turns -0 into 0.
        let [lowest, highest] = [low, high].map(|y| judge.world().origin().y + f64::from(y));
        self.text(title, &format!("height {lowest:.1} to {highest:.1} m"));

        let side = IVec2::splat(per_cell.ceil() as i32);
        for finding in survey.findings() {
            self.fill(on_plan(finding.cell.feet) - side / 2, side, OTHER_STOREYS);
        }
        // Traps come last, so that no other floor of the band hides one.
        for status in [Status::Unreachable, Status::Reachable, Status::Trapped] {
            for finding in survey.findings() {
                if finding.status == status && heights.contains(&finding.cell.feet.y) {
                    self.fill(on_plan(finding.cell.feet) - side / 2, side, status.colour());
                }
            }
        }
        // A crevice lies under the floor that leads into it, where there may be no band.
        for feet in survey.crevices.iter().flatten() {
            if (from..=high).contains(&feet.y) {
                self.fill(on_plan(*feet) - side / 2, side, Status::Trapped.colour());
            }
        }
        let anchors = judge
            .anchors()
            .iter()
            .map(|anchor| (anchor.place.feet, ANCHOR));
        for (feet, colour) in anchors.chain(survey.start.map(|start| (start.feet, INK))) {
            if (low - MARKER_SLACK..=high + MARKER_SLACK).contains(&feet.y) && !grid.is_at_rim(feet)
            {
                self.dot(on_plan(feet), colour);
            }
        }
    }
}

fn pixels(size: IVec2) -> impl Iterator<Item = IVec2> {
    (0..size.x * size.y).map(move |index| IVec2::new(index % size.x, index / size.x))
}

fn pixels_per_cell(survey: &Survey) -> f32 {
    PLAN_PIXELS / survey.grid.columns.max_element() as f32
}

/// Bands of height, each too thin for one floor to be over another unless the level is very tall.
fn storeys(survey: &Survey, body_height: f32) -> Vec<RangeInclusive<f32>> {
    let mut heights: Vec<f32> = survey
        .findings()
        .map(|finding| finding.cell.feet.y)
        .collect();
    heights.sort_by(f32::total_cmp);
    let whole = heights
        .last()
        .zip(heights.first())
        .map_or(0.0, |(top, bottom)| top - bottom);
    let thickness = (STOREY_IN_BODIES * body_height).max(whole / MOST_STOREYS as f32 + BAND_SLACK);
    let mut bands: Vec<RangeInclusive<f32>> = Vec::new();
    for height in heights {
        match bands.last_mut() {
            Some(band) if height < band.start() + thickness => *band = *band.start()..=height,
            _ => bands.push(height..=height),
        }
    }
    bands
}

pub fn draw(survey: &Survey, judge: &Judge) -> RgbImage {
    let bands = storeys(survey, judge.rules().body.height);
    let per_cell = pixels_per_cell(survey);
    let plan = (survey.grid.columns.as_vec2() * per_cell).ceil().as_ivec2();
    let panel = plan.max(IVec2::new(TITLE_WIDTH, 0)) + IVec2::new(MARGIN, 2 * MARGIN + 10);
    let across = (bands.len() as f32).sqrt().ceil().max(1.0) as i32;
    let down = bands.len().div_ceil(across as usize) as i32;
    let size = panel * IVec2::new(across, down) + IVec2::new(MARGIN, 4 * MARGIN + 10);

    let mut page = Page(RgbImage::from_pixel(
        size.x.max(LEGEND_WIDTH) as u32,
        size.y as u32,
        Rgb(PAPER),
    ));
    page.legend();
    page.scale_bar(per_cell / survey.grid.size);
    let mut from = f32::NEG_INFINITY;
    for (index, band) in (0..).zip(&bands) {
        let title =
            IVec2::new(MARGIN, 4 * MARGIN) + panel * IVec2::new(index % across, index / across);
        page.storey(survey, judge, band, from, title);
        from = *band.end();
    }
    page.0
}
