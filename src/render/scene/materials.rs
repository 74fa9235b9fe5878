//! A level's materials on the GPU: their numbers, textures and samplers.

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

/// A multiple of every device's alignment for uniforms.
const STRIDE: usize = 512;
const _: () = assert!(size_of::<MaterialUniform>() <= STRIDE);
/// Keeps a floor sharp at a grazing angle. More costs time, and a headset's lenses hide the gain.
const MOST_ANISOTROPY: f32 = 8.0;
/// Sharp textures are put on together, at most this often, since that makes all sets anew.
const DRESSING_INTERVAL: Duration = Duration::from_millis(200);

/// Where a texture's pixels come from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Pixels {
    /// By the number of its recipe.
    Image(usize),
    One([u8; 4]),
}

/// One pixel, for a map that a material lacks or whose image is broken. A factor of 1 changes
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

/// Always with mipmaps, whatever the file asks for: in a headset, a texture without them crawls.
fn sampler_info(pass: &Pass, Sampler { wrap, blocky }: Sampler) -> vk::SamplerCreateInfo<'static> {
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
        .anisotropy_enable(pass.gpu.can.anisotropy && !blocky)
        .max_anisotropy(
            pass.gpu
                .can
                .limits
                .max_sampler_anisotropy
                .min(MOST_ANISOTROPY),
        )
}

/// The texture and the sampler of each map.
type Maps = [(Pixels, Option<Sampler>); Map::ALL.len()];

/// The different combinations of maps that materials have, and the images in those.
#[derive(Default)]
struct Wardrobe {
    outfits: Vec<Maps>,
    /// For each material.
    outfit_numbers: Vec<u32>,
    recipes: Vec<Recipe>,
    /// For each of those, whether it cuts the shape of a shadow.
    is_a_mask: Vec<bool>,
}

impl Wardrobe {
    fn of(pass: &Pass, level: &Level, palette: &Palette) -> Self {
        let mut wardrobe = Self::default();
        let mut recipe_numbers = HashMap::new();
        let mut outfit_numbers = HashMap::new();
        for material in &palette.materials {
            let maps = Map::ALL.map(|map| {
                let texture = material.texture(map);
                let sampler = texture.map(|texture| texture.sampler);
                let found = texture.and_then(|it| Some((it, level.images.get(it.image)?.clone()?)));
                let Some((texture, image)) = found else {
                    return (stand_in(material, map), sampler);
                };
                let is_srgb = material.holds_colours(map);
                let number = *recipe_numbers
                    .entry((texture.image, is_srgb))
                    .or_insert_with(|| {
                        wardrobe.recipes.push(Recipe {
                            image,
                            is_srgb,
                            may_be_compressed: pass.gpu.can.block_compression,
                            dropped: 0,
                        });
                        wardrobe.is_a_mask.push(false);
                        wardrobe.recipes.len() - 1
                    });
                // Each pixel of pixel art is seen large, and so would each error be.
                wardrobe.recipes[number].may_be_compressed &= !texture.sampler.blocky;
                wardrobe.is_a_mask[number] |= map == Map::Colour && material.alpha != Alpha::Opaque;
                (Pixels::Image(number), sampler)
            });
            let number = *outfit_numbers.entry(maps).or_insert_with(|| {
                wardrobe.outfits.push(maps);
                wardrobe.outfits.len() as u32 - 1
            });
            wardrobe.outfit_numbers.push(number);
        }
        wardrobe
    }
}

#[derive(Clone)]
struct Worn {
    texture: Arc<GpuImage>,
    is_sharp: bool,
}

/// The textures as they are at one time. A frame holds the one that it draws with.
#[derive(Default)]
pub struct Dressing {
    /// One for each outfit.
    sets: Sets,
    /// One for each recipe.
    worn: Vec<Worn>,
    /// When this grows, shadows must be drawn again.
    pub sharp_masks: usize,
}

pub struct GpuMaterials {
    /// The latest is the last. Earlier ones stay until no frame holds them, so that no frame has to
    /// free one.
    dressings: Mutex<Vec<Arc<Dressing>>>,
    wardrobe: Wardrobe,
    uniforms: Buffer,
    stand_ins: HashMap<[u8; 4], GpuImage>,
    samplers: HashMap<Option<Sampler>, Owned<vk::Sampler>>,
    /// That textures had to shrink.
    pub warning: Option<String>,
}

impl GpuMaterials {
    /// With small textures, unless the GPU has the sharp ones already.
    pub fn upload(
        pass: &Pass,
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
        let mut wardrobe = Wardrobe::of(pass, level, palette);
        let mut stand_ins = HashMap::new();
        let mut samplers = HashMap::new();
        for &(pixels, wanted) in wardrobe.outfits.as_flattened() {
            if let Pixels::One(pixel) = pixels
                && let Entry::Vacant(new) = stand_ins.entry(pixel)
            {
                let format = vk::Format::R8G8B8A8_UNORM;
                new.insert(uploader.texture("stand-in", format, [1, 1], &pixel)?);
            }
            if let Entry::Vacant(new) = samplers.entry(wanted) {
                let info = wanted.map(|wanted| sampler_info(pass, wanted));
                // SAFETY: `sampler_info` keeps to the device's limits, and frames in flight hold
                // the level.
                new.insert(unsafe { sampler(&pass.gpu, "material", info.unwrap_or_default()) }?);
            }
        }
        let materials = Self {
            warning: fit_into(&mut wardrobe.recipes, texture_mb, &pass.gpu.can),
            uniforms: uploader.buffer("materials", vk::BufferUsageFlags::UNIFORM_BUFFER, &bytes)?,
            dressings: Mutex::default(),
            wardrobe,
            stand_ins,
            samplers,
        };
        let mut worn = Vec::new();
        for recipe in &materials.wardrobe.recipes {
            let known = pass.textures.find(recipe);
            worn.push(Worn {
                is_sharp: known.is_some() || !recipe.needs_the_original(),
                texture: match known {
                    Some(texture) => texture,
                    None => pass.textures.upload(uploader, &recipe.previewed())?,
                },
            });
        }
        materials.dress(pass, worn)?;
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

    fn dress(&self, pass: &Pass, worn: Vec<Worn>) -> Result<()> {
        let bindings = |maps: &Maps| {
            let uniform = Binding::Buffer {
                buffer: self.uniforms.handle.raw,
                offset: 0,
                size: size_of::<MaterialUniform>(),
            };
            let textures = maps.map(|(pixels, _)| match pixels {
                Pixels::Image(number) => Binding::Texture(worn[number].texture.view.raw),
                Pixels::One(pixel) => Binding::Texture(self.stand_ins[&pixel].view.raw),
            });
            let samplers = maps.map(|(_, wanted)| Binding::Sampler(self.samplers[&wanted].raw));
            [&[uniform][..], &textures, &samplers].concat()
        };
        let contents = Vec::from_iter(self.wardrobe.outfits.iter().map(bindings));
        let masks = worn.iter().zip(&self.wardrobe.is_a_mask);
        let dressing = Dressing {
            // SAFETY: the bindings are in the layout's order. The dressing keeps the textures, and
            // frames in flight hold the level, which keeps the rest.
            sets: unsafe { pass.material_layout.sets(&contents) }?,
            sharp_masks: masks.filter(|(worn, is)| worn.is_sharp && **is).count(),
            worn,
        };
        let mut dressings = self.dressings();
        let is_unused = |old: &mut Arc<Dressing>| Arc::strong_count(old) == 1;
        let unused = Vec::from_iter(dressings.extract_if(.., is_unused));
        dressings.push(Arc::new(dressing));
        // The frames need not wait while those are freed.
        drop(dressings);
        drop(unused);
        Ok(())
    }

    /// A material's descriptor set, and the offset of its numbers.
    pub fn binding(&self, dressing: &Dressing, material: u32) -> (vk::DescriptorSet, u32) {
        let outfit = self.wardrobe.outfit_numbers[material as usize];
        (dressing.sets.raw[outfit as usize], material * STRIDE as u32)
    }

    /// Of the textures as they are now.
    pub fn bytes(&self) -> u64 {
        let dressing = self.dressing();
        let bytes = |(recipe, worn): (&Recipe, &Worn)| match worn.is_sharp {
            true => recipe.bytes(),
            false => recipe.previewed().bytes(),
        };
        self.wardrobe
            .recipes
            .iter()
            .zip(&dressing.worn)
            .map(bytes)
            .sum()
    }

    /// Of the recipes that are `due`, the one whose materials are nearest.
    fn nearest(&self, due: &[bool], distances: &[f32]) -> Option<usize> {
        let outfits = self.wardrobe.outfit_numbers.iter().zip(distances);
        let uses = outfits.flat_map(|(&outfit, &distance)| {
            self.wardrobe.outfits[outfit as usize].map(|(pixels, _)| (pixels, distance))
        });
        let blurry = uses.filter_map(|(pixels, distance)| match pixels {
            Pixels::Image(number) if due[number] => Some((number, distance)),
            _ => None,
        });
        Some(blurry.min_by(|a, b| a.1.total_cmp(&b.1))?.0)
    }

    /// Gives every texture all of its pixels. `distances` says how far each material is from the
    /// player at that moment. It goes on past a file that can't be read, and returns that error in
    /// the end.
    pub fn sharpen(
        &self,
        pass: &Pass,
        uploader: &mut Uploader,
        distances: impl Fn(usize) -> Vec<f32>,
    ) -> Result<()> {
        let mut worn = self.dressing().worn.clone();
        let mut due = Vec::from_iter(worn.iter().map(|worn| !worn.is_sharp));
        let progress = uploader.progress;
        progress.expect(due.iter().filter(|is_due| **is_due).count());
        let mut outcome = Ok(());
        while due.contains(&true) {
            let began = Instant::now();
            let distances = distances(self.wardrobe.outfit_numbers.len());
            while let Some(number) = self.nearest(&due, &distances) {
                due[number] = false;
                let recipe = &self.wardrobe.recipes[number];
                match pass.textures.upload(uploader, recipe) {
                    Ok(texture) => {
                        log::debug!("texture {number} is sharp, as {:?}", recipe.format());
                        worn[number] = Worn {
                            texture,
                            is_sharp: true,
                        };
                    }
                    Err(error) => {
                        if error.kind() == ErrorKind::Machine {
                            due.fill(false);
                        }
                        outcome = Err(error);
                    }
                }
                progress.advance();
                if began.elapsed() >= DRESSING_INTERVAL {
                    break;
                }
            }
            self.dress(pass, worn.clone())?;
        }
        outcome
    }
}
