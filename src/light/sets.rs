//! Disjoint sets of indices (union-find), with path halving.

pub struct DisjointSets {
    leaders: Vec<u32>,
}

impl DisjointSets {
    /// Puts each index below `count` in a set of its own.
    pub fn new(count: usize) -> Self {
        Self {
            leaders: (0..count as u32).collect(),
        }
    }

    /// Returns the root of a member's set, which is the set's lowest index.
    pub fn leader_of(&mut self, mut member: usize) -> usize {
        while self.leaders[member] as usize != member {
            self.leaders[member] = self.leaders[self.leaders[member] as usize];
            member = self.leaders[member] as usize;
        }
        member
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let [a, b] = [a, b].map(|member| self.leader_of(member));
        self.leaders[a.max(b)] = a.min(b) as u32;
    }
}
