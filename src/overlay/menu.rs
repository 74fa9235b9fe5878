//! Draws the menu. Sizes are in panel units.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec4};

use super::card::{self, ACCENT, Align, PLATE};
use super::chrome::Chrome;
use super::hands;
use crate::app::{Arrow, Game, MenuCell, MenuPanel, Row, RowReading, menu_layout};
use crate::canvas::{Canvas, Layer, Sheet};

const TEXT: f32 = 0.052;
const HEADING: f32 = 0.044;
const LONGEST_LABEL: usize = 38;
/// The characters on a line of a notice, which is then as wide as the menu.
const NOTICE_COLUMNS: usize = 42;
const BORDER: f32 = 0.025;
const INDENT: f32 = 0.025;
/// The distance from the right end of a row to its forward arrow.
const ARROW_INDENT: f32 = 0.05;
/// Half of the gap between two cells.
const INSET: f32 = 0.004;
/// Half the size of a switch, and of its knob.
const SWITCH: Vec2 = Vec2::new(0.05, 0.024);
const KNOB: f32 = 0.018;
const SCROLL_BAR: f32 = 0.012;
/// The menu is nearly opaque, since a level that shows through makes small text hard to read.
const OPACITY: f32 = 0.985;
const BUTTON: Vec3 = Vec3::splat(0.03);
const HOVER_BRIGHTNESS: f32 = 0.16;
const DIM: Vec4 = Vec4::new(0.35, 0.35, 0.35, 1.0);
const SWITCHED_OFF: Vec4 = Vec4::new(0.1, 0.1, 0.1, 1.0);
const POINTER: Range<f32> = 0.005..0.011;

struct Board<'a> {
    canvas: &'a mut Canvas,
    sheet: Sheet,
    menu: &'a MenuPanel,
}

impl Board<'_> {
    fn patch(&mut self, centre: Vec2, half_size: Vec2, colour: Vec4) {
        self.canvas
            .rectangle(&self.sheet, centre - half_size, centre + half_size, colour);
    }

    fn centred(&mut self, at: Vec2, colour: Vec4, text: &str) {
        let left = at - Vec2::X * self.canvas.text_width(text, TEXT) / 2.0;
        self.canvas.text(&self.sheet, left, TEXT, colour, text);
    }

    /// Draws a notice under the menu, which would hide it in its usual place.
    fn notice(&mut self, text: &str) {
        let top = Vec2::NEG_Y * (menu_layout::HALF_SIZE.y + 2.0 * BORDER);
        let plane = Sheet {
            origin: self.sheet.point(top),
            right: self.sheet.right * HEADING,
            up: self.sheet.up * HEADING,
            ..self.sheet
        };
        let lines = card::wrapped(text, NOTICE_COLUMNS);
        card::draw(self.canvas, &plane, Vec2::ZERO, Align::TOP, &lines);
    }

    /// Draws a row's label. The letters of some scripts are wide, and are then shrunk to fit.
    fn label(&mut self, cell: &MenuCell, height: f32, colour: Vec4, text: &str) {
        let max_width = 2.0 * (cell.half.x - INDENT);
        let height = height.min(max_width / self.canvas.text_width(text, 1.0));
        self.canvas.text(
            &self.sheet,
            cell.middle.with_x(-max_width / 2.0),
            height,
            colour,
            text,
        );
    }

    fn switch(&mut self, cell: &MenuCell, on: bool) {
        let centre = cell.middle.with_x(cell.half.x - INDENT - SWITCH.x);
        let (colour, side, word) = if on {
            (ACCENT.extend(1.0), 1.0, "on")
        } else {
            (SWITCHED_OFF, -1.0, "off")
        };
        self.patch(centre, SWITCH, colour);
        let knob = centre + Vec2::X * side * (SWITCH.x - SWITCH.y);
        self.patch(knob, Vec2::splat(KNOB), Vec4::ONE);
        self.centred(
            centre - Vec2::X * (SWITCH.x + TEXT * 1.2),
            if on { colour } else { DIM },
            word,
        );
    }

    fn value(&mut self, cell: &MenuCell, value: &str, hovered: Option<Arrow>) {
        let [back, forward] = [menu_layout::BACK_ARROW_X, cell.half.x - ARROW_INDENT];
        self.centred(
            cell.middle.with_x(back.midpoint(forward)),
            ACCENT.extend(1.0),
            value,
        );
        for (arrow, x, sign) in [(Arrow::Back, back, "<"), (Arrow::Forward, forward, ">")] {
            let colour = if hovered == Some(arrow) {
                Vec4::ONE
            } else {
                DIM
            };
            self.centred(cell.middle.with_x(x), colour, sign);
        }
    }

    fn cell(&mut self, cell: &MenuCell, game: &Game) {
        let label = card::shortened(&cell.row.label(game.situation()), LONGEST_LABEL);
        let hovered = match self.menu.hovered() {
            Some((row, arrow)) if row == cell.row => Some(arrow),
            _ => None,
        };
        let (fill, text_colour) = match cell.row {
            Row::Heading(_) => return self.label(cell, HEADING, DIM, &label),
            Row::Tab(page) if page == self.menu.page => (ACCENT, PLATE.with_w(1.0)),
            _ if hovered.is_some() => (ACCENT * HOVER_BRIGHTNESS, Vec4::ONE),
            _ => (BUTTON, Vec4::ONE),
        };
        self.patch(cell.middle, cell.half - INSET, fill.extend(1.0));
        if matches!(
            cell.row,
            Row::Tab(_) | Row::Scroll(_) | Row::Quit | Row::Close
        ) {
            return self.centred(cell.middle, text_colour, &label);
        }
        self.label(cell, TEXT, text_colour, &label);
        match cell.row.reading(game.situation()) {
            RowReading::Nothing => {}
            RowReading::Switch(on) => self.switch(cell, on),
            RowReading::Value(value) => self.value(cell, &value, hovered),
        }
    }

    /// Draws the scroll bar in the border, beside the rows.
    fn scroll_bar(&mut self, shown: [f32; 2]) {
        let top = menu_layout::HALF_SIZE + Vec2::new(BORDER / 2.0, -menu_layout::ROW_HEIGHT);
        for (part, colour) in [([0.0, 1.0], BUTTON), (shown, ACCENT)] {
            let ends = part.map(|fraction| top.with_y(top.y * (1.0 - 2.0 * fraction)));
            self.canvas.stroke(
                Layer::Top,
                &self.sheet,
                ends,
                SCROLL_BAR,
                colour.extend(1.0),
            );
        }
    }
}

pub fn draw(canvas: &mut Canvas, game: &Game, ui: &Chrome) {
    let Some(menu) = game.menu() else { return };
    let render_from_stage = game.scene_from_stage();
    let plane = Sheet::at(render_from_stage * menu.pose, menu.scale);
    let mut painter = Board {
        canvas,
        sheet: plane,
        menu,
    };
    painter.patch(
        Vec2::ZERO,
        menu_layout::HALF_SIZE + BORDER,
        PLATE.with_w(OPACITY),
    );
    for cell in &menu.cells {
        painter.cell(cell, game);
    }
    if let Some(shown) = menu.shown_part() {
        painter.scroll_bar(shown);
    }
    if let Some(notice) = ui.notice {
        painter.notice(notice);
    }
    let pointer = menu.pointer.map(|pointer| plane.point(pointer));
    if ui.headset
        && let Some(hand) = menu.hand
    {
        hands::ray(canvas, render_from_stage * hand, pointer, ACCENT);
    }
    if let Some(origin) = pointer {
        canvas.ring(Layer::Top, &Sheet { origin, ..plane }, POINTER, Vec4::ONE);
    }
}
