//! The menu: a panel of rows in stage space.

mod dials;
mod layout;
mod panel;
mod rows;
#[cfg(test)]
mod tests;

pub use dials::{Arrow, Dial, Notches, RowReading};
pub use layout::{Contents, MenuCell, MenuLayout};
pub use panel::MenuPanel;
pub use rows::{Offers, Row, Situation};
