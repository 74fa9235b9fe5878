//! The uniform blocks of shaders/frame.wgsl and shaders/material.wgsl, and the light that goes into them.

use bytemuck::{Pod, Zeroable};
use glam::{Affine2, Mat4, Vec3, Vec4};

use super::view::View;
use crate::level::{Alpha, Light, LightKind, Material};

const LAMPS: usize = 16;
const SUN_STRENGTH: f32 = 2.9;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ViewUniform {
    clip_from_world: Mat4,
    world_from_view: Mat4,
    tangents: Vec4,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct FrameUniform {
    pub views: [ViewUniform; 2],
    pub shadow_from_world: Mat4,
    pub shadow_shifts: Vec4,
    pub sun_direction: Vec4,
    pub sun_colour: Vec4,
    pub fade: f32,
    pub vignette: f32,
    pub lamp_count: u32,
    pub aspect: f32,
    pub lamps: [[Vec4; 3]; LAMPS],
}

impl FrameUniform {
    pub fn set_views(&mut self, views: &[View], origin: Vec3) {
        for (uniform, view) in self.views.iter_mut().zip(views) {
            let world_from_view = view.world_from_view(origin);
            let clip_from_world = view.clip_from_view() * world_from_view.inverse();
            *uniform = ViewUniform { clip_from_world, world_from_view, tangents: view.tangents };
        }
    }

    /// Takes the lamps that are brightest at `origin`, and reorders `lamps` to find them.
    pub fn set_lamps(&mut self, lamps: &mut [Light], origin: Vec3) {
        let brightness =
            |lamp: &Light| lamp.intensity.min(lamp.range * lamp.range) / (lamp.position.distance_squared(origin) + 4.0);
        // Lamps fade to nothing as they near the brightness of the first one left out, so none ever pops.
        let mut cut = 0.0;
        if lamps.len() > LAMPS {
            cut = brightness(lamps.select_nth_unstable_by(LAMPS, |a, b| brightness(b).total_cmp(&brightness(a))).1);
        }
        self.lamp_count = lamps.len().min(LAMPS) as u32;
        for (uniform, lamp) in self.lamps.iter_mut().zip(lamps.iter()) {
            let (scale, offset) = match lamp.kind {
                LightKind::Spot { inner, outer } => {
                    (1.0 / (inner - outer).max(1e-3), -outer / (inner - outer).max(1e-3))
                }
                LightKind::Point | LightKind::Directional => (0.0, 1.0),
            };
            let presence = if cut > 0.0 { (2.0 * (brightness(lamp) / cut - 1.0)).clamp(0.0, 1.0) } else { 1.0 };
            *uniform = [
                (lamp.position - origin).extend(lamp.range.powi(-2).min(1e6)),
                lamp.direction.extend(scale),
                (lamp.colour * lamp.intensity.min(1e6) * presence).extend(offset),
            ];
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Sun {
    pub towards: Vec3,
    pub colour: Vec3,
}

impl Sun {
    /// The brightest of the level's directional lights, held to daylight, or else an afternoon sun.
    pub fn of(lights: &[Light]) -> Self {
        let directional = lights.iter().filter(|light| matches!(light.kind, LightKind::Directional));
        match directional.max_by(|a, b| a.intensity.total_cmp(&b.intensity)) {
            Some(light) => Self { towards: -light.direction, colour: light.colour * light.intensity.min(SUN_STRENGTH) },
            None => Self {
                towards: Vec3::new(-0.62, 0.7, 0.35).normalize(),
                colour: Vec3::new(1.0, 0.93, 0.8) * SUN_STRENGTH,
            },
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct MaterialUniform {
    colour: Vec4,
    emissive: Vec4,
    specular: Vec4,
    surface: [f32; 4],
    transparency: [f32; 4],
    uv_rows: [[Vec4; 2]; 5],
}

impl From<&Material> for MaterialUniform {
    fn from(material: &Material) -> Self {
        let flag = |on: bool| f32::from(u8::from(on));
        let alpha_use = if material.alpha == Alpha::Mask {
            2.0
        } else {
            flag(material.uses_alpha && material.alpha == Alpha::Blend)
        };
        let normal_scale = material.normal_scale * flag(material.textures[2].is_some());
        Self {
            colour: material.colour,
            emissive: material.emissive.extend(material.cutoff),
            specular: material.specular.map_or(Vec4::ZERO, |specular| specular.extend(1.0)),
            surface: [material.metallic, material.roughness, normal_scale, material.occlusion_strength],
            transparency: [
                material.transmission,
                alpha_use,
                flag(material.unlit),
                flag(material.alpha == Alpha::Blend),
            ],
            uv_rows: material.textures.map(|texture| {
                let (transform, set) =
                    texture.map_or((Affine2::IDENTITY, 0), |texture| (texture.transform, texture.uv_set));
                [0, 1].map(|row| transform.matrix2.row(row).extend(transform.translation[row]).extend(set as f32))
            }),
        }
    }
}
