//! Immediate-mode geometry: lines, shapes and text as triangles that are rebuilt each frame. The
//! overlay draws on a canvas, and the renderer draws the canvas with shaders/overlay.wgsl.

mod flat_shapes;
mod font;
mod line_cache;
mod solids;
mod text;
mod typesetter;

use std::f32::consts::TAU;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};

use crate::math::{Miniature, Pose};
pub use flat_shapes::{FlatShapes, FlatStyle};
pub use font::FontAtlas;
pub use line_cache::DirtyStrip;
use line_cache::LineCache;
pub use typesetter::Typesetter;

const RING_SEGMENTS: usize = 40;

/// A vertex as it is packed for the GPU, relative to the camera.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PackedVertex {
    position: Vec3,
    uv: Vec2,
    colour: [u16; 4],
    projection: u32,
}

/// A vertex before it is tinted and packed.
#[derive(Clone, Copy)]
struct Vertex {
    position: Vec3,
    /// The vertex's position in the font atlas.
    uv: Vec2,
    colour: Vec4,
}

impl Vertex {
    fn solid(position: Vec3, colour: Vec4) -> Self {
        Self {
            position,
            uv: FontAtlas::solid_uv(),
            colour,
        }
    }
}

/// The canvas's layers, in drawing order.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Layer {
    /// The hidden area mesh: the pixels that the lenses never show.
    HiddenArea,
    /// Geometry that is depth-tested against the level.
    #[default]
    World,
    /// Geometry that is drawn over everything, even the fade.
    Top,
    /// Geometry that is drawn over `Top`, but depth-tested against the level: hands in front of a
    /// panel.
    Front,
}

/// How the shader projects a vertex. The numbers are those of the shader.
#[derive(Clone, Copy, PartialEq)]
pub enum Projection {
    World = 0,
    /// World space with a depth bias, for what lies on a surface.
    Decal = 1,
    /// Screen space, from -1 at the bottom of the image to 1 at its top, and to each side as far as
    /// the aspect ratio allows.
    Screen = 2,
}

/// The shader's projection for the left eye's hidden area. The right eye's is the next.
const LEFT_HIDDEN_AREA: u32 = 3;

/// A 2D coordinate system to draw in: an origin and two scaled axes.
#[derive(Clone, Copy)]
pub struct Plane {
    pub origin: Vec3,
    pub right: Vec3,
    pub up: Vec3,
    pub projection: Projection,
}

impl Plane {
    /// The pose's XY plane, with units that are `scale` metres long.
    pub fn from_pose(pose: Pose, scale: f32) -> Self {
        Self {
            origin: pose.position,
            right: pose.rotation * Vec3::X * scale,
            up: pose.rotation * Vec3::Y * scale,
            projection: Projection::World,
        }
    }

    /// A plane through `origin` whose x and y are X and Z.
    pub fn horizontal(origin: Vec3) -> Self {
        Self {
            origin,
            right: Vec3::X,
            up: Vec3::Z,
            projection: Projection::World,
        }
    }

    /// A plane in stage space, whose x and y are the world's X and Z at this height in the
    /// miniature.
    pub fn on_miniature(miniature: &Miniature, height: f32) -> Self {
        Self {
            origin: miniature.point_to_stage(Vec3::Y * height),
            right: miniature.rotation() * Vec3::X * miniature.scale,
            up: miniature.rotation() * Vec3::Z * miniature.scale,
            projection: Projection::World,
        }
    }

    pub fn on_screen(origin: Vec2, scale: f32) -> Self {
        Self {
            origin: origin.extend(0.0),
            right: Vec3::X * scale,
            up: Vec3::Y * scale,
            projection: Projection::Screen,
        }
    }

    pub fn point(&self, at: Vec2) -> Vec3 {
        self.origin + self.right * at.x + self.up * at.y
    }
}

/// One frame's overlay triangles, by layer.
#[derive(Default)]
pub struct Canvas {
    layers: [Vec<PackedVertex>; 4],
    pub flat_shapes: FlatShapes,
    pub line_cache: LineCache,
    /// The layer that tubes and solids of revolution are drawn on.
    pub solids_layer: Layer,
    /// The point between the eyes. It is also the origin of all positions that go to the GPU.
    pub camera: Vec3,
    /// The size of the render target, in pixels.
    pub size: Vec2,
    /// Dims the layers over the fade, so that a blink is fully black.
    pub brightness: f32,
}

impl Canvas {
    pub fn begin(&mut self, camera: Vec3, [width, height]: [u32; 2]) {
        for layer in &mut self.layers {
            layer.clear();
        }
        self.flat_shapes.clear();
        self.camera = camera;
        self.size = Vec2::new(width as f32, height as f32);
        self.brightness = 1.0;
        self.solids_layer = Layer::World;
        self.line_cache.begin_frame();
    }

    /// Each layer's vertices, as bytes to upload.
    pub fn layers(&self) -> [&[u8]; 4] {
        self.layers
            .each_ref()
            .map(|vertices| bytemuck::cast_slice(vertices))
    }

    /// The range of a layer's vertices, in a buffer that holds all layers in order.
    pub fn vertex_range(&self, layer: Layer) -> Range<u32> {
        let start = self.layers[..layer as usize]
            .iter()
            .map(Vec::len)
            .sum::<usize>() as u32;
        start..start + self.layers[layer as usize].len() as u32
    }

    /// Adds each eye's hidden area mesh: a triangle list whose coordinates are tangents of view
    /// angles.
    pub fn add_hidden_area(&mut self, eyes: &[Vec<Vec2>; 2]) {
        for (projection, corners) in (LEFT_HIDDEN_AREA..).zip(eyes) {
            let vertex = |corner: &Vec2| PackedVertex {
                position: corner.extend(0.0),
                uv: FontAtlas::solid_uv(),
                colour: [0, 0, 0, u16::MAX],
                projection,
            };
            self.layers[Layer::HiddenArea as usize].extend(corners.iter().map(vertex));
        }
    }

    fn quad(&mut self, layer: Layer, projection: Projection, corners: [Vertex; 4]) {
        let origin = if projection == Projection::Screen {
            Vec3::ZERO
        } else {
            self.camera
        };
        let mut tint = Vec4::ONE;
        if matches!(layer, Layer::Top | Layer::Front) {
            tint = Vec3::splat(self.brightness * self.brightness).extend(1.0);
        }
        let tint = tint * f32::from(u16::MAX);
        let [a, b, c, d] = corners.map(
            |Vertex {
                 position,
                 uv,
                 colour,
             }| PackedVertex {
                position: position - origin,
                uv,
                colour: (colour * tint).to_array().map(|channel| channel as u16),
                projection: projection as u32,
            },
        );
        self.layers[layer as usize].extend([a, b, c, a, c, d]);
    }

    pub fn fill(&mut self, layer: Layer, plane: &Plane, corners: [Vec2; 4], colour: Vec4) {
        self.quad(
            layer,
            plane.projection,
            corners.map(|corner| Vertex::solid(plane.point(corner), colour)),
        );
    }

    pub fn rectangle(&mut self, plane: &Plane, min: Vec2, max: Vec2, colour: Vec4) {
        self.fill(
            Layer::Top,
            plane,
            [min, Vec2::new(max.x, min.y), max, Vec2::new(min.x, max.y)],
            colour,
        );
    }

    /// Draws a straight line of this width, with square caps that join up with the next line.
    pub fn stroke(
        &mut self,
        layer: Layer,
        plane: &Plane,
        [from, to]: [Vec2; 2],
        width: f32,
        colour: Vec4,
    ) {
        let along = (to - from).normalize_or(Vec2::X) * width / 2.0;
        let [from, to, side] = [from - along, to + along, along.perp()];
        self.fill(
            layer,
            plane,
            [from - side, to - side, to + side, from + side],
            colour,
        );
    }

    pub fn ring(&mut self, layer: Layer, plane: &Plane, radii: Range<f32>, colour: Vec4) {
        let direction = |step: usize| {
            Vec2::from_angle((step % RING_SEGMENTS) as f32 / RING_SEGMENTS as f32 * TAU)
        };
        for segment in 0..RING_SEGMENTS {
            let from = direction(segment);
            let to = direction(segment + 1);
            self.fill(
                layer,
                plane,
                [
                    from * radii.start,
                    from * radii.end,
                    to * radii.end,
                    to * radii.start,
                ],
                colour,
            );
        }
    }

    /// An upright plane at `point` that faces the camera, with units that are `scale` metres long.
    pub fn billboard(&self, point: Vec3, scale: f32) -> Plane {
        Plane::from_pose(
            Pose {
                position: point,
                ..Pose::looking_at(self.camera, point)
            },
            scale,
        )
    }
}
