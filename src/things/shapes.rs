//! Makes rapier's shapes: from those that a file declares, or else convex hulls of what is drawn.

use std::collections::{BTreeMap, HashMap};
use std::f32::consts::{PI, TAU};

use glam::{Affine3A, Vec2, Vec3};
use rapier3d::prelude::{CoefficientCombineRule, ColliderBuilder, Pose, ShapeType, SharedShape};

use crate::level::Geometry;
use crate::level::physics::{CollisionShape, CombineRule, PhysicsMaterial, PlacedCollider};
use crate::math::{Bounds, DisjointSets, from_xz, weld_key};

/// A hull has at most about this many corners. The solver's time grows with them.
const MAX_HULL_POINTS: usize = 128;
/// The corners are chosen from at most this many vertices, so that a grab costs no frame.
const MAX_SAMPLED_POINTS: usize = 4096;
/// A mesh with more triangles is not searched for its connected parts.
const MAX_DECOMPOSED_TRIANGLES: usize = 5000;
const MAX_PARTS: usize = 24;
/// Half the metres that a sheet of paper is given, so that it has a mass and an inside.
const MIN_HALF_THICKNESS: f32 = 0.003;
/// A shape with corners is shrunk by these metres, and gets them back as a skin (Bullet's *collision
/// margin*). GJK finds no reliable normal between shapes that touch exactly, as a vase and its table do
/// in every file.
const MARGIN: f32 = 0.002;
const ROUND_SIDES: usize = 24;
const CAP_RINGS: usize = 5;

/// A mesh, and the transform into the space that its shape is wanted in.
pub type PlacedMesh<'a> = (&'a Geometry, Affine3A);

/// Directions that are spread evenly over a sphere (a Fibonacci lattice).
fn spread_directions() -> impl Iterator<Item = Vec3> {
    const GOLDEN_ANGLE: f32 = 2.399_963;
    (0..MAX_HULL_POINTS).map(|index| {
        let y = 1.0 - (2 * index + 1) as f32 / MAX_HULL_POINTS as f32;
        from_xz(
            Vec2::from_angle(index as f32 * GOLDEN_ANGLE) * (1.0 - y * y).sqrt(),
            y,
        )
    })
}

/// The points that reach farthest in each of some directions, and along each axis.
fn outermost(points: &[Vec3]) -> Vec<Vec3> {
    let farthest = |direction: Vec3, stride| {
        let sampled = points.iter().step_by(stride);
        sampled
            .max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction)))
            .copied()
    };
    // The directions are scaled, so that a long or a flat thing has its corners spread as well.
    let size = Bounds::from_points(points.iter().copied())
        .size()
        .max(Vec3::splat(MIN_HALF_THICKNESS));
    let stride = (points.len() / MAX_SAMPLED_POINTS) | 1;
    let spread = spread_directions().filter_map(|direction| farthest(direction / size, stride));
    let axes = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
    spread
        .chain(axes.filter_map(|axis| farthest(axis, 1)))
        .collect()
}

fn without_repeats(mut points: Vec<Vec3>) -> Vec<Vec3> {
    points.sort_unstable_by_key(|point| weld_key(*point));
    points.dedup();
    points
}

/// The convex hull of all these points, thickened if it is flat.
fn exact_hull(points: &[Vec3]) -> Option<SharedShape> {
    let bounds = Bounds::from_points(points.iter().copied());
    let (centre, size) = (bounds.centre(), bounds.size().max_element());
    let factors = 1.0 - 2.0 * MARGIN / bounds.size().max(Vec3::splat(2.0 * MARGIN));
    let points = &Vec::from_iter(
        points
            .iter()
            .map(|point| centre + (point - centre) * factors),
    );
    let has_volume = |hull: &SharedShape| {
        hull.mass_properties(1.0).mass() > (MARGIN * size * size).min(size.powi(3) / 100.0)
    };
    let offsets = Vec3::AXES.map(|axis| [axis, -axis].map(|it| it * (MIN_HALF_THICKNESS - MARGIN)));
    let around = |point: &Vec3| Vec::from_iter(offsets.as_flattened().iter().map(|it| point + it));
    let hull = (points.len() > 3)
        .then(|| SharedShape::convex_hull(points))
        .flatten();
    hull.filter(has_volume).or_else(|| {
        // A sheet that lies on a table must grow upwards, and not into that.
        let rise = (MIN_HALF_THICKNESS - bounds.size().y / 2.0).clamp(0.0, MARGIN);
        let thickened =
            Vec::from_iter(points.iter().flat_map(around).map(|it| it + Vec3::Y * rise));
        (!points.is_empty()).then(|| SharedShape::convex_hull(&thickened))?
    })
}

fn hull(mut points: Vec<Vec3>) -> Option<SharedShape> {
    if points.len() <= MAX_SAMPLED_POINTS {
        points = without_repeats(points);
    }
    if points.len() > MAX_HULL_POINTS {
        points = without_repeats(outermost(&points));
    }
    exact_hull(&points)
}

fn points_of(&(geometry, transform): &PlacedMesh) -> Vec<Vec3> {
    Vec::from_iter(
        geometry
            .positions
            .iter()
            .map(|&it| transform.transform_point3(it)),
    )
}

/// The vertices of each connected part of the meshes. `None` if there are too many to be worth it.
fn connected_parts(meshes: &[PlacedMesh]) -> Option<Vec<Vec<Vec3>>> {
    if meshes.iter().map(|it| it.0.triangles.len()).sum::<usize>() > MAX_DECOMPOSED_TRIANGLES {
        return None;
    }
    let points = Vec::from_iter(meshes.iter().flat_map(points_of));
    let mut sets = DisjointSets::new(points.len());
    let mut first_at = HashMap::new();
    for (index, point) in points.iter().enumerate() {
        sets.union(*first_at.entry(weld_key(*point)).or_insert(index), index);
    }
    let mut first = 0;
    for (geometry, _) in meshes {
        for [a, b, c] in geometry
            .triangles
            .iter()
            .map(|it| it.map(|at| first + at as usize))
        {
            sets.union(a, b);
            sets.union(a, c);
        }
        first += geometry.positions.len();
    }
    let mut parts = BTreeMap::<usize, Vec<Vec3>>::new();
    for (index, point) in points.into_iter().enumerate() {
        parts.entry(sets.find(index)).or_default().push(point);
    }
    (parts.len() <= MAX_PARTS).then(|| parts.into_values().collect())
}

/// A convex decomposition that is quick enough for a grab: the hull of each connected part, as of
/// each leg of a chair, or else of each mesh, or else of all.
pub fn hulls(meshes: &[PlacedMesh]) -> Vec<SharedShape> {
    let parts = connected_parts(meshes).unwrap_or_else(|| match meshes.len() {
        ..=MAX_PARTS => meshes.iter().map(points_of).collect(),
        _ => vec![meshes.iter().flat_map(points_of).collect()],
    });
    parts.into_iter().filter_map(hull).collect()
}

/// The hull of rings round the Y axis, each a height and a radius, once they are scaled.
fn round_hull(rings: impl Iterator<Item = (f32, f32)>, scale: Vec3) -> Option<SharedShape> {
    let ring = |(y, radius): (f32, f32)| {
        let direction = |side| Vec2::from_angle(side as f32 / ROUND_SIDES as f32 * TAU);
        (0..ROUND_SIDES).map(move |side| from_xz(direction(side) * radius, y) * scale)
    };
    exact_hull(&without_repeats(rings.flat_map(ring).collect()))
}

/// The shapes of a declared collider, each with its pose relative to `origin`. A node's own triangles
/// give none.
pub fn declared(collider: &PlacedCollider, origin: Vec3) -> Vec<(Pose, SharedShape)> {
    let transform = Affine3A::from_translation(-origin) * collider.world_from_shape;
    let (signed_scale, rotation, translation) = transform.to_scale_rotation_translation();
    let scale = signed_scale.abs();
    let is_same = |a: f32, b: f32| (a - b).abs() <= 1e-3 * a;
    let is_round =
        |[bottom, top]: [f32; 2]| is_same(scale.x, scale.z) && bottom == top && top > 0.0;
    let shape = match collider.shape {
        CollisionShape::Drawn => None,
        CollisionShape::Mesh {
            ref parts,
            is_convex,
        } => {
            let meshes = Vec::from_iter(parts.iter().map(|part| (&**part, transform)));
            let shapes = if is_convex {
                Vec::from_iter(hull(meshes.iter().flat_map(points_of).collect()))
            } else {
                hulls(&meshes)
            };
            return Vec::from_iter(shapes.into_iter().map(|shape| (Pose::IDENTITY, shape)));
        }
        CollisionShape::Cuboid { size } => {
            let half = (size * scale / 2.0).max(Vec3::splat(MIN_HALF_THICKNESS)) - MARGIN;
            Some(SharedShape::cuboid(half.x, half.y, half.z))
        }
        CollisionShape::Cylinder { height, radii } if is_round(radii) => {
            let half_height = (height * scale.y / 2.0).max(MIN_HALF_THICKNESS);
            let radius = (radii[0] * scale.x).max(MIN_HALF_THICKNESS);
            Some(SharedShape::cylinder(half_height - MARGIN, radius - MARGIN))
        }
        CollisionShape::Cylinder { height, radii } => {
            round_hull([-height / 2.0, height / 2.0].into_iter().zip(radii), scale)
        }
        CollisionShape::Capsule { height, radii }
            if is_round(radii) && is_same(scale.x, scale.y) =>
        {
            Some(match height {
                0.0 => SharedShape::ball(radii[0] * scale.x),
                _ => SharedShape::capsule_y(height * scale.y / 2.0, radii[0] * scale.x),
            })
        }
        CollisionShape::Capsule { height, radii } => {
            let cap = |(sign, radius): (f32, f32)| {
                (0..CAP_RINGS).map(move |ring| {
                    let (sin, cos) = (ring as f32 / (CAP_RINGS - 1) as f32 * PI / 2.0).sin_cos();
                    (sign * (height / 2.0 + radius * sin), radius * cos.max(0.0))
                })
            };
            round_hull([-1.0, 1.0].into_iter().zip(radii).flat_map(cap), scale)
        }
    };
    let pose = Pose::from_parts(translation, rotation.normalize());
    Vec::from_iter(
        shape
            .filter(|_| pose.is_finite())
            .map(|shape| (pose, shape)),
    )
}

/// Pyramids within a hull, on its largest faces that have many corners. parry takes only four corners of
/// a face for a contact, and on four that lie side by side a vase rocks for ever.
pub fn feet(shape: &SharedShape) -> Vec<SharedShape> {
    const MAX_FEET: usize = 2;

    let Some(hull) = shape.as_convex_polyhedron() else {
        return Vec::new();
    };
    let many_sided = hull
        .faces()
        .iter()
        .filter(|face| face.num_vertices_or_edges > 4);
    let mut quads = Vec::from_iter(many_sided.map(|face| {
        [0, 1, 2, 3].map(|quarter| {
            let corner = face.first_vertex_or_edge + quarter * face.num_vertices_or_edges / 4;
            hull.points()[hull.vertices_adj_to_face()[corner as usize] as usize]
        })
    }));
    let area = |[a, b, c, d]: &[Vec3; 4]| (c - a).cross(d - b).length();
    quads.sort_by(|one, other| area(other).total_cmp(&area(one)));
    let apex = shape.mass_properties(1.0).local_com;
    let pyramid = |&[a, b, c, d]: &[Vec3; 4]| SharedShape::convex_hull(&[a, b, c, d, apex]);
    quads.iter().take(MAX_FEET).filter_map(pyramid).collect()
}

pub fn collider(shape: SharedShape, material: PhysicsMaterial) -> ColliderBuilder {
    let rule = |rule| match rule {
        CombineRule::Average => CoefficientCombineRule::Average,
        CombineRule::Minimum => CoefficientCombineRule::Min,
        CombineRule::Maximum => CoefficientCombineRule::Max,
        CombineRule::Multiply => CoefficientCombineRule::Multiply,
    };
    let is_shrunk = matches!(
        shape.shape_type(),
        ShapeType::ConvexPolyhedron | ShapeType::Cuboid | ShapeType::Cylinder
    );
    ColliderBuilder::new(shape)
        .contact_skin(if is_shrunk { MARGIN } else { 0.0 })
        .friction(material.friction)
        .friction_combine_rule(rule(material.friction_rule))
        .restitution(material.restitution)
        .restitution_combine_rule(rule(material.restitution_rule))
}
