//! The menu: a panel of rows in stage space.

mod dials;
pub mod layout;
mod panel;
mod rows;
#[cfg(test)]
mod tests;

pub use dials::{Arrow, RowValue};
pub use layout::MenuCell;
pub use panel::MenuPanel;
pub use rows::{HostState, MenuContext, Row};
