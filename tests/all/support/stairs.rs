//! Flights of stairs: building them, and recognising them by brute force.

use arcstep::glam::{DVec3, Quat, Vec3, Vec3Swizzles, vec3};

use super::brute_force::{self, Triangle};
use super::writer::Shape;

/// A straight flight that rises along +X from x = 0.
#[derive(Clone, Copy, Debug)]
pub struct Flight {
    pub degrees: f32,
    pub rise: f32,
    /// The number of rises. The last one is up to the floor above, which is not part of the flight.
    pub count: u16,
    pub width: f32,
    pub is_open: bool,
}

impl Flight {
    pub fn going(&self) -> f32 {
        self.rise / self.degrees.to_radians().tan()
    }

    /// The edge of the floor above.
    pub fn top(&self) -> Vec3 {
        vec3(
            self.going() * f32::from(self.count - 1),
            self.rise * f32::from(self.count),
            0.0,
        )
    }

    pub fn tread_centres(&self) -> impl Iterator<Item = Vec3> {
        (1..self.count)
            .map(f32::from)
            .map(|step| vec3((step - 0.5) * self.going(), step * self.rise, 0.0))
    }

    pub fn shape(&self) -> Shape {
        let tread = |centre: Vec3| {
            let x = [-0.5, 0.5].map(|side| centre.x + side * self.going());
            let bottom = if self.is_open { centre.y - 0.04 } else { 0.0 };
            Shape::block(x, [bottom, centre.y], [-self.width / 2.0, self.width / 2.0])
        };
        self.tread_centres().map(tread).collect()
    }
}

/// The point of a spiral stair round the Y axis at this radius, and this many treads up from +X.
pub fn on_spiral(radius: f32, treads: f32) -> Vec3 {
    Quat::from_rotation_y(treads * 20f32.to_radians()) * Vec3::X * radius
}

/// A spiral stair of open treads that rise by 0.2 m, 0.8 m in radius, with its newel.
pub fn spiral(count: u16) -> Shape {
    let tread = |step: u16| {
        let step = f32::from(step);
        let corners = [
            (0.05, step),
            (0.8, step),
            (0.8, step + 1.0),
            (0.05, step + 1.0),
        ];
        let top =
            corners.map(|(radius, treads)| on_spiral(radius, treads).with_y(0.2 * (step + 1.0)));
        Shape::prism(&top, Vec3::NEG_Y * 0.04)
    };
    let newel = Shape::lathe(&[(0.06, 0.0), (0.06, 0.2 * f32::from(count) + 1.0)], 12);
    (0..count).map(tread).chain([newel]).collect()
}

/// The heights of the level surfaces along a line through the feet, a centimetre apart, found by
/// following the ground step by step from there.
fn profile(level: &[Triangle], feet: DVec3, direction: DVec3) -> Vec<f64> {
    let follow = |sign: f64| {
        let mut y = feet.y;
        (1..=100).map(move |step| {
            let above = (feet + direction * sign * 0.01 * f64::from(step)).with_y(y + 0.36);
            let ground = brute_force::first_hit(level, above, DVec3::NEG_Y, 0.0, 0.72);
            y = ground.map_or(y, |(point, _)| point.y);
            y
        })
    };
    let mut heights = Vec::from_iter(follow(-1.0));
    heights.reverse();
    heights
        .into_iter()
        .chain([feet.y])
        .chain(follow(1.0))
        .collect()
}

/// Whether, along some line through the feet, the ground rises twice in a row by a step, no more
/// steeply than 61 degrees, and at most a tread and a half from the feet.
pub fn is_on_flight(triangles: &[Triangle], feet: DVec3) -> bool {
    let mut level = brute_force::overlapping_box(triangles, feet, DVec3::new(1.0, 1.2, 1.0));
    level.retain(|triangle| brute_force::normal(triangle).y.abs() > 0.94);
    // The last rise may be found only on a line that misses the feet, as beside the end of a flight.
    let starts = [DVec3::ZERO]
        .into_iter()
        .chain(brute_force::horizontal_directions(8));
    let starts = starts.filter_map(|offset| {
        let above = feet + offset * 0.35 + DVec3::Y * 0.36;
        Some(brute_force::first_hit(&level, above, DVec3::NEG_Y, 0.0, 0.72)?.0)
    });
    starts
        .flat_map(|start| {
            brute_force::horizontal_directions(24).map(move |direction| (start, direction))
        })
        .any(|(start, direction)| {
            let heights = profile(&level, start, direction);
            let risers = (0i32..)
                .zip(heights.array_windows())
                .filter(|(_, [low, high])| high - low > 0.05);
            let risers = Vec::from_iter(
                risers.map(|(at, [low, high])| (0.01 * f64::from(at - 100), high - low)),
            );
            risers.array_windows().any(|&[(first, _), (second, rise)]| {
                let going = second - first;
                first.abs().min(second.abs()) < 0.7 && going < 0.7 && rise <= 1.81 * (going + 0.01)
            })
        })
}

/// The triangles, less those of the treads: each reaches up to level ground that is under a pitch of
/// 61 degrees from one step over the feet.
pub fn without_treads(triangles: &[Triangle], feet: DVec3) -> Vec<Triangle> {
    let is_tread = |triangle: &&Triangle| {
        let top = triangle
            .iter()
            .map(|corner| corner.y)
            .fold(f64::MIN, f64::max);
        let nearest = brute_force::closest_point(triangle, feet + DVec3::Y * 0.6).with_y(top);
        let outward = (nearest - feet).with_y(0.0).normalize_or_zero();
        let highest = feet.y + 0.37 + 1.81 * (nearest - feet).xz().length();
        let behind = (nearest + outward * 0.01).with_y(top.midpoint(highest));
        top < highest
            && brute_force::ground_height(triangles, behind, (highest - top) / 2.0 + 0.02).is_some()
    };
    triangles
        .iter()
        .filter(|triangle| !is_tread(triangle))
        .copied()
        .collect()
}
