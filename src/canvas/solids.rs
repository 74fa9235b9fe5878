//! Round things: tubes and solids of revolution, with their shading in their vertices.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3};

use super::{Canvas, Corner, Projection};

const TUBE_SIDES: usize = 8;
const LATHE_SIDES: usize = 14;
/// The brightness of a tube's rim, and what its middle has more. The dark rim shows against any
/// background.
const RIM: f32 = 0.1;
const CORE: f32 = 0.95;
/// The same for the sides of a solid that face away from the light and towards it.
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
    /// A smooth tube through points, each with its radius.
    pub fn tube(&mut self, points: impl IntoIterator<Item = (Vec3, f32)>, colour: Vec3) {
        let mut points = points.into_iter().peekable();
        let mut last: Option<Hoop> = None;
        while let Some((centre, radius)) = points.next() {
            let ahead = points
                .peek()
                .map_or(Vec3::ZERO, |(next, _)| direction(centre, *next));
            let along;
            let side;
            if let Some(last) = &last {
                along = (direction(last.centre, centre) + ahead).normalize_or(last.along);
                // Carried along from section to section, so that the tube never twists.
                side = Quat::from_rotation_arc(last.along, along) * last.side;
            } else {
                along = ahead.normalize_or(Vec3::Y);
                side = along.any_orthonormal_vector();
            }
            let to_eye = direction(centre, self.eye)
                .reject_from_normalized(along)
                .normalize_or_zero();
            let corners = std::array::from_fn(|step| {
                let turn = round(step, TUBE_SIDES);
                let out = side * turn.x + along.cross(side) * turn.y;
                let brightness = RIM + CORE * out.dot(to_eye).powi(2);
                Corner::solid(centre + out * radius, (colour * brightness).extend(1.0))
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
                        [before[step], before[next], corners[next], corners[step]],
                    );
                }
            }
            last = Some(Hoop {
                centre,
                along,
                side,
                corners,
            });
        }
    }

    /// A solid of revolution from `base` along `axis`. The outline is pairs of a distance along it
    /// and a radius.
    pub fn lathe(&mut self, base: Vec3, axis: Vec3, outline: &[(f32, f32)], colour: Vec3) {
        let scale = axis.length();
        let along = axis.normalize_or(Vec3::Y);
        let (x, y) = along.any_orthonormal_pair();
        let light = (direction(base, self.eye) + Vec3::Y).normalize_or(Vec3::Y);
        for &[from, to] in outline.array_windows() {
            let corner = |(distance, radius): (f32, f32), step: usize| {
                let turn = round(step, LATHE_SIDES);
                let out = x * turn.x + y * turn.y;
                let normal = (out * (to.0 - from.0) + along * (from.1 - to.1)).normalize_or_zero();
                let brightness = SHADE + LIT * (0.5 + 0.5 * normal.dot(light)).powi(3);
                Corner::solid(
                    base + axis * distance + out * radius * scale,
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
