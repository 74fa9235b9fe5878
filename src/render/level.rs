//! A level on the GPU. Making one takes a while, so it happens off the frame thread.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use std::sync::{Arc, OnceLock};

use ash::vk;
use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Vec3, Vec3A, Vec4};
use gpu_allocator::MemoryLocation;

use super::detail::{Cluster, Clusters};
use super::gpu::Owned;
use super::memory::{Buffer, Commands, Image};
use super::pass::{Pass, SurfaceKind, sampler};
use super::pipeline::{Binding, Sets};
use super::uniforms::{MaterialUniform, Sun};
use crate::error::Result;
use crate::level::{Alpha, Level, Light, LightKind, Mesh, Sampler, Wrap};
use crate::math::Bounds;

/// Which of a material's textures hold colours, and so are sRGB.
const HOLDS_COLOUR: [bool; 5] = [true, false, false, false, true];
/// A multiple of every device's alignment for uniforms.
const MATERIAL_STRIDE: usize = 256;
const _: () = assert!(size_of::<MaterialUniform>() <= MATERIAL_STRIDE);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Vertex {
    position: Vec3,
    /// Zero where the mesh has none, which the shader then draws flat.
    normal: [i16; 4],
    uvs: [[f32; 2]; 2],
    colour: [u16; 4],
}

fn vertices(mesh: &Mesh) -> impl Iterator<Item = Vertex> {
    mesh.geometry.positions.iter().enumerate().map(|(i, &position)| Vertex {
        position,
        normal: (mesh.normals.get(i).map_or(Vec3::ZERO, |normal| normal.normalize_or_zero()) * 32767.0)
            .extend(0.0)
            .to_array()
            .map(|v| v as i16),
        uvs: [0, 1].map(|set| mesh.uvs[set].get(i).or(mesh.uvs[0].get(i)).map_or([0.0; 2], |uv| uv.to_array())),
        colour: (mesh.colours.get(i).copied().unwrap_or(Vec4::ONE) * 65535.0).to_array().map(|v| v as u16),
    })
}

/// An instance that is drawn.
pub(super) struct Drawable {
    pub centre: Vec3A,
    pub half: Vec3A,
    pub world_from_mesh: Affine3A,
    /// The most that the transform stretches anything.
    pub scale: f32,
    pub mesh: u32,
    pub first_vertex: i32,
    pub material: u32,
    pub pipeline: u8,
    pub alpha: Alpha,
    pub casts_shadow: bool,
}

pub(super) struct Detail {
    pub clusters: Vec<Cluster>,
    pub roots: Vec<u32>,
    pub indices: Buffer,
}

impl Detail {
    fn upload(commands: &mut Commands, Clusters { all, roots, indices }: Clusters) -> Result<Self> {
        Ok(Self {
            clusters: all,
            roots,
            indices: commands.upload_buffer(vk::BufferUsageFlags::INDEX_BUFFER, bytemuck::cast_slice(&indices))?,
        })
    }
}

pub(crate) struct GpuLevel {
    pub(super) drawables: Vec<Drawable>,
    pub(super) vertices: Buffer,
    pub(super) whole: Detail,
    pub(super) refined: OnceLock<Detail>,
    pub(super) pipelines: Vec<Owned<vk::Pipeline>>,
    pub(super) materials: Materials,
    pub(super) sun: Sun,
    pub(super) lamps: Vec<Light>,
    /// Of all that casts a shadow.
    pub(super) bounds: Bounds,
    pass: Arc<Pass>,
}

pub(super) struct Materials {
    pub sets: Sets,
    _uniforms: Buffer,
    _textures: Vec<Image>,
    _samplers: Vec<Owned<vk::Sampler>>,
}

impl Materials {
    fn upload(pass: &Pass, commands: &mut Commands, level: &Level) -> Result<Self> {
        let mut bytes = vec![0; level.materials.len().max(1) * MATERIAL_STRIDE];
        for (slot, material) in bytes.chunks_mut(MATERIAL_STRIDE).zip(&level.materials) {
            slot[..size_of::<MaterialUniform>()].copy_from_slice(bytemuck::bytes_of(&MaterialUniform::from(material)));
        }
        let uniforms = commands.upload_buffer(vk::BufferUsageFlags::UNIFORM_BUFFER, &bytes)?;
        let (mut textures, mut samplers, mut contents) = (HashMap::new(), HashMap::new(), Vec::new());
        for (index, material) in level.materials.iter().enumerate() {
            let mut bindings = vec![Binding::Uniform {
                buffer: uniforms.handle.raw,
                offset: index * MATERIAL_STRIDE,
                size: size_of::<MaterialUniform>(),
            }];
            for (slot, texture) in material.textures.iter().enumerate() {
                let srgb = HOLDS_COLOUR[slot] || slot == 1 && material.specular.is_some();
                let image =
                    texture.and_then(|texture| Some((texture.image, level.images.get(texture.image)?.as_ref()?)));
                // A factor of 1 changes nothing. Only a broken map of metal or of glow needs another stand-in.
                let stand_in = match (slot, texture) {
                    (1, Some(_)) => [255, 255, 0, 255],
                    (2, _) => [128, 128, 255, 255],
                    (4, Some(_)) => [0, 0, 0, 255],
                    _ => [255; 4],
                };
                let key = (image.map(|(index, _)| index).ok_or(stand_in), srgb);
                if let Entry::Vacant(slot) = textures.entry(key) {
                    let format = if srgb { vk::Format::R8G8B8A8_SRGB } else { vk::Format::R8G8B8A8_UNORM };
                    let fits = image
                        .filter(|(_, image)| image.width.max(image.height) <= pass.gpu.limits.max_image_dimension2_d);
                    let (size, pixels) = fits
                        .map_or(([1, 1], &stand_in[..]), |(_, image)| ([image.width, image.height], &image.rgba[..]));
                    slot.insert(commands.upload_texture(format, size, pixels)?);
                }
                bindings.push(Binding::Texture(textures[&key].view.raw));
            }
            for texture in material.textures {
                let key = texture.map(|texture| texture.sampler);
                if let Entry::Vacant(slot) = samplers.entry(key) {
                    slot.insert(sampler(
                        &pass.gpu,
                        key.map_or_else(Default::default, |wanted| sampler_info(pass, wanted)),
                    )?);
                }
                bindings.push(Binding::Sampler(samplers[&key].raw));
            }
            contents.push(bindings);
        }
        let sets = pass.material_layout.sets(&contents)?;
        Ok(Self {
            sets,
            _uniforms: uniforms,
            _textures: textures.into_values().collect(),
            _samplers: samplers.into_values().collect(),
        })
    }
}

/// Always with mipmaps, whatever the file asks for: in a headset, a texture without them crawls.
fn sampler_info(pass: &Pass, Sampler { wrap, blocky }: Sampler) -> vk::SamplerCreateInfo<'static> {
    let [u, v] = wrap.map(|wrap| match wrap {
        Wrap::Repeat => vk::SamplerAddressMode::REPEAT,
        Wrap::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
        Wrap::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
    });
    vk::SamplerCreateInfo::default()
        .mag_filter(if blocky { vk::Filter::NEAREST } else { vk::Filter::LINEAR })
        .min_filter(vk::Filter::LINEAR)
        .mipmap_mode(vk::SamplerMipmapMode::LINEAR)
        .max_lod(vk::LOD_CLAMP_NONE)
        .address_mode_u(u)
        .address_mode_v(v)
        .anisotropy_enable(pass.gpu.anisotropy && !blocky)
        .max_anisotropy(pass.gpu.limits.max_sampler_anisotropy.min(8.0))
}

fn upload_vertices(pass: &Pass, commands: &mut Commands, meshes: &[Arc<Mesh>], count: usize) -> Result<Buffer> {
    const BATCH: usize = 1 << 17;
    let usage = vk::BufferUsageFlags::VERTEX_BUFFER | vk::BufferUsageFlags::TRANSFER_DST;
    let buffer = Buffer::new(&pass.gpu, count * size_of::<Vertex>(), usage, MemoryLocation::GpuOnly)?;
    let mut all = meshes.iter().flat_map(|mesh| vertices(mesh));
    for first in (0..count).step_by(BATCH) {
        let batch: Vec<Vertex> = all.by_ref().take(BATCH).collect();
        commands.fill(&buffer, first * size_of::<Vertex>(), bytemuck::cast_slice(&batch))?;
    }
    Ok(buffer)
}

impl GpuLevel {
    pub fn upload(pass: &Arc<Pass>, level: &Level, _progress: &crate::progress::Progress) -> Result<Arc<Self>> {
        let (mut first_vertices, mut vertex_count) = (Vec::new(), 0);
        for mesh in &level.meshes {
            first_vertices.push(vertex_count as i32);
            vertex_count += mesh.geometry.positions.len();
        }
        let lamps: Vec<Light> =
            level.lights.iter().filter(|light| !matches!(light.kind, LightKind::Directional)).copied().collect();
        let drawn = || level.instances.iter().filter(|instance| instance.drawn);
        let material_of = |instance: &crate::level::Instance| level.meshes[instance.mesh as usize].material;
        let kind_of = |instance| {
            SurfaceKind::of(&level.materials[material_of(instance) as usize], instance.mirrored(), !lamps.is_empty())
        };
        let kinds = Vec::from_iter(drawn().map(kind_of).collect::<BTreeSet<_>>());
        let drawables = drawn().map(|instance| {
            let (kind, axes) = (kind_of(instance), instance.world_from_mesh.matrix3);
            Drawable {
                centre: instance.bounds.centre().into(),
                half: (instance.bounds.size() / 2.0).into(),
                world_from_mesh: instance.world_from_mesh,
                scale: axes.x_axis.length().max(axes.y_axis.length()).max(axes.z_axis.length()),
                mesh: instance.mesh,
                first_vertex: first_vertices[instance.mesh as usize],
                material: material_of(instance),
                pipeline: kinds.partition_point(|earlier| *earlier < kind) as u8,
                alpha: kind.alpha,
                casts_shadow: !instance.backdrop && kind.alpha != Alpha::Blend,
            }
        });
        let mut commands = Commands::new(&pass.gpu)?;
        Ok(Arc::new(Self {
            drawables: drawables.collect(),
            vertices: upload_vertices(pass, &mut commands, &level.meshes, vertex_count)?,
            whole: Detail::upload(&mut commands, Clusters::whole(&level.meshes))?,
            refined: OnceLock::new(),
            pipelines: kinds.iter().map(|&kind| pass.surface_pipeline(kind)).collect::<Result<_>>()?,
            materials: Materials::upload(pass, &mut commands, level)?,
            sun: Sun::of(&level.lights),
            lamps: lamps.clone(),
            bounds: drawn()
                .filter(|instance| !instance.backdrop)
                .fold(Bounds::EMPTY, |all, instance| all.union(instance.bounds)),
            pass: pass.clone(),
        }))
    }

    /// Builds the clusters and levels of detail. Frames can be drawn meanwhile, and use them once they are there.
    pub fn refine(&self, level: &Level, cancel: &crate::progress::Progress) -> Result<()> {
        if let Some(clusters) = Clusters::refined(&level.meshes, cancel) {
            let detail = Detail::upload(&mut Commands::new(&self.pass.gpu)?, clusters)?;
            self.refined.get_or_init(|| detail);
        }
        Ok(())
    }
}
