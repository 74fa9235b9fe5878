//! Where things are on the menu. Sizes are in panel units, which are metres at the full distance,
//! and are measured from the panel's middle.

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
/// The rows of a page that are shown at once.
pub const SHOWN_ROWS: usize = 9;
/// A click on Up or Down leaves two rows in view, to find one's place by.
const SCROLL_ROWS: i32 = SHOWN_ROWS as i32 - 2;
/// In lines: the tabs and the last line stand this far apart from the rows.
const GAP: f32 = 0.25;

#[derive(Debug, PartialEq)]
pub enum Contents {
    /// Tabs, the rows of one page, and a line of buttons.
    Pages,
    /// These rows alone, from the top down.
    List(&'static [Row]),
}

/// All that decides what a click hits.
#[derive(Debug, PartialEq)]
pub struct MenuLayout {
    pub contents: Contents,
    pub distance: f32,
    pub width: f32,
    pub row_height: f32,
    /// A click within the reach of the back arrow steps back, and any other on its row forward.
    pub back_arrow: f32,
    pub arrow_reach: f32,
    /// A square of this half-size is kept in front of walls, by this share of the distance.
    pub clear_square: f32,
    pub wall_gap: f32,
    /// It comes no nearer than this share of the distance, where it could not be focused on.
    pub least_scale: f32,
}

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

    /// `across` is in shares of the width.
    fn cell(&self, row: Row, line: f32, across: Range<f32>) -> MenuCell {
        let x = (across.start.midpoint(across.end) - 0.5) * self.width;
        let y = (self.lines() / 2.0 - 0.5 - line) * self.row_height;
        MenuCell {
            row,
            middle: Vec2::new(x, y),
            half: Vec2::new((across.end - across.start) * self.width, self.row_height) / 2.0,
        }
    }

    /// For a page with these rows, of which the `first` is at the top.
    pub(super) fn add_cells(&self, rows: &[Row], first: usize, cells: &mut Vec<MenuCell>) {
        if let Contents::List(rows) = self.contents {
            cells.extend(
                (0u8..)
                    .zip(rows)
                    .map(|(line, &row)| self.cell(row, line.into(), 0.0..1.0)),
            );
            return;
        }
        let tab = 1.0 / PAGES.len() as f32;
        for (number, page) in (0u8..).zip(PAGES) {
            let left = f32::from(number) * tab;
            cells.push(self.cell(Row::Tab(page), 0.0, left..left + tab));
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
