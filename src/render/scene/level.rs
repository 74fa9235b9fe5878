//! A level on the GPU. Making one takes a while, and so does freeing it, so both happen off the
//! frame thread.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ash::vk;

use glam::{Vec3, Vec3A};

use super::drawable::Drawable;
use super::lod::{Cluster, Clusters};
use super::materials::GpuMaterials;
use super::palette::MaterialPalette;
use super::parts::{Parts, Plane, RenderInstance, RenderMesh};
use super::pieces::Pieces;
use super::vertices::upload_vertices;
use super::{batching, flush, panes, solids};
use crate::error::Result;
use crate::level::{AlphaMode, Instance, Level};
use crate::lighting::Lamp;
use crate::math::{Bounds, max_axis_scale};
use crate::progress::Progress;
use crate::render::bvh::Bvh;
use crate::render::context::RenderContext;
use crate::render::frustum::CentredBox;
use crate::render::occlusion::Occluders;
use crate::render::pipelines::{PipelineKey, SurfaceShader};
use crate::render::vulkan::{Buffer, Owned, Uploader};
use crate::settings::RenderSettings;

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
    pub(in crate::render) pieces: Pieces,
    pub(in crate::render) vertices: Buffer,
    /// For each pipeline key, the plain pipeline and the one that clips.
    pub(in crate::render) pipelines: Vec<[Owned<vk::Pipeline>; 2]>,
    /// The drawables that cast a shadow, and may move or fade.
    pub(in crate::render) dynamic_casters: Vec<u32>,
    pub(in crate::render) materials: GpuMaterials,
    /// The bounds of all that casts a shadow.
    pub(in crate::render) caster_bounds: Bounds,
    pub(in crate::render) has_tinted_glass: bool,
    /// The triangles of a drawable, on average.
    pub(super) mean_triangles: u64,
    /// The plane of each mesh that is a flat pane.
    pub(super) planes: Vec<Option<Plane>>,
    /// One cluster for each mesh, drawn until the LODs are built.
    pub(in crate::render) whole_meshes: Arc<Lods>,
    built_lods: OnceLock<Arc<Lods>>,
    /// The meshes that are drawn, kept until their LODs have been built.
    meshes: Mutex<Vec<RenderMesh>>,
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
        let mut parts = Parts::new(level, &palette, lamps);
        solids::mark(&mut parts, &palette);
        flush::separate(&mut parts, &palette);
        progress.checkpoint()?;
        panes::split(&mut parts, &palette);
        let (Parts { meshes, instances }, members) = batching::batch(parts, level, &palette);
        let (vertices, first_vertices) = upload_vertices(&mut uploader, &meshes)?;
        let mut drawn = Vec::new();
        for render_instance @ RenderInstance { instance, .. } in &instances {
            let material = &palette.materials[render_instance.material as usize];
            let key = PipelineKey::new(material, instance.is_mirrored(), render_instance.is_solid);
            drawn.push((render_instance, key));
            if material.has_opaque_texels {
                drawn.push((render_instance, key.solid_parts()));
            }
            if fading_door(level, instance).is_some() {
                drawn.push((render_instance, key.fading()));
            }
        }
        let tint_key = |&(part, key): &(&RenderInstance, PipelineKey)| {
            key.tint().filter(|_| part.is_tinted_glass)
        };
        let keys = drawn
            .iter()
            .map(|&(_, key)| key)
            .chain(drawn.iter().filter_map(tint_key));
        let keys = Vec::from_iter(keys.collect::<BTreeSet<_>>());
        let pipeline_of = |key| keys.partition_point(|earlier| *earlier < key) as u8;
        let mut drawables = Vec::with_capacity(drawn.len());
        let mut dynamic_casters = Vec::new();
        let mut caster_bounds = Bounds::EMPTY;
        for (render_instance @ RenderInstance { instance, .. }, key) in drawn {
            let node = &level.nodes[instance.node as usize];
            let mover = node.mover;
            let is_batch = (instance.mesh as usize) < members.len();
            let door = fading_door(level, instance);
            let tint_pipeline = tint_key(&(render_instance, key)).map(pipeline_of);
            let casts_shadow = render_instance.may_cast_shadow
                && (key.alpha != AlphaMode::Blend || tint_pipeline.is_some());
            if casts_shadow && mover.or(door).is_some() {
                dynamic_casters.push(drawables.len() as u32);
            }
            drawables.push(Drawable {
                node: (node.source.is_some() && !is_batch).then_some(instance.node),
                is_unbaked: mover.is_some() || node.is_loose,
                mover,
                door,
                is_fade_copy: key.shader == SurfaceShader::Fading,
                bounds: CentredBox::from_bounds(instance.bounds),
                world_from_mesh: instance.world_from_mesh,
                tint: instance.tint.extend(1.0),
                scale: max_axis_scale(&instance.world_from_mesh),
                mesh: instance.mesh,
                first_vertex: first_vertices[instance.mesh as usize],
                material: render_instance.material,
                pipeline: pipeline_of(key),
                tint_pipeline,
                facing: key.facing(),
                alpha: key.alpha,
                depth_layer: render_instance.depth_layer,
                is_frosted: palette.materials[render_instance.material as usize].is_frosted(),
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
            pieces: Pieces::new(&drawables, members),
            has_tinted_glass: drawables.iter().any(|it| it.tint_pipeline.is_some()),
            mean_triangles: (drawables.iter())
                .map(|it| meshes[it.mesh as usize].mesh.geometry.triangles.len() as u64)
                .sum::<u64>()
                / drawables.len().max(1) as u64,
            planes: meshes.iter().map(|mesh| mesh.plane).collect(),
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

    pub fn has_all_textures(&self) -> bool {
        self.materials.are_fully_loaded()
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
