//! A level's materials on the GPU: their uniforms, textures, samplers and descriptor sets, and the
//! streaming of textures.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ash::vk;

use super::palette::{MaterialPalette, MaterialUniform};
use crate::error::{ErrorKind, Result};
use crate::level::{AlphaMode, CutOut, Level, Sampler, TextureSlot, WrapMode};
use crate::render::context::RenderContext;
use crate::render::textures::{TextureSpec, fit_to_budget};
use crate::render::vulkan::{
    Binding, Buffer, DescriptorSets, GpuImage, ImageKind, Owned, Uploader, create_sampler,
};

/// The bytes from one material's uniforms to the next: a multiple of every device's alignment for
/// uniforms.
const UNIFORM_STRIDE: usize = 512;
const _: () = assert!(size_of::<MaterialUniform>() <= UNIFORM_STRIDE);
/// Keeps a floor sharp at a grazing angle. More costs time, and a headset's lenses hide the gain.
const MAX_ANISOTROPY: f32 = 8.0;
/// Textures that have streamed in are bound together, at most this often, since that makes all
/// descriptor sets anew.
const REBIND_INTERVAL: Duration = Duration::from_millis(200);

/// Where a texture's pixels come from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum TextureSource {
    /// An image, by its index in the texture table.
    Image(usize),
    /// One white pixel, for a map that a material lacks or whose image is broken.
    White,
}

/// A material's sampler. It always has mipmaps: in a headset, a texture without them shimmers. The
/// shader keeps them from bleeding where the file asks for none.
fn sampler_info(
    context: &RenderContext,
    Sampler {
        wrap,
        nearest: blocky,
        ..
    }: Sampler,
) -> vk::SamplerCreateInfo<'static> {
    let [u, v] = wrap.map(|wrap| match wrap {
        WrapMode::Repeat => vk::SamplerAddressMode::REPEAT,
        WrapMode::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
        WrapMode::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
    });
    vk::SamplerCreateInfo::default()
        .mag_filter(if blocky {
            vk::Filter::NEAREST
        } else {
            vk::Filter::LINEAR
        })
        .min_filter(vk::Filter::LINEAR)
        .mipmap_mode(vk::SamplerMipmapMode::LINEAR)
        .max_lod(vk::LOD_CLAMP_NONE)
        .address_mode_u(u)
        .address_mode_v(v)
        .anisotropy_enable(context.gpu.caps.anisotropy && !blocky)
        .max_anisotropy(
            context
                .gpu
                .caps
                .limits
                .max_sampler_anisotropy
                .min(MAX_ANISOTROPY),
        )
}

/// The texture and the sampler of each map.
type TextureSet = [(TextureSource, Option<Sampler>); TextureSlot::ALL.len()];

/// The distinct combinations of maps that materials have, and the textures in those.
#[derive(Default)]
struct TextureTable {
    texture_sets: Vec<TextureSet>,
    /// For each material, its index in `texture_sets`.
    set_indices: Vec<u32>,
    specs: Vec<TextureSpec>,
    /// For each texture, whether it is an alpha mask, and so shapes shadows.
    is_alpha_mask: Vec<bool>,
}

impl TextureTable {
    fn new(context: &RenderContext, level: &Level, palette: &MaterialPalette) -> Self {
        let mut table = Self::default();
        let mut texture_indices = HashMap::new();
        let mut set_indices = HashMap::new();
        for material in &palette.materials {
            let texture_set = TextureSlot::ALL.map(|map| {
                let texture = material.texture(map);
                let sampler = texture.map(|texture| texture.sampler);
                let found = texture.and_then(|it| Some((it, level.images.get(it.image)?.clone()?)));
                let Some((texture, image)) = found else {
                    return (TextureSource::White, sampler);
                };
                let is_srgb = material.is_srgb(map);
                let cutoff = material
                    .texel_cutoff()
                    .filter(|_| map == TextureSlot::BaseColour);
                let cut_out = cutoff.map(|cutoff| CutOut {
                    cutoff: (cutoff * 255.0).ceil() as u8,
                    nearest: texture.sampler.nearest,
                });
                let index = *texture_indices
                    .entry((texture.image, is_srgb, cut_out))
                    .or_insert_with(|| {
                        table.specs.push(TextureSpec {
                            image,
                            is_srgb,
                            cut_out,
                            may_be_compressed: context.gpu.caps.block_compression,
                            dropped_mips: 0,
                        });
                        table.is_alpha_mask.push(false);
                        table.specs.len() - 1
                    });
                // Each pixel of pixel art is seen large, and so would each error be.
                table.specs[index].may_be_compressed &= !texture.sampler.nearest;
                table.is_alpha_mask[index] |=
                    map == TextureSlot::BaseColour && material.alpha_mode != AlphaMode::Opaque;
                (TextureSource::Image(index), sampler)
            });
            let index = *set_indices.entry(texture_set).or_insert_with(|| {
                table.texture_sets.push(texture_set);
                table.texture_sets.len() as u32 - 1
            });
            table.set_indices.push(index);
        }
        table
    }
}

/// A texture that is on the GPU, as a preview or at full resolution.
#[derive(Clone)]
struct ResidentTexture {
    texture: Arc<GpuImage>,
    is_fully_loaded: bool,
}

/// The textures and descriptor sets at one stage of streaming. A frame holds the bindings that it
/// draws with.
#[derive(Default)]
pub struct MaterialBindings {
    /// One descriptor set for each texture set.
    sets: DescriptorSets,
    /// One for each texture of the table.
    resident: Vec<ResidentTexture>,
    /// How many alpha masks are fully loaded. When this grows, shadows must be drawn again.
    pub loaded_masks: usize,
}

pub struct GpuMaterials {
    /// The versions of the bindings, with the latest last. Earlier ones stay until no frame holds
    /// them, so that no frame has to free one.
    versions: Mutex<Vec<Arc<MaterialBindings>>>,
    table: TextureTable,
    uniforms: Buffer,
    white: GpuImage,
    samplers: HashMap<Option<Sampler>, Owned<vk::Sampler>>,
    /// The warning that textures had to shrink to fit the budget, if they did.
    pub warning: Option<String>,
}

impl GpuMaterials {
    /// Uploads the materials with preview textures, unless the GPU has the full-resolution ones
    /// already.
    pub fn upload(
        context: &RenderContext,
        uploader: &mut Uploader,
        level: &Level,
        palette: &MaterialPalette,
        texture_mb: u32,
    ) -> Result<Self> {
        let mut bytes = vec![0; palette.materials.len() * UNIFORM_STRIDE];
        for (slot, material) in bytes.chunks_mut(UNIFORM_STRIDE).zip(&palette.materials) {
            slot[..size_of::<MaterialUniform>()]
                .copy_from_slice(bytemuck::bytes_of(&MaterialUniform::from(material)));
        }
        let mut table = TextureTable::new(context, level, palette);

        let mut samplers = HashMap::new();
        for &(_, wanted) in table.texture_sets.as_flattened() {
            if let Entry::Vacant(new) = samplers.entry(wanted) {
                let info = wanted.map(|wanted| sampler_info(context, wanted));
                // SAFETY: `sampler_info` keeps to the device's limits, and frames in flight hold
                // the level.
                new.insert(unsafe {
                    create_sampler(&context.gpu, "material", info.unwrap_or_default())
                }?);
            }
        }
        let materials = Self {
            warning: fit_to_budget(&mut table.specs, texture_mb, &context.gpu),
            uniforms: uploader.buffer("materials", vk::BufferUsageFlags::UNIFORM_BUFFER, &bytes)?,
            versions: Mutex::default(),
            table,
            white: uploader.texture(
                "white",
                vk::Format::R8G8B8A8_UNORM,
                [1, 1],
                ImageKind::Texture2d,
                &[&[255; 4]],
            )?,
            samplers,
        };
        let mut resident = Vec::new();
        for spec in &materials.table.specs {
            let cached = context.textures.find(spec);
            resident.push(ResidentTexture {
                is_fully_loaded: cached.is_some() || !spec.needs_original(),
                texture: match cached {
                    Some(texture) => texture,
                    None => context.textures.upload(uploader, &spec.preview())?,
                },
            });
        }
        materials.publish_bindings(context, resident)?;
        Ok(materials)
    }

    fn versions(&self) -> MutexGuard<'_, Vec<Arc<MaterialBindings>>> {
        self.versions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn current_bindings(&self) -> Arc<MaterialBindings> {
        self.versions().last().cloned().unwrap_or_default()
    }

    /// Makes descriptor sets for these textures, and publishes them as the current bindings.
    fn publish_bindings(
        &self,
        context: &RenderContext,
        resident: Vec<ResidentTexture>,
    ) -> Result<()> {
        let descriptors = |texture_set: &TextureSet| {
            let uniform = Binding::Buffer {
                buffer: self.uniforms.handle.raw,
                offset: 0,
                size: size_of::<MaterialUniform>(),
            };
            let textures = texture_set.map(|(source, _)| match source {
                TextureSource::Image(index) => Binding::Texture(resident[index].texture.view.raw),
                TextureSource::White => Binding::Texture(self.white.view.raw),
            });
            let samplers =
                texture_set.map(|(_, wanted)| Binding::Sampler(self.samplers[&wanted].raw));
            [&[uniform][..], &textures, &samplers].concat()
        };
        let contents = Vec::from_iter(self.table.texture_sets.iter().map(descriptors));
        let masks = resident.iter().zip(&self.table.is_alpha_mask);
        let bindings = MaterialBindings {
            // SAFETY: the bindings are in the layout's order. The `MaterialBindings` keeps the
            // textures, and frames in flight hold the level, which keeps the rest.
            sets: unsafe { context.material_layout.allocate_sets(&contents) }?,
            loaded_masks: masks
                .filter(|(resident, is)| resident.is_fully_loaded && **is)
                .count(),
            resident,
        };
        let mut versions = self.versions();
        let is_unused = |old: &mut Arc<MaterialBindings>| Arc::strong_count(old) == 1;
        let unused = Vec::from_iter(versions.extract_if(.., is_unused));
        versions.push(Arc::new(bindings));
        // The frames need not wait while those are freed.
        drop(versions);
        drop(unused);
        Ok(())
    }

    /// A material's descriptor set, and the dynamic offset of its uniforms.
    pub fn descriptor_set(
        &self,
        bindings: &MaterialBindings,
        material: u32,
    ) -> (vk::DescriptorSet, u32) {
        let set_index = self.table.set_indices[material as usize];
        (
            bindings.sets.raw[set_index as usize],
            material * UNIFORM_STRIDE as u32,
        )
    }

    pub fn are_fully_loaded(&self) -> bool {
        self.current_bindings()
            .resident
            .iter()
            .all(|resident| resident.is_fully_loaded)
    }

    /// The bytes of the textures that are resident now.
    pub fn resident_bytes(&self) -> u64 {
        let bindings = self.current_bindings();
        let bytes =
            |(spec, resident): (&TextureSpec, &ResidentTexture)| match resident.is_fully_loaded {
                true => spec.bytes(),
                false => spec.preview().bytes(),
            };
        self.table
            .specs
            .iter()
            .zip(&bindings.resident)
            .map(bytes)
            .sum()
    }

    /// Of the textures that are `pending`, the one whose materials are nearest.
    fn nearest_pending(&self, pending: &[bool], distances: &[f32]) -> Option<usize> {
        let sets = self.table.set_indices.iter().zip(distances);
        let uses = sets.flat_map(|(&set_index, &distance)| {
            self.table.texture_sets[set_index as usize].map(|(source, _)| (source, distance))
        });
        let candidates = uses.filter_map(|(source, distance)| match source {
            TextureSource::Image(index) if pending[index] => Some((index, distance)),
            _ => None,
        });
        Some(candidates.min_by(|a, b| a.1.total_cmp(&b.1))?.0)
    }

    /// Streams in every texture at full resolution. `distances` says how far each material is from
    /// the player at that moment. It goes on past a file that can't be read, and returns that error
    /// in the end.
    pub fn stream_textures(
        &self,
        context: &RenderContext,
        uploader: &mut Uploader,
        distances: impl Fn(usize) -> Vec<f32>,
    ) -> Result<()> {
        let mut resident = self.current_bindings().resident.clone();
        let mut pending = Vec::from_iter(resident.iter().map(|resident| !resident.is_fully_loaded));
        let progress = uploader.progress;
        progress.add_total(pending.iter().filter(|is_pending| **is_pending).count());
        let mut outcome = Ok(());
        while pending.contains(&true) {
            let began = Instant::now();
            let distances = distances(self.table.set_indices.len());
            while let Some(index) = self.nearest_pending(&pending, &distances) {
                pending[index] = false;
                let spec = &self.table.specs[index];
                match context.textures.upload(uploader, spec) {
                    Ok(texture) => {
                        log::debug!("texture {index} is fully loaded, as {:?}", spec.format());
                        resident[index] = ResidentTexture {
                            texture,
                            is_fully_loaded: true,
                        };
                    }
                    Err(error) => {
                        if error.kind() == ErrorKind::Machine {
                            pending.fill(false);
                        }
                        outcome = Err(error);
                    }
                }
                progress.advance();
                if began.elapsed() >= REBIND_INTERVAL {
                    break;
                }
            }
            self.publish_bindings(context, resident.clone())?;
        }
        outcome
    }
}
