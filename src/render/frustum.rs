//! Who is looking, what they can see, and how fine it has to be.

use arrayvec::ArrayVec;
use glam::{Mat4, Vec3, Vec3A, Vec4};

use super::view::View;
use crate::math::Bounds;
use crate::settings::RenderSettings;

/// The simplifier's error, in pixels, that may pass. That is a bound which also counts shading, and
/// few pixels near it.
const PIXEL_ERROR: f32 = 2.0;
/// The views are located once more after culling, and may have turned this many radians by then.
pub const LATE_TURN: f32 = 0.03;

/// A box whose sides lie along the world's axes.
#[derive(Clone, Copy)]
pub struct CentredBox {
    pub centre: Vec3A,
    pub half: Vec3A,
}

impl CentredBox {
    pub fn of(bounds: Bounds) -> Self {
        Self {
            centre: bounds.centre().into(),
            half: (bounds.size() / 2.0).into(),
        }
    }

    pub fn corners(&self) -> Bounds {
        Bounds::around(self.centre.into(), self.half.into())
    }

    pub fn touches(&self, other: Self) -> bool {
        (self.centre - other.centre)
            .abs()
            .cmple(self.half + other.half)
            .all()
    }

    fn holds(&self, other: Self) -> bool {
        (self.centre - other.centre)
            .abs()
            .cmple(self.half - other.half)
            .all()
    }

    pub fn distance_to(&self, point: Vec3A) -> f32 {
        ((point - self.centre).abs() - self.half)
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

    pub fn touches(&self, CentredBox { centre, half }: CentredBox) -> bool {
        let [x, y, z, offset] = self.0;
        let reach = x.abs() * half.x + y.abs() * half.y + z.abs() * half.z;
        (x * centre.x + y * centre.y + z * centre.z + offset + reach)
            .cmpge(Vec4::ZERO)
            .all()
    }
}

/// How far, in metres, a level of detail may be from the true surface.
#[derive(Clone, Copy)]
pub struct LodTolerance {
    pub anywhere: f32,
    pub per_metre_away: f32,
}

impl LodTolerance {
    /// Below zero, since a flat mesh can be simplified with no error at all.
    pub const FULL_DETAIL: Self = Self {
        anywhere: -1.0,
        per_metre_away: 0.0,
    };

    pub fn at(&self, distance: f32) -> f32 {
        self.anywhere + self.per_metre_away * distance
    }
}

/// Both eyes together, or a light for one shadow map.
pub struct Viewer {
    /// Something is drawn if it touches any of these, or if there are none.
    pub frustums: ArrayVec<Frustum, 2>,
    pub eye: Vec3A,
    pub tolerance: LodTolerance,
    pub only_shadow_casters: bool,
    /// What is outside it is not drawn.
    pub shown: Option<CentredBox>,
    /// What is wholly outside it need not be.
    pub within: Option<CentredBox>,
}

impl Viewer {
    /// For a picture that is `height` pixels high.
    pub fn of_views(views: &[View], height: u32, settings: &RenderSettings) -> Self {
        let mut frustums = ArrayVec::new();
        if settings.culling {
            for view in views {
                let planes = view
                    .sides(LATE_TURN)
                    .map(|normal| (normal, view.pose.position));
                frustums.push(Frustum::new(planes));
            }
        }
        let mut tolerance = LodTolerance::FULL_DETAIL;
        if settings.lod {
            let pixel = (views[0].tangents.w - views[0].tangents.z) / height as f32;
            tolerance = LodTolerance {
                anywhere: 0.0,
                per_metre_away: PIXEL_ERROR * pixel,
            };
        }
        Self {
            frustums,
            eye: View::middle_of(views).into(),
            tolerance,
            only_shadow_casters: false,
            shown: None,
            within: None,
        }
    }

    pub fn sees(&self, bounds: CentredBox) -> bool {
        let is_in_view =
            self.frustums.is_empty() || self.frustums.iter().any(|frustum| frustum.touches(bounds));
        let reaches = |limit: Option<CentredBox>| limit.is_none_or(|limit| limit.touches(bounds));
        is_in_view && reaches(self.shown) && reaches(self.within)
    }

    /// Whether a part of what it sees must be cut away.
    pub fn trims(&self, bounds: CentredBox) -> bool {
        self.shown.is_some_and(|shown| !shown.holds(bounds))
    }
}
