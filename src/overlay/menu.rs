//! Draws the menu. Sizes are in panel units.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec4};

use super::card::{self, Card};
use super::theme::{ACCENT, HOVERED, MUTED, PANEL, RAISED, TEXT, TRACK};
use super::ui_state::UiState;
use super::{controls_page, hands, menu_icons};
use crate::canvas::{Canvas, Icon, Layer, Plane};
use crate::game::{
    Arrow, Game, Lesson, MenuCell, MenuPage, MenuView, Row, RowValue, ShownCell, menu_layout,
};

const TEXT_HEIGHT: f32 = 0.05;
/// The height of headings, and the least that a long label shrinks to.
const SMALL_HEIGHT: f32 = 0.045;
const ICON_HEIGHT: f32 = 0.05;
const TAB_ICON_HEIGHT: f32 = 0.058;
/// The y of a tab's icon and of its name, from the tab's centre.
const TAB_ICON_Y: f32 = 0.022;
const TAB_NAME_Y: f32 = -0.032;
/// The width of a notice, in line heights, which makes it as wide as the menu.
const NOTICE_WIDTH: f32 = 22.0;
const BORDER: f32 = 0.04;
const PANEL_RADIUS: f32 = 0.06;
const CELL_RADIUS: f32 = 0.022;
const INDENT: f32 = 0.028;
/// The space that an icon takes before its label.
const ICON_COLUMN: f32 = 0.066;
/// The distance from the right end of a row to its forward arrow.
const ARROW_INDENT: f32 = 0.05;
/// Half of the gap between two cells.
const INSET: f32 = 0.004;
const SWITCH_HALF_SIZE: Vec2 = Vec2::new(0.044, 0.024);
const KNOB_RADIUS: f32 = 0.018;
const SCROLL_BAR_RADIUS: f32 = 0.005;
const POINTER_RADII: Range<f32> = 0.005..0.011;

struct MenuPainter<'a> {
    canvas: &'a mut Canvas,
    plane: Plane,
    /// Whether the overview's row is marked, for a player who has not tried it.
    invites: bool,
}

impl MenuPainter<'_> {
    fn rectangle(&mut self, centre: Vec2, half_size: Vec2, radius: f32, colour: Vec3) {
        self.canvas
            .rounded_rectangle(&self.plane, centre, half_size, radius, colour.extend(1.0));
    }

    fn icon(&mut self, at: Vec2, height: f32, colour: Vec3, icon: Icon) {
        self.canvas
            .icon(&self.plane, at, height, colour.extend(1.0), icon);
    }

    fn centred_text(&mut self, at: Vec2, height: f32, colour: Vec3, text: &str) {
        self.canvas
            .centred_text(&self.plane, at, height, colour.extend(1.0), text);
    }

    /// Draws a label from `left` to the end of its row. A long one is shrunk to fit, and a longer one
    /// elided.
    fn label(&mut self, cell: &MenuCell, left: f32, height: f32, colour: Vec3, text: &str) {
        let max_width = cell.centre.x + cell.half_size.x - INDENT - left;
        let text = card::elide(text, max_width / SMALL_HEIGHT);
        let height = height.min(max_width / self.canvas.text_width(&text, 1.0));
        let at = cell.centre.with_x(left);
        self.canvas
            .text(&self.plane, at, height, colour.extend(1.0), &text);
    }

    fn switch(&mut self, cell: &MenuCell, is_on: bool) {
        let centre = cell
            .centre
            .with_x(cell.half_size.x - INDENT - SWITCH_HALF_SIZE.x);
        let (track, knob, side) = if is_on {
            (ACCENT, PANEL, 1.0)
        } else {
            (TRACK, MUTED, -1.0)
        };
        self.rectangle(centre, SWITCH_HALF_SIZE, SWITCH_HALF_SIZE.y, track);
        let at = centre + Vec2::X * side * (SWITCH_HALF_SIZE.x - SWITCH_HALF_SIZE.y);
        self.rectangle(at, Vec2::splat(KNOB_RADIUS), KNOB_RADIUS, knob);
    }

    fn value(&mut self, cell: &MenuCell, value: &str, hovered: Option<Arrow>) {
        let [back, forward] = [menu_layout::BACK_ARROW_X, cell.half_size.x - ARROW_INDENT];
        let value = card::elide(value, (forward - back - ICON_HEIGHT) / SMALL_HEIGHT);
        self.centred_text(
            cell.centre.with_x(back.midpoint(forward)),
            SMALL_HEIGHT,
            ACCENT,
            &value,
        );
        for (arrow, x, icon) in [
            (Arrow::Back, back, Icon::ChevronLeft),
            (Arrow::Forward, forward, Icon::ChevronRight),
        ] {
            let colour = if hovered == Some(arrow) { TEXT } else { MUTED };
            self.icon(cell.centre.with_x(x), ICON_HEIGHT, colour, icon);
        }
    }

    fn cell(&mut self, shown: &ShownCell) {
        let ShownCell {
            cell,
            label,
            hovered,
            ..
        } = shown;
        let left = cell.centre.x - cell.half_size.x + INDENT;
        let Some(icon) = menu_icons::for_row(cell.row) else {
            let (height, colour) = match cell.row {
                Row::Name(_) => (TEXT_HEIGHT, ACCENT),
                Row::Fact(_) => (SMALL_HEIGHT, TEXT),
                _ => (SMALL_HEIGHT, MUTED),
            };
            return self.label(cell, left, height, colour, label);
        };
        let (fill, ink, icon_ink) = match cell.row {
            _ if shown.is_selected => (ACCENT, PANEL, PANEL),
            _ if hovered.is_some() => (HOVERED, TEXT, ACCENT),
            _ => (RAISED, TEXT, MUTED),
        };
        self.rectangle(cell.centre, cell.half_size - INSET, CELL_RADIUS, fill);
        if let Row::Tab(_) = cell.row {
            self.icon(
                cell.centre + Vec2::Y * TAB_ICON_Y,
                TAB_ICON_HEIGHT,
                icon_ink,
                icon,
            );
            return self.centred_text(cell.centre + Vec2::Y * TAB_NAME_Y, SMALL_HEIGHT, ink, label);
        }
        self.icon(
            cell.centre.with_x(left + ICON_HEIGHT / 2.0),
            ICON_HEIGHT,
            icon_ink,
            icon,
        );
        let is_button = matches!(cell.row, Row::Scroll(_) | Row::Quit | Row::Close);
        let height = if is_button { SMALL_HEIGHT } else { TEXT_HEIGHT };
        self.label(cell, left + ICON_COLUMN, height, ink, label);
        match &shown.value {
            RowValue::Switch(is_on) => self.switch(cell, *is_on),
            RowValue::Text(value) => self.value(cell, value, *hovered),
            RowValue::Nothing if cell.row == Row::Overview && self.invites => self.invite(cell),
            RowValue::Nothing => {}
        }
    }

    fn invite(&mut self, cell: &MenuCell) {
        const HALF_SIZE: Vec2 = Vec2::new(0.1, 0.027);

        let centre = cell.centre.with_x(cell.half_size.x - INDENT - HALF_SIZE.x);
        self.rectangle(centre, HALF_SIZE, HALF_SIZE.y, ACCENT);
        self.centred_text(centre, SMALL_HEIGHT, PANEL, "Try this");
    }

    /// Draws the scroll bar in the border, beside the rows.
    fn scroll_bar(&mut self, shown: [f32; 2]) {
        let [top, bottom] = menu_layout::ROWS_Y;
        for (part, colour) in [([0.0, 1.0], RAISED), (shown, MUTED)] {
            let [upper, lower] = part.map(|fraction| top + (bottom - top) * fraction);
            let centre = Vec2::new(
                menu_layout::HALF_SIZE.x + BORDER / 3.0,
                upper.midpoint(lower),
            );
            let half_size = Vec2::new(SCROLL_BAR_RADIUS, (upper - lower) / 2.0);
            self.rectangle(centre, half_size, SCROLL_BAR_RADIUS, colour);
        }
    }
}

/// Draws a menu's panel on a plane in panel units.
pub fn draw_panel(canvas: &mut Canvas, plane: Plane, view: &MenuView, invites: bool) {
    let mut painter = MenuPainter {
        canvas,
        plane,
        invites,
    };
    // The menu is opaque, since a level that shows through makes small text hard to read.
    painter.rectangle(
        Vec2::ZERO,
        menu_layout::HALF_SIZE + BORDER,
        PANEL_RADIUS,
        PANEL,
    );
    for cell in &view.cells {
        painter.cell(cell);
    }
    if let Some(shown) = view.visible_range {
        painter.scroll_bar(shown);
    }
}

/// Draws the player's own menu, with its pointer.
pub fn draw(canvas: &mut Canvas, game: &Game, ui: &UiState) {
    let Some(menu) = game.menu() else { return };
    let render_from_stage = game.render_from_stage();
    let plane = Plane::from_pose(render_from_stage * menu.pose, menu.scale);
    let invites = game.settings().hud.hints && !game.hints().has_learnt(Lesson::Overview);
    draw_panel(
        canvas,
        plane,
        &MenuView::of(menu, game.menu_context()),
        invites,
    );
    if menu.page == MenuPage::Controls {
        let [top, bottom] = menu_layout::ROWS_Y;
        let middle = plane.scaled_at(Vec2::Y * top.midpoint(bottom), TEXT_HEIGHT);
        Card::WITH_KEYCAPS.draw(canvas, &middle, &controls_page::lines(game, ui));
    }
    // The menu would hide a notice in its usual place.
    if let Some(notice) = ui.notice {
        let top = Vec2::NEG_Y * (menu_layout::HALF_SIZE.y + 1.5 * BORDER);
        let card = Card::BELOW.with_icon(Icon::Info, ACCENT);
        card.draw(
            canvas,
            &plane.scaled_at(top, SMALL_HEIGHT),
            &card::wrap(notice, NOTICE_WIDTH),
        );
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
