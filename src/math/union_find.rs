//! Disjoint sets of indices (union-find), with path halving.

pub struct DisjointSets {
    parents: Vec<u32>,
}

impl DisjointSets {
    /// Puts each index below `count` in a set of its own.
    pub fn new(count: usize) -> Self {
        Self {
            parents: (0..count as u32).collect(),
        }
    }

    /// Returns the root of a member's set, which is the set's lowest index.
    pub fn find(&mut self, mut member: usize) -> usize {
        while self.parents[member] as usize != member {
            self.parents[member] = self.parents[self.parents[member] as usize];
            member = self.parents[member] as usize;
        }
        member
    }

    pub fn union(&mut self, a: usize, b: usize) {
        let [a, b] = [a, b].map(|member| self.find(member));
        self.parents[a.max(b)] = a.min(b) as u32;
    }
}
