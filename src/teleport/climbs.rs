//! Finds how a body climbs each ladder: along which line, and where it steps off at each end.

use std::f32::consts::TAU;
use std::ops::RangeInclusive;

use glam::{Quat, Vec3};

use super::landing_rules::{LandingRules, Rule};
use crate::body::Body;
use crate::body::footing::GROUND_PROBE_RANGE;
use crate::level::Ladder;
use crate::pathfinding::Links;
use crate::world::{Capsule, Hit};

/// A climber needs a passage of this radius, which a small hatch has beside its ladder.
const CLIMBER_RADIUS: f32 = 0.2;
/// That passage is tested at places this far apart.
const PASSAGE_STEP: f32 = 0.1;
/// How far in front of the rungs the climber may be, the likeliest first.
const STAND_OFFS: [f32; 4] = [0.3, 0.22, 0.45, 0.6];
/// The climber gets at most this far over a ladder's top.
const MAX_OVER_TOP: f32 = 0.8;
/// The directions in which ground is looked for round each end.
const DIRECTION_COUNT: u16 = 16;

/// Where to look for the ground at one end of a ladder.
struct EndSearch {
    /// The ground's heights, relative to that end.
    heights: RangeInclusive<f32>,
    /// Its distances from the climber, the likeliest first.
    distances: &'static [f32],
    /// How high over the ground the climber may cross to it.
    lifts: &'static [f32],
}

/// A ladder may begin at head height, or be sunk into the ground.
const BOTTOM: EndSearch = EndSearch {
    heights: -2.0..=0.75,
    distances: &[0.15, 0.0, 0.3, 0.45, 0.6, 0.9, 1.2],
    lifts: &[0.3, 0.6],
};

/// Rails often go on as handholds over the floor that they lead to, or over its parapet.
const TOP: EndSearch = EndSearch {
    heights: -1.6..=0.5,
    distances: &[0.9, 0.8, 1.0, 0.7, 1.1, 0.6, 1.2, 0.5, 1.3, 0.4, 0.3, 0.15],
    lifts: &[0.3, 0.6, 0.9, 1.2, 1.5, 1.85],
};

/// One end of a climb.
#[derive(Clone, Copy, Debug)]
pub struct ClimbEnd {
    pub ground: Hit,
    /// The point at which the climber leaves the ladder, to cross level to over the ground.
    pub exit: Vec3,
}

/// A clear way along one side of a ladder, with a landing at each end.
#[derive(Clone, Copy, Debug)]
pub struct Climb {
    /// The index of the world's ladder.
    pub ladder: usize,
    /// The lower end, and the upper.
    pub ends: [ClimbEnd; 2],
}

/// The climbs of a world's ladders, for one body.
#[derive(Debug, Default)]
pub struct Climbs {
    /// The climbs, in the order of their ladders.
    pub all: Vec<Climb>,
    /// Their ends, for pathfinding.
    pub links: Links,
}

/// The places from `from` towards `to` at which a passage is tested.
fn steps(from: Vec3, to: Vec3) -> impl Iterator<Item = Vec3> {
    let count = (from.distance(to) / PASSAGE_STEP).ceil().max(1.0);
    (0..=count as u32).map(move |step| from.lerp(to, step as f32 / count))
}

fn has_passage(body: &Body, centre: Vec3) -> bool {
    let climber = Capsule::sphere(centre, CLIMBER_RADIUS);
    body.world.find_overlap(climber, body.solid).is_none()
}

/// The line that a climber follows, parallel to a ladder.
struct ClimbLine<'a> {
    body: &'a Body<'a>,
    ladder: &'a Ladder,
    /// The horizontal offset from the ladder's axis.
    offset: Vec3,
}

impl ClimbLine<'_> {
    fn point_at(&self, y: f32) -> Vec3 {
        self.ladder.point_at(y) + self.offset
    }

    fn middle(&self) -> f32 {
        self.ladder.bounds.centre().y
    }

    /// Whether the ladder's face is within reach, and not beyond the wall that it hangs on.
    fn is_at_ladder(&self, face: Vec3) -> bool {
        let y = self.middle();
        let between =
            (self.body).obstacle_between(self.point_at(y), self.ladder.point_at(y) + face);
        between.is_none_or(|hit| self.ladder.has_node(hit.node.0))
    }

    /// Whether ground is only the top of the ladder itself, as that of a box round it is.
    fn is_ladder_top(&self, ground: &Hit) -> bool {
        let ladder = self.ladder;
        let offset = ground.point - ladder.point_at(ground.point.y);
        ladder.has_node(ground.node.0) && offset.dot(ladder.normal).abs() <= ladder.half_depth
    }

    /// The height to which a climber gets from the ladder's middle, towards the height `limit`.
    fn free_until(&self, limit: f32) -> Option<f32> {
        let way = steps(self.point_at(self.middle()), self.point_at(limit));
        let last = way.take_while(|&at| has_passage(self.body, at)).last()?;
        Some(last.y)
    }

    /// The first landing round the end at height `y` that the climber can cross to from the `free`
    /// heights of the line. The search begins in the direction `first`.
    fn find_end(
        &self,
        search: &EndSearch,
        y: f32,
        first: Vec3,
        free: &RangeInclusive<f32>,
    ) -> Option<ClimbEnd> {
        let body = self.body;
        let rules = LandingRules::new(body);
        let [lowest, highest] = [search.heights.start(), search.heights.end()].map(|it| y + it);
        let is_on_this_half =
            |ground: &Hit| (ground.point.y > self.middle()) == (y > self.middle());
        let cross_to = |ground: Hit| {
            let feet = ground.point;
            let heights = search.lifts.iter().map(|lift| feet.y + lift);
            let exits = heights.map(|y| self.point_at(y.max(*free.start())));
            let exit = exits.filter(|exit| free.contains(&exit.y)).find(|&exit| {
                let over = feet.with_y(exit.y);
                body.is_clear(over, feet + Vec3::Y * GROUND_PROBE_RANGE)
                    && steps(exit, over).all(|at| has_passage(body, at))
            })?;
            Some(ClimbEnd { ground, exit })
        };
        // To each side in turn, ever farther from the first direction.
        let turns = (0..DIRECTION_COUNT).map(|step| {
            let sign = if step % 2 == 0 { 1.0 } else { -1.0 };
            sign * TAU * f32::from(step.div_ceil(2)) / f32::from(DIRECTION_COUNT)
        });
        let columns = turns.flat_map(|turn| {
            let direction = Quat::from_rotation_y(turn) * first;
            (search.distances.iter()).map(move |distance| self.point_at(y) + direction * distance)
        });
        let mut ends = columns
            .flat_map(|column| {
                let under = body.storeys(column.with_y(highest));
                under.take_while(|ground| ground.point.y >= lowest)
            })
            .filter(|ground| is_on_this_half(ground) && !self.is_ladder_top(ground))
            .filter(|ground| rules.allow(ground, &[Rule::Permitted]))
            .filter_map(cross_to);
        // With only `noteleport` ground, the end is kept so that a throw is refused for that reason.
        let is_permitted = |end: &ClimbEnd| rules.meets(&end.ground, Rule::Permitted);
        let nearest = ends.next()?;
        let permitted = std::iter::once(nearest).chain(ends).find(is_permitted);
        Some(permitted.unwrap_or(nearest))
    }

    fn find_ends(&self) -> Option<[ClimbEnd; 2]> {
        let [bottom, top] = [self.ladder.bounds.min.y, self.ladder.bounds.max.y];
        let free = self.free_until(bottom)?..=self.free_until(top + MAX_OVER_TOP)?;
        let outward = self.offset.normalize();
        let upper = self.find_end(&TOP, top, -outward, &free)?;
        Some([self.find_end(&BOTTOM, bottom, outward, &free)?, upper])
    }
}

/// The ends of the climb on each side of a ladder that has one.
fn climbs_of(body: &Body, ladder: &Ladder) -> impl Iterator<Item = [ClimbEnd; 2]> {
    let faces = [
        (ladder.normal, ladder.half_depth),
        (ladder.across(), ladder.half_width),
    ];
    // A box that stands for a ladder does not show which way its rungs run.
    let is_flat = ladder.half_depth < ladder.half_width / 2.0;
    let faces = faces.into_iter().take(if is_flat { 1 } else { 2 });
    let sides = faces.flat_map(|(normal, half)| [(normal, half), (-normal, half)]);
    sides.filter_map(move |(outward, half)| {
        let lines = STAND_OFFS.into_iter().map(|stand_off| ClimbLine {
            body,
            ladder,
            offset: outward * (half + stand_off),
        });
        lines
            .filter(|line| line.is_at_ladder(outward * half))
            .find_map(|line| line.find_ends())
    })
}

impl Climbs {
    pub fn find(mut body: Body) -> Self {
        body.solid.platforms = false;
        body.ground.platforms = false;
        let mut all = Vec::new();
        for (index, ladder) in body.world.ladders.iter().enumerate() {
            all.extend(climbs_of(&body, ladder).map(|ends| Climb {
                ladder: index,
                ends,
            }));
        }
        let links = Links::new(all.iter().map(|it| it.ends.map(|end| end.ground.point)));
        Self { all, links }
    }
}
