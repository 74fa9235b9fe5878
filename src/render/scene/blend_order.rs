//! Corrects the back-to-front order of blended draws. The distances of their centres get it wrong
//! where a small pane is near one end of a large one. A flat pane's plane tells what is behind it,
//! as in Newell's algorithm.

use glam::Vec3;

use super::parts::Plane;
use crate::render::frustum::CentredBox;

/// Every pair is compared, so only the nearest draws are.
pub const MAX_SORTED_DRAWS: usize = 128;
/// Planes that are closer than this many metres are one, in which depth layers decide.
const COPLANAR_GAP: f32 = 1.5e-3;
const MIN_PARALLEL_COSINE: f32 = 0.999;

/// A blended draw, as the viewer sees it.
pub struct Pane {
    bounds: CentredBox,
    plane: Option<Plane>,
    depth_layer: u8,
    /// The cone from the viewer that holds the pane: its axis, and the sine and cosine of its angle.
    direction: Vec3,
    sine: f32,
    cosine: f32,
}

impl Pane {
    pub fn new(bounds: CentredBox, plane: Option<Plane>, depth_layer: u8, viewer: Vec3) -> Self {
        let (direction, distance) = (Vec3::from(bounds.centre) - viewer).normalize_and_length();
        let sine = (bounds.half_extents.length() / distance).min(1.0);
        // The normal is turned towards the viewer.
        let facing = |Plane { point, normal }| Plane {
            point,
            normal: normal * normal.dot(viewer - point).signum(),
        };
        Self {
            bounds,
            plane: plane.map(facing),
            depth_layer,
            direction,
            sine,
            cosine: (1.0 - sine * sine).sqrt(),
        }
    }

    fn may_overlap(&self, other: &Self) -> bool {
        self.sine.max(other.sine) == 1.0
            || self.direction.dot(other.direction)
                > self.cosine * other.cosine - self.sine * other.sine
    }

    /// 1 if `other` is wholly on the viewer's side of this pane, -1 if on the far side, or else 0.
    fn side_of(&self, other: &Self) -> i32 {
        let Some(Plane { point, normal }) = self.plane else {
            return 0;
        };
        let parallel = other
            .plane
            .filter(|it| it.normal.dot(normal).abs() > MIN_PARALLEL_COSINE);
        let (centre, radius) = match parallel {
            Some(plane) => (plane.point, 0.0),
            None => (
                other.bounds.centre.into(),
                normal.abs().dot(other.bounds.half_extents.into()),
            ),
        };
        let height = normal.dot(centre - point);
        if parallel.is_some() && height.abs() < COPLANAR_GAP {
            return other.depth_layer.cmp(&self.depth_layer) as i32;
        }
        i32::from(height.abs() > radius - COPLANAR_GAP) * height.signum() as i32
    }

    fn is_behind(&self, other: &Self) -> bool {
        self.may_overlap(other) && self.side_of(other) > other.side_of(self)
    }
}

/// Gives `emit` the panes' indices from back to front. Where no plane tells, their order is kept.
pub fn back_to_front(panes: &[Pane], mut emit: impl FnMut(usize)) {
    /// A depth-first topological sort. `left` has a bit for each pane that has not been reached.
    fn visit(panes: &[Pane], index: usize, left: &mut u128, emit: &mut impl FnMut(usize)) {
        *left &= !(1 << index);
        for (other, pane) in panes.iter().enumerate() {
            if *left >> other & 1 == 1 && pane.is_behind(&panes[index]) {
                visit(panes, other, left, emit);
            }
        }
        emit(index);
    }

    let mut left = u128::MAX;
    for index in 0..panes.len() {
        if left >> index & 1 == 1 {
            visit(panes, index, &mut left, &mut emit);
        }
    }
}
