//! What is made ready in the background while somebody plays: loading, hot reload, the list of
//! recent levels, debug views and the light round the player.

mod correction;
mod debug_views;
pub mod file_dialog;
mod light;
mod loader;
mod pending_load;
mod recent_levels;
mod setup;
mod watch;

pub use light::{BlockingLightBaker, LightStreamer};
pub use loader::{LevelSource, LoadKind, LoadStatus, LoadedLevel, Loader, LoaderEvent, Request};
pub use pending_load::PendingLoad;
pub use recent_levels::{RecentLevels, display_names};
pub use setup::{IfFloorless, Prepared, Setup, markup_warnings};
