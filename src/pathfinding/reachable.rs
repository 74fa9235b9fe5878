//! Everywhere that can be walked to from one place, for the audit.

use glam::Vec3;

use super::budget::WorkBudget;
use super::dijkstra::{Dijkstra, NodeLabel, SearchLimits};
use super::graph::{DIRECTIONS, NavGraph};
use super::links::Links;
use crate::body::Body;
use crate::body::simulated_walk::SimulatedWalk;
use crate::error::Result;
use crate::progress::Progress;

/// A place that can be walked to.
pub struct ReachablePlace {
    pub feet: Vec3,
    /// The index of the place that this was reached from, which comes before it. The first has its
    /// own.
    pub predecessor: usize,
    /// The indices of the places that this is known to lead to.
    pub successors: Vec<usize>,
}

/// Everywhere that can be walked to within `radius` of `start`, up to `max_nodes` places.
pub fn reachable_places(
    body: &Body,
    links: &Links,
    start: Vec3,
    radius: f32,
    max_nodes: usize,
    progress: &Progress,
) -> Result<Vec<ReachablePlace>> {
    let mut graph = NavGraph::new(max_nodes);
    graph.links = links.clone();
    let mut dijkstra = Dijkstra::new(max_nodes);
    let Some(root) = graph.join(
        body,
        &mut SimulatedWalk::new(body, start),
        &mut WorkBudget::default(),
    ) else {
        return Ok(Vec::new());
    };
    dijkstra.restart(root);
    while !dijkstra.is_complete {
        progress.checkpoint()?;
        dijkstra.advance(
            body,
            &mut graph,
            SearchLimits {
                length: f32::INFINITY,
                radius,
            },
            &mut WorkBudget::for_frame(1.0),
        );
    }
    let mut reached = Vec::from_iter(
        (0..graph.len() as u32).filter_map(|node| Some((node, *dijkstra.label(node)?))),
    );
    reached.sort_by(|(_, a), (_, b)| a.length.total_cmp(&b.length));
    let mut indices = vec![None; graph.len()];
    for (index, (node, _)) in reached.iter().enumerate() {
        indices[*node as usize] = Some(index);
    }
    let to_place = |&(node, label): &(u32, NodeLabel)| ReachablePlace {
        feet: graph.node(node).feet,
        predecessor: indices[label.predecessor as usize].unwrap_or(0),
        successors: (0..DIRECTIONS.len())
            .filter_map(|direction| indices[graph.cached_edge(node, direction)??.to as usize])
            .collect(),
    };
    Ok(reached.iter().map(to_place).collect())
}
