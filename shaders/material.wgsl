// A level's vertices and materials. `MaterialUniform` in src/render/scene/palette.rs mirrors
// `Material`.

struct Material {
    base_colour: vec4f,
    emissive: vec3f,
    // The alpha mask's threshold. For a blended material, the opacity from which a texel is solid.
    alpha_cutoff: f32,
    // The reflectance at normal incidence of what is not metal, and a factor on it at every angle.
    specular: vec3f,
    specular_strength: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    transmission: f32,
    // 0 to ignore alpha, 1 to blend by it, 2 to mask by it.
    alpha_mode: f32,
    unlit: f32,
    is_blended: f32,
    light_map_intensity: f32,
    // 1 for KHR_materials_pbrSpecularGlossiness, 0 for metallic-roughness.
    has_glossiness: f32,
    // 1 if the colour map's alpha is coverage, as src/level/image/cut_out.rs makes it.
    has_coverage_map: f32,
    is_frosted: f32,
    // A bit for each slot that has a texture.
    maps: u32,
    // The two rows of each texture's UV transform. The first one's w picks the UV set.
    uv_rows: array<vec4f, 18>,
}

// The slots of `TextureSlot` in src/level/material.rs.
const BASE_COLOUR = 0u;
const SURFACE = 1u;
const NORMAL = 2u;
const OCCLUSION = 3u;
const EMISSIVE = 4u;
const TRANSMISSION = 5u;
const LIGHT_MAP = 6u;
const SPECULAR_COLOUR = 7u;
const SPECULAR_STRENGTH = 8u;

@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(1) var colour_map: texture_2d<f32>;
@group(1) @binding(6) var transmission_map: texture_2d<f32>;
@group(1) @binding(10) var colour_sampler: sampler;
@group(1) @binding(15) var transmission_sampler: sampler;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec4f,
    // In w is the sign of the bitangent, or 0 if the mesh has no tangents. With an atlas, this is
    // the centre of the vertex's tile, and half its size.
    @location(2) tangent: vec4f,
    @location(3) uvs: vec4f,
    @location(4) colour: vec4f,
    // The rows of the instance's transform, and its own colour and opacity. The opacity is negated
    // for one that moves.
    @location(5) row_x: vec4f,
    @location(6) row_y: vec4f,
    @location(7) row_z: vec4f,
    @location(8) tint: vec4f,
    // The factor on the instance's depth that makes it win against faces that it is flush with.
    @location(9) depth_scale: f32,
    // A number that is the instance's own, and the same in every frame.
    @location(10) seed: u32,
}

fn has_map(slot: u32) -> bool {
    return (material.maps & (1u << slot)) != 0;
}

// A fraction that differs from card to card. It shifts a cut-out's dither, so that leaves behind
// leaves fill each other's gaps.
fn card_seed(vertex: Vertex, index: u32) -> f32 {
    let mixed = (index + vertex.seed * 0x85ebca77u) * 0x9e3779b1u;
    return f32(((mixed ^ (mixed >> 15)) * 0x2c1b3c6du) >> 8) / 16777216.0;
}

fn world_position(vertex: Vertex) -> vec3f {
    return vec4f(vertex.position, 1.0) * mat3x4f(vertex.row_x, vertex.row_y, vertex.row_z);
}

fn chosen_uv(slot: u32, uvs: vec4f) -> vec2f {
    return select(uvs.xy, uvs.zw, material.uv_rows[2 * slot].w > 0.5);
}

// The UV of the texture in `slot`: its choice of the two UV sets, through its transform.
fn transformed_uv(slot: u32, uvs: vec4f) -> vec2f {
    let first_row = material.uv_rows[2 * slot];
    let uv = vec3f(chosen_uv(slot, uvs), 1.0);
    return vec2f(dot(first_row.xyz, uv), dot(material.uv_rows[2 * slot + 1].xyz, uv));
}

fn sample_transmission(uvs: vec4f) -> f32 {
    let texel = textureSample(transmission_map, transmission_sampler, transformed_uv(TRANSMISSION, uvs));
    return material.transmission * texel.r;
}

// The share of each colour of light that passes glass of this base colour.
fn glass_tint(base: vec4f, transmission: f32) -> vec3f {
    return mix(vec3f(1.0), base.rgb * transmission, select(1.0, base.a, material.alpha_mode > 0.5));
}

// The share of a pixel that a cut-out covers. Where texels are larger than pixels, the alpha is
// sharpened to go from 0 to 1 across one pixel. Where they are smaller, the mipmaps have the answer.
fn cut_out_coverage(alpha: f32, uv: vec2f) -> f32 {
    let slope = clamp(fwidth(alpha), 1e-5, 1.0);
    let sharpened = saturate((alpha - material.alpha_cutoff) / slope + 0.5);
    let size = vec2f(textureDimensions(colour_map));
    let texels = max(length(dpdx(uv) * size), length(dpdy(uv) * size));
    return mix(sharpened, alpha, saturate(texels - 1.0) * material.has_coverage_map);
}

// A threshold from 0 to 1 for ordered dithering, from the 4x4 Bayer matrix.
fn bayer(pixel: vec2f, seed: f32) -> f32 {
    let at = vec2u(pixel);
    let rank = ((at.x ^ at.y) & 1) * 8 + (at.y & 1) * 4 + ((at.x ^ at.y) & 2) + (at.y & 2) / 2;
    return 0.002 + 0.996 * fract(f32(rank) / 16.0 + seed);
}
