// A level's vertices and materials. `MaterialUniform` in src/render/scene/materials.rs mirrors the
// struct.

struct Material {
    colour: vec4f,
    emissive: vec3f,
    // For a blended material, the opacity from which a texel counts as solid.
    cutoff: f32,
    specular: vec3f,
    // 1 for specular-glossiness.
    has_specular: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    transmission: f32,
    // 0 to ignore alpha, 1 to blend by it, 2 to cut by it.
    alpha_use: f32,
    unlit: f32,
    blends: f32,
    // 0 without a light map.
    light_map_intensity: f32,
    // Two rows for each texture. The first one's w picks the UV set.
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
    // w: the side of the bitangent, or 0 if the mesh has no tangents.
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

fn placed(vertex: Vertex) -> vec3f {
    return vec4f(vertex.position, 1.0) * mat3x4f(vertex.row_x, vertex.row_y, vertex.row_z);
}

fn uv_for(slot: u32, uvs: vec4f) -> vec2f {
    let u = material.uv_rows[2 * slot];
    let given = vec3f(select(uvs.xy, uvs.zw, u.w > 0.5), 1.0);
    return vec2f(dot(u.xyz, given), dot(material.uv_rows[2 * slot + 1].xyz, given));
}

fn transmission_at(uvs: vec4f) -> f32 {
    let texel = textureSample(transmission_map, transmission_sampler, uv_for(5, uvs));
    return material.transmission * texel.r;
}
