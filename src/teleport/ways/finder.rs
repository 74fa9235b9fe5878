//! Whether a landing has a way on foot from the player, and what that way is.

use arrayvec::ArrayVec;
use glam::{IVec2, Vec3};

use super::aboard::{self, is_on_a_mover, shores};
use super::effort::Effort;
use super::flood::{Extent, Flood};
use super::island::Islands;
use super::net::{DIRECTIONS, Net, SPACING, StandId, square_of};
use crate::body::stroll::{DEEPEST_DROP, Stroll};
use crate::body::{Body, Walker};
use crate::math::plan_distance;

/// 25,000 m² of ground, in about 35 MB of which most is never touched.
const MOST_STANDS: usize = 400_000;
/// A flood serves a player who is up to these metres of walking from its start.
const STRAYED: f32 = 2.0;
/// Feet that have moved less than this are where they were.
const SWAY: f32 = 0.1;
/// A landing is walked to from the nearest few stands within this many squares.
const LAST_LEG_SQUARES: i32 = 2;
const LAST_LEG_TRIES: usize = 4;
/// After the straight way has failed, it is not tried again for a landing within these metres.
const SAME_FAILURE: f32 = 0.25;

/// A longer way is shown without its beginning.
pub const MOST_WAY_POINTS: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    Found,
    None,
    /// The search has not got there yet.
    Pending,
}

/// Says whether there is a way on foot to these feet.
pub type Ways<'a> = &'a mut dyn FnMut(Vec3) -> Way;

/// Where the ways begin.
#[derive(Clone, Copy)]
struct Origin {
    feet: Vec3,
    /// `None` on something that moves, far from still ground.
    stand: Option<StandId>,
    /// From the feet to the start of the flood.
    offset: f32,
    /// On something that moves: in how many directions there is still ground, and whether it is
    /// itself enough to walk on.
    shores: usize,
    is_on_a_deck: bool,
}

/// Its methods take the body at its full height, which is the one that the net is for.
pub struct Wayfinder {
    net: Net,
    flood: Flood,
    islands: Islands,
    /// The net then leaves out what travels.
    is_among_movers: bool,
    max_walk: f32,
    origin: Option<Origin>,
    /// Of the origin's shores, those that have turned out to be mere ledges.
    ledges: usize,
    straight_failed: Option<Vec3>,
    effort: Effort,
    /// The last one that was found, from the player to the landing.
    pub way: Vec<Vec3>,
    trail: Vec<Vec3>,
}

impl std::fmt::Debug for Wayfinder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Wayfinder of {} stands", self.net.len())
    }
}

impl Wayfinder {
    /// It makes all its room now, so that searching allocates nothing.
    pub fn new() -> Self {
        Self {
            net: Net::new(MOST_STANDS),
            flood: Flood::new(MOST_STANDS),
            islands: Islands::new(MOST_STANDS),
            is_among_movers: false,
            max_walk: 0.0,
            origin: None,
            ledges: 0,
            straight_failed: None,
            effort: Effort::default(),
            way: Vec::with_capacity(MOST_WAY_POINTS),
            trail: Vec::with_capacity(MOST_WAY_POINTS),
        }
    }

    /// For another world or another body.
    pub fn forget(&mut self) {
        self.net.clear();
        self.islands.forget();
        self.origin = None;
    }

    fn net_body<'a>(&self, body: &Body<'a>) -> Body<'a> {
        let mut body = *body;
        body.solid.travellers = !self.is_among_movers;
        body.ground.travellers = !self.is_among_movers;
        body
    }

    /// Gives it the time of a frame to search in. `feet` is `None` while they are off the ground.
    pub fn begin_frame(
        &mut self,
        body: &Body,
        feet: Option<Vec3>,
        max_walk: f32,
        is_among_movers: bool,
        dt: f32,
    ) {
        self.effort = Effort::for_a_frame(dt);
        if is_among_movers != self.is_among_movers {
            self.is_among_movers = is_among_movers;
            self.forget();
        }
        let has_changed = std::mem::replace(&mut self.max_walk, max_walk) != max_walk;
        let Some(feet) = feet else { return };
        let has_stayed = self
            .origin
            .is_some_and(|origin| origin.feet.distance(feet) < SWAY);
        if self.has_only_found_a_ledge() {
            self.ledges += 1;
            self.set_out_from(body, feet, true);
        } else if has_changed || !has_stayed {
            self.set_out_from(body, feet, has_changed);
        }
    }

    fn has_only_found_a_ledge(&self) -> bool {
        self.origin
            .is_some_and(|origin| self.ledges + 1 < origin.shores)
            && self.is_flood_cramped()
    }

    fn is_flood_cramped(&self) -> bool {
        self.flood.is_complete && !self.flood.is_ample()
    }

    /// The stand where a stroll has ended, which it may have to go on to.
    fn stand_for(&mut self, body: &Body, stroll: &mut Stroll) -> Option<StandId> {
        let still = self.net_body(body);
        let ground = stroll.walker.ground?;
        let feet = stroll.walker.feet;
        let joined = self.net.join(&still, stroll, &mut self.effort);
        let stand =
            joined.or_else(|| self.net.add(&still, feet, ground.normal, &mut self.effort))?;
        self.effort.spend_on_strides(stroll.strides);
        Some(stand)
    }

    fn set_out_from(&mut self, body: &Body, feet: Vec3, afresh: bool) {
        if self.net.is_full() {
            self.forget();
        }
        let before = self.origin;
        self.straight_failed = None;
        let mut origin = Origin {
            feet,
            stand: None,
            offset: 0.0,
            shores: 0,
            is_on_a_deck: false,
        };
        let mut strolls = ArrayVec::<Stroll, { DIRECTIONS.len() }>::new();
        let here = Stroll::from(body, feet);
        if self.is_among_movers && is_on_a_mover(body, &here) {
            strolls.extend(shores(body, feet));
            origin.shores = strolls.len();
            origin.is_on_a_deck = aboard::is_on_a_deck(body, &here);
        } else {
            strolls.push(here);
        }
        if before.is_none_or(|before| before.shores != origin.shores) {
            self.ledges = 0;
        }
        if let Some(stroll) = strolls.get_mut(self.ledges) {
            origin.stand = self.stand_for(body, stroll);
            origin.offset = stroll.length;
        }
        self.origin = Some(origin);
        let Some(stand) = origin.stand else { return };
        let may_keep_the_flood = !afresh && before.is_some_and(|before| before.stand.is_some());
        match self.flood.arrival_at(stand) {
            Some(arrived)
                if may_keep_the_flood && arrived.can_return && arrived.length <= STRAYED =>
            {
                self.origin = Some(Origin {
                    offset: origin.offset + arrived.length,
                    ..origin
                });
            }
            _ => self.flood.restart(stand),
        }
        if self.islands.is_cut_off(stand) {
            self.islands.forget();
        }
        self.islands.end_search();
    }

    /// Spends what is left of the frame's time on the ways that may be asked for next.
    pub fn search_ahead(&mut self, body: &Body) {
        if self.origin.is_some_and(|origin| origin.stand.is_some()) {
            let extent = Extent {
                length: self.max_walk + STRAYED,
                radius: f32::INFINITY,
            };
            self.flood.grow(
                &self.net_body(body),
                &mut self.net,
                extent,
                &mut self.effort,
            );
        }
    }

    /// Whether the player has next to nowhere to walk, and so may land anywhere.
    fn is_confined(&self) -> bool {
        let Some(origin) = self.origin else {
            return true;
        };
        let is_cramped = origin.stand.is_none() || self.is_flood_cramped();
        is_cramped && !origin.is_on_a_deck && !self.has_only_found_a_ledge()
    }

    /// A stand that the flood has reached and from which `feet` can be walked to, with the length
    /// of the whole way from the flood's start.
    fn last_leg(&self, body: &Body, feet: Vec3) -> Option<(StandId, f32)> {
        const SIDE: usize = 2 * LAST_LEG_SQUARES as usize + 1;

        let mut near = ArrayVec::<StandId, { 2 * SIDE * SIDE }>::new();
        for index in 0..(SIDE * SIDE) as i32 {
            let offset = IVec2::new(index % SIDE as i32, index / SIDE as i32) - LAST_LEG_SQUARES;
            for stand in self.net.in_square(square_of(feet) + offset) {
                let from = self.net.stand(stand).feet;
                let slope = plan_distance(from, feet);
                let may_lead_there =
                    (-DEEPEST_DROP - slope..=body.step + slope).contains(&(feet.y - from.y));
                if may_lead_there && self.flood.arrival_at(stand).is_some() && !near.is_full() {
                    near.push(stand);
                }
            }
        }
        let distance = |stand: &StandId| self.net.stand(*stand).feet.distance(feet);
        near.sort_unstable_by(|a, b| distance(a).total_cmp(&distance(b)));
        near.into_iter().take(LAST_LEG_TRIES).find_map(|stand| {
            let stroll = Stroll::from(body, self.net.stand(stand).feet).towards(body, feet);
            let length = self.flood.arrival_at(stand)?.length + stroll.length;
            stroll.is_at(feet).then_some((stand, length))
        })
    }

    /// The same for a landing that may be on something that moves.
    fn by_the_flood(&self, body: &Body, feet: Vec3) -> Option<(StandId, f32)> {
        // The flood is then from wherever the player was before.
        self.origin?.stand?;
        if !(self.is_among_movers && is_on_a_mover(body, &Stroll::from(body, feet))) {
            return self.last_leg(body, feet);
        }
        shores(body, feet).find_map(|ashore| {
            let (stand, length) = self.last_leg(body, ashore.walker.feet)?;
            Some((stand, length + ashore.length))
        })
    }

    /// Whether a way is known already. It does not search.
    #[cfg(feature = "play")]
    pub fn knows_a_way(&self, body: &Body, feet: Vec3) -> bool {
        let offset = self.origin.map_or(0.0, |origin| origin.offset);
        self.is_confined()
            || self
                .by_the_flood(body, feet)
                .is_some_and(|(_, length)| length + offset <= self.max_walk)
    }

    /// Whether it knows every way that is shorter than this.
    #[cfg(feature = "play")]
    pub fn has_searched(&self, length: f32) -> bool {
        let Some(origin) = self.origin else {
            return false;
        };
        origin.stand.is_none() || self.flood.is_complete || self.flood.front >= length
    }

    fn trace_the_flood(&mut self, origin: Origin, last: StandId, feet: Vec3) {
        let from_the_player = self.flood.way_back(origin.stand.unwrap_or(last));
        self.way.clear();
        self.way.push(feet);
        // It ends where it meets the player's own way back, and that is short.
        let mut meeting = None;
        for stand in self.flood.way_back(last).take(MOST_WAY_POINTS / 2) {
            self.way.push(self.net.stand(stand).feet);
            let is_near = self
                .flood
                .arrival_at(stand)
                .is_some_and(|arrived| arrived.length <= STRAYED);
            if is_near && from_the_player.clone().any(|own| own == stand) {
                meeting = Some(stand);
                break;
            }
        }
        if let Some(meeting) = meeting {
            let joint = self.way.len();
            let own = from_the_player
                .take_while(|&stand| stand != meeting)
                .take(MOST_WAY_POINTS / 4);
            self.way.extend(own.map(|stand| self.net.stand(stand).feet));
            self.way[joint..].reverse();
        }
        self.way.reverse();
    }

    /// Most landings can simply be walked at, which needs no flood and knows what moves.
    fn goes_straight(&mut self, body: &Body, from: Vec3, feet: Vec3) -> bool {
        if self
            .straight_failed
            .is_some_and(|failed| failed.distance(feet) < SAME_FAILURE)
            || from.distance(feet) > self.max_walk
        {
            return false;
        }
        let mut stroll = Stroll::from(body, from);
        self.trail.clear();
        self.trail.push(from);
        while stroll.length <= self.max_walk && stroll.advance(body, feet) {
            let has_gone_on = self
                .trail
                .last()
                .is_some_and(|last| last.distance(stroll.walker.feet) >= SPACING);
            // The walker can wade along the face of a steep slope, but could not stop there.
            if has_gone_on && Walker::at(body, stroll.walker.feet).ground.is_none() {
                break;
            }
            if has_gone_on && self.trail.len() < MOST_WAY_POINTS - 1 {
                self.trail.push(stroll.walker.feet);
            }
        }
        self.effort.spend_on_strides(stroll.strides);
        if !stroll.is_at(feet) || stroll.length > self.max_walk {
            self.straight_failed = Some(feet);
            return false;
        }
        self.trail.push(feet);
        std::mem::swap(&mut self.trail, &mut self.way);
        true
    }

    fn is_on_an_island(&mut self, body: &Body, feet: Vec3) -> bool {
        let still = self.net_body(body);
        let mut stroll = Stroll::from(body, feet);
        if self.is_among_movers && is_on_a_mover(body, &stroll) {
            return shores(body, feet).next().is_none();
        }
        let Some(stand) = self.net.join(&still, &mut stroll, &mut self.effort) else {
            return false;
        };
        self.effort.halved(|effort| {
            self.islands
                .explore(&still, &mut self.net, &self.flood, stand, effort)
        })
    }

    /// Whether only a flood from where the player is now can tell if a way is short enough.
    /// `length` is from the start of the present one.
    fn is_too_near_to_call(&self, origin: Origin, length: f32) -> bool {
        let own = origin.stand.and_then(|stand| self.flood.arrival_at(stand));
        let has_strayed = origin.offset > 2.0 * SPACING && own.is_some_and(|own| own.length > 0.0);
        has_strayed && length - origin.offset <= self.max_walk
    }

    /// Searches with what is left of the frame's time. `ducked` is the body as the player holds it.
    pub fn way_to(&mut self, body: &Body, ducked: &Body, feet: Vec3) -> Way {
        let (Some(origin), false) = (self.origin, self.is_confined()) else {
            self.way.clear();
            return Way::Found;
        };
        let reached = self.by_the_flood(ducked, feet);
        if let Some((last, length)) = reached
            && length + origin.offset <= self.max_walk
        {
            self.trace_the_flood(origin, last, feet);
            let is_barred = self.is_among_movers && aboard::bars(ducked, &self.way);
            let is_open = !is_barred || self.goes_straight(ducked, origin.feet, feet);
            return if is_open { Way::Found } else { Way::None };
        }
        let has_more_to_flood = origin.stand.is_some() && !self.flood.is_complete;
        if self.effort.is_spent() && has_more_to_flood {
            return Way::Pending;
        }
        if self.goes_straight(ducked, origin.feet, feet) {
            return Way::Found;
        }
        if reached.is_some_and(|(_, length)| self.is_too_near_to_call(origin, length)) {
            self.set_out_from(body, origin.feet, true);
            return Way::Pending;
        }
        let is_settled = !has_more_to_flood
            || self.flood.is_ample() && (reached.is_some() || self.is_on_an_island(body, feet));
        if is_settled { Way::None } else { Way::Pending }
    }
}
