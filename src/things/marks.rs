//! Makes a new mark hold at once. All that follows from a mark takes a new load of the level, so until
//! that is there, the world and the picture are edited to look as they then will.

use super::scenery::Source;
use super::state::Things;
use crate::level::{Marks, parse_keyword};
use crate::player::Simulation;
use crate::world::NodeEdit;

const MARK_EDITS: NodeEdit = NodeEdit::LOOSE.complement();

fn edit_for(mark: &str) -> Option<NodeEdit> {
    match parse_keyword(mark)? {
        Marks::EXCLUDED => Some(NodeEdit::HIDDEN),
        Marks::NOT_SOLID | Marks::DOOR => Some(NodeEdit::NOT_SOLID),
        Marks::NO_TELEPORT => Some(NodeEdit::NO_TELEPORT),
        _ => None,
    }
}

impl Things {
    /// Edits the world for those of `marks` that the level was not loaded with, and for no others.
    pub fn preview_marks(&mut self, player: &mut Simulation, marks: &[(String, String)]) {
        let is_new = |mark: &&(String, String)| !self.level.catalogue.marks.contains(mark);
        let edits = Vec::from_iter(marks.iter().filter(is_new).filter_map(|(pattern, mark)| {
            Some((edit_for(mark)?, self.level.nodes_matching(pattern)))
        }));
        if edits.is_empty() && self.marked.is_empty() {
            return;
        }
        let world = player.world_mut();
        world.set_edit(&std::mem::take(&mut self.marked), MARK_EDITS, false);
        self.hidden.clear();
        for (edit, nodes) in edits {
            world.set_edit(&nodes, edit, true);
            self.hidden
                .extend(nodes.iter().filter(|_| edit == NodeEdit::HIDDEN));
            self.marked.extend(nodes);
        }
        self.hidden.sort_unstable();
        self.hidden.dedup();
        if let Some(solver) = &mut self.solver {
            solver.reset_scenery(Source {
                level: &self.level,
                tree: &self.tree,
                world,
            });
        }
        player.solids_have_moved(true);
    }
}
