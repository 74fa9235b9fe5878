//! Chains the segments of a cross-section into closed outlines.

use std::collections::HashMap;

use glam::{IVec2, Vec2};

/// Endpoints are welded if they round to the same millimetre.
const WELD_STEPS_PER_METRE: f32 = 1000.0;
/// The sine of the least bend that makes a corner. Straighter vertices are dropped as collinear.
const COLLINEAR_TOLERANCE: f32 = 1e-3;

/// A closed polygon in the xz plane, with the solid on its left.
pub struct Outline {
    pub corners: Vec<Vec2>,
    /// The signed area, which is negative for the outline of a hole.
    pub area: f32,
    pub min: Vec2,
    pub max: Vec2,
}

/// The edges of a closed polygon.
pub fn edges(corners: &[Vec2]) -> impl Iterator<Item = [Vec2; 2]> {
    let next = corners.iter().cycle().skip(1);
    corners.iter().zip(next).map(|(&from, &to)| [from, to])
}

impl Outline {
    /// Drops collinear points, and finds the area by the shoelace formula.
    fn from_points(points: &[Vec2]) -> Option<Self> {
        let mut corners = vec![points[0]];
        for [point, next] in edges(points).skip(1) {
            let before = (point - corners[corners.len() - 1]).normalize_or_zero();
            let after = (next - point).normalize_or_zero();
            if before.distance(after) > COLLINEAR_TOLERANCE {
                corners.push(point);
            }
        }
        let first = corners[0];
        let doubled_area: f32 = edges(&corners)
            .map(|[from, to]| (from - first).perp_dot(to - first))
            .sum();
        Some(Self {
            area: doubled_area / 2.0,
            min: corners.iter().copied().reduce(Vec2::min)?,
            max: corners.iter().copied().reduce(Vec2::max)?,
            corners,
        })
    }

    /// Tests whether a point is inside the polygon, by the even-odd rule.
    pub fn contains(&self, point: Vec2) -> bool {
        let crosses_to_the_right = |[from, to]: &[Vec2; 2]| {
            (from.y > point.y) != (to.y > point.y)
                && from.lerp(*to, (point.y - from.y) / (to.y - from.y)).x > point.x
        };
        point.cmpge(self.min).all()
            && point.cmple(self.max).all()
            && edges(&self.corners).filter(crosses_to_the_right).count() % 2 == 1
    }
}

fn weld_key(point: Vec2) -> IVec2 {
    (point * WELD_STEPS_PER_METRE).round().as_ivec2()
}

/// Chains directed segments end to end. Returns the closed outlines, and the loose segments that
/// are part of none.
pub fn chain_segments(segments: &[[Vec2; 2]]) -> (Vec<Outline>, Vec<[Vec2; 2]>) {
    let mut unused = HashMap::<IVec2, Vec<Vec2>>::with_capacity(segments.len());
    for &[from, to] in segments {
        if weld_key(from) != weld_key(to) {
            unused.entry(weld_key(from)).or_default().push(to);
        }
    }
    let mut outlines = Vec::new();
    let mut loose = Vec::new();
    let mut path = Vec::new();
    let mut index_on_path = HashMap::new();
    for &[start, _] in segments {
        path.push(start);
        index_on_path.insert(weld_key(start), 0);
        while let Some(&end) = path.last() {
            let Some(next) = unused.get_mut(&weld_key(end)).and_then(Vec::pop) else {
                path.pop();
                index_on_path.remove(&weld_key(end));
                loose.extend(path.last().map(|&before| [before, end]));
                continue;
            };
            if let Some(&first) = index_on_path.get(&weld_key(next)) {
                outlines.extend(Outline::from_points(&path[first..]));
                for point in path.drain(first + 1..) {
                    index_on_path.remove(&weld_key(point));
                }
            } else {
                index_on_path.insert(weld_key(next), path.len());
                path.push(next);
            }
        }
    }
    (outlines, loose)
}
