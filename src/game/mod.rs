//! The game layer on top of the player: the menu, the overview, tools, hints, exhibitions and the
//! autopilot. Like the player's simulation, it is deterministic and independent of any device.

mod autopilot;
mod buttons;
mod choice;
mod demo;
mod hints;
mod inspector;
mod menu;
mod modes;
mod offers;
mod outline;
mod overview;
mod state;
pub mod synthetic_input;
mod tape;
#[cfg(test)]
pub mod tests;
mod visitor;

pub use autopilot::Autopilot;
pub use choice::{BackgroundTiming, Choice, DebugView, Manipulation, MenuPage};
pub use demo::{Demo, DemoChange};
pub use hints::Lesson;
pub use inspector::Inspector;
pub use menu::{
    Arrow, Audience, HostState, MenuCell, MenuContext, MenuPanel, MenuView, Row, RowValue,
    SettingRow, ShownCell, layout as menu_layout,
};
pub use outline::Outline;
pub use overview::{Overview, Pin, Pointer};
pub use state::{ClickSource, Game, GameEvent, GuidedMove};
pub use tape::{Measurement, Tape};
