//! Finds slits: gaps under 5 cm, which a ray passes and a player should not.
//!
//! A sphere of that width, the gap probe, is swept along the line. It rolls round an edge that the
//! line grazes, and waits outside a crack that the line ends in. If the line comes out where the
//! probe can't follow, it has gone through a slit.

use glam::Vec3;

use crate::math::rounding_error;
use crate::world::{Capsule, Cutouts, Filter, NavMeshes, Parabola, World};

/// The probe is pushed this far clear of what it touches, and may come this much nearer during a
/// sweep.
const CONTACT_TOLERANCE: f32 = 1e-4;
/// The probe's steps are so short that it can't tunnel through a gap of 48 mm in a sheet.
const STEP_LENGTH: f32 = 0.008;
const MAX_STEP_DISPLACEMENT: f32 = 0.01;
/// A line that is farther than this into a crack has gone through a slit, wherever it ends.
const MAX_CRACK_DEPTH: f32 = 0.1;
/// Pushing the probe off one side may push it into another. In a corner it settles within this many
/// iterations.
const MAX_DEPENETRATION_ITERATIONS: usize = 8;
/// Depenetration never settles between sides that are within 45 degrees of facing each other. This
/// is the cosine between their normals.
const COS_NO_CONVERGENCE: f32 = -0.7;
/// If two sides are within 25 degrees of facing each other, the line is right between them.
const COS_OPPOSITE_SIDES: f32 = -0.9;
/// Enough steps to get out of a crack and round an edge.
const MAX_ROLL_STEPS: usize = 32;
/// A step that moves the probe by less than this is stuck.
const MIN_STEP_DISPLACEMENT: f32 = 5e-5;
/// This limit bounds the work on a line that scrapes along for more than 15 m, which counts as a
/// slit.
const MAX_SWEEP_STEPS: usize = 2000;
/// Where the rounding error is larger than this, about 10 km out, no slit can be measured.
const MAX_ROUNDING_ERROR: f32 = 0.002;

/// A sphere 5 cm across that follows a line, to find whether the line goes through a slit.
#[derive(Clone, Copy)]
pub struct GapProbe<'a> {
    world: &'a World,
    filter: Filter,
    /// The probe's centre, or `None` while a line that began in a crack is still in it.
    centre: Option<Vec3>,
    /// Whether the probe is where the line has got to, and not waiting outside a crack.
    is_on_line: bool,
}

/// Whether the probe fits at a point of the line.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    /// The probe touches nothing with its centre here, on the point or beside it.
    Free(Vec3),
    /// The point is between two sides that are too close together.
    Pinched,
    /// The point is in some other tight place.
    Cramped,
}

/// The line went through a slit, just after the time `t`.
pub struct Blocked {
    pub t: f32,
}

impl<'a> GapProbe<'a> {
    /// The probe's radius, with which a gap of exactly 5 cm lets it pass.
    pub const RADIUS: f32 = 0.025 - 2.0 * CONTACT_TOLERANCE;

    pub fn at(world: &'a World, filter: Filter, point: Vec3) -> Self {
        let mut probe = Self {
            world,
            filter,
            centre: None,
            is_on_line: false,
        }
        .with_filter(filter);
        probe.follow(point, probe.fit_at(point));
        probe
    }

    /// Makes the probe collide with what a cast with this filter hits, less what that cast hits
    /// only as ground.
    pub fn with_filter(self, mut filter: Filter) -> Self {
        filter.nav_meshes = NavMeshes::Ignored;
        if filter.cutouts != Cutouts::Solid {
            filter.cutouts = Cutouts::Ignored;
        }
        Self { filter, ..self }
    }

    pub fn filter(&self) -> Filter {
        self.filter
    }

    pub fn is_on_line(&self) -> bool {
        self.is_on_line
    }

    /// Depenetrates the probe, starting from `point`.
    fn fit_at(&self, point: Vec3) -> Fit {
        let rounding = rounding_error(point, 0.0);
        if rounding > MAX_ROUNDING_ERROR {
            return Fit::Free(point);
        }
        let radius = Self::RADIUS - rounding;
        let mut centre = point;
        let mut last_normal = Vec3::ZERO;
        for pushes in 0..=MAX_DEPENETRATION_ITERATIONS {
            let Some(penetration) = self
                .world
                .deepest_penetration(Capsule::sphere(centre, radius), self.filter)
            else {
                // A second push may have taken the probe through something.
                if pushes < 2
                    || self
                        .world
                        .cast_segment(point, centre, self.filter)
                        .is_none()
                {
                    return Fit::Free(centre);
                }
                break;
            };
            let cos_turn = penetration.normal.dot(last_normal);
            if pushes == 1 && cos_turn < COS_OPPOSITE_SIDES {
                return Fit::Pinched;
            }
            if cos_turn < COS_NO_CONVERGENCE {
                break;
            }
            last_normal = penetration.normal;
            centre +=
                penetration.normal * (Self::RADIUS + CONTACT_TOLERANCE - penetration.distance);
        }
        Fit::Cramped
    }

    /// Whether the probe can get from one centre to another in short steps, depenetrating after
    /// each.
    fn can_roll(&self, mut from: Vec3, to: Vec3) -> bool {
        if rounding_error(to, 0.0) > MAX_ROUNDING_ERROR {
            return true;
        }
        for _ in 0..MAX_ROLL_STEPS {
            if from.distance(to) <= MAX_STEP_DISPLACEMENT {
                return true;
            }
            match self.fit_at(from.move_towards(to, STEP_LENGTH)) {
                Fit::Free(next)
                    if (MIN_STEP_DISPLACEMENT..=MAX_STEP_DISPLACEMENT)
                        .contains(&next.distance(from)) =>
                {
                    from = next
                }
                _ => return false,
            }
        }
        false
    }

    /// Moves the probe to the line's next point, given its fit there. Returns false if that point
    /// is beyond a slit.
    fn follow(&mut self, point: Vec3, fit: Fit) -> bool {
        self.is_on_line = false;
        let Fit::Free(fit) = fit else {
            return self
                .centre
                .is_none_or(|centre| centre.distance(point) <= MAX_CRACK_DEPTH);
        };
        if self.centre.is_none_or(|centre| self.can_roll(centre, fit)) {
            self.centre = Some(fit);
            self.is_on_line = true;
        }
        self.is_on_line
    }

    /// Moves the probe parallel to the path, from the time `t` on, for as long as nothing is near.
    /// Returns the time at which it stopped, or `None` if it got to the `end`.
    fn advance_in_open(&mut self, path: &Parabola, t: f32, end: f32) -> Option<f32> {
        let centre = self.centre.as_mut()?;
        let rounding = rounding_error(*centre, 0.0);
        let parallel = Parabola::new(*centre, path.velocity_at(t), path.gravity);
        let mut approach_time = None;
        if rounding <= MAX_ROUNDING_ERROR {
            approach_time = self.world.sphere_cast_time(
                &parallel,
                end - t,
                self.filter,
                Self::RADIUS - rounding,
            );
        }
        *centre = parallel.position_at(approach_time.unwrap_or(end - t));
        Some(t + approach_time?)
    }

    /// Sweeps the probe along a path that begins where the last one ended, until the time `end`.
    pub fn sweep_parabola(&mut self, path: &Parabola, end: f32) -> Result<(), Blocked> {
        let mut t = 0.0;
        let mut last_on_line = None;
        let mut was_pinched = false;
        for _ in 0..MAX_SWEEP_STEPS {
            if t >= end {
                return Ok(());
            }
            if self.is_on_line {
                let Some(stopped) = self.advance_in_open(path, t, end) else {
                    return Ok(());
                };
                t = stopped;
                last_on_line = Some(t);
            }
            // A path that stands still at its apex soon falls by a step all the same.
            let speed = path.velocity_at(t).length() + (path.gravity.abs() * STEP_LENGTH).sqrt();
            t = (t + STEP_LENGTH / speed).min(end);
            let point = path.position_at(t);
            let fit = self.fit_at(point);
            // Near the end of a slit the probe could go round it, but the line has not. A line that
            // began in a crack may back out of it.
            was_pinched |= fit == Fit::Pinched && last_on_line.is_some();
            if was_pinched && matches!(fit, Fit::Free(_)) || !self.follow(point, fit) {
                break;
            }
        }
        Err(Blocked {
            t: last_on_line.unwrap_or(0.0),
        })
    }

    /// Sweeps the probe along a segment that begins where the last path ended. Returns false if it
    /// goes through a slit.
    pub fn sweep_segment(&mut self, from: Vec3, to: Vec3) -> bool {
        from == to
            || self
                .sweep_parabola(&Parabola::new(from, to - from, 0.0), 1.0)
                .is_ok()
    }
}
