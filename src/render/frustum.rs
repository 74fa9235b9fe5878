//! Frustum culling and LOD tolerances, for the eyes and for shadow maps.

use arrayvec::ArrayVec;
use glam::{Affine3A, Mat4, Vec3, Vec3A, Vec4};

use super::view::View;
use crate::math::Bounds;
use crate::settings::RenderSettings;

/// How many pixels of error a LOD may have. src/render/scene/lod/ says what counts as error.
const MAX_PIXEL_ERROR: f32 = 1.0;
/// The views are located once more after culling (late latching), and may have turned this many
/// radians by then.
pub const LATE_LATCH_MARGIN: f32 = 0.03;

/// An AABB as a centre and half extents, the form that plane tests need.
#[derive(Clone, Copy)]
pub struct CentredBox {
    pub centre: Vec3A,
    pub half_extents: Vec3A,
}

impl CentredBox {
    pub fn from_bounds(bounds: Bounds) -> Self {
        Self {
            centre: bounds.centre().into(),
            half_extents: (bounds.size() / 2.0).into(),
        }
    }

    /// The AABB round this box after a transform.
    #[inline]
    pub fn transformed(self, transform: &Affine3A) -> Self {
        Self {
            centre: transform.transform_point3a(self.centre),
            half_extents: transform.matrix3.abs() * self.half_extents,
        }
    }

    pub fn to_bounds(self) -> Bounds {
        Bounds::around(self.centre.into(), self.half_extents.into())
    }

    pub fn intersects(&self, other: Self) -> bool {
        (self.centre - other.centre)
            .abs()
            .cmple(self.half_extents + other.half_extents)
            .all()
    }

    fn contains(&self, other: Self) -> bool {
        (self.centre - other.centre)
            .abs()
            .cmple(self.half_extents - other.half_extents)
            .all()
    }

    pub fn distance_to(&self, point: Vec3A) -> f32 {
        ((point - self.centre).abs() - self.half_extents)
            .max(Vec3A::ZERO)
            .length()
    }
}

/// Four planes that face inward, one in each SIMD lane. There is no near or far plane.
#[derive(Clone, Copy)]
pub struct Frustum([Vec4; 4]);

impl Frustum {
    /// From inward normals, each with a point on its plane.
    pub fn new(planes: [(Vec3, Vec3); 4]) -> Self {
        let [a, b, c, d] = planes.map(|(normal, point)| normal.extend(-normal.dot(point)));
        let lanes = Mat4::from_cols(a, b, c, d).transpose();
        Self([lanes.x_axis, lanes.y_axis, lanes.z_axis, lanes.w_axis])
    }

    pub fn intersects(
        &self,
        CentredBox {
            centre,
            half_extents,
        }: CentredBox,
    ) -> bool {
        let [x, y, z, offset] = self.0;
        let projected_radius =
            x.abs() * half_extents.x + y.abs() * half_extents.y + z.abs() * half_extents.z;
        (x * centre.x + y * centre.y + z * centre.z + offset + projected_radius)
            .cmpge(Vec4::ZERO)
            .all()
    }
}

/// How far, in metres, a LOD may be from the true surface: a constant part, and one that grows with
/// the distance from the viewer.
#[derive(Clone, Copy)]
pub struct LodTolerance {
    pub constant: f32,
    pub per_metre: f32,
}

impl LodTolerance {
    /// A tolerance below zero, since a flat mesh can be simplified with no error at all.
    pub const FULL_DETAIL: Self = Self {
        constant: -1.0,
        per_metre: 0.0,
    };

    pub fn at(&self, distance: f32) -> f32 {
        self.constant + self.per_metre * distance
    }
}

/// The camera that culling and LOD selection work for: both eyes together, or a light for one
/// shadow map.
pub struct Viewer {
    /// An object is drawn if it intersects any of these frustums, or if there are none.
    pub frustums: ArrayVec<Frustum, 2>,
    pub position: Vec3A,
    pub tolerance: LodTolerance,
    pub only_shadow_casters: bool,
    /// Pixels outside this box are discarded.
    pub clip_box: Option<CentredBox>,
    /// Objects wholly outside this box are culled.
    pub cull_box: Option<CentredBox>,
}

impl Viewer {
    /// The viewer for the views of an image that is `height` pixels high.
    pub fn from_views(views: &[View], height: u32, settings: &RenderSettings) -> Self {
        let mut frustums = ArrayVec::new();
        if settings.culling {
            for view in views {
                let planes = view
                    .side_plane_normals(LATE_LATCH_MARGIN)
                    .map(|normal| (normal, view.pose.position));
                frustums.push(Frustum::new(planes));
            }
        }
        let mut tolerance = LodTolerance::FULL_DETAIL;
        if settings.lod {
            tolerance = LodTolerance {
                constant: 0.0,
                per_metre: MAX_PIXEL_ERROR * views[0].pixel_tangent(height),
            };
        }
        Self {
            frustums,
            position: View::centre(views).into(),
            tolerance,
            only_shadow_casters: false,
            clip_box: None,
            cull_box: None,
        }
    }

    pub fn is_visible(&self, bounds: CentredBox) -> bool {
        let is_in_view = self.frustums.is_empty()
            || self
                .frustums
                .iter()
                .any(|frustum| frustum.intersects(bounds));
        let is_within =
            |limit: Option<CentredBox>| limit.is_none_or(|limit| limit.intersects(bounds));
        is_in_view && is_within(self.clip_box) && is_within(self.cull_box)
    }

    /// Whether an object reaches out of the clip box, and so needs the shader that discards.
    pub fn needs_clipping(&self, bounds: CentredBox) -> bool {
        self.clip_box
            .is_some_and(|clip_box| !clip_box.contains(bounds))
    }
}
