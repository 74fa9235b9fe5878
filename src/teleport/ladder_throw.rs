//! A throw that hits a ladder, and lands at its far end.

use glam::Vec3;

use super::climbs::{Climb, ClimbEnd, Climbs};
use super::landing_rules::{LandingRules, Rule, Throw};
use super::landing_search::NoLanding;
use super::throw::{DETOUR_CLEARANCE, ThrowContext, time_to_travel};
use super::verdict::{Detour, Landing, Refusal};
use crate::body::{Body, GapProbe, footing};
use crate::level::Ladder;
use crate::pathfinding::{PathQuery, PathStatus};
use crate::world::{Filter, Hit, NodeId, Parabola};

/// An arc meets a ladder this far before its rungs, so also before a wall that they are flush with.
const FACE_MARGIN: f32 = 0.01;
/// How far before its contact the line may leave the arc. A rail or a cage may be in the way of one.
const DETOUR_SETBACKS: [f32; 3] = [0.3, DETOUR_CLEARANCE, 0.7];

/// Where an arc meets a ladder, with the climbs of that ladder.
pub struct LadderHit<'a> {
    pub contact: Hit,
    climbs: &'a [Climb],
}

/// When the arc first crosses the ladder's near face, between the rails, and that face's normal.
fn face_crossing(ladder: &Ladder, arc: &Parabola, max_time: f32) -> Option<(f32, Vec3)> {
    let gradient = ladder.normal - Vec3::Y * ladder.normal.dot(ladder.axis);
    let depth = gradient.dot(arc.origin - ladder.foot);
    let a = -0.5 * arc.gravity * gradient.y;
    let b = gradient.dot(arc.velocity);
    let c = depth - (ladder.half_depth + FACE_MARGIN).copysign(depth);
    // This form of the roots holds as `a` goes to zero, as it is for a vertical ladder.
    let q = -0.5 * (b + (b * b - 4.0 * a * c).sqrt().copysign(b));
    let is_on_face = |&t: &f32| {
        let point = arc.position_at(t);
        let aside = (point - ladder.point_at(point.y)).dot(ladder.across());
        (0.0..=max_time).contains(&t)
            && (ladder.bounds.min.y..=ladder.bounds.max.y).contains(&point.y)
            && aside.abs() <= ladder.half_width
    };
    let t = [c / q, q / a].into_iter().find(is_on_face)?;
    Some((t, gradient.normalize() * depth.signum()))
}

/// Whether a hit is on a part of the ladder, other than a platform that can be stood on.
fn is_on_ladder(body: &Body, ladder: &Ladder, hit: &Hit) -> bool {
    ladder.bounds.grown(FACE_MARGIN).contains(hit.point)
        && ladder.has_node(hit.node.0)
        && !(body.is_ground(hit.normal) && footing::has_footing(body, hit.point, hit.normal))
}

/// The first ladder with a climb that the arc meets, up to its `hit` or else `max_flight`. It counts
/// between the rungs too, or the marker would flicker between the two ends.
pub fn find_hit<'a>(
    body: &Body,
    climbs: &'a Climbs,
    arc: &Parabola,
    hit: Option<Hit>,
    max_flight: f32,
) -> Option<LadderHit<'a>> {
    let meet = |climbs: &'a [Climb]| {
        let ladder = &body.world.ladders[climbs[0].ladder];
        let crossing = face_crossing(ladder, arc, hit.map_or(max_flight, |hit| hit.t));
        // No triangle was hit, so the contact has the collider of the ladder's ground.
        let on_face = crossing.map(|(t, normal)| Hit {
            point: arc.position_at(t),
            normal,
            t,
            node: NodeId(ladder.nodes[0]),
            ..climbs[0].ends[0].ground
        });
        let contact = on_face.or_else(|| hit.filter(|hit| is_on_ladder(body, ladder, hit)))?;
        Some(LadderHit { contact, climbs })
    };
    let ladders = climbs.all.chunk_by(|a, b| a.ladder == b.ladder);
    ladders
        .filter_map(meet)
        .min_by(|a, b| a.contact.t.total_cmp(&b.contact.t))
}

/// A throw whose detour leads along a ladder.
struct LadderThrow<'a> {
    context: &'a ThrowContext<'a>,
    /// The point at which the detour leaves the arc.
    start: Vec3,
    detour: Detour,
}

impl<'a> LadderThrow<'a> {
    fn new(
        context: &'a ThrowContext<'a>,
        arc: &Parabola,
        setback: f32,
        ladder: &Ladder,
        [near, far]: [ClimbEnd; 2],
    ) -> Self {
        let t = context.contact.t;
        let start_time = (t - time_to_travel(arc, t, setback)).max(0.0);
        let start = arc.position_at(start_time);
        let [low, high] = [f32::min, f32::max].map(|end| end(near.exit.y, far.exit.y));
        let onto_ladder = far.exit + ladder.axis * (start.y.clamp(low, high) - far.exit.y);
        Self {
            context,
            start,
            detour: Detour {
                start_time,
                onto_ladder: Some(onto_ladder),
                up: far.exit,
            },
        }
    }

    fn corners(&self, feet: Vec3) -> [Vec3; 5] {
        let (up, over) = (self.detour.up, self.detour.over(feet));
        let onto = self.detour.onto_ladder.unwrap_or(up);
        let end = feet + Vec3::Y * DETOUR_CLEARANCE;
        [self.start, onto, up, over, end]
    }
}

impl Throw for LadderThrow<'_> {
    fn waived(&self) -> &[Rule] {
        self.context.waived()
    }

    fn arc_filter(&self) -> Filter {
        self.context.arc_filter()
    }

    fn is_in_range(&self, feet: Vec3) -> bool {
        self.context.is_in_range(feet)
    }

    fn is_detour_clear(&self, feet: Vec3) -> bool {
        (self.corners(feet).array_windows()).all(|&[from, to]| self.context.body.is_clear(from, to))
    }

    fn is_detour_wide_enough(&self, feet: Vec3) -> bool {
        let mut probe = GapProbe::at(self.context.body.world, self.arc_filter(), self.start);
        (self.corners(feet).array_windows()).all(|&[from, to]| probe.sweep_segment(from, to))
    }
}

/// The landing at the end of a climb that is farther over or under the thrower's feet.
fn land(
    context: &ThrowContext,
    arc: &Parabola,
    climb: &Climb,
    setback: f32,
) -> Result<Landing, Rule> {
    let mut ends = climb.ends;
    if context.thrower.feet_y > ends[0].ground.point.y.midpoint(ends[1].ground.point.y) {
        ends.reverse();
    }
    let ground = ends[1].ground;
    let ladder = &context.body.world.ladders[climb.ladder];
    let throw = LadderThrow::new(context, arc, setback, ladder, ends);
    LandingRules::for_throw(&context.body, &throw).check(&ground, &[])?;
    Ok(Landing {
        feet: ground.point,
        normal: ground.normal,
        facing: None,
        contact: context.contact,
        detour: Some(throw.detour),
    })
}

/// The landing for a throw whose contact is that of `hit`.
pub fn resolve(
    context: &ThrowContext,
    arc: &Parabola,
    hit: &LadderHit,
    find_path: PathQuery,
) -> Result<Landing, NoLanding> {
    let mut refusal = Refusal::NoRoom;
    // The climb on the side that the arc came from is tried first.
    let is_in_front = |climb: &&Climb| {
        let ladder = &context.body.world.ladders[climb.ladder];
        let exit = climb.ends[0].exit;
        (exit - ladder.point_at(exit.y)).dot(arc.velocity) < 0.0
    };
    let in_front = hit.climbs.iter().filter(is_in_front);
    for climb in in_front.chain(hit.climbs.iter().filter(|climb| !is_in_front(climb))) {
        for setback in DETOUR_SETBACKS {
            match land(context, arc, climb, setback) {
                Ok(landing) => match find_path(landing.feet) {
                    PathStatus::Found => return Ok(landing),
                    PathStatus::Pending => return Err(NoLanding::Pending(landing)),
                    PathStatus::NotFound => refusal = Refusal::NoPath,
                },
                Err(Rule::ClearDetour | Rule::WideDetour) => continue,
                Err(rule) => refusal = rule.refusal(),
            }
            break;
        }
    }
    Err(NoLanding::Refused(refusal))
}
