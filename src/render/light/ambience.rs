//! A frame's environment lighting, which is all the light that does not come straight from the sun
//! or a lamp: the sky, irradiance volumes and reflection probes.

use std::sync::Arc;

use ash::vk;
use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};
use half::f16;

use super::grids::{BakeUniform, GpuGrids};
use crate::error::Result;
use crate::light::{Adaptation, Lights, Panorama, SkyImage};
use crate::progress::Progress;
use crate::render::vulkan::{Binding, Gpu, GpuImage, ImageForm, Uploader};

const HALF_FLOATS: vk::Format = vk::Format::R16G16B16A16_SFLOAT;
/// The haze is the horizon's colour, but never more than this many times the luminance round the
/// player, or it would glow in a dark room.
const BRIGHTEST_HAZE: f32 = 3.0;

fn as_half_floats(texels: &[Vec3]) -> Vec<u8> {
    let to_half_floats = |texel: &Vec3| {
        texel
            .extend(1.0)
            .min(Vec4::splat(f16::MAX.into()))
            .to_array()
            .map(f16::from_f32)
    };
    bytemuck::pod_collect_to_vec(&Vec::from_iter(texels.iter().map(to_half_floats)))
}

/// An equirectangular sky image, with its texture on the GPU.
pub struct GpuSky {
    pub image: Arc<SkyImage>,
    texture: GpuImage,
}

impl GpuSky {
    pub fn upload(gpu: &Arc<Gpu>, image: &Arc<SkyImage>) -> Result<Arc<Self>> {
        let background = &image.shown;
        let texture = Uploader::new(gpu, &Progress::default())?.table(
            "sky",
            HALF_FLOATS,
            [background.width as u32, background.height as u32],
            ImageForm::Flat,
            &[&as_half_floats(&background.pixels)],
        )?;
        Ok(Arc::new(Self {
            image: image.clone(),
            texture,
        }))
    }
}

/// Mirrors `ReflectionProbe` in shaders/frame.wgsl, which describes the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PanoramaUniform {
    centre: Vec3,
    side: f32,
    walls_min: Vec3,
    cos_yaw: f32,
    walls_max: Vec3,
    sin_yaw: f32,
    light: [Vec4; 6],
}

/// A reflection probe on the GPU: its prefiltered cube map, and its parallax box.
pub struct GpuPanorama {
    texture: GpuImage,
    uniform: PanoramaUniform,
}

fn cube(gpu: &Arc<Gpu>, resolution: usize, mips: &[Vec<Vec3>]) -> Result<GpuImage> {
    let mips = Vec::from_iter(mips.iter().map(|texels| as_half_floats(texels)));
    let mips = Vec::from_iter(mips.iter().map(Vec::as_slice));
    let size = [resolution as u32; 2];
    Uploader::new(gpu, &Progress::default())?.table(
        "panorama",
        HALF_FLOATS,
        size,
        ImageForm::Cube,
        &mips,
    )
}

impl GpuPanorama {
    pub fn upload(gpu: &Arc<Gpu>, probe: &Panorama) -> Result<Self> {
        Ok(Self {
            texture: cube(gpu, probe.side, &probe.levels)?,
            uniform: PanoramaUniform {
                centre: probe.centre,
                side: probe.side as f32,
                walls_min: probe.walls.min,
                cos_yaw: probe.yaw.cos(),
                walls_max: probe.walls.max,
                sin_yaw: probe.yaw.sin(),
                light: probe.light.map(|light| light.extend(0.0)),
            },
        })
    }
}

/// A resource that is faded in over the one before it.
pub struct Crossfade<T> {
    pub new: Option<Arc<T>>,
    pub old: Option<Arc<T>>,
    /// The old resource's weight: 1 when the new one has just come, and then down to 0.
    pub old_share: f32,
}

impl<T> Crossfade<T> {
    pub const fn of(new: Option<Arc<T>>) -> Self {
        Self {
            new,
            old: None,
            old_share: 0.0,
        }
    }

    fn both(&self) -> [Option<&T>; 2] {
        [self.new.as_deref(), self.old.as_deref()]
    }

    /// The total weight, from 0 to 1, of those of the two resources that exist.
    pub fn presence(&self) -> f32 {
        let [new, old] = self.both().map(|resource| f32::from(resource.is_some()));
        new + (old - new) * self.old_share
    }
}

impl<T> Clone for Crossfade<T> {
    fn clone(&self) -> Self {
        Self {
            new: self.new.clone(),
            old: self.old.clone(),
            old_share: self.old_share,
        }
    }
}

/// The sky, indirect light, reflections and auto-exposure that a frame is lit with.
#[derive(Clone)]
pub struct Ambience {
    pub sky: Option<Arc<GpuSky>>,
    pub grids: Crossfade<GpuGrids>,
    pub panorama: Crossfade<GpuPanorama>,
    pub adaptation: Adaptation,
}

/// Placeholder textures, which are bound in the place of those that a frame lacks.
pub struct Blanks {
    sky: GpuImage,
    grids: GpuGrids,
    panorama: GpuImage,
}

impl Blanks {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let progress = Progress::default();
        let pixel = as_half_floats(&[Vec3::ZERO]);
        let mut uploader = Uploader::new(gpu, &progress)?;
        Ok(Self {
            sky: uploader.table("no sky", HALF_FLOATS, [1, 1], ImageForm::Flat, &[&pixel])?,
            grids: GpuGrids::upload(gpu, &[], &progress)?,
            panorama: cube(gpu, 1, &[vec![Vec3::ZERO; 6]])?,
        })
    }
}

/// Mirrors `Environment` in shaders/frame.wgsl, which describes the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct AmbienceUniform {
    zenith: Vec3,
    has_sky_image: f32,
    horizon: Vec3,
    sky_turn: f32,
    ground: Vec3,
    sun_disc: f32,
    sky_above: Vec3,
    eye_gain: f32,
    sky_below: Vec3,
    fill: f32,
    light_above: Vec3,
    old_bake_share: f32,
    light_below: Vec3,
    old_panorama_share: f32,
    haze: Vec4,
    bakes: [BakeUniform; 2],
    panoramas: [PanoramaUniform; 2],
}

impl Ambience {
    /// An environment in which the sky's light reaches everywhere, at a neutral exposure.
    pub const PLAIN: Self = Self {
        sky: None,
        grids: Crossfade::of(None),
        panorama: Crossfade::of(None),
        adaptation: Adaptation::NONE,
    };

    /// The environment's textures, in the order of the shaders' bindings.
    pub(in crate::render) fn bindings(&self, fallbacks: &Blanks) -> [Binding; 7] {
        let sky = self.sky.as_ref().map_or(&fallbacks.sky, |sky| &sky.texture);
        let [new, old] = self
            .grids
            .both()
            .map(|volumes| volumes.unwrap_or(&fallbacks.grids));
        let [new_reflection, old_reflection] = self
            .panorama
            .both()
            .map(|probe| probe.map_or(&fallbacks.panorama, |probe| &probe.texture));
        [
            sky,
            &new.nodes,
            &new.probes,
            new_reflection,
            &old.nodes,
            &old.probes,
            old_reflection,
        ]
        .map(|image| Binding::Texture(image.view.raw))
    }

    pub(in crate::render) fn uniform(&self, lights: &Lights, origin: Vec3) -> AmbienceUniform {
        let Adaptation {
            gain,
            fill,
            surroundings: luminance,
        } = self.adaptation;
        let sky = lights.sky.gradient;
        // Beyond the cascades nothing says whether it is indoors, so the light there must not
        // dazzle when auto-exposure has raised the gain.
        let unbaked_scale = if self.grids.new.is_some() {
            gain.recip().min(1.0)
        } else {
            1.0
        };
        let haze_scale = BRIGHTEST_HAZE * luminance / sky.horizon.max_element().max(1e-9);
        let image_has_sun = lights
            .sky
            .image
            .as_ref()
            .is_some_and(|image| image.sun.shines());
        let relative_to_origin = |probe: &GpuPanorama| PanoramaUniform {
            centre: probe.uniform.centre - origin,
            ..probe.uniform
        };
        AmbienceUniform {
            zenith: sky.zenith,
            has_sky_image: lights.sky.image.is_some().into(),
            horizon: sky.horizon,
            sky_turn: lights.sky.turn,
            ground: sky.ground,
            sun_disc: (!image_has_sun).into(),
            sky_above: sky.above,
            eye_gain: gain,
            sky_below: sky.below,
            fill,
            light_above: sky.above * unbaked_scale,
            old_bake_share: self.grids.old_share,
            light_below: sky.below * unbaked_scale,
            old_panorama_share: self.panorama.old_share,
            haze: (sky.horizon * haze_scale.min(1.0)).extend(0.0),
            bakes: self.grids.both().map(|resource| {
                resource.map_or(Zeroable::zeroed(), |resource| resource.uniform(origin))
            }),
            panoramas: self
                .panorama
                .both()
                .map(|resource| resource.map_or(Zeroable::zeroed(), relative_to_origin)),
        }
    }
}
