//! What an open menu shows, as plain data that another thread can draw.

use std::borrow::Cow;

use super::layout::MenuCell;
use super::panel::MenuPanel;
use super::rows::{MenuContext, Row};
use super::setting_rows::{Arrow, RowValue};

pub struct ShownCell<'a> {
    pub cell: MenuCell,
    pub label: Cow<'a, str>,
    pub value: RowValue,
    /// The direction in which a click would move the value, if the pointer is on this cell.
    pub hovered: Option<Arrow>,
    /// Whether this is the tab of the page that is shown.
    pub is_selected: bool,
}

pub struct MenuView<'a> {
    pub cells: Vec<ShownCell<'a>>,
    /// The part of the page that is shown, from 0 at its top to 1. `None` if all of it is.
    pub visible_range: Option<[f32; 2]>,
}

impl<'a> MenuView<'a> {
    pub fn of(panel: &MenuPanel, context: MenuContext<'a>) -> Self {
        let hovered = panel.hovered();
        let cells = panel.cells.iter().map(|&cell| ShownCell {
            cell,
            label: cell.row.label(context),
            value: cell.row.value(context),
            hovered: hovered.and_then(|(row, arrow)| (row == cell.row).then_some(arrow)),
            is_selected: cell.row == Row::Tab(panel.page.tab()),
        });
        Self {
            cells: cells.collect(),
            visible_range: panel.visible_range(),
        }
    }

    pub fn into_owned(self) -> MenuView<'static> {
        let cells = self.cells.into_iter().map(|shown| ShownCell {
            cell: shown.cell,
            label: shown.label.into_owned().into(),
            value: shown.value,
            hovered: shown.hovered,
            is_selected: shown.is_selected,
        });
        MenuView {
            cells: cells.collect(),
            visible_range: self.visible_range,
        }
    }
}
