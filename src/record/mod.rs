//! Scripts, recordings and events: reading and writing them. Nothing here steps the game.

mod entry;
mod events;
mod header;
mod journal;
mod level_id;
mod lines;
mod script;
mod version_1;

pub use events::{EventLog, Milestone};
pub use header::Header;
pub use journal::{Journal, JournalFiles};
pub use level_id::LevelId;
pub use lines::Lines;
pub use script::Script;
