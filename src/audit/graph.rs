//! The directed graph of regions, with reachability from and to the start updated incrementally.

use std::collections::BTreeSet;

/// The regions and their one-way links. A region's ID is the index of its first cell.
#[derive(Clone, Default)]
pub struct RegionGraph {
    /// For each cell, its region.
    pub regions: Vec<u32>,
    links: BTreeSet<(u32, u32)>,
    reverse_links: BTreeSet<(u32, u32)>,
    /// The regions with a path from the start.
    reached: BTreeSet<u32>,
    /// The regions with a path to the start.
    reaching_start: BTreeSet<u32>,
}

/// Adds `from`, and every region that can be reached from it, to `visited`, by depth-first search.
fn mark_reachable(links: &BTreeSet<(u32, u32)>, visited: &mut BTreeSet<u32>, from: u32) {
    let mut stack = vec![from];
    while let Some(region) = stack.pop() {
        if visited.insert(region) {
            stack.extend(
                links
                    .range((region, 0)..=(region, u32::MAX))
                    .map(|&(_, to)| to),
            );
        }
    }
}

impl RegionGraph {
    pub fn new(regions: Vec<u32>) -> Self {
        Self {
            regions,
            ..Self::default()
        }
    }

    pub fn set_start(&mut self, region: u32) {
        mark_reachable(&self.links, &mut self.reached, region);
        mark_reachable(&self.reverse_links, &mut self.reaching_start, region);
    }

    pub fn is_reached(&self, region: u32) -> bool {
        self.reached.contains(&region)
    }

    pub fn reaches_start(&self, region: u32) -> bool {
        self.reaching_start.contains(&region)
    }

    pub fn link(&mut self, from: u32, to: u32) {
        if from == to || !self.links.insert((from, to)) {
            return;
        }
        self.reverse_links.insert((to, from));
        if self.is_reached(from) {
            mark_reachable(&self.links, &mut self.reached, to);
        }
        if self.reaches_start(to) {
            mark_reachable(&self.reverse_links, &mut self.reaching_start, from);
        }
    }

    /// Whether a link between these regions could add to what is known of reachability.
    pub fn needs_link(&self, from: u32, to: u32) -> bool {
        let changes_nothing = self.reaches_start(from) && self.is_reached(to);
        from != to && !changes_nothing && !self.links.contains(&(from, to))
    }
}
