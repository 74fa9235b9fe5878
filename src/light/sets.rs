//! Numbers in sets that can be joined.

pub struct DisjointSets {
    leaders: Vec<u32>,
}

impl DisjointSets {
    /// Each number below `count` is alone.
    pub fn new(count: usize) -> Self {
        Self {
            leaders: (0..count as u32).collect(),
        }
    }

    /// The lowest of its set.
    pub fn leader_of(&mut self, mut member: usize) -> usize {
        while self.leaders[member] as usize != member {
            self.leaders[member] = self.leaders[self.leaders[member] as usize];
            member = self.leaders[member] as usize;
        }
        member
    }

    pub fn join(&mut self, one: usize, other: usize) {
        let [one, other] = [one, other].map(|member| self.leader_of(member));
        self.leaders[one.max(other)] = one.min(other) as u32;
    }
}
