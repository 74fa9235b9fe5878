//! The unit of culling and drawing.

use glam::{Affine3A, Vec4};

use crate::level::AlphaMode;
use crate::math::max_axis_scale;
use crate::render::frustum::CentredBox;
use crate::render::pipelines::Facing;

/// An instance of a mesh with one pipeline.
#[derive(Clone)]
pub struct Drawable {
    pub bounds: CentredBox,
    pub world_from_mesh: Affine3A,
    /// The instance's colour, with the opacity in w if it is a fade copy.
    pub tint: Vec4,
    /// The largest scale of any of the transform's axes.
    pub scale: f32,
    pub mesh: u32,
    pub first_vertex: i32,
    pub material: u32,
    pub pipeline: u8,
    /// For tinted glass, the pipeline that first colours what is behind it.
    pub tint_pipeline: Option<u8>,
    pub facing: Facing,
    pub alpha: AlphaMode,
    pub depth_layer: u8,
    /// Whether the drawable is frosted glass, which shows the transmission buffer.
    pub is_frosted: bool,
    /// Whether the drawable casts a shadow, which for tinted glass is a coloured one.
    pub casts_shadow: bool,
    /// The instance's node, which may be taken out in play. `None` for a batch, and for what is from no
    /// file.
    pub node: Option<u32>,
    /// Whether the baked light was made without the drawable.
    pub is_unbaked: bool,
    pub mover: Option<u32>,
    /// The node of the door that the instance fades with. It then has a second, blended drawable:
    /// its fade copy.
    pub door: Option<u32>,
    /// Whether this is the blended copy, which is drawn instead of the original while its door
    /// fades.
    pub is_fade_copy: bool,
}

impl Drawable {
    /// Moves the drawable by a transform of world space.
    #[inline]
    pub fn transform(&mut self, motion: &Affine3A) {
        self.world_from_mesh = *motion * self.world_from_mesh;
        self.scale = max_axis_scale(&self.world_from_mesh);
        self.bounds = self.bounds.transformed(motion);
    }

    /// Moves the drawable of a node that has left its place.
    pub fn loosen(&mut self, world_from_rest: &Affine3A) {
        self.transform(world_from_rest);
        self.is_unbaked = true;
    }
}
