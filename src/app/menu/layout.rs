//! The menu's layout. Sizes are in panel units, which are metres at the full distance, and
//! positions are measured from the panel's centre.

use std::ops::Range;

use glam::Vec2;

use super::rows::Row;
use crate::app::choice::MenuPage;

const PAGES: [MenuPage; 5] = [
    MenuPage::Go,
    MenuPage::Tools,
    MenuPage::Comfort,
    MenuPage::Picture,
    MenuPage::Levels,
];
/// The number of a page's rows that are shown at once.
pub const SHOWN_ROWS: usize = 9;
/// A click on Up or Down leaves two rows in view, to find one's place by.
const SCROLL_ROWS: i32 = SHOWN_ROWS as i32 - 2;
/// The gap between the rows and the tabs above them or the buttons below, in lines.
const GAP: f32 = 0.25;

#[derive(Debug, PartialEq)]
pub enum Contents {
    /// Tabs, the rows of one page, and a line of buttons.
    Pages,
    /// These rows alone, from the top down.
    List(&'static [Row]),
}

/// The menu's geometry: all that decides what a click hits.
#[derive(Debug, PartialEq)]
pub struct MenuLayout {
    pub contents: Contents,
    pub distance: f32,
    pub width: f32,
    pub row_height: f32,
    /// The x of the back arrow's centre.
    pub back_arrow: f32,
    /// A click within this distance of the back arrow steps back, and any other on its row forward.
    pub arrow_reach: f32,
    /// The half-size of the square that is kept in front of walls.
    pub clear_square: f32,
    /// The gap between the panel and a wall, as a fraction of the distance.
    pub wall_gap: f32,
    /// The panel comes no nearer than this fraction of the distance, where the eyes could not focus
    /// on it.
    pub least_scale: f32,
}

/// A row's rectangle on the panel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MenuCell {
    pub row: Row,
    pub middle: Vec2,
    pub half: Vec2,
}

impl MenuLayout {
    pub const TODAY: Self = Self {
        contents: Contents::Pages,
        distance: 1.25,
        width: 1.1,
        row_height: 0.08,
        back_arrow: 0.14,
        arrow_reach: 0.09,
        clear_square: 0.57,
        wall_gap: 0.05,
        least_scale: 0.5,
    };

    fn lines(&self) -> f32 {
        match self.contents {
            Contents::Pages => SHOWN_ROWS as f32 + 2.0 * (1.0 + GAP),
            Contents::List(rows) => rows.len() as f32,
        }
    }

    pub fn half_size(&self) -> Vec2 {
        Vec2::new(self.width, self.row_height * self.lines()) / 2.0
    }

    /// The cell on a line. `x_range` is in fractions of the panel's width.
    fn cell(&self, row: Row, line: f32, x_range: Range<f32>) -> MenuCell {
        let x = (x_range.start.midpoint(x_range.end) - 0.5) * self.width;
        let y = (self.lines() / 2.0 - 0.5 - line) * self.row_height;
        MenuCell {
            row,
            middle: Vec2::new(x, y),
            half: Vec2::new((x_range.end - x_range.start) * self.width, self.row_height) / 2.0,
        }
    }

    /// Appends the cells of a page with these rows, scrolled so that row `first` is at the top.
    pub(super) fn add_cells(&self, rows: &[Row], first: usize, cells: &mut Vec<MenuCell>) {
        if let Contents::List(rows) = self.contents {
            cells.extend(
                (0u8..)
                    .zip(rows)
                    .map(|(line, &row)| self.cell(row, line.into(), 0.0..1.0)),
            );
            return;
        }
        let tab_width = 1.0 / PAGES.len() as f32;
        for (number, page) in (0u8..).zip(PAGES) {
            let left = f32::from(number) * tab_width;
            cells.push(self.cell(Row::Tab(page), 0.0, left..left + tab_width));
        }
        for (line, &row) in (1u8..).zip(rows.iter().skip(first).take(SHOWN_ROWS)) {
            cells.push(self.cell(row, f32::from(line) + GAP, 0.0..1.0));
        }
        let last = self.lines() - 1.0;
        cells.push(self.cell(Row::Quit, last, 0.0..0.18));
        if first > 0 {
            cells.push(self.cell(Row::Scroll(-SCROLL_ROWS), last, 0.27..0.45));
        }
        if first + SHOWN_ROWS < rows.len() {
            cells.push(self.cell(Row::Scroll(SCROLL_ROWS), last, 0.45..0.63));
        }
        cells.push(self.cell(Row::Close, last, 0.7..1.0));
    }
}
