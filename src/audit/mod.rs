//! Reachability analysis: where a player can get to.
//!
//! The ground is sampled in cells. Cells that the body can walk between, in both directions, form a
//! region. Regions are the nodes of a directed graph, linked by falls and by throws that the real
//! judge accepts.

mod blockers;
mod crevices;
mod cut_off;
mod graph;
mod grid;
pub mod map;
mod regions;
mod report;
mod survey;
mod throws;
mod walks;

pub use report::{AuditReport, Trap};
pub use survey::Survey;
