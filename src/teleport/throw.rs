//! One throw while it is being judged: its thrower, its range, and the detours from its arc.

use glam::Vec3;

use super::landing_rules::{LandingRules, Rule, Throw};
use super::settings::JudgeSettings;
use super::verdict::{Detour, Landing};
use crate::body::footing::PROBE_MARGIN;
use crate::body::{Body, GapProbe};
use crate::math::{horizontal_distance, rounding_error};
use crate::world::{Filter, Hit, Parabola};

/// A detour leaves the arc this far before the contact, and passes this far over the landing.
pub const DETOUR_CLEARANCE: f32 = 0.01;
/// A rise or a drop of exactly the limit must not fail by rounding.
pub const HEIGHT_EPSILON: f32 = 1e-4;
/// Keeps a time finite at the apex of an arc that goes straight up.
const MIN_SPEED: f32 = 1e-3;

/// The seconds that an arc takes for a short `distance`, at time `t`.
pub fn time_to_travel(arc: &Parabola, t: f32, distance: f32) -> f32 {
    distance / arc.velocity_at(t).length().max(MIN_SPEED)
}

/// The time at which a detour leaves the arc.
pub fn approach_time(arc: &Parabola, contact: &Hit) -> f32 {
    (contact.t - time_to_travel(arc, contact.t, DETOUR_CLEARANCE)).max(0.0)
}

/// The player who throws.
#[derive(Clone, Copy)]
pub struct Thrower {
    pub head: Vec3,
    /// The height from which rises and drops are measured.
    pub feet_y: f32,
    /// The height of their body.
    pub height: f32,
    /// Whether the arc should pass the first upright obstacle.
    pub through: bool,
    /// The landing rules that don't apply to them.
    pub waived: &'static [Rule],
}

impl Thrower {
    /// A thrower of the body's full height who stands on `feet`.
    #[cfg(feature = "play")]
    pub fn upright(body: &Body, feet: Vec3) -> Self {
        Self {
            head: feet + Vec3::Y * body.eye_height(),
            feet_y: feet.y,
            height: body.height,
            through: false,
            waived: &[],
        }
    }
}

/// The limits of a teleport's range.
pub enum RangeLimit {
    Distance,
    Rise,
    Drop,
}

/// One throw and its contact, against which candidate landings are tested.
pub struct ThrowContext<'a> {
    pub body: Body<'a>,
    pub rules: &'a JudgeSettings,
    pub thrower: Thrower,
    /// The hit, or the place where the arc came through a grating or a slit.
    pub contact: Hit,
    /// The point of the arc from which a detour starts, and its time.
    pub approach: Vec3,
    approach_time: f32,
    /// The gap probe, as far along the arc as it could be drawn.
    probe: GapProbe<'a>,
}

impl<'a> ThrowContext<'a> {
    pub fn new(
        body: Body<'a>,
        rules: &'a JudgeSettings,
        thrower: Thrower,
        arc: &Parabola,
        contact: Hit,
        probe: GapProbe<'a>,
    ) -> Self {
        let approach_time = approach_time(arc, &contact);
        Self {
            probe,
            body,
            rules,
            thrower,
            contact,
            approach: arc.position_at(approach_time),
            approach_time,
        }
    }

    /// The limit of a teleport's range that a point is past, if any.
    pub fn exceeded_limit(&self, point: Vec3) -> Option<RangeLimit> {
        let limits = &self.rules.teleport;
        let rise = point.y - self.thrower.feet_y;
        if horizontal_distance(self.thrower.head, point) > limits.max_distance {
            Some(RangeLimit::Distance)
        } else if rise > limits.max_rise + HEIGHT_EPSILON {
            Some(RangeLimit::Rise)
        } else if -rise > limits.max_drop + HEIGHT_EPSILON {
            Some(RangeLimit::Drop)
        } else {
            None
        }
    }

    pub fn landing_rules(&self) -> LandingRules<'_> {
        LandingRules::for_throw(&self.body, self)
    }

    /// The detour from the arc to `feet`: up if need be, then horizontal, then down.
    fn detour_to(&self, feet: Vec3) -> Detour {
        let height = self.approach.y.max(feet.y + DETOUR_CLEARANCE);
        Detour {
            start_time: self.approach_time,
            onto_ladder: None,
            up: self.approach.with_y(height),
        }
    }

    pub fn landing_on_contact(&self) -> Landing {
        Landing {
            feet: self.contact.point,
            normal: self.contact.normal,
            facing: None,
            contact: self.contact,
            detour: None,
        }
    }

    pub fn landing_by_detour(&self, feet: Vec3, normal: Vec3, facing: Option<f32>) -> Landing {
        Landing {
            feet,
            normal,
            facing,
            contact: self.contact,
            detour: Some(self.detour_to(feet)),
        }
    }
}

impl Throw for ThrowContext<'_> {
    fn waived(&self) -> &[Rule] {
        self.thrower.waived
    }

    fn arc_filter(&self) -> Filter {
        self.probe.filter()
    }

    fn is_in_range(&self, feet: Vec3) -> bool {
        self.exceeded_limit(feet).is_none()
    }

    fn is_detour_clear(&self, feet: Vec3) -> bool {
        let detour = self.detour_to(feet);
        let (up, over) = (detour.up, detour.over(feet));
        // The feet and the ground that they are on have each been rounded.
        let just_above = feet + Vec3::Y * (PROBE_MARGIN + 2.0 * rounding_error(feet, 0.0));
        self.body.is_clear(up, over)
            && self.body.is_clear(over, just_above)
            && self.body.is_clear(self.approach, up)
    }

    fn is_detour_wide_enough(&self, feet: Vec3) -> bool {
        let detour = self.detour_to(feet);
        let (up, over) = (detour.up, detour.over(feet));
        let mut probe = self.probe;
        probe.sweep_segment(self.approach, up)
            && probe.sweep_segment(up, over)
            && probe.sweep_segment(over, feet + Vec3::Y * DETOUR_CLEARANCE)
    }
}
