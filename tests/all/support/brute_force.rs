//! Brute-force geometry in f64: a test oracle, written independently of the code that it checks.

use std::path::Path;

use arcstep::glam::{DVec2, DVec3, Mat4, Vec3};

use super::stairs;
use super::writer::Shape;

pub type Triangle = [DVec3; 3];

pub fn shape_triangles(shape: &Shape) -> Vec<Triangle> {
    shape
        .triangles
        .iter()
        .map(|corners| corners.map(|i| shape.positions[i as usize].as_dvec3()))
        .collect()
}

/// Reads an uncompressed file's triangles with the gltf crate. Returns `None` if it is compressed.
pub fn file_triangles(path: &Path) -> Option<Vec<Triangle>> {
    let file = gltf::Gltf::from_slice_without_validation(&std::fs::read(path).unwrap()).unwrap();
    if file
        .extensions_required()
        .any(|name| name.contains("compression"))
    {
        return None;
    }
    let buffers = gltf::import_buffers(&file.document, path.parent(), file.blob.clone()).unwrap();
    let mut triangles = Vec::new();
    let mut stack = Vec::from_iter(
        file.scenes()
            .next()?
            .nodes()
            .map(|node| (node, Mat4::IDENTITY)),
    );
    while let Some((node, parent_transform)) = stack.pop() {
        let transform = parent_transform * Mat4::from_cols_array_2d(&node.transform().matrix());
        stack.extend(node.children().map(|child| (child, transform)));
        for primitive in node.mesh().iter().flat_map(|mesh| mesh.primitives()) {
            let reader = primitive.reader(|buffer| Some(&buffers[buffer.index()]));
            let points = Vec::from_iter(
                reader
                    .read_positions()?
                    .map(|at| transform.transform_point3(Vec3::from(at)).as_dvec3()),
            );
            let indices: Vec<u32> = reader.read_indices().map_or_else(
                || (0..points.len() as u32).collect(),
                |all| all.into_u32().collect(),
            );
            triangles.extend(
                indices
                    .as_chunks::<3>()
                    .0
                    .iter()
                    .map(|corners| corners.map(|i| points[i as usize])),
            );
        }
    }
    Some(triangles)
}

/// The triangles whose bounds overlap a box.
pub fn overlapping_box(
    triangles: &[Triangle],
    centre: DVec3,
    half_extents: DVec3,
) -> Vec<Triangle> {
    let overlaps = |[a, b, c]: &&Triangle| {
        a.min(*b).min(*c).cmple(centre + half_extents).all()
            && a.max(*b).max(*c).cmpge(centre - half_extents).all()
    };
    triangles.iter().filter(overlaps).copied().collect()
}

pub fn normal([a, b, c]: &Triangle) -> DVec3 {
    (b - a).cross(c - a).normalize_or_zero()
}

/// Whether a point of the triangle's plane is inside it, by barycentric coordinates.
fn contains_point([a, b, c]: &Triangle, point: DVec3) -> bool {
    let u = b - a;
    let v = c - a;
    let w = point - a;
    let determinant = u.dot(u) * v.dot(v) - u.dot(v).powi(2);
    let s = (v.dot(v) * w.dot(u) - u.dot(v) * w.dot(v)) / determinant;
    let t = (u.dot(u) * w.dot(v) - u.dot(v) * w.dot(u)) / determinant;
    s >= -1e-9 && t >= -1e-9 && s + t <= 1.0 + 1e-9
}

/// The first point of `from + velocity t - gravity t² / 2` on a triangle, up to `max_t`. It bisects
/// on each side of the turning point, where the parabola is parallel to the triangle's plane.
pub fn first_hit(
    triangles: &[Triangle],
    from: DVec3,
    velocity: DVec3,
    gravity: f64,
    mut max_t: f64,
) -> Option<(DVec3, Triangle)> {
    let position_at = |t: f64| from + velocity * t - DVec3::Y * (gravity * t * t / 2.0);
    let mut best = None;
    for triangle in triangles {
        let normal = (triangle[1] - triangle[0]).cross(triangle[2] - triangle[0]);
        let side = |t: f64| normal.dot(position_at(t) - triangle[0]) > 0.0;
        let turning_point = (normal.dot(velocity) / (gravity * normal.y))
            .max(0.0)
            .min(max_t);
        for (mut low, mut high) in [(turning_point, max_t), (0.0, turning_point)]
            .into_iter()
            .filter(|(a, b)| side(*a) != side(*b))
        {
            let before = side(low);
            for _ in 0..40 {
                let middle = (low + high) / 2.0;
                if side(middle) == before {
                    low = middle
                } else {
                    high = middle
                }
            }
            if contains_point(triangle, position_at(high)) {
                max_t = high;
                best = Some((position_at(high), *triangle));
            }
        }
    }
    best
}

/// Whether the segment between two points hits no triangle.
pub fn is_clear(triangles: &[Triangle], from: DVec3, to: DVec3) -> bool {
    first_hit(triangles, from, to - from, 0.0, 1.0).is_none()
}

pub fn closest_point(triangle: &Triangle, point: DVec3) -> DVec3 {
    let on_plane = point - normal(triangle) * normal(triangle).dot(point - triangle[0]);
    if normal(triangle) != DVec3::ZERO && contains_point(triangle, on_plane) {
        return on_plane;
    }
    let on_edge = |i: usize| {
        let from = triangle[i];
        let edge = triangle[(i + 1) % 3] - triangle[i];
        from + edge * ((point - from).dot(edge) / edge.length_squared().max(1e-30)).clamp(0.0, 1.0)
    };
    let by_distance = |a: &DVec3, b: &DVec3| a.distance(point).total_cmp(&b.distance(point));
    (0..3).map(on_edge).min_by(by_distance).unwrap()
}

/// The penetration depth of the default body at `feet`, if it has this height. It is negative, down
/// to -1 cm, for a body that is clear. On a flight of stairs the body stoops to 1.6 m, and the treads
/// don't count.
pub fn penetration(triangles: &[Triangle], feet: DVec3, height: f64) -> f64 {
    let upright = capsule_penetration(triangles, feet, height);
    if upright <= 0.001 || !stairs::is_on_flight(triangles, feet) {
        return upright;
    }
    let close = overlapping_box(triangles, feet + DVec3::Y, DVec3::new(0.3, 1.0, 0.3));
    capsule_penetration(&stairs::without_treads(&close, feet), feet, height.min(1.6))
}

/// The penetration depth of a capsule of the default body's size, wherever it is.
pub fn capsule_penetration(triangles: &[Triangle], feet: DVec3, height: f64) -> f64 {
    let close = overlapping_box(
        triangles,
        feet + DVec3::Y * 1.075,
        DVec3::new(0.26, 0.735, 0.26),
    );
    let axis = (0..=38).map(|i| feet + DVec3::Y * (0.6 + (height - 0.85) * f64::from(i) / 38.0));
    axis.flat_map(|point| {
        close
            .iter()
            .map(move |triangle| 0.25 - closest_point(triangle, point).distance(point))
    })
    .fold(-0.01, f64::max)
}

/// Whether a sphere touches no triangle.
pub fn is_sphere_clear(triangles: &[Triangle], centre: DVec3, radius: f64) -> bool {
    overlapping_box(triangles, centre, DVec3::splat(radius))
        .iter()
        .all(|triangle| closest_point(triangle, centre).distance(centre) > radius)
}

/// The height of walkable ground within `tolerance` above or below a point.
pub fn ground_height(triangles: &[Triangle], point: DVec3, tolerance: f64) -> Option<f64> {
    let walkable = triangles
        .iter()
        .filter(|triangle| normal(triangle).y.abs() > 0.7065);
    let on_plane = |triangle: &Triangle| {
        point - DVec3::Y * (normal(triangle).dot(point - triangle[0]) / normal(triangle).y)
    };
    walkable
        .map(|triangle| (triangle, on_plane(triangle)))
        .find(|(triangle, at)| (at.y - point.y).abs() <= tolerance && contains_point(triangle, *at))
        .map(|(_, at)| at.y)
}

/// Whether there is ground under the point, or on both sides of it across a narrow gap.
pub fn is_supported(triangles: &[Triangle], point: DVec3, tolerance: f64) -> bool {
    let gap = |direction: DVec3| {
        (1..=27)
            .find(|&i| {
                ground_height(
                    triangles,
                    point + direction * (0.002 * f64::from(i)),
                    tolerance,
                )
                .is_some()
            })
            .unwrap_or(99)
    };
    ground_height(triangles, point, tolerance).is_some()
        || horizontal_directions(32).any(|direction| gap(direction) + gap(-direction) <= 28)
}

/// Evenly spaced horizontal unit vectors, offset from the axes by 0.1 radians.
pub fn horizontal_directions(count: u32) -> impl Iterator<Item = DVec3> + Clone {
    (0..count)
        .map(move |i| {
            DVec2::from_angle(0.1 + f64::from(i) / f64::from(count) * std::f64::consts::TAU)
        })
        .map(|direction| DVec3::new(direction.x, 0.0, direction.y))
}
