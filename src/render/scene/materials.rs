//! A level's materials on the GPU: their uniforms, textures, samplers and descriptor sets, and the
//! streaming of textures.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ash::vk;

use super::palette::{MaterialUniform, Palette};
use crate::error::{ErrorKind, Result};
use crate::level::{Alpha, Level, Map, Material, Sampler, Wrap};
use crate::render::pass::Pass;
use crate::render::textures::{Recipe, fit_into};
use crate::render::vulkan::{Binding, Buffer, GpuImage, Owned, Sets, Uploader, sampler};

/// The bytes from one material's uniforms to the next: a multiple of every device's alignment for
/// uniforms.
const STRIDE: usize = 512;
const _: () = assert!(size_of::<MaterialUniform>() <= STRIDE);
/// Keeps a floor sharp at a grazing angle. More costs time, and a headset's lenses hide the gain.
const MOST_ANISOTROPY: f32 = 8.0;
/// Textures that have streamed in are bound together, at most this often, since that makes all
/// descriptor sets anew.
const DRESSING_INTERVAL: Duration = Duration::from_millis(200);

/// Where a texture's pixels come from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Pixels {
    /// An image, by its index in the texture table.
    Image(usize),
    /// A single RGBA pixel.
    One([u8; 4]),
}

/// The 1x1 texture for a map that a material lacks or whose image is broken. A factor of 1 changes
/// nothing, but it would make a broken map all metal, or all aglow.
fn stand_in(material: &Material, map: Map) -> Pixels {
    let is_broken = material.texture(map).is_some();
    Pixels::One(match map {
        Map::Surface if is_broken => [255, 255, 0, 255],
        Map::Emissive if is_broken => [0, 0, 0, 255],
        Map::Normal => [128, 128, 255, 255],
        _ => [255; 4],
    })
}

/// A material's sampler. It always has mipmaps, whatever the file asks for: in a headset, a texture
/// without them shimmers.
fn sampler_info(
    context: &Pass,
    Sampler { wrap, blocky }: Sampler,
) -> vk::SamplerCreateInfo<'static> {
    let [u, v] = wrap.map(|wrap| match wrap {
        Wrap::Repeat => vk::SamplerAddressMode::REPEAT,
        Wrap::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
        Wrap::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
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
        .anisotropy_enable(context.gpu.can.anisotropy && !blocky)
        .max_anisotropy(
            context
                .gpu
                .can
                .limits
                .max_sampler_anisotropy
                .min(MOST_ANISOTROPY),
        )
}

/// The texture and the sampler of each map.
type Maps = [(Pixels, Option<Sampler>); Map::ALL.len()];

/// The distinct combinations of maps that materials have, and the textures in those.
#[derive(Default)]
struct Wardrobe {
    outfits: Vec<Maps>,
    /// For each material, its index in `texture_sets`.
    outfit_numbers: Vec<u32>,
    recipes: Vec<Recipe>,
    /// For each texture, whether it is an alpha mask, and so shapes shadows.
    is_a_mask: Vec<bool>,
}

impl Wardrobe {
    fn of(context: &Pass, level: &Level, palette: &Palette) -> Self {
        let mut table = Self::default();
        let mut texture_indices = HashMap::new();
        let mut set_indices = HashMap::new();
        for material in &palette.materials {
            let texture_set = Map::ALL.map(|map| {
                let texture = material.texture(map);
                let sampler = texture.map(|texture| texture.sampler);
                let found = texture.and_then(|it| Some((it, level.images.get(it.image)?.clone()?)));
                let Some((texture, image)) = found else {
                    return (stand_in(material, map), sampler);
                };
                let is_srgb = material.holds_colours(map);
                let index = *texture_indices
                    .entry((texture.image, is_srgb))
                    .or_insert_with(|| {
                        table.recipes.push(Recipe {
                            image,
                            is_srgb,
                            may_be_compressed: context.gpu.can.block_compression,
                            dropped: 0,
                        });
                        table.is_a_mask.push(false);
                        table.recipes.len() - 1
                    });
                // Each pixel of pixel art is seen large, and so would each error be.
                table.recipes[index].may_be_compressed &= !texture.sampler.blocky;
                table.is_a_mask[index] |= map == Map::Colour && material.alpha != Alpha::Opaque;
                (Pixels::Image(index), sampler)
            });
            let index = *set_indices.entry(texture_set).or_insert_with(|| {
                table.outfits.push(texture_set);
                table.outfits.len() as u32 - 1
            });
            table.outfit_numbers.push(index);
        }
        table
    }
}

/// A texture that is on the GPU, as a preview or at full resolution.
#[derive(Clone)]
struct Worn {
    texture: Arc<GpuImage>,
    is_sharp: bool,
}

/// The textures and descriptor sets at one stage of streaming. A frame holds the bindings that it
/// draws with.
#[derive(Default)]
pub struct Dressing {
    /// One descriptor set for each texture set.
    sets: Sets,
    /// One for each texture of the table.
    worn: Vec<Worn>,
    /// How many alpha masks are fully loaded. When this grows, shadows must be drawn again.
    pub sharp_masks: usize,
}

pub struct GpuMaterials {
    /// The versions of the bindings, with the latest last. Earlier ones stay until no frame holds
    /// them, so that no frame has to free one.
    dressings: Mutex<Vec<Arc<Dressing>>>,
    wardrobe: Wardrobe,
    uniforms: Buffer,
    stand_ins: HashMap<[u8; 4], GpuImage>,
    samplers: HashMap<Option<Sampler>, Owned<vk::Sampler>>,
    /// The warning that textures had to shrink to fit the budget, if they did.
    pub warning: Option<String>,
}

impl GpuMaterials {
    /// Uploads the materials with preview textures, unless the GPU has the full-resolution ones
    /// already.
    pub fn upload(
        context: &Pass,
        uploader: &mut Uploader,
        level: &Level,
        palette: &Palette,
        texture_mb: u32,
    ) -> Result<Self> {
        let mut bytes = vec![0; palette.materials.len() * STRIDE];
        for (slot, material) in bytes.chunks_mut(STRIDE).zip(&palette.materials) {
            slot[..size_of::<MaterialUniform>()]
                .copy_from_slice(bytemuck::bytes_of(&MaterialUniform::from(material)));
        }
        let mut table = Wardrobe::of(context, level, palette);
        let mut fallbacks = HashMap::new();
        let mut samplers = HashMap::new();
        for &(source, wanted) in table.outfits.as_flattened() {
            if let Pixels::One(pixel) = source
                && let Entry::Vacant(new) = fallbacks.entry(pixel)
            {
                let format = vk::Format::R8G8B8A8_UNORM;
                new.insert(uploader.texture("stand-in", format, [1, 1], &pixel)?);
            }
            if let Entry::Vacant(new) = samplers.entry(wanted) {
                let info = wanted.map(|wanted| sampler_info(context, wanted));
                // SAFETY: `sampler_info` keeps to the device's limits, and frames in flight hold
                // the level.
                new.insert(unsafe { sampler(&context.gpu, "material", info.unwrap_or_default()) }?);
            }
        }
        let materials = Self {
            warning: fit_into(&mut table.recipes, texture_mb, &context.gpu.can),
            uniforms: uploader.buffer("materials", vk::BufferUsageFlags::UNIFORM_BUFFER, &bytes)?,
            dressings: Mutex::default(),
            wardrobe: table,
            stand_ins: fallbacks,
            samplers,
        };
        let mut resident = Vec::new();
        for spec in &materials.wardrobe.recipes {
            let cached = context.textures.find(spec);
            resident.push(Worn {
                is_sharp: cached.is_some() || !spec.needs_the_original(),
                texture: match cached {
                    Some(texture) => texture,
                    None => context.textures.upload(uploader, &spec.previewed())?,
                },
            });
        }
        materials.dress(context, resident)?;
        Ok(materials)
    }

    fn dressings(&self) -> MutexGuard<'_, Vec<Arc<Dressing>>> {
        self.dressings
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub fn dressing(&self) -> Arc<Dressing> {
        self.dressings().last().cloned().unwrap_or_default()
    }

    /// Makes descriptor sets for these textures, and publishes them as the current bindings.
    fn dress(&self, context: &Pass, resident: Vec<Worn>) -> Result<()> {
        let descriptors = |texture_set: &Maps| {
            let uniform = Binding::Buffer {
                buffer: self.uniforms.handle.raw,
                offset: 0,
                size: size_of::<MaterialUniform>(),
            };
            let textures = texture_set.map(|(source, _)| match source {
                Pixels::Image(index) => Binding::Texture(resident[index].texture.view.raw),
                Pixels::One(pixel) => Binding::Texture(self.stand_ins[&pixel].view.raw),
            });
            let samplers =
                texture_set.map(|(_, wanted)| Binding::Sampler(self.samplers[&wanted].raw));
            [&[uniform][..], &textures, &samplers].concat()
        };
        let contents = Vec::from_iter(self.wardrobe.outfits.iter().map(descriptors));
        let masks = resident.iter().zip(&self.wardrobe.is_a_mask);
        let bindings = Dressing {
            // SAFETY: the bindings are in the layout's order. The `MaterialBindings` keeps the
            // textures, and frames in flight hold the level, which keeps the rest.
            sets: unsafe { context.material_layout.sets(&contents) }?,
            sharp_masks: masks
                .filter(|(resident, is)| resident.is_sharp && **is)
                .count(),
            worn: resident,
        };
        let mut versions = self.dressings();
        let is_unused = |old: &mut Arc<Dressing>| Arc::strong_count(old) == 1;
        let unused = Vec::from_iter(versions.extract_if(.., is_unused));
        versions.push(Arc::new(bindings));
        // The frames need not wait while those are freed.
        drop(versions);
        drop(unused);
        Ok(())
    }

    /// A material's descriptor set, and the dynamic offset of its uniforms.
    pub fn binding(&self, bindings: &Dressing, material: u32) -> (vk::DescriptorSet, u32) {
        let set_index = self.wardrobe.outfit_numbers[material as usize];
        (
            bindings.sets.raw[set_index as usize],
            material * STRIDE as u32,
        )
    }

    /// The bytes of the textures that are resident now.
    pub fn bytes(&self) -> u64 {
        let bindings = self.dressing();
        let bytes = |(spec, resident): (&Recipe, &Worn)| match resident.is_sharp {
            true => spec.bytes(),
            false => spec.previewed().bytes(),
        };
        self.wardrobe
            .recipes
            .iter()
            .zip(&bindings.worn)
            .map(bytes)
            .sum()
    }

    /// Of the textures that are `pending`, the one whose materials are nearest.
    fn nearest(&self, pending: &[bool], distances: &[f32]) -> Option<usize> {
        let sets = self.wardrobe.outfit_numbers.iter().zip(distances);
        let uses = sets.flat_map(|(&set_index, &distance)| {
            self.wardrobe.outfits[set_index as usize].map(|(source, _)| (source, distance))
        });
        let candidates = uses.filter_map(|(source, distance)| match source {
            Pixels::Image(index) if pending[index] => Some((index, distance)),
            _ => None,
        });
        Some(candidates.min_by(|a, b| a.1.total_cmp(&b.1))?.0)
    }

    /// Streams in every texture at full resolution. `distances` says how far each material is from
    /// the player at that moment. It goes on past a file that can't be read, and returns that error
    /// in the end.
    pub fn sharpen(
        &self,
        context: &Pass,
        uploader: &mut Uploader,
        distances: impl Fn(usize) -> Vec<f32>,
    ) -> Result<()> {
        let mut resident = self.dressing().worn.clone();
        let mut pending = Vec::from_iter(resident.iter().map(|resident| !resident.is_sharp));
        let progress = uploader.progress;
        progress.expect(pending.iter().filter(|is_pending| **is_pending).count());
        let mut outcome = Ok(());
        while pending.contains(&true) {
            let began = Instant::now();
            let distances = distances(self.wardrobe.outfit_numbers.len());
            while let Some(index) = self.nearest(&pending, &distances) {
                pending[index] = false;
                let spec = &self.wardrobe.recipes[index];
                match context.textures.upload(uploader, spec) {
                    Ok(texture) => {
                        log::debug!("texture {index} is sharp, as {:?}", spec.format());
                        resident[index] = Worn {
                            texture,
                            is_sharp: true,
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
                if began.elapsed() >= DRESSING_INTERVAL {
                    break;
                }
            }
            self.dress(context, resident.clone())?;
        }
        outcome
    }
}
