//! Metallic-roughness materials, reduced to what the renderer draws.

use std::sync::Arc;

use glam::{Affine2, Vec3, Vec4};

use super::image::LevelImage;

/// From this alpha on, a texel counts as opaque. Compression leaves opaque ones a little short of
/// 1.
pub const OPAQUE_ALPHA: f32 = 0.98;

/// The texture slots of a material, in the order of [`Material::textures`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextureSlot {
    BaseColour,
    /// Metallic-roughness, or else specular-glossiness.
    MetallicRoughness,
    Normal,
    Occlusion,
    Emissive,
    Transmission,
    /// A light map: all the light that falls on the surface, as its author baked it.
    LightMap,
}

impl TextureSlot {
    pub const ALL: [Self; 7] = [
        Self::BaseColour,
        Self::MetallicRoughness,
        Self::Normal,
        Self::Occlusion,
        Self::Emissive,
        Self::Transmission,
        Self::LightMap,
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum AlphaMode {
    Opaque,
    Mask,
    Blend,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum WrapMode {
    #[default]
    Repeat,
    Mirror,
    Clamp,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampler {
    pub wrap: [WrapMode; 2],
    /// Whether magnification is nearest-neighbour, as for pixel art.
    pub nearest: bool,
}

/// A material's reference to an image, with its sampler, UV set and UV transform.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(
    not(feature = "play"),
    expect(dead_code, reason = "the renderer reads the rest")
)]
pub struct TextureRef {
    pub image: usize,
    pub sampler: Sampler,
    pub uv_set: usize,
    pub transform: Affine2,
}

#[derive(Clone, Debug)]
#[cfg_attr(
    not(feature = "play"),
    expect(dead_code, reason = "the renderer reads the rest")
)]
pub struct Material {
    pub base_colour: Vec4,
    pub metallic: f32,
    pub roughness: f32,
    /// The specular colour of a specular-glossiness material, in which `roughness` is one minus the
    /// glossiness and the second texture has both.
    pub specular: Option<Vec3>,
    pub emissive: Vec3,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub light_map_intensity: f32,
    pub transmission: f32,
    pub alpha_mode: AlphaMode,
    pub alpha_cutoff: f32,
    /// The file's alpha mode. A transmissive material is blended whatever this is.
    pub file_alpha_mode: AlphaMode,
    /// Whether the material is blended, but has opaque texels, which occlude and cast shadows.
    pub has_opaque_texels: bool,
    pub double_sided: bool,
    pub unlit: bool,
    /// The texture in each [`TextureSlot`].
    pub textures: [Option<TextureRef>; 7],
}

impl Material {
    pub fn texture(&self, slot: TextureSlot) -> Option<TextureRef> {
        self.textures[slot as usize]
    }

    /// Whether the texture in a slot holds sRGB colours, and not linear data.
    pub fn is_srgb(&self, slot: TextureSlot) -> bool {
        match slot {
            TextureSlot::BaseColour | TextureSlot::Emissive | TextureSlot::LightMap => true,
            TextureSlot::MetallicRoughness => self.specular.is_some(),
            TextureSlot::Normal | TextureSlot::Occlusion | TextureSlot::Transmission => false,
        }
    }

    /// Whether the material is unlit or has a light map, so that no light of ours falls on it.
    #[cfg(feature = "play")]
    pub fn is_prelit(&self) -> bool {
        self.unlit || self.texture(TextureSlot::LightMap).is_some()
    }

    /// Whether the material has a texture other than its base colour.
    #[cfg(feature = "play")]
    pub fn has_extra_maps(&self) -> bool {
        self.textures[TextureSlot::BaseColour as usize + 1..]
            .iter()
            .any(Option::is_some)
    }

    /// Whether the material is so rough and plain that its specular highlights can't be seen, like
    /// most of most levels.
    #[cfg(feature = "play")]
    pub fn is_matte(&self) -> bool {
        /// From this roughness on, the sun's highlight on plain paint or stone can't be seen.
        const MATTE_ROUGHNESS: f32 = 0.8;

        let is_plain =
            self.alpha_mode == AlphaMode::Opaque && !self.unlit && self.emissive == Vec3::ZERO;
        let is_rough =
            self.metallic == 0.0 && self.roughness >= MATTE_ROUGHNESS && self.specular.is_none();
        is_plain && is_rough && !self.has_extra_maps()
    }

    /// Folds the light map image's gain into the intensity. Without its image, the material is lit
    /// like any other.
    pub(super) fn resolve_light_map(&mut self, images: &[Option<Arc<LevelImage>>]) {
        let map = &mut self.textures[TextureSlot::LightMap as usize];
        match map.and_then(|texture| images[texture.image].as_ref()) {
            Some(image) => self.light_map_intensity *= image.gain,
            None => *map = None,
        }
    }

    pub fn matte(colour: Vec3) -> Self {
        Self {
            base_colour: colour.extend(1.0),
            metallic: 0.0,
            roughness: 1.0,
            specular: None,
            emissive: Vec3::ZERO,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            light_map_intensity: 1.0,
            transmission: 0.0,
            alpha_mode: AlphaMode::Opaque,
            alpha_cutoff: 0.5,
            file_alpha_mode: AlphaMode::Opaque,
            has_opaque_texels: false,
            double_sided: true,
            unlit: false,
            textures: [None; 7],
        }
    }

    /// The material of a primitive that names none. glTF asks for rough white metal, in which a
    /// level's shapes are hard to read.
    pub fn fallback() -> Self {
        Self {
            double_sided: false,
            ..Self::matte(Vec3::splat(0.62))
        }
    }
}
