//! The menu: a panel of rows in stage space.

pub mod layout;
mod panel;
mod rows;
mod setting_rows;
#[cfg(test)]
mod tests;
mod view;

pub use layout::MenuCell;
pub use panel::MenuPanel;
pub use rows::{Audience, HostState, MenuContext, Row};
pub use setting_rows::{Arrow, RowValue, SettingRow};
pub use view::{MenuView, ShownCell};
