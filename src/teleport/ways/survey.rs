//! All walks from one place, for the audit.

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
    /// The index of the one that it was reached from, which comes before it. The first has its own.
    pub from: usize,
    /// The indices of those that it is known to lead to.
    pub onward: Vec<usize>,
}

/// Everywhere that can be walked to within `radius` of `start`, up to the `most` places.
pub fn footsteps(
    body: &Body,
    start: Vec3,
    radius: f32,
    most: usize,
    progress: &Progress,
) -> Result<Vec<Footstep>> {
    let mut net = Net::new(most);
    let mut flood = Flood::new(most);
    let Some(root) = net.join(body, &mut Stroll::from(body, start), &mut Effort::default()) else {
        return Ok(Vec::new());
    };
    flood.restart(root);
    while !flood.is_complete {
        progress.go_on()?;
        flood.grow(
            body,
            &mut net,
            Extent {
                length: f32::INFINITY,
                radius,
            },
            &mut Effort::for_a_frame(1.0),
        );
    }
    let mut reached = Vec::from_iter(
        (0..net.len() as u32).filter_map(|stand| Some((stand, *flood.arrival_at(stand)?))),
    );
    reached.sort_by(|(_, a), (_, b)| a.length.total_cmp(&b.length));
    let mut indices = vec![None; net.len()];
    for (index, (stand, _)) in reached.iter().enumerate() {
        indices[*stand as usize] = Some(index);
    }
    let footstep = |&(stand, arrived): &(u32, Arrived)| Footstep {
        feet: net.stand(stand).feet,
        from: indices[arrived.from as usize].unwrap_or(0),
        onward: (0..DIRECTIONS.len())
            .filter_map(|direction| indices[net.known_link(stand, direction)??.to as usize])
            .collect(),
    };
    Ok(reached.iter().map(footstep).collect())
}
