//! A small glTF writer, for the built-in level and for the levels of the tests and benchmarks.

use std::f32::consts::{PI, TAU};

use arcstep::glam::{Affine3A, Vec2, Vec3};
use serde_json::{Value, json};

/// An indexed triangle mesh. Each list of attributes is empty or as long as the positions.
#[derive(Clone, Default)]
pub struct Shape {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    pub colours: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
}

impl Shape {
    /// A flat convex polygon, anticlockwise from the front. Its texture repeats every 2 m.
    pub fn polygon(corners: &[Vec3]) -> Self {
        let normal = (corners[1] - corners[0])
            .cross(corners[2] - corners[0])
            .normalize_or(Vec3::Y);
        let tangent = Vec3::Y.cross(normal).try_normalize().unwrap_or(Vec3::X);
        Self {
            positions: corners.to_vec(),
            normals: vec![normal; corners.len()],
            uvs: corners
                .iter()
                .map(|position| {
                    Vec2::new(position.dot(tangent), position.dot(tangent.cross(normal))) / 2.0
                })
                .collect(),
            colours: Vec::new(),
            triangles: (2..corners.len() as u32).map(|i| [0, i - 1, i]).collect(),
        }
    }

    /// A closed solid: a convex polygon, extruded along `depth` away from its front.
    pub fn prism(front: &[Vec3], depth: Vec3) -> Self {
        let mut front = front.to_vec();
        if (front[1] - front[0]).cross(front[2] - front[0]).dot(depth) > 0.0 {
            front.reverse();
        }
        let back: Vec<Vec3> = front
            .iter()
            .rev()
            .map(|position| position + depth)
            .collect();
        let side = |(&a, &b): (&Vec3, &Vec3)| Self::polygon(&[b, a, a + depth, b + depth]);
        front
            .iter()
            .zip(front.iter().cycle().skip(1))
            .map(side)
            .chain([Self::polygon(&front), Self::polygon(&back)])
            .collect()
    }

    /// An axis-aligned box with these ranges of x, y and z.
    pub fn block([x0, x1]: [f32; 2], [y0, y1]: [f32; 2], [z0, z1]: [f32; 2]) -> Self {
        let mut block = Self::prism(
            &[(0.0, 0.0), (0.0, 1.0), (1.0, 1.0), (1.0, 0.0)].map(|(x, z)| Vec3::new(x, 1.0, z)),
            Vec3::NEG_Y,
        );
        // The coordinates are selected, not interpolated, so that rounding can't move the faces.
        let exact = |unit: Vec3| {
            Vec3::select(
                unit.cmpeq(Vec3::ZERO),
                Vec3::new(x0, y0, z0),
                Vec3::new(x1, y1, z1),
            )
        };
        for position in &mut block.positions {
            *position = exact(*position);
        }
        block.positions.chunks(4).map(Self::polygon).collect()
    }

    /// A smooth parametric surface over the unit square. Its front is where u runs right and v up.
    pub fn surface(columns: u32, rows: u32, at: impl Fn(f32, f32) -> Vec3) -> Self {
        let mut shape = Self::default();
        for (row, column) in
            (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column)))
        {
            shape
                .positions
                .push(at(column as f32 / columns as f32, row as f32 / rows as f32));
            let corner = row * (columns + 1) + column;
            if row < rows && column < columns {
                let above = corner + columns + 1;
                shape
                    .triangles
                    .extend([[corner, corner + 1, above + 1], [corner, above + 1, above]]);
            }
        }
        shape.normals = vec![Vec3::ZERO; shape.positions.len()];
        for triangle in &shape.triangles {
            let [a, b, c] = triangle.map(|index| shape.positions[index as usize]);
            for &index in triangle.iter() {
                shape.normals[index as usize] += (b - a).cross(c - a);
            }
        }
        for normal in &mut shape.normals {
            *normal = normal.normalize_or(Vec3::Y);
        }
        shape.uvs = shape
            .positions
            .iter()
            .map(|at| Vec2::new(at.x + at.y, at.z + at.y) / 2.0)
            .collect();
        shape
    }

    /// A UV sphere centred on the origin.
    pub fn sphere(radius: f32, segments: u32) -> Self {
        let direction = |u: f32, v: f32| {
            Vec3::new(
                (u * TAU).sin() * (v * PI).sin(),
                -(v * PI).cos(),
                (u * TAU).cos() * (v * PI).sin(),
            )
        };
        let mut ball = Self::surface(segments, segments / 2, |u, v| direction(u, v) * radius);
        ball.normals = ball.positions.iter().map(|at| at.normalize()).collect();
        ball
    }

    /// A surface of revolution about the Y axis, from an outline of radii and heights, bottom
    /// first.
    pub fn lathe(outline: &[(f32, f32)], sides: u32) -> Self {
        let band = |&[(r0, y0), (r1, y1)]: &[(f32, f32); 2]| {
            let radial = |u: f32| Vec3::new((u * TAU).sin(), 0.0, (u * TAU).cos());
            let mut band = Self::surface(sides, 1, |u, v| {
                radial(u) * (r0 + (r1 - r0) * v) + Vec3::Y * (y0 + (y1 - y0) * v)
            });
            let normal = |i: usize| {
                (radial((i as u32 % (sides + 1)) as f32 / sides as f32) * (y1 - y0)
                    + Vec3::Y * (r0 - r1))
                    .normalize()
            };
            band.normals = (0..band.positions.len()).map(normal).collect();
            band
        };
        outline.array_windows().map(band).collect()
    }

    pub fn transformed(mut self, transform: Affine3A) -> Self {
        for position in &mut self.positions {
            *position = transform.transform_point3(*position);
        }
        let normal_matrix = transform.matrix3.inverse().transpose();
        for normal in &mut self.normals {
            *normal = (normal_matrix * *normal).normalize();
        }
        self
    }

    pub fn translated(self, x: f32, y: f32, z: f32) -> Self {
        self.transformed(Affine3A::from_translation(Vec3::new(x, y, z)))
    }
}

impl FromIterator<Shape> for Shape {
    fn from_iter<I: IntoIterator<Item = Shape>>(shapes: I) -> Self {
        shapes.into_iter().fold(Self::default(), |mut all, shape| {
            let first = all.positions.len() as u32;
            all.triangles.extend(
                shape
                    .triangles
                    .iter()
                    .map(|triangle| triangle.map(|index| index + first)),
            );
            all.positions.extend(shape.positions);
            all.normals.extend(shape.normals);
            all.uvs.extend(shape.uvs);
            all.colours.extend(shape.colours);
            all
        })
    }
}

/// A glTF file under construction: its JSON and its one binary buffer.
#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub binary: Vec<u8>,
}

impl Default for Gltf {
    fn default() -> Self {
        Self {
            json: json!({"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": []}]}),
            binary: Vec::new(),
        }
    }
}

fn push(list: &mut Value, item: Value) -> usize {
    if list.is_null() {
        *list = json!([]);
    }
    let list = list.as_array_mut().expect("a list");
    list.push(item);
    list.len() - 1
}

impl Gltf {
    /// Adds an item to a top-level list, and returns its index.
    pub fn add(&mut self, list: &str, item: Value) -> usize {
        push(&mut self.json[list], item)
    }

    /// Appends bytes to the buffer, and returns the index of their buffer view.
    pub fn buffer_view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len()});
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.json["buffers"] = json!([{"byteLength": self.binary.len()}]);
        self.add("bufferViews", view)
    }

    /// Adds an accessor for `values`, with glTF's `type` and `componentType`, and returns its
    /// index.
    pub fn accessor<T: bytemuck::Pod>(
        &mut self,
        values: &[T],
        element_type: &str,
        component_type: u32,
    ) -> usize {
        let view = self.buffer_view(bytemuck::cast_slice(values));
        self.add(
            "accessors",
            json!({
                "bufferView": view,
                "count": values.len(),
                "type": element_type,
                "componentType": component_type,
            }),
        )
    }

    pub fn primitive(&mut self, shape: &Shape, material: Option<usize>) -> Value {
        let positions = self.accessor(&shape.positions, "VEC3", 5126);
        let bound = |pick: fn(Vec3, Vec3) -> Vec3| {
            json!(
                shape
                    .positions
                    .iter()
                    .copied()
                    .reduce(pick)
                    .unwrap_or_default()
            )
        };
        self.json["accessors"][positions]["min"] = bound(Vec3::min);
        self.json["accessors"][positions]["max"] = bound(Vec3::max);
        let indices = self.accessor(shape.triangles.as_flattened(), "SCALAR", 5125);
        let mut primitive = json!({"attributes": {"POSITION": positions}, "indices": indices});
        for (name, values) in [("NORMAL", &shape.normals), ("COLOR_0", &shape.colours)] {
            if !values.is_empty() {
                primitive["attributes"][name] = self.accessor(values, "VEC3", 5126).into();
            }
        }
        if !shape.uvs.is_empty() {
            primitive["attributes"]["TEXCOORD_0"] = self.accessor(&shape.uvs, "VEC2", 5126).into();
        }
        if let Some(material) = material {
            primitive["material"] = material.into();
        }
        primitive
    }

    pub fn mesh(&mut self, shape: &Shape, material: Option<usize>) -> usize {
        let primitive = self.primitive(shape, material);
        self.add("meshes", json!({"primitives": [primitive]}))
    }

    /// Adds a root node to the scene, and returns its index.
    pub fn root(&mut self, node: Value) -> usize {
        let index = self.add("nodes", node);
        push(&mut self.json["scenes"][0]["nodes"], index.into());
        index
    }

    /// Adds a named root node with a mesh of its own, and returns the node's index.
    pub fn object(&mut self, name: &str, shape: &Shape, material: Option<usize>) -> usize {
        let mesh = self.mesh(shape, material);
        self.root(json!({"name": name, "mesh": mesh}))
    }

    /// Adds an empty node, such as a spawn, with its yaw in degrees.
    pub fn marker(&mut self, name: &str, position: [f32; 3], yaw: f32) -> usize {
        let rotation = arcstep::glam::Quat::from_rotation_y(yaw.to_radians());
        self.root(json!({"name": name, "translation": position, "rotation": rotation}))
    }

    /// Adds an animation of one node. `path` is `translation`, `rotation` or `scale`, with `N` to
    /// match.
    pub fn animate<const N: usize>(
        &mut self,
        node: usize,
        path: &str,
        interpolation: &str,
        times: &[f32],
        values: &[[f32; N]],
    ) {
        let input = self.accessor(times, "SCALAR", 5126);
        self.json["accessors"][input]["min"] = json!([times.first()]);
        self.json["accessors"][input]["max"] = json!([times.last()]);
        let output = self.accessor(values.as_flattened(), &format!("VEC{N}"), 5126);
        self.json["accessors"][output]["count"] = values.len().into();
        let animation = json!({
            "samplers": [{"input": input, "output": output, "interpolation": interpolation}],
            "channels": [{"sampler": 0, "target": {"node": node, "path": path}}],
        });
        self.add("animations", animation);
    }

    /// Adds a square PNG texture, `side` pixels wide, and returns its index.
    pub fn texture(&mut self, side: u32, pixel: impl Fn(u32, u32) -> [u8; 4]) -> usize {
        let mut png = std::io::Cursor::new(Vec::new());
        let pixels = image::RgbaImage::from_fn(side, side, |x, y| image::Rgba(pixel(x, y)));
        pixels
            .write_to(&mut png, image::ImageFormat::Png)
            .expect("writing to memory");
        let view = self.buffer_view(png.get_ref());
        let source = self.add(
            "images",
            json!({"bufferView": view, "mimeType": "image/png"}),
        );
        self.add("textures", json!({"source": source}))
    }

    /// Adds a rough, non-metallic material, and returns its index.
    pub fn matte(&mut self, [r, g, b]: [f32; 3], texture: Option<usize>) -> usize {
        let mut pbr =
            json!({"baseColorFactor": [r, g, b, 1], "metallicFactor": 0, "roughnessFactor": 0.9});
        if let Some(texture) = texture {
            pbr["baseColorTexture"] = json!({"index": texture});
        }
        self.add("materials", json!({"pbrMetallicRoughness": pbr}))
    }

    /// Encodes the file as binary glTF.
    pub fn glb(&self) -> Vec<u8> {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let total = word(28 + text.len() + self.binary.len());
        [
            b"glTF",
            &word(2),
            &total,
            &word(text.len()),
            b"JSON",
            &text[..],
            &word(self.binary.len()),
            b"BIN\0",
            &self.binary,
        ]
        .concat()
    }
}

/// A repeatable pseudo-random number from 0 to 1 for each pair of integers.
pub fn hash(x: i32, y: i32) -> f32 {
    let mixed =
        (x as u32).wrapping_mul(0x9e37_79b1) ^ (y as u32).wrapping_mul(0x85eb_ca77).rotate_left(13);
    ((mixed ^ mixed >> 15).wrapping_mul(0x2c1b_3c6d) >> 8) as f32 / (1 << 24) as f32
}

/// Value noise from 0 to 1 with features a unit wide, which repeats every `period` units.
pub fn noise(position: Vec2, period: i32) -> f32 {
    let cell = position.floor().as_ivec2();
    let fraction = position - position.floor();
    let ease = fraction * fraction * (3.0 - 2.0 * fraction);
    let corner = |x: i32, y: i32| {
        hash(
            (cell.x + x).rem_euclid(period),
            (cell.y + y).rem_euclid(period),
        )
    };
    let row = |y: i32| corner(0, y) + (corner(1, y) - corner(0, y)) * ease.x;
    row(0) + (row(1) - row(0)) * ease.y
}
