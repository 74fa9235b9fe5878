//! Regions and the one-way links between them, with what can be reached kept up to date.

use std::collections::BTreeSet;

/// A region is known by its first cell.
#[derive(Clone, Default)]
pub struct Graph {
    /// For each cell, its region.
    pub regions: Vec<u32>,
    links: BTreeSet<(u32, u32)>,
    back_links: BTreeSet<(u32, u32)>,
    reached: BTreeSet<u32>,
    /// Those with a way to the spawn.
    home: BTreeSet<u32>,
}

/// Adds `from`, and all that it has links to, to `known`.
fn spread(links: &BTreeSet<(u32, u32)>, known: &mut BTreeSet<u32>, from: u32) {
    let mut open = vec![from];
    while let Some(region) = open.pop() {
        if known.insert(region) {
            open.extend(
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

    /// Whether a link would tell anything new.
    pub fn needs(&self, from: u32, to: u32) -> bool {
        let changes_nothing = self.leads_home(from) && self.is_reached(to);
        from != to && !changes_nothing && !self.links.contains(&(from, to))
    }
}
