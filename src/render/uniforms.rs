//! The per-frame uniform buffer and the push constants, which mirror structs of the shaders.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec2, Vec3, Vec4};

use super::indirect::EnvironmentUniform;
use super::view::View;
use super::wgsl_layout::assert_mirrors_wgsl;
use crate::canvas::FlatStyle;
use crate::math::Miniature;

/// Mirrors `View` in shaders/frame.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ViewUniform {
    clip_from_world: Mat4,
    world_from_view: Mat4,
    tangents: Vec4,
}

assert_mirrors_wgsl!(ViewUniform, View);

/// A thick disc that is cut out of all upright surfaces, to see through a wall. It mirrors `Hole`
/// in shaders/frame.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Hole {
    pub centre: Vec3,
    pub radius: f32,
    pub normal: Vec3,
    pub half_depth: f32,
}

assert_mirrors_wgsl!(Hole, Hole);

/// Mirrors `ShadowConstants` in shaders/shadow.wgsl: the push constants of a shadow pass.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ShadowConstants {
    pub clip_from_world: Mat4,
}

assert_mirrors_wgsl!(ShadowConstants, ShadowConstants);

/// Mirrors `FlatConstants` in shaders/overlay.wgsl: the push constants of the canvas's flat shapes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FlatConstants {
    origin: Vec3,
    space: u32,
    right: Vec3,
    line_width: f32,
    up: Vec3,
    padding: f32,
    colour: Vec4,
}

assert_mirrors_wgsl!(FlatConstants, FlatConstants);
const _: () = assert!(size_of::<FlatConstants>() <= size_of::<ShadowConstants>());

impl FlatConstants {
    pub fn new(
        FlatStyle {
            plane,
            line_width,
            colour,
        }: FlatStyle,
        camera: Vec3,
    ) -> Self {
        Self {
            origin: plane.origin - camera,
            space: plane.projection as u32,
            right: plane.right,
            line_width,
            up: plane.up,
            padding: 0.0,
            colour,
        }
    }
}

/// Mirrors `Frame` in shaders/frame.wgsl, which describes the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FrameUniform {
    pub views: [ViewUniform; 2],
    pub shadow_from_world: Mat4,
    pub cascade_shifts: [Vec2; 2],
    pub close_up_shift: Vec2,
    pub inverse_size: Vec2,
    pub towards_sun: Vec3,
    /// The first cascade's texel size in metres, or zero while there are no shadows.
    pub shadow_texel_size: f32,
    pub sun_colour: Vec3,
    pub exposure: f32,
    pub fade: f32,
    pub vignette: f32,
    pub lamp_words: u32,
    pub aspect: f32,
    pub sample_count: u32,
    pub pixel_tangent: f32,
    pub has_sun_tints: f32,
    pub padding: f32,
    pub hole: Hole,
    pub clip_box_min: Vec3,
    pub is_miniature: f32,
    pub clip_box_max: Vec3,
    pub haze_per_metre: f32,
    pub world_from_canvas: Mat4,
    pub environment: EnvironmentUniform,
}

assert_mirrors_wgsl!(FrameUniform, Frame);

impl FrameUniform {
    /// Sets the views' matrices. The views are in render space, in which the level stands as
    /// `miniature` says.
    pub fn set_views(&mut self, views: &[View], miniature: &Miniature, origin: Vec3) {
        // Depth stays in metres of render space, so that the near plane does too.
        let shrink = Mat4::from_scale(Vec3::splat(miniature.scale));
        self.world_from_canvas = Mat4::from_quat(miniature.rotation().inverse()) * shrink.inverse();
        for (uniform, view) in self.views.iter_mut().zip(views) {
            let world_from_view = view.in_world(miniature).world_from_view(origin);
            let clip_from_world = view.clip_from_view() * shrink * world_from_view.inverse();
            *uniform = ViewUniform {
                clip_from_world,
                world_from_view,
                tangents: view.tangents,
            };
        }
    }
}
