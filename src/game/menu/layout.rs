//! The menu's layout. Sizes are in panel units, which are metres at the full distance, and
//! positions are measured from the panel's centre.

use std::ops::Range;

use glam::Vec2;

use super::rows::{Audience, Row};
use crate::game::choice::MenuPage;

const PAGES: [MenuPage; 6] = [
    MenuPage::Visit,
    MenuPage::Go,
    MenuPage::Tools,
    MenuPage::Comfort,
    MenuPage::Picture,
    MenuPage::Levels,
];
/// The number of a page's rows that are shown at once.
pub const VISIBLE_ROWS: usize = 9;
/// A click on Up or Down leaves two rows in view, to find one's place by.
const SCROLL_ROWS: i32 = VISIBLE_ROWS as i32 - 2;
/// The gap between the rows and the tabs above them or the buttons below, in lines.
const SECTION_GAP: f32 = 0.25;

/// A tab has an icon over its name, and is this many lines high.
const TAB_LINES: f32 = 1.6;

/// The panel's height in lines: the tabs, the rows and a line of buttons.
const LINES: f32 = TAB_LINES + VISIBLE_ROWS as f32 + 1.0 + 2.0 * SECTION_GAP;
const WIDTH: f32 = 1.1;
pub const ROW_HEIGHT: f32 = 0.08;
pub const HALF_SIZE: Vec2 = Vec2::new(WIDTH / 2.0, ROW_HEIGHT * LINES / 2.0);
/// The y of the top of the first row, and of the bottom of the last.
pub const ROWS_Y: [f32; 2] = [
    HALF_SIZE.y - (TAB_LINES + SECTION_GAP) * ROW_HEIGHT,
    (1.0 + SECTION_GAP) * ROW_HEIGHT - HALF_SIZE.y,
];
/// The x of the back arrow's centre.
pub const BACK_ARROW_X: f32 = 0.14;
/// A click within this distance of the back arrow steps back, and any other on its row forward.
pub const BACK_ARROW_REACH: f32 = 0.09;

/// A row's rectangle on the panel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MenuCell {
    pub row: Row,
    pub centre: Vec2,
    pub half_size: Vec2,
}

/// The cell that begins on a line. `x_range` is in fractions of the panel's width.
fn cell(row: Row, line: f32, x_range: Range<f32>) -> MenuCell {
    let x = (x_range.start.midpoint(x_range.end) - 0.5) * WIDTH;
    let lines = if matches!(row, Row::Tab(_)) {
        TAB_LINES
    } else {
        1.0
    };
    let y = ((LINES - lines) / 2.0 - line) * ROW_HEIGHT;
    MenuCell {
        row,
        centre: Vec2::new(x, y),
        half_size: Vec2::new((x_range.end - x_range.start) * WIDTH, lines * ROW_HEIGHT) / 2.0,
    }
}

/// Appends the cells of a page with these rows, scrolled so that row `first` is at the top.
pub(super) fn add_cells(rows: &[Row], first: usize, audience: Audience, cells: &mut Vec<MenuCell>) {
    let pages = PAGES.into_iter().filter(|&page| audience.has_page(page));
    let tab_width = 1.0 / pages.clone().count() as f32;
    for (number, page) in (0u8..).zip(pages) {
        let left = f32::from(number) * tab_width;
        cells.push(cell(Row::Tab(page), 0.0, left..left + tab_width));
    }
    for (line, &row) in (0u8..).zip(rows.iter().skip(first).take(VISIBLE_ROWS)) {
        cells.push(cell(
            row,
            TAB_LINES + SECTION_GAP + f32::from(line),
            0.0..1.0,
        ));
    }
    let last = LINES - 1.0;
    if audience != Audience::Visitor {
        cells.push(cell(Row::Quit, last, 0.0..0.2));
    }
    if first > 0 {
        cells.push(cell(Row::Scroll(-SCROLL_ROWS), last, 0.24..0.42));
    }
    if first + VISIBLE_ROWS < rows.len() {
        cells.push(cell(Row::Scroll(SCROLL_ROWS), last, 0.42..0.64));
    }
    cells.push(cell(Row::Close, last, 0.67..1.0));
}
