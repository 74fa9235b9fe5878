//! Chooses the triangles that are searched for flush faces: the largest, up to a budget.

use glam::Vec3;
use rayon::prelude::*;

use crate::level::{AlphaMode, Mesh};
use crate::math::area_vector;
use crate::render::scene::palette::MaterialPalette;
use crate::render::scene::parts::{Parts, RenderInstance};

/// The search runs before the first frame, so its size is bounded.
const MAX_TRIANGLES: usize = 300_000;
/// The least area of a triangle, in square metres.
const MIN_AREA: f32 = 1e-5;

/// A triangle in world space.
pub struct Triangle {
    pub corners: [Vec3; 3],
    /// The normal on the side that is drawn.
    pub normal: Vec3,
    pub area: f32,
    /// The index of the triangle's part, and its own in that part's mesh.
    pub part: u32,
    pub index: u32,
    /// The triangle's material and tint.
    pub look: (u32, [u32; 3]),
    pub is_opaque: bool,
    /// Whether the triangle is opaque and of one colour, so that a fight with its like can't be seen.
    pub is_plain: bool,
    /// Whether the triangle's back can be seen, which that of a solid's face can't.
    pub shows_back: bool,
}

struct MeshAreas {
    /// The area and the index of each triangle, the largest first.
    sorted: Vec<(f32, u32)>,
    /// Whether the triangles face mostly one way, which those of a closed solid don't.
    is_sheet: bool,
}

impl MeshAreas {
    fn new(mesh: &Mesh) -> Self {
        let mut sum = Vec3::ZERO;
        let mut sorted = Vec::from_iter((0..mesh.geometry.triangles.len()).map(|index| {
            let area = area_vector(mesh.geometry.corners(index));
            sum += area;
            (area.length(), index as u32)
        }));
        sorted.par_sort_unstable_by_key(|&(area, index)| (!area.to_bits(), index));
        Self {
            is_sheet: 2.0 * sum.length() > sorted.iter().map(|it| it.0).sum(),
            sorted,
        }
    }

    /// The triangles that may have `min_area` in this part.
    fn at_least(&self, min_area: f32, part: &RenderInstance) -> &[(f32, u32)] {
        let axes = part.instance.world_from_mesh.matrix3;
        let sides = [(0, 1), (1, 2), (2, 0)].map(|(a, b)| axes.col(a).cross(axes.col(b)).length());
        let scale = Vec3::from(sides).max_element();
        &self.sorted[..self.sorted.partition_point(|it| it.0 * scale >= min_area)]
    }
}

pub fn largest(parts: &Parts, palette: &MaterialPalette) -> Vec<Triangle> {
    let areas: Vec<_> = parts
        .meshes
        .par_iter()
        .map(|it| MeshAreas::new(&it.mesh))
        .collect();
    let candidates = (0..)
        .zip(&parts.instances)
        .filter(|(_, part)| !part.instance.backdrop);
    let areas_of = |part: &RenderInstance| &areas[part.instance.mesh as usize];
    let fits_budget = |min_area: f32| {
        let mut counts = candidates
            .clone()
            .map(|(_, it)| areas_of(it).at_least(min_area, it).len());
        counts.try_fold(MAX_TRIANGLES, usize::checked_sub).is_some()
    };
    let mut min_area = MIN_AREA;
    while !fits_budget(min_area) {
        min_area *= 2.0;
        if min_area.is_infinite() {
            return Vec::new();
        }
    }

    let mut triangles = Vec::new();
    for (part_index, part @ RenderInstance { instance, .. }) in candidates {
        let material = &palette.materials[part.material as usize];
        let is_opaque = material.alpha_mode == AlphaMode::Opaque;
        let mesh = parts.mesh_of(part);
        let first = triangles.len();
        for &(_, index) in areas_of(part).at_least(min_area, part) {
            let corners = mesh.mesh.geometry.corners(index as usize);
            let mut corners =
                corners.map(|corner| instance.world_from_mesh.transform_point3(corner));
            if instance.is_mirrored() {
                corners.swap(1, 2);
            }
            let (normal, area) = area_vector(corners).normalize_and_length();
            triangles.extend((area >= MIN_AREA).then_some(Triangle {
                corners,
                normal,
                area,
                part: part_index,
                index,
                look: (part.material, instance.tint.to_array().map(f32::to_bits)),
                is_opaque,
                is_plain: is_opaque && !mesh.is_textured() && mesh.mesh.colours.is_empty(),
                shows_back: material.double_sided && (!is_opaque || areas_of(part).is_sheet),
            }));
        }
        // Of faces that are as large, the one that is later in the file wins.
        triangles[first..].sort_unstable_by_key(|triangle| triangle.index);
    }
    triangles
}
