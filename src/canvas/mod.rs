//! Immediate-mode geometry: lines, shapes and text as triangles that are rebuilt each frame. The
//! overlay draws on a canvas, and the renderer draws the canvas with shaders/overlay.wgsl.

mod flat_shapes;
mod font;
mod icon;
mod line_cache;
mod mesh;
mod sdf;
mod solids;
mod text;
mod typesetter;

use std::f32::consts::TAU;
use std::ops::Range;
use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};

use crate::math::{Miniature, Pose};
pub use flat_shapes::{FlatShapes, FlatStyle};
pub use font::FontAtlas;
pub use icon::Icon;
pub use line_cache::DirtyStrip;
use line_cache::LineCache;
pub use mesh::Mesh;
pub use text::plain_text_width;
pub use typesetter::Typesetter;

static RING: LazyLock<[Vec2; 40]> = LazyLock::new(circle);

/// Points evenly round the unit circle.
fn circle<const N: usize>() -> [Vec2; N] {
    std::array::from_fn(|step| Vec2::from_angle(step as f32 / N as f32 * TAU))
}

/// A vertex as it is packed for the GPU, relative to the camera.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PackedVertex {
    position: Vec3,
    uv: Vec2,
    colour: [u16; 4],
    /// The projection, and `ROUNDED` or a mesh's `LIT`.
    flags: u32,
}

/// The shader's flag for a quarter of a rounded rectangle. Its UVs are measured from the centre of the
/// corner's circle, in radii.
const ROUNDED: u32 = 8;

/// A corner of a quad of one colour.
#[derive(Clone, Copy)]
struct Vertex {
    position: Vec3,
    /// The vertex's position in the font atlas.
    uv: Vec2,
}

/// The canvas's layers, in drawing order.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Layer {
    /// The hidden area mesh: the pixels that the lenses never show.
    HiddenArea,
    /// Geometry that is depth-tested against the level.
    #[default]
    World,
    /// Quads that show the frame's picture.
    Picture,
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

    /// The same plane with its origin at `at`, and units that are `scale` of its own.
    pub fn scaled_at(&self, at: Vec2, scale: f32) -> Self {
        Self {
            origin: self.point(at),
            right: self.right * scale,
            up: self.up * scale,
            projection: self.projection,
        }
    }

    pub fn point(&self, at: Vec2) -> Vec3 {
        self.origin + self.right * at.x + self.up * at.y
    }
}

/// One frame's overlay triangles, by layer.
#[derive(Default)]
pub struct Canvas {
    layers: [Vec<PackedVertex>; 5],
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
    pub fn layers(&self) -> [&[u8]; 5] {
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
                uv: FontAtlas::SOLID_UV,
                colour: [0, 0, 0, u16::MAX],
                flags: projection,
            };
            self.layers[Layer::HiddenArea as usize].extend(corners.iter().map(vertex));
        }
    }

    fn pack_colour(&self, layer: Layer, colour: Vec4) -> [u16; 4] {
        let mut tint = Vec4::ONE;
        if matches!(layer, Layer::Top | Layer::Front) {
            tint = Vec3::splat(self.brightness * self.brightness).extend(1.0);
        }
        let scaled = colour * tint * f32::from(u16::MAX);
        scaled.to_array().map(|channel| channel as u16)
    }

    /// A vertex of a solid, which has a colour of its own.
    fn shaded_vertex(&self, position: Vec3, colour: Vec3) -> PackedVertex {
        PackedVertex {
            position: position - self.camera,
            uv: FontAtlas::SOLID_UV,
            colour: self.pack_colour(self.solids_layer, colour.extend(1.0)),
            flags: Projection::World as u32,
        }
    }

    fn push_quad(&mut self, layer: Layer, [a, b, c, d]: [PackedVertex; 4]) {
        self.layers[layer as usize].extend_from_slice(&[a, b, c, a, c, d]);
    }

    fn pack_quad(
        &self,
        layer: Layer,
        projection: Projection,
        corners: [Vertex; 4],
        colour: Vec4,
    ) -> [PackedVertex; 4] {
        let origin = if projection == Projection::Screen {
            Vec3::ZERO
        } else {
            self.camera
        };
        let colour = self.pack_colour(layer, colour);
        corners.map(|Vertex { position, uv }| PackedVertex {
            position: position - origin,
            uv,
            colour,
            flags: projection as u32,
        })
    }

    fn quad(&mut self, layer: Layer, projection: Projection, corners: [Vertex; 4], colour: Vec4) {
        self.push_quad(layer, self.pack_quad(layer, projection, corners, colour));
    }

    pub fn fill(&mut self, layer: Layer, plane: &Plane, corners: [Vec2; 4], colour: Vec4) {
        let corners = corners.map(|corner| Vertex {
            position: plane.point(corner),
            uv: FontAtlas::SOLID_UV,
        });
        self.quad(layer, plane.projection, corners, colour);
    }

    /// Draws the frame's picture, from `min` at its bottom left to `max`.
    pub fn picture(&mut self, plane: &Plane, min: Vec2, max: Vec2) {
        let corners = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|corner| Vertex {
            position: plane.point(min + (max - min) * corner),
            uv: corner.with_y(1.0 - corner.y),
        });
        self.quad(Layer::Picture, plane.projection, corners, Vec4::ONE);
    }

    /// Draws a rectangle with rounded corners, on top. The largest radius makes it a pill or a disc.
    pub fn rounded_rectangle(
        &mut self,
        plane: &Plane,
        centre: Vec2,
        half_size: Vec2,
        radius: f32,
        colour: Vec4,
    ) {
        let radius = radius.min(half_size.min_element());
        if radius <= 0.0 {
            return;
        }
        for quadrant in [
            Vec2::ONE,
            Vec2::new(-1.0, 1.0),
            Vec2::NEG_ONE,
            Vec2::new(1.0, -1.0),
        ] {
            let corners = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|corner| Vertex {
                position: plane.point(centre + corner * half_size * quadrant),
                uv: (corner - 1.0) * half_size / radius + 1.0,
            });
            let mut vertices = self.pack_quad(Layer::Top, plane.projection, corners, colour);
            for vertex in &mut vertices {
                vertex.flags |= ROUNDED;
            }
            self.push_quad(Layer::Top, vertices);
        }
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

    /// Draws a line in the world that has the same apparent width, in radians, all along.
    pub fn line(&mut self, layer: Layer, [from, to]: [Vec3; 2], width: f32, colour: Vec4) {
        let plane = Plane {
            origin: from,
            right: to - from,
            up: (to - from).cross(from - self.camera).normalize_or_zero() * width / 2.0,
            projection: Projection::Decal,
        };
        let [start, end] = [from, to].map(|it| it.distance(self.camera));
        let corners = [(0.0, -start), (1.0, -end), (1.0, end), (0.0, start)];
        self.fill(layer, &plane, corners.map(Vec2::from), colour);
    }

    pub fn ring(&mut self, layer: Layer, plane: &Plane, radii: Range<f32>, colour: Vec4) {
        for (segment, &from) in RING.iter().enumerate() {
            let to = RING[(segment + 1) % RING.len()];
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

    /// An upright plane at `point` that faces the camera. Its unit has an apparent size of `angle`
    /// radians.
    pub fn billboard(&self, point: Vec3, angle: f32) -> Plane {
        let pose = Pose {
            position: point,
            ..Pose::looking_at(self.camera, point)
        };
        Plane::from_pose(pose, angle * point.distance(self.camera))
    }
}
