//! Where each node's triangles are among the drawables, so that a node can be taken out of a level
//! that is on the GPU, even out of a batch.

use std::ops::Range;

use super::drawable::Drawable;
use crate::render::frustum::CentredBox;

/// One of the parts that a batch was merged from.
pub struct Member {
    pub node: u32,
    /// The part's range of the whole batch's indices.
    pub indices: Range<u32>,
    pub bounds: CentredBox,
}

/// A drawable, or a member of one, that belongs to a node.
pub struct Piece {
    node: u32,
    pub drawable: u32,
    member: Option<u32>,
}

pub struct Pieces {
    by_node: Vec<Piece>,
    /// The members of each batch. The batches are the level's first meshes.
    members: Vec<Vec<Member>>,
}

impl Pieces {
    pub fn new(drawables: &[Drawable], members: Vec<Vec<Member>>) -> Self {
        let mut pieces = Self {
            by_node: Vec::new(),
            members,
        };
        let mut by_node = Vec::new();
        for (index, drawable) in (0..).zip(drawables) {
            let piece = |node, member| Piece {
                node,
                drawable: index,
                member,
            };
            by_node.extend(drawable.node.map(|node| piece(node, None)));
            let members = (0..).zip(pieces.members(drawable));
            by_node.extend(members.map(|(at, member)| piece(member.node, Some(at))));
        }
        by_node.sort_by_key(|piece| piece.node);
        pieces.by_node = by_node;
        pieces
    }

    /// The members of a batch, in the order of its indices. Any other drawable has none.
    pub fn members(&self, drawable: &Drawable) -> &[Member] {
        self.members
            .get(drawable.mesh as usize)
            .map_or(&[], Vec::as_slice)
    }

    pub fn of_node(&self, node: u32) -> impl Iterator<Item = &Piece> {
        let first = self.by_node.partition_point(|piece| piece.node < node);
        self.by_node[first..]
            .iter()
            .take_while(move |piece| piece.node == node)
    }

    /// A piece's box at rest.
    pub fn bounds(&self, piece: &Piece, drawables: &[Drawable]) -> CentredBox {
        let drawable = &drawables[piece.drawable as usize];
        piece.member.map_or(drawable.bounds, |at| {
            self.members(drawable)[at as usize].bounds
        })
    }
}
