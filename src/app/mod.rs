//! The game round a player: the menu, hints, exhibitions and the autopilot. Like the player, it is
//! deterministic, and knows no device.

mod autopilot;
mod demo;
pub mod figure;
mod game;
mod hints;
mod menu;
mod rows;
#[cfg(test)]
pub mod tests;
mod visitor;

pub use autopilot::Autopilot;
pub use demo::{Demo, DemoChange};
pub use game::{Clicks, Game, GameEvent, MenuRules};
pub use hints::Lesson;
pub use menu::{MenuLayout, MenuPanel};
pub use rows::{Arrow, MenuChoice, Notches, Row};
