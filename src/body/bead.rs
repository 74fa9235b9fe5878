//! Finds slits: gaps under 5 cm, which a ray passes and a player should not.
//!
//! A sphere of that width, the gap probe, is swept along the line. It rolls round an edge that the
//! line grazes, and waits outside a crack that the line ends in. If the line comes out where the
//! probe can't follow, it has gone through a slit.

use glam::Vec3;

use crate::math::rounding_near;
use crate::world::{Capsule, Cutouts, Filter, NavMeshes, Parabola, World};

/// The probe is pushed this far clear of what it touches, and may come this much nearer during a
/// sweep.
const GIVE: f32 = 1e-4;
/// The probe's steps are so short that it can't tunnel through a gap of 48 mm in a sheet.
const STRIDE: f32 = 0.008;
const LONGEST_MOVE: f32 = 0.01;
/// A line that is farther than this into a crack has gone through a slit, wherever it ends.
const DEEPEST_CRACK: f32 = 0.1;
/// Pushing the probe off one side may push it into another. In a corner it settles within this many
/// iterations.
const MOST_PUSHES: usize = 8;
/// Depenetration never settles between sides that are within 45 degrees of facing each other. This
/// is the cosine between their normals.
const HOPELESS: f32 = -0.7;
/// If two sides are within 25 degrees of facing each other, the line is right between them.
const OPPOSITE: f32 = -0.9;
/// Enough steps to get out of a crack and round an edge.
const MOST_ROLLS: usize = 32;
/// A step that moves the probe by less than this is stuck.
const AT_REST: f32 = 5e-5;
/// This limit bounds the work on a line that scrapes along for more than 15 m, which counts as a
/// slit.
const MOST_STRIDES: usize = 2000;
/// Where the rounding error is larger than this, about 10 km out, no slit can be measured.
const COARSEST: f32 = 0.002;

/// A sphere 5 cm across that follows a line, to find whether the line goes through a slit.
#[derive(Clone, Copy)]
pub struct Bead<'a> {
    world: &'a World,
    filter: Filter,
    /// The probe's centre, or `None` while a line that began in a crack is still in it.
    centre: Option<Vec3>,
    /// Whether the probe is where the line has got to, and not waiting outside a crack.
    is_with_the_line: bool,
}

/// Whether the probe fits at a point of the line.
#[derive(Clone, Copy, PartialEq)]
enum Room {
    /// The probe touches nothing with its centre here, on the point or beside it.
    At(Vec3),
    /// The point is between two sides that are too close together.
    Pinched,
    /// The point is in some other tight place.
    Cramped,
}

/// The line went through a slit, just after the time `t`.
pub struct Snag {
    pub t: f32,
}

impl<'a> Bead<'a> {
    /// The probe's radius, with which a gap of exactly 5 cm lets it pass.
    pub const RADIUS: f32 = 0.025 - 2.0 * GIVE;

    pub fn at(world: &'a World, filter: Filter, point: Vec3) -> Self {
        let mut probe = Self {
            world,
            filter,
            centre: None,
            is_with_the_line: false,
        }
        .meeting(filter);
        probe.follow(point, probe.room_at(point));
        probe
    }

    /// Makes the probe collide with what a cast with this filter hits, less what that cast hits
    /// only as ground.
    pub fn meeting(self, mut filter: Filter) -> Self {
        filter.nav_meshes = NavMeshes::Unseen;
        if filter.cutouts != Cutouts::Solid {
            filter.cutouts = Cutouts::Unseen;
        }
        Self { filter, ..self }
    }

    pub fn filter(&self) -> Filter {
        self.filter
    }

    pub fn is_with_the_line(&self) -> bool {
        self.is_with_the_line
    }

    /// Depenetrates the probe, starting from `point`.
    fn room_at(&self, point: Vec3) -> Room {
        let rounding = rounding_near(point, 0.0);
        if rounding > COARSEST {
            return Room::At(point);
        }
        let radius = Self::RADIUS - rounding;
        let mut centre = point;
        let mut last_normal = Vec3::ZERO;
        for pushes in 0..=MOST_PUSHES {
            let Some(penetration) = self
                .world
                .deepest(Capsule::ball(centre, radius), self.filter)
            else {
                // A second push may have taken the probe through something.
                if pushes < 2
                    || self
                        .world
                        .cast_segment(point, centre, self.filter)
                        .is_none()
                {
                    return Room::At(centre);
                }
                break;
            };
            let cos_turn = penetration.normal.dot(last_normal);
            if pushes == 1 && cos_turn < OPPOSITE {
                return Room::Pinched;
            }
            if cos_turn < HOPELESS {
                break;
            }
            last_normal = penetration.normal;
            centre += penetration.normal * (Self::RADIUS + GIVE - penetration.distance);
        }
        Room::Cramped
    }

    /// Whether the probe can get from one centre to another in short steps, depenetrating after
    /// each.
    fn can_roll(&self, mut from: Vec3, to: Vec3) -> bool {
        if rounding_near(to, 0.0) > COARSEST {
            return true;
        }
        for _ in 0..MOST_ROLLS {
            if from.distance(to) <= LONGEST_MOVE {
                return true;
            }
            match self.room_at(from.move_towards(to, STRIDE)) {
                Room::At(next) if (AT_REST..=LONGEST_MOVE).contains(&next.distance(from)) => {
                    from = next
                }
                _ => return false,
            }
        }
        false
    }

    /// Moves the probe to the line's next point, given its fit there. Returns false if that point
    /// is beyond a slit.
    fn follow(&mut self, point: Vec3, fit: Room) -> bool {
        self.is_with_the_line = false;
        let Room::At(fit) = fit else {
            return self
                .centre
                .is_none_or(|centre| centre.distance(point) <= DEEPEST_CRACK);
        };
        if self.centre.is_none_or(|centre| self.can_roll(centre, fit)) {
            self.centre = Some(fit);
            self.is_with_the_line = true;
        }
        self.is_with_the_line
    }

    /// Moves the probe parallel to the path, from the time `t` on, for as long as nothing is near.
    /// Returns the time at which it stopped, or `None` if it got to the `end`.
    fn glide(&mut self, path: &Parabola, t: f32, end: f32) -> Option<f32> {
        let centre = self.centre.as_mut()?;
        let rounding = rounding_near(*centre, 0.0);
        let parallel = Parabola::new(*centre, path.velocity_at(t), path.gravity);
        let mut approach_time = None;
        if rounding <= COARSEST {
            approach_time =
                self.world
                    .first_near(&parallel, end - t, self.filter, Self::RADIUS - rounding);
        }
        *centre = parallel.position_at(approach_time.unwrap_or(end - t));
        Some(t + approach_time?)
    }

    /// Sweeps the probe along a path that begins where the last one ended, until the time `end`.
    pub fn thread(&mut self, path: &Parabola, end: f32) -> Result<(), Snag> {
        let mut t = 0.0;
        let mut last_on_line = None;
        let mut was_pinched = false;
        for _ in 0..MOST_STRIDES {
            if t >= end {
                return Ok(());
            }
            if self.is_with_the_line {
                let Some(stopped) = self.glide(path, t, end) else {
                    return Ok(());
                };
                t = stopped;
                last_on_line = Some(t);
            }
            // A path that stands still at its apex soon falls by a step all the same.
            let speed = path.velocity_at(t).length() + (path.gravity.abs() * STRIDE).sqrt();
            t = (t + STRIDE / speed).min(end);
            let point = path.position_at(t);
            let fit = self.room_at(point);
            // Near the end of a slit the probe could go round it, but the line has not. A line that
            // began in a crack may back out of it.
            was_pinched |= fit == Room::Pinched && last_on_line.is_some();
            if was_pinched && matches!(fit, Room::At(_)) || !self.follow(point, fit) {
                break;
            }
        }
        Err(Snag {
            t: last_on_line.unwrap_or(0.0),
        })
    }

    /// Sweeps the probe along a segment that begins where the last path ended. Returns false if it
    /// goes through a slit.
    pub fn passes(&mut self, from: Vec3, to: Vec3) -> bool {
        from == to
            || self
                .thread(&Parabola::new(from, to - from, 0.0), 1.0)
                .is_ok()
    }
}
