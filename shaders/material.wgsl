// A level's vertices and materials. `MaterialUniform` in src/render/scene/palette.rs mirrors
// `Material`.

struct Material {
    base_colour: vec4f,
    emissive: vec3f,
    // The alpha mask's threshold. For a blended material, the opacity from which a texel is solid.
    alpha_cutoff: f32,
    specular: vec3f,
    // 1 for KHR_materials_pbrSpecularGlossiness, 0 for metallic-roughness.
    is_specular_glossiness: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    transmission: f32,
    // 0 to ignore alpha, 1 to blend by it, 2 to mask by it.
    alpha_mode: f32,
    unlit: f32,
    is_blended: f32,
    // 0 without a light map.
    light_map_intensity: f32,
    // The two rows of each texture's UV transform. The first one's w picks the UV set.
    uv_rows: array<vec4f, 14>,
}

@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(1) var colour_map: texture_2d<f32>;
@group(1) @binding(6) var transmission_map: texture_2d<f32>;
@group(1) @binding(8) var colour_sampler: sampler;
@group(1) @binding(13) var transmission_sampler: sampler;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec4f,
    // In w is the sign of the bitangent, or 0 if the mesh has no tangents.
    @location(2) tangent: vec4f,
    @location(3) uvs: vec4f,
    @location(4) colour: vec4f,
    // The rows of the instance's transform, and its own colour and opacity. The opacity is negated
    // for one that moves.
    @location(5) row_x: vec4f,
    @location(6) row_y: vec4f,
    @location(7) row_z: vec4f,
    @location(8) tint: vec4f,
}

fn world_position(vertex: Vertex) -> vec3f {
    return vec4f(vertex.position, 1.0) * mat3x4f(vertex.row_x, vertex.row_y, vertex.row_z);
}

// The UV of the texture in `slot`: its choice of the two UV sets, through its transform.
fn transformed_uv(slot: u32, uvs: vec4f) -> vec2f {
    let first_row = material.uv_rows[2 * slot];
    let uv = vec3f(select(uvs.xy, uvs.zw, first_row.w > 0.5), 1.0);
    return vec2f(dot(first_row.xyz, uv), dot(material.uv_rows[2 * slot + 1].xyz, uv));
}

fn sample_transmission(uvs: vec4f) -> f32 {
    let texel = textureSample(transmission_map, transmission_sampler, transformed_uv(5, uvs));
    return material.transmission * texel.r;
}
