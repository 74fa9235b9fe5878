//! The light of a frame that does not come straight from the sun or a lamp.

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
/// The haze is the horizon's colour, but never more than this many times the light round the
/// player, or it would glow in a dark room.
const BRIGHTEST_HAZE: f32 = 3.0;

fn as_half_floats(texels: &[Vec3]) -> Vec<u8> {
    let halves = |texel: &Vec3| {
        texel
            .extend(1.0)
            .min(Vec4::splat(f16::MAX.into()))
            .to_array()
            .map(f16::from_f32)
    };
    bytemuck::pod_collect_to_vec(&Vec::from_iter(texels.iter().map(halves)))
}

pub struct GpuSky {
    pub image: Arc<SkyImage>,
    texture: GpuImage,
}

impl GpuSky {
    pub fn upload(gpu: &Arc<Gpu>, image: &Arc<SkyImage>) -> Result<Arc<Self>> {
        let shown = &image.shown;
        let texture = Uploader::new(gpu, &Progress::default())?.table(
            "sky",
            HALF_FLOATS,
            [shown.width as u32, shown.height as u32],
            ImageForm::Flat,
            &[&as_half_floats(&shown.pixels)],
        )?;
        Ok(Arc::new(Self {
            image: image.clone(),
            texture,
        }))
    }
}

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

pub struct GpuPanorama {
    texture: GpuImage,
    uniform: PanoramaUniform,
}

fn cube(gpu: &Arc<Gpu>, side: usize, levels: &[Vec<Vec3>]) -> Result<GpuImage> {
    let levels = Vec::from_iter(levels.iter().map(|texels| as_half_floats(texels)));
    let levels = Vec::from_iter(levels.iter().map(Vec::as_slice));
    let size = [side as u32; 2];
    Uploader::new(gpu, &Progress::default())?.table(
        "panorama",
        HALF_FLOATS,
        size,
        ImageForm::Cube,
        &levels,
    )
}

impl GpuPanorama {
    pub fn upload(gpu: &Arc<Gpu>, panorama: &Panorama) -> Result<Self> {
        Ok(Self {
            texture: cube(gpu, panorama.side, &panorama.levels)?,
            uniform: PanoramaUniform {
                centre: panorama.centre,
                side: panorama.side as f32,
                walls_min: panorama.walls.min,
                cos_yaw: panorama.yaw.cos(),
                walls_max: panorama.walls.max,
                sin_yaw: panorama.yaw.sin(),
                light: panorama.light.map(|light| light.extend(0.0)),
            },
        })
    }
}

/// Something that is faded in over what was there before it.
pub struct Crossfade<T> {
    pub new: Option<Arc<T>>,
    pub old: Option<Arc<T>>,
    /// From 1, when the new has just come, down to 0.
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

    /// How much of what is shown is something, rather than nothing.
    pub fn presence(&self) -> f32 {
        let [new, old] = self.both().map(|one| f32::from(one.is_some()));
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

#[derive(Clone)]
pub struct Ambience {
    pub sky: Option<Arc<GpuSky>>,
    pub grids: Crossfade<GpuGrids>,
    pub panorama: Crossfade<GpuPanorama>,
    pub adaptation: Adaptation,
}

/// What is bound in the place of whatever a frame lacks.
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

/// The end of the uniform block of shaders/frame.wgsl.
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
    /// The sky's light reaches everywhere, and the eye is at rest.
    pub const PLAIN: Self = Self {
        sky: None,
        grids: Crossfade::of(None),
        panorama: Crossfade::of(None),
        adaptation: Adaptation::NONE,
    };

    /// In the order of the shaders' bindings.
    pub(in crate::render) fn bindings(&self, blanks: &Blanks) -> [Binding; 7] {
        let sky = self.sky.as_ref().map_or(&blanks.sky, |sky| &sky.texture);
        let [new, old] = self
            .grids
            .both()
            .map(|grids| grids.unwrap_or(&blanks.grids));
        let [new_panorama, old_panorama] = self
            .panorama
            .both()
            .map(|panorama| panorama.map_or(&blanks.panorama, |panorama| &panorama.texture));
        [
            sky,
            &new.nodes,
            &new.probes,
            new_panorama,
            &old.nodes,
            &old.probes,
            old_panorama,
        ]
        .map(|image| Binding::Texture(image.view.raw))
    }

    pub(in crate::render) fn uniform(&self, lights: &Lights, origin: Vec3) -> AmbienceUniform {
        let Adaptation {
            gain,
            fill,
            surroundings,
        } = self.adaptation;
        let sky = lights.sky.gradient;
        // Beyond the grids nothing says whether it is indoors, so it must not dazzle an open eye.
        let unbaked = if self.grids.new.is_some() {
            gain.recip().min(1.0)
        } else {
            1.0
        };
        let haziness = BRIGHTEST_HAZE * surroundings / sky.horizon.max_element().max(1e-9);
        let has_painted_sun = lights
            .sky
            .image
            .as_ref()
            .is_some_and(|image| image.sun.shines());
        let placed = |panorama: &GpuPanorama| PanoramaUniform {
            centre: panorama.uniform.centre - origin,
            ..panorama.uniform
        };
        AmbienceUniform {
            zenith: sky.zenith,
            has_sky_image: lights.sky.image.is_some().into(),
            horizon: sky.horizon,
            sky_turn: lights.sky.turn,
            ground: sky.ground,
            sun_disc: (!has_painted_sun).into(),
            sky_above: sky.above,
            eye_gain: gain,
            sky_below: sky.below,
            fill,
            light_above: sky.above * unbaked,
            old_bake_share: self.grids.old_share,
            light_below: sky.below * unbaked,
            old_panorama_share: self.panorama.old_share,
            haze: (sky.horizon * haziness.min(1.0)).extend(0.0),
            bakes: self
                .grids
                .both()
                .map(|one| one.map_or(Zeroable::zeroed(), |one| one.uniform(origin))),
            panoramas: self
                .panorama
                .both()
                .map(|one| one.map_or(Zeroable::zeroed(), placed)),
        }
    }
}
