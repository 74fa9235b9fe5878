//! The directed graph of regions, with reachability from and to the start updated incrementally.

use std::collections::BTreeSet;

/// The regions and their one-way links. A region's ID is the index of its first cell.
#[derive(Clone, Default)]
pub struct Graph {
    /// For each cell, its region.
    pub regions: Vec<u32>,
    links: BTreeSet<(u32, u32)>,
    back_links: BTreeSet<(u32, u32)>,
    /// The regions with a path from the start.
    reached: BTreeSet<u32>,
    /// The regions with a path to the start.
    home: BTreeSet<u32>,
}

/// Adds `from`, and every region that can be reached from it, to `visited`, by depth-first search.
fn spread(links: &BTreeSet<(u32, u32)>, visited: &mut BTreeSet<u32>, from: u32) {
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

impl Graph {
    pub fn new(regions: Vec<u32>) -> Self {
        Self {
            regions,
            ..Self::default()
        }
    }

    pub fn start_in(&mut self, region: u32) {
        spread(&self.links, &mut self.reached, region);
        spread(&self.back_links, &mut self.home, region);
    }

    pub fn is_reached(&self, region: u32) -> bool {
        self.reached.contains(&region)
    }

    pub fn leads_home(&self, region: u32) -> bool {
        self.home.contains(&region)
    }

    pub fn link(&mut self, from: u32, to: u32) {
        if from == to || !self.links.insert((from, to)) {
            return;
        }
        self.back_links.insert((to, from));
        if self.is_reached(from) {
            spread(&self.links, &mut self.reached, to);
        }
        if self.leads_home(to) {
            spread(&self.back_links, &mut self.home, from);
        }
    }

    /// Whether a link between these regions could add to what is known of reachability.
    pub fn needs(&self, from: u32, to: u32) -> bool {
        let changes_nothing = self.leads_home(from) && self.is_reached(to);
        from != to && !changes_nothing && !self.links.contains(&(from, to))
    }
}
