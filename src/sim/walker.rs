//! Moves the body: along the ground, up steps, along walls, and down through the air.
//!
//! The capsule floats a step's height over the feet, so it is cast only against walls, and the ground is found by
//! probing down.

use arrayvec::ArrayVec;
use glam::{Vec3, Vec3Swizzles};

use super::body::Body;
use super::footing::{Slab, Spot};
use super::motion::along_slope;
use crate::math::{flat, plan_distance, raised};
use crate::world::Capsule;

const GRAVITY: f32 = 9.81;
const TERMINAL_SPEED: f32 = 40.0;
/// The gap kept from walls, so that rounding never turns resting into touching.
const SKIN: f32 = 0.002;
/// How far the head may be past an edge before the body follows it over.
const LEAN: f32 = 0.5;
/// Bounds the work of one call, whatever the frame's length or the jump in a pose.
const MOST_STRIDES: usize = 2000;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Walker {
    pub feet: Vec3,
    /// `None` in the air.
    pub ground: Option<Spot>,
    /// What holds the capsule up when it is wedged above any ground.
    pub wedge: Option<Spot>,
    fall_speed: f32,
    /// The height gained in sudden steps since this was last taken, which the eyes should catch up with slowly.
    pub stepped: f32,
}

enum Stride {
    Made(Vec3, Spot),
    OverEdge(Vec3),
    Blocked,
}

#[derive(Clone, Copy, PartialEq)]
enum Push {
    Sideways,
    AnyWay,
}

impl Body<'_> {
    /// Short enough that the capsule can't pass through anything, and that no stair tread is missed.
    fn stride(&self) -> f32 {
        (self.radius * 0.4).min(0.1)
    }

    /// Moves the feet by at most a stride, sliding along what the capsule meets. Also returns the last thing met.
    fn slide(&self, feet: Vec3, motion: Vec3, push: Push) -> Option<(Vec3, Option<Spot>)> {
        let rest = self.radius + SKIN;
        let capsule =
            Capsule { radius: rest - 0.1 * SKIN - 2e-7 * feet.abs().max_element().min(5e3), ..self.capsule(feet) };
        // Each wall is a normal, and the least that the motion must go along it.
        let mut walls = ArrayVec::<(Vec3, f32), 5>::new();
        let (mut allowed, mut met) = (motion, None);
        while let Some((travelled, wall)) = self.world.sweep(capsule, allowed, self.solid) {
            met = Some(Spot { point: wall.point, normal: wall.normal, node: wall.node });
            walls.try_push((wall.normal, rest - wall.distance + wall.normal.dot(travelled))).ok()?;
            for &(normal, least) in walls.iter().rev().cycle().take(8 * walls.len()) {
                let (way, short) =
                    (if push == Push::Sideways { flat(normal) } else { normal }, least - normal.dot(allowed));
                if short > 0.0 {
                    allowed += way * (short / way.length_squared().max(1e-3));
                }
            }
            if allowed.length() > motion.length() + 4.0 * SKIN {
                return None;
            }
        }
        Some((feet + allowed, met))
    }

    /// The ground under `feet`, from `above` over them to `below` under them. A narrow gap carries too.
    pub fn support(&self, feet: Vec3, above: f32, below: f32) -> Option<Spot> {
        let direct = self.ground_at(feet, above + 1e-3, below + 1e-3).map(Spot::from);
        let floor = direct.map_or(below, |ground| feet.y - ground.point.y - 0.03);
        if direct.is_some() && floor < 0.0 {
            return direct;
        }
        let gap = self.bridged(&Slab { above, below: floor, ..Slab::about(feet, Vec3::Y, 0.0) });
        gap.map(|side| Spot { point: feet.with_y(side.point.y), ..side }).or(direct)
    }

    /// At the foot of a steep slope the feet pass its toe before the capsule touches it. They stay on the level of
    /// the ground that they left, rather than fall.
    fn wading(&self, feet: Vec3) -> Option<Spot> {
        self.world.cast_segment(feet + Vec3::Y * self.step, feet - Vec3::Y * 0.02, self.solid)?;
        let (ground, _) = self.nearest_ground(&Slab::about(feet, Vec3::Y, self.step), self.radius + self.step)?;
        Some(Spot { point: feet, normal: Vec3::Y, ..ground })
    }

    fn stride_from(&self, feet: Vec3, motion: Vec3) -> Stride {
        let mut motion = motion;
        // When a step up or down leaves no room, the second round slides at that new height.
        for _ in 0..2 {
            let Some((moved, _)) = self.slide(feet, motion, Push::Sideways) else { break };
            let reference = moved.with_y(feet.y);
            let reach = self.step + motion.y.abs();
            let found = self.support(reference, self.step, reach).or_else(|| self.wading(reference));
            let Some(ground) = found else {
                return if self.fits(reference) { Stride::OverEdge(reference) } else { Stride::Blocked };
            };
            let arrival = moved.with_y(ground.point.y);
            if (arrival.y - moved.y).abs() < SKIN / 2.0 || self.fits(arrival) && self.can_rise(moved, arrival.y) {
                return Stride::Made(arrival, ground);
            }
            if arrival.y < feet.y && self.fits(reference) {
                // The capsule rests on something beside the lower ground, and gravity will slide it off.
                return Stride::OverEdge(reference);
            }
            motion.y = (arrival.y - feet.y).clamp(-0.5 * self.radius, 0.5 * self.radius);
        }
        Stride::Blocked
    }

    /// A short body could step through a thin sheet without touching it before or after.
    fn can_rise(&self, feet: Vec3, to: f32) -> bool {
        let base = self.capsule(feet).base;
        (to - feet.y).abs() < self.radius || self.is_clear(base, base + Vec3::Y * (to - feet.y))
    }
}

impl Walker {
    /// Standing at `feet`, or falling from there.
    pub fn at(body: &Body, feet: Vec3) -> Self {
        Self { feet, ground: body.support(feet, 0.031, 0.031), wedge: None, fall_speed: 0.0, stepped: 0.0 }
    }

    pub fn raw_contact(&self) -> Option<Spot> {
        self.ground.or(self.wedge)
    }

    fn take(&mut self, stride: Stride, from: Spot) {
        match stride {
            Stride::Made(feet, ground) => {
                // What the slope explains of a change in height is no step.
                self.stepped += feet.y - self.feet.y;
                self.stepped += from.normal.xz().dot((feet - self.feet).xz()) / from.normal.y;
                (self.feet, self.ground) = (feet, Some(ground));
            }
            Stride::OverEdge(feet) => (self.feet, self.ground) = (feet, None),
            Stride::Blocked => {}
        }
    }

    fn drift(&mut self, body: &Body, motion: Vec3) {
        self.feet = body.slide(self.feet, motion, Push::Sideways).map_or(self.feet, |(feet, _)| feet);
    }

    /// Walks the length of the level `way` along the surface.
    pub fn walk(&mut self, body: &Body, way: Vec3) {
        let strides = ((way.length() / body.stride()).ceil() as usize).min(MOST_STRIDES);
        let part = (way / strides.max(1) as f32).clamp_length_max(body.stride());
        for _ in 0..strides {
            match self.ground {
                Some(ground) => self.take(body.stride_from(self.feet, along_slope(part, ground.normal)), ground),
                None => self.drift(body, part),
            }
        }
    }

    /// Keeps under `head` as far as the body could walk there. It stops at an edge until the head is well past it.
    pub fn follow(&mut self, body: &Body, head: Vec3) {
        for _ in 0..MOST_STRIDES {
            let (before, way) = (self.feet, flat(head - self.feet));
            if way.length() < 1e-4 + 2e-7 * head.abs().max_element() {
                return;
            }
            let part = way.clamp_length_max(body.stride());
            match self.ground {
                None => self.drift(body, part),
                Some(ground) => {
                    let on_slope = |part: Vec3| part.with_y(-ground.normal.dot(part) / ground.normal.y);
                    let mut stride = body.stride_from(before, on_slope(part).clamp_length_max(1.5 * body.stride()));
                    if let Stride::OverEdge(beyond) = stride {
                        let slab = Slab::about(beyond + Vec3::Y * on_slope(part).y, ground.normal, body.step);
                        let inward = body.nearest_ground(&slab, 2.0 * body.stride()).map(|(_, way)| way);
                        let brink =
                            inward.map_or(before, |way| beyond + raised(way + way.normalize_or_zero() * 5e-4, 0.0));
                        let gains = plan_distance(brink, head) < way.length() - 1e-3;
                        if gains || way.length() <= LEAN {
                            let along_edge = gains.then(|| body.stride_from(before, on_slope(flat(brink - before))));
                            stride = along_edge.filter(|s| matches!(s, Stride::Made(..))).unwrap_or(Stride::Blocked);
                        }
                    }
                    self.take(stride, ground);
                }
            }
            let gained = way.length() - plan_distance(self.feet, head);
            if gained < 0.05 * part.length() {
                // Without this a body that is held back would creep or tremble.
                if gained < 1e-5 && self.ground.is_some() && self.feet.y == before.y {
                    self.feet = before;
                }
                return;
            }
        }
    }

    /// Lets gravity act for `dt` seconds.
    pub fn fall(&mut self, body: &Body, dt: f32) {
        self.wedge = None;
        if self.ground.is_some() {
            self.fall_speed = 0.0;
            return;
        }
        let speed = (self.fall_speed + GRAVITY * dt).min(TERMINAL_SPEED);
        let mut left = 0.5 * (self.fall_speed + speed) * dt;
        self.fall_speed = speed;
        for _ in 0..MOST_STRIDES {
            let drop = left.min(body.stride());
            let found = body.support(self.feet, body.step, drop);
            if let Some(ground) = found.filter(|ground| body.fits(self.feet.with_y(ground.point.y))) {
                self.stepped += (ground.point.y - self.feet.y).max(0.0);
                (self.feet.y, self.ground, self.fall_speed) = (ground.point.y, Some(ground), 0.0);
                return;
            }
            let before = self.feet;
            let slid = body.slide(before, Vec3::NEG_Y * drop, Push::AnyWay);
            let (feet, met) = slid.unwrap_or_else(|| (before, self.nearest_touch(body)));
            if met.is_some() && feet.distance(before) < 0.05 * drop {
                // Sliding off a rounded edge starts slowly, so only a body that can't be nudged loose is wedged.
                let nudge = met.map_or(Vec3::ZERO, |met| flat(met.normal).normalize_or(Vec3::X)) * drop.min(0.02);
                let loosened = body.slide(before, nudge, Push::Sideways).filter(|(_, met)| met.is_none());
                match loosened {
                    Some((feet, _)) if met.is_some_and(|met| met.normal.y > 0.99) => self.feet = feet,
                    _ => self.wedge = met,
                }
                self.fall_speed = self.fall_speed.min(1.0);
                return;
            }
            self.feet = feet;
            left -= drop;
            if left <= 0.0 {
                return;
            }
        }
    }

    fn nearest_touch(&self, body: &Body) -> Option<Spot> {
        let wider = Capsule { radius: body.radius + body.stride(), ..body.capsule(self.feet) };
        body.world.deepest(wider, body.solid).map(|near| Spot {
            point: near.point,
            normal: near.normal,
            node: near.node,
        })
    }
}
