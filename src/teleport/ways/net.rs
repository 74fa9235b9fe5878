//! Places to stand, about one in each square of a grid on each storey, and the walks between them.
//! Each is found when it is first asked for, and then kept.

use std::collections::HashMap;

use glam::{IVec2, Vec3, Vec3Swizzles};

use super::effort::Effort;
use crate::body::stroll::Stroll;
use crate::body::{Body, footing};
use crate::math::{plan_distance, raised};
use crate::world::Capsule;

/// The side of a square. Two places in one are never on both sides of a wall, for the usual body.
pub const SPACING: f32 = 0.25;
/// Round the compass, so that the even ones run along the grid.
pub const DIRECTIONS: [IVec2; 8] = [
    IVec2::new(1, 0),
    IVec2::new(1, 1),
    IVec2::new(0, 1),
    IVec2::new(-1, 1),
    IVec2::new(-1, 0),
    IVec2::new(-1, -1),
    IVec2::new(0, -1),
    IVec2::new(1, -1),
];
/// A body that is this much wider, and this much taller at each end, holds all the room that a walk
/// half way to the next square needs.
const WIDER: f32 = 0.18;
const TALLER: f32 = 0.06;
/// Two open places need no walker if they differ in height by less than this share of a step.
const EASY_STEP: f32 = 0.75;
/// A place this near to the middle of its square is at it.
const AT_THE_MIDDLE: f32 = 0.011;

/// The number of a [`Stand`].
pub type StandId = u32;
const NOBODY: StandId = StandId::MAX;
const UNTRIED: StandId = StandId::MAX - 1;

#[derive(Clone, Copy)]
pub struct Stand {
    pub feet: Vec3,
    /// It is at the middle of its square, with firm ground and room to spare.
    pub is_open: bool,
    /// For each direction, where a walk that way ends.
    links: [StandId; 8],
    /// A bit for each of those that takes a drop.
    drops: u8,
    next_in_square: StandId,
}

/// A walk from one stand to another.
#[derive(Clone, Copy)]
pub struct Link {
    pub to: StandId,
    pub has_dropped: bool,
}

pub struct Net {
    stands: Vec<Stand>,
    /// The first stand in each.
    squares: HashMap<IVec2, StandId>,
    most: usize,
}

pub fn square_of(feet: Vec3) -> IVec2 {
    (feet.xz() / SPACING).floor().as_ivec2()
}

fn middle_of(square: IVec2, y: f32) -> Vec3 {
    raised((square.as_vec2() + 0.5) * SPACING, y)
}

fn is_open(body: &Body, feet: Vec3, normal: Vec3) -> bool {
    let usual = body.capsule(feet);
    let inward = WIDER - TALLER;
    let roomy = Capsule {
        base: usual.base + Vec3::Y * inward.min(usual.length / 2.0),
        length: (usual.length - 2.0 * inward).max(0.0),
        radius: usual.radius + WIDER,
    };
    plan_distance(feet, middle_of(square_of(feet), 0.0)) <= AT_THE_MIDDLE
        && body.world.obstacle(roomy, body.solid).is_none()
        && footing::is_firm(body, feet, normal)
}

impl Net {
    /// It makes all its room now, for the `most` stands that it will hold.
    pub fn new(most: usize) -> Self {
        Self {
            stands: Vec::with_capacity(most),
            squares: HashMap::with_capacity(most),
            most,
        }
    }

    pub fn clear(&mut self) {
        self.stands.clear();
        self.squares.clear();
    }

    pub fn len(&self) -> usize {
        self.stands.len()
    }

    pub fn is_full(&self) -> bool {
        self.len() >= self.most
    }

    pub fn stand(&self, id: StandId) -> &Stand {
        &self.stands[id as usize]
    }

    pub fn in_square(&self, square: IVec2) -> impl Iterator<Item = StandId> {
        let next =
            |id: &StandId| Some(self.stand(*id).next_in_square).filter(|&next| next != NOBODY);
        std::iter::successors(self.squares.get(&square).copied(), next)
    }

    /// The stand in a square that is nearest to the height `y`, if it is within `reach` of that.
    pub fn find(&self, square: IVec2, y: f32, reach: f32) -> Option<StandId> {
        let gap = |id: &StandId| (self.stand(*id).feet.y - y).abs();
        self.in_square(square)
            .filter(|id| gap(id) <= reach)
            .min_by(|a, b| gap(a).total_cmp(&gap(b)))
    }

    /// The stand that a walk in this direction is likely to end at, if that is known already.
    pub fn neighbour(&self, body: &Body, from: StandId, direction: usize) -> Option<StandId> {
        let feet = self.stand(from).feet;
        self.find(square_of(feet) + DIRECTIONS[direction], feet.y, body.step)
    }

    /// `None` if it is full.
    pub fn add(
        &mut self,
        body: &Body,
        feet: Vec3,
        normal: Vec3,
        effort: &mut Effort,
    ) -> Option<StandId> {
        if self.is_full() {
            return None;
        }
        effort.spend_on_a_stand();
        let id = self.len() as StandId;
        let next_in_square = self.squares.insert(square_of(feet), id).unwrap_or(NOBODY);
        self.stands.push(Stand {
            feet,
            is_open: is_open(body, feet, normal),
            links: [UNTRIED; 8],
            drops: 0,
            next_in_square,
        });
        Some(id)
    }

    /// The stand at the middle of a square, between two heights, which is added if it is new.
    pub fn at_middle(
        &mut self,
        body: &Body,
        square: IVec2,
        [low, high]: [f32; 2],
        effort: &mut Effort,
    ) -> Option<StandId> {
        if let Some(known) = self.find(square, low.midpoint(high), (high - low) / 2.0) {
            return Some(known);
        }
        effort.spend_on_strides(1);
        let ground = body.ground_at(middle_of(square, high), 0.0, high - low)?;
        if !body.fits(ground.point) {
            return None;
        }
        self.add(body, ground.point, ground.normal, effort)
    }

    /// The stand that a stroll can go on to from where it has ended, which is added if it is new.
    pub fn join(
        &mut self,
        body: &Body,
        stroll: &mut Stroll,
        effort: &mut Effort,
    ) -> Option<StandId> {
        let feet = stroll.walker.feet;
        let ground = stroll.walker.ground?;
        let Some(known) = self.find(square_of(feet), feet.y, EASY_STEP * body.step) else {
            return self.add(body, feet, ground.normal, effort);
        };
        let goal = self.stand(known).feet;
        while stroll.advance(body, goal) {}
        stroll.is_at(goal).then_some(known)
    }

    /// `None` if it has not been tried, and `Some(None)` if there is no way.
    pub fn known_link(&self, from: StandId, direction: usize) -> Option<Option<Link>> {
        let stand = self.stand(from);
        match stand.links[direction] {
            UNTRIED => None,
            NOBODY => Some(None),
            to => Some(Some(Link {
                to,
                has_dropped: stand.drops >> direction & 1 == 1,
            })),
        }
    }

    /// A walk without a drop can be taken both ways.
    fn note(&mut self, from: StandId, direction: usize, link: Option<Link>) -> Option<Link> {
        let stand = &mut self.stands[from as usize];
        stand.links[direction] = link.map_or(NOBODY, |link| link.to);
        let Link { to, has_dropped } = link?;
        stand.drops |= u8::from(has_dropped) << direction;
        let back = &mut self.stands[to as usize].links[(direction + 4) % 8];
        if !has_dropped && *back == UNTRIED {
            *back = from;
        }
        link
    }

    /// The link between two open stands, which needs no walker. `None` if either is not open.
    pub fn open_link(
        &mut self,
        body: &Body,
        from: StandId,
        direction: usize,
        effort: &mut Effort,
    ) -> Option<Link> {
        let Stand { feet, is_open, .. } = *self.stand(from);
        if !is_open {
            return None;
        }
        let leads_into_the_open = |side: usize| {
            let link = self.known_link(from, side % 8).flatten();
            link.is_some_and(|link| self.stand(link.to).is_open)
        };
        if direction % 2 == 1
            && !(leads_into_the_open(direction + 1) && leads_into_the_open(direction + 7))
        {
            return None;
        }
        let heights = [-1.0, 1.0].map(|side| feet.y + side * EASY_STEP * body.step);
        let to = self.at_middle(
            body,
            square_of(feet) + DIRECTIONS[direction],
            heights,
            effort,
        )?;
        if !self.stand(to).is_open {
            return None;
        }
        self.note(
            from,
            direction,
            Some(Link {
                to,
                has_dropped: false,
            }),
        )
    }

    /// Sends the walker, who may slide along a wall and so end in another square than the next.
    pub fn walk(
        &mut self,
        body: &Body,
        from: StandId,
        direction: usize,
        effort: &mut Effort,
    ) -> Option<Link> {
        let feet = self.stand(from).feet;
        let goal = match self.neighbour(body, from, direction) {
            Some(known) => self.stand(known).feet,
            None => middle_of(square_of(feet) + DIRECTIONS[direction], feet.y),
        };
        let mut stroll = Stroll::from(body, feet).towards(body, goal);
        let end = stroll.walker.feet;
        let has_left =
            square_of(end) != square_of(feet) || (end.y - feet.y).abs() > EASY_STEP * body.step;
        let to = if has_left {
            self.join(body, &mut stroll, effort)
        } else {
            None
        };
        effort.spend_on_strides(stroll.strides);
        self.note(
            from,
            direction,
            to.map(|to| Link {
                to,
                has_dropped: stroll.has_dropped,
            }),
        )
    }
}
