//! The survey as a picture: a plan for each storey, with a legend and a scale.

use glam::{IVec2, Vec2, Vec3};
use image::{Rgb, RgbImage};

use super::{Status, Survey};
use crate::render::font::Font;
use crate::sim::Judge;

const PAPER: [u8; 3] = [250, 250, 247];
const INK: [u8; 3] = [25, 28, 35];
const OTHER_STOREYS: [u8; 3] = [226, 227, 226];
const ANCHOR: [u8; 3] = [40, 70, 220];
const MARGIN: i32 = 24;
const TEXT: f32 = 20.0;
const PLAN_PIXELS: f32 = 560.0;
const MOST_STOREYS: usize = 9;

struct Sheet(RgbImage);

impl Sheet {
    fn blend(&mut self, at: IVec2, colour: [u8; 3], amount: f32) {
        if let Some(Rgb(pixel)) = self.0.get_pixel_mut_checked(at.x as u32, at.y as u32) {
            *pixel =
                [0, 1, 2].map(|i| (f32::from(pixel[i]) + (f32::from(colour[i]) - f32::from(pixel[i])) * amount) as u8);
        }
    }

    fn fill(&mut self, corner: IVec2, size: IVec2, colour: [u8; 3]) {
        (0..size.x * size.y).for_each(|i| self.blend(corner + IVec2::new(i % size.x, i / size.x), colour, 1.0));
    }

    fn dot(&mut self, middle: IVec2, colour: [u8; 3]) {
        self.fill(middle - 6, IVec2::splat(12), PAPER);
        self.fill(middle - 4, IVec2::splat(8), colour);
    }

    /// Returns where the text ends.
    fn text(&mut self, corner: IVec2, text: &str) -> i32 {
        let (cell, advance) = ((Font::CELL * TEXT).as_ivec2(), (Font::ADVANCE * TEXT).round() as i32);
        for (index, character) in (0..).zip(text.chars()) {
            for at in (0..cell.x * cell.y).map(|i| IVec2::new(i % cell.x, i / cell.x)) {
                let coverage = Font::get().coverage(character, (at.as_vec2() + 0.5) / (Font::CELL * TEXT), TEXT);
                self.blend(corner + at + IVec2::X * index * advance, INK, coverage);
            }
        }
        corner.x + text.chars().count() as i32 * advance
    }
}

/// Bands of height, each too thin for one floor to be over another unless the level is very tall.
fn storeys(survey: &Survey, headroom: f32) -> Vec<(f32, f32)> {
    let mut heights: Vec<f32> = survey.counted().map(|cell| cell.1.y).collect();
    heights.sort_by(f32::total_cmp);
    let whole = heights.last().zip(heights.first()).map_or(0.0, |(top, bottom)| top - bottom);
    let thickness = (1.5 * headroom).max(whole / MOST_STOREYS as f32 + 0.01);
    let mut bands: Vec<(f32, f32)> = Vec::new();
    for height in heights {
        match bands.last_mut().filter(|band| height < band.0 + thickness) {
            Some(band) => band.1 = height,
            None => bands.push((height, height)),
        }
    }
    bands
}

pub fn draw(survey: &Survey, judge: &Judge) -> RgbImage {
    let (grid, bands) = (&survey.grid, storeys(survey, judge.settings.body.height));
    let per_cell = PLAN_PIXELS / grid.columns.max_element() as f32;
    let plan = (grid.columns.as_vec2() * per_cell).ceil().as_ivec2();
    let panel = plan.max(IVec2::new(300, 0)) + IVec2::new(MARGIN, 2 * MARGIN + 10);
    let across = (bands.len() as f32).sqrt().ceil().max(1.0) as i32;
    let size =
        panel * IVec2::new(across, (bands.len() as i32 + across - 1) / across) + IVec2::new(MARGIN, 4 * MARGIN + 10);
    let mut sheet = Sheet(RgbImage::from_pixel(size.x.max(760) as u32, size.y as u32, Rgb(PAPER)));

    let key = [
        ("reachable", Status::Reachable.colour()),
        ("trapped", Status::Trapped.colour()),
        ("unreachable", Status::Unreachable.colour()),
    ];
    key.into_iter().chain([("spawn", INK), ("anchor", ANCHOR)]).fold(MARGIN, |x, (name, colour)| {
        sheet.fill(IVec2::new(x, MARGIN - 4), IVec2::splat(16), colour);
        sheet.text(IVec2::new(x + 20, MARGIN - 8), name) + 28
    });
    let per_metre = per_cell / grid.size;
    let rounds = (-1..5).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f32.powi(power)));
    let metres = rounds.take_while(|metres| metres * per_metre <= 220.0).last().unwrap_or(0.1);
    let bar = (metres * per_metre) as i32;
    sheet.fill(IVec2::new(MARGIN, 2 * MARGIN + 12), IVec2::new(bar, 5), INK);
    sheet.text(IVec2::new(MARGIN + bar + 8, 2 * MARGIN + 2), &format!("{metres} m    +X is right, -Z is up"));

    for (index, &(low, high)) in (0..).zip(&bands) {
        let title = IVec2::new(MARGIN, 4 * MARGIN) + panel * IVec2::new(index % across, index / across);
        sheet.text(title, &format!("height {:.1} to {:.1} m", low + 0.0, high + 0.0));
        let on_plan = |feet: Vec3| {
            title + IVec2::Y * (MARGIN + 6) + ((Vec2::new(feet.x, feet.z) - grid.corner) * per_metre).as_ivec2()
        };
        let side = per_cell.ceil() as i32;
        let here = |feet: Vec3| (low - 0.2..=high + 0.2).contains(&feet.y);
        // Traps come last, so that no other floor of the band hides one.
        for pass in [None, Some(Status::Unreachable), Some(Status::Reachable), Some(Status::Trapped)] {
            for (_, feet, _) in survey
                .counted()
                .filter(|&(_, feet, status)| pass.is_none() || pass == Some(status) && (low..=high).contains(&feet.y))
            {
                sheet.fill(on_plan(feet) - side / 2, IVec2::splat(side), pass.map_or(OTHER_STOREYS, Status::colour));
            }
        }
        let anchors = judge.anchors.iter().map(|anchor| (anchor.named.place.feet, ANCHOR));
        for (feet, colour) in anchors
            .chain(survey.start.map(|start| (start.feet, INK)))
            .filter(|(feet, _)| here(*feet) && !grid.is_at_rim(*feet))
        {
            sheet.dot(on_plan(feet), colour);
        }
    }
    sheet.0
}
