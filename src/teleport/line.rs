//! The polyline that is drawn for a verdict.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::verdict::{Detour, Landing, Verdict};

const ARC_SEGMENTS: usize = 64;
/// The first segment takes this share of the time that an even one would. The curve is seen most
/// closely near the hand.
const FIRST_SEGMENT_SCALE: f32 = 0.25;
/// How much of an arc that hits nothing is shown, in seconds after its apex.
const MISS_SECONDS: f32 = 0.8;

impl Verdict {
    /// The points of the line to draw, from the hand on. It allocates nothing.
    ///
    /// The first 65 follow the arc. A good verdict's line ends exactly on the landing's feet: where
    /// assist or an anchor moved them off the arc, up to three more points show the detour, and four
    /// along a ladder. A
    /// refused one ends on the contact, or in the air if there is none.
    pub fn line(&self) -> impl ExactSizeIterator<Item = Vec3> + Clone + use<> {
        self.line_points().into_iter()
    }

    pub(crate) fn line_points(&self) -> ArrayVec<Vec3, { ARC_SEGMENTS + 5 }> {
        let landing = self.outcome.ok().or(self.pending);
        let detour = landing.and_then(|landing| landing.detour);
        let (end_time, end) = self.end_of_arc(detour, landing);
        let mut points = ArrayVec::new();
        for index in 0..ARC_SEGMENTS {
            let fraction = index as f32 / ARC_SEGMENTS as f32;
            points.push(self.arc.position_at(
                end_time
                    * fraction
                    * (FIRST_SEGMENT_SCALE + (1.0 - FIRST_SEGMENT_SCALE) * fraction),
            ));
        }
        points.push(end);
        if let (Some(detour), Some(landing)) = (detour, landing) {
            points.extend(detour.onto_ladder);
            for corner in [detour.up, detour.over(landing.feet), landing.feet] {
                if points.last() != Some(&corner) {
                    points.push(corner);
                }
            }
        }
        points
    }

    /// The time at which the line stops following the arc, and the point.
    fn end_of_arc(&self, detour: Option<Detour>, landing: Option<Landing>) -> (f32, Vec3) {
        let arc = &self.arc;
        let on_arc = |t: f32| (t, arc.position_at(t));
        match (detour, landing, self.contact) {
            (Some(detour), ..) => on_arc(detour.start_time),
            (None, Some(landing), _) => (landing.contact.t, landing.feet),
            (None, None, Some(hit)) => (hit.t, hit.point),
            (None, None, None) => {
                let apex = (arc.velocity.y / arc.gravity).max(0.0);
                on_arc((apex + MISS_SECONDS).min(self.max_flight))
            }
        }
    }
}
