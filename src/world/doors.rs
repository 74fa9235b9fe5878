//! Decides which of a level's door candidates are doors. A wardrobe has a door's name and shape,
//! but nobody can stand in it.

use std::sync::Arc;

use super::World;
use super::collider::NodeId;
use super::doorways::Doorway;
use super::layers::LayerMask;
use crate::level::{DoorCandidate, DoorEvidence};

impl World {
    /// The nodes that are doors. Whether they open is a setting, `level.doors`.
    pub fn doors(&self) -> impl ExactSizeIterator<Item = NodeId> {
        self.doors.iter().map(|(_, door)| NodeId(door.node))
    }

    /// The candidates that are doors, in the order of [`doors`](Self::doors).
    pub(crate) fn accepted_doors(&self) -> impl ExactSizeIterator<Item = &DoorCandidate> {
        self.doors.iter().map(|(_, door)| door)
    }

    /// The index among the doors of the level's candidate with this index.
    pub(crate) fn door_of_candidate(&self, candidate: u32) -> Option<usize> {
        self.doors
            .binary_search_by_key(&candidate, |(index, _)| *index)
            .ok()
    }

    pub(crate) fn is_door_part(&self, node: u32) -> bool {
        self.shared.nodes[node as usize]
            .door
            .is_some_and(|candidate| self.door_of_candidate(candidate).is_some())
    }

    /// Stores the doors, and moves their colliders to the door bits of their layers.
    fn set_doors(&mut self, doors: Vec<(u32, DoorCandidate)>) {
        self.doors = doors.into();
        let is_door: Vec<bool> = (0..self.shared.nodes.len() as u32)
            .map(|node| self.is_door_part(node))
            .collect();
        let shared =
            Arc::get_mut(&mut self.shared).expect("a world that is being made has no clones");
        for collider in shared
            .static_colliders
            .list
            .iter_mut()
            .chain(&mut self.moving.list)
        {
            let node = collider.node.0 as usize;
            let door_mask = if is_door[node] {
                LayerMask::DOORS
            } else {
                !LayerMask::DOORS
            };
            collider.layer = LayerMask::from_index(shared.nodes[node].layer.into()) & door_mask;
        }
    }

    /// Keeps as doors the unlocked candidates that are marked, or pass the tests of their place.
    pub(super) fn select_doors(&mut self, candidates: &[DoorCandidate]) {
        if candidates.is_empty() {
            return;
        }
        let mut rejected = Vec::new();
        let mut keep = |candidate: &DoorCandidate, verdict: Result<(), &'static str>| {
            if let Err(why) = verdict {
                log::debug!("no door at {}: {why}", candidate.shape.centre);
                rejected.push((NodeId(candidate.node), why));
            }
            verdict.is_ok()
        };
        let mut doors = Vec::from_iter((0..).zip(candidates.iter().copied()));
        // All is still solid here, since the wall round one candidate may be made of others.
        doors.retain(|(_, candidate)| {
            let doorway = Doorway {
                world: self,
                shape: &candidate.shape,
            };
            keep(
                candidate,
                match candidate.evidence {
                    _ if candidate.is_locked => Err("it is locked"),
                    DoorEvidence::Shape { leaf } => doorway.plugs_an_opening(leaf),
                    DoorEvidence::Mark | DoorEvidence::Name => Ok(()),
                },
            )
        });
        // All that are left count as doors while the clearance is measured, since two may be back to
        // back.
        self.set_doors(doors.clone());
        doors.retain(|(_, candidate)| {
            let doorway = Doorway {
                world: self,
                shape: &candidate.shape,
            };
            candidate.evidence == DoorEvidence::Mark || keep(candidate, doorway.can_be_passed())
        });
        self.set_doors(doors);
        self.rejected_doors = rejected.into();
    }
}
