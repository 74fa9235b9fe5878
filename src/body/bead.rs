//! Slits: gaps under 5 cm, which a thin line passes and nobody should.
//!
//! A bead of that width is drawn along the line. It rolls round an edge that the line brushes, and
//! waits outside a crack that the line ends in. If the line comes out where the bead can't follow,
//! it has gone through a slit.

use glam::Vec3;

use crate::math::rounding_near;
use crate::world::{Capsule, Cutouts, Filter, NavMeshes, Parabola, World};

/// It is pushed this much clear of what it touches, and may come as much nearer while it glides.
const GIVE: f32 = 1e-4;
/// Its moves are so short that it can't hop through a gap of 48 mm in a sheet.
const STRIDE: f32 = 0.008;
const LONGEST_MOVE: f32 = 0.01;
/// A line that is farther than this into a crack has gone through a slit, wherever it ends.
const DEEPEST_CRACK: f32 = 0.1;
/// Pushing it off one side may push it into another. In a corner it settles within these rounds.
const MOST_PUSHES: usize = 8;
/// It never does between sides that are within 45 degrees of facing each other.
const HOPELESS: f32 = -0.7;
/// Within 25 degrees, the line is right between them.
const OPPOSITE: f32 = -0.9;
/// Enough strides to get out of a crack and round an edge.
const MOST_ROLLS: usize = 32;
/// A stride that moves it by less than this has found no way on.
const AT_REST: f32 = 5e-5;
/// Bounds the work on a line that scrapes along for more than 15 m, which counts as a slit.
const MOST_STRIDES: usize = 2000;
/// Where numbers are rounded by more than this, about 10 km out, no slit can be measured.
const COARSEST: f32 = 0.002;

#[derive(Clone, Copy)]
pub struct Bead<'a> {
    world: &'a World,
    filter: Filter,
    /// `None` while a line that began in a crack is still in it.
    centre: Option<Vec3>,
    /// It is where the line has got to, and not waiting outside a crack.
    is_with_the_line: bool,
}

/// What there is for the bead at a point of the line.
#[derive(Clone, Copy, PartialEq)]
enum Room {
    /// Beside the point, or on it, where it touches nothing.
    At(Vec3),
    /// The point is between two sides that are too close together.
    Pinched,
    /// It is in some other tight place.
    Cramped,
}

/// The line went through a slit, just after this time.
pub struct Snag {
    pub t: f32,
}

impl<'a> Bead<'a> {
    /// A gap of exactly 5 cm lets it pass.
    pub const RADIUS: f32 = 0.025 - 2.0 * GIVE;

    pub fn at(world: &'a World, filter: Filter, point: Vec3) -> Self {
        let mut bead = Self {
            world,
            filter,
            centre: None,
            is_with_the_line: false,
        }
        .meeting(filter);
        bead.follow(point, bead.room_at(point));
        bead
    }

    /// From here on it meets what a cast with this filter does, less what is only ground to that.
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

    fn room_at(&self, point: Vec3) -> Room {
        let rounding = rounding_near(point, 0.0);
        if rounding > COARSEST {
            return Room::At(point);
        }
        let radius = Self::RADIUS - rounding;
        let mut centre = point;
        let mut last_push = Vec3::ZERO;
        for pushes in 0..=MOST_PUSHES {
            let Some(touch) = self
                .world
                .deepest(Capsule::ball(centre, radius), self.filter)
            else {
                // A second push may have taken it through something.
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
            let turn = touch.normal.dot(last_push);
            if pushes == 1 && turn < OPPOSITE {
                return Room::Pinched;
            }
            if turn < HOPELESS {
                break;
            }
            last_push = touch.normal;
            centre += touch.normal * (Self::RADIUS + GIVE - touch.distance);
        }
        Room::Cramped
    }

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

    /// Takes the line's next point, and the room there. Returns false if that is beyond a slit.
    fn follow(&mut self, point: Vec3, room: Room) -> bool {
        self.is_with_the_line = false;
        let Room::At(room) = room else {
            return self
                .centre
                .is_none_or(|centre| centre.distance(point) <= DEEPEST_CRACK);
        };
        if self.centre.is_none_or(|centre| self.can_roll(centre, room)) {
            self.centre = Some(room);
            self.is_with_the_line = true;
        }
        self.is_with_the_line
    }

    /// Moves it beside the path, from the time `t` on, for as long as nothing is near. Returns when
    /// that was, unless it got to the `end`.
    fn glide(&mut self, path: &Parabola, t: f32, end: f32) -> Option<f32> {
        let centre = self.centre.as_mut()?;
        let rounding = rounding_near(*centre, 0.0);
        let beside = Parabola::new(*centre, path.velocity_at(t), path.gravity);
        let mut near = None;
        if rounding <= COARSEST {
            near = self
                .world
                .first_near(&beside, end - t, self.filter, Self::RADIUS - rounding);
        }
        *centre = beside.position_at(near.unwrap_or(end - t));
        Some(t + near?)
    }

    /// Draws it along a path that begins where the last one ended, until the time `end`.
    pub fn thread(&mut self, path: &Parabola, end: f32) -> Result<(), Snag> {
        let mut t = 0.0;
        let mut last_together = None;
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
                last_together = Some(t);
            }
            // A path that stands still at its apex soon falls by a stride all the same.
            let speed = path.velocity_at(t).length() + (path.gravity.abs() * STRIDE).sqrt();
            t = (t + STRIDE / speed).min(end);
            let point = path.position_at(t);
            let room = self.room_at(point);
            // Near the end of a slit the bead could go round it, but the line has not. One that
            // began in a crack may back out of it.
            was_pinched |= room == Room::Pinched && last_together.is_some();
            if was_pinched && matches!(room, Room::At(_)) || !self.follow(point, room) {
                break;
            }
        }
        Err(Snag {
            t: last_together.unwrap_or(0.0),
        })
    }

    /// Draws it along a straight line that begins where the last one ended.
    pub fn passes(&mut self, from: Vec3, to: Vec3) -> bool {
        from == to
            || self
                .thread(&Parabola::new(from, to - from, 0.0), 1.0)
                .is_ok()
    }
}
