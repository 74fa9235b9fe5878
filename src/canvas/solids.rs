//! Tubes and solids of revolution, with their shading baked into their vertex colours.

use std::sync::LazyLock;

use glam::{Quat, Vec2, Vec3};

use super::{Canvas, PackedVertex, circle};

const TUBE_SIDES: usize = 8;
static TUBE_CIRCLE: LazyLock<[Vec2; TUBE_SIDES]> = LazyLock::new(circle);
static LATHE_CIRCLE: LazyLock<[Vec2; 14]> = LazyLock::new(circle);
/// The brightness of a tube's rim, and how much brighter its middle is. The dark rim shows against
/// any background.
const TUBE_RIM_BRIGHTNESS: f32 = 0.1;
const TUBE_CORE_BRIGHTNESS: f32 = 0.95;
/// The brightness of a solid's side that faces away from the light, and how much brighter the side
/// is that faces it.
const AMBIENT_BRIGHTNESS: f32 = 0.22;
const DIFFUSE_BRIGHTNESS: f32 = 0.85;

/// One cross-section of a tube.
#[derive(Clone, Copy)]
struct CrossSection {
    centre: Vec3,
    tangent: Vec3,
    normal: Vec3,
    vertices: [PackedVertex; TUBE_SIDES],
}

fn direction(from: Vec3, to: Vec3) -> Vec3 {
    (to - from).normalize_or_zero()
}

impl Canvas {
    /// Joins two loops of vertices with quads.
    fn bridge<const N: usize>(&mut self, from: &[PackedVertex; N], to: &[PackedVertex; N]) {
        for step in 0..N {
            let next = (step + 1) % N;
            self.push_quad(
                self.solids_layer,
                [from[step], from[next], to[next], to[step]],
            );
        }
    }

    /// Draws a smooth tube through points, each with its radius.
    pub fn tube(&mut self, points: impl IntoIterator<Item = (Vec3, f32)>, colour: Vec3) {
        let mut points = points.into_iter().peekable();
        let mut last: Option<CrossSection> = None;
        while let Some((centre, radius)) = points.next() {
            let to_next = points
                .peek()
                .map_or(Vec3::ZERO, |(next, _)| direction(centre, *next));
            let tangent;
            let normal;
            if let Some(last) = &last {
                tangent = (direction(last.centre, centre) + to_next).normalize_or(last.tangent);
                // The frame is parallel-transported from section to section, so that the tube never
                // twists.
                normal = Quat::from_rotation_arc(last.tangent, tangent) * last.normal;
            } else {
                tangent = to_next.normalize_or(Vec3::Y);
                normal = tangent.any_orthonormal_vector();
            }
            let to_camera = direction(centre, self.camera)
                .reject_from_normalized(tangent)
                .normalize_or_zero();
            let vertices = TUBE_CIRCLE.map(|on_circle| {
                let radial = normal * on_circle.x + tangent.cross(normal) * on_circle.y;
                let brightness =
                    TUBE_RIM_BRIGHTNESS + TUBE_CORE_BRIGHTNESS * radial.dot(to_camera).powi(2);
                self.shaded_vertex(centre + radial * radius, colour * brightness)
            });
            if let Some(last) = &last {
                self.bridge(&last.vertices, &vertices);
            }
            last = Some(CrossSection {
                centre,
                tangent,
                normal,
                vertices,
            });
        }
    }

    /// Draws a solid of revolution from `base` along `axis`, whose length scales it. The profile is
    /// pairs of a distance along the axis and a radius.
    pub fn lathe(&mut self, base: Vec3, axis: Vec3, profile: &[(f32, f32)], colour: Vec3) {
        let scale = axis.length();
        let along = axis.normalize_or(Vec3::Y);
        let (x, y) = along.any_orthonormal_pair();
        let light = (direction(base, self.camera) + Vec3::Y).normalize_or(Vec3::Y);
        let radials = LATHE_CIRCLE.map(|on_circle| x * on_circle.x + y * on_circle.y);
        for &[from, to] in profile.array_windows() {
            let slope = Vec2::new(to.0 - from.0, from.1 - to.1).normalize_or_zero();
            let [from, to] = [from, to].map(|(distance, radius)| {
                radials.map(|radial| {
                    let normal = radial * slope.x + along * slope.y;
                    let brightness = AMBIENT_BRIGHTNESS
                        + DIFFUSE_BRIGHTNESS * (0.5 + 0.5 * normal.dot(light)).powi(3);
                    let position = base + axis * distance + radial * radius * scale;
                    self.shaded_vertex(position, colour * brightness)
                })
            });
            self.bridge(&from, &to);
        }
    }
}
