//! Scripts, recordings and events: reading and writing them. Nothing here steps the game.

mod entry;
mod events;
mod header;
mod journal;
mod lines;
mod script;
mod version_1;

pub use events::{EventLog, Milestone};
pub use header::{FilePlace, Header, Version};
pub use journal::{Journal, JournalFiles};
pub use lines::Lines;
pub use script::Script;
