//! Cuts triangular holes into convex polygons in the xz plane.

use glam::{Vec2, Vec3};

use super::from_xz;

/// Sutherland-Hodgman clipping: the part of a convex polygon where `depth` is positive, if any.
fn clip(polygon: &[Vec2], depth: impl Fn(Vec2) -> f32) -> Option<Vec<Vec2>> {
    const MIN_DEPTH: f32 = 1e-4;
    let mut part = Vec::new();
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        if depth(from) >= 0.0 {
            part.push(from);
        }
        if depth(from) * depth(to) < 0.0 {
            part.push(from.lerp(to, depth(from) / (depth(from) - depth(to))));
        }
    }
    polygon
        .iter()
        .any(|&corner| depth(corner) > MIN_DEPTH)
        .then_some(part)
}

/// The convex pieces of a convex polygon that are outside a triangle.
fn subtract(polygon: Vec<Vec2>, [a, b, c]: [Vec2; 3]) -> Vec<Vec<Vec2>> {
    let winding = (b - a).perp_dot(c - a).signum();
    let mut pieces = Vec::new();
    let mut inside = polygon.clone();
    for (from, to) in [(a, b), (b, c), (c, a)] {
        let depth = |point: Vec2| winding * (to - from).normalize().perp_dot(point - from);
        pieces.extend(clip(&inside, |point| -depth(point)));
        match clip(&inside, depth) {
            Some(rest) => inside = rest,
            None => return vec![polygon],
        }
    }
    pieces
}

/// The convex pieces of these convex polygons that are outside all the holes.
pub fn subtract_all(
    mut pieces: Vec<Vec<Vec2>>,
    holes: impl IntoIterator<Item = [Vec2; 3]>,
) -> Vec<Vec<Vec2>> {
    for hole in holes {
        pieces = Vec::from_iter(pieces.into_iter().flat_map(|piece| subtract(piece, hole)));
    }
    pieces
}

/// The vertices and the upward triangles of convex polygons, each at its height.
pub fn triangulate(
    polygons: impl IntoIterator<Item = (Vec<Vec2>, f32)>,
) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let (mut positions, mut triangles) = (Vec::new(), Vec::new());
    for (mut polygon, y) in polygons {
        let fan = polygon
            .array_windows()
            .map(|&[a, b]| (a - polygon[0]).perp_dot(b - polygon[0]));
        if fan.sum::<f32>() > 0.0 {
            polygon.reverse();
        }
        let first = positions.len() as u32;
        triangles.extend(
            (2..polygon.len() as u32).map(|corner| [first, first + corner - 1, first + corner]),
        );
        positions.extend(polygon.into_iter().map(|corner| from_xz(corner, y)));
    }
    (positions, triangles)
}
