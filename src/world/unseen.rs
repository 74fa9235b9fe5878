//! Whether a solid surface can be seen: an invisible collider can't, nor the back of a single-sided
//! face, unless something that is drawn stands in for it.

use glam::Vec3;

use super::curves::Parabola;
use super::filter::{Filter, NavMeshes};
use super::{Hit, World};

/// A collider that is this near to a drawn surface is its collision proxy.
const MAX_PROXY_GAP: f32 = 0.3;
/// An invisible ramp or floor is a collision proxy for what is drawn up to this far under it.
pub const MAX_PROXY_HEIGHT: f32 = 1.0;
/// A surface whose normal has a larger y than this is such a ramp or floor.
const MIN_RAMP_NORMAL_Y: f32 = 0.5;

impl World {
    /// Whether an eye at `eye` is shown nothing where this hit is.
    pub(crate) fn is_unseen(&self, hit: &Hit, eye: Vec3) -> bool {
        let collider = self.collider(hit);
        let is_on_side_of_cast = hit.normal.dot(eye - hit.point) > 0.0;
        // The far side of a hill turns its back to the eye too, but is only out of sight.
        let is_culled = hit.is_backface && is_on_side_of_cast && !collider.double_sided;
        let is_drawn = collider.drawn && !collider.transparent;
        if is_drawn && !is_culled || collider.backdrop || collider.nav_mesh {
            return false;
        }
        let to_eye = if is_on_side_of_cast {
            hit.normal
        } else {
            -hit.normal
        };
        let depth = if to_eye.y > MIN_RAMP_NORMAL_Y {
            MAX_PROXY_HEIGHT
        } else {
            MAX_PROXY_GAP
        };
        let ray = Parabola::new(hit.point + to_eye * MAX_PROXY_GAP, -to_eye, 0.0);
        !self.shows_surface_along(&ray, MAX_PROXY_GAP + depth)
    }

    /// Whether a ray meets a side of a face that is drawn, solid or not.
    fn shows_surface_along(&self, ray: &Parabola, length: f32) -> bool {
        let is_first_visible = |glass| {
            let drawn = Filter {
                glass,
                ghosts: true,
                invisible: false,
                culled_backfaces: false,
                nav_meshes: NavMeshes::Ignored,
                ..Filter::ALL
            };
            self.cast_arc(ray, length, drawn, 0.0)
                .map(|hit| !self.collider(&hit).transparent)
        };
        // The first cast may end on a transparent face in front of an opaque one.
        is_first_visible(true)
            .is_some_and(|is_visible| is_visible || is_first_visible(false).is_some())
            || (self.shared.decor.get())
                .is_some_and(|decor| decor.cast(self, ray, length, false).is_some())
    }
}
