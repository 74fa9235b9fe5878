//! The one predicate for "may a body land here?".
//!
//! To add a rule, add it to [`Rule`] and to [`LandingRules::passes`]. It then holds for throws,
//! assist, the overview, anchors, starts, rescues, the undo history and the audit, until a caller
//! waives it by name.

use std::cell::Cell;

use glam::Vec3;

use super::verdict::Refusal;
use crate::body::{Body, Surroundings, footing};
use crate::world::{Filter, Hit};

/// Declares the rules, their order and their refusals from one list.
macro_rules! rules {
    ($($(#[$doc:meta])* $rule:ident => $refusal:ident,)*) => {
        /// One condition that a landing must meet. They are tested in this order.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Rule {
            $($(#[$doc])* $rule,)*
        }

        impl Rule {
            const ALL: &[Self] = &[$(Self::$rule,)*];

            /// What the player is told of a landing that breaks this rule.
            pub fn refusal(self) -> Refusal {
                match self {
                    $(Self::$rule => Refusal::$refusal,)*
                }
            }
        }
    };
}

rules! {
    /// The ground is not marked `noteleport`.
    Permitted => Forbidden,
    /// The feet are within the throw's limits of distance, rise and drop.
    InRange => TooFar,
    /// The ground is no steeper than `body.max_slope`.
    Slope => TooSteep,
    /// The body's capsule touches nothing.
    Clearance => NoRoom,
    /// No other ground lies within a step over the feet. The capsule floats too high to notice it,
    /// so on top of a wall, under a thin roof, it would be clear on the other side of that.
    Uncovered => NoRoom,
    /// Nothing solid is across the detour from the throw's arc to the feet.
    ClearDetour => NoRoom,
    /// The ground reaches under the whole foot.
    Footing => NoFooting,
    /// The detour passes through no slit. This test is slow.
    WideDetour => NoRoom,
    /// The feet are not inside a solid object. This test is slow.
    OutsideSolids => NoRoom,
}

/// The waivers for a place that the player has walked to, or that an author has put them on. It may
/// be ground that can only be walked to, or a room that is a cube with its faces outward.
pub const STANDING_WAIVERS: &[Rule] = &[Rule::Permitted, Rule::Uncovered, Rule::OutsideSolids];

/// The place that is tested.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    feet: Vec3,
    normal: Vec3,
    hit: Option<&'a Hit>,
}

impl Site<'_> {
    /// A site that no cast has hit. Its marks are unknown, so it breaks [`Rule::Permitted`].
    pub fn new(feet: Vec3, normal: Vec3) -> Self {
        Self {
            feet,
            normal,
            hit: None,
        }
    }
}

impl<'a> From<&'a Hit> for Site<'a> {
    fn from(hit: &'a Hit) -> Self {
        Self {
            feet: hit.point,
            normal: hit.normal,
            hit: Some(hit),
        }
    }
}

/// What the rules ask of the throw that leads to a site.
pub trait Throw {
    /// The rules that are waived for every site of this throw.
    fn waived(&self) -> &[Rule];
    /// The filter for what stops the arc.
    fn arc_filter(&self) -> Filter;
    fn is_in_range(&self, feet: Vec3) -> bool;
    fn is_detour_clear(&self, feet: Vec3) -> bool;
    fn is_detour_wide_enough(&self, feet: Vec3) -> bool;
}

/// The landing rules for one body, and for one throw if there is any. Without a throw there is no
/// range and no detour, so those rules hold.
pub struct LandingRules<'a> {
    body: &'a Body<'a>,
    throw: Option<&'a dyn Throw>,
    waived_by_throw: u32,
    /// The triangle that last blocked the body. In a search it usually rules out the next sites
    /// too, at the cost of one triangle test.
    last_obstacle: Cell<Option<[Vec3; 3]>>,
}

/// A bit mask of these rules.
#[inline]
fn mask_of(rules: &[Rule]) -> u32 {
    rules.iter().fold(0, |mask, &rule| mask | 1 << rule as u32)
}

impl<'a> LandingRules<'a> {
    pub fn new(body: &'a Body<'a>) -> Self {
        Self {
            body,
            throw: None,
            waived_by_throw: 0,
            last_obstacle: Cell::new(None),
        }
    }

    pub fn for_throw(body: &'a Body<'a>, throw: &'a dyn Throw) -> Self {
        Self {
            throw: Some(throw),
            waived_by_throw: mask_of(throw.waived()),
            ..Self::new(body)
        }
    }

    /// Tests every rule that is not `waived`, and fails with the first that the site breaks.
    #[inline]
    pub fn check<'s>(&self, site: impl Into<Site<'s>>, waived: &[Rule]) -> Result<(), Rule> {
        let site = site.into();
        let waived = mask_of(waived) | self.waived_by_throw;
        for &rule in Rule::ALL {
            if waived & mask_of(&[rule]) == 0 && !self.passes(rule, site) {
                return Err(rule);
            }
        }
        Ok(())
    }

    /// Whether the site meets every rule that is not `waived`.
    #[inline]
    pub fn allow<'s>(&self, site: impl Into<Site<'s>>, waived: &[Rule]) -> bool {
        self.check(site, waived).is_ok()
    }

    /// Tests one slow rule, which a search has waived until it had a result.
    pub fn meets<'s>(&self, site: impl Into<Site<'s>>, rule: Rule) -> bool {
        self.waived_by_throw & mask_of(&[rule]) != 0 || self.passes(rule, site.into())
    }

    #[inline(always)]
    fn passes(&self, rule: Rule, Site { feet, normal, hit }: Site) -> bool {
        let Self { body, throw, .. } = *self;
        match rule {
            Rule::Permitted => hit.is_some_and(|hit| !body.is_no_teleport(hit)),
            Rule::InRange => throw.is_none_or(|throw| throw.is_in_range(feet)),
            Rule::Slope => body.is_ground(normal),
            Rule::Clearance => self.has_clearance(feet),
            Rule::Uncovered => !self.is_covered(feet),
            Rule::ClearDetour => throw.is_none_or(|throw| throw.is_detour_clear(feet)),
            Rule::Footing => footing::has_footing(body, feet, normal),
            Rule::WideDetour => throw.is_none_or(|throw| throw.is_detour_wide_enough(feet)),
            Rule::OutsideSolids => !Surroundings::encloses_feet(body, feet),
        }
    }

    fn has_clearance(&self, feet: Vec3) -> bool {
        let last_obstacle = self.last_obstacle.get();
        let obstacle = self.body.obstacle_at(feet, last_obstacle);
        self.last_obstacle.set(obstacle.or(last_obstacle));
        obstacle.is_none()
    }

    fn is_covered(&self, feet: Vec3) -> bool {
        let mut body = *self.body;
        // What the arc passes through, such as water, covers nothing.
        if let Some(arc_filter) = self.throw.map(Throw::arc_filter) {
            body.ground.layers = arc_filter.layers;
            body.ground.glass = arc_filter.glass;
        }
        body.ground_above(feet).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::{BodySettings, LevelSettings};
    use crate::world::test_scene::{add_block, floor, floor_with};
    use crate::world::{NodeOptions, World, WorldBuilder};

    /// A throw that breaks one of the rules that ask it.
    struct FaultyThrow {
        breaks: Rule,
        waived: &'static [Rule],
    }

    impl Throw for FaultyThrow {
        fn waived(&self) -> &[Rule] {
            self.waived
        }

        fn arc_filter(&self) -> Filter {
            Filter::ALL
        }

        fn is_in_range(&self, _: Vec3) -> bool {
            self.breaks != Rule::InRange
        }

        fn is_detour_clear(&self, _: Vec3) -> bool {
            self.breaks != Rule::ClearDetour
        }

        fn is_detour_wide_enough(&self, _: Vec3) -> bool {
            self.breaks != Rule::WideDetour
        }
    }

    fn body_in(world: &World) -> Body<'_> {
        let size = BodySettings {
            max_slope_degrees: 20.0,
            ..BodySettings::default()
        };
        Body::new(world, &size, &LevelSettings::default())
    }

    fn ground_at(body: &Body, feet: Vec3) -> Hit {
        let [above, below] = [0.01, -0.01].map(|y| feet + Vec3::Y * y);
        body.obstacle_between(above, below).unwrap()
    }

    /// A world, and feet in it that break only this rule, given a [`FaultyThrow`] that does too.
    fn breaking(rule: Rule) -> (WorldBuilder, Vec3) {
        let beside = |block| (floor_with(&[block]), Vec3::ZERO);
        match rule {
            Rule::InRange | Rule::ClearDetour | Rule::WideDetour => (floor(), Vec3::ZERO),
            Rule::Permitted => {
                let mut scene = floor();
                let pond = NodeOptions::named("Pond").no_teleport();
                add_block(&mut scene, [[-1.0, 0.0, -1.0], [1.0, 0.1, 1.0]], pond);
                (scene, Vec3::Y * 0.1)
            }
            Rule::Slope => {
                // A strip of 25 degrees, so low that the floor round it gives footing.
                let mut scene = floor();
                let rise = 0.01 * 25f32.to_radians().tan();
                let corners = [
                    (-0.01, 0.02 - rise, -1.0),
                    (-0.01, 0.02 - rise, 1.0),
                    (0.01, 0.02 + rise, 0.0),
                ];
                let mesh = scene
                    .add_mesh(&corners.map(Vec3::from), &[[0, 1, 2]])
                    .unwrap();
                scene.add_node(mesh, NodeOptions::named("Strip")).unwrap();
                (scene, Vec3::Y * 0.02)
            }
            Rule::Clearance => beside([[0.2, 0.0, -1.0], [1.0, 3.0, 1.0]]),
            Rule::Uncovered => beside([[-1.0, 0.2, -1.0], [1.0, 0.25, 1.0]]),
            Rule::Footing => (floor(), Vec3::X * 39.95),
            Rule::OutsideSolids => beside([[-1.0, -0.5, -1.0], [1.0, 3.0, 1.0]]),
        }
    }

    fn check_site_that_breaks(rule: Rule, waived: &[Rule]) -> Result<(), Rule> {
        let (scene, feet) = breaking(rule);
        let world = scene.build();
        let body = body_in(&world);
        let throw = FaultyThrow {
            breaks: rule,
            waived: &[],
        };
        LandingRules::for_throw(&body, &throw).check(&ground_at(&body, feet), waived)
    }

    #[test]
    fn open_ground_meets_every_rule() {
        let world = floor().build();
        let body = body_in(&world);
        assert_eq!(
            LandingRules::new(&body).check(&ground_at(&body, Vec3::ZERO), &[]),
            Ok(())
        );
    }

    #[test]
    fn each_rule_refuses_a_site_that_breaks_it() {
        for &rule in Rule::ALL {
            assert_eq!(check_site_that_breaks(rule, &[]), Err(rule));
        }
    }

    #[test]
    fn each_rule_can_be_waived() {
        for &rule in Rule::ALL {
            assert_eq!(check_site_that_breaks(rule, &[rule]), Ok(()), "{rule:?}");
        }
    }

    #[test]
    fn each_rule_holds_when_all_others_are_waived() {
        for &rule in Rule::ALL {
            let others = Vec::from_iter(Rule::ALL.iter().copied().filter(|&other| other != rule));
            assert_eq!(check_site_that_breaks(rule, &others), Err(rule));
        }
    }

    #[test]
    fn a_throw_waives_a_rule_for_the_single_test_too() {
        let world = floor().build();
        let body = body_in(&world);
        let ground = ground_at(&body, Vec3::ZERO);
        for waived in [&[][..], &[Rule::WideDetour]] {
            let throw = FaultyThrow {
                breaks: Rule::WideDetour,
                waived,
            };
            let rules = LandingRules::for_throw(&body, &throw);
            assert_eq!(rules.meets(&ground, Rule::WideDetour), !waived.is_empty());
        }
    }

    #[test]
    fn a_site_whose_marks_are_unknown_is_not_permitted() {
        let world = floor().build();
        let site = Site::new(Vec3::ZERO, Vec3::Y);
        assert_eq!(
            LandingRules::new(&body_in(&world)).check(site, &[]),
            Err(Rule::Permitted)
        );
    }

    #[test]
    fn the_last_obstacle_blocks_only_the_sites_that_it_touches() {
        let world = breaking(Rule::Clearance).0.build();
        let body = body_in(&world);
        let rules = LandingRules::new(&body);
        let allowed =
            [0.0, -0.04, -0.06, 0.0].map(|x| rules.allow(&ground_at(&body, Vec3::X * x), &[]));
        assert_eq!(allowed, [false, false, true, false]);
    }
}
