//! Writes FBX 7.4 files, as text or binary.

use super::writer::Shape;

#[derive(Clone)]
pub enum Field {
    Int(i32),
    Long(i64),
    Number(f64),
    Text(String),
    Ints(Vec<i32>),
    Longs(Vec<i64>),
    Numbers(Vec<f64>),
    /// Only a binary file can have these.
    Bytes(Vec<u8>),
}
use Field::*;

/// A record's name, its fields and its children.
#[derive(Clone)]
pub struct Record(&'static str, Vec<Field>, Vec<Record>);

pub fn leaf(name: &'static str, field: Field) -> Record {
    Record(name, vec![field], Vec::new())
}

pub fn text(text: &str) -> Field {
    Text(text.into())
}

/// A property of the format's own, or with the flag `U` one of the author's.
pub fn flagged(name: &str, kind: &str, flags: &str, values: Vec<Field>) -> Record {
    Record(
        "P",
        [[name, kind, "", flags].map(text).to_vec(), values].concat(),
        Vec::new(),
    )
}

pub fn property(name: &str, numbers: &[f64]) -> Record {
    flagged(
        name,
        "",
        "A",
        numbers.iter().map(|&it| Number(it)).collect(),
    )
}

fn integer(name: &str, value: i32) -> Record {
    flagged(name, "int", "", vec![Int(value)])
}

fn group(name: &'static str, children: Vec<Record>) -> Record {
    Record(name, Vec::new(), children)
}

impl Field {
    fn ascii(&self) -> String {
        fn array<T: ToString>(values: &[T]) -> String {
            let items = Vec::from_iter(values.iter().map(T::to_string));
            format!("*{} {{\na: {}\n}}", values.len(), items.join(","))
        }
        match self {
            Int(value) => value.to_string(),
            Long(value) => value.to_string(),
            Number(value) => value.to_string(),
            // A binary file has the name before the class.
            Text(text) => format!("\"{}\"", Vec::from_iter(text.rsplit("\0\x01")).join("::")),
            Ints(values) => array(values),
            Longs(values) => array(values),
            Numbers(values) => array(values),
            Bytes(_) => unimplemented!(),
        }
    }

    fn binary(&self) -> Vec<u8> {
        let word = |number: usize| (number as u32).to_le_bytes().to_vec();
        let array =
            |count, bytes: Vec<u8>| [word(count), word(0), word(bytes.len()), bytes].concat();
        let (code, bytes) = match self {
            Int(value) => (b'I', value.to_le_bytes().to_vec()),
            Long(value) => (b'L', value.to_le_bytes().to_vec()),
            Number(value) => (b'D', value.to_le_bytes().to_vec()),
            Text(text) => (b'S', [word(text.len()), text.clone().into()].concat()),
            Bytes(bytes) => (b'R', [word(bytes.len()), bytes.clone()].concat()),
            Ints(all) => (b'i', array(all.len(), bytemuck::cast_slice(all).to_vec())),
            Longs(all) => (b'l', array(all.len(), bytemuck::cast_slice(all).to_vec())),
            Numbers(all) => (b'd', array(all.len(), bytemuck::cast_slice(all).to_vec())),
        };
        [vec![code], bytes].concat()
    }
}

const END_OF_LIST: [u8; 13] = [0; 13];

impl Record {
    fn ascii(&self) -> String {
        let Self(name, fields, children) = self;
        let fields = Vec::from_iter(fields.iter().map(Field::ascii)).join(", ");
        if children.is_empty() && !fields.is_empty() {
            return format!("{name}: {fields}\n");
        }
        format!(
            "{name}: {fields} {{\n{}}}\n",
            String::from_iter(children.iter().map(Self::ascii))
        )
    }

    fn write_binary(&self, file: &mut Vec<u8>) {
        let Self(name, fields, children) = self;
        let (start, bytes) = (
            file.len(),
            Vec::from_iter(fields.iter().flat_map(Field::binary)),
        );
        file.extend(
            [0, fields.len(), bytes.len()]
                .map(|it| (it as u32).to_le_bytes())
                .as_flattened(),
        );
        file.push(name.len() as u8);
        file.extend(name.bytes().chain(bytes));
        children.iter().for_each(|child| child.write_binary(file));
        if !children.is_empty() {
            file.extend(END_OF_LIST);
        }
        let end = file.len() as u32;
        file[start..][..4].copy_from_slice(&end.to_le_bytes());
    }
}

/// The root of the scene, as a parent.
pub const ROOT: i64 = 0;

pub struct Fbx {
    settings: Vec<Record>,
    objects: Vec<Record>,
    connections: Vec<Record>,
}

impl Fbx {
    pub fn new(centimetres_per_unit: f64, z_is_up: bool) -> Self {
        let (up, front, sign) = if z_is_up { (2, 1, -1) } else { (1, 2, 1) };
        let settings = vec![
            integer("UpAxis", up),
            integer("UpAxisSign", 1),
            integer("FrontAxis", front),
            integer("FrontAxisSign", sign),
            integer("CoordAxis", 0),
            integer("CoordAxisSign", 1),
            property("UnitScaleFactor", &[centimetres_per_unit]),
        ];
        Self {
            settings,
            objects: Vec::new(),
            connections: Vec::new(),
        }
    }

    pub fn object(
        &mut self,
        class: &'static str,
        name: &str,
        kind: &str,
        properties: Vec<Record>,
        mut more: Vec<Record>,
    ) -> i64 {
        let id = 1000 + self.objects.len() as i64;
        more.push(group("Properties70", properties));
        self.objects.push(Record(
            class,
            vec![Long(id), Text(format!("{name}\0\x01{class}")), text(kind)],
            more,
        ));
        id
    }

    pub fn connect(&mut self, child: i64, parent: i64) {
        self.connections.push(Record(
            "C",
            vec![text("OO"), Long(child), Long(parent)],
            Vec::new(),
        ));
    }

    pub fn connect_to_property(&mut self, child: i64, parent: i64, name: &str) {
        self.connections.push(Record(
            "C",
            vec![text("OP"), Long(child), Long(parent), text(name)],
            Vec::new(),
        ));
    }

    /// Adds a node, with what it holds: its mesh and materials, its lamp or its camera.
    pub fn node(
        &mut self,
        name: &str,
        parent: i64,
        properties: Vec<Record>,
        contents: &[i64],
    ) -> i64 {
        let node = self.object("Model", name, "Null", properties, Vec::new());
        self.connect(node, parent);
        contents
            .iter()
            .for_each(|&content| self.connect(content, node));
        node
    }

    pub fn mesh(&mut self, shape: &Shape) -> i64 {
        let positions = shape
            .positions
            .iter()
            .flat_map(|it| it.as_dvec3().to_array());
        let corners = shape
            .triangles
            .iter()
            .flat_map(|&[a, b, c]| [a as i32, b as i32, !(c as i32)]);
        // The UVs repeat each metre, as seen along Z.
        let uvs = shape
            .positions
            .iter()
            .flat_map(|it| [it.x, it.y].map(f64::from));
        let uv_layer = vec![
            leaf("MappingInformationType", text("ByVertice")),
            leaf("ReferenceInformationType", text("Direct")),
            leaf("UV", Numbers(uvs.collect())),
        ];
        let records = vec![
            leaf("Vertices", Numbers(positions.collect())),
            leaf("PolygonVertexIndex", Ints(corners.collect())),
            Record("LayerElementUV", vec![Int(0)], uv_layer),
        ];
        self.object("Geometry", "", "Mesh", Vec::new(), records)
    }

    pub fn material(&mut self, name: &str, properties: Vec<Record>) -> i64 {
        self.object(
            "Material",
            name,
            "",
            properties,
            vec![leaf("ShadingModel", text("phong"))],
        )
    }

    /// Gives a material a colour texture at `path`, or embedded under that name.
    pub fn texture(&mut self, material: i64, path: &str, embedded: Option<Vec<u8>>) {
        let mut names = vec![
            leaf("Filename", text(path)),
            leaf("RelativeFilename", text(path)),
        ];
        let texture = self.object("Texture", "", "", Vec::new(), names.clone());
        names.extend(embedded.map(|bytes| leaf("Content", Bytes(bytes))));
        let video = self.object("Video", "", "Clip", Vec::new(), names);
        self.connect(video, texture);
        self.connect_to_property(texture, material, "DiffuseColor");
    }

    /// Adds a take that moves a node along one axis, such as `d|Y`, with linear keys a second apart.
    pub fn slide(&mut self, node: i64, axis: &str, values: &[f64]) {
        const TICKS_PER_SECOND: i64 = 46_186_158_000;
        const LINEAR: i32 = 4;
        let keys = vec![
            leaf(
                "KeyTime",
                Longs(
                    (0..values.len() as i64)
                        .map(|it| it * TICKS_PER_SECOND)
                        .collect(),
                ),
            ),
            leaf("KeyValueFloat", Numbers(values.into())),
            leaf("KeyAttrFlags", Ints(vec![LINEAR])),
            leaf("KeyAttrDataFloat", Numbers(vec![0.0; 4])),
            leaf("KeyAttrRefCount", Ints(vec![values.len() as i32])),
        ];
        let curve = self.object("AnimationCurve", "", "", Vec::new(), keys);
        let [stack, layer, channel] = ["AnimationStack", "AnimationLayer", "AnimationCurveNode"]
            .map(|class| self.object(class, "Take", "", Vec::new(), Vec::new()));
        self.connect(layer, stack);
        self.connect(channel, layer);
        self.connect_to_property(channel, node, "Lcl Translation");
        self.connect_to_property(curve, channel, axis);
    }

    fn records(&self) -> [Record; 4] {
        [
            group("FBXHeaderExtension", vec![leaf("FBXVersion", Int(7400))]),
            group(
                "GlobalSettings",
                vec![group("Properties70", self.settings.clone())],
            ),
            group("Objects", self.objects.clone()),
            group("Connections", self.connections.clone()),
        ]
    }

    pub fn ascii(&self) -> String {
        "; FBX 7.4.0 project file\n".to_owned() + &self.records().map(|it| it.ascii()).concat()
    }

    pub fn binary(&self) -> Vec<u8> {
        let mut file = [&b"Kaydara FBX Binary  \0\x1a\0"[..], &7400u32.to_le_bytes()].concat();
        self.records()
            .iter()
            .for_each(|record| record.write_binary(&mut file));
        file.extend(END_OF_LIST);
        file
    }
}

/// The lines of an OBJ file for one object. Its indices count back from its own vertices.
pub fn obj_object(name: &str, material: &str, shape: &Shape) -> String {
    let vertices = shape
        .positions
        .iter()
        .map(|it| format!("v {} {} {}\nvt {0} {1}\n", it.x, it.y, it.z));
    let faces = shape.triangles.iter().map(|corners| {
        let [a, b, c] = corners.map(|it| it as i64 - shape.positions.len() as i64);
        format!("f {a}/{a} {b}/{b} {c}/{c}\n")
    });
    format!(
        "o {name}\nusemtl {material}\n{}",
        String::from_iter(vertices.chain(faces))
    )
}
