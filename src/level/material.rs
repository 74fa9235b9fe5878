//! Metallic-roughness materials, reduced to what the renderer draws.

use std::sync::Arc;

use glam::{Affine2, Vec3, Vec4};

use super::image::LevelImage;

/// From this alpha on, a texel counts as opaque. Compression leaves opaque ones a little short of
/// 1.
pub const OPAQUE_ALPHA: f32 = 0.98;

/// The share of light that the surface of anything but metal reflects, at normal incidence.
pub const DIELECTRIC_F0: f32 = 0.04;

/// The texture slots of a material, in the order of [`Material::textures`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextureSlot {
    BaseColour,
    /// Metallic-roughness, or else glossiness in its alpha.
    MetallicRoughness,
    Normal,
    Occlusion,
    Emissive,
    Transmission,
    /// A light map: all the light that falls on the surface, as its author baked it.
    LightMap,
    SpecularColour,
    SpecularStrength,
}

impl TextureSlot {
    pub const ALL: [Self; 9] = [
        Self::BaseColour,
        Self::MetallicRoughness,
        Self::Normal,
        Self::Occlusion,
        Self::Emissive,
        Self::Transmission,
        Self::LightMap,
        Self::SpecularColour,
        Self::SpecularStrength,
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
    /// Whether the file asks for no mipmaps, in which the tiles of an atlas bleed into each other.
    pub no_mipmaps: bool,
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
    /// The reflectance at normal incidence (F0) of what is not metal.
    pub specular: Vec3,
    /// A factor on that reflectance, at every angle.
    pub specular_strength: f32,
    /// Whether the material is specular-glossiness, so that its map scales one minus `roughness`.
    pub has_glossiness: bool,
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
    /// Whether the material is masked or blended, and a vertex that is drawn with it has an alpha
    /// below 1.
    pub has_vertex_alpha: bool,
    pub double_sided: bool,
    pub unlit: bool,
    /// The texture in each [`TextureSlot`].
    pub textures: [Option<TextureRef>; TextureSlot::ALL.len()],
}

impl Material {
    pub fn texture(&self, slot: TextureSlot) -> Option<TextureRef> {
        self.textures[slot as usize]
    }

    /// Whether the texture in a slot holds sRGB colours, and not linear data.
    pub fn is_srgb(&self, slot: TextureSlot) -> bool {
        match slot {
            TextureSlot::BaseColour
            | TextureSlot::Emissive
            | TextureSlot::LightMap
            | TextureSlot::SpecularColour => true,
            TextureSlot::MetallicRoughness => self.has_glossiness,
            TextureSlot::Normal
            | TextureSlot::Occlusion
            | TextureSlot::Transmission
            | TextureSlot::SpecularStrength => false,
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
        const MAX_MATTE_F0: f32 = 2.0 * DIELECTRIC_F0;

        let is_plain =
            self.alpha_mode == AlphaMode::Opaque && !self.unlit && self.emissive == Vec3::ZERO;
        let is_rough = self.metallic == 0.0
            && self.roughness >= MATTE_ROUGHNESS
            && self.specular.max_element() <= MAX_MATTE_F0;
        is_plain && is_rough && !self.has_extra_maps()
    }

    /// The UV set of the material's colours, if they may be tiles of an atlas.
    #[cfg(feature = "play")]
    pub fn atlas_uv_set(&self) -> Option<usize> {
        let colours = self.texture(TextureSlot::BaseColour)?;
        colours.sampler.no_mipmaps.then_some(colours.uv_set)
    }

    /// Whether the material is glass that blurs what is behind it.
    #[cfg(feature = "play")]
    pub fn is_frosted(&self) -> bool {
        /// The blur of smoother glass is about a pixel wide.
        const MIN_FROSTED_ROUGHNESS: f32 = 0.1;

        self.transmission > 0.0 && self.roughness > MIN_FROSTED_ROUGHNESS && !self.unlit
    }

    /// The alpha from which a texel of a cut-out's colour map is drawn. `None` unless that map alone
    /// decides.
    #[cfg(feature = "play")]
    pub fn texel_cutoff(&self) -> Option<f32> {
        let cutoff = self.alpha_cutoff / self.base_colour.w;
        let has_map = self.texture(TextureSlot::BaseColour).is_some();
        (self.alpha_mode == AlphaMode::Mask && has_map && !self.has_vertex_alpha && cutoff <= 1.0)
            .then_some(cutoff)
    }

    /// Does without a map whose image is missing. The factor on a map is mostly 1, and left alone
    /// it would make the whole surface glow, or a mirror.
    pub(super) fn drop_map(&mut self, slot: TextureSlot) {
        self.textures[slot as usize] = None;
        match slot {
            TextureSlot::Emissive => self.emissive = Vec3::ZERO,
            TextureSlot::MetallicRoughness if self.has_glossiness => self.roughness = 1.0,
            TextureSlot::MetallicRoughness => self.metallic = 0.0,
            TextureSlot::SpecularColour => self.specular = Vec3::splat(DIELECTRIC_F0),
            _ => {}
        }
    }

    /// Drops the maps whose images are broken, and folds the light map's gain into its intensity.
    pub(super) fn resolve_maps(&mut self, images: &[Option<Arc<LevelImage>>]) {
        for slot in TextureSlot::ALL {
            let image = self.texture(slot).map(|map| images[map.image].as_ref());
            match (slot, image) {
                // Collision depends on these two, and must not on whether images were decoded.
                (TextureSlot::BaseColour | TextureSlot::Transmission, _) => {}
                (_, Some(None)) => self.drop_map(slot),
                (TextureSlot::LightMap, Some(Some(image))) => {
                    self.light_map_intensity *= image.gain
                }
                _ => {}
            }
        }
    }

    pub fn matte(colour: Vec3) -> Self {
        Self {
            base_colour: colour.extend(1.0),
            metallic: 0.0,
            roughness: 1.0,
            specular: Vec3::splat(DIELECTRIC_F0),
            specular_strength: 1.0,
            has_glossiness: false,
            emissive: Vec3::ZERO,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            light_map_intensity: 1.0,
            transmission: 0.0,
            alpha_mode: AlphaMode::Opaque,
            alpha_cutoff: 0.5,
            file_alpha_mode: AlphaMode::Opaque,
            has_opaque_texels: false,
            has_vertex_alpha: false,
            double_sided: true,
            unlit: false,
            textures: [None; TextureSlot::ALL.len()],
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
