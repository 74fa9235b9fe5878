//! A level's materials on the GPU: their numbers, textures and samplers.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use ash::vk;
use bytemuck::{Pod, Zeroable};
use glam::{Affine2, Vec3, Vec4};

use crate::error::Result;
use crate::level::{Alpha, Level, Map, Material, SOLID, Sampler, TextureUse, Wrap};
use crate::render::pass::Pass;
use crate::render::vulkan::{Binding, Buffer, GpuImage, Owned, Sets, Uploader, sampler};

/// A multiple of every device's alignment for uniforms.
const STRIDE: usize = 512;
const _: () = assert!(size_of::<MaterialUniform>() <= STRIDE);
/// Keeps a floor sharp at a grazing angle. More costs time, and a headset's lenses hide the gain.
const MOST_ANISOTROPY: f32 = 8.0;

/// The values of `alpha_use` in the shader.
const IGNORE_ALPHA: f32 = 0.0;
const BLEND_BY_ALPHA: f32 = 1.0;
const CUT_BY_ALPHA: f32 = 2.0;

/// The uniform block of shaders/material.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MaterialUniform {
    colour: Vec4,
    emissive: Vec3,
    cutoff: f32,
    specular: Vec3,
    has_specular: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    transmission: f32,
    alpha_use: f32,
    unlit: f32,
    blends: f32,
    /// In its x.
    light_map_intensity: Vec4,
    uv_rows: [[Vec4; 2]; Map::ALL.len()],
}

impl From<&Material> for MaterialUniform {
    fn from(material: &Material) -> Self {
        let has_normal_map = material.texture(Map::Normal).is_some();
        Self {
            colour: material.colour,
            emissive: material.emissive,
            cutoff: if material.alpha == Alpha::Blend {
                SOLID
            } else {
                material.cutoff
            },
            specular: material.specular.unwrap_or_default(),
            has_specular: f32::from(material.specular.is_some()),
            metallic: material.metallic,
            roughness: material.roughness,
            normal_scale: if has_normal_map {
                material.normal_scale
            } else {
                0.0
            },
            occlusion_strength: material.occlusion_strength,
            transmission: material.transmission,
            alpha_use: match material.alpha {
                Alpha::Mask => CUT_BY_ALPHA,
                Alpha::Blend if material.own_alpha != Alpha::Opaque => BLEND_BY_ALPHA,
                Alpha::Blend | Alpha::Opaque => IGNORE_ALPHA,
            },
            unlit: f32::from(material.unlit),
            blends: f32::from(material.alpha == Alpha::Blend),
            light_map_intensity: match material.texture(Map::Light) {
                Some(_) => Vec4::X * material.light_map_intensity,
                None => Vec4::ZERO,
            },
            uv_rows: material.textures.map(uv_rows),
        }
    }
}

/// The rows of a texture's transform, each with the number of its UV set.
fn uv_rows(texture: Option<TextureUse>) -> [Vec4; 2] {
    let transform = texture.map_or(Affine2::IDENTITY, |texture| texture.transform);
    let set = texture.map_or(0, |texture| texture.uv_set);
    [0, 1].map(|row| {
        transform
            .matrix2
            .row(row)
            .extend(transform.translation[row])
            .extend(set as f32)
    })
}

/// Where a texture's pixels come from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Pixels {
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

/// Colours are stored as sRGB, and other numbers as they are.
fn format_of(material: &Material, map: Map) -> vk::Format {
    match map {
        Map::Colour | Map::Emissive | Map::Light => vk::Format::R8G8B8A8_SRGB,
        Map::Surface if material.specular.is_some() => vk::Format::R8G8B8A8_SRGB,
        Map::Surface | Map::Normal | Map::Occlusion | Map::Transmission => {
            vk::Format::R8G8B8A8_UNORM
        }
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

/// Textures and samplers, each made once however many materials share it.
#[derive(Default)]
struct SharedMaps {
    textures: HashMap<(Pixels, vk::Format), GpuImage>,
    samplers: HashMap<Option<Sampler>, Owned<vk::Sampler>>,
}

impl SharedMaps {
    fn texture(
        &mut self,
        pass: &Pass,
        uploader: &mut Uploader,
        level: &Level,
        material: &Material,
        map: Map,
    ) -> Result<Binding> {
        let image = |index: usize| level.images.get(index)?.as_ref();
        let mut pixels = stand_in(material, map);
        if let Some(texture) = material.texture(map)
            && let Some(found) = image(texture.image)
            && found.width.max(found.height) <= pass.gpu.can.limits.max_image_dimension2_d
        {
            pixels = Pixels::Image(texture.image);
        }
        let format = format_of(material, map);
        let texture = match self.textures.entry((pixels, format)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(match pixels {
                Pixels::One(pixel) => uploader.texture("stand-in", format, [1, 1], &pixel)?,
                Pixels::Image(index) => {
                    let image = image(index).expect("it was found above");
                    uploader.texture(
                        &format!("image {index}"),
                        format,
                        [image.width, image.height],
                        &image.rgba,
                    )?
                }
            }),
        };
        Ok(Binding::Texture(texture.view.raw))
    }

    fn sampler(&mut self, pass: &Pass, wanted: Option<Sampler>) -> Result<Binding> {
        let made = match self.samplers.entry(wanted) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let info = wanted
                    .map(|wanted| sampler_info(pass, wanted))
                    .unwrap_or_default();
                // SAFETY: `sampler_info` keeps to the device's limits, and frames in flight hold
                // the level.
                new.insert(unsafe { sampler(&pass.gpu, "material", info) }?)
            }
        };
        Ok(Binding::Sampler(made.raw))
    }
}

pub struct GpuMaterials {
    /// One for each material.
    pub sets: Sets,
    _uniforms: Buffer,
    _maps: SharedMaps,
}

impl GpuMaterials {
    pub fn upload(pass: &Pass, uploader: &mut Uploader, level: &Level) -> Result<Self> {
        let size = size_of::<MaterialUniform>();
        let mut bytes = vec![0; level.materials.len() * STRIDE];
        for (slot, material) in bytes.chunks_mut(STRIDE).zip(&level.materials) {
            slot[..size].copy_from_slice(bytemuck::bytes_of(&MaterialUniform::from(material)));
        }
        let uniforms =
            uploader.buffer("materials", vk::BufferUsageFlags::UNIFORM_BUFFER, &bytes)?;
        let mut maps = SharedMaps::default();
        let mut contents = Vec::new();
        for (index, material) in level.materials.iter().enumerate() {
            let mut bindings = vec![Binding::Buffer {
                buffer: uniforms.handle.raw,
                offset: index * STRIDE,
                size,
            }];
            for map in Map::ALL {
                bindings.push(maps.texture(pass, uploader, level, material, map)?);
            }
            for map in Map::ALL {
                bindings.push(
                    maps.sampler(pass, material.texture(map).map(|texture| texture.sampler))?,
                );
            }
            contents.push(bindings);
        }
        // SAFETY: the bindings are in the layout's order, and all that they name is kept beside the
        // sets.
        let sets = unsafe { pass.material_layout.sets(&contents) }?;
        Ok(Self {
            sets,
            _uniforms: uniforms,
            _maps: maps,
        })
    }
}
