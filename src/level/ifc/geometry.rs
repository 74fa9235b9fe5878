//! Has ifc-lite mesh the products, batch by batch, and keeps each mesh in our own form.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use glam::{DAffine3, DMat4, DVec3, Vec3, Vec4};
use ifc_lite_core::EntityIndex;
use ifc_lite_processing::{
    Batching, Features, MeshData, ProcessingRequest, ProcessingSink, ProductGeometryAudit, process,
};

use super::model::Model;
use crate::error::Result;

use crate::level::imported::{ImportedMaterial, ImportedPrimitive};
use crate::level::io::errors::{EXPORT_AGAIN, broken_file};
use crate::level::io::limits;
use crate::level::material::{AlphaMode, Material, OPAQUE_ALPHA};
use crate::level::mesh::{Geometry, Mesh};
use crate::progress::Progress;

/// Progress, cancelling and the limits are looked at between batches of this many products.
const PRODUCTS_PER_BATCH: usize = 256;
/// The class of a mesh that is placed in the building. The others are the shapes of types.
const OCCURRENCE: u8 = 0;
const GLASS_ROUGHNESS: f32 = 0.05;

/// The triangles of one product.
pub struct Shape {
    /// The point of the meshes' frame that the vertices are relative to.
    pub origin: DVec3,
    pub primitives: Vec<ImportedPrimitive<'static>>,
}

#[derive(Default)]
pub struct Meshes {
    /// The shape of each product, by its number in the file.
    pub shapes: HashMap<u32, Shape>,
    /// The transform from the frame of the meshes, which is near the building, into the file's.
    pub file_from_frame: DAffine3,
    pub materials: Vec<ImportedMaterial>,
    pub distinct_materials: Vec<Material>,
    pub has_textures: bool,
    audit: ProductGeometryAudit,
}

impl Meshes {
    /// Whether a part of the product's shape could not be meshed.
    pub fn is_incomplete(&self, product: u32) -> bool {
        // The audit also lists what has lost nothing, such as the use of a slower method.
        let is_loss =
            |why: String| why.contains("dropped representation") || why.contains("refused");
        self.audit.require_complete(product).is_err_and(is_loss)
    }
}

/// IFC names no colour space. Taken as linear, a model looks as it does in IfcOpenShell's export, and
/// Revit's mid-grey walls are not near black.
fn material_of([red, green, blue, alpha]: [f32; 4]) -> Material {
    let colour = Vec4::new(red, green, blue, alpha)
        .max(Vec4::ZERO)
        .min(Vec4::ONE);
    let matte = Material::matte(colour.truncate());
    if colour.w >= OPAQUE_ALPHA {
        return matte;
    }
    Material {
        base_colour: matte.base_colour.with_w(colour.w),
        roughness: GLASS_ROUGHNESS,
        alpha_mode: AlphaMode::Blend,
        file_alpha_mode: AlphaMode::Blend,
        ..matte
    }
}

fn convert(data: &MeshData, offset: Vec3) -> Mesh {
    let vectors = |numbers: &[f32]| {
        Vec::from_iter(numbers.as_chunks().0.iter().copied().map(Vec3::from_array))
    };
    let mut positions = vectors(&data.positions);
    for position in &mut positions {
        *position += offset;
    }
    let mut triangles = data.indices.as_chunks::<3>().0.to_vec();
    triangles.retain(|corners| corners.iter().all(|&it| (it as usize) < positions.len()));
    let mut mesh = Mesh::uncleaned(Geometry {
        positions,
        triangles,
    });
    if data.normals.len() == data.positions.len() {
        mesh.normals = vectors(&data.normals);
    }
    mesh.clean();
    mesh
}

struct Collector<'a> {
    model: &'a Model,
    meshes: Meshes,
    material_indices: HashMap<([u32; 4], Option<String>), u32>,
    triangles: u64,
    bytes: u64,
    /// The products that `progress` has been told of.
    products_done: usize,
    products_total: usize,
    progress: &'a Progress,
    outcome: Result<()>,
    cancel: Arc<AtomicBool>,
}

impl Collector<'_> {
    fn material_index(&mut self, data: &MeshData) -> u32 {
        let key = (data.color.map(f32::to_bits), data.material_name.clone());
        *self.material_indices.entry(key).or_insert_with(|| {
            let index = self.meshes.materials.len() as u32;
            self.meshes.distinct_materials.push(material_of(data.color));
            self.meshes.materials.push(ImportedMaterial {
                name: data.material_name.as_deref().unwrap_or_default().into(),
                distinct_index: index,
            });
            index
        })
    }

    fn add(&mut self, data: &MeshData) -> Result<()> {
        let Some(product) = self.model.get(&data.express_id) else {
            return Ok(());
        };
        let other_items = &product.representations.other_items;
        if data
            .geometry_item_id
            .is_some_and(|item| other_items.contains(&item))
        {
            return Ok(());
        }
        let location = format_args!("#{}", data.express_id);
        self.triangles += data.indices.len() as u64 / 3;
        self.bytes += 4 * (2 * data.positions.len() + data.indices.len()) as u64;
        limits::TRIANGLES.check(self.triangles, location)?;
        limits::GEOMETRY_BYTES.check(self.bytes, location)?;
        self.meshes.has_textures |= data.texture.is_some();
        let material = self.material_index(data);
        let origin = DVec3::from_array(data.origin);
        let shape = self.meshes.shapes.entry(data.express_id).or_insert(Shape {
            origin,
            primitives: Vec::new(),
        });
        let mesh = convert(data, (origin - shape.origin).as_vec3());
        shape
            .primitives
            .push(ImportedPrimitive::from_mesh(mesh, Some(material)));
        Ok(())
    }
}

impl ProcessingSink for Collector<'_> {
    fn product_geometry_audit(&self) -> Option<ProductGeometryAudit> {
        Some(self.meshes.audit.clone())
    }

    fn on_batch(&mut self, meshes: &[MeshData], done: usize, total: usize) {
        self.progress
            .add_total(total.saturating_sub(self.products_total));
        (self.products_done..done).for_each(|_| self.progress.advance());
        (self.products_done, self.products_total) = (done, total);
        let mut placed = meshes.iter().filter(|it| it.geometry_class == OCCURRENCE);
        let outcome = self.progress.checkpoint();
        if let Err(error) = outcome.and_then(|()| placed.try_for_each(|it| self.add(it))) {
            self.outcome = Err(error);
            self.cancel.store(true, Ordering::Relaxed);
        }
    }
}

pub fn mesh_all(
    text: &str,
    index: Arc<EntityIndex>,
    model: &Model,
    progress: &Progress,
) -> Result<Meshes> {
    let mut collector = Collector {
        model,
        meshes: Meshes::default(),
        material_indices: HashMap::new(),
        triangles: 0,
        bytes: 0,
        products_done: 0,
        products_total: 0,
        progress,
        outcome: Ok(()),
        cancel: Arc::default(),
    };
    let request = ProcessingRequest::default()
        .batching(Batching::new(PRODUCTS_PER_BATCH, PRODUCTS_PER_BATCH))
        .features(
            Features::default()
                .properties(false)
                .presentation_layers(false),
        )
        .retain_meshes(false)
        .index(index)
        .cancel(collector.cancel.clone());
    let result = process(text.as_bytes(), &request, &mut collector);
    collector.outcome?;
    if let Some(unit) = result.metadata.length_unit_refused {
        let error = broken_file("the unit of length can't be read", EXPORT_AGAIN);
        return Err(error.at(format_args!("#{unit}")));
    }
    let file_from_frame = DMat4::from_cols_array(&result.frame.world_matrix());
    collector.meshes.file_from_frame = DAffine3::from_mat4(file_from_frame);
    Ok(collector.meshes)
}
