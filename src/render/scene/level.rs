//! A level on the GPU. Making one takes a while, and so does freeing it, so both happen off the
//! frame thread.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ash::vk;
use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Vec3, Vec3A, Vec4};

use super::batching::{BatchedLevel, RenderInstance};
use super::lod::{Cluster, Clusters};
use super::materials::GpuMaterials;
use super::palette::MaterialPalette;
use crate::error::Result;
use crate::level::{AlphaMode, Instance, Level, Mesh};
use crate::lighting::Lamp;
use crate::math::Bounds;
use crate::progress::Progress;
use crate::render::bvh::Bvh;
use crate::render::context::{PipelineKey, RenderContext};
use crate::render::frustum::CentredBox;
use crate::render::occlusion::Occluders;
use crate::render::vulkan::{Buffer, Owned, Uploader};
use crate::settings::RenderSettings;

/// Vertices are packed and sent this many at a time, so that a large scan is never in memory twice.
const VERTICES_PER_CHUNK: usize = 1 << 17;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct LevelVertex {
    position: Vec3,
    /// The normal, or zero where the mesh has none, which the shader then draws flat.
    normal: [i16; 4],
    /// The tangent, or zero where the mesh has none, for which the shader then derives one.
    tangent: [i16; 4],
    uvs: [[f32; 2]; 2],
    colour: [u16; 4],
}

impl LevelVertex {
    fn from_mesh(mesh: &Mesh, index: usize) -> Self {
        let normal = mesh
            .normals
            .get(index)
            .copied()
            .unwrap_or_default()
            .normalize_or_zero();
        let tangent = mesh.tangents.get(index).copied().unwrap_or_default();
        let first_uv = mesh.uvs[0].get(index).copied().unwrap_or_default();
        let second_uv = mesh.uvs[1].get(index).copied().unwrap_or(first_uv);
        let colour = mesh.colours.get(index).copied().unwrap_or(Vec4::ONE);
        Self {
            position: mesh.geometry.positions[index],
            normal: (normal.extend(0.0) * f32::from(i16::MAX))
                .as_i16vec4()
                .to_array(),
            tangent: (tangent * f32::from(i16::MAX)).as_i16vec4().to_array(),
            uvs: [first_uv.to_array(), second_uv.to_array()],
            colour: (colour * f32::from(u16::MAX)).as_u16vec4().to_array(),
        }
    }
}

/// Returns the vertex buffer, and each mesh's first vertex in it.
fn upload_vertices(uploader: &mut Uploader, meshes: &[Arc<Mesh>]) -> Result<(Buffer, Vec<i32>)> {
    let mut starts = Vec::new();
    let mut count = 0;
    for mesh in meshes {
        starts.push(count as i32);
        count += mesh.geometry.positions.len();
    }
    let mut vertices = meshes.iter().flat_map(|mesh| {
        (0..mesh.geometry.positions.len()).map(|index| LevelVertex::from_mesh(mesh, index))
    });
    let chunks = (0..count.div_ceil(VERTICES_PER_CHUNK))
        .map(|_| Vec::from_iter(vertices.by_ref().take(VERTICES_PER_CHUNK)));
    let size = count * size_of::<LevelVertex>();
    let buffer = uploader.buffer_from_chunks(
        "vertices",
        vk::BufferUsageFlags::VERTEX_BUFFER,
        size,
        chunks,
    )?;
    Ok((buffer, starts))
}

/// An instance of a mesh with one pipeline: the unit of culling.
#[derive(Clone)]
pub struct Drawable {
    pub bounds: CentredBox,
    pub world_from_mesh: Affine3A,
    /// The instance's colour, with the opacity in w if it is a fade copy.
    pub tint: Vec4,
    /// The largest scale of any of the transform's axes.
    pub scale: f32,
    pub mesh: u32,
    pub first_vertex: i32,
    pub material: u32,
    pub pipeline: u8,
    pub alpha: AlphaMode,
    pub casts_shadow: bool,
    pub mover: Option<u32>,
    /// The node of the door that the instance fades with. It then has a second, blended drawable:
    /// its fade copy.
    pub door: Option<u32>,
    /// Whether this is the blended copy, which is drawn instead of the original while its door
    /// fades.
    pub is_fade_copy: bool,
}

impl Drawable {
    /// Moves the drawable by a transform of world space.
    #[inline]
    pub fn transform(&mut self, motion: &Affine3A) {
        self.world_from_mesh = *motion * self.world_from_mesh;
        self.scale = Self::max_axis_scale(&self.world_from_mesh);
        self.bounds = self.bounds.transformed(motion);
    }
    pub fn max_axis_scale(transform: &Affine3A) -> f32 {
        let axes = transform.matrix3;
        axes.x_axis
            .length()
            .max(axes.y_axis.length())
            .max(axes.z_axis.length())
    }
}

fn fading_door(level: &Level, instance: &Instance) -> Option<u32> {
    let door = &level.doors[level.nodes[instance.node as usize].door? as usize];
    door.fades.then_some(door.node)
}

/// The clusters of every mesh, with their triangles on the GPU.
pub struct Lods {
    pub clusters: Vec<Cluster>,
    pub roots: Vec<u32>,
    pub indices: Buffer,
}

impl Lods {
    fn upload(
        uploader: &mut Uploader,
        Clusters {
            all,
            roots,
            indices,
        }: Clusters,
    ) -> Result<Self> {
        let indices = uploader.buffer(
            "indices",
            vk::BufferUsageFlags::INDEX_BUFFER,
            bytemuck::cast_slice(&indices),
        )?;
        Ok(Self {
            clusters: all,
            roots,
            indices,
        })
    }
}

pub struct GpuLevel {
    pub(in crate::render) drawables: Vec<Drawable>,
    /// The BVH over the static drawables.
    pub(in crate::render) bvh: Bvh,
    /// The drawables that belong to movers, which are culled one by one.
    pub(in crate::render) moving: Vec<u32>,
    pub(in crate::render) vertices: Buffer,
    /// For each pipeline key, the plain pipeline and the one that clips.
    pub(in crate::render) pipelines: Vec<[Owned<vk::Pipeline>; 2]>,
    /// The drawables that cast a shadow, and may move or fade.
    pub(in crate::render) dynamic_casters: Vec<u32>,
    pub(in crate::render) materials: GpuMaterials,
    /// The bounds of all that casts a shadow.
    pub(in crate::render) caster_bounds: Bounds,
    /// One cluster for each mesh, drawn until the LODs are built.
    whole_meshes: Arc<Lods>,
    built_lods: OnceLock<Arc<Lods>>,
    /// The meshes that are drawn, kept until their LODs have been built.
    meshes: Mutex<Vec<Arc<Mesh>>>,
    pub(in crate::render) occluders: OnceLock<Occluders>,
    /// The viewer's latest position, by which textures are streamed in nearest first.
    viewer_position: Mutex<Vec3A>,
    context: Arc<RenderContext>,
}

impl GpuLevel {
    /// Uploads a level with whole meshes and preview textures. The bulbs round `lamps` will cast no
    /// shadow. `texture_mb` is the setting `render.texture_mb`.
    pub fn upload(
        context: &Arc<RenderContext>,
        level: &Level,
        lamps: &[Lamp],
        texture_mb: u32,
        progress: &Progress,
    ) -> Result<Arc<Self>> {
        let mut uploader = Uploader::new(&context.gpu, progress)?;
        let palette = MaterialPalette::new(&level.materials);
        let BatchedLevel { meshes, instances } = BatchedLevel::new(level, &palette, lamps);
        let (vertices, first_vertices) = upload_vertices(&mut uploader, &meshes)?;
        let mut drawn = Vec::new();
        for render_instance @ RenderInstance { instance, .. } in &instances {
            let material = &palette.materials[render_instance.material as usize];
            let key = PipelineKey::new(material, instance.is_mirrored());
            drawn.push((render_instance, key));
            if material.has_opaque_texels {
                drawn.push((render_instance, key.solid_parts()));
            }
            if fading_door(level, instance).is_some() {
                drawn.push((render_instance, key.fading()));
            }
        }
        let keys = Vec::from_iter(drawn.iter().map(|&(_, key)| key).collect::<BTreeSet<_>>());
        let mut drawables = Vec::with_capacity(drawn.len());
        let mut dynamic_casters = Vec::new();
        let mut caster_bounds = Bounds::EMPTY;
        for (render_instance @ RenderInstance { instance, .. }, key) in drawn {
            let mover = level.nodes[instance.node as usize].mover;
            let door = fading_door(level, instance);
            let casts_shadow = render_instance.may_cast_shadow && key.alpha != AlphaMode::Blend;
            if casts_shadow && mover.or(door).is_some() {
                dynamic_casters.push(drawables.len() as u32);
            }
            drawables.push(Drawable {
                mover,
                door,
                is_fade_copy: key.fading,
                bounds: CentredBox::from_bounds(instance.bounds),
                world_from_mesh: instance.world_from_mesh,
                tint: instance.tint.extend(1.0),
                scale: Drawable::max_axis_scale(&instance.world_from_mesh),
                mesh: instance.mesh,
                first_vertex: first_vertices[instance.mesh as usize],
                material: render_instance.material,
                pipeline: keys.partition_point(|earlier| *earlier < key) as u8,
                alpha: key.alpha,
                casts_shadow,
            });
            if !instance.backdrop {
                caster_bounds = caster_bounds.union(instance.bounds);
            }
        }
        let mut pipelines = Vec::new();
        for key in keys {
            progress.checkpoint()?;
            pipelines.push([
                context.surface_pipeline(key, false)?,
                context.surface_pipeline(key, true)?,
            ]);
        }
        let (still, moving): (Vec<u32>, _) =
            (0..drawables.len() as u32).partition(|&it| drawables[it as usize].mover.is_none());
        let uploaded = Self {
            bvh: Bvh::new(still.into_iter(), |it| drawables[it as usize].bounds),
            moving,
            drawables,
            vertices,
            pipelines,
            dynamic_casters,
            materials: GpuMaterials::upload(context, &mut uploader, level, &palette, texture_mb)?,
            caster_bounds,
            whole_meshes: Lods::upload(&mut uploader, Clusters::whole_meshes(&meshes))?.into(),
            built_lods: OnceLock::new(),
            meshes: Mutex::new(meshes),
            occluders: OnceLock::new(),
            viewer_position: Mutex::default(),
            context: context.clone(),
        };
        log::debug!("uploaded {} objects", uploaded.drawables.len());
        Ok(Arc::new(uploaded))
    }

    /// Finds the occluders, and builds the clusters and LODs. Frames can be drawn meanwhile, and
    /// use them once they are there. A build that was cancelled can be started again.
    pub fn build_occluders_and_lods(&self, level: &Level, progress: &Progress) -> Result<()> {
        if self.built_lods.get().is_some() {
            return Ok(());
        }
        let occluders = Occluders::build(level, progress)?;
        self.occluders.get_or_init(|| occluders);
        let mut meshes = self.meshes.lock().unwrap_or_else(PoisonError::into_inner);
        let clusters = Clusters::build(&meshes, progress)?;
        let lods = Lods::upload(&mut Uploader::new(&self.context.gpu, progress)?, clusters)?;
        self.built_lods.get_or_init(|| lods.into());
        *meshes = Vec::new();
        Ok(())
    }

    /// Streams in the textures at full resolution, the nearest first. Frames can be drawn
    /// meanwhile.
    pub fn stream_textures(&self, progress: &Progress) -> Result<()> {
        let distances = |materials: usize| {
            let viewer_position = *self
                .viewer_position
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            let mut distances = vec![f32::MAX; materials];
            for drawable in &self.drawables {
                let nearest = &mut distances[drawable.material as usize];
                *nearest = nearest.min(drawable.bounds.distance_to(viewer_position));
            }
            distances
        };
        let mut uploader = Uploader::new(&self.context.gpu, progress)?;
        self.materials
            .stream_textures(&self.context, &mut uploader, distances)
    }

    pub fn set_viewer_position(&self, viewer_position: Vec3) {
        *self
            .viewer_position
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = viewer_position.into();
    }

    /// The warning that textures had to shrink to fit the budget, if they did.
    pub fn warning(&self) -> Option<&str> {
        self.materials.warning.as_deref()
    }

    pub fn texture_bytes(&self) -> u64 {
        self.materials.resident_bytes()
    }

    pub fn is_for(&self, context: &Arc<RenderContext>) -> bool {
        Arc::ptr_eq(&self.context, context)
    }

    pub(super) fn lods(&self, settings: &RenderSettings) -> &Arc<Lods> {
        match self.built_lods.get() {
            Some(lods) if settings.culling || settings.lod => lods,
            _ => &self.whole_meshes,
        }
    }
}

impl Drop for GpuLevel {
    fn drop(&mut self) {
        let thread = std::thread::current();
        log::debug!(
            "freeing {} objects on the thread {}",
            self.drawables.len(),
            thread.name().unwrap_or("without a name")
        );
    }
}
