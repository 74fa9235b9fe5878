//! A frame's environment lighting, which is all the light that does not come straight from the sun
//! or a lamp: the sky, irradiance volumes and reflection probes.

use std::sync::Arc;

use ash::vk;
use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};
use half::f16;

use super::irradiance::{GpuIrradiance, IrradianceCascadesUniform};
use crate::error::Result;
use crate::lighting::{Exposure, Lights, ReflectionProbe, SkyImage};
use crate::progress::Progress;
use crate::render::vulkan::{Binding, Gpu, GpuImage, ImageKind, Uploader};
use crate::render::wgsl_layout::assert_mirrors_wgsl;

const HALF_FLOAT_FORMAT: vk::Format = vk::Format::R16G16B16A16_SFLOAT;
/// The haze is the horizon's colour, but never more than this many times the luminance round the
/// player, or it would glow in a dark room.
const MAX_HAZE_RATIO: f32 = 3.0;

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
        let background = &image.background;
        let texture = Uploader::new(gpu, &Progress::default())?.texture(
            "sky",
            HALF_FLOAT_FORMAT,
            [background.width as u32, background.height as u32],
            ImageKind::Texture2d,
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
struct ReflectionProbeUniform {
    centre: Vec3,
    resolution: f32,
    box_min: Vec3,
    cos_yaw: f32,
    box_max: Vec3,
    sin_yaw: f32,
    ambient_cube: [Vec4; 6],
}

assert_mirrors_wgsl!(ReflectionProbeUniform, ReflectionProbe);

/// A reflection probe on the GPU: its prefiltered cube map, and its parallax box.
pub struct GpuReflectionProbe {
    texture: GpuImage,
    uniform: ReflectionProbeUniform,
}

fn upload_cube_map(
    uploader: &mut Uploader,
    resolution: usize,
    mips: &[Vec<Vec3>],
) -> Result<GpuImage> {
    let mips = Vec::from_iter(mips.iter().map(|texels| as_half_floats(texels)));
    let mips = Vec::from_iter(mips.iter().map(Vec::as_slice));
    let size = [resolution as u32; 2];
    uploader.texture(
        "reflection probe",
        HALF_FLOAT_FORMAT,
        size,
        ImageKind::Cube,
        &mips,
    )
}

impl GpuReflectionProbe {
    pub fn upload(uploader: &mut Uploader, probe: &ReflectionProbe) -> Result<Self> {
        Ok(Self {
            texture: upload_cube_map(uploader, probe.resolution, &probe.mips)?,
            uniform: ReflectionProbeUniform {
                centre: probe.centre,
                resolution: probe.resolution as f32,
                box_min: probe.parallax_box.min,
                cos_yaw: probe.yaw.cos(),
                box_max: probe.parallax_box.max,
                sin_yaw: probe.yaw.sin(),
                ambient_cube: probe.ambient_cube.map(|light| light.extend(0.0)),
            },
        })
    }
}

/// A resource that is faded in over the one before it.
pub struct Crossfade<T> {
    pub new: Option<Arc<T>>,
    pub old: Option<Arc<T>>,
    /// The old resource's weight: 1 when the new one has just come, and then down to 0.
    pub old_weight: f32,
}

impl<T> Crossfade<T> {
    pub const fn new(new: Option<Arc<T>>) -> Self {
        Self {
            new,
            old: None,
            old_weight: 0.0,
        }
    }

    fn new_and_old(&self) -> [Option<&T>; 2] {
        [self.new.as_deref(), self.old.as_deref()]
    }

    /// The total weight, from 0 to 1, of those of the two resources that exist.
    pub fn total_weight(&self) -> f32 {
        let [new, old] = self
            .new_and_old()
            .map(|resource| f32::from(resource.is_some()));
        new + (old - new) * self.old_weight
    }
}

impl<T> Clone for Crossfade<T> {
    fn clone(&self) -> Self {
        Self {
            new: self.new.clone(),
            old: self.old.clone(),
            old_weight: self.old_weight,
        }
    }
}

/// The sky, indirect light, reflections and auto-exposure that a frame is lit with.
#[derive(Clone)]
pub struct Environment {
    pub sky: Option<Arc<GpuSky>>,
    pub irradiance: Crossfade<GpuIrradiance>,
    pub reflection_probe: Crossfade<GpuReflectionProbe>,
    pub exposure: Exposure,
}

/// Placeholder textures, which are bound in the place of those that a frame lacks.
pub struct FallbackTextures {
    sky: GpuImage,
    irradiance: GpuIrradiance,
    reflection_probe: GpuImage,
}

impl FallbackTextures {
    pub fn new(uploader: &mut Uploader) -> Result<Self> {
        let pixel = as_half_floats(&[Vec3::ZERO]);
        Ok(Self {
            sky: uploader.texture(
                "no sky",
                HALF_FLOAT_FORMAT,
                [1, 1],
                ImageKind::Texture2d,
                &[&pixel],
            )?,
            irradiance: GpuIrradiance::upload(uploader, &[])?,
            reflection_probe: upload_cube_map(uploader, 1, &[vec![Vec3::ZERO; 6]])?,
        })
    }
}

/// Mirrors `Environment` in shaders/frame.wgsl, which describes the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct EnvironmentUniform {
    zenith: Vec3,
    has_sky_image: f32,
    horizon: Vec3,
    sky_yaw: f32,
    ground: Vec3,
    sun_disc: f32,
    sky_above: Vec3,
    auto_exposure_gain: f32,
    sky_below: Vec3,
    fill: f32,
    unbaked_above: Vec3,
    old_irradiance_weight: f32,
    unbaked_below: Vec3,
    old_reflection_weight: f32,
    haze: Vec4,
    irradiance: [IrradianceCascadesUniform; 2],
    reflection_probes: [ReflectionProbeUniform; 2],
}

assert_mirrors_wgsl!(EnvironmentUniform, Environment);

impl Environment {
    /// An environment in which the sky's light reaches everywhere, at a neutral exposure.
    pub const PLAIN: Self = Self {
        sky: None,
        irradiance: Crossfade::new(None),
        reflection_probe: Crossfade::new(None),
        exposure: Exposure::NEUTRAL,
    };

    /// The environment's textures, in the order of the shaders' bindings.
    pub(in crate::render) fn bindings(
        &self,
        instead_of_sky: Option<&GpuImage>,
        fallbacks: &FallbackTextures,
    ) -> [Binding; 7] {
        let sky = self.sky.as_ref().map_or(&fallbacks.sky, |sky| &sky.texture);
        let sky = instead_of_sky.unwrap_or(sky);
        let [new, old] = self
            .irradiance
            .new_and_old()
            .map(|volumes| volumes.unwrap_or(&fallbacks.irradiance));
        let [new_reflection, old_reflection] = self
            .reflection_probe
            .new_and_old()
            .map(|probe| probe.map_or(&fallbacks.reflection_probe, |probe| &probe.texture));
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

    pub(in crate::render) fn uniform(&self, lights: &Lights, origin: Vec3) -> EnvironmentUniform {
        let Exposure {
            gain,
            fill,
            luminance,
        } = self.exposure;
        let sky = lights.sky.gradient;
        // Beyond the cascades nothing says whether it is indoors, so the light there must not
        // dazzle when auto-exposure has raised the gain.
        let unbaked_scale = if self.irradiance.new.is_some() {
            gain.recip().min(1.0)
        } else {
            1.0
        };
        let haze_scale = MAX_HAZE_RATIO * luminance / sky.horizon.max_element().max(1e-9);
        let image_has_sun = lights
            .sky
            .image
            .as_ref()
            .is_some_and(|image| image.sun.shines());
        let relative_to_origin = |probe: &GpuReflectionProbe| ReflectionProbeUniform {
            centre: probe.uniform.centre - origin,
            ..probe.uniform
        };
        EnvironmentUniform {
            zenith: sky.zenith,
            has_sky_image: lights.sky.image.is_some().into(),
            horizon: sky.horizon,
            sky_yaw: lights.sky.yaw,
            ground: sky.ground,
            sun_disc: (!image_has_sun).into(),
            sky_above: sky.above,
            auto_exposure_gain: gain,
            sky_below: sky.below,
            fill,
            unbaked_above: sky.above * unbaked_scale,
            old_irradiance_weight: self.irradiance.old_weight,
            unbaked_below: sky.below * unbaked_scale,
            old_reflection_weight: self.reflection_probe.old_weight,
            haze: (sky.horizon * haze_scale.min(1.0)).extend(0.0),
            irradiance: self.irradiance.new_and_old().map(|resource| {
                resource.map_or(Zeroable::zeroed(), |resource| resource.uniform(origin))
            }),
            reflection_probes: self
                .reflection_probe
                .new_and_old()
                .map(|resource| resource.map_or(Zeroable::zeroed(), relative_to_origin)),
        }
    }
}
