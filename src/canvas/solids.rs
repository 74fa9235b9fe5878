//! Tubes and solids of revolution, with their shading baked into their vertex colours.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3};

use super::{Canvas, Corner, Projection};

const TUBE_SIDES: usize = 8;
const LATHE_SIDES: usize = 14;
/// The brightness of a tube's rim, and how much brighter its middle is. The dark rim shows against
/// any background.
const RIM: f32 = 0.1;
const CORE: f32 = 0.95;
/// The brightness of a solid's side that faces away from the light, and how much brighter the side
/// is that faces it.
const SHADE: f32 = 0.22;
const LIT: f32 = 0.85;

/// One cross-section of a tube.
#[derive(Clone, Copy)]
struct Hoop {
    centre: Vec3,
    along: Vec3,
    side: Vec3,
    corners: [Corner; TUBE_SIDES],
}

fn direction(from: Vec3, to: Vec3) -> Vec3 {
    (to - from).normalize_or_zero()
}

fn round(step: usize, steps: usize) -> Vec2 {
    Vec2::from_angle((step % steps) as f32 / steps as f32 * TAU)
}

impl Canvas {
    /// Draws a smooth tube through points, each with its radius.
    pub fn tube(&mut self, points: impl IntoIterator<Item = (Vec3, f32)>, colour: Vec3) {
        let mut points = points.into_iter().peekable();
        let mut last: Option<Hoop> = None;
        while let Some((centre, radius)) = points.next() {
            let to_next = points
                .peek()
                .map_or(Vec3::ZERO, |(next, _)| direction(centre, *next));
            let tangent;
            let normal;
            if let Some(last) = &last {
                tangent = (direction(last.centre, centre) + to_next).normalize_or(last.along);
                // The frame is parallel-transported from section to section, so that the tube never
                // twists.
                normal = Quat::from_rotation_arc(last.along, tangent) * last.side;
            } else {
                tangent = to_next.normalize_or(Vec3::Y);
                normal = tangent.any_orthonormal_vector();
            }
            let to_camera = direction(centre, self.eye)
                .reject_from_normalized(tangent)
                .normalize_or_zero();
            let vertices = std::array::from_fn(|step| {
                let on_circle = round(step, TUBE_SIDES);
                let radial = normal * on_circle.x + tangent.cross(normal) * on_circle.y;
                let brightness = RIM + CORE * radial.dot(to_camera).powi(2);
                Corner::solid(centre + radial * radius, (colour * brightness).extend(1.0))
            });
            if let Some(Hoop {
                corners: before, ..
            }) = last
            {
                for step in 0..TUBE_SIDES {
                    let next = (step + 1) % TUBE_SIDES;
                    self.quad(
                        self.solids,
                        Projection::World,
                        [before[step], before[next], vertices[next], vertices[step]],
                    );
                }
            }
            last = Some(Hoop {
                centre,
                along: tangent,
                side: normal,
                corners: vertices,
            });
        }
    }

    /// Draws a solid of revolution from `base` along `axis`, whose length scales it. The profile is
    /// pairs of a distance along the axis and a radius.
    pub fn lathe(&mut self, base: Vec3, axis: Vec3, profile: &[(f32, f32)], colour: Vec3) {
        let scale = axis.length();
        let along = axis.normalize_or(Vec3::Y);
        let (x, y) = along.any_orthonormal_pair();
        let light = (direction(base, self.eye) + Vec3::Y).normalize_or(Vec3::Y);
        for &[from, to] in profile.array_windows() {
            let corner = |(distance, radius): (f32, f32), step: usize| {
                let on_circle = round(step, LATHE_SIDES);
                let radial = x * on_circle.x + y * on_circle.y;
                let normal =
                    (radial * (to.0 - from.0) + along * (from.1 - to.1)).normalize_or_zero();
                let brightness = SHADE + LIT * (0.5 + 0.5 * normal.dot(light)).powi(3);
                Corner::solid(
                    base + axis * distance + radial * radius * scale,
                    (colour * brightness).extend(1.0),
                )
            };
            for step in 0..LATHE_SIDES {
                let corners = [
                    corner(from, step),
                    corner(from, step + 1),
                    corner(to, step + 1),
                    corner(to, step),
                ];
                self.quad(self.solids, Projection::World, corners);
            }
        }
    }
}
