//! Draws the menu. Sizes are in panel units.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec4};

use super::card::{self, ACCENT, BACKGROUND, Pivot};
use super::hands;
use super::ui_state::UiState;
use crate::canvas::{Canvas, Layer, Plane};
use crate::game::{Arrow, Game, MenuCell, MenuPanel, Row, RowValue, menu_layout};

const TEXT_HEIGHT: f32 = 0.052;
const HEADING_HEIGHT: f32 = 0.044;
const MAX_LABEL_CHARACTERS: usize = 38;
/// The characters on a line of a notice, which is then as wide as the menu.
const NOTICE_COLUMNS: usize = 42;
const BORDER: f32 = 0.025;
const INDENT: f32 = 0.025;
/// The distance from the right end of a row to its forward arrow.
const ARROW_INDENT: f32 = 0.05;
/// Half of the gap between two cells.
const INSET: f32 = 0.004;
/// Half the size of a switch, and of its knob.
const SWITCH_HALF_SIZE: Vec2 = Vec2::new(0.05, 0.024);
const KNOB_HALF_SIZE: f32 = 0.018;
const SCROLL_BAR_WIDTH: f32 = 0.012;
/// The menu is nearly opaque, since a level that shows through makes small text hard to read.
const OPACITY: f32 = 0.985;
const BUTTON_COLOUR: Vec3 = Vec3::splat(0.03);
const HOVER_BRIGHTNESS: f32 = 0.16;
const DIM_COLOUR: Vec4 = Vec4::new(0.35, 0.35, 0.35, 1.0);
const SWITCH_OFF_COLOUR: Vec4 = Vec4::new(0.1, 0.1, 0.1, 1.0);
const POINTER_RADII: Range<f32> = 0.005..0.011;

struct MenuPainter<'a> {
    canvas: &'a mut Canvas,
    plane: Plane,
    menu: &'a MenuPanel,
}

impl MenuPainter<'_> {
    fn rectangle(&mut self, centre: Vec2, half_size: Vec2, colour: Vec4) {
        self.canvas
            .rectangle(&self.plane, centre - half_size, centre + half_size, colour);
    }

    fn centred_text(&mut self, at: Vec2, colour: Vec4, text: &str) {
        let left = at - Vec2::X * self.canvas.text_width(text, TEXT_HEIGHT) / 2.0;
        self.canvas
            .text(&self.plane, left, TEXT_HEIGHT, colour, text);
    }

    /// Draws a notice under the menu, which would hide it in its usual place.
    fn notice(&mut self, text: &str) {
        let top = Vec2::NEG_Y * (menu_layout::HALF_SIZE.y + 2.0 * BORDER);
        let plane = Plane {
            origin: self.plane.point(top),
            right: self.plane.right * HEADING_HEIGHT,
            up: self.plane.up * HEADING_HEIGHT,
            ..self.plane
        };
        let lines = card::wrap(text, NOTICE_COLUMNS);
        card::draw(self.canvas, &plane, Vec2::ZERO, Pivot::TOP, &lines);
    }

    /// Draws a row's label. The letters of some scripts are wide, and are then shrunk to fit.
    fn label(&mut self, cell: &MenuCell, height: f32, colour: Vec4, text: &str) {
        let max_width = 2.0 * (cell.half_size.x - INDENT);
        let height = height.min(max_width / self.canvas.text_width(text, 1.0));
        self.canvas.text(
            &self.plane,
            cell.centre.with_x(-max_width / 2.0),
            height,
            colour,
            text,
        );
    }

    fn switch(&mut self, cell: &MenuCell, on: bool) {
        let centre = cell
            .centre
            .with_x(cell.half_size.x - INDENT - SWITCH_HALF_SIZE.x);
        let (colour, side, word) = if on {
            (ACCENT.extend(1.0), 1.0, "on")
        } else {
            (SWITCH_OFF_COLOUR, -1.0, "off")
        };
        self.rectangle(centre, SWITCH_HALF_SIZE, colour);
        let knob = centre + Vec2::X * side * (SWITCH_HALF_SIZE.x - SWITCH_HALF_SIZE.y);
        self.rectangle(knob, Vec2::splat(KNOB_HALF_SIZE), Vec4::ONE);
        self.centred_text(
            centre - Vec2::X * (SWITCH_HALF_SIZE.x + TEXT_HEIGHT * 1.2),
            if on { colour } else { DIM_COLOUR },
            word,
        );
    }

    fn value(&mut self, cell: &MenuCell, value: &str, hovered: Option<Arrow>) {
        let [back, forward] = [menu_layout::BACK_ARROW_X, cell.half_size.x - ARROW_INDENT];
        self.centred_text(
            cell.centre.with_x(back.midpoint(forward)),
            ACCENT.extend(1.0),
            value,
        );
        for (arrow, x, sign) in [(Arrow::Back, back, "<"), (Arrow::Forward, forward, ">")] {
            let colour = if hovered == Some(arrow) {
                Vec4::ONE
            } else {
                DIM_COLOUR
            };
            self.centred_text(cell.centre.with_x(x), colour, sign);
        }
    }

    fn cell(&mut self, cell: &MenuCell, game: &Game) {
        let label = card::elide(&cell.row.label(game.menu_context()), MAX_LABEL_CHARACTERS);
        let hovered = match self.menu.hovered() {
            Some((row, arrow)) if row == cell.row => Some(arrow),
            _ => None,
        };
        let (fill, text_colour) = match cell.row {
            Row::Heading(_) => return self.label(cell, HEADING_HEIGHT, DIM_COLOUR, &label),
            Row::Name(_) => return self.label(cell, TEXT_HEIGHT, ACCENT.extend(1.0), &label),
            Row::Fact(_) => return self.label(cell, HEADING_HEIGHT, Vec4::ONE, &label),
            Row::Tab(page) if page == self.menu.page => (ACCENT, BACKGROUND.with_w(1.0)),
            _ if hovered.is_some() => (ACCENT * HOVER_BRIGHTNESS, Vec4::ONE),
            _ => (BUTTON_COLOUR, Vec4::ONE),
        };
        self.rectangle(cell.centre, cell.half_size - INSET, fill.extend(1.0));
        if matches!(
            cell.row,
            Row::Tab(_) | Row::Scroll(_) | Row::Quit | Row::Close
        ) {
            return self.centred_text(cell.centre, text_colour, &label);
        }
        self.label(cell, TEXT_HEIGHT, text_colour, &label);
        match cell.row.value(game.menu_context()) {
            RowValue::Nothing => {}
            RowValue::Switch(on) => self.switch(cell, on),
            RowValue::Text(value) => self.value(cell, &value, hovered),
        }
    }

    /// Draws the scroll bar in the border, beside the rows.
    fn scroll_bar(&mut self, shown: [f32; 2]) {
        let top = menu_layout::HALF_SIZE + Vec2::new(BORDER / 2.0, -menu_layout::ROW_HEIGHT);
        for (part, colour) in [([0.0, 1.0], BUTTON_COLOUR), (shown, ACCENT)] {
            let ends = part.map(|fraction| top.with_y(top.y * (1.0 - 2.0 * fraction)));
            self.canvas.stroke(
                Layer::Top,
                &self.plane,
                ends,
                SCROLL_BAR_WIDTH,
                colour.extend(1.0),
            );
        }
    }
}

pub fn draw(canvas: &mut Canvas, game: &Game, ui: &UiState) {
    let Some(menu) = game.menu() else { return };
    let render_from_stage = game.render_from_stage();
    let plane = Plane::from_pose(render_from_stage * menu.pose, menu.scale);
    let mut painter = MenuPainter {
        canvas,
        plane,
        menu,
    };
    painter.rectangle(
        Vec2::ZERO,
        menu_layout::HALF_SIZE + BORDER,
        BACKGROUND.with_w(OPACITY),
    );
    for cell in &menu.cells {
        painter.cell(cell, game);
    }
    if let Some(shown) = menu.visible_range() {
        painter.scroll_bar(shown);
    }
    if let Some(notice) = ui.notice {
        painter.notice(notice);
    }
    let pointer = menu.pointer.map(|pointer| plane.point(pointer));
    if ui.headset
        && let Some(hand) = menu.hand
    {
        hands::draw_ray(canvas, render_from_stage * hand, pointer, ACCENT);
    }
    if let Some(origin) = pointer {
        canvas.ring(
            Layer::Top,
            &Plane { origin, ..plane },
            POINTER_RADII,
            Vec4::ONE,
        );
    }
}
