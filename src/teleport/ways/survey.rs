//! Everywhere that can be walked to from one place, for the audit.

use glam::Vec3;

use super::effort::Effort;
use super::flood::{Arrived, Extent, Flood};
use super::net::{DIRECTIONS, Net};
use crate::body::Body;
use crate::body::stroll::Stroll;
use crate::error::Result;
use crate::progress::Progress;

/// A place that can be walked to.
pub struct Footstep {
    pub feet: Vec3,
    /// The index of the place that this was reached from, which comes before it. The first has its
    /// own.
    pub from: usize,
    /// The indices of the places that this is known to lead to.
    pub onward: Vec<usize>,
}

/// Everywhere that can be walked to within `radius` of `start`, up to `max_nodes` places.
pub fn footsteps(
    body: &Body,
    start: Vec3,
    radius: f32,
    max_nodes: usize,
    progress: &Progress,
) -> Result<Vec<Footstep>> {
    let mut graph = Net::new(max_nodes);
    let mut dijkstra = Flood::new(max_nodes);
    let Some(root) = graph.join(body, &mut Stroll::from(body, start), &mut Effort::default())
    else {
        return Ok(Vec::new());
    };
    dijkstra.restart(root);
    while !dijkstra.is_complete {
        progress.go_on()?;
        dijkstra.grow(
            body,
            &mut graph,
            Extent {
                length: f32::INFINITY,
                radius,
            },
            &mut Effort::for_a_frame(1.0),
        );
    }
    let mut reached = Vec::from_iter(
        (0..graph.len() as u32).filter_map(|node| Some((node, *dijkstra.arrival_at(node)?))),
    );
    reached.sort_by(|(_, a), (_, b)| a.length.total_cmp(&b.length));
    let mut indices = vec![None; graph.len()];
    for (index, (node, _)) in reached.iter().enumerate() {
        indices[*node as usize] = Some(index);
    }
    let to_place = |&(node, label): &(u32, Arrived)| Footstep {
        feet: graph.stand(node).feet,
        from: indices[label.from as usize].unwrap_or(0),
        onward: (0..DIRECTIONS.len())
            .filter_map(|direction| indices[graph.known_link(node, direction)??.to as usize])
            .collect(),
    };
    Ok(reached.iter().map(to_place).collect())
}
