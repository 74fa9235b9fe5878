//! The patterns that say what a mark is for.

use std::fmt;

use wildmatch::WildMatch;

/// The lists of a file that a pattern can index.
#[derive(Clone, Copy, PartialEq)]
pub enum List {
    Nodes,
    Meshes,
    Materials,
}

impl fmt::Display for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nodes => "nodes",
            Self::Meshes => "meshes",
            Self::Materials => "materials",
        })
    }
}

/// A glob for names. Since names repeat or are missing, one such as `nodes[3]` is an index too.
pub struct Pattern {
    glob: WildMatch,
    index: Option<(List, usize)>,
}

impl Pattern {
    pub fn new(text: &str) -> Self {
        let index_in = |list: List| {
            let digits = text.strip_prefix(&format!("{list}["))?.strip_suffix(']')?;
            Some((list, digits.parse().ok()?))
        };
        Self {
            glob: WildMatch::new_case_insensitive(text),
            index: [List::Nodes, List::Meshes, List::Materials]
                .into_iter()
                .find_map(index_in),
        }
    }

    /// Whether the pattern means the item at this index of a list, which goes by these names.
    pub fn matches<'a>(
        &self,
        list: List,
        index: usize,
        names: impl IntoIterator<Item = &'a str>,
    ) -> bool {
        self.index == Some((list, index)) || names.into_iter().any(|name| self.glob.matches(name))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.glob.fmt(f)
    }
}
