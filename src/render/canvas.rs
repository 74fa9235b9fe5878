//! Triangles that are made anew each frame: lines, shapes and text, for shaders/overlay.wgsl.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec2, Vec3, Vec4};

use super::font::Font;
use crate::sim::Pose;

const TUBE_SIDES: usize = 8;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Vertex {
    position: Vec3,
    uv: Vec2,
    colour: [u16; 4],
    space: u32,
}

/// A position, its place in the atlas, and its colour.
type Corner = (Vec3, Vec2, Vec4);

/// In the order of drawing.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layer {
    HiddenArea,
    /// Hidden by the level.
    World,
    /// Over everything, even the fade.
    Top,
}

/// The numbers are those of the shader.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Space {
    World = 0,
    /// World space, for what lies on a surface.
    Decal = 1,
    /// From -1 at the bottom of the picture to 1 at its top, and as far as its shape allows to each side.
    Screen = 2,
}

const HIDDEN_AREA_SPACE: u32 = 3;

/// A plane to draw on.
#[derive(Clone, Copy)]
pub(super) struct Sheet {
    pub origin: Vec3,
    pub right: Vec3,
    pub up: Vec3,
    pub space: Space,
}

impl Sheet {
    /// The pose's XY plane, with units that are `scale` metres long.
    pub fn at(pose: Pose, scale: f32) -> Self {
        Self {
            origin: pose.position,
            right: pose.rotation * Vec3::X * scale,
            up: pose.rotation * Vec3::Y * scale,
            space: Space::World,
        }
    }

    pub fn on_screen(origin: Vec2, scale: f32) -> Self {
        Self { origin: origin.extend(0.0), right: Vec3::X * scale, up: Vec3::Y * scale, space: Space::Screen }
    }

    pub fn point(&self, at: Vec2) -> Vec3 {
        self.origin + self.right * at.x + self.up * at.y
    }
}

#[derive(Default)]
pub(super) struct Canvas {
    layers: [Vec<Vertex>; 3],
    /// Between the eyes. It is also the origin of all positions that go to the GPU.
    pub eye: Vec3,
    pub size: Vec2,
    /// Dims the top layer, so that a blink is fully black.
    pub brightness: f32,
}

pub(super) fn text_width(text: &str, height: f32) -> f32 {
    text.chars().count() as f32 * Font::ADVANCE * height
}

impl Canvas {
    pub fn begin(&mut self, eye: Vec3, [width, height]: [u32; 2]) {
        self.layers.iter_mut().for_each(Vec::clear);
        (self.eye, self.size, self.brightness) = (eye, Vec2::new(width as f32, height as f32), 1.0);
    }

    pub fn layers(&self) -> impl Iterator<Item = &[u8]> {
        self.layers.iter().map(|vertices| bytemuck::cast_slice(vertices))
    }

    pub fn range(&self, layer: Layer) -> Range<u32> {
        let start = self.layers[..layer as usize].iter().map(Vec::len).sum::<usize>() as u32;
        start..start + self.layers[layer as usize].len() as u32
    }

    pub fn hidden_area(&mut self, eyes: &[Vec<Vec2>; 2]) {
        for (space, corners) in (HIDDEN_AREA_SPACE..).zip(eyes) {
            let vertex = |corner: &Vec2| Vertex {
                position: corner.extend(0.0),
                uv: Font::solid_uv(),
                colour: [0, 0, 0, u16::MAX],
                space,
            };
            self.layers[Layer::HiddenArea as usize].extend(corners.iter().map(vertex));
        }
    }

    fn quad(&mut self, layer: Layer, space: Space, corners: [Corner; 4]) {
        let origin = if space == Space::Screen { Vec3::ZERO } else { self.eye };
        let tint = Vec3::splat(if layer == Layer::Top { self.brightness * self.brightness } else { 1.0 }).extend(1.0)
            * 65535.0;
        let [a, b, c, d] = corners.map(|(position, uv, colour)| Vertex {
            position: position - origin,
            uv,
            colour: (colour * tint).to_array().map(|channel| channel as u16),
            space: space as u32,
        });
        self.layers[layer as usize].extend([a, b, c, a, c, d]);
    }

    pub fn fill(&mut self, layer: Layer, sheet: &Sheet, corners: [Vec2; 4], colour: Vec4) {
        self.quad(layer, sheet.space, corners.map(|corner| (sheet.point(corner), Font::solid_uv(), colour)));
    }

    pub fn rectangle(&mut self, sheet: &Sheet, min: Vec2, max: Vec2, colour: Vec4) {
        self.fill(Layer::Top, sheet, [min, Vec2::new(max.x, min.y), max, Vec2::new(min.x, max.y)], colour);
    }

    pub fn ring(&mut self, layer: Layer, sheet: &Sheet, radii: Range<f32>, colour: Vec4) {
        const SEGMENTS: usize = 40;
        for segment in 0..SEGMENTS {
            let [from, to] = [segment, segment + 1]
                .map(|i| Vec2::from_angle((i % SEGMENTS) as f32 / SEGMENTS as f32 * std::f32::consts::TAU));
            self.fill(layer, sheet, [from * radii.start, from * radii.end, to * radii.end, to * radii.start], colour);
        }
    }

    /// One line, whose left end is vertically centred on `at`.
    pub fn text(&mut self, sheet: &Sheet, at: Vec2, height: f32, colour: Vec4, text: &str) {
        for (index, character) in text.chars().enumerate().filter(|(_, character)| *character != ' ') {
            let middle = at + Vec2::X * (index as f32 + 0.5) * Font::ADVANCE * height;
            let corner = |within: Vec2| {
                let offset = (within - 0.5) * Font::CELL * Vec2::new(height, -height);
                (sheet.point(middle + offset), Font::uv(character, within), colour)
            };
            self.quad(Layer::Top, sheet.space, [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(corner));
        }
    }

    /// An upright sheet at `point` that faces the eye, with units that are `scale` metres long.
    pub fn facing_eye(&self, point: Vec3, scale: f32) -> Sheet {
        let away = (point - self.eye).normalize_or(Vec3::NEG_Z);
        Sheet::at(Pose::looking(point, crate::math::yaw_of(away), away.y.clamp(-1.0, 1.0).asin()), scale)
    }

    /// A smooth tube through points, each with its radius. Its rim is dark, so it shows against any background.
    pub fn tube(&mut self, points: impl IntoIterator<Item = (Vec3, f32)>, colour: Vec3) {
        let mut points = points.into_iter().peekable();
        let mut last: Option<(Vec3, Vec3, Vec3, [Corner; TUBE_SIDES])> = None;
        while let Some((point, radius)) = points.next() {
            let direction = |from: Vec3, to: Vec3| (to - from).normalize_or_zero();
            let behind = last.map_or(Vec3::ZERO, |(before, ..)| direction(before, point));
            let ahead = points.peek().map_or(Vec3::ZERO, |(next, _)| direction(point, *next));
            let along = (behind + ahead).normalize_or(last.map_or(Vec3::Y, |(_, along, ..)| along));
            // Carried along from ring to ring, so that the tube never twists.
            let side = last.map_or(along.any_orthonormal_vector(), |(_, before, side, _)| {
                Quat::from_rotation_arc(before, along) * side
            });
            let to_eye = direction(point, self.eye).reject_from_normalized(along).normalize_or_zero();
            let ring = std::array::from_fn(|i| {
                let turn = Vec2::from_angle(i as f32 / TUBE_SIDES as f32 * std::f32::consts::TAU);
                let out = side * turn.x + along.cross(side) * turn.y;
                (point + out * radius, Font::solid_uv(), (colour * (0.1 + 0.95 * out.dot(to_eye).powi(2))).extend(1.0))
            });
            if let Some((.., before)) = last {
                for (i, next) in (0..TUBE_SIDES).map(|i| (i, (i + 1) % TUBE_SIDES)) {
                    self.quad(Layer::World, Space::World, [before[i], before[next], ring[next], ring[i]]);
                }
            }
            last = Some((point, along, side, ring));
        }
    }

    /// A solid of revolution from `base` along `axis`. The outline is pairs of a distance along it and a radius.
    pub fn lathe(&mut self, base: Vec3, axis: Vec3, outline: &[(f32, f32)], colour: Vec3) {
        const SIDES: usize = 14;
        let (scale, along) = (axis.length(), axis.normalize_or(Vec3::Y));
        let (x, y) = along.any_orthonormal_pair();
        let light = ((self.eye - base).normalize_or_zero() + Vec3::Y).normalize_or(Vec3::Y);
        for (&[from, to], side) in outline.array_windows().flat_map(|band| (0..SIDES).map(move |side| (band, side))) {
            let corner = |(distance, radius): (f32, f32), side: usize| {
                let turn = Vec2::from_angle((side % SIDES) as f32 / SIDES as f32 * std::f32::consts::TAU);
                let out = x * turn.x + y * turn.y;
                let normal = (out * (to.0 - from.0) + along * (from.1 - to.1)).normalize_or_zero();
                let shade = 0.22 + 0.85 * (0.5 + 0.5 * normal.dot(light)).powi(3);
                (base + axis * distance + out * radius * scale, Font::solid_uv(), (colour * shade).extend(1.0))
            };
            self.quad(
                Layer::World,
                Space::World,
                [corner(from, side), corner(from, side + 1), corner(to, side + 1), corner(to, side)],
            );
        }
    }
}
