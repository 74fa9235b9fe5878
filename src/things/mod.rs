//! What is taken out of the still level in play: loose things, which rapier simulates, and nodes that a
//! new mark has changed. It is deterministic, like the player's simulation.

mod blueprint;
mod grabbable;
mod hands;
mod hold;
mod impact;
mod internal_edges;
mod marks;
mod player_contact;
mod probe;
mod scenery;
mod shapes;
mod solver;
mod state;

pub use hands::Holder;
pub use impact::Impact;
pub use state::{ThingEvent, Things};
